//! The order in which history was committed, as pages with consecutive numbers.
//!
//! A page gets its number only once all earlier pages can be read, so a reader that goes by numbers never
//! passes over a commit that finishes late.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use tabane_expr::Timestamp;

use super::{Change, Expected, Key, Record};
use crate::ids::Id;

const RETENTION_MILLIS: i64 = 7 * 24 * 3_600_000;

/// A store looks for expired pages once in this many, and deletes up to twice as many.
pub const TRIM_INTERVAL: u64 = 64;

const ITEMS_IN_MEMORY: usize = 100_000;

/// Names a history record. The definition tells its tenant without its being read.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FeedItem {
    pub definition: Id,
    pub instance: Id,
    pub commit: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FeedPage {
    pub at: Timestamp,
    pub items: Vec<FeedItem>,
}

#[derive(Debug, Default)]
pub struct FeedPages {
    pub pages: Vec<(u64, FeedPage)>,
    /// The number after that of the newest page, or 0 if there has been none.
    pub next: u64,
}

fn item(key: &Key, record: &Record) -> Option<(Timestamp, FeedItem)> {
    let (&Key::History(instance, commit), Record::History(history)) = (key, record) else {
        return None;
    };
    let item = FeedItem {
        definition: history.definition,
        instance,
        commit,
    };
    Some((history.at, item))
}

impl FeedPage {
    /// The history that a commit adds. An import, which alone checks what it writes there, is no news.
    pub fn of(changes: &[Change]) -> Option<Self> {
        let (times, items): (Vec<Timestamp>, _) = changes
            .iter()
            .filter(|change| matches!(change.expected, Expected::Anything))
            .filter_map(|change| item(&change.key, change.write.record()?))
            .unzip();
        let at = times.into_iter().max()?;
        Some(Self { at, items })
    }

    /// Its number in a store whose [`next`](FeedPages::next) is this.
    pub fn number(&self, next: u64) -> u64 {
        first_number_unless(next, self.at)
    }

    /// Pages from before this time may go once this one is written.
    pub fn expiry(&self) -> Timestamp {
        self.at.plus_millis(-RETENTION_MILLIS)
    }
}

/// Numbers start from the time, so a store that was filled from a backup knows an older store's for too low.
fn first_number_unless(next: u64, at: Timestamp) -> u64 {
    match next {
        0 => at.millis().max(1).unsigned_abs() * 1_000,
        next => next,
    }
}

/// The feed of a memory store, with a page for each record.
#[derive(Default)]
pub(super) struct MemoryFeed {
    items: VecDeque<(Timestamp, FeedItem)>,
    next: u64,
}

impl MemoryFeed {
    pub fn add(&mut self, key: &Key, record: &Record) {
        let Some((at, item)) = item(key, record) else {
            return;
        };
        let expiry = at.plus_millis(-RETENTION_MILLIS);
        while self.items.len() == ITEMS_IN_MEMORY
            || self.items.front().is_some_and(|(at, _)| *at < expiry)
        {
            self.items.pop_front();
        }
        self.items.push_back((at, item));
        self.next = first_number_unless(self.next, at) + 1;
    }

    pub fn read(&self, from: u64, limit: usize) -> FeedPages {
        let first = self.next - self.items.len() as u64;
        let from = from.clamp(first, self.next);
        let pages = (from..).zip(self.items.range((from - first) as usize..));
        let pages = pages.take(limit).map(|(number, &(at, item))| {
            let items = vec![item];
            (number, FeedPage { at, items })
        });
        FeedPages {
            pages: pages.collect(),
            next: self.next,
        }
    }
}
