//! Deployments, versions and drafts.

use super::prelude::*;

fn file(name: &str, content: impl AsRef<[u8]>) -> Resource {
    Resource {
        name: name.into(),
        content: content.as_ref().into(),
    }
}

fn definition(id: &str) -> Resource {
    let definition = json!({ "id": id, "body": task!("t") });
    file(&format!("{id}.tabane.json"), definition.to_string())
}

pub async fn a_deployment_keeps_its_files(w: &World) {
    let mut deploy = Deploy::new(vec![
        definition("a"),
        file("logo.png", [0, 255]),
        definition("b"),
    ])
    .unwrap();
    deploy.name = Some("Spring".into());
    let deployment = w
        .with_roles("dev", &[Role::Deployer])
        .run(deploy.clone())
        .await
        .unwrap();
    like!(deployment, { "name": "Spring", "deployedBy": "dev", "definitions": [{ "process": "a", "version": 1 }, { "process": "b" }] });
    let restarted = w.another().await;
    like!(
        get!(restarted, GetResource { "deployment": deployment["id"], "name": "logo.png" }),
        [0, 255]
    );
    like!(
        get!(restarted, GetSource { "definition": deployment["definitions"][0]["id"] }),
        definition("a").content
    );
    like!(
        list!(restarted, DeploymentQuery { "name": "Spring" }),
        [deployment]
    );

    assert_eq!(restarted.run(deploy.clone()).await.unwrap(), deployment);
    deploy.always_new = true;
    like!(restarted.run(deploy).await.unwrap()["definitions"], [{ "version": 2 }, { "version": 2 }]);
}

pub async fn a_bad_deployment_says_what_is_wrong(w: &World) {
    let error = w
        .deploy(json!({ "id": "p", "body": { "id": "x", "kind": "tsak" } }))
        .await
        .unwrap_err();
    assert_eq!(
        (error.code, error.diagnostics.len()),
        (ErrorCode::InvalidDefinition, 1)
    );
    let twice = file("again.tabane.json", definition("a").content);
    for files in [
        vec![file("notes.txt", "")],
        vec![definition("a"); 2],
        vec![definition("a"), twice],
    ] {
        assert!(Deploy::new(files).is_err());
    }
    let unstartable = json!({ "id": "z", "body": task!("t"), "startTimers": [{ "after": "PT1H" }], "variables": [{ "name": "n", "input": "required" }] });
    let deploy = Deploy::new(vec![
        definition("a"),
        file("z.tabane.json", unstartable.to_string()),
    ]);
    assert_eq!(
        w.refusal(deploy.unwrap()).await.unwrap().code,
        ErrorCode::InvalidDefinition
    );
}

pub async fn instances_stay_on_their_version(w: &World) {
    deploy!(w, "p", [task!("a"), task!("old")]);
    start!(w, "p");
    deploy!(w.another().await, "p", [task!("new")], { "variables": [{ "name": "n", "input": "optional" }] });
    like!(deploy!(w.elsewhere(), "p", [])["definitions"], [{ "version": 1 }]);
    start!(w, "p");
    w.complete("a", json!({})).await;
    run!(w, StartInstance { "process": "p", "version": 1 });
    refuse!(w, NotFound, StartInstance { "process": "p", "version": 3 });
    like!(
        column(&list!(w, TaskQuery {}), "activity"),
        ["old", "new", "a"]
    );
    like!(list!(w, DefinitionQuery {}), [{ "version": 1, "latest": false }, { "version": 2, "latest": true }]);
    like!(get!(w.staff("kim"), GetDefinition { "process": "p" }), { "startForm": [{ "name": "n", "required": false }] });
}

pub async fn racing_deployments_get_different_versions(w: &World) {
    let engines = [w.another().await, w.another().await];
    let deployments = engines
        .iter()
        .cycle()
        .zip(0..6)
        .map(async |(on, n)| deploy!(on, "p", [task!(format!("t{n}"))]));
    for (deployment, n) in join_all(deployments).await.iter().zip(0..) {
        for on in &engines {
            let instance = run!(on, StartInstance { "process": "p", "version": deployment["definitions"][0]["version"] });
            like!(on.at(&instance["id"]).await, [format!("t{n}")]);
        }
    }
}

pub async fn a_suspended_definition_starts_nothing(w: &World) {
    deploy!(
        w,
        "p",
        [
            step!("receive", "go", { "message": "go", "start": true }),
            task!("t")
        ]
    );
    deploy!(w, "caller", [step!("call", "c", { "process": "p" })]);
    run!(w, SendMessage { "name": "go" });
    run!(w, SuspendDefinition { "process": "p", "suspended": true });
    refuse!(w, Suspended, StartInstance { "process": "p" });
    refuse!(w, Suspended, SendMessage { "name": "go" });
    refuse!(w, StepFailed, StartInstance { "process": "caller" });
    like!(list!(w, DefinitionQuery { "suspended": true }), [{ "process": "p" }]);
    w.complete("t", json!({})).await;
    run!(w, SuspendDefinition { "process": "p", "suspended": false });
    run!(w, SendMessage { "name": "go" });
}

pub async fn deleting_a_deployment_brings_back_the_version_before(w: &World) {
    deploy!(w, "p", [task!("old")]);
    let second = json!({ "deployment": deploy!(w, "p", [task!("new")])["id"] });
    let id = start!(w, "p");
    assert_eq!(
        w.delete_deployment(second.clone()).await.unwrap_err().code,
        ErrorCode::InvalidState
    );
    w.complete("new", json!({})).await;
    w.delete_deployment(second).await.unwrap();
    like!(run!(w, StartInstance { "process": "p" }), { "version": 1 });
    like!(w.another().await.history(&id, "task").await, [{ "activity": "new" }, {}]);
    like!(deploy!(w, "p", [])["definitions"], [{ "version": 3 }]);
}

pub async fn a_cascade_deletes_instances_too(w: &World) {
    let deployment = deploy!(
        w,
        "p",
        [
            task!("a"),
            task!("b", { "batch": { "key": "1", "max": 3, "merge": true } })
        ]
    );
    for _ in 0..5 {
        start!(w, "p");
        w.complete("a", json!({})).await;
    }
    w.delete_deployment(json!({ "deployment": deployment["id"], "cascade": true }))
        .await
        .unwrap();
    like!(
        [
            list!(w, InstanceQuery {}),
            list!(w, TaskQuery { "ended": true }),
            list!(w, DefinitionQuery {})
        ],
        [[], [], []]
    );
}

pub async fn a_draft_is_saved_over_only_by_someone_who_saw_it(w: &World) {
    let draft = run!(w, SaveDraft { "name": "Idea", "content": "{ not yet" })["id"].take();
    refuse!(w, InvalidInput, SaveDraft { "draft": draft, "name": "Idea", "content": "" });
    run!(w.with_roles("dev", &[Role::Deployer]), SaveDraft { "draft": draft, "revision": 1, "name": "Plan", "content": "{}" });
    refuse!(w, Outdated, SaveDraft { "draft": draft, "revision": 1, "name": "Idea", "content": "" });
    refuse!(w, Outdated, DeleteDraft { "draft": draft, "revision": 1 });
    like!(list!(w, DraftQuery { "name": "Plan" }), [{ "content": "{}", "revision": 2, "savedBy": "dev" }]);
    run!(w, DeleteDraft { "draft": draft });
    like!(list!(w, DraftQuery {}), []);
}

pub async fn a_call_keeps_to_its_own_deployment_whoever_causes_it(w: &World) {
    let file = |id: &str, body: Json| Resource {
        name: format!("{id}.tabane.json").into(),
        content: json!({ "id": id, "body": body })
            .to_string()
            .as_bytes()
            .into(),
    };
    let call = step!("call", "c", { "process": "child", "sameDeployment": true });
    let files = vec![file("parent", call), file("child", task!("old"))];
    w.run(Deploy::new(files).unwrap()).await.unwrap();
    deploy!(w, "child", [task!("new")]);
    start!(w.staff("kim"), "parent");
    like!(list!(w, TaskQuery {}), [{ "activity": "old" }]);
}
