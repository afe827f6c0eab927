//! One attempt at a command: what it read, what it would write, and what follows from it.
//!
//! Commands are plain synchronous code. A record that has not been loaded reads as absent and is noted as
//! missing; the attempt runs on to find what else it needs, is thrown away, and runs again once those
//! records are there. So a command takes one round trip for each level of its reads, however many it makes.

mod entries;
mod id_blocks;
mod receipts;

pub(crate) use entries::Entries;
pub use id_blocks::Counter;
pub(crate) use id_blocks::IdBlock;
pub use receipts::Receipt;

use std::collections::VecDeque;
use std::sync::Arc;

use tabane_expr::{Text, Timestamp, Value};
use tabane_kernel::{FunctionOutcome, Part, PartId};

use crate::batches::Placement;
use crate::caller::Caller;
use crate::engine::{Core, Options};
use crate::environment::{Environment, Notice, Subject};
use crate::error::Result;
use crate::history::HistoryRecord;
use crate::ids::{Id, WorkId};
use crate::portable::{HashMap, IndexMap};
use crate::repository::Deployed;
use crate::store::{Change, Expected, Key, Kind, Record, Stored, Write};

/// Where an attempt finds records. `None` means that the record has not been loaded.
pub(crate) type Source<'a> = &'a dyn Fn(&Key) -> Option<Option<Stored>>;

/// The functions that earlier attempts called, so that loading a record does not call them again.
pub(crate) type Calls = Vec<(Text, Value, FunctionOutcome)>;

type FollowUp = Box<dyn FnOnce(&mut Transaction<'_>) -> Result>;

pub struct Transaction<'a> {
    pub(crate) caller: &'a Caller,
    pub(crate) now: Timestamp,
    pub(crate) environment: &'a dyn Environment,
    pub(crate) options: &'a Options,
    pub(crate) core: &'a mut Core,
    source: Source<'a>,
    entries: Entries,
    stored_parts: HashMap<Id, Vec<PartId>>,
    pub(crate) missing: Vec<Key>,
    calls: Option<&'a mut Calls>,
    calls_made: usize,
    follow_ups: VecDeque<FollowUp>,
    last_follow_ups: Vec<FollowUp>,
    /// The actions that the kernel may still run, for all instances together.
    pub(crate) budget: u32,
    /// The actions that the kernel has run, which one costly expression can take past the budget.
    pub(crate) spent: u32,
    /// Whether the budget is the one that all background work of a tick shares.
    pub(crate) shares_budget: bool,
    pub(crate) ids: IdBlock,
    /// A block of ids that is the engine's only if this commits.
    pub(crate) new_ids: Option<IdBlock>,
    /// Definitions that the engine need not compile again, if this commits.
    pub(crate) deployed: Vec<Arc<Deployed>>,
    pub(crate) histories: IndexMap<Id, (u32, HistoryRecord)>,
    /// The instance that was last found to keep no history.
    pub(crate) unrecorded: Option<Id>,
    pub(crate) notices: Vec<Notice>,
    /// Jobs that go to this engine's own host, and jobs that it no longer has.
    pub(crate) assigned: Vec<WorkId>,
    pub(crate) unassigned: Vec<WorkId>,
    /// A job for this engine's host has been left waiting.
    pub(crate) leaves_backlog: bool,
    /// Ended instances of which nothing is kept once the command has looked at them.
    pub(crate) unkept: Vec<Id>,
    /// Where an instance's next arrival at an activity goes, in place of the batch that its key leads to.
    pub(crate) placement: Option<Placement>,
    /// The instance that was created last. The store has nothing of it, and asking would never end: the
    /// next attempt may give it another id.
    pub(crate) newborn: Option<Id>,
    /// The signal that is being delivered, and its number.
    pub(crate) delivering: Option<(Text, u64)>,
}

impl<'a> Transaction<'a> {
    pub(crate) fn new(
        caller: &'a Caller,
        environment: &'a dyn Environment,
        options: &'a Options,
        core: &'a mut Core,
        source: Source<'a>,
        calls: Option<&'a mut Calls>,
    ) -> Self {
        Self {
            caller,
            now: environment.now(),
            environment,
            options,
            source,
            entries: std::mem::take(&mut core.spare_entries),
            stored_parts: HashMap::default(),
            missing: Vec::new(),
            calls,
            calls_made: 0,
            follow_ups: VecDeque::new(),
            last_follow_ups: Vec::new(),
            budget: options.budget,
            spent: 0,
            shares_budget: false,
            ids: core.ids,
            new_ids: None,
            deployed: Vec::new(),
            histories: IndexMap::default(),
            unrecorded: None,
            notices: Vec::new(),
            assigned: Vec::new(),
            unassigned: Vec::new(),
            leaves_backlog: false,
            unkept: Vec::new(),
            placement: None,
            newborn: None,
            delivering: None,
            core,
        }
    }

    fn entry(&mut self, key: &Key) -> &mut Change {
        self.entries.entry(key, || {
            if self.newborn.is_some() && key.owner() == self.newborn {
                return Expected::Absent;
            }
            let found = (self.source)(key);
            self.missing.extend(found.is_none().then(|| key.clone()));
            found.flatten().into()
        })
    }

    /// Spares a record that cannot exist yet from being loaded.
    pub(crate) fn presume_absent(&mut self, key: &Key) {
        self.entries.entry(key, || Expected::Absent);
    }

    /// Reads a record. The commit checks that it, or its absence, is unchanged.
    pub(crate) fn record(&mut self, key: &Key) -> Option<&Record> {
        let entry = self.entry(key);
        match &entry.write {
            Write::Keep => entry.expected.record(),
            write => write.record(),
        }
    }

    pub(crate) fn record_mut(&mut self, key: &Key) -> Option<&mut Record> {
        let Change {
            expected, write, ..
        } = self.entry(key);
        if let Write::Keep = write {
            *write = Write::Put(expected.record()?.clone());
        }
        if let Write::Put(record) = write {
            Some(record)
        } else {
            None
        }
    }

    pub(crate) fn get<T: Kind>(&mut self, key: &Key) -> Option<Arc<T>> {
        self.record(key).and_then(T::inside).cloned()
    }

    pub(crate) fn edit<T: Kind>(&mut self, key: &Key) -> Option<&mut T> {
        self.record_mut(key)
            .and_then(T::inside_mut)
            .map(Arc::make_mut)
    }

    /// Edits a record, which is created if it is absent.
    pub(crate) fn edit_or_default<T: Kind + Default>(
        &mut self,
        key: &Key,
        change: impl FnOnce(&mut T),
    ) {
        let mut record = self
            .remove(key)
            .map(Arc::unwrap_or_clone)
            .unwrap_or_default();
        change(&mut record);
        self.put(key.clone(), record);
    }

    /// Writes a record that this transaction has read, or else one that cannot exist yet.
    pub(crate) fn put<T: Kind>(&mut self, key: Key, record: impl Into<Arc<T>>) {
        self.write(key, Expected::Absent, Write::Put(T::wrap(record.into())));
    }

    /// Writes a record that no index lists and that another, checked record guards.
    pub(crate) fn overwrite(&mut self, key: Key, record: Option<Record>) {
        self.write(
            key,
            Expected::Anything,
            record.map_or(Write::Delete, Write::Put),
        );
    }

    pub(crate) fn store_part(&mut self, instance: Id, id: PartId, part: Option<Part>) {
        self.stored_parts.entry(instance).or_default().push(id);
        let record = part.map(|part| Record::Part(Arc::new(part)));
        self.overwrite(Key::Part(instance, id), record);
    }

    fn write(&mut self, key: Key, if_unread: Expected, write: Write) {
        self.entries.entry(&key, || if_unread).write = write;
    }

    pub(crate) fn remove<T: Kind>(&mut self, key: &Key) -> Option<Arc<T>> {
        let removed = self.get(key)?;
        self.entry(key).write = Write::Delete;
        Some(removed)
    }

    /// Whether a record was in the store before this command, and before those that share its commit.
    pub(crate) fn is_committed(&mut self, key: &Key) -> bool {
        let pending = self.core.pending_revision;
        matches!(&self.entry(key).expected, Expected::Unchanged(stored) if Some(stored.revision) != pending)
    }

    /// Forgets what was written to an instance, so that an attempt which is lost anyway can go on looking.
    /// Its head points into its pages, so they go back together.
    pub(crate) fn revert_instance(&mut self, id: Id) {
        self.entry(&Key::Instance(id)).write = Write::Keep;
        for part in self.stored_parts.remove(&id).unwrap_or_default() {
            self.entry(&Key::Part(id, part)).write = Write::Keep;
        }
    }

    /// Whether something that was read had not been loaded, so that this attempt will be thrown away.
    pub(crate) fn is_lost(&self) -> bool {
        !self.missing.is_empty()
    }

    /// Like `try_for_each`, but a lost attempt goes through all items to learn what they need.
    pub(crate) fn each<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut run: impl FnMut(&mut Self, T) -> Result,
    ) -> Result {
        let mut first_error = Ok(());
        for item in items {
            first_error = first_error.and(run(self, item));
            if first_error.is_err() && !self.is_lost() {
                break;
            }
        }
        first_error
    }

    /// Queues work that must wait until the effects of the current step have all been applied.
    pub(crate) fn later(
        &mut self,
        follow_up: impl FnOnce(&mut Transaction<'_>) -> Result + 'static,
    ) {
        self.follow_ups.push_back(Box::new(follow_up));
    }

    /// Queues work that must wait until no other is left.
    pub(crate) fn at_last(
        &mut self,
        follow_up: impl FnOnce(&mut Transaction<'_>) -> Result + 'static,
    ) {
        self.last_follow_ups.push(Box::new(follow_up));
    }

    /// Runs the queued work, and the work that it queues.
    pub(crate) fn settle(&mut self) -> Result {
        while !self.follow_ups.is_empty() || !self.last_follow_ups.is_empty() {
            if self.follow_ups.is_empty() {
                self.follow_ups.extend(self.last_follow_ups.pop());
            }
            let follow_ups = std::mem::take(&mut self.follow_ups);
            self.each(follow_ups, |transaction, follow_up| follow_up(transaction))?;
        }
        Ok(())
    }

    pub(crate) fn watches(&self, subject: Subject) -> bool {
        self.environment.watches(subject)
    }

    pub(crate) fn call_function(&mut self, name: &str, input: Value) -> FunctionOutcome {
        if self.is_lost() {
            return FunctionOutcome::NotYet;
        }
        let checked = |outcome| match outcome {
            FunctionOutcome::Returned(value) => match value.check_limits() {
                Ok(()) => FunctionOutcome::Returned(value),
                Err(error) => FunctionOutcome::Failed(error.to_string()),
            },
            other => other,
        };
        let Some(calls) = &mut self.calls else {
            return checked(self.environment.call(name, input));
        };
        let position = self.calls_made;
        self.calls_made += 1;
        if !calls
            .get(position)
            .is_some_and(|(called, given, _)| **called == *name && *given == input)
        {
            calls.truncate(position);
            calls.push((
                name.into(),
                input.clone(),
                checked(self.environment.call(name, input)),
            ));
        }
        calls[position].2.clone()
    }

    /// Completes a command that has succeeded so far.
    pub(crate) fn conclude(&mut self) -> Result {
        self.settle()?;
        self.hand_out_assignments()?;
        self.write_histories();
        for id in std::mem::take(&mut self.unkept) {
            self.erase_instance(id);
        }
        let due = self
            .entries
            .iter()
            .filter_map(|entry| entry.write.record()?.due())
            .map(|due| due.value)
            .min();
        self.notices.extend(due.map(|due| Notice::Due {
            at: Timestamp::from_millis(due),
        }));
        Ok(())
    }

    pub(crate) fn take_entries(&mut self) -> Entries {
        std::mem::take(&mut self.entries)
    }
}
