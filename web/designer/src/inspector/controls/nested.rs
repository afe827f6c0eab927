//! The controls that hold other controls.

use std::mem::discriminant;

use leptos::prelude::*;
use serde_json::Value;

use super::Control;
use crate::Studio;
use crate::document::{Key, Role, parse};
use crate::inspector::fields::{Field, Fields, Format};
use crate::inspector::{problems_at, selector};
use crate::language::{t, translate};
use crate::widgets::{button, div, dynamic, icon_button, nothing, span};

/// Adds an item to the list at a pointer, and gives the item's pointer.
pub fn push(studio: Studio, key: Key, pointer: &str, template: &str) -> String {
    let document = studio.current();
    let mut items = document[key]
        .fields
        .pointer(pointer)
        .and_then(Value::as_array)
        .cloned()
        .unwrap_or_default();
    let added = format!("{pointer}/{}", items.len());
    items.push(parse(template));
    studio.edit(document.set(key, &[(pointer, items.into())]));
    added
}

impl Control {
    pub(super) fn optional(self, template: &'static str, fields: Fields) -> AnyView {
        let is_on = Memo::new(move |_| !self.value.read().is_null());
        let inner = move || match is_on.get() {
            true => div(
                "nested",
                self.children(fields, &self.pointer.get_value(), &self.context.get_value()),
            ),
            false => nothing(),
        };
        div(
            "optional",
            vec![
                self.checkbox(false, move |on| {
                    self.write(if on { parse(template) } else { Value::Null })
                }),
                dynamic(inner),
            ],
        )
    }

    /// Without a path, the forms are sets of the holder's own fields. With one, they are types of its value.
    pub(super) fn one_of(self, forms: &'static [(&'static str, &'static str, Fields)]) -> AnyView {
        let is_inline = self.field.path.is_empty();
        let keys = |template: &str| -> Vec<String> {
            parse(template)
                .as_object()
                .into_iter()
                .flat_map(|form| form.keys().cloned())
                .collect()
        };
        let chosen = Memo::new(move |_| {
            let value = self.value.read();
            let fits = |template: &str| match is_inline {
                true => keys(template).iter().any(|key| !value[key].is_null()),
                false => discriminant(&parse(template)) == discriminant(&*value),
            };
            forms
                .iter()
                .position(|(_, template, _)| fits(template))
                .unwrap_or(0)
        });
        let choose = move |index: usize| {
            let form = parse(forms[index].1);
            if !is_inline {
                return self.write(form);
            }
            let pointers: Vec<String> = forms
                .iter()
                .flat_map(|(_, template, _)| keys(template))
                .map(|key| format!("/{key}"))
                .collect();
            let fields: Vec<_> = pointers
                .iter()
                .map(|pointer| (pointer.as_str(), form[&pointer[1..]].clone()))
                .collect();
            self.set(&fields, false)
                .unwrap_or_else(|reason| self.studio.tell(reason));
        };
        let shown = Memo::new(move |_| {
            (
                forms
                    .iter()
                    .map(|(label, ..)| translate(label).into())
                    .collect(),
                chosen.get(),
            )
        });
        let context = if is_inline {
            ""
        } else {
            translate(self.field.label)
        };
        let inner = move || {
            div(
                "nested",
                self.children(forms[chosen.get()].2, &self.pointer.get_value(), context),
            )
        };
        div(
            "optional",
            vec![self.select(shown, Box::new(choose)), dynamic(inner)],
        )
    }

    /// A heading, the items, and a button that adds one.
    pub fn collection(
        self,
        item: Box<dyn Fn(usize) -> AnyView + Send + Sync>,
        add: AnyView,
    ) -> AnyView {
        let length = Memo::new(move |_| {
            self.value.with(|value| {
                value
                    .as_array()
                    .map(Vec::len)
                    .or(value.as_object().map(|map| map.len()))
                    .unwrap_or(0)
            })
        });
        let items = dynamic(move || {
            let length = length.get();
            untrack(|| div("items", (0..length).map(&item).collect()))
        });
        let parts = vec![
            span("caption", translate(self.field.label).into()),
            self.problems(),
            items,
            add,
        ];
        view! { <div class="collection" data-field=self.place()>{parts}</div> }.into_any()
    }

    /// The buttons that move an item of a list up, and remove it.
    pub(super) fn item_buttons(self, index: usize, name: &str) -> Vec<AnyView> {
        let change = move |edit: fn(&mut Vec<Value>, usize)| {
            let mut items = self
                .value
                .read_untracked()
                .as_array()
                .cloned()
                .unwrap_or_default();
            edit(&mut items, index);
            self.write(items.into());
        };
        let up = (index > 0).then(|| {
            icon_button("up", t!("Move {0} up", name), move || {
                change(|items, index| items.swap(index - 1, index))
            })
        });
        let remove = icon_button("close", t!("Remove {0}", name), move || {
            change(|items, index| _ = items.remove(index));
            // The button goes with its item, and the keyboard must not lose its place.
            self.studio
                .focus(&[&format!("[data-field=\"{}\"] > .button", self.place())]);
        });
        up.into_iter().chain([remove]).collect()
    }

    pub(super) fn list(
        self,
        noun: &'static str,
        template: &'static str,
        fields: Fields,
    ) -> AnyView {
        let item = move |index: usize| {
            let (pointer, context) = (
                format!("{}/{index}", self.pointer.read_value()),
                format!("{noun} {}", index + 1),
            );
            let mut header = vec![span("caption", context.clone())];
            header.extend(self.item_buttons(index, &context.to_lowercase()));
            div(
                "item",
                [div("header", header)]
                    .into_iter()
                    .chain(self.children(fields, &pointer, &context))
                    .collect(),
            )
        };
        let add = button("plus", t!("Add {0}", noun.to_lowercase()), move || {
            let added = push(self.studio, self.key, &self.pointer.get_value(), template);
            self.studio
                .focus(&[&selector(self.key, &format!("{added}{}", fields[0].path))]);
        });
        self.collection(Box::new(item), add)
    }

    pub(super) fn map(self) -> AnyView {
        let entries = move || {
            self.value
                .read_untracked()
                .as_object()
                .cloned()
                .unwrap_or_default()
        };
        let entry = move |index: usize| {
            let context = t!("{0} field {1}", self.context.read_value(), index + 1);
            // Side 0 is the name, and side 1 the expression.
            let side = |side: usize, label: &'static str| {
                let shown = Memo::new(move |_| {
                    let pair = self.value.with(|map| {
                        map.as_object()?
                            .iter()
                            .nth(index)
                            .map(|(name, value)| [name.as_str().into(), value.clone()])
                    });
                    pair.map_or(Value::Null, |pair| pair[side].clone())
                });
                let store = move |typed: Value| {
                    let mut pairs: Vec<(String, Value)> = entries().into_iter().collect();
                    match typed {
                        Value::String(name)
                            if side == 0
                                && name != pairs[index].0
                                && entries().contains_key(&name) =>
                        {
                            return Err(t!("Another field has this name.").into());
                        }
                        Value::String(name) if side == 0 => pairs[index].0 = name,
                        expression => pairs[index].1 = expression,
                    }
                    self.write_typed(Value::Object(pairs.into_iter().collect()))
                };
                let field = Field {
                    label,
                    ..self.field.required()
                };
                Control {
                    field,
                    role: if side == 0 {
                        Role::Plain
                    } else {
                        Role::Expression
                    },
                    context: StoredValue::new(context.clone()),
                    ..self
                }
                .typed(Format::Code, Box::new(store), shown)
            };
            let remove = icon_button(
                "close",
                t!("Remove {0}", context.to_lowercase()),
                move || {
                    self.write(Value::Object(
                        entries()
                            .into_iter()
                            .enumerate()
                            .filter(|(at, _)| *at != index)
                            .map(|(_, entry)| entry)
                            .collect(),
                    ));
                },
            );
            div(
                "item",
                vec![
                    div(
                        "header",
                        vec![span("caption", t!("Field {0}", index + 1)), remove],
                    ),
                    side(0, t!("Name")),
                    side(1, t!("Value")),
                ],
            )
        };
        let add = button(
            "plus",
            t!("Add {0} field", self.context.read_value().to_lowercase()),
            move || {
                let mut map = entries();
                let name = (1..)
                    .map(|number| format!("field{number}"))
                    .find(|name| !map.contains_key(name));
                map.insert(name.unwrap_or_default(), "".into());
                self.write(map.into());
            },
        );
        let below = format!("{}/", self.pointer.read_value());
        div(
            "optional",
            vec![
                self.collection(Box::new(entry), add),
                problems_at(
                    self.studio,
                    self.key,
                    Box::new(move |at| at.starts_with(&below)),
                ),
            ],
        )
    }
}
