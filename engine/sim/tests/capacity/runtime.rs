//! The simulation plays the runtime's part around the kernel. These tests hold it to what the runtime does.

use futures_executor::block_on;
use serde_json::{Value as Json, json};
use tabane_expr::{SystemZones, Timestamp, Value};
use tabane_runtime::instances::StartInstance;
use tabane_runtime::tasks::{ClaimTask, CompleteTask, GetTask, TaskQuery};
use tabane_runtime::{InstanceState, Paging, Result, WorkId};
use tabane_sim::scenario::{Player, Scenario};

use crate::behaviour::order;
use crate::{EXPENSE, EXPENSE_LOAD, assert_near, attempt, parse, process, review, run, with};

const CASES: usize = 80;
const GAP: i64 = 10_000;
const SET_UP: i64 = 19_003;
const PER_MEMBER: i64 = 3_001;

/// One clerk on the runtime, who always claims the oldest task. Returns the sizes of the batches that were
/// completed, and how long the last case took to be done with.
async fn on_the_runtime(definition: &Json, items: &[i64]) -> Result<(Vec<usize>, i64)> {
    let scenario = Scenario {
        start_time: Some(Timestamp::default()),
        ..Scenario::default()
    };
    let stage = Player::new(
        &scenario,
        &[definition.to_string().as_bytes()],
        &SystemZones,
    )
    .await?
    .stage;
    let (mut arrived, mut in_hand, mut sizes, mut last_done) =
        (0, None::<(WorkId, i64)>, Vec::new(), 0);
    loop {
        let arrival = (arrived < items.len()).then_some((arrived as i64 + 1) * GAP);
        let due = stage.engine.catch_up().await?.map(Timestamp::millis);
        let query = TaskQuery {
            ended: Some(false),
            ..TaskQuery::default()
        };
        let open = stage
            .engine
            .list(&stage.caller, query, Paging::default())
            .await?
            .items;
        in_hand = in_hand.filter(|(id, _)| open.iter().any(|task| task.id == *id));
        let mut offered = open.iter().filter(|task| {
            task.batch
                .as_ref()
                .is_none_or(|batch| batch.held_until.is_none())
        });
        if let Some(task) = offered.next().filter(|_| in_hand.is_none()) {
            stage
                .execute(ClaimTask {
                    task: task.id,
                    ..ClaimTask::default()
                })
                .await?;
            let size = stage.get(GetTask { task: task.id }).await?.members.len() as i64;
            in_hand = Some((task.id, stage.now().millis() + SET_UP + size * PER_MEMBER));
            continue;
        }
        let Some(now) = [arrival, due, in_hand.map(|(_, until)| until)]
            .into_iter()
            .flatten()
            .min()
        else {
            return Ok((sizes, last_done));
        };
        stage.jump_to(Timestamp::from_millis(now));
        if let Some((task, _)) = in_hand.take_if(|(_, until)| *until == now) {
            sizes.push(stage.get(GetTask { task }).await?.members.len());
            stage
                .execute(CompleteTask {
                    task,
                    ..CompleteTask::default()
                })
                .await?;
            last_done = now;
        } else if arrival == Some(now) {
            let variables = [("item".into(), Value::Int(items[arrived]))]
                .into_iter()
                .collect();
            stage
                .execute(StartInstance {
                    process: "p".into(),
                    variables,
                    ..StartInstance::default()
                })
                .await?;
            arrived += 1;
        }
    }
}

#[test]
fn batches_fill_as_they_do_on_the_runtime() {
    let deadline = json!({ "onEvent": [{ "id": "tooLate", "timer": { "after": "PT61.5S" }, "interrupting": true }] });
    let settings = [
        (json!({ "max": 3 }), json!({})),
        (
            json!({ "max": 5, "min": 3, "maxWait": "PT45.25S" }),
            json!({}),
        ),
        (json!({ "max": 4, "merge": true }), json!({})),
        (json!({ "max": 4 }), deadline.clone()),
        (json!({ "max": 4, "merge": true }), deadline),
    ];
    for (seed, (batch, more)) in (0..).zip(settings) {
        let task = with(
            review(json!({ "batch": with(json!({ "key": "item" }), batch) })),
            more,
        );
        let definition = with(
            process(json!([task])),
            json!({ "variables": [{ "name": "item", "type": "integer" }] }),
        );
        let mut random = fastrand::Rng::with_seed(seed);
        let items: Vec<i64> = (0..CASES).map(|_| random.i64(0..3)).collect();
        let (sizes, last_done) = block_on(on_the_runtime(&definition, &items)).unwrap();

        let csv = items
            .iter()
            .fold("item".to_owned(), |csv, item| format!("{csv}\n{item}"));
        let load = json!({ "dataFile": "cases.csv", "warmUp": 0, "arrivals": "PT10S", "pools": { "clerks": 1 },
            "durations": { "review": { "setUp": "PT19.003S", "perMember": "PT3.001S" } } });
        let report = attempt(&definition, &load.to_string(), csv.as_bytes()).unwrap();
        let (activity, served) = (&report.activities["review"], sizes.iter().sum::<usize>());
        assert!(
            served > sizes.len() && last_done > CASES as i64 * GAP,
            "{definition}"
        );
        assert_eq!(activity.canceled as usize, CASES - served, "{definition}");
        assert_near(
            activity.batch_size.mean,
            served as f64 / sizes.len() as f64,
            1e-12,
        );
        assert_eq!(report.cases.completed as usize, CASES);
    }
}

#[test]
fn a_slow_case_replays_on_the_runtime_in_the_same_time() {
    let failures = json!({ "pay": { "rate": 0.5, "fault": "declined" }, "checkBudget": 0.2 });
    let loads = [
        (
            parse(EXPENSE),
            with(
                parse(EXPENSE_LOAD),
                json!({ "cases": 1200, "replications": 1, "failures": failures }),
            ),
        ),
        (
            order(),
            json!({ "cases": 20, "arrivals": "PT1M", "messages": { "payment": { "after": { "exponential": "P3D" } } } }),
        ),
    ];
    for (definition, load) in loads {
        let report = run(&definition, load);
        assert_eq!(
            (report.slowest.len(), report.slowest[0].duration),
            (5, report.cases.duration.max)
        );
        for case in &report.slowest {
            let text = definition.to_string();
            let mut player = block_on(Player::new(
                &case.scenario,
                &[text.as_bytes()],
                &SystemZones,
            ))
            .unwrap();
            assert_eq!(block_on(player.play(&case.scenario.steps)).unwrap(), []);
            let instance = block_on(player.stage.instance(player.instances[0])).unwrap();
            assert_eq!(instance.state, InstanceState::Completed);
            let millis = instance.ended_at.unwrap().millis() - instance.started_at.millis();
            assert_near(millis as f64 / 1000.0, case.duration, 1e-6);
        }
    }
}
