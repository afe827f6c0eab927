//! The forms that requests and answers take. Each both reads or writes itself, and describes itself.

use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::{FromRequest, Multipart, Request};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures_util::future::Either;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::json;
use tabane_runtime::repository::Resource;
use tabane_runtime::{Result, Timestamp};

use super::routes::Description;
use super::{Call, invalid};

pub const JSON: &str = "application/json";

/// What a handler takes besides its path. A query or a body that it does not take is refused.
/// For an input that answers a wrong type of content in its own way.
pub const ANY_MEDIA_TYPE: &str = "*/*";

pub trait Input: Sized + Send + 'static {
    const TAKES_QUERY: bool = false;
    const MEDIA_TYPE: Option<&'static str> = None;

    fn read(call: &Call, body: Bytes) -> impl Future<Output = Result<Self>> + Send;
    fn describe(description: &mut Description<'_>);
}

pub trait Reply: Send + 'static {
    fn respond(self) -> Response;
    fn describe(description: &mut Description<'_>);
}

pub type Pairs = Vec<(String, String)>;

pub fn query_pairs(call: &Call) -> Pairs {
    form_urlencoded::parse(call.parts().uri.query().unwrap_or_default().as_bytes())
        .into_owned()
        .collect()
}

fn explain(error: &serde_path_to_error::Error<impl std::fmt::Display>) -> tabane_runtime::Error {
    invalid(
        error
            .to_string()
            .replacen("unknown field", "unsupported field", 1),
    )
}

pub fn from_pairs<T: DeserializeOwned>(pairs: &[(String, String)]) -> Result<T> {
    let query = form_urlencoded::Serializer::new(String::new())
        .extend_pairs(pairs)
        .finish();
    let deserializer =
        serde_urlencoded::Deserializer::new(form_urlencoded::parse(query.as_bytes()));
    serde_path_to_error::deserialize(deserializer).map_err(|error| explain(&error))
}

pub fn from_object<T: DeserializeOwned>(
    object: serde_json::Map<String, serde_json::Value>,
) -> Result<T> {
    serde_path_to_error::deserialize(object).map_err(|error| explain(&error))
}

/// No body at all reads as an empty object.
pub fn from_body<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    let mut deserializer =
        serde_json::Deserializer::from_slice(if body.is_empty() { b"{}" } else { body });
    let value =
        serde_path_to_error::deserialize(&mut deserializer).map_err(|error| explain(&error))?;
    deserializer
        .end()
        .map_err(|error| invalid(error.to_string()))?;
    Ok(value)
}

impl Input for () {
    async fn read(_: &Call, _: Bytes) -> Result {
        Ok(())
    }

    fn describe(_: &mut Description<'_>) {}
}

/// The parameters after the `?`.
pub struct Params<T>(pub T);

impl<T: DeserializeOwned + JsonSchema + Send + 'static> Input for Params<T> {
    const TAKES_QUERY: bool = true;

    async fn read(call: &Call, _: Bytes) -> Result<Self> {
        from_pairs(&query_pairs(call)).map(Self)
    }

    fn describe(description: &mut Description<'_>) {
        description.query::<T>();
    }
}

pub struct Json<T>(pub T);

impl<T: DeserializeOwned + JsonSchema + Send + 'static> Input for Json<T> {
    const MEDIA_TYPE: Option<&'static str> = Some(JSON);

    async fn read(_: &Call, body: Bytes) -> Result<Self> {
        from_body(&body).map(Self)
    }

    fn describe(description: &mut Description<'_>) {
        let schema = description.schema::<T>();
        description.body(JSON, schema);
    }
}

impl<Q: Input, B: Input> Input for (Q, B) {
    const TAKES_QUERY: bool = Q::TAKES_QUERY;
    const MEDIA_TYPE: Option<&'static str> = B::MEDIA_TYPE;

    async fn read(call: &Call, body: Bytes) -> Result<Self> {
        Ok((
            Q::read(call, Bytes::new()).await?,
            B::read(call, body).await?,
        ))
    }

    fn describe(description: &mut Description<'_>) {
        Q::describe(description);
        B::describe(description);
    }
}

/// The files of a form. Its other fields may also be given as parameters.
pub struct Files<T>(pub T, pub Vec<Resource>);

impl<T: DeserializeOwned + JsonSchema + Send + 'static> Input for Files<T> {
    const TAKES_QUERY: bool = true;
    const MEDIA_TYPE: Option<&'static str> = Some("multipart/form-data");

    async fn read(call: &Call, body: Bytes) -> Result<Self> {
        let request = Request::from_parts(call.parts().clone(), Body::from(body));
        let mut form = Multipart::from_request(request, &())
            .await
            .map_err(|error| invalid(error.body_text()))?;
        let (mut fields, mut files) = (query_pairs(call), Vec::new());
        let broken = |error: axum::extract::multipart::MultipartError| invalid(error.body_text());
        while let Some(field) = form.next_field().await.map_err(broken)? {
            match field.file_name().map(Into::into) {
                Some(name) => files.push(Resource {
                    name,
                    content: Arc::from(&*field.bytes().await.map_err(broken)?),
                }),
                None => fields.push((
                    field.name().unwrap_or_default().to_owned(),
                    field.text().await.map_err(broken)?,
                )),
            }
        }
        Ok(Self(from_pairs(&fields)?, files))
    }

    fn describe(description: &mut Description<'_>) {
        description.query::<T>();
        let file = json!({ "type": "string", "format": "binary" });
        let form = json!({ "type": "object", "properties": { "file": { "type": "array", "items": file } }, "required": ["file"] });
        description.body("multipart/form-data", form);
    }
}

impl<T: Serialize + JsonSchema + Send + 'static> Reply for Json<T> {
    fn respond(self) -> Response {
        axum::Json(self.0).into_response()
    }

    fn describe(description: &mut Description<'_>) {
        let schema = description.schema::<T>();
        description.response(StatusCode::OK, Some((JSON, schema)));
    }
}

pub struct Created<T>(pub T);

impl<T: Serialize + JsonSchema + Send + 'static> Reply for Created<T> {
    fn respond(self) -> Response {
        (StatusCode::CREATED, axum::Json(self.0)).into_response()
    }

    fn describe(description: &mut Description<'_>) {
        let schema = description.schema::<T>();
        description.response(StatusCode::CREATED, Some((JSON, schema)));
    }
}

/// A status with no body.
pub struct Empty<const STATUS: u16>;
pub type NoContent = Empty<204>;

impl<const STATUS: u16> Reply for Empty<STATUS> {
    fn respond(self) -> Response {
        StatusCode::from_u16(STATUS)
            .unwrap_or_default()
            .into_response()
    }

    fn describe(description: &mut Description<'_>) {
        description.response(Self.respond().status(), None);
    }
}

impl<A: Reply, B: Reply> Reply for Either<A, B> {
    fn respond(self) -> Response {
        match self {
            Self::Left(reply) => reply.respond(),
            Self::Right(reply) => reply.respond(),
        }
    }

    fn describe(description: &mut Description<'_>) {
        A::describe(description);
        B::describe(description);
    }
}

/// Content that a user supplied. A browser never runs it.
pub struct Download {
    pub media_type: &'static str,
    pub content: Arc<[u8]>,
}

impl Reply for Download {
    fn respond(self) -> Response {
        let headers = [
            (header::CONTENT_TYPE, self.media_type),
            (
                header::CONTENT_SECURITY_POLICY,
                "sandbox; default-src 'none'",
            ),
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        ];
        (headers, Bytes::from_owner(self.content)).into_response()
    }

    fn describe(description: &mut Description<'_>) {
        // A file may be JSON, which a schema for a string would refuse.
        description.response(StatusCode::OK, Some(("*/*", json!({}))));
    }
}

/// Flattened into an answer: the fields of Flowable's that never have a value here.
#[derive(Clone, Copy, Default)]
pub struct Nulls(pub &'static [&'static str]);

impl Serialize for Nulls {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|name| (name, ())))
    }
}

/// A field of Flowable's requests that Tabane has no use for. Generated clients send it as null or empty.
#[derive(Clone, Copy, Default, JsonSchema)]
#[schemars(with = "()", inline)]
pub struct Unused;

impl<'de> Deserialize<'de> for Unused {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = serde_json::Value::deserialize(deserializer)?;
        if value.is_null() || value.as_array().is_some_and(Vec::is_empty) {
            Ok(Self)
        } else {
            Err(serde::de::Error::custom(
                "unsupported field, unless it is null",
            ))
        }
    }
}

/// Flowable always writes the milliseconds of a time, and some clients' date patterns need them.
pub fn with_millis<S: Serializer>(
    time: &(impl Copy + Into<Option<Timestamp>>),
    serializer: S,
) -> Result<S::Ok, S::Error> {
    match (*time).into() {
        Some(time) if time.millis() % 1000 == 0 => {
            serializer.serialize_str(&time.to_string().replace('Z', ".000Z"))
        }
        time => time.serialize(serializer),
    }
}
