//! The workloads as BPMN files, through Flowable's REST calls.

use anyhow::{Context, Result};
use serde_json::json;

use crate::client::{Server, listed, text};

/// The job with which each workload ends.
const LAST_JOBS: [&str; 2] = ["step10", "pay"];

async fn approve(server: &Server, instance: &str) -> Result<()> {
    let path = format!("/process-api/runtime/tasks?processInstanceId={instance}");
    // After a job, Flowable goes on in the background.
    let mut tasks = server.get(&path).await?;
    while tasks["total"] != 2 {
        tokio::time::sleep(std::time::Duration::from_millis(20)).await;
        tasks = server.get(&path).await?;
    }
    for task in tasks["data"].as_array().into_iter().flatten() {
        let path = format!("/process-api/runtime/tasks/{}", text(task, "id")?);
        let variables = listed(&json!({ "approved": true }));
        let complete = json!({ "action": "complete", "variables": variables });
        server.post(&path, complete).await?;
    }
    Ok(())
}

/// Takes one job at a time, of whichever instance, until it has done the last of one.
async fn work(server: &Server) -> Result<()> {
    loop {
        let request = json!({ "topic": "noop", "workerId": "bench", "lockDuration": "PT1M", "numberOfTasks": 1 });
        let jobs = server
            .post("/external-job-api/acquire/jobs", request)
            .await?;
        let Some(job) = jobs.get(0) else { continue };
        let id = text(job, "id")?;
        let path = format!("/external-job-api/acquire/jobs/{id}/complete");
        server.post(&path, json!({ "workerId": "bench" })).await?;
        match text(job, "elementId")? {
            "check" => approve(server, text(job, "processInstanceId")?).await?,
            activity if LAST_JOBS.contains(&activity) => return Ok(()),
            _ => {}
        }
    }
}

/// The clients are shared out among the servers.
pub async fn run(urls: &[&str], workload: &str, seconds: f64) -> Result<()> {
    let servers: Vec<Server> = urls
        .iter()
        .copied()
        .map(Server::at)
        .collect::<Result<_>>()?;
    let first = servers.first().context("name a server")?;
    first.deploy(workload).await?;
    let started = crate::load(seconds, async |client, number| {
        let server = &servers[client % servers.len()];
        let instance = server
            .start(workload, &crate::variables(workload, number))
            .await?;
        match workload {
            "straight-inline" => Ok(()),
            "approval-inline" => approve(server, text(&instance, "id")?).await,
            _ => work(server).await,
        }
    })
    .await?;
    first.drained().await?;
    first.check_ended(started).await
}
