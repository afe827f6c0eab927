//! Moving a running instance to another version of its definition.
//!
//! Activations keep their slots and numbers, and the tree is rebuilt around them. `plan` decides under the
//! old program what becomes of each. `tree` puts those that stay in their new places, `scopes` and
//! `snapshots` bring their data along, and `resume`, `graphs` and `listeners` work out what comes next.

mod graphs;
mod listeners;
mod outline;
mod plan;
mod resume;
mod scopes;
mod snapshots;
mod tree;

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};
use tabane_expr::Text;
use tabane_model::Program;
use tabane_model::program::{NodeId, NodeKind};

use self::outline::Outline;
use self::plan::Fate;
use self::scopes::Stray;
use crate::activation::{Handle, Slot};
use crate::effect::Effect;
use crate::input::Error;
use crate::state::{InstanceState, State};
use crate::step::{Action, Context, Halt, Outcome, Step};

type Table<K, V> = IndexMap<K, V, RandomState>;
type Set<T> = IndexSet<T, RandomState>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Migration {
    /// What does not map. If there is any, the state and the journal must be thrown away.
    pub problems: Vec<MigrationProblem>,
    /// What is closed, started, passed over or repeated.
    pub notes: Vec<MigrationProblem>,
    /// The waits and incidents that stay open, each with its activity in the new program.
    pub kept: Vec<(Handle, NodeId)>,
    /// The journal's effects before this position refer to the old program. They are `Close` and `Release`.
    pub first_new_effect: usize,
    /// The same for the journal's events.
    pub first_new_event: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MigrationProblem {
    pub activity: Text,
    pub message: String,
}

/// Moves an instance from one program to another, and runs what that starts. Activities, handlers, links and
/// edges map by id, or by `renames` from an old id to a new one. The host stores nothing if there are problems.
pub fn migrate(
    from: &Program,
    to: &Program,
    state: &mut State,
    renames: &[(Text, Text)],
    context: Context<'_>,
) -> Result<Migration, Error> {
    if state.status != InstanceState::Executing {
        return Err(Error::Stale);
    }
    let mut step = Step::new(from, state, context);
    let mut migrator = Migrator {
        old: Outline::of(&mut step)?,
        step,
        from,
        to,
        renames: renames.iter().map(|(old, new)| (&**old, &**new)).collect(),
        successors: Vec::new(),
        predecessors: vec![None; to.nodes.len()],
        fates: Table::default(),
        origins: Table::default(),
        heirs: Table::default(),
        strays: Vec::new(),
        problems: Set::default(),
        notes: Set::default(),
    };
    let mut migration = migrator.run()?;
    migration.problems.extend(migrator.problems);
    migration.notes.extend(migrator.notes);
    if migration.problems.is_empty() {
        migrator.step.arena.store();
    }
    Ok(migration)
}

struct Migrator<'a> {
    step: Step<'a>,
    from: &'a Program,
    to: &'a Program,
    renames: Table<&'a str, &'a str>,
    /// For each old node the new one of its id, and the other way round.
    successors: Vec<Option<NodeId>>,
    predecessors: Vec<Option<NodeId>>,
    /// The instance as it was.
    old: Outline,
    fates: Table<Slot, Fate>,
    /// Each activation of the new tree, parents first, with the old one that it is or was built around.
    origins: Table<Slot, Slot>,
    /// For each container that dissolves, the first activation inside it that stays.
    heirs: Table<Slot, Slot>,
    strays: Vec<Stray>,
    problems: Set<MigrationProblem>,
    notes: Set<MigrationProblem>,
}

impl<'a> Migrator<'a> {
    fn run(&mut self) -> Outcome<Migration> {
        let mut migration = Migration::default();
        self.map_nodes();
        if !self.is_at_rest() {
            self.refuse(
                self.from,
                NodeId::ROOT,
                "the instance has work to do first, and can move once it has run and come to wait",
            );
            return Ok(migration);
        }
        self.plan();
        let listening = self.describe_listeners()?;
        let lock_queue = self.leave_old_program()?;
        let journal = &self.step.journal;
        migration.first_new_effect = journal.effects.len();
        migration.first_new_event = journal.events.as_ref().map_or(0, Vec::len);

        self.step.program = self.to;
        self.rebuild()?;
        let is_whole = self.problems.is_empty();
        self.move_snapshots()?;
        self.move_variables()?;
        self.check_requests();
        if is_whole {
            self.resume(&lock_queue)?;
            self.renew_listeners(listening)?;
        }
        if self.problems.is_empty() {
            migration.kept = self.open_waits()?;
            self.step.run()?;
            let closed: Set<u64> = (self.step.journal.effects[migration.first_new_effect..].iter())
                .filter_map(|effect| match effect {
                    Effect::Close { number } => Some(*number),
                    _ => None,
                })
                .collect();
            migration
                .kept
                .retain(|(handle, _)| !closed.contains(&handle.number));
        }
        Ok(migration)
    }

    /// Whether all that is left to run is applying answers, such as a suspended instance has been given.
    /// The new program can do that as well as the old.
    fn is_at_rest(&self) -> bool {
        let state = &self.step.arena.state;
        let applies_answer = |&(handle, action): &(Handle, Action)| {
            let node = self
                .old
                .members
                .get(&handle.slot)
                .map(|member| &self.from[member.record.node]);
            action == Action::Finish
                && node.is_some_and(|node| !matches!(node.kind, NodeKind::OnEvent(_)))
        };
        state.pending.is_empty() && state.agenda.iter().all(applies_answer)
    }

    fn map_nodes(&mut self) {
        let (from, to) = (self.from, self.to);
        for (&old, &new) in &self.renames {
            for (program, id, version) in [(from, old, "old"), (to, new, "new")] {
                let mut connections = program
                    .links
                    .iter()
                    .map(|link| &link.id)
                    .chain(program.edges.iter().map(|edge| &edge.id));
                if program.find(id).is_none() && !connections.any(|known| **known == *id) {
                    let message =
                        format!("it is renamed, and the {version} version has no such id");
                    self.problems.insert(MigrationProblem {
                        activity: id.into(),
                        message,
                    });
                }
            }
        }
        for (node, old) in from.iter() {
            let (id, suffix) = old.id.split_at(old.id.find('#').unwrap_or(old.id.len()));
            let successor = match node {
                NodeId::ROOT => Some(NodeId::ROOT),
                _ => to.find(&[self.renamed(id), suffix].concat()),
            };
            self.successors.push(successor);
            if let Some(successor) = successor {
                self.predecessors[successor.0 as usize].get_or_insert(node);
            }
        }
    }

    fn renamed(&self, id: &'a str) -> &'a str {
        self.renames.get(id).copied().unwrap_or(id)
    }

    fn successor(&self, old: NodeId) -> Option<NodeId> {
        *self.successors.get(old.0 as usize)?
    }

    fn predecessor(&self, new: NodeId) -> Option<NodeId> {
        self.predecessors[new.0 as usize]
    }

    fn refuse(&mut self, program: &Program, node: NodeId, message: impl Into<String>) {
        self.problems.insert(remark(program, node, message.into()));
    }

    fn note(&mut self, program: &Program, node: NodeId, message: impl Into<String>) {
        self.notes.insert(remark(program, node, message.into()));
    }

    /// Lists a failure of the new program's activity as a problem.
    fn tolerate<T>(&mut self, node: NodeId, outcome: Outcome<T>) -> Outcome<Option<T>> {
        match outcome {
            Err(halt @ (Halt::Failure(_) | Halt::Fault(_))) => {
                self.step.staged.clear();
                self.refuse(self.to, node, Error::from(halt).to_string());
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    fn check_requests(&mut self) {
        for request in self.step.arena.state.requests.clone() {
            let mut kinds = self.to.nodes.iter().map(|node| &node.kind);
            if !kinds
                .any(|kind| matches!(kind, NodeKind::Reply(reply) if reply.message == request.name))
            {
                let message = format!(
                    "the message {} awaits an answer, and the new version gives none",
                    request.name
                );
                self.refuse(self.to, NodeId::ROOT, message);
            }
        }
    }

    fn open_waits(&mut self) -> Outcome<Vec<(Handle, NodeId)>> {
        let mut open = Vec::new();
        for &slot in self.origins.keys() {
            let activation = self.step.arena.get(slot)?;
            if activation.is_open() {
                let node = self.to.shown(activation.record.node);
                open.push((self.step.arena.handle(slot)?, node));
            }
        }
        Ok(open)
    }
}

/// The id that people know a node by. A wrapper goes by that of what it serves.
fn written_id(program: &Program, node: NodeId) -> &str {
    program[node].id.split('#').next().unwrap_or_default()
}

fn remark(program: &Program, node: NodeId, message: String) -> MigrationProblem {
    MigrationProblem {
        activity: written_id(program, node).into(),
        message,
    }
}
