//! What a set of WSDL and schema files defines.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use tabane_xml::{Document, QName};

use crate::{Binding, Place, Port, Problem, Schemas};

/// Names that definitions refer to are not checked: files often hold more than anything uses.
#[derive(Clone, Debug, Default)]
pub struct Services {
    /// Every file that was read, by its path.
    pub documents: BTreeMap<Arc<str>, Arc<Document>>,
    pub messages: BTreeMap<QName, Message>,
    pub port_types: BTreeMap<QName, PortType>,
    pub partner_link_types: BTreeMap<QName, PartnerLinkType>,
    pub properties: BTreeMap<QName, Property>,
    /// By property, and by the type that has it.
    pub aliases: BTreeMap<(QName, DataType), Alias>,
    /// Only those for SOAP.
    pub bindings: BTreeMap<QName, Binding>,
    /// Those that have a SOAP address, in the order of the files.
    pub ports: Vec<Port>,
    pub schemas: Schemas,
    /// A definition with a problem is left out. Of two with one name, the first is kept.
    pub problems: Vec<Problem>,
    /// The file that each import leads to, by the importing file and the index of the element.
    pub(crate) imports: BTreeMap<(Arc<str>, usize), Arc<str>>,
}

/// What a variable, a part or a property holds. Only a variable can hold a message.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum DataType {
    Message(QName),
    Element(QName),
    Type(QName),
}

impl DataType {
    pub fn name(&self) -> &QName {
        let (Self::Message(name) | Self::Element(name) | Self::Type(name)) = self;
        name
    }
}

impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Message(name) => write!(f, "the message {name}"),
            Self::Element(name) => write!(f, "the element {name}"),
            Self::Type(name) => write!(f, "the type {name}"),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Message {
    pub name: QName,
    pub parts: Vec<Part>,
    pub place: Place,
}

impl Message {
    pub fn part(&self, name: &str) -> Option<&Part> {
        self.parts.iter().find(|part| part.name == name)
    }

    /// The only part's element, which may stand for the whole message.
    pub fn sole_element(&self) -> Option<&QName> {
        match &self.parts[..] {
            [part] => part.element(),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Part {
    pub name: String,
    pub content: DataType,
    pub place: Place,
}

impl Part {
    pub fn element(&self) -> Option<&QName> {
        match &self.content {
            DataType::Element(name) => Some(name),
            _ => None,
        }
    }

    /// The name of the element that holds the part's value. For a typed part it is the part's own name.
    pub fn holder(&self) -> QName {
        (self.element().cloned()).unwrap_or_else(|| QName::new("", &self.name))
    }
}

#[derive(Clone, Debug)]
pub struct PortType {
    pub name: QName,
    /// One-way and request-response operations.
    pub operations: Vec<Operation>,
    /// Notifications and solicit-response operations, in which the service speaks first.
    pub outbound: Vec<(String, Place)>,
    /// Operations that have the name of an earlier one.
    pub overloaded: Vec<(String, Place)>,
    pub place: Place,
}

impl PortType {
    pub fn operation(&self, name: &str) -> Option<&Operation> {
        self.operations.iter().find(|it| it.name == name)
    }
}

#[derive(Clone, Debug)]
pub struct Operation {
    pub name: String,
    pub input: QName,
    /// A one-way operation has none.
    pub output: Option<QName>,
    /// The name of each fault, in the namespace of the port type, and that of its message.
    pub faults: Vec<(QName, QName)>,
    pub place: Place,
}

impl Operation {
    /// The name of the fault's message.
    pub fn fault(&self, name: &QName) -> Option<&QName> {
        let (_, message) = self.faults.iter().find(|(it, _)| it == name)?;
        Some(message)
    }
}

#[derive(Clone, Debug)]
pub struct PartnerLinkType {
    /// The port type of each role.
    pub roles: BTreeMap<String, QName>,
    pub place: Place,
}

#[derive(Clone, Debug)]
pub struct Property {
    pub content: DataType,
    pub place: Place,
}

/// Where in a value a property is.
#[derive(Clone, Debug)]
pub struct Alias {
    /// An alias for a message has one.
    pub part: Option<String>,
    pub query: Option<Query>,
    pub place: Place,
}

/// Its context node is the element that holds the value.
#[derive(Clone, Debug)]
pub struct Query {
    pub text: String,
    pub language: Option<String>,
    /// By prefix.
    pub namespaces: BTreeMap<String, String>,
}

/// An absolute path of BPEL4WS 1.1 as a path from `holder`, or nothing if it selects just that. The specification's
/// examples start some paths with the name of the holder, and some with that of its child.
pub fn relative_path(query: &str, holder: &QName) -> Option<String> {
    let query = query.trim();
    let Some(steps) = query.strip_prefix('/').filter(|it| !it.starts_with('/')) else {
        return (!query.is_empty()).then(|| query.to_owned());
    };
    let (first, rest) = steps.split_at(steps.find(['/', '[']).unwrap_or(steps.len()));
    match first.rsplit(':').next().map(str::trim) {
        Some(name) if name != holder.local && name != "*" && !name.is_empty() => {
            Some(steps.to_owned())
        }
        _ => (!rest.is_empty()).then(|| format!("self::*{rest}")),
    }
}

impl Services {
    pub fn alias(&self, property: &QName, of: &DataType) -> Option<&Alias> {
        self.aliases.get(&(property.clone(), of.clone()))
    }

    /// The alias for a message, or else the one for its only part's element. That one has no part.
    pub fn message_alias(&self, property: &QName, message: &Message) -> Option<&Alias> {
        let element = || message.sole_element().cloned().map(DataType::Element);
        (self.alias(property, &DataType::Message(message.name.clone())))
            .or_else(|| self.alias(property, &element()?))
    }

    pub fn defines(&self, data_type: &DataType) -> bool {
        match data_type {
            DataType::Message(name) => self.messages.contains_key(name),
            other => self.schemas.defines(other),
        }
    }

    pub fn bindings_of(&self, port_type: &QName) -> impl Iterator<Item = &Binding> {
        (self.bindings.values()).filter(move |it| it.port_type == *port_type)
    }

    /// The binding of [`Self::port`], or else any other, preferring one whose messages are literal.
    pub fn binding<'a>(&'a self, port_type: &'a QName) -> Option<&'a Binding> {
        let at_port = self.port(port_type).map(|(_, binding)| binding);
        let all = at_port.into_iter().chain(self.bindings_of(port_type));
        all.min_by_key(|it| it.is_encoded())
    }

    /// The first port at which a port type is offered, preferring one whose messages are literal.
    pub fn port(&self, port_type: &QName) -> Option<(&Port, &Binding)> {
        let bound =
            (self.ports.iter()).filter_map(|it| Some((it, self.bindings.get(&it.binding)?)));
        let offering = bound.filter(|(_, binding)| binding.port_type == *port_type);
        offering.min_by_key(|(_, binding)| binding.is_encoded())
    }
}
