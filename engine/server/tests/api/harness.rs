//! Short ways to call a server, each of which checks the status that it expects.

use std::sync::Arc;

use reqwest::multipart::{Form, Part};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use crate::support::{PASSWORD, TestServer};

#[derive(Clone)]
pub struct Api {
    pub server: Arc<TestServer>,
    client: reqwest::Client,
    user: String,
    key: Option<String>,
}

impl Api {
    pub async fn start() -> Self {
        Self::start_with(&[]).await
    }

    pub async fn start_with(flags: &[&str]) -> Self {
        let server = Arc::new(TestServer::start_with(flags).await);
        let client = server.stranger().http;
        Self {
            server,
            client,
            user: "admin".into(),
            key: None,
        }
    }

    /// Has deployed an open process `p` with this body.
    pub async fn with(body: Value) -> Self {
        let api = Self::start().await;
        api.deploy(&process("p", body)).await;
        api
    }

    pub async fn user(&self, id: &str, roles: &[&str]) -> Self {
        self.post(
            "/identity/users",
            json!({ "id": id, "password": PASSWORD, "roles": roles }),
            201,
        )
        .await;
        Self {
            user: id.into(),
            ..self.clone()
        }
    }

    pub fn keyed(&self, key: &str) -> Self {
        Self {
            key: Some(key.into()),
            ..self.clone()
        }
    }

    /// Takes a whole address, a path of the external job API, or a path below the process API.
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let url = match &self.server.url {
            own if path.starts_with(own) => path.to_owned(),
            own if path.starts_with("/external-job-api") => format!("{own}{path}"),
            own => format!("{own}/process-api{path}"),
        };
        let request = self
            .client
            .request(method, url)
            .basic_auth(&self.user, Some(PASSWORD));
        self.key.iter().fold(request, |request, key| {
            request.header("Idempotency-Key", key)
        })
    }

    pub async fn get(&self, path: &str) -> Value {
        self.look(path, 200).await
    }

    pub async fn look(&self, path: &str, status: u16) -> Value {
        send(self.request(Method::GET, path), status).await
    }

    pub async fn post(&self, path: &str, body: Value, status: u16) -> Value {
        send(self.request(Method::POST, path).json(&body), status).await
    }

    pub async fn put(&self, path: &str, body: Value, status: u16) -> Value {
        send(self.request(Method::PUT, path).json(&body), status).await
    }

    pub async fn delete(&self, path: &str, status: u16) -> Value {
        send(self.request(Method::DELETE, path), status).await
    }

    /// One field of each row of a list.
    pub async fn column(&self, path: &str, field: &str) -> Value {
        column(&self.get(path).await["data"], field)
    }

    /// The id of the one row of a list.
    pub async fn only(&self, path: &str) -> String {
        let list = self.get(path).await;
        assert_eq!(list["total"], 1, "{path}: {list}");
        id(&list["data"][0])
    }

    pub async fn upload(&self, query: &str, name: &str, content: Vec<u8>, status: u16) -> Value {
        let form = Form::new().part("file", Part::bytes(content).file_name(name.to_owned()));
        send(
            self.request(Method::POST, &format!("/repository/deployments{query}"))
                .multipart(form),
            status,
        )
        .await
    }

    pub async fn deploy(&self, definition: &Value) -> String {
        id(&self
            .upload(
                "",
                "process.tabane.json",
                definition.to_string().into(),
                201,
            )
            .await)
    }

    /// Starts an instance of `p`.
    pub async fn run(&self, values: Value) -> String {
        id(&self
            .post(
                "/runtime/process-instances",
                json!({ "processDefinitionKey": "p", "variables": variables(values) }),
                201,
            )
            .await)
    }

    pub async fn instance(&self, id: &str) -> Value {
        self.get(&format!("/runtime/instances/{id}")).await
    }

    pub async fn task_of(&self, instance: &str) -> String {
        self.only(&format!("/runtime/tasks?processInstanceId={instance}"))
            .await
    }

    pub async fn complete(&self, task: &str, values: Value) {
        self.post(
            &format!("/runtime/tasks/{task}"),
            json!({ "action": "complete", "variables": variables(values) }),
            200,
        )
        .await;
    }
}

/// The body as JSON, or else as text.
pub async fn send(request: RequestBuilder, status: u16) -> Value {
    let response = request.send().await.unwrap();
    let (url, found) = (response.url().clone(), response.status());
    let body = response.text().await.unwrap();
    assert_eq!(found, status, "{url}: {body}");
    serde_json::from_str(&body).unwrap_or(Value::String(body))
}

pub fn process(id: &str, body: Value) -> Value {
    json!({ "id": id, "open": true, "body": body })
}

pub fn task(id: &str) -> Value {
    json!({ "id": id, "kind": "task", "candidateGroups": ["clerks"] })
}

pub fn steps(steps: &[Value]) -> Value {
    json!({ "id": "main", "kind": "sequence", "steps": steps })
}

pub fn variables(values: Value) -> Value {
    values
        .as_object()
        .unwrap()
        .iter()
        .map(|(name, value)| json!({ "name": name, "value": value }))
        .collect()
}

pub fn id(row: &Value) -> String {
    row["id"].as_str().unwrap().to_owned()
}

pub fn column(rows: &Value, field: &str) -> Value {
    rows.as_array()
        .unwrap()
        .iter()
        .map(|row| row.pointer(&format!("/{field}")).unwrap().clone())
        .collect()
}

/// Checks the fields that `expected` has, and no others.
#[track_caller]
pub fn assert_has(found: &Value, expected: Value) {
    for (name, value) in expected.as_object().unwrap() {
        assert_eq!(found.get(name), Some(value), "{name} of {found}");
    }
}

#[track_caller]
pub fn assert_names(error: &Value, cause: &str) {
    assert!(
        error["exception"].as_str().unwrap().contains(cause),
        "{error}"
    );
}
