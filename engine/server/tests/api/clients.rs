//! Flowable's own worker clients, unchanged.

use std::process::{Command, Stdio};
use std::sync::Mutex;

use serde_json::json;

use crate::harness::*;
use crate::support::{PASSWORD, eventually};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/clients");

/// Node or Python, with the clients installed.
pub fn client(modules: &str, program: &str) -> Command {
    static INSTALLING: Mutex<()> = Mutex::new(());
    let _alone = INSTALLING.lock();
    let installed = Command::new("make")
        .args(["--silent", modules])
        .current_dir(FOLDER)
        .status();
    assert!(
        installed.unwrap().success(),
        "{modules} could not be installed"
    );
    let mut command = Command::new(program);
    command
        .current_dir(FOLDER)
        .envs([("PYTHONPATH", "python_modules"), ("no_proxy", "127.0.0.1")]);
    command
}

async fn serves_jobs(modules: &str, program: &str, script: &str) {
    let mut worker = client(modules, program);
    let handler = json!({ "id": "soldOut", "fault": "soldOut", "variable": "fault",
        "body": { "id": "keep", "kind": "assign", "set": [{ "to": "sum", "value": "fault.data.left" }] } });
    let api = Api::with(json!({ "id": "a", "kind": "invoke", "topic": "order", "retry": { "delay": "PT1H" }, "onFault": [handler] })).await;
    api.user("worker", &["worker"]).await;
    let mut instances = Vec::new();
    for outcome in ["success", "fault", "nothing", "failure", "exception"] {
        instances.push(api.run(json!({ "outcome": outcome, "sum": 21 })).await);
    }

    // The worker stops when its input closes, which a failing test does too.
    let mut worker = worker
        .args([script, &api.server.url, "worker", PASSWORD])
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    let is_done = async || {
        (api.get("/management/jobs?exceptionMessage=thrown").await["total"] == 1).then_some(())
    };
    eventually("the last job has failed", is_done).await;
    assert!(
        tokio::task::spawn_blocking(move || worker.wait())
            .await
            .unwrap()
            .unwrap()
            .success()
    );

    for (instance, expected) in instances.iter().zip([
        json!({ "sum": 42, "lines": [1] }),
        json!({ "sum": 0 }),
        json!({ "sum": 21 }),
    ]) {
        let ended = api.instance(instance).await;
        assert_eq!(ended["state"], "Completed");
        assert_has(&ended["variables"], expected);
    }
    assert_eq!(
        api.column("/management/deadletter-jobs", "processInstanceId")
            .await,
        json!([instances[3]])
    );
    assert_eq!(api.column("/management/jobs", "retries").await, json!([2]));
}

#[tokio::test]
async fn the_client_from_npm_works() {
    serves_jobs("node_modules", "node", "worker.js").await;
}

#[tokio::test]
async fn the_client_from_pypi_works() {
    serves_jobs("python_modules", "python3", "worker.py").await;
}
