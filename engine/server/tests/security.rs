mod support;

use reqwest::Method;
use serde_json::json;
use support::{PASSWORD, TestServer, send};
use tabane_runtime::people::DeleteUser;
use tabane_runtime::{Caller, Role};

const CALLER: &str = "/process-api/identity/me";
const TENANTS: &str = "/process-api/identity/tenants";
const TOKENS: &str = "/process-api/identity/users/ann/tokens";
const NEW_PASSWORD: &str = "/process-api/identity/users/ann/password";

#[tokio::test]
async fn only_the_right_password_in_the_right_tenant_gets_in() {
    let server = TestServer::start().await;
    let ann = server.user("acme/ann", &[Role::User], &["sales"]).await;
    assert_eq!(
        ann.get("/flowable-rest/service/identity/me")
            .await
            .expect(200),
        json!({ "tenant": "acme", "user": "ann", "groups": ["sales"], "roles": ["user"] })
    );
    for (user, password) in [
        ("ann", PASSWORD),
        ("acme/ann", "wrong"),
        ("acme/admin", PASSWORD),
    ] {
        server
            .stranger()
            .basic(user, password)
            .get(CALLER)
            .await
            .expect(401);
    }

    let tenant = json!({ "id": "umeda", "adminPassword": "パスワードは秘密です" });
    ann.post(TENANTS, tenant.clone()).await.expect(403);
    server
        .admin()
        .post(TENANTS, tenant.clone())
        .await
        .expect(201);
    server.admin().post(TENANTS, tenant).await.expect(409);
    let admin = server
        .stranger()
        .basic("umeda/admin", "パスワードは秘密です");
    admin
        .post(TENANTS, json!({ "id": "x", "adminPassword": PASSWORD }))
        .await
        .expect(403);
    admin.get(TENANTS).await.expect(403);
    let tenants = server.admin().get(TENANTS).await.expect(200);
    let ids = Vec::from_iter(tenants.as_array().unwrap().iter().map(|it| &it["id"]));
    assert_eq!(ids.last(), Some(&&json!("umeda")));
    assert!(!ids.contains(&&json!("")));
}

#[tokio::test]
async fn passwords_and_tokens_stop_working_when_withdrawn() {
    let server = TestServer::start().await;
    let ann = server.user("ann", &[Role::User], &[]).await;
    let bob = server.user("bob", &[Role::Operator], &[]).await;
    let (name, password) = (
        json!({ "name": "ci" }),
        json!({ "password": "another one" }),
    );
    let token = ann.post(TOKENS, name.clone()).await.expect(201);
    let secret = token["token"].as_str().unwrap();
    let script = server.stranger().bearer(secret);
    assert_eq!(script.get(CALLER).await.expect(200)["user"], "ann");
    server
        .stranger()
        .bearer(&format!("{secret}x"))
        .get(CALLER)
        .await
        .expect(401);
    assert_eq!(ann.get(TOKENS).await.expect(200)[0].get("token"), None);
    for other in [&script, &bob] {
        other.post(TOKENS, name.clone()).await.expect(403);
        other.put(NEW_PASSWORD, password.clone()).await.expect(403);
    }
    ann.delete(&format!("{TOKENS}/{}", token["id"].as_str().unwrap()))
        .await
        .expect(204);
    script.get(CALLER).await.expect(401);

    ann.put(NEW_PASSWORD, json!({ "password": "short" }))
        .await
        .expect(400);
    ann.put(NEW_PASSWORD, password).await.expect(204);
    ann.get(CALLER).await.expect(401);
    let token = ann
        .basic("ann", "another one")
        .post(TOKENS, name)
        .await
        .expect(201);

    let deletion = DeleteUser { user: "ann".into() };
    server
        .state
        .engine
        .execute(&Caller::default(), deletion)
        .await
        .unwrap();
    server.user("ann", &[Role::Admin], &[]).await;
    script
        .bearer(token["token"].as_str().unwrap())
        .get(CALLER)
        .await
        .expect(401);

    let file = std::fs::read(server.folder.path().join("tabane.redb")).unwrap();
    let stored = String::from_utf8_lossy(&file);
    assert!(
        stored.contains("$argon2id$") && !stored.contains(secret) && !stored.contains(PASSWORD)
    );
}

#[tokio::test]
async fn wrong_passwords_are_throttled_only_where_they_come_from() {
    let server = TestServer::start_with(&["--behind-proxy"]).await;
    let attempt = async |password, address| {
        let request = server
            .stranger()
            .basic("admin", password)
            .request(Method::GET, CALLER);
        send(request.header("x-forwarded-for", address)).await
    };
    attempt(PASSWORD, "192.0.2.1").await.expect(200);
    let guesses =
        futures_util::future::join_all((0..30).map(|_| attempt("wrong", "192.0.2.1"))).await;
    let throttled: Vec<_> = guesses.iter().filter(|reply| reply.status == 429).collect();
    assert!((15..=20).contains(&throttled.len()), "{}", throttled.len());
    assert!(throttled[0].headers.contains_key("retry-after"));
    attempt(PASSWORD, "192.0.2.1, 192.0.2.2").await.expect(200);
}

#[tokio::test]
async fn pages_of_other_sites_are_refused_unless_listed() {
    let server = TestServer::start_with(&["--cors-origin", "https://app.example"]).await;
    let post = async |name, value: &str| {
        let request = server
            .admin()
            .request(Method::POST, "/process-api/identity/users/admin/tokens");
        send(request.header(name, value).json(&json!({ "name": "page" }))).await
    };
    post("origin", "https://other.example").await.expect(403);
    post("origin", "null").await.expect(403);
    post("sec-fetch-site", "same-site").await.expect(403);
    post("host", "rebound.example").await.expect(403);
    post("origin", &server.url).await.expect(201);
    let listed = post("origin", "https://app.example").await;
    assert_eq!(
        listed.headers["access-control-allow-origin"],
        "https://app.example"
    );
    listed.expect(201);
}

#[tokio::test]
async fn oversized_and_surplus_requests_are_refused() {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    let server = TestServer::start_with(&["--max-requests", "1"]).await;
    let (_, token) = server
        .state
        .auth
        .create_token(&Caller::default(), "admin", "test", None)
        .await
        .unwrap();
    let announce = async |bytes: usize| {
        let mut socket = tokio::net::TcpStream::connect(&server.url["http://".len()..])
            .await
            .unwrap();
        let head = format!(
            "POST {TENANTS} HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {token}\r\n\
             expect: 100-continue\r\ncontent-type: application/json\r\ncontent-length: {bytes}\r\n\r\n"
        );
        socket.write_all(head.as_bytes()).await.unwrap();
        let mut status = [0; 12];
        socket.read_exact(&mut status).await.unwrap();
        (status, socket)
    };
    assert_eq!(&announce(17 << 20).await.0, b"HTTP/1.1 413");
    let (status, unfinished) = announce(10).await;
    assert_eq!(&status, b"HTTP/1.1 100");
    server.admin().get(CALLER).await.expect(503);
    server.stranger().get("/ready").await.expect(200);
    let metrics = server.admin().get("/metrics").await.text;
    assert!(
        metrics.contains(&format!(r#"route="{CALLER}",status="503"}} 1"#)),
        "{metrics}"
    );
    server.stranger().get("/metrics").await.expect(401);
    drop(unfinished);
    support::eventually("there is room", async || {
        (server.admin().get(CALLER).await.status == 200).then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_feed_counts_as_a_request_and_ends_with_the_server() {
    let server = TestServer::start_with(&["--max-requests", "1"]).await;
    let admin = server.admin();
    let feed = admin.request(Method::GET, "/process-api/history/feed");
    let feed = feed.send().await.unwrap();
    assert_eq!(feed.status(), 200);
    admin.get(CALLER).await.expect(503);
    let (stopped, text) = tokio::join!(server.server.stop(), feed.text());
    stopped.unwrap();
    assert!(text.unwrap().starts_with("id: "));
}

#[tokio::test]
async fn a_tenant_leaves_room_for_the_others() {
    let server = TestServer::start_with(&["--max-requests", "8"]).await;
    let mut feeds = Vec::new();
    for (name, share) in [("first/ann", 6), ("second/ann", 2)] {
        let user = server.user(name, &[Role::Operator], &[]).await;
        for _ in 0..share {
            let feed = user.request(Method::GET, "/process-api/history/feed");
            feeds.push(feed.send().await.unwrap().error_for_status().unwrap());
        }
        user.get(CALLER).await.expect(503);
    }
    server.admin().get(CALLER).await.expect(503);
    feeds.clear();
    support::eventually("there is room", async || {
        (server.admin().get(CALLER).await.status == 200).then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_body_in_chunks_takes_only_the_room_that_it_needs() {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    let server = TestServer::start().await;
    let auth = &server.state.auth;
    let (_, token) = auth
        .create_token(&Caller::default(), "admin", "test", None)
        .await
        .unwrap();
    let head = format!(
        "POST /process-api/query/tasks HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {token}\r\n\
         expect: 100-continue\r\ncontent-type: application/json\r\ntransfer-encoding: chunked\r\n\r\n"
    );
    let mut sockets = Vec::new();
    for _ in 0..80 {
        let socket = tokio::net::TcpStream::connect(&server.url["http://".len()..]);
        let (mut socket, mut answer) = (socket.await.unwrap(), [0; 25]);
        socket.write_all(head.as_bytes()).await.unwrap();
        socket.read_exact(&mut answer).await.unwrap();
        assert_eq!(&answer, b"HTTP/1.1 100 Continue\r\n\r\n");
        sockets.push(socket);
    }
    let too_long = format!("1000001\r\n{}", " ".repeat(0x100_0001));
    let bodies = [
        ("1\r\n{\r\n1\r\n}\r\n0\r\n\r\n", b"HTTP/1.1 200"),
        (&too_long, b"HTTP/1.1 413"),
    ];
    for (mut socket, (body, expected)) in sockets.into_iter().zip(bodies) {
        let mut status = [0; 12];
        socket.write_all(body.as_bytes()).await.unwrap();
        socket.read_exact(&mut status).await.unwrap();
        assert_eq!(&status, expected);
    }
}

#[tokio::test]
async fn a_bulk_request_for_nothing_lets_no_visitor_in() {
    let server = TestServer::start().await;
    let visitor = server.user("visitor", &[], &[]).await;
    for (path, field, status) in [
        ("incidents/retry", "incidents", 400),
        ("work/completions", "completions", 403),
    ] {
        let path = format!("/process-api/runtime/{path}");
        let answer = visitor.post(&path, json!({ field: [] })).await;
        answer.expect(status);
    }
}
