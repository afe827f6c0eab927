//! The changes that are in the log and not yet in the chunks.

use std::collections::{BTreeMap, btree_map};

use tabane_runtime::Result;

use super::entries::{Entry, decode_changes};

/// How many commits can be under way at once. `sql/1-tables.sql` has the same number.
pub(super) const LANES: usize = 8;

/// For each lane, the id of a row of the log.
pub(super) type Marks = [i64; LANES];

/// The sum of some changes, by term: whether each entry is added or removed.
///
/// An entry is added and removed in turn, so two changes cancel out in whatever order they are read.
#[derive(Default)]
pub(super) struct Net(pub BTreeMap<i64, BTreeMap<Entry, i32>>);

impl Net {
    pub fn add(&mut self, changes: &[u8]) -> Result {
        decode_changes(changes, |term, entry, is_added| {
            let step = if is_added { 1 } else { -1 };
            match self.0.entry(term).or_default().entry(entry) {
                btree_map::Entry::Occupied(sum) if sum.get() + step == 0 => _ = sum.remove(),
                sum => *sum.or_default() += step,
            }
        })
    }
}

/// Sorted entries, with sorted changes made to them.
pub(super) fn apply<'a>(
    entries: Vec<Entry>,
    changes: impl Iterator<Item = (&'a Entry, &'a i32)>,
) -> Vec<Entry> {
    let mut changed = Vec::with_capacity(entries.len());
    let mut entries = entries.into_iter().peekable();
    for (entry, &sum) in changes {
        changed.extend(std::iter::from_fn(|| entries.next_if(|old| old < entry)));
        entries.next_if_eq(entry);
        changed.extend((sum > 0).then(|| entry.clone()));
    }
    changed.extend(entries);
    changed
}

pub(super) struct LogRow {
    pub lane: usize,
    pub id: i64,
    pub changes: Vec<u8>,
}

/// A server's copy of the log's rows after `merged` and up to `known`.
#[derive(Default)]
pub(super) struct Pending {
    pub net: Net,
    pub known: Marks,
    /// When the database started. One that has taken over from another may lack its last rows.
    pub started: i64,
    merged: Marks,
    rows: Vec<LogRow>,
}

impl Pending {
    pub fn of_database(started: i64) -> Self {
        Self {
            started,
            ..Self::default()
        }
    }

    /// Takes in what one statement saw. Returns false if a later statement has already seen another merge,
    /// so that the chunks which this one read do not go with what is pending.
    pub fn catch_up(&mut self, merged: Marks, rows: Vec<LogRow>) -> Result<bool> {
        if std::iter::zip(merged, self.merged).any(|(seen, latest)| seen < latest) {
            return Ok(false);
        }
        if merged != self.merged {
            (self.merged, self.net) = (merged, Net::default());
            self.known = std::array::from_fn(|lane| self.known[lane].max(merged[lane]));
            self.rows.retain(|row| row.id > merged[row.lane]);
            for row in &self.rows {
                self.net.add(&row.changes)?;
            }
        }
        let known = self.known;
        for row in rows.into_iter().filter(|row| row.id > known[row.lane]) {
            self.net.add(&row.changes)?;
            self.known[row.lane] = self.known[row.lane].max(row.id);
            self.rows.push(row);
        }
        Ok(true)
    }
}
