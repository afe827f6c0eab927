//! Messages as the engine holds them, and as hosts send and receive them.

use tabane_expr::{Map, Value};
use tabane_model::is_standard_fault;
use tabane_wsdl::soap::{Call, Parts};
use tabane_xml::QName;

use crate::{BPEL, Vocabulary};

/// The property of a fault's data that names the type of its message. No part can have such a name.
pub const TYPE_FIELD: &str = "@type";
/// The properties of a SOAP call's input, beside its parts.
pub const ADDRESS_FIELD: &str = "@address";
pub const PORT_TYPE_FIELD: &str = "@portType";
pub const OPERATION_FIELD: &str = "@operation";
/// The topic of the jobs that call SOAP services.
pub const SOAP_TOPIC: &str = "soap";

/// The name of the message that a request for a served operation is.
pub fn message_name(served: &str, operation: &str) -> String {
    format!("{served}.{operation}")
}

/// The standard's faults are the kernel's, and have no namespace.
pub fn fault_name(name: &QName) -> String {
    match &*name.namespace {
        BPEL => name.local.clone(),
        "" if is_standard_fault(&name.local) => format!("{{}}{name}"),
        _ => name.to_string(),
    }
}

/// The inverse of [`fault_name`].
pub fn qualified_fault(name: &str) -> QName {
    match is_standard_fault(name) {
        true => QName::new(BPEL, name),
        false => name.parse().unwrap_or_else(|_| QName::new("", name)),
    }
}

/// The data of a fault also has the name of its message.
pub fn message_of(
    parts: impl IntoIterator<Item = (String, String)>,
    name: Option<&QName>,
) -> Value {
    let fields = parts
        .into_iter()
        .chain(name.map(|it| (TYPE_FIELD.to_owned(), it.to_string())));
    Map::from_iter(fields.map(|(name, xml)| (name.into(), xml.into()))).into()
}

pub fn parts_of(message: &Value) -> Parts {
    let fields = message.as_map().into_iter().flatten();
    let parts = fields.filter(|(name, _)| !name.starts_with('@'));
    (parts.map(|(name, xml)| (name.to_string(), xml.to_text().to_string()))).collect()
}

impl Vocabulary {
    /// The operation that the input of a job on the topic `soap` names.
    pub fn call(&self, input: &Value) -> Result<Call<'_>, String> {
        let field = |name| {
            let text = input.get(name).and_then(Value::as_str);
            text.ok_or_else(|| format!("the input of a SOAP call needs `{name}`"))
        };
        let port_type = self.port_type(field(PORT_TYPE_FIELD)?)?;
        Call::new(&self.services, &port_type.name, field(OPERATION_FIELD)?)
    }
}
