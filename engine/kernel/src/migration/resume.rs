//! What comes next in each container of the new tree, and whether the instance can still get there.

use tabane_model::program::{Flow, LinkId, NodeId, NodeKind};

use super::outline::{Outline, Progress};
use super::{Migrator, Set, Table, written_id};
use crate::activation::{Frame, LinkState, Phase, Slot};
use crate::step::{Action, Outcome};

impl Migrator<'_> {
    pub(super) fn resume(&mut self, lock_queue: &[Slot]) -> Outcome {
        let (from, to) = (self.from, self.to);
        let old_links = (0..).map(LinkId).zip(&from.links);
        let old_links: Table<&str, LinkId> = old_links
            .map(|(id, link)| (self.renamed(&link.id), id))
            .collect();
        let tree = Outline::of(&mut self.step)?;
        let mut entering: Set<Slot> = lock_queue.iter().copied().collect();
        // Links without a value, each with its flow and whether an isolated scope was to give it one.
        let mut unsettled = Vec::new();
        for (&slot, activation) in &tree.members {
            let goes_on = activation.ending.is_none()
                && !activation.skipped
                && !activation.is_dead_path()
                && activation.stalled != Some(Action::Leave);
            let has_begun = activation.children.is_some() || activation.record.started_at.is_some();
            match (&to[activation.record.node].kind, &activation.frame) {
                _ if !has_begun && activation.stalled.is_none() => drop(entering.insert(slot)),
                (_, Frame::Watching { .. }) if activation.stalled.is_some() => {}
                (_, Frame::Dormant | Frame::Watching { .. }) => self.step.repeat_action(slot)?,
                (NodeKind::Sequence(steps), Frame::Block(_)) if !activation.is_dead_path() => {
                    self.resume_sequence(slot, steps)?
                }
                (NodeKind::Flow(flow), Frame::Block(_)) => {
                    self.move_links(slot, flow, &old_links, &mut unsettled)?;
                    self.resume_flow(slot, flow, goes_on, &tree)?;
                }
                (NodeKind::Graph(_), Frame::Graph(_)) if goes_on => self.resume_graph(slot)?,
                (NodeKind::ForEach(for_each), Frame::ForEach(frame)) if goes_on => {
                    let old = &from[self.old.members[&slot].record.node].kind;
                    if frame.completed > 0
                        && for_each.collect.is_some()
                        && matches!(old, NodeKind::ForEach(old) if old.collect.is_none())
                    {
                        self.refuse(
                            to,
                            activation.record.node,
                            "it now collects values, and some repetitions have ended already",
                        );
                    }
                    self.step.schedule_last(slot, Action::Advance)?;
                }
                (NodeKind::Scope(scope), Frame::Scope(frame)) if frame.phase == Phase::Running => {
                    self.arm(slot, &scope.on_event)?
                }
                (NodeKind::Pick(branches), _) if goes_on && self.is_undecided(slot)? => {
                    self.arm(slot, branches)?
                }
                _ => {}
            }
        }
        for &slot in &entering {
            let is_revived = self.step.arena.get(slot)?.is_revived();
            self.step.schedule_last(
                slot,
                if is_revived {
                    Action::Begin
                } else {
                    Action::Enter
                },
            )?;
        }
        let tree = Outline::of(&mut self.step)?;
        self.check_links(&tree, unsettled)?;
        self.take_lock(&tree, &entering)
    }

    /// Where the new node stood in the old instance, as seen from the new container `slot`.
    fn old_progress(&self, slot: Slot, node: NodeId) -> Option<Progress> {
        Some(
            self.old
                .progress(self.from, self.origins[&slot], self.predecessor(node)?),
        )
    }

    /// How many children of a sequence or a flow had a number and were waiting for their turn.
    fn reserved_numbers(&self, slot: Slot) -> usize {
        let old = self
            .old
            .members
            .get(&slot)
            .filter(|_| self.origins[&slot] == slot);
        match old.map(|old| (&old.frame, self.from[old.record.node].block_children())) {
            Some((Frame::Block(block), children)) => children.len() - block.next_child as usize,
            _ => 0,
        }
    }

    fn resume_sequence(&mut self, slot: Slot, steps: &[NodeId]) -> Outcome {
        let mut next = steps.len();
        if let Some(child) = self.step.arena.get(slot)?.children {
            let current = self.step.arena.get(child)?.record.node;
            next = steps.partition_point(|&step| step <= current);
        }
        let is_ending = self.step.arena.get(slot)?.ending.is_some();
        for (position, &step) in steps
            .iter()
            .enumerate()
            .filter(|&(position, _)| position + 1 != next && !is_ending)
        {
            match (
                position < next,
                self.old_progress(slot, self.to.shown(step)),
            ) {
                (true, None | Some(Progress::Ahead)) => self.note(
                    self.to,
                    step,
                    "it comes before the step that is under way, and is passed over",
                ),
                (false, Some(Progress::Behind)) => {
                    self.note(self.to, step, "its turn had come already, and comes again")
                }
                _ => {}
            }
        }
        if self.reserved_numbers(slot) != steps.len() - next {
            self.step.arena.block(slot)?.next_number =
                self.step.reserve_numbers(slot, steps.len() - next)?;
        }
        self.step.arena.block(slot)?.next_child = next as u32;
        Ok(())
    }

    /// Starts the branches of which nothing has had its turn.
    fn resume_flow(&mut self, slot: Slot, flow: &Flow, goes_on: bool, tree: &Outline) -> Outcome {
        let to = self.to;
        // Only a flow that was stopped at its start has branches that are still waiting for their turn.
        self.step.arena.block(slot)?.next_child =
            flow.branches
                .len()
                .saturating_sub(self.reserved_numbers(slot)) as u32;
        if tree.members[&slot].stalled == Some(Action::Advance) {
            self.refuse(
                to,
                tree.members[&slot].record.node,
                "it has not been able to start all its branches",
            );
        }
        for &branch in flow
            .branches
            .iter()
            .filter(|&&branch| goes_on && tree.child(slot, branch).is_none())
        {
            let leaves = (branch.0..to[branch].end.0)
                .map(NodeId)
                .filter(|&node| to[node].end.0 == node.0 + 1);
            let progress: Vec<_> = leaves
                .filter_map(|leaf| self.old_progress(slot, leaf))
                .collect();
            let is_past = self.old_progress(slot, to.shown(branch)) == Some(Progress::Behind);
            if !is_past && progress.iter().all(|&progress| progress == Progress::Ahead) {
                self.note(to, branch, "it starts now");
                let child = self.step.create(slot, branch)?;
                self.step.schedule_last(child, Action::Enter)?;
            } else if progress.contains(&Progress::Ahead) {
                self.refuse(to, branch, "some of this branch has had its turn and some has not, and none of it is under way");
            }
        }
        Ok(())
    }

    /// A link keeps its value if it has the same id and source.
    fn move_links(
        &mut self,
        slot: Slot,
        flow: &Flow,
        old_links: &Table<&str, LinkId>,
        unsettled: &mut Vec<(Slot, LinkId, bool)>,
    ) -> Outcome {
        let (from, to) = (self.from, self.to);
        let mut links = Vec::new();
        for link in flow.links.clone().map(LinkId) {
            let same_source = |&&old: &&LinkId| {
                self.renamed(written_id(from, from[old].from)) == written_id(to, to[link].from)
            };
            let old = old_links
                .get(&*to[link].id)
                .filter(same_source)
                .and_then(|&old| {
                    let mut above = self.old.upwards(self.origins[&slot]);
                    let (_, declaring) =
                        above.find(|(_, above)| above.record.node == from[old].flow)?;
                    match (&declaring.frame, &from[from[old].flow].kind) {
                        (Frame::Block(block), NodeKind::Flow(flow)) => {
                            Some((old, block.links.get((old.0 - flow.links.start) as usize)?))
                        }
                        _ => None,
                    }
                });
            let (value, held) = old.map_or((None, false), |(_, state)| (state.value, state.held));
            if value.is_none() {
                unsettled.push((
                    slot,
                    link,
                    old.is_some_and(|(old, _)| from[old].leaves_isolated.is_some()),
                ));
            }
            links.push(LinkState {
                value,
                held,
                waiters: Vec::new(),
            });
        }
        self.step.arena.block(slot)?.links = links.into();
        Ok(())
    }

    fn check_links(&mut self, tree: &Outline, unsettled: Vec<(Slot, LinkId, bool)>) -> Outcome {
        let to = self.to;
        for (flow, number, was_held) in unsettled {
            let link = &to[number];
            let progress = |node| tree.progress(to, flow, node);
            let source = link
                .leaves_isolated
                .filter(|_| was_held)
                .unwrap_or(link.from);
            match (progress(source), progress(link.to)) {
                (Progress::Behind, Progress::Ahead | Progress::Dead) => {
                    let (id, source) = (&link.id, written_id(to, link.from));
                    self.refuse(to, link.to, format!("it would wait for ever for the link {id}, since the turn of {source} has gone by"));
                }
                // The target is past the link, until an operator moves the instance back to it.
                (Progress::Behind, _) => self.step.link_state(flow, number)?.1.value = Some(true),
                _ => {}
            }
        }
        Ok(())
    }

    /// Gives the lock to the isolated scope that is running, which must not have to wait for another.
    fn take_lock(&mut self, tree: &Outline, waiting: &Set<Slot>) -> Outcome {
        for (&slot, activation) in &tree.members {
            let node = &self.to[activation.record.node];
            if !node.as_scope().is_some_and(|scope| scope.isolated)
                || activation.record.started_at.is_none()
                || waiting.contains(&slot)
            {
                continue;
            }
            let holder = *self.step.arena.state.lock.holder.get_or_insert(slot);
            if !tree.upwards(slot).any(|(above, _)| above == holder) {
                self.refuse(
                    self.to,
                    activation.record.node,
                    "it is isolated, and another isolated scope is running too",
                );
            }
            for &link in node
                .links
                .iter()
                .flat_map(|links| &links.before_lock)
                .filter(|_| !activation.is_revived())
            {
                if self.step.link_state(slot, link)?.1.value.is_none() {
                    let message = format!(
                        "it is isolated and running, and the link {} that enters it has no value yet",
                        self.to[link].id
                    );
                    self.refuse(self.to, activation.record.node, message);
                }
            }
        }
        Ok(())
    }
}
