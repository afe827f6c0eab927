//! From tokens to an expression.

use std::collections::BTreeMap;
use std::ops::Range;

use tabane_xml::XML_NAMESPACE;

use super::functions::Function;
use super::lex::{Token, token};
use super::syntax::{Axis, Expr, Operator, Predicate, Start, Step, Test};
use super::{Call, Variable, XPath};
use crate::{Kind, MAX_EXPRESSION_BYTES, MAX_NESTING, QName, SyntaxError};

type Parsed<T> = Result<T, SyntaxError>;

struct Parser<'s> {
    source: &'s str,
    namespace_of: &'s dyn Fn(&str) -> Option<String>,
    token: Token<'s>,
    span: Range<usize>,
    depth: usize,
    variables: Vec<Variable>,
    variable_indexes: BTreeMap<&'s str, usize>,
    calls: Vec<Call>,
    uses: Uses,
}

/// What the innermost predicate, or else the whole expression, needs of its context.
#[derive(Default)]
struct Uses {
    context: bool,
    position_or_size: bool,
    /// Something that may differ from node to node, as all but the size may.
    varying: bool,
}

pub(super) fn parse(source: &str, namespace_of: &dyn Fn(&str) -> Option<String>) -> Parsed<XPath> {
    if source.len() > MAX_EXPRESSION_BYTES {
        let limit = MAX_EXPRESSION_BYTES >> 20;
        let message = format!("the expression is longer than {limit} MiB");
        return Err(SyntaxError::new(message, 0..source.len()));
    }
    let (token, span) = token(source, 0)?;
    let mut parser = Parser {
        source,
        namespace_of,
        token,
        span,
        depth: 0,
        variables: Vec::new(),
        variable_indexes: BTreeMap::new(),
        calls: Vec::new(),
        uses: Uses::default(),
    };
    let expr = parser.operations(0)?;
    if parser.token != Token::End {
        return Err(parser.expected("an operator or the end"));
    }
    Ok(XPath {
        expr,
        variables: parser.variables,
        calls: parser.calls,
        uses_context_node: parser.uses.context,
    })
}

fn any_node(axis: Axis) -> Step {
    Step {
        axis,
        test: Test::Node,
        predicates: Vec::new(),
    }
}

fn node_type(name: &str) -> Option<Test> {
    Some(match name {
        "node" => Test::Node,
        "text" => Test::Kind(Kind::Text),
        "comment" => Test::Kind(Kind::Comment),
        "processing-instruction" => Test::Kind(Kind::ProcessingInstruction),
        _ => return None,
    })
}

impl<'s> Parser<'s> {
    fn advance(&mut self) -> Parsed<()> {
        (self.token, self.span) = token(self.source, self.span.end)?;
        Ok(())
    }

    fn is_at(&self, symbol: &str) -> bool {
        self.token == Token::Symbol(symbol)
    }

    fn is_followed_by(&self, symbol: &str) -> bool {
        token(self.source, self.span.end).is_ok_and(|it| it.0 == Token::Symbol(symbol))
    }

    fn eat(&mut self, symbol: &str) -> Parsed<bool> {
        match self.is_at(symbol) {
            true => self.advance().map(|()| true),
            false => Ok(false),
        }
    }

    fn expect(&mut self, symbol: &str) -> Parsed<()> {
        match self.is_at(symbol) {
            true => self.advance(),
            false => Err(self.expected(&format!("`{symbol}`"))),
        }
    }

    fn error(&self, message: String) -> SyntaxError {
        SyntaxError::new(message, self.span.clone())
    }

    fn expected(&self, what: &str) -> SyntaxError {
        self.error(match &self.source[self.span.clone()] {
            "" => format!("expected {what}, but the expression ends"),
            found => format!("expected {what}, but found `{found:.40}`"),
        })
    }

    /// The name that the current token holds.
    fn name(&self, written: &str) -> Parsed<QName> {
        let (prefix, local) = written.split_once(':').unwrap_or(("", written));
        let namespace = match prefix {
            "" => String::new(),
            "xml" => XML_NAMESPACE.into(),
            _ => (self.namespace_of)(prefix)
                .ok_or_else(|| self.error(format!("no xmlns:{prefix:.40} declares the prefix")))?,
        };
        Ok(QName::new(namespace, local).with_prefix(prefix))
    }

    fn operator(&self) -> Option<Operator> {
        let (Token::Name(text) | Token::Symbol(text)) = self.token else {
            return None;
        };
        Some(match text {
            "or" => Operator::Or,
            "and" => Operator::And,
            "=" => Operator::Equal,
            "!=" => Operator::NotEqual,
            "<" => Operator::Less,
            "<=" => Operator::LessOrEqual,
            ">" => Operator::Greater,
            ">=" => Operator::GreaterOrEqual,
            "+" => Operator::Add,
            "-" => Operator::Subtract,
            "*" => Operator::Multiply,
            "div" => Operator::Divide,
            "mod" => Operator::Modulo,
            _ => return None,
        })
    }

    /// Operands with the operators between them that have this precedence or more.
    fn operations(&mut self, weakest: u8) -> Parsed<Expr> {
        if self.depth == MAX_NESTING {
            let message = format!("the expression is nested more than {MAX_NESTING} deep");
            return Err(self.error(message));
        }
        self.depth += 1;
        let (first, mut rest) = (self.operand()?, Vec::new());
        while let Some(operator) = self.operator().filter(|it| it.precedence() >= weakest) {
            self.advance()?;
            rest.push((operator, self.operations(operator.precedence() + 1)?));
        }
        self.depth -= 1;
        Ok(match rest.is_empty() {
            true => first,
            false => Expr::Operations(first.into(), rest),
        })
    }

    fn operand(&mut self) -> Parsed<Expr> {
        let mut signs = 0;
        while self.eat("-")? {
            signs += 1;
        }
        let mut expr = self.path()?;
        if self.is_at("|") {
            let mut paths = vec![expr];
            while self.eat("|")? {
                paths.push(self.path()?);
            }
            expr = Expr::Union(paths);
        }
        Ok(match signs {
            0 => expr,
            _ if signs % 2 == 0 => Expr::Core(Function::Number, vec![expr]),
            _ => Expr::Negate(expr.into()),
        })
    }

    fn starts_step(&self) -> bool {
        matches!(
            self.token,
            Token::Name(_) | Token::Symbol("." | ".." | "@" | "*")
        )
    }

    fn path(&mut self) -> Parsed<Expr> {
        let mut expr = match self.token {
            Token::Name(name)
                if self.is_followed_by("(")
                    && node_type(name).is_none()
                    && !name.ends_with('*') =>
            {
                self.call(name)?
            }
            Token::Symbol("(") => {
                self.advance()?;
                let inner = self.operations(0)?;
                self.expect(")")?;
                inner
            }
            Token::Symbol("/" | "//") => return self.steps(Start::Root),
            _ if self.starts_step() => return self.steps(Start::Context),
            _ => self.value()?,
        };
        if self.is_at("[") {
            expr = Expr::Filter(expr.into(), self.predicates()?);
        }
        match self.token {
            Token::Symbol("/" | "//") => self.steps(Start::Nodes(expr.into())),
            _ => Ok(expr),
        }
    }

    fn value(&mut self) -> Parsed<Expr> {
        let expr = match self.token {
            Token::Number(number) => Expr::Number(number),
            Token::Literal(text) => Expr::Literal(text.into()),
            Token::Variable(name) => {
                self.name(name)?;
                let index = *self.variable_indexes.entry(name).or_insert_with(|| {
                    let (name, spans) = (name.into(), Vec::new());
                    self.variables.push(Variable { name, spans });
                    self.variables.len() - 1
                });
                self.variables[index].spans.push(self.span.clone());
                Expr::Variable(index)
            }
            _ => return Err(self.expected("a value or a path")),
        };
        self.advance()?;
        Ok(expr)
    }

    fn call(&mut self, written: &str) -> Parsed<Expr> {
        let (start, index) = (self.span.start, self.calls.len());
        let core = Function::named(written);
        if core.is_none() {
            self.calls.push(Call {
                name: self.name(written)?,
                span: start..start,
                arguments: Vec::new(),
            });
        }
        self.advance()?;
        self.advance()?;
        let mut arguments = Vec::new();
        while !self.is_at(")") {
            if !arguments.is_empty() && !self.eat(",")? {
                return Err(self.expected("`,` or `)`"));
            }
            arguments.push(self.operations(0)?);
        }
        let span = start..self.span.end;
        self.advance()?;
        let Some((function, counts)) = core else {
            let literal = |argument: &Expr| match argument {
                Expr::Literal(text) => Some(text.clone()),
                _ => None,
            };
            self.uses.varying = true;
            self.calls[index].span = span;
            self.calls[index].arguments = arguments.iter().map(literal).collect();
            return Ok(Expr::Call(index, arguments));
        };
        super::check_arguments(written, counts, arguments.len())
            .map_err(|message| SyntaxError::new(message, span))?;
        let uses_context = function.uses_context(arguments.len());
        self.uses.context |= uses_context;
        self.uses.position_or_size |= matches!(function, Function::Position | Function::Last);
        self.uses.varying |= uses_context && function != Function::Last;
        Ok(Expr::Core(function, arguments))
    }

    fn steps(&mut self, start: Start) -> Parsed<Expr> {
        if !matches!(start, Start::Nodes(_)) {
            (self.uses.context, self.uses.varying) = (true, true);
        }
        let mut steps = Vec::new();
        if let Start::Context = start {
            steps.push(self.step()?);
        }
        while let Token::Symbol(slash @ ("/" | "//")) = self.token {
            self.advance()?;
            let may_end = matches!(start, Start::Root) && steps.is_empty() && slash == "/";
            if may_end && !self.starts_step() {
                break;
            }
            let mut step = self.step()?;
            match slash {
                "/" => {}
                _ if step.axis == Axis::Child && !step.is_positional() => {
                    step.axis = Axis::Descendant
                }
                _ => steps.push(any_node(Axis::DescendantOrSelf)),
            }
            steps.push(step);
        }
        Ok(Expr::Path(start, steps))
    }

    fn step(&mut self) -> Parsed<Step> {
        let axis = match self.token {
            Token::Symbol(".") => return self.advance().map(|()| any_node(Axis::Itself)),
            Token::Symbol("..") => return self.advance().map(|()| any_node(Axis::Parent)),
            Token::Symbol("@") => self.advance().map(|()| Axis::Attribute)?,
            Token::Name(name) if self.is_followed_by("::") => {
                let axis = Axis::named(name).ok_or_else(|| self.expected("an axis"))?;
                self.advance()?;
                self.advance()?;
                axis
            }
            _ => Axis::Child,
        };
        Ok(Step {
            axis,
            test: self.test()?,
            predicates: self.predicates()?,
        })
    }

    fn test(&mut self) -> Parsed<Test> {
        let test = match self.token {
            Token::Symbol("*") => Test::AnyName,
            Token::Name(name) if self.is_followed_by("(") => {
                let not_a_step = || {
                    self.error(format!(
                        "in XPath 1.0 a call of {name:.40}() cannot be a step"
                    ))
                };
                let mut test = node_type(name).ok_or_else(not_a_step)?;
                self.advance()?;
                self.advance()?;
                if let (Token::Literal(target), "processing-instruction") = (self.token, name) {
                    test = Test::Instruction(target.into());
                    self.advance()?;
                }
                return self.expect(")").map(|()| test);
            }
            Token::Name(name) => match self.name(name)? {
                QName {
                    namespace, local, ..
                } if local == "*" => Test::InNamespace(namespace),
                QName {
                    namespace, local, ..
                } => Test::Name { namespace, local },
            },
            _ => return Err(self.expected("a name or a node test")),
        };
        self.advance()?;
        Ok(test)
    }

    fn predicates(&mut self) -> Parsed<Vec<Predicate>> {
        let mut predicates = Vec::new();
        while self.eat("[")? {
            let outer = std::mem::take(&mut self.uses);
            let expr = self.operations(0)?;
            let uses = std::mem::replace(&mut self.uses, outer);
            self.expect("]")?;
            predicates.push(Predicate {
                is_positional: uses.position_or_size || expr.may_be_number(),
                is_same_for_all: !uses.varying,
                expr,
            });
        }
        Ok(predicates)
    }
}
