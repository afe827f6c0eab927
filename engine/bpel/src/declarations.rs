//! What the names in a process refer to. A lookup costs as much as the element is deep.

use foldhash::fast::FixedState;
use tabane_wsdl::namespaces::XSD;
use tabane_wsdl::{DataType, Message, Operation, PortType, Services};
use tabane_xml::{Element, QName};

use crate::Sources;
use crate::syntax::Bpel;

pub(crate) type Map<K, V> = std::collections::HashMap<K, V, FixedState>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Variable,
    PartnerLink,
    CorrelationSet,
    MessageExchange,
    Link,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Declaration<'a> {
    pub kind: Kind,
    pub name: &'a str,
    /// An implicit variable is declared by an `onEvent`, a `fromPart` in one, a `catch` or a `forEach`.
    pub element: Element<'a>,
    /// The process, scope, `catch` or flow in which the name holds. For the implicit variables of an `onEvent` or a
    /// `forEach`, it is the scope inside that.
    pub owner: Element<'a>,
}

/// What a messaging activity, an `onMessage` or an `onEvent` uses.
#[derive(Clone, Copy, Debug)]
pub struct Interaction<'a> {
    pub partner_link: Declaration<'a>,
    pub port_type: &'a PortType,
    pub operation: &'a Operation,
}

pub struct Declarations<'a> {
    services: &'a Services,
    all: Vec<Declaration<'a>>,
    /// By the index of the owner. Of two with one name it has the first.
    by_name: Map<(usize, Kind, &'a str), usize>,
}

impl<'a> Declarations<'a> {
    pub fn new(sources: &'a Sources) -> Self {
        let all: Vec<_> = (sources.process.root().walk().filter_map(declared_by)).collect();
        let keyed = all.iter().enumerate().rev();
        let keyed = keyed.map(|(index, it)| ((it.owner.index(), it.kind, it.name), index));
        Self {
            services: &sources.services,
            by_name: keyed.collect(),
            all,
        }
    }

    /// In the order of the file.
    pub fn all(&self) -> &[Declaration<'a>] {
        &self.all
    }

    /// What a name means where `from` is. An `onEvent` sees into its scope, and the link conditions of a scope or
    /// a flow do not.
    pub fn find(&self, kind: Kind, name: &str, from: Element<'a>) -> Option<Declaration<'a>> {
        let declared = |owner: Element| self.by_name.get(&(owner.index(), kind, name));
        let index = surroundings(from).find_map(declared)?;
        Some(self.all[*index])
    }

    /// What an attribute of `from` names.
    pub fn named(&self, kind: Kind, from: Element<'a>, attribute: &str) -> Option<Declaration<'a>> {
        self.find(kind, from.value(attribute)?, from)
    }

    pub fn type_of(&self, variable: Declaration<'a>) -> Option<DataType> {
        let element = variable.element;
        let message = |name| element.reference(name).map(DataType::Message);
        let xml = |name| element.reference(name).map(DataType::Element);
        match element.kind() {
            "forEach" => Some(DataType::Type(QName::new(XSD, "unsignedInt"))),
            "catch" => message("faultMessageType").or_else(|| xml("faultElement")),
            "fromPart" => {
                let message = self.message(element.parent()?.parent()?)?;
                Some(message.part(element.value("part")?)?.content.clone())
            }
            _ => declared_type(element),
        }
    }

    /// The port type of a partner link's `myRole` or `partnerRole`.
    pub fn port_type(&self, partner_link: Declaration<'a>, role: &str) -> Option<&'a PortType> {
        let link_type = partner_link.element.reference("partnerLinkType")?;
        let roles = &self.services.partner_link_types.get(&link_type)?.roles;
        (self.services.port_types).get(roles.get(partner_link.element.value(role)?)?)
    }

    pub fn interaction(&self, activity: Element<'a>) -> Option<Interaction<'a>> {
        let partner_link = self.named(Kind::PartnerLink, activity, "partnerLink")?;
        let port_type = self.port_type(partner_link, role_of(activity))?;
        Some(Interaction {
            partner_link,
            port_type,
            operation: port_type.operation(activity.value("operation")?)?,
        })
    }

    /// The message that it takes or replies, which may be that of a fault. For an `invoke` it is the request.
    pub fn message(&self, activity: Element<'a>) -> Option<&'a Message> {
        let operation = self.interaction(activity)?.operation;
        let name = match (activity.kind(), activity.reference("faultName")) {
            ("reply", Some(fault)) => operation.fault(&fault)?,
            ("reply", None) => operation.output.as_ref()?,
            _ => &operation.input,
        };
        self.services.messages.get(name)
    }

    /// The message that answers an `invoke`.
    pub fn response(&self, invoke: Element<'a>) -> Option<&'a Message> {
        let name = self.interaction(invoke)?.operation.output.as_ref()?;
        self.services.messages.get(name)
    }
}

/// The type in the attributes of a `variable` or an `onEvent`.
pub(crate) fn declared_type(element: Element) -> Option<DataType> {
    (element.reference("messageType").map(DataType::Message))
        .or_else(|| element.reference("element").map(DataType::Element))
        .or_else(|| element.reference("type").map(DataType::Type))
}

/// The attribute of its partner link that names the role which a messaging activity uses.
pub fn role_of(activity: Element) -> &'static str {
    match activity.kind() {
        "invoke" => "partnerRole",
        _ => "myRole",
    }
}

/// What has the message exchange of an activity that names none: the scope of the nearest `onEvent` or parallel
/// `forEach`, or else the process.
pub fn default_exchange_owner(activity: Element) -> Element {
    let repeats =
        |it: Element| it.kind() == "onEvent" || (it.kind() == "forEach" && it.says_yes("parallel"));
    let mut scopes = surroundings(activity).filter(|it| it.kind() == "scope");
    let found = scopes.find(|it| it.parent().is_some_and(repeats));
    found.unwrap_or(activity.document().root())
}

/// The elements whose declarations hold at `from`, innermost first.
fn surroundings(from: Element) -> impl Iterator<Item = Element> {
    let mut is_in_links = false;
    let around = std::iter::once(from).chain(from.ancestors());
    around.filter_map(move |it| {
        let is_hidden = is_in_links;
        is_in_links = matches!(it.kind(), "sources" | "targets");
        match it.kind() {
            _ if is_hidden => None,
            "onEvent" => it.child("scope"),
            "process" | "scope" | "catch" | "flow" => Some(it),
            _ => None,
        }
    })
}

fn declared_by(element: Element) -> Option<Declaration> {
    let holder = || element.parent()?.parent();
    let (kind, attribute, owner) = match element.kind() {
        "variable" => (Kind::Variable, "name", holder()?),
        "partnerLink" => (Kind::PartnerLink, "name", holder()?),
        "correlationSet" => (Kind::CorrelationSet, "name", holder()?),
        "messageExchange" => (Kind::MessageExchange, "name", holder()?),
        "link" => (Kind::Link, "name", holder()?),
        "catch" => (Kind::Variable, "faultVariable", element),
        "forEach" => (Kind::Variable, "counterName", element.child("scope")?),
        "onEvent" => (Kind::Variable, "variable", element.child("scope")?),
        "fromPart" => {
            let event = holder().filter(|it| it.kind() == "onEvent")?;
            (Kind::Variable, "toVariable", event.child("scope")?)
        }
        _ => return None,
    };
    Some(Declaration {
        kind,
        name: element.value(attribute)?,
        element,
        owner,
    })
}
