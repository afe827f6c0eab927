//! An engine with a virtual clock, and what each step of a scenario asks of it.

use tabane_expr::TimeZones;
use tabane_runtime::batches::TakeOut;
use tabane_runtime::incidents::{RetryIncident, SkipActivity};
use tabane_runtime::instances::{
    GetActivities, GetInstance, Instance, SetVariables, StartInstance, TerminateInstance,
};
use tabane_runtime::jobs::{CompleteJob, FailJob};
use tabane_runtime::messages::{Message, SendMessage};
use tabane_runtime::signals::SendSignal;
use tabane_runtime::tasks::{ClaimTask, CompleteTask};
use tabane_runtime::{
    Caller, Command, Engine, Environment, Error, ErrorCode, Id, Lookup, Options, Paging, Period,
    Query, Result, Shared, Store, Text, Timestamp, VirtualClock,
};

use super::format::{Step, Verb};
use super::work::Work;

/// Few enough actions between two pauses that a page stays responsive.
const BUDGET: u32 = 1_000;
const RUNAWAY_ACTIONS: u64 = 200_000;
const PAGE: u32 = 1_000;
/// Whoever does a step that names no user.
const SOMEONE: &str = "you";

pub type Zones = &'static (dyn TimeZones + Sync);

struct Host {
    clock: VirtualClock,
    zones: Zones,
    seed: u64,
}

impl Environment for Host {
    fn now(&self) -> Timestamp {
        self.clock.now()
    }

    fn random(&self) -> u64 {
        self.seed
    }

    fn zones(&self) -> &dyn TimeZones {
        self.zones
    }
}

/// A handle. Clones share the engine and the clock.
#[derive(Clone)]
pub struct Stage {
    pub engine: Engine,
    /// An administrator, who may play every role.
    pub caller: Caller,
    host: Shared<Host>,
}

/// What came of a step.
#[derive(Default)]
pub struct Performed {
    pub started: Option<Id>,
    pub sent: Option<Message>,
}

impl Step {
    /// The caller that it names, if it names one.
    pub fn caller(&self) -> Option<Caller> {
        let user = self.user.as_deref();
        let groups: Vec<&str> = self.groups.iter().map(|group| &**group).collect();
        (user.is_some() || !groups.is_empty())
            .then(|| Caller::user("", user.unwrap_or(SOMEONE), &groups))
    }
}

impl Stage {
    /// Engines that share a store need different seeds.
    pub async fn open(
        store: Shared<dyn Store>,
        now: Timestamp,
        zones: Zones,
        seed: u64,
    ) -> Result<Self> {
        let clock = VirtualClock::new(now);
        let host = Shared::new(Host { clock, zones, seed });
        let options = Options {
            budget: BUDGET,
            runaway_actions: RUNAWAY_ACTIONS,
            ..Options::default()
        };
        Ok(Self {
            engine: Engine::open(store, host.clone(), options).await?,
            caller: Caller {
                user: Some(SOMEONE.into()),
                ..Caller::default()
            },
            host,
        })
    }

    pub fn now(&self) -> Timestamp {
        self.host.now()
    }

    /// Moves the clock forwards, and runs nothing.
    pub fn jump_to(&self, time: Timestamp) {
        self.host.clock.jump_to(time);
    }

    pub async fn execute<C: Command>(&self, command: C) -> Result<C::Output> {
        self.engine.execute(&self.caller, command).await
    }

    pub async fn get<L: Lookup>(&self, lookup: L) -> Result<L::Output> {
        self.engine.get(&self.caller, lookup).await
    }

    pub async fn instance(&self, instance: Id) -> Result<Instance> {
        self.get(GetInstance { instance }).await
    }

    /// Every page of a list.
    pub(super) async fn all<Q: Query + Clone>(&self, query: Q) -> Result<Vec<Q::Item>> {
        let (mut items, mut after) = (Vec::new(), None);
        loop {
            let paging = Paging {
                limit: Some(PAGE),
                after,
                ..Paging::default()
            };
            let page = self
                .engine
                .list(&self.caller, query.clone(), paging)
                .await?;
            items.extend(page.items);
            after = page.next;
            if after.is_none() {
                return Ok(items);
            }
        }
    }

    /// Carries out a step's verb, on one of the pieces of work that [`Self::work_for`] found.
    pub async fn perform(&self, step: &Step, work: Option<&Work>) -> Result<Performed> {
        let Some((verb, name)) = step.action() else {
            return Ok(Performed::default());
        };
        let (engine, data) = (&self.engine, step.data.clone());
        let caller = &step.caller().unwrap_or_else(|| self.caller.clone());
        match (verb, work) {
            (Verb::Start, _) if step.message.is_none() => {
                let start = StartInstance {
                    process: name.clone(),
                    version: None,
                    variables: data.as_map().cloned().unwrap_or_default(),
                    business_key: step.business_key.clone(),
                };
                return Ok(Performed {
                    started: Some(engine.execute(caller, start).await?.id),
                    sent: None,
                });
            }
            (Verb::Start | Verb::Send, _) => return self.send(step, name, work).await,
            (Verb::Signal, _) => {
                let name = name.clone();
                self.execute(SendSignal { name, data }).await?;
            }
            (_, None) => {
                return Err(Error::new(
                    ErrorCode::NotFound,
                    format!("nothing waits at `{name}`"),
                ));
            }
            (Verb::Complete, Some(work)) if work.is_task => {
                let complete = CompleteTask {
                    task: work.id,
                    result: data,
                    fault: step.fault.clone(),
                    revision: work.revision,
                    ..CompleteTask::default()
                };
                engine.execute(caller, complete).await?;
            }
            (Verb::Complete, Some(work)) => {
                let complete = CompleteJob {
                    job: work.id,
                    result: data,
                    fault: step.fault.clone(),
                    revision: work.revision,
                    ..CompleteJob::default()
                };
                engine.execute(caller, complete).await?;
            }
            (Verb::Claim, Some(work)) => {
                let claim = ClaimTask {
                    task: work.id,
                    user: work.assignee.clone().filter(|_| step.caller().is_none()),
                    revision: work.revision,
                };
                engine.execute(caller, claim).await?;
            }
            (Verb::TakeOut, Some(work)) => {
                let (from, member) = (work.piece, work.id);
                self.execute(TakeOut { from, member }).await?;
            }
            (Verb::Fail, Some(work)) => {
                let fail = FailJob {
                    job: work.id,
                    message: step.error.clone().unwrap_or_default(),
                    permanent: step.permanent,
                    ..FailJob::default()
                };
                self.execute(fail).await?;
            }
            (Verb::Retry | Verb::Skip, Some(work)) => self.repair(step, name, work).await?,
            (Verb::Set, Some(&Work { instance, .. })) => {
                let variables = data.as_map().cloned().unwrap_or_default();
                self.execute(SetVariables {
                    instance,
                    at: None,
                    variables,
                })
                .await?;
            }
            (Verb::Terminate, Some(&Work { instance, .. })) => {
                let reason = None;
                self.execute(TerminateInstance { instance, reason }).await?;
            }
        }
        Ok(Performed::default())
    }

    async fn send(&self, step: &Step, name: &Text, listener: Option<&Work>) -> Result<Performed> {
        let message = SendMessage {
            name: step.message.as_ref().unwrap_or(name).clone(),
            data: step.data.clone(),
            instance: listener.map(|listener| listener.instance),
            process: step.start.clone(),
            business_key: step.business_key.clone(),
            time_to_live: Some(Period::from_millis(0)),
            ..SendMessage::default()
        };
        let sent = self.execute(message).await?;
        Ok(Performed {
            started: sent.instance.filter(|_| sent.started),
            sent: Some(sent),
        })
    }

    async fn repair(&self, step: &Step, activity: &Text, work: &Work) -> Result {
        let instance = work.instance;
        if let Some(variables) = step.data.as_map().cloned() {
            // A batch's incident is no activity of this instance, but its member is.
            let live = self.get(GetActivities { instance }).await?.activities;
            let stopped = live
                .iter()
                .filter(|live| live.activity.activity == *activity);
            let at = stopped
                .max_by_key(|live| live.id == work.id)
                .map(|live| live.id);
            self.execute(SetVariables {
                instance,
                at,
                variables,
            })
            .await?;
        }
        if step.skip.is_some() {
            self.execute(SkipActivity { activity: work.id }).await
        } else {
            self.execute(RetryIncident { incident: work.id }).await
        }
    }
}
