//! `invoke` on the topic `http`, through `tabane run`, and OIDC against a mock issuer.

mod support;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::extract::{Path, Request};
use axum::http::{HeaderMap, StatusCode};
use axum::response::Redirect;
use axum::routing::{any, get};
use axum::{Json, Router};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use ring::rand::SystemRandom;
use ring::signature::{self, RsaEncoding, RsaKeyPair, RsaPublicKeyComponents};
use ring::signature::{ECDSA_P256_SHA256_FIXED_SIGNING as P256, EcdsaKeyPair, KeyPair};
use rustls::pki_types::{PrivateKeyDer, pem::PemObject};
use serde_json::{Value, json};
use support::process::{json_of, tabane};
use support::{TestServer, mock};

const SECRET: &str = "a-long-secret-key=";

/// Posts to the URL with two quick attempts, and returns what `tabane run` printed.
async fn call(url: &str, allowed: &[&str]) -> Value {
    call_with(url, allowed, Some("result.body")).await
}

/// The expression gives the variable `answer`.
async fn call_with(url: &str, allowed: &[&str], answer: Option<&str>) -> Value {
    let mut definition = json!({ "id": "caller",
        "variables": [{ "name": "url", "input": "required" }, { "name": "answer" }],
        "body": { "id": "call", "kind": "invoke", "topic": "http", "timeout": "PT3S",
            "input": { "url": "url", "query": "{'q': 'a&b'}", "body": "{'sum': 5}" },
            "retry": { "attempts": 2, "delay": "PT0.01S" } } });
    if let Some(answer) = answer {
        definition["body"]["output"] = json!([{ "to": "answer", "value": answer }]);
    }
    run("a.tabane.json", &definition.to_string(), url, allowed).await
}

/// Runs Flowable's HTTP task with these fields.
async fn call_from_bpmn(url: &str, host: &str, fields: &[(&str, &str)]) -> Value {
    let fields = fields
        .iter()
        .map(|(name, value)| format!(r#"<f:field name="{name}" stringValue="{value}"/>"#));
    let file = format!(
        r#"<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:f="http://flowable.org/bpmn" targetNamespace="t">
          <process id="caller" isExecutable="true">
            <startEvent id="start"/><sequenceFlow id="in" sourceRef="start" targetRef="call"/>
            <serviceTask id="call" f:type="http"><extensionElements>
              <f:field name="requestMethod" stringValue="GET"/><f:field name="requestUrl" expression="${{url}}"/>
              <f:field name="saveResponseParameters" stringValue="true"/>{}
            </extensionElements></serviceTask>
          </process>
        </definitions>"#,
        String::from_iter(fields)
    );
    run("a.bpmn", &file, url, &[host]).await
}

async fn run(name: &str, source: &str, url: &str, allowed: &[&str]) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let credentials = json!([{ "origin": format!("http://{}", allowed[0]),
        "headers": { "authorization": format!("Bearer {SECRET}") } }]);
    std::fs::write(folder.path().join(name), source).unwrap();
    std::fs::write(folder.path().join("keys.json"), credentials.to_string()).unwrap();
    let mut command = tabane(&["run", name, "--service-credentials", "keys.json"]);
    command.args([
        "--var",
        &format!("url={url}"),
        "--allow-host",
        &allowed.join(","),
    ]);
    command.current_dir(folder.path());
    let (code, result) = tokio::task::spawn_blocking(move || json_of(&mut command))
        .await
        .unwrap();
    assert_eq!(
        code == 0,
        result["instance"]["state"] == "Completed",
        "{result}"
    );
    assert!(!result.to_string().contains(SECRET), "{result}");
    result
}

async fn echo(request: Request) -> Json<Value> {
    let (head, body) = request.into_parts();
    let body = axum::body::to_bytes(body, 1_000).await.unwrap();
    let key = head
        .headers
        .get("authorization")
        .map(|it| it.to_str().unwrap());
    Json(json!([
        head.method.as_str(),
        head.uri.query(),
        key,
        str::from_utf8(&body).unwrap()
    ]))
}

#[track_caller]
fn assert_incident(result: &Value, cause: &str) {
    let waiting = result["waiting"].to_string();
    assert!(
        waiting.contains("incident") && waiting.contains(cause),
        "{result}"
    );
}

#[tokio::test]
async fn statuses_become_results_retries_faults_and_incidents() {
    let keys = Arc::new(std::sync::Mutex::new(Vec::new()));
    let seen = keys.clone();
    let status = async move |Path(status): Path<u16>, headers: HeaderMap| {
        seen.lock()
            .unwrap()
            .push(headers["idempotency-key"].clone());
        (
            StatusCode::from_u16(status).unwrap(),
            Json(json!({ "why": "because" })),
        )
    };
    let routes = Router::new()
        .route("/echo", any(echo))
        .route("/large", any(async || "x".repeat(5 << 20)))
        .route("/silent", any(std::future::pending::<()>))
        .route("/{status}", any(status));
    let host = mock::serve(routes).await;
    let call = async |path| call(&format!("http://{host}/{path}"), &[&host]).await;

    assert_incident(&call("503").await, "503");
    let sent = std::mem::take(&mut *keys.lock().unwrap());
    assert!(sent.len() == 2 && sent[0] == sent[1], "{sent:?}");
    assert_incident(&call("401").await, "401");
    assert_eq!(keys.lock().unwrap().len(), 1);

    let fault = &call("404").await["instance"]["fault"];
    assert_eq!(
        (&fault["name"], &fault["data"]["body"]["why"]),
        (&json!("http404"), &json!("because"))
    );
    assert_eq!(
        call("echo").await["instance"]["variables"]["answer"],
        json!(["POST", "q=a%26b", "Bearer [redacted]", r#"{"sum":5}"#])
    );
    assert_incident(&call("large").await, "4 MiB");
    assert_incident(&call("silent").await, "call");
}

#[tokio::test]
async fn a_bpmn_http_task_judges_statuses_as_flowable_does() {
    let status = async |Path(status): Path<u16>| {
        (
            StatusCode::from_u16(status).unwrap(),
            Json(json!({ "n": 1 })),
        )
    };
    let escaped = format!(r#"{{"key": "{}"}}"#, SECRET.replace('=', "\\u003d"));
    let routes = Router::new()
        .route("/moved", get(async || Redirect::temporary("/200")))
        .route("/escaped", get(async || escaped))
        .route("/{status}", get(status));
    let host = mock::serve(routes).await;
    let variables = async |path: &str, fields: &[(&str, &str)]| {
        let result = call_from_bpmn(&format!("http://{host}/{path}"), &host, fields).await;
        assert_eq!(result["instance"]["state"], "Completed", "{result}");
        result["instance"]["variables"].clone()
    };

    let unlisted = variables("500", &[]).await;
    assert_eq!(unlisted["callResponseStatusCode"], 500);
    assert_eq!(unlisted["callResponseBody"], r#"{"n":1}"#);
    assert_eq!(variables("moved", &[]).await["callResponseStatusCode"], 200);
    let unfollowed = variables("moved", &[("disallowRedirects", "true")]).await;
    assert_eq!(unfollowed["callResponseStatusCode"], 307);
    let parsed = variables("escaped", &[("saveResponseVariableAsJson", "true")]).await;
    assert_eq!(parsed["callResponseBody"], json!({ "key": "[redacted]" }));
    let ignored = variables(
        "404",
        &[("failStatusCodes", "4XX"), ("ignoreException", "true")],
    )
    .await;
    assert!(
        ignored["callErrorMessage"]
            .as_str()
            .unwrap()
            .contains("404"),
        "{ignored}"
    );
}

#[tokio::test]
async fn calls_and_redirects_reach_only_allowed_hosts_and_credentials_stay_with_theirs() {
    let visits = Arc::new(AtomicUsize::new(0));
    let counter = visits.clone();
    let other = mock::serve(Router::new().fallback(async move |request: Request| {
        counter.fetch_add(1, Ordering::SeqCst);
        echo(request).await
    }))
    .await;
    let target = format!("http://{other}/");
    let redirect = Redirect::temporary(&target);
    let first = mock::serve(Router::new().fallback(async || redirect)).await;
    let url = format!("http://{first}/");

    assert_incident(&call(&target, &[&first]).await, "--allow-host");
    assert_incident(&call(&url, &[&first]).await, "--allow-host");
    assert_eq!(visits.load(Ordering::SeqCst), 0);
    let result = call(&url, &[&first, "127.0.0.1"]).await;
    assert_eq!(
        result["instance"]["variables"]["answer"],
        json!(["POST", null, null, r#"{"sum":5}"#])
    );
}

#[tokio::test]
async fn a_variable_adds_no_header_or_parameter_to_a_call() {
    let host = mock::serve(Router::new().route("/", any(echo))).await;
    let call = async |field: &str| {
        let definition = json!({ "id": "caller",
            "variables": [{ "name": "url", "input": "required" }, { "name": "answer" },
                { "name": "text", "initial": "'a&b=c#\r\nX-Forged: 1'" }],
            "body": { "id": "call", "kind": "invoke", "topic": "http", "input": { "url": "url", field: "{'q': text}" },
                "output": [{ "to": "answer", "value": "result.body[1]" }] } });
        run(
            "a.tabane.json",
            &definition.to_string(),
            &format!("http://{host}/"),
            &[&host],
        )
        .await
    };
    let answer = &call("query").await["instance"]["variables"]["answer"];
    assert_eq!(answer, "q=a%26b%3Dc%23%0D%0AX-Forged%3A+1");
    assert_incident(&call("headers").await, "header");
}

#[tokio::test]
async fn a_call_keeps_only_what_its_output_names() {
    let escaped = format!(r#"{{"answer": "{}"}}"#, SECRET.replace('=', "\\u003d"));
    let headers = [("content-type", "application/json"), ("etag", "7")];
    let routes = Router::new()
        .route("/json", any(async move || (headers, escaped)))
        .route("/picture", any(async || vec![0xff_u8; 9]));
    let host = mock::serve(routes).await;
    let call = async |path, answer| {
        call_with(&format!("http://{host}/{path}"), &[&host], answer).await["instance"].take()
    };
    for path in ["json", "picture"] {
        let instance = call(path, None).await;
        assert_eq!(instance["state"], "Completed");
        assert_eq!(instance["variables"]["answer"], Value::Null);
    }
    let all = "[result.status, result.headers.etag, result.body.answer]";
    assert_eq!(
        call("json", Some(all)).await["variables"]["answer"],
        json!([200, "7", "[redacted]"])
    );
}

/// An issuer with one key, at the address that is returned.
async fn issuer(key: Value) -> String {
    let discovery = async |headers: HeaderMap| {
        let issuer = format!("http://{}", headers["host"].to_str().unwrap());
        Json(json!({ "issuer": issuer, "jwks_uri": format!("{issuer}/keys") }))
    };
    let routes = Router::new()
        .route("/.well-known/openid-configuration", get(discovery))
        .route("/keys", get(async move || Json(json!({ "keys": [key] }))));
    format!("http://{}", mock::serve(routes).await)
}

fn unsigned(algorithm: &str, claims: &Value) -> String {
    let header = json!({ "alg": algorithm, "kid": "one" });
    [&header, claims]
        .map(|part| BASE64.encode(part.to_string()))
        .join(".")
}

#[tokio::test]
async fn tokens_may_be_signed_with_rsa() {
    let mut openssl = std::process::Command::new("openssl");
    let pem = openssl
        .args(["genpkey", "-algorithm", "RSA"])
        .output()
        .unwrap()
        .stdout;
    let key =
        RsaKeyPair::from_pkcs8(PrivateKeyDer::from_pem_slice(&pem).unwrap().secret_der()).unwrap();
    let RsaPublicKeyComponents::<Vec<u8>> { n, e } = key.public().into();
    let issuer = issuer(json!({ "kty": "RSA", "use": "sig", "kid": "one", "n": BASE64.encode(n), "e": BASE64.encode(e) })).await;
    let server =
        TestServer::start_with(&["--oidc-issuer", &issuer, "--oidc-audience", "tabane"]).await;
    let claims =
        json!({ "iss": issuer, "aud": ["other", "tabane"], "exp": u32::MAX, "sub": "ann" });
    let cases: [(_, &dyn RsaEncoding, _); 8] = [
        ("RS256", &signature::RSA_PKCS1_SHA256, 200),
        ("RS384", &signature::RSA_PKCS1_SHA384, 200),
        ("RS512", &signature::RSA_PKCS1_SHA512, 200),
        ("PS256", &signature::RSA_PSS_SHA256, 200),
        ("PS384", &signature::RSA_PSS_SHA384, 200),
        ("PS512", &signature::RSA_PSS_SHA512, 200),
        ("RS256", &signature::RSA_PSS_SHA256, 401),
        ("HS256", &signature::RSA_PKCS1_SHA256, 401),
    ];
    for (algorithm, scheme, status) in cases {
        let (message, mut signature) = (
            unsigned(algorithm, &claims),
            vec![0; key.public().modulus_len()],
        );
        key.sign(
            scheme,
            &SystemRandom::new(),
            message.as_bytes(),
            &mut signature,
        )
        .unwrap();
        let ann = server
            .stranger()
            .bearer(&format!("{message}.{}", BASE64.encode(signature)));
        ann.get("/process-api/identity/me").await.expect(status);
    }
}

fn new_key() -> EcdsaKeyPair {
    let random = SystemRandom::new();
    let document = EcdsaKeyPair::generate_pkcs8(&P256, &random).unwrap();
    EcdsaKeyPair::from_pkcs8(&P256, document.as_ref(), &random).unwrap()
}

fn sign(key: &EcdsaKeyPair, algorithm: &str, claims: &Value) -> String {
    let message = unsigned(algorithm, claims);
    let signature = key.sign(&SystemRandom::new(), message.as_bytes()).unwrap();
    format!("{message}.{}", BASE64.encode(signature))
}

#[tokio::test]
async fn an_issuers_tokens_are_taken_only_when_all_is_right() {
    let key = new_key();
    let (x, y) = key.public_key().as_ref()[1..].split_at(32);
    let issuer = issuer(json!({ "kty": "EC", "crv": "P-256", "kid": "one",
        "x": BASE64.encode(x), "y": BASE64.encode(y) }))
    .await;
    let flags = [
        "--oidc-issuer",
        &issuer,
        "--oidc-audience",
        "tabane",
        "--oidc-tenant-claim",
        "org.id",
    ];
    let server = TestServer::start_with(&flags).await;
    let ask = async |token: String| {
        server
            .stranger()
            .bearer(&token)
            .get("/process-api/identity/me")
            .await
    };

    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let claims = json!({ "iss": issuer, "aud": "tabane", "exp": now + 600, "sub": "ann",
        "org": { "id": "acme" }, "groups": ["sales"], "roles": ["admin", "tabane-worker"] });
    assert_eq!(
        ask(sign(&key, "ES256", &claims)).await.expect(200),
        json!({ "tenant": "acme", "user": "ann", "groups": ["sales"], "roles": ["worker"] })
    );
    ask(sign(&new_key(), "ES256", &claims)).await.expect(401);
    for algorithm in ["none", "HS256", "RS256"] {
        ask(sign(&key, algorithm, &claims)).await.expect(401);
    }
    let wrong = json!({ "iss": "https://other.example", "aud": "other", "exp": now - 600,
        "nbf": now + 600, "sub": "", "org": {} });
    for (name, value) in wrong.as_object().unwrap() {
        let mut claims = claims.clone();
        claims[name] = value.clone();
        ask(sign(&key, "ES256", &claims)).await.expect(401);
    }
}
