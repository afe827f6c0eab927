//! Where the console's requests go: to the server that the page came from, or else to an engine in the page.
//!
//! Screens use the runtime's own requests, as they would with an `Engine`. Either way these travel as the JSON of
//! the server's `/engine` routes.

pub mod local;
mod remote;

use std::pin::Pin;
use std::rc::Rc;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use leptos::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tabane_runtime::batches::{ActivityLoad, WorkInProgress};
use tabane_runtime::limits::MAX_PAGE_SIZE;
use tabane_runtime::repository::{Deployment, GetResource, GetSource};
use tabane_runtime::workload::{ActivityCount, CountWork};
use tabane_runtime::{Caller, Command, Error, ErrorCode, Lookup, Page, Paging, Query, Text};

use super::Console;
use crate::parts;
pub use remote::Http;

#[derive(Clone, Debug, PartialEq)]
pub enum Failure {
    /// There was no answer. A command may have been carried out, and can safely be sent again.
    Unreachable,
    SignedOut,
    /// There have been too many wrong passwords.
    Throttled,
    Refused(Error),
}

impl Failure {
    pub fn code(&self) -> Option<ErrorCode> {
        match self {
            Self::Refused(error) => Some(error.code),
            _ => None,
        }
    }
}

pub type Answer<T = ()> = Result<T, Failure>;
pub type Later<T> = Pin<Box<dyn Future<Output = T>>>;

pub struct Request {
    /// The operation's name in Rust, such as `claim_task`.
    pub name: &'static str,
    pub body: String,
    pub paging: Option<Paging>,
    pub is_command: bool,
}

pub type LocalEngine = Rc<dyn Fn(Request) -> Later<Result<Vec<u8>, Error>>>;

#[derive(Default)]
pub struct Backend {
    local: Option<LocalEngine>,
    /// The last command that got no answer, with its idempotency key.
    unanswered: Option<(String, u64)>,
}

/// The names under which requests travel. One request may be both a command and a lookup.
pub trait NamedCommand: Command + Serialize {
    const OPERATION: &str;
}

pub trait NamedLookup: Lookup<Output: DeserializeOwned> + Serialize {
    const OPERATION: &str;
}

pub trait NamedQuery: Query<Item: DeserializeOwned> + Serialize {
    const OPERATION: &str;
}

macro_rules! name {
    (@command $($rest:tt)*) => { impl NamedCommand for $($rest)* };
    (@lookup $($rest:tt)*) => { impl NamedLookup for $($rest)* };
    (@query $($rest:tt)*) => { impl NamedQuery for $($rest)* };
    ($($kind:ident $name:ident($request:ty);)*) => {$(
        name!(@$kind $request { const OPERATION: &str = stringify!($name); });
    )*};
}

tabane_runtime::plain_operations!(name);

#[derive(Serialize, Deserialize)]
struct Upload {
    files: Vec<EncodedFile>,
}

#[derive(Serialize, Deserialize)]
struct EncodedFile {
    name: Text,
    content: String,
}

/// The server marks the page that it serves.
pub fn is_on_server() -> bool {
    (document().document_element()).is_some_and(|page| page.has_attribute("data-server"))
}

/// For what may end or be deleted between two questions.
pub fn unless_gone<T>(answer: Answer<T>) -> Answer<Option<T>> {
    match answer {
        Err(failure) if failure.code() == Some(ErrorCode::NotFound) => Ok(None),
        answer => answer.map(Some),
    }
}

/// A failure that the console has found itself.
pub fn broken(cause: impl std::fmt::Display) -> Failure {
    Failure::Refused(Error::new(ErrorCode::InvalidInput, cause.to_string()))
}

/// An answer without content is read as `()`.
fn read<T: DeserializeOwned>(bytes: &[u8]) -> Answer<T> {
    serde_json::from_slice(if bytes.is_empty() { b"null" } else { bytes }).map_err(broken)
}

impl Request {
    fn new(name: &'static str, request: &impl Serialize) -> Answer<Self> {
        Ok(Self {
            name,
            body: serde_json::to_string(request).map_err(broken)?,
            paging: None,
            is_command: false,
        })
    }
}

impl Console {
    pub async fn execute<C: NamedCommand>(self, command: C) -> Answer<C::Output> {
        let mut request = Request::new(C::OPERATION, &command)?;
        request.is_command = true;
        read(&self.send(request).await?)
    }

    pub async fn get<L: NamedLookup>(self, lookup: L) -> Answer<L::Output> {
        read(&self.send(Request::new(L::OPERATION, &lookup)?).await?)
    }

    pub async fn list<Q: NamedQuery>(self, query: &Q, paging: Paging) -> Answer<Page<Q::Item>> {
        let mut request = Request::new(Q::OPERATION, query)?;
        request.paging = Some(paging);
        read(&self.send(request).await?)
    }

    /// Every page, for lists that stay short.
    pub async fn all<Q: NamedQuery>(self, query: Q) -> Answer<Vec<Q::Item>> {
        Ok(self.up_to(usize::MAX, &query, false).await?.items)
    }

    /// Whole pages, until there are at least so many items. `next` says whether there may be more.
    pub async fn up_to<Q: NamedQuery>(
        self,
        enough: usize,
        query: &Q,
        descending: bool,
    ) -> Answer<Page<Q::Item>> {
        let (mut items, mut after) = (Vec::new(), None);
        loop {
            let paging = Paging {
                after,
                descending,
                limit: Some(MAX_PAGE_SIZE),
                ..Paging::default()
            };
            let page = self.list(query, paging).await?;
            items.extend(page.items);
            after = page.next;
            if after.is_none() || items.len() >= enough {
                return Ok(Page { items, next: after });
            }
        }
    }

    pub async fn work_in_progress(self, request: WorkInProgress) -> Answer<Vec<ActivityLoad>> {
        let request = Request::new("work_in_progress", &request)?;
        read(&self.send(request).await?)
    }

    pub async fn count_work(self, request: CountWork) -> Answer<Vec<ActivityCount>> {
        read(&self.send(Request::new("count_work", &request)?).await?)
    }

    pub async fn resource(self, request: GetResource) -> Answer<Vec<u8>> {
        self.send(Request::new("get_resource", &request)?).await
    }

    pub async fn source(self, request: GetSource) -> Answer<Vec<u8>> {
        self.send(Request::new("get_source", &request)?).await
    }

    /// Takes the name and content of each file.
    pub async fn deploy(self, files: &[(String, Vec<u8>)]) -> Answer<Deployment> {
        let encode = |(name, content): &(String, Vec<u8>)| EncodedFile {
            name: name.as_str().into(),
            content: BASE64_STANDARD.encode(content),
        };
        let files = files.iter().map(encode).collect();
        read(
            &self
                .send(Request::new("deploy", &Upload { files })?)
                .await?,
        )
    }

    pub(super) async fn who_is_calling(self) -> Answer<Caller> {
        match is_on_server() {
            true => self.http(Http::new("GET", "identity/me")).await,
            false => read(&self.send(Request::new("caller", &())?).await?),
        }
    }

    /// Any other route below `/process-api`. Only the server has those.
    pub async fn http<T: DeserializeOwned>(self, request: Http) -> Answer<T> {
        read(&self.fetch(request).await?)
    }

    fn send(self, request: Request) -> Later<Answer<Vec<u8>>> {
        Box::pin(async move {
            if is_on_server() {
                return self.send_to_server(request).await;
            }
            if self.backend.read_value().local.is_none() {
                let opening = parts::open_engine().await;
                let opened = opening.map_err(|_| Failure::Unreachable)?.await;
                self.backend.write_value().local = Some(opened.map_err(Failure::Refused)?);
            }
            let engine = self.backend.read_value().local.clone();
            (engine.ok_or(Failure::Unreachable)?(request).await).map_err(Failure::Refused)
        })
    }
}
