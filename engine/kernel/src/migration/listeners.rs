//! Listeners that are new, or wait for something else than before.

use tabane_model::program::{Node, NodeId, Trigger};

use super::plan::Fate;
use super::{Migrator, Set};
use crate::activation::Slot;
use crate::arena::List;
use crate::state::ActivityState;
use crate::step::{Action, Outcome};

impl Migrator<'_> {
    pub(super) fn is_undecided(&mut self, pick: Slot) -> Outcome<bool> {
        let (activation, arena) = (&self.old.members[&pick], &mut self.step.arena);
        let mut is_undecided = activation.stalled.is_none();
        for branch in arena.list(pick, List::Children)? {
            is_undecided &= arena.get(branch)?.record.state != ActivityState::Executing;
        }
        Ok(is_undecided)
    }

    /// Starts the listeners that a scope or a pick lacks. A timer of its own that has run out stays so.
    pub(super) fn arm(&mut self, slot: Slot, listeners: &[NodeId]) -> Outcome {
        let (from, to) = (self.from, self.to);
        let mut listening = Set::default();
        for child in self.step.arena.list(slot, List::Children)? {
            let record = self.step.arena.get(child)?.record;
            listening.extend((record.state != ActivityState::Executing).then_some(record.node));
        }
        let old_parent = (self.origins[&slot] == slot).then(|| self.old.members[&slot].record.node);
        let is_timer = |node: &Node| {
            node.as_listener()
                .is_some_and(|listener| matches!(listener.trigger, Trigger::Timer(_)))
        };
        for &listener in listeners
            .iter()
            .filter(|listener| !listening.contains(*listener))
        {
            let old = self.predecessor(listener).map(|old| &from[old]);
            if !(is_timer(&to[listener])
                && old.is_some_and(|old| is_timer(old) && old.parent == old_parent))
            {
                self.note(to, listener, "it starts to listen");
                let child = self.step.create(slot, listener)?;
                self.step.schedule_last(child, Action::Enter)?;
            }
        }
        Ok(())
    }

    /// What a waiting listener waits for, in a form that can be compared between programs.
    fn describe_listener(&mut self, slot: Slot) -> Outcome<Option<String>> {
        let is_waiting = self.step.arena.get(slot)?.is_waiting();
        let Some(listener) = self.step.node(slot)?.as_listener().filter(|_| is_waiting) else {
            return Ok(None);
        };
        Ok(Some(match &listener.trigger {
            Trigger::Timer(_) => "timer".to_owned(),
            Trigger::Escalation(_) | Trigger::Condition { .. } | Trigger::Change { .. } => {
                String::new()
            }
            Trigger::Signal(name) => format!("signal {name}"),
            Trigger::Message(name) => {
                let is_handler = self.step.handled_scope(slot)?.is_some();
                let keys = self.step.expected_keys(slot, listener, is_handler)?;
                let sources: Vec<_> = listener
                    .correlate
                    .iter()
                    .map(|correlation| correlation.key.expression.source())
                    .collect();
                format!("message {name} {keys:?} {sources:?}")
            }
        }))
    }

    pub(super) fn describe_listeners(&mut self) -> Outcome<Vec<(Slot, String)>> {
        let mut listening = Vec::new();
        for (slot, fate) in self.fates.clone() {
            if matches!(fate, Fate::Stays(_)) {
                listening.extend(
                    self.describe_listener(slot)?
                        .map(|description| (slot, description)),
                );
            }
        }
        Ok(listening)
    }

    /// Closes and opens again the waits for something else than before.
    pub(super) fn renew_listeners(&mut self, listening: Vec<(Slot, String)>) -> Outcome {
        for (slot, before) in listening.into_iter().rev() {
            let (node, description) = (
                self.step.arena.get(slot)?.record.node,
                self.describe_listener(slot),
            );
            if self
                .tolerate(node, description)?
                .flatten()
                .is_some_and(|now| now != before)
            {
                self.note(self.to, node, "it waits for something else now");
                self.step.begin_again(slot)?;
            }
        }
        Ok(())
    }
}
