//! Turning a commit into the arguments of one call of `tabane_commit`.

use std::collections::BTreeMap;

use tabane_runtime::store::feed::FeedPage;
use tabane_runtime::store::{Change, Commit, Expected, Key, Record, Write};
use tabane_runtime::{Error, Result};

use crate::address::{Address, Addresses};
use crate::connection::{Connections, Parameters, query};
use crate::error::failed;
use crate::facts;

const CALL: &str =
    "SELECT tabane_commit($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)";

/// An owner's lock is these bits of it. Claims on due work have the negative numbers, but for the lowest.
pub(crate) const OWNER_BITS: i64 = (1 << 30) - 1;

/// Every commit that writes shares this lock, except one that takes it alone in place of too many others.
const WHOLE_STORE: i32 = i32::MIN;

/// By default Postgres has room for 6,400 locks, for all sessions together.
const MOST_LOCKS: usize = 600;

const USUAL_BODY: usize = 256;

pub(crate) async fn commit(
    connections: &Connections,
    commit: &Commit,
    index_changes: &[u8],
) -> Result<Vec<Key>> {
    let (mut rows, mut locks) = (Rows::default(), BTreeMap::from([(WHOLE_STORE, false)]));
    for change in &commit.changes {
        let address = Address::of(&change.key)?;
        let is_write = !matches!(change.write, Write::Keep);
        *locks
            .entry((address.owner & OWNER_BITS) as i32)
            .or_default() |= is_write;
        rows.push(address, &change.expected, is_write, Content::of(change)?);
    }
    // These come last, so that the position of a check is that of its change.
    for change in &commit.changes {
        rows.add_outline(change)?;
    }
    if !rows.is_written.contains(&true) {
        // The checks are one statement, and so see one moment.
        locks.clear();
    } else if locks.len() > MOST_LOCKS {
        locks = BTreeMap::from([(WHOLE_STORE, true)]);
    }
    let (lock_ids, lock_is_exclusive): (Vec<i32>, Vec<bool>) = locks.into_iter().unzip();

    let revision = commit.revision.cast_signed();
    let page = FeedPage::of(&commit.changes).map(|page| postcard::to_allocvec(&page));
    #[rustfmt::skip]
    let arguments: Parameters<'_> = &[
        &revision,
        &lock_ids, &lock_is_exclusive,
        &rows.at.owners, &rows.at.kinds, &rows.at.numbers,
        &rows.is_checked, &rows.revisions,
        &rows.is_written, &rows.keys, &rows.bodies, &rows.instances, &rows.facts,
        &index_changes, &page.transpose()?,
    ];
    let answer = query(&connections.get().await?, CALL, arguments)
        .await
        .map_err(failed)?;
    let conflicts = answer.iter().flat_map(|row| row.get::<_, Vec<i64>>(0));
    conflicts
        .map(|position| Some(commit.changes.get(position as usize - 1)?.key.clone()))
        .collect::<Option<_>>()
        .ok_or_else(|| Error::storage("Postgres named a check that it was not given"))
}

/// What a row is to hold. It has nothing if it is deleted or only checked.
#[derive(Default)]
struct Content {
    key: Option<Vec<u8>>,
    body: Option<Vec<u8>>,
    instance: Option<i64>,
    facts: Option<String>,
}

impl Content {
    fn of(change: &Change) -> Result<Self> {
        let Some(record) = change.write.record() else {
            return Ok(Self::default());
        };
        Ok(Self {
            key: Some(postcard::to_allocvec(&change.key)?),
            body: Some(record.append_to(Vec::with_capacity(USUAL_BODY))?),
            instance: facts::instance(record).map(|id| id.0.cast_signed()),
            facts: facts::of(record)?,
        })
    }
}

#[derive(Default)]
struct Rows {
    at: Addresses,
    is_checked: Vec<bool>,
    revisions: Vec<Option<i64>>,
    is_written: Vec<bool>,
    keys: Vec<Option<Vec<u8>>>,
    bodies: Vec<Option<Vec<u8>>>,
    instances: Vec<Option<i64>>,
    facts: Vec<Option<String>>,
}

impl Rows {
    /// What a definition says never changes, so its outline comes and goes with it.
    fn add_outline(&mut self, change: &Change) -> Result {
        let (definition, is_new) = match (change.expected.record(), &change.write) {
            (None, Write::Put(Record::Definition(definition))) => (definition, true),
            (Some(Record::Definition(definition)), Write::Delete) => (definition, false),
            _ => return Ok(()),
        };
        for (address, facts) in facts::outline(definition)? {
            let content = Content {
                key: Some(Vec::new()),
                body: is_new.then(Vec::new),
                instance: None,
                facts: Some(facts),
            };
            self.push(address, &Expected::Anything, true, content);
        }
        Ok(())
    }

    fn push(&mut self, address: Address, expected: &Expected, is_write: bool, content: Content) {
        self.at.push(address);
        self.is_checked
            .push(!matches!(expected, Expected::Anything));
        self.revisions.push(match expected {
            Expected::Unchanged(stored) => Some(stored.revision.cast_signed()),
            Expected::Absent | Expected::Anything => None,
        });
        self.is_written.push(is_write);
        self.keys.push(content.key);
        self.bodies.push(content.body);
        self.instances.push(content.instance);
        self.facts.push(content.facts);
    }
}
