//! The lists in the right panel: what is awaited, the variables, and the selected activity.

use leptos::prelude::*;
use tabane_runtime::messages::MessageState;

use super::case::Case;
use super::snapshot::Snapshot;
use super::{Run, debugger, words};
use crate::widgets::{element, nothing, span};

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

pub fn waiting(_: Run, _: &Snapshot, case: &Case) -> AnyView {
    let blocked = case.blocked.iter().filter_map(|key| {
        let reason = case.overlay.elements.get(key)?.reason.clone()?;
        Some(fact(
            case.document.full_title(case.document.get(*key)?),
            reason,
        ))
    });
    let replies = case
        .replies
        .iter()
        .filter(|_| case.past.is_none())
        .map(|message| {
            let reply = match &message.fault {
                Some(fault) => format!("Fault {}", words::fault(fault)),
                None if message.state == MessageState::Answered => words::value(&message.reply),
                None => "No reply yet".into(),
            };
            fact(message.name.to_string(), reply)
        });
    let more = if case.has_more {
        span("hint", "More work is listed as this gets done.".into())
    } else {
        nothing()
    };
    vec![
        more,
        facts("Waiting".into(), blocked.take(MOST_WAITS).collect()),
        facts("Replies".into(), replies.collect()),
    ]
    .into_any()
}

pub fn variables(_: Run, _: &Snapshot, case: &Case) -> AnyView {
    let scopes = case.live.scopes.iter().map(|scope| {
        let rows = scope.variables.iter().map(|(name, value)| {
            let change = case.changes.iter().find(|change| {
                change.scope == scope.number && change.name == *name && change.before != *value
            });
            let mut row = vec![
                span("name code", name.to_string()),
                span("value code", words::value(value)),
            ];
            row.extend(
                change.map(|change| span("was", format!("was {}", words::value(&change.before)))),
            );
            element(
                "li",
                if change.is_some() { "changed" } else { "" },
                Some(name.to_string()),
                row,
            )
        });
        let title = if scope.number == 1 {
            "Variables".into()
        } else {
            format!(
                "Variables of {}",
                words::title(&case.document, &scope.activity)
            )
        };
        facts(title, rows.collect())
    });
    scopes.collect::<Vec<_>>().into_any()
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
                .map(|reason| fact("Why".into(), reason)),
        );
        rows.push(fact("Engine state".into(), format!("{:?}", status.state)));
    }
    if let Some(shown) = case.and_then(|case| case.runs.get(&key)) {
        rows.extend([
            fact("Number".into(), shown.number.to_string()),
            fact(
                "Parent, scope, repeat".into(),
                format!("{}, {}, {}", shown.parent, shown.scope, shown.repeat),
            ),
            fact(
                "First and last child".into(),
                format!("{}, {}", shown.first_child, shown.last_child),
            ),
        ]);
        rows.extend(
            shown
                .started_at
                .map(|at| fact("Started".into(), words::time(at))),
        );
    }
    facts("Selected activity".into(), rows)
}
