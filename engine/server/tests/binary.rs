//! The real binary: its commands, crashes, and several servers on one Postgres.

mod support;

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::RawQuery;
use serde_json::{Value, json};
use support::process::{Process, json_of, tabane};
use support::{Client, PASSWORD, eventually, mock};
use tabane_postgres::scratch;
use tokio::sync::watch;

const CALLER: &str = "/process-api/identity/me";
const TOKENS: &str = "/process-api/identity/users/admin/tokens";
const EXAMPLE: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../examples/expense.tabane.json"
);

async fn new_token(admin: &Client) -> Value {
    admin
        .post(TOKENS, json!({ "name": "test" }))
        .await
        .expect(201)["token"]
        .take()
}

#[test]
fn simulate_reports_on_a_load_and_the_file_beside_it() {
    let folder = tempfile::tempdir().unwrap();
    let load = folder.path().join("load.json");
    let simulate = |pool: &str| {
        let text = json!({ "arrivals": "PT10M", "dataFile": "claims.csv", "pools": { pool: 1 }, "durations": { "financeApproval": "PT5M" } });
        std::fs::write(&load, text.to_string()).unwrap();
        json_of(tabane(&["simulate", EXAMPLE, "--load"]).arg(&load))
    };
    std::fs::write(folder.path().join("claims.csv"), "amount\n2000\n50\n").unwrap();
    let (code, report) = simulate("finance");
    assert_eq!(
        (code, &report["pools"]["finance"]["utilisation"]),
        (0, &json!(0.25))
    );
    assert_eq!(report["activities"]["financeApproval"]["wait"]["mean"], 0.0);
    let (code, failure) = simulate("finanse");
    assert!(
        code == 1 && failure["error"].as_str().unwrap().contains("load.json:1:"),
        "{failure}"
    );
}

#[test]
fn convert_goes_both_ways_and_spares_its_input() {
    let folder = tempfile::tempdir().unwrap();
    let convert =
        |arguments: &[&str]| json_of(tabane(&["convert"]).args(arguments).current_dir(&folder));
    let read = |name| std::fs::read_to_string(folder.path().join(name)).unwrap();
    let (code, result) = convert(&[EXAMPLE, "a.bpmn"]);
    assert!(
        code == 0 && result["omissions"][0]["element"] == "expense",
        "{result}"
    );
    let (code, result) = convert(&["a.bpmn", "a.tabane.json"]);
    assert!(code == 0 && result["graphs"][0].is_null(), "{result}");
    let blocks = read("a.tabane.json");
    assert!(blocks.contains("\"while\"") && !blocks.contains("\"graph\""));

    for target in ["./a.tabane.json", "a.txt", "missing/a.bpmn"] {
        assert_eq!(convert(&["a.tabane.json", target]).0, 1, "{target}");
    }
    assert_eq!(read("a.tabane.json"), blocks);

    let second = "</process><process id='other'><startEvent id='s'/><task id='t'/>\
        <sequenceFlow id='f' sourceRef='s' targetRef='t'/></process>";
    std::fs::write(
        folder.path().join("two.bpmn"),
        read("a.bpmn").replace("</process>", second),
    )
    .unwrap();
    let (code, refusal) = convert(&["two.bpmn", "b.json"]);
    assert!(
        code == 1 && refusal.to_string().contains("expense, other"),
        "{refusal}"
    );
    assert_eq!(
        convert(&["two.bpmn", "b.json", "--process", "other"]).1["process"],
        "other"
    );
}

#[test]
fn check_reports_as_a_compiler_does() {
    assert_eq!(json_of(&mut tabane(&["check", EXAMPLE])).0, 0);
    let folder = tempfile::tempdir().unwrap();
    let broken = "{ \"id\": \"a\",\n  \"body\": { \"id\": \"b\", \"kind\": \"emty\" } }";
    std::fs::write(folder.path().join("a.tabane.json"), broken).unwrap();
    let output = tabane(&["check", "a.tabane.json", "missing"])
        .current_dir(&folder)
        .output()
        .unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(
        text.starts_with("a.tabane.json:2:") && text.contains("\nmissing: error"),
        "{text}"
    );
}

#[test]
fn a_bpel_process_is_checked_converted_and_run_with_what_it_imports() {
    let examples = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/bpel");
    let read = |name| std::fs::read_to_string(format!("{examples}/{name}")).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let write = |name, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    for name in ["processes", "shared files"] {
        std::fs::create_dir(folder.path().join(name)).unwrap();
    }
    let process = read("quote.bpel").replace("quote.wsdl", "../shared%20files/quote.wsdl");
    write("processes/quote.bpel", &process);
    write("shared files/quote.wsdl", &read("quote.wsdl"));
    let run = |arguments: &[&str]| json_of(tabane(arguments).current_dir(&folder));

    assert_eq!(
        run(&["convert", "processes/quote.bpel", "quote.tabane.json"]).0,
        0
    );
    for file in ["processes/quote.bpel", "processes", "quote.tabane.json"] {
        let (code, result) = run(&["run", file, "--var", "item=tea", "--var", "count=3"]);
        assert_eq!(
            (code, &result["reply"]),
            (0, &json!({ "price": "<price>12</price>" }))
        );
    }
    write(
        "shared files/quote.wsdl",
        &read("quote.wsdl").replace("</message>", "</massage>"),
    );
    let (code, report) = run(&["check", "processes"]);
    let diagnostics = report["files"][0]["diagnostics"].as_array().unwrap();
    let is_placed =
        |it: &Value| it["file"] == "shared files/quote.wsdl" && it["position"]["line"] == 13;
    assert!(code == 1 && diagnostics.iter().any(is_placed), "{report}");
}

#[tokio::test]
async fn data_survives_a_kill_and_moves_between_stores() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name).to_str().unwrap().to_owned();
    let embedded = ["--data", &path("first")];
    let server = Process::start(tabane(&["serve"]).args(embedded));
    let password = server.generated_password.clone().unwrap();
    let (code, refusal) = json_of(tabane(&["serve", "--listen", "127.0.0.1:0"]).args(embedded));
    assert!(
        code == 1 && refusal.to_string().contains("another process"),
        "{refusal}"
    );
    let token = new_token(&Client::new(&server.url).basic("admin", &password)).await;
    drop(server);

    let (postgres, last) = (
        ["--database-url", &scratch::url()],
        ["--data", &path("last")],
    );
    for (file, from, to) in [(path("a"), embedded, postgres), (path("b"), postgres, last)] {
        let exported = json_of(tabane(&["export", &file]).args(from));
        assert_eq!(exported.0, 0);
        assert_eq!(json_of(tabane(&["import", &file]).args(to)), exported);
        assert_eq!(json_of(tabane(&["import", &file]).args(to)).0, 1);
    }
    let (_, reset) = json_of(tabane(&["reset-password", "admin"]).args(last));
    let mut server = Process::start(tabane(&["serve"]).args(last));
    assert_eq!(server.generated_password, None);
    let client = || Client::new(&server.url);
    client()
        .bearer(token.as_str().unwrap())
        .get(CALLER)
        .await
        .expect(200);
    client()
        .basic("admin", &password)
        .get(CALLER)
        .await
        .expect(401);
    client()
        .basic("admin", reset["password"].as_str().unwrap())
        .get(CALLER)
        .await
        .expect(200);

    let process = server.child.id().to_string();
    std::process::Command::new("sh")
        .args(["-c", "kill $0", &process])
        .status()
        .unwrap();
    assert!(server.child.wait().unwrap().success());
}

#[tokio::test]
async fn servers_that_start_together_share_one_admin() {
    let url = scratch::url();
    let start = || Process::start(&mut tabane(&["serve", "--database-url", &url]));
    let servers = std::thread::scope(|scope| {
        [(); 3]
            .map(|()| scope.spawn(start))
            .map(|it| it.join().unwrap())
    });
    let shown: Vec<_> = servers
        .iter()
        .flat_map(|server| &server.generated_password)
        .collect();
    assert_eq!(shown.len(), 1);
    let admins = servers
        .each_ref()
        .map(|server| Client::new(&server.url).basic("admin", shown[0]));
    admins[1].get(CALLER).await.expect(200);
    let change = json!({ "password": PASSWORD });
    admins[0]
        .put("/process-api/identity/users/admin/password", change)
        .await
        .expect(204);
    eventually("the old password fails", async || {
        (admins[1].get(CALLER).await.status == 401).then_some(())
    })
    .await;
    servers[2].admin().get(CALLER).await.expect(200);
}

#[tokio::test]
async fn https_needs_only_a_certificate() {
    let folder = tempfile::tempdir().unwrap();
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
    std::fs::write(folder.path().join("cert"), made.cert.pem()).unwrap();
    std::fs::write(folder.path().join("key"), made.signing_key.serialize_pem()).unwrap();
    let server = Process::start(
        tabane(&["serve", "--tls-cert", "cert", "--tls-key", "key"])
            .current_dir(&folder)
            .env("TABANE_ADMIN_PASSWORD", PASSWORD),
    );
    assert!(server.url.starts_with("https://"));
    let mut client = server.admin();
    let root = reqwest::Certificate::from_der(made.cert.der()).unwrap();
    client.http = reqwest::Client::builder()
        .no_proxy()
        .tls_certs_only([root])
        .build()
        .unwrap();
    for base in ["/process-api", "/flowable-rest/service"] {
        let path = format!("{base}/identity/users/admin");
        let link = client.get(&path).await.expect(200)["url"].take();
        assert_eq!(link, format!("{}{path}", server.url));
    }
}

/// Kills a server while it has calls under way and timers pending, and lets another finish its instances.
async fn take_over(store: [&str; 2], is_shared: bool) {
    const INSTANCES: usize = 20;
    let (calls, gate) = (
        Arc::new(Mutex::new(HashSet::new())),
        watch::Sender::new(false),
    );
    let (seen, mut is_open) = (calls.clone(), gate.subscribe());
    let service = mock::serve(
        Router::new().fallback(async move |RawQuery(query): RawQuery| {
            seen.lock().unwrap().insert(query);
            is_open.wait_for(|is_open| *is_open).await.unwrap();
        }),
    )
    .await;
    let serve = || Process::serve(&[store[0], store[1], "--allow-host", &service]);
    let (first, second) = (serve(), is_shared.then(serve));

    let folder = tempfile::tempdir().unwrap();
    let definition = json!({ "id": "relay", "variables": [{ "name": "number", "input": "required" }],
        "body": { "id": "both", "kind": "flow", "branches": [
            { "id": "pause", "kind": "wait", "timer": { "after": "PT2S" } },
            { "id": "call", "kind": "invoke", "topic": "http", "retry": { "delay": "PT0.1S" },
                "input": { "url": format!("'http://{service}/'"), "query": "{'n': number}" } }] } });
    std::fs::write(
        folder.path().join("経費.tabane.json"),
        definition.to_string(),
    )
    .unwrap();
    let mut deploy = tabane(&[
        "deploy",
        "経費.tabane.json",
        "--url",
        &second.as_ref().unwrap_or(&first).url,
    ]);
    let (code, deployment) = json_of(deploy.env("TABANE_PASSWORD", PASSWORD).current_dir(&folder));
    assert_eq!(code, 0, "{deployment}");
    for number in 0..INSTANCES {
        let start = json!({ "processDefinitionKey": "relay", "variables": [{ "name": "number", "value": number }] });
        first
            .admin()
            .post("/process-api/runtime/process-instances", start)
            .await
            .expect(201);
    }
    eventually("all calls have begun", async || {
        (calls.lock().unwrap().len() == INSTANCES).then_some(())
    })
    .await;
    drop(first);
    gate.send_replace(true);

    let survivor = second.unwrap_or_else(serve);
    let ended = "/process-api/history/historic-process-instances?finished=true";
    let admin = survivor.admin();
    eventually("all have ended", async || {
        (admin.get(ended).await.expect(200)["total"] == INSTANCES).then_some(())
    })
    .await;
    drop(survivor);
    let purge =
        |age| json_of(tabane(&["purge", "--older-than", age]).args(store)).1["instances"].take();
    assert_eq!([purge("P1D"), purge("PT0S")], [0, INSTANCES]);
}

#[tokio::test]
async fn another_server_takes_over_timers_and_calls() {
    take_over(["--database-url", &scratch::url()], true).await;
}

#[tokio::test]
async fn a_restarted_server_takes_over_timers_and_calls() {
    let folder = tempfile::tempdir().unwrap();
    take_over(["--data", folder.path().to_str().unwrap()], false).await;
}

#[test]
fn test_replays_scenarios_and_says_where_they_diverge() {
    let examples = std::path::Path::new(EXAMPLE).parent().unwrap();
    let (code, result) = json_of(tabane(&["test", "--min-coverage", "100"]).arg(examples));
    assert_eq!((code, &result["passed"]), (0, &json!(4)), "{result}");

    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    let read = |path: std::path::PathBuf| std::fs::read_to_string(path).unwrap();
    let scenario =
        read(examples.join("scenarios/large-claim.scenario.json")).replace("../expense", "expense");
    write("expense.tabane.json", &read(EXAMPLE.into()));
    write("a.scenario.json", &scenario);
    let test = |flags: &[&str]| {
        let output = tabane(&["test", ".", "--junit", "out.xml"])
            .args(flags)
            .current_dir(&folder)
            .output()
            .unwrap();
        (
            output.status.code().unwrap(),
            String::from_utf8(output.stdout).unwrap(),
        )
    };
    assert_eq!(test(&[]).0, 0);
    let (code, text) = test(&["--min-coverage", "60"]);
    assert!(
        code == 1
            && text.contains("never started: `payByHand`")
            && text.contains("is 33%, below 60%"),
        "{text}"
    );

    write(
        "expense.tabane.json",
        &read(EXAMPLE.into()).replace("> 1000", "> 2000"),
    );
    write(
        "a.scenario.json",
        &scenario.replace("A large", "<A> & \\u001b large"),
    );
    write(
        "b.scenario.json",
        &scenario.replace("\"start\"", "\"strat\""),
    );
    write(
        "c.scenario.json",
        &scenario.replace("expense.tabane", "gone.tabane"),
    );
    let (code, text) = test(&[]);
    assert_eq!(code, 1);
    for expected in [
        "a.scenario.json:24:5: step 4, complete `managerApproval`\n  waiting: expected `financeApproval`, found nothing\n",
        "decided at `largeClaim`: amount 1,250 ≤ 2,000",
        "b.scenario.json:10:13: error[unknown-property]",
        "cannot read ./gone.tabane.json",
        "scenarios: 3, passed: 0, failed: 3",
    ] {
        assert!(text.contains(expected), "{expected}\n{text}");
    }
    let xml = read(folder.path().join("out.xml"));
    assert!(
        xml.contains(r#"tests="3" failures="1" errors="2""#),
        "{xml}"
    );
    assert!(
        xml.contains(r#"name="&lt;A&gt; &amp;   large claim needs finance""#),
        "{xml}"
    );
    std::fs::create_dir(folder.path().join("empty")).unwrap();
    assert_eq!(
        json_of(tabane(&["test"]).arg(folder.path().join("empty"))).0,
        1
    );
}

#[test]
fn test_takes_bpmn_files() {
    let bpmn = r#"<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" targetNamespace="urn:test">
      <process id="order" isExecutable="true">
        <startEvent id="start"/> <userTask id="enter"/> <exclusiveGateway id="size" default="small"/>
        <userTask id="approve"/> <userTask id="chase"/> <endEvent id="end"/>
        <boundaryEvent id="late" attachedToRef="approve">
          <timerEventDefinition><timeDuration>P1D</timeDuration></timerEventDefinition>
        </boundaryEvent>
        <sequenceFlow id="a" sourceRef="start" targetRef="enter"/>
        <sequenceFlow id="b" sourceRef="enter" targetRef="size"/>
        <sequenceFlow id="large" sourceRef="size" targetRef="approve">
          <conditionExpression>${total > 1000}</conditionExpression>
        </sequenceFlow>
        <sequenceFlow id="small" sourceRef="size" targetRef="end"/>
        <sequenceFlow id="c" sourceRef="late" targetRef="chase"/>
      </process></definitions>"#;
    let scenario = json!({ "definitions": ["order.bpmn"], "steps": [
        { "start": "order" },
        { "complete": "enter", "data": { "total": 1250 }, "expect": { "waiting": [] } },
        { "wait": "P1D", "expect": { "waiting": ["chase"] } },
    ] });
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("order.bpmn"), bpmn).unwrap();
    std::fs::write(folder.path().join("a.scenario.json"), scenario.to_string()).unwrap();
    let (_, result) = json_of(tabane(&["test"]).arg(folder.path()));
    let divergences = result["scenarios"][0]["divergences"].as_array().unwrap();
    assert_eq!(divergences.len(), 1, "{result}");
    assert_eq!(
        divergences[0]["reasons"],
        json!(["`size`: total 1,250 > 1,000, so `approve`"])
    );
    let coverage = &result["coverage"][0];
    assert_eq!(
        coverage["activities"]["missed"],
        json!(["`end`"]),
        "{coverage}"
    );
    assert_eq!(coverage["branches"]["missed"], json!(["`size` → `end`"]));
    assert_eq!(coverage["branches"]["total"], 3);
}
