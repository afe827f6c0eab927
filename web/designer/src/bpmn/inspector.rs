//! The form for the selected element.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::fast::FixedState;
use leptos::prelude::*;
use tabane_bpmn::File;
use tabane_bpmn::edit::{Edit, Input, Property, properties};
use web_sys::KeyboardEvent;

use super::actions::{ACTIONS, Action, PROMINENT, delete, make};
use super::controls::{Control, section};
use crate::Studio;
use crate::commands::shortcut;
use crate::document::{Key, count};
use crate::inspector::problems_at;
use crate::language::{t, translate};
use crate::widgets::{button, by_id, closest, div, dynamic, heading, icon, icon_button, nothing};

#[derive(Clone, Copy)]
struct Form {
    studio: Studio,
    key: Key,
    values: Memo<Vec<(Property, String)>>,
}

pub fn form(studio: Studio) -> AnyView {
    const SEVERAL: u64 = u64::MAX;
    let selected = Memo::new(
        move |_| match (studio.bpmn(), studio.others.read().is_empty()) {
            (Some(model), true) => vec![u64::from(model.element_key(studio.selection.get()).0)],
            _ => vec![SEVERAL],
        },
    );
    let content = move |id| match id {
        SEVERAL => {
            let title = dynamic(move || {
                heading(t!(
                    "{0} selected",
                    count(studio.others.read().len() + 1, t!("element"))
                ))
            });
            let offer = |action: &'static Action| {
                button(action.icon, translate(action.label), move || {
                    studio.focus_centre();
                    action.perform(studio)
                })
            };
            let labels = ["Copy", "Cut", "Duplicate", "Move to…"];
            let actions = ACTIONS.iter().filter(|it| labels.contains(&it.label));
            let parts = vec![
                header(studio, title, true),
                dynamic(move || crate::inspector::chosen(studio)),
                div("shortcuts", actions.map(offer).collect()),
            ];
            div("inspector", parts)
        }
        key => untrack(|| Form::new(studio, Key(key as u32)).view()),
    };
    by_id(selected, Arc::new(content))
}

fn header(studio: Studio, title: AnyView, can_delete: bool) -> AnyView {
    let mut parts = vec![
        title,
        icon_button("more", t!("Actions"), move || studio.offer_commands()),
    ];
    parts.extend(can_delete.then(|| {
        icon_button("delete", t!("Delete"), move || {
            delete(studio);
            studio.focus_centre();
        })
    }));
    div("header", parts)
}

fn shortcuts(studio: Studio) -> AnyView {
    let available = Memo::new(move |_| {
        studio.document.track();
        studio.diagram.track();
        (0..PROMINENT)
            .filter(|&index| ACTIONS[index].is_available(studio))
            .collect::<Vec<_>>()
    });
    let offer = move |action: &'static Action| {
        button(action.icon, translate(action.label), move || {
            action.perform(studio)
        })
    };
    dynamic(move || {
        div(
            "shortcuts",
            available
                .read()
                .iter()
                .map(|&index| offer(&ACTIONS[index]))
                .collect(),
        )
    })
}

impl Form {
    fn new(studio: Studio, key: Key) -> Self {
        let read = move || {
            let model = studio.bpmn()?;
            let file = File::new(model.drawn());
            let element = file.find(model.item(key)?.node.id())?;
            Some(
                properties(&file, element)
                    .map(|it| (it, it.get(&file, element)))
                    .collect(),
            )
        };
        Self {
            studio,
            key,
            values: Memo::new(move |_| read().unwrap_or_default()),
        }
    }

    fn view(self) -> AnyView {
        let (studio, key) = (self.studio, self.key);
        let kind = Memo::new(move |_| {
            studio
                .bpmn()?
                .item(key)
                .map(|it| (it.icon, it.type_name.clone()))
        });
        let title = dynamic(move || match kind.get() {
            Some((name, title)) => vec![div("glyph", vec![icon(name)]), heading(title)].into_any(),
            None => heading("BPMN file".into()),
        });
        let can_delete = kind.get().is_some_and(|(icon, _)| icon != "process");
        let mut parts = vec![
            header(studio, title, can_delete),
            problems_at(studio, key, Box::new(|_| true)),
            self.fields(""),
            shortcuts(studio),
            super::lists::view(studio, key),
        ];
        // A change of type can bring other sections.
        let sections = Memo::new(move |_| {
            let mut sections: Vec<_> = self
                .values
                .read()
                .iter()
                .map(|it| it.0.section)
                .filter(|it| !it.is_empty())
                .collect();
            sections.dedup();
            sections
        });
        parts.push(dynamic(move || {
            sections
                .get()
                .into_iter()
                .map(|it| untrack(|| self.section(it)))
                .collect::<Vec<_>>()
                .into_any()
        }));
        let on_key = move |event: KeyboardEvent| {
            let leaves = match shortcut(&event).as_str() {
                "Enter" => closest(&event, "input, textarea.line").is_some(),
                keys => keys == "Escape",
            };
            if leaves && !event.is_composing() {
                event.prevent_default();
                studio.focus_centre();
            }
        };
        view! { <div class="inspector" on:keydown=on_key>{parts}</div> }.into_any()
    }

    /// Starts open if something in it is set.
    fn section(self, name: &'static str) -> AnyView {
        let is_set = |(property, value): &(Property, String)| match property.input {
            _ if property.section != name || property.path == "@id" => false,
            Input::Flag(usual) => *value != usual.to_string(),
            _ => !value.is_empty(),
        };
        let is_open = self.values.read().iter().any(is_set);
        section(name, is_open, self.fields(name))
    }

    /// Fields come and go as other settings change, and those that stay keep the focus.
    fn fields(self, section: &'static str) -> AnyView {
        let id = |property: &Property| FixedState::default().hash_one(property.path);
        let ids = Memo::new(move |_| {
            self.values
                .read()
                .iter()
                .filter(|it| it.0.section == section)
                .map(|it| id(&it.0))
                .collect()
        });
        let field = move |wanted| {
            let property = self
                .values
                .read_untracked()
                .iter()
                .map(|it| it.0)
                .find(|it| id(it) == wanted);
            property.map_or_else(nothing, |property| self.field(property))
        };
        by_id(ids, Arc::new(field))
    }

    /// Says whether the value was taken.
    fn set(self, property: Property, value: String, is_typing: bool) -> bool {
        let (studio, model) = (self.studio, self.studio.draft().bpmn());
        let Some(item) = model.as_ref().and_then(|model| model.item(self.key)) else {
            return false;
        };
        let edit = Edit::Set {
            id: item.node.id().into(),
            path: property.path,
            value,
        };
        // A name is set when its field is left, which may be by a click on another element.
        let selection = studio.selection.get_untracked();
        let made = make(studio, &edit, is_typing.then_some(property.path));
        studio.select(selection);
        made.is_some()
    }

    fn field(self, property: Property) -> AnyView {
        let value = Memo::new(move |_| {
            let values = self.values.read();
            values
                .iter()
                .find(|it| it.0 == property)
                .map(|it| it.1.clone())
                .unwrap_or_default()
        });
        let set = move |value, is_typing| self.set(property, value, is_typing);
        Control {
            label: translate(property.label),
            input: property.input,
            is_long: property.input == Input::Lines || property.path == "script",
            value,
            set: StoredValue::new(Box::new(set)),
        }
        .view()
    }
}
