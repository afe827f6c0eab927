//! How operations are put into SOAP messages, and where they are offered.

use std::collections::BTreeMap;

use tabane_xml::{Element, QName};

use crate::Place;
use crate::load::{Reader, children};
use crate::namespaces::WSDL;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SoapVersion {
    #[default]
    V11,
    V12,
}

impl SoapVersion {
    pub(crate) const ALL: [Self; 2] = [Self::V11, Self::V12];

    pub(crate) fn binding_namespace(self) -> &'static str {
        match self {
            Self::V11 => "http://schemas.xmlsoap.org/wsdl/soap/",
            Self::V12 => "http://schemas.xmlsoap.org/wsdl/soap12/",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Style {
    #[default]
    Document,
    Rpc,
}

#[derive(Clone, Debug)]
pub struct Binding {
    pub name: QName,
    pub port_type: QName,
    pub version: SoapVersion,
    pub operations: BTreeMap<String, BoundOperation>,
    pub place: Place,
}

impl Binding {
    pub fn is_encoded(&self) -> bool {
        self.operations.values().any(|it| it.encoded.is_some())
    }
}

#[derive(Clone, Debug, Default)]
pub struct BoundOperation {
    pub style: Style,
    /// Empty if there is none.
    pub action: String,
    pub input: Layout,
    pub output: Layout,
    /// Where it says `use="encoded"`, if it does.
    pub encoded: Option<Place>,
}

/// Where the parts of a message go.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    /// Of the element around the parts, in the RPC style.
    pub namespace: Option<String>,
    /// Without a list, the body has all parts that are not headers.
    pub body_parts: Option<Vec<String>>,
    pub headers: Vec<Header>,
}

#[derive(Clone, Debug)]
pub struct Header {
    pub message: QName,
    pub part: String,
}

#[derive(Clone, Debug)]
pub struct Port {
    pub service: QName,
    pub name: String,
    pub binding: QName,
    pub address: String,
    pub place: Place,
}

/// The SOAP extension of this name in a WSDL element.
pub(crate) fn extension<'a>(
    parent: Element<'a>,
    name: &'a str,
) -> Option<(SoapVersion, Element<'a>)> {
    SoapVersion::ALL.into_iter().find_map(|version| {
        let found = children(parent, version.binding_namespace(), name).next()?;
        Some((version, found))
    })
}

impl Reader<'_> {
    pub(crate) fn binding(&mut self, element: Element) -> Option<Binding> {
        let (version, soap) = extension(element, "binding")?;
        let usual_style = self.style(soap).unwrap_or_default();
        let mut operations = BTreeMap::new();
        for operation in children(element, WSDL, "operation") {
            let soap = extension(operation, "operation").map(|(_, it)| it);
            let is_encoded = |it: &Element| it.attribute("use").map(str::trim) == Some("encoded");
            let action = soap.and_then(|it| it.attribute("soapAction"));
            let bound = BoundOperation {
                style: soap.and_then(|it| self.style(it)).unwrap_or(usual_style),
                action: action.unwrap_or_default().trim().to_owned(),
                input: self.layout(operation, "input", version)?,
                output: self.layout(operation, "output", version)?,
                encoded: (operation.descendants().find(is_encoded)).map(|it| self.place(it)),
            };
            operations.insert(self.required(operation, "name")?.to_owned(), bound);
        }
        Some(Binding {
            name: self.name(element)?,
            port_type: self.reference(element, "type")?,
            version,
            operations,
            place: self.place(element),
        })
    }

    fn style(&mut self, element: Element) -> Option<Style> {
        match element.attribute("style")?.trim() {
            "document" => Some(Style::Document),
            "rpc" => Some(Style::Rpc),
            other => {
                let message = format!("the style \"{other:.80}\" is neither document nor rpc");
                self.malformed(element, message)
            }
        }
    }

    fn layout(&mut self, operation: Element, side: &str, version: SoapVersion) -> Option<Layout> {
        let mut layout = Layout::default();
        for element in children(operation, WSDL, side).flat_map(Element::children) {
            match element.name() {
                _ if element.namespace() != version.binding_namespace() => {}
                "body" => {
                    let names = |list: &str| list.split_whitespace().map(str::to_owned).collect();
                    layout.body_parts = element.attribute("parts").map(names);
                    layout.namespace = element.attribute("namespace").map(str::to_owned);
                }
                "header" => layout.headers.push(Header {
                    message: self.reference(element, "message")?,
                    part: self.required(element, "part")?.to_owned(),
                }),
                _ => {}
            }
        }
        Some(layout)
    }

    pub(crate) fn port(&mut self, service: &QName, element: Element) -> Option<Port> {
        let (_, address) = extension(element, "address")?;
        let address = address.attribute("location").unwrap_or_default();
        Some(Port {
            service: service.clone(),
            name: self.required(element, "name")?.to_owned(),
            binding: self.reference(element, "binding")?,
            address: address.trim().to_owned(),
            place: self.place(element),
        })
    }
}
