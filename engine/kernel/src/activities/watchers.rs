//! Listeners for conditions and for changes of variables. Their events arise inside the instance.

use tabane_expr::{Text, Value};
use tabane_model::definition::WriteKind;
use tabane_model::program::{Formula, NodeId, Trigger};

use crate::activation::{Frame, Slot};
use crate::effect::Effect;
use crate::state::{ActivityState, Pending};
use crate::step::{Action, Halt, Outcome, Step};

impl<'a> Step<'a> {
    /// Starts to listen for an event from inside the instance.
    pub(super) fn watch(&mut self, slot: Slot, trigger: &Trigger) -> Outcome {
        let activation = self.arena.at(slot)?;
        if !matches!(activation.frame, Frame::Watching { .. }) {
            activation.frame = Frame::Watching { holds: false };
        }
        self.set_state(slot, ActivityState::Awaiting)?;
        match trigger {
            Trigger::Condition {
                on_request: false, ..
            } => self.schedule_next(slot, Action::Test),
            _ => Ok(()),
        }
    }

    /// A condition occurs when it turns true.
    pub(crate) fn test_condition(&mut self, slot: Slot) -> Outcome {
        let (&Frame::Watching { holds: held }, Some(Trigger::Condition { when, .. })) =
            (&self.arena.get(slot)?.frame.clone(), self.trigger_of(slot)?)
        else {
            return Ok(());
        };
        let holds = self.holds(slot, when)?;
        self.arena.at(slot)?.frame = Frame::Watching { holds };
        if holds && !held {
            self.occur(slot, Value::Null)?;
        }
        Ok(())
    }

    fn holds(&mut self, slot: Slot, condition: &Formula) -> Outcome<bool> {
        match self.test(slot, condition, &[]) {
            Err(Halt::Failure(_)) if self.inputs.contains(&None) => Ok(false),
            outcome => outcome,
        }
    }

    fn trigger_of(&mut self, slot: Slot) -> Outcome<Option<&'a Trigger>> {
        Ok(self.node(slot)?.as_listener().map(|it| &it.trigger))
    }

    /// The live listeners for conditions and changes, in the order of the tree.
    fn watchers(&mut self) -> Outcome<Vec<(Slot, &'a Trigger)>> {
        let mut watchers = Vec::new();
        for slot in self.activations_near(&self.program.watchers)? {
            match self.trigger_of(slot)? {
                Some(trigger @ Trigger::Change { .. }) => watchers.push((slot, trigger)),
                Some(trigger) if self.is_watching(slot)? => watchers.push((slot, trigger)),
                _ => {}
            }
        }
        Ok(watchers)
    }

    pub(super) fn is_watching(&mut self, slot: Slot) -> Outcome<bool> {
        let activation = self.arena.get(slot)?;
        Ok(matches!(activation.frame, Frame::Watching { .. }) && activation.stalled.is_none())
    }

    /// Has the conditions tested before anything else happens.
    pub(crate) fn wake_watchers(&mut self) -> Outcome {
        for (slot, trigger) in self.watchers()?.into_iter().rev() {
            if matches!(
                trigger,
                Trigger::Condition {
                    on_request: false,
                    ..
                }
            ) {
                self.schedule_next(slot, Action::Test)?;
            }
        }
        Ok(())
    }

    pub(crate) fn test_requested_conditions(&mut self) -> Outcome {
        for (slot, trigger) in self.watchers()? {
            if let Trigger::Condition {
                when,
                on_request: true,
            } = trigger
                && self.is_watching(slot)?
                && self.holds(slot, when)?
            {
                self.occur(slot, Value::Null)?;
            }
        }
        Ok(())
    }

    /// Notes a write, for the listeners that it may concern.
    #[cold]
    pub(crate) fn tell_watchers(&mut self, name: &Text, kind: WriteKind) {
        self.has_written = true;
        let program = self.program;
        let is_for_it = |&node: &NodeId| {
            let trigger = program[node].as_listener().map(|it| &it.trigger);
            matches!(trigger, Some(Trigger::Change { variable, .. }) if variable == name)
        };
        let (change, pending) = (
            Pending::Change(name.clone(), kind),
            &mut self.arena.state.pending,
        );
        if program.watchers.iter().any(is_for_it) && !pending.contains(&change) {
            pending.push_back(change);
        }
    }

    pub(crate) fn hear_change(&mut self, name: &Text, kind: WriteKind) -> Outcome {
        for (slot, trigger) in self.watchers()? {
            if let Trigger::Change { variable, only } = trigger
                && variable == name
                && only.is_none_or(|only| only == kind)
                && self.arena.get(slot)?.is_waiting()
            {
                let number = self.arena.get(slot)?.record.number;
                self.emit(Effect::Close { number });
                self.occur(slot, Value::Null)?;
            }
        }
        Ok(())
    }

    pub(super) fn occur(&mut self, listener: Slot, data: Value) -> Outcome {
        self.take_answer(listener, Ok(data))
    }
}
