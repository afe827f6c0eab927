use serde_json::json;

use crate::harness::*;

#[tokio::test]
async fn several_tasks_are_completed_together_or_not_at_all() {
    let api = Api::with(task("a")).await;
    let mut completions = Vec::new();
    for _ in 0..2 {
        completions.push(json!({ "task": api.task_of(&api.run(json!({})).await).await, "result": { "ok": true } }));
    }
    let with_stranger = [completions.clone(), vec![json!({ "task": "999-2" })]].concat();
    assert_names(
        &api.post(
            "/runtime/work/completions",
            json!({ "completions": with_stranger }),
            404,
        )
        .await,
        "999-2",
    );
    assert_eq!(api.get("/runtime/tasks").await["total"], 2);
    api.post(
        "/runtime/work/completions",
        json!({ "completions": completions }),
        204,
    )
    .await;
    assert_eq!(api.get("/runtime/process-instances").await["total"], 0);
}

#[tokio::test]
async fn incidents_are_repaired() {
    let divide = json!({ "id": "divide", "kind": "assign", "set": [{ "to": "share", "value": "10 / parts" }] });
    let api = Api::with(steps(&[
        json!({ "id": "fetch", "kind": "invoke", "topic": "fetch" }),
        divide,
        task("done"),
    ]))
    .await;
    let mut broken = Vec::new();
    for _ in 0..4 {
        let instance = api.run(json!({ "parts": "none" })).await;
        let job = api.only("/management/jobs").await;
        assert_eq!(
            api.get(&format!("/runtime/work/jobs/{job}")).await["input"]["parts"],
            "none"
        );
        api.post(
            &format!("/runtime/work/jobs/{job}/complete"),
            json!({}),
            204,
        )
        .await;
        broken.push((
            api.only(&format!("/runtime/incidents?instance={instance}"))
                .await,
            instance,
        ));
    }
    let [(retried, first), (bulk, second), (skipped, _), (_, moved)] = &broken[..] else {
        unreachable!()
    };
    let tree = api
        .get(&format!("/runtime/instances/{first}/activities"))
        .await;
    assert_has(
        &tree["activities"][2],
        json!({ "id": retried, "activity": "divide", "waitingFor": { "type": "repair" } }),
    );
    assert_eq!(
        api.get(&format!("/management/deadletter-jobs/{retried}"))
            .await["elementId"],
        "divide"
    );

    api.post(
        &format!("/runtime/incidents/{retried}/retry"),
        json!({}),
        500,
    )
    .await;
    for instance in [first, second] {
        api.post(
            &format!("/runtime/instances/{instance}/variables"),
            json!({ "variables": { "parts": 2 } }),
            200,
        )
        .await;
    }
    api.post(
        &format!("/runtime/incidents/{retried}/retry"),
        json!({}),
        204,
    )
    .await;
    api.post(
        "/runtime/incidents/retry",
        json!({ "incidents": [bulk] }),
        204,
    )
    .await;
    api.post(
        &format!("/runtime/activities/{skipped}/skip"),
        json!({}),
        204,
    )
    .await;
    api.post(
        &format!("/runtime/instances/{moved}/move"),
        json!({ "instance": first, "to": "done" }),
        400,
    )
    .await;
    api.post(
        &format!("/runtime/instances/{moved}/move"),
        json!({ "to": "done" }),
        200,
    )
    .await;
    assert_eq!(api.get("/runtime/incidents").await["total"], 0);
    assert_eq!(api.get("/runtime/tasks").await["total"], 4);
}

#[tokio::test]
async fn a_draft_is_never_overwritten_unnoticed() {
    let api = Api::start().await;
    let url = format!(
        "/repository/drafts/{}",
        id(&api
            .post(
                "/repository/drafts",
                json!({ "name": "d", "content": "{" }),
                201
            )
            .await)
    );
    api.put(
        &url,
        json!({ "name": "d", "content": "{}", "revision": 1 }),
        200,
    )
    .await;
    api.put(
        &url,
        json!({ "name": "d", "content": "[]", "revision": 1 }),
        409,
    )
    .await;
    assert_eq!(api.get(&url).await["content"], "{}");
    api.only("/repository/drafts?name=d").await;
    api.delete(&format!("{url}?revision=1"), 409).await;
    api.delete(&url, 204).await;
    api.look("/repository/drafts/nothing", 404).await;
}

#[tokio::test]
async fn an_inbox_finds_and_names_only_what_its_user_is_shown() {
    let api = Api::start().await;
    let (ann, bob) = (
        api.user("ann", &["user"]).await,
        api.user("bob", &["user"]).await,
    );
    let review = json!({ "id": "review", "name": "Review", "kind": "task", "assignee": "ann",
        "input": { "item": "item" }, "batch": { "key": "item", "max": 2 } });
    let variables = json!([{ "name": "item", "label": "Article" }, { "name": "salary" }]);
    let definition =
        json!({ "id": "buy", "starterUsers": ["boss"], "variables": variables, "body": review });
    api.deploy(&definition).await;
    let start = json!({ "process": "buy", "businessKey": "K-7", "variables": { "item": "Oak desk", "salary": 4321 } });
    let definition = api.post("/engine/start", start, 200).await["definition"].take();

    let found = async |who: &Api, query| {
        column(&who.post("/engine/tasks", query, 200).await["items"], "id")
    };
    let task = found(&ann, json!({ "text": "DESK k-7 review" })).await[0].take();
    assert!(task.is_string());
    assert_eq!(found(&api, json!({})).await, json!([task]));
    for (who, query) in [
        (&ann, json!({ "text": "desk chair" })),
        (&ann, json!({ "text": "4321" })),
        (&api, json!({ "mine": true })),
    ] {
        assert_eq!(found(who, query).await, json!([]));
    }

    let (alone, by_task) = (
        json!({ "definition": definition }),
        json!({ "definition": definition, "task": task }),
    );
    ann.post("/engine/getLabels", alone, 404).await;
    bob.post("/engine/getLabels", by_task.clone(), 404).await;
    assert_eq!(
        ann.post("/engine/getLabels", by_task, 200).await,
        json!({ "name": null, "activities": { "review": "Review" }, "variables": { "item": "Article" }, "batchKeys": { "review": "item" } })
    );
}
