use std::fmt;
use std::sync::Arc;

use crate::evaluator::{Evaluator, shortcut};
use crate::syntax::{self, Kind, Tree};
use crate::{EvalError, Map, Name, SyntaxError, Text, Timestamp, Value};

/// A parsed expression or template. Cheap to clone.
#[derive(Clone)]
pub struct Expression(pub(crate) Arc<Tree>);

/// Variables that an expression asks to have written. It does not see their new values itself.
#[derive(Clone, Debug, PartialEq)]
pub struct Write {
    /// They belong in the nearest open scope, whatever the scopes around it hold.
    pub is_local: bool,
    pub variables: Arc<Map>,
}

impl Expression {
    /// Reads a bare expression. A lone `${…}` or `#{…}` around it is accepted.
    pub fn parse(source: &str) -> Result<Self, SyntaxError> {
        syntax::parse_expression(source).map(|tree| Self(tree.into()))
    }

    /// Reads text with `${…}` parts. A lone part keeps its value's type.
    pub fn parse_template(source: &str) -> Result<Self, SyntaxError> {
        syntax::parse_template(source).map(|tree| Self(tree.into()))
    }

    /// The distinct variables that it reads, in order of first use.
    pub fn names(&self) -> &[Name] {
        &self.0.names
    }

    /// `inputs[i]` is the value of `names()[i]`. `None` means that there is no such variable,
    /// which is an error only if the evaluation gets to it.
    #[inline]
    pub fn evaluate(&self, inputs: &[Option<Value>], now: Timestamp) -> Result<Value, EvalError> {
        match shortcut(&self.0.root, inputs) {
            Some(value) => Ok(value),
            None => self.walk(inputs, now),
        }
    }

    fn walk(&self, inputs: &[Option<Value>], now: Timestamp) -> Result<Value, EvalError> {
        Evaluator::new(self.source(), self.names(), inputs, now).evaluate(&self.0.root)
    }

    /// Whether it calls `execution.setVariable` or its like. Only [`run`](Self::run) returns those writes.
    pub fn writes(&self) -> bool {
        self.0.root.writes()
    }

    /// Whether it only reads one variable.
    pub fn is_copy(&self) -> bool {
        matches!(self.0.root.kind, Kind::Variable(_) | Kind::Optional(_))
    }

    /// Whether its value is a number that it spells out or calculates.
    pub fn is_calculation(&self) -> bool {
        self.0.root.is_calculation()
    }

    /// The variables that it writes such a number to.
    pub fn calculated_writes(&self) -> Vec<Text> {
        self.0.root.calculated_writes()
    }

    pub fn run(
        &self,
        inputs: &[Option<Value>],
        now: Timestamp,
    ) -> Result<(Value, Vec<Write>), EvalError> {
        let mut evaluator = Evaluator::new(self.source(), self.names(), inputs, now);
        Ok((evaluator.evaluate(&self.0.root)?, evaluator.writes))
    }

    /// Its value, if it is made of literals and operators alone.
    pub fn constant(&self) -> Option<&Value> {
        match &self.0.root.kind {
            Kind::Literal(value) => Some(value),
            _ => None,
        }
    }

    /// A part that is valid, but hardly what its author meant, such as `'Dear ' + name`.
    pub fn likely_mistake(&self) -> Option<SyntaxError> {
        syntax::likely_mistake(&self.0.root, self.source())
    }

    pub fn source(&self) -> &str {
        &self.0.source
    }
}

impl fmt::Debug for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Expression(`{}`)", self.source())
    }
}
