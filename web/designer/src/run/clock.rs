//! The virtual clock, and the buttons that move it.

use std::sync::Arc;

use leptos::prelude::*;

use super::Run;
use super::words::{self, DAY, HOUR};
use crate::language::t;
use crate::widgets::{any_button, button, div, dynamic, element, icon, nothing, span};

pub fn view(run: Run) -> AnyView {
    let reading = dynamic(move || {
        let snapshot = run.snapshot.get();
        let next = match (run.destination.get(), snapshot.next_due) {
            _ if run.debugger.moment.read().is_some() => span("hint", t!("Paused").into()),
            (Some(_), _) => button("", t!("Stop"), move || run.destination.set(None)),
            (_, Some(due)) if Some(due) <= snapshot.now => span("hint", t!("Working…").into()),
            (_, Some(due)) => span("hint", t!("Next {0}", snapshot.relative(due))),
            _ => nothing(),
        };
        let past = snapshot
            .case
            .as_ref()
            .and_then(|case| Some(case.past.as_ref()?.at));
        let time = past.or(snapshot.now).map(words::time).unwrap_or_default();
        div(
            "reading",
            vec![
                icon("wait"),
                element(
                    "output",
                    "strong",
                    Some(t!("Virtual time").into()),
                    vec![span("", time)],
                ),
                next,
            ],
        )
    });
    let later = move |millis| {
        let from = run
            .destination
            .get_untracked()
            .or(run.snapshot.read_untracked().now);
        from.inspect(|from| run.advance(from.plus_millis(millis)));
    };
    let no_timer = Memo::new(move |_| run.snapshot.read().next_due.is_none());
    let next = move || {
        _ = run
            .snapshot
            .get_untracked()
            .next_due
            .inspect(|due| run.advance(*due))
    };
    let buttons = vec![
        any_button(
            "",
            t!("Next timer").into(),
            true,
            Some(no_timer),
            Arc::new(next),
        ),
        button("", t!("+1 hour"), move || later(HOUR)),
        button("", t!("+1 day"), move || later(DAY)),
    ];
    div("clock", vec![reading, div("buttons", buttons)])
}
