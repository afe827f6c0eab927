//! What workers and operators do with jobs.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tabane_expr::{Period, Text, Timestamp, Value};
use tabane_kernel::Fault;

use super::leasing::Share;
use super::{Assignment, Job, JobRecord, JobState, JobStatus};
use crate::batches::{MemberResults, Results};
use crate::caller::{Caller, Role};
use crate::engine::{Command, Engine, Lookup, Query, page_size};
use crate::error::{Error, ErrorCode, Result};
use crate::history::MessageFlag;
use crate::ids::{Id, WorkId};
use crate::instances::Failures;
use crate::limits::{MAX_TEXT_CHARS, check_name};
use crate::store::{Collection, Field, Key, Position, Record, Selection, Sort, Stage};
use crate::transaction::Transaction;

const WORKERS: &[Role] = &[Role::Worker, Role::Operator];

/// Leases the oldest ready jobs of a topic. Taking a batch closes it.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct AcquireJobs {
    pub topic: Text,
    /// The name under which the caller completes them.
    pub worker: Text,
    /// By default 1, and at most 1,000.
    #[serde(default)]
    pub limit: Option<u32>,
    /// If the worker has not answered by then, another may take the job. By default the activity's
    /// `timeout`, which is also the most if the definition sets it.
    #[serde(default)]
    pub lease: Option<Period>,
}

impl AcquireJobs {
    fn lease(
        &self,
        transaction: &mut Transaction<'_>,
        candidates: &[WorkId],
    ) -> Result<Vec<Assignment>> {
        let millis = self
            .lease
            .as_ref()
            .map(|lease| lease_millis(transaction.now, lease))
            .transpose()?;
        let mut assignments = Vec::new();
        transaction.each(candidates, |transaction, &id| {
            let job = transaction.get::<JobRecord>(&Key::Job(id));
            let tenant = &transaction.caller.tenant;
            if job.is_some_and(|job| {
                job.stage() == Stage::Open && job.topic == self.topic && job.tenant == *tenant
            }) {
                transaction.lease_job(id, self.worker.clone(), None)?;
                if let Some(millis) = millis {
                    transaction.grant_lease(id, millis)?;
                }
                let job = transaction.job(id)?;
                assignments.push(transaction.show_assignment(&job)?);
            }
            Ok(())
        })?;
        // Being refused leaves no receipt, so the same idempotency key may ask again.
        if assignments.is_empty() {
            Err(Error::not_found("ready job of the topic", &self.topic))
        } else {
            Ok(assignments)
        }
    }
}

/// Leases those of some jobs that are ready, and is refused if none is.
pub struct LeaseJobs(pub AcquireJobs, pub Vec<WorkId>);

impl Command for LeaseJobs {
    type Output = Vec<Assignment>;
    const NAME: &'static str = "acquireJobs";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<Vec<Assignment>> {
        self.0.lease(transaction, &self.1)
    }
}

impl Engine {
    pub async fn acquire_jobs(
        &self,
        caller: &Caller,
        idempotency_key: Option<&str>,
        request: AcquireJobs,
    ) -> Result<Vec<Assignment>> {
        caller.require(WORKERS)?;
        check_name("a worker's name", &request.worker)?;
        if let Some(lease) = &request.lease {
            self.own_jobs(|_, now, _| lease_millis(now, lease))?;
        }
        let mut selection = Selection::new(Collection::Work, &caller.tenant, &[Stage::Open])
            .having(Field::Topic, Some(&request.topic));
        let mut share = Share::new(self, page_size(request.limit.or(Some(1)))?);
        let (mut window, mut is_last) = (Vec::<Position>::new().into_iter(), false);
        loop {
            let picked = share.pick(&mut window.by_ref().map(|position| position.id));
            let is_over = picked.is_empty();
            if is_over && !is_last {
                selection.limit = share.window();
                #[cfg(not(target_family = "wasm"))]
                let found = self.store().candidates(&selection).await?;
                #[cfg(target_family = "wasm")]
                let found = crate::store::positions(self.store(), &selection).await?;
                (selection.after, is_last) = (found.last().copied(), found.len() < selection.limit);
                window = found.into_iter();
                continue;
            }
            // With a key, there may be an earlier answer to give again.
            if is_over && idempotency_key.is_none() {
                return Ok(Vec::new());
            }
            let lease = LeaseJobs(request.clone(), picked);
            match self.execute_once(caller, idempotency_key, lease).await {
                Err(error) if error.code == ErrorCode::NotFound && is_over => return Ok(Vec::new()),
                // Other workers were quicker.
                Err(error) if error.code == ErrorCode::NotFound => {}
                outcome => return outcome,
            }
        }
    }
}

fn lease_millis(now: Timestamp, lease: &Period) -> Result<i64> {
    match millis_from(now, lease)? {
        ..=0 => Err(Error::invalid("a lease must be longer than zero")),
        millis => Ok(millis),
    }
}

fn millis_from(now: Timestamp, period: &Period) -> Result<i64> {
    Ok(period.after(now)?.millis() - now.millis())
}

impl Transaction<'_> {
    fn visible_job(&mut self, id: WorkId) -> Result<Arc<JobRecord>> {
        let caller = self.caller;
        caller.require(WORKERS)?;
        self.get::<JobRecord>(&Key::Job(id))
            .filter(|job| job.tenant == caller.tenant)
            .ok_or_else(|| Error::not_found("job", &id))
    }

    /// A job that the caller may answer: as the last worker to have taken it, or with no name as an operator.
    pub(super) fn job_to_answer(
        &mut self,
        id: WorkId,
        worker: Option<&Text>,
    ) -> Result<Arc<JobRecord>> {
        let job = self.visible_job(id)?;
        match worker {
            None => self.caller.require(&[Role::Operator])?,
            Some(_) if worker == job.worker.as_ref() => {}
            Some(worker) => {
                return Err(Error::new(
                    ErrorCode::AlreadyClaimed,
                    format!("the job {id} is not held by {worker}"),
                ));
            }
        }
        Ok(job)
    }

    /// Like [`job_to_answer`](Self::job_to_answer), for what concerns only an attempt that is still going on.
    pub(super) fn job_under_way(&mut self, id: WorkId, worker: Option<&Text>) -> Result {
        let job = self.job_to_answer(id, worker)?;
        if job.status == JobStatus::Failed || worker.is_some_and(|worker| !job.is_leased_by(worker))
        {
            return Err(Error::state(format!(
                "the attempt at the job {id} is already over"
            )));
        }
        Ok(())
    }
}

/// Finishes a job with a result or a business fault. A result that comes late still counts, unless
/// another worker has taken the job since. If the next step fails, that becomes an incident.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct CompleteJob {
    pub job: WorkId,
    /// The name under which it was acquired. An operator may leave it out.
    #[serde(default)]
    pub worker: Option<Text>,
    /// For every member.
    #[serde(default)]
    pub result: Value,
    /// For single members. Their fields go over those of `result`.
    #[serde(default)]
    pub results: MemberResults,
    #[serde(default)]
    pub fault: Option<Fault>,
    /// For a batch that has not been acquired: the revision that the caller saw.
    #[serde(default)]
    pub revision: Option<u32>,
}

impl Command for CompleteJob {
    type Output = ();
    const NAME: &'static str = "completeJob";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result {
        let results = Results {
            shared: &self.result,
            each: &self.results,
            fault: self.fault.as_ref(),
        };
        results.check_limits()?;
        let job = transaction.job_to_answer(self.job, self.worker.as_ref())?;
        job.piece
            .check_seen(self.revision, !job.piece.is_closed())?;
        let shares = transaction.share_out(&job.piece, &results)?;
        transaction.dissolve_batch(&Key::Job(job.id), &job.piece)?;
        transaction.end_job(job.id, self.worker.is_none())?;
        let activity = &job.piece.place()?.activity;
        for (member, _) in &shares {
            transaction.note_message(
                *member,
                activity,
                MessageFlag::AnswerReceived,
                job.id,
                &job.topic,
            );
        }
        transaction.finish_members(&job.piece, shares, results.fault, Failures::Record)
    }
}

/// Completes several jobs in one commit, which copies an instance once for all its jobs. A job that has
/// gone or passed to another worker is passed over, as when an earlier of these completions cancels it.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct CompleteJobs {
    pub completions: Vec<CompleteJob>,
}

impl Command for CompleteJobs {
    type Output = ();
    const NAME: &'static str = "completeJobs";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result {
        transaction.each(&self.completions, |transaction, completion| {
            match transaction.job_to_answer(completion.job, completion.worker.as_ref()) {
                Ok(_) => completion.run(transaction)?,
                Err(error) if error.code == ErrorCode::Forbidden => return Err(error),
                Err(_) => {}
            }
            transaction.settle()
        })
    }
}

/// Reports a technical failure. The job is tried again after a pause, or becomes an incident.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct FailJob {
    pub job: WorkId,
    #[serde(default)]
    pub worker: Option<Text>,
    pub message: Text,
    /// The pause before the next attempt, in place of the activity's own.
    #[serde(default)]
    pub retry_after: Option<Period>,
    /// Trying again cannot help, so it becomes an incident at once.
    #[serde(default)]
    pub permanent: bool,
}

impl Command for FailJob {
    type Output = Job;
    const NAME: &'static str = "failJob";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<Job> {
        transaction.job_under_way(self.job, self.worker.as_ref())?;
        let pause = self
            .retry_after
            .as_ref()
            .map(|pause| millis_from(transaction.now, pause))
            .transpose()?;
        // Refusing a long stack trace would leave the failure unrecorded.
        let message = self
            .message
            .chars()
            .take(MAX_TEXT_CHARS)
            .collect::<String>()
            .into();
        transaction.fail_job(
            self.job,
            message,
            pause,
            self.permanent,
            self.worker.is_none(),
        )?;
        transaction.job(self.job)?.show()
    }
}

/// Keeps a job for longer, though not past a `timeout` that the definition sets.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ExtendLease {
    pub job: WorkId,
    pub worker: Text,
    /// From now. By default, for as long as the attempt may take.
    #[serde(default)]
    pub lease: Option<Period>,
}

impl Command for ExtendLease {
    type Output = Job;
    const NAME: &'static str = "extendLease";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<Job> {
        transaction.job_under_way(self.job, Some(&self.worker))?;
        match &self.lease {
            Some(lease) => {
                transaction.grant_lease(self.job, lease_millis(transaction.now, lease)?)?
            }
            None => transaction.extend_lease(self.job, i64::MAX)?,
        }
        transaction.job(self.job)?.show()
    }
}

/// Makes a job ready again at once, without counting a failure. A batch stays closed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ReleaseJob {
    pub job: WorkId,
    /// An operator may leave it out, also to cut a pause short.
    #[serde(default)]
    pub worker: Option<Text>,
}

impl Command for ReleaseJob {
    type Output = ();
    const NAME: &'static str = "releaseJob";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result {
        transaction.job_under_way(self.job, self.worker.as_ref())?;
        transaction.set_job_status(self.job, JobStatus::Ready, self.worker.is_none())
    }
}

/// A job with its input. Looking takes no lease.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct GetJob {
    pub job: WorkId,
}

impl Lookup for GetJob {
    type Output = Assignment;

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<Assignment> {
        let job = transaction.visible_job(self.job)?;
        transaction.show_assignment(&job)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct JobQuery {
    pub topic: Option<Text>,
    pub instance: Option<Id>,
    pub process: Option<Text>,
    pub activity: Option<Text>,
    pub business_key: Option<Text>,
    pub batch_key: Option<Value>,
    pub state: Option<JobState>,
    pub created_from: Option<Timestamp>,
    pub created_before: Option<Timestamp>,
}

impl Query for JobQuery {
    type Item = Job;

    fn selection(&self, caller: &Caller) -> Result<Selection> {
        caller.require(WORKERS)?;
        let stages: &[Stage] = match self.state {
            Some(JobState::Ready) => &[Stage::Open],
            Some(JobState::Failed) => &[Stage::Failed],
            Some(_) => &[Stage::Resting],
            None => &[Stage::Open, Stage::Resting, Stage::Failed],
        };
        Ok(Selection::new(Collection::Work, &caller.tenant, stages)
            .having(Field::Kind, Some("job"))
            .having(Field::Topic, self.topic.as_ref())
            .having(Field::Instance, self.instance)
            .having(Field::Process, self.process.as_ref())
            .having(Field::Activity, self.activity.as_ref())
            .having(Field::BusinessKey, self.business_key.as_ref())
            .having(
                Field::BatchKey,
                self.batch_key.as_ref().map(Value::to_key).as_ref(),
            )
            .having(Field::State, self.state.map(JobState::label))
            .between(Sort::Created, self.created_from, self.created_before))
    }

    fn item(&self, _: &mut Transaction<'_>, record: &Record) -> Result<Option<Job>> {
        if let Record::Job(job) = record {
            job.show().map(Some)
        } else {
            Ok(None)
        }
    }
}
