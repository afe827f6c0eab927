//! Finding instances, and seeing where one stands.

use std::sync::Mutex;

use serde::{Deserialize, Deserializer, Serialize};
use tabane_expr::{Map, Text, Timestamp};
use tabane_kernel::{ActivityRecord, ActivityState, InstanceState, WaitReason};
use tabane_model::Program;

use super::{Instance, state_label};
use crate::caller::Caller;
use crate::engine::{Lookup, Query};
use crate::error::Result;
use crate::ids::{Id, WorkId};
use crate::portable::{lock, sort_by_key};
use crate::store::{Collection, Field, Record, Selection, Sort, Stage, VariableFilter};
use crate::transaction::Transaction;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct GetInstance {
    pub instance: Id,
}

impl Lookup for GetInstance {
    type Output = Instance;

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<Instance> {
        let instance = transaction.visible_instance(self.instance)?;
        transaction.show_instance(&instance)
    }
}

/// An instance if it has ended. Asking about one that is running costs next to nothing.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct GetOutcome {
    pub instance: Id,
}

impl Lookup for GetOutcome {
    type Output = Option<Instance>;

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<Option<Instance>> {
        let instance = transaction.visible_instance(self.instance)?;
        let shown = instance
            .ended_at
            .map(|_| transaction.show_instance(&instance));
        shown.transpose()
    }
}

/// Running and ended instances. A user who is no operator finds only those that they started.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct InstanceQuery {
    pub process: Option<Text>,
    pub definition: Option<Id>,
    pub state: Option<InstanceState>,
    pub ended: Option<bool>,
    pub suspended: Option<bool>,
    pub has_incident: Option<bool>,
    pub business_key: Option<Text>,
    pub started_by: Option<Text>,
    /// Someone who started it or completed one of its tasks.
    pub participant: Option<Text>,
    pub parent: Option<Id>,
    /// Finds the instances that merged into this one.
    pub carrier: Option<Id>,
    pub started_from: Option<Timestamp>,
    pub started_before: Option<Timestamp>,
    pub ended_from: Option<Timestamp>,
    pub ended_before: Option<Timestamp>,
    pub variables: Vec<VariableFilter>,
}

impl Query for InstanceQuery {
    type Item = Instance;

    fn selection(&self, caller: &Caller) -> Result<Selection> {
        let stages: &[Stage] = match self.ended.or(self.state.map(InstanceState::has_ended)) {
            Some(true) => &[Stage::Ended],
            Some(false) => &[Stage::Open],
            None => &[Stage::Open, Stage::Ended],
        };
        let mut selection = Selection::new(Collection::Instances, &caller.tenant, stages);
        selection.variables.clone_from(&self.variables);
        for starter in [caller.limited_to()?, self.started_by.as_ref()] {
            selection = selection
                .having(Field::Participant, starter)
                .having(Field::Starter, starter);
        }
        for (trouble, has) in [
            ("suspended", self.suspended),
            ("incident", self.has_incident),
        ] {
            let field = match has {
                Some(true) => Field::Trouble,
                _ => Field::NoTrouble,
            };
            selection = selection.having(field, has.map(|_| trouble));
        }
        Ok(selection
            .having(Field::Process, self.process.as_ref())
            .having(Field::Definition, self.definition)
            .having(Field::State, self.state.map(state_label))
            .having(Field::BusinessKey, self.business_key.as_ref())
            .having(Field::Participant, self.participant.as_ref())
            .having(Field::Parent, self.parent)
            .having(Field::Carrier, self.carrier)
            .between(Sort::Created, self.started_from, self.started_before)
            .between(Sort::Ended, self.ended_from, self.ended_before))
    }

    fn item(&self, transaction: &mut Transaction<'_>, record: &Record) -> Result<Option<Instance>> {
        let Record::Instance(selected) = record else {
            return Ok(None);
        };
        if selected.ended_at.is_some() && selected.last_parts.is_empty() {
            return transaction.show_instance(selected).map(Some);
        }
        // Its large variables may have been replaced since it was selected.
        let current =
            transaction.get::<super::InstanceRecord>(&crate::store::Key::Instance(selected.id));
        current
            .map(|instance| transaction.show_instance(&instance))
            .transpose()
    }
}

/// Under its own name, serde would try to borrow it from the input.
type KindName = &'static str;

/// A client reads these from a server's answers. There are few, so each is kept for good.
fn read_kind<'de, D: Deserializer<'de>>(deserializer: D) -> Result<KindName, D::Error> {
    static KNOWN: Mutex<Vec<KindName>> = Mutex::new(Vec::new());
    let (name, mut known) = (String::deserialize(deserializer)?, lock(&KNOWN));
    if let Some(kind) = known.iter().find(|kind| **kind == name) {
        return Ok(kind);
    }
    let kind = &*name.leak();
    known.push(kind);
    Ok(kind)
}

/// One run of an activity, and its place among the others.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ActivityInstance {
    /// Its id in the definition. The process's own scope has the process's id followed by `#process`.
    pub activity: Text,
    #[serde(deserialize_with = "read_kind")]
    #[cfg_attr(feature = "schema", schemars(with = "String"))]
    pub kind: KindName,
    pub state: ActivityState,
    /// Unique in the instance. The process's own scope is 1.
    pub number: u64,
    pub parent: u64,
    pub scope: u64,
    /// Its own number if its parent is a loop, else the parent's `repeat`.
    pub repeat: u64,
    pub first_child: u64,
    pub last_child: u64,
    pub started_at: Option<Timestamp>,
}

impl ActivityInstance {
    pub(crate) fn new(program: &Program, record: &ActivityRecord) -> Self {
        let &ActivityRecord {
            node,
            number,
            parent,
            scope,
            repeat,
            first_child,
            last_child,
            state,
            started_at,
        } = record;
        let node = &program[node];
        Self {
            activity: node.id.clone(),
            kind: node.kind_name(),
            state,
            number,
            parent,
            scope,
            repeat,
            first_child,
            last_child,
            started_at,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct LiveActivity {
    /// Also the id of its task, job, timer, subscription or incident.
    pub id: WorkId,
    #[serde(flatten)]
    pub activity: ActivityInstance,
    pub waiting_for: Option<WaitingFor>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum WaitingFor {
    Turn,
    Link {
        link: Text,
    },
    /// Another isolated scope is running.
    Lock,
    Timer {
        due: Timestamp,
    },
    /// A message, signal, person, job or called process, according to the activity's kind.
    Answer,
    Repair,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct LiveScope {
    pub activity: Text,
    pub number: u64,
    pub variables: Map,
}

/// What an instance is doing now. Its history has the activities that have ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct LiveState {
    /// In the order of their numbers.
    pub activities: Vec<LiveActivity>,
    pub scopes: Vec<LiveScope>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct GetActivities {
    pub instance: Id,
}

impl Lookup for GetActivities {
    type Output = LiveState;

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<LiveState> {
        let instance = transaction.visible_instance(self.instance)?;
        let program = &transaction.definition(instance.definition)?.program;
        let (activities, scopes) =
            transaction.look_into(&instance, |view| Ok((view.activities()?, view.scopes()?)))?;
        let mut order: Vec<(u64, usize)> = activities
            .iter()
            .map(|live| live.record.number)
            .zip(0..)
            .collect();
        sort_by_key(&mut order, |&entry| entry);
        let activities = order
            .into_iter()
            .map(|(_, position)| &activities[position])
            .map(|live| LiveActivity {
                id: instance.id.work(live.record.number),
                activity: ActivityInstance::new(program, &live.record),
                waiting_for: live.waits_for.map(|reason| match reason {
                    WaitReason::Turn => WaitingFor::Turn,
                    WaitReason::Link(link) => WaitingFor::Link {
                        link: program[link].id.clone(),
                    },
                    WaitReason::Lock => WaitingFor::Lock,
                    WaitReason::Timer(due) => WaitingFor::Timer { due },
                    WaitReason::Answer => WaitingFor::Answer,
                    WaitReason::Incident => WaitingFor::Repair,
                }),
            });
        let scopes = scopes.into_iter().map(|scope| LiveScope {
            activity: program[scope.node].id.clone(),
            number: scope.number,
            variables: scope.variables,
        });
        Ok(LiveState {
            activities: activities.collect(),
            scopes: scopes.collect(),
        })
    }
}
