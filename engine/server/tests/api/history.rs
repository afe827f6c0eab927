use reqwest::Method;
use serde_json::Value;
use serde_json::json;

use crate::harness::*;

#[tokio::test]
async fn history_shows_instances_tasks_activities_and_variables() {
    let api = Api::start().await;
    let nodes = [
        task("a"),
        json!({ "id": "split", "kind": "gateway", "type": "exclusive" }),
        task("b"),
        task("never"),
    ];
    let edges = json!([
        { "id": "toSplit", "from": "a", "to": "split" },
        { "id": "toB", "from": "split", "to": "b", "when": "n > 1" },
        { "id": "toNever", "from": "split", "to": "never", "default": true },
    ]);
    let definition = process(
        "p",
        json!({ "id": "g", "kind": "graph", "hidden": true, "nodes": nodes, "edges": edges }),
    );
    api.deploy(&definition).await;
    api.run(json!({})).await;
    let deployment = api.deploy(&definition).await;
    let instance = api.run(json!({ "n": 1 })).await;
    let first = api.task_of(&instance).await;
    let claim = json!({ "action": "claim", "assignee": "admin" });
    api.post(&format!("/runtime/tasks/{first}"), claim, 200)
        .await;
    api.complete(&first, json!({ "n": 2 })).await;
    assert_eq!(
        api.only(&format!(
            "/history/historic-process-instances?deploymentId={deployment}"
        ))
        .await,
        instance
    );

    let list = |kind, more| format!("/history/historic-{kind}?processInstanceId={instance}{more}");
    let activities = &api.get(&list("activity-instances", "")).await["data"];
    assert_eq!(
        column(activities, "activityId"),
        json!(["a", "toSplit", "split", "toB", "b"])
    );
    assert_eq!(
        column(activities, "activityType"),
        json!([
            "userTask",
            "sequenceFlow",
            "exclusiveGateway",
            "sequenceFlow",
            "userTask"
        ])
    );
    assert_has(
        &activities[0],
        json!({ "taskId": first, "assignee": "admin" }),
    );
    assert_eq!(
        api.column(&list("activity-instances", "&finished=false"), "activityId")
            .await,
        json!(["b"])
    );

    assert_eq!(
        api.column(
            &list("task-instances", "&sort=endTime&order=desc"),
            "taskDefinitionKey"
        )
        .await,
        json!(["a", "b"])
    );
    assert_eq!(
        api.only(&list(
            "task-instances",
            "&finished=true&taskAssignee=admin&sort=endTime"
        ))
        .await,
        first
    );
    assert_eq!(
        api.only(&format!("/history/historic-task-instances?taskId={first}"))
            .await,
        first
    );
    assert!(
        api.get(&format!("/history/historic-task-instances/{first}"))
            .await["durationInMillis"]
            .is_i64()
    );
    assert_eq!(
        column(
            &api.get(&format!(
                "/history/historic-task-instances/{first}/identitylinks"
            ))
            .await,
            "type"
        ),
        json!(["assignee", "candidate"])
    );

    let variable = json!([{ "name": "n", "type": "integer", "value": 2, "scope": "global" }]);
    assert_eq!(
        api.column(&list("variable-instances", "&variableName=n"), "variable")
            .await,
        variable
    );
    let details = &api
        .post(
            "/query/historic-detail",
            json!({ "processInstanceId": instance }),
            200,
        )
        .await["data"];
    assert_eq!(
        (
            column(details, "variable/value"),
            column(details, "revision")
        ),
        (json!([1, 2]), json!([0, 1]))
    );
}

/// Reads up to `most` events, and gives their entries and the last id.
async fn read_feed(mut feed: reqwest::Response, most: usize) -> (Vec<Value>, String) {
    let mut text = String::new();
    while text.matches("\n\n").count() < most
        && let Some(chunk) = feed.chunk().await.unwrap()
    {
        text += std::str::from_utf8(&chunk).unwrap();
    }
    let lines = || {
        text.split_terminator("\n\n")
            .take(most)
            .flat_map(str::lines)
    };
    let entries = lines()
        .filter_map(|line| line.strip_prefix("data: "))
        .flat_map(|data| serde_json::from_str::<Vec<Value>>(data).unwrap());
    (
        entries.collect(),
        lines()
            .filter_map(|line| line.strip_prefix("id: "))
            .last()
            .unwrap()
            .to_owned(),
    )
}

#[tokio::test]
async fn the_feed_loses_nothing_across_a_reconnect() {
    let api = Api::with(steps(&[task("a"), task("b")])).await;
    let instance = api.run(json!({})).await;
    let feed = || {
        api.request(
            Method::GET,
            &format!("/history/instances/{instance}/feed?limit=2"),
        )
    };
    let (mut entries, last) = read_feed(feed().send().await.unwrap(), 1).await;
    assert_eq!(entries.len(), 2);
    api.complete(&api.task_of(&instance).await, json!({ "n": 1 }))
        .await;

    let resumed = feed().header("Last-Event-ID", last).send().await.unwrap();
    assert_eq!(resumed.headers()["content-type"], "text/event-stream");
    let finish = async { api.complete(&api.task_of(&instance).await, json!({})).await };
    let ((rest, last), ()) = tokio::join!(read_feed(resumed, usize::MAX), finish);
    entries.extend(rest);
    assert_eq!(
        json!(entries),
        api.get(&format!("/history/instances/{instance}")).await["entries"]
    );
    assert_eq!(entries.last().unwrap()["action"], "ended");
    send(feed().header("Last-Event-ID", last), 204).await;
    api.user("kim", &["user"])
        .await
        .look(&format!("/history/instances/{instance}/feed"), 404)
        .await;
}

#[tokio::test]
async fn a_caller_waits_for_the_end_of_an_instance() {
    let api = Api::with(json!({ "id": "a", "kind": "wait", "timer": { "after": "PT0.2S" } })).await;
    let started = api
        .post(
            "/runtime/process-instances?wait=PT30S",
            json!({ "processDefinitionKey": "p" }),
            201,
        )
        .await;
    assert_eq!(started["completed"], true);
    let instance = api.run(json!({})).await;
    assert_eq!(
        api.get(&format!(
            "/history/historic-process-instances/{instance}?wait=PT30S"
        ))
        .await["state"],
        "completed"
    );

    let purged = api
        .post(
            "/history/purge",
            json!({ "endedBefore": "2999-01-01T00:00:00Z" }),
            200,
        )
        .await;
    assert_eq!(purged["instances"], 2);
    assert_eq!(
        api.get("/history/historic-process-instances").await["total"],
        0
    );
}

#[tokio::test]
async fn the_tenants_feed_goes_on_where_it_was_left() {
    let api = Api::with(task("a")).await;
    let first = api.run(json!({})).await;
    let open = async |query: &str, last: Option<&str>| {
        let request = api.request(Method::GET, &format!("/history/feed{query}"));
        let request = last
            .iter()
            .fold(request, |request, &id| request.header("Last-Event-ID", id));
        request.send().await.unwrap()
    };
    // The id and the data of the first event that has this field.
    let next = async |response: &mut reqwest::Response, field: &str| {
        let mut text = String::new();
        loop {
            let whole = text.rsplit_once("\n\n").unwrap_or_default().0;
            if let Some(event) = whole.split("\n\n").find(|event| event.contains(field)) {
                let line = |name| event.lines().find_map(|line| line.strip_prefix(name));
                let data: Value = serde_json::from_str(line("data: ").unwrap_or("null")).unwrap();
                return (line("id: ").unwrap().to_owned(), data);
            }
            text += str::from_utf8(&response.chunk().await.unwrap().unwrap()).unwrap();
        }
    };
    let (id, event) = next(&mut open("", None).await, "data: ").await;
    assert_has(
        &event,
        json!({ "instance": first, "process": "p", "end": id }),
    );
    assert_eq!(
        event["entries"],
        api.get(&format!("/history/instances/{first}")).await["entries"]
    );

    let mut live = open("?after=now", None).await;
    let (now, _) = next(&mut live, "id: ").await;
    let second = api.run(json!({})).await;
    assert_eq!(next(&mut live, "data: ").await.1["instance"], second);
    for last in [id, now] {
        let mut resumed = open("?after=now", Some(&last)).await;
        assert_eq!(next(&mut resumed, "data: ").await.1["instance"], second);
    }
    api.look("/history/feed?after=1_0_0", 409).await;
    api.user("kim", &["user"])
        .await
        .look("/history/feed", 403)
        .await;
}
