//! The tokens that wait at the joins of a graph.

use tabane_model::program::{EdgeId, NodeId, NodeKind};

use super::{Migrator, Set, written_id};
use crate::activation::Slot;
use crate::activities::joined_edges;
use crate::arena::List;
use crate::repair::with_handlers;
use crate::step::{Action, Halt, Outcome};

impl Migrator<'_> {
    /// Sends each waiting token along its edge again, to wherever that leads now.
    pub(super) fn resume_graph(&mut self, slot: Slot) -> Outcome {
        let (from, to) = (self.from, self.to);
        let graph = self.step.arena.get(slot)?.record.node;
        for join in std::mem::take(self.step.arena.joins(slot)?) {
            let NodeKind::Gateway { incoming, .. } = &from[join.gateway].kind else {
                return Err(Halt::Corrupt);
            };
            if !join.fired_by.is_empty() {
                self.refuse(
                    from,
                    join.gateway,
                    "it has fired, and waits for its other tokens",
                );
            }
            for (&old, count) in incoming
                .iter()
                .zip(join.tokens)
                .filter(|&(_, count)| count > 0)
            {
                let Some(edge) = self
                    .successor_of_edge(old)
                    .filter(|&edge| to[to[edge].to].parent == Some(graph))
                else {
                    let message = format!(
                        "a token waits on the edge {}, which the new version lacks",
                        from[old].id
                    );
                    self.refuse(from, join.gateway, message);
                    continue;
                };
                for _ in 0..count {
                    if self.step.deliver_token(slot, edge, 0)? {
                        self.note(to, to[edge].to, "it starts now");
                    }
                }
            }
        }
        // A deadlock is looked at afresh.
        if self.step.arena.get(slot)?.stalled == Some(Action::Advance) {
            return self.step.begin_again(slot);
        }
        self.check_joins(slot, graph)
    }

    /// The edge from the same place that has the same id, or else the same end.
    fn successor_of_edge(&self, old: EdgeId) -> Option<EdgeId> {
        let (from, to) = (self.from, self.to);
        let source = to.find(self.renamed(written_id(from, from[old].from)))?;
        let edges = to[with_handlers(to, source)].edges.iter().copied();
        (edges
            .clone()
            .find(|&edge| *to[edge].id == *self.renamed(&from[old].id)))
        .or_else(|| {
            edges
                .clone()
                .find(|&edge| Some(to[edge].to) == self.successor(from[old].to))
        })
    }

    /// Refuses a join that tokens have reached or will, and that has a new edge which none can reach.
    fn check_joins(&mut self, slot: Slot, graph: NodeId) -> Outcome {
        let (from, to) = (self.from, self.to);
        let (mut reached, mut supplied) = (Set::default(), Set::default());
        for child in self.step.arena.list(slot, List::Children)? {
            reached.insert(self.step.arena.get(child)?.record.node);
        }
        for join in self.step.arena.joins(slot)?.iter() {
            reached.insert(join.gateway);
            let edges = joined_edges(&to[join.gateway].kind)
                .iter()
                .zip(&join.tokens);
            supplied.extend(
                edges
                    .filter(|&(_, &count)| count > 0)
                    .map(|(edge, _)| edge.0),
            );
        }
        let mut position = 0;
        while let Some(&node) = reached.get_index(position) {
            for edge in to.exits(node) {
                supplied.insert(edge.0);
                reached.insert(to[edge].to);
            }
            position += 1;
        }
        for gateway in to.children(graph).filter(|node| reached.contains(node)) {
            let known = self
                .predecessor(gateway)
                .map_or(&[][..], |old| joined_edges(&from[old].kind));
            supplied.extend(
                known
                    .iter()
                    .filter_map(|&old| Some(self.successor_of_edge(old)?.0)),
            );
            for &edge in joined_edges(&to[gateway].kind)
                .iter()
                .filter(|edge| !supplied.contains(&edge.0))
            {
                self.refuse(
                    to,
                    gateway,
                    format!(
                        "it would wait for ever for a token on the edge {}",
                        to[edge].id
                    ),
                );
            }
        }
        Ok(())
    }
}
