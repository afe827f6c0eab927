//! Jobs: work for services, handed out under a lease, at least once.
//!
//! ```text
//! Ready ─acquired─▶ Leased ─completed─▶ gone
//!   ▲                 │ failed, or timed out ─▶ Retrying ─after its pause─▶ Ready
//!   └──lease lapsed───┤ attempts used up ─────▶ Failed, an incident
//! ```

mod commands;
mod leasing;
mod overrides;
mod own;

pub use commands::{
    AcquireJobs, CompleteJob, CompleteJobs, ExtendLease, FailJob, GetJob, JobQuery, LeaseJobs,
    ReleaseJob,
};
pub use overrides::{FailJobWithRetries, FaultJobWithVariables};
pub(crate) use own::OwnJobs;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tabane_expr::{Text, Timestamp, Value};
use tabane_kernel::Handle;
use tabane_model::program::{JobPolicy, NodeId, NodeKind};

use crate::batches::{Arrival, Arrived, Batch, MemberView, Piece};
use crate::environment::Notice;
use crate::error::{Error, Result};
use crate::history::{Entry, InstanceAction, JobNote, MessageFlag};
use crate::ids::{Id, WorkId};
use crate::instances::Stepped;
use crate::store::{Key, Stage};
use crate::transaction::Transaction;

/// A job whose workers vanish this often is probably what kills them.
const MAX_LAPSES: u32 = 10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JobRecord {
    pub id: WorkId,
    pub tenant: Text,
    pub topic: Text,
    pub piece: Piece,
    pub created_at: Timestamp,
    pub status: JobStatus,
    /// Its instance is suspended.
    pub suspended: bool,
    /// The worker that holds it, or held it last.
    pub worker: Option<Text>,
    pub failures: u32,
    /// How many failures make it an incident.
    pub attempts: u32,
    /// How often a lease ran out before the attempt's time was up.
    pub lapses: u32,
    pub last_error: Option<Text>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum JobStatus {
    Ready,
    Leased {
        until: Timestamp,
        /// When the attempt times out. No lease goes beyond it.
        deadline: Timestamp,
    },
    Retrying {
        at: Timestamp,
    },
    Failed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum JobState {
    Ready,
    /// A batch that waits for more members.
    Held,
    Suspended,
    Leased,
    /// Waiting out the pause after a failure.
    Retrying,
    /// Its attempts are used up, and it is an incident.
    Failed,
}

impl JobState {
    pub fn label(self) -> &'static str {
        match self {
            Self::Ready => "ready",
            Self::Held => "held",
            Self::Suspended => "suspended",
            Self::Leased => "leased",
            Self::Retrying => "retrying",
            Self::Failed => "failed",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Job {
    pub id: WorkId,
    pub tenant: Text,
    pub topic: Text,
    pub process: Text,
    pub definition: Id,
    pub activity: Text,
    /// A batch has none. Its members have theirs.
    pub instance: Option<Id>,
    pub business_key: Option<Text>,
    /// How many cases it serves.
    pub size: u32,
    pub batch: Option<Batch>,
    pub state: JobState,
    /// The number of the current or next attempt, from 1.
    pub attempt: u32,
    /// How many it has in all.
    pub attempts: u32,
    pub worker: Option<Text>,
    /// When its lease ends, or its pause.
    pub until: Option<Timestamp>,
    pub last_error: Option<Text>,
    pub created_at: Timestamp,
}

/// A job with all that its worker needs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Assignment {
    pub job: Job,
    /// The same for every attempt, and for no other job of any store.
    pub idempotency_key: String,
    /// The activity's `input`, or else its variables. For a batch, a list with each member's.
    pub input: Value,
    /// The cases of a batch, or of a job whose instance carries merged ones.
    pub members: Vec<MemberView>,
}

impl JobRecord {
    /// A store that is restored from a backup gives out ids again, so the time tells its new jobs from the lost ones.
    fn idempotency_key(&self, origin: u64) -> String {
        self.id
            .with_prefix(origin.wrapping_add_signed(self.created_at.millis()))
    }

    pub fn shown_state(&self) -> JobState {
        match self.status {
            JobStatus::Ready if self.suspended => JobState::Suspended,
            JobStatus::Ready if self.piece.held_until().is_some() => JobState::Held,
            JobStatus::Ready => JobState::Ready,
            JobStatus::Leased { .. } => JobState::Leased,
            JobStatus::Retrying { .. } => JobState::Retrying,
            JobStatus::Failed => JobState::Failed,
        }
    }

    pub fn stage(&self) -> Stage {
        match self.shown_state() {
            JobState::Ready => Stage::Open,
            JobState::Failed => Stage::Failed,
            _ => Stage::Resting,
        }
    }

    pub fn due(&self) -> Option<Timestamp> {
        match self.status {
            JobStatus::Leased { until: due, .. } | JobStatus::Retrying { at: due } => Some(due),
            JobStatus::Ready | JobStatus::Failed => self.piece.held_until(),
        }
    }

    fn is_leased_by(&self, worker: &Text) -> bool {
        matches!(self.status, JobStatus::Leased { .. }) && self.worker.as_ref() == Some(worker)
    }

    fn show(&self) -> Result<Job> {
        let (place, single) = (self.piece.place()?, self.piece.single());
        Ok(Job {
            id: self.id,
            tenant: self.tenant.clone(),
            topic: self.topic.clone(),
            process: place.process.clone(),
            definition: place.definition,
            activity: place.activity.clone(),
            instance: single.map(|member| member.instance),
            business_key: single.and_then(|member| member.business_key.clone()),
            size: self.piece.size(),
            batch: self.piece.show_batch(),
            state: self.shown_state(),
            attempt: self.failures + u32::from(self.status != JobStatus::Failed),
            attempts: self.attempts,
            worker: self.worker.clone(),
            until: self.due(),
            last_error: self.last_error.clone(),
            created_at: self.created_at,
        })
    }
}

/// How long a job pauses after this many failed attempts, in milliseconds.
pub fn retry_pause(policy: &JobPolicy, failures: u32) -> i64 {
    let growth = policy
        .factor
        .powi(i32::try_from(failures - 1).unwrap_or(i32::MAX));
    ((policy.delay_millis as f64 * growth) as i64).min(policy.max_delay_millis)
}

pub fn policy_of(kind: &NodeKind) -> JobPolicy {
    match kind {
        NodeKind::Invoke(invoke) => invoke.policy,
        _ => JobPolicy::default(),
    }
}

impl Transaction<'_> {
    fn job(&mut self, id: WorkId) -> Result<Arc<JobRecord>> {
        self.get(&Key::Job(id))
            .ok_or_else(|| Error::not_found("job", &id))
    }

    fn edit_job(&mut self, id: WorkId) -> Result<&mut JobRecord> {
        self.edit(&Key::Job(id))
            .ok_or_else(|| Error::not_found("job", &id))
    }

    fn policy(&mut self, id: WorkId) -> Result<JobPolicy> {
        let (definition, node) = self
            .job(id)?
            .piece
            .place()
            .map(|place| (place.definition, place.node))?;
        Ok(policy_of(&self.definition(definition)?.program[node].kind))
    }

    pub(crate) fn open_job(
        &mut self,
        stepped: &Stepped,
        handle: Handle,
        node: NodeId,
        topic: Text,
        input: Option<Value>,
        batch_key: Option<Text>,
    ) -> Result {
        let activity = &stepped.definition.program[node];
        let batching = if let NodeKind::Invoke(invoke) = &activity.kind {
            invoke.batch.as_ref().zip(batch_key)
        } else {
            None
        };
        let arrived = self.arrive(Arrival {
            stepped,
            handle,
            node,
            input,
            batching,
            audience: &|| topic.clone(),
            key_of: Key::Job,
        })?;
        let (Arrived::New(id, _) | Arrived::Joined(id)) = arrived;
        self.note_message(
            stepped.work(handle),
            &activity.id,
            MessageFlag::RequestSent,
            id,
            &topic,
        );
        let Arrived::New(_, piece) = arrived else {
            return Ok(());
        };
        let is_batch = piece.batch.is_some();
        let job = JobRecord {
            id,
            tenant: stepped.definition.tenant.clone(),
            topic,
            piece,
            created_at: self.now,
            status: JobStatus::Ready,
            suspended: stepped.suspended && !is_batch,
            worker: None,
            failures: 0,
            attempts: policy_of(&activity.kind).attempts,
            lapses: 0,
            last_error: None,
        };
        self.put(Key::Job(id), job);
        if is_batch {
            self.review_batch(&Key::Job(id))?;
        }
        self.offer_job(id)
    }

    /// Makes a job known to workers, if it is ready. One for this engine's host goes to it in the same
    /// commit, unless it is a batch, which should have the chance to fill.
    pub(crate) fn offer_job(&mut self, id: WorkId) -> Result {
        let job = self.job(id)?;
        if job.stage() != Stage::Open {
            return Ok(());
        }
        let is_own = self.environment.topics().contains(&job.topic);
        if is_own && job.piece.batch.is_none() && self.has_room_for_own_job(&job.tenant) {
            drop(job);
            return self.assign_own_job(id);
        }
        self.leaves_backlog |= is_own;
        self.notices.push(Notice::JobReady {
            tenant: job.tenant.clone(),
            topic: job.topic.clone(),
        });
        Ok(())
    }

    /// Starts an attempt. Without a length, the lease lasts as long as the attempt may.
    fn lease_job(&mut self, id: WorkId, worker: Text, millis: Option<i64>) -> Result {
        let deadline = self.now.plus_millis(self.policy(id)?.timeout_millis);
        let until = millis.map_or(deadline, |millis| {
            self.now.plus_millis(millis).min(deadline)
        });
        self.close_batch(&Key::Job(id))?;
        let job = self.edit_job(id)?;
        (job.status, job.worker) = (JobStatus::Leased { until, deadline }, Some(worker));
        Ok(())
    }

    fn extend_lease(&mut self, id: WorkId, millis: i64) -> Result {
        let wanted = self.now.plus_millis(millis);
        if let JobStatus::Leased { until, deadline } = &mut self.edit_job(id)?.status {
            *until = wanted.min(*deadline);
        }
        Ok(())
    }

    fn show_assignment(&mut self, job: &JobRecord) -> Result<Assignment> {
        let members = self.show_members(&job.piece)?;
        let input = match job.piece.single() {
            Some(member) => self.input_of(member)?,
            None => members
                .iter()
                .map(|member| member.input.clone())
                .collect::<Vec<_>>()
                .into(),
        };
        Ok(Assignment {
            job: job.show()?,
            idempotency_key: job.idempotency_key(self.core.origin),
            input,
            members,
        })
    }

    /// Ends the current attempt, whatever comes next. The host hears of it unless it ended the attempt itself.
    fn set_job_status(&mut self, id: WorkId, status: JobStatus, is_withdrawn: bool) -> Result {
        self.unassign_own_job(id, is_withdrawn);
        self.edit_job(id)?.status = status;
        self.offer_job(id)
    }

    pub(crate) fn end_job(&mut self, id: WorkId, is_withdrawn: bool) -> Result {
        let Some(job) = self.remove::<JobRecord>(&Key::Job(id)) else {
            return Ok(());
        };
        self.unassign_own_job(id, is_withdrawn);
        self.clear_job_incident(&job)
    }

    fn clear_job_incident(&mut self, job: &JobRecord) -> Result {
        let failed = job
            .piece
            .instances()
            .filter(|_| job.status == JobStatus::Failed);
        self.each(failed, |transaction, instance| {
            transaction.count_incident(instance, -1)
        })
    }

    /// Counts a failed attempt. `pause` stands in for the policy's, and `is_final` leaves no attempt.
    fn fail_job(
        &mut self,
        id: WorkId,
        error: Text,
        pause: Option<i64>,
        is_final: bool,
        is_withdrawn: bool,
    ) -> Result {
        let policy = self.policy(id)?;
        self.close_batch(&Key::Job(id))?;
        let job = self.edit_job(id)?;
        (job.failures, job.last_error) = (job.failures + 1, Some(error.clone()));
        let job = self.job(id)?;
        let activity = &job.piece.place()?.activity;
        for instance in job.piece.instances() {
            self.note(instance, || {
                Entry::Job(JobNote {
                    job: id,
                    activity: activity.clone(),
                    worker: job.worker.clone(),
                    error: error.clone(),
                })
            });
        }
        if is_final || job.failures >= job.attempts {
            self.set_job_status(id, JobStatus::Failed, is_withdrawn)?;
            return self.report_incident(&Key::Job(id));
        }
        let pause = pause.unwrap_or(retry_pause(&policy, job.failures));
        self.set_job_status(
            id,
            JobStatus::Retrying {
                at: self.now.plus_millis(pause),
            },
            is_withdrawn,
        )
    }

    pub(crate) fn fire_job(&mut self, job: &JobRecord) -> Result {
        match job.status {
            JobStatus::Leased { until, deadline } if until >= deadline => {
                self.fail_job(job.id, "the attempt timed out".into(), None, false, true)
            }
            JobStatus::Leased { .. } if job.lapses + 1 >= MAX_LAPSES => self.fail_job(
                job.id,
                format!("its lease ran out {MAX_LAPSES} times, with no answer from any worker")
                    .into(),
                None,
                true,
                true,
            ),
            status => {
                self.edit_job(job.id)?.lapses +=
                    u32::from(matches!(status, JobStatus::Leased { .. }));
                self.set_job_status(job.id, JobStatus::Ready, true)
            }
        }
    }

    pub(crate) fn set_job_suspended(&mut self, id: WorkId, suspended: bool) -> Result {
        self.edit_job(id)?.suspended = suspended;
        self.offer_job(id)
    }

    /// A batch that has failed is tried again as it is, still closed.
    pub(crate) fn restart_batch_job(&mut self, job: &JobRecord) -> Result {
        self.clear_job_incident(job)?;
        for instance in job.piece.instances() {
            self.note_instance(
                instance,
                InstanceAction::Retried,
                Some(job.piece.place()?.activity.clone()),
            );
        }
        let attempts = self.policy(job.id)?.attempts;
        let restarted = self.edit_job(job.id)?;
        (restarted.failures, restarted.lapses, restarted.attempts) = (0, 0, attempts);
        self.set_job_status(job.id, JobStatus::Ready, true)
    }
}
