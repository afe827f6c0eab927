//! What is joined to each flow node, gathered in one pass so that no rule has to search.

use tabane_xml::Element;

use super::Map;
use crate::{Bpmn, File};

#[derive(Default)]
pub struct Node<'a> {
    pub incoming: Vec<Element<'a>>,
    pub outgoing: Vec<Element<'a>>,
    pub boundary_events: Vec<Element<'a>>,
    /// The activities that associations lead to from here.
    pub associated: Vec<Element<'a>>,
    pub definitions: Vec<Element<'a>>,
    /// Each kind of definition once, such as `timer`.
    pub triggers: Vec<&'a str>,
}

impl Node<'_> {
    pub fn has(&self, trigger: &str) -> bool {
        self.triggers.contains(&trigger)
    }
}

#[derive(Default)]
pub struct Graph<'a> {
    nodes: Map<usize, Node<'a>>,
    unjoined: Node<'a>,
    /// The first participant that stands for each process.
    pools: Map<usize, Element<'a>>,
}

/// `timer` for a `timerEventDefinition`.
pub fn trigger(definition: Element<'_>) -> &str {
    definition.name().trim_end_matches("EventDefinition")
}

impl<'a> Graph<'a> {
    pub fn new(file: &File<'a>, elements: &[Element<'a>]) -> Self {
        let mut graph = Self::default();
        for &element in elements {
            graph.join(file, element);
            if element.is_event() {
                let node = graph.entry(element);
                node.definitions = file.event_definitions(element);
                // Anything else has been reported as misspelt or wrongly referred to.
                node.definitions.retain(|&it| is_definition(it));
                for &definition in &node.definitions {
                    if !node.triggers.contains(&trigger(definition)) {
                        node.triggers.push(trigger(definition));
                    }
                }
            }
        }
        graph
    }

    fn join(&mut self, file: &File<'a>, element: Element<'a>) {
        let follow = |attribute| file.follow(element, attribute);
        match element.kind() {
            "sequenceFlow" => {
                if let Some(source) = follow("sourceRef") {
                    self.entry(source).outgoing.push(element);
                }
                if let Some(target) = follow("targetRef") {
                    self.entry(target).incoming.push(element);
                }
            }
            "association" => {
                if let Some(source) = follow("sourceRef") {
                    let activity = follow("targetRef").filter(|it| it.is_activity());
                    self.entry(source).associated.extend(activity);
                }
            }
            "boundaryEvent" => {
                if let Some(activity) = follow("attachedToRef") {
                    self.entry(activity).boundary_events.push(element);
                }
            }
            "participant" => {
                if let Some(process) = follow("processRef") {
                    self.pools.entry(process.index()).or_insert(element);
                }
            }
            _ => {}
        }
    }

    fn entry(&mut self, element: Element) -> &mut Node<'a> {
        self.nodes.entry(element.index()).or_default()
    }

    pub fn node(&self, element: Element) -> &Node<'a> {
        self.nodes.get(&element.index()).unwrap_or(&self.unjoined)
    }

    /// What stands for the pool that an element is in: a participant, or else a process.
    pub fn pool(&self, element: Element<'a>) -> Element<'a> {
        let process = super::process_of(element).unwrap_or(element);
        self.pools.get(&process.index()).copied().unwrap_or(process)
    }
}

fn is_definition(element: Element) -> bool {
    let entry = super::schema::SCHEMA.of(element);
    element.kind().is_empty() || entry.is_some_and(|it| it.is("EventDefinition"))
}
