//! What can happen to an instance, and how each input enters the state machine.

use tabane_expr::{Map, Text, Value};
use tabane_model::definition::Presence;
use tabane_model::program::{NodeId, NodeKind};

use crate::activation::{Frame, Handle, Slot};
use crate::effect::Relayed;
use crate::state::{ActivityState, Fault, InstanceState};
use crate::step::{Action, Halt, Outcome, Step};

#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    Start {
        variables: Map,
    },
    /// Goes on after a step that ran out of budget.
    Continue,
    /// Ends a wait: with a task's, job's or called process's result, a signal's data, or null for a timer.
    Complete {
        handle: Handle,
        data: Value,
    },
    /// Ends a wait with a message. A reply names the same id.
    Deliver {
        handle: Handle,
        data: Value,
        message_id: u64,
    },
    /// Ends the wait of a task, job or call with a business fault.
    Fault {
        handle: Handle,
        fault: Fault,
    },
    /// Writes variables by name, as the activity `at` sees them, or else the process.
    SetVariables {
        at: Option<Handle>,
        variables: Map,
    },
    /// An event from inside the work that an activity waits for, such as a called instance.
    Hear {
        handle: Handle,
        kind: Relayed,
        name: Text,
        data: Value,
    },
    /// Tests the conditions that are tested on request.
    TestConditions,
    /// Runs again what an incident stopped. A waiting activity asks for its work afresh.
    Retry {
        handle: Handle,
    },
    /// Goes on as if the activity had completed, without its work or its output.
    Skip {
        handle: Handle,
    },
    /// Drops the work around `from`, running no handlers, and goes on at another activity.
    Move {
        from: Handle,
        to: NodeId,
    },
    /// Announces every wait and correlation key again, for a copy of an instance. Timers keep their times.
    Reopen,
    /// Ends the instance at once. No handler runs.
    Terminate {
        reason: Option<Text>,
    },
    /// Ends the instance at once as Completed, because another carries its work on.
    HandOver,
}

/// Why a step was abandoned. Its state and journal must be thrown away.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// The host did not have something that it was asked for. Fetch it and run the step again.
    #[error("part of the instance has not been loaded")]
    Missing,
    /// The activity is no longer waiting for this input, or the instance has ended.
    #[error("the activity is no longer waiting")]
    Stale,
    /// The input does not fit the instance.
    #[error("{0}")]
    Refused(String),
    #[error("the stored state of the instance does not match its definition")]
    Corrupt,
}

impl Step<'_> {
    pub(crate) fn accept(&mut self, input: Input) -> Outcome {
        let expected = match input {
            Input::Start { .. } => InstanceState::Unexecution,
            _ => InstanceState::Executing,
        };
        if self.arena.state.status != expected {
            return Err(Halt::Stale);
        }
        match input {
            Input::Start { variables } => self.start(&variables),
            Input::Continue => Ok(()),
            Input::Complete { handle, data } => self.answer(handle, Ok(data), None),
            Input::Deliver {
                handle,
                data,
                message_id,
            } => self.answer(handle, Ok(data), Some(message_id)),
            Input::Fault { handle, fault } => self.answer(handle, Err(fault), None),
            Input::SetVariables { at, variables } => {
                let slot = at.map_or(Ok(Slot::ROOT), |handle| self.resolve(handle))?;
                self.stage_by_name(slot, &variables)?;
                self.write_staged(slot)
            }
            Input::Hear {
                handle,
                kind,
                name,
                data,
            } => {
                let slot = self.resolve(handle)?;
                match kind {
                    Relayed::Signal => self.hear_signal(&name, &data),
                    Relayed::Escalation => self.hear_escalation(slot, &name, &data).map(drop),
                }
            }
            Input::TestConditions => self.test_requested_conditions(),
            Input::Retry { handle } => self.retry(handle),
            Input::Skip { handle } => self.skip(handle),
            Input::Move { from, to } => self.move_to(from, to),
            Input::Reopen => self.reopen(),
            Input::Terminate { reason } => self.abort(InstanceState::Terminated, reason),
            Input::HandOver => self.abort(InstanceState::Completed, None),
        }
    }

    fn start(&mut self, given: &Map) -> Outcome {
        let declared = &self.scope_node(NodeId::ROOT)?.variables;
        if declared.values().any(|variable| variable.input.is_some()) {
            let is_internal = |name: &&Text| {
                declared
                    .get(*name)
                    .is_some_and(|variable| variable.input.is_none())
            };
            if let Some(name) = given.keys().find(is_internal) {
                return Err(Halt::failure(format!(
                    "{name} is not an input of the process"
                )));
            }
        }
        for (name, variable) in declared {
            if variable.input == Some(Presence::Required)
                && given.get(name).is_none_or(Value::is_null)
            {
                return Err(Halt::failure(format!("the input {name} is required")));
            }
        }
        self.arena.state.status = InstanceState::Executing;
        let root = self.create_root()?;
        self.arena.at(root)?.destination = self.arena.state.entry.take();
        self.stage_by_name(root, given)?;
        self.write_staged(root)?;
        self.schedule_next(root, Action::Enter)
    }

    fn answer(
        &mut self,
        handle: Handle,
        mut outcome: Result<Value, Fault>,
        message_id: Option<u64>,
    ) -> Outcome {
        let slot = self.resolve(handle)?;
        if !self.arena.get(slot)?.is_waiting() {
            return Err(Halt::Stale);
        }
        // From here on the sender is owed an answer, whatever becomes of the listener.
        if let Some(message_id) = message_id
            && let Some(conflict) = self.open_request(slot, message_id)?
        {
            outcome = Err(conflict);
        }
        self.take_answer(slot, outcome)
    }

    /// Ends a wait. Whatever cannot fail is decided here, so that a race has one winner.
    #[inline]
    pub(crate) fn take_answer(&mut self, slot: Slot, outcome: Result<Value, Fault>) -> Outcome {
        let waited = std::mem::replace(
            &mut self.arena.at(slot)?.frame,
            Frame::Answered(Box::new(outcome)),
        );
        self.schedule_last(slot, Action::Finish)?;
        if let NodeKind::OnEvent(listener) = &self.node(slot)?.kind {
            self.set_state(slot, ActivityState::Executing)?;
            self.trigger(slot, listener, &waited)?;
        }
        if self.program.has_event_gateways && self.node(slot)?.as_listener().is_some() {
            self.win_race(slot)?;
        }
        if !matches!(waited, Frame::Watching { .. })
            && std::mem::take(&mut self.arena.state.awaits_first_message)
        {
            self.wake_dormant_handlers()?;
        }
        Ok(())
    }

    /// The slot of a live activity.
    pub(crate) fn resolve(&mut self, handle: Handle) -> Outcome<Slot> {
        if self.arena.is_live(handle)? {
            Ok(handle.slot)
        } else {
            Err(Halt::Stale)
        }
    }
}
