//! Work that no caller asks for: timers, retries, expiry, long loops, and the host's own jobs.

use futures_util::future::join_all;
use tabane_expr::Timestamp;

use super::Engine;
use crate::caller::Caller;
use crate::error::{Error, ErrorCode, Result};
use crate::ids::WorkId;
use crate::portable::lock;
use crate::store::{Key, Namespace, Record};
use crate::transaction::{Receipt, Transaction};

const DUE_PER_TICK: usize = 256;
const SET_ASIDE_MILLIS: i64 = 600_000;

fn is_of_the_store(error: &Error) -> bool {
    use ErrorCode::{Damaged, Storage, StorageFull};
    matches!(error.code, Storage | StorageFull | Damaged)
}

impl Engine {
    /// Does a bounded amount of what is due, and returns when to call again, which may be at once.
    /// [`Notice::Due`](crate::Notice::Due) brings that time forward. Any number of engines may tick one store.
    pub async fn tick(&self) -> Result<Option<Timestamp>> {
        let now = self.0.environment.now();
        self.renew_own_jobs().await?;
        let limit = {
            let set_aside = &mut lock(&self.0.core).set_aside;
            set_aside.retain(|_, until| *until > now);
            DUE_PER_TICK + set_aside.len()
        };
        let mut claim = self.store().claim_due(now, limit).await?;
        (claim.keys).retain(|key| !lock(&self.0.core).set_aside.contains_key(key));
        let (broadcasts, others): (Vec<Key>, Vec<Key>) = claim
            .keys
            .into_iter()
            .partition(|key| matches!(key, Key::Broadcast(_)));
        // Instances that never rest have a budget of their own, or they could use it up before every timer.
        let (restless, others): (Vec<Key>, Vec<Key>) = others
            .into_iter()
            .partition(|key| matches!(key, Key::Wait(wait) if *wait == wait.owner.into()));

        let mut outcome = self.fire_all(others).await;
        if !restless.is_empty() {
            outcome = outcome.and(self.fire_all(restless).await);
        }
        if let Some(release) = claim.release {
            release.await;
        }
        // Signals go one after the other, so that listeners hear them in order.
        for key in broadcasts {
            let is_delivered = self.broadcast(key.clone()).await;
            let is_delivered = is_delivered.map_err(|error| self.set_aside_if_damaged(key, error));
            if is_delivered != Ok(true) {
                outcome = outcome.and(is_delivered.map(drop));
                break;
            }
        }
        self.take_own_jobs(self.0.environment.topics()).await?;
        outcome?;
        self.next_due().await
    }

    /// When [`tick`](Self::tick) next has something to do.
    pub async fn next_due(&self) -> Result<Option<Timestamp>> {
        let limit = 1 + lock(&self.0.core).set_aside.len();
        let stored = self.store().due(limit).await?.into_iter();
        let core = lock(&self.0.core);
        let stored = stored.map(|(time, key)| core.set_aside.get(&key).map_or(time, |it| *it));
        let own = core.own_jobs.next_due(self.0.options.concurrent_jobs);
        Ok(stored.chain(own).min())
    }

    /// It cannot even be made an incident, and would stay first in line for ever.
    fn set_aside_if_damaged(&self, key: Key, error: Error) -> Error {
        if error.code == ErrorCode::Damaged {
            let until = self.0.environment.now().plus_millis(SET_ASIDE_MILLIS);
            lock(&self.0.core).set_aside.insert(key, until);
        }
        error
    }

    /// Ticks until nothing is due now.
    pub async fn catch_up(&self) -> Result<Option<Timestamp>> {
        loop {
            match self.tick().await? {
                Some(due) if due <= self.0.environment.now() => {}
                later => return Ok(later),
            }
        }
    }

    async fn fire_all(&self, keys: Vec<Key>) -> Result {
        {
            let (mut core, budget) = (lock(&self.0.core), self.0.options.budget);
            core.tick_budget = budget;
            core.turn_budget = budget.div_ceil(keys.len().max(1) as u32);
        }
        let fired = join_all(keys.into_iter().map(|key| async {
            let fired = self.fire(key.clone()).await;
            fired.map_err(|error| self.set_aside_if_damaged(key, error))
        }));
        fired.await.into_iter().collect()
    }

    async fn fire(&self, key: Key) -> Result {
        let (caller, due) = (Caller::default(), key.clone());
        let fire = move |transaction: &mut Transaction<'_>| transaction.fire(&due);
        if let Key::Wait(wait) = key {
            return self.in_background(wait, fire).await.map(drop);
        }
        match self.transact(&caller, fire).await {
            Err(error)
                if matches!(key, Key::Named(Namespace::Process, ..))
                    && !is_of_the_store(&error) =>
            {
                self.transact(&caller, move |transaction| {
                    transaction.postpone_start_timers(&key, &error)
                })
                .await
            }
            outcome => outcome,
        }
    }

    /// Ends a wait with no caller to refuse. If that cannot be done, the wait becomes an incident, since
    /// it would otherwise fail on every tick and stand in the way of all that is due later.
    pub(crate) async fn in_background<T: Send + 'static>(
        &self,
        wait: WorkId,
        command: impl Fn(&mut Transaction<'_>) -> Result<T> + Send + Sync + 'static,
    ) -> Result<Option<T>> {
        let caller = Caller::default();
        match self.transact(&caller, command).await {
            Err(error) if !is_of_the_store(&error) => {
                self.transact(&caller, move |transaction| {
                    transaction.fail_wait(wait, error.message.as_str().into())
                })
                .await?;
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    pub(crate) fn own_jobs<T>(
        &self,
        ask: impl FnOnce(&mut crate::jobs::OwnJobs, Timestamp, usize) -> T,
    ) -> T {
        ask(
            &mut lock(&self.0.core).own_jobs,
            self.0.environment.now(),
            self.0.options.concurrent_jobs,
        )
    }
}

impl Transaction<'_> {
    /// Joins the work of the current tick, unless that has used up its budget.
    pub(crate) fn share_tick_budget(&mut self) -> bool {
        (self.budget, self.shares_budget) = (self.core.tick_budget, true);
        self.budget > 0
    }

    fn fire(&mut self, key: &Key) -> Result {
        let now = self.now.millis();
        let record = self
            .record(key)
            .filter(|record| record.due().is_some_and(|due| due.value <= now))
            .cloned();
        let Some(record) = record.filter(|_| self.share_tick_budget()) else {
            return Ok(());
        };
        match record {
            Record::Wait(wait) => self.fire_wait(&wait),
            Record::Job(job) if job.piece.held_until().is_none() => self.fire_job(&job),
            Record::Task(_) | Record::Job(_) => self.stop_holding(key),
            Record::Message(message) => self.expire_message(&message),
            Record::Process(process) => self.fire_start_timers(key, &process, None),
            _ => {
                self.remove::<Receipt>(key);
                Ok(())
            }
        }
    }
}
