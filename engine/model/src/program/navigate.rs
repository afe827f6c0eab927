//! Ways around the compiled tree that running an instance needs.

use tabane_expr::{Text, Value};

use super::{EdgeId, Listener, Node, NodeId, NodeKind, Program, Scope, Timer, Trigger};

impl Program {
    /// The activity that a hidden scope is wrapped around, or the node itself.
    #[inline]
    pub fn shown(&self, mut node: NodeId) -> NodeId {
        while self[node].hidden
            && let Some(scope) = self[node].as_scope()
        {
            node = scope.body;
        }
        node
    }

    /// A node and all inside it.
    pub fn subtree(&self, top: NodeId) -> &[Node] {
        &self.nodes[top.0 as usize..self[top].end.0 as usize]
    }

    /// The edges by which a token can leave a node of a graph: its own, and those of its handlers.
    pub fn exits(&self, node: NodeId) -> impl Iterator<Item = EdgeId> {
        let handlers = self[node].as_scope().into_iter();
        let handlers = handlers.flat_map(|scope| scope.on_fault.iter().chain(&scope.on_event));
        let sources = std::iter::once(node).chain(handlers.copied());
        sources.flat_map(|source| self[source].edges.iter().copied())
    }

    /// The handler of a scope that takes a fault.
    pub fn fault_handler(&self, scope: &Scope, fault: &str, data: &Value) -> Option<NodeId> {
        self.named_or_general(&scope.on_fault, fault, &|node| match &node.kind {
            NodeKind::OnFault(handler) if handler.taken(data) != Some(Value::Null) => {
                Some(handler.fault.as_deref())
            }
            _ => None,
        })
    }

    /// The handler of a scope that takes an escalation.
    pub fn escalation_handler(&self, scope: &Scope, escalation: &str) -> Option<NodeId> {
        self.named_or_general(&scope.on_event, escalation, &|node| match &node
            .as_listener()?
            .trigger
        {
            Trigger::Escalation(name) => Some(name.as_deref()),
            _ => None,
        })
    }

    fn named_or_general(
        &self,
        handlers: &[NodeId],
        name: &str,
        takes: &dyn Fn(&Node) -> Option<Option<&str>>,
    ) -> Option<NodeId> {
        let taking = |name| handlers.iter().find(|&&it| takes(&self[it]) == Some(name));
        taking(Some(name)).or_else(|| taking(None)).copied()
    }

    /// The scopes whose normal work a node is part of, innermost first.
    pub fn working_scopes(&self, node: NodeId) -> impl Iterator<Item = &Scope> {
        let inner = std::iter::once(node).chain(self.ancestors(node));
        inner
            .zip(self.ancestors(node))
            .filter_map(|(inner, outer)| {
                let scope = self[outer].as_scope()?;
                (scope.body == inner || scope.on_event.contains(&inner)).then_some(scope)
            })
    }

    /// The listeners for messages, each with the name of its message.
    pub fn message_listeners(&self) -> impl Iterator<Item = (&Text, &Listener)> {
        self.nodes.iter().filter_map(Node::as_message_listener)
    }

    /// The timers that start instances, each with where those begin.
    pub fn start_timers(&self) -> impl Iterator<Item = (&Timer, Option<NodeId>)> {
        self.start_events
            .iter()
            .filter_map(|event| match &event.trigger {
                Trigger::Timer(timer) => Some((timer, event.at)),
                _ => None,
            })
    }

    /// The child of `container` that is `inner` or contains it.
    pub fn child_towards(&self, container: NodeId, inner: NodeId) -> Option<NodeId> {
        let mut path = std::iter::once(inner).chain(self.ancestors(inner));
        path.find(|&node| self[node].parent == Some(container))
    }
}

impl Node {
    /// The steps of a sequence, or the branches of a flow.
    pub fn block_children(&self) -> &[NodeId] {
        match &self.kind {
            NodeKind::Sequence(steps) => steps,
            NodeKind::Flow(flow) => &flow.branches,
            _ => &[],
        }
    }
}
