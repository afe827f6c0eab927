//! From production back to design: reading what the debugger or a simulation needs, and handing it to the designer.
//!
//! Each way has an address, which gives its place in the browser's history to the designer once all has been read.

use std::sync::Arc;

use futures_util::future::try_join_all;
use gloo::timers::future::TimeoutFuture;
use leptos::prelude::*;
use leptos::task::spawn_local;
use tabane_runtime::history::{GetHistory, HistoryEntry};
use tabane_runtime::incidents::IncidentQuery;
use tabane_runtime::instances::{GetActivities, GetInstance, Instance, InstanceQuery};
use tabane_runtime::limits::MAX_PAGE_SIZE;
use tabane_runtime::repository::{Definition, GetDefinition};
use tabane_runtime::{Id, Paging, Text};
use tabane_sim::capacity::measure::arrival;
use tabane_sim::scenario::{Past, Timeline};

use super::diagram::Version;
use super::{PROCESSES, address, instance, instance_address};
use crate::capacity::Sample;
use crate::console::backend::{Answer, Failure, Later, broken, unless_gone};
use crate::console::controls::anew;
use crate::console::values::reference;
use crate::console::{Address, Console, controls, states};
use crate::deployed::Deployed;
use crate::language::{intl, t};
use crate::parts::Fetched;
use crate::run::Real;
use crate::widgets::{button, div, dynamic, nothing};
use crate::{Studio, modes, page, parts};

/// What follows an instance or a process in the address.
pub const DEBUG: &str = "debug";
pub const CAPACITY: &str = "capacity";

const SAMPLE_SIZE: u32 = 500;
/// As many as a browser asks of one server at a time.
const AT_ONCE: usize = 6;
/// Of all the histories that are read for one purpose.
const MOST_ENTRIES: usize = 200_000;
const MOST_CALLED: usize = 50;

/// Nothing if it has more than `room` entries.
async fn history(console: Console, instance: Id, room: usize) -> Answer<Option<Vec<HistoryEntry>>> {
    let (mut entries, mut after) = (Vec::new(), None);
    while entries.len() <= room {
        let limit = Some(MAX_PAGE_SIZE);
        let page = GetHistory {
            instance,
            after,
            limit,
        };
        let page = console.get(page).await?;
        entries.extend(page.entries);
        if !page.has_more {
            return Ok(Some(entries));
        }
        after = Some(page.end);
    }
    Ok(None)
}

/// A mode of the designer takes this screen's place, so "Back" leads to the screen before.
fn hand_over(fragment: &'static str, open: impl FnOnce(Studio) -> Later<Fetched> + 'static) {
    spawn_local(async move {
        let studio = page::designer().await;
        window().location().replace(fragment).ok();
        // A canvas that is still hidden cannot be fitted.
        while (document().body()).is_some_and(|body| body.has_attribute("data-console")) {
            TimeoutFuture::new(10).await;
        }
        studio.with_part(open(studio));
    });
}

fn too_long() -> Failure {
    broken(t!(
        "The designer reads at most {0} entries of history",
        intl::number(MOST_ENTRIES)
    ))
}

async fn past(console: Console, instance: Instance, room: usize) -> Answer<(Past, Version)> {
    let (definition, process) = (instance.definition, instance.process.clone());
    let version = Version::read(console, definition, process, instance.version).await?;
    let past = Past {
        history: (history(console, instance.id, room).await?).ok_or_else(too_long)?,
        instance,
        source: version.source.clone(),
        program: version.program.clone(),
    };
    Ok((past, version))
}

/// The instances that one has called, however remotely.
async fn called(console: Console, caller: &Past) -> Answer<Vec<Past>> {
    let (mut called, mut callers) = (Vec::new(), vec![caller.instance.id]);
    let mut room = MOST_ENTRIES.saturating_sub(caller.history.len());
    while let Some(parent) = callers.pop() {
        let query = InstanceQuery {
            parent: Some(parent),
            ..InstanceQuery::default()
        };
        let children = console.up_to(1, &query, false).await?.items;
        for child in children.into_iter().take(MOST_CALLED - called.len()) {
            callers.push(child.id);
            let (child, _) = past(console, child, room).await?;
            room = room.saturating_sub(child.history.len());
            called.push(child);
        }
    }
    Ok(called)
}

async fn read_real(console: Console, id: Id) -> Answer<Real> {
    parts::fetch_run().await.map_err(|_| Failure::Unreachable)?;
    let instance = console.get(GetInstance { instance: id }).await?;
    let live = match instance.ended_at {
        None => unless_gone(console.get(GetActivities { instance: id }).await)?,
        Some(_) => None,
    };
    let incidents = IncidentQuery {
        instance: Some(id),
        ..IncidentQuery::default()
    };
    let incidents = console.list(&incidents, Paging::default()).await?.items;
    let (past, version) = past(console, instance, MOST_ENTRIES).await?;
    let mut timeline = Timeline::new(version.program);
    (past.history.iter()).for_each(|entry| drop(timeline.add(entry.clone())));
    Ok(Real {
        name: reference(&past.instance),
        deployed: Deployed {
            document: version.document,
            version: past.instance.version,
            address: instance_address(id).to_string(),
        },
        called: called(console, &past).await?,
        past,
        live,
        incidents,
        timeline,
    })
}

/// The console keeps its last screen behind the designer, and coming to this one again has to hand over again.
fn on_each_visit(console: Console, view: impl Fn() -> AnyView + Send + Sync + 'static) -> AnyView {
    let is_shown = Memo::new(move |_| console.is_shown.get());
    anew(
        is_shown,
        move |&is_shown| if is_shown { view() } else { nothing() },
    )
}

pub fn debug(console: Console, id: Id) -> AnyView {
    on_each_visit(console, move || to_debugger(console, id))
}

fn to_debugger(console: Console, id: Id) -> AnyView {
    let moment = instance::moment_of(console.address.read_untracked().parameter(instance::STEP));
    let real = console.once(move || read_real(console, id));
    let content = real.view_once(move |real| {
        let moment = moment.filter(|it| real.timeline.span().contains(it));
        hand_over(modes::RUN_FRAGMENT, move |studio| {
            Box::pin(parts::open_real(studio, real, moment))
        });
        states::loading()
    });
    let content = vec![controls::title(t!("Open in the debugger")), content];
    controls::subpage(t!("Instance"), instance_address(id), content.into_any())
}

/// The histories of a version's latest instances, ended or not, so that no arrival in their period is missed.
async fn histories(
    console: Console,
    definition: Id,
    progress: RwSignal<f64>,
) -> Answer<Vec<Vec<HistoryEntry>>> {
    let query = InstanceQuery {
        definition: Some(definition),
        ..InstanceQuery::default()
    };
    let latest = Paging {
        descending: true,
        limit: Some(SAMPLE_SIZE),
        ..Paging::default()
    };
    let instances = console.list(&query, latest).await?.items;
    let (mut histories, mut room) = (Vec::new(), MOST_ENTRIES);
    for some in instances.chunks(AT_ONCE) {
        let read = |id| async move { unless_gone(history(console, id, room).await) };
        let read = try_join_all(some.iter().map(|it| read(it.id))).await?;
        for history in read.into_iter().flatten() {
            match history.filter(|it| it.len() <= room) {
                Some(history) => {
                    room -= history.len();
                    histories.push(history);
                }
                None if histories.is_empty() => return Err(too_long()),
                None => return Ok(histories),
            }
        }
        // The user has gone elsewhere.
        if (progress.try_set(histories.len() as f64 / instances.len() as f64)).is_some() {
            break;
        }
    }
    Ok(histories)
}

/// Nothing unless an instance of the version has a history.
async fn read_sample(
    console: Console,
    wanted: GetDefinition,
    is_for_draft: bool,
    progress: RwSignal<f64>,
) -> Answer<Option<Arc<Sample>>> {
    (parts::fetch_capacity().await).map_err(|_| Failure::Unreachable)?;
    let Some(found) = unless_gone(console.get(wanted).await)? else {
        return Ok(None);
    };
    let Definition {
        id,
        process,
        version,
        ..
    } = found.definition;
    let histories = histories(console, id, progress).await?;
    if histories.iter().all(|it| arrival(it).is_none()) {
        return Ok(None);
    }
    let address = process_address(&process).with("version", &version.to_string());
    let read = Version::read(console, id, process, version).await?;
    Ok(Some(Arc::new(Sample {
        deployed: Deployed {
            document: read.document,
            version,
            address: address.to_string(),
        },
        program: read.program,
        histories,
        is_for_draft,
    })))
}

fn process_address(process: &str) -> Address {
    address(PROCESSES).join(process)
}

pub fn capacity(console: Console, process: Text) -> AnyView {
    on_each_visit(console, move || to_capacity(console, process.clone()))
}

fn to_capacity(console: Console, process: Text) -> AnyView {
    let (own, progress) = (console.address.get_untracked(), RwSignal::new(0.0));
    let (version, is_for_draft) = (
        own.parameter("version").parse().ok(),
        own.parameter("for") == "draft",
    );
    let wanted = GetDefinition { process, version };
    let sample = console.once(move || read_sample(console, wanted.clone(), is_for_draft, progress));
    let content = sample.view_once(move |sample| {
        let Some(sample) = Option::clone(&sample) else {
            let text = t!("A load is made from the instances of a deployed version that keeps its full history.");
            let back = button("", t!("Back"), || _ = window().history().map(|it| it.back()));
            return states::empty("capacity", t!("There are no real cases yet"), text, back);
        };
        hand_over(modes::CAPACITY_FRAGMENT, move |studio| {
            Box::pin(parts::open_measured(studio, sample))
        });
        states::loading()
    });
    let reading = dynamic(move || {
        match sample.answer() {
        None => view! { <progress aria-label=t!("Progress") value=move || progress.get().to_string()></progress> }.into_any(),
        Some(_) => nothing(),
    }
    });
    let content = vec![
        controls::title(t!("Simulate with real cases")),
        div("reading-history", vec![reading]),
        content,
    ];
    controls::subpage(t!("Processes"), address(PROCESSES), content.into_any())
}
