//! What a screen shows when it has nothing else to show, and failures in words.

use leptos::prelude::*;
use tabane_runtime::{Error, ErrorCode, FieldProblem, Text};

use super::backend::Failure;
use super::{Address, Console, controls};
use crate::language::{self, fill, t};
use crate::storage;
use crate::widgets::{button, div, element, icon, nothing, prose, span};

/// It fades in late, so a quick answer shows no flicker.
pub fn loading() -> AnyView {
    let lines: Vec<_> = (0..3).map(|_| div("line", Vec::new())).collect();
    view! { <div class="loading" role="status" aria-label=t!("Loading")>{lines}</div> }.into_any()
}

/// Below what a long search has found so far.
pub fn searching() -> AnyView {
    view! { <p class="pager hint" role="status">{t!("Still searching…")}</p> }.into_any()
}

/// Says why there is nothing, and offers the way on.
pub fn empty(icon_name: &'static str, title: &str, text: &str, action: AnyView) -> AnyView {
    let title = element("p", "strong", None, vec![span("", title.into())]);
    let text = if text.is_empty() {
        nothing()
    } else {
        prose(text)
    };
    div(
        "void",
        vec![div("emblem", vec![icon(icon_name)]), title, text, action],
    )
}

pub fn failed(console: Console, failure: &Failure) -> AnyView {
    let retry = button("", t!("Try again"), move || console.refresh());
    let content = empty(
        "warning",
        t!("This cannot be shown"),
        &explain(failure),
        retry,
    );
    view! { <div class="trouble" role="alert">{content}</div> }.into_any()
}

/// For an address that leads nowhere, or to what the user's roles do not allow.
pub fn not_found() -> AnyView {
    let home = controls::link_button("", t!("Go to the start"), Address::default());
    let text = t!("The address may be wrong, or your roles may not allow it.");
    let content = empty("search", t!("There is nothing here"), text, home);
    controls::screen(t!("Not found"), Vec::new(), vec![content])
}

/// The engine speaks English. In another language its words follow a sentence that says what kind of refusal it is.
pub fn explain(failure: &Failure) -> String {
    let error = match failure {
        Failure::Unreachable => return t!("The server cannot be reached.").into(),
        Failure::SignedOut => return t!("Your session has ended. Sign in again.").into(),
        Failure::Throttled => {
            return t!("There have been too many wrong passwords. Wait a moment.").into();
        }
        Failure::Refused(error) => error,
    };
    let kind = match error.code {
        ErrorCode::NotFound => return t!("It no longer exists, or is not yours to see.").into(),
        ErrorCode::Forbidden => t!("Your roles do not allow this."),
        ErrorCode::AlreadyClaimed => t!("Someone else has taken this."),
        ErrorCode::Outdated => t!("This has changed since you saw it."),
        ErrorCode::Suspended => t!("This is suspended."),
        ErrorCode::StepFailed => t!("The process could not go on, so nothing has changed."),
        _ if !super::is_on_server() && storage::explain(error).is_some() => {
            t!("This browser's storage is full or unavailable.")
        }
        ErrorCode::InvalidForm if error.fields.is_empty() => return error.message.clone(),
        _ if language::current() == "en" => "",
        _ => t!("This was refused."),
    };
    let cause = crate::document::capitalize(error.message.trim_end_matches('.').into());
    format!("{kind} {cause}.").trim_start().into()
}

/// A failure as a form shows it.
pub fn refusal(failure: &Failure) -> Error {
    let Failure::Refused(error) = failure else {
        return Error::new(ErrorCode::InvalidInput, explain(failure));
    };
    let translate = |problem: &FieldProblem| FieldProblem {
        message: field_problem(&problem.message),
        ..problem.clone()
    };
    Error::new(error.code, explain(failure))
        .with_fields(error.fields.iter().map(translate).collect())
}

/// The refusal of a form that lacks these fields, if there are any.
pub fn required(fields: impl Iterator<Item = Text>) -> Option<Error> {
    let problem = |field| FieldProblem {
        member: None,
        field,
        message: t!("this is required").into(),
    };
    let problems: Vec<_> = fields.map(problem).collect();
    (!problems.is_empty()).then(|| Error::new(ErrorCode::InvalidForm, "").with_fields(problems))
}

/// What the engine finds wrong with a field, in the user's language.
fn field_problem(message: &str) -> String {
    macro_rules! known {
        ($(t!($text:literal)),*) => { [$(($text, t!($text))),*] };
    }
    let known = known![
        t!("must be one of {0}"),
        t!("must be at least {0}"),
        t!("must be at most {0}"),
        t!("must have at least {0} characters"),
        t!("must have at most {0} characters"),
        t!("must have at least {0} items"),
        t!("must have at most {0} items")
    ];
    let translate = |(english, translated): (&str, &str)| {
        let (before, after) = english.split_once("{0}")?;
        let value = message.strip_prefix(before)?.strip_suffix(after)?;
        Some(fill(translated, &[&value]))
    };
    match message {
        "is required" => t!("this is required").into(),
        _ => (known.into_iter().find_map(translate)).unwrap_or_else(|| message.into()),
    }
}
