//! An instance that joins a batch with `merge` ends at once, so it must have nothing else going on.

use super::digraph::Digraph;
use super::{Compiler, PerNode, Role};
use crate::definition::{GatewayType, HistoryLevel};
use crate::program::{NodeId, NodeKind};

impl Compiler<'_> {
    pub(super) fn check_merges(&mut self, moves: &Digraph) {
        let merges: Vec<_> = self.nodes().filter(|&node| self.merges(node)).collect();
        if merges.is_empty() {
            return;
        }
        let hazards = self.hazards(moves);
        let may_owe_reply = self.may_owe_reply(moves);
        for node in merges {
            // The activity's own handlers start with it, so a joiner ends before they can run.
            let hazard = self.upwards(node).find_map(|inner| {
                let is_wrapped = inner == node && self.facts[node].outer != node;
                Some((inner, hazards[inner].filter(|_| !is_wrapped)?))
            });
            let (problem, advice) = if let Some((inner, hazard)) = hazard {
                let parent = self.program[inner].parent.unwrap_or(inner);
                let advice =
                    "Remove `merge`, or move the activity to where nothing else can be going on.";
                (format!("{hazard} {}", self.label(parent)), advice)
            } else if may_owe_reply[node] {
                (
                    "where a reply may be outstanding".to_owned(),
                    "Reply before this activity, or remove `merge`.",
                )
            } else if self.program.history == HistoryLevel::None {
                (
                    "with `history: none`".to_owned(),
                    "Keep history, which holds the data of those that joined.",
                )
            } else {
                continue;
            };
            let at = self.facts[node].at.key("batch").key("merge");
            self.error(
                at,
                "invalid-merge",
                &format!("`merge` is not possible {problem}"),
            )
            .suggest(advice);
        }
    }

    fn merges(&self, node: NodeId) -> bool {
        let batch = match &self.program[node].kind {
            NodeKind::Task(task) => &task.batch,
            NodeKind::Invoke(invoke) => &invoke.batch,
            _ => &None,
        };
        batch.as_ref().is_some_and(|batch| batch.merge)
    }

    /// For each node, what about its place in its parent rules out a merge inside it.
    fn hazards(&self, moves: &Digraph) -> PerNode<Option<&'static str>> {
        let components = moves.components();
        let mut hazards = self.per_node(None);
        for (id, node) in self.program.iter() {
            let children = || self.program.children(id);
            let common = match &node.kind {
                NodeKind::Flow(_) => Some("in the parallel branches of"),
                NodeKind::Graph(graph)
                    if graph.start.len() > 1 || children().any(|child| self.splits(child)) =>
                {
                    Some("in the parallel paths of")
                }
                NodeKind::While(_) | NodeKind::ForEach(_) => Some("in the loop"),
                NodeKind::Scope(_) if self.side_handlers(id).next().is_some() => {
                    Some("beside a non-interrupting handler of")
                }
                _ => None,
            };
            for child in children() {
                let component = components[child.0 as usize];
                hazards[child] = if self.facts[child].role != Role::Child {
                    Some("in a handler of")
                } else if moves
                    .successors(child.0)
                    .any(|next| components[next as usize] == component)
                {
                    Some("on a cycle of")
                } else {
                    common
                };
            }
        }
        hazards
    }

    /// The handlers of a node that start work beside its own.
    fn side_handlers(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let handlers = self.program[node]
            .as_scope()
            .into_iter()
            .flat_map(|scope| &scope.on_event);
        handlers.copied().filter(|&handler| {
            let handler = &self.program[handler];
            handler.as_listener().is_some_and(|listener| {
                !listener.interrupting
                    && (listener.body.node.is_some() || !handler.edges.is_empty())
            })
        })
    }

    /// Whether one token at this node of a graph can become several.
    fn splits(&self, node: NodeId) -> bool {
        let forks = |source: NodeId| {
            let edges = self.program[source].edges.iter();
            edges
                .filter(|&&edge| !self.program[edge].default)
                .nth(1)
                .is_some()
        };
        match self.program[node].kind {
            NodeKind::Gateway {
                gateway_type: GatewayType::Exclusive | GatewayType::Event,
                ..
            } => false,
            NodeKind::Scope(_) => {
                forks(node)
                    || self.program.children(node).any(forks)
                    || self
                        .side_handlers(node)
                        .any(|handler| !self.program[handler].edges.is_empty())
            }
            _ => forks(node),
        }
    }
}
