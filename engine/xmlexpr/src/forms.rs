//! How a variable, or a part of a message, is stored and what XPath sees of it.

use tabane_expr::Value;
use tabane_wsdl::namespaces::XSD;
use tabane_wsdl::{DataType, Part, Primitive};
use tabane_xml::QName;
use tabane_xpath::Object;

use crate::Vocabulary;

/// The name of the element around a variable's value of a complex or a simple type.
const HOLDER: &str = "value";

#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    /// It has no XML type, so its value tells what it is.
    Loose,
    Message(QName),
    /// It is called through this port type.
    Partner(QName),
    Xml {
        content: DataType,
        /// The name of the element that it starts out as.
        holder: QName,
        /// XPath sees a value of a simple type, and not the element around it.
        scalar: Option<Scalar>,
        /// It is stored without that element.
        is_bare: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    Boolean,
    /// One that XPath's numbers hold exactly. Larger integers and decimals are tokens.
    Number,
    /// Text whose spaces count.
    Text,
    Token,
}

impl Form {
    /// Reads a variable's `xml`.
    pub fn declared(written: &str, vocabulary: &Vocabulary) -> Result<Self, String> {
        let (kind, name) = written.trim().split_once(' ').unwrap_or((written, ""));
        let name = name.trim();
        let content = match kind {
            "partner" => return Ok(Self::Partner(vocabulary.port_type(name)?.name.clone())),
            "message" => DataType::Message(vocabulary.name(name)?),
            "element" => DataType::Element(vocabulary.name(name)?),
            "type" => DataType::Type(vocabulary.name(name)?),
            _ => return Err(format!("`{kind:.40}` is not a kind of XML type")),
        };
        if !vocabulary.services.defines(&content) {
            return Err(format!("no file defines {content}"));
        }
        let holder = match content {
            DataType::Message(name) => return Ok(Self::Message(name)),
            DataType::Element(ref name) => name.clone(),
            DataType::Type(_) => QName::new("", HOLDER),
        };
        let scalar = Scalar::of(&content, vocabulary);
        Ok(Self::Xml {
            content,
            holder,
            scalar,
            is_bare: scalar.is_some(),
        })
    }

    pub fn of_part(part: &Part, vocabulary: &Vocabulary) -> Self {
        Self::Xml {
            content: part.content.clone(),
            holder: part.holder(),
            scalar: Scalar::of(&part.content, vocabulary),
            is_bare: false,
        }
    }

    pub fn data_type(&self) -> Option<DataType> {
        match self {
            Self::Message(name) => Some(DataType::Message(name.clone())),
            Self::Xml { content, .. } => Some(content.clone()),
            Self::Loose | Self::Partner(_) => None,
        }
    }
}

impl Scalar {
    fn of(content: &DataType, vocabulary: &Vocabulary) -> Option<Self> {
        let schemas = &vocabulary.services.schemas;
        let derives = |base: &str| schemas.derives(content, &QName::new(XSD, base));
        let DataType::Type(_) = content else {
            return None;
        };
        Some(match schemas.primitive(content)? {
            Primitive::Boolean => Self::Boolean,
            _ if ["int", "unsignedInt", "float"].into_iter().any(derives) => Self::Number,
            _ if derives("string") && !derives("token") => Self::Text,
            _ => Self::Token,
        })
    }

    /// The value of a variable of this type. Text that is not of the type is kept, for `validate` to find.
    pub fn store(self, text: &str) -> Value {
        let token = text.trim_ascii();
        match (self, token) {
            (Self::Text, _) => text.into(),
            (Self::Boolean, "true" | "1") => true.into(),
            (Self::Boolean, "false" | "0") => false.into(),
            (Self::Number, _) => token.parse().map_or_else(|_| token.into(), Value::Int),
            _ => token.into(),
        }
    }

    pub fn object<'a>(self, text: &str) -> Object<'a> {
        match (self, self.store(text)) {
            (Self::Boolean, value) => Object::Boolean(value == Value::Bool(true)),
            (Self::Number, _) => Object::Number(text.trim_ascii().parse().unwrap_or(f64::NAN)),
            (_, value) => Object::String(value.to_text().to_string()),
        }
    }
}
