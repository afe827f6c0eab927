use tabane_expr::{Expression, Timestamp, Value};
use tabane_runtime::history::GetHistory;
use tabane_runtime::instances::{GetActivities, WaitingFor};
use tabane_sim::scenario::Timeline;

use super::*;

fn timeline(player: &Player) -> Timeline {
    let mut timeline = Timeline::new(player.coverage()[0].program.clone());
    let mut page = GetHistory {
        instance: player.instances[0],
        after: None,
        limit: Some(1000),
    };
    loop {
        let history = block_on(player.stage.get(page.clone())).unwrap();
        history
            .entries
            .into_iter()
            .for_each(|entry| drop(timeline.add(entry)));
        page.after = Some(history.end);
        if !history.has_more {
            return timeline;
        }
    }
}

fn reasons(steps: Json, data: Json) -> Vec<String> {
    let timeline = timeline(&pass(
        &[process(steps)],
        json!([{ "start": "p", "data": data }]),
    ));
    let decisions = timeline
        .span()
        .filter_map(|number| timeline.moment(number)?.decision.as_ref());
    decisions
        .map(|decision| decision.explain(&timeline.program))
        .collect()
}

fn empty(id: &str) -> Json {
    json!({ "id": id, "kind": "empty" })
}

#[test]
fn a_condition_is_explained_by_the_parts_that_decided_it() {
    let data: Value = serde_json::from_str(
        r#"{ "n": -1234567.5, "yes": true, "order": { "lines": [], "to": "甲" }, "none": null }"#,
    )
    .unwrap();
    for (source, holds, facts) in [
        ("n < 1000 || yes", true, "n -1,234,567.5 < 1,000"),
        ("yes && n >= 0 && none", false, "n -1,234,567.5 < 0"),
        (
            "!(empty order.lines && order.to == '甲')",
            false,
            "order.lines is empty; order.to is \"甲\"",
        ),
        (
            "order.to == '乙' or not yes",
            false,
            "order.to \"甲\" ≠ \"乙\"; yes is true",
        ),
        ("none > 1", false, "none null cannot be compared with 1"),
        (
            "yes ? order.lines.size() + 1 > 0 : false",
            true,
            "yes is true; (order.lines.size() + 1) 1 > 0",
        ),
        ("1 > 2", false, "the condition is always false"),
    ] {
        let expression = Expression::parse(source).unwrap();
        let inputs: Vec<_> = expression
            .names()
            .iter()
            .map(|name| data.get(&name.text).cloned())
            .collect();
        let (found, grounds) = expression.grounds(&inputs, Timestamp::default()).unwrap();
        assert_eq!((found, &*grounds.join("; ")), (holds, facts), "{source}");
    }
}

#[test]
fn switches_and_loops_give_their_reasons_with_the_values_of_the_moment() {
    let size = json!({ "id": "size", "kind": "switch", "otherwise": empty("post"),
        "cases": [{ "when": "kg > 1000", "body": empty("ship") }, { "when": "kg > 30", "body": empty("freight") }] });
    let count =
        json!({ "id": "count", "kind": "assign", "set": [{ "to": "n", "value": "n + 1" }] });
    let steps = json!([
        { "id": "each", "kind": "forEach", "in": "[1250, 40, 2]", "item": "kg", "parallel": true, "body": size },
        { "id": "twice", "kind": "while", "condition": "n < 2", "body": count },
    ]);
    assert_eq!(
        reasons(steps, json!({ "n": 0, "kg": 5 })),
        [
            "kg 1,250 > 1,000, so `ship`",
            "kg 40 ≤ 1,000 and kg 40 > 30, so `freight`",
            "kg 2 ≤ 1,000 and kg 2 ≤ 30, so `post`",
            "n 0 < 2, so it repeats",
            "n 1 < 2, so it repeats",
            "n 2 ≥ 2, so the loop ends",
        ]
    );
}

#[test]
fn links_joins_and_edges_give_their_reasons() {
    let steps = json!([
        { "id": "checks", "kind": "flow", "branches": [empty("credit"), empty("accept"), empty("tell")], "links": [
            { "id": "solvent", "from": "credit", "to": "accept", "when": "score > 600" },
            { "id": "accepted", "from": "accept", "to": "tell", "when": "score > 0" },
        ] },
        { "id": "routing", "kind": "graph",
          "nodes": [{ "id": "decide", "kind": "gateway", "type": "exclusive" }, empty("good"), empty("poor")],
          "edges": [
            { "id": "a", "from": "decide", "to": "good", "when": "score > 600" },
            { "id": "b", "from": "decide", "to": "poor", "default": true },
          ] },
    ]);
    assert_eq!(
        reasons(steps, json!({ "score": 500 })),
        [
            "score 500 ≤ 600, so the link to `accept` is false",
            "no link to it is true, so it is skipped",
            "no link to it is true, so it is skipped",
            "score 500 ≤ 600, so `poor`",
        ]
    );
}

#[test]
fn a_join_says_whose_token_it_awaits() {
    let gateway = |id| json!({ "id": id, "kind": "gateway", "type": "parallel" });
    let edges = [
        ("fork", "left"),
        ("fork", "right"),
        ("left", "join"),
        ("right", "join"),
    ];
    let edges =
        edges.map(|(from, to)| json!({ "id": format!("{from}-{to}"), "from": from, "to": to }));
    let nodes = [
        gateway("fork"),
        task("left"),
        task("right"),
        gateway("join"),
    ];
    let definition =
        process(json!([{ "id": "both", "kind": "graph", "nodes": nodes, "edges": edges }]));
    let timeline = timeline(&pass(
        &[definition],
        json!([{ "start": "p" }, { "complete": "left" }]),
    ));
    assert_eq!(
        timeline.latest().joins(&timeline.program),
        [("join".into(), vec!["right".into()])]
    );
    assert_eq!(timeline.picture_at(0).joins(&timeline.program), []);
}

#[test]
fn stepping_back_shows_what_the_engine_showed_then() {
    let file = include_bytes!("../../../../examples/scenarios/late-and-reworked.scenario.json");
    let mut scenario = Scenario::read(file).unwrap();
    let whole = timeline(&play(&scenario, &[expense()]).0);
    while scenario.steps.pop().is_some() && !scenario.steps.is_empty() {
        let (player, _) = play(&scenario, &[expense()]);
        let then = block_on(player.stage.get(GetActivities {
            instance: player.instances[0],
        }))
        .unwrap();
        let folded = whole
            .picture_at(timeline(&player).span().end - 1)
            .live_state(&whole.program);
        assert_eq!(folded.scopes, then.scopes);
        let begun = then
            .activities
            .iter()
            .filter(|live| live.waiting_for != Some(WaitingFor::Turn));
        assert_eq!(
            folded
                .activities
                .iter()
                .map(|live| (live.activity.number, live.activity.state))
                .collect::<Vec<_>>(),
            begun
                .map(|live| (live.activity.number, live.activity.state))
                .collect::<Vec<_>>(),
        );
    }

    let second_round = whole.next_beginning(0, &["submit".into()]).unwrap() + 1;
    let reworked = whole
        .next_beginning(second_round, &["submit".into()])
        .unwrap()
        + 1;
    let change = &whole.moment(reworked).unwrap().changes[0];
    assert_eq!(
        (&*change.name, &change.before, &change.after),
        ("amount", &Value::Int(1250), &Value::Int(900))
    );
}

#[test]
fn a_run_goes_on_from_an_earlier_moment() {
    let file = include_bytes!("../../../../examples/scenarios/late-and-reworked.scenario.json");
    let scenario = Scenario::read(file).unwrap();
    let whole = timeline(&play(&scenario, &[expense()]).0);
    let chased = whole.next_beginning(0, &["escalate".into()]).unwrap();
    let moment = whole.moment(chased).unwrap();
    let mut player = block_on(Player::new(&scenario, &[EXPENSE.as_bytes()], &UtcOnly)).unwrap();
    block_on(player.play_until(&scenario.steps, 0, moment.commit, moment.at)).unwrap();
    assert_eq!(timeline(&player).span().end, chased + 1);
}

#[test]
fn a_long_run_keeps_its_last_moments() {
    let count =
        json!({ "id": "count", "kind": "assign", "set": [{ "to": "n", "value": "n + 1" }] });
    let definition = process(
        json!([{ "id": "often", "kind": "while", "condition": "n < 2000", "body": count }]),
    );
    let timeline = timeline(&pass(
        &[definition],
        json!([{ "start": "p", "data": { "n": 0 } }]),
    ));
    assert_eq!(timeline.span().len(), 5000);
    let first = timeline.next_beginning(0, &["count".into()]).unwrap();
    let before = timeline
        .picture_at(first)
        .live_state(&timeline.program)
        .scopes[0]
        .variables["n"]
        .clone();
    assert_eq!(
        before,
        timeline.moment(first + 1).unwrap().changes[0].before
    );
    assert_ne!(before, Value::Int(0));
}
