//! Puts the routes and their middleware together.

mod designer;
mod guards;
mod operations;

use std::sync::Arc;
use std::time::Duration;

use axum::http::{StatusCode, header};
use axum::middleware::from_fn_with_state;
use axum::response::Response;
use axum::routing::get;
use axum::{Json, Router};
use tower_http::cors::{AllowHeaders, AllowMethods, CorsLayer};
use tower_http::timeout::RequestBodyTimeoutLayer;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme};
use utoipa::openapi::{Info, OpenApi};

use crate::error::ApiError;
use crate::settings::Settings;
use crate::{AppState, api, auth};

/// How long a request's body may stall.
const BODY_PATIENCE: Duration = Duration::from_secs(30);

pub(crate) fn is_feed(response: &Response) -> bool {
    let content_type = response.headers().get(header::CONTENT_TYPE);
    content_type.is_some_and(|content_type| content_type == "text/event-stream")
}

fn describe(mut document: OpenApi) -> OpenApi {
    document.info = Info::new("Tabane", env!("CARGO_PKG_VERSION"));
    for (name, scheme) in [
        ("basic", HttpAuthScheme::Basic),
        ("bearer", HttpAuthScheme::Bearer),
    ] {
        let components = document.components.get_or_insert_default();
        components.add_security_scheme(name, SecurityScheme::Http(Http::new(scheme)));
        let requirement = SecurityRequirement::new(name, [""; 0]);
        document.security.get_or_insert_default().push(requirement);
    }
    document
}

pub fn app(state: AppState, settings: &Settings) -> anyhow::Result<Router> {
    let (api, document) = api::router().merge(auth::router()).split_for_parts();
    let document = Arc::new(describe(document));
    let capacity = Arc::new(guards::Capacity::new(settings.max_requests));
    let routed = api
        .route("/process-api/openapi.json", get(async || Json(document)))
        .method_not_allowed_fallback(async || {
            ApiError::new(
                StatusCode::METHOD_NOT_ALLOWED,
                "this address does not take that method",
            )
        })
        .route_layer(RequestBodyTimeoutLayer::new(BODY_PATIENCE))
        .route_layer(from_fn_with_state(capacity, guards::admit))
        .route("/metrics", get(operations::metrics))
        .route_layer(from_fn_with_state(state.auth.clone(), auth::authenticate))
        .route_layer(from_fn_with_state(state.clone(), operations::record))
        .route("/health", get("alive\n"))
        .route("/ready", get(operations::ready))
        .with_state(state)
        .merge(designer::router(settings.designer.as_deref())?)
        .fallback(async || ApiError::not_found("there is nothing at this address"));

    let cors = CorsLayer::new()
        .allow_origin(settings.cors_origin.clone())
        .allow_methods(AllowMethods::mirror_request())
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers([header::RETRY_AFTER])
        .max_age(Duration::from_secs(600));
    // Only an outer router's middleware can change the address before it is routed.
    Ok(Router::new()
        .fallback_service(routed)
        .layer(from_fn_with_state(
            Arc::new(settings.clone()),
            guards::screen,
        ))
        .layer(cors))
}
