//! The store, and its reads.

use std::sync::Arc;

use futures_util::{StreamExt, TryFutureExt};
use tabane_runtime::archive::Pages;
use tabane_runtime::store::feed::FeedPages;
use tabane_runtime::store::key_value::{self, Indexed, Scan};
use tabane_runtime::store::{Claim, Commit, Key, Position, Record, Selection, Stored, Write};
use tabane_runtime::workload::Workload;
use tabane_runtime::{BoxFuture, Error, Result, Store, Text, Timestamp};
use tokio::sync::watch;
use tokio::task::AbortHandle;
use tokio_postgres::Row;

use crate::address::{Address, Addresses};
use crate::changes::Changes;
use crate::connection::{Connections, Engaged, Target};
use crate::error::failed;
use crate::index::{Index, encode_changes};
use crate::{commit, due, migrations};

const LOAD: &str = "
    SELECT r.revision, r.body
    FROM unnest($1::bigint[], $2::smallint[], $3::bigint[]) WITH ORDINALITY AS k (owner, kind, number, position)
    LEFT JOIN LATERAL (
        SELECT revision, body FROM tabane_records WHERE (owner, kind, number) = (k.owner, k.kind, k.number) LIMIT 1
    ) r ON true
    ORDER BY k.position";

/// Rows of a negative kind only serve the views.
const READ_ALL: &str =
    "SELECT revision, body, key FROM tabane_records WHERE kind >= 0 ORDER BY owner, kind, number";
const PAGE: usize = 256;

const FEED: &str = "
    SELECT next_page, number, page FROM tabane_progress
    LEFT JOIN (SELECT number, page FROM tabane_feed WHERE number >= $1 ORDER BY number LIMIT $2) pages ON true";

/// For how many servers' claims a server looks ahead in what is due.
const CLAIMS_AHEAD: usize = 8;

/// A [`Store`] in the current schema of a Postgres database. It needs a Tokio runtime.
pub struct PostgresStore {
    connections: Connections,
    changes: Changes,
    index: Arc<Index>,
    merging: AbortHandle,
}

impl Drop for PostgresStore {
    fn drop(&mut self) {
        self.merging.abort();
    }
}

impl PostgresStore {
    /// Connects to a `postgres://` URL, and creates or updates the tables and views. `cluster` is the
    /// middle part of the names of the `CSCBP_` views.
    pub async fn connect(url: &str, cluster: &str) -> Result<Self> {
        migrations::check_cluster(cluster)?;
        let target = Target::parse(url)?;
        let connections = target.pool()?;
        migrations::migrate(&mut connections.get().await?, cluster).await?;
        let mut changes = Changes::start(target);
        changes.listening().await;
        let index = Arc::new(Index::new(connections.clone()));
        Ok(Self {
            merging: tokio::spawn(index.clone().keep_merging()).abort_handle(),
            index,
            connections,
            changes,
        })
    }

    /// Counts up soon after another server has committed something, and every five seconds in case that
    /// server died before it could tell.
    pub fn changes(&self) -> watch::Receiver<u64> {
        let mut heard = self.changes.heard.clone();
        heard.mark_unchanged();
        heard
    }
}

fn stored(key: &Key, row: &Row) -> Result<Stored> {
    Ok(Stored {
        revision: row.get::<_, i64>(0).cast_unsigned(),
        record: Record::from_bytes(key, row.get(1))?,
    })
}

fn keyed(row: &Row) -> Result<(Key, Stored)> {
    let key = postcard::from_bytes(row.get(2))?;
    stored(&key, row).map(|stored| (key, stored))
}

/// No stored id or count is too large for a `bigint`, so a larger one can stand at the end of the range.
fn saturated(number: impl TryInto<i64>) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}

fn terms(scans: &[Scan]) -> Vec<i64> {
    let mut terms: Vec<i64> = scans.iter().map(|scan| scan.term.cast_signed()).collect();
    terms.sort_unstable();
    terms.dedup();
    terms
}

impl Indexed for PostgresStore {
    fn scan(&self, scan: Scan) -> BoxFuture<'_, Result<Vec<(Position, Key)>>> {
        self.scan_terms(vec![scan])
    }

    fn scan_terms(&self, scans: Vec<Scan>) -> BoxFuture<'_, Result<Vec<(Position, Key)>>> {
        Box::pin(async move {
            match scans.first() {
                Some(&scan) => self.index.scan(&terms(&scans), scan).await,
                None => Ok(Vec::new()),
            }
        })
    }

    fn count_terms(&self, scans: Vec<Scan>) -> BoxFuture<'_, Result<Option<u64>>> {
        Box::pin(async move { self.index.count(&terms(&scans)).await.map(Some) })
    }
}

impl Store for PostgresStore {
    fn load<'a>(&'a self, keys: &'a [Key]) -> BoxFuture<'a, Result<Vec<Option<Stored>>>> {
        Box::pin(async move {
            if keys.is_empty() {
                return Ok(Vec::new());
            }
            let mut at = Addresses::default();
            for key in keys {
                at.push(Address::of(key)?);
            }
            let rows = self
                .connections
                .read(LOAD, &[&at.owners, &at.kinds, &at.numbers])
                .await?;
            let found = |(key, row): (&Key, &Row)| {
                row.get::<_, Option<i64>>(0)
                    .map(|_| stored(key, row))
                    .transpose()
            };
            std::iter::zip(keys, &rows).map(found).collect()
        })
    }

    fn commit(&self, commit: Commit) -> BoxFuture<'_, Result<Vec<Key>>> {
        Box::pin(async move {
            let writes = commit
                .changes
                .iter()
                .any(|change| !matches!(change.write, Write::Keep));
            self.index.make_room().await?;
            let index_changes = encode_changes(&commit.changes)?;
            let conflicts = commit::commit(&self.connections, &commit, &index_changes).await?;
            if writes && conflicts.is_empty() {
                self.index.has_logged(index_changes.len());
                self.changes.announce();
            }
            Ok(conflicts)
        })
    }

    fn select<'a>(&'a self, selection: &'a Selection) -> BoxFuture<'a, Result<Vec<Record>>> {
        Box::pin(key_value::select(self, selection))
    }

    fn candidates<'a>(&'a self, selection: &'a Selection) -> BoxFuture<'a, Result<Vec<Position>>> {
        Box::pin(key_value::candidates(self, selection))
    }

    fn count<'a>(&'a self, selection: &'a Selection) -> BoxFuture<'a, Result<u64>> {
        Box::pin(key_value::count(self, selection))
    }

    fn feed(&self, from: u64, limit: usize) -> BoxFuture<'_, Result<FeedPages>> {
        Box::pin(async move {
            self.index.merge().await?;
            let (from, limit) = (saturated(from), saturated(limit));
            let mut found = FeedPages::default();
            for row in self.connections.read(FEED, &[&from, &limit]).await? {
                found.next = row.get::<_, i64>(0).cast_unsigned();
                if let Some(number) = row.get::<_, Option<i64>>(1) {
                    found
                        .pages
                        .push((number.cast_unsigned(), postcard::from_bytes(row.get(2))?));
                }
            }
            found.pages.sort_unstable_by_key(|(number, _)| *number);
            Ok(found)
        })
    }

    fn tally<'a>(&'a self, tenant: &'a Text, process: &'a Text) -> BoxFuture<'a, Result<Workload>> {
        Box::pin(key_value::tally(self, tenant, process))
    }

    fn due(&self, limit: usize) -> BoxFuture<'_, Result<Vec<(Timestamp, Key)>>> {
        Box::pin(key_value::due(self, limit))
    }

    /// Reads them at one moment, while servers go on working.
    fn read_all(&self) -> Pages<'_> {
        let open = async {
            let engaged = Engaged::new(self.connections.get().await?);
            let rows = engaged
                .client()
                .query_raw(READ_ALL, [0; 0])
                .await
                .map_err(failed)?;
            // The connection lives as long as the stream, and may be in the middle of the rows when that is dropped.
            Ok::<_, Error>(rows.chunks(PAGE).map(move |rows| {
                let _connection = &engaged;
                rows.into_iter()
                    .map(|row| keyed(&row.map_err(failed)?))
                    .collect()
            }))
        };
        Box::pin(open.try_flatten_stream())
    }

    fn claim_due(&self, now: Timestamp, limit: usize) -> BoxFuture<'_, Result<Claim<'_>>> {
        Box::pin(async move {
            // Mostly nothing is due, which the first entry tells.
            let mut due = Vec::new();
            for most in [1, limit.saturating_mul(CLAIMS_AHEAD)] {
                let soonest = self.due(most).await?.into_iter();
                due = soonest
                    .take_while(|(time, _)| *time <= now)
                    .map(|(_, key)| key)
                    .collect();
                if due.is_empty() {
                    return Ok(Claim::default());
                }
            }
            due::claim(&self.connections, due, saturated(limit)).await
        })
    }
}
