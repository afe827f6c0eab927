//! One attempt at an HTTP call.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, anyhow, bail, ensure};
use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Method, Response, Url, redirect};
use serde::Deserialize;
use tabane_runtime::jobs::Assignment;
use tabane_runtime::{Fault, Map, Period, Value};

use super::access::{AllowedHost, Credentials};
use crate::settings::ServiceSettings;

const MAX_REDIRECTS: usize = 5;
const MAX_RESPONSE_BYTES: usize = 4 << 20;
const MAX_RETRY_AFTER_SECONDS: i64 = 24 * 3_600;
const CONNECT_PATIENCE: Duration = Duration::from_secs(10);
const RESERVED_HEADERS: [HeaderName; 4] = [
    header::HOST,
    header::CONTENT_LENGTH,
    header::TRANSFER_ENCODING,
    header::CONNECTION,
];

pub enum Outcome {
    Result(Value),
    Fault(Fault),
    /// Another attempt may succeed, after this pause if the service named one.
    Retry(String, Option<Period>),
    Incident(String),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Input {
    url: String,
    method: Option<String>,
    #[serde(default)]
    query: BTreeMap<String, Value>,
    #[serde(default)]
    headers: BTreeMap<String, Value>,
    body: Option<Value>,
    fail_on: Option<Vec<u16>>,
    #[serde(default)]
    tolerant: bool,
    follow_redirects: Option<bool>,
}

pub(super) struct Request {
    method: Method,
    url: Url,
    headers: HeaderMap,
    body: Option<String>,
    /// With it, the definition judges all other statuses itself, and reads the body as text.
    fail_on: Option<Vec<u16>>,
    is_tolerant: bool,
    follows_redirects: bool,
}

fn text_of(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}

/// Written anew, JSON has no escapes that would hide a secret, such as \u003d for =.
fn without_escapes(json: &str) -> serde_json::Result<String> {
    serde_json::to_string(&serde_json::from_str::<Value>(json)?)
}

impl Request {
    fn new(input: &Value) -> anyhow::Result<Self> {
        let input: Input = serde_json::from_value(serde_json::to_value(input)?)?;
        let mut url = Url::parse(&input.url).context("`url`")?;
        for (name, value) in input.query.iter().filter(|(_, value)| !value.is_null()) {
            url.query_pairs_mut().append_pair(name, &text_of(value));
        }
        let mut headers = HeaderMap::new();
        for (name, value) in input.headers.iter().filter(|(_, value)| !value.is_null()) {
            let name = HeaderName::try_from(name)?;
            ensure!(
                !RESERVED_HEADERS.contains(&name),
                "the header {name} cannot be set"
            );
            headers.insert(name, text_of(value).try_into()?);
        }
        let body = match (&input.body, headers.contains_key(header::CONTENT_TYPE)) {
            (None, _) => None,
            (Some(body), true) if body.as_str().is_some() => Some(text_of(body)),
            (Some(body), _) => {
                let json = HeaderValue::from_static("application/json");
                headers.entry(header::CONTENT_TYPE).or_insert(json);
                Some(serde_json::to_string(body)?)
            }
        };
        let usual = if body.is_some() { "POST" } else { "GET" };
        let method: Method = input
            .method
            .as_deref()
            .unwrap_or(usual)
            .to_uppercase()
            .parse()?;
        // TRACE would send the credentials back.
        ensure!(
            ![Method::TRACE, Method::CONNECT].contains(&method),
            "the method {method} cannot be used"
        );
        Ok(Self {
            method,
            url,
            headers,
            body,
            fail_on: input.fail_on,
            is_tolerant: input.tolerant,
            follows_redirects: input.follow_redirects.unwrap_or(true),
        })
    }

    pub(super) fn post(url: Url, headers: HeaderMap, body: String) -> Self {
        Self {
            method: Method::POST,
            url,
            headers,
            body: Some(body),
            fail_on: None,
            is_tolerant: false,
            follows_redirects: true,
        }
    }

    fn answered(&self, response: &Response) -> String {
        let origin = self.url.origin().ascii_serialization();
        format!("{origin} answered {}", response.status())
    }

    /// Returns whether the response was a redirect.
    fn follow(&mut self, response: &Response) -> anyhow::Result<bool> {
        let status = response.status().as_u16();
        let location = response
            .headers()
            .get(header::LOCATION)
            .filter(|_| self.follows_redirects && matches!(status, 301..=303 | 307 | 308));
        let Some(url) = location.and_then(|it| self.url.join(it.to_str().ok()?).ok()) else {
            return Ok(false);
        };
        ensure!(
            url.scheme() == "https" || self.url.scheme() != "https",
            "the service redirected from HTTPS to an unencrypted address"
        );
        if url.origin() != self.url.origin() {
            let content_type = self.headers.remove(header::CONTENT_TYPE);
            self.headers = content_type
                .map(|it| (header::CONTENT_TYPE, it))
                .into_iter()
                .collect();
        }
        // A browser would drop the body on 301 and 302 too, and the call would seem to have succeeded.
        if status == 303 {
            (self.method, self.body) = (Method::GET, None);
        }
        self.url = url;
        Ok(true)
    }
}

/// Reads a body, or returns `None` as soon as it exceeds the limit.
pub async fn read_bounded(
    response: &mut Response,
    limit: usize,
) -> reqwest::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if bytes.len() + chunk.len() > limit {
            return Ok(None);
        }
        bytes.extend(chunk);
    }
    Ok(Some(bytes))
}

pub(super) async fn read_body(
    request: &Request,
    response: &mut Response,
) -> anyhow::Result<Vec<u8>> {
    let bytes = read_bounded(response, MAX_RESPONSE_BYTES).await?;
    let limit = MAX_RESPONSE_BYTES >> 20;
    bytes.with_context(|| format!("{} with more than {limit} MiB", request.answered(response)))
}

fn may_pass(status: u16) -> bool {
    matches!(status, 408 | 425 | 429 | 500..)
}

/// What a status leads to that is neither a success nor a fault.
pub(super) fn failed(request: &Request, response: &Response) -> Outcome {
    let message = request.answered(response);
    if request.fail_on.is_none() && !may_pass(response.status().as_u16()) {
        return Outcome::Incident(message);
    }
    let pause = response.headers().get(header::RETRY_AFTER);
    let seconds = pause.and_then(|it| it.to_str().ok()?.parse::<u32>().ok());
    let millis = seconds.map(|it| i64::from(it).min(MAX_RETRY_AFTER_SECONDS) * 1_000);
    Outcome::Retry(message, millis.map(Period::from_millis))
}

pub struct Services {
    client: Client,
    allowed: Vec<AllowedHost>,
    credentials: Credentials,
}

impl Services {
    pub fn new(settings: &ServiceSettings) -> anyhow::Result<Self> {
        let credentials = settings.service_credentials.as_deref().map(|path| {
            Credentials::read(path).with_context(|| format!("cannot use {}", path.display()))
        });
        let mut client = Client::builder()
            .redirect(redirect::Policy::none())
            .no_proxy()
            .connect_timeout(CONNECT_PATIENCE)
            .user_agent(concat!("tabane/", env!("CARGO_PKG_VERSION")));
        if settings.allow_host.is_empty() {
            // A server that calls nobody starts on a machine with no root certificates.
            client = client.tls_certs_only([]);
        }
        Ok(Self {
            client: client.build()?,
            allowed: settings.allow_host.clone(),
            credentials: credentials.transpose()?.unwrap_or_default(),
        })
    }

    /// It has no time limit of its own: the engine withdraws the job at the activity's `timeout`.
    pub async fn call(&self, assignment: &Assignment, keeps_result: bool) -> Outcome {
        let request =
            Request::new(&assignment.input).context("the input does not describe an HTTP call");
        let is_tolerant = request.as_ref().is_ok_and(|it| it.is_tolerant);
        let attempt = async { self.attempt(request?, assignment, keeps_result).await };
        match attempt.await.unwrap_or_else(|error| self.failure(error)) {
            Outcome::Retry(error, _) if is_tolerant => {
                Outcome::Result(Map::from_iter([("error".into(), error.as_str().into())]).into())
            }
            outcome => outcome,
        }
    }

    pub(super) fn redact(&self, text: &str) -> String {
        self.credentials.redact(text)
    }

    pub(super) fn failure(&self, error: anyhow::Error) -> Outcome {
        match error.downcast::<reqwest::Error>() {
            Ok(error) => Outcome::Retry(format!("{:#}", anyhow!(error.without_url())), None),
            Err(error) => Outcome::Incident(self.credentials.redact(&format!("{error:#}"))),
        }
    }

    async fn attempt(
        &self,
        mut request: Request,
        assignment: &Assignment,
        keeps_result: bool,
    ) -> anyhow::Result<Outcome> {
        let response = self.send(&mut request, assignment).await?;
        if response.status().is_success() && !keeps_result {
            return Ok(Outcome::Result(Value::Null));
        }
        self.interpret(&request, response).await
    }

    /// Gives the answer that is no redirect.
    pub(super) async fn send(
        &self,
        request: &mut Request,
        assignment: &Assignment,
    ) -> anyhow::Result<Response> {
        for _ in 0..=MAX_REDIRECTS {
            let Request { method, url, .. } = &*request;
            let origin = url.origin().ascii_serialization();
            ensure!(
                self.allowed.iter().any(|host| host.admits(url)),
                "no --allow-host admits {origin}"
            );
            ensure!(
                url.username().is_empty() && url.password().is_none(),
                "a URL must not hold credentials; give them in --service-credentials"
            );
            let mut builder = (self.client.request(method.clone(), url.clone()))
                .header("idempotency-key", &assignment.idempotency_key)
                .headers(request.headers.clone())
                .headers(self.credentials.headers(&assignment.job.tenant, url));
            if let Some(body) = &request.body {
                builder = builder.body(body.clone());
            }
            let response = builder.send().await?;
            if !request.follow(&response)? {
                return Ok(response);
            }
        }
        bail!("the service redirected more than {MAX_REDIRECTS} times")
    }

    async fn interpret(
        &self,
        request: &Request,
        mut response: Response,
    ) -> anyhow::Result<Outcome> {
        let status = response.status();
        let message = request.answered(&response);
        let is_fault = match (status.as_u16(), &request.fail_on) {
            (200..=299, _) => false,
            (code, Some(failing)) if !failing.contains(&code) => false,
            (code @ 400.., None) if !may_pass(code) && !matches!(code, 401 | 403 | 407) => true,
            _ => return Ok(failed(request, &response)),
        };
        let bytes = read_body(request, &mut response).await?;
        let result = self
            .describe(request, &response, &bytes)
            .context(message.clone())?;
        Ok(if is_fault {
            Outcome::Fault(Fault {
                name: format!("http{}", status.as_u16()).into(),
                message: Some(message.into()),
                data: result,
            })
        } else {
            Outcome::Result(result)
        })
    }

    fn describe(
        &self,
        request: &Request,
        response: &Response,
        bytes: &[u8],
    ) -> anyhow::Result<Value> {
        let (status, headers) = (response.status(), response.headers());
        let text = str::from_utf8(bytes).context("the body is not UTF-8")?;
        let content_type = headers
            .get(header::CONTENT_TYPE)
            .and_then(|it| it.to_str().ok());
        let is_json = content_type.is_some_and(|it| it.to_ascii_lowercase().contains("json"));
        let body = match text.trim_start_matches('\u{feff}') {
            "" => Value::default(),
            text if request.fail_on.is_some() => {
                // The definition may parse it, which would undo the escapes of a secret.
                let revealing = without_escapes(text)
                    .ok()
                    .filter(|it| self.credentials.redact(it) != *it);
                self.credentials
                    .redact(revealing.as_deref().unwrap_or(text))
                    .as_str()
                    .into()
            }
            text if is_json => {
                let text = without_escapes(text).context("the body is not JSON")?;
                serde_json::from_str(&self.credentials.redact(&text))?
            }
            text => self.credentials.redact(text).as_str().into(),
        };
        let shown = headers
            .iter()
            .filter(|(name, _)| *name != header::SET_COOKIE);
        let headers: Map = shown
            .map(|(name, value)| {
                let value = self
                    .credentials
                    .redact(&String::from_utf8_lossy(value.as_bytes()));
                (name.as_str().into(), value.as_str().into())
            })
            .collect();
        let fields = [
            ("status", i64::from(status.as_u16()).into()),
            ("headers", headers.into()),
            ("body", body),
        ];
        Ok(Map::from_iter(fields.map(|(name, value)| (name.into(), value))).into())
    }
}
