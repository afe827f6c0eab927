//! The index: one ordered set of entries, each a hashed term and a position, that leads to a record.
//!
//! Records are always checked against the selection, so two terms with one hash cost a list only time. Counts
//! trust the hash, so it is one that nobody can steer to another tenant's term.

use std::hash::Hasher;

use siphasher::sip::SipHasher13;

use crate::portable::sort_by_key;
use crate::store::{Atom, Change, Collection, Field, Position, Record, Sort, Stage};

/// A kind of index entry.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Family {
    Due,
    /// All records of a collection, in one order.
    Sorted(Collection, Sort),
    /// The records that have one value of a field, in the order of their creation.
    ByField(Collection, Field),
    /// Open jobs by topic, whatever their tenant.
    AnyTenant,
}

pub(super) type Entry = (u64, Position);

pub(super) const DUE_TERM: u64 = 0;

pub(super) fn indexed_fields(collection: Collection) -> &'static [Field] {
    use Field::*;
    match collection {
        Collection::Instances => &[
            Parent,
            Carrier,
            BusinessKey,
            Variable,
            Participant,
            Definition,
            Process,
        ],
        Collection::Tasks => &[
            Instance,
            Parent,
            BusinessKey,
            BatchKey,
            Assignee,
            Owner,
            CandidateUser,
            CandidateGroup,
            Process,
        ],
        Collection::Work => &[Instance, BatchKey, Topic, Name, Process, Kind],
        Collection::Definitions => &[Deployment, Process],
        Collection::Messages | Collection::Deployments | Collection::Drafts => &[Name],
        Collection::Users => &[Group],
        Collection::Groups => &[],
    }
}

/// Every family that a record can have entries in.
fn families(record: &Record) -> Vec<Family> {
    let mut families = vec![Family::Due, Family::AnyTenant];
    if let Some(listing) = record.listing() {
        let sorts = [Sort::Created, Sort::Ended, Sort::Due, Sort::Priority];
        families.extend(sorts.map(|sort| Family::Sorted(listing.collection, sort)));
        families.extend(
            indexed_fields(listing.collection)
                .iter()
                .map(|&field| Family::ByField(listing.collection, field)),
        );
    }
    families
}

impl Family {
    /// The hash is part of the stored format, as are the numbers of the enums that go into it.
    pub fn term(self, tenant: &str, stage: Stage, value: Option<&Atom>) -> u64 {
        let mut hasher = SipHasher13::new();
        let (family, tenant) = match self {
            Self::Due => return DUE_TERM,
            Self::Sorted(collection, sort) => ([1, collection as u8, sort as u8], tenant),
            Self::ByField(collection, field) => ([2, collection as u8, field as u8], tenant),
            Self::AnyTenant => ([3, 0, 0], ""),
        };
        hasher.write(&family);
        hasher.write(tenant.as_bytes());
        hasher.write(&[0xff, stage as u8]);
        match value {
            Some(Atom::Text(text)) => hasher.write(text.as_bytes()),
            Some(Atom::Label(label)) => hasher.write(label.as_bytes()),
            Some(Atom::Id(id)) => {
                hasher.write(&(id.owner.0 ^ id.number.rotate_left(40)).to_le_bytes())
            }
            None => {}
        }
        hasher.finish().max(DUE_TERM + 1)
    }
}

/// Adds a record's entries in the given families.
pub(super) fn add_entries(record: &Record, families: &[Family], entries: &mut Vec<Entry>) {
    let listing = record.listing();
    for &family in families {
        let (listing, field) =
            match (family, &listing) {
                (Family::Due, _) => {
                    entries.extend(record.due().map(|position| (DUE_TERM, position)));
                    continue;
                }
                (Family::Sorted(collection, sort), Some(listing))
                    if listing.collection == collection =>
                {
                    entries.extend(record.position(sort).map(|position| {
                        (family.term(listing.tenant, listing.stage, None), position)
                    }));
                    continue;
                }
                (Family::ByField(collection, field), Some(listing))
                    if listing.collection == collection =>
                {
                    (listing, field)
                }
                (Family::AnyTenant, Some(listing)) if listing.stage == Stage::Open => {
                    (listing, Field::Topic)
                }
                _ => continue,
            };
        let position = Position {
            value: listing.created_at.millis(),
            id: listing.id,
        };
        record.values(field, &mut |value| {
            entries.push((
                family.term(listing.tenant, listing.stage, Some(&value)),
                position,
            ))
        });
    }
}

/// Finds the entries that a write removes and adds. It keeps its buffers from one write to the next.
#[derive(Default)]
pub struct Difference {
    before: Vec<Entry>,
    after: Vec<Entry>,
}

impl Difference {
    /// Calls `found` with each term and position that a put or a deletion adds (true) or removes (false).
    pub fn of_write(&mut self, write: &Change, found: impl FnMut((u64, Position), bool)) {
        let (before, after) = (write.expected.record(), write.write.record());
        let listed = before
            .into_iter()
            .chain(after)
            .max_by_key(|record| record.listing().is_some());
        self.each(
            before,
            after,
            &listed.map(families).unwrap_or_default(),
            found,
        );
    }

    /// Calls `change` with each entry that differs, and whether it is there afterwards.
    pub(super) fn each(
        &mut self,
        before: Option<&Record>,
        after: Option<&Record>,
        families: &[Family],
        mut change: impl FnMut(Entry, bool),
    ) {
        for (record, entries) in [(before, &mut self.before), (after, &mut self.after)] {
            entries.clear();
            record.inspect(|record| add_entries(record, families, entries));
        }
        if self.before == self.after {
            return;
        }
        for entries in [&mut self.before, &mut self.after] {
            sort_by_key(entries, |&entry| entry);
        }
        for (entries, others, is_added) in [
            (&self.before, &self.after, false),
            (&self.after, &self.before, true),
        ] {
            entries
                .iter()
                .filter(|entry| others.binary_search(entry).is_err())
                .for_each(|&entry| change(entry, is_added));
        }
    }
}
