//! Batches whose members end, and travel on with the first.

use super::batches::arrive;
use super::prelude::*;

fn merging() -> Json {
    json!({ "key": "item", "max": 5, "merge": true })
}

async fn deploy_two_steps(w: &World) {
    deploy!(
        w,
        "p",
        [task!("check", { "batch": merging() }), task!("sign")]
    );
}

/// The `n` of each case of the only task at an activity.
async fn cases(w: &World, activity: &str) -> Vec<Json> {
    let task = get!(w, GetTask { "task": w.task(activity).await });
    let members: Vec<Json> = parse(task["members"].clone());
    column(&column(&members, "input"), "n")
}

pub async fn a_joiner_ends_and_its_data_travels_on(w: &World) {
    deploy!(
        w,
        "p",
        [
            task!("check", { "batch": merging() }),
            job!("ship", { "input": { "n": "n", "mark": "mark" }, "output": [{ "to": "parcel", "value": "result.id + n" }] })
        ]
    );
    let ids = arrive(w, 3).await;
    like!(w.instance(&ids[0]).await, { "state": "Executing", "cargo": [ids[1], ids[2]] });
    like!(list!(w, InstanceQuery { "variables": [{ "name": "n", "value": 2 }] }), [{ "state": "Completed", "carrier": ids[0] }]);
    like!(
        column(&list!(w, InstanceQuery { "carrier": ids[0] }), "id"),
        ids[1..]
    );
    like!(list!(w.staff("kim"), TaskQuery { "variables": [{ "name": "n", "value": 2 }] }), [{ "size": 3 }]);

    run!(w.staff("kim"), CompleteTask {
        "task": w.task("check").await, "revision": 3, "result": { "mark": "A" }, "results": { text(&ids[2]): { "mark": "C" } }
    });
    like!(w.serve("ship", json!({ "id": 100 })).await, { "job": { "size": 3 }, "members": [
        { "input": { "n": 0, "mark": "A" } }, { "input": { "n": 1, "mark": "A" } }, { "input": { "n": 2, "mark": "C" } }
    ] });
    like!(column(&list!(w, InstanceQuery { "participant": "kim" }), "variables"), [{ "parcel": 100 }, { "parcel": 101 }, { "parcel": 102 }]);
    like!(w.history(&ids[2], "instance").await, [{ "action": "started" }, { "action": "merged", "detail": ids[0] }, { "action": "ended" }]);
    like!(w.history(&ids[2], "task").await, [{ "action": "joined" }, { "action": "completed", "by": "kim" }]);
    like!(w.history(&ids[2], "message").await, [{ "flag": "I", "activity": "ship" }]);
}

pub async fn canceling_a_waiting_carrier_promotes_the_next_member(w: &World) {
    deploy_two_steps(w).await;
    let ids = arrive(w, 3).await;
    let task = w.task("check").await;
    like!(run!(w, TerminateInstance { "instance": ids[0] }), { "state": "Terminated", "cargo": [] });
    let successor = w.instance(&ids[1]).await["successor"].take();
    like!(w.instance(&successor).await, { "predecessor": ids[1], "cargo": [ids[2]], "variables": { "n": 1 } });
    assert_eq!(w.task("check").await, task);
    start!(w, "p", { "item": "a", "n": 3 });
    like!(cases(w, "check").await, [1, 2, 3]);
    w.complete("check", json!({})).await;
    like!(cases(w, "sign").await, [1, 2, 3]);
}

pub async fn a_carrier_that_times_out_hands_over(w: &World) {
    deploy!(
        w,
        "p",
        [task!("check", { "batch": merging(), "onEvent": [
        { "id": "late", "timer": { "after": "PT1H" }, "interrupting": true, "body": task!("chase") }
    ] })]
    );
    start!(w, "p", { "item": "a", "n": 0 });
    w.wait("PT30M").await;
    start!(w, "p", { "item": "a", "n": 1 });
    w.wait("PT30M").await;
    like!(cases(w, "check").await, [1]);
    like!(w.tasks("chase").await, [{ "size": 1 }]);
    w.wait("PT30M").await;
    like!(
        [w.tasks("check").await.len(), w.tasks("chase").await.len()],
        [0, 2]
    );
}

pub async fn a_successor_gets_the_result_meant_for_its_predecessor(w: &World) {
    deploy!(w, "p", [job!("ship", { "batch": merging() })]);
    let ids = arrive(w, 3).await;
    let job = w.take("ship").await["job"]["id"].take();
    run!(w, TerminateInstance { "instance": ids[0] });
    let results: Json = ids
        .iter()
        .zip(10..)
        .map(|(id, x)| (text(id), json!({ "x": x })))
        .collect();
    run!(w, CompleteJob { "job": job, "worker": "w", "results": results });
    let successor = w.instance(&ids[1]).await["successor"].take();
    like!(w.instance(&successor).await, { "state": "Completed", "variables": { "n": 1, "x": 11 } });
    like!(w.instance(&ids[2]).await, { "variables": { "n": 2, "x": 12 } });
}

pub async fn a_carrier_that_is_canceled_at_a_later_step_hands_over_there(w: &World) {
    deploy_two_steps(w).await;
    let ids = arrive(w, 3).await;
    w.complete("check", json!({ "mark": "A" })).await;
    run!(w, TerminateInstance { "instance": ids[0] });
    like!(w.tasks("check").await, []);
    like!(cases(w, "sign").await, [1, 2]);
    like!(get!(w, GetTask { "task": w.task("sign").await }), { "variables": { "n": 1, "mark": "A" } });
    like!(w.work_in_progress(json!({ "process": "p", "key": "a" })).await.unwrap(), [{ "activity": "sign", "members": 2 }]);
}

pub async fn taking_out_a_merged_member_starts_a_successor(w: &World) {
    deploy_two_steps(w).await;
    let big = "x".repeat(5_000);
    let mut ids = arrive(w, 2).await;
    ids.push(start!(w, "p", { "item": "a", "n": 2, "big": big }));
    ids.push(start!(w, "p", { "item": "a", "n": 3 }));
    let batch = w.task("check").await;
    let successor = run!(w.staff("kim"), TakeOut { "from": batch, "member": ids[2] });
    like!(w.instance(&successor).await, { "predecessor": ids[2], "variables": { "n": 2, "big": big } });
    like!(w.tasks("check").await, [{ "size": 3 }, { "instance": successor, "batch": null }]);
    refuse!(w, NotFound, TakeOut { "from": batch, "member": ids[2] });

    w.complete("check", json!({})).await;
    let later = run!(w, TakeOut { "from": w.task("sign").await, "member": ids[3] });
    like!(w.tasks("sign").await, [{ "instance": ids[0], "size": 2 }, { "instance": later, "size": 1 }]);
}

pub async fn taking_out_a_carrier_leaves_the_rest_together(w: &World) {
    deploy_two_steps(w).await;
    let ids = arrive(w, 4).await;
    let batch = w.task("check").await;
    run!(w, TakeOut { "from": batch, "member": ids[0] });
    like!(list!(w, TaskQuery { "instance": ids[0] }), [{ "size": 1, "batch": null }]);
    let task = get!(w, GetTask { "task": batch });
    like!(task, { "size": 3 });

    run!(w, CompleteTask { "task": batch, "revision": task["batch"]["revision"] });
    let sign = &w.tasks("sign").await[0];
    run!(w, TakeOut { "from": sign["id"], "member": sign["instance"] });
    like!(column(&w.tasks("sign").await, "size"), [1, 2]);
}

pub async fn merged_work_counts_in_full_at_a_later_batch(w: &World) {
    for (process, merge) in [("plain", false), ("merging", true)] {
        let again = json!({ "key": "'all'", "max": 5, "merge": merge });
        deploy!(
            w,
            process,
            [
                task!("check", { "batch": merging() }),
                task!(process, { "batch": again })
            ]
        );
        for item in ["a", "a", "a", "b", "b", "b", "c", "c"] {
            start!(w, process, { "item": item });
        }
        for _ in 0..3 {
            w.complete("check", json!({})).await;
        }
        like!(column(&w.tasks(process).await, "size"), [5, 3]);
        let first = &list!(w, InstanceQuery { "process": process })[0];
        run!(w, TerminateInstance { "instance": first["id"] });
        like!(column(&w.tasks(process).await, "size"), [4, 3]);
    }
}

pub async fn a_handover_does_not_let_a_held_batch_out(w: &World) {
    let held = json!({ "key": "item", "max": 9, "min": 4, "maxWait": "P1D" });
    deploy!(
        w,
        "p",
        [
            task!("check", { "batch": merging() }),
            task!("sign", { "batch": held })
        ]
    );
    let ids = arrive(w, 3).await;
    w.complete("check", json!({})).await;
    run!(w, TerminateInstance { "instance": ids[0] });
    like!(list!(w, TaskQuery { "state": "held" }), [{ "size": 2 }]);
}

pub async fn the_incident_of_a_failed_batch_passes_to_the_successor(w: &World) {
    deploy!(w, "p", [job!("ship", { "batch": merging() })]);
    let ids = arrive(w, 2).await;
    let incident = w.break_job("ship").await;
    run!(w, TerminateInstance { "instance": ids[0] });
    like!(list!(w, InstanceQuery { "hasIncident": true }), [{ "predecessor": ids[1], "incidents": 1 }]);
    run!(w, RetryIncident { "incident": incident });
    like!(w.serve("ship", json!({})).await, { "input": [{ "n": 1 }] });
}

pub async fn a_result_must_fit_the_variables_of_a_merged_member(w: &World) {
    deploy!(w, "p", [task!("check", { "batch": merging() }), job!("ship"), task!("sign")], {
        "variables": [{ "name": "mark", "type": "integer" }]
    });
    let ids = arrive(w, 2).await;
    let wrong = json!({ text(&ids[1]): { "mark": "high" } });
    refuse!(w, StepFailed, CompleteTask { "task": w.task("check").await, "revision": 2, "results": wrong });
    w.complete("check", json!({ "mark": 1 })).await;
    run!(w, CompleteJob { "job": w.take("ship").await["job"]["id"], "worker": "w", "results": wrong });
    like!(w.instance(&ids[1]).await, { "variables": { "mark": 1, "ship": { "mark": "high" } } });
    run!(w, TerminateInstance { "instance": ids[0] });
    like!(w.tasks("sign").await, [{ "size": 1 }]);
}

pub async fn a_merging_process_cannot_be_called(w: &World) {
    deploy_two_steps(w).await;
    deploy!(w, "sly", [step!("call", "call", { "process": "${name}" })]);
    refuse!(w, StepFailed, StartInstance { "process": "sly", "variables": { "name": "p" } });
    let plain = w
        .deploy(json!({ "id": "plain", "body": step!("call", "call", { "process": "p" }) }))
        .await;
    assert_eq!(plain.unwrap_err().code, ErrorCode::InvalidDefinition);
}

pub async fn travelling_data_is_never_purged(w: &World) {
    deploy_two_steps(w).await;
    arrive(w, 3).await;
    w.complete("check", json!({})).await;
    let everything = json!({ "endedBefore": w.after("P1D") });
    like!(w.purge(everything.clone()).await.unwrap(), { "instances": 0, "tasks": 0 });
    like!(cases(w, "sign").await, [0, 1, 2]);
    w.complete("sign", json!({})).await;
    like!(w.purge(everything).await.unwrap(), { "instances": 3, "tasks": 1 });
}

pub async fn a_member_that_is_taken_out_leaves_all_of_its_carriers_work(w: &World) {
    let both = step!("flow", "both", { "branches": [task!("sign"), task!("file")] });
    deploy!(w, "p", [task!("check", { "batch": merging() }), both]);
    let ids = arrive(w, 3).await;
    let batch = &w.tasks("check").await[0];
    run!(w, CompleteTask { "task": batch["id"], "revision": batch["batch"]["revision"] });
    run!(w, TakeOut { "from": w.task("sign").await, "member": ids[1] });
    like!(column(&w.tasks("file").await, "size"), [2, 1]);
}
