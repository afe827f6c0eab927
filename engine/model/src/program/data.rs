//! Expressions with their names resolved.

use tabane_expr::{Expression, Fact, Place, Text};

use super::NodeId;

/// Where the value of a name comes from.
#[derive(Clone, Debug, PartialEq)]
pub enum Binding {
    Declared(Declared),
    /// Not declared, inside an open scope: looked up by name when it is used.
    Undeclared(Text),
    /// One of the values that the place of use gives, such as `result` or `message`. These hide variables.
    Given(u32),
    /// A field of the first given value.
    Field(Text),
    Fact(Fact),
}

/// A variable or a correlation set of a scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Declared {
    pub scope: NodeId,
    /// The position in the scope's `variables`, or in its `correlation_sets`.
    pub slot: u32,
}

/// An expression or a template, with one binding for each of its names.
#[derive(Debug)]
pub struct Formula {
    pub expression: Expression,
    pub bindings: Vec<Binding>,
}

/// A place to write, with one binding for each of its names. The first is never [`Binding::Given`].
#[derive(Debug)]
pub struct Target {
    pub place: Place,
    pub bindings: Vec<Binding>,
}

#[derive(Debug)]
pub struct Assignment {
    /// Without one, the value is dropped.
    pub to: Option<Target>,
    pub value: Formula,
    /// The value calls `execution.setVariable` or its like.
    pub writes: bool,
}

/// Data that leaves the instance.
#[derive(Debug)]
pub enum Payload {
    Value(Formula),
    Fields(Vec<(Text, Formula)>),
}

/// What happens to data that arrives.
#[derive(Debug)]
pub enum Output {
    /// Each field goes to the variable of that name.
    ByName,
    /// The data is the one given value.
    Assign(Vec<Assignment>),
}
