//! Serves the jobs of the topics `http` and `soap` by making the call that each one's input describes.

mod access;
mod call;
mod soap;

pub use access::AllowedHost;
pub use call::{Services, read_bounded};

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tabane_model::program::{NodeKind, Output, Program};
use tabane_runtime::jobs::{Assignment, CompleteJob, FailJob, Job};
use tabane_runtime::repository::{GetOutline, Outline};
use tabane_runtime::{Caller, Engine, ErrorCode, Notice, Result, WorkId};
use tabane_xmlexpr::SOAP_TOPIC;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::task::{AbortHandle, JoinSet};
use tokio_util::sync::CancellationToken;

use call::Outcome;

pub const TOPIC: &str = "http";
/// Shorter than a lease, which nothing renews during a shutdown.
const GRACE: Duration = Duration::from_secs(5);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(1);

async fn report(engine: &Engine, job: &Job, outcome: &Outcome) -> Result {
    let caller = Caller::system(job.tenant.clone());
    let (job, worker) = (job.id, job.worker.clone());
    let (message, retry_after, permanent) = match outcome {
        Outcome::Result(result) => {
            let command = CompleteJob {
                job,
                worker,
                result: result.clone(),
                ..Default::default()
            };
            return engine.execute(&caller, command).await;
        }
        Outcome::Fault(fault) => {
            let command = CompleteJob {
                job,
                worker,
                fault: Some(fault.clone()),
                ..Default::default()
            };
            return engine.execute(&caller, command).await;
        }
        Outcome::Retry(message, pause) => (message, pause.clone(), false),
        Outcome::Incident(message) => (message, None, true),
    };
    let message = message.as_str().into();
    engine
        .execute(
            &caller,
            FailJob {
                job,
                worker,
                message,
                retry_after,
                permanent,
            },
        )
        .await
        .map(drop)
}

/// Another job's result is written by name unless it has an `output`. But no variable is meant by an answer's
/// `status`, and a service must not choose which variables it writes, so a call without one keeps nothing.
fn keeps_result(program: &Program, job: &Job) -> bool {
    let is_given = |output: &Output| matches!(output, Output::Assign(all) if !all.is_empty());
    match program.find(&job.activity).map(|node| &program[node].kind) {
        Some(NodeKind::Invoke(invoke)) => {
            is_given(&invoke.output) || invoke.correlate.iter().any(|set| set.on_result)
        }
        Some(NodeKind::Function(function)) => is_given(&function.output),
        _ => true,
    }
}

async fn work(engine: Engine, services: Arc<Services>, assignment: Box<Assignment>) -> WorkId {
    let job = &assignment.job;
    let (caller, definition) = (Caller::system(job.tenant.clone()), job.definition);
    let mut outcome = loop {
        match engine.get(&caller, GetOutline { definition }).await {
            Ok(Outline { program, .. }) if *job.topic == *SOAP_TOPIC => {
                break services.call_soap(&assignment, &program).await;
            }
            Ok(Outline { program, .. }) => {
                break services
                    .call(&assignment, keeps_result(&program, job))
                    .await;
            }
            Err(error) if error.code == ErrorCode::Storage => {
                tokio::time::sleep(PAUSE_AFTER_FAILURE).await
            }
            Err(error) => break Outcome::Incident(error.message.clone()),
        }
    };
    while let Err(error) = report(&engine, &assignment.job, &outcome).await {
        match (error.code, &outcome) {
            (ErrorCode::Storage | ErrorCode::StorageFull, _) => {
                tokio::time::sleep(PAUSE_AFTER_FAILURE).await
            }
            (ErrorCode::InvalidInput, Outcome::Result(_) | Outcome::Fault(_)) => {
                outcome = Outcome::Incident(error.message.clone());
            }
            // The job has ended or gone to another server.
            _ => break,
        }
    }
    assignment.job.id
}

/// The engine assigns a bounded number of jobs at a time, which bounds `notices`.
pub async fn serve(
    engine: Engine,
    services: Services,
    mut notices: UnboundedReceiver<Notice>,
    stop: CancellationToken,
) {
    let (services, mut calls) = (Arc::new(services), JoinSet::new());
    let mut by_job = HashMap::<WorkId, AbortHandle>::new();
    loop {
        tokio::select! {
            () = stop.cancelled() => break,
            Some(Ok((task, job))) = calls.join_next_with_id() => {
                if by_job.get(&job).is_some_and(|call| call.id() == task) {
                    by_job.remove(&job);
                }
            }
            Some(notice) = notices.recv() => match notice {
                Notice::JobAssigned { assignment } => {
                    let job = assignment.job.id;
                    by_job.insert(job, calls.spawn(work(engine.clone(), services.clone(), assignment)));
                }
                Notice::JobWithdrawn { job } => by_job.remove(&job).iter().for_each(AbortHandle::abort),
                _ => {}
            },
        }
    }
    let finish = async { while calls.join_next().await.is_some() {} };
    let _ = tokio::time::timeout(GRACE, finish).await;
}
