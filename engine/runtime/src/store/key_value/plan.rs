//! Answers a selection from the index.

use std::ops::Bound;

use tabane_expr::Timestamp;

use super::index::{DUE_TERM, Family, indexed_fields};
use crate::error::Result;
use crate::portable::{BoxFuture, sort_by_key};
use crate::store::{Atom, Field, Key, Position, Record, Selection, Sort, Store};

/// With up to this many candidates, sorting them beats walking a whole order and filtering it.
const FEW: usize = 1_000;
const ENTRIES_AT_ONCE: usize = 8_192;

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
    let terms = narrowest_terms(selection, Sort::Created)
        .unwrap_or_else(|| terms(selection, all, None).collect());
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
    let sort = selection.sort;
    let in_order = narrowest(selection, sort);
    let other = narrowest(selection, Sort::Created).filter(|it| Some(it) != in_order.as_ref());
    if let Some(other) = other {
        let terms = condition_terms(selection, &other, Sort::Created);
        let candidates = scan_all(store, &terms, |term| Scan::whole(term, FEW + 1)).await?;
        if candidates.len() <= FEW {
            let keys: Vec<Key> = candidates.into_iter().map(|(_, key)| key).collect();
            let found = store.load(&keys).await?.into_iter().flatten();
            return Ok(selection.arrange(found.map(|stored| stored.record)));
        }
    }
    let terms = match in_order {
        Some(condition) => condition_terms(selection, &condition, sort),
        None => terms(selection, Family::Sorted(selection.collection, sort), None).collect(),
    };
    walk(store, selection, &terms).await
}

/// The selection without the filters that no index serves, so that a page of it takes few reads.
pub(crate) fn loosened(selection: &Selection) -> Selection {
    let indexed = indexed_fields(selection.collection, Sort::Created, selection.stages);
    let mut loose = selection.clone();
    loose.conditions.retain(|any| is_among(any, indexed));
    loose.variables.retain(|filter| filter.atoms().is_some());
    loose.ranges.retain(|(sort, _)| *sort == selection.sort);
    loose
}

fn is_among(condition: &[(Field, Atom)], fields: &[Field]) -> bool {
    condition.iter().all(|(field, _)| fields.contains(field))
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

/// Of the conditions that are indexed in an order, the one that is likely to match the fewest records.
fn narrowest(selection: &Selection, sort: Sort) -> Option<Vec<(Field, Atom)>> {
    let by_variable = selection.variables.iter().find_map(|filter| filter.atoms());
    let by_variable = by_variable.map(|atoms| {
        atoms
            .into_iter()
            .map(|atom| (Field::Variable, atom))
            .collect()
    });
    let indexed = indexed_fields(selection.collection, sort, selection.stages);
    let usable = (selection.conditions.iter().chain(&by_variable))
        .filter(|condition| is_among(condition, indexed));
    let narrowest = usable.min_by_key(|any| any.iter().map(|(field, _)| *field).max());
    narrowest.cloned()
}

fn condition_terms(
    selection: &Selection,
    condition: &[(Field, Atom)],
    sort: Sort,
) -> Vec<(Family, u64)> {
    let family = |field| match selection.tenant {
        Some(_) => Family::ByField(selection.collection, field, sort),
        None => Family::AnyTenant,
    };
    (condition.iter())
        .flat_map(|(field, value)| terms(selection, family(*field), Some(value)))
        .collect()
}

pub(super) fn narrowest_terms(selection: &Selection, sort: Sort) -> Option<Vec<(Family, u64)>> {
    narrowest(selection, sort).map(|condition| condition_terms(selection, &condition, sort))
}

/// Hands over all entries of some terms between two values, some thousands at a time, in ascending order.
pub(super) struct Sweep<'a> {
    terms: &'a [(Family, u64)],
    /// None once it has come to the end.
    from: Option<Bound<Position>>,
    to: Bound<Position>,
}

impl<'a> Sweep<'a> {
    pub fn new(terms: &'a [(Family, u64)], first: i64, last: i64) -> Self {
        Self {
            terms,
            from: Some(Bound::Included(Position::first(first))),
            to: Bound::Included(Position::last(last)),
        }
    }

    pub async fn next(&mut self, store: &dyn Indexed) -> Result<Option<Vec<(Position, Key)>>> {
        let (Some(from), to) = (self.from, self.to) else {
            return Ok(None);
        };
        let scan = |term| Scan {
            from,
            to,
            ..Scan::whole(term, ENTRIES_AT_ONCE)
        };
        let mut entries = scan_all(store, self.terms, scan).await?;
        entries.truncate(ENTRIES_AT_ONCE);
        let last = entries.get(ENTRIES_AT_ONCE - 1);
        self.from = last.map(|(position, _)| Bound::Excluded(*position));
        Ok(Some(entries))
    }
}

/// The entries of several terms, in ascending order and each record once.
async fn scan_all(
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
