//! The loop that works through an instance's agenda.
//!
//! Every action evaluates all that can fail before it changes anything, so an action that stops as an
//! incident can simply run again.

use std::collections::VecDeque;
use std::mem::{swap, take};

use serde::{Deserialize, Serialize};
use tabane_expr::{EvalError, TimeError, Timestamp, Value};
use tabane_model::Program;
use tabane_model::definition::Failure;
use tabane_model::program::{Node, NodeId, Scope};

use crate::activation::{Handle, Slot};
use crate::arena::Arena;
use crate::cost::Cost;
use crate::effect::{Effect, IncidentCause, Wait};
use crate::event::Event;
use crate::host::Host;
use crate::input::{Error, Input};
use crate::state::{ActivityState, Fault, Pending, State};
use crate::variables::Location;

/// What a step needs besides the instance.
pub struct Context<'a> {
    pub now: Timestamp,
    /// How many actions may still run. An activity takes two or three, and more if its expressions are costly.
    /// The step counts it down.
    pub budget: &'a mut u32,
    pub host: &'a mut dyn Host,
    pub journal: &'a mut Journal,
}

/// What steps have produced.
#[derive(Debug, Default)]
pub struct Journal {
    pub effects: Vec<Effect>,
    /// Events are kept only if there is a list for them.
    pub events: Option<Vec<Event>>,
    /// Whether a variable has been written, even if no events are kept.
    pub has_written: bool,
    /// The actions that were spent beyond the budget.
    pub overdraft: u32,
    spare: Spare,
}

/// Empty buffers, which save the next step with the same journal from allocating its own.
#[derive(Debug, Default)]
struct Spare {
    agenda: VecDeque<(Handle, Action)>,
    staged: Vec<(Location, Value)>,
    inputs: Vec<Option<Value>>,
}

impl Journal {
    pub fn new(keeps_events: bool) -> Self {
        Self {
            events: keeps_events.then(Vec::new),
            ..Self::default()
        }
    }
}

/// Applies one input, and runs the instance until every branch waits or the budget is spent.
pub fn step(
    program: &Program,
    state: &mut State,
    input: Input,
    context: Context<'_>,
) -> Result<(), Error> {
    let mut step = Step::new(program, state, context);
    step.trade_empty_agenda();
    step.accept(input)?;
    step.run()?;
    step.pay();
    step.trade_empty_agenda();
    step.inputs.clear();
    step.journal.spare.inputs = step.inputs;
    step.journal.spare.staged = step.staged;
    step.arena.store();
    Ok(())
}

/// The things that an activation does, in the order of its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Action {
    /// Awaits the incoming links, then begins or takes the dead path.
    Enter,
    Begin,
    /// A container looks at its children and decides what is next. It is harmless when nothing is.
    Advance,
    /// Applies what a wait ended with.
    Finish,
    /// Settles the outgoing links and edges, and completes.
    Leave,
    /// A listener tests its condition.
    Test,
}

/// Why an action did not run to its end.
#[derive(Debug)]
pub(crate) enum Halt {
    /// Technical: see [`Failure`].
    Failure(EvalError),
    Fault(Box<Fault>),
    Missing,
    Stale,
    Corrupt,
}

pub(crate) type Outcome<T = ()> = Result<T, Halt>;

impl Halt {
    pub fn failure(message: impl Into<String>) -> Self {
        Self::Failure(EvalError::new(message))
    }

    pub fn fault(name: &str, message: String) -> Self {
        Self::Fault(Box::new(Fault::new(name, message)))
    }
}

impl From<EvalError> for Halt {
    fn from(error: EvalError) -> Self {
        Self::Failure(error)
    }
}

impl From<TimeError> for Halt {
    fn from(error: TimeError) -> Self {
        Self::failure(error.to_string())
    }
}

impl From<Halt> for Error {
    fn from(halt: Halt) -> Self {
        match halt {
            Halt::Failure(error) => Self::Refused(error.to_string()),
            Halt::Fault(fault) => Self::Refused(fault.message.unwrap_or(fault.name).to_string()),
            Halt::Missing => Self::Missing,
            Halt::Stale => Self::Stale,
            Halt::Corrupt => Self::Corrupt,
        }
    }
}

pub(crate) struct Step<'a> {
    pub program: &'a Program,
    pub arena: Arena<'a>,
    pub now: Timestamp,
    budget: &'a mut u32,
    pub cost: Cost,
    pub journal: &'a mut Journal,
    /// Writes of the current action, which its later expressions see and which are applied together.
    pub staged: Vec<(Location, Value)>,
    /// Spare room for the inputs of an expression.
    pub inputs: Vec<Option<Value>>,
    /// A variable has been written that a condition may depend on.
    pub has_written: bool,
}

impl<'a> Step<'a> {
    pub fn new<'c: 'a>(program: &'a Program, state: &'a mut State, context: Context<'c>) -> Self {
        let Context {
            now,
            budget,
            host,
            journal,
        } = context;
        Self {
            program,
            arena: Arena::new(state, host),
            now,
            budget,
            cost: Cost::new(),
            staged: take(&mut journal.spare.staged),
            inputs: take(&mut journal.spare.inputs),
            journal,
            has_written: false,
        }
    }

    fn trade_empty_agenda(&mut self) {
        if self.arena.state.agenda.is_empty() {
            swap(&mut self.arena.state.agenda, &mut self.journal.spare.agenda);
        }
    }

    pub fn run(&mut self) -> Outcome {
        loop {
            if take(&mut self.has_written) {
                self.wake_watchers()?;
            }
            self.end_action();
            if *self.budget == 0 {
                return Ok(());
            }
            *self.budget -= 1;
            if let Some((handle, action)) = self.arena.state.agenda.pop_front() {
                if let Err(halt) = self.perform(handle, action) {
                    self.recover(handle.slot, action, halt)?;
                }
                continue;
            }
            match self.arena.state.pending.pop_front() {
                Some(Pending::Signal { name, data, sender }) => {
                    self.deliver_signal(name, data, sender)?
                }
                Some(Pending::Change(name, kind)) => self.hear_change(&name, kind)?,
                None => return Ok(()),
            }
        }
    }

    fn perform(&mut self, handle: Handle, action: Action) -> Outcome {
        if !self.arena.is_live(handle)? {
            return Ok(());
        }
        let slot = handle.slot;
        let activation = self.arena.at(slot)?;
        if action == Action::Advance {
            activation.advance_scheduled = false;
        }
        match action {
            _ if activation.stalled.is_some() => Ok(()),
            Action::Advance => self.advance(slot),
            _ if activation.ending.is_some() => Ok(()),
            Action::Leave => self.leave(slot),
            _ if activation.skipped => Ok(()),
            Action::Enter => self.enter(slot),
            Action::Begin => self.begin(slot),
            Action::Finish => self.finish(slot),
            Action::Test => self.test_condition(slot),
        }
    }

    /// Turns a failed action into a fault for the handlers, or into an incident.
    fn recover(&mut self, slot: Slot, action: Action, halt: Halt) -> Outcome {
        self.staged.clear();
        let fault = match halt {
            Halt::Fault(fault) => fault,
            Halt::Failure(error) => match self.program.expression_errors {
                Failure::Fault => {
                    let name = error.fault().unwrap_or("expressionError");
                    Box::new(Fault::new(name, error.to_string()))
                }
                Failure::Incident => {
                    return self.stall(slot, action, IncidentCause::Failure, error.to_string());
                }
            },
            other => return Err(other),
        };
        if self.program.uncaught_faults == Failure::Incident
            && !self.would_be_taken(slot, &fault)?
        {
            let message = format!("no handler takes the fault {}", fault.name);
            return self.stall(slot, action, IncidentCause::Failure, message);
        }
        // An activity that fails on its way out has done its work, and may have to be compensated.
        let ending = match action {
            Action::Leave => self.arena.get(slot)?.outcome(),
            _ => ActivityState::Faulted,
        };
        self.note_fault(slot, &fault)?;
        self.propagate(slot, ending, fault)
    }

    pub fn stall(
        &mut self,
        slot: Slot,
        action: Action,
        cause: IncidentCause,
        message: String,
    ) -> Outcome {
        let activation = self.arena.at(slot)?;
        // What has started is past its links, even if a migration gives it new ones.
        let has_entered = action == Action::Enter && activation.record.started_at.is_some();
        activation.stalled = Some(if has_entered { Action::Begin } else { action });
        // An isolated scope that could not start has done nothing, and need not hold the others up.
        if activation.record.started_at.is_none() {
            self.release_lock(slot)?;
        }
        self.announce(
            slot,
            Wait::Incident {
                cause,
                message: message.into(),
            },
        )
    }

    pub fn announce(&mut self, slot: Slot, wait: Wait) -> Outcome {
        let node = self.arena.get(slot)?.record.node;
        let handle = self.arena.handle(slot)?;
        self.emit(Effect::Open {
            handle,
            node: self.program.shown(node),
            wait,
        });
        Ok(())
    }

    /// Runs an action before all others, so that a branch goes on until it waits.
    #[inline]
    pub fn schedule_next(&mut self, slot: Slot, action: Action) -> Outcome {
        if let Some(entry) = self.agenda_entry(slot, action)? {
            self.arena.state.agenda.push_front(entry);
        }
        Ok(())
    }

    /// Runs an action after all others, so that a loop cannot starve its neighbours.
    #[inline]
    pub fn schedule_last(&mut self, slot: Slot, action: Action) -> Outcome {
        if let Some(entry) = self.agenda_entry(slot, action)? {
            self.arena.state.agenda.push_back(entry);
        }
        Ok(())
    }

    #[inline]
    fn agenda_entry(&mut self, slot: Slot, action: Action) -> Outcome<Option<(Handle, Action)>> {
        let activation = self.arena.at(slot)?;
        if action == Action::Advance && std::mem::replace(&mut activation.advance_scheduled, true) {
            return Ok(None);
        }
        Ok(Some((
            Handle {
                slot,
                number: activation.record.number,
            },
            action,
        )))
    }

    /// Charges for work that takes much longer than an ordinary action.
    pub fn spend(&mut self, actions: u32) {
        let beyond = actions.saturating_sub(*self.budget);
        self.journal.overdraft = self.journal.overdraft.saturating_add(beyond);
        *self.budget -= actions - beyond;
    }

    pub fn emit(&mut self, effect: Effect) {
        self.journal.effects.push(effect);
    }

    pub fn is_recording(&self) -> bool {
        self.journal.events.is_some()
    }

    #[inline]
    pub fn note(&mut self, event: Event) {
        if let Some(events) = &mut self.journal.events {
            events.push(event);
        }
    }

    #[inline]
    pub fn node(&mut self, slot: Slot) -> Outcome<&'a Node> {
        let node = self.arena.get(slot)?.record.node;
        self.program.nodes.get(node.0 as usize).ok_or(Halt::Corrupt)
    }

    pub fn scope_node(&self, node: NodeId) -> Outcome<&'a Scope> {
        self.program[node].as_scope().ok_or(Halt::Corrupt)
    }

    pub fn scope_of(&mut self, slot: Slot) -> Outcome<&'a Scope> {
        self.node(slot)?.as_scope().ok_or(Halt::Corrupt)
    }
}
