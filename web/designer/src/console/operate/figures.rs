//! How much work is at each activity of a process, and how long it has taken there.

use std::collections::BTreeMap;

use tabane_runtime::history::{GetHistory, HistoryEvent};
use tabane_runtime::instances::InstanceQuery;
use tabane_runtime::limits::MAX_PAGE_SIZE;
use tabane_runtime::store::Sort;
use tabane_runtime::workload::CountWork;
use tabane_runtime::{ActivityState, Id, Paging, Text};

use crate::console::Console;
use crate::console::backend::{Answer, unless_gone};
use crate::console::values::STEPS;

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

/// By id, over all versions.
pub type Counts = BTreeMap<Text, Count>;

/// The engine adds `#…` to an id for what it wraps around an activity.
fn own_id(id: &str) -> Text {
    id.split_once('#').map_or(id, |(own, _)| own).into()
}

pub async fn counts(console: Console, process: Text) -> Answer<Counts> {
    let mut counts = Counts::new();
    for found in console.count_work(CountWork { process }).await? {
        let count = counts.entry(own_id(&found.activity)).or_default();
        count.waiting += found.count.waiting;
        count.incidents += found.count.incidents;
        count.has_wrapped_incidents |= found.count.incidents > 0 && found.activity.contains('#');
    }
    Ok(counts)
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
        ..Paging::default()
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
