//! The edges of graphs.

use super::digraph::Digraph;
use super::{At, Compiler, PerNode, Role};
use crate::definition::{self as d, GatewayType, Kind};
use crate::diagnostic::Quoted;
use crate::program::{Edge, EdgeId, Graph, NodeId, NodeKind};

impl<'d> Compiler<'d> {
    pub(super) fn graph(&mut self, graph: &'d d::Graph, at: At<'d>) -> NodeKind {
        self.children(&graph.nodes, "nodes", at);
        for (edge, at) in at.each("edges", &graph.edges) {
            self.claim_connection_id(&edge.id, at);
        }
        NodeKind::Graph(Graph { start: Vec::new() })
    }

    /// Returns where tokens go next: from a graph to its start nodes, and from a node along its own
    /// edges and those of its handlers.
    pub(super) fn resolve_graphs(&mut self) -> Digraph {
        let mut moves = Digraph::new(self.program.nodes.len());
        let mut search = moves.search();
        let (mut has_default, mut is_entered) = (self.per_node(false), self.per_node(false));
        for graph in self.nodes() {
            let Some(Kind::Graph(source)) = self.source(graph) else {
                continue;
            };
            let mut is_whole = true;
            for (edge, at) in self.facts[graph].at.each("edges", &source.edges) {
                let Some((owner, edge)) = self.edge(graph, edge, at) else {
                    is_whole = false;
                    continue;
                };
                moves.add(owner.0, edge.to.0);
                is_entered[edge.to] = true;
                self.add_edge(edge, &mut has_default, at);
            }
            let start = self.start_nodes(graph, source, &is_entered);
            is_whole &= start.len() >= source.start.len().max(1);
            start.iter().for_each(|node| moves.add(graph.0, node.0));
            self.node_mut(graph).kind = NodeKind::Graph(Graph {
                start: start.clone(),
            });
            let entries = self.entries_of(graph);
            for node in start.into_iter().chain(entries) {
                search.spread(&moves, node.0, &|_| true);
            }
            let children = self.program.children(graph);
            let unreached: Vec<_> = children
                .filter(|node| is_whole && !search.has_reached(node.0))
                .collect();
            for node in unreached {
                self.warn(
                    self.facts[node].at,
                    "unreachable",
                    "no token can reach this node",
                )
                .suggest("Add an edge to it, or remove it.");
            }
        }
        moves
    }

    /// The edge, and the node that it leaves, by itself or through a handler.
    fn edge(&mut self, graph: NodeId, edge: &'d d::Edge, at: At<'d>) -> Option<(NodeId, Edge)> {
        self.scope = self.facts[graph].scope;
        let when = edge
            .when
            .as_ref()
            .map(|when| self.condition(when, &[], at.key("when")));
        let from = self.reference(&edge.from, graph, at.key("from"));
        let owner = from.and_then(|from| match self.facts[from].role {
            Role::OnFault | Role::OnEvent => self.program[from].parent,
            _ => Some(from),
        });
        let owner = owner.filter(|&owner| self.is_member(owner, graph, &edge.from, at.key("from")));
        let to = self.member(&edge.to, graph, at.key("to"));
        let edge = Edge {
            id: edge.id.as_str().into(),
            name: super::text(&edge.name),
            hidden: edge.hidden,
            from: from?,
            to: to?,
            when,
            default: edge.default,
        };
        Some((owner?, edge))
    }

    fn member(&mut self, id: &str, graph: NodeId, at: At<'d>) -> Option<NodeId> {
        self.reference(id, graph, at)
            .filter(|&node| self.is_member(node, graph, id, at))
    }

    fn is_member(&mut self, node: NodeId, graph: NodeId, id: &str, at: At<'d>) -> bool {
        let is_member = self.program[node].parent == Some(graph);
        if !is_member {
            self.error(at, "invalid-edge", &format!("{} is not a node of this graph", Quoted(id)))
                .suggest("Name one of its `nodes`. An edge may also start at a node's fault or event handler.");
        }
        is_member
    }

    fn add_edge(&mut self, edge: Edge, has_default: &mut PerNode<bool>, at: At<'d>) {
        let gateway_type = match self.program[edge.from].kind {
            NodeKind::Gateway { gateway_type, .. } => Some(gateway_type),
            _ => None,
        };
        let takes_all = matches!(
            gateway_type,
            Some(GatewayType::Parallel | GatewayType::Event)
        );
        let earlier = self.program[edge.from]
            .edges
            .last()
            .map(|&earlier| &self.program[earlier]);
        if let Some(earlier) = earlier.filter(|earlier| earlier.when.is_none() && !earlier.default)
            && gateway_type == Some(GatewayType::Exclusive)
        {
            let message = format!(
                "this edge is never taken, since {} comes first and has no condition",
                Quoted(&earlier.id)
            );
            self.warn(at, "unreachable", &message)
                .suggest("Give that edge a `when`, or make it the `default`.");
        }
        if takes_all && (edge.default || edge.when.is_some()) {
            let at = at.key(if edge.default { "default" } else { "when" });
            let advice = "Remove it, or make the gateway `exclusive`.";
            self.no_effect(at, "on an edge from a parallel or an event gateway", advice);
        } else if edge.default && edge.when.is_some() {
            self.no_effect(
                at.key("when"),
                "on a default edge",
                "Remove `when` or `default`.",
            );
        } else if edge.default && std::mem::replace(&mut has_default[edge.from], true) {
            let message = format!("{} has a default edge already", self.label(edge.from));
            self.error(at.key("default"), "invalid-edge", &message)
                .suggest("Give one of the two a condition instead.");
        }
        let number = EdgeId(self.program.edges.len() as u32);
        self.node_mut(edge.from).edges.push(number);
        self.add_incoming(edge.to, number);
        self.program.edges.push(edge);
    }

    fn start_nodes(
        &mut self,
        graph: NodeId,
        source: &'d d::Graph,
        is_entered: &PerNode<bool>,
    ) -> Vec<NodeId> {
        let at = self.facts[graph].at;
        let mut start = Vec::new();
        if source.start.is_empty() {
            start.extend(
                self.program
                    .children(graph)
                    .filter(|&node| !is_entered[node]),
            );
            if start.is_empty() {
                self.error(at, "no-start-node", "the graph has no node to start at")
                    .suggest("Name one in `start`, or add a node that no edge leads to.");
            }
        }
        let mut seen = super::Set::default();
        for (id, at) in at.each("start", &source.start) {
            match seen.insert(id.as_str()) {
                true => start.extend(self.member(id, graph, at)),
                false => self.duplicate("duplicate-name", "start node", id, at),
            }
        }
        start
    }
}
