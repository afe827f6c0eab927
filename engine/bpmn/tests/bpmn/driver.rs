//! Carries out the commands of a case, and says what came of each.

use std::collections::HashMap;

use tabane_runtime::history::{GetHistory, HistoryEvent};
use tabane_runtime::incidents::IncidentQuery;
use tabane_runtime::instances::{InstanceQuery, SetVariables, StartInstance, TestConditions};
use tabane_runtime::jobs::{AcquireJobs, CompleteJob, JobQuery};
use tabane_runtime::messages::SendMessage;
use tabane_runtime::repository::{Deploy, Resource};
use tabane_runtime::signals::SendSignal;
use tabane_runtime::store::key_value::MemoryStore;
use tabane_runtime::tasks::{ClaimTask, CompleteTask, Task, TaskQuery, TaskState};
use tabane_runtime::*;

struct Clock(VirtualClock);

impl Environment for Clock {
    fn now(&self) -> Timestamp {
        self.0.now()
    }

    fn random(&self) -> u64 {
        1
    }
}

pub struct Driver {
    pub engine: Engine,
    clock: Shared<Clock>,
    pub caller: Caller,
    is_deployed: bool,
    /// How far each instance's history has been shown.
    cursors: HashMap<Id, String>,
}

fn split_word(text: &str) -> (&str, &str) {
    text.split_once(' ').unwrap_or((text, ""))
}

fn data(text: &str) -> Value {
    serde_json::from_str(if text.is_empty() { "null" } else { text }).unwrap()
}

fn variables(text: &str) -> Map {
    data(text).as_map().cloned().unwrap_or_default()
}

fn listed(label: &str, items: Vec<String>) -> Option<String> {
    (!items.is_empty()).then(|| format!("{label}: {}", items.join(", ")))
}

impl Driver {
    pub async fn open() -> Self {
        let clock = Shared::new(Clock(VirtualClock::new(Timestamp::from_millis(
            1_893_456_000_000,
        ))));
        let engine = Engine::open(
            Shared::new(MemoryStore::default()),
            clock.clone(),
            Options::default(),
        );
        let caller = Caller {
            user: Some("kim".into()),
            ..Caller::default()
        };
        Self {
            engine: engine.await.unwrap(),
            clock,
            caller,
            is_deployed: false,
            cursors: HashMap::new(),
        }
    }

    pub async fn perform(&mut self, file: &str, command: &str) -> Vec<String> {
        if command == "check" {
            let reading = tabane_bpmn::read(file.as_bytes());
            let diagnostics = reading
                .translation
                .diagnostics
                .iter()
                .filter(|it| it.code != "unassigned-task");
            let topics = reading
                .topics
                .iter()
                .map(|it| format!("{}: topic {}, for {}", it.element, it.topic, it.stands_for));
            return diagnostics
                .map(|it| it.to_string().replace("\n ", ""))
                .chain(topics)
                .collect();
        }
        let mut lines = match self.act(file, command).await {
            Ok(lines) => lines,
            Err(error) => return vec![format!("refused: {}", error.message.replace("\n ", ""))],
        };
        self.advance("PT0S").await.unwrap();
        lines.extend(self.news().await);
        lines.extend(self.waiting().await);
        lines
    }

    pub async fn run<C: Command>(&self, command: C) -> Result {
        self.engine.execute(&self.caller, command).await.map(drop)
    }

    pub async fn all<Q: Query>(&self, query: Q) -> Vec<Q::Item> {
        self.engine
            .list(&self.caller, query, Paging::default())
            .await
            .unwrap()
            .items
    }

    pub async fn advance(&self, period: &str) -> Result {
        let until = Period::parse(period)
            .unwrap()
            .after(self.clock.now())
            .unwrap();
        while self.clock.0.step_towards(&self.engine, until).await? {}
        Ok(())
    }

    pub async fn tasks(&self) -> Vec<Task> {
        let mut tasks = self.all(TaskQuery::default()).await;
        tasks.retain(|task| !matches!(task.state, TaskState::Completed | TaskState::Canceled));
        tasks
    }

    async fn act(&mut self, file: &str, command: &str) -> Result<Vec<String>> {
        if !std::mem::replace(&mut self.is_deployed, true) {
            let resource = Resource {
                name: "p.bpmn".into(),
                content: file.as_bytes().into(),
            };
            self.run(Deploy::translating(
                vec![resource],
                &tabane_bpmn::translate,
            )?)
            .await?;
        }
        let (verb, rest) = split_word(command);
        let (name, argument) = split_word(rest);
        let tasks = self.tasks().await;
        let task = || {
            tasks
                .iter()
                .find(|it| it.activity.as_deref() == Some(name))
                .expect(command)
        };
        let instance = self.cursors.keys().min().copied().unwrap_or_default();
        match verb {
            "start" | "another" => {
                self.run(StartInstance {
                    process: "p".into(),
                    variables: variables(rest),
                    ..Default::default()
                })
                .await
            }
            "launch" => {
                self.run(StartInstance {
                    process: name.into(),
                    ..Default::default()
                })
                .await
            }
            "complete" => {
                self.run(CompleteTask {
                    task: task().id,
                    result: data(argument),
                    revision: task().batch.as_ref().map(|it| it.revision),
                    ..Default::default()
                })
                .await
            }
            "claim" => {
                self.run(ClaimTask {
                    task: task().id,
                    ..Default::default()
                })
                .await
            }
            "show" => return Ok(vec![describe(task())]),
            "message" => {
                self.run(SendMessage {
                    name: name.into(),
                    data: data(argument),
                    instance: Some(instance),
                    ..Default::default()
                })
                .await
            }
            "publish" => {
                self.run(SendMessage {
                    name: name.into(),
                    data: data(argument),
                    ..Default::default()
                })
                .await
            }
            "signal" => {
                self.run(SendSignal {
                    name: name.into(),
                    data: data(argument),
                })
                .await
            }
            "set" => {
                self.run(SetVariables {
                    instance,
                    variables: variables(rest),
                    ..Default::default()
                })
                .await
            }
            "test" => {
                self.run(TestConditions {
                    instance,
                    variables: variables(rest),
                })
                .await
            }
            "advance" => self.advance(rest).await,
            "work" | "fail" => return self.work(name, argument, verb == "fail").await,
            _ => panic!("there is no command {command}"),
        }
        .map(|()| Vec::new())
    }

    async fn work(&self, topic: &str, argument: &str, fails: bool) -> Result<Vec<String>> {
        let request = AcquireJobs {
            topic: topic.into(),
            worker: "w".into(),
            ..Default::default()
        };
        let assignment = self
            .engine
            .acquire_jobs(&self.caller, None, request)
            .await?
            .remove(0);
        let (result, fault) = match fails {
            true => (Value::Null, Some(Fault::new(argument, "sorry"))),
            false => (data(argument), None),
        };
        self.run(CompleteJob {
            job: assignment.job.id,
            worker: Some("w".into()),
            result,
            fault,
            ..Default::default()
        })
        .await?;
        Ok(vec![format!("input {}", assignment.input)])
    }

    /// For each instance that has moved: what ended, and with its own end, its variables.
    async fn news(&mut self) -> Vec<String> {
        let mut lines = Vec::new();
        for instance in self.all(InstanceQuery::default()).await {
            let after = self.cursors.get(&instance.id).cloned();
            let request = GetHistory {
                instance: instance.id,
                after,
                limit: Some(1_000),
            };
            let history = self.engine.get(&self.caller, request).await.unwrap();
            self.cursors.insert(instance.id, history.end);
            let ended = history
                .entries
                .iter()
                .filter_map(|entry| match &entry.event {
                    HistoryEvent::Activity(it)
                        if it.parent != 0 && !it.activity.ends_with("/subscription") =>
                    {
                        match it.state {
                            ActivityState::Completed => Some(it.activity.to_string()),
                            ActivityState::Canceled | ActivityState::Faulted
                                if it.started_at.is_some() =>
                            {
                                Some(format!("{} {:?}", it.activity, it.state))
                            }
                            _ => None,
                        }
                    }
                    _ => None,
                });
            lines.extend(listed(&instance.process, ended.collect()));
            if instance.state.has_ended() && !history.entries.is_empty() {
                lines.push(format!(
                    "{} {:?} with {}",
                    instance.process,
                    instance.state,
                    Value::from(instance.variables)
                ));
            }
        }
        lines
    }

    async fn waiting(&self) -> impl Iterator<Item = String> + use<> {
        let tasks = self
            .tasks()
            .await
            .into_iter()
            .map(|it| it.name.to_string())
            .collect();
        let jobs = self
            .all(JobQuery::default())
            .await
            .into_iter()
            .map(|it| it.topic.to_string())
            .collect();
        let incidents = self
            .all(IncidentQuery::default())
            .await
            .into_iter()
            .map(|it| it.message.to_string())
            .collect();
        [
            listed("tasks", tasks),
            listed("jobs", jobs),
            listed("incidents", incidents),
        ]
        .into_iter()
        .flatten()
    }
}

fn describe(task: &Task) -> String {
    let Task {
        description,
        assignee,
        candidate_users,
        candidate_groups,
        priority,
        size,
        ..
    } = task;
    let due = task.due.map(|due| due.to_string());
    format!(
        "{description:?} for {assignee:?} {candidate_users:?} {candidate_groups:?}, priority {priority}, due {due:?}, size {size}"
    )
}
