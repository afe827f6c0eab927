//! Graphs, node for node.

use tabane_model::definition::{Activity, Edge, Gateway, GatewayType, Graph, Kind};

use super::canvas::{Lead, Piece, legal_id};
use super::tag::Tag;
use super::{Exporter, Table};
use crate::Dialect;
use crate::search::contains;
use crate::translate::as_template;

const WAITS_OTHERWISE: &str =
    "its gateway waits otherwise where several tokens can come by one edge";

fn is_plain(node: &Activity, origin: &str) -> bool {
    node.kind == Kind::Empty && node.handlers.is_empty() && node.origin.as_deref() == Some(origin)
}

/// The start event that a graph came with, if the start of its process or sub-process can stand for it.
pub fn own_start(body: &Activity) -> Option<&Activity> {
    let Kind::Graph(graph) = &body.kind else {
        return None;
    };
    let is_start = |node: &&Activity| graph.start == [&*node.id] && is_plain(node, "startEvent");
    let node = graph.nodes.iter().find(is_start)?;
    (body.handlers.is_empty() && graph.edges.iter().all(|it| it.to != node.id)).then_some(node)
}

impl<'d> Exporter<'d> {
    pub(super) fn graph_as_step(&mut self, activity: &'d Activity, graph: &'d Graph) -> Piece {
        let canvas = self.on_new_canvas([None; 2], &mut |this| {
            let start = this.begin(&activity.id);
            this.graph(&activity.id, graph, start, None);
        });
        let tag = Tag {
            children: canvas.into_children(),
            ..self.element("subProcess", activity)
        };
        self.step(tag)
    }

    /// Fills the rest of the canvas. `start` leaves the node `drawn`, if that is given.
    pub(super) fn graph(&mut self, id: &str, graph: &'d Graph, start: Lead, drawn: Option<&str>) {
        self.context.can_be_canceled = true;
        let (mut leaving, mut arriving) = (
            Table::<&str, Vec<&Edge>>::default(),
            Table::<&str, u32>::default(),
        );
        for edge in &graph.edges {
            leaving.entry(&edge.from).or_default().push(edge);
            *arriving.entry(&edge.to).or_default() += 1;
            self.routed.insert(&edge.from, None);
        }
        let (mut entries, mut leads) = (Table::<&str, String>::default(), Vec::new());
        for node in &graph.nodes {
            let edges = leaving.remove(&*node.id).unwrap_or_default();
            let incoming = arriving.get(&*node.id).copied().unwrap_or(0);
            if drawn == Some(&node.id) {
                self.depart(&node.id, start, edges, &mut leads);
                continue;
            }
            let piece = match &node.kind {
                Kind::Gateway(gateway) => {
                    self.graph_gateway(node, gateway, incoming, &edges, &mut leads)
                }
                _ => self.graph_node(node, incoming, edges.is_empty()),
            };
            if piece.exit.is_some() {
                self.depart(&node.id, piece.exit, edges, &mut leads);
            }
            let faults = node.handlers.on_fault.iter().map(|it| &*it.id);
            for handler in faults.chain(node.handlers.on_event.iter().map(|it| &*it.id)) {
                if let Some((edges, lead @ Some(_))) =
                    leaving.remove(handler).zip(self.routed.remove(handler))
                {
                    self.depart(handler, lead, edges, &mut leads);
                }
            }
            entries.extend(piece.entry.map(|entry| (&*node.id, entry)));
        }
        for (lead, edge) in leads {
            self.connect(lead, entries.get(&*edge.to).map_or("", |it| it));
        }
        if drawn.is_none() {
            let roots = graph
                .nodes
                .iter()
                .map(|it| &it.id)
                .filter(|id| !arriving.contains_key(&***id));
            let roots = roots.filter(|_| graph.start.is_empty()).chain(&graph.start);
            let roots: Vec<&String> = roots.filter_map(|it| entries.get(&**it)).collect();
            self.fan_out(id, start, &roots);
        }
        if self.canvas.scopes[0] == Some(&self.definition.id) {
            self.entries = entries;
        }
    }

    fn fan_out(&mut self, id: &str, start: Lead, targets: &[&String]) {
        match targets {
            [] => self.finish(start, id),
            [only] => self.connect(start, only),
            _ => {
                let fork = self.gateway("parallelGateway", id, "fork");
                self.connect(start, &fork);
                for target in targets {
                    let lead = self.leave(&fork);
                    self.connect(lead, target);
                }
            }
        }
    }

    /// It always has an entry, for edges to lead to.
    fn graph_node(&mut self, node: &'d Activity, incoming: u32, is_last: bool) -> Piece {
        let is_event = |origin| incoming > 0 && is_plain(node, origin);
        // Two tokens in one node must not meet at the gateways inside it.
        let has_joins = |it: &Activity| matches!(it.kind, Kind::Flow(_));
        let tag = if is_event("endEvent") && is_last {
            self.element("endEvent", node)
        } else if is_event("intermediateThrowEvent") {
            self.element("intermediateThrowEvent", node)
        } else if is_plain(node, "startEvent") {
            self.element("exclusiveGateway", node)
        } else if node.handlers.is_empty() && contains(node, &has_joins) {
            self.boxed(node, true, &mut |this| this.activity(node))
        } else {
            match self.activity(node) {
                Piece { entry: None, .. } if is_last && incoming > 0 => {
                    self.helper("endEvent", &node.id, "")
                }
                Piece { entry: None, .. } => self.helper("exclusiveGateway", &node.id, ""),
                piece => return piece,
            }
        };
        self.step(tag)
    }

    fn graph_gateway(
        &mut self,
        node: &Activity,
        gateway: &Gateway,
        incoming: u32,
        edges: &[&'d Edge],
        leads: &mut Vec<(Lead, &'d Edge)>,
    ) -> Piece {
        let kind = match gateway.gateway_type {
            GatewayType::Parallel => "parallelGateway",
            GatewayType::Inclusive => "inclusiveGateway",
            GatewayType::Complex => "complexGateway",
            GatewayType::Event if edges.len() > 1 => "eventBasedGateway",
            GatewayType::Event | GatewayType::Exclusive => "exclusiveGateway",
        };
        if gateway.tokens.is_some_and(|count| count != incoming) {
            let count = gateway.tokens.map(|it| it.to_string());
            let task = self.element("task", node).maybe("startQuantity", count);
            return self.step(task);
        }
        if kind == "inclusiveGateway" || (kind == "parallelGateway" && incoming > 1) {
            let dialect = match gateway.tokens.is_some() || gateway.drain {
                true => Dialect::Flowable,
                false => Dialect::Standard,
            };
            self.want(dialect, &node.id, "type", WAITS_OTHERWISE);
        }
        let id = self.fork(kind, node);
        if let Some((when, tag)) = gateway.when.as_ref().zip(self.canvas.nodes.last_mut()) {
            tag.children
                .push(Tag::formula("activationCondition", as_template(when)));
        }
        self.edges_from(&id, edges, leads);
        Piece {
            exit: if edges.is_empty() {
                self.leave(&id)
            } else {
                None
            },
            entry: Some(id),
        }
    }

    /// Turns the one flow that leaves a node or a handler into its edges.
    fn depart(
        &mut self,
        id: &str,
        lead: Lead,
        edges: Vec<&'d Edge>,
        leads: &mut Vec<(Lead, &'d Edge)>,
    ) {
        let is_conditional = edges.iter().any(|it| it.when.is_some() || it.default);
        match edges[..] {
            [] => self.finish(lead, id),
            [only] if only.when.is_none() => {
                self.label(lead, &only.id, &only.name);
                leads.push((lead, only));
            }
            _ => {
                let kind = if is_conditional {
                    "inclusiveGateway"
                } else {
                    "parallelGateway"
                };
                if is_conditional {
                    self.want(Dialect::Standard, id, "", WAITS_OTHERWISE);
                }
                let gateway = self.gateway(kind, id, "fork");
                self.connect(lead, &gateway);
                self.edges_from(&gateway, &edges, leads);
            }
        }
    }

    fn edges_from(&mut self, gateway: &str, edges: &[&'d Edge], leads: &mut Vec<(Lead, &'d Edge)>) {
        for &edge in edges {
            let lead = match &edge.when {
                Some(when) => self.leave_if(gateway, when),
                None => self.leave(gateway),
            };
            self.label(lead, &edge.id, &edge.name);
            if edge.default {
                self.make_default(lead);
            }
            leads.push((lead, edge));
        }
    }

    /// Gives a flow the id and the name of an edge or a link, unless a gateway already knows it by another.
    pub(super) fn label(&mut self, lead: Lead, id: &str, name: &Option<String>) {
        let source = self
            .flow(lead)
            .map(|it| (it.get("sourceRef").to_owned(), it.get("id").to_owned()));
        let Some((source, old)) = source else {
            return;
        };
        let gateway = self.canvas.nodes.iter().rfind(|it| it.get("id") == source);
        let keeps_id = legal_id(id) != id || gateway.is_some_and(|it| it.get("default") == old);
        let id = if keeps_id { old } else { self.claim(id) };
        if let Some(flow) = self.flow(lead) {
            *flow = std::mem::take(flow)
                .with("id", id)
                .maybe("name", name.as_deref());
        }
    }
}
