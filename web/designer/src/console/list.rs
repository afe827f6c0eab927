//! Lists, a page at a time. The address holds the cursors, and nothing is counted, so length costs nothing.

use std::sync::Arc;

use leptos::prelude::*;
use tabane_runtime::{Page, Paging};

use super::backend::{Answer, NamedQuery};
use super::controls::{anew, live_link};
use super::{Console, Live, states};
use crate::language::t;
use crate::widgets::{by_id, dynamic, element, nothing, span};

/// The parameter with the cursors of the pages so far. The last is that of the page that is shown.
pub const CURSORS: &str = "after";
const SEPARATOR: &str = "~";
/// Going back further than this leads to the first page.
const MOST_CURSORS: usize = 20;
const PAGE_SIZE: u32 = 25;
/// The records that one request reads. A search that no index serves takes many, and shows its finds as it goes.
const STRETCH: u32 = 2_000;

pub type Render<T> = Arc<dyn Fn(&T) -> AnyView + Send + Sync>;

pub struct Column<T> {
    title: &'static str,
    /// `amount` aligns it to the right, `controls` is for buttons, and `minor` leaves it out on a phone.
    class: &'static str,
    cell: Render<T>,
}

/// A link of the class `whole` in a cell makes its whole row one.
pub fn column<T>(
    title: &'static str,
    class: &'static str,
    cell: impl Fn(&T) -> AnyView + Send + Sync + 'static,
) -> Column<T> {
    let cell = Arc::new(cell);
    Column { title, class, cell }
}

/// On a phone, each cell is shown with its column's title.
pub fn cell(title: &str, class: &'static str, content: AnyView) -> AnyView {
    view! { <td class=class data-title=title.to_owned()>{content}</td> }.into_any()
}

/// Each title comes with the class of its column.
pub fn table(label: &str, titles: Signal<Vec<(String, &'static str)>>, rows: AnyView) -> AnyView {
    let title = |(title, class)| element("th", class, None, vec![span("", title)]);
    let titles = dynamic(move || {
        element(
            "tr",
            "",
            None,
            titles.get().into_iter().map(title).collect(),
        )
    });
    let parts = vec![
        element("thead", "", None, vec![titles]),
        element("tbody", "", None, vec![rows]),
    ];
    element("table", "grid", Some(label.into()), parts)
}

/// A view for each item. One that has not changed keeps its elements, and so the focus.
pub fn each<T: Clone + PartialEq + Send + Sync + 'static>(
    items: impl Fn() -> Vec<T> + Send + Sync + 'static,
    render: impl Fn(&T) -> AnyView + Send + Sync + 'static,
) -> AnyView {
    let (shown, last_id) = (
        StoredValue::new(Vec::<(u64, T)>::new()),
        StoredValue::new(0),
    );
    let ids = Memo::new(move |_| {
        let mut old = std::mem::take(&mut *shown.write_value());
        let number = |item: T| match old.iter().position(|(_, known)| *known == item) {
            Some(place) => old.remove(place),
            None => {
                last_id.update_value(|id| *id += 1);
                (last_id.get_value(), item)
            }
        };
        shown.set_value(items().into_iter().map(number).collect());
        shown.read_value().iter().map(|(id, _)| *id).collect()
    });
    let render = move |id| {
        let item = (shown.read_value().iter().find(|(known, _)| *known == id)).cloned();
        item.map_or_else(nothing, |(_, item)| untrack(|| render(&item)))
    };
    by_id(ids, Arc::new(render))
}

pub struct List<T: 'static> {
    console: Console,
    pub page: Live<Page<T>>,
    /// The page has only what has been found so far.
    is_searching: Signal<bool>,
}

impl Console {
    /// The live page of a query that the address names. Its signals are tracked, as with [`Self::live`].
    pub fn paged<Q>(self, query: impl Fn() -> (Q, Paging) + 'static) -> List<Q::Item>
    where
        Q: NamedQuery<Item: Clone + PartialEq + Sync> + 'static,
    {
        let cursors = self.parameter(CURSORS);
        let (turn, answered) = (StoredValue::new(0_u64), StoredValue::new(String::new()));
        let is_searching = RwSignal::new(false);
        let page = self.live_in_steps(move |live| {
            let (query, mut paging) = query();
            let cursors = cursors.get();
            let last = cursors.rsplit(SEPARATOR).next();
            paging.after = last.filter(|it| !it.is_empty()).map(str::to_owned);
            paging.examine = Some(STRETCH);
            let size = paging.limit.unwrap_or(PAGE_SIZE);
            let question = serde_json::to_string(&(&query, &paging)).unwrap_or_default();
            turn.update_value(|turn| *turn += 1);
            let own = Some(turn.get_value());
            async move {
                let mut items = Vec::new();
                loop {
                    paging.limit = Some(size - items.len() as u32);
                    let page = self.list(&query, paging.clone()).await;
                    let is_current = turn.try_get_value() == own;
                    // A page that is only being refreshed stays as it is until the end.
                    let is_new = is_current && *answered.read_value() != question;
                    let next = page.map(|page| {
                        items.extend(page.items);
                        page.next
                    });
                    let goes_on = matches!(next, Ok(Some(_))) && items.len() < size as usize;
                    if is_current {
                        is_searching.set(goes_on && is_new);
                    }
                    if !(goes_on && is_current) {
                        if is_current {
                            answered.set_value(question);
                        }
                        return next.map(|next| Page { items, next });
                    }
                    if is_new {
                        answered.set_value(String::new());
                        let items = items.clone();
                        live.show(Ok(Page { items, next: None }));
                    }
                    paging.after = next?;
                }
            }
        });
        List {
            console: self,
            page,
            is_searching: is_searching.into(),
        }
    }

    /// A live list that has no pages.
    pub fn listed<T, F>(self, ask: impl Fn() -> F + 'static) -> List<T>
    where
        T: PartialEq + Send + Sync + 'static,
        F: Future<Output = Answer<Vec<T>>> + 'static,
    {
        let page = self.live(move || {
            let items = ask();
            async move { items.await.map(|items| Page { items, next: None }) }
        });
        List {
            console: self,
            page,
            is_searching: false.into(),
        }
    }

    fn pager(self, next: Option<String>) -> AnyView {
        let so_far = self.parameter(CURSORS).get();
        let cursors: Vec<&str> = so_far
            .split(SEPARATOR)
            .filter(|it| !it.is_empty())
            .collect();
        let to = |words: &str, cursors: &[&str]| {
            let cursors = cursors[cursors.len().saturating_sub(MOST_CURSORS)..].join(SEPARATOR);
            let address = Signal::derive(move || self.address.get().with(CURSORS, &cursors));
            live_link(
                "button",
                address,
                false.into(),
                vec![span("", words.into())],
            )
        };
        let mut links = Vec::new();
        links.extend((cursors.len() > 1).then(|| to(t!("First page"), &[])));
        links.extend((cursors.split_last()).map(|(_, earlier)| to(t!("Previous"), earlier)));
        links.extend(next.map(|next| to(t!("Next"), &[&cursors[..], &[&next]].concat())));
        match links.is_empty() {
            true => nothing(),
            false => element("nav", "pager", Some(t!("Pages").into()), links),
        }
    }
}

impl<T: Clone + PartialEq + Send + Sync> List<T> {
    /// Each row is an `li`.
    pub fn rows(
        self,
        label: &'static str,
        row: impl Fn(&T) -> AnyView + Send + Sync + 'static,
        empty: impl Fn() -> AnyView + Send + Sync + 'static,
    ) -> AnyView {
        let frame = move |rows| element("ul", "listing", Some(label.into()), vec![rows]);
        self.view(Arc::new(frame), Arc::new(row), Arc::new(empty))
    }

    pub fn table(
        self,
        label: &'static str,
        columns: Vec<Column<T>>,
        empty: impl Fn() -> AnyView + Send + Sync + 'static,
    ) -> AnyView {
        let titles: Vec<_> = (columns.iter().map(|it| (it.title.to_owned(), it.class))).collect();
        let row = move |item: &T| {
            let cells = columns
                .iter()
                .map(|it| cell(it.title, it.class, (it.cell)(item)));
            element("tr", "", None, cells.collect())
        };
        let frame = move |rows| table(label, titles.clone().into(), rows);
        self.view(Arc::new(frame), Arc::new(row), Arc::new(empty))
    }

    fn view(
        self,
        frame: Arc<dyn Fn(AnyView) -> AnyView + Send + Sync>,
        row: Render<T>,
        empty: Arc<dyn Fn() -> AnyView + Send + Sync>,
    ) -> AnyView {
        let (console, page, is_searching) = (self.console, self.page, self.is_searching);
        let is_searching = Memo::new(move |_| is_searching.get());
        let items = move || {
            page.get()
                .map(|page| page.items.clone())
                .unwrap_or_default()
        };
        let is_empty = Memo::new(move |_| page.get().is_none_or(|page| page.items.is_empty()));
        let next = Memo::new(move |_| page.get().and_then(|page| page.next.clone()));
        page.view_once(move |_| {
            let (frame, row, empty) = (frame.clone(), row.clone(), empty.clone());
            let content = anew(is_empty, move |&is_empty| {
                let (row, empty) = (row.clone(), empty.clone());
                match is_empty {
                    true => dynamic(move || match is_searching.get() {
                        true => nothing(),
                        false => empty(),
                    }),
                    false => frame(each(items, move |item| row(item))),
                }
            });
            let end = dynamic(move || match is_searching.get() {
                true => states::searching(),
                false => console.pager(next.get()),
            });
            vec![content, end].into_any()
        })
    }
}
