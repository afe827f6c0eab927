//! The fields of the selected node. [`fields`] says which there are, and [`controls`] draws them.

pub mod completion;
pub mod controls;
pub mod fields;
#[cfg(test)]
mod tests;
pub(crate) mod text;

use std::sync::Arc;

use leptos::prelude::*;
use web_sys::KeyboardEvent;

use crate::document::{Key, Kind, Node, Slot, count};
use crate::language::{t, translate};
use crate::notation::View;
use crate::widgets::{
    button, by_id, closest, deferred, div, dynamic, heading, icon, icon_button, nothing, prose,
    span,
};
use crate::{Studio, commands, problems};
use controls::control;
use fields::Field;

/// Finds the control of the field at a JSON pointer.
pub(crate) fn selector(key: Key, pointer: &str) -> String {
    format!(
        "[data-field=\"{}{pointer}\"] :is(input, textarea, select)",
        key.0
    )
}

pub(crate) fn add_variable(studio: Studio, scope: Key) {
    let added = controls::push(studio, scope, "/variables", fields::NEW_VARIABLE);
    studio.inspect(scope, &format!("{added}/name"));
}

/// The type of a variable or a form field, such as "Yes or no".
pub(crate) fn type_in_words(settings: &serde_json::Value) -> &'static str {
    let found = fields::TYPES
        .iter()
        .find(|(name, _)| settings["type"] == *name);
    translate(found.unwrap_or(&fields::TYPES[0]).1)
}

pub fn panel(studio: Studio) -> AnyView {
    studio.by_notation(View::Inspector, Box::new(move || for_blocks(studio)))
}

fn for_blocks(studio: Studio) -> AnyView {
    const SEVERAL: u64 = u64::MAX;
    let has_xml = Memo::new(move |_| studio.shown().xml_tools().is_some());
    // A node has other fields once its process has XML.
    let selected = Memo::new(move |_| match studio.others.read().is_empty() {
        true => vec![u64::from(has_xml.get()) << 32 | u64::from(studio.selection.get().0)],
        false => vec![SEVERAL],
    });
    let content = move |id| match id {
        SEVERAL => dynamic(move || several(studio)),
        key => untrack(|| form(studio, Key(key as u32))),
    };
    by_id(selected, Arc::new(content))
}

/// The first of the selected nodes. It tracks the selection.
pub(crate) fn chosen(studio: Studio) -> AnyView {
    studio.others.track();
    studio.selection.track();
    let (document, keys) = (studio.shown(), studio.selected());
    let nodes = keys.iter().filter_map(|key| document.get(*key)).take(20);
    let row = |node| {
        let parts = vec![
            icon(document.kind_of(node).0),
            span("", document.title(node)),
        ];
        div("chosen", parts)
    };
    div("items", nodes.map(row).collect())
}

/// What can be done to several steps at once.
fn several(studio: Studio) -> AnyView {
    let (document, keys) = (studio.shown(), studio.selected());
    let commands = commands::available(&document, &keys)
        .into_iter()
        .filter(|command| command.icon != "select");
    let buttons = commands.map(|command| {
        button(command.icon, translate(command.label), move || {
            studio.focus_centre();
            (command.run)(studio, studio.selected()[0])
        })
    });
    let title = heading(t!("{0} selected", count(keys.len(), t!("step"))));
    div(
        "inspector",
        vec![title, chosen(studio), div("shortcuts", buttons.collect())],
    )
}

fn form(studio: Studio, key: Key) -> AnyView {
    let document = studio.current();
    let Some(node) = document.get(key) else {
        return nothing();
    };
    let (kind, about) = (node.kind, node.kind.about());
    let mut header = vec![
        div("glyph", vec![icon(node.icon())]),
        view! { <h2>{translate(about.label)}</h2> }.into_any(),
        icon_button("more", t!("Actions"), move || studio.offer_commands()),
    ];
    header.extend((kind != Kind::Process).then(|| {
        icon_button("delete", t!("Delete"), move || {
            studio.delete();
            studio.focus_centre();
        })
    }));
    let is_general = move |at: &str| {
        matches!(at, "" | "/timer")
            || at == "/xml" && kind == Kind::Process
            || kind.slots().any(|slot| slot.field() == &at[1..])
    };
    let mut parts = vec![
        div("header", header),
        span("purpose", translate(about.purpose).into()),
        problems_at(studio, key, Box::new(is_general)),
    ];
    let (fields, class) = match document.xml_tools() {
        Some(xml) => (xml.fields(node), "inspector xml"),
        None => (fields::of(node).copied().collect(), "inspector"),
    };
    let (advanced, mut essential): (Vec<Field>, Vec<_>) =
        fields.into_iter().partition(|field| field.advanced);
    let draw = move |field: &Field| control(studio, key, *field, "", "");
    parts.extend((!essential.is_empty()).then(|| draw(&essential.remove(0))));
    let node = node.clone();
    let rest = move || {
        let mut parts: Vec<_> = essential.iter().map(draw).collect();
        parts.extend([
            cases(studio, key),
            connections(studio, key),
            shortcuts(studio, key),
        ]);
        parts
            .extend((!advanced.is_empty()).then(|| more_settings(studio, &node, advanced.clone())));
        parts.into_any()
    };
    // In a large process, the frame that adds a step has time for its name alone.
    let is_being_named = studio.naming.try_update_value(Option::take) == Some(Some(key));
    parts.push(if is_being_named && document.is_large() {
        deferred(rest)
    } else {
        rest()
    });
    let on_key = move |event: KeyboardEvent| {
        let leaves = match commands::shortcut(&event).as_str() {
            "Shift+Enter" if closest(&event, "input").is_some() && !event.is_composing() => {
                event.prevent_default();
                // The palette gives the focus back to where it was.
                studio.find(".canvas").map(|canvas| canvas.focus());
                return studio.add_next();
            }
            "Enter" => closest(&event, "input, textarea.code").is_some(),
            keys => keys == "Escape",
        };
        if leaves && !event.is_composing() {
            event.prevent_default();
            studio.focus_centre();
        }
    };
    view! { <div class=class on:keydown=on_key>{parts}</div> }.into_any()
}

/// Starts open if a setting differs from its default. Its controls are made only once they are needed.
fn more_settings(studio: Studio, node: &Node, fields: Vec<Field>) -> AnyView {
    let key = node.key;
    let is_open = fields
        .iter()
        .any(|field| field.path != "/id" && node.fields.pointer(field.path).is_some());
    let was_opened = RwSignal::new(is_open);
    let is_needed = Memo::new(move |was_needed| {
        was_needed == Some(&true)
            || was_opened.get()
            || studio
                .problems
                .read()
                .list
                .iter()
                .any(|problem| problem.key == key)
    });
    let controls = dynamic(move || {
        let shown = if is_needed.get() { &fields[..] } else { &[] };
        untrack(|| {
            div(
                "advanced",
                shown
                    .iter()
                    .map(|field| control(studio, key, *field, "", ""))
                    .collect(),
            )
        })
    });
    view! {
        <details open=is_open on:toggle=move |_| was_opened.set(true)>
            <summary>{t!("More settings")}</summary>
            {controls}
        </details>
    }
    .into_any()
}

/// The problems of a node at the JSON pointers that pass a test.
pub(crate) fn problems_at(
    studio: Studio,
    key: Key,
    is_here: Box<dyn Fn(&str) -> bool + Send + Sync>,
) -> AnyView {
    let here = Memo::new(move |_| {
        let problems = studio.problems.read();
        problems
            .list
            .iter()
            .filter(|problem| problem.key == key && is_here(&problem.pointer))
            .cloned()
            .collect::<Vec<_>>()
    });
    dynamic(move || {
        here.read()
            .iter()
            .map(|problem| problems::explain(studio, problem, prose(&problem.text)))
            .collect::<Vec<_>>()
            .into_any()
    })
}

/// The conditions of a switch, side by side with its name.
fn cases(studio: Studio, key: Key) -> AnyView {
    let cases = Memo::new(move |_| {
        studio.read(key, |_, node| {
            node.children_in(Slot::Cases)
                .map(|case| case.key)
                .collect::<Vec<_>>()
        })
    });
    let condition = move |(index, case): (usize, Key)| {
        let context = t!("Case {0}", index + 1);
        div(
            "item",
            vec![
                div("header", vec![span("caption", context.clone())]),
                control(studio, case, fields::CASE_CONDITION, "", &context),
            ],
        )
    };
    dynamic(move || {
        let cases = cases.get();
        untrack(|| {
            div(
                "items",
                cases.into_iter().enumerate().map(condition).collect(),
            )
        })
    })
}

/// Buttons that lead to the links and edges of a node.
fn connections(studio: Studio, key: Key) -> AnyView {
    let listed = Memo::new(move |_| {
        studio.read(key, |document, node| {
            document
                .connections(node)
                .map(|other| (other.key, document.title(other)))
                .collect::<Vec<_>>()
        })
    });
    dynamic(move || {
        let buttons: Vec<_> = listed
            .get()
            .into_iter()
            .map(|(other, title)| button("link", title, move || studio.inspect(other, "/when")))
            .collect();
        if buttons.is_empty() {
            nothing()
        } else {
            div(
                "collection connections",
                vec![
                    span("caption", t!("Connections").into()),
                    buttons.into_any(),
                ],
            )
        }
    })
}

fn shortcuts(studio: Studio, key: Key) -> AnyView {
    let available = move || {
        studio
            .read(key, |document, _| commands::available(document, &[key]))
            .into_iter()
            .filter(|command| command.prominent)
    };
    let labels = Memo::new(move |_| available().map(|command| command.label).collect::<Vec<_>>());
    dynamic(move || {
        labels.track();
        div(
            "shortcuts",
            untrack(available)
                .map(|command| {
                    button(command.icon, translate(command.label), move || {
                        (command.run)(studio, key)
                    })
                })
                .collect(),
        )
    })
}
