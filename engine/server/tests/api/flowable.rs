//! Answers that were taken from a running Flowable, where Tabane's own would have been different.

use serde_json::{Value, json};

use crate::harness::*;

const INSTANCES: &str = "/runtime/process-instances";

/// `p`, named Order, has called `q`, which waits at its task `inner`. Gives the ids of their instances.
async fn caller_and_called() -> (Api, String, String) {
    let api = Api::start().await;
    api.deploy(&process("q", task("inner"))).await;
    let call = json!({ "id": "ask", "kind": "call", "process": "q" });
    let mut caller = process("p", steps(&[call, task("after")]));
    caller["name"] = json!("Order");
    api.deploy(&caller).await;
    let variables = variables(json!({ "a": 1, "b": 2 }));
    let start =
        json!({ "processDefinitionKey": "p", "businessKey": "Key-1", "variables": variables });
    let caller = id(&api.post(INSTANCES, start, 201).await);
    let called = api
        .only(&format!("{INSTANCES}?superProcessInstanceId={caller}"))
        .await;
    (api, caller, called)
}

#[tokio::test]
async fn instances_are_found_by_definition_activity_and_call() {
    let (api, caller, called) = caller_and_called().await;
    for (query, expected) in [
        ("processDefinitionName=Order", vec![&caller]),
        ("processDefinitionNameLike=or%25", vec![]),
        ("processDefinitionNameLikeIgnoreCase=or%25", vec![&caller]),
        ("processDefinitionKeyLikeIgnoreCase=Q", vec![&called]),
        ("processDefinitionKeys=q,r", vec![&called]),
        ("excludeProcessDefinitionKeys=q,r", vec![&caller]),
        (
            "businessKeyLikeIgnoreCase=key-_&excludeSubprocesses=true",
            vec![&caller],
        ),
        ("activeActivityId=inner", vec![&called]),
        ("activeActivityIds=after,ask", vec![&caller]),
        ("activeActivityId=after", vec![]),
        (&format!("subProcessInstanceId={called}"), vec![&caller]),
        (&format!("subProcessInstanceId={caller}"), vec![]),
        ("withoutTenantId=true&sort=tenantId", vec![&caller, &called]),
    ] {
        let found = api.column(&format!("{INSTANCES}?{query}"), "id").await;
        assert_eq!(found, json!(expected), "{query}");
    }
    api.look(&format!("{INSTANCES}?tenantIdLike=acme%25"), 403)
        .await;

    let definition = &api.get("/repository/process-definitions?key=p").await["data"][0];
    for filter in [
        json!({ "deploymentIdIn": [definition["deploymentId"], "999"], "includeProcessVariablesNames": ["b"] }),
        json!({ "processDefinitionIds": [definition["id"]], "includeProcessVariablesNames": ["b"] }),
    ] {
        let rows = &api.post("/query/process-instances", filter, 200).await["data"];
        assert_eq!(column(rows, "id"), json!([caller]));
        assert_eq!(column(&rows[0]["variables"], "name"), json!(["b"]));
    }
}

#[tokio::test]
async fn a_call_links_the_two_instances() {
    let (api, caller, called) = caller_and_called().await;
    let running = "/runtime/activity-instances?activityType=callActivity";
    let row = &api.get(running).await["data"][0];
    assert_has(
        row,
        json!({ "processInstanceId": caller, "calledProcessInstanceId": called }),
    );
    let root = api.get(&format!("/runtime/executions/{called}")).await;
    assert_eq!(root["superExecutionId"], row["executionId"]);

    let below = |instance| format!("/runtime/tasks?processInstanceIdWithChildren={instance}");
    api.complete(&api.only(&below(&caller)).await, json!({}))
        .await;
    assert_eq!(api.get(&below(&called)).await["total"], 0);
    let by_end = |is| format!("/history/historic-task-instances?processFinished={is}");
    assert_eq!(
        api.column(&by_end(true), "taskDefinitionKey").await,
        json!(["inner"])
    );
    assert_eq!(
        api.column(&by_end(false), "taskDefinitionKey").await,
        json!(["after"])
    );

    let variable = "/runtime/variable-instances?variableName=a";
    api.only(&format!("{variable}&processInstanceId={caller}"))
        .await;
    api.complete(&api.task_of(&caller).await, json!({})).await;
    assert_eq!(api.get(running).await["total"], 0);
    assert_eq!(api.get(variable).await["total"], 0);
}

#[tokio::test]
async fn tasks_are_found_by_the_people_linked_to_them() {
    let api = Api::with(task("a")).await;
    let task = api.task_of(&api.run(json!({})).await).await;
    let path = format!("/runtime/tasks/{task}");
    api.post(&path, json!({ "action": "claim" }), 200).await;
    let claim = |user| json!({ "action": "claim", "assignee": user });
    api.post(&path, claim("ann"), 200).await;
    let refusal = api.post(&path, claim("bob"), 409).await;
    assert_eq!(refusal["message"], "Task was already claimed");
    for (query, total) in [
        ("candidateGroup=clerks", 0),
        ("candidateGroup=clerks&ignoreAssignee=true", 1),
        ("candidateGroup=others&ignoreAssignee=true", 0),
        ("involvedUser=ann", 1),
        ("involvedUser=bob", 0),
        ("taskDefinitionKeys=a,b", 1),
        ("taskDefinitionKeys=b", 0),
        ("processDefinitionName=Order", 0),
        ("processInstanceBusinessKeyLike=%25", 0),
        ("withoutProcessInstanceId=true", 0),
    ] {
        let list = api.get(&format!("/runtime/tasks?{query}")).await;
        assert_eq!(list["total"], total, "{query}");
    }
}

#[tokio::test]
async fn only_a_user_becomes_the_assignee_by_completing() {
    let offered = json!({ "id": "b", "kind": "task", "candidateUsers": ["ann"] });
    let api = Api::with(steps(&[task("a"), offered])).await;
    let ann = api.user("ann", &["user"]).await;
    let instance = api.run(json!({})).await;
    api.complete(&api.task_of(&instance).await, json!({})).await;
    ann.complete(&api.task_of(&instance).await, json!({})).await;
    let assignees = api
        .column("/history/historic-task-instances", "assignee")
        .await;
    assert_eq!(assignees, json!([null, "ann"]));
}

#[tokio::test]
async fn a_generated_client_may_send_the_fields_that_it_does_not_use() {
    let api = Api::with(task("a")).await;
    let start = |name: Value| {
        let variables = variables(json!({ "nothing": null }));
        json!({ "processDefinitionKey": "p", "name": name, "transientVariables": [], "variables": variables })
    };
    assert_names(
        &api.post(INSTANCES, start(json!("x")), 400).await,
        "name: unsupported",
    );
    let started = api.post(INSTANCES, start(Value::Null), 201).await;
    assert_eq!(
        started["variables"],
        json!([{ "name": "nothing", "value": null, "scope": "local" }])
    );
    let task = api.task_of(&id(&started)).await;
    let completion = json!({ "action": "complete", "outcome": null, "formDefinitionId": null });
    api.post(&format!("/runtime/tasks/{task}"), completion, 200)
        .await;
}

#[tokio::test]
async fn a_timer_is_rescheduled() {
    let api =
        Api::with(json!({ "id": "pause", "kind": "wait", "timer": { "after": "PT1H" } })).await;
    let instance = api.run(json!({})).await;
    let timer = api
        .only("/management/timer-jobs?timersOnly=true&handlerType=trigger-timer")
        .await;
    assert_eq!(
        api.get("/management/timer-jobs?executable=true").await["total"],
        0
    );
    let path = format!("/management/timer-jobs/{timer}");
    let to = |due| json!({ "action": "reschedule", "dueDate": due });
    api.post(&path, to("2999-01-01T00:00:00Z"), 204).await;
    assert_eq!(api.get(&path).await["dueDate"], "2999-01-01T00:00:00.000Z");
    api.post(&path, to("2020-01-01T00:00:00Z"), 204).await;
    let ended = api
        .get(&format!(
            "/history/historic-process-instances/{instance}?wait=PT30S"
        ))
        .await;
    assert_eq!(ended["state"], "completed");
    api.post(&path, to("2999-01-01T00:00:00Z"), 400).await;
}

#[tokio::test]
async fn a_workers_error_writes_only_the_variables_that_its_result_could() {
    for (output, expected) in [
        (json!([{ "to": "x", "value": "1" }]), Value::Null),
        (Value::Null, json!("empty")),
    ] {
        let mut invoke = json!({ "id": "pay", "kind": "invoke", "topic": "pay" });
        if !output.is_null() {
            invoke["output"] = output;
        }
        let handler = json!({ "id": "declined", "fault": "declined", "body": task("review") });
        let api =
            Api::with(json!({ "id": "s", "kind": "scope", "body": invoke, "onFault": [handler] }))
                .await;
        let worker = api.user("worker", &["worker"]).await;
        let instance = api.run(json!({})).await;
        let acquire = json!({ "topic": "pay", "workerId": "w", "lockDuration": "PT1M" });
        let job = id(&worker
            .post("/external-job-api/acquire/jobs", acquire, 200)
            .await[0]);
        let path = format!("/external-job-api/acquire/jobs/{job}/bpmnError");
        let error = |worker| json!({ "workerId": worker, "errorCode": "declined", "variables": variables(json!({ "why": "empty" })) });
        worker.post(&path, error("other"), 403).await;
        worker.post(&path, error("w"), 204).await;
        api.task_of(&instance).await;
        assert_eq!(api.instance(&instance).await["variables"]["why"], expected);
    }
}
