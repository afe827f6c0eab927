//! Pools, message flows and conversations.

use tabane_xml::Element;

use super::events::throws;
use super::graph::Graph;
use super::{Checker, Force, Named, integer};
use crate::Bpmn;

const COLLABORATION: &str = "invalid-collaboration";

impl<'a> Checker<'a, '_> {
    pub(super) fn collaboration_element(&mut self, element: Element<'a>, graph: &Graph<'a>) {
        match element.kind() {
            "messageFlow" => self.message_flow(element, graph),
            "participantMultiplicity" => {
                let minimum = integer(element, "minimum").unwrap_or(0);
                let maximum = integer(element, "maximum");
                if minimum < 0 || maximum.is_some_and(|it| it < minimum.max(1)) {
                    let says = "has impossible bounds";
                    let advice = "The minimum is 0 or more, and the maximum is at least 1 and at least the minimum.";
                    self.problem(Force::Standard, element, COLLABORATION, says, advice);
                }
            }
            "choreography" | "globalChoreographyTask" => self.forbid(element, &["choreographyRef"]),
            "globalConversation" => self.forbid(
                element,
                &[
                    "choreographyRef",
                    "conversation",
                    "subConversation",
                    "callConversation",
                    "participantAssociation",
                    "messageFlowAssociation",
                    "conversationAssociation",
                    "association",
                    "group",
                    "textAnnotation",
                ],
            ),
            _ => {}
        }
    }

    fn forbid(&mut self, parent: Element<'a>, kinds: &[&str]) {
        for child in parent.children().filter(|it| kinds.contains(&it.kind())) {
            let says = format!("is not allowed in {}", Named(parent));
            let advice = "It belongs in a <collaboration>.";
            self.problem(Force::Standard, child, COLLABORATION, &says, advice);
        }
    }

    fn message_flow(&mut self, flow: Element<'a>, graph: &Graph<'a>) {
        let [source, target] = ["sourceRef", "targetRef"].map(|it| self.file.follow(flow, it));
        if let (Some(source), Some(target)) = (source, target)
            && graph.pool(source) == graph.pool(target)
        {
            let advice = "Messages go between pools. Within one, use a sequence flow.";
            self.problem(
                Force::Standard,
                flow,
                COLLABORATION,
                "stays within one pool",
                advice,
            );
        }
        for (end, sends) in [(source, true), (target, false)] {
            let Some(event) = end.filter(|it| it.is_event()) else {
                continue;
            };
            let node = graph.node(event);
            let force = match (throws(event) == sends, node.has("message")) {
                (true, true) => continue,
                (true, false) if node.triggers.is_empty() => Force::Never,
                _ => Force::Standard,
            };
            let (verb, role) = if sends {
                ("starts", "throw")
            } else {
                ("ends", "catch")
            };
            let says = format!(
                "{verb} at {}, which does not {role} a message",
                Named(event)
            );
            let advice = format!("Join it to a pool, an activity or a message {role} event.");
            self.problem(force, flow, COLLABORATION, &says, &advice);
        }
    }
}
