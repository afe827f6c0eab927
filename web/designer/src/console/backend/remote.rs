//! The server, over its public HTTP API.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use gloo_net::http::RequestBuilder;
use leptos::prelude::*;
use serde::Deserialize;
use tabane_runtime::{Error, ErrorCode, FieldProblem};
use wasm_bindgen::JsCast;

use super::{Answer, Console, Failure, Request, broken};
use crate::console::address::encode;
use crate::document::capitalize;
use crate::storage;
use crate::widgets::call;

const PATIENCE_MILLISECONDS: u32 = 60_000;

pub struct Http {
    method: &'static str,
    /// Below `/process-api`.
    path: String,
    body: Option<String>,
    basic: Option<String>,
    idempotency_key: Option<u64>,
}

impl Http {
    pub fn new(method: &'static str, path: impl Into<String>) -> Self {
        Self {
            method,
            path: path.into(),
            body: None,
            basic: None,
            idempotency_key: None,
        }
    }

    pub fn json(mut self, body: serde_json::Value) -> Self {
        self.body = Some(body.to_string());
        self
    }

    /// In place of the session, for what needs the password. A wrong one fails as [`Failure::SignedOut`].
    pub fn with_password(mut self, user: &str, password: &str) -> Self {
        self.basic = Some(BASE64_STANDARD.encode(format!("{user}:{password}")));
        self
    }

    async fn send(self) -> Answer<Vec<u8>> {
        let authorization = (self.basic).map_or("Session".into(), |it| format!("Basic {it}"));
        let signals = js_sys::Reflect::get(&window(), &"AbortSignal".into()).unwrap_or_default();
        let patience = call(&signals, "timeout", &[PATIENCE_MILLISECONDS.into()]);
        let mut request = RequestBuilder::new(&format!("process-api/{}", self.path))
            .method(self.method.parse().map_err(broken)?)
            .abort_signal(patience.as_ref().map(JsCast::unchecked_ref))
            .header("authorization", &authorization)
            .header("x-requested-with", "fetch");
        if let Some(key) = self.idempotency_key {
            request = request.header("idempotency-key", &key.to_string());
        }
        let request = match self.body {
            Some(body) => (request.header("content-type", "application/json")).body(body),
            None => request.build(),
        };
        let response = request.map_err(broken)?.send().await;
        let response = response.map_err(|_| Failure::Unreachable)?;
        let bytes = response.binary().await.map_err(|_| Failure::Unreachable)?;
        match response.status() {
            ..300 => Ok(bytes),
            401 => Err(Failure::SignedOut),
            429 => Err(Failure::Throttled),
            502..=504 => Err(Failure::Unreachable),
            status => Err(Failure::Refused(refusal(status, &bytes))),
        }
    }
}

#[derive(Deserialize)]
struct ErrorBody {
    exception: String,
    code: Option<ErrorCode>,
    #[serde(default)]
    fields: Vec<FieldProblem>,
}

fn refusal(status: u16, bytes: &[u8]) -> Error {
    match serde_json::from_slice::<ErrorBody>(bytes) {
        Ok(body) => Error::new(body.code.unwrap_or(ErrorCode::InvalidInput), body.exception)
            .with_fields(body.fields),
        Err(_) => Error::new(ErrorCode::InvalidInput, format!("HTTP {status}")),
    }
}

fn path(Request { name, paging, .. }: &Request) -> String {
    let mut words = name.split('_');
    let mut path = format!("engine/{}", words.next().unwrap_or_default());
    path.extend(words.map(|word| capitalize(word.into())));
    if let Ok(serde_json::Value::Object(paging)) = serde_json::to_value(paging) {
        let given = paging.iter().filter(|(_, value)| !value.is_null());
        for (mark, (name, value)) in "?".chars().chain(std::iter::repeat('&')).zip(given) {
            let text = value.as_str().map_or_else(|| value.to_string(), encode);
            path += &format!("{mark}{name}={text}");
        }
    }
    path
}

impl Console {
    pub(super) async fn fetch(self, request: Http) -> Answer<Vec<u8>> {
        let is_in_session = request.basic.is_none();
        let answer = request.send().await;
        // One refusal may have crossed a new sign-in, so the session is asked about afresh.
        if is_in_session && matches!(answer, Err(Failure::SignedOut | Failure::Unreachable)) {
            self.doubt_session();
        }
        answer
    }

    /// A command that is repeated for want of an answer has the same key, and so is carried out once.
    pub(super) async fn send_to_server(self, request: Request) -> Answer<Vec<u8>> {
        let mut http = Http::new("POST", path(&request));
        let command = format!("{} {}", request.name, request.body);
        http.body = Some(request.body);
        if !request.is_command {
            return self.fetch(http).await;
        }
        let earlier = self.backend.read_value().unanswered.clone();
        let earlier = earlier.filter(|(earlier, _)| *earlier == command);
        let key = earlier
            .as_ref()
            .map_or_else(storage::random, |(_, key)| *key);
        http.idempotency_key = Some(key);
        let answer = self.fetch(http).await;
        match answer {
            Err(Failure::Unreachable) => {
                self.backend.write_value().unanswered = Some((command, key))
            }
            Ok(_) if earlier.is_some() => self.backend.write_value().unanswered = None,
            _ => {}
        }
        answer
    }
}
