//! Generated forms. They turn text into values, and show what the engine says of those.

use std::sync::Arc;

use leptos::prelude::*;
use tabane_model::definition::ValueType;
use tabane_runtime::{Error, ErrorCode, Value};
use tabane_sim::scenario::Step;

use super::Run;
use super::payload::Input;
use super::session::Aim;
use crate::widgets::{div, dynamic, element, nothing, prose, span};

#[derive(Clone)]
struct Row {
    input: Input,
    text: RwSignal<String>,
    /// Why its text is no value.
    problem: RwSignal<Option<String>>,
}

#[derive(Clone, Copy)]
pub struct Form {
    run: Run,
    rows: StoredValue<Vec<Row>>,
    refusal: RwSignal<Option<Error>>,
}

impl Form {
    pub fn new(run: Run) -> Self {
        Self {
            run,
            rows: StoredValue::default(),
            refusal: RwSignal::default(),
        }
    }

    /// Adds inputs to the form, and draws them.
    pub fn inputs(self, class: &'static str, inputs: Vec<Input>) -> AnyView {
        div(
            class,
            inputs.into_iter().map(|input| self.row(input)).collect(),
        )
    }

    /// Inputs that are folded away until they are wanted.
    pub fn folded(self, summary: &str, inputs: Vec<Input>) -> AnyView {
        if inputs.is_empty() {
            nothing()
        } else {
            fold(summary, self.inputs("inputs compact", inputs))
        }
    }

    fn row(self, input: Input) -> AnyView {
        let is_check = input.value_type == ValueType::Boolean && input.required;
        let text = RwSignal::new(if is_check && input.text.is_empty() {
            "false".into()
        } else {
            input.text.clone()
        });
        let (own_problem, name) = (RwSignal::new(None), input.path[0].clone());
        let problem = Memo::new(move |_| {
            let refusal = self.refusal.read();
            let found = refusal
                .iter()
                .flat_map(|error| &error.fields)
                .find(|problem| problem.field == name);
            own_problem
                .get()
                .or(found.map(|problem| problem.message.clone()))
        });
        let choices: Vec<(String, String)> = match input.value_type {
            ValueType::Boolean => {
                vec![("true".into(), "Yes".into()), ("false".into(), "No".into())]
            }
            ValueType::List => Vec::new(),
            _ => input
                .options
                .iter()
                .map(|option| (option.clone(), option.clone()))
                .collect(),
        };
        let on_input = move |event: web_sys::Event| {
            text.set(if is_check {
                event_target_checked(&event).to_string()
            } else {
                event_target_value(&event)
            });
        };
        let invalid = move || problem.read().is_some().then_some("true");
        let (label, first) = (input.label.clone(), text.get_untracked());
        let control = if input.part.is_some() && first.starts_with('<') {
            leptos::html::custom("textarea")
                .attr("class", "code")
                .attr("spellcheck", "false")
                .attr("aria-label", label)
                .attr("aria-invalid", invalid)
                .prop("value", first.clone())
                .on(leptos::ev::input, on_input)
                .into_any()
        } else if is_check || choices.is_empty() {
            let hint = if input.options.is_empty() {
                input.placeholder.clone()
            } else {
                format!("Some of {}", input.options.join(", "))
            };
            view! {
                <input type=if is_check { "checkbox" } else { "text" } checked=first == "true" value=first.clone() placeholder=hint
                    autocomplete="off" aria-label=label aria-required=input.required.then_some("true") aria-invalid=invalid on:input=on_input />
            }
            .into_any()
        } else {
            let option = |(value, words): (String, String)| {
                view! { <option selected=value == first value=value.clone()>{words}</option> }
                    .into_any()
            };
            let options: Vec<_> = [(String::new(), input.placeholder.clone())]
                .into_iter()
                .chain(choices)
                .map(option)
                .collect();
            view! { <select aria-label=label aria-invalid=invalid on:change=on_input>{options}</select> }.into_any()
        };
        let caption = span(
            if input.required && !is_check {
                "caption required"
            } else {
                "caption"
            },
            input.label.clone(),
        );
        self.rows.write_value().push(Row {
            input,
            text,
            problem: own_problem,
        });
        let said = dynamic(move || {
            problem
                .get()
                .map_or_else(nothing, |problem| refused(&problem))
        });
        div(
            if is_check { "field check" } else { "field" },
            vec![element("label", "", None, vec![caption, control]), said],
        )
    }

    /// What has been filled in, or nothing if some of it cannot be read. Blank inputs are left out, unless
    /// they have been emptied.
    pub fn value(self) -> Option<Value> {
        let (mut whole, mut is_sound) = (Value::Null, true);
        for Row {
            input,
            text,
            problem,
        } in self.rows.read_value().iter()
        {
            let text = text.get_untracked();
            let is_blank = text.trim().is_empty() && input.part.is_none();
            let written = match (is_blank, input.text.is_empty()) {
                (true, true) => Ok(()),
                (true, false) => input.write(&mut whole, Value::Null),
                (false, _) => input
                    .to_value(&text)
                    .and_then(|value| input.write(&mut whole, value)),
            };
            is_sound &= written.is_ok();
            problem.set(written.err());
        }
        is_sound.then_some(whole)
    }

    /// Performs the step that is made of what has been filled in.
    pub fn send(self, aim: Option<Aim>, step: &dyn Fn(Value) -> Step) {
        if let Some(value) = self.value().filter(|_| !self.run.is_busy()) {
            self.run.perform(Some(self.refusal), step(value), aim);
        }
    }

    pub fn refuse(self, reason: Option<&str>) {
        self.refusal
            .set(reason.map(|reason| Error::new(ErrorCode::InvalidInput, reason)));
    }

    /// The content, any refusal, and a row of buttons, of which the first submits.
    pub fn view(
        self,
        mut content: Vec<AnyView>,
        label: &'static str,
        others: Vec<AnyView>,
        submit: Arc<dyn Fn() + Send + Sync>,
    ) -> AnyView {
        content.push(dynamic(move || {
            let is_shown = |name: &str| {
                self.rows
                    .read_value()
                    .iter()
                    .any(|row| *row.input.path[0] == *name)
            };
            match self.refusal.get() {
                Some(error) if error.code == ErrorCode::Outdated => {
                    refused("The batch's members have just changed. Look again.")
                }
                Some(error)
                    if error.fields.is_empty()
                        || !error.fields.iter().all(|problem| is_shown(&problem.field)) =>
                {
                    refused(&error.message)
                }
                _ => nothing(),
            }
        }));
        // The second half of a double click would land on the card that takes this one's place.
        let on_click = |event: web_sys::MouseEvent| {
            if event.detail() > 1 {
                event.prevent_default()
            }
        };
        let first = view! { <button type="submit" class="button primary" on:click=on_click>{label}</button> }.into_any();
        content.push(div("buttons", [first].into_iter().chain(others).collect()));
        let on_submit = move |event: web_sys::SubmitEvent| {
            event.prevent_default();
            submit();
        };
        view! { <form novalidate on:submit=on_submit>{content}</form> }.into_any()
    }
}

pub fn refused(text: &str) -> AnyView {
    view! { <div class="refusal" role="alert">{prose(text)}</div> }.into_any()
}

pub fn fold(summary: &str, content: AnyView) -> AnyView {
    element(
        "details",
        "",
        None,
        vec![
            element("summary", "", None, vec![span("", summary.into())]),
            content,
        ],
    )
}
