//! The lists in the right panel: what is awaited, the variables, and the selected activity.

use std::sync::Arc;

use leptos::prelude::*;
use tabane_runtime::messages::MessageState;
use tabane_runtime::tasks::TaskDetails;
use tabane_runtime::{Map, Value};
use tabane_sim::scenario::Step;

use super::case::Case;
use super::form::{Form, fold};
use super::session::Aim;
use super::snapshot::Snapshot;
use super::{Run, debugger, payload, words, work};
use crate::language::t;
use crate::widgets::{by_id, div, element, nothing, span};

const MOST_WAITS: usize = 20;

/// A titled list of names and values.
pub fn facts(title: String, rows: Vec<AnyView>) -> AnyView {
    if rows.is_empty() {
        return nothing();
    }
    element(
        "section",
        "part",
        Some(title.clone()),
        vec![
            element("h3", "caption", None, vec![span("", title)]),
            element("ul", "facts", None, rows),
        ],
    )
}

fn fact(name: String, value: String) -> AnyView {
    element(
        "li",
        "",
        Some(name.clone()),
        vec![span("name", name), span("value", value)],
    )
}

fn shown(case: &Case, value: &Value) -> AnyView {
    match case.document.xml_tools().and_then(|xml| xml.in_full(value)) {
        Some(markup) => span("value code markup", markup),
        None => span("value code", words::value(&case.document, value)),
    }
}

pub fn waiting(_: Run, snapshot: &Snapshot, case: &Case) -> AnyView {
    let blocked = case.blocked.iter().filter_map(|key| {
        let (node, status) = case
            .document
            .get(*key)
            .zip(case.overlay.elements.get(key))?;
        let reason = status.reason.clone()?;
        // A task's card has room only for its people.
        let is_performers = |it: &TaskDetails| {
            snapshot
                .now
                .is_some_and(|now| work::performers(&it.task, now) == reason)
        };
        let lead = if case.tasks.iter().any(is_performers) {
            t!("Awaits ")
        } else {
            ""
        };
        let name = case.document.full_title(node);
        let reason = span("value reason", format!("{lead}{reason}"));
        let content = vec![span("name", name.clone()), reason];
        Some(element("li", "", Some(name), content))
    });
    let replies = case
        .replies
        .iter()
        .filter(|_| case.past.is_none())
        .map(|message| {
            let mut row = vec![span("name", message.name.to_string())];
            match &message.fault {
                Some(fault) => {
                    row.push(span("value", t!("Fault {0}", words::fault(fault))));
                    row.extend((!fault.data.is_null()).then(|| shown(case, &fault.data)));
                }
                None if message.state == MessageState::Answered => {
                    row.push(shown(case, &message.reply))
                }
                None => row.push(span("value", t!("No reply yet").into())),
            }
            element("li", "", Some(message.name.to_string()), row)
        });
    let more = if case.has_more {
        span("hint", t!("More work is listed as this gets done.").into())
    } else {
        nothing()
    };
    vec![
        more,
        facts(t!("Waiting").into(), blocked.take(MOST_WAITS).collect()),
        facts(t!("Replies").into(), replies.collect()),
    ]
    .into_any()
}

pub fn variables(_: Run, _: &Snapshot, case: &Case) -> AnyView {
    let scopes = case.live.scopes.iter().map(|scope| {
        let rows = scope.variables.iter().map(|(name, value)| {
            let change = case.changes.iter().find(|change| {
                change.scope == scope.number && change.name == *name && change.before != *value
            });
            let mut row = vec![span("name code", name.to_string()), shown(case, value)];
            row.extend(change.map(|change| {
                span(
                    "was",
                    t!("was {0}", words::value(&case.document, &change.before)),
                )
            }));
            element(
                "li",
                if change.is_some() { "changed" } else { "" },
                Some(name.to_string()),
                row,
            )
        });
        let title = if scope.number == 1 {
            t!("Variables").into()
        } else {
            t!(
                "Variables of {0}",
                words::title(&case.document, &scope.activity)
            )
        };
        facts(title, rows.collect())
    });
    scopes.collect::<Vec<_>>().into_any()
}

/// A form that writes the process's variables. It is made once for each instance, to keep what is typed.
pub fn change(run: Run) -> AnyView {
    let running = Memo::new(move |_| {
        let snapshot = run.snapshot.read();
        let instances = snapshot.case.iter().map(|case| &case.instance);
        instances
            .filter(|it| !it.state.has_ended() && !it.variables.is_empty())
            .map(|it| it.id.0)
            .collect()
    });
    let render = move |_| {
        let snapshot = run.snapshot.get_untracked();
        let Some(Case {
            instance, document, ..
        }) = &snapshot.case
        else {
            return nothing();
        };
        let (form, id, process) = (Form::new(run), instance.id, instance.process.clone());
        let inputs = payload::arriving(document, document.root(), "", &Map::default(), &[]).1;
        let set = move || {
            form.send(Some(Aim::at(id, id.into())), &|data| Step {
                set: Some(process.clone()),
                data,
                ..Step::default()
            });
        };
        let form = form.view(
            vec![form.inputs("inputs compact", inputs)],
            t!("Set"),
            Vec::new(),
            Arc::new(set),
        );
        let group = element(
            "fieldset",
            "work",
            Some(t!("Change variables").into()),
            vec![form],
        );
        div("setting", vec![fold(t!("Change"), group)])
    };
    by_id(running, Arc::new(render))
}

/// The selected activity, in the engine's own terms.
pub fn activity(run: Run) -> AnyView {
    let (key, snapshot, document) = (
        run.studio.selection.get(),
        run.snapshot.get(),
        run.studio.shown(),
    );
    let Some(node) = document.get(key) else {
        return nothing();
    };
    let case = snapshot.case.as_ref();
    let status = case.and_then(|case| case.overlay.elements.get(&key));
    let toggle = debugger::toggle(run, node);
    if status.is_none() && toggle.is_none() {
        return nothing();
    }
    let mut title = vec![span("name strong", document.full_title(node))];
    title.extend(status.map(|status| status.badge()));
    let mut rows = vec![element("li", "", None, title)];
    rows.extend(toggle.map(|toggle| element("li", "", None, vec![toggle])));
    if let Some(status) = status {
        rows.extend(
            status
                .reason
                .clone()
                .map(|reason| element("li", "reason", None, vec![span("", reason)])),
        );
        rows.push(fact(
            t!("Engine state").into(),
            format!("{:?}", status.state),
        ));
    }
    if let Some(shown) = case.and_then(|case| case.runs.get(&key)) {
        let mut numbers = Vec::from([
            fact(t!("Number|of an activity").into(), shown.number.to_string()),
            fact(
                t!("Parent, scope, repeat").into(),
                format!("{}, {}, {}", shown.parent, shown.scope, shown.repeat),
            ),
            fact(
                t!("First and last child").into(),
                format!("{}, {}", shown.first_child, shown.last_child),
            ),
        ]);
        numbers.extend(
            shown
                .started_at
                .map(|at| fact(t!("Started").into(), words::time(at))),
        );
        rows.push(element(
            "li",
            "folded",
            None,
            vec![fold(t!("Numbers"), element("ul", "", None, numbers))],
        ));
    }
    facts(t!("Selected activity").into(), rows)
}
