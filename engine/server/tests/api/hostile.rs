//! Text that looks like SQL, markup, a header or an event comes back as it went in.

use base64::prelude::*;
use reqwest::Method;
use serde_json::json;

use crate::harness::*;
use crate::support::process::{Process, tabane};

const NAME: &str = r#"a'); DROP TABLE tabane_records;-- \ $1 "<b>&amp; ${1+1}"#;
const LINES: &str = "\r\n\r\nevent: forged\r\nSet-Cookie: forged\n\u{1b}[2J\0";

fn encoded(text: &str) -> String {
    percent_encoding::utf8_percent_encode(text, percent_encoding::NON_ALPHANUMERIC).to_string()
}

#[tokio::test]
async fn names_and_variables_are_stored_found_and_fed_as_they_are() {
    let titled = json!({ "id": "a", "kind": "task", "title": "${title}", "assignee": "${title}" });
    let api = Api::with(titled).await;
    api.run(json!({ "title": "other" })).await;
    let text = format!("{NAME}{LINES}");
    let values = variables(json!({ "title": NAME, NAME: text }));
    let start = json!({ "processDefinitionKey": "p", "businessKey": NAME, "variables": values });
    let instance = id(&api.post("/runtime/process-instances", start, 201).await);

    let by_key = format!("/runtime/process-instances?businessKey={}", encoded(NAME));
    assert_eq!(api.only(&by_key).await, instance);
    let tasks = format!("/runtime/tasks?assignee={}", encoded(NAME));
    assert_eq!(api.column(&tasks, "name").await, json!([NAME]));
    let test = json!({ "name": NAME, "value": text, "operation": "equals" });
    let found = api.post(
        "/query/process-instances",
        json!({ "variables": [test] }),
        200,
    );
    assert_eq!(column(&found.await["data"], "id"), json!([instance]));
    let variable = format!(
        "/runtime/process-instances/{instance}/variables/{}",
        encoded(NAME)
    );
    assert_eq!(api.get(&variable).await["value"], text);

    let feed = api.request(Method::GET, &format!("/history/instances/{instance}/feed"));
    let (mut feed, mut heard) = (feed.send().await.unwrap(), String::new());
    while !heard.contains("Set-Cookie") {
        heard += &String::from_utf8_lossy(&feed.chunk().await.unwrap().unwrap());
    }
    assert!(
        !heard.contains("\nevent: forged") && !heard.contains('\r'),
        "{heard}"
    );
}

#[tokio::test]
async fn a_files_name_reaches_no_header() {
    let api = Api::start().await;
    let content = BASE64_STANDARD.encode(process("p", task("a")).to_string());
    let definition = json!({ "name": "p.tabane.json", "content": content });
    let deploy = |name: String| json!({ "files": [definition, { "name": name, "content": "" }] });
    let refusal = api.post("/engine/deploy", deploy(format!("a{LINES}.html")), 400);
    assert_names(&refusal.await, "control characters");
    let name = format!("../{NAME}.html");
    let deployed = api.post("/engine/deploy", deploy(name.clone()), 200).await;
    let path = format!(
        "/repository/deployments/{}/resourcedata/{}",
        id(&deployed),
        encoded(&name)
    );
    let answer = api.request(Method::GET, &path).send().await.unwrap();
    assert_eq!(answer.status(), 200);
    let headers = format!("{:?}", answer.headers());
    assert!(
        headers.contains("sandbox") && !headers.contains("DROP"),
        "{headers}"
    );
}

#[tokio::test]
async fn a_name_cannot_forge_a_line_of_the_log() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("log");
    let mut command = tabane(&["serve", "--log-level", "debug", "--data"]);
    command.arg(folder.path().join("data"));
    command.env("TABANE_ADMIN_PASSWORD", crate::support::PASSWORD);
    let server = Process::start(command.stderr(std::fs::File::create(&log).unwrap()));
    let user = json!({ "id": r#"a","status"=200"#, "password": crate::support::PASSWORD });
    server
        .admin()
        .post("/process-api/identity/users", user.clone())
        .await
        .expect(201);
    let client = server.admin().basic(&id(&user), crate::support::PASSWORD);
    client
        .get(&format!("/process-api/identity/users/{}", encoded(LINES)))
        .await;
    client
        .basic(LINES, "wrong")
        .get("/process-api/identity/me")
        .await
        .expect(401);

    let log = std::fs::read_to_string(log).unwrap();
    let lines: Vec<serde_json::Value> = log.lines().map(|it| it.parse().expect(it)).collect();
    assert!(lines.iter().any(|line| line["user"] == user["id"]), "{log}");
    assert!(!log.contains("forged"), "{log}");
}

#[test]
fn a_files_name_cannot_steer_the_terminal() {
    for command in ["check", "run", "test"] {
        let output = tabane(&[command, "a\u{1b}[2J\r.tabane.json"])
            .output()
            .unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(
            said.contains("[2J") && !said.contains(['\u{1b}', '\r']),
            "{said:?}"
        );
    }
}
