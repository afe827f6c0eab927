//! What activities wait for, apart from tasks and jobs: timers, subscriptions, calls and repair.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tabane_expr::{Text, Timestamp, Value};
use tabane_kernel::{Handle, Input};
use tabane_model::program::{NodeId, NodeKind};

use crate::caller::{Caller, Role};
use crate::engine::{Command, Query};
use crate::error::{Error, ErrorCode, Result};
use crate::ids::{Id, WorkId};
use crate::instances::{Failures, InstanceRecord};
use crate::messages::Subscription;
use crate::repository::Deployed;
use crate::store::{Collection, Field, Key, Record, Selection, Stage};
use crate::transaction::Transaction;

/// An activity of a definition.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub definition: Id,
    pub process: Text,
    pub node: NodeId,
    pub activity: Text,
}

impl Place {
    pub(crate) fn step_failed(&self, message: &str) -> Error {
        Error::new(
            ErrorCode::StepFailed,
            format!("{} in {}: {message}", self.activity, self.process),
        )
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WaitRecord {
    pub id: WorkId,
    pub tenant: Text,
    pub place: Place,
    pub created_at: Timestamp,
    /// There is none for what concerns the instance as a whole.
    pub handle: Option<Handle>,
    pub kind: WaitKind,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum WaitKind {
    Timer {
        due: Timestamp,
        /// Its instance is suspended.
        parked: bool,
    },
    Message {
        name: Text,
        subscription: Box<Subscription>,
    },
    Signal {
        name: Text,
        /// It hears the signals of this name that have a greater number.
        after: u64,
        /// The data of those that came for a handler while its instance was suspended.
        kept: Vec<Value>,
    },
    Call {
        child: Option<Id>,
    },
    /// The activity's work is part of a batch.
    Member {
        batch: Key,
    },
    Incident {
        message: Text,
    },
    /// The instance has work left over from a step that ran out of budget.
    Continuation,
    Change {
        variable: Text,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum EventKind {
    Timer,
    Message,
    Signal,
    /// A write of a variable.
    Variable,
}

impl EventKind {
    pub fn label(self) -> &'static str {
        match self {
            Self::Timer => "timer",
            Self::Message => "message",
            Self::Signal => "signal",
            Self::Variable => "variable",
        }
    }
}

impl WaitKind {
    pub fn listed_as(&self) -> Option<EventKind> {
        match self {
            Self::Timer { .. } => Some(EventKind::Timer),
            Self::Message { .. } => Some(EventKind::Message),
            Self::Signal { .. } => Some(EventKind::Signal),
            Self::Change { .. } => Some(EventKind::Variable),
            _ => None,
        }
    }
}

impl WaitRecord {
    pub fn stage(&self) -> Option<Stage> {
        match self.kind {
            WaitKind::Incident { .. } => Some(Stage::Failed),
            _ => self.kind.listed_as().map(|_| Stage::Open),
        }
    }

    pub fn due(&self) -> Option<Timestamp> {
        match self.kind {
            WaitKind::Timer { due, parked: false } => Some(due),
            WaitKind::Continuation => Some(self.created_at),
            _ => None,
        }
    }

    pub(crate) fn handle(&self) -> Result<Handle> {
        self.handle
            .ok_or_else(|| Error::state(format!("{} belongs to no activity", self.id)))
    }
}

impl Transaction<'_> {
    pub(crate) fn open_wait(
        &mut self,
        definition: &Deployed,
        id: WorkId,
        node: NodeId,
        handle: Option<Handle>,
        kind: WaitKind,
    ) {
        let wait = WaitRecord {
            id,
            tenant: definition.tenant.clone(),
            place: definition.place(node),
            created_at: self.now,
            handle,
            kind,
        };
        self.put(Key::Wait(id), wait);
    }

    /// Removes a wait, with the traces that it has in other records of its own instance or of mailboxes.
    pub(crate) fn take_wait(&mut self, id: WorkId) -> Result<Option<Arc<WaitRecord>>> {
        let Some(wait) = self.remove::<WaitRecord>(&Key::Wait(id)) else {
            return Ok(None);
        };
        match &wait.kind {
            WaitKind::Message { name, subscription } => self.unsubscribe(&wait, name, subscription),
            WaitKind::Incident { .. } => self.count_incident(id.owner, -1)?,
            _ => {}
        }
        Ok(Some(wait))
    }

    /// Withdraws whatever an activity was waiting for.
    pub(crate) fn close_work(&mut self, id: WorkId) -> Result {
        match self.take_wait(id)?.as_ref().map(|wait| &wait.kind) {
            Some(&WaitKind::Call { child: Some(child) }) => self.cancel_child(child),
            Some(WaitKind::Member { batch }) => self.leave_batch(batch, id)?,
            Some(_) => {}
            None => [Key::Job(id), Key::Task(id)]
                .iter()
                .try_for_each(|key| self.cancel_piece(key))?,
        }
        Ok(())
    }

    /// Ends a wait, and lets its activity go on.
    pub(crate) fn end_wait(
        &mut self,
        wait: &WaitRecord,
        data: Value,
        failures: Failures,
    ) -> Result {
        self.take_wait(wait.id)?;
        self.advance(
            wait.id.owner,
            Input::Complete {
                handle: wait.handle()?,
                data,
            },
            failures,
        )
    }

    pub(crate) fn fire_wait(&mut self, wait: &WaitRecord) -> Result {
        if wait.kind != WaitKind::Continuation {
            return self.end_wait(wait, Value::Null, Failures::Record);
        }
        let limit = self.options.runaway_actions;
        if self
            .instance(wait.id.owner)?
            .restless
            .is_some_and(|actions| actions >= limit)
        {
            let message = format!(
                "the instance has run {limit} actions without waiting for anything, so it may be in an endless loop"
            );
            return self.fail_wait(wait.id, message.into());
        }
        // It goes to the back of the line, so that other work gets its turn.
        self.put(
            Key::Wait(wait.id),
            WaitRecord {
                created_at: self.now.max(wait.created_at),
                ..wait.clone()
            },
        );
        self.budget = self.budget.min(self.core.turn_budget);
        self.advance(wait.id.owner, Input::Continue, Failures::Record)
    }

    /// Whether this is a handler that takes any number of events, in a suspended instance. It would not
    /// listen again until the instance resumes, so its events are kept back until then.
    pub(crate) fn is_dozing(&mut self, wait: &WaitRecord) -> Result<bool> {
        if !self.instance(wait.id.owner)?.suspended {
            return Ok(false);
        }
        let program = &self.definition(wait.place.definition)?.program;
        let node = &program[wait.place.node];
        Ok(
            matches!(&node.kind, NodeKind::OnEvent(listener) if !listener.interrupting)
                && node
                    .parent
                    .is_some_and(|parent| program[parent].as_scope().is_some()),
        )
    }

    /// The handle of one of an instance's live activities.
    pub(crate) fn handle_of(&mut self, instance: &InstanceRecord, id: WorkId) -> Result<Handle> {
        Ok(self.live_activity(instance, id)?.0)
    }

    /// Only a container has to be looked for among all the activities of its instance.
    pub(crate) fn live_activity(
        &mut self,
        instance: &InstanceRecord,
        id: WorkId,
    ) -> Result<(Handle, NodeId)> {
        let not_live = || {
            Error::not_found(
                "live activity",
                &format_args!("{id} in instance {}", instance.id),
            )
        };
        if id.owner != instance.id {
            return Err(not_live());
        }
        let wait = self
            .get::<WaitRecord>(&Key::Wait(id))
            .and_then(|wait| Some((wait.handle?, wait.place.node)));
        let [task, job] = [Key::Task(id), Key::Job(id)].map(|key| {
            let piece = self.piece(&key)?;
            Some((piece.single()?.handle, piece.place.as_ref()?.node))
        });
        if let Some(found) = wait.or(task).or(job) {
            return Ok(found);
        }
        if self.is_lost() {
            return Err(not_live());
        }
        let activities = self.look_into(instance, |view| view.activities())?;
        activities
            .iter()
            .find(|activity| activity.record.number == id.number)
            .and_then(|activity| Some((activity.handle?, activity.record.node)))
            .ok_or_else(not_live)
    }
}

/// A timer, or a subscription to a message, a signal or a variable.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Wait {
    pub id: WorkId,
    pub instance: Id,
    pub process: Text,
    pub definition: Id,
    pub activity: Text,
    pub kind: EventKind,
    /// The name of the message, signal or variable.
    pub name: Option<Text>,
    /// What a message must have to arrive here: each expression over `message`, with its value.
    pub keys: Vec<(Text, Text)>,
    pub due: Option<Timestamp>,
    pub created_at: Timestamp,
}

/// Timers and subscriptions.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct WaitQuery {
    pub instance: Option<Id>,
    pub process: Option<Text>,
    pub activity: Option<Text>,
    pub kind: Option<EventKind>,
    pub name: Option<Text>,
}

impl Query for WaitQuery {
    type Item = Wait;

    fn selection(&self, caller: &Caller) -> Result<Selection> {
        caller.require(&[Role::Operator])?;
        let mut selection = Selection::new(Collection::Work, &caller.tenant, &[Stage::Open]);
        let kinds = [
            EventKind::Timer,
            EventKind::Message,
            EventKind::Signal,
            EventKind::Variable,
        ]
        .into_iter();
        let kinds = kinds.filter(|&kind| self.kind.is_none_or(|wanted| wanted == kind));
        selection.conditions.push(
            kinds
                .map(|kind| (Field::Kind, kind.label().into()))
                .collect(),
        );
        Ok(selection
            .having(Field::Instance, self.instance)
            .having(Field::Process, self.process.as_ref())
            .having(Field::Activity, self.activity.as_ref())
            .having(Field::Name, self.name.as_ref()))
    }

    fn item(&self, _: &mut Transaction<'_>, record: &Record) -> Result<Option<Wait>> {
        let Record::Wait(wait) = record else {
            return Ok(None);
        };
        let (name, keys, due) = match &wait.kind {
            WaitKind::Timer { due, .. } => (None, Vec::new(), Some(*due)),
            WaitKind::Message { name, subscription } => {
                (Some(name.clone()), subscription.keys.clone(), None)
            }
            WaitKind::Signal { name, .. } | WaitKind::Change { variable: name } => {
                (Some(name.clone()), Vec::new(), None)
            }
            _ => return Ok(None),
        };
        let (process, activity) = (wait.place.process.clone(), wait.place.activity.clone());
        let show = |kind| Wait {
            id: wait.id,
            instance: wait.id.owner,
            process,
            definition: wait.place.definition,
            activity,
            kind,
            name,
            keys,
            due,
            created_at: wait.created_at,
        };
        Ok(wait.kind.listed_as().map(show))
    }
}

/// Fires a timer now, whenever it is due.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct FireTimer {
    pub timer: WorkId,
}

impl Command for FireTimer {
    type Output = ();
    const NAME: &'static str = "fireTimer";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result {
        let wait = transaction.get::<WaitRecord>(&Key::Wait(self.timer));
        transaction
            .instance_to_operate(self.timer.owner)?
            .check_not_suspended()?;
        let timer = wait.filter(|wait| matches!(wait.kind, WaitKind::Timer { .. }));
        transaction.end_wait(
            &*timer.ok_or_else(|| Error::not_found("timer", &self.timer))?,
            Value::Null,
            Failures::Refuse,
        )
    }
}

/// Gives a timer another due time.
#[derive(Clone, Debug)]
pub struct RescheduleTimer {
    pub timer: WorkId,
    pub due: Timestamp,
}

impl Command for RescheduleTimer {
    type Output = ();
    const NAME: &'static str = "rescheduleTimer";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result {
        transaction.instance_to_operate(self.timer.owner)?;
        match transaction
            .edit::<WaitRecord>(&Key::Wait(self.timer))
            .map(|wait| &mut wait.kind)
        {
            Some(WaitKind::Timer { due, .. }) => *due = self.due,
            _ => return Err(Error::not_found("timer", &self.timer)),
        }
        Ok(())
    }
}
