use tabane_sim::scenario::{Recording, record};

use super::*;

fn recorded(player: &Player, instance: usize) -> Recording {
    let recording = record(
        &player.stage,
        &player.inputs,
        player.instances[instance],
        &UtcOnly,
    );
    block_on(recording).unwrap()
}

/// The steps of a recording that passes, without what they expect.
#[track_caller]
fn steps(player: &Player, instance: usize, definitions: &[Json]) -> Json {
    let Recording {
        scenario, caveat, ..
    } = recorded(player, instance);
    assert_eq!(caveat, None);
    let mut scenario = Scenario::read(scenario.to_json().as_bytes()).unwrap();
    assert_eq!(play(&scenario, definitions).1, []);
    scenario
        .steps
        .retain_mut(|step| step.expect.take().is_some() && step.describe() != "check");
    json!(scenario.steps)
}

#[test]
fn one_of_several_instances_is_recorded_alone() {
    let player = pass(
        &[expense()],
        json!([
            { "mocks": { "checkBudget": { "data": { "withinBudget": false } }, "unused": {} } },
            { "start": "expense", "data": { "amount": 1 } },
            { "wait": "PT1H" },
            { "start": "expense", "data": { "amount": 2 } },
            { "wait": "P1D" },
            { "complete": "submit", "instance": 1 },
            { "wait": "P1D" },
            { "complete": "submit", "instance": 2, "groups": ["employees"], "data": { "amount": 3 } },
        ]),
    );
    let expected = r#"{
  "definitions": ["expense.tabane.json"],
  "startTime": "2030-01-07T10:00:00Z",
  "mocks": { "checkBudget": { "data": { "withinBudget": false } } },
  "steps": [
    {
      "start": "expense",
      "data": { "amount": 2 },
      "expect": {
        "waiting": ["submit"],
        "variables": { "amount": 2, "withinBudget": true, "approved": false, "paid": false }
      }
    },
    { "wait": "P2D", "expect": { "waiting": ["submit"] } },
    {
      "complete": "submit",
      "groups": ["employees"],
      "data": { "amount": 3 },
      "expect": {
        "path": ["checkBudget", "managerApproval"],
        "waiting": ["managerApproval"],
        "variables": { "amount": 3, "withinBudget": false }
      }
    }
  ]
}
"#;
    assert_eq!(recorded(&player, 1).scenario.to_json(), expected);
}

#[test]
fn instances_that_shared_a_batch_are_recorded_together() {
    let definition = [process(json!([
        { "id": "ship", "kind": "invoke", "topic": "ship", "batch": { "key": "to", "max": 5 } }, task("file"),
    ]))];
    let start = |to| json!({ "start": "p", "data": { "to": to } });
    let player = pass(
        &definition,
        json!([
            start("Oslo"), start("Rome"), start("Rome"), start("Rome"),
            { "takeOut": "ship", "instance": 4 },
            { "complete": "ship", "instance": 3, "expect": { "waiting": ["file"] } },
            { "instance": 4, "expect": { "waiting": ["ship"] } },
        ]),
    );
    assert_eq!(
        steps(&player, 1, &definition),
        json!([start("Rome"), start("Rome"), start("Rome"), { "takeOut": "ship", "instance": 3 }, { "complete": "ship", "instance": 2 }])
    );
    assert_eq!(steps(&player, 0, &definition), json!([start("Oslo")]));
}

#[test]
fn called_instances_and_parallel_repetitions_are_told_apart() {
    let call = json!({ "id": "ask", "kind": "call", "process": "poll", "output": [{ "to": "first", "value": "result.first" }] });
    let poll = json!({ "id": "poll", "variables": [{ "name": "first" }], "body": {
        "id": "each", "kind": "forEach", "in": "['a', 'b', 'c']", "item": "voter", "parallel": true, "completeAfter": "1",
        "body": { "id": "vote", "kind": "task", "assignee": "${voter}", "output": [{ "to": "first", "value": "voter" }] },
    } });
    let definitions = [process(json!([call])), poll];
    let done = json!([
        { "start": "p", "expect": { "waiting": ["ask", "vote", "vote", "vote"] } },
        { "complete": "vote", "nth": 2, "user": "b", "expect": { "variables": { "first": "b" } } },
    ]);
    let player = pass(&definitions, done);
    assert_eq!(
        steps(&player, 0, &definitions),
        json!([{ "start": "p" }, { "complete": "vote", "nth": 2, "user": "b" }])
    );
    assert_eq!(
        recorded(&player, 0).scenario.definitions,
        ["p.tabane.json", "poll.tabane.json"]
    );
}

#[test]
fn a_run_that_another_instance_helped_is_recorded_with_a_caveat() {
    let waiter = process(json!([{ "id": "hear", "kind": "wait", "signal": "go" }]));
    let teller =
        json!({ "id": "teller", "body": { "id": "tell", "kind": "signal", "signal": "go" } });
    let player = pass(
        &[waiter, teller],
        json!([{ "start": "p" }, { "start": "teller" }]),
    );
    assert!(
        recorded(&player, 0)
            .caveat
            .unwrap()
            .contains("another instance")
    );
}
