//! Flowable's REST calls with Basic authentication, as `admin` with the password `TABANE_ADMIN_PASSWORD`.

use anyhow::{Context, Result, ensure};
use reqwest::multipart::{Form, Part};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

/// The job with which each workload ends.
const LAST_JOBS: [&str; 2] = ["step10", "pay"];

struct Server {
    http: reqwest::Client,
    url: String,
    password: String,
}

async fn send(request: RequestBuilder) -> Result<Value> {
    let response = request.send().await?;
    let (status, body) = (response.status(), response.bytes().await?);
    ensure!(
        status.is_success(),
        "{status}: {}",
        String::from_utf8_lossy(&body)
    );
    Ok(if body.is_empty() {
        Value::Null
    } else {
        serde_json::from_slice(&body)?
    })
}

fn listed(variables: &Value) -> Value {
    let pairs = variables.as_object().into_iter().flatten();
    pairs
        .map(|(name, value)| json!({ "name": name, "value": value }))
        .collect()
}

fn text<'a>(row: &'a Value, field: &str) -> Result<&'a str> {
    row[field]
        .as_str()
        .with_context(|| format!("{row} has no {field}"))
}

impl Server {
    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.http.request(method, format!("{}{path}", self.url));
        request.basic_auth("admin", Some(&self.password))
    }

    async fn get(&self, path: &str) -> Result<Value> {
        send(self.request(Method::GET, path)).await
    }

    async fn post(&self, path: &str, body: Value) -> Result<Value> {
        send(self.request(Method::POST, path).json(&body)).await
    }

    async fn approve(&self, instance: &str) -> Result<()> {
        let path = format!("/process-api/runtime/tasks?processInstanceId={instance}");
        let tasks = self.get(&path).await?;
        ensure!(tasks["total"] == 2, "expected two tasks, and found {tasks}");
        for task in tasks["data"].as_array().into_iter().flatten() {
            let path = format!("/process-api/runtime/tasks/{}", text(task, "id")?);
            let variables = listed(&json!({ "approved": true }));
            self.post(
                &path,
                json!({ "action": "complete", "variables": variables }),
            )
            .await?;
        }
        Ok(())
    }

    /// Takes one job at a time, of whichever instance, until it has done the last of one.
    async fn work(&self) -> Result<()> {
        loop {
            let request = json!({ "topic": "noop", "workerId": "bench", "lockDuration": "PT1M", "numberOfTasks": 1 });
            let jobs = self.post("/external-job-api/acquire/jobs", request).await?;
            let Some(job) = jobs.get(0) else { continue };
            let path = format!(
                "/external-job-api/acquire/jobs/{}/complete",
                text(job, "id")?
            );
            self.post(&path, json!({ "workerId": "bench" })).await?;
            match text(job, "elementId")? {
                "check" => self.approve(text(job, "processInstanceId")?).await?,
                activity if LAST_JOBS.contains(&activity) => return Ok(()),
                _ => {}
            }
        }
    }
}

/// The clients are shared out among the servers.
pub async fn run(urls: &[&str], workload: &str, seconds: f64) -> Result<()> {
    tabane::tls::install_provider();
    let http = reqwest::Client::builder()
        .no_proxy()
        .tls_certs_only([])
        .build()?;
    let password = std::env::var("TABANE_ADMIN_PASSWORD")?;
    let server = |&url: &&str| Server {
        http: http.clone(),
        url: url.into(),
        password: password.clone(),
    };
    let servers: Vec<Server> = urls.iter().map(server).collect();
    let first = servers.first().context("name a server")?;
    let file = Part::text(crate::definition(workload)?).file_name("bench.tabane.json");
    let deploy = first.request(Method::POST, "/process-api/repository/deployments");
    send(deploy.multipart(Form::new().part("file", file))).await?;

    let started = crate::load(seconds, async |client, number| {
        let server = &servers[client % servers.len()];
        let variables = listed(&crate::variables(workload, number));
        let start = json!({ "processDefinitionKey": workload, "variables": variables });
        let instance = server
            .post("/process-api/runtime/process-instances", start)
            .await?;
        match workload {
            "straight-inline" => Ok(()),
            "approval-inline" => server.approve(text(&instance, "id")?).await,
            _ => server.work().await,
        }
    })
    .await?;
    let completed = "/process-api/history/historic-process-instances?finished=true&size=1";
    let completed = &first.get(completed).await?["total"];
    ensure!(
        *completed == started,
        "{completed} of {started} instances ended"
    );
    let latest = "/process-api/history/historic-process-instances?order=desc&size=1000";
    for instance in first.get(latest).await?["data"]
        .as_array()
        .context("no list")?
    {
        ensure!(instance["state"] == "completed", "{instance}");
    }
    Ok(())
}
