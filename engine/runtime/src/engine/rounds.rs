//! Commands that arrive together share their reads and one commit.
//!
//! A round runs each queued command on top of what the earlier ones wrote, then commits the sum. If the
//! store reports a conflict, the commands that it concerns go back into the queue and the rest commit.
//! Each tenant has a number of commands and a budget in every round, so a busy one delays the others by
//! no more than a round.
//! Every waiting caller polls the current round, so none depends on another staying around.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use futures_util::FutureExt;
use futures_util::future::Shared;
use tabane_expr::Text;

use super::attempt::{Aftermath, Attempt};
use super::{Body, Engine, Output};
use crate::caller::Caller;
use crate::error::{Error, Result};
use crate::portable::{BoxFuture, HashMap, IndexMap, lock};
use crate::store::{Change, Commit, Expected, Key, Revision, Store, Stored, Write};
use crate::transaction::{Calls, Transaction};

/// Of one tenant.
const COMMANDS_PER_ROUND: usize = 512;

/// Each conflict means that some other command got through, so only a broken store comes near this.
const MAX_CONFLICTS: u32 = 1_000;

#[derive(Default)]
pub(super) struct Queue {
    waiting: VecDeque<Pending>,
    round: Option<Shared<BoxFuture<'static, ()>>>,
}

impl Queue {
    fn take_round(&mut self) -> Vec<Pending> {
        if self.waiting.len() <= COMMANDS_PER_ROUND {
            return self.waiting.drain(..).collect();
        }
        let (mut taken, mut counts) = (Vec::new(), HashMap::<_, usize>::default());
        for pending in std::mem::take(&mut self.waiting) {
            let count = counts.entry(pending.party()).or_default();
            *count += 1;
            match *count <= COMMANDS_PER_ROUND {
                true => taken.push(pending),
                false => self.waiting.push_back(pending),
            }
        }
        taken
    }
}

struct Pending {
    caller: Caller,
    body: Body,
    calls: Calls,
    conflicts: u32,
    outcome: Arc<Mutex<Option<Result<Output>>>>,
}

/// A command that has run, and waits for the commit.
struct Prepared {
    pending: Pending,
    outcome: Result<Output>,
    changes: Vec<Change>,
    aftermath: Aftermath,
}

/// Records as they were loaded, and what the round has written over them.
#[derive(Default)]
struct Cache {
    loaded: HashMap<Key, Option<Stored>>,
    written: HashMap<Key, Option<Stored>>,
    damaged: Vec<Key>,
}

impl Cache {
    fn get(&self, key: &Key) -> Option<Option<Stored>> {
        self.written
            .get(key)
            .or_else(|| self.loaded.get(key))
            .cloned()
    }

    fn damage_among(&self, keys: &[Key]) -> Option<&Key> {
        let is_needed = |damaged: &&Key| {
            (keys.iter()).any(|key| key == *damaged || head_of(key).as_ref() == Some(damaged))
        };
        self.damaged.iter().find(is_needed)
    }

    /// A guess counts as loaded, so that all of a round sees one version of each record.
    fn get_or_recall(&mut self, key: &Key, store: &dyn Store) -> Option<Option<Stored>> {
        self.get(key).or_else(|| {
            let guess = Some(store.recall(key)?);
            self.loaded.insert(key.clone(), guess.clone());
            Some(guess)
        })
    }
}

impl Pending {
    /// Whose share of a round it takes. Ticks, which serve all tenants, do not queue behind any one's users.
    fn party(&self) -> (Text, bool) {
        (self.caller.tenant.clone(), self.caller.user.is_some())
    }

    fn finish(self, outcome: Result<Output>) {
        *lock(&self.outcome) = Some(outcome);
    }
}

impl Engine {
    pub(super) async fn submit(&self, caller: &Caller, body: Body) -> Result<Output> {
        if let Some(store) = self.0.store.in_memory() {
            return self.run_in_memory(store, caller, &body);
        }
        let outcome = Arc::<Mutex<_>>::default();
        let pending = Pending {
            caller: caller.clone(),
            body,
            calls: Calls::new(),
            conflicts: 0,
            outcome: outcome.clone(),
        };
        lock(&self.0.queue).waiting.push_back(pending);
        loop {
            let round = {
                let mut queue = lock(&self.0.queue);
                if let Some(outcome) = lock(&outcome).take() {
                    return outcome;
                }
                let start =
                    || (Box::pin(self.clone().run_round()) as BoxFuture<'static, ()>).shared();
                queue.round.get_or_insert_with(start).clone()
            };
            round.await;
        }
    }

    /// The callers that the last round answered are about to send their next commands. Letting them run first,
    /// for as long as commands keep coming, saves a commit that would have had only the quickest.
    #[cfg(not(target_family = "wasm"))]
    async fn gather(&self) {
        let mut seen = 0;
        std::future::poll_fn(|context| {
            let count = lock(&self.0.queue).waiting.len().min(COMMANDS_PER_ROUND);
            if std::mem::replace(&mut seen, count) == count {
                return std::task::Poll::Ready(());
            }
            context.waker().wake_by_ref();
            std::task::Poll::Pending
        })
        .await
    }

    async fn run_round(self) {
        #[cfg(not(target_family = "wasm"))]
        self.gather().await;
        let mut waiting = lock(&self.0.queue).take_round();
        let mut prepared = Vec::new();
        let committed = self.prepare_and_commit(&mut waiting, &mut prepared).await;

        let mut notices = Vec::new();
        {
            let mut core = lock(&self.0.core);
            core.own_jobs.promised.clear();
            for Prepared {
                pending,
                outcome,
                aftermath,
                ..
            } in prepared
            {
                if committed.is_ok() {
                    notices.extend(core.absorb(aftermath, self.0.options.concurrent_jobs));
                }
                pending.finish(committed.clone().and(outcome));
            }
        }
        {
            let mut queue = lock(&self.0.queue);
            for mut pending in waiting.into_iter().rev() {
                pending.conflicts += 1;
                match &committed {
                    Err(error) => pending.finish(Err(error.clone())),
                    Ok(()) if pending.conflicts > MAX_CONFLICTS => {
                        pending.finish(Err(Error::storage("every attempt met a conflict")))
                    }
                    Ok(()) => queue.waiting.push_front(pending),
                }
            }
            queue.round = None;
        }
        self.tell(notices);
    }

    /// Leaves in `prepared` the commands that were committed, and in `waiting` those to try again.
    async fn prepare_and_commit(
        &self,
        waiting: &mut Vec<Pending>,
        prepared: &mut Vec<Prepared>,
    ) -> Result {
        let revision = lock(&self.0.core).next_revision();
        let mut cache = Cache::default();
        loop {
            let missing = self.prepare(waiting, prepared, &mut cache, revision);
            if missing.is_empty() {
                break;
            }
            match self.load_into(&mut cache, missing).await {
                Ok(true) => {}
                Ok(false) => break,
                // Only the commands that need it are refused.
                Err(error) => cache
                    .damaged
                    .push(error.damaged_record.clone().ok_or(error)?),
            }
        }
        while !prepared.is_empty() {
            let changes = sum(prepared);
            let conflicts = if changes.is_empty() {
                Vec::new()
            } else {
                self.0.store.commit(Commit { revision, changes }).await?
            };
            if conflicts.is_empty() {
                break;
            }
            waiting.splice(..0, withdraw(prepared, conflicts)?);
        }
        Ok(())
    }

    /// Attempts each waiting command, and returns the records that the unsuccessful ones need. Those of a
    /// tenant that has spent its budget go back into the queue.
    fn prepare(
        &self,
        waiting: &mut Vec<Pending>,
        prepared: &mut Vec<Prepared>,
        cache: &mut Cache,
        revision: Revision,
    ) -> Vec<Key> {
        let mut core = lock(&self.0.core);
        core.pending_revision = Some(revision);
        let (mut all_missing, mut put_off) = (Vec::new(), Vec::new());
        let mut spent = HashMap::<_, u32>::default();
        for mut pending in std::mem::take(waiting) {
            let spent = spent.entry(pending.party()).or_default();
            if *spent > self.0.options.budget {
                put_off.push(pending);
                continue;
            }
            let attempt = {
                let cache = RefCell::new(&mut *cache);
                self.attempt(
                    &mut core,
                    &|key| cache.borrow_mut().get_or_recall(key, self.store()),
                    &pending.caller,
                    &pending.body,
                    Some(&mut pending.calls),
                )
            };
            *spent = spent.saturating_add(core.spent);
            match attempt {
                Ok(Attempt {
                    outcome,
                    mut entries,
                    aftermath,
                }) => {
                    let changes: Vec<Change> = entries.drain(outcome.is_err()).collect();
                    core.spare_entries = entries;
                    for change in changes
                        .iter()
                        .filter(|change| !matches!(change.write, Write::Keep))
                    {
                        let stored = change.write.record().map(|record| Stored {
                            revision,
                            record: record.clone(),
                        });
                        cache.written.insert(change.key.clone(), stored);
                    }
                    prepared.push(Prepared {
                        pending,
                        outcome,
                        changes,
                        aftermath,
                    });
                }
                Err(missing) => match cache.damage_among(&missing) {
                    Some(key) => pending.finish(Err(Error::damaged(key))),
                    None => {
                        all_missing.extend(missing);
                        waiting.push(pending);
                    }
                },
            }
        }
        core.pending_revision = None;
        drop(core);
        for pending in put_off.into_iter().rev() {
            lock(&self.0.queue).waiting.push_front(pending);
        }
        all_missing
    }

    /// Returns false if the cache has gone stale.
    async fn load_into(&self, cache: &mut Cache, missing: Vec<Key>) -> Result<bool> {
        let mut keys = IndexMap::default();
        for key in missing {
            keys.extend(head_of(&key).map(|head| (head, ())));
            keys.insert(key, ());
        }
        let keys: Vec<Key> = keys.into_keys().collect();
        let records = self.0.store.load(&keys).await?;
        if records.len() != keys.len() {
            return Err(Error::storage("it did not return one answer for each key"));
        }
        let revision = |stored: &Option<Stored>| stored.as_ref().map(|stored| stored.revision);
        for (key, stored) in keys.into_iter().zip(records) {
            let found = revision(&stored);
            if revision(cache.loaded.entry(key).or_insert(stored)) != found {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Runs a query until it has found all the records it needs.
    pub(super) async fn inspect(
        &self,
        caller: &Caller,
        lookup: &mut (dyn FnMut(&mut Transaction<'_>) + Send),
    ) -> Result {
        if let Some(store) = self.0.store.in_memory() {
            let (mut core, tables) = (lock(&self.0.core), store.lock());
            self.look(&mut core, &|key| Some(tables.get(key)), caller, lookup);
            return Ok(());
        }
        let (mut cache, mut wanted) = (Cache::default(), Vec::new());
        loop {
            let missing = self.look(
                &mut lock(&self.0.core),
                &|key| cache.get(key),
                caller,
                lookup,
            );
            if missing.is_empty() {
                return Ok(());
            }
            wanted.extend(missing.iter().cloned());
            if !self.load_into(&mut cache, missing).await? {
                // Reading everything at one moment gets through even if the instance never rests.
                cache = Cache::default();
                self.load_into(&mut cache, wanted.clone()).await?;
            }
        }
    }
}

/// Whatever belongs to an instance is read together with its head, so that a command never sees parts from
/// different moments.
fn head_of(key: &Key) -> Option<Key> {
    match key {
        Key::Part(..) | Key::Task(_) | Key::Job(_) | Key::Wait(_) => key.owner().map(Key::Instance),
        _ => None,
    }
}

/// One change for each key: what the first command expected, and what the last one wrote.
fn sum(prepared: &[Prepared]) -> Vec<Change> {
    let mut sums: IndexMap<&Key, (&Expected, &Write)> = IndexMap::default();
    for change in prepared.iter().flat_map(|prepared| &prepared.changes) {
        let (_, write) = sums
            .entry(&change.key)
            .or_insert((&change.expected, &change.write));
        if !matches!(change.write, Write::Keep) {
            *write = &change.write;
        }
    }
    sums.into_iter()
        .map(|(key, (expected, write))| Change {
            key: key.clone(),
            expected: expected.clone(),
            write: write.clone(),
        })
        .collect()
}

/// Takes out the commands that saw a conflicting record, or anything that such a command wrote.
fn withdraw(prepared: &mut Vec<Prepared>, conflicts: Vec<Key>) -> Result<Vec<Pending>> {
    let mut spoiled: HashMap<Key, ()> = conflicts.into_iter().map(|key| (key, ())).collect();
    let withdrawn = prepared.extract_if(.., |command| {
        let is_spoiled = command
            .changes
            .iter()
            .any(|change| spoiled.contains_key(&change.key));
        if is_spoiled {
            let written = command
                .changes
                .iter()
                .filter(|change| !matches!(change.write, Write::Keep));
            spoiled.extend(written.map(|change| (change.key.clone(), ())));
        }
        is_spoiled
    });
    let withdrawn: Vec<Pending> = withdrawn.map(|command| command.pending).collect();
    if withdrawn.is_empty() {
        return Err(Error::storage(
            "it reported a conflict on a record that was not in the commit",
        ));
    }
    Ok(withdrawn)
}
