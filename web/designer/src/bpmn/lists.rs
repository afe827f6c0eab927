//! The parts of the form that are lists, such as form fields and listeners.

use leptos::prelude::*;
use tabane_bpmn::File;
use tabane_bpmn::edit::{Change, Edit, List, lists};

use super::actions::make;
use super::controls::{Control, section};
use crate::Studio;
use crate::document::Key;
use crate::language::t;
use crate::widgets::{button, div, dynamic, element, icon_button, span};

type Entries = Vec<(&'static List, Vec<Vec<String>>)>;

#[derive(Clone, Copy)]
struct Lists {
    studio: Studio,
    key: Key,
    entries: Memo<Entries>,
}

pub fn view(studio: Studio, key: Key) -> AnyView {
    let read = move || {
        let model = studio.bpmn()?;
        let element = File::new(model.drawn()).find(model.item(key)?.node.id())?;
        Some(
            lists(element)
                .into_iter()
                .map(|list| (list, list.entries(element)))
                .collect(),
        )
    };
    let all = Lists {
        studio,
        key,
        entries: Memo::new(move |_| read().unwrap_or_default()),
    };
    let shown = Memo::new(move |_| all.entries.read().iter().map(|it| it.0).collect::<Vec<_>>());
    dynamic(move || {
        shown
            .get()
            .into_iter()
            .map(|list| untrack(|| all.list(list)))
            .collect::<Vec<_>>()
            .into_any()
    })
}

impl Lists {
    fn read<T: Default>(self, list: &List, read: impl Fn(&[Vec<String>]) -> T) -> T {
        let entries = self.entries.read();
        entries
            .iter()
            .find(|it| it.0 == list)
            .map(|it| read(&it.1))
            .unwrap_or_default()
    }

    fn change(self, list: &'static List, change: Change, series: Option<&str>) -> bool {
        let id = self
            .studio
            .draft()
            .bpmn()
            .and_then(|model| Some(model.item(self.key)?.node.id().to_owned()));
        id.and_then(|id| make(self.studio, &Edit::List(id, list, change), series))
            .is_some()
    }

    fn list(self, list: &'static List) -> AnyView {
        let length = Memo::new(move |_| self.read(list, <[_]>::len));
        let focus = move |selector: &str| {
            self.studio
                .focus(&[&format!("[data-list={}] {selector}", list.name)])
        };
        let entry = move |index: usize| {
            let title = format!("{} {}", list.noun, index + 1);
            let remove = icon_button(
                "delete",
                t!("Remove {0}", title.to_lowercase()),
                move || {
                    self.change(list, Change::Remove(index), None);
                    focus("> .button");
                },
            );
            let header = div("header", vec![span("caption", title.clone()), remove]);
            let cells = (0..list.columns.len()).map(|column| self.cell(list, index, column));
            element(
                "fieldset",
                "entry",
                Some(title),
                [header].into_iter().chain(cells).collect(),
            )
        };
        let entries = dynamic(move || {
            (0..length.get())
                .map(|index| untrack(|| entry(index)))
                .collect::<Vec<_>>()
                .into_any()
        });
        let add = button("plus", t!("Add {0}", list.noun.to_lowercase()), move || {
            self.change(list, Change::Append, None);
            focus("fieldset:last-of-type :is(textarea, select)");
        });
        let content =
            view! { <div class="collection" data-list=list.name>{vec![entries, add]}</div> };
        section(list.title, length.get() > 0, content.into_any())
    }

    fn cell(self, list: &'static List, entry: usize, column: usize) -> AnyView {
        let (label, attribute, input) = list.columns[column];
        let value = Memo::new(move |_| {
            self.read(list, |entries| {
                entries
                    .get(entry)
                    .map(|it| it[column].clone())
                    .unwrap_or_default()
            })
        });
        let series = format!("{}/{entry}/{attribute}", list.name);
        let set = move |value, is_typing: bool| {
            self.change(
                list,
                Change::Set {
                    entry,
                    attribute,
                    value,
                },
                is_typing.then_some(&series),
            )
        };
        Control {
            label,
            input,
            is_long: false,
            value,
            set: StoredValue::new(Box::new(set)),
        }
        .view()
    }
}
