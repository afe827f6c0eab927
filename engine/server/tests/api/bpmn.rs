//! BPMN processes, shown as a running Flowable shows them.

use serde_json::{Value, json};

use crate::harness::*;

/// Deploys the process `p`, whose flows are given as `from>to`.
pub async fn deployed(elements: &str, flows: &[&str]) -> Api {
    deploy_all(&[("p", elements, flows)]).await
}

pub fn flows(flows: &[&str]) -> String {
    let flows = flows.iter().filter_map(|flow| flow.split_once('>'));
    flows
        .map(|(from, to)| {
            format!(r#"<sequenceFlow id="{from}_{to}" sourceRef="{from}" targetRef="{to}"/>"#)
        })
        .collect()
}

/// Deploys processes, each with its id, elements and flows.
pub async fn deploy_all(processes: &[(&str, &str, &[&str])]) -> Api {
    let processes = processes.iter().map(|(id, elements, own)| {
        format!(r#"<process id="{id}">{elements}{}</process>"#, flows(own))
    });
    let file = format!(
        r#"<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:flowable="http://flowable.org/bpmn"
             targetNamespace="orders"><message id="m" name="placed"/>{}</definitions>"#,
        processes.collect::<String>()
    );
    let api = Api::start().await;
    api.upload("", "p.bpmn", file.into(), 201).await;
    api
}

pub async fn rows_of(api: &Api, activity_type: &str) -> Value {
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

#[tokio::test]
async fn a_sequential_loop_has_one_counter_and_a_transient_variable_no_history() {
    let elements = r#"<startEvent id="start"/>
        <serviceTask id="peek" flowable:expression="${'secret'}" flowable:resultVariable="token"
          flowable:storeResultVariableAsTransient="true"/>
        <task id="inTurn"><multiInstanceLoopCharacteristics isSequential="true"
          flowable:collection="names" flowable:elementVariable="name"/></task>
        <task id="atOnce"><multiInstanceLoopCharacteristics flowable:collection="names"
          flowable:elementIndexVariable="place"/></task>"#;
    let api = deployed(elements, &["start>peek", "peek>inTurn", "inTurn>atOnce"]).await;
    api.run(json!({ "names": ["ann", "bob"] })).await;
    let variables = async |name: &str| {
        let path = format!("/history/historic-variable-instances?variableName={name}");
        api.column(&path, "variable").await
    };
    let local =
        |name, kind, value| json!({ "name": name, "type": kind, "value": value, "scope": "local" });
    assert_eq!(
        variables("loopCounter").await,
        json!([local("loopCounter", "integer", json!(1))])
    );
    assert_eq!(
        variables("name").await,
        json!([local("name", "json", json!("bob"))])
    );
    assert_eq!(variables("place").await.as_array().unwrap().len(), 2);
    let details = api
        .get("/history/historic-detail?size=100")
        .await
        .to_string();
    assert!(
        details.contains("bob") && !details.contains("secret"),
        "{details}"
    );
}

#[tokio::test]
async fn an_event_sub_process_has_a_row_if_it_has_an_id() {
    for (id, rows, last) in [
        (r#"id="handler""#, json!(["handler"]), json!("handler")),
        ("", json!([]), Value::Null),
    ] {
        let elements = format!(
            r#"<startEvent id="start"/><userTask id="work"/><subProcess {id} triggeredByEvent="true">
              <startEvent id="heard"><messageEventDefinition messageRef="m"/></startEvent></subProcess>"#
        );
        let api = deployed(&elements, &["start>work"]).await;
        let instance = api.run(json!({})).await;
        api.post(
            "/runtime/messages",
            json!({ "name": "placed", "instance": instance }),
            200,
        )
        .await;
        assert_eq!(rows_of(&api, "eventSubProcess").await, rows);
        assert_eq!(
            api.column("/history/historic-process-instances", "endActivityId")
                .await,
            json!([last])
        );
    }
}

#[tokio::test]
async fn whoever_sends_a_start_signal_or_completes_a_task_is_recorded() {
    let elements = r#"<startEvent id="start"><signalEventDefinition flowable:signalExpression="go"/></startEvent>
        <userTask id="work" flowable:taskCompleterVariableName="${'done' += 'By'}"/><userTask id="next"/>"#;
    let api = deployed(elements, &["start>work", "work>next"]).await;
    api.post("/runtime/signals", json!({ "signalName": "go" }), 204)
        .await;
    let instance = api.only("/runtime/process-instances?startedBy=admin").await;
    api.complete(&api.task_of(&instance).await, json!({})).await;
    assert_eq!(
        api.instance(&instance).await["variables"]["doneBy"],
        "admin"
    );
}

#[tokio::test]
async fn a_failed_step_is_a_500_with_its_cause_and_changes_nothing() {
    let elements =
        r#"<startEvent id="start"/><serviceTask id="add" flowable:expression="${absent + 1}"/>"#;
    let api = deployed(elements, &["start>add"]).await;
    let start = json!({ "processDefinitionKey": "p" });
    let refusal = api.post("/runtime/process-instances", start, 500).await;
    assert_eq!(refusal["code"], "step-failed");
    assert!(refusal["exception"].as_str().unwrap().contains("absent"));
    assert_eq!(
        api.get("/history/historic-process-instances").await["total"],
        0
    );
}

#[tokio::test]
async fn a_definition_gives_its_own_file_and_its_start_form_key() {
    let elements = r#"<startEvent id="start" flowable:formKey="request"/><userTask id="work"/>"#;
    let api = deployed(elements, &["start>work"]).await;
    let definition = api.only("/repository/process-definitions").await;
    let path = format!("/repository/process-definitions/{definition}/resourcedata");
    let file = api.request(reqwest::Method::GET, &path).send().await;
    assert!(file.unwrap().text().await.unwrap().contains(elements));
    let path = format!("/form/form-data?processDefinitionId={definition}");
    assert_has(&api.get(&path).await, json!({ "formKey": "request" }));
}
