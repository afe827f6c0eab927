//! `signal` and `escalate`: events that the instance may hear itself, and that may interrupt their sender.

use tabane_expr::{Text, Value};
use tabane_model::definition::Delivery;
use tabane_model::program::{Escalate, NodeId, NodeKind, Signal, Trigger};

use crate::activation::{Frame, Handle, Slot};
use crate::arena::List;
use crate::effect::{Effect, Relayed, Wait};
use crate::state::{ActivityState, Pending};
use crate::step::{Outcome, Step};

impl Step<'_> {
    pub(crate) fn signal(&mut self, slot: Slot, signal: &Signal) -> Outcome {
        let name = self.evaluate_name(slot, &signal.signal)?;
        let data = self.evaluate_payload(slot, signal.data.as_ref())?;
        let data = data.unwrap_or_default();
        if !signal.local {
            let (name, data) = (name.clone(), data.clone());
            self.emit(Effect::Signal { name, data });
        }
        let program = self.program;
        let is_heard = program.has_computed_signals || program.signal_listeners.contains_key(&name);
        let sender = (signal.delivery != Delivery::Later).then_some(self.arena.handle(slot)?);
        if is_heard && signal.delivery != Delivery::Now {
            let pending = &mut self.arena.state.pending;
            pending.push_back(Pending::Signal { name, data, sender });
        } else {
            self.deliver_signal(name, data, sender)?;
        }
        sender.map_or_else(|| self.complete(slot), |_| Ok(()))
    }

    /// Hands out one of the instance's own signals, and lets a sender that has waited for that go on.
    pub(crate) fn deliver_signal(
        &mut self,
        name: Text,
        data: Value,
        sender: Option<Handle>,
    ) -> Outcome {
        self.hear_signal(&name, &data)?;
        let Some(sender) = sender else { return Ok(()) };
        if !self.arena.is_live(sender)? {
            return Ok(());
        }
        let is_local = matches!(&self.node(sender.slot)?.kind, NodeKind::Signal(it) if it.local);
        let relayed = (!is_local).then_some((Relayed::Signal, name, data));
        self.go_on_after_throw(sender.slot, relayed)
    }

    pub(crate) fn hear_signal(&mut self, name: &Text, data: &Value) -> Outcome {
        let program = self.program;
        let slots = match program.signal_listeners.get(name) {
            _ if program.has_computed_signals => self.arena.subtree(Slot::ROOT)?,
            Some(places) => self.activations_near(places)?,
            None => return Ok(()),
        };
        for slot in slots {
            if self.arena.get(slot)?.is_waiting() && self.listens_for(slot, name)? {
                let number = self.arena.get(slot)?.record.number;
                self.emit(Effect::Close { number });
                self.take_answer(slot, Ok(data.clone()))?;
            }
        }
        Ok(())
    }

    fn listens_for(&mut self, slot: Slot, signal: &Text) -> Outcome<bool> {
        let trigger = self.node(slot)?.as_listener().map(|it| &it.trigger);
        Ok(match (&self.arena.get(slot)?.frame, trigger) {
            (Frame::Listening(name), Some(Trigger::Signal(_)))
            | (_, Some(Trigger::Signal(name))) => name == signal,
            _ => false,
        })
    }

    /// The live activations, less most of those that are not of one of the places, which are in order.
    pub(super) fn activations_near(&mut self, places: &[NodeId]) -> Outcome<Vec<Slot>> {
        let program = self.program;
        // A compensation handler runs under whatever asked for it, which may be anywhere in its scope.
        let is_in_compensation = |&place: &NodeId| {
            let around = program.ancestors(place);
            let mut handlers = around.filter_map(|node| program[node].as_scope()?.on_compensate);
            handlers.any(|handler| program.contains(handler, place))
        };
        let may_be_anywhere = places.iter().any(is_in_compensation);
        let may_hold = |node: NodeId| {
            let next = places.get(places.partition_point(|&place| place < node));
            may_be_anywhere || next.is_some_and(|&place| program.contains(node, place))
        };
        let slots = self.arena.subtree_where(Slot::ROOT, &may_hold)?;
        self.spend(slots.len() as u32);
        Ok(slots)
    }

    pub(crate) fn escalate(&mut self, slot: Slot, escalate: &Escalate) -> Outcome {
        let data = self.evaluate_payload(slot, escalate.data.as_ref())?;
        let (name, data) = (escalate.escalation.clone(), data.unwrap_or_default());
        let is_taken = self.hear_escalation(slot, &name, &data)?;
        self.go_on_after_throw(
            slot,
            (!is_taken).then_some((Relayed::Escalation, name, data)),
        )
    }

    /// Returns whether a handler around `origin` took it.
    pub(crate) fn hear_escalation(
        &mut self,
        origin: Slot,
        name: &str,
        data: &Value,
    ) -> Outcome<bool> {
        let mut current = self.arena.get(origin)?.parent;
        while let Some(slot) = current {
            let scope = self.node(slot)?.as_scope();
            if let Some(handler) = scope.and_then(|it| self.program.escalation_handler(it, name)) {
                for child in self.arena.list(slot, List::Children)? {
                    if self.arena.get(child)?.record.node == handler && self.is_watching(child)? {
                        return self.occur(child, data.clone()).map(|()| true);
                    }
                }
            }
            current = self.arena.get(slot)?.parent;
        }
        Ok(false)
    }

    /// A sender has done its work even if its own event has canceled it. If not, its callers have their turn.
    fn go_on_after_throw(
        &mut self,
        slot: Slot,
        relayed: Option<(Relayed, Text, Value)>,
    ) -> Outcome {
        if self.excuse(slot)? {
            return Ok(());
        }
        match relayed.filter(|_| self.arena.host.is_called()) {
            Some((kind, name, data)) => {
                let wait = Wait::Relay { kind, name, data };
                self.open_wait(slot, ActivityState::Executing, Frame::Waiting, wait)
            }
            None => self.complete(slot),
        }
    }

    /// If an activity has been canceled, lets it end as Completed and returns true.
    pub(crate) fn excuse(&mut self, slot: Slot) -> Outcome<bool> {
        let ending = self.arena.at(slot)?.ending.as_mut();
        Ok(ending
            .map(|ending| *ending = ActivityState::Completed)
            .is_some())
    }
}
