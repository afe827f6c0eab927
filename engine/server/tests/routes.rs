//! Walks every operation in the OpenAPI document as a stranger, without the role, and from another tenant.

mod support;

use std::collections::BTreeSet;

use reqwest::Method;
use serde_json::{Map, Value, json};
use support::{Client, TestServer};
use tabane_runtime::Role;

/// Is in all of the owner's data, and in no request.
const MARK: &str = "confidential";

struct Operation {
    method: Method,
    path: String,
    body: Option<Value>,
}

/// A small value that a schema allows, with `{id}` wherever there is text.
fn sample(document: &Value, schema: &Value) -> Value {
    if let Some(pointer) = schema["$ref"].as_str() {
        return sample(document, document.pointer(&pointer[1..]).unwrap());
    }
    if let Some(choice) = ["oneOf", "anyOf", "allOf"]
        .iter()
        .find_map(|key| schema[key].get(0))
    {
        return sample(document, choice);
    }
    if let Some(value) = schema["enum"].get(0).or(schema.get("const")) {
        return value.clone();
    }
    match schema["type"].as_str() {
        Some("object") => {
            let required = schema["required"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(Value::as_str);
            let fields = required.map(|name| {
                (
                    name.to_owned(),
                    sample(document, &schema["properties"][name]),
                )
            });
            fields.collect::<Map<_, _>>().into()
        }
        Some("string") if schema["format"] == "date-time" => json!("2100-01-01T00:00:00Z"),
        Some("array") => json!([sample(document, &schema["items"])]),
        Some("integer" | "number") => json!(1),
        Some("boolean") => json!(true),
        _ => json!("{id}"),
    }
}

fn operations(document: &Value) -> Vec<Operation> {
    let paths = document["paths"].as_object().unwrap().iter();
    let operations = paths.flat_map(|(path, item)| {
        item.as_object().unwrap().iter().map(|(method, operation)| {
            let schema = operation["requestBody"]["content"]["application/json"].get("schema");
            Operation {
                method: method.to_uppercase().parse().unwrap(),
                path: path.clone(),
                body: schema.map(|schema| sample(document, schema)),
            }
        })
    });
    operations.collect()
}

impl Operation {
    /// Returns the status and the first part of the body, since a feed never ends.
    async fn send(&self, client: &Client, id: &str) -> (u16, String) {
        let segments = self.path.split('/').map(|segment| {
            if segment.starts_with('{') {
                id
            } else {
                segment
            }
        });
        let mut request =
            client.request(self.method.clone(), &segments.collect::<Vec<_>>().join("/"));
        if let Some(body) = &self.body {
            request = request
                .header("content-type", "application/json")
                .body(body.to_string().replace("{id}", id));
        }
        let mut response = request.send().await.unwrap();
        let status = response.status().as_u16();
        if response.content_length().is_some() {
            return (status, response.text().await.unwrap());
        }
        let first =
            tokio::time::timeout(std::time::Duration::from_millis(200), response.chunk()).await;
        let first = first.ok().and_then(Result::unwrap).unwrap_or_default();
        (status, String::from_utf8_lossy(&first).into_owned())
    }
}

/// What the owner's lists show.
async fn holdings(owner: &Client) -> Vec<Value> {
    let mut holdings = Vec::new();
    for list in [
        "repository/deployments",
        "repository/process-definitions",
        "runtime/process-instances",
        "runtime/tasks",
        "runtime/executions",
        "management/timer-jobs",
        "identity/users",
        "identity/groups",
    ] {
        let mut page = owner.get(&format!("/process-api/{list}")).await.expect(200);
        assert_ne!(page["total"], 0, "{list}");
        holdings.append(page["data"].as_array_mut().unwrap());
    }
    holdings.append(
        owner.get("/external-job-api/jobs").await.expect(200)["data"]
            .as_array_mut()
            .unwrap(),
    );
    holdings
}

#[tokio::test(flavor = "multi_thread")]
async fn no_route_shows_or_changes_what_is_not_the_callers() {
    let server = TestServer::start().await;
    let owner = server.user("acme/owner", &[Role::Admin], &["staff"]).await;
    let profile = json!({ "firstName": MARK });
    owner
        .put("/process-api/identity/users/owner", profile)
        .await
        .expect(200);
    let definition = json!({ "id": "case", "name": MARK,
        "variables": [{ "name": "note", "initial": format!("'{MARK}'") }],
        "body": { "id": "all", "kind": "flow", "branches": [
            { "id": "review", "kind": "task", "name": MARK, "candidateGroups": ["staff"] },
            { "id": "work", "kind": "invoke", "topic": "work" },
            { "id": "pause", "kind": "wait", "timer": { "after": "P1D" } }] } });
    let file = format!("{MARK}.tabane.json");
    owner
        .upload(
            "/process-api/repository/deployments",
            &file,
            definition.to_string(),
        )
        .await
        .expect(201);
    let start = json!({ "processDefinitionKey": "case", "businessKey": MARK });
    owner
        .post("/process-api/runtime/process-instances", start)
        .await
        .expect(201);

    let roleless = server.user("acme/visitor", &[], &[]).await;
    let outsider = server.user("other/boss", &[Role::Admin], &[]).await;
    let before = holdings(&owner).await;
    let ids: BTreeSet<&str> = before
        .iter()
        .map(|it| it["id"].as_str().unwrap())
        // Everyone may reach their own account.
        .filter(|&id| id != "visitor")
        .chain(["case", "work"])
        .collect();
    let operations = operations(&owner.get("/process-api/openapi.json").await.expect(200));
    assert!(operations.len() > 100);
    let signed_in = owner.post("/process-api/identity/session", json!({})).await;
    let cookie = signed_in.headers["set-cookie"].to_str().unwrap();
    // Another site can make the owner's browser send their cookie, but not the header that goes with it.
    let forger = server.stranger().cookie(cookie.split(';').next().unwrap());

    let (mut problems, mut shown_to_owner) = (Vec::new(), 0);
    for operation in &operations {
        let name = format!("{} {}", operation.method, operation.path);
        for client in [&server.stranger(), &forger] {
            assert_eq!(operation.send(client, "1").await.0, 401, "{name}");
        }
        // These tell a caller only about themselves and the server.
        let needs_no_role = ["/identity/me", "/identity/session", "/management/engine"]
            .iter()
            .any(|end| name.ends_with(end));
        for id in &ids {
            for (who, client) in [("no role", &roleless), ("another tenant", &outsider)] {
                let (status, text) = operation.send(client, id).await;
                let is_let_in = who == "no role" && status < 400 && !needs_no_role;
                if is_let_in || status >= 500 || status == 401 || text.contains(MARK) {
                    problems.push(format!("{name} with {id} and {who}: {status} {text}"));
                }
            }
            if operation.method == Method::GET {
                shown_to_owner += usize::from(operation.send(&owner, id).await.1.contains(MARK));
            }
        }
    }
    assert!(problems.is_empty(), "{}", problems.join("\n"));
    assert!(
        shown_to_owner > 20,
        "the walk must be able to find the mark"
    );
    assert_eq!(holdings(&owner).await, before);
}
