//! A store that tells the rest of the server of each commit.

use std::sync::Arc;
use std::time::Instant;

use tabane_runtime::archive::Pages;
use tabane_runtime::store::feed::FeedPages;
use tabane_runtime::store::{Claim, Commit, Key, Position, Record, Selection, Stored, Write};
use tabane_runtime::workload::Workload;
use tabane_runtime::{BoxFuture, Result, Store, Text, Timestamp};
use tokio::sync::watch;

use crate::metrics::Metrics;

pub struct Observed {
    pub store: Arc<dyn Store>,
    pub changed: watch::Sender<u64>,
    pub metrics: Arc<Metrics>,
}

impl Store for Observed {
    fn load<'a>(&'a self, keys: &'a [Key]) -> BoxFuture<'a, Result<Vec<Option<Stored>>>> {
        self.store.load(keys)
    }

    fn commit(&self, commit: Commit) -> BoxFuture<'_, Result<Vec<Key>>> {
        Box::pin(async move {
            let writes = (commit.changes.iter()).any(|change| !matches!(change.write, Write::Keep));
            let start = Instant::now();
            let outcome = self.store.commit(commit).await;
            self.metrics.commits.observe(start.elapsed().as_secs_f64());
            let conflicts = outcome.inspect_err(|_| _ = self.metrics.store_failures.inc())?;
            if !conflicts.is_empty() {
                self.metrics.conflicts.inc();
            } else if writes {
                self.changed.send_modify(|count| *count += 1);
            }
            Ok(conflicts)
        })
    }

    fn select<'a>(&'a self, selection: &'a Selection) -> BoxFuture<'a, Result<Vec<Record>>> {
        self.store.select(selection)
    }

    fn candidates<'a>(&'a self, selection: &'a Selection) -> BoxFuture<'a, Result<Vec<Position>>> {
        self.store.candidates(selection)
    }

    fn count<'a>(&'a self, selection: &'a Selection) -> BoxFuture<'a, Result<u64>> {
        self.store.count(selection)
    }

    fn feed(&self, from: u64, limit: usize) -> BoxFuture<'_, Result<FeedPages>> {
        self.store.feed(from, limit)
    }

    fn claim_due(&self, now: Timestamp, limit: usize) -> BoxFuture<'_, Result<Claim<'_>>> {
        self.store.claim_due(now, limit)
    }

    fn read_all(&self) -> Pages<'_> {
        self.store.read_all()
    }

    fn tally<'a>(&'a self, tenant: &'a Text, process: &'a Text) -> BoxFuture<'a, Result<Workload>> {
        self.store.tally(tenant, process)
    }

    fn due(&self, limit: usize) -> BoxFuture<'_, Result<Vec<(Timestamp, Key)>>> {
        self.store.due(limit)
    }
}
