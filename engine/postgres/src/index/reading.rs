//! Scans and counts, over the chunks and the log together.

use std::collections::BTreeMap;
use std::ops::{Bound, RangeBounds};
use std::sync::{LazyLock, PoisonError};

use tabane_runtime::store::key_value::Scan;
use tabane_runtime::store::{Key, Position};
use tabane_runtime::{Error, Result};
use tokio_postgres::Row;
use tokio_postgres::types::ToSql;

use super::Index;
use super::entries::{Entry, OPEN_END, Target, fence, position, unpack};
use super::pending::{LogRow, Marks, Net, Pending, apply};
use crate::connection::Parameters;

/// Chunks that were split hold at least this many entries, until some are removed.
const USUAL_CHUNK: usize = 64;

/// Adds to a statement, whose rows are a number and two strings of bytes, the log after the marks in `$1`.
fn with_log(statement: &str) -> String {
    format!(
        "SELECT s.*, NULL::smallint AS lane, NULL::bigint[] AS merged FROM ({statement}) s
         UNION ALL
         SELECT extract(epoch FROM pg_postmaster_start_time())::bigint, NULL, NULL, NULL, merged FROM tabane_progress
         UNION ALL
         SELECT l.id, NULL, l.changes, l.lane, NULL FROM unnest($1::bigint[]) WITH ORDINALITY AS known (id, lane),
             LATERAL (SELECT id, changes, lane FROM tabane_log WHERE lane = known.lane AND id > known.id OFFSET 0) l"
    )
}

static ASCENDING: LazyLock<String> = LazyLock::new(|| {
    with_log(
        "SELECT c.* FROM unnest($2::bigint[]) AS t (term), LATERAL (
             SELECT term, fence, entries FROM tabane_entries WHERE term = t.term AND fence >= $3 ORDER BY fence LIMIT $4) c",
    )
});

static DESCENDING: LazyLock<String> = LazyLock::new(|| {
    with_log(
        "SELECT c.* FROM unnest($2::bigint[]) AS t (term), LATERAL (
             (SELECT term, fence, entries FROM tabane_entries WHERE term = t.term AND fence >= $3 ORDER BY fence LIMIT 1)
             UNION ALL
             (SELECT term, fence, entries FROM tabane_entries WHERE term = t.term AND fence < $3 ORDER BY fence DESC LIMIT $4)) c",
    )
});

static COUNT: LazyLock<String> = LazyLock::new(|| {
    with_log(
        "SELECT coalesce(sum(size), 0), NULL::bytea, NULL::bytea FROM tabane_entries WHERE term = ANY ($2)",
    )
});

type Span = (Bound<Position>, Bound<Position>);

impl Index {
    /// Runs a statement from [`with_log`], and hands its own rows to `finish` with what is pending over them.
    async fn read<T>(
        &self,
        sql: &str,
        parameters: Parameters<'_>,
        finish: impl Fn(Vec<Row>, &Net) -> Result<T>,
    ) -> Result<T> {
        let pending = || self.pending.lock().unwrap_or_else(PoisonError::into_inner);
        loop {
            let (known, started) = {
                let pending = pending();
                (pending.known.to_vec(), pending.started)
            };
            let all = [&[&known as &(dyn ToSql + Sync)], parameters].concat();
            let (mut own, mut log, mut merged) = (Vec::new(), Vec::new(), None);
            for row in self.connections.read(sql, &all).await? {
                match (
                    row.get::<_, Option<i16>>(3),
                    row.get::<_, Option<Vec<i64>>>(4),
                ) {
                    (Some(lane), _) => log.push(LogRow {
                        lane: lane as usize - 1,
                        id: row.get(0),
                        changes: row.get(2),
                    }),
                    (_, Some(marks)) => merged = Marks::try_from(marks).ok().zip(row.get(0)),
                    _ => own.push(row),
                }
            }
            let (merged, database) =
                merged.ok_or_else(|| Error::storage("tabane_progress is damaged"))?;
            let mut pending = pending();
            if pending.started != database {
                *pending = Pending::of_database(database);
            } else if started == database && pending.catch_up(merged, log)? {
                return finish(own, &pending.net);
            }
        }
    }

    pub async fn count(&self, terms: &[i64]) -> Result<u64> {
        let add_up = |rows: Vec<Row>, net: &Net| {
            let changes = terms.iter().filter_map(|term| net.0.get(term)).flatten();
            let stored = rows.iter().map(|row| row.get::<_, i64>(0));
            let sum: i64 = stored.chain(changes.map(|(_, &sum)| sum.into())).sum();
            Ok(sum.max(0).cast_unsigned())
        };
        self.read(&COUNT, &[&terms], add_up).await
    }

    /// The entries of some terms, up to the scan's limit for each.
    pub async fn scan(&self, terms: &[i64], scan: Scan) -> Result<Vec<(Position, Key)>> {
        let (mut found, mut unfinished) = (Vec::new(), terms.to_vec());
        let mut chunks = scan.limit / USUAL_CHUNK + 2;
        while !unfinished.is_empty() {
            let (sql, start) = match (scan.descending, scan.from, scan.to) {
                (false, Bound::Unbounded, _) => (&*ASCENDING, Vec::new()),
                (true, _, Bound::Unbounded) => (&*DESCENDING, OPEN_END.to_vec()),
                (false, Bound::Included(at) | Bound::Excluded(at), _) => (&*ASCENDING, fence(at)),
                (true, _, Bound::Included(at) | Bound::Excluded(at)) => (&*DESCENDING, fence(at)),
            };
            let gather = |rows: Vec<Row>, net: &Net| {
                let mut by_term = BTreeMap::<i64, BTreeMap<&[u8], &[u8]>>::new();
                for row in &rows {
                    let of_term = by_term.entry(row.get(0)).or_default();
                    of_term.insert(row.get(1), row.get(2));
                }
                let gather = |term: &i64| {
                    let stored = by_term.remove(term).unwrap_or_default();
                    let entries = gather(&scan, &stored, &start, chunks, net.0.get(term));
                    Ok((*term, entries?))
                };
                unfinished.iter().map(gather).collect::<Result<Vec<_>>>()
            };
            let most = i64::try_from(chunks).unwrap_or(i64::MAX);
            let gathered = self
                .read(sql, &[&unfinished, &start, &most], gather)
                .await?;
            unfinished.clear();
            for (term, entries) in gathered {
                match entries {
                    Some(entries) => found.extend(entries),
                    None => unfinished.push(term),
                }
            }
            chunks = chunks.saturating_mul(4);
        }
        found.into_iter().map(Entry::keyed).collect()
    }
}

/// One term's answer to a scan, or `None` if that needs more chunks than were asked for.
fn gather(
    scan: &Scan,
    chunks: &BTreeMap<&[u8], &[u8]>,
    start: &[u8],
    asked_for: usize,
    changes: Option<&BTreeMap<Entry, i32>>,
) -> Result<Option<Vec<Entry>>> {
    let mut entries = Vec::new();
    for bytes in chunks.values() {
        unpack(bytes, &mut entries)?;
    }
    // If there may be further chunks, nothing is known past the edge of these.
    let mut span: Span = (scan.from, scan.to);
    let edge = if scan.descending {
        let earlier = chunks.keys().filter(|&&fence| fence < start).count();
        let first = entries.first().filter(|_| earlier == asked_for);
        first.map(|entry| entry.position)
    } else {
        let last = chunks.keys().last().filter(|_| chunks.len() == asked_for);
        last.and_then(|fence| position(fence))
    };
    let edge = edge.filter(|edge| !is_past(scan, edge));
    if let Some(edge) = edge {
        *(if scan.descending {
            &mut span.0
        } else {
            &mut span.1
        }) = Bound::Included(edge);
    }

    entries.retain(|entry| span.contains(&entry.position));
    if let Some(changes) = changes {
        let from = match span.0 {
            Bound::Included(position) | Bound::Excluded(position) => Bound::Included(Entry {
                position,
                target: Target::Instance,
            }),
            Bound::Unbounded => Bound::Unbounded,
        };
        let changes = changes.range((from, Bound::Unbounded));
        let is_reached =
            |(entry, _): &(&Entry, _)| (Bound::Unbounded, span.1).contains(&entry.position);
        let inside = changes
            .take_while(is_reached)
            .filter(|(entry, _)| span.contains(&entry.position));
        entries = apply(entries, inside);
    }
    if edge.is_some() && entries.len() < scan.limit {
        return Ok(None);
    }
    if scan.descending {
        entries.reverse();
    }
    entries.truncate(scan.limit);
    Ok(Some(entries))
}

/// Whether a position lies beyond the end at which the scan stops.
fn is_past(scan: &Scan, position: &Position) -> bool {
    let way: Span = match scan.descending {
        true => (scan.from, Bound::Unbounded),
        false => (Bound::Unbounded, scan.to),
    };
    !way.contains(position)
}
