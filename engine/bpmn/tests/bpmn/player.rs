//! Plays an instance by seeded choices, and notes all that people and workers would see of it.

use futures_executor::block_on;
use serde_json::Value as Json;
use tabane_model::Definition;
use tabane_runtime::instances::{InstanceQuery, StartInstance};
use tabane_runtime::jobs::{AcquireJobs, CompleteJob, JobQuery};
use tabane_runtime::messages::SendMessage;
use tabane_runtime::repository::{Deploy, Resource};
use tabane_runtime::signals::SendSignal;
use tabane_runtime::tasks::CompleteTask;
use tabane_runtime::*;

use crate::driver::Driver;
use crate::random::Random;

const MOVES: usize = 30;

pub struct Script<'a> {
    pub seed: u64,
    /// The data of the start, and of each completion, message and signal.
    pub data: &'a dyn Fn(&mut Random) -> Json,
    /// The variables that are compared.
    pub is_shown: &'a dyn Fn(&str) -> bool,
}

fn texts_under(json: &Json, key: &str, found: &mut Vec<String>) {
    match json {
        Json::Array(items) => items.iter().for_each(|it| texts_under(it, key, found)),
        Json::Object(fields) => {
            found.extend(fields.get(key).and_then(Json::as_str).map(str::to_owned));
            fields.values().for_each(|it| texts_under(it, key, found));
        }
        _ => {}
    }
}

impl Script<'_> {
    /// Panics unless all definitions do what the first does.
    pub fn assert_same(&self, definitions: &[&Definition]) {
        let original = definitions[0];
        let expected = self.play(original, original);
        for other in &definitions[1..] {
            let actual = self.play(other, original);
            let same = actual
                .iter()
                .zip(&expected)
                .take_while(|(a, b)| a == b)
                .count();
            assert!(
                actual == expected,
                "seed {}: after {:#?}\ncomes {:?}\nand not {:?}\nin {}\nfrom {}",
                self.seed,
                &expected[..same],
                actual.get(same),
                expected.get(same),
                serde_json::to_string(other).unwrap(),
                serde_json::to_string(original).unwrap(),
            );
        }
    }

    /// The events that are tried are those that `original` names.
    pub fn play(&self, definition: &Definition, original: &Definition) -> Vec<String> {
        let json = serde_json::to_value(original).unwrap();
        let names = ["message", "signal", "fault"].map(|key| {
            let mut found = vec!["other".to_owned()];
            texts_under(&json, key, &mut found);
            found
        });
        block_on(self.run(definition, &names))
    }

    fn shown(&self, value: &Value) -> String {
        let mut json = serde_json::to_value(value).unwrap();
        if let Some(fields) = json.as_object_mut() {
            fields.retain(|name, _| (self.is_shown)(name));
            fields.sort_keys();
        }
        json.to_string()
    }

    async fn run(
        &self,
        definition: &Definition,
        [messages, signals, faults]: &[Vec<String>; 3],
    ) -> Vec<String> {
        let (driver, random) = (Driver::open().await, &mut Random(self.seed));
        let data =
            |random: &mut Random| serde_json::from_value::<Value>((self.data)(random)).unwrap();
        let resource = Resource {
            name: "p.tabane.json".into(),
            content: definition.to_json().as_bytes().into(),
        };
        driver
            .run(Deploy::new(vec![resource]).unwrap())
            .await
            .unwrap();
        let variables = data(random).as_map().cloned().unwrap();
        let start = StartInstance {
            process: definition.id.as_str().into(),
            variables,
            ..Default::default()
        };
        let mut lines = vec![format!("start {}", driver.run(start).await.is_ok())];
        for _ in 0..MOVES {
            driver.advance("PT0S").await.unwrap();
            let Some(instance) = driver
                .all(InstanceQuery::default())
                .await
                .into_iter()
                .min_by_key(|it| it.id)
            else {
                break;
            };
            let (mut tasks, mut jobs) =
                (driver.tasks().await, driver.all(JobQuery::default()).await);
            tasks.sort_by_key(|it| (it.name.clone(), it.assignee.clone(), it.created_at));
            jobs.sort_by_key(|it| it.topic.clone());
            let people = tasks.iter().map(|it| {
                format!(
                    "{} {:?} {:?} {:?} {}",
                    it.name, it.assignee, it.candidate_groups, it.due, it.priority
                )
            });
            let work: Vec<_> = people
                .chain(
                    jobs.iter()
                        .map(|it| format!("{} {}", it.topic, it.attempts)),
                )
                .collect();
            let (fault, variables) = (
                instance.fault.map(|it| it.name),
                self.shown(&instance.variables.into()),
            );
            lines.push(format!(
                "{:?} {fault:?} {variables} {work:?}, {} incidents",
                instance.state, instance.incidents
            ));
            if instance.state.has_ended() {
                break;
            }
            let (result, choice) = (data(random), random.below(work.len() * 3 + 3));
            let mut any_of = |names: &[String]| Text::from(&*names[random.below(names.len())]);
            let (message, signal, fault) = (any_of(messages), any_of(signals), any_of(faults));
            let fault = random.one_in(7).then(|| Fault::new(&*fault, "sorry"));
            let result_unless_fault = if fault.is_some() {
                Value::Null
            } else {
                result.clone()
            };
            let outcome = match (tasks.get(choice / 3), choice / 3 < work.len(), choice % 3) {
                (Some(task), ..) => {
                    lines.push(format!("complete {} {fault:?}", task.name));
                    let revision = task.batch.as_ref().map(|it| it.revision);
                    driver
                        .run(CompleteTask {
                            task: task.id,
                            result: result_unless_fault,
                            fault,
                            revision,
                            ..Default::default()
                        })
                        .await
                }
                (_, true, _) => {
                    let request = AcquireJobs {
                        topic: jobs[choice / 3 - tasks.len()].topic.clone(),
                        worker: "w".into(),
                        ..Default::default()
                    };
                    let Some(it) = driver
                        .engine
                        .acquire_jobs(&driver.caller, None, request)
                        .await
                        .unwrap()
                        .pop()
                    else {
                        continue;
                    };
                    lines.push(format!(
                        "work {} on {} {fault:?}",
                        it.job.topic,
                        self.shown(&it.input)
                    ));
                    driver
                        .run(CompleteJob {
                            job: it.job.id,
                            worker: Some("w".into()),
                            result: result_unless_fault,
                            fault,
                            ..Default::default()
                        })
                        .await
                }
                (.., 0) => {
                    driver
                        .run(SendMessage {
                            name: message,
                            data: result,
                            instance: Some(instance.id),
                            ..Default::default()
                        })
                        .await
                }
                (.., 1) => {
                    driver
                        .run(SendSignal {
                            name: signal,
                            data: result,
                        })
                        .await
                }
                _ => {
                    driver
                        .advance(["PT20M", "PT2H", "P3D"][random.below(3)])
                        .await
                }
            };
            lines.push(format!("accepted {}", outcome.is_ok()));
        }
        lines
    }
}
