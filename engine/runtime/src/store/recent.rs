//! The live records that an engine's latest commits have seen, which its next commands are likely to need.
//!
//! They are guesses: a commit checks them like anything else that was read.

use postcard::ser_flavors::Size;

use super::{Change, Expected, Key, Record, Revision, Stored, Write};
use crate::portable::HashMap;

/// The encoded size of what is remembered before the older half is forgotten.
const GENERATION_BYTES: usize = 2 << 20;

/// A wrong guess costs a commit, and means that other engines work on the same instances.
const COMMITS_WITHOUT_GUESSES: u32 = 256;

#[derive(Default)]
pub(super) struct Recent {
    newer: HashMap<Key, Stored>,
    older: HashMap<Key, Stored>,
    newer_bytes: usize,
    pause: u32,
}

/// What to remember or forget if a commit succeeds.
pub(super) type Sightings = Vec<(Key, Option<Stored>)>;

impl Recent {
    pub fn get(&self, key: &Key) -> Option<&Stored> {
        self.newer.get(key).or_else(|| self.older.get(key))
    }

    pub fn sightings(revision: Revision, changes: &[Change]) -> Sightings {
        let sighting = |change: &Change| {
            let record = change.write.record().or(change.expected.record())?;
            let is_live = match record {
                Record::Instance(instance) => instance.ended_at.is_none(),
                Record::Task(task) => task.ended_at.is_none(),
                Record::Job(_) | Record::Wait(_) | Record::Process(_) | Record::Route(_) => true,
                _ => return None,
            };
            let stored = match (&change.write, &change.expected) {
                (Write::Keep, Expected::Unchanged(stored)) if is_live => Some(stored.clone()),
                (Write::Put(record), _) if is_live => Some(Stored {
                    revision,
                    record: record.clone(),
                }),
                _ => None,
            };
            Some((change.key.clone(), stored))
        };
        changes.iter().filter_map(sighting).collect()
    }

    pub fn committed(&mut self, sightings: Sightings) {
        if self.pause > 0 {
            self.pause -= 1;
            return;
        }
        for (key, stored) in sightings {
            self.older.remove(&key);
            let Some(stored) = stored else {
                self.newer.remove(&key);
                continue;
            };
            let size = postcard::serialize_with_flavor(&stored.record, Size::default());
            self.newer_bytes += size.unwrap_or(GENERATION_BYTES);
            self.newer.insert(key, stored);
            if self.newer_bytes >= GENERATION_BYTES {
                (self.older, self.newer_bytes) = (std::mem::take(&mut self.newer), 0);
            }
        }
    }

    pub fn conflicted(&mut self, keys: &[Key]) {
        if keys.iter().any(|key| self.get(key).is_some()) {
            *self = Self {
                pause: COMMITS_WITHOUT_GUESSES,
                ..Self::default()
            };
        }
    }

    /// A command that loads a record must not be given another version of it on its next attempt.
    pub fn loaded(&mut self, keys: &[Key], found: &[Option<Stored>]) {
        let revision = |stored: &Stored| stored.revision;
        for (key, found) in keys.iter().zip(found) {
            if self.get(key).map(revision) != found.as_ref().map(revision) {
                self.newer.remove(key);
                self.older.remove(key);
            }
        }
    }
}
