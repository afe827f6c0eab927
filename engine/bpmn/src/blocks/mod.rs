//! From graphs to the blocks that do the same.

mod build;
mod conditions;
mod loops;
mod net;
mod reduce;
mod tidy;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;
use tabane_model::definition::{Activity, Graph, JoinFailure, Kind, Sequence, StartEvent};
use tabane_model::{Definition, Quoted};

use crate::search::{as_scope, collect_ids, contains};
use net::{Net, is_marker};

/// Why a graph cannot be written as blocks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Unstructured {
    /// The id of the graph.
    pub graph: String,
    /// The id of the node or the handler that is in the way.
    pub element: String,
    pub reason: String,
}

impl fmt::Display for Unstructured {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} is in the way: {}",
            Quoted(&self.element),
            self.reason
        )
    }
}

impl std::error::Error for Unstructured {}

struct Obstacle {
    element: String,
    reason: String,
}

impl Obstacle {
    fn new(element: &str, reason: &str) -> Self {
        Self {
            element: element.to_owned(),
            reason: reason.to_owned(),
        }
    }
}

/// The ids that are in use.
struct Ids {
    taken: BTreeSet<String>,
    /// Whether a new link's target might inherit `joinFailure`.
    has_join_faults: bool,
}

impl Ids {
    fn fresh(&mut self, owner: &str, role: &str) -> String {
        let owner: String = owner
            .chars()
            .take_while(|&it| it != '/')
            .take(200)
            .collect();
        let mut id = format!("{owner}_{role}");
        if self.taken.contains(&id) {
            id += &self.taken.len().to_string();
        }
        while !self.taken.insert(id.clone()) {
            id.push('_');
        }
        id
    }
}

/// A valid definition with blocks in place of all its graphs.
pub fn to_blocks(definition: &Definition) -> Result<Definition, Unstructured> {
    let (converted, left) = to_blocks_where_possible(definition);
    left.into_iter().next().map_or(Ok(converted), Err)
}

/// The same, but each graph that is not structured stays, and is listed.
pub fn to_blocks_where_possible(definition: &Definition) -> (Definition, Vec<Unstructured>) {
    let (mut root, mut taken) = (as_scope(definition), Vec::new());
    collect_ids(&root, &mut taken);
    let mut converter = Converter {
        ids: Ids {
            taken: taken.into_iter().map(str::to_owned).collect(),
            has_join_faults: contains(&root, &|it| it.join_failure == Some(JoinFailure::Fault)),
        },
        start_events: definition.start_events.clone(),
        left: Vec::new(),
    };
    converter.convert(&mut root, true);
    let Converter {
        start_events, left, ..
    } = converter;
    let mut referenced = start_events.iter().filter_map(|it| it.at.clone()).collect();
    tidy::collect_references(&root, &mut referenced);
    tidy::tidy(&mut root, &referenced);

    let mut converted = Definition {
        start_events,
        handlers: root.handlers,
        ..definition.clone()
    };
    if let Kind::Scope(scope) = root.kind {
        converted.scope = scope;
    }
    // Blocks have rules that graphs lack, such as one branch of a pick for each message.
    match tabane_model::compile(&converted)
        .diagnostics
        .into_iter()
        .find(|it| it.is_error())
    {
        None => (converted, left),
        Some(error) => {
            let unstructured = Unstructured {
                graph: definition.scope.body.id.clone(),
                element: error.element.unwrap_or(root.id),
                reason: format!("as blocks, {}", error.message),
            };
            (definition.clone(), vec![unstructured])
        }
    }
}

struct Converter {
    ids: Ids,
    start_events: Vec<StartEvent>,
    left: Vec<Unstructured>,
}

impl Converter {
    /// `is_first` says that nothing comes before it in an instance.
    fn convert(&mut self, activity: &mut Activity, is_first: bool) {
        let leads = is_first && matches!(activity.kind, Kind::Scope(_) | Kind::Sequence(_));
        for (position, child) in activity.children_mut().enumerate() {
            self.convert(child, leads && position == 0);
        }
        let Kind::Graph(graph) = &activity.kind else {
            return;
        };
        match self.steps(&activity.id, graph, is_first) {
            Ok(steps) => activity.kind = Kind::Sequence(Sequence { steps }),
            Err(Obstacle { element, reason }) => {
                self.left.push(Unstructured {
                    graph: activity.id.clone(),
                    element,
                    reason,
                });
            }
        }
    }

    fn steps(
        &mut self,
        id: &str,
        graph: &Graph,
        is_first: bool,
    ) -> Result<Vec<Activity>, Obstacle> {
        let entered: BTreeSet<&str> = graph.edges.iter().map(|it| &*it.to).collect();
        let roots = graph
            .nodes
            .iter()
            .map(|it| &it.id)
            .filter(|id| graph.start.is_empty() && !entered.contains(&***id));
        let starts: Vec<&str> = roots.chain(&graph.start).map(|it| &**it).collect();

        // Events may start an instance at other nodes, if those come to the same.
        let nodes: BTreeMap<&str, &Activity> = graph.nodes.iter().map(|it| (&*it.id, it)).collect();
        let next = |id: &'_ str| {
            let mut edges = graph.edges.iter().filter(|it| it.from == id);
            let only = edges
                .next()
                .filter(|it| it.when.is_none() && edges.next().is_none())?;
            let passes = |node: &&&Activity| {
                is_marker(node)
                    || matches!(&node.kind, Kind::Gateway(it) if *it == Default::default())
            };
            nodes.get(id).filter(passes).map(|_| &*only.to)
        };
        let way = |id| std::iter::successors(Some(id), |&id| next(id)).take(8);
        let mut ignored = BTreeSet::new();
        for (&at, _) in self
            .start_events
            .iter()
            .filter_map(|it| nodes.get_key_value(it.at.as_deref()?))
        {
            match starts[..] {
                [usual] if is_first && way(at).any(|it| way(usual).any(|other| other == it)) => {
                    ignored.extend((at != usual && !entered.contains(at)).then_some(at));
                }
                _ => {
                    return Err(Obstacle::new(
                        at,
                        "an event starts instances here, and blocks have one beginning",
                    ));
                }
            }
        }
        let steps = Net::new(id, graph, &starts, &ignored, &mut self.ids)?.reduce()?;
        for event in &mut self.start_events {
            event.at.take_if(|at| nodes.contains_key(&**at));
        }
        Ok(steps.list.into_iter().collect())
    }
}
