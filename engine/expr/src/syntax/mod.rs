//! From source text to a tree whose names are resolved and whose constants are folded.

mod flowable;
mod foreign;
mod lexer;
mod mistakes;
mod parser;
mod template;

use std::ops::Range;

pub use foreign::ForeignCall;
pub(crate) use mistakes::likely_mistake;
pub(crate) use template::{parse_expression, parse_template};
pub use template::{quote, template_as_expression};

use crate::library::Function;
use crate::operators::{Binary, Unary};
use crate::{EvalError, Name, Text, Value};

/// The longest source of an expression or a template.
pub const MAX_SOURCE_BYTES: usize = 1 << 20;
/// How deep brackets, calls and conditionals may nest, which bounds the parser's recursion.
pub const MAX_NESTING: usize = 64;
/// A tree can be higher than that, since `a + b + c` is read in a loop but evaluated by recursion.
const MAX_HEIGHT: usize = 128;

pub(crate) struct Tree {
    pub(crate) source: Box<str>,
    pub(crate) names: Vec<Name>,
    pub(crate) root: Node,
}

pub(crate) type Foreign = Box<dyn Fn(&[Option<Value>]) -> Result<Value, EvalError> + Send + Sync>;

impl Tree {
    pub(crate) fn foreign(source: &str, names: Vec<Name>, evaluate: Foreign) -> Self {
        Self {
            source: source.into(),
            names,
            root: Node::new(Kind::Foreign(evaluate), 0..source.len()),
        }
    }
}

pub(crate) struct Node {
    pub(crate) kind: Kind,
    pub(crate) span: Range<usize>,
    height: usize,
}

#[repr(u8)]
pub(crate) enum Kind {
    Literal(Value),
    /// An index into the names, and so into the inputs.
    Variable(usize),
    /// A variable that may not exist, and is then null.
    Optional(usize),
    /// Whether a variable exists.
    Exists(usize),
    /// `execution.setVariable` and its like, with an object of what to write. Its own value is null.
    Write {
        is_local: bool,
        variables: Box<Node>,
    },
    /// An index into the parameters of the enclosing lambdas.
    Local(usize),
    Unary(Unary, Box<Node>),
    Binary(Binary, Box<[Node; 2]>),
    Chain(Chain, Vec<Node>),
    Conditional(Box<[Node; 3]>),
    /// A base and a key: `a.b` or `a[b]`.
    Member(Box<[Node; 2]>),
    List(Vec<Node>),
    /// Keys and values by turns.
    Map(Vec<Node>),
    Call {
        is_method: bool,
        function: &'static Function,
        arguments: Vec<Node>,
    },
    Lambda {
        parameters: usize,
        steps: usize,
        body: Box<Node>,
    },
    /// A whole expression of another language.
    Foreign(Foreign),
}

/// Operators that take any number of operands, so that a long run of them is not deep.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Chain {
    And,
    Or,
    Concat,
}

impl Kind {
    fn children(&self) -> &[Node] {
        match self {
            Self::Literal(_) | Self::Variable(_) | Self::Local(_) => &[],
            Self::Optional(_) | Self::Exists(_) | Self::Foreign(_) => &[],
            Self::Write {
                variables: only, ..
            }
            | Self::Unary(_, only)
            | Self::Lambda { body: only, .. } => std::slice::from_ref(only),
            Self::Binary(_, pair) | Self::Member(pair) => &**pair,
            Self::Conditional(parts) => &**parts,
            Self::Chain(_, nodes)
            | Self::List(nodes)
            | Self::Map(nodes)
            | Self::Call {
                arguments: nodes, ..
            } => nodes,
        }
    }
}

impl Node {
    fn new(kind: Kind, span: Range<usize>) -> Self {
        let below = kind.children().iter().map(|child| child.height).max();
        Self {
            height: below.map_or(0, |height| height + 1),
            kind,
            span,
        }
    }

    pub(crate) fn is_calculation(&self) -> bool {
        use Binary::{Add, Multiply, Remainder, Subtract};
        matches!(
            self.kind,
            Kind::Literal(Value::Int(_)) | Kind::Binary(Add | Subtract | Multiply | Remainder, _)
        )
    }

    pub(crate) fn calculated_writes(&self) -> Vec<Text> {
        let Kind::Write { variables, .. } = &self.kind else {
            let children = self.kind.children().iter();
            return children.flat_map(Self::calculated_writes).collect();
        };
        match &variables.kind {
            Kind::Literal(Value::Map(fields)) => fields
                .iter()
                .filter(|(_, value)| matches!(value, Value::Int(_)))
                .map(|(name, _)| name.clone())
                .collect(),
            Kind::Map(fields) => fields
                .chunks_exact(2)
                .filter_map(|field| match &field[0].kind {
                    Kind::Literal(Value::Text(name)) if field[1].is_calculation() => {
                        Some(name.clone())
                    }
                    _ => None,
                })
                .collect(),
            _ => Vec::new(),
        }
    }

    pub(crate) fn writes(&self) -> bool {
        matches!(self.kind, Kind::Write { .. }) || self.kind.children().iter().any(Self::writes)
    }
}
