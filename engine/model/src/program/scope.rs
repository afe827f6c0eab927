//! Compiled scopes and fault handlers.

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use tabane_expr::{Expression, Text, Timestamp, Value};

use super::{Formula, NodeId};
use crate::definition::{Presence, ValueType};

#[derive(Debug)]
pub struct Scope {
    /// A variable's position is its slot.
    pub variables: IndexMap<Text, Variable, RandomState>,
    pub open: bool,
    pub captures: bool,
    pub correlation_sets: Vec<CorrelationSet>,
    pub exchanges: Vec<Text>,
    /// A wrapper has the setting of the scope around it.
    pub exit_on_standard_fault: bool,
    pub isolated: bool,
    /// A wrapper has the setting of the scope around it.
    pub default_compensation: bool,
    pub body: NodeId,
    /// Each is a [`NodeKind::OnFault`](super::NodeKind::OnFault).
    pub on_fault: Vec<NodeId>,
    /// Each is a [`NodeKind::OnEvent`](super::NodeKind::OnEvent).
    pub on_event: Vec<NodeId>,
    pub on_compensate: Option<NodeId>,
    pub on_terminate: Option<NodeId>,
    /// Whether anything could compensate the scope once it has completed. Never so for the root, or
    /// where a fault, compensation or termination handler lies between it and the scope around it.
    pub can_be_compensated: bool,
    /// Scopes with the same enclosing scope that depend on this one through links, and so are
    /// compensated before it even if they completed earlier.
    pub dependents: Vec<NodeId>,
}

#[derive(Debug)]
pub struct Variable {
    pub value_type: ValueType,
    pub xml: Option<Text>,
    pub label: Option<Text>,
    /// Sees the scope's earlier variables, and those of the scopes around it.
    pub initial: Option<Formula>,
    pub input: Option<Presence>,
    pub hidden: bool,
}

#[derive(Debug)]
pub struct CorrelationSet {
    pub name: Text,
    /// Sees all of the scope's variables.
    pub key: Option<Formula>,
    pub shared: bool,
    /// The messages that find their receiver by it.
    pub messages: Vec<Text>,
}

#[derive(Debug)]
pub struct OnFault {
    pub fault: Option<Text>,
    /// What its variable gets from the data of a fault. It does not take one for which that is null.
    pub takes: Option<Expression>,
    pub cancelable: bool,
    pub body: HandlerBody,
}

impl OnFault {
    /// What it takes of a fault's data, if it goes by the type of that.
    pub fn taken(&self, data: &Value) -> Option<Value> {
        let taken = (self.takes.as_ref()?).evaluate(&[Some(data.clone())], Timestamp::default());
        Some(taken.unwrap_or_default())
    }
}

/// What a fault or event handler runs.
#[derive(Clone, Copy, Debug, Default)]
pub struct HandlerBody {
    pub node: Option<NodeId>,
    /// The slot of `node` that takes the handler's variable. As with a `forEach`, `node` is then
    /// the definition's own scope or a hidden one.
    pub variable: Option<u32>,
}

#[derive(Debug)]
pub struct Throw {
    pub fault: Text,
    pub message: Option<Formula>,
    pub data: Option<Formula>,
}
