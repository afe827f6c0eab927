use reqwest::Method;
use serde_json::json;

use crate::harness::*;

const INSTANCES: &str = "/runtime/process-instances";

#[tokio::test]
async fn an_instance_is_started_suspended_and_terminated() {
    let api = Api::with(task("a")).await;
    let definition = api.only("/repository/process-definitions").await;
    let started = api
        .post(
            INSTANCES,
            json!({ "processDefinitionId": definition, "businessKey": "k" }),
            201,
        )
        .await;
    assert_has(
        &started,
        json!({ "processDefinitionId": definition, "businessKey": "k", "startUserId": "admin", "ended": false, "name": null }),
    );
    let url = started["url"].as_str().unwrap();
    assert_eq!(api.get(url).await, started);

    api.put(url, json!({ "action": "activate" }), 409).await;
    assert_eq!(
        api.put(url, json!({ "action": "suspend" }), 200).await["suspended"],
        true
    );
    api.only("/runtime/process-instances?suspended=true").await;
    api.delete(&format!("{url}?deleteReason=withdrawn"), 204)
        .await;
    api.look(url, 404).await;
    api.delete(url, 404).await;
    let ended = api
        .get(&format!(
            "/history/historic-process-instances/{}",
            id(&started)
        ))
        .await;
    assert_has(
        &ended,
        json!({ "deleteReason": "withdrawn", "state": "cancelled" }),
    );

    let other = api.run(json!({})).await;
    api.post(
        &format!("{INSTANCES}/delete"),
        json!({ "action": "delete", "instanceIds": [other, "999"] }),
        404,
    )
    .await;
    api.only(INSTANCES).await;
    api.post(
        &format!("{INSTANCES}/delete"),
        json!({ "action": "delete", "instanceIds": [other] }),
        204,
    )
    .await;
    assert_eq!(api.get(INSTANCES).await["total"], 0);
}

#[tokio::test]
async fn a_bad_request_is_refused_with_its_cause() {
    let api = Api::with(task("a")).await;
    for (body, cause) in [
        (json!({}), "exactly one of"),
        (json!({ "processDefinitionKey": "q" }), "process q"),
        (
            json!({ "processDefinitionKey": "p", "transientVariables": variables(json!({ "t": 1 })) }),
            "transientVariables",
        ),
        (
            json!({ "processDefinitionKey": "p", "variables": [{ "name": "a" }, { "name": "a" }] }),
            "twice",
        ),
        (
            json!({ "processDefinitionKey": "p", "variables": [{ "name": "a", "type": "binary" }] }),
            "variables[0].type",
        ),
    ] {
        assert_names(&api.post(INSTANCES, body, 400).await, cause);
    }
    send(api.request(Method::POST, INSTANCES).body("{}"), 415).await;
    send(
        api.request(Method::POST, INSTANCES)
            .header("content-type", "application/json")
            .body("{"),
        400,
    )
    .await;
    assert_names(
        &api.look("/runtime/process-instances/1?expand=true", 400)
            .await,
        "expand",
    );
    assert_has(
        &api.look("/runtime/process-instances/nothing", 404).await,
        json!({ "message": "Not found" }),
    );
    assert_eq!(api.get(INSTANCES).await["total"], 0);
}

#[tokio::test]
async fn every_type_of_variable_is_taken() {
    let api = Api::with(task("a")).await;
    let uuid = "123e4567-e89b-12d3-a456-426614174000";
    for (given, value, wrong, shown_type, shown) in [
        ("string", json!("7"), json!(7), "string", json!("7")),
        ("short", json!(7), json!(40_000), "integer", json!(7)),
        ("integer", json!(-7), json!(1.5), "integer", json!(-7)),
        (
            "long",
            json!(i64::MAX),
            json!(true),
            "long",
            json!(i64::MAX),
        ),
        ("double", json!(2), json!("2"), "double", json!(2.0)),
        (
            "boolean",
            json!(true),
            json!("true"),
            "boolean",
            json!(true),
        ),
        (
            "date",
            json!("2030-01-31T09:00:00+09:00"),
            json!("soon"),
            "date",
            json!("2030-01-31T00:00:00Z"),
        ),
        (
            "instant",
            json!("2030-01-31T00:00:00.250+0000"),
            json!(1),
            "date",
            json!("2030-01-31T00:00:00.250Z"),
        ),
        (
            "localDate",
            json!("2030-01-31"),
            json!("2030-02-31"),
            "string",
            json!("2030-01-31"),
        ),
        (
            "localDateTime",
            json!("2030-01-31T09:30:00"),
            json!("09:30"),
            "string",
            json!("2030-01-31T09:30:00"),
        ),
        (
            "json",
            json!({ "a": [1] }),
            json!(u64::MAX),
            "json",
            json!({ "a": [1] }),
        ),
        ("uuid", json!(uuid), json!("123"), "string", json!(uuid)),
        (
            "bigDecimal",
            json!("19.990"),
            json!("0.12345678901234567"),
            "double",
            json!(19.99),
        ),
        (
            "bigInteger",
            json!("9007199254740993"),
            json!("99999999999999999999"),
            "long",
            json!(9_007_199_254_740_993_i64),
        ),
    ] {
        let start = |value| json!({ "processDefinitionKey": "p", "returnVariables": true, "variables": [{ "name": "v", "type": given, "value": value }] });
        let started = api.post(INSTANCES, start(value), 201).await;
        assert_eq!(
            started["variables"],
            json!([{ "name": "v", "type": shown_type, "value": shown, "scope": "local" }])
        );
        api.post(INSTANCES, start(wrong), 400).await;
    }
}

#[tokio::test]
async fn variables_are_read_and_written_in_their_scopes() {
    let api = Api::with(json!({ "id": "inner", "kind": "scope", "variables": [{ "name": "own", "initial": "1" }], "body": task("a") })).await;
    let instance = api.run(json!({ "a": 1 })).await;
    let all = format!("{INSTANCES}/{instance}/variables");
    api.post(&all, variables(json!({ "a": 2 })), 409).await;
    api.post(&all, variables(json!({ "b": 2 })), 201).await;
    api.put(&all, variables(json!({ "a": 3 })), 201).await;
    api.put(&format!("{all}/c"), json!({ "name": "c", "value": 4 }), 404)
        .await;
    api.put(&format!("{all}/b"), json!({ "name": "b", "value": 4 }), 200)
        .await;
    assert_eq!(column(&api.get(&all).await, "value"), json!([3, 4]));
    api.delete(&format!("{all}/b"), 204).await;
    assert_eq!(api.get(&format!("{all}/b")).await["value"], json!(null));

    let scope = format!(
        "/runtime/executions/{}/variables",
        api.only("/runtime/executions?activityId=inner").await
    );
    api.put(&scope, variables(json!({ "own": 5 })), 201).await;
    api.put(&scope, variables(json!({ "a": 5 })), 400).await;
    assert_eq!(
        column(&api.get(&scope).await, "scope"),
        json!(["local", "global", "global"])
    );

    let of_task = format!("/runtime/tasks/{}/variables", api.task_of(&instance).await);
    api.post(&of_task, variables(json!({ "a": "mine" })), 201)
        .await;
    api.put(
        &format!("{of_task}/a"),
        json!({ "name": "a", "value": 6, "scope": "global" }),
        200,
    )
    .await;
    assert_eq!(api.get(&format!("{of_task}/a")).await["value"], "mine");
    assert_eq!(
        api.get(&format!("{of_task}/a?scope=global")).await["value"],
        6
    );
    assert_eq!(api.get(&format!("{of_task}/own")).await["value"], 5);
}

#[tokio::test]
async fn an_idempotency_key_makes_a_repeat_harmless() {
    let api = Api::with(task("a")).await;
    let once = api.keyed("once");
    let instance = once.run(json!({})).await;
    assert_eq!(once.run(json!({})).await, instance);
    let other = api.keyed("other").run(json!({})).await;
    for instance in [instance, other] {
        let task = api.task_of(&instance).await;
        for _ in 0..2 {
            once.post(
                &format!("{INSTANCES}/{instance}/variables"),
                variables(json!({ "new": 1 })),
                201,
            )
            .await;
            once.complete(&task, json!({})).await;
        }
        api.post(
            &format!("/runtime/tasks/{task}"),
            json!({ "action": "complete" }),
            404,
        )
        .await;
    }
    assert_eq!(
        api.get("/history/historic-process-instances?finished=true")
            .await["total"],
        2
    );
}

#[tokio::test]
async fn an_instance_changes_state_and_version() {
    let api = Api::with(steps(&[task("a"), task("b"), task("c")])).await;
    let instance = api.run(json!({})).await;
    let change = format!("{INSTANCES}/{instance}/change-state");
    api.post(
        &change,
        json!({ "cancelActivityIds": ["b"], "startActivityIds": ["c"] }),
        400,
    )
    .await;
    api.post(
        &change,
        json!({ "cancelActivityIds": ["a"], "startActivityIds": ["c"] }),
        200,
    )
    .await;

    api.deploy(&process("p", steps(&[task("a"), task("b"), task("d")])))
        .await;
    let preview = api
        .post("/query/migrations", json!({ "instances": [instance] }), 200)
        .await;
    assert_eq!(column(&preview["problems"], "activity"), json!(["c"]));
    let migrate = format!("{INSTANCES}/{instance}/migrate");
    api.post(&migrate, json!({ "toProcessDefinitionKey": "q" }), 400)
        .await;
    let mappings = json!([{ "fromActivityId": "c", "toActivityId": "d" }]);
    api.post(&migrate, json!({ "toProcessDefinitionKey": "p", "toProcessDefinitionVersion": 2, "activityMappings": mappings }), 200).await;
    assert_eq!(
        api.column("/runtime/tasks", "taskDefinitionKey").await,
        json!(["d"])
    );
}

#[tokio::test]
async fn links_keep_the_base_that_the_client_used() {
    let api = Api::with(task("a")).await;
    let instance = api.run(json!({})).await;
    let url = format!(
        "{}/flowable-rest/service{INSTANCES}/{instance}",
        api.server.url
    );
    assert_eq!(api.get(&url).await["url"], url);
}
