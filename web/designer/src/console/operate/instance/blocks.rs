//! The lists around an instance's diagram.

use std::sync::Arc;

use leptos::prelude::*;
use tabane_runtime::Id;
use tabane_runtime::history::MessageFlag;
use tabane_runtime::incidents::Incident;
use tabane_runtime::instances::{Instance, LiveActivity, WaitingFor};
use tabane_runtime::waits::Wait;

use super::record::{MOST_LISTED, Present, Reader};
use crate::console::Console;
use crate::console::controls::{anew, block, link, moment};
use crate::console::list::each;
use crate::console::operate::{incidents, instance_address, named, repairs};
use crate::console::values::{instance_state, reference};
use crate::document::Document;
use crate::language::t;
use crate::run::case::Case;
use crate::run::words;
use crate::widgets::{button, div, dynamic, element, nothing, span};

type Latest = Memo<Arc<Present>>;

fn entry(what: AnyView, about: Vec<AnyView>, beside: AnyView) -> AnyView {
    element(
        "li",
        "",
        None,
        vec![div("stack", vec![what, div("phrases", about)]), beside],
    )
}

fn entries(rows: Vec<AnyView>) -> AnyView {
    element("ul", "roster", None, rows)
}

fn cut_short(is_cut: bool) -> AnyView {
    match is_cut {
        true => span("hint", t!("Only {0} are listed.", MOST_LISTED)),
        false => nothing(),
    }
}

/// A block whose rows keep their focus, and which is left out while it has none.
fn live_block<T: Clone + PartialEq + Send + Sync + 'static>(
    name: &'static str,
    items: Memo<(Vec<T>, bool)>,
    row: impl Fn(&T) -> AnyView + Clone + Send + Sync + 'static,
) -> AnyView {
    anew(
        Memo::new(move |_| items.read().0.is_empty()),
        move |&is_empty| {
            if is_empty {
                return nothing();
            }
            let rows = each(move || items.get().0, row.clone());
            block(
                name,
                vec![
                    entries(vec![rows]),
                    dynamic(move || cut_short(items.read().1)),
                ],
            )
        },
    )
}

pub fn trouble(console: Console, document: Arc<Document>, present: Latest) -> AnyView {
    let items = Memo::new(move |_| {
        present.with(|it| (it.incidents.items.clone(), it.incidents.next.is_some()))
    });
    let list = live_block(t!("Incidents"), items, move |it: &Incident| {
        let title = words::title(&document, &it.activity);
        let about = vec![span("datum cause", it.message.to_string())];
        entry(
            span("strong", title.clone()),
            about,
            incidents::buttons(console, it, title),
        )
    });
    div("troubles", vec![list])
}

pub fn work(console: Console, document: Arc<Document>, present: Latest) -> AnyView {
    let items = Memo::new(move |_| {
        let present = present.get();
        let mut waiting = repairs::waiting(present.activities());
        waiting.retain(|live| present.incidents.items.iter().all(|it| it.id != live.id));
        let is_cut = waiting.len() > MOST_LISTED;
        waiting.truncate(MOST_LISTED);
        (waiting, is_cut)
    });
    live_block(t!("Waiting now"), items, move |live: &LiveActivity| {
        let (id, title) = (live.id, words::title(&document, &live.activity.activity));
        let how = match (&live.waiting_for, live.activity.kind) {
            (Some(WaitingFor::Timer { due }), _) => moment(*due, |when| t!("Fires {0}", when)),
            (_, "task") => span("", t!("Waiting for a person").into()),
            (_, "invoke") => span("", t!("Waiting for a service").into()),
            _ => span("", t!("Waiting").into()),
        };
        let mut about = vec![how];
        about.extend(
            (live.activity.started_at).map(|at| moment(at, |when| t!("Started {0}", when))),
        );
        let name = span("strong", title.clone());
        entry(
            name,
            about,
            button("", t!("Skip"), move || repairs::skip(console, id, &title)),
        )
    })
}

/// As they were at the moment that is shown.
pub fn variables(console: Console, case: Memo<Arc<Case>>) -> AnyView {
    let content = dynamic(move || {
        let case = case.get();
        let names = console.names(Some(case.instance.definition), None);
        let mut parts = Vec::from_iter(
            (case.past.as_ref())
                .map(|past| span("hint", t!("As they were after step {0}", past.number + 1))),
        );
        let mut is_empty = true;
        for scope in &case.live.scopes {
            if scope.variables.values().any(|it| !it.is_null()) {
                let title = || span("", words::title(&case.document, &scope.activity));
                parts.extend((scope.number != 1).then(|| element("h3", "", None, vec![title()])));
                parts.push(names.facts(&scope.variables));
                is_empty = false;
            }
        }
        parts.extend(is_empty.then(|| span("hint", t!("None").into())));
        parts.into_any()
    });
    let can_edit =
        Memo::new(move |_| case.with(|it| it.past.is_none() && it.instance.ended_at.is_none()));
    let edit = anew(can_edit, move |&can_edit| {
        let edit = move || super::variables::edit(console, &case.get_untracked());
        match can_edit {
            true => div(
                "buttons",
                vec![button("rename", t!("Change a variable"), edit)],
            ),
            false => nothing(),
        }
    });
    block(t!("Variables"), vec![content, edit])
}

pub fn messages(document: Arc<Document>, reader: Reader, present: Latest) -> AnyView {
    dynamic(move || {
        let (present, record) = (present.get(), reader.record());
        let at = |activity: &str| span("", words::title(&document, activity));
        let awaited = |wait: &Wait| {
            let mut about = vec![span("", t!("Awaited").into()), at(&wait.activity)];
            about.extend(
                (wait.keys.iter()).map(|(key, value)| span("code", format!("{key} = {value}"))),
            );
            entry(
                span("strong", wait.name.as_deref().unwrap_or_default().into()),
                about,
                nothing(),
            )
        };
        let mut rows: Vec<_> = present.awaited_messages.iter().map(awaited).collect();
        for (time, note) in record.messages.iter().rev() {
            let way = match note.flag {
                MessageFlag::Received => t!("Received"),
                MessageFlag::ReplySent => t!("Reply sent"),
                MessageFlag::RequestSent => t!("Request sent"),
                MessageFlag::AnswerReceived => t!("Answer received"),
            };
            let about = vec![
                span("", way.into()),
                at(&note.activity),
                moment(*time, |when| when),
            ];
            rows.push(entry(
                span("strong", note.name.to_string()),
                about,
                nothing(),
            ));
        }
        match rows.is_empty() {
            true => nothing(),
            false => block(
                t!("Messages"),
                vec![entries(rows), cut_short(record.has_earlier_messages)],
            ),
        }
    })
}

#[derive(Clone, PartialEq)]
enum Relative {
    Child(Box<Instance>),
    /// With how it is related.
    Other(Id, &'static str),
}

pub fn relatives(console: Console, present: Latest) -> AnyView {
    let items = Memo::new(move |_| {
        let present = present.get();
        let Present {
            instance, children, ..
        } = &*present;
        let singles = [
            (instance.parent, t!("Called this one")),
            (instance.carrier, t!("Carries this one")),
            (instance.successor, t!("Goes on in its place")),
            (instance.predecessor, t!("Came before it")),
        ];
        let singles = singles
            .into_iter()
            .filter_map(|(id, how)| Some(Relative::Other(id?, how)));
        let cargo = instance.cargo.iter().take(MOST_LISTED);
        let mut all: Vec<_> = singles
            .chain(cargo.map(|&id| Relative::Other(id, t!("Bundled"))))
            .collect();
        all.extend((children.items.iter()).map(|it| Relative::Child(it.clone().into())));
        (
            all,
            children.next.is_some() || instance.cargo.len() > MOST_LISTED,
        )
    });
    live_block(
        t!("Related instances"),
        items,
        move |relative: &Relative| {
            let to = |id, words| link("onward strong", instance_address(id), vec![span("", words)]);
            match relative {
                Relative::Other(id, how) => entry(
                    to(*id, format!("#{id}")),
                    vec![span("", (*how).into())],
                    nothing(),
                ),
                Relative::Child(child) => {
                    let process = child.process.clone();
                    let about = vec![
                        span("", t!("Called by this one").into()),
                        named(console, child.definition, move |names| {
                            names.process(&process)
                        }),
                    ];
                    entry(to(child.id, reference(child)), about, instance_state(child))
                }
            }
        },
    )
}
