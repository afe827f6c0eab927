//! What `compensate` refers to, and which scopes must be kept once they have completed.

use super::{Compiler, PerNode};
use crate::definition::Kind;
use crate::diagnostic::Quoted;
use crate::program::{NodeId, NodeKind};

impl Compiler<'_> {
    /// Returns the scopes that can be compensated.
    pub(super) fn resolve_compensation(&mut self) -> Vec<NodeId> {
        // Whether something may ask for a scope's compensation, or for that of all scopes inside it.
        let (mut asked, mut asks_all) = (self.per_node(false), self.per_node(false));
        for node in self.nodes() {
            if let Some(Kind::Compensate(compensate)) = self.source(node) {
                let named = compensate
                    .scope
                    .as_ref()
                    .and_then(|id| self.scope_around(node, id));
                let scope = named.unwrap_or_else(|| self.current_scope(node));
                asks_all[scope] |= compensate.target.is_none();
                let target = compensate.target.as_ref();
                let target =
                    target.and_then(|id| self.compensation_target(id, scope, node, &mut asked));
                self.node_mut(node).kind = NodeKind::Compensate {
                    scope,
                    target,
                    parallel: compensate.parallel,
                };
            }
        }
        let scopes: Vec<_> = self
            .nodes()
            .filter(|&node| self.program[node].as_scope().is_some())
            .collect();
        for &node in &scopes {
            asked[node] |= self.keeper(node).is_some_and(|keeper| asks_all[keeper]);
            asks_all[node] |= self.compensates_by_default(node, asked[node]);
            if !asked[node] && node != NodeId::ROOT && self.scope_at(node).on_compensate.is_some() {
                let at = self.facts[node].at.key("onCompensate");
                self.warn(at, "unreachable", "nothing can run this compensation handler")
                    .suggest("Add a `compensate`. A scope compensates by default only for faults that it has no handler for.");
            }
        }
        let mut holds_undo = self.per_node(false);
        let mut compensated = Vec::new();
        for &node in scopes.iter().rev() {
            if asked[node] && (holds_undo[node] || self.scope_at(node).on_compensate.is_some()) {
                self.scope_mut(node).can_be_compensated = true;
                compensated.push(node);
                if let Some(keeper) = self.keeper(node) {
                    holds_undo[keeper] = true;
                }
            }
        }
        compensated.reverse();
        compensated
    }

    /// The scope whose completed inner scopes a `compensate` undoes.
    fn current_scope(&self, node: NodeId) -> NodeId {
        let handler = self
            .upwards(node)
            .find(|&node| self.facts[node].role.follows_work());
        let owner = handler.and_then(|handler| self.program[handler].parent);
        let is_written = |&node: &NodeId| matches!(self.source(node), Some(Kind::Scope(_)));
        owner
            .or_else(|| self.upwards(node).find(is_written))
            .unwrap_or(NodeId::ROOT)
    }

    /// The scope that would remember this one once it has completed. Most handlers remember nothing.
    fn keeper(&self, node: NodeId) -> Option<NodeId> {
        let scope = self.facts[node].scope?;
        let mut between = self.upwards(node).take_while(|&node| node != scope);
        between
            .all(|node| !self.facts[node].role.follows_work())
            .then_some(scope)
    }

    fn compensates_by_default(&self, node: NodeId, is_asked: bool) -> bool {
        let scope = self.scope_at(node);
        let takes_any_fault = scope.on_fault.iter().any(|&handler| {
            matches!(&self.program[handler].kind, NodeKind::OnFault(handler) if handler.fault.is_none() && handler.takes.is_none())
        });
        let on_termination = scope.on_terminate.is_none() && node != NodeId::ROOT;
        let on_compensation = is_asked && scope.on_compensate.is_none();
        on_compensation || scope.default_compensation && (!takes_any_fault || on_termination)
    }

    /// Marks the target as `asked`, and the hidden scopes on the way to it.
    fn compensation_target(
        &mut self,
        id: &str,
        scope: NodeId,
        node: NodeId,
        asked: &mut PerNode<bool>,
    ) -> Option<NodeId> {
        let at = self.facts[node].at.key("target");
        let target = self.reference(id, scope, at)?;
        if self.program[target].as_scope().is_none() {
            self.error(
                at,
                "invalid-target",
                &format!("{} has nothing to undo", Quoted(id)),
            )
            .suggest("Name a scope, or an activity with `onCompensate`.");
            return None;
        }
        let mut inner = target;
        loop {
            asked[inner] = true;
            match self.keeper(inner) {
                Some(keeper) if keeper == scope => return Some(target),
                Some(keeper) if self.program[keeper].hidden => inner = keeper,
                _ => break,
            }
        }
        let message = format!(
            "{} is not directly inside the scope {}",
            Quoted(id),
            self.label(scope)
        );
        self.error(at, "invalid-target", &message)
            .suggest("Name a part of that scope's own work, with no other scope in between.");
        None
    }
}
