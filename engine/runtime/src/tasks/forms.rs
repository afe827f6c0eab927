//! Checking what people fill in.

use serde::{Deserialize, Serialize};
use tabane_expr::{Map, Text, Value, closest};
use tabane_model::definition::{FormField, Presence, ValueType};
use tabane_model::program::{Scope, Task};

use crate::error::{Error, ErrorCode, FieldProblem, Result};
use crate::ids::WorkId;

/// One thing to fill in, on a task's form or a process's start form.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Field {
    pub name: Text,
    #[serde(rename = "type")]
    pub value_type: ValueType,
    pub label: Option<Text>,
    pub required: bool,
    /// If there are any, the only values allowed.
    pub options: Vec<String>,
    /// The least number, or the shortest text or list.
    pub min: Option<f64>,
    pub max: Option<f64>,
}

impl Field {
    pub(crate) fn of(field: &FormField) -> Self {
        Self {
            name: field.name.as_str().into(),
            value_type: field.value_type,
            label: field.label.as_deref().map(Text::from),
            required: field.required,
            options: field.options.clone(),
            min: field.min,
            max: field.max,
        }
    }

    /// The variables of a process that are marked as inputs.
    pub(crate) fn start_form(process: &Scope) -> Vec<Self> {
        let inputs = process
            .variables
            .iter()
            .filter(|(_, variable)| variable.input.is_some());
        let field = |(name, variable): (&Text, &tabane_model::program::Variable)| Self {
            name: name.clone(),
            value_type: variable.value_type,
            label: variable.label.clone(),
            required: variable.input == Some(Presence::Required),
            options: Vec::new(),
            min: None,
            max: None,
        };
        inputs.map(field).collect()
    }
}

/// The value as the field holds it, or what is wrong with it.
fn check_field(field: &FormField, given: Option<&Value>) -> Result<Option<Value>, String> {
    let is_blank = given.is_none_or(|value| {
        value.is_null() || value.as_str().is_some_and(|text| text.trim().is_empty())
    });
    if is_blank && field.required {
        return Err("is required".to_owned());
    }
    let Some(value) = given.filter(|_| !is_blank) else {
        return Ok(given.map(|_| Value::Null));
    };
    let value = field
        .value_type
        .conform(value.clone())
        .map_err(|error| error.to_string())?;
    let choices = value.as_list().unwrap_or(std::slice::from_ref(&value));
    if !field.options.is_empty()
        && !choices.iter().all(|choice| {
            field
                .options
                .iter()
                .any(|option| **option == *choice.to_text())
        })
    {
        return Err(format!("must be one of {}", field.options.join(", ")));
    }
    let (measure, verb, unit) = match &value {
        Value::Int(number) => (*number as f64, "be", ""),
        Value::Float(number) => (*number, "be", ""),
        Value::Text(text) => (text.chars().count() as f64, "have", " characters"),
        Value::List(items) => (items.len() as f64, "have", " items"),
        _ => return Ok(Some(value)),
    };
    let shown = |bound: f64| Value::Float(bound).to_key();
    match (
        field.min.filter(|&min| measure < min),
        field.max.filter(|&max| measure > max),
    ) {
        (Some(min), _) => Err(format!("must {verb} at least {}{unit}", shown(min))),
        (_, Some(max)) => Err(format!("must {verb} at most {}{unit}", shown(max))),
        _ => Ok(Some(value)),
    }
}

/// Checks each member's result, and brings its values to their types. All problems are reported at once.
pub(super) fn check_form(task: &Task, results: &mut [(WorkId, Value)], is_shared: bool) -> Result {
    let (form, is_open) = (&task.form, task.open_form);
    let mut problems: Vec<FieldProblem> = Vec::new();
    let nothing = Map::default();
    for (position, (member, result)) in results.iter_mut().enumerate() {
        let given = match &*result {
            Value::Null => &nothing,
            Value::Map(given) => given,
            other => {
                return Err(Error::invalid(format!(
                    "a task's result must be an object, and this is a {}",
                    other.type_name()
                )));
            }
        };
        if form.is_empty() {
            continue;
        }
        let mut report = |field: &str, message: String| {
            if !is_shared || position == 0 {
                problems.push(FieldProblem {
                    member: (!is_shared).then_some(*member),
                    field: field.into(),
                    message,
                });
            }
        };
        let names = || form.iter().map(|field| field.name.as_str());
        for name in given
            .keys()
            .filter(|name| !is_open && !names().any(|known| known == &***name))
        {
            report(
                name,
                closest(name, names()).map_or("is not on the form".to_owned(), |similar| {
                    format!("is not on the form. Use {similar}?")
                }),
            );
        }
        let mut checked = if is_open {
            given.clone()
        } else {
            Map::default()
        };
        for field in form
            .iter()
            .filter(|it| !is_open || given.contains_key(it.name.as_str()))
        {
            match check_field(field, given.get(field.name.as_str())) {
                Ok(value) => checked.extend(value.map(|value| (field.name.as_str().into(), value))),
                Err(message) => report(&field.name, message),
            }
        }
        *result = checked.into();
    }
    if problems.is_empty() {
        return Ok(());
    }
    let summary: Vec<String> = problems
        .iter()
        .take(10)
        .map(|problem| format!("{}: {}", problem.field, problem.message))
        .collect();
    Err(Error::new(
        ErrorCode::InvalidForm,
        format!("the form is not valid: {}", summary.join("; ")),
    )
    .with_fields(problems))
}
