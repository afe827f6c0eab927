//! Messages, signals and timers.

use serde::{Deserialize, Serialize};
use tabane_model_derive::Read;

use super::{Activity, Assignment, Expression, Payload, Template, is_default};

/// Takes a message.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Receive {
    /// The name of the message.
    pub message: String,
    /// The message creates the instance.
    #[serde(default, skip_serializing_if = "is_default")]
    pub start: bool,
    /// The exchange in which the sender awaits a reply.
    #[serde(default, skip_serializing_if = "is_default")]
    pub exchange: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub correlate: Vec<Correlation>,
    /// Writes over `message`. By default each of its fields goes to the variable of that name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub output: Option<Vec<Assignment>>,
}

/// Answers the sender of a message that was received before.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Reply {
    /// The name of the message that is answered.
    pub message: String,
    /// The exchange in which that message was taken.
    #[serde(default, skip_serializing_if = "is_default")]
    pub exchange: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub data: Option<Payload>,
    /// Answers with a fault of this name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fault: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub correlate: Vec<Correlation>,
}

/// Sends a message to another process, and goes on without waiting.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct SendMessage {
    /// The name of the message.
    pub message: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub data: Option<Payload>,
    /// Addresses the instance with this business key. By default the receiver's correlation decides.
    #[serde(default, skip_serializing_if = "is_default")]
    pub business_key: Option<Template>,
    /// Addresses this instance itself.
    #[serde(default, skip_serializing_if = "is_default")]
    pub local: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub correlate: Vec<Correlation>,
}

/// Tells everything that is waiting for a signal.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Signal {
    /// The name of the signal.
    pub signal: Template,
    #[serde(default, skip_serializing_if = "is_default")]
    pub data: Option<Payload>,
    /// Reaches this instance alone. By default it reaches all instances of the tenant.
    #[serde(default, skip_serializing_if = "is_default")]
    pub local: bool,
    /// When the instance hears it itself.
    #[serde(default, skip_serializing_if = "is_default")]
    pub delivery: Delivery,
}

/// When an instance hears its own signal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum Delivery {
    /// Once every branch waits. The sender has gone on by then.
    #[default]
    Later,
    /// Once every other branch waits, and before the sender goes on. Its callers hear it then too.
    Settled,
    /// At once, and before the sender goes on. Its callers hear it then too.
    Now,
}

/// Tells the nearest handler around it that listens for the escalation, in this instance or its callers.
/// It goes on unless that handler interrupts, and also if there is none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Escalate {
    /// The name by which handlers take it.
    pub escalation: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub data: Option<Payload>,
}

/// Waits for a timer, a signal, a condition or a change of a variable.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Wait {
    #[serde(flatten)]
    pub until: WaitFor,
    /// Writes over a signal's data, named `message`. By default each field goes to the variable of that name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub output: Option<Vec<Assignment>>,
}

/// What ends a wait.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum WaitFor {
    Timer(Timer),
    /// The name of a signal.
    Signal(Template),
    Condition(Condition),
    Change(Change),
}

/// Occurs when an expression over variables is true as listening starts, and whenever it turns true.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Condition {
    /// It counts as false while it fails for want of a variable.
    pub when: Expression,
    /// Tests it only when a caller asks for that, and occurs each time that it is true then.
    #[serde(default, skip_serializing_if = "is_default")]
    pub on_request: bool,
}

/// Occurs once every branch waits, if a variable has been written since they last did.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Change {
    /// The variable's name.
    pub variable: String,
    /// The one sort of write that counts. By default, both do.
    #[serde(default, skip_serializing_if = "is_default")]
    pub only: Option<WriteKind>,
}

/// Whether a variable had a value before a write.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum WriteKind {
    #[default]
    Created,
    Updated,
}

/// An event that creates an instance.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct StartEvent {
    /// A message, a signal or a timer. The fields of its data are the instance's first variables.
    #[serde(flatten)]
    pub trigger: Trigger,
    /// The id of the activity at which the instance begins. By default it begins as usual.
    #[serde(default, skip_serializing_if = "is_default")]
    pub at: Option<String>,
}

/// Reacts to an event, as a branch of a pick or a handler of a scope.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[read(Handler)]
pub struct EventHandler {
    /// Unique in the definition.
    pub id: String,
    /// The name that people see.
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: Option<String>,
    /// What it is called in the notation that it came from, such as BPMN's `startEvent`. With an origin,
    /// the part of the id before a `/` names the element that it serves.
    #[serde(default, skip_serializing_if = "is_default")]
    pub origin: Option<String>,
    #[serde(flatten)]
    pub trigger: Trigger,
    /// Cancels the scope's other work first. By default a handler runs beside it, once for each event.
    #[serde(default, skip_serializing_if = "is_default")]
    pub interrupting: bool,
    /// An interrupting handler goes on listening while it runs, so that the next event starts it afresh.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lasting: bool,
    /// The exchange in which the sender awaits a reply. A scope's handler may name one of its own body.
    #[serde(default, skip_serializing_if = "is_default")]
    pub exchange: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub correlate: Vec<Correlation>,
    /// A variable of the handler that holds the event's data.
    #[serde(default, skip_serializing_if = "is_default")]
    pub variable: Option<String>,
    /// Writes over `message`. Without this or `variable`, each field goes to the variable of that name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub output: Option<Vec<Assignment>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub body: Option<Activity>,
}

impl EventHandler {
    pub fn new(id: impl Into<String>, trigger: Trigger) -> Self {
        Self {
            id: id.into(),
            name: None,
            origin: None,
            trigger,
            interrupting: false,
            lasting: false,
            exchange: None,
            correlate: Vec::new(),
            variable: None,
            output: None,
            body: None,
        }
    }
}

/// The event that a handler listens for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum Trigger {
    /// The name of a message.
    Message(String),
    /// The name of a signal.
    Signal(Template),
    Timer(Timer),
    /// The name of an escalation from inside the scope, or `*` for any that no other handler of it names.
    Escalation(String),
    Condition(Condition),
    Change(Change),
}

/// A time, or a series of times. With `every`, `after` or `at` gives the first of them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Timer {
    /// An ISO 8601 duration, such as `P2D`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub after: Option<Template>,
    /// An ISO 8601 date and time.
    #[serde(default, skip_serializing_if = "is_default")]
    pub at: Option<Template>,
    /// A duration, a repeating interval such as `R3/PT10M`, or a cron expression.
    #[serde(default, skip_serializing_if = "is_default")]
    pub every: Option<Template>,
    /// The time zone of a cron expression, such as `Asia/Tokyo`. By default it is UTC.
    #[serde(default, skip_serializing_if = "is_default")]
    pub zone: Option<String>,
}

/// A key by which messages find the instance.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct CorrelationSet {
    pub name: String,
    /// The key, evaluated when the scope starts. By default a message initiates it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub key: Option<Expression>,
    /// Several running instances of the process may have the same key, which by default they may not.
    #[serde(default, skip_serializing_if = "is_default")]
    pub shared: bool,
}

/// Ties a message to a correlation set.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Correlation {
    /// The name of the set.
    pub set: String,
    /// The message's key, over `message` alone. A list makes a key of several parts.
    pub key: Expression,
    #[serde(default, skip_serializing_if = "is_default")]
    pub initiate: Initiate,
    /// On an `invoke`, looks at the service's result and not at its input.
    #[serde(default, skip_serializing_if = "is_default")]
    pub on_result: bool,
}

/// Whether a message gives a correlation set its key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum Initiate {
    /// The set has a key already, and the message must match it.
    #[default]
    No,
    /// The set has no key yet, and takes the message's.
    Yes,
    /// The message gives the key if there is none, and must match it otherwise.
    Join,
}
