//! Generated forms, for Run and the console. They turn text into values, and show what the engine says of those.

mod controls;
mod input;

pub use input::{Control, Input, WHOLE};

use leptos::prelude::*;
use tabane_runtime::{Error, ErrorCode, Value};

use crate::language::t;
use crate::widgets::{Action, div, dynamic, element, nothing, prose, span};

#[derive(Clone)]
struct Row {
    input: Input,
    text: RwSignal<String>,
    /// Why its text is no value.
    problem: RwSignal<Option<String>>,
}

#[derive(Clone, Copy, Default)]
pub struct Form {
    rows: StoredValue<Vec<Row>>,
    pub refusal: RwSignal<Option<Error>>,
}

impl Form {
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
        let is_check = controls::is_check(&input);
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
        let is_invalid = Signal::derive(move || problem.read().is_some());
        let control = controls::labelled(&input, text, is_invalid);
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
            vec![control, said],
        )
    }

    fn with_row<T>(self, name: &str, read: impl FnOnce(&Row) -> T) -> Option<T> {
        let rows = self.rows.try_read_value()?;
        (rows.iter().find(|row| *row.input.path[0] == *name)).map(read)
    }

    /// An input's text as it was typed. It is tracked.
    pub fn text(self, name: &str) -> String {
        (self.with_row(name, |row| row.text.get())).unwrap_or_default()
    }

    /// One input's value, unless it is blank or cannot be read. It is tracked.
    pub fn field(self, name: &str) -> Option<Value> {
        let text = Some(self.text(name)).filter(|text| !text.trim().is_empty())?;
        self.with_row(name, |row| row.input.to_value(&text).ok())?
    }

    /// Empties an input of several lines.
    pub fn clear(self, name: &str) {
        self.with_row(name, |row| row.text.set(String::new()));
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

    pub fn refuse(self, reason: Option<&str>) {
        self.refusal
            .set(reason.map(|reason| Error::new(ErrorCode::InvalidInput, reason)));
    }

    /// The content, any refusal, and a row of buttons, of which the first submits.
    pub fn view(
        self,
        mut content: Vec<AnyView>,
        label: &str,
        others: Vec<AnyView>,
        submit: Action,
    ) -> AnyView {
        content.push(dynamic(move || {
            let is_shown = |name: &str| self.with_row(name, |_| ()).is_some();
            match self.refusal.get() {
                Some(error) if error.code == ErrorCode::Outdated => {
                    refused(t!("The batch's members have just changed. Look again."))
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
        let first = view! { <button type="submit" class="button primary" on:click=on_click>{label.to_owned()}</button> }.into_any();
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
