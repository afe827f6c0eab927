//! Which way an instance went, and why. History tells the way. The reason is the condition, evaluated again
//! on the variables of that moment, so that no instance pays for being explained.

use foldhash::HashMap;
use tabane_model::Program;
use tabane_model::definition::LoopTest;
use tabane_model::program::{Case, EdgeId, Formula, LinkId, NodeId, NodeKind};
use tabane_runtime::history::{HistoryEntry, HistoryEvent};
use tabane_runtime::instances::ActivityInstance;
use tabane_runtime::{ActivityState, Text, Timestamp};

use super::picture::Picture;

const MOST_FACTS: usize = 8;

/// One of several ways on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Branch {
    /// The body of one of a switch's cases, or none of them.
    Case(NodeId, Option<NodeId>),
    /// A loop repeats, or ends.
    Repeat(NodeId, bool),
    Link(LinkId, bool),
    Edge(EdgeId),
    /// An activity's join is false.
    Join(NodeId),
    /// A handler, or a branch of a pick.
    Handler(NodeId),
}

impl Branch {
    /// The activity at which the ways part.
    pub fn place(self, program: &Program) -> &str {
        let node = match self {
            Self::Case(node, _) | Self::Repeat(node, _) | Self::Join(node) => node,
            Self::Link(link, _) => program[link].from,
            Self::Edge(edge) => program[edge].from,
            Self::Handler(node) => program[node].parent.unwrap_or(node),
        };
        program[program.shown(node)].element_id()
    }

    /// Where it leads, with ids in backticks.
    pub fn outcome(self, program: &Program) -> String {
        let named = |node| format!("`{}`", program[program.shown(node)].element_id());
        match self {
            Self::Case(_, Some(node)) | Self::Handler(node) => named(node),
            Self::Case(_, None) => "no case applies".into(),
            Self::Repeat(_, true) => "it repeats".into(),
            Self::Repeat(_, false) => "the loop ends".into(),
            Self::Link(link, value) => {
                format!("the link to {} is {value}", named(program[link].to))
            }
            Self::Edge(edge) => named(program[edge].to),
            Self::Join(_) => "it is skipped".into(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Decision {
    pub branch: Branch,
    /// Such as `amount 1,250 > 1,000`. There are none if the conditions do not account for the branch, as
    /// after an operator's move.
    pub facts: Vec<String>,
}

impl Decision {
    /// Such as "amount 1,250 > 1,000, so `finance`".
    pub fn explain(&self, program: &Program) -> String {
        let mut facts: Vec<&str> = Vec::new();
        for fact in &self.facts {
            if facts.len() == MOST_FACTS {
                facts.push("more");
                break;
            } else if !facts.contains(&&**fact) {
                facts.push(fact);
            }
        }
        let outcome = self.branch.outcome(program);
        if facts.is_empty() {
            return outcome;
        }
        // Backticks are for ids alone.
        format!("{}, so {outcome}", facts.join(" and ").replace('`', "'"))
    }
}

/// Finds links and edges by their ids.
pub(super) struct Connections(HashMap<Text, u32>);

impl Connections {
    pub fn of(program: &Program) -> Self {
        let links = program.links.iter().map(|link| link.id.clone()).zip(0..);
        let edges = program.edges.iter().map(|edge| edge.id.clone()).zip(0..);
        Self(links.chain(edges).collect())
    }
}

/// Whether an edge is one of several that a token may take.
pub(super) fn is_choice(program: &Program, edge: EdgeId) -> bool {
    !program[edge].hidden && (program[edge].when.is_some() || program[edge].default)
}

/// The decisions that an entry reveals. `picture` is that of all entries before it.
pub(super) fn decisions(
    program: &Program,
    connections: &Connections,
    picture: &Picture,
    entry: &HistoryEntry,
) -> Vec<Decision> {
    let judge = Judge {
        program,
        picture,
        now: entry.at,
    };
    let index = |id| connections.0.get(id).copied();
    let found = match &entry.event {
        HistoryEvent::Activity(run) => [judge.on_child(run), judge.on_end(run), judge.on_join(run)],
        HistoryEvent::Link { link, value, .. } => [
            index(link).and_then(|link| judge.on_link(LinkId(link), *value)),
            None,
            None,
        ],
        HistoryEvent::Edge { edge } => [
            index(edge).and_then(|edge| judge.on_edge(EdgeId(edge))),
            None,
            None,
        ],
        _ => return Vec::new(),
    };
    found.into_iter().flatten().collect()
}

struct Judge<'a> {
    program: &'a Program,
    picture: &'a Picture,
    now: Timestamp,
}

impl Judge<'_> {
    fn test(
        &self,
        condition: &Formula,
        number: u64,
        given: &[bool],
    ) -> Option<(bool, Vec<String>)> {
        let inputs = self.picture.inputs(condition, number, given);
        condition.expression.grounds(&inputs, self.now)
    }

    fn facts_for(&self, outcome: bool, condition: &Formula, number: u64) -> Vec<String> {
        let tested = self.test(condition, number, &[]);
        let agreeing = tested.filter(|(holds, _)| *holds == outcome);
        agreeing.map(|(_, facts)| facts).unwrap_or_default()
    }

    /// A switch has decided once it has a child, and a loop whenever it has a new one.
    fn on_child(&self, child: &ActivityInstance) -> Option<Decision> {
        let (parent, latest_child) = self.picture.live.get(&child.parent)?;
        if parent.state != ActivityState::Executing || !matches!(parent.kind, "switch" | "while") {
            return None;
        }
        let node = self.program.find(&parent.activity)?;
        match &self.program[node].kind {
            NodeKind::Switch(cases) if latest_child.is_none() => {
                let (body, facts) = self.choose(cases, parent.number)?;
                let inner = self.program.find(&child.activity)?;
                let is_inside = body.is_some_and(|body| self.program.contains(body, inner));
                let is_skipped = matches!(
                    child.state,
                    ActivityState::Omitted | ActivityState::Unomission
                );
                let branch = Branch::Case(node, body);
                // An operator's move enters a case whatever its condition says.
                (is_inside || is_skipped).then_some(Decision { branch, facts })
            }
            NodeKind::While(repeat) if *latest_child != Some(child.repeat) => {
                (latest_child.is_some() || repeat.test == LoopTest::Before).then(|| Decision {
                    branch: Branch::Repeat(node, true),
                    facts: self.facts_for(true, &repeat.condition, parent.number),
                })
            }
            _ => None,
        }
    }

    fn choose(&self, cases: &[Case], number: u64) -> Option<(Option<NodeId>, Vec<String>)> {
        let mut against = Vec::new();
        for case in cases {
            let Some(when) = &case.when else {
                return Some((Some(case.body), against));
            };
            let (holds, facts) = self.test(when, number, &[])?;
            against.extend(facts);
            if holds {
                return Some((Some(case.body), against));
            }
        }
        Some((None, against))
    }

    fn on_end(&self, run: &ActivityInstance) -> Option<Decision> {
        if run.kind != "while" || run.state != ActivityState::Completed {
            return None;
        }
        let node = self.program.find(&run.activity)?;
        let NodeKind::While(repeat) = &self.program[node].kind else {
            return None;
        };
        Some(Decision {
            branch: Branch::Repeat(node, false),
            facts: self.facts_for(false, &repeat.condition, run.number),
        })
    }

    fn on_join(&self, run: &ActivityInstance) -> Option<Decision> {
        if run.state != ActivityState::Omitted {
            return None;
        }
        let (program, node) = (self.program, self.program.find(&run.activity)?);
        // Links end at the wrapper of an activity that has one.
        let wrappers = program
            .ancestors(node)
            .take_while(|&outer| program.shown(outer) == node);
        let mut linkages = wrappers
            .chain([node])
            .filter_map(|node| program[node].links.as_deref());
        let linkage = linkages.find(|linkage| !linkage.incoming.is_empty())?;
        let links = linkage.incoming.iter().map(|&link| &program[link]);
        let values = links.map(|link| self.picture.link_value(program, link));
        let values: Vec<bool> = values.collect::<Option<_>>()?;
        let (holds, facts) = match &linkage.join {
            Some(join) => self.test(join, run.parent, &values)?,
            None => (values.contains(&true), vec!["no link to it is true".into()]),
        };
        let branch = Branch::Join(node);
        (!holds).then_some(Decision { branch, facts })
    }

    /// The number of the latest run of an activity that is under way, if it has one.
    fn running(&self, node: NodeId) -> Option<u64> {
        let id = &self.program[self.program.shown(node)].id;
        let run = &self.picture.activities.get(id)?.latest;
        let is_sound = !matches!(run.state, ActivityState::Canceled | ActivityState::Faulted);
        (run.started_at.is_some() && is_sound).then_some(run.number)
    }

    fn on_link(&self, link: LinkId, value: bool) -> Option<Decision> {
        let when = self.program[link].when.as_ref()?;
        Some(Decision {
            branch: Branch::Link(link, value),
            facts: self.facts_for(value, when, self.running(self.program[link].from)?),
        })
    }

    fn on_edge(&self, edge: EdgeId) -> Option<Decision> {
        let (program, from) = (self.program, self.program[edge].from);
        if !is_choice(program, edge) {
            return None;
        }
        let number = self.running(from).unwrap_or(1);
        let facts = match &program[edge].when {
            Some(when) => self.facts_for(true, when, number),
            None => {
                let others = program[from]
                    .edges
                    .iter()
                    .filter_map(|&other| program[other].when.as_ref());
                others
                    .flat_map(|when| self.facts_for(false, when, number))
                    .collect()
            }
        };
        let branch = Branch::Edge(edge);
        Some(Decision { branch, facts })
    }
}
