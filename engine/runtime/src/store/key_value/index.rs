//! The index: one ordered set of entries, each a hashed term and a position, that leads to a record.
//!
//! Records are always checked against the selection, so two terms with one hash cost a list only time. Counts
//! trust the hash, so it is one that nobody can steer to another tenant's term.

use std::hash::Hasher;

use siphasher::sip::SipHasher13;

use super::tally;
use crate::portable::sort_by_key;
use crate::store::{Atom, Change, Collection, Field, Listing, Position, Record, Sort, Stage};

/// A kind of index entry.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Family {
    Due,
    /// All records of a collection, in one order.
    Sorted(Collection, Sort),
    /// The records that have one value of a field, in one order.
    ByField(Collection, Field, Sort),
    /// Open jobs by topic, whatever their tenant.
    AnyTenant,
    /// All that waits in a process, with its activity and size in the position.
    Loads,
}

pub(super) type Entry = (u64, Position);

pub(super) const DUE_TERM: u64 = 0;

const SORTS: [Sort; 4] = [Sort::Created, Sort::Ended, Sort::Due, Sort::Priority];

/// The fields by which the records of some stages can be walked in an order.
pub(super) fn indexed_fields(
    collection: Collection,
    sort: Sort,
    stages: &[Stage],
) -> &'static [Field] {
    use Field::*;
    match (collection, sort) {
        (_, Sort::Created) => fields_by_creation(collection),
        (Collection::Instances, Sort::Ended) => &[Definition],
        (Collection::Tasks, Sort::Ended) => &[Assignee],
        // These are an inbox's orders.
        (Collection::Tasks, _) if !stages.contains(&Stage::Ended) => {
            &[Assignee, Owner, CandidateUser, CandidateGroup]
        }
        _ => &[],
    }
}

fn fields_by_creation(collection: Collection) -> &'static [Field] {
    use Field::*;
    match collection {
        Collection::Instances => &[
            Parent,
            Carrier,
            BusinessKey,
            Variable,
            Trouble,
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
        Collection::Groups | Collection::Tenants => &[],
    }
}

/// Every family that a record can have entries in.
fn families(record: &Record) -> Vec<Family> {
    let mut families = vec![Family::Due, Family::AnyTenant, Family::Loads];
    if let Some(Listing { collection, .. }) = record.listing() {
        for sort in SORTS {
            let fields = indexed_fields(collection, sort, &[]).iter();
            families.push(Family::Sorted(collection, sort));
            families.extend(fields.map(|&field| Family::ByField(collection, field, sort)));
        }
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
            Self::AnyTenant => ([2, 0, 0], ""),
            Self::Loads => ([3, 0, 0], tenant),
            Self::ByField(collection, field, sort) => {
                ([4 + sort as u8, collection as u8, field as u8], tenant)
            }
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
        let (listing, field, sort) = match (family, &listing) {
            (Family::Due, _) => {
                entries.extend(record.due().map(|position| (DUE_TERM, position)));
                continue;
            }
            (Family::Loads, Some(listing)) => {
                entries.extend(tally::entry(record, listing));
                continue;
            }
            (Family::Sorted(collection, sort), Some(it)) if it.collection == collection => {
                (it, None, sort)
            }
            (Family::ByField(collection, field, sort), Some(it))
                if it.collection == collection
                    && indexed_fields(collection, sort, &[it.stage]).contains(&field) =>
            {
                (it, Some(field), sort)
            }
            (Family::AnyTenant, Some(it)) if it.stage == Stage::Open => {
                (it, Some(Field::Topic), Sort::Created)
            }
            _ => continue,
        };
        let Some(position) = record.position(sort) else {
            continue;
        };
        let mut add = |value: Option<&Atom>| {
            entries.push((family.term(listing.tenant, listing.stage, value), position));
        };
        match field {
            Some(field) => record.values(field, &mut |value| add(Some(&value))),
            None => add(None),
        }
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
