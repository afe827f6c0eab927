//! What can be added to a diagram, and turning one such thing into another.

use tabane_xml::{Element, Markup};

use super::step::{Step, model};
use super::{Editor, Outcome, properties};
use crate::diagram::{Point, trigger_of, type_in_words};
use crate::validate::schema::SCHEMA;
use crate::{Bpmn, File};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    /// The name of its element, or `eventSubProcess`.
    pub kind: &'static str,
    /// For an event, such as `timer`.
    pub trigger: &'static str,
}

const PLAIN: &str = "userTask serviceTask scriptTask sendTask receiveTask manualTask businessRuleTask task callActivity \
    subProcess eventSubProcess transaction adHocSubProcess exclusiveGateway parallelGateway inclusiveGateway \
    eventBasedGateway complexGateway dataObjectReference dataStoreReference textAnnotation group participant lane";

/// A leading space stands for the event without a trigger.
const EVENTS: [(&str, &str); 5] = [
    (
        "startEvent",
        " message timer signal conditional error escalation compensate",
    ),
    (
        "endEvent",
        " message signal error escalation compensate cancel terminate",
    ),
    (
        "intermediateCatchEvent",
        "timer message signal conditional link",
    ),
    (
        "intermediateThrowEvent",
        " message signal escalation compensate link",
    ),
    (
        "boundaryEvent",
        "timer error message signal escalation conditional compensate cancel",
    ),
];

pub fn types() -> impl Iterator<Item = Type> {
    let events = EVENTS.into_iter().flat_map(|(kind, triggers)| {
        triggers
            .split(' ')
            .map(move |trigger| Type { kind, trigger })
    });
    PLAIN.split(' ').map(Type::plain).chain(events)
}

impl Type {
    pub const fn plain(kind: &'static str) -> Self {
        Self { kind, trigger: "" }
    }

    pub fn of<'a>(file: &File<'a>, element: Element<'a>) -> Option<Self> {
        let kind = if element.is_event_sub_process() {
            "eventSubProcess"
        } else {
            element.kind()
        };
        let trigger = if element.is_event() {
            trigger_of(file, element)
        } else {
            ""
        };
        types().find(|it| it.kind == kind && it.trigger == trigger)
    }

    /// Such as "Timer boundary event".
    pub fn title(self) -> String {
        type_in_words(self.kind, self.trigger)
    }

    /// Types of one family can be turned into one another.
    pub fn family(self) -> &'static str {
        match self.kind {
            "boundaryEvent" => "Boundary events",
            "subProcess" | "eventSubProcess" | "transaction" | "adHocSubProcess" => "Sub-processes",
            kind if kind.ends_with("Event") => "Events",
            kind if kind.ends_with("Gateway") => "Gateways",
            kind if kind.ends_with("ask") || kind == "callActivity" => "Tasks",
            _ => "Others",
        }
    }

    pub fn can_become(self, other: Self) -> bool {
        self.family() == other.family() && self.family() != "Others"
    }

    pub fn size(self) -> Point {
        match (self.family(), self.kind) {
            ("Tasks", _) => [100.0, 80.0],
            ("Sub-processes", _) | (_, "group" | "participant" | "lane") => [300.0, 160.0],
            ("Gateways", _) | (_, "dataStoreReference") => [50.0, 50.0],
            (_, "dataObjectReference") => [36.0, 50.0],
            (_, "textAnnotation") => [120.0, 40.0],
            _ => [36.0, 36.0],
        }
    }

    pub(super) fn element_name(self) -> &'static str {
        if self.kind == "eventSubProcess" {
            "subProcess"
        } else {
            self.kind
        }
    }

    /// Its event definition, complete enough to be valid.
    pub(super) fn definition(self) -> Option<Markup> {
        let definition = model(&[self.trigger, "EventDefinition"].concat());
        Some(match self.trigger {
            "" => return None,
            "timer" => definition.holding([model("timeDuration").saying("PT1H")]),
            "conditional" => definition.holding([model("condition")]),
            "link" => definition.with("name", "link"),
            _ => definition,
        })
    }
}

impl Editor<'_> {
    pub fn retype(&mut self, id: &str, new: Type) -> Outcome {
        self.step(&|step| step.shed(step.find(id)?, new))?;
        self.step(&|step| {
            let element = step.find(id)?;
            step.splices.rename(element, new.element_name());
            if element.is_event_sub_process() != (new.kind == "eventSubProcess") {
                step.splices.set(
                    element,
                    "triggeredByEvent",
                    (new.kind == "eventSubProcess").then_some("true"),
                );
            }
            if let Some(shape) = step
                .shape(element)
                .filter(|_| element.is_gateway())
                .map(|it| it.source)
            {
                step.splices.set(
                    shape,
                    "isMarkerVisible",
                    (new.kind == "exclusiveGateway").then_some("true"),
                );
            }
            Ok(String::new())
        })?;
        self.step(&|step| {
            let element = step.find(id)?;
            if let Some(definition) = new
                .definition()
                .filter(|_| trigger_of(&step.file, element).is_empty())
            {
                step.insert(element, &definition);
            }
            Ok(id.into())
        })
    }
}

impl<'a> Step<'a> {
    /// Removes from an element what it could not have as another type.
    fn shed(&mut self, element: Element<'a>, new: Type) -> Outcome {
        let old = Type::of(&self.file, element).or(types().find(|it| it.kind == element.kind()));
        if !old.is_some_and(|old| old.can_become(new)) {
            return Err(format!("This cannot be turned into: {}.", new.title()));
        }
        let has_flows = |end| !self.flows(element, end).is_empty();
        if (matches!(new.kind, "endEvent" | "eventSubProcess") && has_flows(0))
            || (matches!(new.kind, "startEvent" | "eventSubProcess") && has_flows(1))
        {
            return Err(format!(
                "{}s cannot have the flows that this has. Delete them first.",
                new.title()
            ));
        }
        let entry = SCHEMA.named(new.element_name());
        for attribute in element
            .attributes()
            .filter(|it| it.namespace.is_empty() && !it.declares_namespace())
        {
            if !entry.attributes.iter().any(|it| it.name == attribute.name) {
                self.splices.change(&attribute, None);
            }
        }
        let keeps_trigger = trigger_of(&self.file, element) == new.trigger;
        let is_kept = |child: &Element| match child.kind() {
            "" => true,
            kind if kind.contains("ventDefinition") => keeps_trigger,
            kind => entry
                .children
                .iter()
                .any(|it| it.name == kind || SCHEMA.of(*child).is_some_and(|own| own.is(it.name))),
        };
        let mut shed: Vec<_> = element.children().filter(|it| !is_kept(it)).collect();
        for property in properties(&self.file, element)
            .filter(|it| it.path.starts_with('@') && !it.suits(new.element_name()))
        {
            if let Some(attribute) = property
                .attribute(&self.file, element)
                .filter(|it| !it.namespace.is_empty())
            {
                self.splices.change(&attribute, None);
            }
        }
        if new.kind != "userTask" {
            shed.extend(
                ["formProperty", "formData", "taskListener"]
                    .into_iter()
                    .flat_map(|name| element.extensions(name))
                    .filter(|_| element.kind() == "userTask"),
            );
        }
        self.remove(shed)?;
        Ok(String::new())
    }
}
