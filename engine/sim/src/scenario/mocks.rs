//! Mocks are workers: they lease their jobs, so timeouts, retries and batches act as they do in production.
//!
//! A job is leased under a name that holds the time of its answer. All that a mock remembers is thus in the
//! engine's store, and outlives whoever served it.

use tabane_runtime::jobs::{
    AcquireJobs, CompleteJob, FailJob, Job, JobQuery, JobState, LeaseJobs, ReleaseJob,
};
use tabane_runtime::{ErrorCode, Period, Result, Text, Timestamp};

use super::format::{Mock, Mocks};
use super::stage::Stage;

const WORKER: &str = "mock until ";
const JOBS_AT_ONCE: u32 = 1_000;

impl Mock {
    /// The key of the mock that answers for one activity alone.
    pub fn key_for(topic: &str, activity: &str) -> Text {
        format!("{topic}@{activity}").into()
    }
}

impl Stage {
    /// Does some of what is due now, and says whether there was any.
    pub async fn work(&self, mocks: &Mocks) -> Result<bool> {
        let now = self.now();
        if self.engine.next_due().await?.is_some_and(|due| due <= now) {
            return self.engine.tick().await.map(|_| true);
        }
        let mut has_worked = false;
        let active = (mocks.iter()).filter_map(|(key, mock)| Some((key, mock.as_ref()?)));
        for (key, mock) in active.clone() {
            if let Some((topic, activity)) = key.rsplit_once('@') {
                has_worked |= self.take_jobs_of(topic, activity, mock).await?;
            }
        }
        for (topic, mock) in active {
            let request = self.request(topic, mock)?;
            let taken = self.engine.acquire_jobs(&self.caller, None, request);
            has_worked |= !taken.await?.is_empty();
        }
        for (due, job) in self.mocked_jobs().await? {
            let keys = [&Mock::key_for(&job.topic, &job.activity), &job.topic];
            let mock = keys.into_iter().find_map(|key| mocks.get(key)?.as_ref());
            if due <= now || mock.is_none() {
                has_worked = true;
                match self.answer(job, mock).await {
                    // An earlier answer, or another engine, has dealt with it.
                    Err(error)
                        if matches!(
                            error.code,
                            ErrorCode::NotFound
                                | ErrorCode::InvalidState
                                | ErrorCode::AlreadyClaimed
                        ) => {}
                    outcome => outcome?,
                }
            }
        }
        Ok(has_worked)
    }

    /// When a timer, a retry or a mock's answer is next due.
    pub async fn next_due(&self) -> Result<Option<Timestamp>> {
        let answers = self.mocked_jobs().await?.into_iter().map(|(due, _)| due);
        Ok(answers.chain(self.engine.next_due().await?).min())
    }

    /// When a job that a mock has taken gets its answer.
    pub fn answer_time(job: &Job) -> Option<Timestamp> {
        let worker = job
            .worker
            .as_ref()
            .filter(|_| job.state == JobState::Leased)?;
        Timestamp::parse(worker.strip_prefix(WORKER)?).ok()
    }

    async fn mocked_jobs(&self) -> Result<Vec<(Timestamp, Job)>> {
        let leased = JobQuery {
            state: Some(JobState::Leased),
            ..JobQuery::default()
        };
        let jobs = self.all(leased).await?.into_iter();
        Ok(jobs
            .filter_map(|job| Some((Self::answer_time(&job)?, job)))
            .collect())
    }

    async fn take_jobs_of(&self, topic: &str, activity: &str, mock: &Mock) -> Result<bool> {
        let ready = JobQuery {
            topic: Some(topic.into()),
            activity: Some(activity.into()),
            state: Some(JobState::Ready),
            ..JobQuery::default()
        };
        let jobs: Vec<_> = self.all(ready).await?.iter().map(|job| job.id).collect();
        if jobs.is_empty() {
            return Ok(false);
        }
        let lease = LeaseJobs(self.request(topic, mock)?, jobs);
        match self.execute(lease).await {
            // Another engine was quicker.
            Err(error) if error.code == ErrorCode::NotFound => Ok(false),
            outcome => outcome.map(|_| true),
        }
    }

    fn request(&self, topic: &str, mock: &Mock) -> Result<AcquireJobs> {
        let now = self.now();
        let due = mock
            .delay
            .as_ref()
            .map_or(Ok(now), |delay| delay.after(now))?;
        Ok(AcquireJobs {
            topic: topic.into(),
            worker: format!("{WORKER}{due}").into(),
            limit: Some(JOBS_AT_ONCE),
            lease: Some(Period::from_millis(due.millis() - now.millis() + 1)),
        })
    }

    async fn answer(&self, job: Job, mock: Option<&Mock>) -> Result {
        let Job {
            id,
            worker,
            attempt,
            ..
        } = job;
        let Some(mock) = mock else {
            return self.execute(ReleaseJob { job: id, worker }).await;
        };
        let fails = mock
            .failures
            .is_none_or(|failures| attempt <= failures.get());
        if let Some(message) = mock.error.clone().filter(|_| fails) {
            let fail = FailJob {
                job: id,
                worker,
                message,
                ..FailJob::default()
            };
            return self.execute(fail).await.map(drop);
        }
        let complete = CompleteJob {
            job: id,
            worker,
            result: mock.data.clone(),
            fault: mock.fault.clone(),
            ..CompleteJob::default()
        };
        self.execute(complete).await
    }
}
