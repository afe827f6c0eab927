use std::io::{Cursor, Write};

use reqwest::Method;
use serde_json::json;
use zip::write::SimpleFileOptions;

use crate::harness::*;

fn archive(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        archive
            .start_file(
                *name,
                SimpleFileOptions::default().compression_level(Some(1)),
            )
            .unwrap();
        archive.write_all(content).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[tokio::test]
async fn an_archive_deploys_its_definitions_and_keeps_its_other_files() {
    let api = Api::start().await;
    let definition = process("p", task("a")).to_string();
    let files = [
        ("flows/p.tabane.json", definition.as_bytes()),
        ("__MACOSX/flows/._p.tabane.json", b"\0"),
        ("flows/._p.tabane.json", b"\0"),
        ("説明 1.html", b"<script>"),
    ];
    let deployment = api.upload("", "Orders.BAR", archive(&files), 201).await;
    assert_has(&deployment, json!({ "name": "Orders", "tenantId": "" }));

    let resources = api
        .get(&format!(
            "{}/resources",
            deployment["url"].as_str().unwrap()
        ))
        .await;
    assert_eq!(
        column(&resources, "id"),
        json!(["flows/p.tabane.json", "説明 1.html"])
    );
    assert_eq!(
        column(&resources, "type"),
        json!(["processDefinition", "resource"])
    );
    assert_eq!(
        api.get(resources[0]["url"].as_str().unwrap()).await,
        resources[0]
    );
    let page = api
        .request(Method::GET, resources[1]["contentUrl"].as_str().unwrap())
        .send()
        .await
        .unwrap();
    assert_eq!(page.headers()["content-type"], "application/octet-stream");
    assert_eq!(page.text().await.unwrap(), "<script>");

    let id = api.only("/repository/process-definitions?key=p").await;
    assert!(id.starts_with("p:1:"));
    assert_eq!(
        api.get(&format!(
            "/repository/process-definitions/{id}/resourcedata"
        ))
        .await,
        process("p", task("a"))
    );
}

#[tokio::test]
async fn a_bad_upload_is_refused_with_its_cause() {
    let api = Api::start().await;
    let invalid = process("p", json!({ "id": "a", "kind": "tusk" })).to_string();
    let error = api.upload("", "p.tabane.json", invalid.into(), 400).await;
    assert_eq!(error["diagnostics"][0]["pointer"], "/body/kind");
    assert_names(
        &api.upload("", "p.zip", b"no archive".into(), 400).await,
        "p.zip",
    );
    assert_names(
        &api.upload("", "notes.txt", b"text".into(), 400).await,
        ".tabane.json",
    );
    assert_names(
        &api.upload("?deploymentKey=k", "notes.txt", b"text".into(), 400)
            .await,
        "deploymentKey",
    );
    api.upload("?tenantId=other", "notes.txt", b"text".into(), 403)
        .await;
    api.post("/repository/deployments", json!({}), 415).await;
    let half = vec![0; 33 << 20];
    assert_names(
        &api.upload("", "big.zip", archive(&[("a", &half), ("b", &half)]), 400)
            .await,
        "expands to more than 64 MiB",
    );
    assert_eq!(api.get("/repository/deployments").await["total"], 0);
}

#[tokio::test]
async fn versions_are_made_suspended_and_deleted() {
    let api = Api::with(task("a")).await;
    let second = api.deploy(&process("p", task("a"))).await;
    let same = api
        .upload(
            "?skipUnchanged=true",
            "process.tabane.json",
            process("p", task("a")).to_string().into(),
            201,
        )
        .await;
    assert_eq!(id(&same), second);
    assert_eq!(
        api.column(
            "/repository/process-definitions?sort=version&order=desc",
            "version"
        )
        .await,
        json!([2, 1])
    );

    let latest = format!(
        "/repository/process-definitions/{}",
        api.only("/repository/process-definitions?latest=true")
            .await
    );
    let instance = api.run(json!({})).await;
    assert_eq!(
        api.put(&latest, json!({ "action": "suspend" }), 200).await["suspended"],
        true
    );
    api.put(&latest, json!({ "action": "suspend" }), 409).await;
    api.put(
        &latest,
        json!({ "action": "activate", "includeProcessInstances": true }),
        400,
    )
    .await;
    api.post(
        "/runtime/process-instances",
        json!({ "processDefinitionKey": "p" }),
        400,
    )
    .await;

    api.delete(&format!("/repository/deployments/{second}"), 400)
        .await;
    api.delete(
        &format!("/repository/deployments/{second}?cascade=true"),
        204,
    )
    .await;
    api.look(&latest, 404).await;
    api.look(
        &format!("/history/historic-process-instances/{instance}"),
        404,
    )
    .await;
}

#[tokio::test]
async fn the_id_of_a_deleted_definition_leads_to_no_other() {
    let api = Api::with(task("a")).await;
    let deployment = api.deploy(&process("p", task("b"))).await;
    let deleted = api.only("/repository/process-definitions?version=2").await;
    let path = format!("/repository/deployments/{deployment}?cascade=true");
    api.delete(&path, 204).await;
    api.deploy(&process("p", task("c"))).await;

    let path = format!("/repository/process-definitions/{deleted}");
    api.look(&path, 404).await;
    let start = json!({ "processDefinitionId": deleted });
    api.post("/runtime/process-instances", start, 400).await;
}
