//! What the user has started, and how far each has got.

use leptos::prelude::*;
use tabane_runtime::history::{GetHistory, History, HistoryEntry, HistoryEvent, InstanceAction};
use tabane_runtime::instances::{
    GetActivities, GetInstance, Instance, InstanceQuery, LiveActivity,
};
use tabane_runtime::limits::MAX_PAGE_SIZE;
use tabane_runtime::tasks::TaskAction;
use tabane_runtime::{ActivityState, Id, Paging, Text, Timestamp};

use super::{START, SUBMITTED};
use crate::console::backend::Answer;
use crate::console::controls::{self, block, link, link_button, moment, screen};
use crate::console::list::column;
use crate::console::values::{Names, STEPS, instance_state, reference};
use crate::console::{Address, Console, states};
use crate::language::t;
use crate::widgets::{div, dynamic, element, icon, nothing, span};

const MOST_WAITING: usize = 50;

pub fn view(console: Console) -> AnyView {
    console.routes(move |path| match path {
        [] => list(console),
        [id] => id
            .parse()
            .map_or_else(|_| states::not_found(), |id| one(console, id)),
        _ => states::not_found(),
    })
}

fn list(console: Console) -> AnyView {
    let [view, key] = ["view", "q"].map(|name| console.parameter(name));
    let list = console.paged(move || {
        let query = InstanceQuery {
            started_by: console.caller().user,
            ended: Some(view.get())
                .filter(|it| !it.is_empty())
                .map(|it| it == "ended"),
            business_key: Some(key.get()).filter(|it| !it.is_empty()).map(Text::from),
            ..InstanceQuery::default()
        };
        let newest_first = Paging {
            descending: true,
            ..Paging::default()
        };
        (query, newest_first)
    });
    let named = move |instance: &Instance, words: fn(Names, &Instance) -> String| {
        let instance = instance.clone();
        dynamic(move || {
            span(
                "",
                words(console.names(Some(instance.definition), None), &instance),
            )
        })
    };
    let columns = vec![
        column(t!("Request"), "", move |it: &Instance| {
            let name = named(it, |names, it| names.process(&it.process));
            link(
                "whole strong",
                Address::new(SUBMITTED.path).join(it.id),
                vec![name],
            )
        }),
        column(t!("Reference"), "", |it| span("", reference(it))),
        column(t!("Details"), "", move |it| {
            named(it, |names, it| names.summary(&it.variables))
        }),
        column(t!("State"), "", instance_state),
        column(t!("When"), "", |it: &Instance| {
            moment(it.started_at, |when| when)
        }),
    ];
    let start = || link_button("plus", t!("New request"), Address::new(START.path));
    let empty = move || match view.get().is_empty() && key.get().is_empty() {
        true => states::empty("send", t!("You have submitted nothing yet"), "", start()),
        false => states::empty("search", t!("No request matches"), "", nothing()),
    };
    let tabs = [
        ("", t!("All")),
        ("running", t!("In progress")),
        ("ended", t!("Ended")),
    ];
    let tools = vec![
        console.tabs(t!("Which requests"), "view", &tabs),
        console.search(t!("Find by exact reference"), "q"),
    ];
    let content = vec![
        div("toolbar", tools),
        list.table(t!("Submitted"), columns, empty),
    ];
    screen(t!("Submitted"), Vec::new(), content)
}

#[derive(PartialEq)]
struct Progress {
    instance: Instance,
    history: History,
    waiting: Vec<LiveActivity>,
}

async fn read(console: Console, id: Id) -> Answer<Progress> {
    let instance = console.get(GetInstance { instance: id }).await?;
    let history = console.get(GetHistory {
        instance: id,
        after: None,
        limit: Some(MAX_PAGE_SIZE),
    });
    let (history, mut waiting) = (history.await?, Vec::new());
    if instance.ended_at.is_none() {
        waiting = console
            .get(GetActivities { instance: id })
            .await?
            .activities;
        waiting.retain(|it| {
            matches!(
                it.activity.state,
                ActivityState::Awaiting | ActivityState::Executing
            ) && STEPS.contains(&it.activity.kind)
        });
        waiting.truncate(MOST_WAITING);
    }
    Ok(Progress {
        instance,
        history,
        waiting,
    })
}

fn one(console: Console, id: Id) -> AnyView {
    let content = console
        .live(move || read(console, id))
        .view(move |progress| {
            let instance = &progress.instance;
            let names = console.names(Some(instance.definition), None);
            let phrases = vec![
                span("", reference(instance)),
                moment(instance.started_at, |it| t!("Submitted {0}", it)),
            ];
            let columns = vec![
                block(t!("Progress"), steps(progress, &names)),
                block(t!("Details"), vec![names.facts(&instance.variables)]),
            ];
            let parts = vec![
                controls::title(&names.process(&instance.process)),
                div(
                    "byline",
                    vec![div("phrases", phrases), instance_state(instance)],
                ),
                div("duo", columns),
            ];
            parts.into_any()
        });
    controls::subpage(t!("Submitted"), Address::new(SUBMITTED.path), content)
}

fn step(
    look: (&'static str, &'static str),
    what: String,
    how: String,
    at: Option<Timestamp>,
) -> AnyView {
    let mut about = Vec::from_iter((!how.is_empty()).then(|| span("", how)));
    about.extend(at.map(|at| moment(at, |when| when)));
    let words = div("", vec![span("strong", what), div("phrases", about)]);
    element(
        "li",
        look.0,
        None,
        vec![div("dot", vec![icon(look.1)]), words],
    )
}

const DONE: (&str, &str) = ("state-completed", "tick");
const STOPPED: (&str, &str) = ("state-canceled", "canceled");
const FAILED: (&str, &str) = ("state-faulted", "warning");
const WAITING: (&str, &str) = ("state-waiting", "wait");

fn past_step(entry: &HistoryEntry, names: &Names) -> Option<AnyView> {
    let (look, what, how) = match &entry.event {
        HistoryEvent::Instance(note) => match note.action {
            InstanceAction::Merged => (
                DONE,
                t!("Bundled").into(),
                t!("It goes on together with other requests").into(),
            ),
            InstanceAction::TakenOut => (DONE, t!("Taken out of its batch").into(), String::new()),
            _ => return None,
        },
        HistoryEvent::Task(note) if note.action == TaskAction::Completed => {
            let by = note
                .assignee
                .as_ref()
                .map(|user| t!("Completed by {0}", user));
            (DONE, names.activity(&note.activity), by.unwrap_or_default())
        }
        HistoryEvent::Activity(run) if STEPS.contains(&run.kind) => {
            let (look, how) = match run.state {
                ActivityState::Completed if run.kind != "task" => (DONE, t!("Completed")),
                ActivityState::Faulted => (FAILED, t!("Faulted")),
                _ => return None,
            };
            (look, names.activity(&run.activity), how.into())
        }
        _ => return None,
    };
    Some(step(look, what, how, Some(entry.at)))
}

fn steps(progress: &Progress, names: &Names) -> Vec<AnyView> {
    let instance = &progress.instance;
    let mut steps = vec![step(
        DONE,
        t!("Submitted").into(),
        String::new(),
        Some(instance.started_at),
    )];
    steps.extend(
        progress
            .history
            .entries
            .iter()
            .filter_map(|it| past_step(it, names)),
    );
    if progress.history.has_more {
        steps.push(step(
            ("state-canceled", "more"),
            t!("Further steps are left out").into(),
            String::new(),
            None,
        ));
    }
    steps.extend(progress.waiting.iter().map(|live| {
        let how = match live.activity.kind {
            "task" => t!("Waiting for a person"),
            "invoke" => t!("Waiting for a service"),
            _ => t!("Waiting"),
        };
        step(
            WAITING,
            names.activity(&live.activity.activity),
            how.into(),
            live.activity.started_at,
        )
    }));
    if instance.incidents > 0 {
        steps.push(step(
            FAILED,
            t!("Incident").into(),
            t!("An operator has to repair it").into(),
            None,
        ));
    }
    if instance.ended_at.is_some() && instance.carrier.is_none() {
        let (look, what, how) = match (&instance.fault, instance.state) {
            (Some(fault), _) => (
                FAILED,
                t!("Faulted"),
                fault.message.clone().or(Some(fault.name.clone())),
            ),
            (_, tabane_runtime::InstanceState::Terminated) => {
                (STOPPED, t!("Terminated"), instance.reason.clone())
            }
            _ => (DONE, t!("Completed"), None),
        };
        steps.push(step(
            look,
            what.into(),
            how.unwrap_or_default().to_string(),
            instance.ended_at,
        ));
    }
    let mut parts = vec![element("ol", "trail", None, steps)];
    parts.extend(instance.successor.map(|successor| {
        let address = Address::new(SUBMITTED.path).join(successor);
        div(
            "buttons",
            vec![link_button("", t!("See how it goes on"), address)],
        )
    }));
    parts
}
