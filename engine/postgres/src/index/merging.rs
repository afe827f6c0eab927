//! Moving the log into the chunks and the feed, in one transaction, which one server runs at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;

use deadpool_postgres::Object;
use tabane_runtime::store::feed::{FeedPage, TRIM_INTERVAL};
use tabane_runtime::{Error, Result};
use tokio_postgres::Row;

use super::entries::{Entry, OPEN_END, fence, pack, position, unpack};
use super::pending::{Net, apply};
use crate::connection::{Connections, Engaged, Parameters, query};
use crate::error::failed;

const ENTRIES_PER_CHUNK: usize = 128;
const ITEMS_PER_PAGE: usize = 256;

const HAS_WORK: &str = "
    SELECT FROM tabane_progress, unnest(merged) WITH ORDINALITY AS m (id, lane),
        LATERAL (SELECT FROM tabane_log WHERE lane = m.lane AND id > m.id LIMIT 1) l
    LIMIT 1";

const LOCK: &str = "SELECT merged, next_page FROM tabane_progress FOR UPDATE";

const TAKE_LOG: &str = "
    DELETE FROM tabane_log WHERE ctid = ANY (ARRAY(
        SELECT l.ctid FROM unnest($1::bigint[]) WITH ORDINALITY AS m (id, lane),
            LATERAL (SELECT ctid FROM tabane_log WHERE lane = m.lane AND id > m.id OFFSET 0) l))
    RETURNING id, lane, changes, feed";

/// The chunk in which each of some places lies.
const FIND_CHUNKS: &str = "
    SELECT term, fence, entries FROM tabane_entries WHERE ctid = ANY (ARRAY(
        SELECT (SELECT ctid FROM tabane_entries WHERE term = p.term AND fence >= p.place ORDER BY fence LIMIT 1)
        FROM unnest($1::bigint[], $2::bytea[]) AS p (term, place)))";

const WRITE: &str = "
    WITH chunks AS (
        SELECT * FROM unnest($1::bigint[], $2::bytea[], $3::integer[], $4::bytea[]) AS c (term, fence, size, entries)
    ), emptied AS (
        DELETE FROM tabane_entries WHERE ctid = ANY (ARRAY(
            SELECT (SELECT ctid FROM tabane_entries WHERE (term, fence) = (c.term, c.fence) LIMIT 1)
            FROM chunks c WHERE size = 0))
    ), filled AS (
        INSERT INTO tabane_entries (term, fence, size, entries) SELECT * FROM chunks WHERE size > 0
        ON CONFLICT (term, fence) DO UPDATE SET size = excluded.size, entries = excluded.entries
    ), pages AS (
        INSERT INTO tabane_feed (number, at, page) SELECT * FROM unnest($5::bigint[], $6::bigint[], $7::bytea[])
    )
    UPDATE tabane_progress SET merged = $8, next_page = $9";

/// Only the oldest pages go, so that those which are left have consecutive numbers.
const TRIM_FEED: &str = "
    WITH oldest AS (SELECT number, at FROM tabane_feed ORDER BY number LIMIT $2)
    DELETE FROM tabane_feed
    WHERE number < (SELECT coalesce(min(number) FILTER (WHERE at >= $1), max(number)) FROM oldest)";

/// Entries by term and fence. A chunk has those up to its fence, and past the fence before.
type Chunks = BTreeMap<(i64, Vec<u8>), Vec<Entry>>;

async fn run(client: &Object, sql: &str, parameters: Parameters<'_>) -> Result<Vec<Row>> {
    query(client, sql, parameters).await.map_err(failed)
}

pub(super) async fn merge(connections: &Connections) -> Result {
    if connections.read(HAS_WORK, &[]).await?.is_empty() {
        return Ok(());
    }
    let engaged = Engaged::new(connections.get().await?);
    let client = engaged.client();
    client.batch_execute("BEGIN").await.map_err(failed)?;
    let progress = run(client, LOCK, &[]).await?.pop();
    let progress = progress.ok_or_else(|| Error::storage("tabane_progress has lost its row"))?;
    let (mut merged, mut next_page): (Vec<i64>, i64) = (progress.get(0), progress.get(1));

    let mut rows = run(client, TAKE_LOG, &[&merged]).await?;
    // A commit takes its id while it holds its locks, so it has a higher one than any that it has seen.
    rows.sort_by_cached_key(|row| row.get::<_, i64>(0));
    let (mut net, mut pages) = (Net::default(), Vec::<FeedPage>::new());
    for row in rows {
        merged[row.get::<_, i16>(1) as usize - 1] = row.get(0);
        net.add(row.get(2))?;
        let page = row.get::<_, Option<&[u8]>>(3).map(postcard::from_bytes);
        match (page.transpose()?, pages.last_mut()) {
            (Some::<FeedPage>(page), Some(last)) if last.items.len() < ITEMS_PER_PAGE => {
                last.at = last.at.max(page.at);
                last.items.extend(page.items);
            }
            (page, _) => pages.extend(page),
        }
    }

    let (mut terms, mut fences, mut sizes, mut packed) = (vec![], vec![], vec![], vec![]);
    for ((term, fence), entries) in rewrite(&net, find_chunks(client, &net).await?) {
        terms.push(term);
        fences.push(fence);
        sizes.push(entries.len() as i32);
        packed.push(pack(&entries)?);
    }
    let (mut numbers, mut times, mut encoded) = (vec![], vec![], vec![]);
    for page in &pages {
        let number = page.number(next_page.cast_unsigned());
        if number.is_multiple_of(TRIM_INTERVAL) {
            let most = 2 * TRIM_INTERVAL.cast_signed();
            run(client, TRIM_FEED, &[&page.expiry().millis(), &most]).await?;
        }
        next_page = number.cast_signed() + 1;
        numbers.push(number.cast_signed());
        times.push(page.at.millis());
        encoded.push(postcard::to_allocvec(page)?);
    }
    #[rustfmt::skip]
    run(client, WRITE, &[&terms, &fences, &sizes, &packed, &numbers, &times, &encoded, &merged, &next_page]).await?;
    client.batch_execute("COMMIT").await.map_err(failed)?;
    engaged.finish();
    Ok(())
}

/// Most of a term's changes lie in one chunk, so the first pass asks only for that of its first change.
async fn find_chunks(client: &Object, net: &Net) -> Result<Chunks> {
    let (mut chunks, mut covered) = (Chunks::new(), BTreeMap::new());
    let mut unfinished: BTreeSet<i64> = net.0.keys().copied().collect();
    for most_per_term in [1, usize::MAX] {
        let (mut terms, mut places) = (Vec::new(), Vec::new());
        for term in std::mem::take(&mut unfinished) {
            let positions = net.0[&term].keys().map(|entry| entry.position);
            let left = positions.filter(|position| Some(position) > covered.get(&term));
            for position in left.take(most_per_term) {
                terms.push(term);
                places.push(fence(position));
            }
        }
        if terms.is_empty() {
            break;
        }
        for row in run(client, FIND_CHUNKS, &[&terms, &places]).await? {
            let (term, fence): (i64, Vec<u8>) = (row.get(0), row.get(1));
            if let Some(end) = position(&fence) {
                covered.insert(term, end);
                unfinished.insert(term);
            }
            unpack(row.get(2), chunks.entry((term, fence)).or_default())?;
        }
    }
    Ok(chunks)
}

/// The chunks that the changes lead to. An empty one is to be deleted.
fn rewrite(net: &Net, mut old: Chunks) -> Chunks {
    let mut new = Chunks::new();
    for (&term, changes) in &net.0 {
        let mut changes = changes.iter().peekable();
        while let Some((first, _)) = changes.peek() {
            let last = (term, OPEN_END.to_vec());
            let from = Bound::Included((term, fence(first.position)));
            let found = old.range((from, Bound::Included(last.clone()))).next();
            let place = found.map_or(last, |(place, _)| place.clone());
            let end = position(&place.1);
            let inside = std::iter::from_fn(|| {
                changes.next_if(|(entry, _)| end.is_none_or(|end| entry.position <= end))
            });
            let mut entries = apply(old.remove(&place).unwrap_or_default(), inside);
            // The last chunk is where most entries arrive, so it leaves full ones behind.
            let parts = entries.len().div_ceil(ENTRIES_PER_CHUNK).max(1);
            let size = end.map_or(ENTRIES_PER_CHUNK, |_| entries.len().div_ceil(parts));
            let mut start = 0;
            while entries.len() - start > size {
                let end = entries[start + size - 1].position;
                let stop = entries.partition_point(|entry| entry.position <= end);
                if stop == entries.len() {
                    break;
                }
                new.insert((term, fence(end)), entries[start..stop].to_vec());
                start = stop;
            }
            new.insert(place, entries.split_off(start));
        }
    }
    new
}
