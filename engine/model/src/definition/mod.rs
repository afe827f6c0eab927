//! The definition as people write it. These types are the `*.tabane.json` format.

mod activity;
mod control;
mod data;
mod events;
mod graph;
mod scope;
mod work;
mod xml;

pub use activity::*;
pub use control::*;
pub use data::*;
pub use events::*;
pub use graph::*;
pub use scope::*;
pub use work::*;
pub use xml::*;

use serde::{Deserialize, Serialize};
use tabane_model_derive::Read;

/// A process. It is the outermost scope of its activities.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Definition {
    /// Where editors find the JSON Schema.
    #[serde(rename = "$schema", default, skip_serializing_if = "is_default")]
    pub schema: Option<String>,
    /// The key by which the process is started. Deploying it again makes a new version.
    pub id: String,
    /// The name that people see.
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: Option<String>,
    /// Free text for readers of the definition.
    #[serde(default, skip_serializing_if = "is_default")]
    pub note: Option<String>,
    /// A word by which lists of definitions can be filtered.
    #[serde(default, skip_serializing_if = "is_default")]
    pub category: Option<String>,
    /// Names a start form that an application draws by itself.
    #[serde(default, skip_serializing_if = "is_default")]
    pub form_key: Option<String>,
    /// How much is remembered of what instances did.
    #[serde(default, skip_serializing_if = "is_default")]
    pub history: HistoryLevel,
    /// If false, instances write nothing to the store, and do not survive a restart.
    #[serde(default = "yes", skip_serializing_if = "is_yes")]
    pub persistent: bool,
    /// Timers that start instances.
    #[serde(default, skip_serializing_if = "is_default")]
    pub start_timers: Vec<Timer>,
    /// Messages, signals and timers that start instances, each at an activity of its own.
    #[serde(default, skip_serializing_if = "is_default")]
    pub start_events: Vec<StartEvent>,
    /// Messages that need no address. Such a one goes to the instance without a business key that has
    /// waited longest for it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unaddressed_messages: Vec<String>,
    /// Users who may start instances. With neither users nor groups, everyone who does tasks may.
    #[serde(default, skip_serializing_if = "is_default")]
    pub starter_users: Vec<String>,
    /// Groups whose members may start instances.
    #[serde(default, skip_serializing_if = "is_default")]
    pub starter_groups: Vec<String>,
    /// What an expression that cannot be evaluated leads to.
    #[serde(default, skip_serializing_if = "is_default")]
    pub expression_errors: Failure,
    /// What a fault that no handler takes leads to.
    #[serde(default = "Failure::fault", skip_serializing_if = "Failure::is_fault")]
    pub uncaught_faults: Failure,
    /// A message that two activities of an instance are both waiting for is a fault. By default the one that has
    /// waited longest takes it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub exclusive_receives: bool,
    #[serde(flatten)]
    pub scope: Scope,
    #[serde(flatten)]
    pub handlers: Handlers,
    #[serde(default, skip_serializing_if = "is_default")]
    pub xml: Option<Xml>,
}

impl Definition {
    pub fn new(id: impl Into<String>, body: Activity) -> Self {
        Self {
            schema: None,
            id: id.into(),
            name: None,
            note: None,
            category: None,
            form_key: None,
            history: HistoryLevel::default(),
            persistent: true,
            start_timers: Vec::new(),
            start_events: Vec::new(),
            unaddressed_messages: Vec::new(),
            starter_users: Vec::new(),
            starter_groups: Vec::new(),
            expression_errors: Failure::Incident,
            uncaught_faults: Failure::Fault,
            exclusive_receives: false,
            scope: Scope {
                body: Box::new(body),
                ..Scope::default()
            },
            handlers: Handlers::default(),
            xml: None,
        }
    }
}

/// How much is remembered of what instances did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum HistoryLevel {
    /// Every activity, link, task, variable change and message.
    #[default]
    Full,
    /// The same, but a task is forgotten when it ends.
    Activities,
    /// Each instance and each task, with their outcomes.
    Tasks,
    /// Each instance, with its outcome and its last variables.
    Instance,
    /// Nothing once an instance has ended.
    None,
}

impl HistoryLevel {
    pub fn keeps_activities(self) -> bool {
        matches!(self, Self::Full | Self::Activities)
    }

    pub fn keeps_tasks(self) -> bool {
        matches!(self, Self::Full | Self::Tasks)
    }
}

/// The two ways in which something can go wrong.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum Failure {
    /// A technical failure: the command is refused or, in the background, the activity stops for repair.
    #[default]
    Incident,
    /// A business fault: it goes to the handlers, and ends the instance if none takes it.
    Fault,
}

impl Failure {
    fn fault() -> Self {
        Self::Fault
    }

    fn is_fault(&self) -> bool {
        *self == Self::Fault
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

fn yes() -> bool {
    true
}

fn is_yes(value: &bool) -> bool {
    *value
}
