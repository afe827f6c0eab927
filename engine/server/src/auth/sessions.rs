//! Signing a browser in and out.
//!
//! The cookie counts only beside `Authorization: Session`. Another site's page cannot add that header, and it keeps
//! the browser from adding Basic credentials that it remembers.

use axum::extract::State;
use axum::http::{HeaderMap, HeaderName, StatusCode, header};
use axum::{Extension, Json};
use tabane_runtime::credentials::Account;
use tabane_runtime::sessions::{CloseSession, OpenSession};
use tabane_runtime::{Caller, Environment, SystemEnvironment, Text};

use super::Authenticator;
use super::middleware::KnowsPassword;
use super::secrets::{fast_hash, new_token, token_owner};
use crate::AppState;
use crate::error::{ApiError, ApiResult};

const COOKIE: &str = "tabane-session";
const LIFETIME_SECONDS: i64 = 12 * 3_600;

/// Marks a request that came with a session's cookie, and has that session's hash.
#[derive(Clone)]
pub struct InSession(pub Text);

type SetCookie = [(HeaderName, String); 1];

pub fn read_cookie(headers: &HeaderMap) -> Option<String> {
    // Other applications on the host may have cookies that are not ASCII.
    let lines = headers.get_all(header::COOKIE).iter();
    let mut pairs = lines.flat_map(|line| line.as_bytes().split(|&byte| byte == b';'));
    pairs.find_map(|pair| {
        let (name, value) = str::from_utf8(pair).ok()?.trim().split_once('=')?;
        (name == COOKIE).then(|| value.to_owned())
    })
}

fn set_cookie(request: &HeaderMap, secret: &str, seconds: i64) -> SetCookie {
    let is_secure = ["x-forwarded-proto", "origin"]
        .into_iter()
        .filter_map(|name| request.get(name))
        .any(|value| value.as_bytes().starts_with(b"https"));
    let secure = if is_secure { "; Secure" } else { "" };
    let cookie =
        format!("{COOKIE}={secret}; Max-Age={seconds}; Path=/; HttpOnly; SameSite=Strict{secure}");
    [(header::SET_COOKIE, cookie)]
}

/// A session is bound to the password that opened it, so even one that opens during a change of it does not count.
fn session_hash(secret: &str, password_hash: &str) -> Text {
    fast_hash(&[secret, password_hash].concat())
}

impl Authenticator {
    pub(super) async fn check_session(&self, secret: &str) -> ApiResult<(Caller, InSession)> {
        let refusal = || ApiError::unauthorized("the session has ended, or there is none");
        let name = token_owner(secret).ok_or_else(refusal)?;
        let now = SystemEnvironment.now();
        let admit = |account: &Account| {
            let hash = session_hash(secret, account.credentials.password_hash.as_ref()?);
            (account.sessions.has(&hash, now)).then(|| (account.caller.clone(), InSession(hash)))
        };
        self.admit(&name, admit).await?.ok_or_else(refusal)
    }
}

/// Signs in: trades Basic credentials for a cookie, which counts beside the header `Authorization: Session`.
#[utoipa::path(post, path = "/process-api/identity/session", tag = "Credentials",
    responses((status = 201, description = "The caller, and the cookie", body = Object)))]
pub async fn sign_in(
    State(state): State<AppState>,
    Extension(caller): Extension<Caller>,
    proof: Option<Extension<KnowsPassword>>,
    headers: HeaderMap,
) -> ApiResult<(StatusCode, SetCookie, Json<Caller>)> {
    let (Some(Extension(KnowsPassword(password_hash))), Some(user)) = (proof, &caller.user) else {
        return Err(ApiError::forbidden(
            "this needs your password as Basic credentials",
        ));
    };
    let secret = new_token(&caller.tenant, user)?;
    let command = OpenSession {
        hash: session_hash(&secret, &password_hash),
        expires_at: (SystemEnvironment.now()).plus_millis(LIFETIME_SECONDS * 1_000),
    };
    state.engine.execute(&caller, command).await?;
    let cookie = set_cookie(&headers, &secret, LIFETIME_SECONDS);
    Ok((StatusCode::CREATED, cookie, Json(caller)))
}

/// Signs out: ends the session that the request came with.
#[utoipa::path(delete, path = "/process-api/identity/session", tag = "Credentials",
    responses((status = 204, description = "Ended")))]
pub async fn sign_out(
    State(state): State<AppState>,
    Extension(caller): Extension<Caller>,
    session: Option<Extension<InSession>>,
    headers: HeaderMap,
) -> ApiResult<(StatusCode, SetCookie)> {
    let Extension(InSession(hash)) =
        session.ok_or_else(|| ApiError::not_found("the request came with no session"))?;
    state.engine.execute(&caller, CloseSession { hash }).await?;
    Ok((StatusCode::NO_CONTENT, set_cookie(&headers, "", 0)))
}
