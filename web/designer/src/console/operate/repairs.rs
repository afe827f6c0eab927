//! What an operator can do to a running instance. Whatever cannot be undone first says what it will drop.

use std::sync::Arc;

use foldhash::HashMap;
use leptos::prelude::*;
use tabane_runtime::incidents::{MoveInstance, SkipActivity};
use tabane_runtime::instances::{
    Instance, LiveActivity, SuspendInstance, TerminateInstance, WaitingFor,
};
use tabane_runtime::{ActivityState, Id, WorkId};

use super::{diagram, given, migration};
use crate::console::Console;
use crate::console::controls::{captioned, facts, select};
use crate::document::Document;
use crate::form::{Control, Form, Input};
use crate::language::t;
use crate::run::words;
use crate::widgets::{button, dynamic, nothing, prose, span};

const MOST_NAMED: usize = 10;
const MOST_SOURCES: usize = 200;

pub fn buttons(
    console: Console,
    instance: &Instance,
    document: &Arc<Document>,
    live: impl Fn() -> Vec<LiveActivity> + Copy + Send + Sync + 'static,
) -> Vec<AnyView> {
    if instance.ended_at.is_some() {
        return Vec::new();
    }
    let (id, suspended) = (instance.id, !instance.suspended);
    let (icon, label) = match suspended {
        true => ("wait", t!("Suspend")),
        false => ("running", t!("Resume")),
    };
    let suspend = move || {
        let command = SuspendInstance {
            instance: id,
            suspended,
        };
        console.act(async move { console.execute(command).await.map(drop) })
    };
    let (process, version) = (instance.process.clone(), instance.version);
    let (to_move, to_end, to_migrate) = (document.clone(), document.clone(), document.clone());
    vec![
        button(icon, label, suspend),
        button("move", t!("Move"), move || {
            move_on(console, id, &to_move, live())
        }),
        button("deploy", t!("Migrate"), move || {
            migration::offer(
                console,
                process.clone(),
                version,
                to_migrate.clone(),
                vec![id],
            )
        }),
        button("canceled", t!("Terminate"), move || {
            terminate(console, id, &to_end, &waiting(&live()))
        }),
    ]
}

/// The activities that wait for something outside the instance. Handlers that only listen are none of them.
pub fn waiting(live: &[LiveActivity]) -> Vec<LiveActivity> {
    let is_waiting = |live: &&LiveActivity| match live.waiting_for {
        Some(WaitingFor::Repair) => true,
        Some(WaitingFor::Answer | WaitingFor::Timer { .. }) => {
            !live.activity.kind.starts_with("on")
        }
        _ => live.activity.kind == "pick" && live.activity.state == ActivityState::Awaiting,
    };
    live.iter().filter(is_waiting).cloned().collect()
}

fn titles(document: &Document, waiting: &[LiveActivity]) -> String {
    let titles = waiting.iter().take(MOST_NAMED);
    let mut titles: Vec<_> = titles
        .map(|it| words::title(document, &it.activity.activity))
        .collect();
    titles.extend((waiting.len() > MOST_NAMED).then(|| t!("{0} more", waiting.len() - MOST_NAMED)));
    match titles.is_empty() {
        true => t!("None").into(),
        false => titles.join(", "),
    }
}

fn terminate(console: Console, instance: Id, document: &Document, waiting: &[LiveActivity]) {
    let dropped = titles(document, waiting);
    let content = move |form: Form| {
        vec![
            prose(t!(
                "It ends at once, with the instances that it has called. No handler runs, and this cannot be undone."
            )),
            facts(vec![(t!("Drops").into(), span("", dropped.clone()))]),
            form.inputs(
                "inputs",
                vec![Input::text("reason", t!("Reason"), Control::Plain)],
            ),
        ]
    };
    console.prompt(
        t!("Terminate this instance?"),
        t!("Terminate"),
        content,
        move |form| {
            let reason = given(form.text("reason").trim());
            let command = TerminateInstance { instance, reason };
            Some(Box::pin(
                async move { console.execute(command).await.map(drop) },
            ))
        },
    );
}

pub fn skip(console: Console, activity: WorkId, title: &str) {
    let consequence = t!(
        "The process goes on without this work and its output. A batch is skipped for all its cases."
    );
    let action = move || console.execute(SkipActivity { activity });
    console.confirm(
        &t!("Skip {0}?", title),
        consequence.into(),
        t!("Skip"),
        action,
    );
}

/// The work that a move drops: all that waits inside the outermost run that it leaves.
fn dropped_by(
    document: &Document,
    live: &[LiveActivity],
    from: &LiveActivity,
    to: &str,
) -> Vec<LiveActivity> {
    let runs: HashMap<_, _> = live
        .iter()
        .map(|it| (it.activity.number, &it.activity))
        .collect();
    let outwards =
        |number: u64| std::iter::successors(runs.get(&number), |run| runs.get(&run.parent));
    let target = words::node(document, to).key;
    let is_left = |id: &str| {
        let key = words::node(document, id).key;
        key == target || !document.is_within(target, key)
    };
    let left = outwards(from.activity.number)
        .take_while(|run| is_left(&run.activity))
        .last();
    let left = left.map_or(from.activity.number, |run| run.number);
    let mut dropped = waiting(live);
    dropped.retain(|it| outwards(it.activity.number).any(|run| run.number == left));
    dropped
}

fn move_on(console: Console, instance: Id, document: &Arc<Document>, live: Vec<LiveActivity>) {
    let mut waiting = waiting(&live);
    waiting.truncate(MOST_SOURCES);
    let first = waiting.first().map(|it| it.id.to_string());
    let (from, to) = (
        ArcRwSignal::new(first.unwrap_or_default()),
        ArcRwSignal::new(String::new()),
    );
    let (document, ends) = (document.clone(), (from.clone(), to.clone()));
    let content = move |_| {
        let (from, to) = (
            RwSignal::from(ends.0.clone()),
            RwSignal::from(ends.1.clone()),
        );
        let source = |it: &LiveActivity| {
            (
                it.id.to_string(),
                words::title(&document, &it.activity.activity),
            )
        };
        let sources = select(
            t!("Work to leave"),
            waiting.iter().map(source).collect(),
            from.into(),
            move |it| from.set(it),
        );
        let mut targets = diagram::activities(&document);
        targets.insert(0, Default::default());
        let (document, live) = (document.clone(), live.clone());
        let preview = dynamic(move || {
            let (from, to) = (from.get(), to.get());
            let Some(from) = live
                .iter()
                .find(|it| it.id.to_string() == from)
                .filter(|_| !to.is_empty())
            else {
                return nothing();
            };
            let dropped = dropped_by(&document, &live, from, &to);
            facts(vec![
                (t!("Drops").into(), span("", titles(&document, &dropped))),
                (
                    t!("Goes on at").into(),
                    span("", words::title(&document, &to)),
                ),
            ])
        });
        vec![
            captioned(t!("Work to leave"), sources),
            captioned(
                t!("Activity to go on at"),
                select(t!("Activity to go on at"), targets, to.into(), move |it| {
                    to.set(it)
                }),
            ),
            preview,
            prose(t!(
                "No handler runs and nothing is undone. Variables stay as they are."
            )),
        ]
    };
    console.prompt(t!("Move this instance"), t!("Move"), content, move |form| {
        let Some(to) = given(&to.read()) else {
            form.refuse(Some(t!("Choose where it is to go on.")));
            return None;
        };
        let from = from.read().parse().ok();
        Some(Box::pin(async move {
            console
                .execute(MoveInstance { instance, to, from })
                .await
                .map(drop)
        }))
    });
}
