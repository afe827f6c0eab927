use serde_json::{Value as Json, json};
use tabane_sim::capacity::{Report, Verdict};

use crate::{assert_near, desk, process, review, run, with};

fn queue(clerks: u32, service: Json, more: Json) -> Report {
    let load = json!({ "cases": 40_000, "arrivals": { "exponential": "PT2M" }, "pools": { "clerks": clerks }, "durations": { "review": service } });
    run(&desk(), with(load, more))
}

/// The chance of having to wait at `servers`, where work for `offered` of them comes.
fn erlang_c(servers: u32, offered: f64) -> f64 {
    let blocking = (1..=servers).fold(1.0, |last, count| {
        offered * last / (f64::from(count) + offered * last)
    });
    blocking / (1.0 - offered / f64::from(servers) * (1.0 - blocking))
}

#[test]
fn the_smallest_load_is_an_mmc_queue() {
    let report = queue(
        3,
        json!({ "exponential": "PT5M" }),
        json!({ "seed": 1, "cases": 100_000 }),
    );
    let (waiting, drain_rate) = (erlang_c(3, 2.5), 3.0 / 300.0 - 1.0 / 120.0);
    let json = serde_json::to_value(&report).unwrap();
    assert_near(
        json["pools"]["clerks"]["utilisation"].as_f64().unwrap(),
        2.5 / 3.0,
        0.015,
    );
    assert_near(
        json["activities"]["review"]["wait"]["mean"]
            .as_f64()
            .unwrap(),
        waiting / drain_rate,
        0.12,
    );
    let wait = report.activities["review"].wait;
    assert_near(wait.median, (waiting / 0.5).ln() / drain_rate, 0.12);
    assert_near(wait.p95, (waiting / 0.05).ln() / drain_rate, 0.15);
    // Little's law, for the queue and for the whole.
    assert_near(report.pools["clerks"].queue.mean, wait.mean / 120.0, 0.015);
    let backlog = report.backlog.iter().map(|point| point.cases).sum::<f64>() / 100.0;
    assert_near(backlog, report.cases.duration.mean / 120.0, 0.03);
    assert_near(report.cases.working.mean, 300.0, 0.015);
    assert_eq!(
        (report.verdict, report.cases.completed),
        (Verdict::Settles, 100_000)
    );
}

#[test]
fn one_server_follows_pollaczek_and_khinchine() {
    // Each has a mean of a minute, and this variance in square seconds. The first is M/D/1.
    let services = [
        (json!("PT1M"), 0.0),
        (
            json!({ "uniform": { "min": "PT0S", "max": "PT2M" } }),
            1200.0,
        ),
        (
            json!({ "triangular": { "min": "PT0S", "mode": "PT30S", "max": "PT150S" } }),
            1050.0,
        ),
        (
            json!({ "normal": { "mean": "PT1M", "deviation": "PT15S" } }),
            225.0,
        ),
        (
            json!({ "lognormal": { "mean": "PT1M", "deviation": "PT45S" } }),
            2025.0,
        ),
        (
            json!({ "oneOf": ["PT30S", "PT150S"], "weights": [3, 1] }),
            2700.0,
        ),
    ];
    for (service, variance) in services {
        let report = queue(1, service, json!({ "cases": 25_000 }));
        assert_near(report.pools["clerks"].utilisation, 0.5, 0.025);
        assert_near(
            report.activities["review"].wait.mean,
            (3600.0 + variance) / 120.0,
            0.08,
        );
    }
}

#[test]
fn urgent_tasks_go_first_as_cobham_says() {
    let urgent = review(json!({ "id": "urgent", "priority": "90" }));
    let choice = json!({ "id": "which", "kind": "switch", "cases": [{ "when": "rush", "body": urgent }], "otherwise": review(json!({})) });
    let load = json!({ "cases": 30_000, "arrivals": { "exponential": "PT100S" }, "data": { "rush": { "chance": 0.5 } },
        "pools": { "clerks": 1 }, "durations": { "review": "PT1M", "urgent": "PT1M" } });
    let report = run(&process(json!([choice])), load);
    assert_near(report.activities["urgent"].wait.mean, 18.0 / 0.7, 0.06);
    assert_near(
        report.activities["review"].wait.mean,
        18.0 / (0.7 * 0.4),
        0.08,
    );
}

#[test]
fn confidence_intervals_cover_the_true_mean() {
    for replications in [1, 10] {
        let covers = |seed: &u32| {
            let extent = json!({ "seed": seed, "cases": 1000 / replications, "warmUp": 20, "replications": replications });
            let wait = queue(1, json!("PT1M"), extent).activities["review"].wait;
            assert!(wait.margin.unwrap() < 25.0, "{wait:?}");
            (wait.mean - 30.0).abs() <= wait.margin.unwrap()
        };
        let covered = (0..30).filter(covers).count();
        assert!(covered >= 25, "{covered} of 30");
    }
}

#[test]
fn a_growing_queue_is_never_called_stable() {
    let verdict = |service: &str, seed: u32| {
        queue(
            1,
            json!({ "exponential": service }),
            json!({ "cases": 3000, "seed": seed }),
        )
        .verdict
    };
    for seed in 0..5 {
        assert_eq!(verdict("PT96S", seed), Verdict::Settles);
        assert_ne!(verdict("PT123S", seed), Verdict::Settles);
        assert_eq!(verdict("PT150S", seed), Verdict::Overloaded);
    }
    let report = queue(
        2,
        json!("PT6M"),
        json!({ "cases": 1000, "arrivals": "PT2M" }),
    );
    assert_eq!(
        report.summary,
        "Clerks are overloaded: 720 tasks × 6 minutes need 72 hours a day, and 2 people supply 48. The queue never settles, and it would take 3 to keep up."
    );
    assert!(
        report
            .backlog
            .is_sorted_by(|earlier, later| earlier.cases < later.cases)
    );
    assert_near(report.cases.open_at_end, 1100.0 / 3.0, 0.01);
    // Work that exactly fills the day, like clockwork, leaves no queue.
    assert_eq!(
        queue(
            1,
            json!("PT2M"),
            json!({ "cases": 100, "arrivals": "PT2M" })
        )
        .verdict,
        Verdict::Settles
    );
}

#[test]
fn a_long_timer_does_not_hide_the_queue_behind_it() {
    let month = json!({ "id": "month", "kind": "wait", "timer": { "after": "P30D" } });
    let load = json!({ "cases": 1000, "arrivals": { "exponential": "PT2M" }, "pools": { "clerks": 1 }, "durations": { "review": "PT3M" } });
    let report = run(&process(json!([month, review(json!({}))])), load);
    assert_eq!(report.verdict, Verdict::Overloaded);
    assert!(report.assumptions[0].starts_with("The warm-up is much shorter than a case"));
}

#[test]
fn a_seed_decides_everything() {
    let with_seed = |seed: u32| {
        queue(
            1,
            json!({ "exponential": "PT1M" }),
            json!({ "cases": 200, "seed": seed }),
        )
    };
    assert_eq!(with_seed(7), with_seed(7));
    assert_ne!(with_seed(7).cases, with_seed(8).cases);
}
