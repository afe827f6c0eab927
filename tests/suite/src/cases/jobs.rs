//! Jobs, for outside workers and for an engine's own host.

use super::prelude::*;

async fn one_job(w: &Client, fields: Json) -> Json {
    deploy!(w, "p", [job!("j", (fields))]);
    start!(w, "p", { "n": 1 })
}

async fn acquire(w: &Client, worker: &str, lease: &str) -> Vec<Json> {
    let request = json!({ "topic": "j", "worker": worker, "lease": lease, "limit": 7 });
    column(&w.acquire(request).await.unwrap(), "job")
}

async fn serving(w: &World, concurrent_jobs: usize) -> Client {
    let options = Options {
        concurrent_jobs,
        ..Options::default()
    };
    w.open(Setup {
        topics: &["j"],
        options,
        ..Setup::default()
    })
    .await
}

fn assigned(host: &Client) -> Vec<Json> {
    column(
        &column(&host.host.notices("jobAssigned"), "assignment"),
        "job",
    )
}

async fn finish(host: &Client, job: &Json) {
    run!(host, CompleteJob { "job": job["id"], "worker": job["worker"] });
}

pub async fn a_result_applies_once(w: &World) {
    let id = one_job(w, json!({ "input": { "x": "n + 1" } })).await;
    like!(w.host.notices("jobReady"), [{ "topic": "j" }]);
    let taken = w.take("j").await;
    like!(taken, { "input": { "x": 2 }, "job": { "instance": id, "state": "leased", "attempt": 1, "until": w.after("PT5M") } });
    like!(acquire(w, "v", "PT1M").await, []);
    let job = &taken["job"]["id"];
    refuse!(w, AlreadyClaimed, CompleteJob { "job": job, "worker": "v" });
    let engines = [w.another().await, w.another().await];
    let complete = || request!(CompleteJob { "job": job, "worker": "w", "result": { "y": 3 } });
    let outcomes = join_all(engines.iter().map(|on| on.run(complete()))).await;
    assert_eq!(outcomes.iter().filter(|it| it.is_ok()).count(), 1);
    like!(w.instance(&id).await, { "state": "Completed", "variables": { "y": 3 } });
}

pub async fn racing_workers_never_share_a_job(w: &World) {
    deploy!(w, "p", [job!("j")]);
    join_all((0..20).map(async |_| start!(w, "p"))).await;
    let engines = [w.another().await, w.another().await, w.another().await];
    let drain = async |on| {
        let mut ids = Vec::new();
        while let jobs = acquire(on, "w", "PT1M").await
            && !jobs.is_empty()
        {
            ids.extend(jobs.iter().map(|job| job["id"].to_string()));
        }
        ids
    };
    let ids = join_all(engines.iter().map(drain)).await.concat();
    assert_eq!(
        (ids.len(), std::collections::BTreeSet::from_iter(ids).len()),
        (20, 20)
    );
}

pub async fn a_lapsed_lease_passes_to_another_worker(w: &World) {
    one_job(w, json!({})).await;
    let job = acquire(w, "a", "PT1M").await[0]["id"].take();
    let key = get!(w, GetJob { "job": job })["idempotencyKey"].take();
    w.wait("PT50S").await;
    like!(run!(w, ExtendLease { "job": job, "worker": "a", "lease": "PT1M" }), { "until": w.after("PT1M") });
    w.wait("PT59S").await;
    like!(acquire(w, "b", "PT1M").await, []);
    w.wait("PT1S").await;
    refuse!(w, InvalidState, ExtendLease { "job": job, "worker": "a" });
    like!(acquire(w, "b", "PT1M").await, [{ "attempt": 1 }]);
    like!(get!(w, GetJob { "job": job }), { "idempotencyKey": key });
    refuse!(w, AlreadyClaimed, CompleteJob { "job": job, "worker": "a" });
    w.wait("PT1M").await;
    // Nobody has taken it since, so a late result still counts.
    run!(w, CompleteJob { "job": job, "worker": "b" });
}

pub async fn failures_back_off_and_end_in_an_incident(w: &World) {
    let retry = json!({ "attempts": 4, "delay": "PT10S", "factor": 3, "maxDelay": "PT1M" });
    let id = one_job(w, json!({ "retry": retry, "input": "n" })).await;
    let fail = async || run!(w, FailJob { "job": w.take("j").await["job"]["id"], "worker": "w", "message": "down" });
    for pause in ["PT10S", "PT30S", "PT1M"] {
        like!(fail().await, { "state": "retrying", "until": w.after(pause) });
        like!(acquire(w, "w", "PT1M").await, []);
        w.wait(pause).await;
    }
    let job = fail().await;
    like!(job, { "state": "failed", "attempt": 4 });
    let incident = json!({ "id": job["id"], "instances": [id], "message": "down", "topic": "j" });
    like!(list!(w, IncidentQuery {}), [incident]);
    like!(w.host.notices("incident"), [{ "incident": incident }]);
    assert_eq!(w.history(&id, "job").await.len(), 4);

    run!(w, SetVariables { "instance": id, "variables": { "n": 2 } });
    run!(w, RetryIncident { "incident": job["id"] });
    like!(w.serve("j", json!({})).await, { "input": 2, "job": { "attempt": 1 } });
}

pub async fn an_attempt_times_out(w: &World) {
    let id = one_job(w, json!({ "timeout": "PT1M", "retry": { "attempts": 2 } })).await;
    let job = acquire(w, "w", "PT1H").await[0]["id"].take();
    like!(run!(w, ExtendLease { "job": job, "worker": "w" }), { "until": w.after("PT1M") });
    w.wait("PT2M").await;
    like!(w.take("j").await["job"], { "attempt": 2, "lastError": "the attempt timed out" });
    w.wait("PT1M").await;
    like!(w.instance(&id).await, { "incidents": 1 });
    run!(w, CompleteJob { "job": job, "worker": "w" });
    like!(w.instance(&id).await, { "incidents": 0, "state": "Completed" });
}

pub async fn a_job_that_keeps_losing_its_worker_becomes_an_incident(w: &World) {
    one_job(w, json!({})).await;
    for _ in 0..10 {
        like!(acquire(w, "w", "PT1S").await, [{}]);
        w.wait("PT1S").await;
    }
    like!(list!(w, JobQuery { "state": "failed" }), [{}]);
}

pub async fn a_result_that_does_not_fit_is_kept_in_an_incident(w: &World) {
    let id = one_job(
        w,
        json!({ "output": [{ "to": "x", "value": "result.x % n" }] }),
    )
    .await;
    run!(w, SetVariables { "instance": id, "variables": { "n": 0 } });
    let job = w.serve("j", json!({ "x": 7 })).await["job"]["id"].take();
    like!(list!(w, IncidentQuery {}), [{ "id": job, "topic": null }]);
    refuse!(w, StepFailed, RetryIncident { "incident": job });
    run!(w, SetVariables { "instance": id, "variables": { "n": 4 } });
    run!(w, RetryIncident { "incident": job });
    like!(w.instance(&id).await, { "state": "Completed", "variables": { "x": 3 } });
}

pub async fn functions_run_inside_the_step_or_else_as_jobs(w: &World) {
    deploy!(
        w,
        "p",
        [
            step!("function", "a", { "function": "double", "input": "21", "output": [{ "to": "x", "value": "result" }] }),
            step!("function", "b", { "function": "remote", "input": "x" }),
            step!("function", "c", { "function": "decline" })
        ]
    );
    let id = start!(w, "p");
    like!(w.serve("remote", json!({})).await, { "input": 42 });
    like!(w.instance(&id).await, { "state": "Faulted", "fault": { "name": "declined" } });
}

pub async fn the_host_is_handed_its_jobs_and_keeps_them_while_it_lives(w: &World) {
    let host = serving(w, 10).await;
    let id = one_job(&host, json!({})).await;
    let jobs = assigned(&host);
    like!(jobs, [{ "state": "leased", "worker": host.engine.worker() }]);
    host.wait("PT4M").await;
    like!([assigned(&host), acquire(w, "w", "PT1M").await], [[], []]);
    finish(&host, &jobs[0]).await;
    assert_eq!(w.state(&id).await, "Completed");
    like!(host.host.notices("jobWithdrawn"), []);
    assert_eq!(host.engine.tick().await.unwrap(), None);
}

pub async fn the_host_hears_when_its_job_is_withdrawn(w: &World) {
    let host = serving(w, 10).await;
    let ids = [
        one_job(&host, json!({})).await,
        start!(host, "p"),
        start!(host, "p"),
    ];
    let jobs = column(&assigned(&host), "id");
    let withdrawn = || column(&host.host.notices("jobWithdrawn"), "job");
    run!(host, TerminateInstance { "instance": ids[0] });
    like!(withdrawn(), [jobs[0]]);
    run!(w, TerminateInstance { "instance": ids[1] });
    host.wait("PT3S").await;
    like!(withdrawn(), [jobs[1]]);
    host.wait("PT5M10S").await;
    like!(withdrawn(), [jobs[2]]);
    like!(assigned(&host), [{ "id": jobs[2], "attempt": 2 }]);
}

pub async fn a_job_that_is_canceled_in_the_commit_that_creates_it_is_withdrawn(w: &World) {
    let host = serving(w, 10).await;
    deploy!(host, "p", [task!("a"), job!("j")]);
    let (id, task) = (start!(host, "p"), host.task("a").await);
    let completion = host.run(request!(CompleteTask { "task": task }));
    let termination = host.run(request!(TerminateInstance { "instance": id }));
    join(completion, termination).await.1.unwrap();
    let withdrawn = column(&host.host.notices("jobWithdrawn"), "job");
    assert_eq!(withdrawn, column(&assigned(&host), "id"));
}

pub async fn another_host_takes_over_after_a_crash_or_a_shutdown(w: &World) {
    let hosts = [
        serving(w, 10).await,
        serving(w, 10).await,
        serving(w, 10).await,
    ];
    one_job(&hosts[0], json!({})).await;
    let job = &assigned(&hosts[0])[0];
    hosts[1].wait("PT9S").await;
    like!(assigned(&hosts[1]), []);
    hosts[1].wait("PT1S").await;
    like!(assigned(&hosts[1]), [{ "id": job["id"], "attempt": 1 }]);
    refuse!(hosts[0], AlreadyClaimed, CompleteJob { "job": job["id"], "worker": job["worker"] });
    hosts[1].engine.release_own_jobs().await.unwrap();
    like!(hosts[1].host.notices("jobReady"), [{ "topic": "j" }]);
    hosts[2].settle().await;
    finish(&hosts[2], &assigned(&hosts[2])[0]).await;
}

pub async fn a_backlog_is_served_in_order_as_room_comes_free(w: &World) {
    let host = serving(w, 2).await;
    let mut ids = vec![one_job(&host, json!({})).await];
    ids.extend(join_all((0..6).map(async |_| start!(host, "p"))).await);
    let mut served = Vec::new();
    while let jobs = assigned(&host)
        && !jobs.is_empty()
    {
        assert!(jobs.len() <= 2);
        host.settle().await;
        host.host.notices("due");
        for job in &jobs {
            finish(&host, job).await;
        }
        served.extend(column(&jobs, "instance"));
        if !host.host.notices("due").is_empty() {
            host.engine.tick().await.unwrap();
        }
    }
    assert_eq!(served, ids);
}

pub async fn the_host_gets_a_batch_at_its_next_tick(w: &World) {
    let host = serving(w, 10).await;
    one_job(&host, json!({ "batch": { "key": "n", "max": 9 } })).await;
    start!(host, "p", { "n": 1 });
    like!(assigned(&host), []);
    assert!(
        host.engine
            .next_due()
            .await
            .unwrap()
            .is_some_and(|due| due <= w.after("PT0S"))
    );
    host.settle().await;
    like!(assigned(&host), [{ "size": 2 }]);
}

pub async fn a_lease_must_be_longer_than_zero(w: &World) {
    deploy!(w, "p", [job!("j")]);
    start!(w, "p");
    let request = json!({ "topic": "j", "worker": "w", "lease": "PT0S" });
    let refusal = w.acquire(request).await.unwrap_err();
    assert_eq!(refusal.code, ErrorCode::InvalidInput);
    let job = w.take("j").await["job"]["id"].take();
    refuse!(w, InvalidInput, ExtendLease { "job": job, "worker": "w", "lease": "PT0S" });
}
