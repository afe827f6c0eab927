//! The rows that a running Flowable has for the activities, tasks, variables and subscriptions of BPMN processes.

use serde_json::{Value, json};

use crate::bpmn::{deploy_all, deployed, rows_of};
use crate::harness::*;

const ACTIVITIES: &str = "/history/historic-activity-instances";
const TASKS: &str = "/history/historic-task-instances";
const VARIABLES: &str = "/history/historic-variable-instances";
const REMINDER: &str = r#"<boundaryEvent id="remind" attachedToRef="work" cancelActivity="false">
    <timerEventDefinition><timeDuration>PT1H</timeDuration></timerEventDefinition></boundaryEvent>"#;

/// The name and the type of each variable.
async fn types(api: &Api, query: &str) -> Value {
    let rows = api
        .column(&format!("{VARIABLES}?{query}"), "variable")
        .await;
    let rows = rows.as_array().unwrap().iter();
    rows.map(|it| (it["name"].as_str().unwrap(), it["type"].clone()))
        .collect()
}

#[tokio::test]
async fn a_timer_that_has_fired_has_another_row_until_its_activity_ends() {
    let elements = format!(r#"<startEvent id="start"/><userTask id="work"/>{REMINDER}"#);
    let api = deployed(&elements, &["start>work"]).await;
    let instance = api.run(json!({})).await;
    let timer = format!(
        "/management/timer-jobs/{}",
        api.only("/management/timer-jobs").await
    );
    api.post(&timer, json!({ "action": "move" }), 204).await;
    assert_eq!(
        rows_of(&api, "boundaryEvent&finished=false").await,
        json!(["remind"])
    );
    api.complete(&api.task_of(&instance).await, json!({})).await;
    assert_eq!(
        rows_of(&api, "boundaryEvent&finished=true").await,
        json!(["remind", "remind"])
    );
}

#[tokio::test]
async fn a_loop_without_instances_leaves_no_trace() {
    let elements = format!(
        r#"<startEvent id="start"/><userTask id="work"><multiInstanceLoopCharacteristics>
        <loopCardinality>0</loopCardinality></multiInstanceLoopCharacteristics></userTask>{REMINDER}"#
    );
    let api = deployed(&elements, &["start>work"]).await;
    api.run(json!({})).await;
    assert_eq!(
        api.column(ACTIVITIES, "activityId").await,
        json!(["start", "start_work"])
    );
    assert_eq!(types(&api, "").await, json!({}));
}

#[tokio::test]
async fn names_and_ids_are_shown_as_written_or_evaluated() {
    let elements = r#"<startEvent id="start" name=""/><task id="check" name="Check ${product}"/>
        <userTask id="work" name=" Work "/><endEvent id="end"/>
        <sequenceFlow id="padded " sourceRef="start" targetRef="check"/>
        <sequenceFlow sourceRef="work" targetRef="end"/><sequenceFlow sourceRef="work" targetRef="end"/>"#;
    let api = deployed(elements, &["check>work"]).await;
    let instance = api.run(json!({ "product": "tea" })).await;
    let names = api.column(ACTIVITIES, "activityName").await;
    assert_eq!(names, json!(["", null, "Check tea", null, " Work "]));
    assert_eq!(api.column(TASKS, "name").await, json!(["Work"]));
    api.complete(&api.task_of(&instance).await, json!({})).await;
    let flows = json!([
        "padded ",
        "check_work",
        "_flow_work__end",
        "_flow_work__end"
    ]);
    assert_eq!(rows_of(&api, "sequenceFlow").await, flows);
}

#[tokio::test]
async fn no_token_is_further_on_than_the_one_that_terminates() {
    let elements = r#"<startEvent id="start"/><parallelGateway id="fork"/><task id="quick"/><userTask id="next"/>
        <userTask id="unstarted"/><endEvent id="stop"><terminateEventDefinition/></endEvent>"#;
    let api = deployed(
        elements,
        &[
            "start>fork",
            "fork>quick",
            "fork>stop",
            "fork>unstarted",
            "quick>next",
        ],
    )
    .await;
    api.run(json!({})).await;
    let taken = json!(["start_fork", "fork_quick", "fork_stop", "fork_unstarted"]);
    assert_eq!(rows_of(&api, "sequenceFlow").await, taken);
}

#[tokio::test]
async fn an_asynchronous_join_has_a_row_for_each_token() {
    let elements = r#"<startEvent id="start"/><task id="a"/><task id="b"/>
        <inclusiveGateway id="join" flowable:async="true"/><endEvent id="end"/>"#;
    let api = deployed(
        elements,
        &["start>a", "start>b", "a>join", "b>join", "join>end"],
    )
    .await;
    api.run(json!({})).await;
    assert_eq!(
        rows_of(&api, "inclusiveGateway").await,
        json!(["join", "join"])
    );
}

#[tokio::test]
async fn a_triggerable_task_lasts_until_its_trigger() {
    let elements = r#"<startEvent id="start"/><serviceTask id="ask" flowable:expression="${true}" flowable:triggerable="true"/>"#;
    let api = deployed(elements, &["start>ask"]).await;
    api.run(json!({})).await;
    assert_eq!(
        rows_of(&api, "serviceTask&finished=false").await,
        json!(["ask"])
    );
    assert_eq!(api.get("/runtime/event-subscriptions").await["total"], 0);
    let execution = format!(
        "/runtime/executions/{}",
        api.only("/runtime/executions?activityId=ask").await
    );
    api.put(&execution, json!({ "action": "trigger" }), 204)
        .await;
    assert_eq!(
        rows_of(&api, "serviceTask&finished=true").await,
        json!(["ask"])
    );
}

#[tokio::test]
async fn a_skipped_task_is_in_the_history_without_its_people() {
    let elements = r#"<startEvent id="start"/><userTask id="work" name="Work" flowable:skipExpression="${true}"
        flowable:assignee="kim" flowable:priority="7"><documentation>old</documentation><documentation>new</documentation></userTask>"#;
    let api = deployed(elements, &["start>work"]).await;
    api.run(json!({ "_FLOWABLE_SKIP_EXPRESSION_ENABLED": true }))
        .await;
    let task = api
        .only(&format!("{TASKS}?taskDefinitionKey=work&finished=true"))
        .await;
    assert_has(
        &api.get(&format!("{TASKS}/{task}")).await,
        json!({ "name": "Work", "description": "new", "priority": 7, "assignee": null, "deleteReason": null }),
    );
    let rows = format!("{ACTIVITIES}?activityType=userTask");
    assert_eq!(api.column(&rows, "taskId").await, json!([task]));
}

#[tokio::test]
async fn each_history_level_keeps_its_share() {
    let everything = json!(["start", "start_kept", "kept", "kept_other", "other"]);
    for (level, activities, tasks, variables) in [
        ("instance", json!(["kept"]), 0, 0),
        ("task", json!(["kept"]), 2, 0),
        ("activity", everything.clone(), 0, 1),
        ("audit", everything, 2, 1),
    ] {
        let elements = format!(
            r#"<extensionElements><flowable:historyLevel>{level}</flowable:historyLevel></extensionElements>
            <startEvent id="start"/><userTask id="other"/><userTask id="kept">
            <extensionElements><flowable:includeInHistory>true</flowable:includeInHistory></extensionElements></userTask>"#
        );
        let api = deployed(&elements, &["start>kept", "kept>other"]).await;
        let instance = api.run(json!({ "secret": "early" })).await;
        for _ in 0..2 {
            api.complete(&api.task_of(&instance).await, json!({ "secret": "late" }))
                .await;
        }
        assert_eq!(
            api.column(ACTIVITIES, "activityId").await,
            activities,
            "{level}"
        );
        assert_eq!(api.get(TASKS).await["total"], tasks, "{level}");
        assert_eq!(api.get(VARIABLES).await["total"], variables, "{level}");
        let stored = api.get(&format!("/history/instances/{instance}")).await;
        assert_eq!(
            stored.to_string().contains("early"),
            variables == 1,
            "{level}"
        );
        assert_has(
            &api.get(&format!("/history/historic-process-instances/{instance}"))
                .await,
            json!({ "startActivityId": "start", "endActivityId": "other" }),
        );
    }
}

#[tokio::test]
async fn calculated_numbers_are_long_and_only_data_objects_exist_unwritten() {
    let elements = r#"<dataObject id="d" name="blank"/>
        <startEvent id="start"><extensionElements><flowable:formProperty id="ungiven"/></extensionElements></startEvent>
        <serviceTask id="add" flowable:expression="${given + 1}" flowable:resultVariable="sum"/>
        <serviceTask id="keep" flowable:expression="${given}" flowable:resultVariable="copy"/><userTask id="work"/>
        <serviceTask id="step" flowable:expression="${execution.setVariable('count', count + 1)}"/>"#;
    let api = deployed(
        elements,
        &["start>add", "add>keep", "keep>work", "work>step"],
    )
    .await;
    let instance = api.run(json!({ "given": 1, "count": 0 })).await;
    let mut expected = json!({ "blank": null, "copy": "integer", "count": "integer", "given": "integer", "sum": "long" });
    assert_eq!(types(&api, "").await, expected);
    api.complete(&api.task_of(&instance).await, json!({})).await;
    expected["count"] = json!("long");
    assert_eq!(types(&api, "").await, expected);
}

#[tokio::test]
async fn an_item_of_a_list_is_json_in_the_instance_that_it_is_passed_to() {
    let caller = r#"<startEvent id="start"/><callActivity id="ask" calledElement="q"><extensionElements>
        <flowable:in source="name" target="item"/><flowable:in sourceExpression="Dear ${name}" target="text"/></extensionElements>
        <multiInstanceLoopCharacteristics flowable:collection="names" flowable:elementVariable="name"/></callActivity>"#;
    let api = deploy_all(&[
        ("p", caller, &["start>ask"]),
        ("q", r#"<startEvent id="begin"/>"#, &[]),
    ])
    .await;
    api.run(json!({ "names": ["ann"] })).await;
    let called = api
        .only("/history/historic-process-instances?processDefinitionKey=q")
        .await;
    let found = types(&api, &format!("processInstanceId={called}")).await;
    assert_eq!(found, json!({ "item": "json", "text": "string" }));
}

#[tokio::test]
async fn a_variable_listener_is_a_subscription_and_an_ad_hoc_activity_is_not() {
    let elements = r#"<startEvent id="start"/><adHocSubProcess id="any"><userTask id="work"/></adHocSubProcess>
        <boundaryEvent id="changed" attachedToRef="any"><extensionElements>
        <flowable:variableListenerEventDefinition variableName="stock"/></extensionElements></boundaryEvent>"#;
    let api = deployed(elements, &["start>any"]).await;
    let instance = api.run(json!({})).await;
    let list = "/runtime/event-subscriptions";
    assert_has(
        &api.get(&format!("{list}/{}", api.only(list).await)).await,
        json!({ "eventType": "variable", "eventName": "stock", "activityId": "changed" }),
    );
    let path = format!("/runtime/process-instances/{instance}/variables");
    api.put(&path, variables(json!({ "stock": 1 })), 201).await;
    assert_eq!(api.get(list).await["total"], 0);
}

#[tokio::test]
async fn other_roles_are_identity_links_that_give_no_rights() {
    let elements = r#"<startEvent id="start"/><userTask id="work"><extensionElements>
        <flowable:customResource flowable:name="supervisor"><resourceAssignmentExpression>
        <formalExpression>user(${boss}), group(board)</formalExpression></resourceAssignmentExpression>
        </flowable:customResource></extensionElements></userTask>"#;
    let api = deployed(elements, &["start>work"]).await;
    let task = api.task_of(&api.run(json!({ "boss": "ann" })).await).await;
    let links = format!("/runtime/tasks/{task}/identitylinks");
    api.post(&links, json!({ "user": "bob", "type": "participant" }), 201)
        .await;
    api.delete(&format!("{links}/groups/board/supervisor"), 204)
        .await;
    let left = api.get(&links).await;
    assert_eq!(column(&left, "user"), json!(["ann", "bob"]));
    assert_eq!(column(&left, "type"), json!(["supervisor", "participant"]));
    api.only("/runtime/tasks?involvedUser=ann").await;
    let ann = api.user("ann", &["user"]).await;
    ann.look(&format!("/runtime/tasks/{task}"), 404).await;
}

#[tokio::test]
async fn an_operator_is_the_starter_of_what_their_process_signals_and_a_user_is_not() {
    let signal = r#"<signalEventDefinition flowable:signalExpression="go"/>"#;
    let sender = format!(
        r#"<startEvent id="start"/><intermediateThrowEvent id="tell">{signal}</intermediateThrowEvent>"#
    );
    let hearer = format!(r#"<startEvent id="told">{signal}</startEvent>"#);
    let api = deploy_all(&[("p", &sender, &["start>tell"]), ("q", &hearer, &[])]).await;
    api.run(json!({})).await;
    api.user("ann", &["user"]).await.run(json!({})).await;
    // Signals of one name are heard in order, and this one is answered once it has been.
    api.post("/runtime/signals", json!({ "signalName": "go" }), 204)
        .await;
    let started = "/history/historic-process-instances?processDefinitionKey=q";
    assert_eq!(
        api.column(started, "startUserId").await,
        json!(["admin", null, "admin"])
    );
}

#[tokio::test]
async fn a_version_number_is_free_again_only_once_its_instances_are_purged() {
    let api = Api::start().await;
    let mut versions = Vec::new();
    for cascade in [true, false, true] {
        api.deploy(&process("p", task("a"))).await;
        let definition = &api.get("/repository/process-definitions").await["data"][0];
        versions.push(definition["version"].clone());
        let deployment = definition["deploymentId"].as_str().unwrap();
        api.delete(
            &format!("/repository/deployments/{deployment}?cascade={cascade}"),
            204,
        )
        .await;
    }
    assert_eq!(versions, [1, 1, 2]);
}
