//! `/soap`: the operations that a process serves, and their WSDL.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures_util::future::Either;
use serde_json::json;
use tabane_model::Program;
use tabane_runtime::instances::InstanceQuery;
use tabane_runtime::limits::MAX_PAGE_SIZE;
use tabane_runtime::messages::{Message, MessageState, SendMessage};
use tabane_runtime::repository::{DefinitionQuery, GetDefinition};
use tabane_runtime::{Caller, ErrorCode, Fault, Paging, Period, Result, Role, Value};
use tabane_wsdl::soap::{self, Code, Incoming, Outgoing, Request};
use tabane_wsdl::{PortType, SoapVersion};
use tabane_xml::QName;
use tabane_xmlexpr::{Vocabulary, message_name, message_of, parts_of, qualified_fault};
use utoipa::openapi::path::ParameterIn;

use super::conventions::*;

/// How long a request waits for its `receive` and its reply together.
const PATIENCE: Duration = Duration::from_secs(120);
const XML: &str = "text/xml";

pub fn routes(routes: &mut Routes) {
    for path in ["/soap/{id}", "/soap/{id}/{link}"] {
        routes.add(Post, path, "Call an operation of a process", serve);
        routes.add(Get, path, "Get the WSDL of a process", describe);
    }
}

struct Envelope(Bytes);

impl Input for Envelope {
    const MEDIA_TYPE: Option<&'static str> = Some(ANY_MEDIA_TYPE);

    async fn read(_: &Call, body: Bytes) -> Result<Self> {
        Ok(Self(body))
    }

    fn describe(description: &mut Description<'_>) {
        description.body(XML, json!({ "type": "string" }));
    }
}

/// The file that `?wsdl=` names, if it names one.
struct Wsdl(Option<String>);

impl Input for Wsdl {
    const TAKES_QUERY: bool = true;

    async fn read(call: &Call, _: Bytes) -> Result<Self> {
        match &query_pairs(call)[..] {
            [] => Ok(Self(None)),
            [(name, file)] if name.eq_ignore_ascii_case("wsdl") => {
                Ok(Self(Some(file.clone()).filter(|it| !it.is_empty())))
            }
            _ => Err(invalid("the only parameter is `wsdl`")),
        }
    }

    fn describe(description: &mut Description<'_>) {
        description.parameter(
            ParameterIn::Query,
            "wsdl",
            false,
            json!({ "type": "string" }),
        );
    }
}

impl Reply for Outgoing {
    fn respond(self) -> Response {
        let status = StatusCode::from_u16(self.status).unwrap_or_default();
        (
            status,
            [(header::CONTENT_TYPE, self.content_type)],
            self.body,
        )
            .into_response()
    }

    fn describe(description: &mut Description<'_>) {
        description.response(StatusCode::OK, Some((XML, json!({ "type": "string" }))));
    }
}

/// The latest version of the process that the path names.
async fn program(call: &Call) -> Result<Arc<Program>> {
    if !call.caller().has(Role::Operator) {
        call.require(Role::Worker)?;
    }
    let lookup = GetDefinition {
        process: call.text("id").into(),
        version: None,
    };
    // A worker may call a process whose definition it may not read.
    let reader = Caller::system(call.caller().tenant.clone());
    let found = call.engine().get(&reader, lookup).await?;
    Ok(call.outline(found.definition.id).await?.program)
}

/// The earlier versions that still have running instances, the newest first.
async fn earlier_programs(call: &Call) -> Result<Vec<Arc<Program>>> {
    let reader = Caller::system(call.caller().tenant.clone());
    let versions = DefinitionQuery {
        process: Some(call.text("id").into()),
        ..DefinitionQuery::default()
    };
    let newest = |limit| Paging {
        descending: true,
        limit: Some(limit),
        ..Paging::default()
    };
    let versions = call.engine().list(&reader, versions, newest(MAX_PAGE_SIZE));
    let mut programs = Vec::new();
    for version in versions.await?.items.iter().filter(|it| !it.latest) {
        let running = InstanceQuery {
            definition: Some(version.id),
            ended: Some(false),
            ..InstanceQuery::default()
        };
        let running = call.engine().list(&reader, running, newest(1)).await?;
        if !running.items.is_empty() {
            programs.push(call.outline(version.id).await?.program);
        }
    }
    Ok(programs)
}

struct Served<'p> {
    vocabulary: &'p Vocabulary,
    /// Each port type with the name of its link. All of the process's, unless the path names one.
    links: Vec<(&'p str, &'p PortType)>,
}

impl<'p> Served<'p> {
    fn new(call: &Call, program: &'p Program) -> Result<Self> {
        let wanted = call.text("link");
        let vocabulary = program.language.as_deref().and_then(Vocabulary::of);
        let links = vocabulary.into_iter().flat_map(Vocabulary::served);
        let links: Vec<_> = links
            .filter(|(it, _)| wanted.is_empty() || *it == wanted)
            .collect();
        let vocabulary = vocabulary.filter(|_| !links.is_empty());
        let vocabulary = vocabulary.ok_or_else(|| not_found("SOAP service at this address"))?;
        Ok(Self { vocabulary, links })
    }

    fn port_types(&self) -> Vec<QName> {
        self.links.iter().map(|(_, it)| it.name.clone()).collect()
    }

    /// The message that a request is. Where several links offer its operation, one alone may take it.
    fn message(&self, request: &Request, program: &Program) -> Result<String, String> {
        let soap::Call {
            port_type,
            operation,
            ..
        } = request.call;
        let offering = self
            .links
            .iter()
            .filter(|(_, it)| it.name == port_type.name);
        let named = offering.map(|&(link, _)| (link, message_name(link, &operation.name)));
        let mut named: Vec<_> = named.collect();
        named.retain(|(_, name)| program.message_listeners().any(|(it, _)| **it == **name));
        match &named[..] {
            [(_, name)] => Ok(name.clone()),
            [] => Err(format!("the process never takes {}", operation.name)),
            [(first, _), (second, _), ..] => Err(format!(
                "the links {first} and {second} both take {}. Add /{first} or /{second} to the address",
                operation.name
            )),
        }
    }
}

async fn describe(call: Call, Wsdl(file): Wsdl) -> Result<Outgoing> {
    let program = program(&call).await?;
    let served = Served::new(&call, &program)?;
    let mut url = call.link("soap", &program.id);
    if !call.text("link").is_empty() {
        url += &format!("/{}", escape(call.text("link")));
    }
    let (services, port_types) = (&served.vocabulary.services, served.port_types());
    let body = soap::describe(services, &program.id, &port_types, &url, file.as_deref());
    Ok(Outgoing {
        status: StatusCode::OK.as_u16(),
        content_type: format!("{XML}; charset=utf-8"),
        soap_action: None,
        body: body.ok_or_else(|| not_found("such file among the service's"))?,
    })
}

/// A request with the name of its message, or the fault that refuses it.
type Understood<'p> = Result<(Request<'p>, String), Outgoing>;

fn understand<'p>(call: &Call, program: &'p Program, body: &[u8]) -> Result<Understood<'p>> {
    let served = Served::new(call, program)?;
    let header = |name| call.parts().headers.get(name)?.to_str().ok();
    let incoming = Incoming {
        content_type: header("content-type").unwrap_or_default(),
        soap_action: header("soapaction").unwrap_or_default(),
        body,
    };
    let request = Request::read(&served.vocabulary.services, &served.port_types(), incoming);
    let named = request.and_then(|request| match served.message(&request, program) {
        Ok(name) => Ok((request, name)),
        Err(problem) => Err(soap::Fault::new(
            request.call.version,
            Code::Sender,
            problem,
        )),
    });
    Ok(named.map_err(|fault| fault.write()))
}

async fn serve(call: Call, Envelope(body): Envelope) -> Result<Either<Outgoing, Empty<202>>> {
    let program = program(&call).await?;
    let mut understood = understand(&call, &program, &body);
    let earlier;
    // Instances may be waiting for an operation that the latest version no longer has.
    if !matches!(understood, Ok(Ok(_))) {
        earlier = earlier_programs(&call).await?;
        let mut attempts = earlier.iter().map(|it| understand(&call, it, &body));
        understood = (attempts.find(|it| matches!(it, Ok(Ok(_))))).unwrap_or(understood);
    }
    let (request, name) = match understood? {
        Ok(understood) => understood,
        Err(fault) => return Ok(Either::Left(fault)),
    };
    let version = request.call.version;
    let refuse = |code, reason: String| {
        Ok(Either::Left(
            soap::Fault::new(version, code, reason).write(),
        ))
    };
    let is_answered = request.call.operation.output.is_some();
    let sending = call.execute(SendMessage {
        name: name.into(),
        data: message_of(request.parts, None),
        process: Some(program.id.clone()),
        // A request whose sender has given up must not start anything later.
        time_to_live: is_answered.then(|| Period::from_millis(PATIENCE.as_millis() as i64)),
        ..SendMessage::default()
    });
    let sent = match sending.await {
        Ok(sent) => sent,
        Err(error) => match error.code {
            ErrorCode::NotFound | ErrorCode::InvalidInput => {
                return refuse(Code::Sender, error.message.clone());
            }
            ErrorCode::InvalidState | ErrorCode::StepFailed => {
                return refuse(Code::Receiver, error.message.clone());
            }
            _ => return Err(error),
        },
    };
    if !is_answered && sent.fault.is_none() {
        return Ok(Either::Right(Empty));
    }
    let message = call.settled(sent, PATIENCE).await;
    let answer = match (message.state, &message.fault) {
        (_, Some(fault)) => Ok(to_soap(fault, version).write()),
        (MessageState::Answered, None) => request.call.write_response(&parts_of(&message.reply)),
        _ => Err(unanswered(&message)),
    };
    answer.map_or_else(
        |problem| refuse(Code::Receiver, problem),
        |it| Ok(Either::Left(it)),
    )
}

fn unanswered(Message { id, instance, .. }: &Message) -> String {
    match instance {
        Some(instance) => format!(
            "the instance {instance} has taken the request and goes on. Its reply will be the message {id}"
        ),
        None => format!("no instance has taken the request, which is the message {id}"),
    }
}

fn to_soap(fault: &Fault, version: SoapVersion) -> soap::Fault {
    let parts = parts_of(&fault.data);
    let data = parts
        .iter()
        .map(|(_, xml)| &**xml)
        .chain(Value::as_str(&fault.data));
    let mut written = soap::Fault::named(version, &qualified_fault(&fault.name), data);
    if let Some(message) = &fault.message {
        written.reason += &format!(": {message}");
    }
    written
}
