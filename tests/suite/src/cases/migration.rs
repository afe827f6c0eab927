//! Moving instances between versions.

use super::batches::arrive;
use super::messages::receive;
use super::prelude::*;

pub async fn a_dry_run_says_what_would_not_map(w: &World) {
    deploy!(w, "p", [task!("a"), task!("b")]);
    let ids = [start!(w, "p"), start!(w, "p")];
    w.complete("a", json!({})).await;
    let task = w.task("b").await;
    deploy!(
        w,
        "p",
        [
            task!("a"),
            task!("renamed", { "name": "Check" }),
            task!("added")
        ]
    );
    like!(get!(w, Migrate { "instances": ids })["problems"], [{ "instance": ids[0], "activity": "b" }]);
    refuse!(w, InvalidState, Migrate { "instances": ids });
    like!(get!(w, Migrate { "instances": ids, "renames": { "b": "renamed" } }), { "problems": [] });
    like!(column(&list!(w, InstanceQuery {}), "version"), [1, 1]);

    run!(w, Migrate { "instances": ids, "renames": { "b": "renamed" } });
    like!(column(&list!(w, InstanceQuery {}), "version"), [2, 2]);
    like!(w.tasks("renamed").await, [{ "id": task, "name": "Check" }]);
    w.complete("renamed", json!({})).await;
    like!(w.at(&ids[0]).await, ["added"]);
    like!(
        column(&w.history(&ids[0], "task").await, "activity"),
        ["a", "a", "b", "renamed", "added"]
    );
}

pub async fn everything_that_waits_survives(w: &World) {
    let branches = json!([
        task!("t"),
        job!("leased"),
        job!("failed"),
        receive("m", "no"),
        step!("wait", "s", { "signal": "s" }),
        step!("wait", "w", { "timer": { "after": "PT1H" } }),
        step!("call", "c", { "process": "child" })
    ]);
    let sets = json!({ "correlationSets": [{ "name": "order", "key": "7" }] });
    deploy!(w, "child", [task!("inChild")]);
    deploy!(
        w,
        "p",
        [step!("flow", "all", { "branches": branches })],
        (sets)
    );
    let id = start!(w, "p");
    let (leased, failed) = (w.take("leased").await, w.break_job("failed").await);
    run!(w.staff("kim"), ClaimTask { "task": w.task("t").await });
    let waits = async || {
        let waits = list!(w, WaitQuery {});
        ["id", "due", "keys", "createdAt"].map(|field| column(&waits, field))
    };
    let before = waits().await;

    let wrapped =
        step!("scope", "around", { "body": step!("flow", "all", { "branches": branches }) });
    deploy!(
        w,
        "p",
        [step!("empty", "first"), wrapped, task!("last")],
        (sets)
    );
    w.sleep("PT1M");
    run!(w.another().await, Migrate { "instances": [id] });
    w.audit().await;
    assert_eq!(waits().await, before);
    like!(w.tasks("t").await, [{ "assignee": "kim" }]);
    refuse!(w, StepFailed, StartInstance { "process": "p" });

    run!(w, CompleteJob { "job": leased["job"]["id"], "worker": "w" });
    run!(w, RetryIncident { "incident": failed });
    w.serve("failed", json!({})).await;
    run!(w, SendMessage { "name": "m", "data": { "id": 7 } });
    run!(w, SendSignal { "name": "s" });
    for activity in ["t", "inChild"] {
        w.complete(activity, json!({})).await;
    }
    w.wait("PT59M").await;
    like!(w.at(&id).await, ["last"]);
}

pub async fn a_sender_is_answered_as_the_new_version_says(w: &World) {
    let (ask, answer) = (
        step!("receive", "ask", { "message": "m" }),
        step!("reply", "answer", { "message": "m", "data": "7" }),
    );
    deploy!(w, "p", [ask]);
    let silent = start!(w, "p");
    deploy!(w, "p", [ask, answer]);
    let answering = start!(w, "p");
    run!(w, Migrate { "instances": [silent], "version": 2 });
    run!(w, Migrate { "instances": [answering], "version": 1 });
    like!(run!(w, SendMessage { "name": "m", "instance": silent }), { "state": "answered", "reply": 7 });
    like!(run!(w, SendMessage { "name": "m", "instance": answering }), { "state": "delivered" });
}

pub async fn a_new_handler_listens_at_once_or_on_resuming(w: &World) {
    deploy!(w, "p", [task!("t")]);
    let ids = [start!(w, "p"), start!(w, "p")];
    run!(w, SuspendInstance { "instance": ids[1], "suspended": true });
    deploy!(
        w,
        "p",
        [
            task!("t", { "onEvent": [{ "id": "late", "timer": { "after": "PT1H" }, "interrupting": true }] })
        ]
    );
    run!(w, Migrate { "instances": ids });
    w.wait("PT1H").await;
    like!(
        column(&list!(w, InstanceQuery {}), "state"),
        ["Completed", "Executing"]
    );
    run!(w, SuspendInstance { "instance": ids[1], "suspended": false });
    w.wait("PT1H").await;
    assert_eq!(w.state(&ids[1]).await, "Completed");
}

pub async fn a_member_moves_to_a_batch_of_its_new_version(w: &World) {
    let check = task!("check", { "batch": { "key": "item", "max": 5 } });
    deploy!(w, "p", [check]);
    let ids = arrive(w, 3).await;
    deploy!(w, "p", [check, task!("added")]);
    arrive(w, 1).await;
    run!(w, Migrate { "instances": ids[..2] });
    like!(column(&w.tasks("check").await, "size"), [1, 3]);
    run!(w, ClaimTask { "task": w.tasks("check").await[0]["id"], "user": "kim" });
    like!(get!(w, Migrate { "instances": ids })["problems"], [{ "instance": ids[2], "activity": "check" }]);
}

pub async fn a_carrier_stays_with_its_cargo(w: &World) {
    let check = task!("check", { "batch": { "key": "item", "max": 2, "merge": true } });
    deploy!(w, "p", [check]);
    let ids = arrive(w, 3).await;
    deploy!(w, "p", [check, task!("added")]);
    refuse!(w, InvalidState, Migrate { "instances": [ids[0]] });
    let newer = start!(w, "p", { "item": "a" });
    run!(w, Migrate { "instances": [ids[2]] });
    like!(w.instance(&ids[2]).await, { "version": 2, "carrier": newer });
}

pub async fn a_task_takes_its_new_name_unless_it_has_a_title(w: &World) {
    let steps = |name: &str| {
        step!("flow", "both", { "branches": [
            task!("plain", { "name": name }), task!("titled", { "name": name, "title": "Order ${number}" })
        ] })
    };
    deploy!(w, "p", [steps("Old")]);
    let instance = start!(w, "p", { "number": 4711 });
    deploy!(w, "p", [steps("New")]);
    run!(w, Migrate { "instances": [instance] });
    like!(list!(w, TaskQuery {}), [{ "name": "New" }, { "name": "Order 4711" }]);
}
