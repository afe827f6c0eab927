//! Registering a handler. Its types give both the reading of its requests and its entry in OpenAPI.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Path, Request, State};
use axum::http::{Method, StatusCode, header};
use axum::response::Response;
use axum::routing::{MethodFilter, on};
use futures_util::future::BoxFuture;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Value, json};
use tabane_runtime::Result;
use utoipa::openapi::path::{HttpMethod, OperationBuilder, ParameterBuilder, ParameterIn};
use utoipa::openapi::request_body::RequestBodyBuilder;
use utoipa::openapi::schema::{Object, SchemaType};
use utoipa::openapi::{Content, Ref, RefOr, Required, ResponseBuilder, Schema};
use utoipa_axum::router::OpenApiRouter;

use super::wire::{ANY_MEDIA_TYPE, Input, JSON, Reply, query_pairs};
use super::{Call, invalid};
use crate::AppState;
use crate::error::{ApiError, ErrorBody};
use utoipa::{PartialSchema, ToSchema};

#[derive(Clone, Copy, PartialEq)]
pub enum Verb {
    Get,
    Post,
    Put,
    Delete,
}

type Handler = dyn Fn(Call, Bytes) -> BoxFuture<'static, Result<Response, ApiError>> + Send + Sync;

struct Endpoint {
    path: String,
    takes_query: bool,
    media_type: Option<&'static str>,
    handler: Box<Handler>,
}

/// The routes so far.
pub struct Routes {
    router: OpenApiRouter<AppState>,
    schemas: SchemaGenerator,
    base: &'static str,
    tag: &'static str,
}

impl Routes {
    pub fn new() -> Self {
        let settings = SchemaSettings::draft2020_12()
            .with(|settings| settings.definitions_path = "/components/schemas".into());
        Self {
            router: OpenApiRouter::new(),
            schemas: settings.into_generator(),
            base: "",
            tag: "",
        }
    }

    /// Adds the routes of one heading, below one base path.
    pub fn group(&mut self, base: &'static str, tag: &'static str, add: fn(&mut Self)) {
        (self.base, self.tag) = (base, tag);
        add(self);
    }

    pub fn add<I: Input, R: Reply, E: Into<ApiError>, F>(
        &mut self,
        verb: Verb,
        path: &str,
        summary: &str,
        handler: fn(Call, I) -> F,
    ) where
        F: Future<Output = Result<R, E>> + Send + 'static,
    {
        let endpoint = Endpoint {
            path: format!("{}{path}", self.base),
            takes_query: I::TAKES_QUERY,
            media_type: I::MEDIA_TYPE,
            handler: Box::new(move |call, body| {
                Box::pin(async move {
                    let input = I::read(&call, body).await?;
                    handler(call, input)
                        .await
                        .map(R::respond)
                        .map_err(Into::into)
                })
            }),
        };
        self.register(verb, summary, endpoint, [I::describe, R::describe]);
    }

    fn register(
        &mut self,
        verb: Verb,
        summary: &str,
        endpoint: Endpoint,
        describers: [fn(&mut Description<'_>); 2],
    ) {
        let (filter, method, name) = match verb {
            Verb::Get => (MethodFilter::GET, HttpMethod::Get, Method::GET),
            Verb::Post => (MethodFilter::POST, HttpMethod::Post, Method::POST),
            Verb::Put => (MethodFilter::PUT, HttpMethod::Put, Method::PUT),
            Verb::Delete => (MethodFilter::DELETE, HttpMethod::Delete, Method::DELETE),
        };
        let path = endpoint.path.replace("{*", "{");
        let words = path
            .split(|letter: char| !letter.is_alphanumeric())
            .filter(|word| !word.is_empty());
        let id = words.fold(name.as_str().to_lowercase(), |id, word| id + "_" + word);
        let mut description = Description {
            operation: OperationBuilder::new()
                .summary(Some(summary))
                .tag(self.tag)
                .operation_id(Some(id)),
            schemas: &mut self.schemas,
            path_names: path
                .split('/')
                .filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}'))
                .collect(),
        };
        description.common(verb != Verb::Get && !path.contains("/query/"));
        describers
            .iter()
            .for_each(|describe| describe(&mut description));
        let operation = description.operation.build();
        self.router
            .get_openapi_mut()
            .paths
            .add_path_operation(&path, vec![method], operation);

        let (route, endpoint) = (endpoint.path.clone(), Arc::new(endpoint));
        let serve = move |State(state): State<AppState>, request: Request| async move {
            endpoint.serve(state, request).await
        };
        self.router = std::mem::take(&mut self.router).route(&route, on(filter, serve));
    }

    pub fn finish(mut self) -> OpenApiRouter<AppState> {
        let schemas = self
            .schemas
            .take_definitions(true)
            .into_iter()
            .map(|(name, schema)| (name, verbatim(schema)));
        self.router
            .get_openapi_mut()
            .components
            .get_or_insert_default()
            .schemas
            .extend(schemas.chain([(ErrorBody::name().into(), ErrorBody::schema())]));
        self.router
    }
}

impl Endpoint {
    async fn serve(&self, state: AppState, request: Request) -> Result<Response, ApiError> {
        let (mut parts, body) = request.into_parts();
        let Path(path) = Path::from_request_parts(&mut parts, &()).await?;
        let body = Bytes::from_request(Request::from_parts(parts.clone(), body), &()).await?;
        let media_type = parts
            .headers
            .get(header::CONTENT_TYPE)
            .and_then(|value| value.to_str().ok()?.split(';').next());
        match self.media_type {
            _ if body.is_empty() => {}
            Some(ANY_MEDIA_TYPE) => {}
            None => return Err(invalid("this request takes no body").into()),
            Some(expected)
                if media_type.is_some_and(|given| given.trim().eq_ignore_ascii_case(expected)) => {}
            Some(expected) => {
                return Err(ApiError::new(
                    StatusCode::UNSUPPORTED_MEDIA_TYPE,
                    format!("the Content-Type must be {expected}"),
                ));
            }
        }
        let call = Call::new(state, &self.path, parts, path)?;
        if !self.takes_query
            && let Some((name, _)) = query_pairs(&call).first()
        {
            return Err(invalid(format!(
                "unsupported field `{name}`: this request takes no parameters"
            ))
            .into());
        }
        (self.handler)(call, body).await
    }
}

/// utoipa's own model has no place for keywords such as `const`, so a schema travels as extra keys.
fn verbatim(schema: Value) -> RefOr<Schema> {
    let mut object = Object::with_type(SchemaType::AnyValue);
    if let Value::Object(keywords) = schema {
        object.extensions.get_or_insert_default().extend(keywords);
    }
    Schema::Object(object).into()
}

/// One operation's entry in the OpenAPI document.
pub struct Description<'a> {
    operation: OperationBuilder,
    schemas: &'a mut SchemaGenerator,
    path_names: Vec<&'a str>,
}

impl Description<'_> {
    fn change(&mut self, change: impl FnOnce(OperationBuilder) -> OperationBuilder) {
        self.operation = change(std::mem::take(&mut self.operation));
    }

    fn common(&mut self, is_command: bool) {
        for name in self.path_names.clone() {
            self.parameter(ParameterIn::Path, name, true, json!({ "type": "string" }));
        }
        if is_command {
            let schema = json!({ "type": "string", "description": "A repeat with the same key changes nothing more." });
            self.parameter(ParameterIn::Header, "Idempotency-Key", false, schema);
        }
        let refusal = ResponseBuilder::new().description("Refused").content(
            JSON,
            Content::new(Some(Ref::from_schema_name(ErrorBody::name()))),
        );
        self.change(|operation| operation.response("default", refusal));
    }

    pub fn parameter(&mut self, place: ParameterIn, name: &str, is_required: bool, schema: Value) {
        let parameter = ParameterBuilder::new()
            .name(name)
            .parameter_in(place)
            .required(if is_required {
                Required::True
            } else {
                Required::False
            })
            .description(schema["description"].as_str())
            .schema(Some(verbatim(schema.clone())));
        self.change(|operation| operation.parameter(parameter));
    }

    pub fn schema<T: JsonSchema>(&mut self) -> Value {
        self.schemas.subschema_for::<T>().to_value()
    }

    /// The schema of a struct, without the fields that the path gives.
    pub fn fields<T: JsonSchema>(&mut self) -> Value {
        let mut schema = T::json_schema(self.schemas).to_value();
        if let Some(Value::Object(fields)) = schema.get_mut("properties") {
            fields.retain(|name, _| !self.path_names.contains(&name.as_str()));
        }
        if let Some(Value::Array(required)) = schema.get_mut("required") {
            required.retain(|name| !self.path_names.iter().any(|given| name == given));
        }
        schema
    }

    /// Each field becomes a parameter, except the lists of objects that only a body can hold.
    pub fn query<T: JsonSchema>(&mut self) {
        let schema = self.fields::<T>();
        for (name, field) in schema["properties"].as_object().into_iter().flatten() {
            let is_required = schema["required"]
                .as_array()
                .is_some_and(|names| names.contains(&json!(name)));
            if field.get("items").is_none() {
                self.parameter(ParameterIn::Query, name, is_required, field.clone());
            }
        }
    }

    pub fn body(&mut self, media_type: &str, schema: Value) {
        let body = RequestBodyBuilder::new()
            .content(media_type, Content::new(Some(verbatim(schema))))
            .build();
        self.change(|operation| operation.request_body(Some(body)));
    }

    pub fn response(&mut self, status: StatusCode, content: Option<(&str, Value)>) {
        let mut response =
            ResponseBuilder::new().description(status.canonical_reason().unwrap_or_default());
        if let Some((media_type, schema)) = content {
            response = response.content(media_type, Content::new(Some(verbatim(schema))));
        }
        self.change(|operation| operation.response(status.as_str(), response));
    }
}
