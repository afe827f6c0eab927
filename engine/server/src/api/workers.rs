//! `/external-job-api`: what workers call.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tabane_runtime::batches::MemberView;
use tabane_runtime::compose::Then;
use tabane_runtime::jobs::{
    AcquireJobs, Assignment, CompleteJob, ExtendLease, FailJob, FailJobWithRetries,
    FaultJobWithVariables, GetJob, JobQuery, JobState, ReleaseJob,
};
use tabane_runtime::{
    Command, ErrorCode, Fault, Map, Period, Result, Text, Timestamp, Value, WorkId,
};

use super::conventions::*;
use super::management::{JobFilter, JobResponse, Shelf};
use super::tasks::member_results;

pub fn routes(routes: &mut Routes) {
    routes.add(Post, "/acquire/jobs", "Lease jobs of a topic", acquire);
    routes.add(
        Post,
        "/acquire/jobs/{id}/complete",
        "Complete a job",
        complete,
    );
    routes.add(
        Post,
        "/acquire/jobs/{id}/bpmnError",
        "End a job with a business fault",
        raise,
    );
    routes.add(
        Post,
        "/acquire/jobs/{id}/fail",
        "Report a technical failure",
        fail,
    );
    routes.add(
        Post,
        "/acquire/jobs/{id}/extend-lock",
        "Keep a job for longer",
        extend,
    );
    routes.add(
        Post,
        "/unacquire/jobs",
        "Hand back all of a worker's jobs",
        release_all,
    );
    routes.add(Post, "/unacquire/jobs/{id}", "Hand back a job", release);
    routes.searchable::<JobFilter<{ Shelf::External as u8 }>>("/jobs", "List jobs");
    routes.add(Get, "/jobs/{id}", "Get a job", |call, ()| {
        Shelf::External.get(call)
    });
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct AcquireRequest {
    topic: Text,
    worker_id: Text,
    lock_duration: Period,
    /// By default 1, and at most 1,000.
    number_of_tasks: Option<u32>,
    /// How often Flowable tries when other workers are quicker. Tabane tries until no job is left.
    #[serde(rename = "numberOfRetries")]
    _number_of_retries: Option<u32>,
    /// Only `bpmn`.
    scope_type: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct AcquiredJobResponse {
    #[serde(flatten)]
    job: JobResponse,
    /// The fields of its input. An input that is no object, such as a batch's, is the variable `input`.
    variables: Vec<Variable>,
    /// The same for every attempt.
    idempotency_key: String,
    /// The cases of a batch.
    members: Vec<MemberView>,
}

async fn acquire(
    call: Call,
    (Params(wait), Json(request)): (Params<Wait>, Json<AcquireRequest>),
) -> Result<Json<Vec<AcquiredJobResponse>>> {
    refuse_if(
        "scopeType",
        request.scope_type.is_some_and(|scope| scope != "bpmn"),
    )?;
    let request = AcquireJobs {
        topic: request.topic,
        worker: request.worker_id,
        limit: request.number_of_tasks,
        lease: Some(request.lock_duration),
    };
    let mut jobs = Vec::new();
    for Assignment {
        job,
        idempotency_key,
        input,
        members,
    } in call.acquire(request, wait.duration()?).await?
    {
        let variables = input
            .as_map()
            .cloned()
            .unwrap_or_else(|| Map::from_iter([("input".into(), input)]));
        let job = Shelf::External.show_job(&call, job).await?;
        jobs.push(AcquiredJobResponse {
            job,
            variables: show_variables(variables, None),
            idempotency_key,
            members,
        });
    }
    Ok(Json(jobs))
}

/// Flowable forbids a worker without the lock, where the engine sees a conflict.
async fn answer<C: Command>(call: &Call, command: C) -> Result<C::Output> {
    call.execute(command)
        .await
        .map_err(|error| match error.code {
            ErrorCode::AlreadyClaimed => forbidden(&error.message),
            _ => error,
        })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct JobCompletion {
    worker_id: Text,
    #[serde(default)]
    variables: Variables,
    /// The variables of single members of a batch, by the id of the member or its instance.
    results: Option<BTreeMap<String, Variables>>,
}

async fn complete(call: Call, Json(request): Json<JobCompletion>) -> Result<NoContent> {
    let complete = CompleteJob {
        job: call.id()?,
        worker: Some(request.worker_id),
        result: request.variables.data()?,
        results: member_results(request.results.as_ref())?,
        ..CompleteJob::default()
    };
    answer(&call, complete).await.map(|()| Empty)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct JobFault {
    worker_id: Text,
    /// The fault's name, by default `bpmnError`.
    error_code: Option<Text>,
    /// The fault's data. An open process also takes them as variables, unless the activity has an `output`.
    #[serde(default)]
    variables: Variables,
}

async fn raise(call: Call, Json(request): Json<JobFault>) -> Result<NoContent> {
    let name = request.error_code.unwrap_or_else(|| "bpmnError".into());
    let fault = Some(Fault {
        name,
        message: None,
        data: request.variables.data()?,
    });
    let complete = CompleteJob {
        job: call.id()?,
        worker: Some(request.worker_id),
        result: Value::Null,
        fault,
        ..CompleteJob::default()
    };
    answer(&call, FaultJobWithVariables(complete))
        .await
        .map(|()| Empty)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct JobFailure {
    worker_id: Text,
    error_message: Option<String>,
    error_details: Option<String>,
    /// How many attempts are left. By default one fewer, as for any negative number.
    retries: Option<i32>,
    /// By default the activity's own pause.
    retry_timeout: Option<Period>,
}

async fn fail(call: Call, Json(request): Json<JobFailure>) -> Result<NoContent> {
    let message = request
        .error_message
        .unwrap_or_else(|| "the worker gave no reason".to_owned());
    let lines: Vec<_> = [message].into_iter().chain(request.error_details).collect();
    let failure = FailJob {
        job: call.id()?,
        worker: Some(request.worker_id),
        message: lines.join("\n").into(),
        retry_after: request.retry_timeout,
        ..FailJob::default()
    };
    match request
        .retries
        .and_then(|retries| u32::try_from(retries).ok())
    {
        Some(retries) => answer(&call, FailJobWithRetries { failure, retries }).await?,
        None => answer(&call, failure).await?,
    };
    Ok(Empty)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct LockExtension {
    worker_id: Text,
    /// From now.
    lock_duration: Period,
    /// Refuses a lock that ends at any other time.
    expected_lock_expiration_time: Option<Timestamp>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct LockResponse {
    job_id: WorkId,
    worker_id: Option<Text>,
    #[serde(serialize_with = "with_millis")]
    lock_expiration_time: Option<Timestamp>,
}

async fn extend(call: Call, Json(request): Json<LockExtension>) -> Result<Json<LockResponse>> {
    let job = call.id()?;
    let extension = ExtendLease {
        job,
        worker: request.worker_id,
        lease: Some(request.lock_duration),
    };
    let extend = Then(GetJob { job }, move |current: Result<Assignment>| {
        let job = current?.job;
        let is_holder = job.worker.as_ref() == Some(&extension.worker);
        if is_holder
            && (job.state != JobState::Leased
                || !is_some(&request.expected_lock_expiration_time, &job.until))
        {
            return Err(conflict("the lock has expired or changed"));
        }
        Ok(extension.clone())
    });
    let job = answer(&call, extend).await?;
    Ok(Json(LockResponse {
        job_id: job.id,
        worker_id: job.worker,
        lock_expiration_time: job.until,
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Release {
    worker_id: Text,
    tenant_id: Option<Text>,
}

async fn release(call: Call, Json(request): Json<Release>) -> Result<NoContent> {
    call.check_tenant(request.tenant_id.as_deref())?;
    answer(
        &call,
        ReleaseJob {
            job: call.id()?,
            worker: Some(request.worker_id),
        },
    )
    .await
    .map(|()| Empty)
}

async fn release_all(call: Call, Json(request): Json<Release>) -> Result<NoContent> {
    call.check_tenant(request.tenant_id.as_deref())?;
    let (worker, leased) = (
        Some(request.worker_id),
        JobQuery {
            state: Some(JobState::Leased),
            ..JobQuery::default()
        },
    );
    let held = call.all(leased, |job| job.worker == worker).await?;
    call.detached(|call| async move {
        let each = held.iter().map(|job| {
            call.engine().execute(
                call.caller(),
                ReleaseJob {
                    job: job.id,
                    worker: worker.clone(),
                },
            )
        });
        // A job that has ended or lapsed since it was listed needs no handing back.
        let is_gone = |code| {
            matches!(
                code,
                ErrorCode::NotFound | ErrorCode::AlreadyClaimed | ErrorCode::InvalidState
            )
        };
        let failure = futures_util::future::join_all(each)
            .await
            .into_iter()
            .filter_map(Result::err)
            .find(|error| !is_gone(error.code));
        failure.map_or(Ok(Empty), Err)
    })
    .await
}
