//! Where and why BPMN instances and their tasks ended, as a running Flowable says it.

use serde_json::{Value, json};

use crate::bpmn::{deploy_all, deployed, flows};
use crate::harness::*;

const HOUR: &str = "<timerEventDefinition><timeDuration>PT1H</timeDuration></timerEventDefinition>";
const TWICE: &str = "<multiInstanceLoopCharacteristics><loopCardinality>2</loopCardinality></multiInstanceLoopCharacteristics>";
const ONE_OF_TWO: &str = "<multiInstanceLoopCharacteristics><loopCardinality>2</loopCardinality>
    <completionCondition>${true}</completionCondition></multiInstanceLoopCharacteristics>";

/// The tasks `quit` and `other` side by side. The first leads to the end event `stop`.
fn quitting(definition: &str) -> String {
    let paths = flows(&["begin>fork", "fork>quit", "fork>other", "quit>stop"]);
    format!(
        r#"<startEvent id="begin"/><parallelGateway id="fork"/><userTask id="quit"/><userTask id="other"/>
        <endEvent id="stop">{definition}</endEvent>{paths}"#
    )
}

async fn complete_first(api: &Api, key: &str) {
    let tasks = api
        .get(&format!("/runtime/tasks?taskDefinitionKey={key}"))
        .await;
    api.complete(&id(&tasks["data"][0]), json!({})).await;
}

async fn fire(api: &Api) {
    let timer = api.only("/management/timer-jobs").await;
    let path = format!("/management/timer-jobs/{timer}");
    api.post(&path, json!({ "action": "move" }), 204).await;
}

async fn reasons(api: &Api, key: &str) -> Value {
    let path = format!("/history/historic-task-instances?taskDefinitionKey={key}");
    api.column(&path, "deleteReason").await
}

/// The `endActivityId` and `deleteReason` of each instance, oldest first.
async fn endings(api: &Api) -> Value {
    let list = api.get("/history/historic-process-instances").await;
    let rows = list["data"].as_array().unwrap().iter();
    rows.map(|row| json!([row["endActivityId"], row["deleteReason"]]))
        .collect()
}

async fn counts(api: &Api) -> Value {
    let path = "/history/historic-variable-instances?variableNameLike=nrOf%25";
    column(&api.column(path, "variable").await, "value")
}

#[tokio::test]
async fn a_completion_condition_is_not_mistaken_for_a_termination_that_follows() {
    let elements = format!(
        r#"<startEvent id="start"/><userTask id="vote">{ONE_OF_TWO}</userTask>
        <endEvent id="stop"><terminateEventDefinition/></endEvent>"#
    );
    let api = deployed(&elements, &["start>vote", "vote>stop"]).await;
    api.run(json!({})).await;
    complete_first(&api, "vote").await;
    assert_eq!(reasons(&api, "vote").await, json!([null, "MI_END"]));
    assert_eq!(counts(&api).await, json!([1, 1, 2]));
}

#[tokio::test]
async fn terminating_all_instances_names_their_activity_and_clears_its_counts() {
    let inner = quitting(r#"<terminateEventDefinition flowable:terminateMultiInstance="true"/>"#);
    let elements =
        format!(r#"<startEvent id="start"/><subProcess id="each">{TWICE}{inner}</subProcess>"#);
    let api = deployed(&elements, &["start>each"]).await;
    api.run(json!({})).await;
    complete_first(&api, "quit").await;
    let reason = "terminate end event (each)";
    assert_eq!(reasons(&api, "other").await, json!([reason, reason]));
    assert_eq!(counts(&api).await, json!([0, 0, 2]));
}

#[tokio::test]
async fn a_loops_own_boundary_event_leaves_its_counts_and_withdraws_its_overview() {
    let elements = format!(
        r#"<startEvent id="start"/><userTask id="vote"><multiInstanceLoopCharacteristics><extensionElements>
          <flowable:variableAggregation target="votes" createOverviewVariable="true"><variable source="choice"/></flowable:variableAggregation>
        </extensionElements><loopCardinality>2</loopCardinality></multiInstanceLoopCharacteristics></userTask>
        <boundaryEvent id="late" attachedToRef="vote">{HOUR}</boundaryEvent>"#
    );
    let api = deployed(&elements, &["start>vote"]).await;
    api.run(json!({})).await;
    let overview = "/history/historic-variable-instances?variableName=votes";
    api.only(overview).await;
    fire(&api).await;
    assert_eq!(api.get(overview).await["total"], 0);
    assert_eq!(counts(&api).await, json!([2, 0, 2]));
    assert_eq!(endings(&api).await, json!([["late", null]]));
}

#[tokio::test]
async fn called_instances_say_what_ended_them() {
    let terminate = "<terminateEventDefinition/>";
    let (enough, everything) = (
        "call activity completion condition met",
        "terminate end event (stop)",
    );
    for (repeat, definition, expected, reasons_of_tasks) in [
        (
            "",
            terminate,
            json!([["done", null], ["stop", "terminate end event"]]),
            json!(["terminate end event"]),
        ),
        (
            ONE_OF_TWO,
            terminate,
            json!([["done", null], ["ask", enough], ["ask", enough]]),
            json!([enough, enough]),
        ),
        (
            TWICE,
            r#"<terminateEventDefinition flowable:terminateAll="true"/>"#,
            json!([
                ["stop", everything],
                ["stop", everything],
                ["stop", everything]
            ]),
            json!([everything, everything]),
        ),
        (
            TWICE,
            r#"<errorEventDefinition errorRef="E1"/>"#,
            json!([
                ["failed", null],
                ["stop", "ERROR_EVENT E1"],
                ["failed", "boundary event (failed)"]
            ]),
            json!(["ERROR_EVENT E1", "boundary event (failed)"]),
        ),
    ] {
        let caller = format!(
            r#"<startEvent id="start"/><callActivity id="ask" calledElement="q">{repeat}</callActivity><endEvent id="done"/>
            <boundaryEvent id="failed" attachedToRef="ask"><errorEventDefinition/></boundaryEvent>"#
        );
        let api = deploy_all(&[
            ("p", &caller, &["start>ask", "ask>done"]),
            ("q", &quitting(definition), &[]),
        ])
        .await;
        api.run(json!({})).await;
        complete_first(&api, "quit").await;
        assert_eq!(endings(&api).await, expected);
        assert_eq!(reasons(&api, "other").await, reasons_of_tasks);
    }
}

#[tokio::test]
async fn a_canceled_transaction_says_so() {
    let inner = quitting("<cancelEventDefinition/>");
    let elements = format!(
        r#"<startEvent id="start"/><transaction id="deal">{inner}</transaction>
        <boundaryEvent id="off" attachedToRef="deal"><cancelEventDefinition/></boundaryEvent>"#
    );
    let api = deployed(&elements, &["start>deal"]).await;
    api.run(json!({})).await;
    complete_first(&api, "quit").await;
    assert_eq!(
        reasons(&api, "other").await,
        json!(["transaction canceled"])
    );
}

#[tokio::test]
async fn an_event_sub_process_is_named_by_the_start_event_that_occurred_unless_that_is_a_condition()
{
    let condition = r#"<startEvent id="ready"><conditionalEventDefinition><condition>${true}</condition></conditionalEventDefinition></startEvent>"#;
    let two = format!(
        r#"<startEvent id="heard"><messageEventDefinition messageRef="m"/></startEvent><startEvent id="due">{HOUR}</startEvent>"#
    );
    for (starts, reason) in [
        (&*two, json!("event subprocess(due)")),
        (condition, Value::Null),
    ] {
        let elements = format!(
            r#"<startEvent id="start"/><userTask id="work"/><subProcess id="handler" triggeredByEvent="true">{starts}</subProcess>"#
        );
        let api = deployed(&elements, &["start>work"]).await;
        let instance = api.run(json!({})).await;
        if reason.is_null() {
            let path = format!("/runtime/process-instances/{instance}/evaluate-conditions");
            send(api.request(reqwest::Method::POST, &path), 200).await;
        } else {
            fire(&api).await;
        }
        assert_eq!(reasons(&api, "work").await, json!([reason]));
        assert_eq!(endings(&api).await, json!([["handler", null]]));
        assert_eq!(
            api.get("/history/historic-variable-instances").await["total"],
            0
        );
    }
}

#[tokio::test]
async fn a_join_that_is_stuck_is_an_incident_but_no_dead_letter() {
    let elements = r#"<startEvent id="start"/><task id="never"/><parallelGateway id="join"/><endEvent id="end"/>"#;
    let api = deployed(elements, &["start>join", "never>join", "join>end"]).await;
    api.run(json!({})).await;
    api.only("/runtime/incidents").await;
    assert_eq!(api.get("/management/deadletter-jobs").await["total"], 0);
}
