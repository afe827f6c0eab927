//! The messages of one operation, as its binding lays them out.

use std::borrow::Cow;

use tabane_xml::QName;
use tabane_xpath::{Node, Tree};

use super::envelope::{Envelope, elements, is_named};
use super::{Code, Fault, Incoming, Outgoing, Parts};
use crate::{
    Binding, BoundOperation, Layout, Message, Operation, Part, PortType, Services, SoapVersion,
    Style,
};

/// An operation with a binding.
#[derive(Clone, Debug)]
pub struct Call<'a> {
    services: &'a Services,
    pub port_type: &'a PortType,
    pub operation: &'a Operation,
    pub(super) bound: Cow<'a, BoundOperation>,
    /// That of the binding, or of the request that was read.
    pub version: SoapVersion,
}

#[derive(Clone, Debug)]
pub struct Request<'a> {
    pub call: Call<'a>,
    pub parts: Parts,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reply {
    /// A one-way operation's has no parts.
    Message(Parts),
    /// A fault that the operation declares.
    Declared {
        name: QName,
        message: QName,
        parts: Parts,
    },
    Undeclared(Fault),
}

/// The input or the output of a call.
struct Side<'a> {
    message: &'a Message,
    layout: &'a Layout,
    /// The element around the parts, in the RPC style.
    wrapper: Option<QName>,
}

impl Side<'_> {
    fn is_header(&self, part: &Part) -> bool {
        (self.layout.headers.iter())
            .any(|it| it.message == self.message.name && it.part == part.name)
    }

    fn body_parts(&self) -> impl Iterator<Item = &Part> {
        self.message
            .parts
            .iter()
            .filter(|part| match &self.layout.body_parts {
                Some(names) => names.contains(&part.name),
                None => !self.is_header(part),
            })
    }

    /// The name of the first element in the body.
    fn signature(&self) -> Option<QName> {
        self.wrapper
            .clone()
            .or_else(|| self.body_parts().next().map(Part::holder))
    }

    fn write(&self, version: SoapVersion, parts: &[(String, String)]) -> Result<Envelope, String> {
        let value = |part: &Part| {
            let (_, xml) = parts.iter().find(|(name, _)| *name == part.name)?;
            Some(Tree::parse(xml).map_err(|it| format!("the part {} is not XML: {it}", part.name)))
        };
        let headers = self.message.parts.iter().filter(|it| self.is_header(it));
        let headers: Vec<_> = headers.filter_map(value).collect::<Result<_, _>>()?;
        let mut envelope = Envelope::new(version, !headers.is_empty());
        let tree = &mut envelope.tree;
        for header in headers {
            tree.append_copy(envelope.header.unwrap_or(envelope.body), header.element());
        }
        let wrapper = self
            .wrapper
            .as_ref()
            .map(|it| tree.append_element(envelope.body, it));
        for part in self.body_parts() {
            let value =
                value(part).ok_or_else(|| format!("the part {} has no value", part.name))??;
            let parent = match (wrapper, part.element()) {
                (Some(wrapper), Some(_)) => {
                    tree.append_element(wrapper, &QName::new("", &part.name))
                }
                _ => wrapper.unwrap_or(envelope.body),
            };
            tree.append_copy(parent, value.element());
        }
        Ok(envelope)
    }

    fn read(&self, services: &Services, envelope: &Envelope) -> Result<Parts, Fault> {
        let refusal = |code, reason| Fault::new(envelope.version, code, reason);
        let mut found = Vec::new();
        for header in envelope.headers() {
            let mut parts = self.message.parts.iter();
            match parts.find(|it| self.is_header(it) && holds(services, it, header)) {
                Some(part) => found.push((part, header)),
                None if envelope.must_understand(header) => {
                    let reason = format!("the header {} is not understood", name_of(header));
                    return Err(refusal(Code::MustUnderstand, reason));
                }
                None => {}
            }
        }
        let mut unread: Vec<_> = match self.wrapper {
            Some(_) => envelope.contents().take(1).flat_map(elements).collect(),
            None => envelope.contents().collect(),
        };
        for part in self.body_parts() {
            let is_accessor = |it: Node| self.wrapper.is_some() && it.local_name() == part.name;
            let Some(at) = unread
                .iter()
                .position(|&it| is_accessor(it) || holds(services, part, it))
            else {
                return Err(refusal(
                    Code::Sender,
                    format!("the message lacks {}", part.holder()),
                ));
            };
            let node = unread.remove(at);
            let inner = elements(node).find(|&it| holds(services, part, it));
            found.push((
                part,
                inner
                    .filter(|_| is_accessor(node) && part.element().is_some())
                    .unwrap_or(node),
            ));
        }
        // SOAP 1.2 may say which accessor is the result.
        if let Some(&extra) = unread
            .iter()
            .find(|it| it.namespace() != "http://www.w3.org/2003/05/soap-rpc")
        {
            return Err(refusal(
                Code::Sender,
                format!("the message has no part for {}", name_of(extra)),
            ));
        }
        let in_order = self.message.parts.iter().filter_map(|part| {
            let (_, node) = found.iter().find(|(it, _)| it.name == part.name)?;
            Some((part.name.clone(), value_of(services, part, *node)))
        });
        Ok(in_order.collect())
    }
}

fn name_of(node: Node) -> QName {
    node.name().unwrap_or_default()
}

fn holds(services: &Services, part: &Part, node: Node) -> bool {
    match part.element() {
        Some(element) => services.schemas.substitutes(&name_of(node), element),
        None => node.local_name() == part.name,
    }
}

/// Some senders give a namespace to the element around a typed part.
fn value_of(services: &Services, part: &Part, node: Node) -> String {
    if is_named(node, &part.holder()) || (part.element().is_some() && holds(services, part, node)) {
        return node.to_xml();
    }
    let mut tree = Tree::with_element(&part.holder());
    tree.replace_properties(tree.element().id(), node);
    tree.to_xml()
}

impl<'a> Call<'a> {
    /// The operation as the port type's first port binds it, or else its first binding, or else by default.
    pub fn new(services: &'a Services, port_type: &QName, operation: &str) -> Result<Self, String> {
        let found = services.port_types.get(port_type);
        let found = found.and_then(|it| Some((it, it.operation(operation)?)));
        let (port_type, operation) =
            found.ok_or_else(|| format!("{port_type} has no operation {operation}"))?;
        let call = Self::bind(
            services,
            port_type,
            operation,
            services.binding(&port_type.name),
        );
        call.literal()
    }

    /// Without a binding, an operation is in the document style if all its parts are elements.
    pub(super) fn bind(
        services: &'a Services,
        port_type: &'a PortType,
        operation: &'a Operation,
        binding: Option<&'a Binding>,
    ) -> Self {
        let by_default = || {
            let messages = [&operation.input].into_iter().chain(&operation.output);
            let mut parts = messages
                .filter_map(|it| services.messages.get(it))
                .flat_map(|it| &it.parts);
            let first =
                |it: &Operation| Some(services.messages.get(&it.input)?.parts.first()?.holder());
            let alike = port_type
                .operations
                .iter()
                .filter(|it| first(it) == first(operation));
            Cow::Owned(BoundOperation {
                style: if parts.all(|it| it.element().is_some()) {
                    Style::Document
                } else {
                    Style::Rpc
                },
                action: if alike.count() > 1 {
                    operation.name.clone()
                } else {
                    String::new()
                },
                ..BoundOperation::default()
            })
        };
        let bound = binding.and_then(|it| it.operations.get(&operation.name));
        Self {
            services,
            port_type,
            operation,
            bound: bound.map_or_else(by_default, Cow::Borrowed),
            version: binding.map(|it| it.version).unwrap_or_default(),
        }
    }

    fn literal(self) -> Result<Self, String> {
        match &self.bound.encoded {
            Some(place) => Err(format!(
                "use=\"encoded\" at {place} is not supported. Use a literal binding"
            )),
            None => Ok(self),
        }
    }

    fn side(&self, is_output: bool) -> Result<Side<'_>, String> {
        let name = &self.operation.name;
        let (message, layout, suffix) = match (is_output, &self.operation.output) {
            (false, _) => (&self.operation.input, &self.bound.input, ""),
            (true, Some(output)) => (output, &self.bound.output, "Response"),
            (true, None) => return Err(format!("{name} is one-way")),
        };
        let namespace = layout
            .namespace
            .as_ref()
            .unwrap_or(&self.port_type.name.namespace);
        let prefix = if namespace.is_empty() { "" } else { "call" };
        let wrapper = QName::new(namespace, format!("{name}{suffix}")).with_prefix(prefix);
        Ok(Side {
            message: self
                .services
                .messages
                .get(message)
                .ok_or_else(|| format!("the message {message} is not defined"))?,
            layout,
            wrapper: (self.bound.style == Style::Rpc).then_some(wrapper),
        })
    }

    pub fn write_request(&self, parts: &[(String, String)]) -> Result<Outgoing, String> {
        Ok(self
            .side(false)?
            .write(self.version, parts)?
            .request(&self.bound.action))
    }

    pub fn write_response(&self, parts: &[(String, String)]) -> Result<Outgoing, String> {
        Ok(self.side(true)?.write(self.version, parts)?.response(200))
    }

    /// Reads a partner's answer, whatever its HTTP status. A one-way operation's may be empty.
    pub fn read_reply(&self, incoming: Incoming) -> Result<Reply, String> {
        let envelope = Envelope::read(incoming);
        if let Some(fault) = envelope.as_ref().ok().and_then(Fault::read) {
            return Ok(self.declared(&fault).unwrap_or(Reply::Undeclared(fault)));
        }
        if self.operation.output.is_none() {
            return Ok(Reply::Message(Parts::new()));
        }
        let side = self.side(true)?;
        let parts = envelope.and_then(|it| side.read(self.services, &it));
        parts.map(Reply::Message).map_err(|it| it.reason)
    }

    /// The declared fault whose parts are in the detail. Its name tells those apart that have the same parts, or none.
    fn declared(&self, fault: &Fault) -> Option<Reply> {
        let detail: Vec<_> = fault
            .detail
            .iter()
            .filter_map(|(_, xml)| Tree::parse(xml).ok())
            .collect();
        let is_named = |name: &QName| {
            fault.code == *name || [name.to_string(), name.local.clone()].contains(&fault.reason)
        };
        let fitting = self.operation.faults.iter().filter_map(|(name, message)| {
            let parts = self
                .services
                .messages
                .get(message)?
                .parts
                .iter()
                .map(|part| {
                    let node = detail
                        .iter()
                        .map(Tree::element)
                        .find(|&it| holds(self.services, part, it))?;
                    Some((part.name.clone(), value_of(self.services, part, node)))
                });
            let parts = parts.collect::<Option<Parts>>()?;
            (!parts.is_empty() || is_named(name)).then(|| (name.clone(), message.clone(), parts))
        });
        let (name, message, parts) = fitting.min_by_key(|(name, ..)| !is_named(name))?;
        Some(Reply::Declared {
            name,
            message,
            parts,
        })
    }
}

impl<'a> Request<'a> {
    /// Finds the operation among the port types by the body, and then by the action. Any of their bindings will do,
    /// in either version of SOAP. The error is the answer to give.
    pub fn read(
        services: &'a Services,
        port_types: &[QName],
        incoming: Incoming,
    ) -> Result<Self, Fault> {
        let envelope = Envelope::read(incoming)?;
        let refusal = |reason| Fault::new(envelope.version, Code::Sender, reason);
        let first = envelope.contents().next().map(name_of);
        let heads = first
            .iter()
            .flat_map(|it| services.schemas.substitution_heads(it));
        let heads: Vec<_> = heads.collect();
        let mut calls = Vec::new();
        for port_type in port_types
            .iter()
            .filter_map(|it| services.port_types.get(it))
        {
            let mut bindings: Vec<_> = services.bindings_of(&port_type.name).map(Some).collect();
            if bindings.is_empty() {
                bindings.push(None);
            }
            for (binding, operation) in bindings.into_iter().flat_map(|it| {
                port_type
                    .operations
                    .iter()
                    .map(move |operation| (it, operation))
            }) {
                let call = Call::bind(services, port_type, operation, binding);
                let signature = call.side(false).map(|it| it.signature());
                if signature.is_ok_and(|it| it.map_or(first.is_none(), |it| heads.contains(&it))) {
                    calls.push(call);
                }
            }
        }
        if calls.iter().any(|it| it.bound.action == incoming.action()) {
            calls.retain(|it| it.bound.action == incoming.action());
        }
        let content = first.map_or("an empty body".to_owned(), |it| it.to_string());
        let fit = |it: &&Call| (it.bound.encoded.is_some(), it.version != envelope.version);
        let best = calls
            .iter()
            .min_by_key(fit)
            .ok_or_else(|| refusal(format!("no operation takes {content}")))?;
        if let Some(other) = calls
            .iter()
            .find(|it| !std::ptr::eq(it.operation, best.operation))
        {
            let (first, second) = (&best.operation.name, &other.operation.name);
            return Err(refusal(format!(
                "both {first} and {second} take {content}, and the action does not tell which is meant"
            )));
        }
        let mut call = best.clone().literal().map_err(refusal)?;
        call.version = envelope.version;
        let parts = call
            .side(false)
            .map_err(refusal)?
            .read(services, &envelope)?;
        Ok(Self { call, parts })
    }
}
