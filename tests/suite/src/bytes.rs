//! A byte backend that keeps its callers waiting, so that their commands interleave.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::task::Poll;

use futures_util::future::{LocalBoxFuture, poll_fn};
use tabane_runtime::store::key_value::{Backend, Batch, KeyValueStore};
use tabane_runtime::{BoxFuture, Result, Shared, Store};

use crate::spy::Cost;
use crate::world::Database;

pub(crate) type Contents = BTreeMap<Vec<u8>, Vec<u8>>;

/// The first byte of the key of an index entry.
const INDEX: u8 = 2;

/// Clones share their contents.
#[derive(Clone, Default)]
pub struct Bytes(Arc<Mutex<Inner>>);

#[derive(Default)]
struct Inner {
    contents: Contents,
    cost: Cost,
}

/// Lets other futures run for some turns.
pub async fn pause(turns: u8) {
    let mut left = turns;
    poll_fn(|context| {
        let Some(fewer) = left.checked_sub(1) else {
            return Poll::Ready(());
        };
        left = fewer;
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}

impl Bytes {
    pub fn contents(&self) -> Contents {
        self.0.lock().unwrap().contents.clone()
    }

    /// The keys of its index entries.
    pub(crate) fn index(&self) -> BTreeSet<Vec<u8>> {
        let contents = &self.0.lock().unwrap().contents;
        contents
            .range(vec![INDEX]..vec![INDEX + 1])
            .map(|(key, _)| key.clone())
            .collect()
    }

    pub fn has_index(&self, keys: &BTreeSet<Vec<u8>>) -> bool {
        let contents = &self.0.lock().unwrap().contents;
        contents
            .range(vec![INDEX]..vec![INDEX + 1])
            .map(|(key, _)| key)
            .eq(keys)
    }

    pub(crate) fn take_cost(&self) -> Cost {
        std::mem::take(&mut self.0.lock().unwrap().cost)
    }

    /// Requests and answers take different times, which follow from the number of the round trip.
    async fn round_trip<T>(&self, serve: impl FnOnce(&mut Inner) -> T) -> Result<T> {
        let mut delays = {
            let cost = &mut self.0.lock().unwrap().cost;
            cost.round_trips += 1;
            fastrand::Rng::with_seed(cost.round_trips as u64)
        };
        pause(delays.u8(1..4)).await;
        let answer = serve(&mut self.0.lock().unwrap());
        pause(delays.u8(0..3)).await;
        Ok(answer)
    }
}

impl Backend for Bytes {
    fn get(&self, keys: Vec<Vec<u8>>) -> BoxFuture<'_, Result<Vec<Option<Vec<u8>>>>> {
        Box::pin(self.round_trip(move |inner| {
            inner.cost.reads += keys.len();
            keys.iter()
                .map(|key| inner.contents.get(key).cloned())
                .collect()
        }))
    }

    fn scan(
        &self,
        range: Range<Vec<u8>>,
        descending: bool,
        limit: usize,
    ) -> BoxFuture<'_, Result<Vec<(Vec<u8>, Vec<u8>)>>> {
        Box::pin(self.round_trip(move |inner| {
            let mut range = inner.contents.range(range);
            let next = || {
                if descending {
                    range.next_back()
                } else {
                    range.next()
                }
            };
            let found: Vec<_> = std::iter::from_fn(next)
                .take(limit)
                .map(|(key, value)| (key.clone(), value.clone()))
                .collect();
            inner.cost.reads += found.len();
            found
        }))
    }

    fn write(&self, batch: Batch) -> BoxFuture<'_, Result<Vec<usize>>> {
        Box::pin(self.round_trip(move |inner| {
            let conflicts: Vec<usize> = (0..)
                .zip(&batch.expectations)
                .filter(|(_, it)| !it.holds(inner.contents.get(&it.key).map(Vec::as_slice)))
                .map(|(position, _)| position)
                .collect();
            for (key, value) in batch.writes.into_iter().filter(|_| conflicts.is_empty()) {
                inner.cost.writes += 1;
                inner.cost.bytes_written += value.as_ref().map_or(0, Vec::len);
                match value {
                    Some(value) => inner.contents.insert(key, value),
                    None => inner.contents.remove(&key),
                };
            }
            conflicts
        }))
    }
}

impl Database for Bytes {
    fn open(&self) -> LocalBoxFuture<'_, Result<Shared<dyn Store>>> {
        Box::pin(async {
            let store = KeyValueStore::open(Box::new(self.clone())).await?;
            Ok(Shared::new(store) as Shared<dyn Store>)
        })
    }

    fn bytes(&self) -> Option<&Bytes> {
        Some(self)
    }
}
