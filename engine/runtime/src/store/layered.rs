//! Keeps the instances of definitions that are not persistent in memory, beside a durable store, and
//! where there is no wasm, the records that the next commands are likely to need.

use tabane_expr::{Text, Timestamp};

use super::key_value::MemoryStore;
use super::{Claim, Commit, Key, Record, Selection, Store, Stored};
use crate::error::Result;
use crate::ids::Id;
use crate::portable::{BoxFuture, Shared};
use crate::workload::Workload;
#[cfg(not(target_family = "wasm"))]
use {super::Position, super::recent::Recent, crate::portable::lock, std::sync::Mutex};

pub(crate) struct Layered {
    durable: Shared<dyn Store>,
    transient: MemoryStore,
    #[cfg(not(target_family = "wasm"))]
    recent: Mutex<Recent>,
}

impl Layered {
    pub fn new(durable: Shared<dyn Store>) -> Self {
        Self {
            durable,
            transient: MemoryStore::default(),
            #[cfg(not(target_family = "wasm"))]
            recent: Mutex::default(),
        }
    }

    fn load_durable<'a>(&'a self, keys: &'a [Key]) -> BoxFuture<'a, Result<Vec<Option<Stored>>>> {
        let found = self.durable.load(keys);
        #[cfg(not(target_family = "wasm"))]
        let found = Box::pin(async {
            let found = found.await?;
            lock(&self.recent).loaded(keys, &found);
            Ok(found)
        });
        found
    }

    fn commit_durable(&self, commit: Commit) -> BoxFuture<'_, Result<Vec<Key>>> {
        #[cfg(not(target_family = "wasm"))]
        let sightings = Recent::sightings(commit.revision, &commit.changes);
        let conflicts = self.durable.commit(commit);
        #[cfg(not(target_family = "wasm"))]
        let conflicts = Box::pin(async {
            let conflicts = conflicts.await?;
            match &conflicts[..] {
                [] => lock(&self.recent).committed(sightings),
                keys => lock(&self.recent).conflicted(keys),
            }
            Ok(conflicts)
        });
        conflicts
    }
}

fn is_transient(key: &Key) -> bool {
    key.owner().is_some_and(Id::is_transient)
}

impl Store for Layered {
    fn load<'a>(&'a self, keys: &'a [Key]) -> BoxFuture<'a, Result<Vec<Option<Stored>>>> {
        if !keys.iter().any(is_transient) {
            return self.load_durable(keys);
        }
        Box::pin(async move {
            let durable_keys: Vec<Key> = keys
                .iter()
                .filter(|key| !is_transient(key))
                .cloned()
                .collect();
            let durable = if durable_keys.is_empty() {
                Vec::new()
            } else {
                self.load_durable(&durable_keys).await?
            };
            let (mut durable, transient) = (durable.into_iter(), self.transient.lock());
            Ok(keys
                .iter()
                .map(|key| {
                    if is_transient(key) {
                        transient.get(key)
                    } else {
                        durable.next().flatten()
                    }
                })
                .collect())
        })
    }

    fn commit(&self, commit: Commit) -> BoxFuture<'_, Result<Vec<Key>>> {
        Box::pin(async move {
            let Commit { revision, changes } = commit;
            let (transient, changes): (Vec<_>, Vec<_>) = changes
                .into_iter()
                .partition(|change| is_transient(&change.key));
            let conflicts = if changes.is_empty() {
                Vec::new()
            } else {
                self.commit_durable(Commit { revision, changes }).await?
            };
            // Only this engine writes transient records, one commit at a time, so they cannot conflict.
            if conflicts.is_empty() {
                self.transient
                    .lock()
                    .apply(revision, &mut transient.into_iter());
            }
            Ok(conflicts)
        })
    }

    fn select<'a>(&'a self, selection: &'a Selection) -> BoxFuture<'a, Result<Vec<Record>>> {
        if self.transient.lock().is_empty() {
            return self.durable.select(selection);
        }
        Box::pin(async move {
            let durable = self.durable.select(selection).await?;
            Ok(selection.arrange(
                durable
                    .into_iter()
                    .chain(self.transient.select(selection).await?),
            ))
        })
    }

    #[cfg(not(target_family = "wasm"))]
    fn candidates<'a>(&'a self, selection: &'a Selection) -> BoxFuture<'a, Result<Vec<Position>>> {
        if self.transient.lock().is_empty() {
            return self.durable.candidates(selection);
        }
        Box::pin(super::positions(self, selection))
    }

    #[cfg(not(target_family = "wasm"))]
    fn count<'a>(&'a self, selection: &'a Selection) -> BoxFuture<'a, Result<u64>> {
        Box::pin(async {
            Ok(self.durable.count(selection).await? + self.transient.count(selection).await?)
        })
    }

    #[cfg(not(target_family = "wasm"))]
    fn feed(
        &self,
        from: u64,
        limit: usize,
    ) -> BoxFuture<'_, Result<crate::store::feed::FeedPages>> {
        self.durable.feed(from, limit)
    }

    #[cfg(not(target_family = "wasm"))]
    fn recall(&self, key: &Key) -> Option<Stored> {
        lock(&self.recent).get(key).cloned()
    }

    fn tally<'a>(&'a self, tenant: &'a Text, process: &'a Text) -> BoxFuture<'a, Result<Workload>> {
        Box::pin(async {
            let mut workload = self.durable.tally(tenant, process).await?;
            for (activity, more) in self.transient.tally(tenant, process).await? {
                let count = workload.entry(activity).or_default();
                count.waiting += more.waiting;
                count.incidents += more.incidents;
            }
            Ok(workload)
        })
    }

    fn due(&self, limit: usize) -> BoxFuture<'_, Result<Vec<(Timestamp, Key)>>> {
        Box::pin(async move {
            let mut due = self.durable.due(limit).await?;
            for (time, key) in self.transient.due(limit).await? {
                due.insert(
                    due.partition_point(|(other, _)| *other <= time),
                    (time, key),
                );
            }
            due.truncate(limit);
            Ok(due)
        })
    }

    fn claim_due(&self, now: Timestamp, limit: usize) -> BoxFuture<'_, Result<Claim<'_>>> {
        Box::pin(async move {
            let mut claim = self.durable.claim_due(now, limit).await?;
            claim
                .keys
                .extend(self.transient.claim_due(now, limit).await?.keys);
            Ok(claim)
        })
    }
}
