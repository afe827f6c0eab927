//! A labelled input, and a section of them that folds.

use leptos::prelude::*;
use tabane_bpmn::edit::Input;
use web_sys::{Event, HtmlInputElement};

use crate::language::t;
use crate::widgets::{div, span};

/// Takes a value, and whether it is still being typed. Says whether the file took it.
type Setter = Box<dyn Fn(String, bool) -> bool + Send + Sync>;

#[derive(Clone, Copy)]
pub struct Control {
    pub label: &'static str,
    pub input: Input,
    /// Enter starts a new line in it.
    pub is_long: bool,
    pub value: Memo<String>,
    pub set: StoredValue<Setter>,
}

pub fn section(title: &'static str, is_open: bool, content: AnyView) -> AnyView {
    view! { <details open=is_open><summary>{title}</summary>{div("advanced", vec![content])}</details> }.into_any()
}

impl Control {
    /// An event can come as the form is being taken down.
    fn set(self, value: String, is_typing: bool) -> bool {
        self.set
            .try_with_value(|set| set(value, is_typing))
            .unwrap_or(true)
    }

    fn text(self, example: Option<&'static str>) -> AnyView {
        let class = format!(
            "{} {}",
            example.map_or("", |_| "code"),
            if self.is_long { "whole-text" } else { "line" }
        );
        let placeholder = example
            .filter(|it| !it.is_empty())
            .map(|it| t!("Such as {0}", it));
        let typed = move |event: Event| _ = self.set(event_target_value(&event), true);
        view! {
            <textarea class=class rows="1" placeholder=placeholder spellcheck=example.is_none().to_string()
                prop:value=self.value on:input=typed></textarea>
        }
        .into_any()
    }

    pub fn view(self) -> AnyView {
        let value = self.value;
        let chosen = move |event: Event| {
            if !self.set(event_target_value(&event), false) {
                event_target::<HtmlInputElement>(&event).set_value(&value.get_untracked());
            }
        };
        let (class, control) = match self.input {
            Input::Flag(_) => {
                let toggled = move |event: Event| {
                    _ = self.set(event_target_checked(&event).to_string(), false)
                };
                let checkbox = view! { <input type="checkbox" prop:checked=move || *value.read() == "true" on:change=toggled /> };
                ("field check", checkbox.into_any())
            }
            Input::Choice(choices) => {
                let option = |(choice, title): (String, String)| {
                    view! { <option value=choice.clone() prop:selected=move || *value.read() == choice>{title}</option> }.into_any()
                };
                // The file may have a value of its own.
                let own =
                    Some(value.get_untracked()).filter(|own| choices.iter().all(|it| it.0 != own));
                let known = choices
                    .iter()
                    .map(|&(choice, title)| (choice.into(), title.into()));
                let options: Vec<_> = known
                    .chain(own.map(|it| (it.clone(), it)))
                    .map(option)
                    .collect();
                (
                    "field",
                    view! { <select on:change=chosen>{options}</select> }.into_any(),
                )
            }
            Input::Name => (
                "field",
                view! { <input spellcheck="false" prop:value=value on:change=chosen /> }.into_any(),
            ),
            Input::Code(example) => ("field", self.text(Some(example))),
            Input::Text | Input::Lines => ("field", self.text(None)),
        };
        view! { <div class=class><label>{vec![span("caption", self.label.into()), control]}</label></div> }.into_any()
    }
}
