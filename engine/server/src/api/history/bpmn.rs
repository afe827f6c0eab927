//! Which rows Flowable writes for the elements of a BPMN process.

use tabane_model::Program;
use tabane_model::definition::GatewayType;
use tabane_model::program::{Edge, ForEach, Node, NodeId, NodeKind};

/// The counts of a multi-instance activity.
pub const TOTAL: &str = "nrOfInstances";
pub const PROGRESS: [&str; 2] = ["nrOfActiveInstances", "nrOfCompletedInstances"];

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

pub fn is_translated(program: &Program) -> bool {
    program.nodes.iter().any(|node| node.origin.is_some())
}

/// The element that a node, a wrapper or an edge of a translation serves.
pub fn served_by(id: &str) -> &str {
    id.split(['/', '#']).next().unwrap_or(id)
}

pub fn origin_of<'a>(program: &'a Program, element: &str) -> Option<&'a str> {
    program[program.find(element)?].origin.as_deref()
}

/// The node that a sequence flow leads to, past what runs on the way to a join.
pub fn target(program: &Program, edge: &Edge) -> NodeId {
    let next = |&node: &NodeId| match program[node].edges[..] {
        [only] if program[only].hidden && program[node].id.contains('/') => Some(program[only].to),
        _ => None,
    };
    let mut path = std::iter::successors(Some(edge.to), next).take(program.nodes.len());
    path.find(|&node| is_join(&program[node]))
        .unwrap_or(edge.to)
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

/// Whether it compensates, or is an event sub-process that does not interrupt. No instance ends at such a one.
pub fn runs_beside(program: &Program, node: NodeId) -> bool {
    let mut around = program.ancestors(node).map(|outer| &program[outer]);
    let handler = around
        .find(|outer| !outer.hidden)
        .and_then(Node::as_listener);
    let mut undoing = program
        .ancestors(node)
        .filter_map(|it| program[it].as_scope()?.on_compensate);
    let is_handler = program[node].origin.as_deref() == Some("eventSubProcess");
    (is_handler && handler.is_some_and(|it| !it.interrupting))
        || undoing.any(|it| program.contains(it, node))
}

/// An error boundary event has a row for as long as its activity runs, whether or not it catches anything.
pub fn is_error_boundary(node: &Node) -> bool {
    matches!(node.kind, NodeKind::OnFault(_)) && node.origin.as_deref() == Some("boundaryEvent")
}

/// The element that a node is a boundary event of.
pub fn host_of<'a>(program: &'a Program, node: &Node) -> Option<&'a str> {
    let is_handler = matches!(node.kind, NodeKind::OnEvent(_) | NodeKind::OnFault(_));
    let scope = node
        .parent
        .filter(|_| is_handler && node.origin.as_deref() == Some("boundaryEvent"))?;
    Some(served_by(&program[scope].id))
}

/// The `forEach` of the multi-instance activity that a node is or serves.
pub fn loop_of(program: &Program, node: NodeId) -> Option<NodeId> {
    program[node].origin.as_ref()?;
    let element = program[node].element_id();
    let around = std::iter::once(node).chain(program.ancestors(node));
    around
        .take_while(|&outer| served_by(&program[outer].id) == element)
        .find(|&outer| matches!(program[outer].kind, NodeKind::ForEach(_)))
}

pub fn as_loop(node: &Node) -> Option<&ForEach> {
    match &node.kind {
        NodeKind::ForEach(each) => Some(each),
        _ => None,
    }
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
        let each = as_loop(&program[loop_of(program, scope).filter(|&each| each != scope)?])?;
        let slot = Some(
            program[each.body]
                .as_scope()?
                .variables
                .get_index_of(name)? as u32,
        );
        let is_container = matches!(
            origin_of(program, element),
            Some("subProcess" | "transaction" | "adHocSubProcess")
        );
        (slot == each.item || slot == each.index).then_some(Self {
            is_item: slot == each.item,
            is_shared: !each.parallel && !is_container,
        })
    }
}
