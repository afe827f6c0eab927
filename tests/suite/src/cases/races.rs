//! Two engines act on the same work at once. Each round gives one side a longer head start.

use super::prelude::*;

const ROUNDS: usize = 12;

fn note(id: &str) -> Json {
    step!("assign", id, { "set": [{ "to": "log", "value": format!("log += '{id} '") }] })
}

pub async fn a_timer_or_a_completion_wins_but_never_both(w: &World) {
    let late = json!({ "id": "late", "timer": { "after": "PT1H" }, "interrupting": true, "body": note("expired") });
    let done = json!([{ "to": "log", "value": "log += 'completed '" }]);
    deploy!(
        w,
        "p",
        [
            task!("t", { "output": done, "onEvent": [late] }),
            note("after")
        ]
    );
    let other = w.another().await;
    for round in 0..ROUNDS {
        let id = start!(w, "p", { "log": "" });
        let task = w.task("t").await;
        w.sleep("PT1H");
        let complete = async {
            w.dawdle(round).await;
            w.run(request!(CompleteTask { "task": task })).await
        };
        let log = match join(complete, other.settle()).await.0 {
            Ok(_) => "completed after ",
            Err(error) => {
                assert_eq!(error.code, ErrorCode::NotFound, "{error}");
                "expired after "
            }
        };
        like!(w.instance(&id).await, { "state": "Completed", "variables": { "log": log } });
    }
}

pub async fn of_members_that_complete_together_only_enough_count(w: &World) {
    let vote = task!("t", { "output": [{ "to": "votes", "value": "votes + 1" }] });
    let each =
        json!({ "from": "1", "to": "8", "parallel": true, "completeAfter": "5", "body": vote });
    deploy!(w, "p", [step!("forEach", "each", (each)), note("after")]);
    let id = start!(w, "p", { "votes": 0, "log": "" });
    let (engines, tasks) = ([w.another().await, w.another().await], w.tasks("t").await);
    let completions = (engines.iter().cycle().zip(&tasks))
        .map(|(on, task)| on.run(request!(CompleteTask { "task": task["id"] })));
    let outcomes = join_all(completions).await.into_iter();
    let refusals: Vec<_> = outcomes.filter_map(|it| Some(it.err()?.code)).collect();
    assert_eq!(refusals, [ErrorCode::NotFound; 3]);
    like!(w.instance(&id).await, { "variables": { "votes": 5, "log": "after " } });
}

pub async fn a_migration_under_load_loses_no_result(w: &World) {
    let counted = json!({ "output": [{ "to": "count", "value": "count + 1" }] });
    let work = step!("flow", "all", { "branches": [task!("t", (counted)), job!("j", (counted))] });
    deploy!(w, "p", [work, task!("last")]);
    deploy!(w, "p", [note("first"), work, task!("last"), note("added")]);
    let (operator, other) = (w.another().await, w.another().await);
    for round in 0..ROUNDS / 2 {
        let start = json!({ "process": "p", "version": 1, "variables": { "count": 0, "log": "" } });
        let started = [(); 4].map(async |()| run!(w, StartInstance(start)));
        let ids = column(&join_all(started).await, "id");
        let (tasks, jobs) = (w.tasks("t").await, list!(w, JobQuery {}));
        let people = tasks.iter().enumerate().map(async |(turn, task)| {
            w.dawdle(turn * 2).await;
            run!(w, CompleteTask { "task": task["id"] })
        });
        let workers = jobs.iter().enumerate().map(async |(turn, job)| {
            w.dawdle(turn * 3).await;
            run!(other, CompleteJob { "job": job["id"] })
        });
        let migrate = async {
            w.dawdle(round).await;
            run!(operator, Migrate { "instances": ids })
        };
        join(migrate, join(join_all(people), join_all(workers))).await;
        for task in w.tasks("last").await {
            run!(w, CompleteTask { "task": task["id"] });
        }
        for id in &ids {
            like!(w.instance(id).await, { "state": "Completed", "variables": { "count": 2, "log": "added " } });
        }
    }
}
