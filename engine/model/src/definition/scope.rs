//! Scopes, their handlers, and the activities that raise or undo.

use serde::{Deserialize, Serialize};
use tabane_model_derive::Read;

use super::{
    Activity, CorrelationSet, EventHandler, Expression, Template, Variable, is_default, is_yes, yes,
};

/// Gives its body variables, correlation sets and handlers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Scope {
    #[serde(default, skip_serializing_if = "is_default")]
    pub variables: Vec<Variable>,
    /// Also keeps variables that are not declared, from the moment they are written.
    #[serde(default, skip_serializing_if = "is_default")]
    pub open: bool,
    /// An open scope keeps to itself what is written inside it by name, even if a scope around has that name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub captures: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub correlation_sets: Vec<CorrelationSet>,
    /// Names that pair messages with their replies. Each message must be answered by the end of the scope.
    #[serde(default, skip_serializing_if = "is_default")]
    pub exchanges: Vec<String>,
    /// A standard fault other than `joinFailure` that reaches the scope ends the instance, as an `exit` does.
    #[serde(default, skip_serializing_if = "is_default")]
    pub exit_on_standard_fault: bool,
    /// No other isolated scope of the instance runs at the same time, not even while this one waits.
    #[serde(default, skip_serializing_if = "is_default")]
    pub isolated: bool,
    /// Where the scope has no handler for a fault or its termination, it compensates the scopes that
    /// completed inside it, last first.
    #[serde(default = "yes", skip_serializing_if = "is_yes")]
    pub default_compensation: bool,
    pub body: Box<Activity>,
}

impl Default for Scope {
    fn default() -> Self {
        Self {
            variables: Vec::new(),
            open: false,
            captures: false,
            correlation_sets: Vec::new(),
            exchanges: Vec::new(),
            exit_on_standard_fault: false,
            isolated: false,
            default_compensation: true,
            body: Box::default(),
        }
    }
}

/// What happens beside or instead of an activity's normal work.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Handlers {
    /// A handler that names the fault is chosen before one that takes any.
    #[serde(default, skip_serializing_if = "is_default")]
    pub on_fault: Vec<FaultHandler>,
    /// These listen for as long as the activity's normal work goes on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub on_event: Vec<EventHandler>,
    /// Undoes the activity after it has completed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub on_compensate: Option<Box<Activity>>,
    /// Runs when the activity is canceled from outside.
    #[serde(default, skip_serializing_if = "is_default")]
    pub on_terminate: Option<Box<Activity>>,
}

impl Handlers {
    pub fn is_empty(&self) -> bool {
        self.on_fault.is_empty()
            && self.on_event.is_empty()
            && self.on_compensate.is_none()
            && self.on_terminate.is_none()
    }
}

/// Takes a fault, after the work that was still going on has been canceled.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[read(Handler)]
pub struct FaultHandler {
    /// Unique in the definition.
    pub id: String,
    /// The name that people see.
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: Option<String>,
    /// What it is called in the notation that it came from, such as BPMN's `startEvent`. With an origin,
    /// the part of the id before a `/` names the element that it serves.
    #[serde(default, skip_serializing_if = "is_default")]
    pub origin: Option<String>,
    /// The name of the fault to take. By default, any.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fault: Option<String>,
    /// Stops if its scope is canceled. By default a handler that has begun is allowed to finish.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cancelable: bool,
    /// A variable of the handler that holds the fault's `name`, `message` and `data`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub variable: Option<String>,
    /// Takes only faults whose data has this XML type. The variable then holds that data alone.
    #[serde(default, skip_serializing_if = "is_default")]
    pub xml: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub body: Option<Activity>,
}

/// Raises a business fault.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Throw {
    /// The name by which handlers take it.
    pub fault: String,
    /// An explanation for people.
    #[serde(default, skip_serializing_if = "is_default")]
    pub message: Option<Template>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub data: Option<Expression>,
}

/// Undoes the scopes that completed inside the current one, last first. In a handler, the current
/// scope is the handler's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Compensate {
    /// The id of the one activity to undo. By default, all.
    #[serde(default, skip_serializing_if = "is_default")]
    pub target: Option<String>,
    /// The id of the scope around it, or of the process, that counts as the current one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub scope: Option<String>,
    /// Starts undoing all at once, last first, and does not wait for one before the next.
    #[serde(default, skip_serializing_if = "is_default")]
    pub parallel: bool,
}

/// Cancels all other work in a scope, which then completes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Break {
    /// The id of a scope around it. By default, the process.
    #[serde(default, skip_serializing_if = "is_default")]
    pub scope: Option<String>,
}

/// Ends the instance at once as Terminated. No handler runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Exit {
    #[serde(default, skip_serializing_if = "is_default")]
    pub reason: Option<Template>,
    /// Also ends the instance that called this one, and so on upwards.
    #[serde(default, skip_serializing_if = "is_default")]
    pub callers: bool,
}
