//! Known loads run on the runtime, and are then measured from their histories alone.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use futures_executor::block_on;
use serde_json::{Value as Json, json};
use tabane_expr::{Period, SystemZones, Timestamp, Value};
use tabane_runtime::history::{GetHistory, HistoryEntry};
use tabane_runtime::instances::StartInstance;
use tabane_runtime::jobs::{CompleteJob, FailJob, JobQuery, JobState};
use tabane_runtime::tasks::{ClaimTask, CompleteTask, Task, TaskQuery};
use tabane_runtime::{Caller, Id, Paging, Result, WorkId};
use tabane_sim::capacity::measure::{Basis, Measurement, measure};
use tabane_sim::capacity::sheet::Sheet;
use tabane_sim::scenario::{Player, Scenario, Stage};

use crate::behaviour::order;
use crate::{BOTTLENECK, assert_near, attempt, compile, desk, parse, process, review, with};

const MINUTE: i64 = 60_000;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;
/// Midnight in Tokyo, at the start of Monday 2030-01-07.
const MONDAY: i64 = 1_893_942_000_000;

fn value(json: Json) -> Value {
    serde_json::from_value(json).unwrap()
}

async fn history(stage: &Stage, instance: Id) -> Result<Vec<HistoryEntry>> {
    let (after, limit) = (None, Some(1000));
    let page = GetHistory {
        instance,
        after,
        limit,
    };
    Ok(stage.get(page).await?.entries)
}

fn measured(definition: &Json, player: &Player, instances: &[Id]) -> (Measurement, Json) {
    let read = |id: &Id| block_on(history(&player.stage, *id)).unwrap();
    let (program, histories) = (
        compile(definition),
        Vec::from_iter(instances.iter().map(read)),
    );
    let guessed = Sheet::guess(&program);
    let found = measure(&program, &histories, guessed, "Asia/Tokyo", &SystemZones);
    let load = found.sheet.to_file();
    let brief = with(parse(&load), json!({ "cases": 20 }));
    attempt(definition, &brief.to_string(), b"").unwrap();
    (found, parse(&load))
}

fn player(definition: &Json) -> Player {
    let scenario = Scenario {
        start_time: Some(Timestamp::from_millis(MONDAY)),
        ..Scenario::default()
    };
    let text = definition.to_string();
    block_on(Player::new(&scenario, &[text.as_bytes()], &SystemZones)).unwrap()
}

fn after_steps(definition: &Json, steps: Json) -> (Measurement, Json) {
    let mut player = player(definition);
    let steps: Vec<_> = serde_json::from_value(steps).unwrap();
    assert_eq!(block_on(player.play(&steps)).unwrap(), []);
    measured(definition, &player, &player.instances)
}

#[track_caller]
fn basis(found: &Measurement, pointer: &str) -> (Basis, usize) {
    let finding = found.findings.iter().find(|it| it.pointer == pointer);
    finding.map(|it| (it.basis, it.count)).unwrap()
}

#[track_caller]
fn minutes(time: &Json) -> f64 {
    let mean = time.pointer("/lognormal/mean").unwrap_or(time);
    let period = Period::parse(mean.as_str().unwrap()).unwrap();
    period.approximate_millis() as f64 / MINUTE as f64
}

enum Event {
    Arrival,
    Done(&'static str, Box<Task>),
    Answer(WorkId),
}

/// Three clerks claim their tasks. One manager completes batches without claiming them.
struct Office {
    stage: Stage,
    random: Rng,
    agenda: BTreeMap<(i64, u64), Event>,
    busy: BTreeSet<&'static str>,
    taken: BTreeSet<WorkId>,
    started: Vec<Id>,
    failures: u32,
}

impl Office {
    const CASES: usize = 400;
    const PEOPLE: [(&str, &str); 4] = [
        ("ann", "clerks"),
        ("bob", "clerks"),
        ("cho", "clerks"),
        ("max", "managers"),
    ];

    fn definition() -> Json {
        let approve = json!({ "id": "approve", "kind": "task", "candidateGroups": ["managers"], "batch": { "key": "item", "max": 6 },
            "form": [{ "name": "approved", "type": "boolean" }] });
        let pay = json!({ "id": "pay", "kind": "invoke", "topic": "pay", "retry": { "attempts": 9 },
            "output": [{ "to": "receipt", "value": "result.receipt.kind" }] });
        let inputs = json!([{ "name": "item", "type": "string", "input": "required" }, { "name": "approved", "type": "boolean" }]);
        with(
            process(json!([review(json!({})), approve, pay])),
            json!({ "variables": inputs }),
        )
    }

    /// Weekdays from nine to five.
    fn after_working(time: i64, mut effort: i64) -> i64 {
        let mut time = time - MONDAY;
        loop {
            let (day, opens) = (time / DAY, time / DAY * DAY + 9 * HOUR);
            let left = opens + 8 * HOUR - time.max(opens);
            if day % 7 < 5 && effort < left {
                return MONDAY + time.max(opens) + effort;
            }
            effort -= if day % 7 < 5 { left.max(0) } else { 0 };
            time = (day + 1) * DAY;
        }
    }

    fn plan(&mut self, at: i64, event: Event) {
        self.agenda.insert((at, self.random.u64(..)), event);
    }

    /// Fifty on a working day.
    fn plan_arrival(&mut self, now: i64) {
        let gap = -(1.0 - self.random.f64()).ln() * (8 * HOUR) as f64 / 50.0;
        self.plan(Self::after_working(now, gap as i64), Event::Arrival);
    }

    async fn hand_out(&mut self, now: i64) -> Result {
        let stage = self.stage.clone();
        for (user, group) in Self::PEOPLE {
            if self.busy.contains(user) {
                continue;
            }
            let caller = Caller::user("", user, &[group]);
            let offered = (stage.engine).list(&caller, TaskQuery::default(), Paging::default());
            let Some(task) = offered.await?.items.into_iter().next() else {
                continue;
            };
            let effort = if group == "clerks" {
                let claim = ClaimTask {
                    task: task.id,
                    ..ClaimTask::default()
                };
                stage.engine.execute(&caller, claim).await?;
                self.random.i64(10 * MINUTE..40 * MINUTE)
            } else {
                self.random.i64(11 * MINUTE..13 * MINUTE) + 3 * MINUTE * i64::from(task.size)
            };
            self.busy.insert(user);
            self.plan(
                Self::after_working(now, effort),
                Event::Done(user, task.into()),
            );
        }
        let jobs = (stage.engine).list(&stage.caller, JobQuery::default(), Paging::default());
        for job in jobs.await?.items {
            if job.state == JobState::Ready && self.taken.insert(job.id) {
                self.plan(now + 3000, Event::Answer(job.id));
            }
        }
        Ok(())
    }

    async fn happen(&mut self, now: i64, event: Event) -> Result {
        let stage = self.stage.clone();
        match event {
            Event::Arrival => {
                let item = ["pen", "ink", "ink"][self.random.usize(..3)];
                let start = StartInstance {
                    process: "p".into(),
                    variables: [("item".into(), item.into())].into_iter().collect(),
                    ..StartInstance::default()
                };
                self.started.push(stage.execute(start).await?.id);
                if self.started.len() < Self::CASES {
                    self.plan_arrival(now);
                }
            }
            Event::Done(user, task) => {
                let caller = Caller::user("", user, &["clerks", "managers"]);
                let query = TaskQuery::default();
                let open = stage.engine.list(&caller, query, Paging::default()).await?;
                let latest = open.items.into_iter().find(|it| it.id == task.id).unwrap();
                // Those who joined meanwhile take their time too.
                if latest.size > task.size {
                    let more = 3 * MINUTE * i64::from(latest.size - task.size);
                    self.plan(
                        Self::after_working(now, more),
                        Event::Done(user, latest.into()),
                    );
                    return Ok(());
                }
                let approved = json!({ "approved": self.random.f64() < 0.8 });
                let complete = CompleteTask {
                    task: task.id,
                    revision: latest.batch.as_ref().map(|batch| batch.revision),
                    result: latest.batch.map(|_| value(approved)).unwrap_or_default(),
                    ..CompleteTask::default()
                };
                stage.engine.execute(&caller, complete).await?;
                self.busy.remove(user);
            }
            Event::Answer(job) if self.random.f64() < 0.2 => {
                self.taken.remove(&job);
                self.failures += 1;
                let fail = FailJob {
                    job,
                    message: "down".into(),
                    ..FailJob::default()
                };
                stage.execute(fail).await?;
            }
            Event::Answer(job) => {
                let complete = CompleteJob {
                    job,
                    result: value(json!({ "receipt": { "kind": "paper" } })),
                    ..CompleteJob::default()
                };
                stage.execute(complete).await?;
            }
        }
        Ok(())
    }

    async fn run(stage: Stage) -> Result<Self> {
        let mut office = Self {
            stage,
            random: Rng::with_seed(7),
            agenda: BTreeMap::new(),
            busy: BTreeSet::new(),
            taken: BTreeSet::new(),
            started: Vec::new(),
            failures: 0,
        };
        office.plan_arrival(MONDAY);
        loop {
            let due = office.stage.engine.catch_up().await?.map(Timestamp::millis);
            office.hand_out(office.stage.now().millis()).await?;
            let next = office.agenda.keys().next().map(|(at, _)| *at);
            let Some(now) = due.into_iter().chain(next).min() else {
                return Ok(office);
            };
            office.stage.jump_to(Timestamp::from_millis(now));
            if next == Some(now) {
                let (_, event) = office.agenda.pop_first().unwrap();
                office.happen(now, event).await?;
            }
        }
    }
}

#[test]
fn an_office_is_recovered_from_its_history() {
    let definition = Office::definition();
    let player = player(&definition);
    let Office {
        started, failures, ..
    } = block_on(Office::run(player.stage.clone())).unwrap();
    let (found, load) = measured(&definition, &player, &started);
    let number = |pointer| load.pointer(pointer).and_then(Json::as_f64).unwrap();

    let office = json!({ "hours": ["Mon-Fri 09:00-17:00"], "zone": "Asia/Tokyo" });
    assert_eq!(
        load["calendars"],
        json!({ "arrivals": office, "people": office })
    );
    assert_near(number("/arrivals/perDay"), 50.0, 0.1);
    let pool = |size| json!({ "size": size, "calendar": "people" });
    assert_eq!(
        load["pools"],
        json!({ "clerks": pool(3), "managers": pool(1) })
    );

    let durations = &load["durations"];
    assert_eq!(
        basis(&found, "/durations/review/setUp"),
        (Basis::Claims, 400)
    );
    assert_near(minutes(&durations["review"]), 25.0, 0.05);
    assert_near(
        minutes(&durations["review"]["lognormal"]["deviation"]),
        8.66,
        0.1,
    );
    assert_eq!(basis(&found, "/durations/approve/setUp").0, Basis::Gaps);
    assert_near(minutes(&durations["approve"]["setUp"]), 12.0, 0.05);
    assert_near(minutes(&durations["approve"]["perMember"]), 3.0, 0.05);
    assert_eq!(durations["pay"], "PT3S");

    assert!(failures > 50);
    assert_near(
        number("/failures/pay"),
        f64::from(failures) / f64::from(failures + 400),
        0.005,
    );
    assert_near(number("/results/approve/approved/chance"), 0.8, 0.1);
    assert_eq!(
        load["results"]["pay"],
        json!({ "receipt": { "constant": { "kind": "paper" } } })
    );
    let samples = load["samples"].as_array().unwrap();
    let pens = samples.iter().filter(|it| **it == json!({ "item": "pen" }));
    assert_eq!((found.cases, samples.len()), (400, 400));
    assert_near(pens.count() as f64, 400.0 / 3.0, 0.15);
    assert_eq!(load["guesses"], Json::Null);

    // The simulation then finds the clerks as busy as they were: 50 cases of 25 minutes, in 3 days of 8 hours.
    let report = attempt(
        &definition,
        &with(load, json!({ "cases": 2000 })).to_string(),
        b"",
    )
    .unwrap();
    assert_near(
        report.pools["clerks"].utilisation,
        50.0 * 25.0 / 1440.0,
        0.12,
    );

    // A batch whose first member is not among the histories would look smaller than it was.
    let (_, load) = measured(&definition, &player, &started[203..]);
    assert_near(
        minutes(&load["durations"]["approve"]["perMember"]),
        3.0,
        0.05,
    );
}

#[test]
fn claims_made_together_are_worked_through_one_after_another() {
    let as_ann = |step| with(step, json!({ "user": "ann", "groups": ["clerks"] }));
    let mut steps = vec![json!({ "start": "p" }); 3];
    steps.push(json!({ "wait": "PT5H" }));
    steps.extend((1..=3).map(|it| as_ann(json!({ "claim": "review", "instance": it }))));
    for _ in 0..3 {
        steps.extend([
            json!({ "wait": "PT7M" }),
            as_ann(json!({ "complete": "review" })),
        ]);
    }
    let (found, load) = after_steps(&desk(), steps.into());
    assert_eq!(load["durations"]["review"], json!({ "setUp": "PT7M" }));
    assert_eq!(basis(&found, "/durations/review/setUp"), (Basis::Claims, 3));
    // Three cases are few, and came in one instant, which gives no rate.
    assert_eq!(
        load["guesses"],
        json!(["/arrivals", "/pools/clerks/size", "/durations/review/setUp"])
    );
}

#[test]
fn a_time_that_includes_waiting_stays_a_guess_however_many_cases_show_it() {
    let case = [
        json!({ "start": "p" }),
        json!({ "wait": "PT20M" }),
        json!({ "complete": "review" }),
        json!({ "wait": "PT10M" }),
    ];
    let (found, load) = after_steps(&desk(), vec![case; 12].concat().into());
    assert_eq!(
        basis(&found, "/durations/review/setUp"),
        (Basis::Elapsed, 12)
    );
    assert_eq!(load["arrivals"], json!({ "constant": "PT30M" }));
    assert_eq!(load["guesses"], json!(["/durations/review/setUp"]));
    assert_eq!(load["calendars"], Json::Null);
}

#[test]
fn a_burst_of_starts_is_no_measure_of_a_day() {
    let case = [json!({ "start": "p" }), json!({ "wait": "PT1S" })];
    let (found, load) = after_steps(&desk(), vec![case; 40].concat().into());
    assert_eq!(basis(&found, "/arrivals"), (Basis::Burst, 40));
    assert!(
        load["guesses"]
            .as_array()
            .unwrap()
            .contains(&"/arrivals".into())
    );
}

#[test]
fn merged_cases_count_in_every_later_step() {
    let mut steps = Vec::new();
    for size in (1..=4).cycle().take(12) {
        let start = json!({ "start": "bottleneck", "data": { "item": "甲" } });
        steps.extend(vec![start; size]);
        for (task, set_up, each, data) in [
            ("examine", 10, 2, json!({ "finding": "fine" })),
            ("approve", 0, 1, json!({ "approved": true })),
        ] {
            let wait = format!("PT{}M", set_up + each * size);
            steps.extend([
                json!({ "claim": task }),
                json!({ "wait": wait }),
                json!({ "complete": task, "data": data }),
            ]);
        }
    }
    let (found, load) = after_steps(&parse(BOTTLENECK), steps.into());
    assert_eq!(found.cases, 30);
    assert_eq!(
        load["durations"]["examine"],
        json!({ "setUp": "PT10M", "perMember": "PT2M" })
    );
    assert_eq!(load["durations"]["approve"], json!({ "perMember": "PT1M" }));
    assert_eq!(
        load["results"],
        json!({ "examine": { "finding": "fine" }, "approve": { "approved": true } })
    );
}

#[test]
fn messages_and_faults_come_as_often_as_they_did() {
    let mut definition = order();
    let ship =
        json!({ "id": "ship", "kind": "invoke", "topic": "ship", "onFault": [{ "id": "lost" }] });
    definition["body"]["steps"]
        .as_array_mut()
        .unwrap()
        .push(ship);
    let mut steps = Vec::new();
    for id in 0..20 {
        steps.push(json!({ "start": "p", "message": "order", "data": { "id": id } }));
        steps.push(json!({ "wait": "PT2H" }));
        if id % 5 == 0 {
            steps.push(json!({ "terminate": "p" }));
            continue;
        }
        steps.push(json!({ "send": "payment", "data": { "order": { "id": id } } }));
        let fault = (id % 5 == 1).then(|| json!({ "name": "noStock" }));
        steps.push(json!({ "complete": "ship", "fault": fault }));
    }
    let (_, load) = after_steps(&definition, steps.into());
    assert_eq!(
        load["messages"],
        json!({ "payment": { "after": "PT2H", "chance": 0.8 } })
    );
    assert_eq!(
        load["failures"],
        json!({ "ship": { "rate": 0.25, "fault": "noStock" } })
    );
    assert_eq!(load["samples"][19], json!({ "id": 19 }));
}

#[test]
fn without_cases_the_guesses_stay() {
    let (found, _) = after_steps(&desk(), json!([]));
    assert_eq!((found.cases, found.findings), (0, Vec::new()));
    assert_eq!(found.sheet, Sheet::guess(&compile(&desk())));
}

#[test]
fn samples_are_checked_as_other_data_is() {
    let refusal = |more| {
        let load = with(json!({ "arrivals": "PT1M" }), more).to_string();
        let problems = attempt(&Office::definition(), &load, b"item\npen").unwrap_err();
        problems[0].pointer.clone()
    };
    assert_eq!(refusal(json!({ "samples": [] })), "/samples");
    assert_eq!(
        refusal(json!({ "samples": [{ "item": "a" }, 7] })),
        "/samples/1"
    );
    assert_eq!(
        refusal(json!({ "samples": [{ "item": [] }] })),
        "/samples/0/item"
    );
    assert_eq!(
        refusal(json!({ "samples": [{ "item": "a" }], "dataFile": "cases.csv" })),
        "/samples"
    );
}
