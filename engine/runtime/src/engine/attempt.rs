//! Running a command once, and telling the host what came of it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::{Body, Core, Engine, Output};
use crate::caller::Caller;
use crate::environment::Notice;
use crate::error::{Error, ErrorCode, Result};
use crate::ids::WorkId;
use crate::portable::lock;
use crate::repository::Deployed;
use crate::store::key_value::MemoryStore;
use crate::store::{Key, Revision};
use crate::transaction::{Calls, Entries, IdBlock, Source, Transaction};

/// An attempt that found all the records it needed.
pub(super) struct Attempt {
    pub outcome: Result<Output>,
    pub entries: Entries,
    pub aftermath: Aftermath,
}

/// What becomes true once an attempt has been committed.
#[derive(Default)]
pub(super) struct Aftermath {
    new_ids: Option<IdBlock>,
    deployed: Vec<Arc<Deployed>>,
    notices: Vec<Notice>,
    unassigned: Vec<WorkId>,
    leaves_backlog: bool,
}

impl Core {
    pub(super) fn next_revision(&mut self) -> Revision {
        self.last_revision = self.last_revision.wrapping_add(1);
        self.last_revision
    }

    /// Returns the notices for the host.
    pub(super) fn absorb(&mut self, aftermath: Aftermath, capacity: usize) -> Vec<Notice> {
        let Aftermath {
            new_ids,
            deployed,
            mut notices,
            unassigned,
            leaves_backlog,
        } = aftermath;
        if let Some(block) = new_ids.filter(|block| block.last > self.ids.last) {
            self.ids = block;
        }
        deployed
            .into_iter()
            .for_each(|definition| self.remember(definition));
        self.own_jobs.has_backlog |= leaves_backlog;
        self.own_jobs.update(&mut notices, &unassigned, capacity);
        notices
    }
}

impl Engine {
    /// Returns the attempt, or else the records to load before the next one.
    pub(super) fn attempt(
        &self,
        core: &mut Core,
        source: Source<'_>,
        caller: &Caller,
        body: &Body,
        calls: Option<&mut Calls>,
    ) -> Result<Attempt, Vec<Key>> {
        let mut transaction = Transaction::new(
            caller,
            &*self.0.environment,
            &self.0.options,
            core,
            source,
            calls,
        );
        let run = || {
            let output = body.run_erased(&mut transaction)?;
            transaction.conclude().map(|()| output)
        };
        // A command changes only its own transaction, so its panic need not take the others down.
        let outcome = catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|_| {
            Err(Error::new(
                ErrorCode::StepFailed,
                "the command panicked, and changed nothing",
            ))
        });
        transaction.core.spent = transaction.spent;
        if transaction.is_lost() {
            return Err(transaction.missing);
        }
        let entries = transaction.take_entries();
        let Transaction {
            ids,
            new_ids,
            deployed,
            notices,
            assigned,
            unassigned,
            leaves_backlog,
            spent,
            shares_budget,
            ..
        } = transaction;
        if shares_budget {
            core.tick_budget = core.tick_budget.saturating_sub(spent);
        }
        if outcome.is_err() {
            return Ok(Attempt {
                outcome,
                entries,
                aftermath: Aftermath::default(),
            });
        }
        core.ids = ids;
        core.own_jobs.promised.extend(assigned);
        Ok(Attempt {
            outcome,
            entries,
            aftermath: Aftermath {
                new_ids,
                deployed,
                notices,
                unassigned,
                leaves_backlog,
            },
        })
    }

    /// Runs and commits a command in one go, holding the store's lock, so that it has nothing to check.
    pub(super) fn run_in_memory(
        &self,
        store: &MemoryStore,
        caller: &Caller,
        body: &Body,
    ) -> Result<Output> {
        let (outcome, notices) = {
            let (mut core, mut tables) = (lock(&self.0.core), store.lock());
            let attempt = self.attempt(&mut core, &|key| Some(tables.get(key)), caller, body, None);
            let Attempt {
                outcome,
                mut entries,
                aftermath,
            } = attempt.map_err(|_| tabane_kernel::Error::Missing)?;
            tables.apply(core.next_revision(), &mut entries.drain(outcome.is_err()));
            core.spare_entries = entries;
            core.own_jobs.promised.clear();
            (
                outcome,
                core.absorb(aftermath, self.0.options.concurrent_jobs),
            )
        };
        self.tell(notices);
        outcome
    }

    pub(super) fn tell(&self, notices: Vec<Notice>) {
        notices
            .into_iter()
            .for_each(|notice| self.0.environment.notify(notice));
    }

    /// Runs a query once, and returns the records that it missed.
    pub(super) fn look(
        &self,
        core: &mut Core,
        source: Source<'_>,
        caller: &Caller,
        lookup: &mut dyn FnMut(&mut Transaction<'_>),
    ) -> Vec<Key> {
        let mut transaction = Transaction::new(
            caller,
            &*self.0.environment,
            &self.0.options,
            core,
            source,
            None,
        );
        lookup(&mut transaction);
        let (mut entries, missing) = (transaction.take_entries(), transaction.missing);
        entries.drain(true).for_each(drop);
        core.spare_entries = entries;
        missing
    }
}
