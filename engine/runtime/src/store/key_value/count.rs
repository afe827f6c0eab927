//! Counts what a selection matches, from the index alone where that is possible.

use super::index::Family;
use super::plan::{Indexed, Scan, Sweep, narrowest_terms, select, terms};
use crate::error::Result;
use crate::store::{Selection, Sort};

const RECORDS_AT_ONCE: usize = 1_000;

/// Answers [`Store::count`](crate::Store::count).
pub async fn count(store: &dyn Indexed, selection: &Selection) -> Result<u64> {
    let Some((terms, sort)) = exact_terms(selection) else {
        return count_records(store, selection).await;
    };
    let ranges = || selection.ranges.iter().map(|(_, range)| range);
    let is_disjoint = selection.conditions.iter().all(|any| any.len() == 1);
    if is_disjoint && ranges().next().is_none() {
        let scans = terms.iter().map(|&term| Scan::whole(term, usize::MAX));
        if let Some(count) = store.count_terms(scans.collect()).await? {
            return Ok(count);
        }
    }
    let first = ranges().map(|range| *range.start()).max();
    let last = ranges().map(|range| *range.end()).min();
    // A task without a due date is listed last in that order, and is in no span of time.
    let last = last.map(|last| last.min(i64::MAX - i64::from(sort == Sort::Due)));
    let mut sweep = Sweep::new(&terms, first.unwrap_or(i64::MIN), last.unwrap_or(i64::MAX));
    let mut count = 0;
    while let Some(entries) = sweep.next(store).await? {
        count += entries.len() as u64;
    }
    Ok(count)
}

/// Terms whose entries within the selection's ranges are just what it matches, and the order that they are in.
fn exact_terms(selection: &Selection) -> Option<(Vec<(Family, u64)>, Sort)> {
    let sort = selection.ranges.first().map_or(Sort::Created, |it| it.0);
    let is_plain =
        selection.variables.is_empty() && selection.ranges.iter().all(|(other, _)| *other == sort);
    let terms = match &selection.conditions[..] {
        [] if is_plain => {
            terms(selection, Family::Sorted(selection.collection, sort), None).collect()
        }
        [_] if is_plain => narrowest_terms(selection, sort)?,
        _ => return None,
    };
    Some((terms, sort))
}

async fn count_records(store: &dyn Indexed, selection: &Selection) -> Result<u64> {
    let mut selection = Selection {
        sort: Sort::Created,
        descending: false,
        after: None,
        limit: RECORDS_AT_ONCE,
        ..selection.clone()
    };
    let mut count = 0;
    loop {
        let records = select(store, &selection).await?;
        count += records.len() as u64;
        match records.get(RECORDS_AT_ONCE - 1) {
            Some(last) => selection.after = last.position(Sort::Created),
            None => return Ok(count),
        }
    }
}
