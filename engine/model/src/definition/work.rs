//! Work that is done outside the instance: by services, functions, people and other processes.

use serde::{Deserialize, Serialize};
use tabane_model_derive::Read;

use super::{Assignment, Correlation, Expression, Payload, Template, ValueType, is_default};

/// A durable job for whatever serves its topic.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Invoke {
    pub topic: Template,
    /// What the service gets. By default, all variables in scope.
    #[serde(default, skip_serializing_if = "is_default")]
    pub input: Option<Payload>,
    /// Writes over `result`. By default each of its fields goes to the variable of that name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub output: Option<Vec<Assignment>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub retry: Retry,
    /// How long one attempt may take, as an ISO 8601 duration. By default 5 minutes.
    #[serde(default, skip_serializing_if = "is_default")]
    pub timeout: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub batch: Option<Batch>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub correlate: Vec<Correlation>,
}

/// How a job that fails is tried again before it becomes an incident.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Retry {
    /// How many attempts there are in all. By default 3.
    #[serde(default, skip_serializing_if = "is_default")]
    pub attempts: Option<u32>,
    /// The pause after the first failure, as an ISO 8601 duration. By default 10 seconds, or `maxDelay`
    /// if that is shorter.
    #[serde(default, skip_serializing_if = "is_default")]
    pub delay: Option<String>,
    /// How much longer each pause is than the one before. By default 2.
    #[serde(default, skip_serializing_if = "is_default")]
    pub factor: Option<f64>,
    /// The longest pause. By default 1 hour, or `delay` if that is longer.
    #[serde(default, skip_serializing_if = "is_default")]
    pub max_delay: Option<String>,
}

/// Calls a synchronous function of the host, with no checkpoint. It may run again after a conflict.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Function {
    /// The function's name. If the host has none of that name, it is the topic of a job.
    pub function: String,
    /// What the function gets. By default, all variables in scope.
    #[serde(default, skip_serializing_if = "is_default")]
    pub input: Option<Payload>,
    /// Writes over `result`. By default each of its fields goes to the variable of that name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub output: Option<Vec<Assignment>>,
}

/// Work for a person.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Task {
    /// The name of each task. By default, that of the activity.
    #[serde(default, skip_serializing_if = "is_default")]
    pub title: Option<Template>,
    /// A word by which tasks can be filtered.
    #[serde(default, skip_serializing_if = "is_default")]
    pub category: Option<Template>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub description: Option<Template>,
    /// The user who has to do it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub assignee: Option<Template>,
    /// Users who may claim it. An expression may give a list.
    #[serde(default, skip_serializing_if = "is_default")]
    pub candidate_users: Vec<Template>,
    /// Groups whose members may claim it. An expression may give a list.
    #[serde(default, skip_serializing_if = "is_default")]
    pub candidate_groups: Vec<Template>,
    /// The user who answers for it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub owner: Option<Template>,
    /// People with other roles in it. That gives them no rights.
    #[serde(default, skip_serializing_if = "is_default")]
    pub roles: Vec<TaskRole>,
    /// Nobody gets it: it is recorded as completed, and the instance goes on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub skipped: bool,
    /// A whole number; higher is more urgent. By default 50.
    #[serde(default, skip_serializing_if = "is_default")]
    pub priority: Option<Template>,
    /// An ISO 8601 date, or a duration from the task's creation.
    #[serde(default, skip_serializing_if = "is_default")]
    pub due: Option<Template>,
    /// What the person fills in. With a form, a completion may give nothing else.
    #[serde(default, skip_serializing_if = "is_default")]
    pub form: Vec<FormField>,
    /// A completion may leave out any field, and give values that the form does not have.
    #[serde(default, skip_serializing_if = "is_default")]
    pub open_form: bool,
    /// Names a form that an application draws by itself.
    #[serde(default, skip_serializing_if = "is_default")]
    pub form_key: Option<Template>,
    /// The variable that takes the id of the task when it is created.
    #[serde(default, skip_serializing_if = "is_default")]
    pub id_variable: Option<String>,
    /// The task's local variables.
    #[serde(default, skip_serializing_if = "is_default")]
    pub input: Option<Payload>,
    /// Writes over `result`. By default each of its fields goes to the variable of that name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub output: Option<Vec<Assignment>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub batch: Option<Batch>,
}

impl Task {
    /// The escalation that a task raises once it exists, for a handler of its own that names it.
    pub const CREATED: &str = "task:created";
    /// The same, when its assignee changes.
    pub const ASSIGNED: &str = "task:assigned";
}

/// The people who have a role in a task, other than doing or owning it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct TaskRole {
    pub role: String,
    /// An expression may give a list.
    #[serde(default, skip_serializing_if = "is_default")]
    pub user: Option<Template>,
    /// An expression may give a list.
    #[serde(default, skip_serializing_if = "is_default")]
    pub group: Option<Template>,
}

/// One thing that a person fills in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct FormField {
    /// The field of the result.
    pub name: String,
    #[serde(rename = "type", default, skip_serializing_if = "is_default")]
    pub value_type: ValueType,
    /// The name that people see.
    #[serde(default, skip_serializing_if = "is_default")]
    pub label: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub required: bool,
    /// The only values allowed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub options: Vec<String>,
    /// The least number, or the shortest text or list.
    #[serde(default, skip_serializing_if = "is_default")]
    pub min: Option<f64>,
    /// The greatest number, or the longest text or list.
    #[serde(default, skip_serializing_if = "is_default")]
    pub max: Option<f64>,
}

/// Bundles like work, from any number of instances, into one task or job.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Batch {
    /// Arrivals with equal keys may share a batch.
    pub key: Expression,
    /// The most members that a batch takes.
    pub max: u32,
    /// Holds a batch back until it has this many members, or `maxWait` has passed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub min: Option<u32>,
    /// An ISO 8601 duration from the first arrival.
    #[serde(default, skip_serializing_if = "is_default")]
    pub max_wait: Option<String>,
    /// An instance that joins ends at once, and its data travels on with the batch's first instance.
    #[serde(default, skip_serializing_if = "is_default")]
    pub merge: bool,
}

/// Runs the latest version of another process, and waits for its end.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Call {
    /// The id of the definition.
    pub process: Template,
    #[serde(default, skip_serializing_if = "is_default")]
    pub business_key: Option<Template>,
    /// The variables that it starts with. By default, none.
    #[serde(default, skip_serializing_if = "is_default")]
    pub input: Option<Payload>,
    /// Writes over `result`, which holds its last variables. By default, none.
    #[serde(default, skip_serializing_if = "is_default")]
    pub output: Vec<Assignment>,
    /// The values in `output` name the called instance's variables directly, and not through `result`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub output_sees_called: bool,
    /// Writes each of the called instance's last variables to the variable of that name, in place of `output`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub keeps_all: bool,
    /// The variable that takes the id of the called instance when it starts.
    #[serde(default, skip_serializing_if = "is_default")]
    pub id_variable: Option<String>,
    /// Runs the version that was deployed together with this definition, if there is one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub same_deployment: bool,
}
