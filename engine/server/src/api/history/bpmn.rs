//! Which rows Flowable writes for the elements of a BPMN process.

use std::collections::HashMap;

use tabane_model::Program;
use tabane_model::definition::GatewayType;
use tabane_model::program::{ForEach, Node, NodeId, NodeKind};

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

/// An element that its file gives no id has no row. The id made up for it has a `:`, which BPMN's cannot.
pub fn lacks_id(node: &Node) -> bool {
    node.origin.is_some() && node.element_id().contains(':')
}

/// Whether it is an event sub-process that does not interrupt, and so is never where an instance ended.
pub fn runs_beside(program: &Program, node: NodeId) -> bool {
    let mut around = program.ancestors(node).map(|outer| &program[outer]);
    let handler = around
        .find(|outer| !outer.hidden)
        .and_then(Node::as_listener);
    program[node].origin.as_deref() == Some("eventSubProcess")
        && handler.is_some_and(|it| !it.interrupting)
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

/// What a multi-instance activity gives each of its instances.
pub struct LoopVariable {
    /// It is an item of a JSON list, and so JSON itself.
    pub is_item: bool,
    /// Instances that follow each other write one variable, unless they are sub-processes.
    pub is_shared: bool,
}

impl LoopVariable {
    pub fn find(program: &Program, scope: &str, name: &str) -> Option<Self> {
        let scope = program.find(scope)?;
        let element = program[scope].element_id();
        let around = program.ancestors(scope).map(|outer| &program[outer]);
        let each: &ForEach = around
            .take_while(|outer| outer.origin.is_some() && outer.element_id() == element)
            .find_map(|outer| match &outer.kind {
                NodeKind::ForEach(each) => Some(&**each),
                _ => None,
            })?;
        let slot = Some(
            program[each.body]
                .as_scope()?
                .variables
                .get_index_of(name)? as u32,
        );
        let is_container = ["subProcess", "transaction", "adHocSubProcess"]
            .iter()
            .any(|origin| is_origin(program, element, origin));
        (slot == each.item || slot == each.index).then_some(Self {
            is_item: slot == each.item,
            is_shared: !each.parallel && !is_container,
        })
    }
}
