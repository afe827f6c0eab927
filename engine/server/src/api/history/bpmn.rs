//! Which rows Flowable writes for the elements of a BPMN process.

use std::collections::HashMap;

use tabane_model::Program;
use tabane_model::definition::GatewayType;
use tabane_model::program::{Listener, Node, NodeId, NodeKind, Trigger};

const SAME_NAME: [&str; 21] = [
    "startEvent",
    "endEvent",
    "boundaryEvent",
    "intermediateCatchEvent",
    "userTask",
    "manualTask",
    "serviceTask",
    "externalWorkerServiceTask",
    "httpServiceTask",
    "scriptTask",
    "sendTask",
    "receiveTask",
    "businessRuleTask",
    "callActivity",
    "subProcess",
    "eventSubProcess",
    "transaction",
    "exclusiveGateway",
    "parallelGateway",
    "inclusiveGateway",
    "complexGateway",
];

/// Flowable's word for a kind of element. What only serves an element has none, and no row.
pub fn activity_type(origin: &str) -> Option<&'static str> {
    match origin {
        "task" => Some("manualTask"),
        "intermediateThrowEvent" => Some("throwEvent"),
        "eventBasedGateway" => Some("eventGateway"),
        "adHocSubProcess" => Some("adhocSubProcess"),
        _ => SAME_NAME.into_iter().find(|&name| name == origin),
    }
}

pub fn is_origin(program: &Program, element: &str, origin: &str) -> bool {
    program
        .find(element)
        .is_some_and(|node| program[node].origin.as_deref() == Some(origin))
}

/// A join has a row for each token that arrives, and none for going on.
pub fn is_join(node: &Node) -> bool {
    node.origin.is_some()
        && matches!(&node.kind, NodeKind::Gateway { gateway_type: GatewayType::Parallel | GatewayType::Inclusive, incoming, .. } if incoming.len() > 1)
}

fn handler_around(program: &Program, node: NodeId) -> Option<&Node> {
    program
        .ancestors(node)
        .map(|outer| &program[outer])
        .find(|outer| !outer.hidden)
}

/// What starts an event sub-process, unless that is an error.
pub fn event_sub_process_handler(program: &Program, node: NodeId) -> Option<&Listener> {
    handler_around(program, node)?.as_listener()
}

/// An event sub-process with which a message or a signal interrupts the whole process has no row.
pub fn replaces_process(program: &Program, node: NodeId) -> bool {
    program[node].origin.as_deref() == Some("eventSubProcess")
        && handler_around(program, node).is_some_and(|handler| {
            let interrupts = |it: &Listener| {
                it.interrupting && matches!(it.trigger, Trigger::Message(_) | Trigger::Signal(_))
            };
            handler.parent == Some(NodeId::ROOT) && handler.as_listener().is_some_and(interrupts)
        })
}

/// An error boundary event has a row for as long as its activity runs, whether or not it catches anything.
pub fn is_error_boundary(node: &Node) -> bool {
    matches!(node.kind, NodeKind::OnFault(_)) && node.origin.as_deref() == Some("boundaryEvent")
}

/// The error boundary events of each element that has any.
pub fn error_boundaries(program: &Program) -> HashMap<&str, Vec<&Node>> {
    let mut boundaries = HashMap::<_, Vec<_>>::new();
    for node in program.nodes.iter().filter(|node| is_error_boundary(node)) {
        if let Some(host) = node
            .parent
            .and_then(|scope| program[scope].id.split(['/', '#']).next())
        {
            boundaries.entry(host).or_default().push(node);
        }
    }
    boundaries
}

/// Whether an element is a multi-instance activity, whose boundary events are those of the whole loop.
pub fn is_repeated(program: &Program, node: NodeId) -> bool {
    let mut outer = program.ancestors(node).map(|outer| &program[outer]);
    outer.any(|outer| {
        outer.origin.as_deref() == Some("instances")
            && outer.element_id() == program[node].element_id()
    })
}
