//! The types of a `*.scenario.json` file. Their comments are the descriptions in its schema.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};
use tabane_runtime::{Fault, InstanceState, Map, Period, Text, Timestamp, Value};

/// A run of a process, written down: what is done, and what should come of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Scenario {
    /// Where an editor finds this schema.
    #[serde(rename = "$schema", skip_serializing_if = "Option::is_none")]
    pub schema: Option<String>,
    /// What reports call it. By default, the name of its file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Free text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// The files of the process and of those that it calls, relative to this one.
    pub definitions: Vec<String>,
    /// What the clock reads at first. By default, Monday 2030-01-07 at 09:00 UTC.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_time: Option<Timestamp>,
    /// Services that answer by themselves, by topic or by `topic@activity`.
    #[serde(default, skip_serializing_if = "Mocks::is_empty")]
    pub mocks: Mocks,
    /// What is done, in order.
    pub steps: Vec<Step>,
}

/// By topic, or by `topic@activity` for one activity alone. Without a mock, a job waits for a step.
pub type Mocks = BTreeMap<Text, Option<Mock>>;

/// How a service answers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Mock {
    /// How long each attempt takes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delay: Option<Period>,
    /// Its result.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub data: Value,
    /// A business fault, in place of a result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fault: Option<Fault>,
    /// A technical failure, with which attempts fail.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Text>,
    /// How many attempts of each job fail with the `error`. By default, all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failures: Option<NonZeroU32>,
}

/// One thing that is done, what is expected after it, or both.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Step {
    /// Free text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// Starts an instance of this process.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start: Option<Text>,
    /// Completes the task, or answers the job, of this activity.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub complete: Option<Text>,
    /// Claims the task of this activity, which closes its batch.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub claim: Option<Text>,
    /// Takes the instance out of the batch at this activity.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub take_out: Option<Text>,
    /// Fails an attempt at the job of this activity.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fail: Option<Text>,
    /// Sends the message of this name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub send: Option<Text>,
    /// Sends the signal of this name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signal: Option<Text>,
    /// Retries the incident at this activity.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry: Option<Text>,
    /// Skips this activity, which has an incident.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skip: Option<Text>,
    /// Writes the variables in `data` to the running instance of this process.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub set: Option<Text>,
    /// Terminates the running instance of this process.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub terminate: Option<Text>,
    /// Lets this much time pass. What falls due happens at its own time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wait: Option<Period>,
    /// Changes the mocks of these topics. Null removes one.
    #[serde(default, skip_serializing_if = "Mocks::is_empty")]
    pub mocks: Mocks,

    /// Which of the instances that steps have started is meant, from 1. It includes those that it calls.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instance: Option<NonZeroU32>,
    /// Which of several open pieces of work at the activity is meant, from 1. By default, the oldest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nth: Option<NonZeroU32>,
    /// Who does it, with the rights of a user. Without this or `groups`, an operator does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<Text>,
    /// The groups of whoever does it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<Text>,
    /// The message that starts the instance.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<Text>,
    /// The new instance's business key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub business_key: Option<Text>,
    /// The variables to start with or to set, a result, or the data of a message or a signal.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub data: Value,
    /// Completes the work with a business fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fault: Option<Fault>,
    /// Why the attempt fails.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Text>,
    /// The failure becomes an incident at once.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub permanent: bool,

    /// What should be so once nothing more happens by itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expect: Option<Expect>,
}

/// What should be so of an instance. What is left out is not checked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Expect {
    /// The step is refused, with a reason that contains this text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refused: Option<String>,
    /// Exactly the activities that started in this step, in order, without containers and handlers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<Vec<Text>>,
    /// Exactly the activities that wait for a person, a service, an event or a process, in any order.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiting: Option<Vec<Text>>,
    /// Exactly the activities that have incidents, in any order.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub incidents: Option<Vec<Text>>,
    /// Activities and handlers that have started, in this step or before.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub visited: Vec<Text>,
    /// Activities and handlers that have never started.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub not_visited: Vec<Text>,
    /// The values of some of the process's own variables.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub variables: Map,
    /// The replies to the latest messages of these names.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub replies: Map,
    /// The instance's state.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<InstanceState>,
    /// The name of the fault that ended the instance.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fault: Option<Text>,
}

/// What a step does to the engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Start,
    Complete,
    Claim,
    TakeOut,
    Fail,
    Send,
    Signal,
    Retry,
    Skip,
    Set,
    Terminate,
}

impl Verb {
    /// Its property in a step, and the others that go with it.
    pub(super) fn properties(self) -> (&'static str, &'static str) {
        match self {
            Self::Start => ("start", "data businessKey message user groups"),
            Self::Complete => ("complete", "instance nth data fault user groups"),
            Self::Claim => ("claim", "instance nth user groups"),
            Self::TakeOut => ("takeOut", "instance nth"),
            Self::Fail => ("fail", "instance nth error permanent"),
            Self::Send => ("send", "instance data"),
            Self::Signal => ("signal", "instance data"),
            Self::Retry => ("retry", "instance nth data"),
            Self::Skip => ("skip", "instance nth data"),
            Self::Set => ("set", "instance nth data"),
            Self::Terminate => ("terminate", "instance nth"),
        }
    }
}

impl Step {
    /// Its verb, with the activity, process, message or signal that it names.
    pub fn action(&self) -> Option<(Verb, &Text)> {
        let verbs = [
            (Verb::Start, &self.start),
            (Verb::Complete, &self.complete),
            (Verb::Claim, &self.claim),
            (Verb::TakeOut, &self.take_out),
            (Verb::Fail, &self.fail),
            (Verb::Send, &self.send),
            (Verb::Signal, &self.signal),
            (Verb::Retry, &self.retry),
            (Verb::Skip, &self.skip),
            (Verb::Set, &self.set),
            (Verb::Terminate, &self.terminate),
        ];
        verbs
            .into_iter()
            .find_map(|(verb, name)| Some((verb, name.as_ref()?)))
    }

    /// Such as "complete `submit`" or "wait 2 days".
    pub fn describe(&self) -> String {
        match (self.action(), &self.wait) {
            (Some((Verb::TakeOut, name)), _) => format!("take out of `{name}`"),
            (Some((verb, name)), _) => format!("{} `{name}`", verb.properties().0),
            (_, Some(period)) => format!("wait {}", period.describe()),
            _ if self.mocks.is_empty() => "check".into(),
            _ => "change mocks".into(),
        }
    }
}
