//! Signing a browser in and out.

mod support;

use reqwest::{Method, RequestBuilder};
use serde_json::json;
use support::{Client, PASSWORD, TestServer, eventually, send};
use tabane_runtime::limits::MAX_SESSIONS;
use tabane_runtime::sessions::OpenSession;
use tabane_runtime::{Caller, Role, Timestamp};

const CALLER: &str = "/process-api/identity/me";
const SESSION: &str = "/process-api/identity/session";

/// Gives the cookie as a browser sends it back.
async fn sign_in(client: &Client) -> String {
    let reply = send(client.request(Method::POST, SESSION)).await;
    assert_eq!(reply.status, 201, "{}", reply.text);
    let cookie = reply.headers["set-cookie"].to_str().unwrap();
    cookie.split(';').next().unwrap().to_owned()
}

fn from_page(server: &TestServer, cookie: &str, method: Method, path: &str) -> RequestBuilder {
    (server.stranger().request(method, path))
        .header("cookie", format!("other=é; {cookie}").as_bytes())
        .header("authorization", "Session")
}

async fn status(server: &TestServer, cookie: &str) -> u16 {
    let request = from_page(server, cookie, Method::GET, CALLER);
    send(request).await.status
}

#[tokio::test]
async fn a_cookie_counts_only_from_the_page_and_only_as_a_session() {
    let server = TestServer::start().await;
    let ann = server.user("acme/ann", &[Role::User], &[]).await;
    for (origin, end) in [
        (server.url.clone(), "HttpOnly; SameSite=Strict"),
        (server.url.replace("http", "https"), "Strict; Secure"),
    ] {
        let reply = send(ann.request(Method::POST, SESSION).header("origin", origin)).await;
        let cookie = reply.headers["set-cookie"].to_str().unwrap();
        assert!(cookie.ends_with(end), "{cookie}");
    }
    let cookie = sign_in(&ann).await;
    let page = |method, path| from_page(&server, &cookie, method, path);
    let caller = send(page(Method::GET, CALLER)).await.expect(200);
    assert_eq!([&caller["tenant"], &caller["user"]], ["acme", "ann"]);

    let alone = server.stranger().request(Method::GET, CALLER);
    send(alone.header("cookie", &cookie)).await.expect(401);
    let foreign = page(Method::DELETE, SESSION).header("origin", "https://other.example");
    send(foreign).await.expect(403);
    let as_token = server.stranger().bearer(cookie.split_once('=').unwrap().1);
    as_token.get(CALLER).await.expect(401);
    assert_eq!(status(&server, &format!("{cookie}x")).await, 401);

    // Neither a session nor a token can be turned into longer access.
    let tokens = "/process-api/identity/users/ann/tokens";
    let name = json!({ "name": "ci" });
    send(page(Method::POST, SESSION)).await.expect(403);
    (send(page(Method::POST, tokens).json(&name)).await).expect(403);
    let token = ann.post(tokens, name).await.expect(201);
    let token = token["token"].as_str().unwrap();
    let script = server.stranger().bearer(token);
    script.post(SESSION, json!({})).await.expect(403);
    let as_cookie = format!("tabane-session={token}");
    assert_eq!(status(&server, &as_cookie).await, 401);
}

#[tokio::test]
async fn a_page_is_never_asked_for_basic_credentials() {
    let server = TestServer::start().await;
    let wrong = server.stranger().basic("admin", "wrong");
    let challenge = async |request: RequestBuilder| {
        let reply = send(request).await;
        assert_eq!(reply.status, 401);
        reply.headers["www-authenticate"].clone()
    };
    let request = || wrong.request(Method::POST, SESSION);
    assert!(challenge(request()).await.as_bytes().starts_with(b"Basic"));
    let from_script = request().header("x-requested-with", "fetch");
    assert_eq!(challenge(from_script).await, "Session");
}

#[tokio::test]
async fn a_session_holds_on_every_server_until_it_is_ended() {
    let url = tabane_postgres::scratch::url();
    let servers = [
        TestServer::start_on(Some(&url), &[]).await,
        TestServer::start_on(Some(&url), &[]).await,
    ];
    let [here, there] = &servers;
    let ann = here.user("ann", &[Role::User], &[]).await;
    let has_ended = async |cookie: &str| {
        assert_eq!(status(here, cookie).await, 401);
        let is_refused = async || (status(there, cookie).await == 401).then_some(());
        eventually("the other server refuses it", is_refused).await;
    };
    let desk = sign_in(&ann).await;
    assert_eq!(status(there, &desk).await, 200);
    let phone = sign_in(&ann).await;
    assert_eq!(status(there, &phone).await, 200);

    let reply = send(from_page(here, &desk, Method::DELETE, SESSION)).await;
    let cookie = reply.headers["set-cookie"].to_str().unwrap();
    assert!(cookie.starts_with("tabane-session=; Max-Age=0"), "{cookie}");
    has_ended(&desk).await;
    assert_eq!(status(there, &phone).await, 200);

    let path = "/process-api/identity/users/ann/password";
    (ann.put(path, json!({ "password": PASSWORD })).await).expect(204);
    has_ended(&phone).await;

    let last = sign_in(&ann).await;
    let deletion = here.admin().delete("/process-api/identity/users/ann").await;
    deletion.expect(204);
    has_ended(&last).await;
}

#[tokio::test]
async fn sessions_expire_and_the_oldest_makes_room() {
    let server = TestServer::start().await;
    let (engine, admin) = (&server.state.engine, Caller::user("", "admin", &[]));
    let first = sign_in(&server.admin()).await;
    let expires_at = Timestamp::parse("2100-01-01T00:00:00Z").unwrap();
    for number in 0..MAX_SESSIONS {
        server.state.auth.forget_accounts();
        assert_eq!(status(&server, &first).await, 200);
        let hash = number.to_string().into();
        let session = OpenSession { hash, expires_at };
        engine.execute(&admin, session).await.unwrap();
    }
    server.state.auth.forget_accounts();
    assert_eq!(status(&server, &first).await, 401);

    let sessions = engine.account("", "admin").await.unwrap().sessions;
    assert!(sessions.has("0", expires_at.plus_millis(-1)));
    assert!(!sessions.has("0", expires_at));
}
