//! A compiled definition: flat arrays, with names resolved and expressions parsed.
//!
//! Compiling the same definition always gives the same node numbers, and stored instances refer to them.

mod control;
mod data;
mod events;
mod navigate;
mod scope;
mod work;

pub use control::*;
pub use data::*;
pub use events::*;
pub use scope::*;
pub use work::*;

use std::ops::Index;
use std::sync::Arc;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use tabane_expr::{Language, Text};

use crate::definition::{Failure, GatewayType, HistoryLevel};

/// A position in [`Program::nodes`]. Nodes are numbered in pre-order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct NodeId(pub u32);

impl NodeId {
    /// The process's own scope.
    pub const ROOT: Self = Self(0);
}

/// A valid definition, ready to run.
#[derive(Debug)]
pub struct Program {
    pub id: Text,
    pub name: Option<Text>,
    pub note: Option<Text>,
    pub category: Option<Text>,
    pub form_key: Option<Text>,
    pub history: HistoryLevel,
    /// In order, the nodes that have `keepHistory`.
    pub kept_in_history: Vec<NodeId>,
    pub persistent: bool,
    /// The start timers are among them.
    pub start_events: Vec<StartEvent>,
    pub unaddressed_messages: Vec<Text>,
    pub starter_users: Vec<Text>,
    pub starter_groups: Vec<Text>,
    pub expression_errors: Failure,
    pub uncaught_faults: Failure,
    pub exclusive_receives: bool,
    /// The language of its expressions, if that is not our own.
    pub language: Option<Arc<dyn Language>>,
    pub nodes: Vec<Node>,
    pub links: Vec<Link>,
    pub edges: Vec<Edge>,
    pub ids: IndexMap<Text, NodeId, RandomState>,
    /// For each signal, in order, the nodes that listen for it.
    pub signal_listeners: IndexMap<Text, Vec<NodeId>, RandomState>,
    /// Some listener works out the name of its signal as it runs.
    pub has_computed_signals: bool,
    /// In order, the nodes that listen for a condition or a change.
    pub watchers: Vec<NodeId>,
    pub has_event_gateways: bool,
}

/// An activity, a fault or event handler, or a hidden scope that the compiler wrapped around one.
#[derive(Debug)]
pub struct Node {
    /// The activity's id. The root has the process's id followed by `#process`, and a wrapper has
    /// the id of what it serves followed by `#handlers`, `#repetition` or `#variable`.
    pub id: Text,
    pub name: Option<Text>,
    pub origin: Option<Text>,
    pub parent: Option<NodeId>,
    /// One past the last node of this subtree.
    pub end: NodeId,
    pub hidden: bool,
    pub kind: NodeKind,
    /// Present if a link starts or ends here, or crosses the border of this subtree.
    pub links: Option<Box<Linkage>>,
    /// The graph edges that leave this node or handler, in the order of the definition.
    pub edges: Vec<EdgeId>,
}

#[derive(Debug)]
pub enum NodeKind {
    Sequence(Vec<NodeId>),
    Flow(Flow),
    Switch(Vec<Case>),
    While(While),
    ForEach(Box<ForEach>),
    /// Its children are [`NodeKind::OnEvent`].
    Pick(Vec<NodeId>),
    Scope(Box<Scope>),
    OnFault(OnFault),
    OnEvent(Box<Listener>),
    Graph(Graph),
    Gateway {
        gateway_type: GatewayType,
        incoming: Vec<EdgeId>,
        join: JoinRule,
    },
    /// A `receive` or a `wait`: a listener without a body.
    Await(Box<Listener>),
    Reply(Box<Reply>),
    Send(Box<SendMessage>),
    Signal(Box<Signal>),
    Invoke(Box<Invoke>),
    Function(Box<Function>),
    Task(Box<Task>),
    Call(Box<Call>),
    Assign(Vec<Assignment>),
    Throw(Box<Throw>),
    Rethrow {
        /// The scope whose fault handler encloses this.
        scope: NodeId,
    },
    Compensate {
        /// The scope whose completed inner scopes are undone: the owner of the nearest enclosing fault,
        /// compensation or termination handler, or without one, the nearest scope of the definition.
        scope: NodeId,
        /// A scope inside `scope`, with only hidden scopes in between.
        target: Option<NodeId>,
        parallel: bool,
    },
    Escalate(Box<Escalate>),
    Break {
        scope: NodeId,
    },
    Exit {
        reason: Option<Formula>,
        callers: bool,
    },
    Empty,
}

impl Program {
    /// The node with this id.
    pub fn find(&self, id: &str) -> Option<NodeId> {
        self.ids.get(id).copied()
    }

    /// Whether `inner` is `outer` or lies inside it.
    pub fn contains(&self, outer: NodeId, inner: NodeId) -> bool {
        outer <= inner && inner < self[outer].end
    }

    /// The nodes around `node`, innermost first.
    pub fn ancestors(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(self[node].parent, |&node| self[node].parent)
    }

    /// The nodes directly inside `node`, its handlers included.
    pub fn children(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let end = self[node].end;
        let within = move |child: NodeId| (child < end).then_some(child);
        std::iter::successors(within(NodeId(node.0 + 1)), move |&child| {
            within(self[child].end)
        })
    }

    /// All nodes, in pre-order.
    pub fn iter(&self) -> impl Iterator<Item = (NodeId, &Node)> {
        (0..).map(NodeId).zip(&self.nodes)
    }
}

impl Node {
    /// The id of the element of another notation that it serves, or else its own.
    pub fn element_id(&self) -> &str {
        let element = self.origin.as_ref().and(self.id.split_once('/'));
        element.map_or(&self.id, |(element, _)| element)
    }

    pub fn batch(&self) -> Option<&Batch> {
        match &self.kind {
            NodeKind::Task(task) => task.batch.as_ref(),
            NodeKind::Invoke(invoke) => invoke.batch.as_ref(),
            _ => None,
        }
    }

    /// What to call it: its name, unless that is blank.
    pub fn label(&self) -> Option<Text> {
        let name = self.name.as_ref()?;
        match name.trim() {
            "" => None,
            trimmed if trimmed.len() < name.len() => Some(trimmed.into()),
            _ => Some(name.clone()),
        }
    }

    pub fn as_scope(&self) -> Option<&Scope> {
        match &self.kind {
            NodeKind::Scope(scope) => Some(scope),
            _ => None,
        }
    }

    pub fn as_listener(&self) -> Option<&Listener> {
        match &self.kind {
            NodeKind::Await(listener) | NodeKind::OnEvent(listener) => Some(listener),
            _ => None,
        }
    }

    pub fn as_message_listener(&self) -> Option<(&Text, &Listener)> {
        let listener = self.as_listener()?;
        match &listener.trigger {
            Trigger::Message(name) => Some((name, listener)),
            _ => None,
        }
    }

    /// The kind as the definition spells it. Handlers are `onFault`, `onMessage`, `onTimer` and so on.
    pub fn kind_name(&self) -> &'static str {
        match &self.kind {
            NodeKind::Sequence(_) => "sequence",
            NodeKind::Flow(_) => "flow",
            NodeKind::Switch(_) => "switch",
            NodeKind::While(_) => "while",
            NodeKind::ForEach(_) => "forEach",
            NodeKind::Pick(_) => "pick",
            NodeKind::Scope(_) => "scope",
            NodeKind::OnFault(_) => "onFault",
            NodeKind::OnEvent(listener) => match listener.trigger {
                Trigger::Message(_) => "onMessage",
                Trigger::Signal(_) => "onSignal",
                Trigger::Timer(_) => "onTimer",
                Trigger::Escalation(_) => "onEscalation",
                Trigger::Condition { .. } => "onCondition",
                Trigger::Change { .. } => "onChange",
            },
            NodeKind::Graph(_) => "graph",
            NodeKind::Gateway { .. } => "gateway",
            NodeKind::Await(listener) => match listener.trigger {
                Trigger::Message(_) => "receive",
                _ => "wait",
            },
            NodeKind::Reply(_) => "reply",
            NodeKind::Send(_) => "send",
            NodeKind::Signal(_) => "signal",
            NodeKind::Invoke(_) => "invoke",
            NodeKind::Function(_) => "function",
            NodeKind::Task(_) => "task",
            NodeKind::Call(_) => "call",
            NodeKind::Assign(_) => "assign",
            NodeKind::Throw(_) => "throw",
            NodeKind::Rethrow { .. } => "rethrow",
            NodeKind::Compensate { .. } => "compensate",
            NodeKind::Escalate(_) => "escalate",
            NodeKind::Break { .. } => "break",
            NodeKind::Exit { .. } => "exit",
            NodeKind::Empty => "empty",
        }
    }
}

impl Index<NodeId> for Program {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0 as usize]
    }
}

impl Index<LinkId> for Program {
    type Output = Link;

    fn index(&self, id: LinkId) -> &Link {
        &self.links[id.0 as usize]
    }
}

impl Index<EdgeId> for Program {
    type Output = Edge;

    fn index(&self, id: EdgeId) -> &Edge {
        &self.edges[id.0 as usize]
    }
}
