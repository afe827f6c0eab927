//! Queries and a correlation, one at a time, with many instances waiting in the store.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, ensure};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::{from_value, json};
use tabane_runtime::instances::{InstanceQuery, StartInstance};
use tabane_runtime::messages::{MessageState, SendMessage};
use tabane_runtime::store::Sort;
use tabane_runtime::tasks::TaskQuery;
use tabane_runtime::workload::CountWork;
use tabane_runtime::{Caller, Paging, SystemEnvironment};

const APPROVAL: &str = "approval-inline";
const SAMPLES: u64 = 500;
const STARTS_AT_ONCE: usize = 256;

/// The median, in microseconds.
async fn time(samples: u64, run: impl AsyncFn(u64) -> Result<bool>) -> Result<f64> {
    let mut times = Vec::new();
    for sample in 0..samples {
        let start = Instant::now();
        ensure!(run(sample).await?, "sample {sample} has a wrong result");
        times.push(start.elapsed());
    }
    times.sort_unstable();
    Ok(times[times.len() / 2].as_secs_f64() * 1e6)
}

/// Half of the instances are approvals with two open tasks, and half wait for a message.
pub async fn run(store: &str, count: u64) -> Result<()> {
    let engine =
        crate::embedded::open(store, Arc::new(SystemEnvironment), &[APPROVAL, "order"]).await?;
    let (caller, manager) = (Caller::default(), Caller::user("", "kim", &["managers"]));
    let start = async |number: u64| {
        let (process, variables) = match number % 2 {
            0 => (APPROVAL, crate::variables(APPROVAL, number / 2)),
            _ => ("order", json!({ "number": number / 2 })),
        };
        let start: StartInstance =
            from_value(json!({ "process": process, "variables": variables }))?;
        anyhow::Ok(engine.execute(&caller, start).await.map(drop)?)
    };
    let starts = stream::iter(0..count).map(Ok);
    starts
        .try_for_each_concurrent(STARTS_AT_ONCE, start)
        .await?;

    // A new engine remembers no records, as after a restart.
    drop(engine);
    let engine = crate::embedded::open(store, Arc::new(SystemEnvironment), &[]).await?;
    let spread = |sample: u64| sample * (count / 2) / SAMPLES;
    let inbox = async |sort| {
        let paging = Paging {
            sort,
            limit: Some(20),
            ..Default::default()
        };
        let page = engine.list(&manager, TaskQuery::default(), paging).await?;
        Ok(page.items.len() == 20)
    };
    let suspended = async |_| {
        let query: InstanceQuery = from_value(json!({ "suspended": true }))?;
        let page = engine.list(&caller, query, Paging::default()).await?;
        Ok(page.items.is_empty())
    };
    let stretch = async |_| {
        let query: TaskQuery = from_value(json!({ "text": "nowhere" }))?;
        let paging = from_value(json!({ "examine": 2_000 }))?;
        Ok(engine.list(&manager, query, paging).await?.next.is_some())
    };
    let workload = async |_| {
        let process = APPROVAL.into();
        let counts = engine.count_work(&caller, CountWork { process }).await?;
        Ok(counts.iter().map(|it| it.count.waiting).sum::<u64>() == count)
    };
    let search = async |sample| {
        let filter = json!({ "name": "requester", "value": format!("r{}", spread(sample)) });
        let query: InstanceQuery = from_value(json!({ "variables": [filter] }))?;
        Ok(engine
            .list(&caller, query, Paging::default())
            .await?
            .items
            .len()
            == 1)
    };
    let total = async |_| Ok(engine.count(&caller, &InstanceQuery::default()).await? == count);
    let correlate = async |sample| {
        let send: SendMessage =
            from_value(json!({ "name": "paid", "data": { "number": spread(sample) } }))?;
        Ok(engine.execute(&caller, send).await?.state == MessageState::Delivered)
    };
    // This lets Postgres finish the index.
    engine
        .feed(&caller, &from_value(json!({ "after": "now" }))?)
        .await?;
    let figures = json!({
        "inbox": time(SAMPLES, async |_| inbox(Sort::Created).await).await?,
        "byDue": time(SAMPLES, async |_| inbox(Sort::Due).await).await?,
        "suspended": time(SAMPLES, suspended).await?,
        "stretch": time(20, stretch).await?,
        "workload": time(5, workload).await?,
        "search": time(SAMPLES, search).await?,
        "total": time(20, total).await?,
        "correlate": time(SAMPLES, correlate).await?,
    });
    println!("{figures}");
    Ok(())
}
