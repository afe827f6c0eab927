//! Lists, a page at a time.

use serde::{Deserialize, Serialize};

use super::Engine;
use crate::caller::Caller;
use crate::error::{Error, Result};
use crate::limits::MAX_PAGE_SIZE;
use crate::store::key_value::loosened;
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
    /// Ends the page once this many records have been read, however few of them matched.
    pub examine: Option<u32>,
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

/// Turns a selected record into the item at a place of the page, unless it is ruled out. Returns whether it did.
type Gather<'a> = &'a mut (dyn FnMut(&mut Transaction<'_>, &Record, usize) -> Result<bool> + Send);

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
        let mut items = Vec::new();
        let mut gather = |transaction: &mut Transaction<'_>, record: &Record, place: usize| {
            items.truncate(place);
            items.extend(item(transaction, record)?);
            Ok(items.len() > place)
        };
        let (count, next) = self
            .fill_page(caller, selection, paging, &mut gather)
            .await?;
        items.truncate(count);
        let next = next.map(|position| format!("{}_{}", position.value, position.id));
        Ok(Page { items, next })
    }

    /// Returns the number of items, and where the list goes on.
    async fn fill_page(
        &self,
        caller: &Caller,
        selection: Selection,
        paging: Paging,
        gather: Gather<'_>,
    ) -> Result<(usize, Option<Position>)> {
        let wanted = paging.apply(selection)?;
        // The store would go on reading until it had enough that match.
        let (mut selection, mut allowance) = match paging.examine {
            Some(0) => return Err(Error::invalid("`examine` must be at least 1")),
            Some(most) => (loosened(&wanted), most as usize),
            None => (wanted.clone(), usize::MAX),
        };
        let (size, mut count, mut stride) = (wanted.limit, 0, wanted.limit);
        loop {
            stride = stride.min(allowance);
            // One record more tells whether the list goes on.
            selection.limit = stride + 1;
            let records = self.store().select(&selection).await?;
            let (before, mut used, mut outcome) = (count, 0, Ok(()));
            self.inspect(caller, &mut |transaction| {
                (count, used) = (before, 0);
                outcome = transaction.each(records.iter().take(stride), |transaction, record| {
                    if count < size {
                        used += 1;
                        if paging.examine.is_none() || wanted.position_of(record).is_some() {
                            count += usize::from(gather(transaction, record, count)?);
                        }
                    }
                    Ok(())
                });
            })
            .await?;
            outcome?;
            let last = records[..used].last().filter(|_| records.len() > used);
            selection.after = last.and_then(|record| record.position(selection.sort));
            allowance -= used;
            if selection.after.is_none() || count == size || allowance == 0 {
                return Ok((count, selection.after));
            }
            stride = (stride * 2).min(MAX_PAGE_SIZE as usize);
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
