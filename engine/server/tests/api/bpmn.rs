//! BPMN processes, shown as a running Flowable shows them.

use serde_json::{Value, json};

use crate::harness::*;

/// Deploys the process `p`, whose flows are given as `from>to`.
async fn deployed(elements: &str, flows: &[&str]) -> Api {
    let flows = flows.iter().filter_map(|flow| flow.split_once('>'));
    let flows: Vec<_> = flows
        .map(|(from, to)| {
            format!(r#"<sequenceFlow id="{from}_{to}" sourceRef="{from}" targetRef="{to}"/>"#)
        })
        .collect();
    let file = format!(
        r#"<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:flowable="http://flowable.org/bpmn"
             targetNamespace="orders"><message id="m" name="placed"/><process id="p">{elements}{}</process></definitions>"#,
        flows.concat()
    );
    let api = Api::start().await;
    api.upload("", "p.bpmn", file.into(), 201).await;
    api
}

async fn rows_of(api: &Api, activity_type: &str) -> Value {
    let path = format!("/history/historic-activity-instances?activityType={activity_type}");
    api.column(&path, "activityId").await
}

#[tokio::test]
async fn history_has_a_row_for_each_token_at_a_join_and_for_each_boundary_event() {
    let elements = r#"<startEvent id="start"/><parallelGateway id="fork"/><task id="plain"/><userTask id="work"/>
        <boundaryEvent id="failed" attachedToRef="work"><errorEventDefinition/></boundaryEvent>
        <boundaryEvent id="late" attachedToRef="work">
          <timerEventDefinition><timeDuration>PT1H</timeDuration></timerEventDefinition></boundaryEvent>
        <parallelGateway id="join"/><endEvent id="end"/>"#;
    let flows = [
        "start>fork",
        "fork>plain",
        "fork>work",
        "plain>join",
        "work>join",
        "late>join",
        "failed>end",
        "join>end",
    ];
    let api = deployed(elements, &flows).await;
    let task = api.task_of(&api.run(json!({})).await).await;
    assert_eq!(rows_of(&api, "manualTask").await, json!(["plain"]));
    assert_eq!(
        rows_of(&api, "parallelGateway").await,
        json!(["fork", "join"])
    );
    let open = "boundaryEvent&finished=false&sort=activityId";
    assert_eq!(rows_of(&api, open).await, json!(["failed", "late"]));

    let timer = api.only("/management/timer-jobs?elementId=late").await;
    api.post(
        &format!("/management/timer-jobs/{timer}"),
        json!({ "action": "move" }),
        204,
    )
    .await;
    assert_eq!(rows_of(&api, open).await, json!([]));
    assert_eq!(
        rows_of(&api, "parallelGateway").await,
        json!(["fork", "join", "join"])
    );
    let canceled = api
        .get(&format!("/history/historic-task-instances/{task}"))
        .await;
    assert_has(
        &canceled,
        json!({ "name": null, "deleteReason": "boundary event (late)" }),
    );
}

#[tokio::test]
async fn start_events_are_listed_and_a_start_timer_is_fired() {
    let elements = r#"<startEvent id="byMessage"><messageEventDefinition messageRef="m"/></startEvent>
        <startEvent id="byTime"><timerEventDefinition><timeDuration>PT1H</timeDuration></timerEventDefinition></startEvent>
        <receiveTask id="hold"/><endEvent id="stop"><terminateEventDefinition/></endEvent>"#;
    let api = deployed(elements, &["byMessage>hold", "byTime>hold", "hold>stop"]).await;
    api.only("/repository/process-definitions?category=orders")
        .await;
    let timer = format!(
        "/management/timer-jobs/{}",
        api.only("/management/timer-jobs").await
    );
    assert_eq!(api.get(&timer).await["processInstanceId"], Value::Null);
    let fire = json!({ "action": "move" });
    api.user("ann", &["user"])
        .await
        .post(&timer, fire.clone(), 403)
        .await;
    api.post(&timer, fire.clone(), 204).await;
    api.post(&timer, fire, 404).await;

    let subscription = api.only("/runtime/event-subscriptions").await;
    let subscription = api
        .get(&format!("/runtime/event-subscriptions/{subscription}"))
        .await;
    assert_has(
        &subscription,
        json!({ "eventName": "placed", "activityId": "byMessage", "executionId": null }),
    );
    let execution = api.only("/runtime/executions?activityId=hold").await;
    api.put(
        &format!("/runtime/executions/{execution}"),
        json!({ "action": "trigger" }),
        204,
    )
    .await;
    assert_has(
        &api.get("/history/historic-process-instances").await["data"][0],
        json!({ "startActivityId": "byTime", "endActivityId": "stop", "deleteReason": "terminate end event (stop)" }),
    );
}

#[tokio::test]
async fn conditions_are_tested_on_request() {
    let elements = r#"<startEvent id="start"/><userTask id="next"/><intermediateCatchEvent id="ready">
        <conditionalEventDefinition><condition>${go}</condition></conditionalEventDefinition></intermediateCatchEvent>"#;
    let api = deployed(elements, &["start>ready", "ready>next"]).await;
    let instance = api.run(json!({ "go": true })).await;
    assert_eq!(api.get("/runtime/tasks").await["total"], 0);
    let path = format!("/runtime/process-instances/{instance}/evaluate-conditions");
    send(api.request(reqwest::Method::POST, &path), 200).await;
    api.task_of(&instance).await;
}
