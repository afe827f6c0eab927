//! The key-value store behind connections that are slow, fail, and lose their answers.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::{Context, Poll, Waker};

use fastrand::Rng;
use tabane_runtime::store::feed::FeedPages;
use tabane_runtime::store::key_value::KeyValueStore;
use tabane_runtime::store::{Commit, Expected, Key, Namespace, Record, Selection, Stored, Write};
use tabane_runtime::workload::Workload;
use tabane_runtime::{BoxFuture, Error, Result, Store, Text, Timestamp};
use tabane_suite::{Bytes, pause};

/// Runs a future that waits for nothing but its turn.
pub fn finish<T>(future: impl Future<Output = T>) -> T {
    let mut future = std::pin::pin!(future);
    loop {
        if let Poll::Ready(output) = future
            .as_mut()
            .poll(&mut Context::from_waker(Waker::noop()))
        {
            return output;
        }
    }
}

/// A bug that is planted, to show that the simulation finds it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flaw {
    IgnoresRevisions,
    IgnoresAbsence,
    ForgetsReceipts,
    KeepsOldIndexEntries,
    TearsCommits,
    AcknowledgesWhatItDrops,
}

impl Flaw {
    pub const ALL: [Self; 6] = [
        Self::IgnoresRevisions,
        Self::IgnoresAbsence,
        Self::ForgetsReceipts,
        Self::KeepsOldIndexEntries,
        Self::TearsCommits,
        Self::AcknowledgesWhatItDrops,
    ];
}

pub struct Database {
    pub bytes: Bytes,
    store: KeyValueStore,
    /// What has been committed.
    pub records: HashMap<Key, Stored>,
    /// The keys that have been written since they were last taken.
    pub written: Vec<Key>,
    /// Commits whose senders were told of a failure, and that are still on their way.
    pub late: Vec<Commit>,
    /// One in so many requests fails.
    pub odds: Option<u32>,
    pub flaw: Option<Flaw>,
    pub happened: Vec<&'static str>,
    random: Rng,
}

impl Database {
    pub fn new(random: Rng) -> Self {
        let bytes = Bytes::default();
        Self {
            store: finish(KeyValueStore::open(Box::new(bytes.clone()))).unwrap(),
            bytes,
            records: HashMap::new(),
            written: Vec::new(),
            late: Vec::new(),
            odds: None,
            flaw: None,
            happened: Vec::new(),
            random,
        }
    }

    pub fn record(&self, key: &Key) -> Option<&Record> {
        self.records.get(key).map(|it| &it.record)
    }

    fn fails(&mut self) -> bool {
        self.odds.is_some_and(|odds| self.random.u32(..odds) == 0)
    }

    pub fn apply(&mut self, mut commit: Commit) -> Vec<Key> {
        self.spoil(&mut commit);
        let conflicts = finish(self.store.commit(commit.clone())).unwrap();
        if !conflicts.is_empty() {
            self.happened.push("conflicts");
            return conflicts;
        }
        self.happened.push("commits");
        for change in commit.changes {
            let (key, revision) = (change.key.clone(), commit.revision);
            match change.write {
                Write::Keep => continue,
                Write::Put(record) => self.records.insert(key, Stored { revision, record }),
                Write::Delete => self.records.remove(&key),
            };
            self.written.push(change.key);
        }
        conflicts
    }

    fn spoil(&mut self, Commit { changes, .. }: &mut Commit) {
        let Some(flaw) = self.flaw else { return };
        let is_rare = self.random.u8(..16) == 0;
        match flaw {
            Flaw::TearsCommits if is_rare => drop(changes.pop()),
            Flaw::AcknowledgesWhatItDrops if is_rare => changes.clear(),
            Flaw::ForgetsReceipts => {
                changes.retain(|it| !matches!(it.key, Key::Named(Namespace::Receipt, ..)))
            }
            _ => {}
        }
        for change in changes {
            let current = self.records.get(&change.key).cloned().into();
            match (flaw, &change.expected, &change.write) {
                (Flaw::IgnoresRevisions, Expected::Unchanged(_), _)
                | (Flaw::IgnoresAbsence, Expected::Absent, _) => change.expected = current,
                (Flaw::KeepsOldIndexEntries, expected, Write::Delete) if *expected == current => {
                    change.expected = Expected::Anything;
                }
                _ => {}
            }
        }
    }
}

pub struct Connection {
    pub database: Arc<Mutex<Database>>,
    /// It answers at once and never fails.
    pub is_direct: bool,
    /// Its engine has crashed, so nothing more gets through.
    pub is_cut: AtomicBool,
}

fn lost<T>() -> Result<T> {
    Err(Error::storage("the connection was lost"))
}

impl Connection {
    fn database(&self) -> MutexGuard<'_, Database> {
        self.database.lock().unwrap()
    }

    async fn travel(&self) -> Result {
        if !self.is_direct {
            let turns = self.database().random.u8(1..4);
            pause(turns).await;
        }
        match self.is_cut.load(Ordering::Relaxed) {
            true => lost(),
            false => Ok(()),
        }
    }

    async fn read<T>(&self, read: impl FnOnce(&Database) -> Result<T>) -> Result<T> {
        self.travel().await?;
        let answer = read(&self.database());
        self.travel().await?;
        match !self.is_direct && self.database().fails() {
            true => lost(),
            false => answer,
        }
    }

    fn write(&self, commit: Commit) -> Result<Vec<Key>> {
        let mut database = self.database();
        if self.is_direct || !database.fails() {
            return Ok(database.apply(commit));
        }
        let fault = match database.random.u8(..3) {
            0 => "failed commits",
            1 => {
                database.late.push(commit);
                "late commits"
            }
            _ => {
                database.apply(commit);
                "lost answers"
            }
        };
        database.happened.push(fault);
        lost()
    }
}

impl Store for Connection {
    fn load<'a>(&'a self, keys: &'a [Key]) -> BoxFuture<'a, Result<Vec<Option<Stored>>>> {
        Box::pin(self.read(|database| {
            match self.is_direct {
                true => Ok(keys
                    .iter()
                    .map(|it| database.records.get(it).cloned())
                    .collect()),
                false => finish(database.store.load(keys)),
            }
        }))
    }

    fn commit(&self, commit: Commit) -> BoxFuture<'_, Result<Vec<Key>>> {
        Box::pin(async {
            self.travel().await?;
            let answer = self.write(commit);
            self.travel().await.and(answer)
        })
    }

    fn select<'a>(&'a self, selection: &'a Selection) -> BoxFuture<'a, Result<Vec<Record>>> {
        Box::pin(self.read(|it| finish(it.store.select(selection))))
    }

    fn count<'a>(&'a self, selection: &'a Selection) -> BoxFuture<'a, Result<u64>> {
        Box::pin(self.read(|it| finish(it.store.count(selection))))
    }

    fn feed(&self, from: u64, limit: usize) -> BoxFuture<'_, Result<FeedPages>> {
        Box::pin(self.read(move |it| finish(it.store.feed(from, limit))))
    }

    fn tally<'a>(&'a self, tenant: &'a Text, process: &'a Text) -> BoxFuture<'a, Result<Workload>> {
        Box::pin(self.read(|it| finish(it.store.tally(tenant, process))))
    }

    fn due(&self, limit: usize) -> BoxFuture<'_, Result<Vec<(Timestamp, Key)>>> {
        Box::pin(self.read(move |it| finish(it.store.due(limit))))
    }
}
