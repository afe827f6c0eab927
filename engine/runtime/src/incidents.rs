//! Technical failures that wait for an operator, and the ways to repair an instance.

use serde::{Deserialize, Serialize};
use tabane_expr::{Text, Timestamp};
use tabane_kernel::{ActivityState, Handle, Input, LiveActivity};
use tabane_model::Program;
use tabane_model::program::{NodeId, NodeKind};

use crate::caller::{Caller, Role};
use crate::engine::{Command, Query};
use crate::environment::{Notice, Subject};
use crate::error::{Error, Result};
use crate::history::InstanceAction;
use crate::ids::{Id, WorkId};
use crate::instances::{Failures, Instance, InstanceRecord};
use crate::jobs::{JobRecord, JobStatus};
use crate::portable::HashMap;
use crate::repository::Deployed;
use crate::store::{Collection, Field, Key, Record, Selection, Sort, Stage};
use crate::transaction::Transaction;
use crate::waits::{WaitKind, WaitRecord};

/// An activity that has stopped on a technical failure. Nothing of its instance is lost.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Incident {
    pub id: WorkId,
    pub tenant: Text,
    /// Several if a batch has failed.
    pub instances: Vec<Id>,
    pub process: Text,
    pub definition: Id,
    pub activity: Text,
    pub message: Text,
    /// If a job has used up its attempts: its topic.
    pub topic: Option<Text>,
    /// When it arose, or when its job was created.
    pub created_at: Timestamp,
}

impl Incident {
    pub(crate) fn of(record: &Record) -> Option<Self> {
        let listing = record
            .listing()
            .filter(|listing| listing.stage == Stage::Failed)?;
        let (instances, place, message, topic) = match record {
            Record::Wait(wait) => {
                let WaitKind::Incident { message } = &wait.kind else {
                    return None;
                };
                (vec![wait.id.owner], &wait.place, message, None)
            }
            Record::Job(job) => (
                job.piece.instances().collect(),
                job.piece.place.as_ref()?,
                job.last_error.as_ref()?,
                Some(job.topic.clone()),
            ),
            _ => return None,
        };
        Some(Self {
            id: listing.id,
            tenant: listing.tenant.clone(),
            instances,
            process: place.process.clone(),
            definition: place.definition,
            activity: place.activity.clone(),
            message: message.clone(),
            topic,
            created_at: listing.created_at,
        })
    }
}

impl Transaction<'_> {
    pub(crate) fn open_incident(
        &mut self,
        definition: &Deployed,
        id: WorkId,
        node: NodeId,
        handle: Option<Handle>,
        message: Text,
    ) -> Result {
        self.open_wait(definition, id, node, handle, WaitKind::Incident { message });
        self.report_incident(&Key::Wait(id))
    }

    /// Turns a wait that cannot be served into an incident.
    pub(crate) fn fail_wait(&mut self, id: WorkId, message: Text) -> Result {
        let Some(wait) = self.take_wait(id)? else {
            return Ok(());
        };
        self.put(
            Key::Wait(id),
            WaitRecord {
                kind: WaitKind::Incident { message },
                created_at: self.now,
                ..WaitRecord::clone(&wait)
            },
        );
        self.report_incident(&Key::Wait(id))
    }

    pub(crate) fn report_incident(&mut self, key: &Key) -> Result {
        let Some(incident) = self.record(key).and_then(Incident::of) else {
            return Ok(());
        };
        self.each(&incident.instances, |transaction, &instance| {
            transaction.note_instance(
                instance,
                InstanceAction::Failed,
                Some(format!("{}: {}", incident.activity, incident.message).into()),
            );
            transaction.count_incident(instance, 1)
        })?;
        if self.watches(Subject::Incidents) {
            self.notices.push(Notice::Incident {
                incident: Box::new(incident),
            });
        }
        Ok(())
    }

    pub(crate) fn count_incident(&mut self, instance: Id, change: i32) -> Result {
        let incidents = &mut self.edit_instance(instance)?.incidents;
        *incidents = incidents.saturating_add_signed(change);
        Ok(())
    }

    /// Applies an operator's input, and says so in the history.
    pub(crate) fn repair(
        &mut self,
        instance: Id,
        action: InstanceAction,
        detail: Text,
        input: Input,
        failures: Failures,
    ) -> Result {
        self.note_repair(instance, action, detail)?;
        self.advance(instance, input, failures)
    }

    fn note_repair(&mut self, instance: Id, action: InstanceAction, detail: Text) -> Result {
        self.edit_instance(instance)?.repaired = true;
        self.note_instance(instance, action, Some(detail));
        Ok(())
    }

    fn failed_job(&mut self, id: WorkId) -> Option<std::sync::Arc<JobRecord>> {
        let tenant = &self.caller.tenant;
        self.get::<JobRecord>(&Key::Job(id))
            .filter(|job| job.tenant == *tenant && job.status == JobStatus::Failed)
    }

    /// The innermost activity that contains all the work that an instance is doing.
    pub(crate) fn focus(&mut self, instance: &InstanceRecord) -> Result<Option<LiveActivity>> {
        let definition = self.definition(instance.definition)?;
        Ok(focus(
            &definition.program,
            self.look_into(instance, |view| view.activities())?,
        ))
    }
}

fn focus(program: &Program, mut activities: Vec<LiveActivity>) -> Option<LiveActivity> {
    activities.retain(|live| {
        let is_idle_handler = matches!(program[live.record.node].kind, NodeKind::OnEvent(_))
            && live.record.state == ActivityState::Awaiting;
        live.handle.is_some() && live.record.state != ActivityState::Unomission && !is_idle_handler
    });
    let mut only_child: HashMap<u64, Option<&LiveActivity>> = HashMap::default();
    for live in &activities {
        only_child
            .entry(live.record.parent)
            .and_modify(|child| *child = None)
            .or_insert(Some(live));
    }
    let below = |number: u64| only_child.get(&number).copied().flatten();
    std::iter::successors(below(0), |live| below(live.record.number))
        .last()
        .cloned()
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct IncidentQuery {
    pub instance: Option<Id>,
    pub process: Option<Text>,
    pub activity: Option<Text>,
    pub topic: Option<Text>,
    pub created_from: Option<Timestamp>,
    pub created_before: Option<Timestamp>,
}

impl Query for IncidentQuery {
    type Item = Incident;

    fn selection(&self, caller: &Caller) -> Result<Selection> {
        caller.require(&[Role::Operator])?;
        Ok(
            Selection::new(Collection::Work, &caller.tenant, &[Stage::Failed])
                .having(Field::Instance, self.instance)
                .having(Field::Process, self.process.as_ref())
                .having(Field::Activity, self.activity.as_ref())
                .having(Field::Topic, self.topic.as_ref())
                .between(Sort::Created, self.created_from, self.created_before),
        )
    }

    fn item(&self, _: &mut Transaction<'_>, record: &Record) -> Result<Option<Incident>> {
        Ok(Incident::of(record))
    }
}

/// Runs again what an incident stopped. A job gets all its attempts anew, and unless it is a batch, its
/// input is evaluated again. If the same step fails at once, the command is refused with the reason.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RetryIncident {
    pub incident: WorkId,
}

impl Command for RetryIncident {
    type Output = ();
    const NAME: &'static str = "retryIncident";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result {
        transaction.caller.require(&[Role::Operator])?;
        let (id, tenant) = (self.incident, &transaction.caller.tenant);
        let is_incident = |wait: &std::sync::Arc<WaitRecord>| {
            wait.tenant == *tenant && wait.stage() == Some(Stage::Failed)
        };
        let wait = transaction
            .get::<WaitRecord>(&Key::Wait(id))
            .filter(is_incident);
        let (handle, activity) = match (wait, transaction.failed_job(id)) {
            (Some(wait), _) => (wait.handle, wait.place.activity.clone()),
            (None, Some(job)) if job.piece.batch.is_some() => {
                return transaction.restart_batch_job(&job);
            }
            // A job that is alone at a batching activity has been taken out, and must stay out.
            (None, Some(job)) => {
                let member = job.piece.single().ok_or(tabane_kernel::Error::Corrupt)?;
                let (activity, input) = (
                    job.piece.place()?.activity.clone(),
                    Input::Retry {
                        handle: member.handle,
                    },
                );
                return transaction.repair_alone(
                    id.owner,
                    InstanceAction::Retried,
                    activity,
                    input,
                );
            }
            (None, None) => return Err(Error::not_found("incident", &id)),
        };
        let input = match handle {
            Some(handle) => Input::Retry { handle },
            None => {
                transaction.take_wait(id)?;
                transaction.edit_instance(id.owner)?.restless = None;
                Input::Continue
            }
        };
        transaction.repair(
            id.owner,
            InstanceAction::Retried,
            activity,
            input,
            Failures::Refuse,
        )
    }
}

/// Goes on as if an activity had completed, without its work or its output.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SkipActivity {
    /// The id of a live activity, or of its task, job or incident. A batch's id skips all its members.
    pub activity: WorkId,
}

impl Command for SkipActivity {
    type Output = ();
    const NAME: &'static str = "skipActivity";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result {
        transaction.caller.require(&[Role::Operator])?;
        let id = self.activity;
        if let Ok((key, piece)) = transaction.named_piece(id)
            && piece.batch.is_some()
        {
            transaction.dissolve_batch(&key, &piece)?;
            transaction.cancel_piece(&key)?;
            let activity = &piece.place()?.activity;
            return transaction.each(&piece.members, |transaction, member| {
                transaction.note_repair(
                    member.instance,
                    InstanceAction::Skipped,
                    activity.clone(),
                )?;
                // An earlier member of the same instance may have canceled this one.
                transaction.advance_if_waiting(
                    member.instance,
                    Input::Skip {
                        handle: member.handle,
                    },
                    Failures::Record,
                )
            });
        }
        let instance = transaction.instance_to_operate(id.owner)?;
        let (handle, node) = transaction.live_activity(&instance, id)?;
        let activity = transaction.definition(instance.definition)?.program[node]
            .id
            .clone();
        transaction.repair(
            id.owner,
            InstanceAction::Skipped,
            activity,
            Input::Skip { handle },
            Failures::Refuse,
        )
    }
}

/// Drops what an instance is doing, running no handlers, and goes on at another activity.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct MoveInstance {
    pub instance: Id,
    /// The id in the definition of the activity to go on at.
    pub to: Text,
    /// The id of the live activity, task, job or incident to leave. It is needed only to move within one
    /// of several parallel branches.
    #[serde(default)]
    pub from: Option<WorkId>,
}

impl Command for MoveInstance {
    type Output = Instance;
    const NAME: &'static str = "moveInstance";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<Instance> {
        let instance = transaction.instance_to_operate(self.instance)?;
        let program = &transaction.definition(instance.definition)?.program;
        let to = program
            .find(&self.to)
            .ok_or_else(|| Error::not_found("activity", &self.to))?;
        let from = match self.from {
            Some(from) => transaction.handle_of(&instance, from)?,
            None => {
                let focus = transaction.focus(&instance)?.filter(|live| {
                    live.record.node == to || !program.contains(live.record.node, to)
                });
                let ambiguous = || {
                    Error::invalid(
                        "the instance is doing several things at once, so say with `from` which to leave",
                    )
                };
                focus.and_then(|live| live.handle).ok_or_else(ambiguous)?
            }
        };
        transaction.repair(
            self.instance,
            InstanceAction::Moved,
            self.to.clone(),
            Input::Move { from, to },
            Failures::Refuse,
        )?;
        transaction.settled_instance(self.instance)
    }
}
