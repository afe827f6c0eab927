//! One instance: its states on the diagram, now or at any moment of its timeline, and what can be done to it.

mod blocks;
mod record;
mod variables;

use std::sync::Arc;

use leptos::prelude::*;
use tabane_runtime::instances::{GetInstance, Instance};
use tabane_runtime::{Id, Text};

use super::diagram::{self, Version};
use super::{INSTANCES, PROCESSES, address, handover, instance_address, repairs};
use crate::console::controls::{self, anew, link, live_link, moment};
use crate::console::values::{instance_state, reference};
use crate::console::{Console, Live};
use crate::document::Key;
use crate::language::{intl, t};
use crate::run::case::Case;
use crate::run::{timeline, words};
use crate::widgets::{Action, div, dynamic, effect, element, find, icon, nothing, span};
use record::{Present, Reader};

/// The parameter with the step that is shown, from 1. Without it, the present is.
pub const STEP: &str = "step";

pub fn moment_of(step: &str) -> Option<usize> {
    step.parse::<usize>().ok()?.checked_sub(1)
}

pub fn view(console: Console, id: Id) -> AnyView {
    let first = console.once(move || console.get(GetInstance { instance: id }));
    let content = first.view_once(move |first| {
        // A migration draws everything anew.
        let runs_on = RwSignal::new(version_of(&first));
        anew(
            Memo::new(move |_| runs_on.get()),
            move |(definition, process, number)| {
                let (definition, process, number) = (*definition, process.clone(), *number);
                let version = console
                    .once(move || Version::read(console, definition, process.clone(), number));
                version.view_once(move |version| {
                    let reader = Reader::new(version.program.clone());
                    let own = reader.clone();
                    let present = console.live(move || own.clone().read(console, id));
                    effect(move || {
                        runs_on.maybe_update(|known| {
                            let latest = present.get().map(|it| version_of(&it.instance));
                            latest
                                .filter(|it| it != known)
                                .map(|it| *known = it)
                                .is_some()
                        })
                    });
                    present.view_once(move |first| {
                        screen(console, &version, reader.clone(), present, first)
                    })
                })
            },
        )
    });
    controls::wide_subpage(t!("Instances"), address(INSTANCES), content)
}

fn version_of(instance: &Instance) -> (Id, Text, u32) {
    (
        instance.definition,
        instance.process.clone(),
        instance.version,
    )
}

fn screen(
    console: Console,
    version: &Version,
    reader: Reader,
    live: Live<Present>,
    first: Arc<Present>,
) -> AnyView {
    let present = Memo::new(move |_| live.get().unwrap_or_else(|| first.clone()));
    let (step, document, own) = (
        console.parameter(STEP),
        version.document.clone(),
        reader.clone(),
    );
    let compose = move |_: Option<&_>| {
        let present = present.get();
        let moment = moment_of(&step.read());
        let mut case = Case::new(
            present.instance.clone(),
            document.clone(),
            present.live.clone(),
        );
        case.incidents.clone_from(&present.incidents.items);
        case.add_history(&own.record().timeline, moment, intl::now());
        Arc::new(case)
    };
    let case = Memo::new_with_compare(compose, |_, _| true);
    // The usual pause after a slow answer would make a long history take ten times as long.
    effect(move || {
        if present.read().has_unread_history {
            console.refresh();
        }
    });
    let instance = Memo::new(move |_| present.read().instance.clone());
    let document = version.document.clone();
    let drawing = diagram::view(
        console,
        document.clone(),
        move || case.read().overlay.clone(),
        move || subject(&case.read()),
    );
    let buttons = {
        let document = document.clone();
        let live = move || present.read_untracked().activities().to_vec();
        let state = Memo::new(move |_| instance.with(|it| (it.ended_at.is_some(), it.suspended)));
        dynamic(move || {
            _ = state.get();
            let instance = instance.get_untracked();
            let mut buttons = vec![debugger_link(instance.id, step)];
            buttons.extend(repairs::buttons(console, &instance, &document, live));
            div("buttons", buttons)
        })
    };
    let name = t!(
        "{0}: {1}",
        document.title(document.root()),
        reference(&instance.read_untracked())
    );
    let heading = vec![
        controls::title(&name),
        dynamic(move || byline(&instance.read())),
    ];
    let left = vec![
        blocks::variables(console, case),
        blocks::messages(document.clone(), reader, present),
    ];
    let right = vec![
        blocks::work(console, document.clone(), present),
        blocks::relatives(console, present),
    ];
    vec![
        div("masthead", vec![div("stack", heading), buttons]),
        blocks::trouble(console, document, present),
        div("stage", vec![drawing, history(console, case, present)]),
        div("duo", vec![div("pile", left), div("pile", right)]),
    ]
    .into_any()
}

/// It leads to the step that is shown.
fn debugger_link(id: Id, step: Memo<String>) -> AnyView {
    let address = move || (instance_address(id).join(handover::DEBUG)).with(STEP, &step.read());
    let content = vec![icon("rename"), span("", t!("Open in the debugger").into())];
    live_link("button", Signal::derive(address), false.into(), content)
}

/// What the moment is about, or else what has stopped or waits.
fn subject(case: &Case) -> Option<Key> {
    let stopped = || Some(words::node(&case.document, &case.incidents.first()?.activity).key);
    let past = case.past.as_ref().map(|past| past.key);
    past.or_else(stopped).or(case.blocked.first().copied())
}

fn byline(instance: &Instance) -> AnyView {
    let version =
        (address(PROCESSES).join(&instance.process)).with("version", &instance.version.to_string());
    let mut phrases = vec![
        div(
            "",
            vec![link(
                "onward",
                version,
                vec![span("", t!("Version {0}", instance.version))],
            )],
        ),
        moment(instance.started_at, |when| t!("Started {0}", when)),
    ];
    phrases.extend((instance.started_by.as_ref()).map(|user| span("", t!("by {0}", user))));
    phrases.extend((instance.ended_at).map(|at| moment(at, |when| t!("Ended {0}", when))));
    let fault = instance.fault.as_ref().map(words::fault);
    let cause = fault.or(instance.reason.as_deref().map(str::to_owned));
    phrases.extend(cause.map(|cause| span("", cause)));
    div(
        "byline",
        vec![instance_state(instance), div("phrases", phrases)],
    )
}

fn history(console: Console, case: Memo<Arc<Case>>, present: Memo<Arc<Present>>) -> AnyView {
    let past = Memo::new(move |_| case.read().past.as_ref().map(|past| past.number));
    let position = Memo::new(move |_| timeline::position(&case.read(), past.get()));
    let go_to = move |number: usize| {
        let is_past = position
            .get_untracked()
            .is_some_and(|(.., last)| number < last);
        let step = if is_past {
            (number + 1).to_string()
        } else {
            String::new()
        };
        console.address.get_untracked().with(STEP, &step).replace();
    };
    let steps = [-1, 1].map(|by| {
        Arc::new(move || {
            if let Some((_, shown, _)) = position.get_untracked() {
                go_to(shown.saturating_add_signed(by));
            }
        }) as Action
    });
    let is_present = Memo::new(move |_| past.get().is_none());
    let header = timeline::controls(position, is_present, steps, Box::new(go_to));
    effect(move || {
        position.track();
        timeline::reveal(|it| find(&format!(".console {it}")));
    });
    let rows = dynamic(move || {
        let case = case.get();
        let row = |index: usize| {
            let (by, number) = (timeline::actor(&case, index), case.lines[index].number);
            timeline::row(&case, index, [None, by], Arc::new(move || go_to(number)))
        };
        (0..case.lines.len())
            .map(row)
            .collect::<Vec<_>>()
            .into_any()
    });
    let unread = dynamic(move || match present.read().has_unread_history {
        true => span("hint", t!("The rest of the history is being read.").into()),
        false => nothing(),
    });
    let parts = vec![
        div("header", header),
        element("ul", "", None, vec![rows]),
        unread,
    ];
    element(
        "section",
        "timeline framed",
        Some(t!("Timeline").into()),
        parts,
    )
}
