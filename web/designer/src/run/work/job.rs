//! The card of a service call or a function.

use std::sync::Arc;

use leptos::prelude::*;
use tabane_model::definition::ValueType;
use tabane_runtime::jobs::{Assignment, JobState};
use tabane_runtime::{Fault, Value};
use tabane_sim::scenario::{Mock, Stage, Step};

use super::{activity_card, batch, free_inputs};
use crate::document::{Document, Node};
use crate::language::t;
use crate::run::case::Case;
use crate::run::faults::Declared;
use crate::run::form::{Form, fold};
use crate::run::payload::{self, Input};
use crate::run::{Run, mocks, words};
use crate::widgets::{button, div, dynamic, nothing, span};

pub fn job(run: Run, case: &Case, node: &Node, assignment: &Assignment) -> AnyView {
    let (id, form) = (assignment.job.id, Form::new(run));
    let service = match mocks::is_for_itself(&case.document, node) {
        true => case.document.detail(node),
        false => t!("Service {0}", assignment.job.topic),
    };
    let status = dynamic(move || {
        let snapshot = run.snapshot.get();
        let found = snapshot
            .case
            .iter()
            .flat_map(|case| &case.jobs)
            .find(|assignment| assignment.job.id == id);
        let Some(Assignment { job, members, .. }) = found else {
            return nothing();
        };
        let attempt = match job.until.filter(|_| job.state == JobState::Retrying) {
            Some(until) => format!(" · attempt {} {}", job.attempt, snapshot.relative(until)),
            None if job.attempt > 1 => t!(" · attempt {0}", job.attempt),
            None => String::new(),
        };
        let mocked =
            Stage::answer_time(job).map(|at| t!(" · the mock answers {0}", snapshot.relative(at)));
        let attempt = attempt + &mocked.unwrap_or_default();
        div(
            "status",
            vec![
                span("hint", format!("{service}{attempt}")),
                job.last_error.as_ref().map_or_else(nothing, |error| {
                    span("refusal", t!("Last failure: {0}", error))
                }),
                batch::view(
                    run,
                    &snapshot,
                    Some(job.activity.clone()),
                    job.size,
                    job.batch.as_ref(),
                    members,
                ),
            ],
        )
    });
    let mut content = free_inputs(
        form,
        t!("Result"),
        payload::arriving(
            &case.document,
            node,
            "result",
            &case.instance.variables,
            &[],
        ),
    );
    let given = words::input(&case.document, &assignment.input);
    if assignment.job.batch.is_none() && !given.is_empty() {
        content.insert(0, span("hint", t!("Given {0}", given)));
    }
    let (activity, topic) = (
        assignment.job.activity.clone(),
        mocks::key(&case.document, node, &assignment.job.topic),
    );
    let failure = failure(run, case, node, assignment);
    let answer = move || {
        form.send(batch::aim(run, id), &|data| Step {
            complete: Some(activity.clone()),
            data,
            ..Step::default()
        });
    };
    let always = button("", t!("Always answer so"), move || {
        form.send(None, &|data| Step {
            mocks: [(
                topic.clone(),
                Some(Mock {
                    data,
                    ..Mock::default()
                }),
            )]
            .into(),
            ..Step::default()
        });
    });
    let form = form.view(content, t!("Answer"), vec![always], Arc::new(answer));
    activity_card(case, node, vec![status, form, fold(t!("Fail"), failure)])
}

/// The name of a fault that a handler around the node would take, if there is one.
pub fn handled_fault<'a>(document: &'a Document, node: &Node) -> &'a str {
    let handlers = document
        .ancestry(node.key)
        .flat_map(|holder| &holder.children);
    let mut names = handlers.map(|handler| handler.text("fault"));
    names.find(|name| !name.is_empty()).unwrap_or("refused")
}

/// From a form with the fields `name`, `message` and `data`.
pub fn fault(value: &Value) -> Fault {
    Fault {
        name: payload::text(value, "name").unwrap_or_default(),
        message: payload::text(value, "message"),
        data: value.get("data").cloned().unwrap_or_default(),
    }
}

fn failure(run: Run, case: &Case, node: &Node, assignment: &Assignment) -> AnyView {
    let (id, form) = (assignment.job.id, Form::new(run));
    let activity = StoredValue::new(Some(assignment.job.activity.clone()));
    let reason = Input {
        text: "It did not work".into(),
        ..Input::new("message", t!("Reason"), ValueType::String)
    };
    let inputs = vec![
        Input {
            text: handled_fault(&case.document, node).into(),
            ..Input::new("name", t!("Fault name"), ValueType::String)
        },
        Input::new("data", t!("Fault data"), ValueType::Any),
    ];
    let reason = form.inputs("inputs compact", vec![reason]);
    let undeclared = form.inputs("inputs compact", inputs);
    let (declared, choice) = Declared::new(run, &case.document, node, None, undeclared);
    let raise = move || {
        let Some(declared) = declared.fault() else {
            return;
        };
        form.send(batch::aim(run, id), &|value| Step {
            complete: activity.get_value(),
            fault: Some(declared.clone().unwrap_or_else(|| fault(&value))),
            ..Step::default()
        });
    };
    let fail = move |permanent| {
        form.send(batch::aim(run, id), &|value| Step {
            fail: activity.get_value(),
            error: Some(fault(&value).message.unwrap_or_default()),
            permanent,
            ..Step::default()
        });
    };
    let others = vec![
        button("", t!("Fail attempt"), move || fail(false)),
        button("", t!("Fail for good"), move || fail(true)),
    ];
    let hint = t!(
        "A fault goes to the handlers. A failed attempt is retried, and the last becomes an incident."
    );
    let content = vec![
        div("inputs compact", vec![reason, choice]),
        span("hint", hint.into()),
    ];
    form.view(content, t!("Raise fault"), others, Arc::new(raise))
}
