//! The feed over a [`Backend`]. Its writes are one after the other, so each takes the next number.

use std::sync::atomic::{AtomicU64, Ordering};

use super::bytes::{Backend, Batch, Expectation};
use crate::error::{Error, Result};
use crate::store::feed::{FeedPage, FeedPages, TRIM_INTERVAL};

const PAGE: u8 = 3;
const NEXT: u8 = 4;

/// The next number as this handle last saw it. Every write checks it.
#[derive(Default)]
pub(super) struct Feed(AtomicU64);

fn page_key(number: u64) -> Vec<u8> {
    [&[PAGE][..], &number.to_be_bytes()].concat()
}

fn damaged() -> Error {
    Error::storage("the feed is damaged")
}

fn number(key: &[u8]) -> Result<u64> {
    let bytes = key.last_chunk().copied();
    bytes.map(u64::from_be_bytes).ok_or_else(damaged)
}

/// A write would never find what it expects of any other value, and would try for ever.
fn next_number(value: Vec<u8>) -> Result<u64> {
    let next = value.try_into().ok().map(u64::from_be_bytes);
    next.filter(|it| (1..1 << 63).contains(it))
        .ok_or_else(damaged)
}

async fn pages(backend: &dyn Backend, from: u64, limit: usize) -> Result<Vec<(u64, FeedPage)>> {
    let found = backend.scan(page_key(from)..vec![NEXT], false, limit);
    let decode =
        |(key, page): (Vec<u8>, Vec<u8>)| Ok((number(&key)?, postcard::from_bytes(&page)?));
    found.await?.into_iter().map(decode).collect()
}

impl Feed {
    pub async fn refresh(&self, backend: &dyn Backend) -> Result<u64> {
        let next = backend.get(vec![vec![NEXT]]).await?.pop().flatten();
        let next = next.map_or(Ok(0), next_number)?;
        self.0.store(next, Ordering::Relaxed);
        Ok(next)
    }

    pub async fn read(&self, backend: &dyn Backend, from: u64, limit: usize) -> Result<FeedPages> {
        // In this order, `next` is past every page that was read.
        let pages = pages(backend, from, limit).await?;
        let next = self.refresh(backend).await?;
        Ok(FeedPages { pages, next })
    }

    /// Writes a batch with its page. Gives `None` if only the page's number was taken, and it must be tried again.
    pub async fn write(
        &self,
        backend: &dyn Backend,
        mut batch: Batch,
        page: &FeedPage,
    ) -> Result<Option<Vec<usize>>> {
        let (next, own_check) = (self.0.load(Ordering::Relaxed), batch.expectations.len());
        let number = page.number(next);
        if next > 0 && number.is_multiple_of(TRIM_INTERVAL) {
            let oldest = pages(backend, 0, 2 * TRIM_INTERVAL as usize).await?;
            let expired = oldest.iter().take_while(|(_, old)| old.at < page.expiry());
            (batch.writes).extend(expired.map(|(number, _)| (page_key(*number), None)));
        }
        batch.expectations.push(Expectation {
            key: vec![NEXT],
            prefix: (next > 0).then(|| next.to_be_bytes()),
        });
        batch.writes.extend([
            (page_key(number), Some(postcard::to_allocvec(page)?)),
            (vec![NEXT], Some((number + 1).to_be_bytes().to_vec())),
        ]);
        let mut conflicts = backend.write(batch).await?;
        if conflicts.is_empty() {
            self.0.store(number + 1, Ordering::Relaxed);
        } else if conflicts.contains(&own_check) {
            self.refresh(backend).await?;
            conflicts.retain(|&position| position != own_check);
            return Ok(Some(conflicts).filter(|others| !others.is_empty()));
        }
        Ok(Some(conflicts))
    }
}
