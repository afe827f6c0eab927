//! Compiled messages, signals and timers.

use tabane_expr::Text;

use super::{Declared, Formula, HandlerBody, NodeId, Output, Payload};
use crate::definition::{Delivery, Initiate, WriteKind};

/// Anything that waits for an event.
#[derive(Debug)]
pub struct Listener {
    pub trigger: Trigger,
    /// Gives the name of its message or signal, if that is not constant.
    pub computed_name: Option<Formula>,
    /// Its message creates the instance.
    pub start: bool,
    /// It has an exchange, or some `reply` of the program answers a message of this name.
    pub expects_reply: bool,
    pub exchange: Option<Exchange>,
    pub interrupting: bool,
    pub lasting: bool,
    pub correlate: Vec<Correlation>,
    /// Resolved outside `body`.
    pub output: Output,
    pub body: HandlerBody,
}

#[derive(Debug)]
pub enum Trigger {
    Message(Text),
    Signal(Text),
    Timer(Timer),
    /// Without a name, it takes any.
    Escalation(Option<Text>),
    Condition {
        when: Formula,
        on_request: bool,
    },
    Change {
        variable: Text,
        only: Option<WriteKind>,
    },
}

/// A message, signal or timer that creates an instance.
#[derive(Debug)]
pub struct StartEvent {
    pub trigger: Trigger,
    pub at: Option<NodeId>,
}

#[derive(Debug)]
pub struct Escalate {
    pub escalation: Text,
    pub data: Option<Payload>,
}

/// At most one of `after` and `at`, and at least one of the three. Start timers have no bindings.
#[derive(Debug)]
pub struct Timer {
    pub after: Option<Formula>,
    pub at: Option<Formula>,
    pub every: Option<Formula>,
    pub zone: Option<Text>,
}

#[derive(Debug)]
pub struct Correlation {
    pub set: Declared,
    /// Uses nothing but the message, which is its one given value, so that a message can be routed
    /// before its instance is known.
    pub key: Formula,
    pub initiate: Initiate,
    pub on_result: bool,
}

/// An exchange that a scope declares.
#[derive(Debug)]
pub struct Exchange {
    pub scope: NodeId,
    pub name: Text,
}

#[derive(Debug)]
pub struct Reply {
    pub message: Text,
    pub exchange: Option<Exchange>,
    pub data: Option<Payload>,
    pub fault: Option<Text>,
    pub correlate: Vec<Correlation>,
}

#[derive(Debug)]
pub struct SendMessage {
    pub message: Text,
    pub data: Option<Payload>,
    pub business_key: Option<Formula>,
    pub local: bool,
    pub correlate: Vec<Correlation>,
}

#[derive(Debug)]
pub struct Signal {
    pub signal: Formula,
    pub delivery: Delivery,
    pub data: Option<Payload>,
    pub local: bool,
}
