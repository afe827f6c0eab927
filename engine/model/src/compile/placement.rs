//! Activities that are allowed only in certain places.

use super::{Compiler, Role};
use crate::definition::Kind;
use crate::diagnostic::Quoted;
use crate::program::{NodeId, NodeKind};

impl Compiler<'_> {
    pub(super) fn check_placement(&mut self) {
        for node in self.nodes() {
            match &self.program[node].kind {
                NodeKind::Gateway { .. } => self.check_gateway(node),
                NodeKind::Rethrow { .. } => self.resolve_rethrow(node),
                NodeKind::Break { .. } => self.resolve_break(node),
                NodeKind::Scope(scope) if scope.isolated => self.check_isolated(node),
                _ => {}
            }
        }
    }

    fn check_gateway(&mut self, node: NodeId) {
        let (at, outer) = (self.facts[node].at, self.facts[node].outer);
        let parent = self.program[outer]
            .parent
            .map(|parent| &self.program[parent].kind);
        if !matches!(parent, Some(NodeKind::Graph(_))) {
            self.error(
                at,
                "misplaced-gateway",
                "a gateway must be a node of a graph",
            )
            .suggest("Elsewhere, use a `switch` or a `flow`.");
        } else if outer != node {
            self.error(at, "misplaced-gateway", "a gateway cannot have handlers")
                .suggest("Put them on the graph, or on another node.");
        }
    }

    fn resolve_rethrow(&mut self, node: NodeId) {
        let handler = self
            .upwards(node)
            .find(|&node| self.facts[node].role == Role::OnFault);
        match handler.and_then(|handler| self.program[handler].parent) {
            Some(scope) => self.node_mut(node).kind = NodeKind::Rethrow { scope },
            None => {
                let message = "a rethrow must be inside a fault handler";
                self.error(self.facts[node].at, "misplaced-rethrow", message)
                    .suggest("Move it into `onFault`, or use `throw`.");
            }
        }
    }

    fn resolve_break(&mut self, node: NodeId) {
        if let Some(Kind::Break(source)) = self.source(node)
            && let Some(id) = &source.scope
        {
            let scope = self.scope_around(node, id).unwrap_or(NodeId::ROOT);
            self.node_mut(node).kind = NodeKind::Break { scope };
        }
    }

    /// The scope that an activity's `scope` names.
    pub(super) fn scope_around(&mut self, node: NodeId, id: &str) -> Option<NodeId> {
        let is_named = |&outer: &NodeId| *self.program[outer].id == *id;
        let found = self.program.ancestors(node).find(is_named);
        let found = found.filter(|&outer| self.program[outer].as_scope().is_some());
        let found = found.or((*self.program.id == *id).then_some(NodeId::ROOT));
        if found.is_none() {
            let message = format!("{} is not a scope around this activity", Quoted(id));
            self.error(self.facts[node].at.key("scope"), "invalid-target", &message)
                .suggest("Give the id of such a scope, or of the process.");
        }
        found
    }

    fn check_isolated(&mut self, node: NodeId) {
        let around = self
            .program
            .ancestors(node)
            .find(|&outer| self.is_isolated(outer));
        if let Some(around) = around {
            let message = format!(
                "it lies inside {}, which is isolated already",
                self.label(around)
            );
            self.error(
                self.facts[node].at.key("isolated"),
                "nested-isolation",
                &message,
            )
            .suggest("Remove `isolated` from one of them.");
        }
    }

    pub(super) fn is_isolated(&self, node: NodeId) -> bool {
        self.program[node]
            .as_scope()
            .is_some_and(|scope| scope.isolated)
    }
}
