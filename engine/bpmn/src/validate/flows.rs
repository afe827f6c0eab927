//! Sequence flows, and which of them each kind of node may have.

use tabane_xml::Element;

use super::graph::Graph;
use super::{Checker, Force, Named, is_executable, is_set, process_of};
use crate::Bpmn;

const FLOW: &str = "invalid-flow";
const GATEWAY: &str = "invalid-gateway";

/// Whether a node has flows on one side.
#[derive(Clone, Copy)]
enum Side {
    Free,
    Needed(Force),
    Forbidden(Force),
}

/// What a node is called, and the rules for its incoming and outgoing flows.
fn sides(element: Element, graph: &Graph) -> (&'static str, Side, Side) {
    use Force::{Always, Never, Standard, ToRun};
    use Side::{Forbidden, Free, Needed};
    let node = graph.node(element);
    let (none, some) = (Forbidden(Standard), Needed(Standard));
    let in_ad_hoc = element
        .parent()
        .is_some_and(|it| it.kind() == "adHocSubProcess");
    match element.kind() {
        "startEvent" => ("A start event", none, Needed(Never)),
        "endEvent" => ("An end event", Needed(Never), none),
        "boundaryEvent" if node.has("compensate") => {
            ("A compensation boundary event", Forbidden(Always), none)
        }
        "boundaryEvent" => ("A boundary event", Forbidden(Always), Needed(Never)),
        "intermediateCatchEvent" if node.has("link") => ("A link's catching end", none, some),
        "intermediateThrowEvent" if node.has("link") => ("A link's throwing end", some, none),
        _ if element.is_event() && in_ad_hoc => ("An intermediate event", Free, some),
        _ if element.is_event() => ("An intermediate event", some, some),
        "eventBasedGateway" if is_set(element, "instantiate") => {
            ("A gateway that starts its process", none, Needed(ToRun))
        }
        "eventBasedGateway" | "exclusiveGateway" => ("A gateway", Free, Needed(ToRun)),
        _ if element.is_gateway() => ("A gateway", Free, Needed(Never)),
        _ if element.is_event_sub_process() => ("An event sub-process", Forbidden(Always), none),
        _ if is_set(element, "isForCompensation") => ("A compensation activity", none, none),
        _ => ("", Free, Free),
    }
}

impl<'a> Checker<'a, '_> {
    pub(super) fn sequence_flow(&mut self, flow: Element<'a>, graph: &Graph<'a>) {
        let [source, target] = ["sourceRef", "targetRef"].map(|it| self.file.follow(flow, it));
        let mut ends = [source, target].into_iter().flatten();
        if let Some(end) = ends.find(|it| it.is_flow_node() && it.parent() != flow.parent()) {
            let says = format!(
                "is not in the same process or sub-process as {}",
                Named(end)
            );
            let advice = "A sequence flow cannot cross the edge of a pool or a sub-process.";
            self.problem(Force::Always, flow, FLOW, &says, advice);
        }
        if flow.flag("isImmediate") == Some(false) && process_of(flow).is_some_and(is_executable) {
            let advice = "Remove `isImmediate`: flows that run are always immediate.";
            self.problem(
                Force::Never,
                flow,
                FLOW,
                "is marked as not immediate",
                advice,
            );
        }
        let Some(source) = source else { return };
        if let Some(target) = target.filter(|_| source.kind() == "eventBasedGateway") {
            self.awaited(flow, target, graph);
        }
        if flow.child("conditionExpression").is_none() {
            return;
        }
        let (force, why) = match source.kind() {
            "eventBasedGateway" => (Force::Standard, "leaves an event-based gateway"),
            "parallelGateway" => (Force::Never, "leaves a parallel gateway"),
            _ if self.file.follow(source, "default") == Some(flow) => {
                (Force::Never, "is a default flow")
            }
            _ => return,
        };
        let says = format!("has a condition, but {why}");
        let advice = "Remove the condition, which has no effect here.";
        self.problem(force, flow, FLOW, &says, advice);
    }

    pub(super) fn flows_of(&mut self, element: Element<'a>, graph: &Graph<'a>) {
        let node = graph.node(element);
        let (name, incoming, outgoing) = sides(element, graph);
        for (side, flows, direction) in [
            (incoming, &node.incoming, "incoming"),
            (outgoing, &node.outgoing, "outgoing"),
        ] {
            let (force, has, must) = match (side, flows.is_empty()) {
                (Side::Needed(force), true) => (force, "no", "needs one"),
                (Side::Forbidden(force), false) => (force, "an", "cannot have one"),
                _ => continue,
            };
            let says = format!("has {has} {direction} sequence flow");
            self.problem(force, element, FLOW, &says, &format!("{name} {must}."));
        }
        let default = self.file.follow(element, "default");
        if let Some(flow) = default.filter(|it| it.kind() == "sequenceFlow")
            && !node.outgoing.contains(&flow)
        {
            let says = format!(
                "has {} as its default, which does not leave it",
                Named(flow)
            );
            let advice = "Name one of its outgoing flows.";
            self.problem(Force::Standard, element, FLOW, &says, advice);
        }
        if element.is_gateway() {
            self.gateway(element, graph);
        }
    }

    fn gateway(&mut self, gateway: Element<'a>, graph: &Graph<'a>) {
        let node = graph.node(gateway);
        let (joins, splits) = (node.incoming.len() > 1, node.outgoing.len() > 1);
        let is_as_marked = match gateway.value("gatewayDirection") {
            Some("Converging") => !splits,
            Some("Diverging") => !joins,
            Some("Mixed") => joins && splits,
            _ => true,
        };
        if !is_as_marked {
            let says = "has flows that contradict its `gatewayDirection`";
            let advice = "Correct or remove the attribute.";
            self.problem(Force::Never, gateway, GATEWAY, says, advice);
        }
        if gateway.kind() != "eventBasedGateway" {
            return;
        }
        if node.outgoing.len() == 1 {
            let (says, advice) = (
                "has only one event to wait for",
                "Add another, or remove the gateway.",
            );
            self.problem(Force::Standard, gateway, GATEWAY, says, advice);
        }
        if gateway.value("eventGatewayType") == Some("Parallel") && !is_set(gateway, "instantiate")
        {
            let says = "is parallel, but does not start its process";
            let advice = "Set `instantiate`, or use a parallel gateway.";
            self.problem(Force::Standard, gateway, GATEWAY, says, advice);
        }
        let file = self.file;
        let targets = || (node.outgoing.iter()).filter_map(|&flow| file.follow(flow, "targetRef"));
        if targets().any(|it| it.kind() == "receiveTask")
            && targets().any(|it| graph.node(it).has("message"))
        {
            let says = "leads to both receive tasks and message events";
            self.problem(
                Force::Standard,
                gateway,
                GATEWAY,
                says,
                "Use only one of the two.",
            );
        }
    }

    /// Checks what a flow from an event-based gateway leads to.
    fn awaited(&mut self, flow: Element<'a>, target: Element<'a>, graph: &Graph<'a>) {
        let node = graph.node(target);
        let can_wait = matches!(target.kind(), "intermediateCatchEvent" | "receiveTask");
        let (force, fault, advice) = if !can_wait || node.has("link") {
            let advice = "Lead it to a receive task, or to an event that catches a message, signal, timer or condition.";
            (Force::ToRun, "waits for no event", advice)
        } else if node.incoming.len() > 1 {
            let advice = "Give the other flows an event of their own.";
            (Force::Standard, "has other incoming flows", advice)
        } else if !node.boundary_events.is_empty() {
            let advice = "Let the gateway wait for those events instead.";
            (Force::Standard, "has boundary events", advice)
        } else {
            return;
        };
        let says = format!(
            "leads from an event-based gateway to {}, which {fault}",
            Named(target)
        );
        self.problem(force, flow, GATEWAY, &says, advice);
    }
}
