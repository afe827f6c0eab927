//! Scenarios and capacity.

use tabane_expr::UtcOnly;
use tabane_inputs::wait;
use tabane_sim::scenario::{Player, Scenario};

use crate::*;

pub fn job() -> Json {
    json!({ "id": "a", "kind": "invoke", "topic": "a" })
}

/// Gives the report as text.
pub fn simulate(body: Json, more: Json, csv: &str) -> Result<String, String> {
    let mut load = json!({ "cases": 1, "warmUp": 0, "arrivals": { "perDay": 10 }, "durations": { "a": "PT1S" } });
    (load.as_object_mut().unwrap()).extend(more.as_object().unwrap().clone());
    let program = tabane_model::load(process(body).as_bytes())
        .program
        .unwrap();
    let (load, files) = (load.to_string(), |_: &str| Ok(csv.into()));
    let report =
        tabane_sim::capacity::simulate(&program, load.as_bytes(), &files, &UtcOnly, &mut |_| ());
    report
        .map(|it| it.to_string())
        .map_err(|it| it[0].to_string())
}

pub fn read_csv(csv: &str) -> Outcome {
    outcome(simulate(job(), json!({ "dataFile": "a.csv" }), csv))
}

fn play(body: Json) -> Outcome {
    let scenario = json!({ "definitions": ["p"], "mocks": { "a": {} }, "steps": [{ "start": "p", "expect": { "state": "Completed" } }] });
    let scenario = Scenario::read(scenario.to_string().as_bytes()).unwrap();
    let mut player = wait(Player::new(
        &scenario,
        &[process(body).as_bytes()],
        &UtcOnly,
    ))
    .unwrap();
    let divergences = wait(player.play(&scenario.steps)).unwrap();
    divergences
        .first()
        .map_or(Ok(()), |it| Err(format!("{it:?}")))
}

capped! {
    fn size_of_a_load() {
        holds(100, "100", |count| outcome(simulate(job(), json!({ "replications": count }), "")));
        refused("100", outcome(simulate(job(), json!({ "cases": 100_000_001 }), "")));
        refused("years", outcome(simulate(job(), json!({ "cases": 400_000, "arrivals": { "perDay": 1 } }), "")));
    }

    #[ignore = "slow"]
    fn cases_in_progress() {
        let load = json!({ "cases": 100_000_000, "arrivals": { "perDay": 1e7 }, "durations": { "a": "P30D" } });
        let report = simulate(job(), load, "").unwrap();
        assert!(report.contains("250,000"), "{report}");
    }

    fn steps_of_a_case() {
        assert_eq!(outcome(simulate(each(9_000, false, job()), json!({}), "")), Ok(()));
        refused("no case ends", outcome(simulate(each(11_000, false, job()), json!({}), "")));
    }

    #[ignore = "slow"]
    fn cells_of_a_csv_file() {
        let header = numbered(1_000, |it| format!("c{it},"));
        holds(10_000, "10,000,000 cells", |rows| read_csv(&(header.clone() + &"\n1".repeat(rows))));
        holds(1_000_000, "1,000,000 rows", |rows| read_csv(&format!("a{}", "\n1".repeat(rows))));
        refused("cells", read_csv(&format!("a,b\n1{}1{}", ",".repeat(4 * MIB), "\n1".repeat(MIB))));
        holds(1_000, "1,000 columns", |columns| read_csv(&(numbered(columns, |it| format!("c{it},")) + "\n1")));
    }

    #[ignore = "slow"]
    fn work_in_a_scenario() {
        assert_eq!(play(each(3_000, false, job())), Ok(()));
        refused("10000 times", play(each(11_000, false, job())));
        assert_eq!(play(each(40_000, false, empty())), Ok(()));
        assert!(play(each(200_000, false, empty())).is_err());
    }
}
