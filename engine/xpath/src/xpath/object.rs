//! The four types, and the conversions between them.

use std::fmt;

use super::lex::number_length;
use crate::{Error, Node};

/// The value of an expression. It displays as XPath's `string()` of it.
#[derive(Clone, Debug, PartialEq)]
pub enum Object<'a> {
    Nodes(Vec<Node<'a>>),
    Boolean(bool),
    Number(f64),
    String(String),
}

pub(crate) fn is_space(character: char) -> bool {
    matches!(character, ' ' | '\t' | '\n' | '\r')
}

pub(crate) fn parse_number(text: &str) -> f64 {
    let text = text.trim_matches(is_space);
    let digits = text.strip_prefix('-').unwrap_or(text);
    match number_length(digits) == digits.len() {
        true => text.parse().unwrap_or(f64::NAN),
        false => f64::NAN,
    }
}

impl<'a> Object<'a> {
    pub fn to_boolean(&self) -> bool {
        match self {
            Self::Nodes(nodes) => !nodes.is_empty(),
            Self::Boolean(value) => *value,
            Self::Number(number) => *number != 0.0 && !number.is_nan(),
            Self::String(text) => !text.is_empty(),
        }
    }

    pub fn to_number(&self) -> f64 {
        match self {
            Self::Nodes(_) => parse_number(&self.to_string()),
            Self::Boolean(value) => f64::from(*value),
            Self::Number(number) => *number,
            Self::String(text) => parse_number(text),
        }
    }

    /// Its nodes, which `user` needs.
    pub(crate) fn into_nodes(self, user: &str) -> Result<Vec<Node<'a>>, Error> {
        let found = match self {
            Self::Nodes(nodes) => return Ok(nodes),
            Self::Boolean(_) => "boolean",
            Self::Number(_) => "number",
            Self::String(_) => "string",
        };
        let message = format!(
            "{user} needs a node-set, but found the {found} `{:.40}`",
            self.to_string()
        );
        Err(Error::new(message))
    }
}

impl fmt::Display for Object<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nodes(nodes) => nodes.first().map_or(Ok(()), |it| f.write_str(&it.text().0)),
            Self::Boolean(value) => write!(f, "{value}"),
            Self::Number(0.0) => f.write_str("0"),
            Self::Number(f64::INFINITY) => f.write_str("Infinity"),
            Self::Number(f64::NEG_INFINITY) => f.write_str("-Infinity"),
            Self::Number(number) => write!(f, "{number}"),
            Self::String(text) => f.write_str(text),
        }
    }
}
