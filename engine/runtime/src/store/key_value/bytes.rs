//! Records and index entries as bytes, for any ordered backend.
//!
//! | Key | Value |
//! |---|---|
//! | `0` | the format version |
//! | `1`, the record's key | its revision in 8 bytes, a checksum in 4, then the record |
//! | `2`, term, sort value, id, number (8 bytes each, big-endian) | the record's key |
//! | `3`, a number in 8 bytes | a page of the feed, where there is no wasm |
//! | `4` | the number of the next page |
//!
//! Keys and records are in the postcard format.

use std::ops::{Bound, Range};

use tabane_expr::{Text, Timestamp};

use super::codec::Codec;
use super::index::{Difference, Entry};
use super::plan::{self, Indexed, Scan};
use crate::error::{Error, ErrorCode, Result};
use crate::ids::Id;
use crate::portable::{BoxFuture, Shareable};
use crate::store::{Commit, Expected, Key, Position, Record, Selection, Store, Stored, Write};
use crate::workload::Workload;

pub const FORMAT_VERSION: u32 = 1;

const FORMAT: u8 = 0;
const RECORD: u8 = 1;
const INDEX: u8 = 2;

/// Bytes under keys in byte order.
pub trait Backend: Shareable {
    /// Reads values as they all were at one moment.
    fn get(&self, keys: Vec<Vec<u8>>) -> BoxFuture<'_, Result<Vec<Option<Vec<u8>>>>>;

    /// Up to `limit` keys and values from the start of a range that is not empty, or from its end.
    #[expect(
        clippy::type_complexity,
        reason = "an alias would hide that these are plain pairs"
    )]
    fn scan(
        &self,
        range: Range<Vec<u8>>,
        descending: bool,
        limit: usize,
    ) -> BoxFuture<'_, Result<Vec<(Vec<u8>, Vec<u8>)>>>;

    /// In one atomic step, checks the expectations and, if all hold, writes durably. Returns the positions
    /// of those that do not hold.
    fn write(&self, batch: Batch) -> BoxFuture<'_, Result<Vec<usize>>>;
}

#[derive(Debug, Default)]
pub struct Batch {
    pub expectations: Vec<Expectation>,
    /// In order. A key without a value is deleted.
    pub writes: Vec<(Vec<u8>, Option<Vec<u8>>)>,
}

#[derive(Debug)]
pub struct Expectation {
    pub key: Vec<u8>,
    /// The first bytes of the value, or `None` if there must be no value.
    pub prefix: Option<[u8; 8]>,
}

impl Expectation {
    /// `found` may be the whole value or its first 8 bytes.
    pub fn holds(&self, found: Option<&[u8]>) -> bool {
        match (self.prefix, found) {
            (Some(prefix), Some(found)) => found.starts_with(&prefix),
            (prefix, found) => prefix.is_none() && found.is_none(),
        }
    }
}

pub struct KeyValueStore {
    backend: Box<dyn Backend>,
    #[cfg(not(target_family = "wasm"))]
    feed: super::feed::Feed,
    codec: Codec,
}

impl KeyValueStore {
    /// Checks the format of what the backend holds, or marks an empty backend with this version's.
    pub async fn open(backend: Box<dyn Backend>) -> Result<Self> {
        loop {
            let Some(found) = backend.get(vec![vec![FORMAT]]).await?.pop().flatten() else {
                let expectations = vec![Expectation {
                    key: vec![FORMAT],
                    prefix: None,
                }];
                let writes = vec![(vec![FORMAT], Some(postcard::to_allocvec(&FORMAT_VERSION)?))];
                backend
                    .write(Batch {
                        expectations,
                        writes,
                    })
                    .await?;
                continue;
            };
            return match postcard::from_bytes(&found)? {
                FORMAT_VERSION => Ok(Self {
                    backend,
                    #[cfg(not(target_family = "wasm"))]
                    feed: Default::default(),
                    codec: Codec::postcard(),
                }),
                version => Err(Error::new(
                    ErrorCode::NewerFormat,
                    format!(
                        "the store has format version {version}, and this Tabane reads version {FORMAT_VERSION}"
                    ),
                )),
            };
        }
    }

    /// Returns the positions of the expectations that do not hold, and the keys of all.
    async fn write<'c>(&self, commit: &'c Commit) -> Result<(Vec<usize>, Vec<&'c Key>)> {
        #[cfg(not(target_family = "wasm"))]
        if let Some(page) = crate::store::feed::FeedPage::of(&commit.changes) {
            loop {
                let (batch, checked) = encode(commit, self.codec)?;
                if let Some(conflicts) = self.feed.write(&*self.backend, batch, &page).await? {
                    return Ok((conflicts, checked));
                }
            }
        }
        let (batch, checked) = encode(commit, self.codec)?;
        Ok((self.backend.write(batch).await?, checked))
    }
}

fn record_key(key: &Key) -> Result<Vec<u8>> {
    Ok(postcard::to_extend(key, vec![RECORD])?)
}

/// Flipping the sign bit makes negative values sort first.
const SIGN: u64 = 1 << 63;

fn index_key((term, position): Entry) -> Vec<u8> {
    let numbers = [
        term,
        position.value.cast_unsigned() ^ SIGN,
        position.id.owner.0,
        position.id.number,
    ];
    [&[INDEX], numbers.map(u64::to_be_bytes).as_flattened()].concat()
}

fn decode_entry((key, value): (Vec<u8>, Vec<u8>)) -> Result<(Position, Key)> {
    let &[_, sort_value, owner, number] = key.get(1..).unwrap_or_default().as_chunks().0 else {
        return Err(Error::storage("an index entry is cut short"));
    };
    let id = Id(u64::from_be_bytes(owner)).work(u64::from_be_bytes(number));
    Ok((
        Position {
            value: (u64::from_be_bytes(sort_value) ^ SIGN).cast_signed(),
            id,
        },
        postcard::from_bytes(&value)?,
    ))
}

fn encode(commit: &Commit, codec: Codec) -> Result<(Batch, Vec<&Key>)> {
    let (mut batch, mut checked, mut difference) =
        (Batch::default(), Vec::new(), Difference::default());
    for change in &commit.changes {
        let key = record_key(&change.key)?;
        if !matches!(change.expected, Expected::Anything) {
            let prefix = if let Expected::Unchanged(stored) = &change.expected {
                Some(stored.revision.to_be_bytes())
            } else {
                None
            };
            batch.expectations.push(Expectation {
                key: key.clone(),
                prefix,
            });
            checked.push(&change.key);
        }
        if matches!(change.write, Write::Keep) {
            continue;
        }
        difference.of_write(change, |entry, is_added| {
            batch
                .writes
                .push((index_key(entry), is_added.then(|| key[1..].to_vec())));
        });
        let after = change.write.record();
        let value = after.map(|record| (codec.encode)(commit.revision, record));
        batch.writes.push((key, value.transpose()?));
    }
    // An entry may pass from one record to another, as from a job to the incident of the same activity.
    let (deletions, puts): (Vec<_>, Vec<_>) = batch
        .writes
        .into_iter()
        .partition(|(_, value)| value.is_none());
    batch.writes = deletions.into_iter().chain(puts).collect();
    Ok((batch, checked))
}

impl Indexed for KeyValueStore {
    fn scan(&self, scan: Scan) -> BoxFuture<'_, Result<Vec<(Position, Key)>>> {
        // A key with one more byte is the first that comes after it.
        let bound = |bound: Bound<Position>, is_end: bool| match bound {
            Bound::Included(position) | Bound::Excluded(position) => {
                let mut key = index_key((scan.term, position));
                key.extend((matches!(bound, Bound::Included(_)) == is_end).then_some(0));
                key
            }
            Bound::Unbounded => vec![INDEX + u8::from(is_end)],
        };
        let entries = self.backend.scan(
            bound(scan.from, false)..bound(scan.to, true),
            scan.descending,
            scan.limit,
        );
        Box::pin(async { entries.await?.into_iter().map(decode_entry).collect() })
    }
}

impl Store for KeyValueStore {
    fn load<'a>(&'a self, keys: &'a [Key]) -> BoxFuture<'a, Result<Vec<Option<Stored>>>> {
        Box::pin(async move {
            if keys.is_empty() {
                return Ok(Vec::new());
            }
            let values = self
                .backend
                .get(keys.iter().map(record_key).collect::<Result<_>>()?)
                .await?;
            std::iter::zip(keys, values)
                .map(|(key, value)| value.map(|it| (self.codec.decode)(key, &it)).transpose())
                .collect()
        })
    }

    fn commit(&self, commit: Commit) -> BoxFuture<'_, Result<Vec<Key>>> {
        Box::pin(async move {
            let (conflicts, checked) = self.write(&commit).await?;
            let conflicts = conflicts
                .into_iter()
                .map(|position| checked.get(position).copied().cloned());
            conflicts.collect::<Option<_>>().ok_or_else(|| {
                Error::storage("the backend named an expectation that it was not given")
            })
        })
    }

    fn select<'a>(&'a self, selection: &'a Selection) -> BoxFuture<'a, Result<Vec<Record>>> {
        Box::pin(plan::select(self, selection))
    }

    #[cfg(not(target_family = "wasm"))]
    fn candidates<'a>(&'a self, selection: &'a Selection) -> BoxFuture<'a, Result<Vec<Position>>> {
        Box::pin(plan::candidates(self, selection))
    }

    #[cfg(not(target_family = "wasm"))]
    fn count<'a>(&'a self, selection: &'a Selection) -> BoxFuture<'a, Result<u64>> {
        Box::pin(super::count(self, selection))
    }

    #[cfg(not(target_family = "wasm"))]
    fn feed(
        &self,
        from: u64,
        limit: usize,
    ) -> BoxFuture<'_, Result<crate::store::feed::FeedPages>> {
        Box::pin(self.feed.read(&*self.backend, from, limit))
    }

    #[cfg(feature = "archive")]
    fn read_all(&self) -> crate::archive::Pages<'_> {
        const PAGE: usize = 256;
        Box::pin(futures_util::stream::try_unfold(
            vec![RECORD],
            move |from| async move {
                let found = self
                    .backend
                    .scan(from..vec![RECORD + 1], false, PAGE)
                    .await?;
                let Some((last, _)) = found.last() else {
                    return Ok(None);
                };
                let decode = |(key, value): &(Vec<u8>, Vec<u8>)| {
                    let key = postcard::from_bytes(&key[1..])?;
                    (self.codec.decode)(&key, value).map(|stored| (key, stored))
                };
                let page = found.iter().map(decode).collect::<Result<_>>()?;
                Ok(Some((page, [&last[..], &[0]].concat())))
            },
        ))
    }

    fn tally<'a>(&'a self, tenant: &'a Text, process: &'a Text) -> BoxFuture<'a, Result<Workload>> {
        Box::pin(super::tally(self, tenant, process))
    }

    fn due(&self, limit: usize) -> BoxFuture<'_, Result<Vec<(Timestamp, Key)>>> {
        Box::pin(plan::due(self, limit))
    }
}
