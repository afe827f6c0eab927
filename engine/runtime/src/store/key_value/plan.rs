//! Answers a selection from the index.

use std::ops::Bound;

use tabane_expr::Timestamp;

use super::index::{DUE_TERM, Family, indexed_fields};
use crate::error::Result;
use crate::portable::{BoxFuture, sort_by_key};
use crate::store::{Atom, Field, Key, Position, Record, Selection, Sort, Store};

/// With up to this many candidates, sorting them beats walking a whole order and filtering it.
const FEW: usize = 1_000;

/// A stretch of one term's entries.
#[derive(Clone, Copy)]
pub struct Scan {
    pub(super) family: Family,
    pub term: u64,
    pub from: Bound<Position>,
    pub to: Bound<Position>,
    pub descending: bool,
    pub limit: usize,
}

/// A store that keeps the index entries which [`Difference`](super::Difference) gives it.
pub trait Indexed: Store {
    fn scan(&self, scan: Scan) -> BoxFuture<'_, Result<Vec<(Position, Key)>>>;

    /// The entries of scans that differ only in their terms, in any order.
    fn scan_terms(&self, scans: Vec<Scan>) -> BoxFuture<'_, Result<Vec<(Position, Key)>>> {
        Box::pin(async move {
            let mut entries = Vec::new();
            for scan in scans {
                entries.extend(self.scan(scan).await?);
            }
            Ok(entries)
        })
    }

    /// The number of entries of whole terms, if the store can tell without reading each.
    #[cfg(not(target_family = "wasm"))]
    fn count_terms(&self, _scans: Vec<Scan>) -> BoxFuture<'_, Result<Option<u64>>> {
        Box::pin(async { Ok(None) })
    }
}

impl Scan {
    pub(super) fn whole((family, term): (Family, u64), limit: usize) -> Self {
        let (from, to) = (
            Bound::Included(Position::first(i64::MIN)),
            Bound::Included(Position::last(i64::MAX)),
        );
        Self {
            family,
            term,
            from,
            to,
            descending: false,
            limit,
        }
    }

    fn is_empty(&self) -> bool {
        match (self.from, self.to) {
            (Bound::Included(from), Bound::Included(to)) => from > to,
            (
                Bound::Included(from) | Bound::Excluded(from),
                Bound::Included(to) | Bound::Excluded(to),
            ) => from >= to,
            _ => false,
        }
    }
}

/// Answers [`Store::due`].
pub async fn due(store: &dyn Indexed, limit: usize) -> Result<Vec<(Timestamp, Key)>> {
    let entries = store
        .scan(Scan::whole((Family::Due, DUE_TERM), limit))
        .await?;
    Ok(entries
        .into_iter()
        .map(|(position, key)| (Timestamp::from_millis(position.value), key))
        .collect())
}

/// The first index entries that [`Store::select`] would look at, in ascending order of creation.
pub async fn candidates(store: &dyn Indexed, selection: &Selection) -> Result<Vec<Position>> {
    let all = Family::Sorted(selection.collection, Sort::Created);
    let terms = narrowest_terms(selection).unwrap_or_else(|| terms(selection, all, None).collect());
    let scan = |term| {
        let whole = Scan::whole(term, selection.limit);
        let from = selection.after.map_or(whole.from, Bound::Excluded);
        Scan { from, ..whole }
    };
    let entries = scan_all(store, &terms, scan).await?.into_iter();
    Ok(entries
        .take(selection.limit)
        .map(|(position, _)| position)
        .collect())
}

/// Answers [`Store::select`].
pub async fn select(store: &dyn Indexed, selection: &Selection) -> Result<Vec<Record>> {
    if let Some(narrowest) = narrowest_terms(selection) {
        if selection.sort == Sort::Created {
            return walk(store, selection, &narrowest).await;
        }
        let candidates = scan_all(store, &narrowest, |term| Scan::whole(term, FEW + 1)).await?;
        if candidates.len() <= FEW {
            let keys: Vec<Key> = candidates.into_iter().map(|(_, key)| key).collect();
            return Ok(selection.arrange(
                store
                    .load(&keys)
                    .await?
                    .into_iter()
                    .flatten()
                    .map(|stored| stored.record),
            ));
        }
    }
    let family = Family::Sorted(selection.collection, selection.sort);
    walk(
        store,
        selection,
        &terms(selection, family, None).collect::<Vec<_>>(),
    )
    .await
}

pub(super) fn terms(
    selection: &Selection,
    family: Family,
    value: Option<&Atom>,
) -> impl Iterator<Item = (Family, u64)> {
    let tenant = selection.tenant.as_deref().unwrap_or_default();
    selection
        .stages
        .iter()
        .map(move |&stage| (family, family.term(tenant, stage, value)))
}

/// The terms of the condition that is likely to match the fewest records.
pub(super) fn narrowest_terms(selection: &Selection) -> Option<Vec<(Family, u64)>> {
    let by_variable = selection.variables.iter().find_map(|filter| filter.atoms());
    let by_variable = by_variable.map(|atoms| {
        atoms
            .into_iter()
            .map(|atom| (Field::Variable, atom))
            .collect()
    });
    let indexed = indexed_fields(selection.collection);
    let usable = selection
        .conditions
        .iter()
        .chain(&by_variable)
        .filter(|any| any.iter().all(|(field, _)| indexed.contains(field)));
    let narrowest = usable.min_by_key(|any| any.iter().map(|(field, _)| *field).max())?;
    let family = |field| {
        if selection.tenant.is_some() {
            Family::ByField(selection.collection, field)
        } else {
            Family::AnyTenant
        }
    };
    Some(
        narrowest
            .iter()
            .flat_map(|(field, value)| terms(selection, family(*field), Some(value)))
            .collect(),
    )
}

/// The entries of several terms, in ascending order and each record once.
pub(super) async fn scan_all(
    store: &dyn Indexed,
    terms: &[(Family, u64)],
    scan: impl Fn((Family, u64)) -> Scan,
) -> Result<Vec<(Position, Key)>> {
    let scans = terms.iter().map(|&term| scan(term));
    let mut entries = store
        .scan_terms(scans.filter(|scan| !scan.is_empty()).collect())
        .await?;
    sort_by_key(&mut entries, |(position, _)| *position);
    entries.dedup_by_key(|(position, _)| *position);
    Ok(entries)
}

/// Follows terms that are in the selection's order, until the page is full.
async fn walk(
    store: &dyn Indexed,
    selection: &Selection,
    terms: &[(Family, u64)],
) -> Result<Vec<Record>> {
    let range = selection
        .ranges
        .iter()
        .find(|(sort, _)| *sort == selection.sort);
    let range = range.map_or(i64::MIN..=i64::MAX, |(_, range)| range.clone());
    let (first, last) = (
        Position::first(*range.start()),
        Position::last(*range.end()),
    );
    let (mut found, mut after, mut limit) = (Vec::new(), selection.after, selection.limit);
    loop {
        let (mut from, mut to) = (Bound::Included(first), Bound::Included(last));
        if let Some(after) = after {
            *(if selection.descending {
                &mut to
            } else {
                &mut from
            }) = Bound::Excluded(after);
        }
        let descending = selection.descending;
        let mut entries = scan_all(store, terms, |(family, term)| Scan {
            family,
            term,
            from,
            to,
            descending,
            limit,
        })
        .await?;
        if descending {
            entries.reverse();
        }
        let is_last = entries.len() < limit;
        // Past the limit, a term that was cut short may have entries that belong in between.
        entries.truncate(limit);
        let (positions, keys): (Vec<Position>, Vec<Key>) = entries.into_iter().unzip();
        for (position, stored) in positions.iter().zip(store.load(&keys).await?) {
            found.extend(
                stored
                    .map(|stored| stored.record)
                    .filter(|record| selection.position_of(record) == Some(*position)),
            );
        }
        if is_last || found.len() >= selection.limit {
            found.truncate(selection.limit);
            return Ok(found);
        }
        (after, limit) = (positions.last().copied(), (limit * 2).min(FEW).max(limit));
    }
}
