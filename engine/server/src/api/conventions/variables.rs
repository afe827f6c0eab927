//! Variables in Flowable's form, `{name, type, value}`, and searching by them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tabane_runtime::store::{Comparison, VariableFilter};
use tabane_runtime::{Map, Result, Text, Timestamp, Value};

use super::{invalid, like, like_any_case};

/// How many decimal digits survive a trip through a float.
const EXACT_DIGITS: usize = 15;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum VariableType {
    String,
    Short,
    Integer,
    Long,
    Double,
    Boolean,
    Date,
    Instant,
    LocalDate,
    LocalDateTime,
    Json,
    Uuid,
    BigDecimal,
    BigInteger,
}

impl VariableType {
    pub fn of(value: &Value) -> Option<Self> {
        Some(match value {
            Value::Null => return None,
            Value::Bool(_) => Self::Boolean,
            Value::Int(number) if i32::try_from(*number).is_ok() => Self::Integer,
            Value::Int(_) => Self::Long,
            Value::Float(_) => Self::Double,
            Value::Text(_) => Self::String,
            Value::Date(_) => Self::Date,
            Value::List(_) | Value::Map(_) => Self::Json,
        })
    }

    /// The value as the engine holds it, or else what it should have been.
    fn read(self, value: &Value) -> Result<Value, &'static str> {
        let whole = || value.as_int();
        let same = |fits: bool| fits.then(|| value.clone());
        let text = value.as_str().unwrap_or_default();
        let is_date = || Timestamp::parse(text).is_ok();
        let (read, expected) = match self {
            _ if value.is_null() => return Ok(Value::Null),
            Self::Json => return Ok(value.clone()),
            Self::String => (same(value.as_str().is_some()), "text"),
            Self::Boolean => (same(value.as_bool().is_some()), "true or false"),
            Self::Short => (
                same(whole().is_some_and(|number| i16::try_from(number).is_ok())),
                "a whole number of 16 bits",
            ),
            Self::Integer => (
                same(whole().is_some_and(|number| i32::try_from(number).is_ok())),
                "a whole number of 32 bits",
            ),
            Self::Long | Self::BigInteger => (
                whole().or_else(|| text.parse().ok()).map(Value::Int),
                "a whole number of 64 bits",
            ),
            Self::Double => (
                whole()
                    .map(|number| Value::Float(number as f64))
                    .or(same(matches!(value, Value::Float(_)))),
                "a number",
            ),
            Self::BigDecimal => (
                same(matches!(value, Value::Int(_) | Value::Float(_)))
                    .or_else(|| exact_decimal(text)),
                "a number of at most 15 digits",
            ),
            Self::Date | Self::Instant => (
                Timestamp::parse(text).ok().map(Value::Date),
                "an ISO 8601 date and time",
            ),
            Self::LocalDate => (
                same(text.len() == 10 && is_date()),
                "a date such as 2030-01-31",
            ),
            Self::LocalDateTime => (
                same(text.contains('T') && is_date()),
                "a date and time such as 2030-01-31T09:30:00",
            ),
            Self::Uuid => {
                let is_hex = text
                    .chars()
                    .all(|digit| digit == '-' || digit.is_ascii_hexdigit());
                (
                    same(is_hex && text.split('-').map(str::len).eq([8, 4, 4, 4, 12])),
                    "a UUID",
                )
            }
        };
        read.ok_or(expected)
    }
}

fn exact_decimal(text: &str) -> Option<Value> {
    let digits: String = text
        .split(['e', 'E'])
        .next()?
        .chars()
        .filter(char::is_ascii_digit)
        .collect();
    let significant = digits.trim_matches('0').len();
    let number = text
        .parse::<f64>()
        .ok()
        .filter(|number| number.is_normal() || (significant == 0 && *number == 0.0));
    number
        .filter(|_| significant <= EXACT_DIGITS)
        .map(Value::Float)
}

fn typed(name: &str, variable_type: Option<VariableType>, value: &Value) -> Result<Value> {
    let read = variable_type.unwrap_or(VariableType::Json).read(value);
    read.map_err(|expected| {
        invalid(format!(
            "the value of the variable {name} must be {expected}"
        ))
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "VariableScope")]
pub enum Scope {
    #[serde(alias = "LOCAL")]
    Local,
    #[serde(alias = "GLOBAL")]
    Global,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Variable {
    pub name: Text,
    /// Without one, the value is taken as JSON has it.
    #[serde(rename = "type", default, skip_serializing_if = "Option::is_none")]
    pub variable_type: Option<VariableType>,
    #[serde(default)]
    pub value: Value,
    pub scope: Option<Scope>,
    /// Always null, since there are no binary variables.
    #[serde(default, skip_serializing, rename = "valueUrl")]
    _value_url: (),
}

impl Variable {
    pub fn new(name: Text, value: Value, scope: Option<Scope>) -> Self {
        Self {
            name,
            variable_type: VariableType::of(&value),
            value,
            scope,
            _value_url: (),
        }
    }
}

pub fn show_variables(variables: Map, scope: Option<Scope>) -> Vec<Variable> {
    variables
        .into_iter()
        .map(|(name, value)| Variable::new(name, value, scope))
        .collect()
}

/// Variables that a request gives.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[schemars(inline)]
pub struct Variables(pub Option<Vec<Variable>>);

impl Variables {
    /// For a request that writes to one place only, which is that of `scopes`.
    pub fn read(&self, scopes: &[Scope]) -> Result<Map> {
        let mut values = Map::default();
        for Variable {
            name,
            variable_type,
            value,
            scope,
            ..
        } in self.0.iter().flatten()
        {
            if scope.is_some_and(|scope| !scopes.contains(&scope)) {
                return Err(invalid(format!(
                    "the variable {name} cannot have that `scope` here"
                )));
            }
            if values
                .insert(name.clone(), typed(name, *variable_type, value)?)
                .is_some()
            {
                return Err(invalid(format!("the variable {name} is given twice")));
            }
        }
        Ok(values)
    }

    /// As the data of a result, a message or a signal. With no variables there is none.
    pub fn data(&self) -> Result<Value> {
        let values = self.read(&[Scope::Global])?;
        Ok(if values.is_empty() {
            Value::Null
        } else {
            values.into()
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum Operation {
    Equals,
    NotEquals,
    LessThan,
    LessThanOrEquals,
    GreaterThan,
    GreaterThanOrEquals,
    EqualsIgnoreCase,
    NotEqualsIgnoreCase,
    Like,
    LikeIgnoreCase,
    Exists,
    NotExists,
}

/// A test of one variable.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct VariableQuery {
    name: Text,
    operation: Operation,
    #[serde(default)]
    value: Value,
    #[serde(rename = "type")]
    variable_type: Option<VariableType>,
}

impl VariableQuery {
    /// The test as a store makes it. [`passes`](Self::passes) makes the others.
    pub fn stored(&self) -> Result<Option<VariableFilter>> {
        let is = match self.operation {
            Operation::Equals => Comparison::Equal,
            Operation::NotEquals => Comparison::NotEqual,
            Operation::LessThan => Comparison::Less,
            Operation::LessThanOrEquals => Comparison::AtMost,
            Operation::GreaterThan => Comparison::Greater,
            Operation::GreaterThanOrEquals => Comparison::AtLeast,
            Operation::Exists | Operation::NotExists => return Ok(None),
            _ if self.value.as_str().is_some() => return Ok(None),
            _ => {
                return Err(invalid(format!(
                    "the test of the variable {} needs text as its value",
                    self.name
                )));
            }
        };
        let value = typed(&self.name, self.variable_type, &self.value)?;
        Ok(Some(VariableFilter {
            name: self.name.clone(),
            is,
            value,
        }))
    }

    pub fn all_stored<'a>(
        tests: impl IntoIterator<Item = &'a Self>,
    ) -> Result<Vec<VariableFilter>> {
        tests
            .into_iter()
            .filter_map(|test| test.stored().transpose())
            .collect()
    }

    pub fn passes(&self, variables: &Map) -> bool {
        let found = variables.get(&self.name).filter(|value| !value.is_null());
        let (text, wanted) = (found.and_then(Value::as_str), || self.value.to_text());
        let is_same = || text.map(|text| text.to_lowercase() == wanted().to_lowercase());
        match self.operation {
            Operation::EqualsIgnoreCase => is_same() == Some(true),
            Operation::NotEqualsIgnoreCase => is_same() == Some(false),
            Operation::Like => like(&Some(wanted()), text),
            Operation::LikeIgnoreCase => like_any_case(&Some(wanted()), text),
            Operation::Exists => found.is_some(),
            Operation::NotExists => found.is_none(),
            _ => true,
        }
    }
}
