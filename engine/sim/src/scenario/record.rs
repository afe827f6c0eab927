//! Makes a scenario of what was done to one instance, on a stage that many share.

use std::num::NonZeroU32;
use std::sync::Arc;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use tabane_runtime::instances::Instance;
use tabane_runtime::repository::GetSource;
use tabane_runtime::{Id, InstanceState, Period, Result, Text, Timestamp};

use super::format::{Mocks, Scenario, Step, Verb};
use super::player::Player;
use super::stage::{Performed, Stage, Zones};
use super::work::Work;

/// A step that was performed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Input {
    pub at: Timestamp,
    /// The origins of the instances that it was done to, the one that was meant first. Signals and mocks,
    /// which are for everyone, have none.
    pub instances: Vec<Id>,
    pub step: Step,
}

impl Input {
    pub fn of_mocks(at: Timestamp, mocks: Mocks) -> Self {
        Self {
            at,
            instances: Vec::new(),
            step: Step {
                mocks,
                ..Step::default()
            },
        }
    }

    /// Adds what was not known before the step.
    pub fn note(&mut self, performed: &Performed) {
        if self.instances.is_empty() {
            let receiver = performed.sent.as_ref().and_then(|sent| sent.instance);
            self.instances.extend(performed.started.or(receiver));
        }
    }
}

impl Stage {
    /// A step that is about to be performed, in terms that another run can follow.
    pub async fn describe(&self, step: &Step, work: Option<&Work>) -> Result<Input> {
        let mut input = Input::of_mocks(self.now(), Mocks::new());
        input.step = Step {
            instance: None,
            nth: None,
            expect: None,
            ..step.clone()
        };
        let Some(work) = work else {
            return Ok(input);
        };
        let origin = self.origin(work.instance).await?;
        input.instances.push(origin);
        if step.send.is_none() {
            let others = self.work_for(step, Some(origin)).await?;
            let index = others.iter().position(|other| other.id == work.id);
            input.step.nth = index.filter(|index| *index > 0).and_then(ordinal);
        }
        if work.revision.is_some() {
            input.instances.extend(self.origins_of_members(work).await?);
        }
        Ok(input)
    }

    async fn origins_of_members(&self, batch: &Work) -> Result<Vec<Id>> {
        let mut origins = Vec::new();
        for member in self.members(batch).await? {
            origins.push(self.origin(member.instance).await?);
        }
        Ok(origins)
    }

    /// An instance's origin, and those of all that share or shared a batch with it, each with its family.
    async fn party(&self, inputs: &[Input], instance: Id) -> Result<Vec<Vec<Instance>>> {
        let (mut pending, mut party) = (vec![instance], Vec::<Vec<Instance>>::new());
        while let Some(id) = pending.pop() {
            let origin = self.origin(id).await?;
            if party.iter().any(|family| family[0].id == origin) {
                continue;
            }
            let family = self.family(origin).await?;
            for member in &family {
                pending.extend(member.carrier.iter().chain(&member.cargo));
                for piece in self.pieces(member.id, None).await? {
                    if piece.revision.is_some() {
                        pending.extend(self.origins_of_members(&piece).await?);
                    }
                }
            }
            let shared = inputs
                .iter()
                .filter(|input| input.instances.len() > 1 && input.instances.contains(&origin));
            pending.extend(shared.flat_map(|input| &input.instances));
            party.push(family);
        }
        Ok(party)
    }
}

pub(super) fn ordinal(index: usize) -> Option<NonZeroU32> {
    NonZeroU32::new(index as u32 + 1)
}

/// A scenario that expects what happened.
pub struct Recording {
    pub scenario: Scenario,
    /// The contents of its definitions, with their processes.
    pub definitions: Vec<(Text, Arc<[u8]>)>,
    /// The place of the instance's origin among those that it starts, from 0.
    pub instance: usize,
    /// Why it may not end as the instance did, if it does not.
    pub caveat: Option<String>,
}

/// `inputs` are all that were performed on the stage, oldest first.
pub async fn record(
    stage: &Stage,
    inputs: &[Input],
    instance: Id,
    zones: Zones,
) -> Result<Recording> {
    let (party, origin) = (
        stage.party(inputs, instance).await?,
        stage.origin(instance).await?,
    );
    let mut definitions = Vec::<(Text, Arc<[u8]>)>::new();
    for Instance {
        process,
        definition,
        ..
    } in party.iter().flatten()
    {
        if definitions.iter().all(|(known, _)| known != process) {
            let source = stage
                .get(GetSource {
                    definition: *definition,
                })
                .await?;
            definitions.push((process.clone(), source));
        }
    }
    let (scenario, started) = script(&party, inputs, stage.now());
    let index = started.iter().position(|id| *id == origin);
    let real = stage.instance(origin).await?;
    Recording::of(scenario, definitions, index, &real, zones).await
}

/// What a replay must come to. Variables are compared as JSON, in which a server has sent them.
fn outcome(instance: &Instance) -> (InstanceState, u32, Option<serde_json::Value>) {
    let variables = serde_json::to_value(&instance.variables).ok();
    (instance.state, instance.incidents, variables)
}

impl Recording {
    /// Plays the steps to learn what to expect of each. The instance that they start at `index` should end as `real` did.
    pub(super) async fn of(
        mut scenario: Scenario,
        definitions: Vec<(Text, Arc<[u8]>)>,
        index: Option<usize>,
        real: &Instance,
        zones: Zones,
    ) -> Result<Self> {
        scenario.definitions = definitions
            .iter()
            .map(|(process, _)| format!("{process}.tabane.json"))
            .collect();
        let contents: Vec<&[u8]> = definitions.iter().map(|(_, source)| &**source).collect();
        let mut player = Player::new(&scenario, &contents, zones).await?;
        let idle = player.idle_mocks();
        scenario
            .mocks
            .retain(|topic, mock| mock.is_some() && !idle.contains(topic));
        let mut caveat = player
            .expect_what_happens(&mut scenario.steps)
            .await
            .err()
            .map(|error| error.message.clone());
        if let Some(&replayed) = index
            .and_then(|index| player.instances.get(index))
            .filter(|_| caveat.is_none())
            && outcome(real) != outcome(&player.stage.instance(replayed).await?)
        {
            caveat = Some(
                "its steps alone lead elsewhere; another instance may have had a part in it".into(),
            );
        }
        Ok(Self {
            scenario,
            definitions,
            instance: index.unwrap_or_default(),
            caveat,
        })
    }
}

/// The step that lets the time pass, if any has to.
pub(super) fn wait_until(clock: &mut Timestamp, until: Timestamp) -> Option<Step> {
    let millis = until.millis() - std::mem::replace(clock, until).millis();
    (millis > 0).then(|| Step {
        wait: Some(Period::from_millis(millis)),
        ..Step::default()
    })
}

/// The inputs that concern a party, with the waits between them, and the instances that they start.
fn script(party: &[Vec<Instance>], inputs: &[Input], now: Timestamp) -> (Scenario, Vec<Id>) {
    let origins = || party.iter().map(|family| &family[0]);
    let first = origins()
        .map(|origin| origin.started_at)
        .min()
        .unwrap_or(now);
    let last = party
        .iter()
        .flatten()
        .map(|member| member.ended_at.unwrap_or(now))
        .max()
        .unwrap_or(now);
    let mut scenario = Scenario {
        start_time: Some(first),
        ..Scenario::default()
    };
    // A timer or another process started these, and a plain start is the nearest that a step can do.
    let unrecorded: Vec<Input> = origins()
        .filter(|origin| {
            inputs
                .iter()
                .all(|input| input.step.start.is_none() || input.instances != [origin.id])
        })
        .map(|origin| Input {
            at: origin.started_at,
            instances: vec![origin.id],
            step: Step {
                start: Some(origin.process.clone()),
                ..Step::default()
            },
        })
        .collect();
    let (mut started, mut clock, mut unrecorded) =
        (Vec::new(), first, unrecorded.iter().peekable());
    let mut inputs = inputs
        .iter()
        .take_while(|input| input.at <= last)
        .peekable();
    while let Some(input) = {
        let next = inputs.peek().map(|input| input.at);
        unrecorded
            .next_if(|start| next.is_none_or(|next| start.at <= next))
            .or_else(|| inputs.next())
    } {
        let (mut step, meant) = (input.step.clone(), input.instances.first());
        if meant.is_some_and(|id| origins().all(|origin| origin.id != *id)) {
            continue;
        }
        if let (Some((Verb::Start, _)), Some(id)) = (step.action(), meant) {
            started.push(*id);
        } else if started.is_empty() {
            scenario.mocks.extend(step.mocks);
            continue;
        } else if party.len() > 1 {
            step.instance = started
                .iter()
                .position(|id| Some(id) == meant)
                .and_then(ordinal);
        }
        scenario.steps.extend(wait_until(&mut clock, input.at));
        scenario.steps.push(step);
    }
    scenario.steps.extend(wait_until(&mut clock, last));
    (scenario, started)
}

impl Player {
    /// Takes the steps, and writes into each what came of it. Those from the first that fails on are dropped.
    async fn expect_what_happens(&mut self, steps: &mut Vec<Step>) -> Result {
        let mut earlier = HashMap::default();
        for index in 0..steps.len() {
            if let Err(error) = self.take(&steps[index]).await {
                steps.truncate(index.max(1));
                return Err(error);
            }
            if let Some(instance) = self.subject(&steps[index]).await? {
                let seen = self.watch.observe(&self.stage, instance).await?;
                steps[index].expect = Some(seen.to_expect(earlier.get(&instance)));
                earlier.insert(instance, seen);
            }
        }
        // One step of a batch moves several instances, and expects something only of one.
        for (index, instance) in self
            .instances
            .iter()
            .enumerate()
            .filter(|_| self.instances.len() > 1)
        {
            let seen = self.watch.observe(&self.stage, *instance).await?;
            steps.push(Step {
                instance: ordinal(index),
                expect: Some(super::Expect {
                    path: None,
                    ..seen.to_expect(earlier.get(instance))
                }),
                ..Step::default()
            });
        }
        Ok(())
    }
}
