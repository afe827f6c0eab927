//! The deployed processes, each with where its work waits and where its time goes.

use std::sync::Arc;

use leptos::prelude::*;
use tabane_runtime::instances::InstanceQuery;
use tabane_runtime::limits::MAX_PAGE_SIZE;
use tabane_runtime::repository::{Definition, DefinitionQuery};
use tabane_runtime::{ActivityState, Paging, Text};

use super::diagram::{self, Version};
use super::figures::{self, Count, Counts, Durations, Times};
use super::{
    INCIDENTS, INSTANCES, PROCESS, PROCESSES, address, handover, incidents, latest_versions,
    migration, name_of, screen,
};
use crate::console::controls::{self, anew, badge, link, link_button, moment, select};
use crate::console::list::{cell, column, table};
use crate::console::{Console, states};
use crate::document::{Document, Kind};
use crate::language::{intl, t};
use crate::overlay::{Heat, Overlay, Status};
use crate::run::words;
use crate::widgets::{button, div, element, nothing, span};

pub fn list(console: Console) -> AnyView {
    let columns = vec![
        column(t!("Process"), "", |it: &Definition| {
            link(
                "whole strong",
                address(PROCESSES).join(&it.process),
                vec![span("", name_of(it))],
            )
        }),
        column(t!("Id"), "", |it: &Definition| {
            span("code", it.process.to_string())
        }),
        column(t!("Version"), "", |it: &Definition| {
            let mut parts = vec![span("", it.version.to_string())];
            parts.extend(
                it.suspended
                    .then(|| badge("state-waiting", "wait", t!("Suspended"))),
            );
            div("byline", parts)
        }),
        column(t!("Deployed"), "", |it: &Definition| {
            moment(it.deployed_at, |when| when)
        }),
    ];
    let empty = || states::empty("deploy", t!("Nothing has been deployed yet"), "", nothing());
    let list = console.paged(|| (latest_versions(), Paging::default()));
    screen(
        PROCESSES,
        Vec::new(),
        vec![list.table(t!("Processes"), columns, empty)],
    )
}

pub fn one(console: Console, process: Text) -> AnyView {
    let query = DefinitionQuery {
        process: Some(process),
        ..DefinitionQuery::default()
    };
    let wanted = console.parameter("version");
    let content = console
        .once(move || console.all(query.clone()))
        .view_once(move |all| {
            let mut all = all.to_vec();
            all.sort_by_key(|it| std::cmp::Reverse(it.version));
            anew(wanted, move |wanted| {
                let found = all
                    .iter()
                    .find(|it| wanted.is_empty() || it.version.to_string() == *wanted);
                let Some(found) = found.cloned() else {
                    let text = t!("It no longer exists, or is not yours to see.");
                    return vec![
                        controls::title(t!("Not found")),
                        states::empty("search", text, "", nothing()),
                    ]
                    .into_any();
                };
                let (id, process, number) = (found.id, found.process.clone(), found.version);
                let options: Vec<_> = (all
                    .iter()
                    .map(|it| (it.version.to_string(), t!("Version {0}", it.version))))
                .collect();
                let version =
                    console.once(move || Version::read(console, id, process.clone(), number));
                version.view_once(move |version| {
                    let choose =
                        move |it: String| console.address.get_untracked().with("version", &it).go();
                    let versions = select(
                        t!("Version"),
                        options.clone(),
                        number.to_string().into(),
                        choose,
                    );
                    overview(console, &found, version.document.clone(), versions)
                })
            })
        });
    controls::wide_subpage(t!("Processes"), address(PROCESSES), content)
}

fn overview(
    console: Console,
    definition: &Definition,
    document: Arc<Document>,
    versions: AnyView,
) -> AnyView {
    let (own, drawn) = (definition.clone(), document.clone());
    let instances = address(INSTANCES).with(PROCESS, &definition.process);
    let simulation = (address(PROCESSES).join(&definition.process))
        .join(handover::CAPACITY)
        .with("version", &definition.version.to_string());
    let buttons = vec![
        link_button("search", t!("Instances"), instances),
        link_button("capacity", t!("Simulate with real cases"), simulation),
        button("deploy", t!("Migrate its instances"), move || {
            migrate_all(console, own.clone(), drawn.clone())
        }),
    ];
    let tabs = [("", t!("Waiting now")), ("durations", t!("Durations"))];
    let (overlay, own, drawn) = (
        RwSignal::new(Overlay::default()),
        definition.clone(),
        document.clone(),
    );
    let figures = anew(console.parameter("show"), move |shown| match &**shown {
        "durations" => durations(console, &own, drawn.clone(), overlay),
        _ => counts(console, own.process.clone(), drawn.clone(), overlay),
    });
    let drawing = diagram::view(console, document, move || overlay.get(), || None);
    vec![
        div(
            "masthead",
            vec![
                controls::title(&name_of(definition)),
                div("buttons", buttons),
            ],
        ),
        div(
            "toolbar",
            vec![
                console.tabs(t!("What the diagram shows"), "show", &tabs),
                versions,
            ],
        ),
        div("stage", vec![drawing, div("stack", vec![figures])]),
    ]
    .into_any()
}

/// The oldest that are running on a version, as many as one page has.
fn migrate_all(console: Console, from: Definition, document: Arc<Document>) {
    let query = InstanceQuery {
        definition: Some(from.id),
        ended: Some(false),
        ..InstanceQuery::default()
    };
    console.act(async move {
        let found = console.up_to(MAX_PAGE_SIZE as usize, &query, false).await?;
        match Vec::from_iter(found.items.iter().map(|it| it.id)) {
            ids if ids.is_empty() => console.tell(t!("No instance is running on this version.")),
            ids => migration::offer(console, from.process, from.version, document, ids),
        }
        Ok(())
    });
}

/// The first column names the activity, and the others are amounts.
fn figures_table(label: &str, titles: &[&str], rows: Vec<Vec<AnyView>>) -> AnyView {
    let class = |index| if index == 0 { "" } else { "amount" };
    let row = |cells: Vec<AnyView>| {
        let cells = cells.into_iter().enumerate();
        element(
            "tr",
            "",
            None,
            cells
                .map(|(at, it)| cell(titles[at], class(at), it))
                .collect(),
        )
    };
    let heads: Vec<_> = (titles
        .iter()
        .enumerate()
        .map(|(at, &it)| (it.to_owned(), class(at))))
    .collect();
    table(
        label,
        heads.into(),
        rows.into_iter().map(row).collect::<Vec<_>>().into_any(),
    )
}

/// A handler that listens beside an activity is no work, unlike the events of a `pick`.
fn at_work<'a>(
    document: &'a Document,
    counts: &'a Counts,
) -> impl Iterator<Item = (&'a Text, Count)> {
    let all = counts.iter().map(|(id, &(mut count))| {
        let is_handler = document
            .find(id)
            .is_some_and(|node| node.kind == Kind::Event && node.slot.is_handler());
        if is_handler {
            count.waiting = 0;
        }
        (id, count)
    });
    all.filter(|(_, count)| *count != Count::default())
}

fn status(count: Count) -> Status {
    let has_incident = count.incidents > 0;
    Status {
        state: ActivityState::Awaiting,
        reason: (has_incident && count.waiting > 0)
            .then(|| t!("{0} waiting", intl::number(count.waiting))),
        has_incident,
        count: Some(if has_incident {
            count.incidents
        } else {
            count.waiting
        }),
        fill: None,
    }
}

fn counts(
    console: Console,
    process: Text,
    document: Arc<Document>,
    overlay: RwSignal<Overlay>,
) -> AnyView {
    let incidents = address(INCIDENTS).with(PROCESS, &process);
    overlay.set(Overlay::default());
    let live = console.live(move || figures::counts(console, process.clone()));
    live.view(move |counts| {
        let mut busy: Vec<_> = at_work(&document, counts).collect();
        busy.sort_by_key(|(_, count)| std::cmp::Reverse((count.incidents, count.waiting)));
        let mark = |&(id, count): &(&Text, Count)| Some((document.find(id)?.key, status(count)));
        overlay.set(Overlay {
            elements: busy.iter().filter_map(mark).collect(),
            ..Overlay::default()
        });
        let scope = t!(
            "Over all versions, by the ids of activities. A called process counts its own work."
        );
        if busy.is_empty() {
            return states::empty("tick", t!("Nothing is waiting"), scope, nothing());
        }
        let row = |&(id, count): &(&Text, Count)| {
            let stopped = span("", intl::number(count.incidents));
            let own = match count.has_wrapped_incidents {
                true => incidents.clone(),
                false => incidents.clone().with(incidents::ACTIVITY, id),
            };
            let stopped = match count.incidents {
                0 => stopped,
                _ => link("onward", own, vec![stopped]),
            };
            let waiting = span("", intl::number(count.waiting));
            vec![span("", words::title(&document, id)), waiting, stopped]
        };
        let titles = [t!("Activity"), t!("Waiting"), t!("Incidents")];
        vec![
            figures_table(t!("Waiting now"), &titles, busy.iter().map(row).collect()),
            span("hint", scope.into()),
        ]
        .into_any()
    })
}

fn length(millis: i64) -> String {
    words::duration(millis).unwrap_or_else(|| t!("under a second").into())
}

fn durations(
    console: Console,
    definition: &Definition,
    document: Arc<Document>,
    overlay: RwSignal<Overlay>,
) -> AnyView {
    let id = definition.id;
    overlay.set(Overlay::default());
    console
        .once(move || figures::durations(console, id))
        .view(move |durations: &Durations| {
            let mut timed: Vec<_> = durations.activities.iter().collect();
            timed.sort_by_key(|(_, times)| -times.total);
            if timed.is_empty() {
                let text = t!("Durations come from the history of this version's ended instances.");
                return states::empty("wait", t!("Nothing has been measured yet"), text, nothing());
            }
            let all: i64 = timed.iter().map(|(_, times)| times.total).sum();
            let heat =
                |it: &Times| Heat::new(it.total as f64, all as f64, length(it.total / it.runs));
            let marks = timed
                .iter()
                .filter_map(|(id, times)| Some((document.find(id)?.key, heat(times))));
            overlay.set(Overlay {
                heat: marks.collect(),
                ..Overlay::default()
            });
            let row = |&(id, times): &(&Text, &Times)| {
                let Heat {
                    share, words: mean, ..
                } = heat(times);
                let cells = [
                    words::title(&document, id),
                    intl::number(times.runs),
                    mean,
                    length(times.longest),
                    share,
                ];
                Vec::from(cells.map(|it| span("", it)))
            };
            let titles = [
                t!("Activity"),
                t!("Runs"),
                t!("Mean"),
                t!("Longest"),
                t!("Share"),
            ];
            let basis = t!(
                "From the instances of this version that ended last: {0} in all.",
                durations.instances
            );
            vec![
                figures_table(t!("Durations"), &titles, timed.iter().map(row).collect()),
                span("hint", basis),
            ]
            .into_any()
        })
}
