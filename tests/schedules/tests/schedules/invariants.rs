//! What must hold after every commit.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::{Arc, Mutex, PoisonError};

use tabane_kernel::{ActivityState, Event};
use tabane_runtime::history::{Entry, MessageFlag};
use tabane_runtime::instances::{GetActivities, GetInstance, WaitingFor};
use tabane_runtime::messages::MessageState;
use tabane_runtime::store::{Key, Record};
use tabane_runtime::waits::WaitKind;
use tabane_runtime::{Caller, Engine, Id, Timestamp, WorkId};
use tabane_suite::audit::{Running, audit_work, index_keys};

use crate::database::{Database, finish};
use crate::ledger::Ledger;
use crate::requests::Seen;

pub struct Auditor {
    /// On a direct connection.
    pub engine: Engine,
    pub database: Arc<Mutex<Database>>,
    pub ledger: Ledger,
    pub seen: Seen,
    pub running: BTreeMap<Id, Running>,
    /// The latest time that any engine's clock has shown.
    pub latest: Timestamp,
    keyed_handlers: Vec<String>,
    index_of_record: HashMap<Key, Vec<Vec<u8>>>,
    index: BTreeSet<Vec<u8>>,
    history: HashSet<Key>,
}

impl Auditor {
    pub fn new(
        engine: Engine,
        database: Arc<Mutex<Database>>,
        latest: Timestamp,
        keyed_handlers: Vec<String>,
    ) -> Self {
        Self {
            engine,
            database,
            ledger: Ledger::default(),
            seen: Seen::default(),
            running: BTreeMap::new(),
            latest,
            keyed_handlers,
            index_of_record: HashMap::new(),
            index: BTreeSet::new(),
            history: HashSet::new(),
        }
    }

    pub fn check(&mut self) {
        let written: Vec<(Key, Option<Record>)> = {
            let mut database = self.database.lock().unwrap();
            let keys = std::mem::take(&mut database.written).into_iter();
            keys.map(|key| (key.clone(), database.record(&key).cloned()))
                .collect()
        };
        if written.is_empty() {
            return;
        }
        for (key, record) in &written {
            self.take_in(key, record.as_ref());
        }
        self.ledger.check_results();
        let database = self.database.lock().unwrap();
        assert!(
            database.bytes.has_index(&self.index),
            "the index does not match the records"
        );
        let records = || database.records.values().map(|it| &it.record);
        audit_work(
            &self.running.values().collect::<Vec<_>>(),
            records().filter(|it| !it.is_past()),
        );
        for record in records() {
            self.check_wakes(record, &database);
        }
    }

    fn take_in(&mut self, key: &Key, record: Option<&Record>) {
        for entry in self.index_of_record.remove(key).unwrap_or_default() {
            self.index.remove(&entry);
        }
        self.seen.note(key, record);
        let Some(record) = record else {
            let is_lasting = matches!(key, Key::Instance(_) | Key::History(..));
            return assert!(!is_lasting, "{key:?} was deleted");
        };
        let entries = finish(index_keys([(key.clone(), record.clone())]));
        self.index.extend(entries.iter().cloned());
        self.index_of_record
            .insert(key.clone(), entries.into_iter().collect());
        match record {
            Record::Instance(record) => {
                let (caller, instance) = (Caller::default(), record.id);
                let shown = finish(self.engine.get(&caller, GetInstance { instance })).unwrap();
                let log = shown.variables.get("log").filter(|it| !it.is_null());
                self.ledger
                    .observe(record, log.map(|it| it.to_text()).unwrap_or_default());
                self.running.remove(&instance);
                if record.ended_at.is_none() {
                    let running = Running {
                        id: instance,
                        weight: record.cargo.len() + 1,
                        suspended: record.suspended,
                        waiting: self.waiting(instance),
                    };
                    self.running.insert(instance, running);
                }
            }
            Record::History(history) => {
                assert!(self.history.insert(key.clone()), "{key:?} was written over");
                let instance = key.owner().unwrap();
                history
                    .entries
                    .iter()
                    .for_each(|it| self.read_entry(instance, it));
            }
            Record::Message(message) => drop(self.ledger.kept.insert(message.id)),
            _ => {}
        }
    }

    fn read_entry(&mut self, instance: Id, entry: &Entry) {
        match entry {
            Entry::Message(note) if note.flag == MessageFlag::Received => {
                self.ledger.receive(note.message.owner)
            }
            Entry::Step(events) => {
                for event in events {
                    if let Event::Activity(activity) = event
                        && activity.state == ActivityState::Canceled
                    {
                        self.ledger.canceled.insert(WorkId {
                            owner: instance,
                            number: activity.number,
                        });
                    }
                }
            }
            _ => {}
        }
    }

    fn waiting(&self, instance: Id) -> Vec<WorkId> {
        let live = finish(
            self.engine
                .get(&Caller::default(), GetActivities { instance }),
        );
        let database = self.database.lock().unwrap();
        let waiting = live.unwrap().activities.into_iter().filter(|it| {
            let is_early = self
                .keyed_handlers
                .iter()
                .any(|id| **id == *it.activity.activity)
                && database.record(&Key::Wait(it.id)).is_none();
            use WaitingFor::{Answer, Repair, Timer};
            matches!(it.waiting_for, Some(Answer | Repair | Timer { .. })) && !is_early
        });
        waiting.map(|it| it.id).collect()
    }

    /// Nothing waits for what has already happened.
    fn check_wakes(&self, record: &Record, database: &Database) {
        match record {
            Record::Wait(wait) => {
                if let WaitKind::Call { child: Some(child) } = &wait.kind {
                    assert!(
                        self.running.contains_key(child),
                        "{} waits for {child}, which has ended",
                        wait.id
                    );
                }
            }
            Record::Message(message) if message.state == MessageState::Waiting => {
                let is_current = message.expires_at.is_some_and(|it| it > self.latest);
                let receiver = message
                    .address
                    .instance
                    .and_then(|it| self.running.get(&it));
                let awake = receiver.filter(|it| is_current && !it.suspended);
                for &activity in awake.iter().flat_map(|it| &it.waiting) {
                    let is_for_it = matches!(database.record(&Key::Wait(activity)), Some(Record::Wait(wait))
                        if matches!(&wait.kind, WaitKind::Message { name, .. } if *name == message.name));
                    assert!(
                        !is_for_it,
                        "{activity} and the message {} wait for each other",
                        message.id
                    );
                }
            }
            _ => {}
        }
    }

    /// Once every instance has ended, nothing that served one is left.
    pub fn check_nothing_is_left(&self) {
        assert!(
            self.running.is_empty(),
            "{:?} never end",
            self.running.keys()
        );
        for (key, stored) in &self.database.lock().unwrap().records {
            let is_left = match &stored.record {
                Record::Mailbox(mailbox) => !mailbox.receivers.is_empty(),
                Record::Correlation(_) | Record::OpenBatches(_) | Record::Broadcast(_) => true,
                Record::Message(message) => message.state == MessageState::AwaitingReply,
                _ => false,
            };
            assert!(!is_left, "{key:?} is left: {:?}", stored.record);
        }
    }
}

/// A run of one schedule that fails shows its definitions and what its instances did.
impl Drop for Auditor {
    fn drop(&mut self) {
        if !std::thread::panicking() || std::env::var("SCHEDULES").as_deref() != Ok("1") {
            return;
        }
        let database = self.database.lock().unwrap_or_else(PoisonError::into_inner);
        let mut lines = BTreeMap::new();
        for (key, stored) in &database.records {
            let (place, line) = match (key, &stored.record) {
                (&Key::Definition(id), Record::Definition(it)) => {
                    ((id, 0), String::from_utf8_lossy(&it.source).into_owned())
                }
                (&Key::History(id, number), Record::History(it)) => {
                    ((id, number), format!("{:?}", it.entries))
                }
                _ => continue,
            };
            lines.insert(place, line);
        }
        lines
            .iter()
            .for_each(|((id, _), line)| println!("{id}: {line}"));
    }
}
