//! A place in a load file. Reading goes on after a mistake, so that all of them are reported together.

use std::cell::RefCell;

use tabane_expr::{Period, Text, Value, closest};
use tabane_model::{Diagnostic, Quoted, Severity};

const MOST_PROBLEMS: usize = 100;
const MOST_NAMES_OFFERED: usize = 12;

pub type Problems = RefCell<Vec<Diagnostic>>;

#[derive(Clone)]
pub struct Entry<'a> {
    pub value: &'a Value,
    pub pointer: String,
    problems: &'a Problems,
}

/// The JSON pointer to a property.
pub fn pointer_to(parent: &str, key: &str) -> String {
    format!("{parent}/{}", key.replace('~', "~0").replace('/', "~1"))
}

pub fn problem(pointer: &str, code: &'static str, message: String, advice: &str) -> Diagnostic {
    Diagnostic {
        pointer: pointer.into(),
        field: (!pointer.is_empty()).then(|| pointer.into()),
        suggestion: (!advice.is_empty()).then(|| advice.into()),
        ..Diagnostic::new(Severity::Error, code, message)
    }
}

/// What to write in place of an unknown name.
pub fn advice(name: &str, known: &[&str]) -> String {
    if let Some(similar) = closest(name, known.iter().copied()) {
        return format!("Use {}?", Quoted(similar));
    }
    let some = known.iter().take(MOST_NAMES_OFFERED);
    let names: Vec<_> = some.map(|name| Quoted(name).to_string()).collect();
    match known.len() {
        0 => "There are none.".into(),
        1..=MOST_NAMES_OFFERED => format!("Choose from {}.", names.join(", ")),
        _ => format!("Choose from {}, and so on.", names.join(", ")),
    }
}

impl<'a> Entry<'a> {
    pub fn root(value: &'a Value, problems: &'a Problems) -> Self {
        Self {
            value,
            pointer: String::new(),
            problems,
        }
    }

    fn child(&self, key: &str, value: &'a Value) -> Self {
        Self {
            value,
            pointer: pointer_to(&self.pointer, key),
            problems: self.problems,
        }
    }

    pub fn report(&self, code: &'static str, message: String, advice: &str) {
        let mut problems = self.problems.borrow_mut();
        if problems.len() < MOST_PROBLEMS {
            problems.push(problem(&self.pointer, code, message, advice));
        }
    }

    pub fn invalid<T>(&self, message: &str, advice: &str) -> Option<T> {
        self.report("invalid-value", message.into(), advice);
        None
    }

    pub fn mismatch<T>(&self, expected: &str) -> Option<T> {
        let found = match self.value {
            Value::Map(_) => "an object".into(),
            Value::List(_) => "a list".into(),
            other => Quoted(&other.to_string()).to_string(),
        };
        self.invalid(&format!("expected {expected}, found {found}"), "")
    }

    /// The position of a name among those that are known. `noun` says what they name.
    pub fn known(&self, noun: &str, name: &str, known: &[&str]) -> Option<usize> {
        let position = known.iter().position(|other| *other == name);
        if position.is_none() {
            let message = format!("there is no {noun} {}", Quoted(name));
            self.report("unknown-name", message, &advice(name, known));
        }
        position
    }

    /// A property that is neither absent nor null.
    pub fn get(&self, key: &str) -> Option<Self> {
        let value = self.value.get(key).filter(|value| !value.is_null())?;
        Some(self.child(key, value))
    }

    pub fn need(&self, key: &str) -> Option<Self> {
        let entry = self.get(key);
        if entry.is_none() && self.is_object() {
            self.report("missing-property", format!("`{key}` is missing"), "");
        }
        entry
    }

    pub fn is_object(&self) -> bool {
        self.value.as_map().is_some()
    }

    pub fn properties(&self) -> Vec<(&'a Text, Self)> {
        let map = self.value.as_map().or_else(|| self.mismatch("an object"));
        let pairs = map.into_iter().flatten();
        pairs
            .map(|(key, value)| (key, self.child(key, value)))
            .collect()
    }

    /// The properties of a property, which may be absent.
    pub fn section(&self, key: &str) -> Vec<(&'a Text, Self)> {
        self.get(key)
            .map_or_else(Vec::new, |section| section.properties())
    }

    /// Expects an object with no other properties than these.
    pub fn allow(&self, names: &[&str]) {
        for (name, entry) in self.properties() {
            entry.known("property", name, names);
        }
    }

    pub fn items(&self) -> Vec<Self> {
        let list = self.value.as_list().or_else(|| self.mismatch("a list"));
        let items = list.unwrap_or_default().iter().enumerate();
        items
            .map(|(index, item)| self.child(&index.to_string(), item))
            .collect()
    }

    /// The items of a property, which may be absent.
    pub fn list(&self, key: &str) -> Vec<Self> {
        self.get(key).map_or_else(Vec::new, |list| list.items())
    }

    pub fn text(&self) -> Option<&'a Text> {
        match self.value {
            Value::Text(text) => Some(text),
            _ => self.mismatch("a string"),
        }
    }

    pub fn boolean(&self) -> Option<bool> {
        self.value
            .as_bool()
            .or_else(|| self.mismatch("`true` or `false`"))
    }

    pub fn number_that(&self, expected: &str, fits: &dyn Fn(f64) -> bool) -> Option<f64> {
        let number = match *self.value {
            Value::Int(number) => Some(number as f64),
            Value::Float(number) => Some(number),
            _ => None,
        };
        number
            .filter(|&number| fits(number))
            .or_else(|| self.mismatch(expected))
    }

    pub fn number(&self) -> Option<f64> {
        self.number_that("a number", &|number| number.abs() < 1e100)
    }

    pub fn whole(&self, least: u32, most: u32) -> Option<u32> {
        let fits = |number: f64| {
            f64::from(number as u32) == number && (least..=most).contains(&(number as u32))
        };
        let expected = format!("a whole number from {least} to {most}");
        Some(self.number_that(&expected, &fits)? as u32)
    }

    pub fn chance(&self) -> Option<f64> {
        self.number_that("a chance from 0 to 1", &|chance| {
            (0.0..=1.0).contains(&chance)
        })
    }

    /// A duration, in milliseconds.
    pub fn time(&self) -> Option<f64> {
        let period = self
            .value
            .as_str()
            .and_then(|text| Period::parse(text).ok());
        let millis = period.map(|period| period.approximate_millis() as f64);
        millis
            .filter(|millis| *millis >= 0.0)
            .or_else(|| self.mismatch("a duration such as `PT30S`, `PT5M` or `P2D`"))
    }
}
