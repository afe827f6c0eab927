//! XPath 1.0.

mod axis;
mod compare;
mod evaluate;
mod functions;
mod lex;
mod meter;
mod object;
mod parse;
pub(crate) mod syntax;

use std::ops::Range;

pub(crate) use evaluate::{Evaluator, Focus, Host};
pub(crate) use functions::{Function, check_arguments, round};
pub(crate) use meter::Meter;
pub use meter::steps_taken;
pub use object::Object;
pub(crate) use object::{is_space, parse_number};
use syntax::{Expr, Start};

use crate::{Error, MAX_STEPS, Node, QName, SyntaxError};

/// A parsed expression.
#[derive(Clone, Debug)]
pub struct XPath {
    pub(crate) expr: Expr,
    variables: Vec<Variable>,
    calls: Vec<Call>,
    uses_context_node: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    /// As it is written, without the `$`.
    pub name: String,
    /// Each use, with the `$`.
    pub spans: Vec<Range<usize>>,
}

/// A call of a function that XPath itself does not have.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    pub name: QName,
    /// From the name to the closing parenthesis.
    pub span: Range<usize>,
    /// For each argument, its string if it is a literal.
    pub arguments: Vec<Option<String>>,
}

/// What an expression asks of its host, at the moment when it needs it. Node-sets may come in any order.
pub trait Environment<'a> {
    /// The value of the variable at this index of [`XPath::variables`].
    fn variable(&self, index: usize) -> Result<Object<'a>, Error>;

    fn call(&self, name: &QName, arguments: Vec<Object<'a>>) -> Result<Object<'a>, Error>;
}

impl XPath {
    /// `namespace_of` gives the namespace of a prefix. Names without one are in no namespace.
    pub fn parse(
        source: &str,
        namespace_of: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Self, SyntaxError> {
        parse::parse(source, namespace_of)
    }

    /// Each variable once, in the order of first use.
    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    /// In the order in which they begin.
    pub fn calls(&self) -> &[Call] {
        &self.calls
    }

    /// Whether anything outside predicates needs a context.
    pub fn uses_context_node(&self) -> bool {
        self.uses_context_node
    }

    /// Whether it is one path from the context node or from the root, and nothing else.
    pub fn is_location_path(&self) -> bool {
        matches!(self.expr, Expr::Path(Start::Context | Start::Root, _))
    }

    /// The index of the variable that it is, or that its path starts at.
    pub fn leading_variable(&self) -> Option<usize> {
        let mut expr = &self.expr;
        loop {
            match expr {
                Expr::Variable(index) => return Some(*index),
                Expr::Filter(inner, _) | Expr::Path(Start::Nodes(inner), _) => expr = inner,
                _ => return None,
            }
        }
    }

    /// A node-set comes in document order. Trees are ordered as the evaluation first had to compare them.
    pub fn evaluate<'a>(
        &self,
        context: Option<Node<'a>>,
        environment: &dyn Environment<'a>,
    ) -> Result<Object<'a>, Error> {
        let meter = &Meter::new(MAX_STEPS);
        let host = &Outside {
            xpath: self,
            environment,
            meter,
        };
        Evaluator { host, meter }.evaluate(&self.expr, context.map(Focus::on))
    }
}

struct Outside<'e, 'a> {
    xpath: &'e XPath,
    environment: &'e dyn Environment<'a>,
    meter: &'e Meter,
}

impl<'a> Outside<'_, 'a> {
    fn admit(&self, mut object: Object<'a>) -> Result<Object<'a>, Error> {
        if let Object::Nodes(nodes) = &mut object {
            self.meter.sort(nodes)?;
        }
        Ok(object)
    }
}

impl<'a> Host<'a> for Outside<'_, 'a> {
    fn variable(&self, index: usize) -> Result<Object<'a>, Error> {
        self.admit(self.environment.variable(index)?)
    }

    fn call(
        &self,
        index: usize,
        arguments: Vec<Object<'a>>,
        _: Option<Focus<'a>>,
    ) -> Result<Object<'a>, Error> {
        let name = &self.xpath.calls[index].name;
        self.meter.check_nested()?;
        self.admit(self.environment.call(name, arguments)?)
    }
}

/// The length of the expression before a closing brace.
pub fn expression_length(text: &str) -> Option<usize> {
    let mut quote = None;
    text.find(|character| {
        match (quote, character) {
            (None, '"' | '\'') => quote = Some(character),
            _ if quote == Some(character) => quote = None,
            _ => {}
        }
        quote.is_none() && character == '}'
    })
}
