//! Flowable's REST calls with Basic authentication, as `admin` with the password `TABANE_ADMIN_PASSWORD`.

use anyhow::{Context, Result, ensure};
use reqwest::multipart::{Form, Part};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

const ENDED: &str = "/process-api/history/historic-process-instances?finished=true";

pub struct Server {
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

pub fn listed(variables: &Value) -> Value {
    let pairs = variables.as_object().into_iter().flatten();
    pairs
        .map(|(name, value)| json!({ "name": name, "value": value }))
        .collect()
}

pub fn text<'a>(row: &'a Value, field: &str) -> Result<&'a str> {
    row[field]
        .as_str()
        .with_context(|| format!("{row} has no {field}"))
}

impl Server {
    pub fn at(url: &str) -> Result<Self> {
        tabane::tls::install_provider();
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]);
        Ok(Self {
            http: http.build()?,
            url: url.into(),
            password: std::env::var("TABANE_ADMIN_PASSWORD")?,
        })
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.http.request(method, format!("{}{path}", self.url));
        request.basic_auth("admin", Some(&self.password))
    }

    pub async fn get(&self, path: &str) -> Result<Value> {
        send(self.request(Method::GET, path)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Result<Value> {
        send(self.request(Method::POST, path).json(&body)).await
    }

    /// Deploys a workload's BPMN file. With `-inline` after its name, each service step is an expression.
    pub async fn deploy(&self, workload: &str) -> Result<()> {
        let name = workload.trim_end_matches("-inline");
        let mut source = std::fs::read_to_string(format!("{}/{name}.bpmn", crate::WORKLOADS))?;
        if name != workload {
            let job = r#"flowable:type="external-worker" flowable:topic="noop""#;
            source = source.replace(job, r#"flowable:expression="${true}""#);
        }
        let file = Part::text(source).file_name("bench.bpmn");
        let deploy = self.request(Method::POST, "/process-api/repository/deployments");
        send(deploy.multipart(Form::new().part("file", file))).await?;
        Ok(())
    }

    pub async fn start(&self, workload: &str, variables: &Value) -> Result<Value> {
        let key = workload.trim_end_matches("-inline");
        let start = json!({ "processDefinitionKey": key, "variables": listed(variables) });
        self.post("/process-api/runtime/process-instances", start)
            .await
    }

    /// Returns once no instance is running.
    pub async fn drained(&self) -> Result<()> {
        let running = "/process-api/runtime/process-instances?size=1";
        while self.get(running).await?["total"] != 0 {
            tokio::time::sleep(std::time::Duration::from_millis(100)).await;
        }
        Ok(())
    }

    pub async fn check_ended(&self, started: u64) -> Result<()> {
        let latest = self.get(&format!("{ENDED}&order=desc&size=1000")).await?;
        let ended = &latest["total"];
        ensure!(*ended == started, "{ended} of {started} instances ended");
        for instance in latest["data"].as_array().context("no list")? {
            ensure!(instance["endActivityId"] == "end", "{instance}");
        }
        Ok(())
    }
}
