//! Whether XML fits its schema.

use std::fmt;
use std::sync::Arc;

use tabane_xml::{MAX_DEPTH, QName};
use tabane_xpath::Node;
use uppsala::{Parser, XsdValidator};

use super::merge::{MERGED, Names, VALUE, merge};
use super::{Schemas, Space};
use crate::DataType;
use crate::namespaces::{XSD, XSI};

pub struct Validator {
    merged: XsdValidator,
    names: Names,
}

impl fmt::Debug for Validator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.names.fmt(f)
    }
}

fn parse(xml: &str) -> Result<uppsala::Document<'_>, String> {
    let parser = Parser::new()
        .with_forbid_dtd(true)
        .with_max_depth(MAX_DEPTH as u32);
    parser.parse(xml).map_err(|it| it.to_string())
}

impl Validator {
    fn new(schemas: &Schemas) -> Result<Self, String> {
        let (text, names) = merge(schemas)?;
        // Without a base path, the library follows no import.
        match XsdValidator::from_schema(&parse(&text)?) {
            Ok(merged) => Ok(Self { merged, names }),
            Err(error) => Err(names.restored(&error.to_string())),
        }
    }

    /// Gives an element and its attributes the names that they have in the merged schema.
    fn rename(&self, element: &mut uppsala::Element, original: Node) {
        let rename = |space, name: &mut uppsala::QName| {
            let real = QName::new(
                name.namespace_uri.as_deref().unwrap_or_default(),
                &*name.local_name,
            );
            let key = (space, real);
            if self.names.declared.contains(&key) {
                *name = uppsala::QName::with_namespace(MERGED, self.names.of(&key.1));
            }
        };
        rename(Space::Element, &mut element.name);
        for attribute in &mut element.attributes {
            let is_type = attribute.name.namespace_uri.as_deref() == Some(XSI)
                && attribute.name.local_name == "type";
            let named =
                is_type.then(|| QName::resolve(&attribute.value, |it| original.namespace_of(it)));
            match named.flatten() {
                Some(name) if name.namespace != XSD => {
                    attribute.value = format!("merged--:{}", self.names.of(&name)).into();
                    (element.namespace_declarations).push(("merged--".into(), MERGED.into()));
                }
                _ => rename(Space::Attribute, &mut attribute.name),
            }
        }
    }
}

impl Schemas {
    /// Checks an element against its declaration, or against a type whatever its name. The error is the first thing
    /// that is wrong. The first use prepares all schemas.
    pub fn validate(&self, of: &DataType, value: Node) -> Result<(), String> {
        if !self.defines(of) {
            return Err(format!("no schema defines {of}"));
        }
        let name = value.name().unwrap_or_default();
        if matches!(of, DataType::Element(head) if !self.substitutes(&name, head)) {
            return Err(format!("{name} cannot stand for {of}"));
        }
        let validator = self
            .validator
            .get_or_init(|| Validator::new(self).map(Arc::new));
        let validator = validator
            .as_ref()
            .map_err(|it| format!("the schemas cannot be used: {it}"))?;
        let xml = value.to_xml();
        let mut document = parse(&xml)?;
        let mut originals = [value]
            .into_iter()
            .chain(value.descendants())
            .filter(|it| it.is_element());
        for id in document.descendants(document.root()) {
            if let Some(element) = document.element_mut(id)
                && let Some(original) = originals.next()
            {
                validator.rename(element, original);
                if let (DataType::Type(name), true) = (of, original == value) {
                    let holder = format!("{VALUE}{}", validator.names.of(name));
                    element.name = uppsala::QName::with_namespace(MERGED, holder);
                }
            }
        }
        let errors = validator.merged.validate(&document);
        errors
            .first()
            .map_or(Ok(()), |it| Err(validator.names.restored(&it.message)))
    }
}
