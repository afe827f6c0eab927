//! The store that keeps records in memory, unserialised.

use std::collections::{BTreeMap, VecDeque, btree_map, hash_map};
use std::sync::{Mutex, MutexGuard};

use futures_util::future::ready;
use tabane_expr::{Text, Timestamp};

use super::codec::Codec;
use super::index::{Difference, Entry, Family, add_entries};
use super::packed::Packed;
use super::plan::{self, Indexed, Scan};
use crate::error::Result;
use crate::ids::Id;
use crate::portable::{BoxFuture, HashMap, lock};
use crate::store::{
    Change, Commit, Key, Position, Record, Revision, Selection, Store, Stored, Write,
};
use crate::workload::Workload;

/// How much of the past a [`MemoryStore`] keeps. The oldest goes first, and running work is never dropped.
#[derive(Clone, Copy, Debug)]
pub struct Retention {
    /// Ended instances, with their history and tasks, and ended batches, tasks and messages of no one instance.
    pub ended: usize,
    /// Entries in the history of one running instance.
    pub history_entries: usize,
}

impl Default for Retention {
    fn default() -> Self {
        Self {
            ended: 10_000,
            history_entries: 200_000,
        }
    }
}

#[derive(Default)]
pub struct MemoryStore(Mutex<Tables>);

#[derive(Default)]
pub(crate) struct Tables {
    records: HashMap<Key, Stored>,
    packed: Packed,
    index: BTreeMap<Entry, Key>,
    /// The families that a query has used. The others cost nothing until one does.
    families: Vec<Family>,
    difference: Difference,
    retention: Retention,
    ended: VecDeque<Key>,
    pasts: HashMap<Id, Past>,
    #[cfg(not(target_family = "wasm"))]
    feed: crate::store::feed::MemoryFeed,
}

/// What an instance has left behind so far.
#[derive(Default)]
struct Past {
    first_history: u32,
    history_entries: usize,
    ended_tasks: Vec<Key>,
}

impl MemoryStore {
    pub fn new(retention: Retention) -> Self {
        Self(Mutex::new(Tables {
            retention,
            ..Tables::default()
        }))
    }

    /// Once the store is large, it keeps long-waiting instances and tasks as bytes. They then take a fifth
    /// of the room, and some microseconds more to read.
    #[inline]
    pub fn packing(self) -> Self {
        self.lock().packed.codec = Some(Codec::postcard());
        self
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, Tables> {
        lock(&self.0)
    }
}

impl Tables {
    pub fn get(&self, key: &Key) -> Option<Stored> {
        let found = self.records.get(key).cloned();
        found.or_else(|| self.packed.get(key))
    }

    pub fn is_empty(&self) -> bool {
        self.records.is_empty() && self.packed.is_empty()
    }

    /// Writes changes that are known to be as expected.
    pub fn apply(&mut self, revision: Revision, changes: &mut dyn Iterator<Item = Change>) {
        for Change {
            key,
            expected,
            write,
        } in changes
        {
            match write {
                Write::Keep => {}
                Write::Delete => drop(self.remove(&key)),
                Write::Put(record) => {
                    self.reindex(&key, expected.record(), Some(&record));
                    self.remember(&key, expected.record(), &record);
                    let (stored, count) = (Stored { revision, record }, self.records.len());
                    match self.records.entry(key) {
                        hash_map::Entry::Occupied(mut found) => drop(found.insert(stored)),
                        hash_map::Entry::Vacant(place) => {
                            self.packed.note_arrival(place.key(), revision, count);
                            place.insert(stored);
                        }
                    }
                }
            }
        }
        while self.ended.len() > self.retention.ended
            && let Some(key) = self.ended.pop_front()
        {
            self.forget(&key);
        }
        self.packed.pack(&mut self.records);
    }

    fn remove(&mut self, key: &Key) -> Option<Record> {
        let removed = self.records.remove(key);
        let record = removed.or_else(|| self.packed.remove(key))?.record;
        self.reindex(key, Some(&record), None);
        if let Key::Instance(id) = key
            && let Some(past) = self.pasts.remove(id)
        {
            past.ended_tasks.iter().for_each(|task| self.forget(task));
        }
        Some(record)
    }

    fn reindex(&mut self, key: &Key, before: Option<&Record>, after: Option<&Record>) {
        self.difference
            .each(before, after, &self.families, |entry, is_added| {
                if is_added {
                    self.index.insert(entry, key.clone());
                } else if let btree_map::Entry::Occupied(found) = self.index.entry(entry)
                // An entry may have passed to another record, as from a job to the incident of the same activity.
                && found.get() == key
                {
                    found.remove();
                }
            });
    }

    fn remember(&mut self, key: &Key, before: Option<&Record>, record: &Record) {
        #[cfg(not(target_family = "wasm"))]
        self.feed.add(key, record);
        let has_just_ended = record.is_past() && !before.is_some_and(Record::is_past);
        match (key, record) {
            (Key::Task(task), _) if has_just_ended && task.number != 0 => {
                self.pasts
                    .entry(task.owner)
                    .or_default()
                    .ended_tasks
                    .push(key.clone());
            }
            (&Key::History(id, sequence), Record::History(history)) => {
                let past = self.pasts.entry(id).or_default();
                past.history_entries += history.len();
                while past.history_entries > self.retention.history_entries
                    && past.first_history < sequence
                {
                    if let Some(Stored {
                        record: Record::History(oldest),
                        ..
                    }) = self.records.remove(&Key::History(id, past.first_history))
                    {
                        past.history_entries -= oldest.len();
                    }
                    past.first_history += 1;
                }
            }
            _ if has_just_ended => self.ended.push_back(key.clone()),
            _ => {}
        }
    }

    fn forget(&mut self, key: &Key) {
        let mut keys = vec![key.clone()];
        while let Some(key) = keys.pop() {
            let is_past = self.get(&key).is_some_and(|stored| stored.record.is_past());
            match is_past.then(|| self.remove(&key)).flatten() {
                Some(Record::Instance(instance)) => instance
                    .remains()
                    .for_each(|key| drop(self.records.remove(&key))),
                Some(Record::Task(task)) => {
                    keys.extend(task.subtasks.iter().copied().map(Key::Task))
                }
                _ => {}
            }
        }
    }

    fn iter(&self) -> impl Iterator<Item = (&Key, Stored)> {
        let unpacked = self.records.iter();
        let unpacked = unpacked.map(|(key, stored)| (key, stored.clone()));
        unpacked.chain(self.packed.iter())
    }

    fn scan(&mut self, scan: Scan) -> Vec<(Position, Key)> {
        if !self.families.contains(&scan.family) {
            self.families.push(scan.family);
            let (mut index, mut entries) = (std::mem::take(&mut self.index), Vec::new());
            for (key, stored) in self.iter() {
                add_entries(&stored.record, &[scan.family], &mut entries);
                index.extend(entries.drain(..).map(|entry| (entry, key.clone())));
            }
            self.index = index;
        }
        let with_term = |position| (scan.term, position);
        let mut range = self
            .index
            .range((scan.from.map(with_term), scan.to.map(with_term)));
        let entries = std::iter::from_fn(|| {
            if scan.descending {
                range.next_back()
            } else {
                range.next()
            }
        });
        entries
            .take(scan.limit)
            .map(|((_, position), key)| (*position, key.clone()))
            .collect()
    }
}

impl Indexed for MemoryStore {
    fn scan(&self, scan: Scan) -> BoxFuture<'_, Result<Vec<(Position, Key)>>> {
        Box::pin(ready(Ok(self.lock().scan(scan))))
    }
}

impl Store for MemoryStore {
    fn load<'a>(&'a self, keys: &'a [Key]) -> BoxFuture<'a, Result<Vec<Option<Stored>>>> {
        let tables = self.lock();
        Box::pin(ready(Ok(keys.iter().map(|key| tables.get(key)).collect())))
    }

    fn commit(&self, commit: Commit) -> BoxFuture<'_, Result<Vec<Key>>> {
        let mut tables = self.lock();
        let is_conflict = |change: &&Change| {
            !change
                .expected
                .holds(tables.get(&change.key).map(|stored| stored.revision))
        };
        let conflicts: Vec<Key> = commit
            .changes
            .iter()
            .filter(is_conflict)
            .map(|change| change.key.clone())
            .collect();
        if conflicts.is_empty() {
            tables.apply(commit.revision, &mut commit.changes.into_iter());
        }
        Box::pin(ready(Ok(conflicts)))
    }

    fn select<'a>(&'a self, selection: &'a Selection) -> BoxFuture<'a, Result<Vec<Record>>> {
        Box::pin(plan::select(self, selection))
    }

    #[cfg(not(target_family = "wasm"))]
    fn count<'a>(&'a self, selection: &'a Selection) -> BoxFuture<'a, Result<u64>> {
        Box::pin(super::count(self, selection))
    }

    #[cfg(not(target_family = "wasm"))]
    fn feed(
        &self,
        from: u64,
        limit: usize,
    ) -> BoxFuture<'_, Result<crate::store::feed::FeedPages>> {
        Box::pin(ready(Ok(self.lock().feed.read(from, limit))))
    }

    fn tally<'a>(&'a self, tenant: &'a Text, process: &'a Text) -> BoxFuture<'a, Result<Workload>> {
        Box::pin(super::tally(self, tenant, process))
    }

    fn due(&self, limit: usize) -> BoxFuture<'_, Result<Vec<(Timestamp, Key)>>> {
        Box::pin(plan::due(self, limit))
    }

    /// Reads them at one moment.
    #[cfg(feature = "archive")]
    fn read_all(&self) -> crate::archive::Pages<'_> {
        let tables = self.lock();
        let page = tables.iter().map(|(key, stored)| (key.clone(), stored));
        let page = page.collect();
        Box::pin(futures_util::stream::iter([Ok(page)]))
    }

    fn in_memory(&self) -> Option<&MemoryStore> {
        Some(self)
    }
}
