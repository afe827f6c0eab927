//! A batch on the card of its task or job: how full it is, who is in it, and how to take one out.

use leptos::prelude::*;
use tabane_runtime::batches::{Batch, MemberView};
use tabane_runtime::tasks::Task;
use tabane_runtime::{Text, WorkId};
use tabane_sim::scenario::Step;

use crate::language::t;
use crate::overlay::meter;
use crate::run::lights::batch_in_words;
use crate::run::session::Aim;
use crate::run::snapshot::Snapshot;
use crate::run::{Run, words};
use crate::widgets::{button, div, element, nothing, span};

const MOST_MEMBERS: usize = 50;

pub fn view(
    run: Run,
    snapshot: &Snapshot,
    activity: Option<Text>,
    size: u32,
    batch: Option<&Batch>,
    members: &[MemberView],
) -> AnyView {
    let mut parts = Vec::new();
    if let Some(batch) = batch {
        let held = batch.held_until.map(|until| {
            t!(
                " · waits for more, and is offered {0}",
                snapshot.relative(until)
            )
        });
        parts.extend([
            span("strong", batch_in_words(size, batch)),
            meter(size, batch.max),
            span(
                "hint",
                t!("Key {0}{1}", batch.key, held.unwrap_or_default()),
            ),
        ]);
    }
    let member = |view: &MemberView| {
        let (aim, name) = (
            Aim::at(view.instance, view.id),
            snapshot.name(view.instance),
        );
        let step = Step {
            take_out: activity.clone(),
            ..Step::default()
        };
        let take_out = move || run.perform(None, step.clone(), Some(aim));
        let mut row = vec![
            span("", name.clone()),
            span("hint", words::input(&run.studio.current(), &view.input)),
        ];
        row.extend((size > 1).then(|| button("", t!("Take out"), take_out)));
        element("li", "", Some(name), row)
    };
    if members.is_empty() && batch.is_none() {
        return nothing();
    }
    parts.push(element(
        "ul",
        "",
        Some(t!("Members").into()),
        members.iter().take(MOST_MEMBERS).map(member).collect(),
    ));
    if members.len() > MOST_MEMBERS {
        parts.push(span(
            "hint",
            t!("And {0} more", members.len() - MOST_MEMBERS),
        ));
    }
    div("batch", parts)
}

pub fn claim(run: Run, task: &Task) -> AnyView {
    let is_open = |batch: &Batch| !batch.closed && batch.held_until.is_none();
    if !task.batch.as_ref().is_some_and(is_open) {
        return nothing();
    }
    let (id, activity) = (task.id, task.activity.clone());
    let action = move || {
        run.perform(
            None,
            Step {
                claim: activity.clone(),
                ..run.acting()
            },
            aim(run, id),
        )
    };
    div(
        "buttons",
        vec![
            button("", t!("Claim"), action),
            span("hint", t!("Nothing joins a claimed batch.").into()),
        ],
    )
}

/// A task or a job, with the membership that the user has in front of them.
pub fn aim(run: Run, id: WorkId) -> Option<Aim> {
    let snapshot = run.snapshot.get_untracked();
    let case = snapshot.case.as_ref()?;
    let tasks = case
        .tasks
        .iter()
        .map(|details| (details.task.id, &details.task.batch));
    let jobs = case
        .jobs
        .iter()
        .map(|assignment| (assignment.job.id, &assignment.job.batch));
    let batch = tasks
        .chain(jobs)
        .find(|(found, _)| *found == id)?
        .1
        .as_ref();
    Some(Aim {
        revision: batch.map(|batch| batch.revision),
        ..Aim::at(case.instance.id, id)
    })
}
