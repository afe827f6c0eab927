//! A graph in a form that can shrink: points where tokens meet or part, and paths that carry steps between them.

use std::collections::{BTreeMap, BTreeSet, LinkedList, VecDeque};

use tabane_model::definition::{Activity, Edge, GatewayType, Graph, Kind};

use super::conditions::settle;
use super::{Ids, Obstacle};

/// The point that stands for the start of the graph.
pub const START: usize = 0;

#[derive(Default)]
pub struct Steps {
    pub list: LinkedList<Activity>,
    /// How many new blocks lie inside one another here.
    pub depth: usize,
    /// Whether a token can turn off, and do work that never leads to the end.
    pub strands: bool,
}

impl Steps {
    pub fn of(activity: Activity) -> Self {
        Self {
            list: [activity].into(),
            ..Self::default()
        }
    }

    pub fn append(&mut self, mut other: Self) {
        self.list.append(&mut other.list);
        self.depth = self.depth.max(other.depth);
        self.strands |= other.strands;
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    Point(usize),
    /// The token is used up.
    #[default]
    End,
    /// The last step never completes.
    Never,
}

#[derive(Clone, Default, PartialEq)]
pub enum Guard {
    #[default]
    Always,
    When(String),
    Otherwise,
    /// The handler of this id has run.
    Handler(String),
}

#[derive(Default)]
pub struct Path {
    pub from: usize,
    pub to: Target,
    pub guard: Guard,
    pub steps: Steps,
    /// The id and the name of its first edge.
    pub id: String,
    pub name: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Join {
    /// Each token passes by itself.
    #[default]
    None,
    All,
    /// It waits for those that can still come.
    Inclusive,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Split {
    /// The first path whose guard holds. The last one is taken, or fails.
    #[default]
    One,
    All,
    Inclusive,
    Event,
    /// An activity runs, and its handlers have paths of their own.
    Handlers,
}

#[derive(Default)]
pub struct Point {
    /// What its block is made from: a gateway's id, name and note, or the activity that has the handlers.
    pub subject: Activity,
    /// The id that people know it by.
    pub element: String,
    pub join: Join,
    pub split: Split,
    /// What runs between the join and the split.
    pub before: Steps,
    pub incoming: BTreeSet<usize>,
    /// Empty once the point is gone.
    pub outgoing: Vec<usize>,
    /// Why it could not become a block, though its paths come together.
    pub objection: Option<&'static str>,
}

pub struct Net<'i> {
    pub points: Vec<Point>,
    pub paths: Vec<Path>,
    pub pending: VecDeque<usize>,
    pub ids: &'i mut Ids,
}

fn never_completes(node: &Activity) -> bool {
    node.handlers.is_empty()
        && matches!(
            node.kind,
            Kind::Throw(_) | Kind::Rethrow | Kind::Break(_) | Kind::Exit(_)
        )
}

/// Whether a node only marks a place.
pub fn is_marker(node: &Activity) -> bool {
    let is_event = matches!(
        node.origin.as_deref(),
        Some("startEvent" | "endEvent" | "boundaryEvent")
    );
    node.kind == Kind::Empty
        && node.handlers.is_empty()
        && node.note.is_none()
        && (node.hidden || is_event)
}

fn bare(node: &Activity) -> Activity {
    Activity {
        name: node.name.clone(),
        note: node.note.clone(),
        ..Activity::new(&node.id, Kind::Empty)
    }
}

impl<'i> Net<'i> {
    /// `starts` get the first tokens, and `ignored` nodes are left out.
    pub fn new(
        id: &str,
        graph: &Graph,
        starts: &[&str],
        ignored: &BTreeSet<&str>,
        ids: &'i mut Ids,
    ) -> Result<Self, Obstacle> {
        let mut net = Self {
            points: Vec::new(),
            paths: Vec::new(),
            pending: VecDeque::new(),
            ids,
        };
        let (mut leaving, mut arriving) = (
            BTreeMap::<&str, Vec<&Edge>>::new(),
            BTreeMap::<&str, u32>::new(),
        );
        for edge in graph.edges.iter().filter(|it| !ignored.contains(&*it.from)) {
            leaving.entry(&edge.from).or_default().push(edge);
            *arriving.entry(&edge.to).or_default() += 1;
        }
        let subject = net.made_up(id, "all");
        net.add_point(id, subject, Split::All);
        let is_end = |node: &&Activity| node.origin.as_deref() == Some("endEvent");
        let has_outcomes = graph.nodes.iter().filter(is_end).count() > 1;
        let (mut entries, mut exits) = (BTreeMap::new(), Vec::new());
        for node in graph.nodes.iter().filter(|it| !ignored.contains(&*it.id)) {
            let incoming = arriving.get(&*node.id).copied().unwrap_or(0);
            // The name of one end among several says how things turned out.
            let is_outcome = has_outcomes && is_end(&node) && node.name.is_some() && incoming == 1;
            entries.insert(&*node.id, net.points.len());
            let exit = net.add_node(node, incoming, is_outcome, &leaving, &mut exits)?;
            exits.push((exit, &*node.id, never_completes(node)));
        }
        let entry = |id: &str| entries.get(id).map_or(Target::End, |&it| Target::Point(it));
        for start in starts {
            if entries
                .get(start)
                .is_some_and(|&it| net.points[it].join != Join::None)
            {
                return Err(Obstacle::new(
                    start,
                    "it both starts the graph and joins tokens",
                ));
            }
            net.add_path(START, entry(start), Guard::Always, start);
        }
        for (point, id, is_final) in exits {
            for edge in leaving.get(id).into_iter().flatten() {
                let guard = if edge.default {
                    Guard::Otherwise
                } else {
                    edge.when.clone().map_or(Guard::Always, Guard::When)
                };
                let path = net.add_path(point, entry(&edge.to), guard, &edge.id);
                net.paths[path].name.clone_from(&edge.name);
            }
            if net.points[point].outgoing.is_empty() {
                net.add_path(
                    point,
                    if is_final { Target::Never } else { Target::End },
                    Guard::Always,
                    id,
                );
            }
            settle(&mut net.points[point], &mut net.paths);
        }
        net.pending.extend(0..net.points.len());
        Ok(net)
    }

    /// Returns the point that its own edges leave. Those of its handlers are added to `exits`.
    fn add_node<'g>(
        &mut self,
        node: &'g Activity,
        incoming: u32,
        is_kept: bool,
        leaving: &BTreeMap<&str, Vec<&Edge>>,
        exits: &mut Vec<(usize, &'g str, bool)>,
    ) -> Result<usize, Obstacle> {
        let id = &node.id;
        if let Kind::Gateway(gateway) = &node.kind {
            let (join, split) = match gateway.gateway_type {
                _ if gateway.tokens.is_some_and(|count| count != incoming) => {
                    return Err(Obstacle::new(id, "it counts tokens"));
                }
                GatewayType::Complex => {
                    return Err(Obstacle::new(
                        id,
                        "no block does what a complex gateway does",
                    ));
                }
                GatewayType::Exclusive => (Join::None, Split::One),
                GatewayType::Event => (Join::None, Split::Event),
                GatewayType::Parallel => (Join::All, Split::All),
                GatewayType::Inclusive => (Join::Inclusive, Split::Inclusive),
            };
            let gate = self.add_point(id, Activity::default(), Split::One);
            self.points[gate].join = if incoming > 1 { join } else { Join::None };
            let point = self.add_point(id, bare(node), split);
            self.add_path(gate, Target::Point(point), Guard::Always, id);
            let passes = leaving
                .get(&**id)
                .is_none_or(|edges| edges.len() == 1 && edges[0].when.is_none());
            if passes && node.note.is_some() {
                self.points[point].before = Steps::of(bare(node));
            }
            return Ok(point);
        }
        let faults = node.handlers.on_fault.iter().map(|it| &*it.id);
        let handlers = faults.chain(node.handlers.on_event.iter().map(|it| &*it.id));
        let routed: Vec<&str> = handlers.filter(|it| leaving.contains_key(it)).collect();
        let fork =
            |net: &mut Self, id: &str| net.add_point(id, Activity::default(), Split::Inclusive);
        if routed.is_empty() {
            let point = fork(self, id);
            if is_kept || !is_marker(node) {
                self.points[point].before = Steps::of(node.clone());
            }
            return Ok(point);
        }
        let (point, own) = (
            self.add_point(id, node.clone(), Split::Handlers),
            fork(self, id),
        );
        self.add_path(point, Target::Point(own), Guard::Always, id);
        for handler in routed {
            let exit = fork(self, handler);
            self.add_path(
                point,
                Target::Point(exit),
                Guard::Handler(handler.to_owned()),
                handler,
            );
            exits.push((exit, handler, false));
        }
        Ok(own)
    }

    fn add_point(&mut self, element: &str, subject: Activity, split: Split) -> usize {
        let element = element.to_owned();
        self.points.push(Point {
            subject,
            element,
            split,
            ..Point::default()
        });
        self.points.len() - 1
    }

    pub fn add_path(&mut self, from: usize, to: Target, guard: Guard, id: &str) -> usize {
        let (index, id) = (self.paths.len(), id.to_owned());
        self.paths.push(Path {
            from,
            guard,
            id,
            ..Path::default()
        });
        self.points[from].outgoing.push(index);
        self.lead(index, to);
        index
    }

    /// Leads a path elsewhere, and has all that this concerns looked at again.
    pub fn lead(&mut self, path: usize, to: Target) {
        if let Target::Point(old) = std::mem::replace(&mut self.paths[path].to, to) {
            self.points[old].incoming.remove(&path);
            self.pending.push_back(old);
        }
        if let Target::Point(new) = to {
            self.points[new].incoming.insert(path);
            self.pending.push_back(new);
        }
        self.pending.push_back(self.paths[path].from);
    }

    /// Takes a path out of the net, but for its source's list.
    pub fn take(&mut self, path: usize) -> Path {
        let to = self.paths[path].to;
        self.lead(path, Target::End);
        Path {
            to,
            ..std::mem::take(&mut self.paths[path])
        }
    }

    pub fn take_outgoing(&mut self, point: usize) -> Vec<Path> {
        let outgoing = std::mem::take(&mut self.points[point].outgoing);
        outgoing.into_iter().map(|path| self.take(path)).collect()
    }

    pub fn made_up(&mut self, owner: &str, role: &str) -> Activity {
        Activity::new(self.ids.fresh(owner, role), Kind::Empty)
    }

    /// The path of a point that has just one, which every token takes.
    pub fn only_path(&self, point: usize) -> Option<usize> {
        match self.points[point].outgoing[..] {
            [only] if self.paths[only].guard == Guard::Always => Some(only),
            _ => None,
        }
    }

    pub fn join_at(&self, target: Target) -> Join {
        match target {
            Target::Point(point) => self.points[point].join,
            _ => Join::None,
        }
    }
}
