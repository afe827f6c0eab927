//! Puts the [`Caller`] into each request's extensions, or refuses the request.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::{ConnectInfo, Request, State};
use axum::http::{HeaderMap, header};
use axum::middleware::Next;
use axum::response::Response;
use base64::prelude::{BASE64_STANDARD, Engine as _};
use futures_util::StreamExt;
use tabane_runtime::Caller;

use super::{Authenticator, UserName};
use crate::error::{ApiError, ApiResult};

const FEED_CHECK_INTERVAL: Duration = Duration::from_secs(2);

/// Marks a request that came with its user's password.
#[derive(Clone)]
pub struct KnowsPassword;

enum Proof {
    Password(UserName, String),
    Bearer(String),
}

impl Proof {
    fn read(headers: &HeaderMap) -> Option<Self> {
        let authorization = headers.get(header::AUTHORIZATION)?.to_str().ok()?;
        let (scheme, value) = authorization.split_once(' ')?;
        match scheme.to_ascii_lowercase().as_str() {
            "basic" => {
                let pair = String::from_utf8(BASE64_STANDARD.decode(value.trim()).ok()?).ok()?;
                let (name, password) = pair.split_once(':')?;
                Some(Self::Password(UserName::parse(name), password.to_owned()))
            }
            "bearer" => Some(Self::Bearer(value.trim().to_owned())),
            _ => None,
        }
    }

    async fn check(&self, auth: &Authenticator, address: IpAddr) -> ApiResult<Caller> {
        match self {
            Self::Password(name, password) => auth.check_password(address, name, password).await,
            Self::Bearer(token) => auth.check_token(token).await,
        }
    }
}

pub async fn authenticate(
    State(auth): State<Arc<Authenticator>>,
    ConnectInfo(client): ConnectInfo<SocketAddr>,
    mut request: Request,
    next: Next,
) -> ApiResult<Response> {
    let proof = Proof::read(request.headers()).ok_or_else(|| {
        ApiError::unauthorized("this needs Basic or Bearer credentials in an Authorization header")
    })?;
    let caller = proof.check(&auth, client.ip()).await?;
    let changes_people = !request.method().is_safe() && request.uri().path().contains("/identity/");
    request.extensions_mut().insert(caller.clone());
    if let Proof::Password(..) = proof {
        request.extensions_mut().insert(KnowsPassword);
    }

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
        while proof.check(&auth, client.ip()).await.ok().as_ref() == Some(&caller) {
            tokio::time::sleep(FEED_CHECK_INTERVAL).await;
        }
    };
    Ok(response.map(|body| Body::from_stream(body.into_data_stream().take_until(revoked))))
}
