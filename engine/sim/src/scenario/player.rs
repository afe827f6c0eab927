//! Replays a scenario on an engine in memory, and says where the run differs from it.

use serde::Serialize;
use tabane_model::program::{Node, NodeKind};
use tabane_runtime::instances::InstanceQuery;
use tabane_runtime::messages::{Message, MessageState};
use tabane_runtime::repository::Deploy;
use tabane_runtime::store::key_value::{MemoryStore, Retention};
use tabane_runtime::{Error, ErrorCode, Id, Result, Shared, Text, Timestamp};

use super::coverage::Coverage;
use super::expect::list;
use super::format::{Expect, Mocks, Scenario, Step, Verb};
use super::record::Input;
use super::stage::{Stage, Zones};
use super::watch::Watch;

/// Monday 2030-01-07T09:00Z.
const START_TIME: Timestamp = Timestamp::from_millis(1_894_006_800_000);
/// How often timers and mocks may set each other off in one step.
const MOST_ROUNDS: u32 = 10_000;
const MOST_DIVERGENCES: usize = 20;

/// A step at which a run did not go as its scenario says. Ids are in backticks.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Divergence {
    /// From 1.
    pub step: usize,
    /// What the step does.
    pub action: String,
    pub differences: Vec<String>,
    /// The decisions that were taken in the step.
    pub reasons: Vec<String>,
    /// The step could not be carried out, so no later one was tried.
    pub is_fatal: bool,
    #[serde(skip)]
    pub instance: Option<Id>,
    /// In the instance's timeline: the step's first decision, or else its last moment.
    #[serde(skip)]
    pub moment: Option<usize>,
}

pub struct Player {
    pub stage: Stage,
    pub mocks: Mocks,
    /// The instances that steps have started.
    pub instances: Vec<Id>,
    /// What has been done, so that the run can be saved again.
    pub inputs: Vec<Input>,
    pub(super) watch: Watch,
    /// No step moves the clock past this.
    horizon: Timestamp,
}

fn refusal(message: String) -> Error {
    Error::new(ErrorCode::InvalidState, message)
}

impl Player {
    /// Deploys the contents of the scenario's definitions.
    pub async fn new(scenario: &Scenario, definitions: &[&[u8]], zones: Zones) -> Result<Self> {
        let store = MemoryStore::new(Retention {
            ended: usize::MAX,
            history_entries: usize::MAX,
        });
        let at = scenario.start_time.unwrap_or(START_TIME);
        let stage = Stage::open(Shared::new(store), at, zones, 1).await?;
        let mut watch = Watch::default();
        for content in definitions {
            let mut deploy = Deploy::definition(content)?;
            watch
                .coverage
                .extend(deploy.keep_all_history().into_iter().map(Coverage::new));
            stage.execute(deploy).await?;
        }
        Ok(Self {
            stage,
            mocks: scenario.mocks.clone(),
            instances: Vec::new(),
            inputs: vec![Input::of_mocks(at, scenario.mocks.clone())],
            watch,
            horizon: Timestamp::MAX,
        })
    }

    /// For each process, in the order of the definitions.
    pub fn coverage(&self) -> &[Coverage] {
        &self.watch.coverage
    }

    /// The messages that steps have sent, with their replies.
    pub fn messages(&self) -> &[Message] {
        &self.watch.sent
    }

    /// Goes through the steps for as long as they can be carried out, and not too many have diverged.
    pub async fn play(&mut self, steps: &[Step]) -> Result<Vec<Divergence>> {
        let mut divergences = Vec::new();
        let mut expected = foldhash::HashMap::default();
        for (index, step) in steps.iter().enumerate() {
            let mut found = self.check(step).await?;
            found.step = index + 1;
            expected.extend(found.instance.zip(step.expect.as_ref()));
            let is_last = found.is_fatal || divergences.len() + 1 == MOST_DIVERGENCES;
            if found.differences.is_empty() {
                continue;
            }
            divergences.push(found);
            if is_last {
                return Ok(divergences);
            }
        }
        if divergences.is_empty() {
            for instance in self.stage.all(InstanceQuery::default()).await? {
                if instance.parent.is_none() && instance.predecessor.is_none() {
                    let seen = self.watch.observe(&self.stage, instance.id).await?;
                    let differences = seen.troubles(expected.get(&instance.id).copied());
                    divergences.extend((!differences.is_empty()).then(|| Divergence {
                        step: steps.len(),
                        action: "at the end".into(),
                        differences,
                        reasons: seen.reasons,
                        is_fatal: false,
                        instance: Some(instance.id),
                        moment: seen.moment,
                    }));
                }
            }
        }
        Ok(divergences)
    }

    /// Goes through the steps until the `instance`-th has a commit of this number, which was at `time`.
    pub async fn play_until(
        &mut self,
        steps: &[Step],
        instance: usize,
        commit: u32,
        time: Timestamp,
    ) -> Result {
        self.horizon = time;
        for step in steps {
            let id = self.instances.get(instance);
            if id.is_some_and(|&id| self.watch.has_commit(id, commit)) {
                break;
            }
            self.take(step).await?;
        }
        Ok(())
    }

    /// Takes a step, and compares. It has diverged if there are differences.
    async fn check(&mut self, step: &Step) -> Result<Divergence> {
        let outcome = self.take(step).await;
        let expect = step.expect.as_ref();
        let mut found = Divergence {
            step: 0,
            action: step.describe(),
            differences: Vec::new(),
            reasons: Vec::new(),
            is_fatal: false,
            instance: self.subject(step).await?,
            moment: None,
        };
        let is_stuck = outcome
            .as_ref()
            .is_err_and(|error| error.code == ErrorCode::NotFound);
        match (outcome, expect.and_then(|expect| expect.refused.as_deref())) {
            (Ok(()), None) => {}
            (Ok(()), Some(_)) => found.differences.push("it should have been refused".into()),
            (Err(error), Some(reason)) if in_full(&error).contains(reason) => {}
            (Err(error), _) => {
                found.differences.push(in_full(&error));
                found.is_fatal = true;
            }
        }
        let Some(instance) = found.instance else {
            let is_about_one = |expect: &Expect| {
                Expect {
                    refused: None,
                    ..expect.clone()
                } != Expect::default()
            };
            if !found.is_fatal && expect.is_some_and(is_about_one) {
                found
                    .differences
                    .push("there is no instance to check".into());
            }
            return Ok(found);
        };
        let seen = self.watch.observe(&self.stage, instance).await?;
        if found.is_fatal && is_stuck {
            found.differences.push(match seen.instance.state {
                state if state.has_ended() => format!("the instance has ended as {state:?}"),
                _ => format!("the instance waits at {}", list(&seen.waiting)),
            });
        } else if let Some(expect) = expect.filter(|_| !found.is_fatal) {
            found.differences.extend(seen.differences(expect));
            // A misspelt id would never be visited, and so pass.
            let unknown = expect.not_visited.iter().filter_map(|id| self.unknown(id));
            found.differences.extend(unknown);
        }
        if !found.differences.is_empty() {
            found.differences.extend(seen.troubles(expect));
        }
        (found.reasons, found.moment) = (seen.reasons, seen.moment);
        Ok(found)
    }

    /// The instance that a step's expectation is about: the one that it names or starts, or else the first.
    pub(super) async fn subject(&self, step: &Step) -> Result<Option<Id>> {
        Ok(match step.instance {
            Some(number) => self.instances.get(number.get() as usize - 1).copied(),
            None if step.start.is_some() => self.instances.last().copied(),
            // Timers start instances too.
            None if self.instances.is_empty() => self
                .stage
                .all(InstanceQuery::default())
                .await?
                .first()
                .map(|first| first.id),
            None => self.instances.first().copied(),
        })
    }

    /// Carries a step out, and lets all happen that follows from it.
    pub(super) async fn take(&mut self, step: &Step) -> Result {
        let mut outcome = self.act(step).await;
        if outcome.is_ok() {
            let now = self.stage.now();
            let until = step
                .wait
                .as_ref()
                .map_or(Ok(now), |period| period.after(now))?;
            outcome = self.run_until(until.min(self.horizon)).await;
        }
        self.watch.catch_up(&self.stage).await?;
        outcome
    }

    async fn act(&mut self, step: &Step) -> Result {
        if !step.mocks.is_empty() {
            self.mocks.extend(step.mocks.clone());
            self.inputs
                .push(Input::of_mocks(self.stage.now(), step.mocks.clone()));
        }
        let origin = step.instance.map(|number| {
            let started = self.instances.get(number.get() as usize - 1).copied();
            started.ok_or_else(|| refusal(format!("no step has started an instance {number}")))
        });
        let origin = origin.transpose()?;
        let Some((verb, name)) = step.action() else {
            return Ok(());
        };
        let found = self.stage.work_for(step, origin).await?;
        let mut work = found.get(step.nth.map_or(0, |nth| nth.get() as usize - 1));
        match verb {
            Verb::Start | Verb::Signal => {}
            // A message with keys has to find its own way.
            Verb::Send if origin.is_none() => work = work.filter(|listener| !listener.has_keys),
            _ if work.is_some() => {}
            _ => {
                return Err(Error::new(
                    ErrorCode::NotFound,
                    self.why_not(verb, name, found.len()),
                ));
            }
        }
        let mut input = self.stage.describe(step, work).await?;
        let performed = self
            .stage
            .perform(step, work)
            .await
            .map_err(|error| match error.code {
                ErrorCode::NotFound if step.caller().is_some() && work.is_some() => {
                    refusal(format!("`{name}` is for someone else to do"))
                }
                _ => error,
            })?;
        input.note(&performed);
        self.instances.extend(performed.started);
        self.watch.sent.extend(
            performed
                .sent
                .filter(|sent| sent.state != MessageState::Delivered),
        );
        self.inputs.push(input);
        Ok(())
    }

    fn why_not(&self, verb: Verb, name: &Text, count: usize) -> String {
        let lacking = match verb {
            _ if count > 0 => return format!("`{name}` has only {count} to choose from"),
            Verb::Send => return format!("nothing listens for the message `{name}`"),
            Verb::Set | Verb::Terminate => return format!("no instance of `{name}` is running"),
            Verb::Retry | Verb::Skip => "incident",
            Verb::TakeOut => "batch",
            Verb::Claim => "open task",
            Verb::Fail => "open job",
            _ => "open task or job",
        };
        self.unknown(name)
            .unwrap_or_else(|| format!("`{name}` has no {lacking}"))
    }

    fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.coverage()
            .iter()
            .flat_map(|coverage| &coverage.program.nodes)
    }

    fn unknown(&self, id: &str) -> Option<String> {
        let ids = || self.nodes().map(|node| &*node.id);
        ids()
            .all(|known| known != id)
            .then(|| match tabane_expr::closest(id, ids()) {
                Some(likely) => format!("there is no activity `{id}`; is `{likely}` meant?"),
                None => format!("there is no activity `{id}`"),
            })
    }

    /// The topics that have mocks, though no activity can call them.
    pub fn idle_mocks(&self) -> Vec<Text> {
        let calls = |node: &Node, topic: &str| match &node.kind {
            NodeKind::Invoke(invoke) => invoke
                .topic
                .expression
                .constant()
                .is_none_or(|own| *own.to_text() == *topic),
            NodeKind::Function(function) => *function.function == *topic,
            _ => false,
        };
        let answers = |key: &str, node: &Node| {
            let is_own = |(topic, id): (&str, &str)| *node.id == *id && calls(node, topic);
            calls(node, key) || key.rsplit_once('@').is_some_and(is_own)
        };
        let keys = self.mocks.keys();
        keys.filter(|key| !self.nodes().any(|node| answers(key, node)))
            .cloned()
            .collect()
    }

    async fn run_until(&self, until: Timestamp) -> Result {
        for _ in 0..MOST_ROUNDS {
            if !self.stage.work(&self.mocks).await? {
                let due = self.stage.next_due().await?.filter(|due| *due <= until);
                self.stage.jump_to(due.unwrap_or(until));
                if due.is_none() {
                    return Ok(());
                }
            }
        }
        Err(refusal(format!(
            "timers and mocks set each other off {MOST_ROUNDS} times in this step, so the process may be in an endless loop"
        )))
    }
}

/// With what is wrong with each field of a form.
fn in_full(error: &Error) -> String {
    let fields = error
        .fields
        .iter()
        .filter(|problem| !error.message.contains(&problem.message));
    fields.fold(error.message.clone(), |text, problem| {
        format!("{text}; {}: {}", problem.field, problem.message)
    })
}
