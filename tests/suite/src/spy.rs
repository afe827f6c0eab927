//! Watches what engines ask of a store.

use std::collections::HashSet;
use std::sync::Mutex;

use tabane_runtime::store::key_value::MemoryStore;
use tabane_runtime::store::{Claim, Commit, Key, Record, Selection, Stored, Write};
#[cfg(not(target_family = "wasm"))]
use tabane_runtime::store::{Position, feed::FeedPages};
use tabane_runtime::workload::Workload;
use tabane_runtime::{BoxFuture, Result, Shared, Store, Text, Timestamp};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Cost {
    pub round_trips: usize,
    pub reads: usize,
    pub writes: usize,
    /// Only a byte backend counts these.
    pub bytes_written: usize,
}

#[derive(Default)]
pub(crate) struct Log {
    pub cost: Cost,
    /// Every key that has been written.
    pub keys: HashSet<Key>,
}

pub(crate) struct Spy {
    pub store: Shared<dyn Store>,
    pub log: Shared<Mutex<Log>>,
    /// Takes away the memory store's short cut, on which nothing can be seen.
    pub sees_all: bool,
}

impl Spy {
    fn count_reads<T>(&self, found: Result<Vec<T>>) -> Result<Vec<T>> {
        let cost = &mut self.log.lock().unwrap().cost;
        cost.round_trips += 1;
        cost.reads += found.as_ref().map_or(0, Vec::len);
        found
    }
}

impl Store for Spy {
    fn load<'a>(&'a self, keys: &'a [Key]) -> BoxFuture<'a, Result<Vec<Option<Stored>>>> {
        Box::pin(async { self.count_reads(self.store.load(keys).await) })
    }

    fn commit(&self, commit: Commit) -> BoxFuture<'_, Result<Vec<Key>>> {
        let mut log = self.log.lock().unwrap();
        log.cost.round_trips += 1;
        for change in commit.changes.iter().filter(|it| it.write != Write::Keep) {
            log.cost.writes += 1;
            log.keys.insert(change.key.clone());
        }
        self.store.commit(commit)
    }

    fn select<'a>(&'a self, selection: &'a Selection) -> BoxFuture<'a, Result<Vec<Record>>> {
        Box::pin(async { self.count_reads(self.store.select(selection).await) })
    }

    #[cfg(not(target_family = "wasm"))]
    fn candidates<'a>(&'a self, selection: &'a Selection) -> BoxFuture<'a, Result<Vec<Position>>> {
        Box::pin(async { self.count_reads(self.store.candidates(selection).await) })
    }

    #[cfg(not(target_family = "wasm"))]
    fn count<'a>(&'a self, selection: &'a Selection) -> BoxFuture<'a, Result<u64>> {
        self.store.count(selection)
    }

    #[cfg(not(target_family = "wasm"))]
    fn feed(&self, from: u64, limit: usize) -> BoxFuture<'_, Result<FeedPages>> {
        self.store.feed(from, limit)
    }

    fn tally<'a>(&'a self, tenant: &'a Text, process: &'a Text) -> BoxFuture<'a, Result<Workload>> {
        self.store.tally(tenant, process)
    }

    fn due(&self, limit: usize) -> BoxFuture<'_, Result<Vec<(Timestamp, Key)>>> {
        Box::pin(async move { self.count_reads(self.store.due(limit).await) })
    }

    fn claim_due(&self, now: Timestamp, limit: usize) -> BoxFuture<'_, Result<Claim<'_>>> {
        Box::pin(async move {
            let claim = self.store.claim_due(now, limit).await?;
            Ok(Claim {
                keys: self.count_reads(Ok(claim.keys))?,
                ..claim
            })
        })
    }

    fn in_memory(&self) -> Option<&MemoryStore> {
        self.store.in_memory().filter(|_| !self.sees_all)
    }
}
