//! SOAP faults, whatever their detail means.

use std::fmt;

use tabane_xml::{QName, XML_NAMESPACE};
use tabane_xpath::{Node, Tree};

use super::Outgoing;
use super::envelope::{Envelope, child, elements, is_named};
use crate::SoapVersion;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    /// `Client` in SOAP 1.1
    Sender,
    /// `Server` in SOAP 1.1
    Receiver,
    MustUnderstand,
    VersionMismatch,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub version: SoapVersion,
    /// Of a SOAP 1.2 fault that was read, it is the innermost subcode.
    pub code: QName,
    pub reason: String,
    /// The name and the XML of each element.
    pub detail: Box<[(QName, String)]>,
}

impl Fault {
    pub fn new(version: SoapVersion, code: Code, reason: impl Into<String>) -> Self {
        let code = match (code, version) {
            (Code::Sender, SoapVersion::V11) => "Client",
            (Code::Sender, SoapVersion::V12) => "Sender",
            (Code::Receiver, SoapVersion::V11) => "Server",
            (Code::Receiver, SoapVersion::V12) => "Receiver",
            (Code::MustUnderstand, _) => "MustUnderstand",
            (Code::VersionMismatch, _) => "VersionMismatch",
        };
        Self {
            version,
            code: version.name(code),
            reason: reason.into(),
            detail: Box::default(),
        }
    }

    /// The fault of a name, with each part of its data as an element of the detail. Data that is not XML is left
    /// out, because a fault must go out whatever else is wrong.
    pub fn named<'a>(
        version: SoapVersion,
        name: &QName,
        data: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let trees = data.into_iter().filter_map(|it| Tree::parse(it).ok());
        let detail = trees.map(|it| entry(it.element())).collect();
        Self {
            detail,
            ..Self::new(version, Code::Receiver, name.to_string())
        }
    }

    /// A code that is not SOAP's own is written as the receiver's fault.
    pub fn write(&self) -> Outgoing {
        let version = self.version;
        let code = match self.code.namespace == version.namespace() {
            true => self.code.local.clone(),
            false => Self::new(version, Code::Receiver, "").code.local,
        };
        let mut envelope = Envelope::new(version, false);
        let tree = &mut envelope.tree;
        let fault = tree.append_element(envelope.body, &version.name("Fault"));
        let name = |local: &str| match version {
            SoapVersion::V11 => QName::new("", local),
            SoapVersion::V12 => version.name(local),
        };
        let paths = paths(version);
        let mut add = |path: &[&str]| {
            path.iter()
                .fold(fault, |at, it| tree.append_element(at, &name(it)))
        };
        let (code_at, reason_at) = (add(paths.code), add(paths.reason));
        let detail = (!self.detail.is_empty()).then(|| add(paths.detail));
        tree.set_text(code_at, &format!("soap:{code}"));
        tree.set_text(reason_at, &self.reason);
        if version == SoapVersion::V12 {
            tree.set_attribute(
                reason_at,
                &QName::new(XML_NAMESPACE, "lang").with_prefix("xml"),
                "en",
            );
        }
        for entry in self
            .detail
            .iter()
            .filter_map(|(_, xml)| Tree::parse(xml).ok())
        {
            tree.append_copy(detail.unwrap_or(fault), entry.element());
        }
        envelope.response(if code == "Sender" { 400 } else { 500 })
    }

    pub(super) fn read(envelope: &Envelope) -> Option<Self> {
        let version = envelope.version;
        let fault = envelope
            .contents()
            .find(|&it| is_named(it, &version.name("Fault")))?;
        let paths = paths(version);
        let find = |path: &[&str]| path.iter().try_fold(fault, |at, it| child(at, it));
        let subcodes =
            std::iter::successors(find(&["Code", "Subcode"]), |&it| child(it, "Subcode"));
        let code = subcodes
            .filter_map(|it| child(it, "Value"))
            .last()
            .or(find(paths.code));
        let code = code
            .and_then(|it| QName::resolve(&it.string_value(), |prefix| it.namespace_of(prefix)));
        let reason = find(paths.reason)
            .map(Node::string_value)
            .unwrap_or_default();
        let mut read = Self::new(version, Code::Receiver, reason.trim());
        read.code = code.unwrap_or(read.code);
        read.detail = find(paths.detail)
            .into_iter()
            .flat_map(elements)
            .map(entry)
            .collect();
        Some(read)
    }
}

fn entry(element: Node) -> (QName, String) {
    (element.name().unwrap_or_default(), element.to_xml())
}

/// The ways from a `Fault` to what it says.
struct Paths {
    code: &'static [&'static str],
    reason: &'static [&'static str],
    detail: &'static [&'static str],
}

fn paths(version: SoapVersion) -> Paths {
    match version {
        SoapVersion::V11 => Paths {
            code: &["faultcode"],
            reason: &["faultstring"],
            detail: &["detail"],
        },
        SoapVersion::V12 => Paths {
            code: &["Code", "Value"],
            reason: &["Reason", "Text"],
            detail: &["Detail"],
        },
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code.local, self.reason)
    }
}

impl std::error::Error for Fault {}
