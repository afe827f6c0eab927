//! Where tokens begin, and the events that create instances.

use tabane_expr::quote;
use tabane_model::Definition;
use tabane_model::definition::{
    Activity, Edge, Flow, GatewayType, Kind, Presence, StartEvent, Trigger, Variable,
};
use tabane_xml::Element;

use super::Translator;
use super::build::{gateway, shown};
use super::containers::{Draft, Layout};
use super::handlers::STARTED_BY;
use crate::{Bpmn, File};

/// The instantiating event-based gateway that a node follows.
fn starting_gateway<'a>(
    file: &File<'a>,
    node: Element<'a>,
    layout: &Layout<'a>,
) -> Option<Element<'a>> {
    let mut sources = layout
        .at(node)
        .incoming
        .iter()
        .filter_map(|&flow| file.follow(flow, "sourceRef"));
    sources.find(|it| it.is_gateway() && it.flag("instantiate") == Some(true))
}

/// Whether the event of a receive task or an intermediate event can create an instance.
pub fn instantiates<'a>(file: &File<'a>, node: Element<'a>, layout: &Layout<'a>) -> bool {
    let is_marked = node.kind() == "receiveTask" && node.flag("instantiate") == Some(true);
    layout.container.kind() == "process"
        && (is_marked || starting_gateway(file, node, layout).is_some())
}

/// The start event at which an instance begins if no event creates it.
fn plain_start<'a>(file: &File<'a>, container: Element<'a>) -> Option<Element<'a>> {
    let plain = container
        .all("startEvent")
        .find(|&it| file.event_definitions(it).is_empty());
    plain.or_else(|| container.child("startEvent"))
}

impl<'a> Translator<'a, '_> {
    /// Gives a graph its start nodes, and returns the events that create instances in it.
    pub(super) fn starts(&mut self, layout: &Layout<'a>, draft: &mut Draft) -> Vec<StartEvent> {
        let (file, container) = (self.file, layout.container);
        let plain = plain_start(file, container);
        let is_first = |&&node: &&Element<'a>| match plain {
            Some(start) if container.kind() == "process" || container.is_event_sub_process() => {
                node == start
            }
            Some(_) => node.kind() == "startEvent",
            None => {
                let is_link = file
                    .event_definitions(node)
                    .iter()
                    .any(|it| it.kind() == "linkEventDefinition");
                layout.at(node).incoming.is_empty()
                    && !is_link
                    && node.flag("isForCompensation") != Some(true)
            }
        };
        let has_start = container.child("startEvent").is_some();
        let candidates = layout
            .nodes
            .iter()
            .filter(|it| !has_start || it.kind() == "startEvent");
        draft.graph.start = candidates
            .filter(is_first)
            .map(|node| draft.ends[&node.index()].0.clone())
            .collect();
        if container.is_event_sub_process() && container.all("startEvent").nth(1).is_some() {
            self.choose_start(container, draft);
        }
        if container.kind() == "adHocSubProcess" && self.is_flowable() {
            self.await_requests(layout, draft);
        }
        if container != self.process {
            return Vec::new();
        }
        let mut events = Vec::new();
        for &node in &layout.nodes {
            if node.kind() == "startEvent" {
                events.extend(self.start_event(node, draft));
            } else if instantiates(file, node, layout) {
                events.extend(self.instantiating_catch(node, layout, draft));
            }
        }
        events
    }

    /// An event sub-process with several start events begins at the one that its handler names.
    fn choose_start(&mut self, container: Element<'a>, draft: &mut Draft) {
        let choice = self.helper(
            container,
            "choice",
            Kind::Gateway(gateway(GatewayType::Exclusive)),
        );
        for start in container.all("startEvent") {
            let when = Some(format!("{STARTED_BY} == {}", quote(start.id())));
            draft.graph.edges.push(Edge {
                when,
                ..self.hidden_edge(&choice.id, &draft.ends[&start.index()].0)
            });
        }
        draft.graph.start = vec![choice.id.clone()];
        draft.graph.nodes.push(choice);
    }

    fn start_triggers(&mut self, node: Element<'a>) -> Vec<Trigger> {
        let mut triggers = self.without_prelude(node, |this| this.triggers(node));
        // A condition has no data to look at until a caller has started the instance.
        triggers.retain(|it| !matches!(it, Trigger::Condition(_)));
        for trigger in &mut triggers {
            if let Trigger::Message(name) | Trigger::Signal(name) = trigger {
                *name = self.constant(node, name);
            }
        }
        triggers
    }

    fn start_event(&mut self, node: Element<'a>, draft: &mut Draft) -> Vec<StartEvent> {
        let (triggers, entry) = (
            self.start_triggers(node),
            draft.ends[&node.index()].0.clone(),
        );
        let needs_all = node.flag("parallelMultiple") == Some(true) && triggers.len() > 1;
        let mut events = Vec::new();
        for (position, trigger) in triggers.iter().enumerate() {
            let mut at = entry.clone();
            if needs_all {
                let others = triggers
                    .iter()
                    .enumerate()
                    .filter(|&(other, _)| other != position);
                let branches = others
                    .map(|(_, other)| self.wait_for_part(node, other.clone()))
                    .collect();
                let rest = self.helper(
                    node,
                    "rest",
                    Kind::Flow(Flow {
                        branches,
                        links: Vec::new(),
                    }),
                );
                draft.graph.edges.push(self.hidden_edge(&rest.id, &entry));
                at.clone_from(&rest.id);
                draft.graph.nodes.push(rest);
            }
            events.push(StartEvent {
                trigger: trigger.clone(),
                at: Some(at),
            });
        }
        events
    }

    /// The instance begins at a twin of the node, whose event has come already.
    fn instantiating_catch(
        &mut self,
        node: Element<'a>,
        layout: &Layout<'a>,
        draft: &mut Draft,
    ) -> Vec<StartEvent> {
        let twin = Activity {
            id: self.id_for(node, "start"),
            ..shown(node, Kind::Empty)
        };
        let mut next = vec![draft.ends[&node.index()].1.clone()];
        let gateway = starting_gateway(self.file, node, layout);
        if let Some(gateway) = gateway.filter(|it| it.value("eventGatewayType") == Some("Parallel"))
        {
            let targets = layout
                .at(gateway)
                .outgoing
                .iter()
                .filter_map(|&flow| self.file.follow(flow, "targetRef"));
            let others = targets.filter(|&other| other != node);
            next.extend(others.filter_map(|other| Some(draft.ends.get(&other.index())?.0.clone())));
        }
        for to in next {
            draft.graph.edges.push(self.hidden_edge(&twin.id, &to));
        }
        let at = Some(twin.id.clone());
        draft.graph.nodes.push(twin);
        let triggers = self.start_triggers(node).into_iter();
        triggers
            .map(|trigger| StartEvent {
                trigger,
                at: at.clone(),
            })
            .collect()
    }

    pub(super) fn add_start_form(&mut self, definition: &mut Definition) {
        let Some(start) = plain_start(self.file, self.process) else {
            return;
        };
        definition.form_key = self.setting(start, "formKey").map(str::to_owned);
        let (form, variables) = (self.form(start), &mut definition.scope.variables);
        if form.is_empty() {
            return;
        }
        variables.retain(|variable| form.iter().all(|field| field.name != variable.name));
        variables.extend(form.into_iter().map(|field| Variable {
            name: field.name,
            value_type: field.value_type,
            label: field.label,
            ..Variable::default()
        }));
        variables
            .iter_mut()
            .for_each(|variable| variable.input = Some(Presence::Optional));
    }
}
