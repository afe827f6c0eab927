//! Signals: one event for everything in a tenant that is listening at that moment.
//!
//! Signals of one name are numbered, and a subscription notes the last number that it is too late for.
//! A signal is stored once, and handed to its listeners in the background.

use std::sync::Arc;

use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use tabane_expr::{Text, Timestamp, Value};
use tabane_kernel::ActivityState;
use tabane_model::program::Trigger;

use crate::caller::{Caller, Role};
use crate::engine::{Command, Engine, Lookup};
use crate::error::{Error, ErrorCode, Result};
use crate::ids::{Id, WorkId};
use crate::instances::{Failures, NewInstance, first_variables};
use crate::limits::{MAX_WAITING_MESSAGES, check_name, check_value};
use crate::repository::Deployed;
use crate::store::{Collection, Field, Key, Namespace, Record, Selection, Stage};
use crate::transaction::Transaction;
use crate::waits::{EventKind, WaitKind, WaitRecord};

/// A handler that is not listening again by the time of the next signal would miss it.
const BUDGET_TO_LISTEN_AGAIN: u32 = 1_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SignalCount {
    pub sent: u64,
    pub latest: Option<Id>,
    /// The processes whose latest version it starts.
    pub starts: Vec<Text>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BroadcastRecord {
    pub id: Id,
    pub tenant: Text,
    pub name: Text,
    pub data: Value,
    pub number: u64,
    /// The signal of the same name that must be heard before it.
    pub previous: Option<Id>,
    /// The instance that sent it, and has heard it already.
    pub sender: Option<Id>,
    /// The user who sent it, and so starts what it starts.
    pub sent_by: Option<Text>,
    pub sent_at: Timestamp,
    pub starts: Vec<Text>,
}

impl BroadcastRecord {
    fn is_for(&self, wait: &WaitRecord) -> bool {
        Some(wait.id.owner) != self.sender
            && matches!(&wait.kind, WaitKind::Signal { name, after, .. } if *name == self.name && *after < self.number)
    }
}

/// Tells every activity that is listening for a signal now. They hear it in the background.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SendSignal {
    pub name: Text,
    #[serde(default)]
    pub data: Value,
}

impl Command for SendSignal {
    type Output = ();
    const NAME: &'static str = "sendSignal";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result {
        self.send(transaction).map(drop)
    }
}

impl SendSignal {
    fn send(&self, transaction: &mut Transaction<'_>) -> Result<Id> {
        let caller = transaction.caller;
        caller.require(&[Role::Operator, Role::Worker])?;
        check_name("a signal's name", &self.name)?;
        check_value("the signal's data", &self.data)?;
        Ok(transaction.send_signal(
            &caller.tenant,
            self.name.clone(),
            self.data.clone(),
            None,
            caller.user.clone(),
        ))
    }
}

/// Sends a signal, and gives the id by which [`IsHeard`] follows it.
#[derive(Clone, Debug)]
pub struct SendTrackedSignal(pub SendSignal);

impl Command for SendTrackedSignal {
    type Output = Id;
    const NAME: &'static str = "sendTrackedSignal";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<Id> {
        self.0.send(transaction)
    }
}

/// Whether a signal has reached all its listeners.
#[derive(Clone, Copy, Debug)]
pub struct IsHeard {
    pub signal: Id,
}

impl Lookup for IsHeard {
    type Output = bool;

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<bool> {
        let pending = transaction.get::<BroadcastRecord>(&Key::Broadcast(self.signal));
        Ok(pending.is_none_or(|signal| signal.tenant != transaction.caller.tenant))
    }
}

fn count_key(tenant: &Text, name: &Text) -> Key {
    Key::Named(Namespace::Signal, tenant.clone(), name.clone())
}

impl Transaction<'_> {
    pub(crate) fn subscribe_to_signal(&mut self, tenant: &Text, name: Text) -> WaitKind {
        let after = match &self.delivering {
            // A handler that listens again must not miss the signals that are queued behind this one.
            Some((delivering, number)) if *delivering == name => *number,
            _ => self
                .get::<SignalCount>(&count_key(tenant, &name))
                .map_or(0, |count| count.sent),
        };
        WaitKind::Signal {
            name,
            after,
            kept: Vec::new(),
        }
    }

    pub(crate) fn send_signal(
        &mut self,
        tenant: &Text,
        name: Text,
        data: Value,
        sender: Option<Id>,
        sent_by: Option<Text>,
    ) -> Id {
        let id = self.next_id();
        let (mut number, mut previous, mut starts) = (0, None, Vec::new());
        self.edit_or_default(&count_key(tenant, &name), |count: &mut SignalCount| {
            count.sent += 1;
            (number, previous) = (count.sent, count.latest.replace(id));
            starts.clone_from(&count.starts);
        });
        self.put(
            Key::Broadcast(id),
            BroadcastRecord {
                id,
                tenant: tenant.clone(),
                name,
                data,
                number,
                previous,
                sender,
                sent_by,
                sent_at: self.now,
                starts,
            },
        );
        id
    }

    /// While a definition is the latest version, its start signals start it.
    pub(crate) fn set_start_signals(&mut self, definition: &Deployed, is_latest: bool) {
        let program = &definition.program;
        for event in &program.start_events {
            if let Trigger::Signal(name) = &event.trigger {
                self.edit_or_default(
                    &count_key(&definition.tenant, name),
                    |count: &mut SignalCount| {
                        count.starts.retain(|process| *process != program.id);
                        count.starts.extend(is_latest.then(|| program.id.clone()));
                    },
                );
            }
        }
    }

    /// Starts what a signal starts, and forgets the signal. As for a timer, a suspended version starts nothing.
    fn conclude_signal(&mut self, key: &Key) -> Result {
        let Some(signal) = self.remove::<BroadcastRecord>(key) else {
            return Ok(());
        };
        for process in &signal.starts {
            let Ok(definition) = self.definition_to_start(&signal.tenant, process, None) else {
                continue;
            };
            let mut events = definition.program.start_events.iter();
            let is_it = |trigger: &Trigger| matches!(trigger, Trigger::Signal(name) if *name == signal.name);
            let Some(event) = events.find(|event| is_it(&event.trigger)) else {
                continue;
            };
            let started = first_variables(&signal.data).and_then(|variables| {
                let new = NewInstance {
                    variables,
                    started_by: signal.sent_by.clone(),
                    at: event.at,
                    ..NewInstance::default()
                };
                self.start_instance(&definition, new, Failures::Record)
            });
            match started {
                Err(error) if error.code != ErrorCode::Storage => {
                    let message = format!(
                        "the signal {} cannot start the process: {error}",
                        signal.name
                    );
                    self.announce_failed_start(&definition, message);
                }
                outcome => drop(outcome?),
            }
        }
        Ok(())
    }

    /// Returns false if that has used up the tick's budget.
    fn hear_signal(&mut self, signal: &BroadcastRecord, listener: WorkId) -> Result<bool> {
        let key = Key::Wait(listener);
        let Some(wait) = self
            .get::<WaitRecord>(&key)
            .filter(|wait| signal.is_for(wait))
        else {
            return Ok(true);
        };
        if !self.is_dozing(&wait)? {
            self.share_tick_budget();
            self.hand_over_signal(&wait, &signal.name, signal.number, signal.data.clone())?;
            return Ok(self.budget > 0);
        }
        if let Some(WaitRecord {
            kind: WaitKind::Signal { after, kept, .. },
            ..
        }) = self.edit(&key)
        {
            if kept.len() >= MAX_WAITING_MESSAGES {
                return Err(Error::state(format!(
                    "more than {MAX_WAITING_MESSAGES} signals came while the instance was suspended"
                )));
            }
            *after = signal.number;
            kept.push(signal.data.clone());
        }
        Ok(true)
    }

    fn hand_over_signal(
        &mut self,
        wait: &WaitRecord,
        name: &Text,
        number: u64,
        data: Value,
    ) -> Result {
        self.delivering = Some((name.clone(), number));
        self.with_budget_of_at_least(BUDGET_TO_LISTEN_AGAIN, |transaction| {
            transaction.end_wait(wait, data, Failures::Record)
        })
    }

    /// Gives a handler the signals that came while its instance was suspended, one run after the other.
    pub(crate) fn hear_kept_signals(&mut self, listener: WorkId) -> Result {
        let Some(first) = self.get::<WaitRecord>(&Key::Wait(listener)) else {
            return Ok(());
        };
        let WaitKind::Signal { name, after, kept } = &first.kind else {
            return Ok(());
        };
        let mut scope = None;
        for data in kept {
            let instance = self.instance(listener.owner)?;
            let mut runs = self.look_into(&instance, |view| view.activities())?;
            runs.retain(|live| {
                live.record.node == first.place.node && live.record.state == ActivityState::Awaiting
            });
            let listening = runs.iter().map(|live| &live.record).find(|run| {
                scope.map_or(run.number == listener.number, |scope| run.parent == scope)
            });
            scope = listening.map(|run| run.parent);
            let Some(wait) = listening
                .and_then(|run| self.get::<WaitRecord>(&Key::Wait(instance.id.work(run.number))))
            else {
                break;
            };
            self.hand_over_signal(&wait, name, *after, data.clone())?;
        }
        self.delivering = None;
        Ok(())
    }
}

impl Engine {
    /// Hands out a signal, after any earlier ones of its name: engines differ in their clocks and ids, so
    /// the order of what is due may not be that of sending. Returns false if some are left for the next tick.
    pub(crate) async fn broadcast(&self, key: Key) -> Result<bool> {
        let (caller, mut pending, mut next) = (Caller::default(), Vec::new(), Some(key));
        while let Some(key) = next
            && let Some(signal) = self
                .read(&caller, |transaction| {
                    Ok(transaction.get::<BroadcastRecord>(&key))
                })
                .await?
        {
            next = signal.previous.map(Key::Broadcast);
            pending.push(signal);
        }
        while let Some(signal) = pending.pop() {
            if !self.tell_listeners(signal).await? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Each tick serves at least one page of listeners, so that a long loop cannot hold a signal up.
    async fn tell_listeners(&self, signal: Arc<BroadcastRecord>) -> Result<bool> {
        let (caller, key) = (Caller::default(), Key::Broadcast(signal.id));
        let mut selection = Selection::new(Collection::Work, &signal.tenant, &[Stage::Open])
            .having(Field::Name, Some(&signal.name))
            .having(Field::Kind, Some(EventKind::Signal.label()));
        while let Some(records) = self.select_next(&mut selection).await? {
            let listeners: Vec<WorkId> = records
                .iter()
                .filter_map(|record| match record {
                    Record::Wait(wait) if signal.is_for(wait) => Some(wait.id),
                    _ => None,
                })
                .collect();
            let deliveries = listeners.into_iter().map(|listener| {
                let signal = signal.clone();
                self.in_background(listener, move |transaction| {
                    transaction.hear_signal(&signal, listener)
                })
            });
            // A damaged instance can hear nothing, and must not keep the signal from the others.
            if join_all(deliveries)
                .await
                .into_iter()
                .filter(|it| !it.as_ref().is_err_and(|it| it.code == ErrorCode::Damaged))
                .collect::<Result<Vec<_>>>()?
                .contains(&Some(false))
            {
                return Ok(false);
            }
        }
        self.transact(&caller, move |transaction| {
            transaction.conclude_signal(&key)
        })
        .await?;
        Ok(true)
    }
}
