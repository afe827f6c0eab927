//! What the host gives the engine, and what the engine tells the host.

use serde::Serialize;
use tabane_expr::{Text, TimeZones, Timestamp, UtcOnly, Value};
use tabane_kernel::FunctionOutcome;

use crate::ids::WorkId;
use crate::incidents::Incident;
use crate::instances::Instance;
use crate::jobs::Assignment;
use crate::messages::Message;
use crate::portable::Shareable;
use crate::tasks::{Task, TaskAction};

/// The host of an engine. Only [`notify`](Self::notify) may call back into the engine.
pub trait Environment: Shareable {
    fn now(&self) -> Timestamp;

    /// A number that no other engine on the same store, now or later, is likely to get.
    fn random(&self) -> u64;

    fn zones(&self) -> &dyn TimeZones {
        &UtcOnly
    }

    /// Where others reach the server that the engine runs in.
    fn server_url(&self) -> Option<Text> {
        None
    }

    fn has_function(&self, _name: &str) -> bool {
        false
    }

    /// Runs a `function` activity.
    fn call(&self, name: &str, _input: Value) -> FunctionOutcome {
        FunctionOutcome::Failed(format!("the host has no function {name}"))
    }

    /// The topics whose jobs the host serves itself. They reach it as [`Notice::JobAssigned`].
    fn topics(&self) -> &[Text] {
        &[]
    }

    /// Whether to build the notices of a subject. The others are always sent.
    fn watches(&self, _subject: Subject) -> bool {
        false
    }

    /// Hears what a command did, once it has been committed.
    fn notify(&self, _notice: Notice) {}
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    InstanceStarts,
    InstanceEnds,
    Tasks,
    Incidents,
    Messages,
}

/// Something that a command of this engine did. Other engines on the same store tell their own hosts.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Notice {
    InstanceStarted {
        instance: Box<Instance>,
    },
    InstanceEnded {
        instance: Box<Instance>,
    },
    Task {
        action: TaskAction,
        task: Box<Task>,
    },
    Incident {
        incident: Box<Incident>,
    },
    /// A message has been answered, or has expired with no receiver.
    Message {
        message: Box<Message>,
    },
    /// A job is waiting for a worker.
    JobReady {
        tenant: Text,
        topic: Text,
    },
    /// The host is to run this job, and then complete or fail it as the job's `worker`.
    JobAssigned {
        assignment: Box<Assignment>,
    },
    /// The host should stop a job that it was assigned: it timed out, or its activity was canceled.
    JobWithdrawn {
        job: WorkId,
    },
    /// [`Engine::tick`](crate::Engine::tick) has something to do at this time.
    Due {
        at: Timestamp,
    },
}

/// The operating system's clock, with no functions, services or listeners.
#[cfg(not(target_family = "wasm"))]
#[derive(Clone, Copy, Debug, Default)]
pub struct SystemEnvironment;

#[cfg(not(target_family = "wasm"))]
impl Environment for SystemEnvironment {
    fn now(&self) -> Timestamp {
        let elapsed = std::time::UNIX_EPOCH.elapsed().unwrap_or_default();
        Timestamp::from_millis(elapsed.as_millis().try_into().unwrap_or(i64::MAX))
    }

    fn random(&self) -> u64 {
        std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ())
    }
}
