//! Puts the [`Caller`] into each request's extensions, or refuses the request.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::{ConnectInfo, Request, State};
use axum::http::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use axum::http::{Extensions, HeaderMap, HeaderValue};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine as _};
use futures_util::StreamExt;
use tabane_runtime::{Caller, Text};

use super::sessions::read_cookie;
use super::{Authenticator, UserName};
use crate::error::{ApiError, ApiResult};

const FEED_CHECK_INTERVAL: Duration = Duration::from_secs(2);

/// Marks a request that came with its user's password, and has the stored hash of that.
#[derive(Clone)]
pub struct KnowsPassword(pub Text);

enum Proof {
    Password(UserName, String),
    Bearer(String),
    Session(String),
}

impl Proof {
    fn read(headers: &HeaderMap) -> Option<Self> {
        let authorization = headers.get(AUTHORIZATION)?.to_str().ok()?;
        let (scheme, value) = authorization.split_once(' ').unwrap_or((authorization, ""));
        match scheme.to_ascii_lowercase().as_str() {
            "basic" => {
                let pair = String::from_utf8(BASE64_STANDARD.decode(value.trim()).ok()?).ok()?;
                let (name, password) = pair.split_once(':')?;
                Some(Self::Password(UserName::parse(name), password.to_owned()))
            }
            "bearer" => Some(Self::Bearer(value.trim().to_owned())),
            "session" => Some(Self::Session(read_cookie(headers).unwrap_or_default())),
            _ => None,
        }
    }

    /// Gives the caller, and notes among the extensions how they proved it.
    async fn check(
        &self,
        auth: &Authenticator,
        address: IpAddr,
        extensions: &mut Extensions,
    ) -> ApiResult<Caller> {
        match self {
            Self::Password(name, password) => {
                let (caller, hash) = auth.check_password(address, name, password).await?;
                extensions.insert(KnowsPassword(hash));
                Ok(caller)
            }
            Self::Bearer(token) => auth.check_token(token).await,
            Self::Session(secret) => {
                let (caller, session) = auth.check_session(secret).await?;
                extensions.insert(session);
                Ok(caller)
            }
        }
    }
}

pub async fn authenticate(
    State(auth): State<Arc<Authenticator>>,
    ConnectInfo(client): ConnectInfo<SocketAddr>,
    request: Request,
    next: Next,
) -> Response {
    let is_from_script = request.headers().contains_key("x-requested-with");
    let answer = answer_caller(auth, client.ip(), request, next).await;
    let mut response = answer.into_response();
    // A browser would answer the Basic challenge with a prompt of its own.
    if is_from_script && let Some(challenge) = response.headers_mut().get_mut(WWW_AUTHENTICATE) {
        *challenge = HeaderValue::from_static("Session");
    }
    response
}

async fn answer_caller(
    auth: Arc<Authenticator>,
    client: IpAddr,
    mut request: Request,
    next: Next,
) -> ApiResult<Response> {
    let proof = Proof::read(request.headers()).ok_or_else(|| {
        ApiError::unauthorized("this needs Basic or Bearer credentials in an Authorization header")
    })?;
    let caller = proof.check(&auth, client, request.extensions_mut()).await?;
    let changes_people = !request.method().is_safe() && request.uri().path().contains("/identity/");
    request.extensions_mut().insert(caller.clone());

    let mut response = next.run(request).await;
    if changes_people && response.status().is_success() {
        auth.forget_accounts();
    }
    response.extensions_mut().insert(caller.clone());
    if !crate::routes::is_feed(&response) {
        return Ok(response);
    }
    // A feed must not outlive the credentials and roles that opened it.
    let revoked = async move {
        let mut unused = Extensions::new();
        while proof.check(&auth, client, &mut unused).await.ok().as_ref() == Some(&caller) {
            tokio::time::sleep(FEED_CHECK_INTERVAL).await;
        }
    };
    Ok(response.map(|body| Body::from_stream(body.into_data_stream().take_until(revoked))))
}
