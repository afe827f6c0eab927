//! Variables, and the ways in which data moves.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use tabane_expr::{EvalError, Value};
use tabane_model_derive::Read;

use super::is_default;

/// An expression, such as `order.total > 1000 && approved`.
pub type Expression = String;

/// Text with `${…}` expressions in it. A lone expression keeps the type of its value.
pub type Template = String;

/// A variable, or a part of one, such as `order.lines[0].price`.
pub type Place = String;

/// A variable of a scope. It is null until something is written to it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Variable {
    pub name: String,
    /// Writing a value of another type fails. Null fits every type.
    #[serde(rename = "type", default, skip_serializing_if = "is_default")]
    pub value_type: ValueType,
    /// Its type where the definition has `xml`, such as `message shop:order` or `type xsd:int`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub xml: Option<String>,
    /// The name that people see in forms.
    #[serde(default, skip_serializing_if = "is_default")]
    pub label: Option<String>,
    /// The value at the start of the scope, unless the caller gives one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub initial: Option<Expression>,
    /// Puts a process's variable on its start form. Once one has this, a start may give only those that do.
    #[serde(default, skip_serializing_if = "is_default")]
    pub input: Option<Presence>,
    /// Writing it leaves no history.
    #[serde(default, skip_serializing_if = "is_default")]
    pub hidden: bool,
}

/// The values that a variable or a form field takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum ValueType {
    #[default]
    Any,
    String,
    Number,
    Integer,
    Boolean,
    Date,
    List,
    Object,
}

impl ValueType {
    /// Whether a value is of this type. Null is of every type, and ISO 8601 text counts as a date.
    pub fn accepts(self, value: &Value) -> bool {
        match (self, value) {
            (Self::Any, _)
            | (_, Value::Null)
            | (Self::String, Value::Text(_))
            | (Self::Number, Value::Int(_) | Value::Float(_))
            | (Self::Boolean, Value::Bool(_))
            | (Self::List, Value::List(_))
            | (Self::Object, Value::Map(_)) => true,
            (Self::Integer, Value::Int(_) | Value::Float(_)) => value.to_int().is_ok(),
            (Self::Date, _) => value.to_timestamp().is_ok(),
            _ => false,
        }
    }

    /// The value as a variable of this type holds it.
    #[inline]
    pub fn conform(self, value: Value) -> Result<Value, EvalError> {
        match (self, &value) {
            (Self::Integer, Value::Float(_)) => value.to_int().map(Value::Int),
            (Self::Date, Value::Text(_) | Value::Int(_)) => value.to_timestamp().map(Value::Date),
            _ if self.accepts(&value) => Ok(value),
            _ => {
                let expected = self.name();
                let found = value.type_name();
                Err(EvalError::new(format!(
                    "expected the type {expected}, found {found}"
                )))
            }
        }
    }
}

/// Whether a value must be given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum Presence {
    #[default]
    Optional,
    Required,
}

/// Writes variables. Each write sees the ones before it, and either all happen or none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Assign {
    pub set: Vec<Assignment>,
    /// Expressions that are evaluated after `set`, for what they write with `execution.setVariable`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub run: Vec<Expression>,
}

/// One write.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Assignment {
    pub to: Place,
    pub value: Expression,
}

/// Data that leaves the instance.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(untagged)]
pub enum Payload {
    /// The value of one expression.
    Value(Expression),
    /// An object with one expression for each field.
    Fields(IndexMap<String, Expression>),
}
