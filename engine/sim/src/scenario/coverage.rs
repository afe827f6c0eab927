//! Which activities and branches of a process some runs have reached.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Serialize;
use tabane_model::Program;
use tabane_model::program::{EdgeId, LinkId, Node, NodeId, NodeKind};

use super::decisions::{Branch, is_choice};

#[derive(Clone)]
pub struct Coverage {
    pub program: Arc<Program>,
    pub(super) started: BTreeSet<NodeId>,
    pub(super) taken: BTreeSet<Branch>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Tally {
    pub covered: usize,
    pub total: usize,
    /// What was never reached, with ids in backticks.
    pub missed: Vec<String>,
}

impl Tally {
    fn count(&mut self, is_covered: bool, describe: &dyn Fn() -> String) {
        self.total += 1;
        self.covered += usize::from(is_covered);
        self.missed.extend((!is_covered).then(describe));
    }

    /// Nothing to cover counts as all of it.
    pub fn percent(&self) -> usize {
        (self.covered * 100).checked_div(self.total).unwrap_or(100)
    }
}

fn is_handler(node: &Node) -> bool {
    matches!(node.kind, NodeKind::OnFault(_) | NodeKind::OnEvent(_))
}

impl Coverage {
    pub fn new(program: Arc<Program>) -> Self {
        Self {
            program,
            started: BTreeSet::new(),
            taken: BTreeSet::new(),
        }
    }

    /// Adds other runs of the same definition.
    pub fn merge(&mut self, other: &Self) {
        self.started.extend(&other.started);
        self.taken.extend(&other.taken);
    }

    /// Those that started. Sequences only give structure, and handlers count as branches.
    pub fn activities(&self) -> Tally {
        let mut tally = Tally::default();
        for (id, node) in self.program.iter().skip(1) {
            if !node.hidden && !is_handler(node) && !matches!(node.kind, NodeKind::Sequence(_)) {
                tally.count(self.started.contains(&id), &|| format!("`{}`", node.id));
            }
        }
        tally
    }

    pub fn branches(&self) -> Tally {
        let (program, mut tally) = (&*self.program, Tally::default());
        for branch in all_branches(program) {
            let is_taken = match branch {
                Branch::Handler(node) => self.started.contains(&node),
                Branch::Case(_, Some(body)) => {
                    self.taken.contains(&branch)
                        || self.started.range(body..program[body].end).next().is_some()
                }
                _ => self.taken.contains(&branch),
            };
            tally.count(is_taken, &|| {
                format!("`{}` → {}", branch.place(program), branch.outcome(program))
            });
        }
        tally
    }
}

fn all_branches(program: &Program) -> Vec<Branch> {
    let mut branches = Vec::new();
    for (id, node) in program.iter().filter(|(_, node)| !node.hidden) {
        match &node.kind {
            NodeKind::Switch(cases) => {
                branches.extend(cases.iter().map(|case| Branch::Case(id, Some(case.body))));
                let can_pass = cases.iter().all(|case| case.when.is_some());
                branches.extend(can_pass.then_some(Branch::Case(id, None)));
            }
            NodeKind::While(_) => {
                branches.extend([true, false].map(|again| Branch::Repeat(id, again)))
            }
            _ if is_handler(node) => branches.push(Branch::Handler(id)),
            _ => {}
        }
    }
    let links = (0..program.links.len() as u32).map(LinkId);
    for link in links.filter(|&link| program[link].when.is_some()) {
        branches.extend([true, false].map(|value| Branch::Link(link, value)));
    }
    let edges = (0..program.edges.len() as u32).map(EdgeId);
    branches.extend(
        edges
            .filter(|&edge| is_choice(program, edge))
            .map(Branch::Edge),
    );
    branches
}
