//! Activities, their loops, and what processes and sub-processes may contain.

use tabane_xml::Element;

use super::events::EVENT;
use super::graph::Graph;
use super::structure::INVALID;
use super::{Checker, Force, Named, has_text, integer, is_set};
use crate::Bpmn;

const ACTIVITY: &str = "invalid-activity";

impl<'a> Checker<'a, '_> {
    pub(super) fn contents(&mut self, container: Element<'a>) {
        let is_ad_hoc = container.kind() == "adHocSubProcess";
        // Nothing has to refer to an event sub-process, and Flowable runs one without an id.
        let needs_id = |it: &Element| it.is_flow_node() && !it.is_event_sub_process();
        let nodes = container.children().filter(needs_id);
        let process = (container.kind() == "process").then_some(container);
        for nameless in nodes.chain(process).filter(|it| it.id().is_empty()) {
            self.problem(
                Force::ToRun,
                nameless,
                INVALID,
                "has no `id`",
                "Give it one.",
            );
        }
        for child in container.children() {
            let (force, advice) = match child.kind() {
                "choreographyTask" | "subChoreography" | "callChoreography" => {
                    (Force::Always, "It belongs in a <choreography>.")
                }
                "implicitThrowEvent" => (Force::Always, "Use an <intermediateThrowEvent>."),
                "startEvent" | "endEvent" if is_ad_hoc => (
                    Force::Standard,
                    "An ad-hoc sub-process has no start or end events.",
                ),
                _ => continue,
            };
            let says = format!("is not allowed in {}", Named(container));
            self.problem(force, child, INVALID, &says, advice);
        }
        if container.value("processType") == Some("Public") && is_set(container, "isExecutable") {
            let advice = "A public process only shows its messages. Remove `processType`.";
            self.problem(
                Force::Never,
                container,
                INVALID,
                "is both public and executable",
                advice,
            );
        }
        if is_ad_hoc && !container.children().any(|it| it.is_activity()) {
            let says = "contains no activity";
            self.problem(Force::ToRun, container, ACTIVITY, says, "Add at least one.");
        }
        if container.is_event_sub_process() {
            let (force, says) = match container.all("startEvent").count() {
                0 => (Force::ToRun, "has no start event"),
                1 => return,
                _ => (Force::Standard, "has more than one start event"),
            };
            let advice = "An event sub-process has exactly one.";
            self.problem(force, container, ACTIVITY, says, advice);
        }
    }

    pub(super) fn activity(&mut self, activity: Element<'a>, graph: &Graph<'a>) {
        for quantity in ["startQuantity", "completionQuantity"] {
            if integer(activity, quantity).is_some_and(|it| it < 1) {
                let says = format!("has a `{quantity}` below 1");
                self.problem(
                    Force::Standard,
                    activity,
                    ACTIVITY,
                    &says,
                    "Write 1 or more.",
                );
            }
        }
        if activity.kind() == "callActivity" && activity.value("calledElement").is_none() {
            let advice = "Set `calledElement` to the id of a process.";
            self.problem(Force::ToRun, activity, ACTIVITY, "calls nothing", advice);
        }
        for trigger in ["cancel", "compensate"] {
            let events = graph.node(activity).boundary_events.iter();
            if let Some(&second) = events.filter(|&&it| graph.node(it).has(trigger)).nth(1) {
                let says = format!("is a second {trigger} event on {}", Named(activity));
                self.problem(Force::ToRun, second, EVENT, &says, "Keep only one.");
            }
        }
        if let Some(repeat) = activity.child("standardLoopCharacteristics")
            && integer(repeat, "loopMaximum").is_some_and(|it| it < 0)
        {
            let says = "has a negative `loopMaximum`";
            self.problem(
                Force::ToRun,
                repeat,
                ACTIVITY,
                says,
                "Write 0 or more, or remove it.",
            );
        }
        if let Some(instances) = activity.child("multiInstanceLoopCharacteristics") {
            self.multi_instance(instances);
        }
    }

    fn multi_instance(&mut self, instances: Element<'a>) {
        let filled = |kind| instances.child(kind).filter(has_text);
        let has_collection = filled("loopDataInputRef").is_some()
            || instances.setting("collection").is_some()
            || instances.extensions("collection").next().is_some();
        match filled("loopCardinality").map(|it| it.text().trim().parse::<i64>()) {
            None if !has_collection => {
                let says = "does not say how many instances to run";
                let advice = "Give it a <loopCardinality> or a collection.";
                self.problem(Force::ToRun, instances, ACTIVITY, says, advice);
            }
            Some(Ok(..0)) => {
                let says = "has a negative <loopCardinality>";
                self.problem(
                    Force::Standard,
                    instances,
                    ACTIVITY,
                    says,
                    "Write 0 or more.",
                );
            }
            _ => {}
        }
        let is_missing = match instances.value("behavior") {
            Some("One") => instances.value("oneBehaviorEventRef").is_none(),
            Some("None") => instances.value("noneBehaviorEventRef").is_none(),
            Some("Complex") => instances.child("complexBehaviorDefinition").is_none(),
            _ => false,
        };
        if is_missing {
            let says = "names no event for its `behavior` to throw";
            let advice = "Name the event, or remove `behavior`.";
            self.problem(Force::Never, instances, ACTIVITY, says, advice);
        }
    }
}
