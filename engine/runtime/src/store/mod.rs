//! Where an engine keeps its records.

mod attributes;
#[cfg(not(target_family = "wasm"))]
pub mod feed;
mod key;
pub mod key_value;
mod layered;
#[cfg(not(target_family = "wasm"))]
mod recent;
mod record;
mod selection;

pub use attributes::Listing;
pub(crate) use key::join_names;
pub use key::{Key, Namespace};
pub(crate) use layered::Layered;
pub(crate) use record::Kind;
pub use record::Record;
pub use selection::{
    Atom, Collection, Comparison, Field, Position, Selection, Sort, Stage, VariableFilter,
};

use tabane_expr::{Text, Timestamp};

use crate::error::Result;
use crate::portable::{BoxFuture, Shareable};
use crate::workload::Workload;
use key_value::MemoryStore;

/// Tells one write of a record from every other. Revisions have no order.
pub type Revision = u64;

#[derive(Clone, Debug, PartialEq)]
pub struct Stored {
    pub revision: Revision,
    pub record: Record,
}

/// What a commit assumes about a record.
#[derive(Clone, Debug, PartialEq)]
pub enum Expected {
    Absent,
    Unchanged(Stored),
    /// For deleting a record that has no index entries, without reading it first.
    Anything,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Write {
    /// The record is only checked.
    Keep,
    Put(Record),
    Delete,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub key: Key,
    pub expected: Expected,
    pub write: Write,
}

/// Changes that are checked and written together or not at all. No key appears twice.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Commit {
    /// The revision of every record that is put.
    pub revision: Revision,
    pub changes: Vec<Change>,
}

/// Due records that one engine is to deal with.
#[derive(Default)]
pub struct Claim<'a> {
    /// Earliest first.
    pub keys: Vec<Key>,
    /// Lets other engines have them again. So does dropping it, though perhaps later.
    pub release: Option<BoxFuture<'a, ()>>,
}

pub trait Store: Shareable {
    /// Reads records as they all were at one moment.
    fn load<'a>(&'a self, keys: &'a [Key]) -> BoxFuture<'a, Result<Vec<Option<Stored>>>>;

    /// Returns the keys that were not as expected. If there are none, the commit is durable; otherwise
    /// nothing was written.
    fn commit(&self, commit: Commit) -> BoxFuture<'_, Result<Vec<Key>>>;

    /// The first `selection.limit` records that match, in its order.
    fn select<'a>(&'a self, selection: &'a Selection) -> BoxFuture<'a, Result<Vec<Record>>>;

    /// Like [`select`](Self::select) in ascending order of creation, but it may give more than match.
    #[cfg(not(target_family = "wasm"))]
    fn candidates<'a>(&'a self, selection: &'a Selection) -> BoxFuture<'a, Result<Vec<Position>>> {
        Box::pin(positions(self, selection))
    }

    /// How many records match, whatever the selection's order and page.
    #[cfg(not(target_family = "wasm"))]
    fn count<'a>(&'a self, selection: &'a Selection) -> BoxFuture<'a, Result<u64>>;

    /// What waits at each activity of a process.
    fn tally<'a>(&'a self, tenant: &'a Text, process: &'a Text) -> BoxFuture<'a, Result<Workload>>;

    /// The first pages from a number on. They have all history that was committed before the call.
    #[cfg(not(target_family = "wasm"))]
    fn feed(&self, from: u64, limit: usize) -> BoxFuture<'_, Result<feed::FeedPages>>;

    /// A guess at a record, which spares a command the round trip. Its commit checks it.
    fn recall(&self, _key: &Key) -> Option<Stored> {
        None
    }

    /// The records that are due soonest, whether or not their time has come, earliest first.
    fn due(&self, limit: usize) -> BoxFuture<'_, Result<Vec<(Timestamp, Key)>>>;

    /// The first records whose time has come. A store that servers share may leave out those that another
    /// has claimed, which saves them conflicts, but never a broadcast.
    fn claim_due(&self, now: Timestamp, limit: usize) -> BoxFuture<'_, Result<Claim<'_>>> {
        Box::pin(async move {
            let due = self.due(limit).await?.into_iter();
            Ok(Claim {
                keys: due
                    .take_while(|(time, _)| *time <= now)
                    .map(|(_, key)| key)
                    .collect(),
                release: None,
            })
        })
    }

    /// Every record. Unless the store says that it reads them at one moment, nothing else may write meanwhile.
    #[cfg(feature = "archive")]
    fn read_all(&self) -> crate::archive::Pages<'_> {
        let refusal = crate::Error::storage("it cannot list its records");
        Box::pin(futures_util::stream::iter([Err(refusal)]))
    }

    /// A store that never has to wait lets commands run straight against it.
    fn in_memory(&self) -> Option<&MemoryStore> {
        None
    }
}

pub(crate) async fn positions(
    store: &(impl Store + ?Sized),
    selection: &Selection,
) -> Result<Vec<Position>> {
    let records = store.select(selection).await?;
    let positions = records.iter().map(|record| record.position(selection.sort));
    Ok(positions.flatten().collect())
}

impl Expected {
    pub fn record(&self) -> Option<&Record> {
        match self {
            Self::Unchanged(stored) => Some(&stored.record),
            Self::Absent | Self::Anything => None,
        }
    }

    pub fn holds(&self, found: Option<Revision>) -> bool {
        match self {
            Self::Absent => found.is_none(),
            Self::Unchanged(stored) => found == Some(stored.revision),
            Self::Anything => true,
        }
    }
}

impl From<Option<Stored>> for Expected {
    fn from(stored: Option<Stored>) -> Self {
        stored.map_or(Self::Absent, Self::Unchanged)
    }
}

impl Write {
    pub fn record(&self) -> Option<&Record> {
        match self {
            Self::Put(record) => Some(record),
            Self::Keep | Self::Delete => None,
        }
    }
}
