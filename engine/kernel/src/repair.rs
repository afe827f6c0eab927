//! What an operator can do to a running instance.

use tabane_model::Program;
use tabane_model::program::{NodeId, NodeKind};

use crate::activation::{Alarm, Frame, Handle, Phase, Slot};
use crate::arena::List;
use crate::state::ActivityState;
use crate::step::{Action, Halt, Outcome, Step};

impl Step<'_> {
    pub(crate) fn retry(&mut self, handle: Handle) -> Outcome {
        let slot = self.resolve(handle)?;
        let activation = self.arena.at(slot)?;
        if !activation.is_open() {
            return Err(Halt::Stale);
        }
        match activation.frame.clone() {
            // A timer's first time is worked out afresh. Later ones follow from it, and are counted.
            Frame::Timer(Alarm { fired: 0, .. }) => activation.frame = Frame::Waiting,
            // A fault that nothing takes would only stop it again, so the work is asked for once more.
            Frame::Answered(answer) => {
                if let Err(fault) = *answer
                    && !matches!(self.node(slot)?.kind, NodeKind::OnEvent(_))
                    && !self.would_be_taken(slot, &fault)?
                {
                    let activation = self.arena.at(slot)?;
                    (activation.frame, activation.stalled) = (Frame::Waiting, None);
                }
            }
            _ => {}
        }
        self.begin_again(slot)
    }

    pub(crate) fn reopen(&mut self) -> Outcome {
        for slot in self.arena.subtree(Slot::ROOT)? {
            if self.arena.get(slot)?.is_open() {
                self.repeat_action(slot)?;
            }
            if matches!(self.arena.get(slot)?.frame, Frame::Scope(_)) {
                for (set, key) in self.claimed_keys(slot)? {
                    self.claim_again(slot, set, key)?;
                }
            }
        }
        Ok(())
    }

    /// An activity that an operator may take hold of: one whose ending has not been decided yet.
    fn resolve_undecided(&mut self, handle: Handle) -> Outcome<Slot> {
        let slot = self.resolve(handle)?;
        let activation = self.arena.get(slot)?;
        if activation.ending.is_some() || activation.is_dead_path() || activation.is_revived() {
            return Err(Halt::failure("the activity is already ending"));
        }
        Ok(slot)
    }

    pub(crate) fn skip(&mut self, handle: Handle) -> Outcome {
        let slot = self.resolve_undecided(handle)?;
        // The process itself stops at its end only for want of replies.
        if slot == Slot::ROOT && self.arena.get(slot)?.stalled == Some(Action::Advance) {
            for request in std::mem::take(&mut self.arena.state.requests) {
                let fault = request.missing_reply();
                self.emit(request.refusal(fault));
            }
            return self.begin_again(slot);
        }
        // Whoever gave the answer has been told that it counts.
        let activation = self.arena.get(slot)?;
        if matches!(activation.frame, Frame::Answered(_)) && activation.stalled.is_none() {
            return Err(Halt::Stale);
        }
        let is_listening = matches!(self.node(slot)?.kind, NodeKind::OnEvent(_))
            && self.arena.get(slot)?.record.state != ActivityState::Executing;
        if slot == Slot::ROOT || is_listening {
            return Err(Halt::failure(
                "neither the process itself nor a handler whose event has not come can be skipped",
            ));
        }
        self.discard_children(slot)?;
        self.close_wait(slot)?;
        let activation = self.arena.at(slot)?;
        activation.skipped = true;
        activation.stop_scope();
        self.schedule_next(slot, Action::Leave)
    }

    /// Finds the innermost container of both places, drops its child on the way to `from`, and starts its
    /// child on the way to `to`. Containers on that way hand the destination down.
    pub(crate) fn move_to(&mut self, from: Handle, to: NodeId) -> Outcome {
        let program = self.program;
        if to.0 as usize >= program.nodes.len() {
            return Err(Halt::failure("the definition has no such activity"));
        }
        let to = with_handlers(program, to);

        let mut leaving = self.resolve_undecided(from)?;
        let (container, entering) = loop {
            let parent = self.arena.get(leaving)?.parent.ok_or_else(|| {
                Halt::failure("an instance cannot move to or from the process itself")
            })?;
            let handle = self.arena.handle(parent)?;
            self.resolve_undecided(handle)?;
            if let Some(child) = program.child_towards(self.arena.get(parent)?.record.node, to) {
                break (parent, child);
            }
            leaving = parent;
        };
        let left = self.arena.get(leaving)?.record.node;
        self.check_move(container, left, entering, to)?;

        self.discard_children(leaving)?;
        self.discard(leaving)?;
        self.close_wait(container)?;
        self.arena.at(container)?.destination = Some(to);
        match &self.node(container)?.kind {
            NodeKind::Sequence(steps) => {
                let first = steps
                    .binary_search(&left.min(entering))
                    .map_err(|_| Halt::Corrupt)?;
                // A step that is left for a later one has links to settle, which omitting it does.
                let first = first + usize::from(left < entering && program[left].links.is_none());
                self.drop_unstarted_children(container, ActivityState::Canceled)?;
                let next_number = self.reserve_numbers(container, steps.len() - first)?;
                let block = self.arena.block(container)?;
                (block.next_child, block.next_number) = (first as u32, next_number);
                self.schedule_next(container, Action::Advance)
            }
            NodeKind::Scope(scope) if left != entering => {
                let frame = self.arena.scope_mut(container)?;
                (frame.fault, frame.diverted) = (None, false);
                self.start_body(container, scope)
            }
            _ => {
                if left != entering && program[left].links.is_some() {
                    let number = self.reserve_numbers(container, 1)?;
                    self.omit(container, left, number)?;
                }
                // A join may have been waiting for the token that has gone.
                if matches!(self.arena.get(container)?.frame, Frame::Graph(_)) {
                    self.schedule_last(container, Action::Advance)?;
                }
                self.spawn(container, entering).map(drop)
            }
        }
    }

    fn check_move(
        &mut self,
        container: Slot,
        left: NodeId,
        entering: NodeId,
        to: NodeId,
    ) -> Outcome {
        let program = self.program;
        let refuse = |reason: &str| {
            Err(Halt::failure(format!(
                "the instance cannot move to {}: {reason}",
                program[program.shown(to)].id
            )))
        };
        let container_node = self.arena.get(container)?.record.node;
        match &program[container_node].kind {
            NodeKind::Sequence(_)
            | NodeKind::Switch(_)
            | NodeKind::While(_)
            | NodeKind::Graph(_) => {}
            NodeKind::Flow(_) if left != entering => {
                return refuse("it is in another parallel branch");
            }
            NodeKind::Flow(_) => {}
            NodeKind::Scope(scope) if left != entering => {
                let replaced_body = matches!(
                    self.arena.scope(container)?.phase,
                    Phase::Handling | Phase::Interrupted
                );
                let is_only_child = self.arena.list(container, List::Children)?.len() == 1;
                if entering != scope.body || !replaced_body || !is_only_child {
                    return refuse(
                        "only a handler that has replaced its scope's work can be left for that work",
                    );
                }
            }
            NodeKind::Scope(scope) if entering == scope.body => {}
            NodeKind::OnFault(handler) if handler.body.variable.is_none() => {}
            NodeKind::OnEvent(listener) if listener.body.variable.is_none() => {}
            _ => return refuse("a repetition or a handler cannot be started by hand"),
        }
        let mut inner = to;
        for outer in program
            .ancestors(to)
            .take_while(|&outer| outer != container_node)
        {
            match &program[outer].kind {
                NodeKind::Scope(scope) if scope.body == inner => {}
                NodeKind::Sequence(_)
                | NodeKind::Switch(_)
                | NodeKind::While(_)
                | NodeKind::Flow(_)
                | NodeKind::Graph(_) => {}
                _ => {
                    return refuse(&format!(
                        "it is inside {}, which has to start by itself",
                        program[program.shown(outer)].id
                    ));
                }
            }
            inner = outer;
        }
        Ok(())
    }

    /// The child of this container that leads to where an operator has moved the instance.
    #[inline]
    pub(crate) fn child_on_the_way(&mut self, slot: Slot) -> Outcome<Option<NodeId>> {
        let activation = self.arena.get(slot)?;
        let destination = activation
            .destination
            .filter(|_| !activation.is_dead_path());
        Ok(destination.and_then(|inner| self.program.child_towards(activation.record.node, inner)))
    }
}

/// The wrapper that holds an activity's handlers, links and edges, or else the activity itself.
pub(crate) fn with_handlers(program: &Program, node: NodeId) -> NodeId {
    let wraps = |&outer: &NodeId| {
        program[outer].id.ends_with("#handlers")
            && program[outer]
                .as_scope()
                .is_some_and(|scope| scope.body == node)
    };
    program[node].parent.filter(wraps).unwrap_or(node)
}
