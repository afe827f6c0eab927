use super::*;

fn differences(definitions: &[Json], steps: Json) -> Vec<String> {
    let divergences = run(definitions, steps).1.into_iter();
    let lines = divergences.map(|found| {
        format!(
            "{}, {}: {}",
            found.step,
            found.action,
            found.differences.join("; ")
        )
    });
    lines.collect()
}

#[test]
fn an_edit_diverges_at_its_step_with_the_decision_that_led_there() {
    let file = include_bytes!("../../../../examples/scenarios/large-claim.scenario.json");
    let edited = serde_json::from_str(&EXPENSE.replace("> 1000", "> 2000")).unwrap();
    let (_, found) = play(&Scenario::read(file).unwrap(), &[edited]);
    assert_eq!((found[0].step, found[0].is_fatal), (4, false));
    assert_eq!(
        found[0].differences,
        ["waiting: expected `financeApproval`, found nothing"]
    );
    assert_eq!(
        found[0].reasons[0],
        "`largeClaim`: amount 1,250 ≤ 2,000 and withinBudget is true, so no case applies"
    );
    assert_eq!((found[1].step, found[1].is_fatal), (5, true));
    assert_eq!(
        found[1].differences,
        [
            "`financeApproval` has no open task or job",
            "the instance has ended as Completed"
        ]
    );
}

#[test]
fn every_kind_of_expectation_can_fail() {
    let definition = [process(json!([task("first"), task("second")]))];
    for (expect, difference) in [
        (
            json!({ "path": [] }),
            "path: expected nothing, found `first`",
        ),
        (
            json!({ "waiting": ["second"] }),
            "waiting: expected `second`, found `first`",
        ),
        (
            json!({ "incidents": ["first"] }),
            "incidents: expected `first`, found nothing",
        ),
        (
            json!({ "visited": ["second"] }),
            "`second` should have started, and has not",
        ),
        (
            json!({ "notVisited": ["first"] }),
            "`first` has started, and should not have",
        ),
        (
            json!({ "notVisited": ["secnod"] }),
            "there is no activity `secnod`; is `second` meant?",
        ),
        (
            json!({ "variables": { "n": "1" } }),
            "variable n: expected \"1\", found 1",
        ),
        (
            json!({ "variables": { "m": null } }),
            "variable m: expected null, found none",
        ),
        (
            json!({ "replies": { "ask": 1 } }),
            "reply to ask: expected 1, found none",
        ),
        (
            json!({ "state": "Completed" }),
            "state: expected Completed, found Executing",
        ),
        (
            json!({ "fault": "oops" }),
            "fault: expected oops, found none",
        ),
        (json!({ "refused": "" }), "it should have been refused"),
    ] {
        let steps = json!([{ "start": "p", "data": { "n": 1 }, "expect": expect }]);
        assert_eq!(
            differences(&definition, steps),
            [format!("1, start `p`: {difference}")]
        );
    }
    let steps = json!([{ "expect": { "state": "Completed" } }]);
    assert_eq!(
        differences(&definition, steps),
        ["1, check: there is no instance to check"]
    );
}

#[test]
fn an_incident_or_a_fault_fails_unless_it_is_expected() {
    let definition = [process(
        json!([{ "id": "post", "kind": "invoke", "topic": "post" }]),
    )];
    let (start, fail) = (
        json!({ "start": "p" }),
        json!({ "fail": "post", "error": "Down", "permanent": true }),
    );
    assert_eq!(
        differences(&definition, json!([start, fail])),
        ["2, at the end: `post` has an incident: Down"]
    );
    pass(
        &definition,
        json!([start, fail, { "expect": { "incidents": ["post"], "waiting": [] } }]),
    );
    pass(
        &definition,
        json!([start, fail, { "retry": "post", "data": { "n": 1 } }, fail,
        { "skip": "post", "expect": { "state": "Completed", "variables": { "n": 1.0 } } }]),
    );
    let fault = json!({ "complete": "post", "fault": { "name": "lost" } });
    assert_eq!(
        differences(&definition, json!([start, fault])),
        ["2, at the end: no handler took the fault lost"]
    );
    pass(
        &definition,
        json!([start, fault, { "expect": { "fault": "lost" } }]),
    );
}

#[test]
fn a_slow_mock_runs_into_the_timeout_and_a_flaky_one_is_retried() {
    let definition = [process(json!([
        { "id": "post", "kind": "invoke", "topic": "post", "timeout": "PT1M", "retry": { "attempts": 2, "delay": "PT10S" } },
    ]))];
    pass(
        &definition,
        json!([
            { "mocks": { "post": { "delay": "PT2M" } } },
            { "start": "p" },
            { "wait": "PT2M9S", "expect": { "waiting": ["post"] } },
            { "wait": "PT1S", "expect": { "incidents": ["post"] } },
            { "mocks": { "post": { "delay": "PT5S", "error": "Busy", "failures": 1, "data": { "id": 7 } } } },
            { "retry": "post" },
            { "wait": "PT19S", "expect": { "waiting": ["post"] } },
            { "wait": "PT1S", "expect": { "state": "Completed", "variables": { "id": 7 } } },
        ]),
    );
}

#[test]
fn a_mock_for_one_activity_goes_before_that_of_its_topic() {
    let call = |id| json!({ "id": id, "kind": "invoke", "topic": "post" });
    pass(
        &[process(json!([
            call("first"),
            call("second"),
            call("third")
        ]))],
        json!([
            { "mocks": { "post@first": { "data": { "id": 1 } }, "post@third": { "delay": "PT1M", "data": { "id": 3 } } } },
            { "start": "p", "expect": { "waiting": ["second"], "variables": { "id": 1 } } },
            { "mocks": { "post": { "data": { "id": 2 } } }, "expect": { "waiting": ["third"], "variables": { "id": 2 } } },
            { "wait": "PT1M", "expect": { "state": "Completed", "variables": { "id": 3 } } },
        ]),
    );
}

#[test]
fn a_mock_may_take_days_or_be_removed_meanwhile() {
    let definition = [process(
        json!([{ "id": "post", "kind": "function", "function": "post" }]),
    )];
    pass(
        &definition,
        json!([
            { "mocks": { "post": { "delay": "P3D" } } },
            { "start": "p" },
            { "wait": "P2D" },
            { "start": "p" },
            { "wait": "P1D", "expect": { "state": "Completed" } },
            { "mocks": { "post": null } },
            { "wait": "P9D", "instance": 2, "expect": { "waiting": ["post"] } },
        ]),
    );
}

#[test]
fn an_endless_loop_of_mocks_is_stopped() {
    let body = json!({ "id": "ask", "kind": "invoke", "topic": "ask" });
    let definition = [process(
        json!([{ "id": "poll", "kind": "while", "condition": "true", "body": body }]),
    )];
    let found = differences(
        &definition,
        json!([{ "mocks": { "ask": {} } }, { "start": "p" }]),
    );
    assert!(found[0].contains("endless loop"), "{found:?}");
}

#[test]
fn messages_find_their_instances_by_key_and_get_replies() {
    let mut definition = process(json!([
        { "id": "ordered", "kind": "receive", "message": "order", "start": true,
          "correlate": [{ "set": "order", "key": "message.id", "initiate": "yes" }] },
        { "id": "outcome", "kind": "pick", "branches": [
            { "id": "paid", "message": "payment", "correlate": [{ "set": "order", "key": "message.id" }],
              "body": { "id": "opening", "kind": "wait", "signal": "opened" } },
            { "id": "overdue", "timer": { "after": "P14D" }, "body": task("remind") },
        ] },
        { "id": "thank", "kind": "reply", "message": "order", "data": "id" },
    ]));
    definition["correlationSets"] = json!([{ "name": "order" }]);
    let order = |id| json!({ "start": "p", "message": "order", "data": { "id": id } });
    let player = pass(
        &[definition.clone()],
        json!([
            order("A"), order("B"),
            { "send": "payment", "data": { "id": "B" }, "expect": { "notVisited": ["paid"] } },
            { "signal": "opened", "instance": 2, "expect": { "state": "Completed", "replies": { "order": "B" } } },
        ]),
    );
    assert_eq!(
        player.coverage()[0].branches().missed,
        ["`outcome` → `overdue`"]
    );
    assert_eq!(player.coverage()[0].activities().missed, ["`remind`"]);
    assert_eq!(
        differences(
            &[definition],
            json!([order("A"), { "send": "payment", "data": { "id": "B" } }])
        ),
        [
            "2, send `payment`: nothing is waiting for this message payment; the instance waits at `outcome`"
        ]
    );
}

#[test]
fn a_process_that_keeps_no_history_is_tested_all_the_same() {
    let mut definition = process(
        json!([{ "id": "double", "kind": "assign", "set": [{ "to": "n", "value": "n * 2" }] }]),
    );
    definition["persistent"] = json!(false);
    let expect = json!({ "path": ["double"], "variables": { "n": 4 }, "state": "Completed" });
    pass(
        &[definition],
        json!([{ "start": "p", "data": { "n": 2 }, "expect": expect }]),
    );
}

#[test]
fn variables_are_set_and_instances_terminated() {
    pass(
        &[process(json!([task("first")]))],
        json!([
            { "start": "p" },
            { "set": "p", "data": { "n": 1 }, "expect": { "variables": { "n": 1 } } },
            { "terminate": "p", "expect": { "state": "Terminated", "waiting": [] } },
            { "set": "p", "data": { "n": 2 }, "expect": { "refused": "is running" } },
        ]),
    );
}

#[test]
fn the_example_of_the_manual_passes() {
    let manual = include_str!("../../../../docs/debugging.md");
    let example = manual
        .split("```json")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    assert_eq!(
        play(&Scenario::read(example.as_bytes()).unwrap(), &[expense()]).1,
        []
    );
}

#[test]
fn the_clock_starts_on_a_monday_morning() {
    let definition = process(
        json!([{ "id": "stamp", "kind": "assign", "set": [{ "to": "at", "value": "now()" }] }]),
    );
    let expect = json!({ "variables": { "at": "2030-01-07T18:00:00+09:00" } });
    pass(&[definition], json!([{ "start": "p", "expect": expect }]));
}
