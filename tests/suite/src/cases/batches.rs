//! Batches whose members go on by themselves.

use super::prelude::*;

pub async fn equal_keys_share_one_task(w: &World) {
    deploy!(
        w,
        "p",
        [task!("check", { "batch": { "key": "item", "max": 5 } })]
    );
    let ids = [
        start!(w, "p", { "item": "a" }),
        start!(w, "p", { "item": "a" }),
    ];
    start!(w, "p", { "item": "b" });
    like!(w.tasks("check").await, [{ "size": 2, "batch": { "key": "a" } }, { "size": 1 }]);
    w.staff("kim")
        .complete("check", json!({ "ok": true }))
        .await;
    for id in &ids {
        like!(w.instance(id).await, { "state": "Completed", "variables": { "ok": true } });
    }
}

fn by_item(max: u32) -> Json {
    json!({ "key": "item", "max": max })
}

pub(super) async fn arrive(w: &Client, count: usize) -> Vec<Json> {
    let mut ids = Vec::new();
    for n in 0..count {
        ids.push(start!(w, "p", { "item": "a", "n": n }));
    }
    ids
}

async fn sizes(w: &Client) -> Vec<Json> {
    column(&w.tasks("check").await, "size")
}

pub async fn nobody_completes_members_that_they_have_not_seen(w: &World) {
    deploy!(w, "p", [task!("check", { "batch": by_item(5) })]);
    let (kim, lee) = (w.staff("kim"), w.staff("lee"));
    arrive(w, 2).await;
    let task = w.task("check").await;
    refuse!(kim, InvalidState, CompleteTask { "task": task });
    refuse!(kim, Outdated, CompleteTask { "task": task, "revision": 1 });
    refuse!(kim, Outdated, ClaimTask { "task": task, "revision": 1 });
    run!(lee, ClaimTask { "task": task, "revision": 2 });
    run!(lee, ReleaseTask { "task": task });
    refuse!(kim, InvalidState, CompleteTask { "task": task });
    run!(kim, ClaimTask { "task": task });
    run!(kim, CompleteTask { "task": task });

    arrive(w, 1).await;
    run!(kim, CompleteTask { "task": w.task("check").await });
}

pub async fn a_closed_batch_stays_closed_through_release_and_retry(w: &World) {
    deploy!(
        w,
        "p",
        [
            task!("check", { "batch": by_item(5) }),
            job!("ship", { "batch": by_item(5) })
        ]
    );
    arrive(w, 2).await;
    let task = w.task("check").await;
    run!(w.staff("kim"), ClaimTask { "task": task });
    run!(w.staff("kim"), ReleaseTask { "task": task });
    arrive(w, 1).await;
    like!(sizes(w).await, [2, 1]);

    w.complete("check", json!({})).await;
    run!(w, ReleaseJob { "job": w.take("ship").await["job"]["id"], "worker": "w" });
    let job = w.break_job("ship").await;
    like!(list!(w, InstanceQuery { "hasIncident": true }), [{ "incidents": 1 }, { "incidents": 1 }]);
    run!(w, RetryIncident { "incident": job });
    w.complete("check", json!({})).await;
    like!(list!(w, JobQuery {}), [{ "size": 2, "batch": { "closed": true }, "state": "ready" }, { "size": 1 }]);
}

pub async fn arrivals_join_the_oldest_batch_with_room(w: &World) {
    deploy!(w, "p", [task!("check", { "batch": by_item(3) })]);
    let ids = arrive(w, 4).await;
    run!(w, TerminateInstance { "instance": ids[1] });
    like!(sizes(w).await, [2, 1]);
    arrive(w, 1).await;
    like!(sizes(w).await, [3, 1]);
}

pub async fn an_empty_batch_vanishes(w: &World) {
    deploy!(
        w,
        "p",
        [task!("check", { "batch": by_item(3), "onEvent": [
        { "id": "late", "timer": { "after": "PT1H" }, "interrupting": true }
    ] })]
    );
    arrive(w, 2).await;
    w.wait("PT1H").await;
    like!(
        [sizes(w).await, list!(w, TaskQuery { "ended": true })],
        [[], []]
    );
    arrive(w, 1).await;
    like!(sizes(w).await, [1]);
}

pub async fn batches_never_mix_tenants_versions_or_people(w: &World) {
    let check = task!("check", { "batch": by_item(9), "candidateGroups": ["${groups}"] });
    deploy!(w, "p", [check]);
    deploy!(w.elsewhere(), "p", [check]);
    start!(w, "p", { "item": 7, "groups": ["x", "y"] });
    start!(w, "p", { "item": 7, "groups": ["y", "x"] });
    start!(w, "p", { "item": 7, "groups": ["x"] });
    start!(w, "p", { "item": 8, "groups": ["x"] });
    start!(w.elsewhere(), "p", { "item": 7, "groups": ["x"] });
    deploy!(w, "p", [check], { "name": "second" });
    start!(w, "p", { "item": 7, "groups": ["x"] });
    like!(
        [sizes(w).await, sizes(&w.elsewhere()).await],
        [[2, 1, 1, 1], [1]]
    );
}

pub async fn members_get_a_shared_result_or_their_own(w: &World) {
    let form = json!([{ "name": "mark", "type": "integer", "required": true, "max": 9 }, { "name": "by" }]);
    deploy!(
        w,
        "p",
        [task!("check", { "batch": by_item(5), "form": form })]
    );
    let ids = arrive(w, 3).await;
    let task = w.task("check").await;
    let members = get!(w, GetTask { "task": task })["members"].take();
    let (by_member, by_instance) = (text(&members[0]["id"]), text(&ids[1]));

    let error = refuse!(w, InvalidForm, CompleteTask {
        "task": task, "revision": 3, "results": { by_member: { "mark": 1 }, by_instance: { "mark": 10 } }
    });
    like!(error.fields, [{ "member": members[1]["id"], "field": "mark" }, { "member": members[2]["id"], "field": "mark" }]);
    refuse!(w, InvalidInput, CompleteTask { "task": task, "revision": 3, "result": { "mark": 1 }, "results": { "999": {} } });
    run!(w, CompleteTask {
        "task": task, "revision": 3, "result": { "mark": 3, "by": "all" },
        "results": { by_member: { "mark": 1 }, by_instance: { "mark": 2 } }
    });
    for (id, mark) in ids.iter().zip(1..) {
        like!(w.instance(id).await, { "state": "Completed", "variables": { "mark": mark, "by": "all" } });
    }
}

pub async fn a_worker_gets_a_batch_as_a_list(w: &World) {
    deploy!(
        w,
        "p",
        [
            job!("ship", { "batch": by_item(5), "input": "n", "output": [{ "to": "out", "value": "result" }] })
        ]
    );
    let ids = arrive(w, 3).await;
    let taken = w.take("ship").await;
    like!(taken, { "input": [0, 1, 2], "job": { "size": 3, "instance": null, "batch": { "closed": true } } });
    arrive(w, 1).await;
    run!(w, CompleteJob { "job": taken["job"]["id"], "worker": "w", "result": "rest", "results": { text(&ids[2]): "own" } });
    like!(column(&list!(w, InstanceQuery { "ended": true }), "variables"), [{ "out": "rest" }, { "out": "rest" }, { "out": "own" }]);
    like!(list!(w, JobQuery {}), [{ "size": 1, "state": "ready" }]);
}

pub async fn a_result_for_a_member_that_has_left_since_the_claim_is_dropped(w: &World) {
    deploy!(w, "p", [job!("ship", { "batch": by_item(5) })]);
    let ids = arrive(w, 2).await;
    let taken = w.take("ship").await;
    run!(w, TerminateInstance { "instance": ids[0] });
    let [gone, stays] = [0, 1].map(|position| text(&taken["members"][position]["id"]));
    run!(w, CompleteJob { "job": taken["job"]["id"], "worker": "w", "results": { gone: { "x": 0 }, stays: { "x": 1 } } });
    like!(w.instance(&ids[1]).await, { "state": "Completed", "variables": { "x": 1 } });
}

pub async fn a_fault_reaches_every_member(w: &World) {
    deploy!(
        w,
        "p",
        [
            job!("ship", { "batch": by_item(5), "onFault": [{ "id": "lost", "body": task!("search") }] })
        ]
    );
    arrive(w, 2).await;
    run!(w, CompleteJob { "job": w.take("ship").await["job"]["id"], "worker": "w", "fault": { "name": "lost" } });
    assert_eq!(w.tasks("search").await.len(), 2);
}

pub async fn a_batch_is_held_until_its_least_size_or_its_longest_wait(w: &World) {
    let batch = json!({ "key": "item", "max": 5, "min": 3, "maxWait": "PT1H" });
    deploy!(
        w,
        "p",
        [
            task!("check", { "batch": batch }),
            job!("ship", { "batch": batch })
        ]
    );
    arrive(w, 2).await;
    let held = list!(w, TaskQuery { "state": "held" });
    like!(held, [{ "size": 2, "batch": { "heldUntil": w.after("PT1H") } }]);
    like!(sizes(&w.staff("kim")).await, []);
    refuse!(w.staff("kim"), NotFound, ClaimTask { "task": held[0]["id"] });
    arrive(w, 2).await;
    like!(sizes(&w.staff("kim")).await, [4]);
    w.complete("check", json!({})).await;
    like!(w.serve("ship", json!({})).await, { "job": { "size": 4 } });

    arrive(w, 1).await;
    w.wait("PT59M").await;
    like!(sizes(w).await, []);
    w.wait("PT1M").await;
    w.complete("check", json!({})).await;
    like!(list!(w, JobQuery {}), [{ "state": "held" }]);
    w.wait("PT1H").await;
    like!(list!(w, JobQuery {}), [{ "state": "ready", "batch": { "closed": false } }]);
}

pub async fn a_member_that_is_taken_out_is_handled_alone(w: &World) {
    deploy!(w, "p", [task!("check", { "batch": by_item(5) })]);
    let (ids, kim) = (arrive(w, 3).await, w.staff("kim"));
    let task = w.task("check").await;
    refuse!(kim, NotFound, TakeOut { "from": task, "member": "999" });
    assert_eq!(
        run!(kim, TakeOut { "from": task, "member": ids[1] }),
        ids[1]
    );
    arrive(w, 1).await;
    let alone = list!(kim, TaskQuery { "instance": ids[1] });
    like!(alone, [{ "batch": null, "size": 1 }]);
    like!(get!(kim, GetTask { "task": task }), { "size": 3 });
    refuse!(kim, InvalidState, TakeOut { "from": alone[0]["id"], "member": ids[1] });
    run!(kim, CompleteTask { "task": alone[0]["id"] });
    like!(
        [w.state(&ids[0]).await, w.state(&ids[1]).await],
        ["Executing", "Completed"]
    );
}

pub async fn a_member_that_is_taken_out_of_a_failed_batch_stays_out(w: &World) {
    deploy!(w, "p", [job!("ship", { "batch": by_item(5) })]);
    let ids = arrive(w, 2).await;
    let batch = w.break_job("ship").await;
    run!(w, TakeOut { "from": batch, "member": ids[0] });
    like!(column(&list!(w, InstanceQuery {}), "incidents"), [0, 1]);
    let alone = w.break_job("ship").await;
    arrive(w, 1).await;
    run!(w, RetryIncident { "incident": alone });
    like!(list!(w, JobQuery { "instance": ids[0] }), [{ "batch": null, "state": "ready" }]);
    run!(w, SkipActivity { "activity": batch });
    like!(w.instance(&ids[1]).await, { "state": "Completed", "incidents": 0 });
}

pub async fn a_member_whose_next_step_fails_has_its_own_incident(w: &World) {
    deploy!(
        w,
        "p",
        [
            task!("check", { "batch": by_item(5) }),
            step!("assign", "divide", { "set": [{ "to": "x", "value": "6 % n" }] })
        ]
    );
    let ids = arrive(w, 3).await;
    w.complete("check", json!({})).await;
    like!(
        column(&list!(w, InstanceQuery {}), "state"),
        ["Executing", "Completed", "Completed"]
    );
    like!(list!(w, IncidentQuery {}), [{ "instances": [ids[0]], "activity": "divide" }]);
}

pub async fn one_instance_may_have_several_members(w: &World) {
    deploy!(
        w,
        "p",
        [step!("forEach", "each", {
            "from": "1", "to": "5", "parallel": true, "completeAfter": "2", "body": task!("check", { "batch": by_item(3) })
        })]
    );
    let id = start!(w, "p", { "item": "a" });
    like!(sizes(w).await, [3, 2]);
    w.complete("check", json!({})).await;
    like!(
        [w.state(&id).await, json!(sizes(w).await)],
        ["Completed", []]
    );

    let id = start!(w, "p", { "item": "a" });
    run!(w, SkipActivity { "activity": w.tasks("check").await[0]["id"] });
    assert_eq!(w.state(&id).await, "Completed");
}

pub async fn a_suspended_member_does_not_hold_the_others_up(w: &World) {
    deploy!(w, "p", [task!("check", { "batch": by_item(5) })]);
    let ids = arrive(w, 2).await;
    run!(w, SuspendInstance { "instance": ids[0], "suspended": true });
    w.complete("check", json!({ "ok": true })).await;
    like!(
        column(&list!(w, InstanceQuery {}), "state"),
        ["Executing", "Completed"]
    );
    like!(run!(w, SuspendInstance { "instance": ids[0], "suspended": false }), { "state": "Completed", "variables": { "ok": true } });
}

pub async fn a_batch_is_as_urgent_as_its_most_urgent_member(w: &World) {
    deploy!(
        w,
        "p",
        [task!("check", { "batch": by_item(5), "priority": "${rank}", "due": "${within}" })]
    );
    start!(w, "p", { "item": "a", "rank": 10, "within": "P1D" });
    start!(w, "p", { "item": "a", "rank": 90, "within": "P3D" });
    let expected = json!({ "size": 2, "priority": 90, "due": w.after("P1D") });
    like!(w.tasks("check").await, [expected]);
    like!(w.host.notices("task"), [{ "action": "created" }, { "action": "joined", "task": expected }]);
}

pub async fn each_member_has_the_batch_in_its_history(w: &World) {
    deploy!(w, "p", [task!("check", { "batch": by_item(5) })]);
    let (ids, kim) = (arrive(w, 3).await, w.staff("kim"));
    run!(w, TerminateInstance { "instance": ids[2] });
    run!(kim, ClaimTask { "task": w.task("check").await });
    kim.complete("check", json!({})).await;
    let actions = async |id| column(&w.history(id, "task").await, "action");
    like!(actions(&ids[0]).await, ["created", "claimed", "completed"]);
    like!(actions(&ids[1]).await, ["joined", "claimed", "completed"]);
    like!(actions(&ids[2]).await, ["joined", "left"]);
}

pub async fn racing_arrivals_fill_batches_exactly(w: &World) {
    for (process, merge) in [("plain", false), ("merging", true)] {
        deploy!(
            w,
            process,
            [task!(process, { "batch": { "key": "item", "max": 5, "merge": merge } })]
        );
        let engines = [w.another().await, w.another().await];
        join_all(
            engines
                .iter()
                .cycle()
                .take(23)
                .map(async |on| start!(on, process, { "item": "a" })),
        )
        .await;
        let mut sizes: Vec<u32> = parse(json!(column(&w.tasks(process).await, "size")));
        sizes.sort_unstable();
        assert_eq!(sizes, [3, 5, 5, 5, 5]);
    }
}

pub async fn an_arrival_that_races_a_claim_is_seen_or_left_out(w: &World) {
    deploy!(w, "p", [task!("check", { "batch": by_item(5) })]);
    let (other, kim) = (w.another().await, w.staff("kim"));
    for round in 0..12 {
        start!(w, "p", { "item": round });
        let task = list!(w, TaskQuery { "batchKey": round })[0]["id"].take();
        let claim = async {
            w.dawdle(round).await;
            run!(kim, ClaimTask { "task": task })
        };
        let (claimed, _) = join(claim, async { start!(other, "p", { "item": round }) }).await;
        let sizes = column(&list!(w, TaskQuery { "batchKey": round }), "size");
        like!(
            sizes,
            if claimed["size"] == 2 {
                json!([2])
            } else {
                json!([1, 1])
            }
        );
        like!(get!(w, GetTask { "task": task }), { "size": claimed["size"] });
    }
}

pub async fn a_result_that_waits_in_a_suspended_instance_cannot_be_skipped(w: &World) {
    deploy!(
        w,
        "p",
        [
            task!("check", { "batch": { "key": "item", "max": 5 } }),
            task!("sign")
        ]
    );
    let ids = arrive(w, 2).await;
    let member = w.waiting(&ids[0]).await[0]["id"].take();
    run!(w, SuspendInstance { "instance": ids[0], "suspended": true });
    let batch = &w.tasks("check").await[0];
    run!(w, CompleteTask { "task": batch["id"], "revision": batch["batch"]["revision"], "result": { "mark": "A" } });
    refuse!(w, InvalidState, SkipActivity { "activity": member });
}
