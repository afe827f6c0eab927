//! Refusals as Flowable's API words them.

use std::time::Duration;

use axum::Json;
use axum::extract::rejection::{BytesRejection, JsonRejection, PathRejection};
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use tabane_model::Diagnostic;
use tabane_runtime::{ErrorCode, FieldProblem};
use utoipa::ToSchema;

pub type ApiResult<T = ()> = Result<T, ApiError>;

#[derive(Debug)]
pub struct ApiError {
    pub status: StatusCode,
    pub body: Box<ErrorBody>,
    retry_after: Option<Duration>,
}

/// Why a request was refused.
#[derive(Debug, Serialize, ToSchema)]
pub struct ErrorBody {
    /// A fixed label for the status.
    pub message: &'static str,
    /// The cause.
    pub exception: String,
    /// The engine's stable code, such as `already-claimed`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub code: Option<ErrorCode>,
    /// What is wrong with a definition.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(value_type = Vec<Object>, required = false)]
    pub diagnostics: Vec<Diagnostic>,
    /// What is wrong with a form.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(value_type = Vec<Object>, required = false)]
    pub fields: Vec<FieldProblem>,
}

impl ApiError {
    pub fn new(status: StatusCode, cause: impl Into<String>) -> Self {
        let message = match status {
            StatusCode::BAD_REQUEST => "Bad request",
            StatusCode::NOT_FOUND => "Not found",
            StatusCode::UNSUPPORTED_MEDIA_TYPE => "Content is not supported",
            StatusCode::INTERNAL_SERVER_ERROR => "Internal server error",
            _ => status.canonical_reason().unwrap_or_default(),
        };
        let code = match status {
            StatusCode::BAD_REQUEST => Some(ErrorCode::InvalidInput),
            StatusCode::FORBIDDEN => Some(ErrorCode::Forbidden),
            StatusCode::NOT_FOUND => Some(ErrorCode::NotFound),
            _ => None,
        };
        Self {
            status,
            body: Box::new(ErrorBody {
                message,
                exception: cause.into(),
                code,
                diagnostics: Vec::new(),
                fields: Vec::new(),
            }),
            retry_after: None,
        }
    }

    pub fn bad_request(cause: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, cause)
    }

    pub fn forbidden(cause: impl Into<String>) -> Self {
        Self::new(StatusCode::FORBIDDEN, cause)
    }

    pub fn not_found(cause: impl Into<String>) -> Self {
        Self::new(StatusCode::NOT_FOUND, cause)
    }

    pub fn conflict(cause: impl Into<String>) -> Self {
        Self::new(StatusCode::CONFLICT, cause)
    }

    pub fn unauthorized(cause: impl Into<String>) -> Self {
        Self::new(StatusCode::UNAUTHORIZED, cause)
    }

    pub fn unavailable(cause: impl Into<String>) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, cause).retry_after(Duration::from_secs(1))
    }

    /// A fault of the server's own. Its cause goes to the log, not to the caller.
    pub fn internal(cause: impl std::fmt::Display) -> Self {
        tracing::error!(cause = cause.to_string(), "a request failed");
        Self::new(
            StatusCode::INTERNAL_SERVER_ERROR,
            "the server's log has the cause",
        )
    }

    pub fn retry_after(mut self, delay: Duration) -> Self {
        self.retry_after = Some(delay);
        self
    }
}

impl std::fmt::Display for ApiError {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.body.exception)
    }
}

impl std::error::Error for ApiError {}

impl From<tabane_runtime::Error> for ApiError {
    fn from(error: tabane_runtime::Error) -> Self {
        use ErrorCode::*;
        let cause = error.message.as_str();
        let mut refusal = match error.code {
            NotFound => Self::not_found(cause),
            Forbidden => Self::forbidden(cause),
            InvalidInput | InvalidDefinition | InvalidForm | InvalidState | Suspended => {
                Self::bad_request(cause)
            }
            StepFailed => Self::new(StatusCode::INTERNAL_SERVER_ERROR, cause),
            AlreadyClaimed | Outdated => Self::conflict(cause),
            StorageFull => Self::new(StatusCode::INSUFFICIENT_STORAGE, cause),
            Damaged => {
                tracing::error!(cause, "the store is damaged");
                Self::new(StatusCode::INTERNAL_SERVER_ERROR, cause)
            }
            Storage | NewerFormat => {
                tracing::error!(cause, "the store failed");
                Self::unavailable(
                    "the store failed, and a change may or may not have been made; \
                     repeat the request with the same idempotency key",
                )
            }
        };
        if error.code == AlreadyClaimed {
            refusal.body.message = "Task was already claimed";
        }
        refusal.body.code = Some(error.code);
        refusal.body.diagnostics.clone_from(&error.diagnostics);
        refusal.body.fields.clone_from(&error.fields);
        refusal
    }
}

macro_rules! from_rejections {
    ($($rejection:ty),*) => {$(
        impl From<$rejection> for ApiError {
            fn from(rejection: $rejection) -> Self {
                match rejection.status() {
                    StatusCode::UNPROCESSABLE_ENTITY => Self::bad_request(rejection.body_text()),
                    status => Self::new(status, rejection.body_text()),
                }
            }
        }
    )*};
}

from_rejections!(BytesRejection, JsonRejection, PathRejection);

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let mut response = (self.status, Json(self.body)).into_response();
        let headers = response.headers_mut();
        if let Some(delay) = self.retry_after {
            let seconds = delay.as_secs() + u64::from(delay.subsec_nanos() > 0);
            headers.insert(header::RETRY_AFTER, seconds.into());
        }
        if self.status == StatusCode::UNAUTHORIZED {
            let challenge = HeaderValue::from_static(r#"Basic realm="Tabane", charset="UTF-8""#);
            headers.insert(header::WWW_AUTHENTICATE, challenge);
        }
        response
    }
}
