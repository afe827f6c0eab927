//! Running instances, and the requests of the runtime.

use tabane_runtime::incidents::IncidentQuery;
use tabane_runtime::instances::InstanceQuery;
use tabane_runtime::messages::SendMessage;
use tabane_runtime::tasks::{AddComment, CreateTask};

use crate::*;

pub fn signal() -> Json {
    json!({ "id": "listen", "kind": "wait", "signal": "go" })
}

/// Runs an instance until it rests. The error is its refusal or its incident.
pub fn settle(rig: &Rig, variables: Json) -> Outcome {
    outcome(start(rig, variables))?;
    while rig.step(0).unwrap() {}
    let incident = rig.list::<IncidentQuery>(1).unwrap().pop();
    incident.map_or(Ok(()), |it| Err(it["message"].to_string()))
}

fn endless(value: &str) -> Json {
    let body = json!({ "id": "a", "kind": "assign", "set": [{ "to": "x", "value": value }] });
    json!({ "id": "loop", "kind": "while", "condition": "y != null", "body": body })
}

capped! {
    fn names_and_texts() {
        let rig = with(empty());
        holds(255, "at most 255 characters", |length| outcome(start(&rig, json!({ "束".repeat(length): 1 }))));
        holds(10_000, "at most 10000 characters", |length| {
            outcome(rig.run::<CreateTask>(json!({ "name": "a", "description": "束".repeat(length) })))
        });
    }

    fn parts_of_a_task() {
        let rig = with(empty());
        let task = || rig.run::<CreateTask>(json!({ "name": "a" })).unwrap()["id"].take();
        holds(1_000, "at most 1000 comments", |count| {
            let comment = json!({ "task": task(), "text": "a" });
            (0..count).try_for_each(|_| outcome(rig.run::<AddComment>(comment.clone())))
        });
        holds(1_000, "sub-tasks", |count| {
            let sub_task = json!({ "name": "a", "parent": task() });
            (0..count).try_for_each(|_| outcome(rig.run::<CreateTask>(sub_task.clone())))
        });
        holds(1_000, "at most 1000 candidates", |count| {
            let users = Vec::from_iter((0..count).map(|it| it.to_string()));
            outcome(rig.run::<CreateTask>(json!({ "name": "a", "candidateUsers": users })))
        });
    }

    fn pages() {
        let rig = with(empty());
        holds(1_000, "from 1 to 1000", |size| outcome(rig.list::<InstanceQuery>(size as u32)));
        holds(1_000, "from 1 to 1000", |size| outcome(rig.acquire(&json!("a"), size)));
    }

    fn nested_calls() {
        let call = json!({ "id": "call", "kind": "call", "process": "p", "input": { "n": "n - 1" } });
        let rig = with(json!({ "id": "s", "kind": "switch", "cases": [{ "when": "n > 0", "body": call }] }));
        holds(1_000, "at most 1000 deep", |depth| settle(&rig, json!({ "n": depth })));
    }

    #[ignore = "slow"]
    fn waiting_messages() {
        holds(10_000, "10000 messages", |count| {
            let rig = with(json!({ "id": "all", "kind": "sequence", "steps": [signal(), { "id": "r", "kind": "receive", "message": "a" }] }));
            let message = json!({ "name": "a", "instance": start(&rig, json!({})).unwrap()["id"] });
            (0..count).try_for_each(|_| outcome(rig.run::<SendMessage>(message.clone())))
        });
    }

    #[ignore = "slow"]
    fn fan_out() {
        assert_eq!(settle(&with(each(999_000, true, signal())), json!({})), Ok(()));
        refused("1000000", settle(&with(each(1_000_001, true, signal())), json!({})));
    }

    #[ignore = "slow"]
    fn fan_out_inside_fan_out() {
        let mut outer = each(2_000, true, each(2_000, true, signal()));
        outer["id"] = json!("outer");
        refused("1000000", settle(&with(outer), json!({})));
    }

    fn repetitions() {
        holds(u32::MAX as usize, "4294967295", |count| settle(&with(each(count, false, signal())), json!({})));
    }

    #[ignore = "slow"]
    fn an_endless_loop() {
        refused("endless loop", settle(&with(endless("1")), json!({ "y": 1 })));
    }

    #[ignore = "slow"]
    fn one_turn_of_an_endless_and_costly_loop() {
        for value in ["y", "y += 1", "[range(0, 1000)].any(r -> r.any(a -> r.any(b -> false)))"] {
            let (rig, before) = (with(endless(value)), caps::processor_time());
            start(&rig, json!({ "y": " ".repeat(8 * MIB) })).unwrap();
            caps::report(format!("{:.0?} with `{value:.8}`", caps::processor_time() - before));
        }
    }

    #[ignore = "slow"]
    fn an_endless_loop_over_a_large_value() {
        refused("endless loop", settle(&with(endless("y += 1")), json!({ "y": " ".repeat(MIB) })));
    }
}
