//! The place where another language, such as XPath, takes the part of this one.

use std::any::Any;
use std::fmt::Debug;

use crate::syntax::{Foreign, Tree};
use crate::{EvalError, Expression, Name, SyntaxError, Value};

/// What a source is for, which decides what its result is turned into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose<'a> {
    Value,
    Condition,
    /// A whole number that is not negative.
    Count,
    /// Text with `${…}` parts. So are `Duration` and `Date`.
    Template,
    Duration,
    Date,
    /// A correlation key. The expression's source must be enough to evaluate it without its definition.
    Key,
    /// The data of a fault, which must tell its type.
    FaultData,
    /// The first value of a variable of this type.
    Initial(Option<&'a str>),
}

impl Purpose<'_> {
    pub fn is_template(self) -> bool {
        matches!(self, Self::Template | Self::Duration | Self::Date)
    }
}

/// The type that a name has been declared with, as the language writes it.
pub type TypeOf<'a> = &'a dyn Fn(&str) -> Option<&'a str>;

pub trait Language: Any + Debug + Send + Sync {
    fn parse(
        &self,
        source: &str,
        purpose: Purpose,
        type_of: TypeOf,
    ) -> Result<Expression, SyntaxError>;

    /// Checks a place that is to be written, and gives the variable that it lies in.
    fn variable_of(&self, place: &str, type_of: TypeOf) -> Result<Name, SyntaxError>;

    /// The whole new value of that variable, once `source` has been written to the place. The first of its names
    /// is that variable, whose type `type_of_variable` gives even if something else hides it from `source`.
    fn parse_assignment(
        &self,
        place: &str,
        source: &str,
        type_of_variable: TypeOf,
        type_of: TypeOf,
    ) -> Result<Expression, SyntaxError>;

    fn check_type(&self, written: &str) -> Result<(), String>;

    /// What a variable of this type gets from the data of a fault, which is its one input. It is null if the data
    /// is of another type.
    fn take_fault_data(&self, written_type: &str) -> Result<Expression, String>;
}

impl Expression {
    /// An expression of another language. `evaluate` gets the values of the names.
    pub fn foreign(
        source: &str,
        names: Vec<Name>,
        evaluate: impl Fn(&[Option<Value>]) -> Result<Value, EvalError> + Send + Sync + 'static,
    ) -> Self {
        let evaluate: Foreign = Box::new(evaluate);
        Self(Tree::foreign(source, names, evaluate).into())
    }
}
