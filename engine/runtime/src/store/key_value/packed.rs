//! The instances and tasks that have been waiting for a while in a large memory store, as bytes. They take
//! about a fifth of the room that way, and are read anew each time.

use std::collections::VecDeque;

use super::codec::Codec;
use crate::portable::HashMap;
use crate::store::{Key, Record, Revision, Stored};

/// A store with no more unpacked records than this packs none.
const SMALL_STORE: usize = 8_192;
/// A record is packed if it stays unchanged while this many others come.
const PATIENCE: usize = 4_096;
/// What makes a record larger is mostly values, which it may share with others.
const MOST_BYTES: usize = 2_048;

#[derive(Default)]
pub(super) struct Packed {
    /// Without one, nothing is packed.
    pub codec: Option<Codec>,
    records: HashMap<Key, Box<[u8]>>,
    candidates: VecDeque<(Key, Revision)>,
}

fn is_waiting(record: &Record) -> bool {
    matches!(record, Record::Instance(_) | Record::Task(_)) && !record.is_past()
}

impl Packed {
    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    pub fn get(&self, key: &Key) -> Option<Stored> {
        self.unpack(key, self.records.get(key)?)
    }

    pub fn remove(&mut self, key: &Key) -> Option<Stored> {
        let bytes = self.records.remove(key)?;
        self.unpack(key, &bytes)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Key, Stored)> {
        let records = self.records.iter();
        records.filter_map(|(key, bytes)| Some((key, self.unpack(key, bytes)?)))
    }

    fn unpack(&self, key: &Key, bytes: &[u8]) -> Option<Stored> {
        Some((self.codec?.decode)(key, bytes).expect("these bytes were written by the same codec"))
    }

    /// Hears of a record that has come among the `count` unpacked ones, in place of any packed one.
    pub fn note_arrival(&mut self, key: &Key, revision: Revision, count: usize) {
        if self.codec.is_some() && matches!(key, Key::Instance(_) | Key::Task(_)) {
            self.records.remove(key);
            if count > SMALL_STORE {
                self.candidates.push_back((key.clone(), revision));
            }
        }
    }

    /// Takes over the records that have waited long enough.
    pub fn pack(&mut self, unpacked: &mut HashMap<Key, Stored>) {
        while self.candidates.len() > PATIENCE
            && let Some(codec) = self.codec
            && let Some((key, revision)) = self.candidates.pop_front()
        {
            let Some(stored) = unpacked.get(&key).filter(|it| is_waiting(&it.record)) else {
                continue;
            };
            if stored.revision != revision {
                self.candidates.push_back((key, stored.revision));
            } else if let Ok(bytes) = (codec.encode)(revision, &stored.record)
                && bytes.len() <= MOST_BYTES
            {
                unpacked.remove(&key);
                self.records.insert(key, bytes[..].into());
            }
        }
    }
}
