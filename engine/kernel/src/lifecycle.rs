//! The protocol that all activities share: a container starts children and hears them end.
//!
//! ```text
//! Unexecution ─Enter─▶ Begin ─▶ Executing ⇄ Awaiting ─Finish/Advance─▶ Leave ─▶ Completed
//!      │ false join, or not chosen            │ a fault passes through ─▶ Faulted
//!      ▼                                      │ stopped from above ─────▶ Canceled
//! Unomission ─links settled─▶ Omitted
//! ```

use tabane_model::Program;
use tabane_model::program::{ForEach, Node, NodeId, NodeKind};

use crate::activation::{Activation, Cell, Frame, Phase, ScopeFrame, Slot};
use crate::arena::List;
use crate::effect::{Effect, Wait};
use crate::event::{ActivityRecord, Event};
use crate::state::{ActivityState, InstanceState};
use crate::step::{Action, Outcome, Step};

impl Step<'_> {
    pub(crate) fn create_root(&mut self) -> Outcome<Slot> {
        self.arena.state.last_number = 1;
        let record = ActivityRecord::unstarted(NodeId::ROOT, 1);
        self.arena.insert(Activation::new(
            record,
            initial_frame(self.program, NodeId::ROOT),
        ))
    }

    /// Takes `count` consecutive numbers for children of `parent`, and returns the first.
    pub(crate) fn reserve_numbers(&mut self, parent: Slot, count: usize) -> Outcome<u64> {
        let first = self.arena.state.last_number + 1;
        if count == 0 {
            return Ok(first);
        }
        self.arena.state.last_number += count as u64;
        self.count_as_children(parent, first, self.arena.state.last_number)?;
        Ok(first)
    }

    #[inline]
    pub(crate) fn count_as_children(&mut self, parent: Slot, first: u64, last: u64) -> Outcome {
        let mut current = Some(parent);
        while let Some(slot) = current {
            let Activation {
                record,
                hidden,
                parent,
                ..
            } = self.arena.at(slot)?;
            (record.first_child, record.last_child) = if record.first_child == record.number {
                (first, last)
            } else {
                (record.first_child.min(first), record.last_child.max(last))
            };
            // A dead path has left the parent that history shows for it.
            current = parent.filter(|_| *hidden && record.state != ActivityState::Unomission);
        }
        Ok(())
    }

    /// Creates a child, which does nothing until it is scheduled.
    pub(crate) fn create(&mut self, parent: Slot, node: NodeId) -> Outcome<Slot> {
        let wrapper = self.node(parent)?;
        // A wrapper shares its number with what it wraps, so history shows no trace of it.
        let number = match wrapper.as_scope() {
            Some(scope)
                if wrapper.hidden
                    && scope.body == node
                    && self.arena.scope(parent)?.phase == Phase::Starting =>
            {
                self.arena.get(parent)?.record.number
            }
            _ => self.reserve_numbers(parent, 1)?,
        };
        self.create_numbered(parent, node, number)
    }

    pub(crate) fn create_numbered(
        &mut self,
        parent: Slot,
        node: NodeId,
        number: u64,
    ) -> Outcome<Slot> {
        let program = self.program;
        let above = self.arena.at(parent)?;
        let mut child = Activation::new(
            child_record(program, above, node, number),
            initial_frame(program, node),
        );
        child.hidden = program[node].hidden;
        child.scope = if matches!(above.frame, Frame::Scope(_)) {
            Some(parent)
        } else {
            above.scope
        };
        child.destination = above
            .destination
            .take_if(|destination| program.contains(node, *destination));
        if above.is_dead_path() {
            child.record.state = ActivityState::Unomission;
        }
        let slot = self.arena.insert(child)?;
        self.arena.link(parent, List::Children, None, slot)?;
        Ok(slot)
    }

    /// Creates a child and runs it next.
    pub(crate) fn spawn(&mut self, parent: Slot, node: NodeId) -> Outcome<Slot> {
        let child = self.create(parent, node)?;
        self.schedule_next(child, Action::Enter)?;
        Ok(child)
    }

    /// Runs new children next, in the order given.
    pub(crate) fn spawn_all(&mut self, parent: Slot, nodes: &[NodeId]) -> Outcome {
        let children: Vec<Slot> = nodes
            .iter()
            .map(|&node| self.create(parent, node))
            .collect::<Outcome<_>>()?;
        children
            .into_iter()
            .rev()
            .try_for_each(|child| self.schedule_next(child, Action::Enter))
    }

    /// Records the end of a child that was never created.
    pub(crate) fn record_unstarted(
        &mut self,
        parent: Slot,
        node: NodeId,
        number: u64,
        state: ActivityState,
    ) -> Outcome {
        let node = self.program.shown(node);
        if self.is_recording() && !self.program[node].hidden {
            let record = child_record(self.program, self.arena.get(parent)?, node, number);
            self.note(Event::Activity(ActivityRecord { state, ..record }));
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn set_state(&mut self, slot: Slot, state: ActivityState) -> Outcome {
        let now = self.now;
        let record = &mut self.arena.at(slot)?.record;
        if record.state == state {
            return Ok(());
        }
        record.state = state;
        if matches!(state, ActivityState::Executing | ActivityState::Awaiting) {
            record.started_at.get_or_insert(now);
        }
        self.record(slot)
    }

    #[inline]
    pub(crate) fn record(&mut self, slot: Slot) -> Outcome {
        if self.is_recording()
            && let Some(record) = shown_record(self.program, self.arena.get(slot)?)
        {
            self.note(Event::Activity(record));
        }
        Ok(())
    }

    pub(crate) fn open_wait(
        &mut self,
        slot: Slot,
        state: ActivityState,
        frame: Frame,
        wait: Wait,
    ) -> Outcome {
        self.arena.at(slot)?.frame = frame;
        self.set_state(slot, state)?;
        self.announce(slot, wait)
    }

    /// Withdraws the activation's wait or incident, if it has one.
    pub(crate) fn close_wait(&mut self, slot: Slot) -> Outcome {
        let activation = self.arena.at(slot)?;
        let was_waiting = activation.is_waiting();
        if was_waiting || matches!(activation.frame, Frame::Dormant | Frame::Watching { .. }) {
            activation.frame = Frame::Plain;
        }
        if activation.stalled.take().is_some() || was_waiting {
            let number = activation.record.number;
            self.emit(Effect::Close { number });
        }
        Ok(())
    }

    /// Withdraws a wait or an incident, and runs again the action that led to it.
    pub(crate) fn begin_again(&mut self, slot: Slot) -> Outcome {
        let handle = self.arena.handle(slot)?;
        self.emit(Effect::Close {
            number: handle.number,
        });
        self.repeat_action(slot)
    }

    /// The same, where the host has no wait or incident to withdraw.
    pub(crate) fn repeat_action(&mut self, slot: Slot) -> Outcome {
        let activation = self.arena.at(slot)?;
        match activation.frame {
            Frame::Waiting | Frame::Listening(_) => activation.frame = Frame::Reopening(None),
            Frame::Timer(alarm) => activation.frame = Frame::Reopening(Some(alarm)),
            Frame::Dormant => activation.frame = Frame::Plain,
            _ => {}
        }
        let action = activation.stalled.take().unwrap_or(Action::Begin);
        self.schedule_last(slot, action)
    }

    pub(crate) fn leave(&mut self, slot: Slot) -> Outcome {
        if self.arena.get(slot)?.is_dead_path() {
            return self.leave_dead_path(slot);
        }
        let node = self.node(slot)?;
        if has_more_to_settle(self.program, node) {
            let links = self.evaluate_outgoing_links(slot, node)?;
            let tokens = self.choose_edges(slot, node)?;
            let repetition = repeating(self.program, node)
                .map(|for_each| self.evaluate_repetition(slot, for_each))
                .transpose()?;

            self.settle_outgoing_links(slot, node, &links)?;
            self.send_tokens(slot, tokens)?;
            if let Some(repetition) = repetition {
                self.count_repetition(slot, repetition)?;
            }
        }
        let state = self.arena.get(slot)?.outcome();
        self.end(slot, state)
    }

    /// Ends an activation that has no children left, and tells its parent.
    pub(crate) fn end(&mut self, slot: Slot, state: ActivityState) -> Outcome {
        self.close_activation(slot, state)?;
        if slot == Slot::ROOT {
            let faulted = state == ActivityState::Faulted;
            return self.end_instance(if faulted {
                InstanceState::Faulted
            } else {
                InstanceState::Completed
            });
        }
        // A scope that is revived for compensation is hidden, since it has completed before.
        let activation = self.arena.get(slot)?;
        let (node, is_shown) = (activation.record.node, !activation.hidden);
        if self.program[node].origin.is_some() && is_shown && state == ActivityState::Completed {
            self.note_completed(node);
        }
        let parent = self.arena.unlink(slot, List::Children)?;
        self.retire(slot, node, state)?;
        self.child_ended(parent, node)
    }

    pub(crate) fn note_completed(&mut self, node: NodeId) {
        let Node { id, hidden, .. } = &self.program[node];
        if !hidden && !id.contains('/') {
            let ends = &mut self.arena.state.ends;
            ends.get_or_insert_with(|| [id.clone(), id.clone()])[1] = id.clone();
        }
    }

    /// Gives up what the activation holds, and records its last state.
    #[inline]
    pub(crate) fn close_activation(&mut self, slot: Slot, state: ActivityState) -> Outcome {
        match self.arena.get(slot)?.frame {
            Frame::Block(_) => self.drop_unstarted_children(slot, ActivityState::Canceled)?,
            Frame::Scope(_) => {
                self.release_keys(slot)?;
                self.release_lock(slot)?;
                if !self.arena.state.requests.is_empty() {
                    self.close_exchanges(slot)?;
                }
            }
            _ => {}
        }
        self.set_state(slot, state)
    }

    #[inline]
    pub(crate) fn child_ended(&mut self, parent: Slot, child: NodeId) -> Outcome {
        match &self.node(parent)?.kind {
            NodeKind::While(_) | NodeKind::ForEach(_) => {
                return self.schedule_last(parent, Action::Advance);
            }
            NodeKind::Scope(scope) if scope.body == child => self.body_ended(parent, scope)?,
            _ => {}
        }
        self.schedule_next(parent, Action::Advance)
    }

    pub(crate) fn end_instance(&mut self, status: InstanceState) -> Outcome {
        for snapshot in self.arena.list(Slot::ROOT, List::Kept)? {
            self.arena.remove(snapshot)?;
        }
        self.arena.at(Slot::ROOT)?.kept = None;
        self.arena.shrink_to_root();

        let state = &mut *self.arena.state;
        state.status = status;
        state.agenda.clear();
        state.pending.clear();
        state.lock = Default::default();

        for request in std::mem::take(&mut state.requests) {
            self.emit(request.refusal(self.arena.state.fault_for_senders()));
        }
        Ok(())
    }
}

/// The `forEach` whose body a node is.
#[inline]
fn repeating<'a>(program: &'a Program, node: &Node) -> Option<&'a ForEach> {
    match &program[node.parent?].kind {
        NodeKind::ForEach(for_each) => Some(for_each),
        _ => None,
    }
}

/// Whether links, edges or a `forEach` have expressions to evaluate as a node ends.
#[inline]
pub(crate) fn has_more_to_settle(program: &Program, node: &Node) -> bool {
    node.links.is_some() || !node.edges.is_empty() || repeating(program, node).is_some()
}

pub(crate) fn initial_frame(program: &Program, node: NodeId) -> Frame {
    let Some(scope) = program[node].as_scope() else {
        return Frame::Plain;
    };
    Frame::Scope(Box::new(ScopeFrame {
        declared: vec![Cell::default(); scope.variables.len()].into(),
        keys: vec![None; scope.correlation_sets.len()].into(),
        ..ScopeFrame::default()
    }))
}

#[inline]
pub(crate) fn child_record(
    program: &Program,
    parent: &Activation,
    node: NodeId,
    number: u64,
) -> ActivityRecord {
    let above = &parent.record;
    let parent_node = &program[above.node];
    ActivityRecord {
        parent: parent.number_as_parent(),
        scope: match parent_node.kind {
            NodeKind::Scope(_) if !parent_node.hidden => above.number,
            _ => above.scope,
        },
        repeat: match parent_node.kind {
            NodeKind::While(_) | NodeKind::ForEach(_) => number,
            _ => above.repeat,
        },
        ..ActivityRecord::unstarted(node, number)
    }
}

#[inline]
pub(crate) fn stands_for_its_body(wrapper: &Activation) -> bool {
    matches!(&wrapper.frame, Frame::Scope(scope) if scope.phase == Phase::Starting)
}

/// The record that history shows for an activation. Until it has started, a wrapper stands for what it wraps.
#[inline]
pub(crate) fn shown_record(program: &Program, activation: &Activation) -> Option<ActivityRecord> {
    if !activation.hidden {
        return Some(activation.record);
    }
    let node = program.shown(activation.record.node);
    (stands_for_its_body(activation) && !program[node].hidden).then_some(ActivityRecord {
        node,
        ..activation.record
    })
}
