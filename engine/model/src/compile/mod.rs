//! From a definition to a program. Validation is the same work: what cannot be resolved is reported,
//! a blank stands in for it, and the compiler goes on.
//!
//! One walk over the tree makes the nodes. Whatever refers to other nodes is then done on the flat array.

mod activity;
mod compensation;
mod control;
pub mod digraph;
mod events;
mod formula;
mod gateways;
mod graph;
mod ids;
mod language;
mod links;
mod merge;
mod order;
mod persistence;
mod place;
mod placement;
mod replies;
mod scope;
mod starts;
mod tasks;
mod time;
mod variables;
mod work;

use std::collections::{HashMap, HashSet};
use std::ops::{Index, IndexMut};

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use tabane_expr::Text;

pub use self::language::{XmlSupport, parse_key};
use self::place::{At, Element};
use self::variables::Usage;
use crate::definition::{self as d, Definition, JoinFailure};
use crate::diagnostic::{Diagnostic, Report};
use crate::program::{Node, NodeId, NodeKind, Program};

/// The outcome of compiling.
#[derive(Debug)]
pub struct Compiled {
    /// Present unless one of the diagnostics is an error.
    pub program: Option<Program>,
    pub diagnostics: Vec<Diagnostic>,
}

/// Validates a definition and, if it has no errors, makes it ready to run.
pub fn compile(definition: &Definition) -> Compiled {
    let mut compiler = Compiler::new(definition);
    let has_language = compiler.choose_language(definition.xml.as_ref());
    if has_language {
        compiler.process(definition);
    }
    // Past a limit, a part of the tree is left out, and references to it would all be reported.
    if has_language && !compiler.past_limit {
        compiler.check_placement();
        compiler.resolve_starts(definition);
        compiler.pair_events();
        compiler.check_keyless_sets();
        compiler.list_messages_of_sets();
        compiler.resolve_links();
        let graphs = compiler.resolve_graphs();
        let compensated = compiler.resolve_compensation();
        compiler.check_order(&graphs, &compensated);
        compiler.check_merges(&graphs);
        compiler.check_persistence();
        compiler.check_unset_variables();
    }
    Compiled {
        program: (!compiler.report.has_errors()).then_some(compiler.program),
        diagnostics: compiler.report.finish(),
    }
}

type Set<T> = HashSet<T, RandomState>;
type Table<K, V> = HashMap<K, V, RandomState>;

struct Compiler<'d> {
    program: Program,
    facts: PerNode<Facts<'d>>,
    report: Report,
    elements: Vec<Element<'d>>,
    /// The ids of links and edges. Those of nodes are in the program.
    connection_ids: Set<&'d str>,
    /// Each link with its flow, in the order of their numbers.
    links: Vec<(NodeId, &'d d::Link, At<'d>)>,
    usages: Vec<Usage<'d>>,
    /// The slot of each scope's sets, by name.
    correlation_sets: Table<(NodeId, &'d str), u32>,
    /// The first use of each correlation set, unless some use gives it a key.
    keyless_sets: IndexMap<(NodeId, u32), Option<At<'d>>, RandomState>,
    /// The scope in which names are being resolved.
    scope: Option<NodeId>,
    /// The parent of the next node.
    parent: Option<NodeId>,
    nesting: usize,
    past_limit: bool,
}

/// What the compiler knows of a node, and the kernel need not.
struct Facts<'d> {
    at: At<'d>,
    role: Role,
    /// Absent for the root, handlers and wrappers.
    activity: Option<&'d d::Activity>,
    /// The nearest scope around the node.
    scope: Option<NodeId>,
    /// What links, edges and `compensate` mean by the node's id: its `#handlers` wrapper, or itself.
    outer: NodeId,
    join_failure: JoinFailure,
    /// Where a scope's variables start in `usages`.
    first_usage: usize,
    /// Data of unknown shape is written to a scope's variables by name.
    written_by_name: bool,
}

/// What a node is to its parent.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Child,
    OnFault,
    OnEvent,
    OnCompensate,
    OnTerminate,
}

impl Role {
    /// Whether it is a handler that runs once the scope's normal work is over.
    fn follows_work(self) -> bool {
        !matches!(self, Self::Child | Self::OnEvent)
    }
}

/// One value for each node.
struct PerNode<T>(Vec<T>);

impl<T> Index<NodeId> for PerNode<T> {
    type Output = T;

    fn index(&self, node: NodeId) -> &T {
        &self.0[node.0 as usize]
    }
}

impl<T> IndexMut<NodeId> for PerNode<T> {
    fn index_mut(&mut self, node: NodeId) -> &mut T {
        &mut self.0[node.0 as usize]
    }
}

impl<'d> Compiler<'d> {
    fn new(definition: &'d Definition) -> Self {
        let texts = |list: &[String]| list.iter().map(|item| item.as_str().into()).collect();
        Self {
            program: Program {
                id: definition.id.as_str().into(),
                name: text(&definition.name),
                note: text(&definition.note),
                category: text(&definition.category),
                form_key: text(&definition.form_key),
                history: definition.history,
                kept_in_history: Vec::new(),
                persistent: definition.persistent,
                start_events: Vec::new(),
                unaddressed_messages: texts(&definition.unaddressed_messages),
                starter_users: texts(&definition.starter_users),
                starter_groups: texts(&definition.starter_groups),
                expression_errors: definition.expression_errors,
                uncaught_faults: definition.uncaught_faults,
                exclusive_receives: definition.exclusive_receives,
                language: None,
                nodes: Vec::new(),
                links: Vec::new(),
                edges: Vec::new(),
                ids: Default::default(),
                signal_listeners: Default::default(),
                has_computed_signals: false,
                watchers: Vec::new(),
                has_event_gateways: false,
            },
            facts: PerNode(Vec::new()),
            report: Report::default(),
            elements: Vec::new(),
            connection_ids: Set::default(),
            links: Vec::new(),
            usages: Vec::new(),
            correlation_sets: Table::default(),
            keyless_sets: Default::default(),
            scope: None,
            parent: None,
            nesting: 0,
            past_limit: false,
        }
    }

    /// Adds a node. Those added before it is closed lie inside it.
    fn open(&mut self, id: Text, name: Option<Text>, role: Role, at: At<'d>) -> NodeId {
        let node = NodeId(self.program.nodes.len() as u32);
        self.claim_node_id(&id, node, at);
        self.program.nodes.push(Node {
            id,
            name,
            origin: None,
            parent: self.parent,
            end: node,
            hidden: false,
            kind: NodeKind::Empty,
            links: None,
            edges: Vec::new(),
        });
        let inherited = self.parent.map(|parent| self.facts[parent].join_failure);
        self.facts.0.push(Facts {
            at,
            role,
            activity: None,
            scope: self.scope,
            outer: node,
            join_failure: inherited.unwrap_or_default(),
            first_usage: 0,
            written_by_name: false,
        });
        self.parent = Some(node);
        node
    }

    fn close(&mut self, node: NodeId) {
        self.node_mut(node).end = NodeId(self.program.nodes.len() as u32);
        self.parent = self.program[node].parent;
        self.scope = self.facts[node].scope;
    }

    fn node_mut(&mut self, node: NodeId) -> &mut Node {
        &mut self.program.nodes[node.0 as usize]
    }

    /// Every node, parents before their children.
    fn nodes(&self) -> impl DoubleEndedIterator<Item = NodeId> + use<> {
        (0..self.program.nodes.len() as u32).map(NodeId)
    }

    fn per_node<T: Clone>(&self, value: T) -> PerNode<T> {
        PerNode(vec![value; self.program.nodes.len()])
    }

    /// The node and those around it, innermost first.
    fn upwards(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(node), |&node| self.program[node].parent)
    }

    /// The kind that the definition gives a node.
    fn source(&self, node: NodeId) -> Option<&'d d::Kind> {
        self.facts[node].activity.map(|activity| &activity.kind)
    }
}

fn text(value: &Option<String>) -> Option<Text> {
    value.as_deref().map(Text::from)
}
