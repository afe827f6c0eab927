//! What a request must pass before it is routed, and the bounds on those that are let in.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::Extension;
use axum::body::{Body, HttpBody};
use axum::extract::{ConnectInfo, DefaultBodyLimit, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;
use futures_util::StreamExt;
use tabane_runtime::Caller;
use tabane_runtime::limits::MAX_UPLOAD_BYTES;
use tokio::time::timeout;

use super::{BODY_PATIENCE, is_feed};
use crate::error::{ApiError, ApiResult};
use crate::settings::Settings;
use crate::shares::Pool;

const MAX_BODY_BYTES: usize = tabane_expr::MAX_VALUE_BYTES;
/// The bodies of all the requests under way.
const MAX_BUFFERED_BYTES: usize = 1 << 30;
/// Where Flowable's `flowable-rest` app has the same APIs.
const ALIASES: [(&str, &str); 2] = [
    ("/flowable-rest/service/", "/process-api/"),
    ("/flowable-rest/external-job-api/", "/external-job-api/"),
];

fn header<'a>(request: &'a Request, name: &str) -> Option<&'a str> {
    let last = request.headers().get_all(name).iter().next_back();
    last.map(|value| value.to_str().unwrap_or_default())
}

fn host(request: &Request) -> Option<&str> {
    header(request, "host").or(request.uri().authority().map(Authority::as_str))
}

/// A page can point its own DNS name at 127.0.0.1, and then talk to a local server as its own origin.
fn check_host(settings: &Settings, request: &Request) -> ApiResult {
    let is_private = settings.listen.ip().is_loopback() && settings.tls_cert.is_none();
    let is_local = |host: Authority| {
        let name = host.host().trim_matches(['[', ']']).to_ascii_lowercase();
        name.parse::<IpAddr>().is_ok() || name == "localhost" || name.ends_with(".localhost")
    };
    if !is_private
        || settings.behind_proxy
        || host(request).is_none_or(|host| host.parse().is_ok_and(is_local))
    {
        return Ok(());
    }
    Err(ApiError::forbidden(
        "a server on loopback answers only to localhost or an IP address, unless it has --behind-proxy",
    ))
}

/// A browser that remembers Basic credentials adds them to any site's forms.
fn check_origin(settings: &Settings, request: &Request) -> ApiResult {
    let origin = header(request, "origin");
    let is_own = match header(request, "sec-fetch-site") {
        Some(site) => matches!(site, "same-origin" | "none"),
        None => origin.is_none_or(|origin| {
            (origin.split_once("://")).is_some_and(|(_, name)| Some(name) == host(request))
        }),
    };
    let is_listed = |origin| settings.cors_origin.iter().any(|listed| listed == origin);
    if request.method().is_safe() || is_own || origin.is_some_and(is_listed) {
        return Ok(());
    }
    Err(ApiError::forbidden(
        "a page of another site may change nothing unless --cors-origin names it",
    ))
}

/// Some proxies add the client's port.
fn client_address(text: &str) -> Option<IpAddr> {
    let with_port = || Some(text.parse::<SocketAddr>().ok()?.ip());
    text.parse().ok().or_else(with_port)
}

pub async fn screen(
    State(settings): State<Arc<Settings>>,
    mut request: Request,
    next: Next,
) -> ApiResult<Response> {
    check_host(&settings, &request)?;
    check_origin(&settings, &request)?;
    // The proxy appends the last address. A client can write the others.
    let forwarded = header(&request, "x-forwarded-for").filter(|_| settings.behind_proxy);
    if let Some(client) = forwarded.and_then(|list| client_address(list.rsplit(',').next()?.trim()))
    {
        request
            .extensions_mut()
            .insert(ConnectInfo(SocketAddr::new(client, 0)));
    }
    // The links in answers take their scheme from this header.
    if settings.tls_cert.is_some() {
        let secure = request.headers_mut().entry("x-forwarded-proto");
        secure.or_insert(HeaderValue::from_static("https"));
    }
    let target = request.uri().path_and_query().map_or("", |it| it.as_str());
    let aliased =
        |(alias, base): (&str, &str)| [base, target.strip_prefix(alias)?].concat().parse().ok();
    if let Some(uri) = ALIASES.into_iter().find_map(aliased) {
        *request.uri_mut() = uri;
    }

    let is_api = request.uri().path().contains("-api/");
    let mut response = next.run(request).await;
    let mut set = |name, value| {
        (response.headers_mut().entry(name)).or_insert(HeaderValue::from_static(value));
    };
    set(header::X_CONTENT_TYPE_OPTIONS, "nosniff");
    set(header::CACHE_CONTROL, "no-store");
    if is_api {
        // An uploaded page or picture must not run scripts as this origin.
        set(
            header::CONTENT_SECURITY_POLICY,
            "sandbox; frame-ancestors 'none'",
        );
    }
    Ok(response)
}

pub struct Capacity {
    requests: Arc<Pool>,
    bytes: Arc<Pool>,
}

impl Capacity {
    pub fn new(requests: u32) -> Self {
        Self {
            requests: Pool::new(requests as usize),
            bytes: Pool::new(MAX_BUFFERED_BYTES),
        }
    }
}

/// Runs after authentication, so that strangers cannot use the capacity up.
pub async fn admit(
    State(capacity): State<Arc<Capacity>>,
    Extension(Caller { tenant, .. }): Extension<Caller>,
    mut request: Request,
    next: Next,
) -> ApiResult<Response> {
    let is_upload = header(&request, "content-type").is_some_and(|it| it.starts_with("multipart/"));
    let limit = if is_upload {
        MAX_UPLOAD_BYTES
    } else {
        MAX_BODY_BYTES
    };
    let check_size = |size: usize| {
        let cause = || format!("this request may have at most {} MiB", limit >> 20);
        (size <= limit)
            .then_some(size)
            .ok_or_else(|| ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, cause()))
    };
    let announced = request.body().size_hint().exact();
    let size = check_size(announced.map_or(0, |size| size.try_into().unwrap_or(usize::MAX)))?;
    DefaultBodyLimit::max(limit).apply(&mut request);
    let place = capacity.requests.take(&tenant, 1)?;
    let mut room = capacity.bytes.take(&tenant, size)?;
    // Many clients send even small bodies in chunks, so these count as they arrive.
    if announced.is_none() {
        let (mut chunks, mut bytes) = (
            std::mem::take(request.body_mut()).into_data_stream(),
            Vec::new(),
        );
        let broken = || ApiError::bad_request("the body stalled or broke off");
        while let Some(chunk) = timeout(BODY_PATIENCE, chunks.next())
            .await
            .map_err(|_| broken())?
        {
            let chunk = chunk.map_err(|_| broken())?;
            check_size(bytes.len() + chunk.len())?;
            room.grow(chunk.len())?;
            bytes.extend_from_slice(&chunk);
        }
        *request.body_mut() = bytes.into();
    }
    let response = next.run(request).await;
    if !is_feed(&response) {
        return Ok(response);
    }
    // A feed keeps its place until it ends.
    Ok(response.map(|body| {
        Body::from_stream(body.into_data_stream().inspect(move |_| {
            let _held = &place;
        }))
    }))
}
