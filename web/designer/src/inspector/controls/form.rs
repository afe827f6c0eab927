//! The form of a task. Each field looks as its user will see it, and unfolds to its settings.

use std::sync::Arc;

use leptos::prelude::*;
use serde_json::{Value, json};

use super::{Control, control};
use crate::document::humanize;
use crate::inspector::fields::{Field, Fields};
use crate::inspector::{selector, type_in_words};
use crate::language::{t, translate};
use crate::picker::{Choice, Reader};
use crate::widgets::{button, div, dynamic, element, icon, nothing, span};

/// What a new field can be.
const KINDS: [(&str, &str); 6] = [
    ("Text", "string"),
    ("Number", "number"),
    ("Whole number", "integer"),
    ("Yes or no", "boolean"),
    ("Date", "date"),
    ("Choice", "string"),
];

/// Whether a setting has an effect on a field of this type, or is set all the same.
fn applies(setting: &Field, field: &Value) -> bool {
    let kind = field["type"].as_str().unwrap_or("any");
    field.pointer(setting.path).is_some()
        || match setting.path {
            "/options" => matches!(kind, "any" | "string" | "list"),
            "/min" | "/max" => !matches!(kind, "boolean" | "date" | "object"),
            _ => true,
        }
}

fn preview(field: &Value) -> AnyView {
    let label = field["label"]
        .as_str()
        .or(field["name"].as_str())
        .unwrap_or_default();
    let is_required = field["required"] == true;
    let caption = |is_marked| {
        span(
            if is_marked {
                "caption required"
            } else {
                "caption"
            },
            label.into(),
        )
    };
    if field["type"] == "boolean" && is_required {
        return div(
            "sample beside",
            vec![span("box", String::new()), caption(false)],
        );
    }
    let options: Vec<_> = field["options"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .collect();
    let mut hint = if options.is_empty() {
        type_in_words(field).into()
    } else {
        options.join(" / ")
    };
    for (bound, word) in [("min", "from"), ("max", "to")] {
        field[bound]
            .as_f64()
            .inspect(|number| hint += &format!(" {word} {number}"));
    }
    div("sample", vec![caption(is_required), span("box", hint)])
}

impl Control {
    pub(super) fn form(self, settings: Fields) -> AnyView {
        let item = move |index: usize| {
            let (pointer, context) = (
                format!("{}/{index}", self.pointer.read_value()),
                t!("Form field {0}", index + 1),
            );
            let field = Memo::new(move |_| self.value.read()[index].clone());
            let below = format!("{pointer}/");
            let has_problem = Memo::new(move |_| {
                let problems = self.studio.problems.read();
                problems
                    .list
                    .iter()
                    .any(|problem| problem.key == self.key && problem.pointer.starts_with(&below))
            });
            let sample = dynamic(move || {
                let mark = has_problem.get().then(|| {
                    div(
                        "marks error",
                        vec![icon("error"), span("unseen", t!("has problems").into())],
                    )
                });
                [preview(&field.read())]
                    .into_iter()
                    .chain(mark)
                    .collect::<Vec<_>>()
                    .into_any()
            });
            let buttons = div("buttons", self.item_buttons(index, &context.to_lowercase()));
            let setting = |setting: &'static Field| {
                let (pointer, context) = (pointer.clone(), context.clone());
                let is_shown = Memo::new(move |_| applies(setting, &field.read()));
                dynamic(move || match is_shown.get() {
                    true => {
                        untrack(|| control(self.studio, self.key, *setting, &pointer, &context))
                    }
                    false => nothing(),
                })
            };
            let parts = vec![
                element(
                    "summary",
                    "",
                    None,
                    vec![div("disclosure", vec![icon("chevron")]), sample],
                ),
                div("item", settings.iter().map(setting).collect()),
            ];
            div(
                "form-field",
                vec![element("details", "", None, parts), buttons],
            )
        };
        self.collection(
            Box::new(item),
            button("plus", t!("Add form field"), move || self.offer_fields()),
        )
    }

    /// Offers the variables that are not on the form yet, and a new field for whatever is typed.
    fn offer_fields(self) {
        let (studio, key) = (self.studio, self.key);
        let add = move |field: Value| {
            let (document, asks_for_options) = (studio.current(), field["options"].is_array());
            let index = document[key].items("form").len();
            studio.edit(Ok(document.add_form_field(key, field)));
            if asks_for_options {
                studio.focus(&[&selector(key, &format!("/form/{index}/options"))]);
            }
        };
        let (document, mut choices) = (studio.current(), Vec::new());
        let mut taken: Vec<_> = document[key]
            .items("form")
            .iter()
            .filter_map(|field| field["name"].as_str())
            .collect();
        for variable in document.variables_at(key, "") {
            if !taken.contains(&variable.name) {
                taken.push(variable.name);
                let label = variable.settings["label"]
                    .as_str()
                    .map_or_else(|| humanize(variable.name), str::to_owned);
                let field = json!({ "name": variable.name, "type": variable.settings["type"].as_str().unwrap_or("any"), "label": label });
                let hint = t!(
                    "{0}, to the variable {1}",
                    type_in_words(&field),
                    variable.name
                );
                choices.push(Choice::new("assign", label, hint, move || {
                    add(field.clone())
                }));
            }
        }
        let read = move |label: &str| {
            let choice = |(words, kind): (&'static str, &str)| {
                let mut field = json!({ "type": kind, "label": label });
                if words == "Choice" {
                    field["options"] = json!(["First", "Second"]);
                }
                Choice::new(
                    "plus",
                    format!("{}: {label}", translate(words)),
                    t!("With a new variable"),
                    move || add(field.clone()),
                )
            };
            KINDS.map(choice).into()
        };
        let reader = Reader {
            help: t!("Choose a variable, or type the label of a new field."),
            read: Arc::new(read),
            go_on: None,
        };
        studio.offer_or_read(t!("Add form field").into(), choices, Some(reader));
    }
}
