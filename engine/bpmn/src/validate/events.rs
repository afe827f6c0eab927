//! Which definitions an event may have where it stands, and what each must say.

use tabane_xml::Element;

use super::graph::{Graph, trigger};
use super::{Checker, Force, Named, has_text, is_executable, is_set, process_of};
use crate::Bpmn;

pub(super) const EVENT: &str = "invalid-event";

/// Where an event stands.
struct Place {
    name: &'static str,
    triggers: &'static [&'static str],
    needs_trigger: bool,
}

fn place(event: Element, container: Element) -> Place {
    const HANDLED: &[&str] = &[
        "cancel",
        "compensate",
        "conditional",
        "error",
        "escalation",
        "message",
        "signal",
        "timer",
    ];
    let (name, triggers, needs_trigger): (_, &[&str], _) = match event.kind() {
        "startEvent" if container.is_event_sub_process() => {
            ("The start of an event sub-process", &HANDLED[1..], true)
        }
        "startEvent" if container.is_sub_process() => ("The start of a sub-process", &[], false),
        "startEvent" => (
            "The start of a process",
            &["conditional", "message", "signal", "timer"],
            false,
        ),
        "boundaryEvent" => ("A boundary event", HANDLED, true),
        "intermediateCatchEvent" => (
            "An intermediate catch event",
            &["conditional", "link", "message", "signal", "timer"],
            true,
        ),
        "intermediateThrowEvent" => (
            "An intermediate throw event",
            &["compensate", "escalation", "link", "message", "signal"],
            false,
        ),
        _ => (
            "An end event",
            &[
                "cancel",
                "compensate",
                "error",
                "escalation",
                "message",
                "signal",
                "terminate",
            ],
            false,
        ),
    };
    Place {
        name,
        triggers,
        needs_trigger,
    }
}

impl Place {
    fn allows(&self, trigger: &str) -> bool {
        // Flowable's variable listeners go wherever an event has to wait.
        self.triggers.contains(&trigger) || (trigger == "variableListener" && self.needs_trigger)
    }

    fn advice(&self) -> String {
        match self.triggers {
            [] => format!(
                "{} has no definition. Did you mean an event sub-process?",
                self.name
            ),
            triggers => format!("{} takes these: {}.", self.name, triggers.join(", ")),
        }
    }
}

pub(super) fn throws(event: Element) -> bool {
    matches!(event.kind(), "endEvent" | "intermediateThrowEvent")
}

impl<'a> Checker<'a, '_> {
    pub(super) fn event(&mut self, event: Element<'a>, graph: &Graph<'a>) {
        let Some(container) = event.parent() else {
            return;
        };
        let (node, place) = (graph.node(event), place(event, container));
        let is_registered = || event.extensions("eventType").next().is_some();
        if place.needs_trigger && node.triggers.is_empty() && !is_registered() {
            self.problem(
                Force::ToRun,
                event,
                EVENT,
                "has no event definition",
                &place.advice(),
            );
        }
        let interrupts = match event.kind() {
            "boundaryEvent" => event.flag("cancelActivity"),
            _ => event.flag("isInterrupting"),
        };
        for &trigger in &node.triggers {
            let must_interrupt = matches!(trigger, "error" | "cancel")
                || (trigger == "compensate" && event.kind() == "startEvent");
            if !place.allows(trigger) {
                let says = format!("cannot have <{trigger}EventDefinition>");
                self.problem(Force::Always, event, EVENT, &says, &place.advice());
            } else if must_interrupt && interrupts == Some(false) {
                let says = format!("does not interrupt, but {trigger} events always do");
                let advice = "Make it interrupting.";
                self.problem(Force::Standard, event, EVENT, &says, advice);
            }
        }
        if node.has("link") && node.definitions.len() > 1 {
            let (says, advice) = (
                "is a link and has other definitions",
                "Give the link an event of its own.",
            );
            self.problem(Force::ToRun, event, EVENT, says, advice);
        }
        if event.kind() == "endEvent" && node.has("cancel") && container.kind() != "transaction" {
            let says = "cancels, but is not directly inside a transaction";
            let advice = "Make the sub-process around it a <transaction>, or throw an error.";
            self.problem(Force::Always, event, EVENT, says, advice);
        }
        if event.kind() == "boundaryEvent" {
            self.boundary_event(event, graph);
        }
        for reference in event.all("eventDefinitionRef") {
            if let Some(definition) = self.file.find(reference.text())
                && node.triggers.contains(&trigger(definition))
                && definition.parent() != Some(self.file.root)
            {
                let says = format!(
                    "refers to {}, which belongs to another element",
                    Named(definition)
                );
                let advice = "To share a definition, put it directly in <definitions>.";
                self.problem(Force::Always, event, EVENT, &says, advice);
            }
        }
        if process_of(event).is_some_and(is_executable) {
            for &definition in &node.definitions {
                self.subject(event, definition);
                self.content(definition);
            }
        }
        self.event_data(event, &node.definitions);
    }

    fn boundary_event(&mut self, event: Element<'a>, graph: &Graph<'a>) {
        let attached = self.file.follow(event, "attachedToRef");
        let Some(activity) = attached.filter(|it| it.is_activity()) else {
            return;
        };
        let node = graph.node(event);
        let mut fault = |force, fault, advice| {
            let says = format!("is attached to {}, which {fault}", Named(activity));
            self.problem(force, event, EVENT, &says, advice);
        };
        if activity.parent() != event.parent() {
            let advice = "Put the event beside its activity.";
            fault(
                Force::Always,
                "is not in the same process or sub-process",
                advice,
            );
        } else if activity.is_event_sub_process() {
            let advice = "Attach it to a sub-process around or inside that one.";
            fault(Force::Standard, "is an event sub-process", advice);
        }
        if node.has("cancel") && activity.kind() != "transaction" {
            let advice = "Only a <transaction> can be cancelled.";
            fault(Force::Always, "is not a transaction", advice);
        }
        if !node.has("compensate") {
            return;
        }
        let (force, says) = match node.associated[..] {
            [] => (Force::Standard, "has no compensation activity"),
            [handler] if is_set(handler, "isForCompensation") => return,
            [_] => (
                Force::Never,
                "leads to an activity that is not marked `isForCompensation`",
            ),
            _ => (Force::Standard, "has more than one compensation activity"),
        };
        let advice = "Draw an association from it to one activity that is for compensation.";
        self.problem(force, event, EVENT, says, advice);
    }

    /// Checks that a definition names what its event throws or catches.
    fn subject(&mut self, event: Element<'a>, definition: Element<'a>) {
        let lacks = |reference, expression| {
            definition.value(reference).is_none() && definition.setting(expression).is_none()
        };
        let kind = trigger(definition);
        let force = match kind {
            "message" if !lacks("messageRef", "messageExpression") => return,
            "message" if !throws(event) => Force::ToRun,
            "message" if is_implemented(definition) || is_implemented(event) => return,
            "message" => Force::Standard,
            "signal" if lacks("signalRef", "signalExpression") => Force::ToRun,
            "error" if throws(event) && lacks("errorRef", "errorCode") => Force::Standard,
            "escalation" if throws(event) && definition.value("escalationRef").is_none() => {
                Force::Standard
            }
            "compensate" => {
                if let Some(activity) = self.file.follow(definition, "activityRef")
                    && activity.is_activity()
                    && process_of(activity) != process_of(event)
                {
                    let says = format!("compensates {} of another process", Named(activity));
                    let advice = "Name an activity of its own process.";
                    self.problem(Force::ToRun, event, EVENT, &says, advice);
                }
                return;
            }
            _ => return,
        };
        let says = format!("names no {kind}");
        let advice = format!("Set `{kind}Ref` on its definition to the id of the <{kind}>.");
        self.problem(force, event, EVENT, &says, &advice);
    }

    fn content(&mut self, definition: Element<'a>) {
        if !self.checked_definitions.insert(definition.index()) {
            return;
        }
        let is_empty = |kind| !definition.all(kind).any(|it| has_text(&it));
        match trigger(definition) {
            "timer"
                if ["timeDate", "timeDuration", "timeCycle"]
                    .into_iter()
                    .all(is_empty) =>
            {
                let advice = "Give it a <timeDate>, <timeDuration> or <timeCycle>, such as PT5M.";
                self.problem(Force::ToRun, definition, EVENT, "has no time", advice);
            }
            "conditional" if definition.child("condition").is_some() && is_empty("condition") => {
                let advice = "Write an expression in <condition>.";
                self.problem(
                    Force::Standard,
                    definition,
                    EVENT,
                    "has an empty condition",
                    advice,
                );
            }
            _ => {}
        }
    }
}

/// Camunda runs a message throw like a service task.
fn is_implemented(element: Element) -> bool {
    let settings = ["class", "delegateExpression", "expression", "topic", "type"];
    settings.iter().any(|name| element.setting(name).is_some())
}
