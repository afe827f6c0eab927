//! Compiled containers, links and edges.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use tabane_expr::Text;

use super::{Formula, NodeId, Target};
use crate::definition::{JoinFailure, LoopTest};

/// A position in [`Program::links`](super::Program::links).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LinkId(pub u32);

/// A position in [`Program::edges`](super::Program::edges).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct EdgeId(pub u32);

#[derive(Debug)]
pub struct Flow {
    pub branches: Vec<NodeId>,
    /// The links that this flow declares, which are numbered together.
    pub links: Range<u32>,
}

#[derive(Debug)]
pub struct Link {
    pub id: Text,
    pub flow: NodeId,
    pub from: NodeId,
    pub to: NodeId,
    pub when: Option<Formula>,
    /// The isolated scope that this link leaves. Its value stays unseen until that scope has ended.
    pub leaves_isolated: Option<NodeId>,
}

/// How links touch one node.
#[derive(Debug, Default)]
pub struct Linkage {
    /// The links that end at the node itself.
    pub incoming: Vec<LinkId>,
    /// Its given values are those of `incoming`, in order.
    pub join: Option<Formula>,
    pub join_failure: JoinFailure,
    /// The links that start at the node itself.
    pub outgoing: Vec<LinkId>,
    /// The links that start strictly inside the node and are declared outside it.
    pub leaving: Vec<LinkId>,
    /// The links that an isolated scope awaits before it takes the lock, so that it never holds the
    /// lock while waiting for another isolated scope: those that end strictly inside it and start outside
    /// it. Empty for other nodes, and where the program has only one isolated scope.
    pub before_lock: Vec<LinkId>,
}

/// One way through a switch. `otherwise` is a last case without a condition.
#[derive(Debug)]
pub struct Case {
    pub when: Option<Formula>,
    pub body: NodeId,
}

#[derive(Debug)]
pub struct While {
    pub condition: Formula,
    pub test: LoopTest,
    pub body: NodeId,
}

#[derive(Debug)]
pub struct ForEach {
    pub items: Items,
    /// The slots of `body` that take the item and its position.
    pub item: Option<u32>,
    pub index: Option<u32>,
    pub parallel: bool,
    /// Resolved inside `body`. Its given values are `completed`, `active` and `total`.
    pub complete_when: Option<Formula>,
    pub complete_after: Option<Formula>,
    pub successful_only: bool,
    /// The value is resolved inside `body`, and the target outside the loop.
    pub collect: Option<(Formula, Target)>,
    /// Where the counts of completed, active and all repetitions go.
    pub counters: Option<[Target; 3]>,
    /// If the definition's body is a scope or has handlers, this is that scope, with the item and index
    /// among its variables. Otherwise a hidden scope is added, but only where there is an item or index.
    pub body: NodeId,
}

#[derive(Debug)]
pub enum Items {
    List(Formula),
    Range { from: Formula, to: Formula },
}

#[derive(Debug)]
pub struct Graph {
    pub start: Vec<NodeId>,
}

/// What the tokens that reach a gateway wait for.
#[derive(Debug, Default)]
pub enum JoinRule {
    #[default]
    Nothing,
    EveryEdge,
    Count(u32),
    /// The tokens that can still come.
    Inclusive {
        drains: bool,
    },
    /// The condition's one given value is the number of waiting tokens.
    Complex(Option<Box<Formula>>),
}

#[derive(Debug)]
pub struct Edge {
    pub id: Text,
    pub name: Option<Text>,
    pub hidden: bool,
    /// A child of the graph, or a fault or event handler of one.
    pub from: NodeId,
    /// A child of the graph.
    pub to: NodeId,
    /// Resolved in the graph's scope, so it cannot see the variables of `from`.
    pub when: Option<Formula>,
    pub default: bool,
}
