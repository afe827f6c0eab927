//! A scenario that is made from history alone does what was done.

use tabane_runtime::history::GetHistory;
use tabane_runtime::incidents::MoveInstance;
use tabane_runtime::repository::GetSource;
use tabane_sim::scenario::{Past, Recording, retell};

use super::*;

/// It travels as JSON, as it does from a server.
fn sent<T: serde::Serialize + serde::de::DeserializeOwned>(value: T) -> T {
    serde_json::from_str(&serde_json::to_string(&value).unwrap()).unwrap()
}

fn retold(player: &Player, instance: usize) -> Recording {
    let stage = &player.stage;
    let read = async {
        let mut family = Vec::new();
        for instance in stage.family(player.instances[instance]).await? {
            let (definition, limit) = (instance.definition, Some(1000));
            let source = stage.get(GetSource { definition }).await?;
            let page = GetHistory {
                instance: instance.id,
                after: None,
                limit,
            };
            family.push(Past {
                history: sent(stage.get(page).await?.entries),
                instance: sent(instance),
                program: tabane_model::load(&source).program.unwrap().into(),
                source,
            });
        }
        retell(&family[0], &family[1..], &UtcOnly).await
    };
    block_on(read).unwrap()
}

#[track_caller]
fn assert_retold(definitions: &[Json], steps: Json) {
    let recording = retold(&pass(definitions, steps.clone()), 0);
    assert_eq!(recording.caveat, None);
    let mut scenario = Scenario::read(recording.scenario.to_json().as_bytes()).unwrap();
    assert_eq!(play(&scenario, definitions).1, []);
    assert!((scenario.steps.iter_mut()).all(|step| step.expect.take().is_some()));
    assert_eq!(json!(scenario.steps), steps);
}

#[test]
fn results_failures_repairs_and_faults_are_retold() {
    assert_retold(
        &[expense()],
        json!([
            { "start": "expense", "businessKey": "E-1", "data": { "amount": 20 } },
            { "wait": "PT1H" },
            { "complete": "submit", "data": { "amount": 1200, "purpose": "Rail" } },
            { "fail": "checkBudget", "error": "slow" },
            { "wait": "PT1M" },
            { "fail": "checkBudget", "error": "down", "permanent": true },
            { "set": "expense", "data": { "purpose": "Train" } },
            { "retry": "checkBudget" },
            { "fail": "checkBudget", "error": "still down", "permanent": true },
            { "skip": "checkBudget" },
            { "wait": "P2DT2H" },
            { "complete": "escalate" },
            { "complete": "managerApproval", "data": { "approved": true } },
            { "complete": "financeApproval", "data": { "approved": true } },
            { "complete": "pay", "fault": { "name": "declined", "message": "No funds", "data": [1] } },
            { "terminate": "expense" },
        ]),
    );
}

#[test]
fn messages_outputs_parallel_runs_and_called_instances_are_retold() {
    let price = json!([{ "to": "price", "value": "result.offer.price" }]);
    let mut caller = process(json!([
        { "id": "ordered", "kind": "receive", "message": "order", "start": true },
        { "id": "each", "kind": "forEach", "in": "[1, 2]", "item": "n", "parallel": true, "body": task("check") },
        { "id": "quote", "kind": "invoke", "topic": "quote", "output": price },
        { "id": "ship", "kind": "call", "process": "shipping" },
        { "id": "closed", "kind": "wait", "signal": "closing" },
        { "id": "pause", "kind": "wait", "timer": { "after": "PT1H" } },
    ]));
    caller["onEvent"] = json!([{ "id": "noted", "message": "note" }]);
    let mut called = process(json!([task("pack")]));
    called["id"] = "shipping".into();
    assert_retold(
        &[caller, called],
        json!([
            { "start": "p", "message": "order", "data": { "item": "pen" } },
            { "complete": "check", "nth": 2, "data": { "second": true } },
            { "complete": "check" },
            { "send": "note", "data": { "text": "Hurry" } },
            { "complete": "quote", "data": { "offer": { "price": 7 } } },
            { "wait": "PT5M" },
            { "complete": "pack", "data": { "boxes": 2 } },
            { "wait": "PT5M" },
            { "signal": "closing" },
            { "wait": "PT1H" },
        ]),
    );
}

#[test]
fn a_member_of_a_batch_is_retold_alone() {
    let mut review = task("review");
    review["batch"] = json!({ "key": "1", "max": 5 });
    let steps = json!([{ "start": "p" }, { "start": "p" }, { "complete": "review", "data": { "ok": true } }]);
    let recording = retold(&pass(&[process(json!([review]))], steps), 1);
    let steps = recording.scenario.steps;
    assert_eq!((recording.caveat, steps.len()), (None, 2));
    assert_eq!(json!(steps[1].data), json!({ "ok": true }));
}

#[test]
fn what_history_cannot_give_back_is_admitted() {
    let doubled = json!([{ "to": "price", "value": "result.price * 2" }]);
    let quote = json!({ "id": "quote", "kind": "invoke", "topic": "quote", "output": doubled });
    let steps = json!([{ "start": "p" }, { "complete": "quote", "data": { "price": 7 } }]);
    assert!(
        retold(&pass(&[process(json!([quote]))], steps), 0)
            .caveat
            .is_some()
    );

    let definition = process(json!([task("first"), task("second")]));
    let player = pass(&[definition], json!([{ "start": "p" }]));
    let moving = json!({ "instance": player.instances[0], "to": "second" });
    let moving: MoveInstance = serde_json::from_value(moving).unwrap();
    block_on(player.stage.execute(moving)).unwrap();
    assert_eq!(retold(&player, 0).caveat.unwrap(), "an operator moved it");
}
