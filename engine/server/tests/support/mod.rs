//! A real server on a loopback port, and clients for it.
#![allow(dead_code, reason = "each test file uses a part")]

pub mod mock;
pub mod process;

use std::time::{Duration, Instant};

use clap::Parser;
use reqwest::header::HeaderMap;
use reqwest::multipart::{Form, Part};
use reqwest::{Method, RequestBuilder};
use serde_json::Value;
use tabane::settings::Settings;
use tabane::{AppState, Server};
use tabane_runtime::people::{GetGroup, Group, SaveUser, SetMembership};
use tabane_runtime::{Caller, Role};
use tempfile::TempDir;

/// The password of `admin`, and of every user that a test creates.
pub const PASSWORD: &str = "correct horse";

pub struct TestServer {
    pub url: String,
    pub state: AppState,
    pub server: Server,
    pub folder: TempDir,
}

impl TestServer {
    pub async fn start() -> Self {
        Self::start_with(&[]).await
    }

    /// With further flags of `tabane serve`. It stores to redb, unless `TEST_ON_POSTGRES` is set.
    pub async fn start_with(flags: &[&str]) -> Self {
        let url = std::env::var_os("TEST_ON_POSTGRES").map(|_| tabane_postgres::scratch::url());
        Self::start_on(url.as_deref(), flags).await
    }

    pub async fn start_on(database: Option<&str>, flags: &[&str]) -> Self {
        let folder = TempDir::new().unwrap();
        let data = folder.path().to_str().unwrap();
        let [flag, store] = database.map_or(["--data", data], |url| ["--database-url", url]);
        let usual = ["serve", "--listen", "127.0.0.1:0", flag, store];
        let mut settings = Settings::try_parse_from(usual.iter().chain(flags)).unwrap();
        settings.admin_password = Some(PASSWORD.into());
        let server = Server::start(settings).await.unwrap();
        Self {
            url: server.url.clone(),
            state: server.state.clone(),
            server,
            folder,
        }
    }

    pub fn stranger(&self) -> Client {
        Client::new(&self.url)
    }

    pub fn admin(&self) -> Client {
        self.stranger().basic("admin", PASSWORD)
    }

    /// Creates a user, named `user` or `tenant/user`, and any of the groups that do not exist.
    pub async fn user(&self, name: &str, roles: &[Role], groups: &[&str]) -> Client {
        let (tenant, user) = name.split_once('/').unwrap_or(("", name));
        let (engine, system) = (&self.state.engine, Caller::system(tenant));
        let profile = SaveUser {
            id: user.into(),
            roles: Some(roles.to_vec()),
            ..SaveUser::default()
        };
        engine.execute(&system, profile).await.unwrap();
        for &group in groups {
            let lookup = GetGroup {
                group: group.into(),
            };
            if engine.get(&system, lookup).await.is_err() {
                let group = Group {
                    id: group.into(),
                    ..Group::default()
                };
                engine.execute(&system, group).await.unwrap();
            }
            let membership = SetMembership {
                user: user.into(),
                group: group.into(),
                member: true,
            };
            engine.execute(&system, membership).await.unwrap();
        }
        self.state
            .auth
            .set_password(&system, user, PASSWORD)
            .await
            .unwrap();
        self.stranger().basic(name, PASSWORD)
    }
}

#[derive(Clone)]
pub struct Client {
    pub http: reqwest::Client,
    pub url: String,
    basic: Option<(String, String)>,
    bearer: Option<String>,
    headers: HeaderMap,
}

impl Client {
    pub fn new(url: &str) -> Self {
        tabane::tls::install_provider();
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]);
        Self {
            http: http.build().unwrap(),
            url: url.into(),
            basic: None,
            bearer: None,
            headers: HeaderMap::new(),
        }
    }

    pub fn basic(mut self, user: &str, password: &str) -> Self {
        (self.basic, self.bearer) = (Some((user.into(), password.into())), None);
        self
    }

    pub fn bearer(mut self, token: &str) -> Self {
        (self.basic, self.bearer) = (None, Some(token.into()));
        self
    }

    pub fn cookie(mut self, cookie: &str) -> Self {
        self.headers.insert("cookie", cookie.parse().unwrap());
        self
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.http.request(method, format!("{}{path}", self.url));
        let request = request.headers(self.headers.clone());
        match (&self.basic, &self.bearer) {
            (Some((user, password)), _) => request.basic_auth(user, Some(password)),
            (_, Some(token)) => request.bearer_auth(token),
            _ => request,
        }
    }

    pub async fn get(&self, path: &str) -> Reply {
        send(self.request(Method::GET, path)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Reply {
        send(self.request(Method::POST, path).json(&body)).await
    }

    pub async fn put(&self, path: &str, body: Value) -> Reply {
        send(self.request(Method::PUT, path).json(&body)).await
    }

    pub async fn delete(&self, path: &str) -> Reply {
        send(self.request(Method::DELETE, path)).await
    }

    /// Posts one file as a multipart form.
    pub async fn upload(&self, path: &str, name: &str, content: impl Into<Vec<u8>>) -> Reply {
        let file = Part::bytes(content.into()).file_name(name.to_owned());
        let form = Form::new().part("file", file);
        send(self.request(Method::POST, path).multipart(form)).await
    }
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
    /// Null unless the text is JSON.
    pub body: Value,
}

impl Reply {
    /// Checks the status, and returns the body.
    #[track_caller]
    pub fn expect(self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text);
        self.body
    }
}

pub async fn send(request: RequestBuilder) -> Reply {
    let response = request.send().await.unwrap();
    let (status, headers) = (response.status().as_u16(), response.headers().clone());
    let text = response.text().await.unwrap();
    Reply {
        status,
        headers,
        body: serde_json::from_str(&text).unwrap_or_default(),
        text,
    }
}

/// Asks until there is an answer, for work that the server does in the background.
pub async fn eventually<T>(what: &str, mut ask: impl AsyncFnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        if let Some(answer) = ask().await {
            return answer;
        }
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        tokio::time::sleep(Duration::from_millis(25)).await;
    }
}
