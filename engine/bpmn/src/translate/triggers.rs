//! What event definitions stand for.

use tabane_model::definition::{Change, Condition, Timer, Trigger, WriteKind};
use tabane_xml::Element;

use super::{Set, Table, Translator};
use crate::file::filled;
use crate::{Bpmn, File};

/// The messages that the executable processes of a file exchange.
pub struct Messages<'a> {
    /// The name that a message flow gives the events at its ends.
    by_flow: Table<usize, &'a str>,
    thrown: Set<&'a str>,
    /// With the process that catches each.
    caught: Vec<(usize, &'a str)>,
    caught_names: Set<&'a str>,
}

fn name_of<'a>(file: &File<'a>, element: Element<'a>, attribute: &str) -> Option<&'a str> {
    let reference = element.value(attribute)?;
    Some(
        file.find(reference)
            .and_then(|it| it.value("name"))
            .unwrap_or(reference),
    )
}

impl<'a> Messages<'a> {
    pub fn of(file: &File<'a>) -> Self {
        let mut messages = Self {
            by_flow: Table::default(),
            thrown: Set::default(),
            caught: Vec::new(),
            caught_names: Set::default(),
        };
        for flow in file
            .root
            .all("collaboration")
            .flat_map(|it| it.all("messageFlow"))
        {
            let ends = ["sourceRef", "targetRef"].map(|end| file.follow(flow, end));
            let named_at_end = ends
                .iter()
                .flatten()
                .find_map(|&end| name_of(file, message_carrier(file, end)?, "messageRef"));
            let name = named_at_end
                .or_else(|| name_of(file, flow, "messageRef"))
                .or(flow.value("name"))
                .unwrap_or(flow.id());
            messages
                .by_flow
                .extend(ends.into_iter().flatten().map(|end| (end.index(), name)));
        }
        for process in file.executable_processes() {
            for node in process.descendants().filter(|it| it.is_flow_node()) {
                let definitions = file.event_definitions(node).into_iter().chain([node]);
                for carrier in definitions.filter(|&it| carries_message(it)) {
                    let name = messages.name(file, node, carrier);
                    if matches!(
                        node.kind(),
                        "sendTask" | "intermediateThrowEvent" | "endEvent"
                    ) {
                        messages.thrown.insert(name);
                    } else {
                        messages.caught.push((process.index(), name));
                        messages.caught_names.insert(name);
                    }
                }
            }
        }
        messages
    }

    fn name(&self, file: &File<'a>, node: Element<'a>, carrier: Element<'a>) -> &'a str {
        let by_flow = || self.by_flow.get(&node.index()).copied();
        name_of(file, carrier, "messageRef")
            .or_else(by_flow)
            .unwrap_or(node.id())
    }

    pub fn is_caught(&self, name: &str) -> bool {
        self.caught_names.contains(name)
    }

    /// The messages that a process gets from the processes of its own file.
    pub fn exchanged_with(&self, process: Element) -> Vec<String> {
        let own = self
            .caught
            .iter()
            .filter(|(by, name)| *by == process.index() && self.thrown.contains(name));
        let mut seen = Set::default();
        own.filter(|(_, name)| seen.insert(*name))
            .map(|(_, name)| (*name).to_owned())
            .collect()
    }
}

fn carries_message(element: Element) -> bool {
    matches!(
        element.kind(),
        "messageEventDefinition" | "sendTask" | "receiveTask"
    )
}

fn message_carrier<'a>(file: &File<'a>, node: Element<'a>) -> Option<Element<'a>> {
    file.event_definitions(node)
        .into_iter()
        .chain([node])
        .find(|&it| carries_message(it))
}

impl<'a> Translator<'a, '_> {
    /// What an event or a receive task waits for. Errors, cancellation, compensation and links are no triggers.
    pub(super) fn triggers(&mut self, node: Element<'a>) -> Vec<Trigger> {
        if node.kind() == "receiveTask" {
            return vec![Trigger::Message(self.message_name(node, node))];
        }
        self.extensions(node, "variableListenerEventDefinition");
        let definitions = self.file.event_definitions(node).into_iter();
        definitions
            .filter_map(|definition| self.trigger(node, definition))
            .collect()
    }

    fn trigger(&mut self, node: Element<'a>, definition: Element<'a>) -> Option<Trigger> {
        Some(match definition.name() {
            "messageEventDefinition" => Trigger::Message(self.message_name(node, definition)),
            "signalEventDefinition" => Trigger::Signal(self.signal_name(definition)),
            "timerEventDefinition" => Trigger::Timer(self.timer(definition)),
            "escalationEventDefinition" => Trigger::Escalation(
                self.code(definition, "escalationRef", "escalationCode")
                    .unwrap_or("*")
                    .to_owned(),
            ),
            "conditionalEventDefinition" => {
                let when = self.without_prelude(definition, |this| {
                    this.formula(definition.child("condition")?)
                });
                Trigger::Condition(Condition {
                    when: when.unwrap_or_else(|| "true".to_owned()),
                    on_request: self.is_flowable(),
                })
            }
            "variableListenerEventDefinition" => Trigger::Change(self.change(definition)),
            _ => return None,
        })
    }

    pub(super) fn message_name(&mut self, node: Element<'a>, carrier: Element<'a>) -> String {
        let computed = self
            .setting(carrier, "messageExpression")
            .filter(|_| carrier.value("messageRef").is_none());
        let name = computed.unwrap_or_else(|| self.messages.name(self.file, node, carrier));
        self.template(carrier, name)
    }

    pub(super) fn signal_name(&mut self, definition: Element<'a>) -> String {
        let computed = self.any_setting(definition, &["signalName", "signalExpression"]);
        let name = name_of(self.file, definition, "signalRef").or(computed);
        if name.is_none() {
            self.lacks(definition, "signalRef");
        }
        self.template(definition, name.unwrap_or_default())
    }

    /// The code of an error or an escalation. In Flowable a reference to nothing is the code itself.
    pub(super) fn code(
        &self,
        definition: Element<'a>,
        reference: &str,
        attribute: &str,
    ) -> Option<&'a str> {
        match self
            .file
            .follow(definition, reference)
            .filter(|it| it.parent() == Some(self.file.root))
        {
            Some(declared) => declared.value(attribute),
            None => definition.value(reference),
        }
    }

    fn timer(&mut self, definition: Element<'a>) -> Timer {
        let end = definition
            .child("timeCycle")
            .and_then(|cycle| self.setting(cycle, "endDate"));
        let [after, at, mut every] = ["timeDuration", "timeDate", "timeCycle"].map(|kind| {
            let time = definition.child(kind)?;
            Some(self.template(time, filled(time.text())?))
        });
        if let (Some(cycle), Some(end)) = (&mut every, end) {
            *cycle = format!("{cycle}/{}", self.template(definition, end));
        }
        Timer {
            after,
            at,
            every,
            zone: None,
        }
    }

    fn change(&mut self, definition: Element<'a>) -> Change {
        let only = match definition.value("variableChangeType").unwrap_or("all") {
            "create" => Some(WriteKind::Created),
            "update" => Some(WriteKind::Updated),
            "all" | "update-create" | "createupdate" => None,
            _ => {
                self.refuse(
                    definition,
                    "this `variableChangeType`",
                    "Variables are never deleted. Use create, update or all.",
                );
                None
            }
        };
        if definition.value("variableName").is_none() {
            self.lacks(definition, "variableName");
        }
        Change {
            variable: definition
                .value("variableName")
                .unwrap_or_default()
                .to_owned(),
            only,
        }
    }
}
