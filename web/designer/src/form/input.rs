//! One thing to fill in, and how typed text becomes a value. The engine checks the values.

use tabane_model::definition::ValueType;
use tabane_runtime::tasks::FormField;
use tabane_runtime::{Text, Timestamp, Value};

use crate::language::{intl, t};
use crate::xml::{Part, Tools};

/// The name of the input that takes the whole value, or more of its fields, as JSON.
pub const WHOLE: &str = "";

#[derive(Clone, Copy, PartialEq)]
pub enum Control {
    /// Text, JSON, a checkbox or a list of the options, as a developer would have it.
    Plain,
    /// Two buttons, so that no answer is given by doing nothing.
    YesOrNo,
    /// In the user's locale. A phone's keypad has no minus.
    Number {
        takes_keypad: bool,
    },
    Time,
    /// A checkbox for each option.
    Several,
    Lines,
    UserName,
    /// With what a password manager is to offer.
    Password(&'static str),
}

#[derive(Clone)]
pub struct Input {
    /// The field that it fills, inside those before it.
    pub path: Vec<Text>,
    pub label: String,
    pub value_type: ValueType,
    pub required: bool,
    pub options: Vec<String>,
    pub text: String,
    pub placeholder: String,
    /// It takes this part of a message, as XML.
    pub part: Option<(Tools, Part)>,
    pub control: Control,
    /// What `text` stands for, where that shows less than the value has.
    pub original: Option<Value>,
}

impl Input {
    pub fn new(name: &str, label: &str, value_type: ValueType) -> Self {
        let placeholder = match value_type {
            ValueType::Date => "2030-01-31T09:00Z",
            ValueType::List => "[1, \"two\"]",
            ValueType::Object => "{\"name\": 1}",
            _ => "",
        };
        Self {
            path: vec![name.into()],
            label: label.into(),
            value_type,
            required: false,
            options: Vec::new(),
            text: String::new(),
            placeholder: placeholder.into(),
            part: None,
            control: Control::Plain,
            original: None,
        }
    }

    pub fn of_whole() -> Self {
        Self {
            placeholder: "{\"name\": 1}".into(),
            ..Self::new(WHOLE, t!("As JSON"), ValueType::Any)
        }
    }

    /// Filled with the part's sample.
    pub fn of_part(xml: Tools, part: Part) -> Self {
        let empty = Self::new(&part.name, &part.name, ValueType::String);
        Self {
            text: xml.to_typed(&part, &part.sample),
            part: Some((xml, part)),
            ..empty
        }
    }

    pub fn text(name: &str, label: &str, control: Control) -> Self {
        Self {
            control,
            ..Self::new(name, label, ValueType::String)
        }
    }

    pub fn of(field: &FormField, value: Option<&Value>) -> Self {
        let label = field.label.as_ref().unwrap_or(&field.name);
        let mut input = Self::new(&field.name, label, field.value_type);
        (input.required, input.options) = (field.required, field.options.clone());
        input.text = value.map(|value| input.to_text(value)).unwrap_or_default();
        input
    }

    /// Like [`Self::of`], for someone who does the work and knows no JSON.
    pub fn for_people(field: &FormField, value: Option<&Value>) -> Self {
        let value = value.filter(|value| !value.is_null());
        let mut input = Self::of(field, value);
        let (has_options, text) = (!field.options.is_empty(), input.text.clone());
        (input.control, input.text) = match field.value_type {
            ValueType::Boolean if field.required => (Control::YesOrNo, String::new()),
            ValueType::List if has_options => (Control::Several, text),
            _ if has_options => (Control::Plain, text),
            ValueType::Number | ValueType::Integer => {
                let takes_keypad = field.min.is_some_and(|min| min >= 0.0);
                (Control::Number { takes_keypad }, intl::write_number(text))
            }
            ValueType::Date => {
                let time = value.and_then(|value| Timestamp::parse(&value.to_text()).ok());
                let text = time.map(intl::write_local_time);
                (Control::Time, text.unwrap_or_default())
            }
            ValueType::String
                if text.contains('\n') || field.max.is_some_and(|max| max > 255.0) =>
            {
                (Control::Lines, text)
            }
            _ => (Control::Plain, text),
        };
        input.original = value.cloned();
        input
    }

    pub fn to_text(&self, value: &Value) -> String {
        match value {
            Value::Null => String::new(),
            _ if let Some((xml, part)) = &self.part => xml.to_typed(part, &value.to_text()),
            // Text that would be read as something else keeps its quotes.
            Value::Text(text) if self.to_value(text) == Ok(value.clone()) => text.to_string(),
            Value::Date(at) => at.to_string(),
            _ => value.to_string(),
        }
    }

    /// Text that is no JSON stays text, for the engine to refuse where it needs another type.
    pub fn to_value(&self, text: &str) -> Result<Value, String> {
        if let Some((xml, part)) = &self.part {
            return xml.to_xml(part, text).map(Value::from);
        }
        match (self.control, &self.original) {
            (_, Some(original)) if text == self.text => return Ok(original.clone()),
            (Control::Number { .. }, _) => {
                let number = intl::read_number(text).and_then(|it| serde_json::from_str(&it).ok());
                return number
                    .ok_or_else(|| t!("must be a number, such as {0}", intl::number(1250.5)));
            }
            (Control::Time, _) => {
                let time = intl::read_local_time(text).map(Value::Date);
                return time.ok_or_else(|| t!("must be a complete date and time").into());
            }
            _ => {}
        }
        if matches!(self.value_type, ValueType::String | ValueType::Date)
            || self.options.iter().any(|option| option == text) && self.value_type == ValueType::Any
        {
            return Ok(text.into());
        }
        match serde_json::from_str(text) {
            Err(error) if text.trim_start().starts_with(['{', '[']) => {
                Err(t!("this is not JSON: {0}", error))
            }
            parsed => Ok(parsed.unwrap_or_else(|_| text.into())),
        }
    }

    /// Puts its value into the whole.
    pub fn write(&self, whole: &mut Value, value: Value) -> Result<(), String> {
        match (&*self.path[0], value.as_map()) {
            (WHOLE, _) if whole.is_null() => *whole = value,
            (WHOLE, Some(fields)) => fields
                .iter()
                .for_each(|(name, field)| put(whole, std::slice::from_ref(name), field.clone())),
            (WHOLE, None) => return Err(t!("beside other fields, this must be an object").into()),
            _ => put(whole, &self.path, value),
        }
        Ok(())
    }
}

fn put(target: &mut Value, path: &[Text], value: Value) {
    let [name, rest @ ..] = path else {
        return *target = value;
    };
    let mut fields = target.as_map().cloned().unwrap_or_default();
    put(fields.entry(name.clone()).or_default(), rest, value);
    *target = fields.into();
}
