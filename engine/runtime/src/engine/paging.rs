//! Lists, a page at a time.

use serde::{Deserialize, Serialize};

use super::Engine;
use crate::caller::Caller;
use crate::error::{Error, Result};
use crate::limits::MAX_PAGE_SIZE;
use crate::store::{Collection, Position, Record, Selection, Sort};
use crate::transaction::Transaction;

const DEFAULT_PAGE_SIZE: u32 = 100;

/// A request for a list.
pub trait Query: Send + Sync {
    type Item: Serialize + Send;

    /// The records to look at, narrowed to what the caller may see.
    #[doc(hidden)]
    fn selection(&self, caller: &Caller) -> Result<Selection>;

    /// The item for a selected record, unless a condition that needs other records rules it out.
    #[doc(hidden)]
    fn item(
        &self,
        transaction: &mut Transaction<'_>,
        record: &Record,
    ) -> Result<Option<Self::Item>>;
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Paging {
    pub sort: Sort,
    pub descending: bool,
    /// The `next` of the page before.
    pub after: Option<String>,
    /// By default 100, and at most 1,000.
    pub limit: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Page<T> {
    pub items: Vec<T>,
    /// Where the next page starts, if there may be one.
    pub next: Option<String>,
}

pub(crate) fn page_size(limit: Option<u32>) -> Result<usize> {
    match limit.unwrap_or(DEFAULT_PAGE_SIZE) {
        limit @ 1..=MAX_PAGE_SIZE => Ok(limit as usize),
        _ => Err(Error::invalid(format!(
            "a limit must be from 1 to {MAX_PAGE_SIZE}"
        ))),
    }
}

pub(crate) fn bad_cursor() -> Error {
    Error::invalid("`after` must be the `next` of an earlier page")
}

impl Paging {
    fn apply(&self, mut selection: Selection) -> Result<Selection> {
        match (self.sort, selection.collection) {
            (Sort::Created, _) | (Sort::Ended, Collection::Instances) | (_, Collection::Tasks) => {}
            _ => return Err(Error::invalid("this list cannot be sorted that way")),
        }
        let position = |cursor: &str| {
            let (value, id) = cursor.split_once('_')?;
            Some(Position {
                value: value.parse().ok()?,
                id: id.parse().ok()?,
            })
        };
        selection.after = self
            .after
            .as_deref()
            .map(|cursor| position(cursor).ok_or_else(bad_cursor))
            .transpose()?;
        (selection.sort, selection.descending, selection.limit) =
            (self.sort, self.descending, page_size(self.limit)?);
        Ok(selection)
    }
}

/// Turns selected records into items, and returns how many there are by now.
type Gather<'a> =
    &'a mut (dyn FnMut(&mut Transaction<'_>, &[Record], usize) -> Result<usize> + Send);

impl Engine {
    pub async fn list<Q: Query>(
        &self,
        caller: &Caller,
        query: Q,
        paging: Paging,
    ) -> Result<Page<Q::Item>> {
        let selection = query.selection(caller)?;
        self.page_of(caller, selection, paging, |transaction, record| {
            query.item(transaction, record)
        })
        .await
    }

    pub(super) async fn page_of<T: Send>(
        &self,
        caller: &Caller,
        selection: Selection,
        paging: Paging,
        item: impl Fn(&mut Transaction<'_>, &Record) -> Result<Option<T>> + Send + Sync,
    ) -> Result<Page<T>> {
        let selection = paging.apply(selection)?;
        let mut items = Vec::new();
        let mut gather = |transaction: &mut Transaction<'_>, records: &[Record], kept: usize| {
            items.truncate(kept);
            transaction.each(records, |transaction, record| {
                item(transaction, record).map(|item| items.extend(item))
            })?;
            Ok(items.len())
        };
        let next = self.fill_page(caller, selection, &mut gather).await?;
        Ok(Page { items, next })
    }

    async fn fill_page(
        &self,
        caller: &Caller,
        mut selection: Selection,
        gather: Gather<'_>,
    ) -> Result<Option<String>> {
        let (size, mut count) = (selection.limit, 0);
        loop {
            // One record more tells whether the list goes on.
            let room = size - count;
            selection.limit = room + 1;
            let mut records = self.store().select(&selection).await?;
            let goes_on = records.len() > room;
            records.truncate(room);
            let mut gathered = Ok(count);
            self.inspect(caller, &mut |transaction| {
                gathered = gather(transaction, &records, count)
            })
            .await?;
            count = gathered?;
            selection.after = records
                .last()
                .and_then(|record| record.position(selection.sort))
                .filter(|_| goes_on);
            if selection.after.is_none() || count == size {
                return Ok(selection
                    .after
                    .map(|position| format!("{}_{}", position.value, position.id)));
            }
        }
    }

    /// The next records of a selection that is being walked to its end.
    pub(crate) async fn select_next(
        &self,
        selection: &mut Selection,
    ) -> Result<Option<Vec<Record>>> {
        let records = self.store().select(selection).await?;
        let Some(last) = records.last() else {
            return Ok(None);
        };
        selection.after = last.position(selection.sort);
        Ok(Some(records))
    }
}
