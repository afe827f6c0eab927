//! Moving running instances to another version of their process.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tabane_expr::Text;
use tabane_kernel::{Context, Effect, Handle, Input, Migration, State};
use tabane_model::program::NodeId;

use crate::engine::{Command, Lookup};
use crate::error::{Error, Result};
use crate::history::InstanceAction;
use crate::ids::Id;
use crate::instances::Failures;
use crate::limits::check_bulk;
use crate::portable::IndexMap;
use crate::repository::Deployed;
use crate::store::{Key, Record};
use crate::tasks::default_name;
use crate::transaction::Transaction;
use crate::waits::{WaitKind, WaitRecord};

/// As a command, migrates all the instances or none. As a lookup it is a dry run, which changes nothing.
///
/// Activities map by their ids. Tasks, jobs, timers and subscriptions go on as they are.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Migrate {
    pub instances: Vec<Id>,
    /// By default, the latest.
    #[serde(default)]
    pub version: Option<u32>,
    /// The new id of each activity whose id has changed, by its old one.
    #[serde(default)]
    pub renames: IndexMap<Text, Text>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct MigrationReport {
    /// What would not map. With any of these, no instance is migrated.
    pub problems: Vec<MigrationFinding>,
    /// What is closed or newly started.
    pub notes: Vec<MigrationFinding>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct MigrationFinding {
    pub instance: Id,
    pub activity: Text,
    pub message: String,
}

impl Lookup for Migrate {
    type Output = MigrationReport;

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<MigrationReport> {
        transaction.caller.require(&[crate::Role::Operator])?;
        check_bulk(self.instances.len())?;
        let mut report = MigrationReport::default();
        transaction.without_running(|transaction| {
            transaction.each(&self.instances, |transaction, &id| {
                self.migrate(transaction, id, &mut report)
            })
        })?;
        Ok(report)
    }
}

impl Command for Migrate {
    type Output = MigrationReport;
    const NAME: &'static str = "migrate";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<MigrationReport> {
        let report = Lookup::run(self, transaction)?;
        if !report.problems.is_empty() {
            let describe = |found: &MigrationFinding| {
                format!(
                    "instance {}, {}: {}",
                    found.instance, found.activity, found.message
                )
            };
            let problems: Vec<String> = report.problems.iter().take(10).map(describe).collect();
            return Err(Error::state(format!(
                "nothing was migrated: {}",
                problems.join("; ")
            )));
        }
        transaction.each(&self.instances, |transaction, &id| {
            transaction.advance_if_waiting(id, Input::Continue, Failures::Refuse)
        })?;
        Ok(report)
    }
}

impl Migrate {
    fn migrate(
        &self,
        transaction: &mut Transaction<'_>,
        id: Id,
        report: &mut MigrationReport,
    ) -> Result {
        let instance = transaction.instance_to_operate(id)?;
        let (from, to) = (
            transaction.definition(instance.definition),
            transaction
                .version(&instance.tenant, &instance.process, self.version)?
                .0,
        );
        let from = from?;
        if from.id == to.id {
            return Ok(());
        }
        let problems_before = report.problems.len();
        let mut refuse = |activity: &Text, message: &str| {
            report.problems.push(MigrationFinding {
                instance: id,
                activity: activity.clone(),
                message: message.to_owned(),
            })
        };
        if !instance.cargo.is_empty() {
            refuse(
                &instance.process,
                "the instance carries merged instances, which stay on their version",
            );
        }
        if from.program.persistent != to.program.persistent {
            refuse(
                &instance.process,
                "only one of the two versions is persistent",
            );
        }
        if let Some(activity) = to.merging_activity().filter(|_| instance.parent.is_some()) {
            refuse(
                activity,
                "it merges instances, and this one has a caller waiting for it",
            );
        }

        transaction.note_instance(
            id,
            InstanceAction::Migrated,
            Some(format!("version {} to {}", from.version, to.version).into()),
        );
        let renames: Vec<(Text, Text)> = self.renames.clone().into_iter().collect();
        let mut migration = Migration::default();
        let mut migrate = |state: &mut State, context: Context<'_>| {
            tabane_kernel::migrate(&from.program, &to.program, state, &renames, context)
                .map(|outcome| migration = outcome)
        };
        let (stepped, mut journal) =
            transaction.run_kernel(id, to.clone(), Failures::Refuse, &mut migrate)?;
        let mut rebatched = Vec::new();
        for &(handle, node) in &migration.kept {
            let Some(batch) = transaction.relocate(id, handle, &from, &to, node) else {
                continue;
            };
            if transaction
                .piece(&batch)
                .and_then(|piece| piece.batch.as_ref())
                .is_some_and(|batch| batch.closed)
            {
                refuse(
                    &to.program[node].id,
                    "it is part of a batch that is being worked on, and batches never mix versions",
                );
            }
            rebatched.push(handle);
        }
        let finding = |found: tabane_kernel::MigrationProblem| MigrationFinding {
            instance: id,
            activity: found.activity,
            message: found.message,
        };
        report
            .problems
            .extend(migration.problems.into_iter().map(finding));
        report
            .notes
            .extend(migration.notes.into_iter().map(finding));
        if report.problems.len() > problems_before {
            transaction.revert_instance(id);
            return Ok(());
        }

        let old_events = journal
            .events
            .as_mut()
            .map(|events| events.drain(..migration.first_new_event).collect());
        transaction.note_events(id, old_events);
        transaction.each(
            journal.effects.drain(..migration.first_new_effect),
            |transaction, effect| match effect {
                Effect::Release { set, key } => {
                    transaction.release_key(&from, set, &key);
                    Ok(())
                }
                Effect::Close { number } => transaction.close_work(id.work(number)),
                _ => Err(tabane_kernel::Error::Corrupt.into()),
            },
        )?;
        let instance = transaction.edit_instance(id)?;
        (instance.definition, instance.repaired) = (to.id, true);
        transaction.unrecorded = None;
        transaction.apply_journal(&stepped, journal)?;
        transaction.each(rebatched, |transaction, handle| {
            transaction.advance(id, Input::Retry { handle }, Failures::Refuse)
        })
    }
}

impl Transaction<'_> {
    /// Points an activity's task, job or wait at its new place. Returns the batch that it is a member of.
    fn relocate(
        &mut self,
        instance: Id,
        handle: Handle,
        from: &Deployed,
        definition: &Deployed,
        node: NodeId,
    ) -> Option<Key> {
        let (work, place) = (instance.work(handle.number()), definition.place(node));
        if let Some(wait) = self.edit::<WaitRecord>(&Key::Wait(work)) {
            (wait.place, wait.handle) = (place, Some(handle));
            return if let WaitKind::Member { batch } = &wait.kind {
                Some(batch.clone())
            } else {
                None
            };
        }
        for key in [Key::Task(work), Key::Job(work)] {
            let Some(piece) = self.edit_piece(&key) else {
                continue;
            };
            let earlier = piece.place.replace(place.clone());
            let earlier = earlier.filter(|it| it.definition == from.id);
            piece
                .members
                .iter_mut()
                .for_each(|member| member.handle = handle);
            // A title that was computed or given stays.
            if let Some(Record::Task(task)) = self.record_mut(&key)
                && earlier.is_some_and(|it| task.name == default_name(&from.program[it.node]))
            {
                Arc::make_mut(task).name = default_name(&definition.program[node]);
            }
        }
        None
    }
}
