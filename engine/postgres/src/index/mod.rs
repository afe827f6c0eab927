//! The runtime's index, and the feed.
//!
//! A commit does not touch the index. It appends its changes to a log, as one row. A moment later one server
//! merges the log into chunks of entries, and numbers the feed's pages. An entry that came and went meanwhile
//! is never written. A scan reads chunks and the log in one statement, so it misses no commit of any server.

mod entries;
mod merging;
mod pending;
mod reading;

pub(crate) use entries::encode_changes;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tabane_runtime::Result;
use tokio::sync::Notify;
use tokio::time::sleep;

use crate::connection::Connections;
use pending::Pending;

/// The longer changes wait, the more of them cancel out, and the more every reading server holds in memory.
const MERGE_DELAY: Duration = Duration::from_millis(250);

/// A server that has logged this much since its last merge waits for one, as an import does.
const MOST_UNMERGED_BYTES: usize = 4 << 20;

pub(crate) struct Index {
    connections: Connections,
    pending: Mutex<Pending>,
    /// Held during a merge. It has the number of merges that had begun when the last good one did.
    merging: tokio::sync::Mutex<usize>,
    merges_begun: AtomicUsize,
    unmerged_bytes: AtomicUsize,
    logged: Notify,
}

impl Index {
    pub fn new(connections: Connections) -> Self {
        Self {
            connections,
            pending: Mutex::default(),
            merging: tokio::sync::Mutex::default(),
            merges_begun: AtomicUsize::new(0),
            unmerged_bytes: AtomicUsize::new(0),
            logged: Notify::new(),
        }
    }

    /// Never returns.
    pub async fn keep_merging(self: Arc<Self>) {
        loop {
            sleep(MERGE_DELAY).await;
            // Whatever breaks a merge also fails commits, once the log has grown.
            if self.merge().await.is_ok() {
                self.logged.notified().await;
            }
        }
    }

    pub async fn make_room(&self) -> Result {
        if self.unmerged_bytes.load(Ordering::Relaxed) > MOST_UNMERGED_BYTES {
            self.merge().await?;
        }
        Ok(())
    }

    pub fn has_logged(&self, bytes: usize) {
        self.unmerged_bytes.fetch_add(bytes, Ordering::Relaxed);
        self.logged.notify_one();
    }

    /// Merges all that was committed before the call. Callers that wait together share one merge.
    pub async fn merge(&self) -> Result {
        let begun_before = self.merges_begun.load(Ordering::SeqCst);
        let mut last_good = self.merging.lock().await;
        if *last_good <= begun_before {
            let number = self.merges_begun.fetch_add(1, Ordering::SeqCst) + 1;
            let bytes = self.unmerged_bytes.load(Ordering::Relaxed);
            merging::merge(&self.connections).await?;
            self.unmerged_bytes.fetch_sub(bytes, Ordering::Relaxed);
            *last_good = number;
        }
        Ok(())
    }
}
