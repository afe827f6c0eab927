//! How much work is at each activity of a process, and how long it has taken there.

use std::collections::BTreeMap;

use tabane_runtime::batches::WorkInProgress;
use tabane_runtime::history::{GetHistory, HistoryEvent};
use tabane_runtime::incidents::IncidentQuery;
use tabane_runtime::instances::InstanceQuery;
use tabane_runtime::limits::MAX_PAGE_SIZE;
use tabane_runtime::store::Sort;
use tabane_runtime::waits::WaitQuery;
use tabane_runtime::{ActivityState, Id, Paging, Text};

use crate::console::Console;
use crate::console::backend::{Answer, unless_gone};
use crate::console::values::STEPS;

/// Of incidents, and of timers and subscriptions.
pub const MOST_COUNTED: usize = 5_000;
const SAMPLE_SIZE: u32 = 100;
/// Of each instance in the sample.
const MOST_HISTORY_PAGES: usize = 5;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Count {
    /// Cases in tasks and jobs, and timers and subscriptions.
    pub waiting: u64,
    pub incidents: u64,
    /// Some of those are at what the engine wraps around it, and so have another id.
    pub has_wrapped_incidents: bool,
}

#[derive(Default, PartialEq)]
pub struct Counts {
    /// By id, over all versions.
    pub activities: BTreeMap<Text, Count>,
    pub is_partial: bool,
}

/// The engine adds `#…` to an id for what it wraps around an activity.
fn own_id(id: &str) -> Text {
    id.split_once('#').map_or(id, |(own, _)| own).into()
}

pub async fn counts(console: Console, process: Text) -> Answer<Counts> {
    let work = WorkInProgress {
        process: process.clone(),
        ..WorkInProgress::default()
    };
    let waits = WaitQuery {
        process: Some(process.clone()),
        ..WaitQuery::default()
    };
    let incidents = IncidentQuery {
        process: Some(process),
        ..IncidentQuery::default()
    };
    let mut activities = BTreeMap::<Text, Count>::new();
    for load in console.work_in_progress(work).await? {
        activities
            .entry(own_id(&load.activity))
            .or_default()
            .waiting += load.members;
    }
    let waits = console.up_to(MOST_COUNTED, &waits, false).await?;
    for wait in &waits.items {
        activities
            .entry(own_id(&wait.activity))
            .or_default()
            .waiting += 1;
    }
    let incidents = console.up_to(MOST_COUNTED, &incidents, false).await?;
    for incident in &incidents.items {
        let count = activities.entry(own_id(&incident.activity)).or_default();
        count.incidents += 1;
        count.has_wrapped_incidents |= incident.activity.contains('#');
        // The work in progress includes the jobs that have failed.
        if incident.topic.is_some() {
            count.waiting = count
                .waiting
                .saturating_sub(incident.instances.len() as u64);
        }
    }
    let is_partial = waits.next.is_some() || incidents.next.is_some();
    Ok(Counts {
        activities,
        is_partial,
    })
}

/// Of the completed runs of one activity, in milliseconds.
#[derive(Clone, Copy, Default)]
pub struct Times {
    pub runs: i64,
    pub total: i64,
    pub longest: i64,
}

#[derive(Default)]
pub struct Durations {
    pub activities: BTreeMap<Text, Times>,
    /// How many were read.
    pub instances: usize,
}

/// From the instances of a version that ended last.
pub async fn durations(console: Console, definition: Id) -> Answer<Durations> {
    let query = InstanceQuery {
        definition: Some(definition),
        ended: Some(true),
        ..InstanceQuery::default()
    };
    let latest = Paging {
        sort: Sort::Ended,
        descending: true,
        limit: Some(SAMPLE_SIZE),
        after: None,
    };
    let mut durations = Durations::default();
    for instance in console.list(&query, latest).await?.items {
        durations.instances += 1;
        let (instance, limit, mut after) = (instance.id, Some(MAX_PAGE_SIZE), None);
        for _ in 0..MOST_HISTORY_PAGES {
            let page = console
                .get(GetHistory {
                    instance,
                    after,
                    limit,
                })
                .await;
            let Some(page) = unless_gone(page)? else {
                break;
            };
            for entry in page.entries {
                if let HistoryEvent::Activity(run) = entry.event
                    && run.state == ActivityState::Completed
                    && STEPS.contains(&run.kind)
                    && let Some(start) = run.started_at
                {
                    let took = entry.at.millis() - start.millis();
                    let times = durations
                        .activities
                        .entry(own_id(&run.activity))
                        .or_default();
                    times.runs += 1;
                    times.total += took;
                    times.longest = times.longest.max(took);
                }
            }
            if !page.has_more {
                break;
            }
            after = Some(page.end);
        }
    }
    Ok(durations)
}
