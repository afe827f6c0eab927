//! Lists. A resource declares its filters once, and they serve `GET`, `POST /query` and OpenAPI.

use std::cmp::Ordering;

use axum::body::Bytes;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tabane_runtime::limits::MAX_PAGE_SIZE;
use tabane_runtime::store::Sort;
use tabane_runtime::{Page, Paging, Result, Text};

use super::wire::{Input, JSON, from_body, from_object, from_pairs, query_pairs};
use super::{Call, Description, Json, Routes, Verb, forbidden, invalid, like, only};

const DEFAULT_SIZE: u32 = 10;
const MAX_SIZE: u32 = 10_000;
/// How many rows are walked for a total that the store cannot count, or sorted in an order that the store does not keep.
const MAX_GATHERED: usize = 10_000;
const PAGING_NAMES: [&str; 8] = [
    "start",
    "size",
    "sort",
    "order",
    "after",
    "tenantId",
    "tenantIdLike",
    "withoutTenantId",
];

pub enum Order<Row> {
    Stored(Sort),
    By(fn(&Row, &Row) -> Ordering),
}

/// The orders of a list by their names. The first is the default.
pub type Sorts<Row> = Vec<(&'static str, Order<Row>)>;

/// The order of one field of the rows.
macro_rules! by {
    ($($field:ident).+) => {
        Order::By(|a: &Self::Row, b: &Self::Row| a.$($field).+.cmp(&b.$($field).+))
    };
}
pub(crate) use by;

pub trait Filter: DeserializeOwned + JsonSchema + Default + Send + Sync + 'static {
    type Row: Serialize + JsonSchema + Send + Sync;

    fn sorts(&self) -> Sorts<Self::Row>;

    /// The rows that one page of the runtime's leads to, which may be fewer or more than its limit.
    fn rows(
        &self,
        call: &Call,
        paging: Paging,
    ) -> impl Future<Output = Result<Page<Self::Row>>> + Send;

    /// Whether [`rows`](Self::rows) gives one row for each record of one query if only these filters are set.
    /// The store then counts the total.
    fn can_count(&self, _filters: &[String]) -> bool {
        false
    }

    /// Adds what is worth fetching only for the rows that are delivered.
    fn complete(&self, _: &Call, _: &mut Self::Row) -> impl Future<Output = Result> + Send {
        async { Ok(()) }
    }
}

/// Whether each of the filters is one of the names, which white space separates.
pub fn are_among(filters: &[String], names: &str) -> bool {
    filters
        .iter()
        .all(|filter| names.split_whitespace().any(|name| name == filter))
}

pub fn keep<T>(mut page: Page<T>, is_wanted: impl FnMut(&T) -> bool) -> Page<T> {
    page.items.retain(is_wanted);
    page
}

pub async fn keep_async<T, F: Future<Output = Result<Option<T>>>>(
    page: Page<T>,
    if_wanted: impl Fn(T) -> F,
) -> Result<Page<T>> {
    let page = map_async(page, if_wanted).await?;
    Ok(Page {
        items: page.items.into_iter().flatten().collect(),
        next: page.next,
    })
}

pub fn map<T, Row>(page: Page<T>, show: impl FnMut(T) -> Row) -> Page<Row> {
    Page {
        items: page.items.into_iter().map(show).collect(),
        next: page.next,
    }
}

pub async fn map_async<T, Row, F: Future<Output = Result<Row>>>(
    page: Page<T>,
    show: impl Fn(T) -> F,
) -> Result<Page<Row>> {
    let mut items = Vec::with_capacity(page.items.len());
    for item in page.items {
        items.push(show(item).await?);
    }
    Ok(Page {
        items,
        next: page.next,
    })
}

/// A whole list, as the only page.
pub fn rows_at_once<T>(rows: impl IntoIterator<Item = T>, paging: &Paging) -> Page<T> {
    let mut items: Vec<T> = rows.into_iter().collect();
    if paging.descending {
        items.reverse();
    }
    Page { items, next: None }
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Direction {
    #[default]
    Asc,
    Desc,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Window {
    /// How many rows to pass over.
    start: Option<u32>,
    /// By default 10, and at most 10,000.
    size: Option<u32>,
    #[schemars(skip)]
    sort: Option<String>,
    order: Option<Direction>,
    /// Pages by cursor, with no total: empty for the first page, and then the `next` of the page before.
    after: Option<String>,
    /// It must be the caller's own.
    tenant_id: Option<Text>,
    /// It must match the caller's own.
    tenant_id_like: Option<Text>,
    /// Only for a caller who has no tenant.
    without_tenant_id: Option<bool>,
    /// The names of the filters that were given beside it.
    #[serde(skip)]
    filters: Vec<String>,
}

impl Window {
    fn check_tenant(&self, call: &Call) -> Result {
        let own = &call.caller().tenant;
        if !like(&self.tenant_id_like, Some(own)) || !only(self.without_tenant_id, own.is_empty()) {
            return Err(forbidden("a list has only the caller's own tenant"));
        }
        call.check_tenant(self.tenant_id.as_deref())
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "{Row}List")]
struct List<Row> {
    data: Vec<Row>,
    /// Left out when paging by cursor.
    #[serde(skip_serializing_if = "Option::is_none")]
    total: Option<usize>,
    /// Counting stopped at `total`, and there may be more.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    total_is_partial: bool,
    start: usize,
    sort: &'static str,
    order: Direction,
    size: usize,
    /// When paging by cursor: where the next page starts, if there may be one.
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<String>,
}

struct Listing<F, const IN_BODY: bool>(F, Window);

impl<F: Filter, const IN_BODY: bool> Input for Listing<F, IN_BODY> {
    const TAKES_QUERY: bool = true;
    const MEDIA_TYPE: Option<&'static str> = if IN_BODY { Some(JSON) } else { None };

    async fn read(call: &Call, body: Bytes) -> Result<Self> {
        let is_paging = |name: &str| PAGING_NAMES.contains(&name);
        let (paging, filters): (Vec<_>, Vec<_>) = query_pairs(call)
            .into_iter()
            .partition(|(name, _)| is_paging(name));
        let mut given: Window = from_pairs(&paging)?;
        given.filters = filters.iter().map(|(name, _)| name.to_string()).collect();
        if !IN_BODY {
            return Ok(Self(from_pairs(&filters)?, given));
        }
        if let Some((name, _)) = filters.first() {
            return Err(invalid(format!("the filter `{name}` belongs in the body")));
        }
        // Generated clients send every filter that they know, and a null one asks for nothing.
        let fields = from_body::<Map<String, Value>>(&body)?
            .into_iter()
            .filter(|(_, value)| !value.is_null());
        let (paging, filters): (Map<_, _>, Map<_, _>) =
            fields.partition(|(name, _)| is_paging(name));
        let own: Window = from_object(paging)?;
        own.check_tenant(call)?;
        let window = Window {
            start: own.start.or(given.start),
            size: own.size.or(given.size),
            sort: own.sort.or(given.sort),
            order: own.order.or(given.order),
            after: own.after.or(given.after),
            filters: filters.keys().cloned().collect(),
            ..given
        };
        Ok(Self(from_object(filters)?, window))
    }

    fn describe(description: &mut Description<'_>) {
        let sorts: Vec<_> = F::default().sorts().iter().map(|(name, _)| *name).collect();
        let sort = json!({ "type": "string", "enum": sorts, "default": sorts.first() });
        description.parameter(
            utoipa::openapi::path::ParameterIn::Query,
            "sort",
            false,
            sort,
        );
        description.query::<Window>();
        if IN_BODY {
            let schema = description.schema::<F>();
            description.body(JSON, schema);
        } else {
            description.query::<F>();
        }
    }
}

impl Routes {
    pub fn list<F: Filter>(&mut self, path: &str, summary: &str) {
        self.add(
            Verb::Get,
            path,
            summary,
            |call, Listing::<F, false>(filter, window)| answer(call, filter, window),
        );
    }

    /// A list that can also be asked for below `/query`, with its filters in the body.
    pub fn searchable<F: Filter>(&mut self, path: &str, summary: &str) {
        self.list::<F>(path, summary);
        let path = format!("/query/{}", path.rsplit('/').next().unwrap_or_default());
        self.add(
            Verb::Post,
            &path,
            summary,
            |call, Listing::<F, true>(filter, window)| answer(call, filter, window),
        );
    }
}

async fn answer<F: Filter>(call: Call, filter: F, window: Window) -> Result<Json<List<F::Row>>> {
    window.check_tenant(&call)?;
    let (start, size) = (
        window.start.unwrap_or(0) as usize,
        window.size.unwrap_or(DEFAULT_SIZE).min(MAX_SIZE) as usize,
    );
    let sorts = filter.sorts();
    // A cursor needs an order that the store keeps.
    let chosen = sorts.iter().find(|(name, order)| match &window.sort {
        Some(wanted) => wanted == name,
        None => window.after.is_none() || matches!(order, Order::Stored(_)),
    });
    let (sort, order) = chosen.ok_or_else(|| {
        let names: Vec<_> = sorts.iter().map(|(name, _)| *name).collect();
        invalid(format!("`sort` must be one of {}", names.join(", ")))
    })?;
    let direction = window.order.unwrap_or_default();
    let descending = direction == Direction::Desc;
    let mut list = List {
        data: Vec::new(),
        total: None,
        total_is_partial: false,
        start,
        sort,
        order: direction,
        size,
        next: None,
    };
    let paging = |sort| Paging {
        sort,
        descending,
        limit: Some(MAX_PAGE_SIZE),
        ..Paging::default()
    };
    match (order, &window.after) {
        (Order::Stored(sort), None) => {
            let can_count = filter.can_count(&window.filters);
            list.count(&call, &filter, paging(*sort), can_count).await?
        }
        (Order::By(compare), None) => {
            list.sort(&call, &filter, paging(Sort::Created), *compare)
                .await?
        }
        (Order::Stored(sort), Some(after)) if start == 0 && size > 0 => {
            list.follow(&call, &filter, paging(*sort), after).await?
        }
        (Order::Stored(_), Some(_)) => {
            return Err(invalid(
                "`after` takes no `start`, and a `size` of at least 1",
            ));
        }
        (Order::By(_), Some(_)) => {
            return Err(invalid(format!(
                "`after` cannot be used with the order of {sort}"
            )));
        }
    }
    futures_util::future::try_join_all(list.data.chunks_mut(64).map(|rows| async {
        for row in rows {
            filter.complete(&call, row).await?;
        }
        Ok::<_, tabane_runtime::Error>(())
    }))
    .await?;
    list.size = list.data.len();
    Ok(Json(list))
}

impl<Row> List<Row> {
    async fn count<F: Filter<Row = Row>>(
        &mut self,
        call: &Call,
        filter: &F,
        mut paging: Paging,
        can_count: bool,
    ) -> Result {
        let (wanted, mut total) = (self.start..self.start + self.size, 0);
        loop {
            if can_count {
                paging.limit = Some((wanted.end - total).clamp(1, MAX_PAGE_SIZE as usize) as u32);
            }
            let page = filter.rows(call, paging.clone()).await?;
            let places = total..total + page.items.len();
            total = places.end;
            self.data.extend(
                places
                    .zip(page.items)
                    .filter(|(place, _)| wanted.contains(place))
                    .map(|(_, row)| row),
            );
            paging.after = page.next;
            if can_count && paging.after.is_some() && total >= wanted.end {
                let one = Paging {
                    limit: Some(1),
                    ..paging
                };
                let counted = call
                    .count(async |call| filter.rows(&call, one).await)
                    .await?;
                self.total = Some(total.max(counted.unwrap_or_default() as usize));
                return Ok(());
            }
            if paging.after.is_none() || total >= MAX_GATHERED.max(wanted.end + 1) {
                (self.total, self.total_is_partial) = (Some(total), paging.after.is_some());
                return Ok(());
            }
        }
    }

    async fn sort<F: Filter<Row = Row>>(
        &mut self,
        call: &Call,
        filter: &F,
        mut paging: Paging,
        compare: fn(&Row, &Row) -> Ordering,
    ) -> Result {
        let mut rows = Vec::new();
        loop {
            let page = filter.rows(call, paging.clone()).await?;
            rows.extend(page.items);
            if rows.len() > MAX_GATHERED {
                return Err(invalid(format!(
                    "at most {MAX_GATHERED} rows can be sorted by {}. Narrow the filter, or page with `after`.",
                    self.sort
                )));
            }
            paging.after = page.next;
            if paging.after.is_none() {
                break;
            }
        }
        rows.sort_by(|a, b| {
            if paging.descending {
                compare(b, a)
            } else {
                compare(a, b)
            }
        });
        self.total = Some(rows.len());
        self.data = rows.into_iter().skip(self.start).take(self.size).collect();
        Ok(())
    }

    /// A cursor is the number of rows to pass over, and the runtime's cursor from which they count.
    async fn follow<F: Filter<Row = Row>>(
        &mut self,
        call: &Call,
        filter: &F,
        mut paging: Paging,
        after: &str,
    ) -> Result {
        let cursor = if after.is_empty() { "0." } else { after }.split_once('.');
        let cursor = cursor.and_then(|(skip, from)| Some((skip.parse::<usize>().ok()?, from)));
        let (mut skip, from) =
            cursor.ok_or_else(|| invalid("`after` must be the `next` of an earlier page"))?;
        paging.after = (!from.is_empty()).then(|| from.to_owned());
        loop {
            let room = self.size - self.data.len();
            paging.limit = Some((room as u32).min(MAX_PAGE_SIZE));
            let page = filter.rows(call, paging.clone()).await?;
            let count = page.items.len();
            self.data
                .extend(page.items.into_iter().skip(skip).take(room));
            if count > skip.saturating_add(room) {
                skip += room;
                break;
            }
            (skip, paging.after) = (skip.saturating_sub(count), page.next);
            if paging.after.is_none() {
                return Ok(());
            }
            if self.data.len() == self.size {
                break;
            }
        }
        self.next = Some(format!("{skip}.{}", paging.after.unwrap_or_default()));
        Ok(())
    }
}
