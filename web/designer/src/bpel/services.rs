//! What a draft's WSDL and XSD files say about its nodes.

use std::cell::RefCell;
use std::sync::Arc;

use serde_json::{Value as Json, json};
use tabane_expr::Text;
use tabane_wsdl::namespaces::XSD;
use tabane_wsdl::{DataType, Message, Operation, PortType};
use tabane_xml::QName;
use tabane_xmlexpr::{
    OPERATION_FIELD, PORT_TYPE_FIELD, SOAP_TOPIC, Vocabulary, fault_name, message_name, message_of,
    parts_of,
};

use crate::document::{Document, Kind, Node, Variable};
use crate::xml::{DeclaredFault, Part};

#[rustfmt::skip]
const USUAL_TYPES: [&str; 12] = [
    "string", "boolean", "int", "long", "unsignedInt", "decimal", "double", "date", "dateTime", "duration", "anyURI", "anyType",
];

#[derive(Clone)]
pub struct Services(pub Arc<Vocabulary>);

/// The text of an XPath literal.
pub fn unquoted(literal: &Json) -> &str {
    let text = literal.as_str().unwrap_or_default();
    text.trim().trim_matches(['\'', '"'])
}

pub fn is_soap_call(node: &Node) -> bool {
    node.kind == Kind::Invoke && node.text("topic") == SOAP_TOPIC
}

/// The `xml` of a variable, be it of a scope or of a fault handler.
pub fn written_type<'a>(document: &'a Document, variable: &Variable<'a>) -> Option<&'a str> {
    match &*variable.pointer {
        "/variable" => document[variable.owner].fields["xml"].as_str(),
        _ => variable.settings["xml"].as_str(),
    }
}

impl Services {
    /// There are none while the files have errors.
    pub fn of(document: &Document) -> Option<Self> {
        thread_local! {
            static LAST: RefCell<(Json, Option<Services>)> = RefCell::default();
        }
        let xml = &document.root().fields["xml"];
        LAST.with_borrow_mut(|last| {
            if last.0 != *xml {
                let alone =
                    json!({ "id": "p", "xml": xml, "body": { "id": "b", "kind": "empty" } });
                let read = tabane_model::read(alone.to_string().as_bytes()).ok();
                let vocabulary = read.and_then(|it| it.xml).and_then(|mut xml| {
                    // A role has no port type until one is chosen from these very files.
                    let serves = std::mem::take(&mut xml.serves).into_iter();
                    let bare = Vocabulary::new(&xml).ok()?;
                    xml.serves = serves
                        .filter(|(_, it)| bare.port_type(it).is_ok())
                        .collect();
                    Vocabulary::new(&xml).ok()
                });
                *last = (xml.clone(), vocabulary.map(|it| Self(it.into())));
            }
            last.1.clone()
        })
    }

    pub fn message(&self, name: &QName) -> Option<&Message> {
        self.0.services.messages.get(name)
    }

    /// Each with the name of its link.
    pub fn served_operations(&self) -> impl Iterator<Item = (&str, &Operation)> {
        let served = self.0.served();
        served.flat_map(|(link, it)| it.operations.iter().map(move |operation| (link, operation)))
    }

    /// The operation whose request a node takes or answers.
    pub fn served(&self, node: &Node) -> Option<&Operation> {
        let is_its = |(link, operation): &(&str, &Operation)| {
            message_name(link, &operation.name) == node.text("message")
        };
        Some(self.served_operations().find(is_its)?.1)
    }

    pub fn called(&self, node: &Node) -> Option<&Operation> {
        let input = is_soap_call(node).then(|| &node.fields["input"])?;
        let port_type = self.0.port_type(unquoted(&input[PORT_TYPE_FIELD])).ok()?;
        port_type.operation(unquoted(&input[OPERATION_FIELD]))
    }

    /// Reads a variable's `xml`, unless that is a partner.
    pub fn data_type(&self, written: &str) -> Option<DataType> {
        let (kind, name) = written.trim().split_once(' ')?;
        let name = self.0.name(name.trim()).ok()?;
        match kind {
            "message" => Some(DataType::Message(name)),
            "element" => Some(DataType::Element(name)),
            "type" => Some(DataType::Type(name)),
            _ => None,
        }
    }

    pub fn partner(&self, written: &str) -> Option<&PortType> {
        let name = written.trim().strip_prefix("partner ")?;
        self.0.port_type(name.trim()).ok()
    }

    /// A type as a variable's `xml` has it.
    pub fn written(&self, data_type: &DataType) -> String {
        let kind = match data_type {
            DataType::Message(_) => "message",
            DataType::Element(_) => "element",
            DataType::Type(_) => "type",
        };
        format!("{kind} {}", self.0.written(data_type.name()))
    }

    /// All that a variable's `xml` could be, but for XML Schema's rarer types.
    pub fn types(&self) -> Vec<String> {
        let all = &self.0.services;
        let usual = USUAL_TYPES.map(|name| DataType::Type(QName::new(XSD, name)));
        let messages = all.messages.keys().cloned().map(DataType::Message);
        let types = messages.chain(all.schemas.defined()).chain(usual);
        let partners = (all.port_types.keys()).map(|it| format!("partner {}", self.0.written(it)));
        types.map(|it| self.written(&it)).chain(partners).collect()
    }

    pub fn sample(&self, message: &QName, keys: &[(Text, Text)]) -> Vec<Part> {
        let keys: Vec<_> = keys
            .iter()
            .map(|(source, key)| (&**source, &**key))
            .collect();
        let sample = self.message(message).map(|it| self.0.sample(it, &keys));
        let parts = parts_of(&sample.unwrap_or_default()).into_iter();
        parts.map(|(name, sample)| Part { name, sample }).collect()
    }

    pub fn faults(&self, node: &Node) -> Vec<DeclaredFault> {
        let declared = self.called(node).into_iter().flat_map(|it| &it.faults);
        let described = declared.map(|(name, message)| DeclaredFault {
            name: fault_name(name),
            parts: self.sample(message, &[]),
            marks: message_of([], Some(message)),
        });
        described.collect()
    }
}
