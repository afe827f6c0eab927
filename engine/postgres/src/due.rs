//! Sharing due work among servers.
//!
//! A server claims whole instances, so that the timers of one fire in order. A claim is a lock in an open
//! transaction: it writes nothing, and ends with the server. It only saves work, and commits are checked anyway.

use std::time::Duration;

use tabane_runtime::Result;
use tabane_runtime::store::{Claim, Key};
use tokio_postgres::Row;

use crate::address::Address;
use crate::commit::OWNER_BITS;
use crate::connection::{Connections, Engaged, query};
use crate::error::failed;

/// How long a server waits when others have all that is due, since its engine would ask again at once.
const PAUSE: Duration = Duration::from_millis(20);

/// The positions of the first locks that are free. A broadcast has no lock, since every server may have it.
const CLAIM: &str = "
    SELECT position FROM unnest($1::integer[]) WITH ORDINALITY AS due (id, position)
    WHERE id IS NULL OR pg_try_advisory_xact_lock('tabane_records'::regclass::integer, id)
    LIMIT $2";

/// Claims up to `limit` of the records that are due.
pub(crate) async fn claim(
    connections: &Connections,
    due: Vec<Key>,
    limit: i64,
) -> Result<Claim<'static>> {
    let lock = |key: &Key| {
        let id = -1 - (Address::of(key)?.owner & OWNER_BITS) as i32;
        Ok((!matches!(key, Key::Broadcast(_))).then_some(id))
    };
    let locks = due.iter().map(lock).collect::<Result<Vec<_>>>()?;
    let engaged = Engaged::new(connections.get().await?);
    engaged
        .client()
        .batch_execute("BEGIN")
        .await
        .map_err(failed)?;
    let rows = query(engaged.client(), CLAIM, &[&locks, &limit])
        .await
        .map_err(failed)?;
    let claimed = |row: &Row| due.get(row.get::<_, i64>(0) as usize - 1).cloned();
    let keys: Vec<Key> = rows.iter().filter_map(claimed).collect();
    let release = async {
        if engaged.client().batch_execute("ROLLBACK").await.is_ok() {
            engaged.finish();
        }
    };
    if keys.is_empty() {
        release.await;
        tokio::time::sleep(PAUSE).await;
        return Ok(Claim::default());
    }
    Ok(Claim {
        keys,
        release: Some(Box::pin(release)),
    })
}
