//! The validator's findings, tied to nodes and fields, and the panel that lists them.

use std::sync::Arc;

use foldhash::HashMap;
use gloo::timers::callback::Timeout;
use leptos::prelude::*;
use tabane_expr::is_identifier;
use tabane_model::Diagnostic;

use crate::document::{Document, Key, count};
use crate::language::{t, translate};
use crate::widgets::{button, div, dynamic, effect_with, icon, prose, span};
use crate::{Studio, parts};

const MOST_LISTED: usize = 200;

#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    pub key: Key,
    /// A JSON pointer into the node's fields.
    pub pointer: String,
    pub is_error: bool,
    pub text: String,
    /// The field's text as it was checked, and as it is once repaired.
    pub repair: Option<(String, String)>,
    /// A name that declaring a variable would make known.
    pub undeclared: Option<String>,
}

#[derive(Default)]
pub struct Problems {
    /// Errors come first.
    pub list: Vec<Problem>,
    /// Whether the worst problem is an error: of a node alone, and together with all that it holds.
    worst: HashMap<(Key, bool), bool>,
    /// The draft needs XPath, which could not be downloaded.
    is_unchecked: bool,
}

impl Problems {
    pub fn of(document: &Document) -> Self {
        if let Some(file) = document.notation() {
            return file.problems(document.root().key);
        }
        if document.lacks_xml_tools() {
            return Self {
                is_unchecked: true,
                ..Self::default()
            };
        }
        let diagnostics = match tabane_model::read(document.to_draft().as_bytes()) {
            Ok(definition) => tabane_model::compile(&definition).diagnostics,
            Err(diagnostics) => diagnostics,
        };
        let (errors, warnings): (Vec<_>, Vec<_>) =
            diagnostics.into_iter().partition(Diagnostic::is_error);
        let mut problems = Self::default();
        for diagnostic in errors.into_iter().chain(warnings) {
            let (key, pointer) = document.locate(&diagnostic.pointer);
            let pointer = if diagnostic.code == "unassigned-task" {
                "/candidateGroups"
            } else {
                pointer
            };
            let (node, is_error) = (&document[key], diagnostic.is_error());
            let holders = document.ancestry(key).map(|holder| (holder.key, true));
            for place in holders.chain([(document.visible(node).key, false)]) {
                problems.worst.entry(place).or_insert(is_error);
            }
            let checked = node
                .fields
                .pointer(pointer)
                .and_then(|value| value.as_str());
            let text = match (checked, pointer.rsplit_once('/')) {
                (Some(""), Some((_, field))) if is_error => {
                    t!("`{0}` is empty. Fill it in.", field)
                }
                _ => format!(
                    "{}. {}",
                    diagnostic.message,
                    diagnostic.suggestion.unwrap_or_default()
                ),
            };
            let undeclared = checked
                .and_then(|text| text.get(diagnostic.span.unwrap_or(0..text.len())))
                .filter(|name| diagnostic.code == "unknown-variable" && is_identifier(name))
                .filter(|_| {
                    !pointer.starts_with("/correlate")
                        && !pointer.starts_with("/startTimers")
                        && !pointer.starts_with("/variables")
                });
            problems.list.push(Problem {
                undeclared: undeclared.map(str::to_owned),
                key,
                pointer: pointer.into(),
                is_error,
                text,
                repair: checked.map(str::to_owned).zip(diagnostic.replacement),
            });
        }
        problems.list.dedup();
        problems
    }

    /// `holders` are the node that has the problem, and those around it. Errors are added first.
    pub(crate) fn add(&mut self, problem: Problem, holders: &mut dyn Iterator<Item = Key>) {
        for place in holders.map(|key| (key, true)).chain([(problem.key, false)]) {
            self.worst.entry(place).or_insert(problem.is_error);
        }
        self.list.push(problem);
    }

    pub fn errors(&self) -> usize {
        self.list.iter().filter(|problem| problem.is_error).count()
    }

    /// Such as "2 errors, 1 warning".
    pub fn summary(&self) -> String {
        match (self.errors(), self.list.len() - self.errors()) {
            _ if self.is_unchecked => t!("Not checked").into(),
            (0, 0) => t!("No problems").into(),
            (errors, 0) => count(errors, t!("error")),
            (0, warnings) => count(warnings, t!("warning")),
            (errors, warnings) => {
                format!(
                    "{}, {}",
                    count(errors, t!("error")),
                    count(warnings, t!("warning"))
                )
            }
        }
    }

    pub(crate) fn mark(&self, key: Key, with_hidden: bool) -> Option<&'static str> {
        self.worst
            .get(&(key, with_hidden))
            .map(|is_error| severity(*is_error))
    }
}

fn severity(is_error: bool) -> &'static str {
    if is_error { "error" } else { "warning" }
}

/// Validates after each edit, but outside its frame, and in a large process only once the typing pauses.
pub(crate) fn keep_validating(studio: Studio) {
    effect_with(move |_: Option<Timeout>| {
        let document = studio.document.get();
        let delay = if document.is_large() { 250 } else { 20 };
        Timeout::new(delay, move || {
            if !document.lacks_xml_tools() {
                return studio.problems.set(Arc::new(Problems::of(&document)));
            }
            studio.with_part(async move {
                let fetched = parts::prepare_for(&document).await;
                match fetched {
                    // Captions and fields change too.
                    Ok(()) => studio.document.notify(),
                    Err(_) => studio.problems.set(Arc::new(Problems::of(&studio.draft()))),
                }
                fetched
            })
        })
    });
}

/// The problem's text, and a button for its repair if it has one.
pub(crate) fn explain(studio: Studio, problem: &Problem, text: AnyView) -> AnyView {
    let (key, pointer) = (problem.key, problem.pointer.clone());
    let repair = problem.repair.clone().map(|(checked, repaired)| {
        button("tick", t!("Repair"), move || {
            studio.design();
            let document = studio.current();
            if document
                .get(key)
                .and_then(|node| node.fields.pointer(&pointer))
                .is_some_and(|text| *text == checked)
            {
                studio.edit(document.set(key, &[(&pointer, repaired.as_str().into())]));
            }
        })
    });
    let declare = problem.undeclared.clone().map(|name| {
        button("plus", t!("Declare"), move || {
            studio.design();
            let document = studio.current();
            if document.get(key).is_some() {
                studio.edit(Ok(document
                    .unchanged(key)
                    .declaring(&[serde_json::json!({ "name": name })])));
            }
        })
    });
    let parts = [icon(severity(problem.is_error)), text]
        .into_iter()
        .chain(repair)
        .chain(declare);
    div(
        if problem.is_error {
            "problem error"
        } else {
            "problem warning"
        },
        parts.collect(),
    )
}

pub fn panel(studio: Studio) -> AnyView {
    let list = Memo::new(move |_| {
        studio
            .problems
            .read()
            .list
            .iter()
            .take(MOST_LISTED)
            .cloned()
            .collect::<Vec<_>>()
    });
    let row = move |problem: &Problem| {
        let (key, pointer) = (problem.key, problem.pointer.clone());
        let place = move || {
            span(
                "place",
                studio.read(key, |document, node| {
                    document.full_title(document.visible(node))
                }),
            )
        };
        let text = view! {
            <button type="button" class="go" on:click=move |_| { studio.design(); studio.inspect(key, &pointer) }>
                {vec![span("unseen", t!("{0} in ", translate(severity(problem.is_error)))), dynamic(place), prose(&problem.text)]}
            </button>
        };
        view! { <li>{explain(studio, problem, text.into_any())}</li> }.into_any()
    };
    view! {
        <div class="problems">
            <h2>{t!("Problems")} <span class="summary" role="status">{move || studio.problems.read().summary()}</span></h2>
            <ul>{dynamic(move || list.read().iter().map(row).collect::<Vec<_>>().into_any())}</ul>
        </div>
    }
    .into_any()
}
