//! What a step asks of the world outside. Nothing may happen before the step's state is stored.

use serde::{Deserialize, Serialize};
use tabane_expr::{Text, Timestamp, Value};
use tabane_model::program::{Declared, NodeId};

use crate::activation::Handle;
use crate::state::Fault;

#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    /// An activity waits until an [`Input`](crate::Input) names its handle. It has one wait at a time.
    Open {
        handle: Handle,
        node: NodeId,
        wait: Wait,
    },
    /// The wait or incident of the activity with this number is withdrawn.
    Close {
        number: u64,
    },
    /// A task that nobody gets. Its activity has gone on.
    Skip {
        handle: Handle,
        node: NodeId,
        task: Box<TaskRequest>,
    },
    /// The answer to a message.
    Reply {
        message_id: u64,
        name: Text,
        /// The `reply` activity. There is none if the instance ended without answering.
        sender: Option<(NodeId, u64)>,
        answer: Result<Value, Fault>,
    },
    Send {
        node: NodeId,
        number: u64,
        name: Text,
        data: Value,
        business_key: Option<Text>,
    },
    /// A signal for the other instances. This instance hears it without help.
    Signal {
        name: Text,
        data: Value,
    },
    /// The instance holds a correlation key until the matching [`Effect::Release`].
    Claim {
        set: Declared,
        key: Text,
    },
    Release {
        set: Declared,
        key: Text,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Wait {
    Timer {
        due: Timestamp,
    },
    Message {
        name: Text,
        /// The keys that the message must have, each with its position in the listener's `correlate`.
        keys: Vec<(u32, Text)>,
    },
    Signal {
        name: Text,
    },
    /// A write of a variable. The instance sees that without help, so the host only shows the wait.
    Change {
        variable: Text,
    },
    Job {
        topic: Text,
        /// Without one, the job gets the variables in scope when it is taken.
        input: Option<Value>,
        batch_key: Option<Text>,
    },
    Task(Box<TaskRequest>),
    Call {
        process: Text,
        business_key: Option<Text>,
        input: Value,
    },
    /// The host lets the instances that called this one hear an event, and then ends the wait.
    Relay {
        kind: Relayed,
        name: Text,
        data: Value,
    },
    /// The activity has stopped on a technical failure, and waits for an operator.
    Incident {
        cause: IncidentCause,
        message: Text,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relayed {
    Signal,
    Escalation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IncidentCause {
    /// Something that the step tried could not be done.
    Failure,
    /// The step did what it was asked, and left tokens that can never move.
    Deadlock,
}

/// A task, with its templates evaluated.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TaskRequest {
    pub title: Option<Text>,
    pub category: Option<Text>,
    /// Only if it is not constant.
    pub form_key: Option<Text>,
    pub description: Option<Text>,
    pub assignee: Option<Text>,
    pub candidate_users: Vec<Text>,
    pub candidate_groups: Vec<Text>,
    pub owner: Option<Text>,
    pub involved: Vec<Involved>,
    pub priority: Option<i64>,
    pub due: Option<Timestamp>,
    pub input: Option<Value>,
    pub batch_key: Option<Text>,
}

/// A user or a group with a role in a task, other than doing or owning it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Involved {
    pub role: Text,
    pub id: Text,
    pub is_group: bool,
}
