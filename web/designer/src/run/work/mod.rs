//! A card for each thing that an instance waits for the user to do. A card is made once, so that what is
//! typed into it outlives every refresh.

mod batch;
mod incident;
mod job;
mod message;
mod task;

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::fast::FixedState;
use leptos::prelude::*;
use tabane_runtime::WorkId;
use tabane_runtime::incidents::Incident;
use tabane_runtime::jobs::Assignment;
use tabane_runtime::tasks::TaskDetails;
use tabane_runtime::waits::{EventKind, Wait};

use super::case::Case;
use super::form::Form;
use super::payload::Input;
use super::{Run, words};
use crate::document::Node;
use crate::language::t;
use crate::widgets::{by_id, div, element, icon, nothing, span};
use incident::incident;
use job::job;
use task::task;

pub use job::{fault, handled_fault};
pub use message::message;
pub use task::performers;

#[derive(Clone, Copy)]
enum Work<'a> {
    Incident(&'a Incident),
    Task(&'a TaskDetails),
    Job(&'a Assignment),
    Listener(&'a Wait),
}

/// Each piece of work with the id of its card and of its activity.
fn pieces(case: &Case) -> Vec<(u64, &str, Work<'_>)> {
    let card = |kind: u8, id: WorkId| FixedState::default().hash_one((kind, case.instance.id, id));
    let mut pieces = Vec::new();
    for incident in &case.incidents {
        pieces.push((
            card(0, incident.id),
            &*incident.activity,
            Work::Incident(incident),
        ));
    }
    for details in &case.tasks {
        let activity = details.task.activity.as_deref().unwrap_or_default();
        pieces.push((card(1, details.task.id), activity, Work::Task(details)));
    }
    for assignment in &case.jobs {
        pieces.push((
            card(2, assignment.job.id),
            &assignment.job.activity,
            Work::Job(assignment),
        ));
    }
    for wait in case
        .waits
        .iter()
        .filter(|wait| matches!(wait.kind, EventKind::Message | EventKind::Signal))
    {
        pieces.push((card(3, wait.id), &wait.activity, Work::Listener(wait)));
    }
    pieces
}

/// Where to look next.
pub fn next_activity(case: &Case) -> &Node {
    let first = pieces(case).first().map(|(_, activity, _)| *activity);
    let timer = case.waits.first().map(|wait| &*wait.activity);
    words::node(&case.document, first.or(timer).unwrap_or("#process"))
}

pub fn cards(run: Run) -> AnyView {
    let ids = Memo::new(move |_| {
        run.snapshot
            .read()
            .case
            .iter()
            .flat_map(pieces)
            .map(|(id, ..)| id)
            .collect()
    });
    let render = move |wanted: u64| {
        let snapshot = run.snapshot.get_untracked();
        let Some(case) = &snapshot.case else {
            return nothing();
        };
        let Some((_, activity, work)) = pieces(case).into_iter().find(|(id, ..)| *id == wanted)
        else {
            return nothing();
        };
        let node = words::node(&case.document, activity);
        match work {
            Work::Incident(found) => incident(run, case, node, found),
            Work::Task(details) => task(run, case, node, details),
            Work::Job(assignment) => job(run, case, node, assignment),
            Work::Listener(wait) => message(
                run,
                &case.document,
                node,
                node.text("message"),
                Some((wait, &case.instance.variables)),
            ),
        }
    };
    div("cards", vec![by_id(ids, Arc::new(render))])
}

pub fn card(
    icon_name: &'static str,
    label: String,
    title: String,
    mut content: Vec<AnyView>,
) -> AnyView {
    content.insert(
        0,
        div(
            "header",
            vec![
                div("glyph", vec![icon(icon_name)]),
                element("h3", "", None, vec![span("", title)]),
            ],
        ),
    );
    element(
        "fieldset",
        if icon_name == "warning" {
            "work incident"
        } else {
            "work"
        },
        Some(label),
        content,
    )
}

fn activity_card(case: &Case, node: &Node, content: Vec<AnyView>) -> AnyView {
    let title = case.document.title(node);
    card(node.icon(), title.clone(), title, content)
}

/// The inputs for data that no form describes.
pub fn free_inputs(
    form: Form,
    summary: &str,
    (read, others): (Vec<Input>, Vec<Input>),
) -> Vec<AnyView> {
    let summary = if read.is_empty() {
        summary
    } else {
        t!("Other fields")
    };
    vec![form.inputs("inputs", read), form.folded(summary, others)]
}
