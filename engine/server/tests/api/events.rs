use serde_json::json;

use crate::harness::*;

#[tokio::test]
async fn a_message_goes_to_the_execution_that_is_named() {
    let receive = |id| json!({ "id": id, "kind": "receive", "message": "paid" });
    let api = Api::with(
        json!({ "id": "both", "kind": "flow", "branches": [receive("first"), receive("second")] }),
    )
    .await;
    let instance = api.run(json!({})).await;
    assert_eq!(
        api.column("/runtime/executions", "activityId").await,
        json!([null, "first", "second"])
    );
    assert_eq!(
        api.get(&format!("/runtime/executions/{instance}/activities"))
            .await,
        json!(["first", "second"])
    );
    let second = api
        .only("/runtime/executions?messageEventSubscriptionName=paid&activityId=second")
        .await;
    let subscription = api
        .get(&format!("/runtime/event-subscriptions/{second}"))
        .await;
    assert_has(
        &subscription,
        json!({ "eventType": "message", "eventName": "paid", "executionId": second }),
    );

    let url = format!("/runtime/executions/{second}");
    assert_eq!(api.get(&url).await["parentId"], instance);
    api.put(
        &url,
        json!({ "action": "messageEventReceived", "messageName": "other" }),
        400,
    )
    .await;
    api.put(&url, json!({ "action": "messageEventReceived", "messageName": "paid", "variables": variables(json!({ "n": 1 })) }), 204).await;
    let first = api
        .only("/runtime/event-subscriptions?activityId=first")
        .await;
    api.put(
        &format!("/runtime/executions/{first}"),
        json!({ "action": "trigger" }),
        204,
    )
    .await;
    assert_has(
        &api.instance(&instance).await,
        json!({ "state": "Completed", "variables": { "n": 1 } }),
    );
}

#[tokio::test]
async fn a_signal_reaches_one_execution_or_all() {
    let api = Api::with(json!({ "id": "a", "kind": "wait", "signal": "go" })).await;
    for _ in 0..3 {
        api.run(json!({})).await;
    }
    let one = id(&api
        .get("/runtime/executions?signalEventSubscriptionName=go")
        .await["data"][0]);
    api.put(
        &format!("/runtime/executions/{one}"),
        json!({ "action": "signalEventReceived", "signalName": "go" }),
        204,
    )
    .await;
    assert_eq!(api.get("/runtime/process-instances").await["total"], 2);
    api.post("/runtime/signals", json!({ "signalName": "go" }), 204)
        .await;
    assert_eq!(api.get("/runtime/process-instances").await["total"], 0);
    api.post(
        "/runtime/signals",
        json!({ "signalName": "go", "async": true }),
        202,
    )
    .await;
}

#[tokio::test]
async fn a_timer_is_listed_and_fired_early() {
    let api =
        Api::with(json!({ "id": "a", "kind": "wait", "timer": { "at": "2999-01-01T00:00:00Z" } }))
            .await;
    let instance = api.run(json!({})).await;
    assert_eq!(
        api.get("/management/timer-jobs?dueBefore=2998-01-01T00:00:00Z")
            .await["total"],
        0
    );
    let timer = format!(
        "/management/timer-jobs/{}",
        api.only(&format!(
            "/management/timer-jobs?processInstanceId={instance}"
        ))
        .await
    );
    assert_has(
        &api.get(&timer).await,
        json!({ "dueDate": "2999-01-01T00:00:00.000Z", "elementId": "a" }),
    );
    api.post(&timer, json!({ "action": "reschedule" }), 400)
        .await;
    api.post(&timer, json!({ "action": "move" }), 204).await;
    assert_eq!(api.instance(&instance).await["state"], "Completed");
}

#[tokio::test]
async fn messages_start_instances_find_them_and_get_replies() {
    let api = Api::start().await;
    let correlate =
        |initiate| json!([{ "set": "order", "key": "message.order", "initiate": initiate }]);
    let mut definition = process(
        "p",
        steps(&[
            json!({ "id": "ordered", "kind": "receive", "message": "order", "start": true, "correlate": correlate("yes") }),
            json!({ "id": "asked", "kind": "receive", "message": "ask", "correlate": correlate("no") }),
            task("decide"),
            json!({ "id": "answer", "kind": "reply", "message": "ask", "data": "verdict" }),
        ]),
    );
    definition["correlationSets"] = json!([{ "name": "order" }]);
    api.deploy(&definition).await;
    api.post(
        "/runtime/process-instances",
        json!({ "message": "unknown" }),
        400,
    )
    .await;
    let instance = id(&api
        .post(
            "/runtime/process-instances",
            json!({ "message": "order", "variables": variables(json!({ "order": 7 })) }),
            201,
        )
        .await);

    let stray = api
        .post(
            "/runtime/messages",
            json!({ "name": "ask", "data": { "order": 8 } }),
            200,
        )
        .await;
    assert_eq!(
        api.only("/runtime/messages?state=waiting").await,
        id(&stray)
    );
    let ask = json!({ "name": "ask", "data": { "order": 7 }, "messageId": "m" });
    let asked = api.post("/runtime/messages", ask.clone(), 200).await;
    assert_has(
        &asked,
        json!({ "state": "awaitingReply", "instance": instance }),
    );
    let (follow, task) = (
        format!("/runtime/messages/{}?wait=PT30S", id(&asked)),
        api.task_of(&instance).await,
    );
    let (repeated, followed, ()) = tokio::join!(
        api.post("/runtime/messages?wait=PT30S", ask, 200),
        api.get(&follow),
        api.complete(&task, json!({ "verdict": "yes" }))
    );
    assert_has(&repeated, json!({ "reply": "yes", "duplicate": true }));
    assert_has(&followed, json!({ "reply": "yes", "state": "answered" }));
}
