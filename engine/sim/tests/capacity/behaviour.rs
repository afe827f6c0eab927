use serde_json::{Value as Json, json};
use tabane_sim::capacity::{Report, Verdict};

use crate::{
    BOTTLENECK, BOTTLENECK_LOAD, EXPENSE, EXPENSE_LOAD, ORDER, ORDER_LOAD, assert_near, attempt,
    desk, parse, process, review, run, with,
};

/// One case that arrives at this time, and needs two hours of a clerk's calendar.
fn one_case_at(time: &str, calendar: Json) -> (f64, f64) {
    let load = json!({ "cases": 1, "start": time, "arrivals": "PT0.001S", "calendars": { "c": calendar },
        "pools": { "clerks": { "size": 1, "calendar": "c" } }, "durations": { "review": "PT2H" } });
    let report = run(&desk(), load);
    assert_eq!(report.cases.working.mean, 7200.0);
    let hours = |seconds: f64| (seconds / 36.0).round() / 100.0;
    (
        hours(report.activities["review"].wait.mean),
        hours(report.cases.duration.mean),
    )
}

#[test]
fn work_rests_outside_the_calendar() {
    let berlin = json!({ "hours": ["Mon-Fri 09:00-12:00 13:00-17:00"], "zone": "Europe/Berlin", "holidays": ["2024-05-01"] });
    assert_eq!(
        one_case_at("2024-01-08T07:00+01:00", berlin.clone()),
        (2.0, 4.0)
    );
    assert_eq!(
        one_case_at("2024-01-08T11:00+01:00", berlin.clone()),
        (0.0, 3.0)
    );
    assert_eq!(
        one_case_at("2024-01-12T16:00+01:00", berlin.clone()),
        (0.0, 66.0)
    );
    // The clocks go forward in that weekend.
    assert_eq!(
        one_case_at("2024-03-29T16:00+01:00", berlin.clone()),
        (0.0, 65.0)
    );
    assert_eq!(one_case_at("2024-04-30T18:00+02:00", berlin), (39.0, 41.0));
    let nights = json!({ "hours": ["Sunday 22:00-06:00"], "zone": "America/Los_Angeles" });
    assert_eq!(one_case_at("2024-01-08T03:00-08:00", nights), (0.0, 2.0));
}

#[test]
fn utilisation_is_of_the_working_hours() {
    let load = json!({ "cases": 4000, "arrivals": { "perDay": 40, "calendar": "c" }, "calendars": { "c": { "hours": ["Mon-Fri 9-17"] } },
        "pools": { "clerks": { "size": 1, "calendar": "c" } }, "durations": { "review": "PT6M" } });
    let pool = &run(&desk(), load).pools["clerks"];
    assert_near(pool.utilisation, 0.5, 0.04);
    assert_near(pool.pieces_daily, 40.0, 0.04);
    assert_eq!(pool.hours_supplied_daily, 8.0);
}

#[test]
fn either_of_two_groups_may_take_a_task() {
    let definition = process(json!([review(
        json!({ "candidateGroups": ["clerks", "temps"] })
    )]));
    let report = run(
        &definition,
        json!({ "cases": 100, "arrivals": "PT1M", "pools": { "clerks": 1, "temps": 1 }, "durations": { "review": "PT90S" } }),
    );
    assert_eq!(report.activities["review"].wait.max, 0.0);
    report
        .pools
        .values()
        .for_each(|pool| assert_near(pool.utilisation, 0.75, 1e-9));
}

fn charge(settings: Json, load: Json) -> Report {
    let job = with(
        json!({ "id": "charge", "kind": "invoke", "topic": "bank" }),
        settings,
    );
    run(
        &process(json!([job])),
        with(
            json!({ "cases": 4000, "arrivals": "PT1M", "durations": { "charge": "PT1S" } }),
            load,
        ),
    )
}

#[test]
fn failed_attempts_are_retried_until_they_become_incidents() {
    let report = charge(
        json!({}),
        json!({ "failures": { "charge": 0.5 }, "pools": { "bank": 1 } }),
    );
    assert_near(report.cases.unfinished as f64, 4000.0 / 8.0, 0.12);
    // Three attempts, with pauses of 10 and 20 seconds.
    assert_eq!(report.cases.duration.max, 33.0);
    assert_near(report.pools["bank"].utilisation, 1.75 / 60.0, 0.03);
    assert!(
        report
            .summary
            .contains("never finish, because charge uses up its attempts"),
        "{}",
        report.summary
    );
    assert_near(report.backlog[99].cases, 4400.0 / 8.0, 0.12);

    let report = charge(json!({ "timeout": "PT0.5S" }), json!({ "cases": 10 }));
    assert_eq!(
        (report.cases.unfinished, report.activities["charge"].failed),
        (10, 30)
    );
}

#[test]
fn a_fault_goes_to_the_handlers_or_ends_the_case() {
    let load = json!({ "failures": { "charge": { "rate": 0.25, "fault": "declined" } } });
    assert_near(
        charge(json!({}), load.clone()).cases.faulted as f64,
        1000.0,
        0.08,
    );
    let report = charge(
        json!({ "onFault": [{ "id": "caught", "fault": "declined", "body": review(json!({})) }] }),
        load,
    );
    assert_eq!(
        (report.cases.faulted, report.activities["review"].count),
        (0, report.activities["charge"].failed)
    );
    assert_eq!(
        report.assumptions,
        [
            "review takes no time.",
            "review has no pool, so someone is always free for it."
        ]
    );
}

pub fn order() -> Json {
    let correlate = |key, initiate| json!([{ "set": "order", "key": key, "initiate": initiate }]);
    let steps = json!([
        { "id": "ordered", "kind": "receive", "message": "order", "start": true, "correlate": correlate("message.id", "yes") },
        { "id": "paid", "kind": "receive", "message": "payment", "output": [], "correlate": correlate("message.order.id", "no") },
    ]);
    with(
        process(steps),
        json!({ "correlationSets": [{ "name": "order" }] }),
    )
}

#[test]
fn messages_find_their_case_or_never_come() {
    let load = json!({ "cases": 2000, "arrivals": "PT1M", "deadline": "P1D", "messages": { "payment": { "after": "PT1H", "chance": 0.9 } } });
    let report = run(&order(), load);
    assert_near(report.cases.unfinished as f64, 200.0, 0.2);
    assert_eq!(
        (report.cases.duration.mean, report.cases.waiting.mean),
        (3600.0, 3600.0)
    );
    assert_eq!(
        report.cases.late.mean,
        report.cases.unfinished as f64 / 2000.0
    );
    assert_eq!(
        report.unfinished[0].reason,
        "paid waits for something that never comes"
    );

    let report = run(&order(), json!({ "cases": 10, "arrivals": "PT1M" }));
    assert_eq!(
        report.assumptions,
        ["The payment that paid listens for never comes."]
    );
    assert!(report.summary.starts_with("10 of 10 cases never finish"));
}

#[test]
fn a_deadline_frees_the_clerk_and_counts_as_missed() {
    let timer = json!([{ "id": "tooLate", "timer": { "after": "PT10M" }, "interrupting": true }]);
    let definition = process(json!([review(json!({ "due": "PT10M", "onEvent": timer }))]));
    let load = json!({ "cases": 2000, "arrivals": "PT1H", "pools": { "clerks": 1 }, "durations": { "review": { "oneOf": ["PT2M", "PT3H"] } } });
    let report = run(&definition, load);
    let activity = &report.activities["review"];
    assert_eq!(
        (activity.late, activity.wait.max, report.cases.duration.max),
        (activity.canceled, 0.0, 600.0)
    );
    assert_near(report.cases.late.mean, 0.5, 0.07);
    assert_near(report.pools["clerks"].utilisation, 0.1, 0.05);
}

#[test]
fn work_side_by_side_counts_once() {
    let flow = json!({ "id": "both", "kind": "flow", "branches": [review(json!({})), review(json!({ "id": "check" }))] });
    let pause = json!({ "id": "pause", "kind": "wait", "timer": { "after": "PT1M" } });
    let report = run(
        &process(json!([flow, pause])),
        json!({ "cases": 5, "arrivals": "PT1H", "durations": { "review": "PT2M", "check": "PT5M" } }),
    );
    assert_eq!(
        (report.cases.working.mean, report.cases.waiting.mean),
        (300.0, 60.0)
    );
}

#[test]
fn a_load_under_which_no_case_ends_is_refused_at_once() {
    let load = json!({ "cases": 1_000_000, "arrivals": "PT1M" });
    let rework =
        json!({ "id": "again", "kind": "while", "condition": "true", "body": review(json!({})) });
    let problems = attempt(&process(json!([rework])), &load.to_string(), b"").unwrap_err();
    assert_eq!(
        problems[0].message,
        "no case ends: review is still in a loop after 10,000 steps"
    );
}

#[test]
fn the_expense_example_needs_a_third_manager() {
    let load = with(
        parse(EXPENSE_LOAD),
        json!({ "replications": 1, "variant": { "pools": { "managers": 3 } } }),
    );
    let report = run(&parse(EXPENSE), load);
    assert!(
        report.summary.starts_with("Managers are overloaded"),
        "{}",
        report.summary
    );
    assert_near(report.pools["managers"].hours_needed_daily, 21.2, 0.06);
    assert!(report.cases.late.mean > 0.2 && report.activities["escalate"].count > 0);
    let variant = report.variant.unwrap();
    assert_eq!(
        (
            variant.verdict,
            variant.pools["managers"].hours_supplied_daily
        ),
        (Verdict::Settles, 24.0)
    );
}

#[test]
fn orders_that_fail_or_are_canceled_release_their_stock() {
    let report = run(
        &parse(ORDER),
        with(parse(ORDER_LOAD), json!({ "replications": 1 })),
    );
    let count = |id: &str| report.activities[id].count;
    assert_eq!(
        (report.verdict, count("release") + count("ship")),
        (Verdict::Settles, 4000)
    );
    // A cancellation counts only if it comes within the hour.
    let canceled = 0.05 * (1.0 - (-2.0_f64).exp());
    assert_near(
        count("release") as f64,
        4000.0 * (canceled + (1.0 - canceled) * 0.03),
        0.15,
    );
}

#[test]
fn batching_relieves_the_bottleneck() {
    let off = run(
        &parse(BOTTLENECK),
        with(parse(BOTTLENECK_LOAD), json!({ "replications": 1 })),
    );
    let on = off.variant.as_ref().unwrap();
    assert_eq!(
        (off.verdict, off.activities["examine"].batch_size.mean),
        (Verdict::Overloaded, 1.0)
    );
    assert_eq!((on.verdict, on.cases.completed), (Verdict::Settles, 1000));
    // Merged cases travel on together, and are finished only when their carrier is.
    let [examine, approve] = ["examine", "approve"].map(|id| &on.activities[id]);
    assert_eq!(
        (approve.count, approve.batch_size.mean),
        (1000, examine.batch_size.mean)
    );
    assert_near(
        examine.work.mean,
        720.0 + 120.0 * examine.batch_size.mean,
        0.03,
    );
    assert!(examine.batch_size.mean > 1.5 && on.cases.duration.median > examine.work.median);
}
