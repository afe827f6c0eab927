//! Passwords, API tokens and tenants.

use axum::extract::rejection::{JsonRejection, PathRejection};
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::{Extension, Json};
use serde::{Deserialize, Serialize};
use tabane_runtime::credentials::{GetTokens, RevokeToken, Token};
use tabane_runtime::tenants::{Tenant, TenantQuery};
use tabane_runtime::{Caller, Paging, Role, Timestamp};
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::middleware::KnowsPassword;
use super::sessions;
use crate::AppState;
use crate::error::{ApiError, ApiResult};

type Body<T> = Result<Json<T>, JsonRejection>;
type Ids<T> = Result<Path<T>, PathRejection>;

pub fn router() -> OpenApiRouter<AppState> {
    OpenApiRouter::new()
        .routes(routes!(get_me))
        .routes(routes!(sessions::sign_in, sessions::sign_out))
        .routes(routes!(set_password))
        .routes(routes!(list_tokens, create_token))
        .routes(routes!(revoke_token))
        .routes(routes!(list_tenants, create_tenant))
}

/// Otherwise a stolen token could be turned into lasting access.
fn require_password(caller: &Caller, proof: Option<Extension<KnowsPassword>>) -> ApiResult {
    if proof.is_some() || caller.has(Role::Admin) {
        return Ok(());
    }
    Err(ApiError::forbidden(
        "this needs your password as Basic credentials, or the role admin",
    ))
}

/// Who the credentials belong to, with their groups and roles.
#[utoipa::path(get, path = "/process-api/identity/me", tag = "Credentials",
    responses((status = 200, description = "`tenant`, `user`, `groups` and `roles`", body = Object)))]
async fn get_me(Extension(caller): Extension<Caller>) -> Json<Caller> {
    Json(caller)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewPassword {
    password: String,
}

/// Changes one's own password or, as an administrator, anyone's.
#[utoipa::path(put, path = "/process-api/identity/users/{userId}/password", tag = "Credentials",
    params(("userId" = String, Path)), request_body = NewPassword,
    responses((status = 204, description = "Changed")))]
async fn set_password(
    State(state): State<AppState>,
    Extension(caller): Extension<Caller>,
    proof: Option<Extension<KnowsPassword>>,
    user: Ids<String>,
    body: Body<NewPassword>,
) -> ApiResult<StatusCode> {
    require_password(&caller, proof)?;
    state
        .auth
        .set_password(&caller, &user?, &body?.password)
        .await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct NewToken {
    name: String,
    /// By default, never.
    #[schema(value_type = Option<String>, format = DateTime)]
    expires_at: Option<Timestamp>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct ApiToken {
    id: String,
    name: String,
    #[schema(value_type = String, format = DateTime)]
    created_at: Timestamp,
    #[schema(value_type = Option<String>, format = DateTime)]
    expires_at: Option<Timestamp>,
    /// The bearer token. It is shown only when it is created.
    #[serde(skip_serializing_if = "Option::is_none")]
    token: Option<String>,
}

impl ApiToken {
    fn new(token: Token, secret: Option<String>) -> Self {
        Self {
            id: token.id.to_string(),
            name: token.name.to_string(),
            created_at: token.created_at,
            expires_at: token.expires_at,
            token: secret,
        }
    }
}

/// Creates a bearer token that acts as the user.
#[utoipa::path(post, path = "/process-api/identity/users/{userId}/tokens", tag = "Credentials",
    params(("userId" = String, Path)), request_body = NewToken,
    responses((status = 201, description = "Created", body = ApiToken)))]
async fn create_token(
    State(state): State<AppState>,
    Extension(caller): Extension<Caller>,
    proof: Option<Extension<KnowsPassword>>,
    user: Ids<String>,
    body: Body<NewToken>,
) -> ApiResult<(StatusCode, Json<ApiToken>)> {
    require_password(&caller, proof)?;
    let (user, body) = (user?, body?);
    let (token, secret) = state
        .auth
        .create_token(&caller, &user, &body.name, body.expires_at)
        .await?;
    Ok((
        StatusCode::CREATED,
        Json(ApiToken::new(token, Some(secret))),
    ))
}

/// Lists a user's tokens, without their secrets.
#[utoipa::path(get, path = "/process-api/identity/users/{userId}/tokens", tag = "Credentials",
    params(("userId" = String, Path)),
    responses((status = 200, description = "The tokens", body = [ApiToken])))]
async fn list_tokens(
    State(state): State<AppState>,
    Extension(caller): Extension<Caller>,
    user: Ids<String>,
) -> ApiResult<Json<Vec<ApiToken>>> {
    let user = user?.as_str().into();
    let tokens = state.engine.get(&caller, GetTokens { user }).await?;
    Ok(Json(
        tokens
            .into_iter()
            .map(|token| ApiToken::new(token, None))
            .collect(),
    ))
}

/// Revokes a token.
#[utoipa::path(delete, path = "/process-api/identity/users/{userId}/tokens/{tokenId}", tag = "Credentials",
    params(("userId" = String, Path), ("tokenId" = String, Path)),
    responses((status = 204, description = "Revoked")))]
async fn revoke_token(
    State(state): State<AppState>,
    Extension(caller): Extension<Caller>,
    ids: Ids<(String, String)>,
) -> ApiResult<StatusCode> {
    let Path((user, token)) = ids?;
    let command = RevokeToken {
        user: user.as_str().into(),
        token: (token.parse()).map_err(|_| ApiError::not_found("there is no such token"))?,
    };
    state.engine.execute(&caller, command).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct NewTenant {
    id: String,
    admin_password: String,
}

/// All but the default tenant, oldest first.
#[utoipa::path(get, path = "/process-api/identity/tenants", tag = "Credentials",
    responses((status = 200, description = "Each with its `id` and `createdAt`", body = Vec<Object>)))]
async fn list_tenants(
    State(state): State<AppState>,
    Extension(caller): Extension<Caller>,
) -> ApiResult<Json<Vec<Tenant>>> {
    let (mut tenants, mut paging) = (Vec::new(), Paging::default());
    loop {
        let page = state
            .engine
            .list(&caller, TenantQuery, paging.clone())
            .await?;
        tenants.extend(page.items);
        paging.after = page.next;
        if paging.after.is_none() {
            return Ok(Json(tenants));
        }
    }
}

/// Creates a tenant with its first user, who signs in as `<id>/admin`.
#[utoipa::path(post, path = "/process-api/identity/tenants", tag = "Credentials", request_body = NewTenant,
    responses((status = 201, description = "Created"), (status = 409, description = "It exists")))]
async fn create_tenant(
    State(state): State<AppState>,
    Extension(caller): Extension<Caller>,
    body: Body<NewTenant>,
) -> ApiResult<StatusCode> {
    caller.check_manages_tenants()?;
    let Json(NewTenant { id, admin_password }) = body?;
    if !state.auth.create_first_user(&id, &admin_password).await? {
        return Err(ApiError::conflict(format!("the tenant `{id}` exists")));
    }
    Ok(StatusCode::CREATED)
}
