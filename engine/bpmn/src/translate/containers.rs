//! Processes and sub-processes: a scope around a graph.

use tabane_model::definition::{
    Activity, Compensate, Edge, FaultHandler, Graph, Handlers, Kind, Scope, StartEvent,
};
use tabane_xml::Element;

use super::build::{hidden, scope, sequence, shown};
use super::events::CANCEL;
use super::{Set, Table, Translator, element_id};
use crate::{Bpmn, File};

/// Sub-processes inside one another. Each takes several of the levels that a definition may have.
const MAX_NESTING: usize = 16;

pub struct Content {
    pub scope: Scope,
    pub handlers: Handlers,
    pub start_events: Vec<StartEvent>,
}

/// What is attached to a flow node of one container.
#[derive(Default)]
pub struct Attached<'a> {
    pub incoming: Vec<Element<'a>>,
    pub outgoing: Vec<Element<'a>>,
    pub boundaries: Vec<Element<'a>>,
    /// For a compensation boundary event: the activity that undoes.
    pub undo: Option<Element<'a>>,
}

/// A container's flow nodes, and how they hang together.
pub struct Layout<'a> {
    pub container: Element<'a>,
    /// Those that tokens can reach by flows, in the order of the file.
    pub nodes: Vec<Element<'a>>,
    attached: Table<usize, Attached<'a>>,
    nothing: Attached<'a>,
}

impl<'a> Layout<'a> {
    fn of(file: &File<'a>, container: Element<'a>) -> Self {
        let mut attached: Table<usize, Attached> = Table::default();
        for child in container.children() {
            let [source, target] = ["sourceRef", "targetRef"].map(|end| file.follow(child, end));
            if let ("sequenceFlow", Some(source), Some(target)) = (child.kind(), source, target) {
                attached
                    .entry(source.index())
                    .or_default()
                    .outgoing
                    .push(child);
                attached
                    .entry(target.index())
                    .or_default()
                    .incoming
                    .push(child);
            } else if let Some(host) = file.follow(child, "attachedToRef") {
                attached
                    .entry(host.index())
                    .or_default()
                    .boundaries
                    .push(child);
            }
        }
        let mut undoing = Set::default();
        for boundary in container.all("boundaryEvent") {
            if let Some(undo) = file.compensation_activity(boundary) {
                attached.entry(boundary.index()).or_default().undo = Some(undo);
                undoing.insert(undo.index());
            }
        }
        let is_node = |it: &Element| {
            it.is_flow_node()
                && it.kind() != "boundaryEvent"
                && !it.is_event_sub_process()
                && !undoing.contains(&it.index())
        };
        Self {
            container,
            nodes: container.children().filter(is_node).collect(),
            attached,
            nothing: Attached::default(),
        }
    }

    pub fn at(&self, node: Element) -> &Attached<'a> {
        self.attached.get(&node.index()).unwrap_or(&self.nothing)
    }
}

/// A graph while it is being built.
#[derive(Default)]
pub struct Draft {
    pub graph: Graph,
    /// For each flow node, the node at which its tokens arrive and the one from which they leave.
    pub ends: Table<usize, (String, String)>,
}

impl<'a> Translator<'a, '_> {
    pub(super) fn container(&mut self, container: Element<'a>) -> Content {
        let outer_temporaries = std::mem::take(&mut self.temporaries);
        let (layout, mut draft) = (Layout::of(self.file, container), Draft::default());
        let mut leaving = Vec::new();
        for &node in &layout.nodes {
            leaving.extend(self.place(node, &layout, &mut draft));
        }
        for (flow, edge) in leaving {
            self.connect(flow, edge, &layout, &mut draft);
        }
        self.connect_links(&layout, &mut draft);
        let start_events = self.starts(&layout, &mut draft);

        let mut body = self.graph_activity(container, draft.graph);
        let mut temporaries = std::mem::replace(&mut self.temporaries, outer_temporaries);
        if container == self.process {
            temporaries.extend(std::mem::take(&mut self.set_apart).into_values());
        }
        body = self.with_variables(container, temporaries, body);
        let mut scope = Scope {
            open: true,
            ..scope(self.data_objects(container), body)
        };
        let handlers = self.event_sub_processes(&layout, &mut scope.variables);
        Content {
            scope,
            handlers,
            start_events,
        }
    }

    fn graph_activity(&mut self, container: Element<'a>, graph: Graph) -> Activity {
        let id = self.id_for(container, "flow");
        self.edges.insert(
            id.clone(),
            graph.edges.iter().map(|edge| edge.id.clone()).collect(),
        );
        hidden(
            id,
            if graph.nodes.is_empty() {
                Kind::Empty
            } else {
                Kind::Graph(graph)
            },
        )
    }

    /// Adds a flow node with all that serves it. Returns its flows, whose edges have no end yet.
    fn place(
        &mut self,
        node: Element<'a>,
        layout: &Layout<'a>,
        draft: &mut Draft,
    ) -> Vec<(Element<'a>, Edge)> {
        let attached = layout.at(node);
        let mut steps = self.start_quantity(node);
        if !joins(node, layout) {
            steps.extend(self.arrival(node));
        }
        let (prelude, (main, boundaries)) = self.with_prelude(|this| match node {
            _ if node.is_gateway() => (
                shown(node, Kind::Gateway(this.gateway(node, attached))),
                Vec::new(),
            ),
            _ if node.is_event() => (this.event(node), Vec::new()),
            _ => this.guarded_activity(node, layout),
        });
        steps.extend(prelude);
        steps.push(main);
        let (entry, main) = self.chain(steps, draft).unwrap_or_default();
        let (exit, mut leaving) = self.leave(node, main, layout, draft);
        draft.ends.insert(node.index(), (entry, exit));
        for (boundary, handlers) in boundaries {
            let source = self.boundary_source(boundary, handlers, layout, draft);
            leaving.extend(self.leave(boundary, source, layout, draft).1);
        }
        leaving
    }

    /// Adds nodes that run one after the other, and returns the ids of the first and the last.
    pub(super) fn chain(
        &mut self,
        steps: Vec<Activity>,
        draft: &mut Draft,
    ) -> Option<(String, String)> {
        let ends = (steps.first()?.id.clone(), steps.last()?.id.clone());
        for pair in steps.windows(2) {
            draft
                .graph
                .edges
                .push(self.hidden_edge(&pair[0].id, &pair[1].id));
        }
        draft.graph.nodes.extend(steps);
        Some(ends)
    }

    /// Adds nodes that run after another, and returns the id of the last.
    pub(super) fn append(
        &mut self,
        from: String,
        steps: Vec<Activity>,
        draft: &mut Draft,
    ) -> String {
        let Some((first, last)) = self.chain(steps, draft) else {
            return from;
        };
        draft.graph.edges.push(self.hidden_edge(&from, &first));
        last
    }

    pub(super) fn sub_process(&mut self, element: Element<'a>) -> Activity {
        if element.ancestors().filter(|it| it.is_sub_process()).count() >= MAX_NESTING {
            let message = format!("sub-processes are nested more than {MAX_NESTING} deep");
            self.report.error(
                element,
                "too-deep",
                message,
                "Move a part to a process of its own, and call that.",
            );
            return shown(element, Kind::Empty);
        }
        let content = self.container(element);
        let mut activity = Activity {
            handlers: content.handlers,
            ..shown(element, Kind::Scope(content.scope))
        };
        if element.kind() == "transaction" {
            let undo = Compensate {
                scope: Some(element_id(element)),
                ..Compensate::default()
            };
            let steps = [
                ("undo", Kind::Compensate(undo)),
                ("canceled", Kind::Rethrow),
            ];
            let steps = steps
                .map(|(role, kind)| self.helper(element, role, kind))
                .into();
            activity.handlers.on_fault.push(FaultHandler {
                id: self.id_for(element, "cancel"),
                origin: Some("cancel".to_owned()),
                fault: Some(CANCEL.to_owned()),
                cancelable: true,
                body: Some(self.helper(element, "canceling", sequence(steps))),
                ..FaultHandler::default()
            });
        }
        activity
    }
}

/// Whether a gateway tells its incoming flows apart.
pub fn joins(node: Element, layout: &Layout) -> bool {
    node.is_gateway()
        && !matches!(node.kind(), "exclusiveGateway" | "eventBasedGateway")
        && layout.at(node).incoming.len() > 1
}
