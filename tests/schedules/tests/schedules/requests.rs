//! What people, workers and operators ask. They often act on what they saw some time ago.

use std::rc::Rc;

use fastrand::Rng;
use futures_util::future::LocalBoxFuture;
use tabane_runtime::batches::{Piece, TakeOut};
use tabane_runtime::incidents::{RetryIncident, SkipActivity};
use tabane_runtime::instances::{StartInstance, SuspendInstance, TerminateInstance};
use tabane_runtime::jobs::{AcquireJobs, CompleteJob, FailJob};
use tabane_runtime::messages::SendMessage;
use tabane_runtime::migration::Migrate;
use tabane_runtime::signals::SendSignal;
use tabane_runtime::store::{Key, Record};
use tabane_runtime::tasks::{ClaimTask, CompleteTask};
use tabane_runtime::waits::{FireTimer, WaitKind};
use tabane_runtime::{Caller, Command, Engine, Fault, Id, Map, Result, Text, Value, WorkId};

use crate::ledger::{Promise, Token};
use crate::processes::{PROCESS, TOPICS};

/// A task or a job, as it was at some time.
#[derive(Clone)]
pub struct Work {
    pub id: WorkId,
    pub is_task: bool,
    members: Vec<WorkId>,
    revision: Option<u32>,
    worker: Option<Text>,
}

/// All that has ever been stored, in the order of its writing.
#[derive(Default)]
pub struct Seen {
    pub open: Vec<Work>,
    pub past: Vec<Work>,
    instances: Vec<Id>,
    timers: Vec<WorkId>,
    incidents: Vec<WorkId>,
}

impl Seen {
    pub fn note(&mut self, key: &Key, record: Option<&Record>) {
        if let &(Key::Task(id) | Key::Job(id)) = key {
            self.past.extend(self.open.extract_if(.., |it| it.id == id));
        }
        let work = |id, piece: &Piece, is_task, worker| Work {
            id,
            is_task,
            members: piece.members.iter().map(|it| it.id()).collect(),
            revision: piece.batch.as_ref().map(|it| it.revision),
            worker,
        };
        match record {
            Some(Record::Task(it)) if it.ended_at.is_none() => {
                self.open.push(work(it.id, &it.piece, true, None))
            }
            Some(Record::Job(it)) => {
                self.incidents.extend((it.failures > 0).then_some(it.id));
                self.open
                    .push(work(it.id, &it.piece, false, it.worker.clone()));
            }
            Some(Record::Instance(it)) if it.ended_at.is_none() => self.instances.push(it.id),
            Some(Record::Wait(it)) => match it.kind {
                WaitKind::Timer { .. } => self.timers.push(it.id),
                WaitKind::Incident { .. } => self.incidents.push(it.id),
                _ => {}
            },
            _ => {}
        }
    }
}

type Attempt = LocalBoxFuture<'static, Result<Promise>>;

/// It can be sent any number of times, to any engine.
#[derive(Clone)]
pub struct Request {
    pub token: Token,
    /// What it is counted as, once it has been acknowledged.
    pub kind: &'static str,
    pub send: Rc<dyn Fn(Engine) -> Attempt>,
}

impl Request {
    fn promising<C: Command + Clone>(
        (token, is_keyed): (Token, bool),
        kind: &'static str,
        command: C,
        promise: impl Fn(C::Output) -> Promise + Clone + 'static,
    ) -> Self {
        let send = move |engine: Engine| -> Attempt {
            let (command, promise) = (command.clone(), promise.clone());
            Box::pin(async move {
                let (caller, key) = (Caller::default(), is_keyed.then(|| token.to_string()));
                engine
                    .execute_once(&caller, key.as_deref(), command)
                    .await
                    .map(promise)
            })
        };
        Self {
            token,
            kind,
            send: Rc::new(send),
        }
    }

    pub fn of<C: Command + Clone>(token: Token, kind: &'static str, command: C) -> Self {
        Self::promising((token, false), kind, command, |_| Promise::Nothing)
    }

    pub fn tick(token: Token) -> Self {
        let send = |engine: Engine| -> Attempt {
            Box::pin(async move { engine.tick().await.map(|_| Promise::Nothing) })
        };
        Self {
            token,
            kind: "ticks",
            send: Rc::new(send),
        }
    }

    fn acquire(token: Token) -> Self {
        let send = |engine: Engine| -> Attempt {
            Box::pin(async move {
                let request = AcquireJobs {
                    topic: TOPICS[1].into(),
                    worker: "w".into(),
                    ..AcquireJobs::default()
                };
                let jobs = engine.acquire_jobs(&Caller::default(), None, request).await;
                jobs.map(|_| Promise::Nothing)
            })
        };
        Self {
            token,
            kind: "acquisitions",
            send: Rc::new(send),
        }
    }

    pub fn start(token: Token, random: &mut Rng) -> Self {
        let command = StartInstance {
            process: PROCESS.into(),
            version: Some(1 + u32::from(random.u8(..4) == 0)),
            variables: Map::from_iter([("lot".into(), Value::Int((random.u8(..4) == 0).into()))]),
            business_key: Some(token.to_string().into()),
        };
        Self::promising((token, true), "starts", command, |it| {
            Promise::Started(it.id)
        })
    }

    pub fn complete(token: Token, work: &Work, random: &mut Rng) -> Self {
        let fault = (random.u8(..12) == 0).then(|| Fault::new("f0", "declined"));
        let (result, members) = match fault {
            None => (data(token), work.members.clone()),
            Some(_) => (Value::Null, Vec::new()),
        };
        let kind = if members.len() > 1 {
            "completed batches"
        } else {
            "completions"
        };
        let (
            name,
            Work {
                id,
                revision,
                worker,
                ..
            },
        ) = ((token, random.bool()), work.clone());
        if work.is_task {
            let command = CompleteTask {
                task: id,
                result,
                fault,
                revision,
                ..CompleteTask::default()
            };
            return Self::promising(name, kind, command, move |_| {
                Promise::Completed(members.clone())
            });
        }
        let command = CompleteJob {
            job: id,
            worker,
            result,
            fault,
            revision,
            ..CompleteJob::default()
        };
        Self::promising(name, kind, command, move |_| {
            Promise::Completed(members.clone())
        })
    }

    fn message(token: Token, instance: Id, random: &mut Rng) -> Self {
        let command = SendMessage {
            name: format!("m{}", random.u8(..2)).into(),
            data: data(token),
            instance: Some(instance),
            message_id: Some(token.to_string().into()),
            ..SendMessage::default()
        };
        Self::promising((token, false), "messages", command, |it| {
            Promise::Sent(it.into())
        })
    }

    /// Nothing, if there has not yet been what the chosen request needs.
    pub fn random(token: Token, seen: &Seen, random: &mut Rng) -> Option<Self> {
        let instance = lately(&seen.instances, random).copied();
        let work = match random.u8(..6) {
            0 => lately(&seen.past, random),
            _ => random.choice(&seen.open),
        };
        let (task, job) = (work.filter(|it| it.is_task), work.filter(|it| !it.is_task));
        Some(match random.u8(..48) {
            0..4 => Self::start(token, random),
            4..22 => Self::complete(token, work?, random),
            22..27 => Self::message(token, instance?, random),
            27..33 => Self::tick(token),
            33 | 34 => Self::acquire(token),
            35 => Self::of(
                token,
                "claims",
                ClaimTask {
                    task: task?.id,
                    user: Some("kim".into()),
                    revision: None,
                },
            ),
            36 | 37 => {
                let (Work { id, worker, .. }, permanent) = (job?.clone(), random.bool());
                Self::of(
                    token,
                    "failed jobs",
                    FailJob {
                        job: id,
                        worker,
                        message: "down".into(),
                        retry_after: None,
                        permanent,
                    },
                )
            }
            38 => Self::of(
                token,
                "retries",
                RetryIncident {
                    incident: *lately(&seen.incidents, random)?,
                },
            ),
            39 => Self::of(
                token,
                "skips",
                SkipActivity {
                    activity: *random.choice(&work?.members)?,
                },
            ),
            40 => Self::of(
                token,
                "terminations",
                TerminateInstance {
                    instance: instance?,
                    reason: None,
                },
            ),
            41 | 42 => Self::of(
                token,
                "suspensions",
                SuspendInstance {
                    instance: instance?,
                    suspended: random.bool(),
                },
            ),
            43 => Self::of(
                token,
                "migrations",
                Migrate {
                    instances: vec![instance?],
                    version: Some(random.u32(1..=2)),
                    ..Migrate::default()
                },
            ),
            44 | 45 => Self::of(
                token,
                "signals",
                SendSignal {
                    name: format!("s{}", random.u8(..2)).into(),
                    data: Value::Null,
                },
            ),
            46 => Self::of(
                token,
                "fired timers",
                FireTimer {
                    timer: *lately(&seen.timers, random)?,
                },
            ),
            _ => Self::of(
                token,
                "members taken out",
                TakeOut {
                    from: work?.id,
                    member: *random.choice(&work?.members)?,
                },
            ),
        })
    }
}

fn data(token: Token) -> Value {
    Map::from_iter([("token".into(), Value::Int(token as i64))]).into()
}

fn lately<'a, T>(items: &'a [T], random: &mut Rng) -> Option<&'a T> {
    random.choice(&items[items.len().saturating_sub(6)..])
}
