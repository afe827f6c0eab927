//! `graph`: tokens that move over edges and gateways. A token is a live child, or waits at a join.

use tabane_model::definition::GatewayType;
use tabane_model::program::{EdgeId, Graph, Node, NodeId, NodeKind};

use crate::activation::{Frame, Slot};
use crate::arena::List;
use crate::effect::IncidentCause;
use crate::event::Event;
use crate::step::{Action, Halt, Outcome, Step};

/// The edges that an ending node or handler takes, and the graph that they belong to.
pub(crate) struct Tokens {
    graph: Slot,
    edges: Vec<EdgeId>,
}

impl Step<'_> {
    pub(crate) fn begin_graph(&mut self, slot: Slot, graph: &Graph) -> Outcome {
        self.arena.at(slot)?.frame = Frame::Graph(Vec::new());
        self.schedule_next(slot, Action::Advance)?;
        match self.child_on_the_way(slot)? {
            Some(node) => self.spawn(slot, node).map(drop),
            None => self.spawn_all(slot, &graph.start),
        }
    }

    pub(crate) fn advance_graph(&mut self, slot: Slot, is_idle: bool) -> Outcome {
        if self.advance_joins(slot)? || !is_idle {
            return Ok(());
        }
        let Some(join) = self.arena.joins(slot)?.first() else {
            return self.complete(slot);
        };
        let message = format!(
            "the gateway {} waits for a token that can no longer come",
            self.program[join.gateway].id
        );
        self.stall(slot, Action::Advance, IncidentCause::Deadlock, message)
    }

    pub(crate) fn choose_edges(&mut self, slot: Slot, node: &Node) -> Outcome<Option<Tokens>> {
        if node.edges.is_empty()
            || matches!(&self.arena.get(slot)?.frame, Frame::Scope(scope) if scope.diverted)
        {
            return Ok(None);
        }
        let mut graph = self.arena.parent(slot)?;
        if matches!(node.kind, NodeKind::OnFault(_) | NodeKind::OnEvent(_)) {
            // A fault handler may outlive the work that its edges lead to.
            if self.arena.get(graph)?.ending.is_some() {
                return Ok(None);
            }
            graph = self.arena.parent(graph)?;
        }

        let program = self.program;
        let takes_one = matches!(
            node.kind,
            NodeKind::Gateway {
                gateway_type: GatewayType::Exclusive,
                ..
            }
        );
        let mut edges = Vec::new();
        for &edge in node.edges.iter().filter(|&&edge| !program[edge].default) {
            if program[edge]
                .when
                .as_ref()
                .map_or(Ok(true), |when| self.test(graph, when, &[]))?
            {
                edges.push(edge);
                if takes_one {
                    break;
                }
            }
        }
        if edges.is_empty() {
            let default = node.edges.iter().find(|&&edge| program[edge].default);
            edges.push(*default.ok_or_else(|| {
                Halt::failure("no edge has a true condition, and none is the default")
            })?);
        }
        Ok(Some(Tokens { graph, edges }))
    }

    pub(crate) fn send_tokens(&mut self, source: Slot, tokens: Option<Tokens>) -> Outcome {
        let Some(Tokens { graph, edges }) = tokens else {
            return Ok(());
        };
        let replaces_body = match &self.node(source)?.kind {
            NodeKind::OnFault(_) => true,
            NodeKind::OnEvent(listener) => listener.interrupting,
            _ => false,
        };
        if replaces_body {
            let scope = self.arena.parent(source)?;
            self.arena.scope_mut(scope)?.diverted = true;
        }
        let (program, sender) = (self.program, self.arena.get(source)?);
        // A token stays in its race until an event has come.
        let race = match program[sender.record.node].kind {
            NodeKind::Gateway {
                gateway_type: GatewayType::Event,
                ..
            } => (sender.record.number as u32).max(1),
            _ => sender.position,
        };
        for edge in edges {
            if !program[edge].hidden {
                self.note(Event::Edge(edge));
            }
            self.deliver_token(graph, edge, race)?;
        }
        Ok(())
    }

    /// Returns whether the token starts the node that its edge leads to.
    pub(crate) fn deliver_token(&mut self, graph: Slot, edge: EdgeId, race: u32) -> Outcome<bool> {
        let passes = self.passes_join(graph, edge)?;
        if passes {
            self.start_token(graph, self.program[edge].to, race)?;
        }
        Ok(passes)
    }

    pub(super) fn start_token(&mut self, graph: Slot, node: NodeId, race: u32) -> Outcome {
        let child = self.create(graph, node)?;
        self.arena.at(child)?.position = race;
        self.schedule_last(child, Action::Enter)
    }

    /// The event of a listener has come. If its node is in a race, the others lose.
    pub(crate) fn win_race(&mut self, listener: Slot) -> Outcome {
        let mut runner = listener;
        while let Some(parent) = self.arena.get(runner)?.parent {
            if matches!(self.arena.get(parent)?.frame, Frame::Graph(_)) {
                let race = std::mem::take(&mut self.arena.at(runner)?.position);
                if race != 0 {
                    for rival in self.arena.list(parent, List::Children)? {
                        if self.arena.get(rival)?.position == race {
                            self.cancel(rival)?;
                        }
                    }
                }
                break;
            }
            runner = parent;
        }
        Ok(())
    }
}
