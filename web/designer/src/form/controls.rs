//! The elements that inputs are typed or chosen in.

use leptos::prelude::*;
use tabane_model::definition::ValueType;
use web_sys::{Element, Event};

use super::{Control, Input};
use crate::language::t;
use crate::storage;
use crate::widgets::{element, span};

pub fn is_check(input: &Input) -> bool {
    input.control == Control::Plain && input.value_type == ValueType::Boolean && input.required
}

/// Each value with its words.
fn choices(input: &Input) -> Vec<(String, String)> {
    match input.value_type {
        ValueType::Boolean => vec![
            ("true".into(), t!("Yes").into()),
            ("false".into(), t!("No").into()),
        ],
        _ => (input.options.iter())
            .map(|option| (option.clone(), option.clone()))
            .collect(),
    }
}

/// The control with its caption.
pub fn labelled(input: &Input, text: RwSignal<String>, is_invalid: Signal<bool>) -> AnyView {
    let caption = match input.required && !is_check(input) {
        true => span("caption required", input.label.clone()),
        false => span("caption", input.label.clone()),
    };
    let has_list = !is_check(input) && input.value_type != ValueType::List;
    let control = match input.control {
        Control::YesOrNo | Control::Several => {
            return group(input, caption, text, is_invalid);
        }
        _ if input.part.is_some() && input.text.starts_with('<') => lines(input, text, is_invalid),
        Control::Lines => lines(input, text, is_invalid),
        _ if has_list && !choices(input).is_empty() => list(input, text, is_invalid),
        _ => line(input, text, is_invalid),
    };
    element("label", "", None, vec![caption, control])
}

fn line(input: &Input, text: RwSignal<String>, is_invalid: Signal<bool>) -> AnyView {
    let (is_check, first) = (is_check(input), text.get_untracked());
    let (kind, completion) = match input.control {
        _ if is_check => ("checkbox", "off"),
        Control::Time => ("datetime-local", "off"),
        Control::UserName => ("text", "username"),
        Control::Password(completion) => ("password", completion),
        _ => ("text", "off"),
    };
    let hint = match input.options.is_empty() {
        true => input.placeholder.clone(),
        false => t!("Some of {0}", input.options.join(", ")),
    };
    let read = move |event: &Event| {
        // A date that is only partly typed has no value, and must not pass for a blank.
        let is_partial = event_target::<Element>(event).matches(":invalid") == Ok(true);
        text.set(match is_check {
            true => event_target_checked(event).to_string(),
            false if is_partial => "?".into(),
            false => event_target_value(event),
        });
    };
    let keypad = (input.control == Control::Number { takes_keypad: true }).then_some("decimal");
    view! {
        <input type=kind checked=first == "true" value=first.clone() placeholder=hint autocomplete=completion inputmode=keypad
            autocapitalize=(input.control == Control::UserName).then_some("none")
            aria-label=input.label.clone() aria-required=input.required.then_some("true")
            aria-invalid=move || is_invalid.get().then_some("true")
            on:input=move |event| read(&event) on:keyup=move |event| read(&event) />
    }
    .into_any()
}

fn lines(input: &Input, text: RwSignal<String>, is_invalid: Signal<bool>) -> AnyView {
    view! {
        <textarea class=input.part.as_ref().map(|_| "code") spellcheck=input.part.as_ref().map(|_| "false")
            prop:value=move || text.get() placeholder=input.placeholder.clone() aria-label=input.label.clone()
            aria-required=input.required.then_some("true") aria-invalid=move || is_invalid.get().then_some("true")
            on:input=move |event| text.set(event_target_value(&event)) />
    }
    .into_any()
}

fn list(input: &Input, text: RwSignal<String>, is_invalid: Signal<bool>) -> AnyView {
    let first = text.get_untracked();
    let option = |(value, words): (String, String)| {
        view! { <option selected=value == first value=value.clone()>{words}</option> }.into_any()
    };
    let blank = (String::new(), input.placeholder.clone());
    let options: Vec<_> = ([blank].into_iter().chain(choices(input)).map(option)).collect();
    view! {
        <select aria-label=input.label.clone() aria-invalid=move || is_invalid.get().then_some("true")
            on:change=move |event| text.set(event_target_value(&event))>{options}</select>
    }
    .into_any()
}

fn group(
    input: &Input,
    caption: AnyView,
    text: RwSignal<String>,
    is_invalid: Signal<bool>,
) -> AnyView {
    let (is_single, name) = (input.control == Control::YesOrNo, storage::random());
    let ticked =
        move || serde_json::from_str::<Vec<String>>(&text.read_untracked()).unwrap_or_default();
    let option = |(value, words): (String, String)| {
        let is_ticked = ticked().contains(&value);
        let change = move |event: Event| {
            let mut values = ticked();
            values.retain(|other| *other != value);
            values.extend(event_target_checked(&event).then(|| value.clone()));
            text.set(match serde_json::to_string(&values) {
                _ if is_single => value.clone(),
                Ok(json) if !values.is_empty() => json,
                _ => String::new(),
            });
        };
        let kind = if is_single { "radio" } else { "checkbox" };
        view! { <label><input type=kind name=name.to_string() checked=is_ticked on:change=change />{span("", words)}</label> }
            .into_any()
    };
    let options: Vec<_> = choices(input).into_iter().map(option).collect();
    view! {
        {caption}
        <div class="options" role=if is_single { "radiogroup" } else { "group" } aria-label=input.label.clone()
            aria-invalid=move || is_invalid.get().then_some("true")>{options}</div>
    }
    .into_any()
}
