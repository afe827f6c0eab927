//! Waiting for messages, signals and timers: `receive`, `wait`, the branches of a `pick`, and event handlers.

use tabane_expr::Value;
use tabane_model::program::{Listener, NodeKind, Timer, Trigger};

use crate::activation::{Alarm, Frame, Phase, Slot};
use crate::arena::List;
use crate::effect::Wait;
use crate::state::ActivityState;
use crate::step::{Halt, Outcome, Step};

impl Step<'_> {
    pub(crate) fn listen(&mut self, slot: Slot, listener: &Listener) -> Outcome {
        let computed = listener.computed_name.as_ref();
        let computed = computed
            .map(|name| self.evaluate_name(slot, name))
            .transpose()?;
        let wait = match &listener.trigger {
            Trigger::Escalation(_) | Trigger::Condition { .. } => {
                return self.watch(slot, &listener.trigger);
            }
            Trigger::Change { variable, .. } => Wait::Change {
                variable: variable.clone(),
            },
            Trigger::Timer(_)
                if self.arena.state.awaits_first_message && self.guards_start(slot)? =>
            {
                return self.lie_dormant(slot);
            }
            Trigger::Timer(timer) => return self.arm_timer(slot, timer),
            Trigger::Signal(name) => {
                let frame = computed.clone().map_or(Frame::Waiting, Frame::Listening);
                let name = computed.unwrap_or_else(|| name.clone());
                return self.open_wait(slot, ActivityState::Awaiting, frame, Wait::Signal { name });
            }
            Trigger::Message(name) => {
                let is_handler = self.handled_scope(slot)?.is_some();
                let Some(keys) = self.expected_keys(slot, listener, is_handler)? else {
                    return self.lie_dormant(slot);
                };
                Wait::Message {
                    name: computed.unwrap_or_else(|| name.clone()),
                    keys,
                }
            }
        };
        self.open_wait(slot, ActivityState::Awaiting, Frame::Waiting, wait)
    }

    fn lie_dormant(&mut self, slot: Slot) -> Outcome {
        self.arena.at(slot)?.frame = Frame::Dormant;
        self.set_state(slot, ActivityState::Awaiting)
    }

    /// Whether this is an event handler of a scope around an activity that can create the instance.
    fn guards_start(&mut self, slot: Slot) -> Outcome<bool> {
        let Some(scope) = self.handled_scope(slot)? else {
            return Ok(false);
        };
        let scope = self.arena.get(scope)?.record.node;
        let mut inside = self.program.subtree(scope).iter();
        Ok(inside.any(|node| node.as_listener().is_some_and(|listener| listener.start)))
    }

    /// Sets the timers that were held back for the message that created the instance.
    pub(crate) fn wake_dormant_handlers(&mut self) -> Outcome {
        for slot in self.arena.subtree(Slot::ROOT)? {
            if matches!(self.arena.get(slot)?.frame, Frame::Dormant) {
                self.repeat_action(slot)?;
            }
        }
        Ok(())
    }

    /// The scope of which this listener is an event handler.
    pub(crate) fn handled_scope(&mut self, slot: Slot) -> Outcome<Option<Slot>> {
        if !matches!(self.node(slot)?.kind, NodeKind::OnEvent(_)) {
            return Ok(None);
        }
        let activation = self.arena.get(slot)?;
        Ok(activation
            .parent
            .filter(|_| activation.parent == activation.scope))
    }

    fn arm_timer(&mut self, slot: Slot, timer: &Timer) -> Outcome {
        let (due, fired) = match self.arena.get(slot)?.frame {
            Frame::Reopening(Some(Alarm { due, fired })) => (Some(due), fired),
            Frame::Rearming(Alarm { due, fired }) => {
                let fired = fired.saturating_add(1);
                (self.timer_due(slot, timer, Some((due, fired)))?, fired)
            }
            _ => (self.timer_due(slot, timer, None)?, 0),
        };
        match due {
            Some(due) => self.open_wait(
                slot,
                ActivityState::Awaiting,
                Frame::Timer(Alarm { due, fired }),
                Wait::Timer { due },
            ),
            None if self.handled_scope(slot)?.is_some() => self.end(slot, ActivityState::Omitted),
            None => Err(Halt::failure("the timer's cycle has no time left")),
        }
    }

    /// The event of a pick's branch or a scope's handler has come. `waited` is the frame that it waited with.
    pub(crate) fn trigger(&mut self, slot: Slot, listener: &Listener, waited: &Frame) -> Outcome {
        let Some(scope) = self.handled_scope(slot)? else {
            return self.win_pick(slot);
        };
        if listener.interrupting {
            self.arena.scope_mut(scope)?.phase = Phase::Interrupted;
            self.cancel_children(scope, Some(slot))?;
            if !listener.lasting {
                return Ok(());
            }
        }
        let frame = match (waited, &listener.trigger) {
            (_, Trigger::Timer(Timer { every: None, .. })) => return Ok(()),
            (&Frame::Timer(alarm), _) => Frame::Rearming(alarm),
            (Frame::Watching { .. }, _) => waited.clone(),
            _ => Frame::Plain,
        };

        let node = self.arena.get(slot)?.record.node;
        let successor = self.spawn(scope, node)?;
        self.arena.at(successor)?.frame = frame;
        Ok(())
    }

    fn win_pick(&mut self, winner: Slot) -> Outcome {
        let pick = self.arena.parent(winner)?;
        for loser in self
            .arena
            .list(pick, List::Children)?
            .into_iter()
            .rev()
            .filter(|&branch| branch != winner)
        {
            if let Some(body) = self
                .node(loser)?
                .as_listener()
                .and_then(|listener| listener.body.node)
            {
                let number = self.reserve_numbers(loser, 1)?;
                self.omit(loser, body, number)?;
            }
        }
        self.cancel_children(pick, Some(winner))
    }

    /// Applies the data of the event that a listener waited for.
    pub(crate) fn hear(&mut self, slot: Slot, listener: &Listener, data: Value) -> Outcome {
        let initiations = self.correlate(slot, &listener.correlate, false, &data)?;
        self.stage_output(slot, &listener.output, &data)?;

        self.write_staged(slot)?;
        self.initiate(initiations)?;
        if matches!(self.node(slot)?.kind, NodeKind::OnEvent(_)) {
            return self.start_handler(slot, data);
        }
        self.arena.at(slot)?.frame = Frame::Plain;
        self.complete(slot)
    }
}
