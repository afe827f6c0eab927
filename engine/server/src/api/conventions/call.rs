//! One request, with the engine as its caller sees it.

use std::fmt::Display;
use std::str::FromStr;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use axum::http::header::HOST;
use axum::http::request::Parts;
use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tabane_runtime::jobs::{AcquireJobs, Assignment};
use tabane_runtime::limits::MAX_PAGE_SIZE;
use tabane_runtime::messages::{GetMessage, Message};
use tabane_runtime::repository::{GetOutline, Outline};
use tabane_runtime::{
    Caller, Command, Engine, Error, Id, Lookup, Notice, Page, Paging, Period, Query, Result, Role,
    Text,
};
use tokio::sync::broadcast::error::RecvError;
use tokio::time::{Instant, sleep, timeout_at};

use super::{forbidden, invalid, is_some, like, like_any_case};
use crate::AppState;

const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// On a busy server, a waiting request looks again no more often than this.
const PAUSE: Duration = Duration::from_millis(25);
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b':');

/// How long a request may wait for something to happen.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Wait {
    /// By default it answers at once. At most `PT1M`.
    pub wait: Option<Period>,
}

impl Wait {
    pub fn duration(&self) -> Result<Duration> {
        let millis = self.wait.as_ref().map_or(0, Period::approximate_millis);
        let duration = u64::try_from(millis).ok().map(Duration::from_millis);
        duration
            .filter(|&duration| duration <= LONGEST_WAIT)
            .ok_or_else(|| invalid("`wait` must be from PT0S to PT1M"))
    }
}

#[derive(Clone)]
pub struct Call(Arc<Inner>, Option<Arc<OnceLock<u64>>>);

struct Inner {
    state: AppState,
    caller: Caller,
    parts: Parts,
    path: Vec<(String, String)>,
    idempotency_key: Option<String>,
    process_api: String,
    external_job_api: String,
}

#[derive(Clone, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DefinitionLink {
    pub process_definition_id: Option<String>,
    process_definition_url: Option<String>,
}

/// Text as one segment of a path.
pub fn escape(text: &str) -> impl Display {
    utf8_percent_encode(text, ESCAPED)
}

/// Flowable's form of a definition's id.
pub fn join_definition_id(key: &str, version: u32, id: Id) -> String {
    format!("{key}:{version}:{id}")
}

impl Call {
    pub(super) fn new(
        state: AppState,
        route: &str,
        parts: Parts,
        path: Vec<(String, String)>,
    ) -> Result<Self> {
        let caller = parts
            .extensions
            .get::<Caller>()
            .cloned()
            .ok_or_else(|| forbidden("the request has no caller"))?;
        // A key counts for one resource, so that using it for another never swallows a command.
        let idempotency_key = parts.headers.get("idempotency-key").map(|key| {
            let scoped = format!("{} {route} {path:?} {key:?}", parts.method);
            BASE64_STANDARD.encode(ring::digest::digest(
                &ring::digest::SHA256,
                scoped.as_bytes(),
            ))
        });
        if parts
            .headers
            .get("idempotency-key")
            .is_some_and(|key| key.is_empty())
        {
            return Err(invalid("the Idempotency-Key must not be empty"));
        }
        let (process_api, external_job_api) = bases(&parts);
        Ok(Self(
            Arc::new(Inner {
                state,
                caller,
                parts,
                path,
                idempotency_key,
                process_api,
                external_job_api,
            }),
            None,
        ))
    }

    pub fn engine(&self) -> &Engine {
        &self.0.state.engine
    }

    pub fn state(&self) -> &AppState {
        &self.0.state
    }

    pub fn caller(&self) -> &Caller {
        &self.0.caller
    }

    pub fn parts(&self) -> &Parts {
        &self.0.parts
    }

    pub(super) fn path(&self) -> &[(String, String)] {
        &self.0.path
    }

    /// The parameter of the path that has this name.
    pub fn text(&self, name: &str) -> &str {
        let parameter = self.0.path.iter().find(|(known, _)| known == name);
        parameter.map_or("", |(_, value)| value)
    }

    /// The path's `{id}`.
    pub fn id<T: FromStr<Err = Error>>(&self) -> Result<T> {
        self.text("id").parse()
    }

    /// Refuses early what the engine would refuse after costly preparation.
    pub fn require(&self, role: Role) -> Result {
        if self.caller().has(role) {
            Ok(())
        } else {
            Err(forbidden(
                format!("this needs the role {role:?}").to_lowercase(),
            ))
        }
    }

    /// Callers belong to one tenant, so naming it changes nothing.
    pub fn check_tenant(&self, tenant: Option<&str>) -> Result {
        if tenant.is_some_and(|tenant| *tenant != *self.0.caller.tenant) {
            return Err(forbidden("`tenantId` must be the caller's own tenant"));
        }
        Ok(())
    }

    /// The address of a member of one of the process API's collections.
    pub fn link(&self, collection: &str, id: impl Display) -> String {
        format!(
            "{}/{collection}/{}",
            self.0.process_api,
            escape(&id.to_string())
        )
    }

    pub fn external_job_link(&self, id: impl Display) -> String {
        format!("{}/jobs/{id}", self.0.external_job_api)
    }

    /// Runs a change to its end, even if the client hangs up.
    pub async fn detached<T: Send + 'static, F>(&self, change: impl FnOnce(Self) -> F) -> Result<T>
    where
        F: Future<Output = Result<T>> + Send + 'static,
    {
        tokio::spawn(change(self.clone()))
            .await
            .map_err(Error::storage)?
    }

    pub async fn execute<C: Command>(&self, command: C) -> Result<C::Output> {
        self.detached(|call| async move {
            call.engine()
                .execute_once(call.caller(), call.0.idempotency_key.as_deref(), command)
                .await
        })
        .await
    }

    /// Leases jobs, waiting for the first if there is none.
    pub async fn acquire(&self, request: AcquireJobs, wait: Duration) -> Result<Vec<Assignment>> {
        let attempt = || {
            let request = request.clone();
            self.detached(|call| async move {
                call.engine()
                    .acquire_jobs(call.caller(), call.0.idempotency_key.as_deref(), request)
                    .await
            })
        };
        self.until(wait, attempt, |jobs| !jobs.is_empty()).await
    }

    pub async fn get<L: Lookup>(&self, lookup: L) -> Result<L::Output> {
        self.engine().get(self.caller(), lookup).await
    }

    pub async fn list<Q: Query>(&self, query: Q, paging: Paging) -> Result<Page<Q::Item>> {
        if let Some(total) = &self.1 {
            _ = total.set(self.engine().count(self.caller(), &query).await?);
        }
        self.engine().list(self.caller(), query, paging).await
    }

    /// The store's count for the query that `look` lists, if it lists any.
    pub(super) async fn count<T, F: Future<Output = Result<T>>>(
        &self,
        look: impl FnOnce(Self) -> F,
    ) -> Result<Option<u64>> {
        let total = Arc::<OnceLock<u64>>::default();
        look(Self(self.0.clone(), Some(total.clone()))).await?;
        Ok(total.get().copied())
    }

    /// Every page of a query, of which only the wanted items are kept.
    pub async fn all<Q: Query + Clone>(
        &self,
        query: Q,
        is_wanted: impl Fn(&Q::Item) -> bool,
    ) -> Result<Vec<Q::Item>> {
        let (mut items, mut after) = (Vec::new(), None);
        loop {
            let paging = Paging {
                after,
                limit: Some(MAX_PAGE_SIZE),
                ..Paging::default()
            };
            let page = self.list(query.clone(), paging).await?;
            items.extend(page.items.into_iter().filter(&is_wanted));
            after = page.next;
            if after.is_none() {
                return Ok(items);
            }
        }
    }

    pub async fn outline(&self, definition: Id) -> Result<Outline> {
        self.get(GetOutline { definition }).await
    }

    /// Tests a definition's name against a name, a pattern, and a pattern of any case.
    pub async fn definition_is_named(
        &self,
        definition: Option<Id>,
        filters: [&Option<Text>; 3],
    ) -> Result<bool> {
        let name = match definition {
            Some(id) if filters.iter().any(|filter| filter.is_some()) => {
                self.outline(id).await?.program.name.clone()
            }
            _ => None,
        };
        let [exactly, pattern, any_case] = filters;
        Ok(is_some(exactly, &name)
            && like(pattern, name.as_deref())
            && like_any_case(any_case, name.as_deref()))
    }

    /// Flowable's id of a definition, and its address.
    pub fn definition_link(&self, outline: Option<&Outline>) -> DefinitionLink {
        let id = outline
            .map(|outline| join_definition_id(&outline.program.id, outline.version, outline.id));
        DefinitionLink {
            process_definition_url: id
                .as_ref()
                .map(|id| self.link("repository/process-definitions", id)),
            process_definition_id: id,
        }
    }

    /// What comes of a message in time. One that this server settles is heard of without another look.
    pub async fn settled(&self, sent: Message, wait: Duration) -> Message {
        if sent.is_settled() || wait.is_zero() {
            return sent;
        }
        let (id, mut notices) = (sent.id, self.0.state.notices.subscribe());
        let heard = async {
            loop {
                match notices.recv().await.as_deref() {
                    Ok(Notice::Message { message }) if message.id == id && message.is_settled() => {
                        return Some(Message::clone(message));
                    }
                    Err(RecvError::Closed) => return None,
                    _ => {}
                }
            }
        };
        let look = || self.get(GetMessage { message: id });
        // The message has been sent, so a failure to look is no failure of the request.
        let later = tokio::select! {
            Some(message) = heard => Some(message),
            found = self.until(wait, look, Message::is_settled) => found.ok(),
        };
        let duplicate = sent.duplicate;
        Message {
            duplicate,
            ..later.unwrap_or(sent)
        }
    }

    /// Looks again after commits, until the answer will do, the time is up or the server stops.
    pub async fn until<T, F: Future<Output = Result<T>>>(
        &self,
        wait: Duration,
        look: impl Fn() -> F,
        will_do: impl Fn(&T) -> bool,
    ) -> Result<T> {
        let (deadline, mut changed) = (Instant::now() + wait, self.0.state.changed.clone());
        loop {
            changed.mark_unchanged();
            let answer = look().await?;
            if will_do(&answer) || Instant::now() >= deadline {
                return Ok(answer);
            }
            let pause = sleep(PAUSE);
            let change = timeout_at(deadline, changed.changed());
            if !matches!(
                self.0.state.shutdown.run_until_cancelled(change).await,
                Some(Ok(Ok(())))
            ) {
                return Ok(answer);
            }
            pause.await;
        }
    }
}

/// Where the two APIs are, as the client addressed the server.
fn bases(parts: &Parts) -> (String, String) {
    let header = |name: &str| parts.headers.get(name)?.to_str().ok();
    let is_secure = header("x-forwarded-proto").or(parts.uri.scheme_str()) == Some("https");
    let host = header(HOST.as_str()).or(parts.uri.authority().map(|authority| authority.as_str()));
    let origin = host.map_or_else(String::new, |host| {
        format!("{}://{host}", if is_secure { "https" } else { "http" })
    });
    let original = parts.extensions.get::<axum::extract::OriginalUri>();
    if original.is_some_and(|uri| uri.path().starts_with("/flowable-rest/")) {
        (
            format!("{origin}/flowable-rest/service"),
            format!("{origin}/flowable-rest/external-job-api"),
        )
    } else {
        (
            format!("{origin}/process-api"),
            format!("{origin}/external-job-api"),
        )
    }
}
