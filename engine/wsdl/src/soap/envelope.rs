//! Envelopes, and the HTTP headers that go with them.

use tabane_xml::QName;
use tabane_xpath::{Node, NodeId, Tree};

use super::{Code, Fault};
use crate::SoapVersion;

/// The roles that the last receiver of a message has, besides the one without a name.
const OWN_ROLES: [&str; 3] = [
    "http://schemas.xmlsoap.org/soap/actor/next",
    "http://www.w3.org/2003/05/soap-envelope/role/next",
    "http://www.w3.org/2003/05/soap-envelope/role/ultimateReceiver",
];

/// An HTTP request or response as it arrived. Headers that are absent are empty.
#[derive(Clone, Copy, Debug, Default)]
pub struct Incoming<'a> {
    pub content_type: &'a str,
    pub soap_action: &'a str,
    pub body: &'a [u8],
}

/// An HTTP request or response to send.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outgoing {
    /// Of a response.
    pub status: u16,
    pub content_type: String,
    /// The `SOAPAction` header, which SOAP 1.1 requests have.
    pub soap_action: Option<String>,
    pub body: String,
}

impl SoapVersion {
    pub(super) fn namespace(self) -> &'static str {
        match self {
            Self::V11 => "http://schemas.xmlsoap.org/soap/envelope/",
            Self::V12 => "http://www.w3.org/2003/05/soap-envelope",
        }
    }

    fn media_type(self) -> &'static str {
        match self {
            Self::V11 => "text/xml",
            Self::V12 => "application/soap+xml",
        }
    }

    pub(super) fn name(self, local: &str) -> QName {
        QName::new(self.namespace(), local).with_prefix("soap")
    }
}

impl Incoming<'_> {
    /// The version that the content type stands for, in which to answer when there is no envelope.
    pub fn version(&self) -> SoapVersion {
        let media_type = self.content_type.split(';').next().unwrap_or_default();
        match media_type
            .trim()
            .eq_ignore_ascii_case(SoapVersion::V12.media_type())
        {
            true => SoapVersion::V12,
            false => SoapVersion::V11,
        }
    }

    pub(super) fn action(&self) -> &str {
        (self.parameter("action")).unwrap_or(self.soap_action.trim().trim_matches('"'))
    }

    fn parameter(&self, name: &str) -> Option<&str> {
        let mut is_quoted = false;
        let parameters = self.content_type.split(|character| {
            is_quoted ^= character == '"';
            character == ';' && !is_quoted
        });
        let (_, value) = parameters
            .filter_map(|it| it.split_once('='))
            .find(|(key, _)| key.trim().eq_ignore_ascii_case(name))?;
        Some(value.trim().trim_matches('"'))
    }
}

pub(super) fn elements(parent: Node<'_>) -> impl Iterator<Item = Node<'_>> + Clone {
    parent.children().filter(|it| it.is_element())
}

pub(super) fn child<'a>(parent: Node<'a>, local: &str) -> Option<Node<'a>> {
    elements(parent).find(|it| it.local_name() == local)
}

pub(super) fn is_named(node: Node, name: &QName) -> bool {
    name.is(node.namespace(), node.local_name())
}

pub(super) struct Envelope {
    pub version: SoapVersion,
    pub tree: Tree,
    pub header: Option<NodeId>,
    pub body: NodeId,
}

impl Envelope {
    pub fn new(version: SoapVersion, has_header: bool) -> Self {
        let mut tree = Tree::with_element(&version.name("Envelope"));
        let root = tree.element().id();
        let header = has_header.then(|| tree.append_element(root, &version.name("Header")));
        let body = tree.append_element(root, &version.name("Body"));
        Self {
            version,
            tree,
            header,
            body,
        }
    }

    pub fn read(incoming: Incoming) -> Result<Self, Fault> {
        let refusal = |code, reason| Fault::new(incoming.version(), code, reason);
        let text = tabane_xml::decode(incoming.body, incoming.parameter("charset"));
        let tree = text.map_err(Into::into).and_then(|it| Tree::parse(&it));
        let tree =
            tree.map_err(|it| refusal(Code::Sender, format!("the message is not XML: {it}")))?;
        let root = tree.element();
        let mut versions = SoapVersion::ALL.into_iter();
        let Some(version) = versions.find(|it| is_named(root, &it.name("Envelope"))) else {
            let code = if root.local_name() == "Envelope" {
                Code::VersionMismatch
            } else {
                Code::Sender
            };
            let name = root.name().unwrap_or_default();
            return Err(refusal(
                code,
                format!("{name} is not an envelope of SOAP 1.1 or 1.2"),
            ));
        };
        let find = |local| {
            elements(root)
                .find(|&it| is_named(it, &version.name(local)))
                .map(Node::id)
        };
        let (header, body) = (find("Header"), find("Body"));
        let body =
            body.ok_or_else(|| Fault::new(version, Code::Sender, "the envelope has no Body"))?;
        Ok(Self {
            version,
            tree,
            header,
            body,
        })
    }

    pub fn headers(&self) -> impl Iterator<Item = Node<'_>> + Clone {
        self.header
            .and_then(|it| self.tree.node(it))
            .into_iter()
            .flat_map(elements)
    }

    pub fn contents(&self) -> impl Iterator<Item = Node<'_>> + Clone {
        self.tree.node(self.body).into_iter().flat_map(elements)
    }

    pub fn must_understand(&self, header: Node) -> bool {
        let attribute = |name| {
            header
                .attribute(self.version.namespace(), name)
                .map(str::trim)
        };
        let role = attribute("actor")
            .or(attribute("role"))
            .filter(|it| !it.is_empty());
        matches!(attribute("mustUnderstand"), Some("1" | "true"))
            && role.is_none_or(|it| OWN_ROLES.contains(&it))
    }

    pub fn response(self, status: u16) -> Outgoing {
        Outgoing {
            status,
            content_type: format!("{}; charset=utf-8", self.version.media_type()),
            soap_action: None,
            body: self.tree.to_xml(),
        }
    }

    pub fn request(self, action: &str) -> Outgoing {
        // An action is a URI, in which these are the same as their escapes.
        const UNSAFE: &percent_encoding::AsciiSet =
            &percent_encoding::CONTROLS.add(b'"').add(b'\\');
        let quoted = format!(
            "\"{}\"",
            percent_encoding::utf8_percent_encode(action, UNSAFE)
        );
        let version = self.version;
        let mut request = self.response(200);
        match version {
            SoapVersion::V11 => request.soap_action = Some(quoted),
            SoapVersion::V12 if action.is_empty() => {}
            SoapVersion::V12 => request.content_type += &format!("; action={quoted}"),
        }
        request
    }
}
