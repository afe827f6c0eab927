//! What commands cost, counted in records and round trips.

use super::instances::wide;
use super::messages::receive;
use super::prelude::*;
use crate::spy::Cost;

/// The least of three tries, since a command now and then also takes a new block of ids.
async fn cost_of(w: &Client, command: impl AsyncFn(usize)) -> Cost {
    let mut costs = Vec::new();
    for position in 0..3 {
        w.setting.take_cost();
        command(position).await;
        costs.push(w.setting.take_cost());
    }
    costs
        .into_iter()
        .min_by_key(|cost| (cost.round_trips, cost.reads))
        .unwrap()
}

/// The cost of each step in the life of an instance.
async fn life(w: &Client, first: usize) -> Vec<[usize; 3]> {
    let id = |position: usize| first + position;
    let kim = w.staff("kim");
    let complete = async |activity: &str, position| {
        let task = &list!(kim, TaskQuery { "businessKey": id(position).to_string(), "activity": activity })
            [0];
        run!(kim, ClaimTask { "task": task["id"] });
        run!(kim, CompleteTask { "task": task["id"] });
    };
    let costs = [
        cost_of(w, async |n| drop(run!(w, StartInstance { "process": "p", "businessKey": id(n).to_string(), "variables": { "id": id(n) } }))).await,
        cost_of(w, async |n| drop(list!(w, InstanceQuery { "variables": [{ "name": "id", "value": id(n) }] }))).await,
        cost_of(w, async |n| complete("t", n).await).await,
        cost_of(w, async |n| drop(run!(w, SendMessage { "name": "m", "data": { "id": id(n) } }))).await,
        cost_of(w, async |_| drop(w.serve("j", json!({})).await)).await,
        cost_of(w, async |n| complete("b", n).await).await,
        cost_of(w, async |_| drop(w.engine.list(&kim.caller, TaskQuery::default(), parse(json!({ "limit": 2 }))).await)).await,
    ];
    costs
        .map(|cost| [cost.round_trips, cost.reads, cost.writes])
        .into()
}

pub async fn no_command_costs_more_with_more_instances(w: &World) {
    let w = &w.watched().await;
    deploy!(w, "p", [
        task!("t", { "onEvent": [{ "id": "late", "timer": { "after": "P1D" } }] }),
        receive("m", "no"), job!("j"), task!("b", { "batch": { "key": "id", "max": 5 } })
    ], { "correlationSets": [{ "name": "order", "key": "id" }] });
    let fill = async |ids: std::ops::Range<usize>| {
        join_all(ids.map(async |id| start!(w, "p", { "id": id }))).await
    };
    fill(0..10).await;
    let with_few = life(w, 10_000).await;
    fill(10..500).await;
    assert_eq!(life(w, 20_000).await, with_few);
}

pub async fn completing_one_task_of_a_wide_instance_touches_little(w: &World) {
    let w = &w.watched().await;
    let mut costs = Vec::new();
    for width in [500, 2_000] {
        deploy!(w, "p", [wide(width)]);
        let id = start!(w, "p");
        let tasks = list!(w, TaskQuery { "instance": id }, { "limit": 1000 });
        costs.push(
            cost_of(w, async |n| {
                drop(run!(w, CompleteTask { "task": tasks[width / 2 + n]["id"] }))
            })
            .await,
        );
    }
    let (narrow, wide) = (costs[0], costs[1]);
    assert!(
        wide.round_trips <= 6 && wide.reads <= narrow.reads + 2 && wide.writes <= narrow.writes + 2,
        "{costs:?}"
    );
    assert!(
        wide.bytes_written <= narrow.bytes_written * 3 / 2,
        "{costs:?}"
    );
}

pub async fn a_batch_of_a_thousand_takes_a_few_round_trips(w: &World) {
    let w = &w.watched().await;
    deploy!(
        w,
        "p",
        [
            task!("t", { "batch": { "key": "1", "max": 1000 } }),
            job!("j")
        ]
    );
    join_all((0..1000).map(async |n| start!(w, "p", { "n": n }))).await;
    let task = w.task("t").await;
    w.setting.take_cost();
    assert_eq!(
        get!(w, GetTask { "task": task })["members"][999]["input"],
        json!({ "n": 999 })
    );
    run!(w, ClaimTask { "task": task, "user": "kim" });
    run!(w, CompleteTask { "task": task });
    let cost = w.setting.take_cost();
    assert!(cost.round_trips <= 12, "{cost:?}");
    assert_eq!(list!(w, JobQuery {}, { "limit": 1000 }).len(), 1000);
}

pub async fn a_receiver_reads_only_the_head_of_a_long_queue(w: &World) {
    let w = &w.watched().await;
    deploy!(w, "p", [step!("receive", "r", { "message": "m" })]);
    join_all((0..300).map(async |_| run!(w, SendMessage { "name": "m", "businessKey": "K" })))
        .await;
    let cost = cost_of(w, async |_| {
        drop(run!(w, StartInstance { "process": "p", "businessKey": "K" }))
    })
    .await;
    assert!(cost.reads <= 10, "{cost:?}");
}

pub async fn commands_that_arrive_together_share_their_round_trips(w: &World) {
    let w = &w.watched().await;
    deploy!(
        w,
        "p",
        [task!("t", { "onEvent": [{ "id": "on", "message": "m" }] })]
    );
    let starts = || join_all((0..100).map(async |_| start!(w, "p")));
    starts().await;
    w.setting.take_cost();
    starts().await;
    let cost = w.setting.take_cost();
    // Alone, each would take two. A store that never waits gives no second command the time to arrive.
    let limit = if w.setting.database.bytes().is_some() {
        50
    } else {
        210
    };
    assert!(cost.round_trips <= limit, "{cost:?}");
}

pub async fn workers_that_ask_together_do_not_reach_for_the_same_jobs(w: &World) {
    let w = &w.watched().await;
    deploy!(w, "p", [job!("j")]);
    join_all((0..40).map(async |_| start!(w, "p"))).await;
    w.setting.take_cost();
    let acquire = |_| w.acquire(json!({ "topic": "j", "worker": "w" }));
    let taken = join_all((0..40).map(acquire)).await;
    assert!(taken.into_iter().all(|jobs| jobs.unwrap().len() == 1));
    let cost = w.setting.take_cost();
    assert!(cost.round_trips <= 4 * 40, "{cost:?}");
}
