//! Running the kernel on an instance, and turning what it asks for into records.

use std::sync::Arc;

use tabane_expr::Text;
use tabane_kernel::{
    Context, Effect, Event, Handle, IncidentCause, Input, Journal, State, Wait, step,
};
use tabane_model::definition::HistoryLevel;
use tabane_model::program::NodeId;

use super::InstanceRecord;
use super::step_host::StepHost;
use crate::environment::{Notice, Subject};
use crate::error::{Error, ErrorCode, Result};
use crate::history::{Entry, InstanceAction};
use crate::ids::{Id, WorkId};
use crate::repository::Deployed;
use crate::store::Key;
use crate::transaction::Transaction;
use crate::waits::{Place, WaitKind};

/// Up to this many are copied into history, which so holds no spare room, and their buffer serves again.
const FEW_EVENTS: usize = 64;

const BUDGET_TO_ARRIVE: u32 = 50_000;

/// What a technical failure in a step leads to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Failures {
    /// A caller is waiting, and can be told.
    Refuse,
    /// It becomes an incident.
    Record,
}

/// The instance whose effects are being applied.
pub(crate) struct Stepped {
    pub id: Id,
    pub definition: Arc<Deployed>,
    pub business_key: Option<Text>,
    /// Itself, and the merged instances that it carries.
    pub weight: u32,
    pub merge_key: Option<Text>,
    pub suspended: bool,
    pub repaired: bool,
    pub failures: Failures,
}

impl Stepped {
    pub fn place(&self, node: NodeId) -> Place {
        self.definition.place(node)
    }

    pub fn work(&self, handle: Handle) -> WorkId {
        self.id.work(handle.number())
    }
}

type KernelCall<'k> =
    &'k mut dyn FnMut(&mut State, Context<'_>) -> Result<(), tabane_kernel::Error>;

impl Transaction<'_> {
    pub(crate) fn advance(&mut self, id: Id, input: Input, failures: Failures) -> Result {
        let definition = self.instance(id)?.definition;
        let definition = self.definition(definition)?;
        let mut input = Some(input);
        let mut run = |state: &mut State, context: Context<'_>| {
            step(
                &definition.program,
                state,
                input.take().unwrap_or(Input::Continue),
                context,
            )
        };
        let (stepped, journal) = self.run_kernel(id, definition.clone(), failures, &mut run)?;
        self.apply_journal(&stepped, journal)
    }

    /// Like [`advance`](Self::advance), for an input that is simply dropped if its activity has moved on.
    pub(crate) fn advance_if_waiting(
        &mut self,
        id: Id,
        input: Input,
        failures: Failures,
    ) -> Result {
        if self.get::<InstanceRecord>(&Key::Instance(id)).is_none() {
            return Ok(());
        }
        match self.advance(id, input, failures) {
            Err(error) if error.code == ErrorCode::InvalidState => Ok(()),
            outcome => outcome,
        }
    }

    /// Writes the id of a task or a called instance, as the activity that waits for it sees the variable.
    pub(crate) fn write_id(
        &mut self,
        instance: Id,
        handle: Handle,
        name: &Text,
        id: String,
        failures: Failures,
    ) -> Result {
        let variables = [(name.clone(), id.into())].into_iter().collect();
        let input = Input::SetVariables {
            at: Some(handle),
            variables,
        };
        self.advance_if_waiting(instance, input, failures)
    }

    /// Runs something with the kernel taking inputs, but running no activity.
    pub(crate) fn without_running<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let budget = std::mem::take(&mut self.budget);
        let outcome = run(self);
        self.budget = budget;
        outcome
    }

    /// Runs a step that has to get as far as an activity near at hand, however little budget is left.
    pub(crate) fn with_budget_to_arrive<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        self.with_budget_of_at_least(BUDGET_TO_ARRIVE, run)
    }

    pub(crate) fn with_budget_of_at_least<T>(
        &mut self,
        least: u32,
        run: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let (budget, spent) = (self.budget, self.spent);
        self.budget = budget.max(least);
        let outcome = run(self);
        self.budget = budget.saturating_sub(self.spent - spent);
        outcome
    }

    /// Lets the kernel change an instance, whose state belongs to `definition` afterwards.
    pub(crate) fn run_kernel(
        &mut self,
        id: Id,
        definition: Arc<Deployed>,
        failures: Failures,
        call: KernelCall<'_>,
    ) -> Result<(Stepped, Journal)> {
        let key = Key::Instance(id);
        let mut shared = self
            .remove::<InstanceRecord>(&key)
            .ok_or_else(|| Error::not_found("instance", &id))?;
        let instance = Arc::make_mut(&mut shared);
        let mut journal = std::mem::take(&mut self.core.spare_journal);
        journal.events = definition
            .has_entries()
            .then(|| std::mem::take(&mut self.core.spare_events));
        // A suspended instance takes what arrives, so that nothing is lost, and acts on it when it resumes.
        let (allowed, now) = (if instance.suspended { 0 } else { self.budget }, self.now);
        let mut budget = allowed;
        let mut host = StepHost {
            transaction: self,
            instance: id,
            definition: &definition,
            parent: instance.parent,
            business_key: &instance.business_key,
        };
        let outcome = call(
            &mut instance.state,
            Context {
                now,
                budget: &mut budget,
                host: &mut host,
                journal: &mut journal,
            },
        );
        let spent = (allowed - budget).saturating_add(std::mem::take(&mut journal.overdraft));
        self.budget = self.budget.saturating_sub(spent);
        self.spent = self.spent.saturating_add(spent);
        if let Err(error) = outcome {
            if self.is_lost() {
                self.revert_instance(id)
            } else {
                self.put::<InstanceRecord>(key, shared)
            }
            return Err(error.into());
        }

        if let Some(actions) = &mut instance.restless {
            *actions += u64::from(spent);
        }
        let may_differ = std::mem::take(&mut journal.has_written)
            || instance.definition != definition.id
            || instance.searchable.is_empty();
        if may_differ && instance.merged.is_none() {
            let variables = instance.state.small_variables(&definition.program);
            let mut searchable = Vec::with_capacity(variables.size_hint().1.unwrap_or_default());
            searchable.extend(variables.map(|(name, value)| (name.clone(), value.clone())));
            instance.searchable = if searchable.is_empty() {
                Arc::default()
            } else {
                searchable.into()
            };
        }
        let (business_key, weight) = (instance.business_key.clone(), instance.weight());
        let stepped = Stepped {
            id,
            definition,
            business_key,
            weight,
            merge_key: instance.merge_key.clone(),
            suspended: instance.suspended,
            repaired: instance.repaired,
            failures,
        };
        self.put::<InstanceRecord>(key, shared);
        Ok((stepped, journal))
    }

    pub(crate) fn note_events(&mut self, id: Id, events: Option<Vec<Event>>) {
        let Some(mut events) = events else { return };
        if events.len() <= FEW_EVENTS {
            let mut exact = Vec::with_capacity(events.len());
            exact.append(&mut events);
            self.core.spare_events = std::mem::replace(&mut events, exact);
        }
        if !events.is_empty() {
            self.note(id, || Entry::Step(events));
        }
    }

    pub(crate) fn apply_journal(&mut self, stepped: &Stepped, mut journal: Journal) -> Result {
        self.note_events(stepped.id, journal.events.take());
        self.each(journal.effects.drain(..), |transaction, effect| {
            transaction.apply_effect(stepped, effect)
        })?;
        self.core.spare_journal = journal;
        let instance = self.edit_instance(stepped.id)?;
        let is_runnable = instance.state.is_runnable() && !instance.suspended;
        let has_ended = instance.state.status().has_ended();
        match (is_runnable, instance.restless) {
            (true, None) => {
                instance.restless = Some(0);
                self.open_wait(
                    &stepped.definition,
                    stepped.id.into(),
                    NodeId::ROOT,
                    None,
                    WaitKind::Continuation,
                );
            }
            (false, Some(_)) => {
                instance.restless = None;
                self.close_work(stepped.id.into())?;
            }
            _ => {}
        }
        if has_ended {
            self.end_instance(stepped)
        } else {
            Ok(())
        }
    }

    fn apply_effect(&mut self, stepped: &Stepped, effect: Effect) -> Result {
        match effect {
            Effect::Open { handle, node, wait } => self.open_work(stepped, handle, node, wait),
            Effect::Close { number } => self.close_work(stepped.id.work(number)),
            Effect::Skip { handle, node, task } => self.skip_task(stepped, handle, node, *task),
            Effect::Reply {
                message_id,
                name,
                sender,
                answer,
            } => self.answer_message(stepped, Id(message_id), name, sender, answer),
            Effect::Send {
                node,
                number,
                name,
                data,
                business_key,
            } => {
                self.send_from_process(stepped, (node, number), name, data, business_key);
                Ok(())
            }
            Effect::Signal { name, data } => {
                // A starter may read the instance, so only someone who may read them all becomes one.
                let caller = self.caller;
                let starter = caller
                    .user
                    .clone()
                    .filter(|_| caller.has(crate::Role::Operator));
                self.send_signal(
                    &stepped.definition.tenant,
                    name,
                    data,
                    Some(stepped.id),
                    starter,
                );
                Ok(())
            }
            Effect::Claim { set, key } => {
                self.claim_key(&stepped.definition, stepped.id, set, &key);
                Ok(())
            }
            Effect::Release { set, key } => {
                self.release_key(&stepped.definition, set, &key);
                Ok(())
            }
        }
    }

    fn open_work(&mut self, stepped: &Stepped, handle: Handle, node: NodeId, wait: Wait) -> Result {
        let kind = match wait {
            Wait::Job {
                topic,
                input,
                batch_key,
            } => return self.open_job(stepped, handle, node, topic, input, batch_key),
            Wait::Task(request) => return self.open_task(stepped, handle, node, *request),
            Wait::Timer { due } => WaitKind::Timer {
                due,
                parked: stepped.suspended,
            },
            Wait::Message { name, keys } => {
                self.subscribe_to_message(stepped, handle, node, name, keys)?
            }
            Wait::Signal { name } => self.subscribe_to_signal(&stepped.definition.tenant, name),
            Wait::Change { variable } => WaitKind::Change { variable },
            Wait::Call {
                process,
                business_key,
                input,
            } => self.call_later(stepped, handle, process, business_key, input),
            Wait::Relay { kind, name, data } => {
                self.relay(stepped, handle, kind, name, data);
                return Ok(());
            }
            Wait::Incident {
                cause: IncidentCause::Failure,
                message,
            } if stepped.failures == Failures::Refuse => {
                return Err(stepped.place(node).step_failed(&message));
            }
            Wait::Incident { message, .. } => {
                return self.open_incident(
                    &stepped.definition,
                    stepped.work(handle),
                    node,
                    Some(handle),
                    message,
                );
            }
        };
        self.open_wait(
            &stepped.definition,
            stepped.work(handle),
            node,
            Some(handle),
            kind,
        );
        Ok(())
    }

    fn end_instance(&mut self, stepped: &Stepped) -> Result {
        let id = stepped.id;
        let last_parts = {
            self.instance(id)
                .and_then(|instance| self.look_into(&instance, |view| view.parts()))?
        };
        let now = self.now;
        let instance = self.edit_instance(id)?;
        (instance.ended_at, instance.suspended, instance.last_parts) =
            (Some(now), false, last_parts);
        let reason = instance.state.reason().cloned();
        self.note_instance(id, InstanceAction::Ended, reason);

        let instance = self.instance(id)?;
        self.unload_cargo(&instance.cargo)?;
        self.return_to_parent(&instance, stepped.failures)?;
        if self.watches(Subject::InstanceEnds) {
            let instance = Box::new(self.show_instance(&instance)?);
            self.notices.push(Notice::InstanceEnded { instance });
        }
        if stepped.definition.history() == HistoryLevel::None {
            self.unkept.push(id);
        }
        Ok(())
    }
}
