//! The card of a task.

use std::sync::Arc;

use leptos::prelude::*;
use tabane_runtime::tasks::{Task, TaskDetails};
use tabane_runtime::{Text, Timestamp};
use tabane_sim::scenario::Step;

use super::{activity_card, batch, free_inputs};
use crate::document::{Node, capitalize};
use crate::language::t;
use crate::run::case::Case;
use crate::run::form::Form;
use crate::run::payload::{self, Input};
use crate::run::{Run, inbox, words};
use crate::widgets::{div, dynamic, nothing, span};

/// Such as "Managers · due in 2 days".
pub fn performers(task: &Task, now: Timestamp) -> String {
    let candidates = task.candidate_groups.iter().chain(&task.candidate_users);
    let names: Vec<&str> = task.assignee.as_deref().map_or_else(
        || candidates.map(|name| &**name).collect(),
        |name| vec![name],
    );
    let who = if names.is_empty() {
        t!("Unassigned").into()
    } else {
        capitalize(names.join(", "))
    };
    match task.due {
        Some(due) => t!("{0} · due {1}", who, words::relative(due, now)),
        None => who,
    }
}

pub fn task(run: Run, case: &Case, node: &Node, details: &TaskDetails) -> AnyView {
    let (id, form) = (details.task.id, Form::new(run));
    let status = dynamic(move || {
        let snapshot = run.snapshot.get();
        let found = snapshot
            .case
            .iter()
            .flat_map(|case| &case.tasks)
            .find(|details| details.task.id == id);
        let Some((TaskDetails { task, members, .. }, now)) = found.zip(snapshot.now) else {
            return nothing();
        };
        div(
            "status",
            vec![
                span("hint", performers(task, now)),
                task.description
                    .as_ref()
                    .map_or_else(nothing, |text| span("description", text.to_string())),
                batch::view(
                    run,
                    &snapshot,
                    task.activity.clone(),
                    task.size,
                    task.batch.as_ref(),
                    members,
                ),
                inbox::handover(run, &snapshot, task).unwrap_or_else(|| batch::claim(run, task)),
            ],
        )
    });
    // One member's values would become everyone's.
    let known = |name: &Text| {
        details
            .local_variables
            .get(name)
            .or(details.variables.get(name))
            .filter(|_| details.task.batch.is_none())
    };
    let content = if details.form.is_empty() {
        free_inputs(
            form,
            t!("Result"),
            payload::arriving(&case.document, node, "result", &details.variables, &[]),
        )
    } else {
        vec![
            form.inputs(
                "inputs",
                details
                    .form
                    .iter()
                    .map(|field| Input::of(field, known(&field.name)))
                    .collect(),
            ),
        ]
    };
    let activity = details.task.activity.clone();
    let submit = move || {
        form.send(batch::aim(run, id), &|data| Step {
            complete: activity.clone(),
            data,
            ..run.acting()
        });
    };
    activity_card(
        case,
        node,
        vec![
            status,
            form.view(content, t!("Complete"), Vec::new(), Arc::new(submit)),
        ],
    )
}
