//! What is kept of an instance between steps.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use tabane_expr::{Map, Text, Value};
use tabane_model::definition::WriteKind;
use tabane_model::program::NodeId;

use crate::activation::{Activation, Handle, Slot};
use crate::effect::Effect;
use crate::isolation::Lock;
use crate::step::Action;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum InstanceState {
    /// Created, and not started yet.
    #[default]
    Unexecution,
    Executing,
    Completed,
    /// No handler took a fault.
    Faulted,
    /// Ended by `exit` or by an operator.
    Terminated,
}

impl InstanceState {
    pub fn has_ended(self) -> bool {
        !matches!(self, Self::Unexecution | Self::Executing)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum ActivityState {
    /// Waiting for its turn, its links or the isolation lock.
    #[default]
    Unexecution,
    /// On a dead path, with links that are not settled yet.
    Unomission,
    Executing,
    /// Waiting for a message, a signal, a timer or a person.
    Awaiting,
    /// A scope that is running its fault handler.
    Faulting,
    Completed,
    Canceled,
    Faulted,
    Omitted,
}

impl ActivityState {
    /// It has not begun.
    pub fn is_idle(self) -> bool {
        matches!(self, Self::Unexecution | Self::Unomission)
    }

    pub fn has_ended(self) -> bool {
        matches!(
            self,
            Self::Completed | Self::Canceled | Self::Faulted | Self::Omitted
        )
    }
}

/// A business fault, which handlers take by its name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Fault {
    pub name: Text,
    #[serde(default)]
    pub message: Option<Text>,
    #[serde(default)]
    pub data: Value,
}

impl Fault {
    /// Whether `exitOnStandardFault` concerns it.
    pub(crate) fn can_be_fatal(&self) -> bool {
        tabane_model::is_standard_fault(&self.name) && &*self.name != "joinFailure"
    }

    pub fn new(name: impl Into<Text>, message: impl Into<Text>) -> Self {
        Self {
            name: name.into(),
            message: Some(message.into()),
            data: Value::Null,
        }
    }

    /// The fault as a handler's variable holds it.
    pub(crate) fn to_value(&self) -> Value {
        let message = self.message.clone().map_or(Value::Null, Value::Text);
        let fields = [
            ("name", self.name.clone().into()),
            ("message", message),
            ("data", self.data.clone()),
        ];
        fields
            .into_iter()
            .map(|(name, value)| (Text::from(name), value))
            .collect::<Map>()
            .into()
    }
}

/// A message whose sender is waiting for a `reply`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Request {
    pub name: Text,
    pub message_id: u64,
    /// The number of the scope that declares its exchange. Without one, that of the handler or parallel
    /// repetition that took it, or of the root.
    pub exchange: u64,
    /// The name of that exchange.
    pub declared: Option<Text>,
    /// A `missingReply` has been thrown for it.
    pub is_reported: bool,
}

impl Request {
    pub fn missing_reply(&self) -> Fault {
        let message = format!("the message {} was never answered", self.name);
        Fault::new("missingReply", message)
    }

    /// Answers the sender with a fault that no `reply` gave.
    pub fn refusal(self, fault: Fault) -> Effect {
        Effect::Reply {
            message_id: self.message_id,
            name: self.name,
            sender: None,
            answer: Err(fault),
        }
    }
}

/// An event from inside the instance that is delivered once the agenda is empty.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Pending {
    Signal {
        name: Text,
        data: Value,
        /// The activity that goes on afterwards.
        sender: Option<Handle>,
    },
    Change(Text, WriteKind),
}

/// The head of an instance's state. A narrow instance is nothing else; a wide one, or one with large
/// variables, also has [`Part`](crate::Part)s that the [`Host`](crate::Host) keeps.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    pub(crate) status: InstanceState,
    pub(crate) fault: Option<Box<Fault>>,
    pub(crate) reason: Option<Text>,
    pub(crate) last_number: u64,
    pub(crate) first_page: Vec<Activation>,
    /// How many slots exist, in all pages.
    pub(crate) slots: u32,
    pub(crate) vacant: Option<Slot>,
    pub(crate) last_value_id: u64,
    pub(crate) agenda: VecDeque<(Handle, Action)>,
    pub(crate) lock: Lock,
    pub(crate) requests: Vec<Request>,
    pub(crate) pending: VecDeque<Pending>,
    /// A message has created the instance, and has yet to be delivered.
    pub(crate) awaits_first_message: bool,
    /// How many times a snapshot has been kept.
    pub(crate) snapshots: u64,
    /// Where it begins, if not as usual. The root takes this over.
    pub(crate) entry: Option<NodeId>,
    /// The first and the last activity to complete, of those that stand for an element of another notation.
    pub(crate) ends: Option<[Text; 2]>,
    pub(crate) ends_callers: bool,
}

impl State {
    /// Says, before the start, that a message creates the instance. The timers of event handlers are then
    /// set once it has been delivered, since they may depend on what it brings.
    pub fn expect_first_message(&mut self) {
        self.awaits_first_message = true;
    }

    /// Says, before the start, at which activity the instance begins.
    pub fn begin_at(&mut self, node: Option<NodeId>) {
        self.entry = node;
    }

    /// The ids of the first and the latest activity to complete, of those that stand for an element of another notation.
    pub fn first_and_last(&self) -> Option<&[Text; 2]> {
        self.ends.as_ref()
    }

    /// Whether it was ended by an `exit` that also ends its callers.
    pub fn ends_callers(&self) -> bool {
        self.ends_callers
    }

    pub fn status(&self) -> InstanceState {
        self.status
    }

    /// The fault that no handler took.
    pub fn fault(&self) -> Option<&Fault> {
        self.fault.as_deref()
    }

    /// What an instance that has ended answers the messages with that it had not answered.
    pub fn fault_for_senders(&self) -> Fault {
        self.fault().cloned().unwrap_or_else(|| Fault {
            name: "terminated".into(),
            message: self.reason.clone(),
            data: Value::Null,
        })
    }

    /// Why the instance was terminated.
    pub fn reason(&self) -> Option<&Text> {
        self.reason.as_ref()
    }

    /// Whether the last step ran out of budget, so that [`Input::Continue`](crate::Input::Continue) is due.
    pub fn is_runnable(&self) -> bool {
        !self.agenda.is_empty() || !self.pending.is_empty()
    }

    /// How many activities the instance has had.
    pub fn activity_count(&self) -> u64 {
        self.last_number
    }

    /// The most activities that it has held at one time, which its size follows.
    pub fn capacity(&self) -> u32 {
        self.slots
    }
}
