//! The records that a transaction has touched, each with what it found and what it will write.

use std::mem::discriminant;

use crate::portable::HashMap;
use crate::store::{Change, Expected, Key, Write};

/// Most commands touch a handful of records, and looking through those is quicker than hashing a key.
const FEW: usize = 12;

#[derive(Default)]
pub(crate) struct Entries {
    list: Vec<Change>,
    /// None while there are few.
    positions: Option<HashMap<Key, usize>>,
    recent: usize,
}

#[inline]
fn is_for(entry: &Change, key: &Key) -> bool {
    match (&entry.key, key) {
        (Key::Instance(left), Key::Instance(right)) => left == right,
        (Key::Job(left), Key::Job(right)) | (Key::Task(left), Key::Task(right)) => left == right,
        (left, right) => discriminant(left) == discriminant(right) && left == right,
    }
}

impl Entries {
    /// The entry of a key. If there is none yet, it gets one that expects what `expected` gives.
    #[inline]
    pub fn entry(&mut self, key: &Key, expected: impl FnOnce() -> Expected) -> &mut Change {
        // Work on one record often reads it several times in a row.
        if self
            .list
            .get(self.recent)
            .is_some_and(|entry| is_for(entry, key))
        {
            return &mut self.list[self.recent];
        }
        let found = match &self.positions {
            None => self.list.iter().position(|entry| is_for(entry, key)),
            Some(positions) => positions.get(key).copied(),
        };
        self.recent = found.unwrap_or_else(|| self.add(key, expected()));
        &mut self.list[self.recent]
    }

    fn add(&mut self, key: &Key, expected: Expected) -> usize {
        self.list.push(Change {
            key: key.clone(),
            expected,
            write: Write::Keep,
        });
        if self.list.len() > FEW {
            let positions = self.positions.get_or_insert_default();
            let unlisted = self.list.iter().enumerate().skip(positions.len());
            positions.extend(unlisted.map(|(position, entry)| (entry.key.clone(), position)));
        }
        self.list.len() - 1
    }

    pub fn iter(&self) -> impl Iterator<Item = &Change> {
        self.list.iter()
    }

    /// Takes out the changes that the entries amount to. Those of a refused command only check what it saw.
    pub fn drain(&mut self, is_refused: bool) -> impl Iterator<Item = Change> {
        self.positions = None;
        self.list.drain(..).filter_map(move |mut change| {
            if is_refused
                || matches!(
                    (&change.expected, &change.write),
                    (Expected::Absent, Write::Delete)
                )
            {
                change.write = Write::Keep;
            }
            (!matches!(
                (&change.expected, &change.write),
                (Expected::Anything, Write::Keep)
            ))
            .then_some(change)
        })
    }
}
