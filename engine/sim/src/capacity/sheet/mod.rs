//! A load as one table of phrases, for an editor. It may have mistakes, which a simulation then reports.

mod phrase;
mod rows;

use std::sync::Arc;

use tabane_expr::{Map, Value};
use tabane_model::definition::ValueType;
use tabane_model::{Diagnostic, JsonFile, Program};

pub use phrase::Format;
pub(super) use phrase::object;
pub use rows::Row;

use super::load::pointer_to;
use super::{keys_of, read_json, survey, value_at};

/// The sections whose entries may be written as just one of their properties.
const SHORTHANDS: [(&str, &str, &str); 2] = [
    ("/pools", "size", "calendar"),
    ("/durations", "setUp", "perMember"),
];

/// A load, with every shorthand written out, so that each value has one pointer.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sheet {
    load: Value,
}

/// Whether `inner` points at what `outer` does, or into it.
pub fn is_within(inner: &str, outer: &str) -> bool {
    inner
        .strip_prefix(outer)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Writes or removes a value. An object that is left empty goes too.
fn write(parent: &mut Value, keys: &[String], value: Option<Value>) {
    let Some((key, rest)) = keys.split_first() else {
        *parent = value.unwrap_or_default();
        return;
    };
    if parent.as_map().is_none() {
        *parent = Map::default().into();
    }
    if let Value::Map(properties) = parent {
        let properties = Arc::make_mut(properties);
        let child = properties.entry(key.as_str().into()).or_default();
        write(child, rest, value);
        if child.is_null() || (!rest.is_empty() && child.as_map().is_some_and(Map::is_empty)) {
            properties.shift_remove(key.as_str());
        }
    }
}

impl Sheet {
    pub fn open(load_file: &[u8]) -> Result<Self, Vec<Diagnostic>> {
        let mut sheet = Self {
            load: read_json(load_file)?.value,
        };
        for (section, main, other) in SHORTHANDS {
            for name in sheet.names(section) {
                sheet.spell_out(&pointer_to(section, &name), main, |entry| {
                    entry.get(main).or(entry.get(other)).is_none()
                });
            }
        }
        sheet.spell_out("/arrivals", "constant", |entry| entry.as_map().is_none());
        sheet.spell_out("/dataFile", "path", |entry| entry.as_map().is_none());
        Ok(sheet)
    }

    fn spell_out(&mut self, pointer: &str, main: &str, is_short: impl Fn(&Value) -> bool) {
        if let Some(entry) = self.get(pointer).filter(|entry| is_short(entry)) {
            self.put(pointer, Some(object([(main, entry.clone())])));
        }
    }

    /// A load for a process of which nothing is known. All of it is marked as guessed.
    pub fn guess(program: &Program) -> Self {
        let mut sheet = Self {
            load: object([("cases", Value::Int(5000))]),
        };
        sheet.put(
            "/calendars/office/hours",
            Some(vec!["Mon-Fri 09:00-17:00".into()].into()),
        );
        sheet.put("/arrivals/calendar", Some("office".into()));
        let mut guesses = Vec::new();
        for row in sheet.rows(program) {
            let is_task = row
                .activity
                .as_ref()
                .and_then(|id| program.find(id))
                .is_some_and(|node| survey::is_task(&program[node]));
            let entry = row
                .pointer
                .rsplit_once('/')
                .map_or("", |(parent, _)| parent);
            let (phrase, guessed) = match (row.section, row.format) {
                (_, Format::Arrivals) => ("40 a day", &*row.pointer),
                ("People", Format::Whole) => ("2", entry),
                ("Work", Format::Times) if is_task => ("10 min ± 5 min", entry),
                ("Work", Format::Times) => ("1 s on average", entry),
                ("Messages", Format::Times) => ("1 d on average", entry),
                (_, Format::Values(ValueType::Boolean)) => ("90%", &*row.pointer),
                _ => continue,
            };
            sheet.set(&row, phrase);
            if row.section == "People" {
                sheet.put(&format!("{entry}/calendar"), Some("office".into()));
            }
            guesses.push(Value::from(guessed));
        }
        guesses.dedup();
        sheet.put("/guesses", Some(guesses.into()));
        sheet
    }

    /// The JSON that pointers refer to.
    pub fn to_json(&self) -> String {
        self.load.to_string()
    }

    /// A load file, with the shorthands back in place.
    pub fn to_file(&self) -> String {
        let mut short = self.clone();
        for (section, main, _) in SHORTHANDS {
            for pointer in self
                .names(section)
                .iter()
                .map(|name| pointer_to(section, name))
            {
                let is_pointed_into = self
                    .guesses()
                    .any(|guess| guess != pointer && is_within(guess, &pointer));
                if self.names(&pointer) == [main.into()] && !is_pointed_into {
                    short.put(&pointer, self.get(&pointer_to(&pointer, main)).cloned());
                }
            }
        }
        JsonFile::lay_out(&short.to_json())
    }

    pub fn get(&self, pointer: &str) -> Option<&Value> {
        value_at(&self.load, pointer).filter(|value| !value.is_null())
    }

    /// Writes or removes a value, and forgets the guesses that then point at nothing.
    pub fn put(&mut self, pointer: &str, value: Option<Value>) {
        write(&mut self.load, &Vec::from_iter(keys_of(pointer)), value);
        self.keep_guesses(&|sheet, guess| sheet.get(guess).is_some());
    }

    /// Writes a value in place of a guess. It may be little better than one.
    pub(super) fn estimate(&mut self, pointer: &str, value: Option<Value>, is_guess: bool) {
        self.keep_guesses(&|_, guess| !is_within(pointer, guess));
        let guesses = self.guesses().chain(is_guess.then_some(pointer));
        let guesses: Vec<Value> = guesses.map(Value::from).collect();
        self.put(pointer, value);
        self.put("/guesses", Some(guesses.into()));
    }

    fn guesses(&self) -> impl Iterator<Item = &str> {
        let guesses = self.get("/guesses").and_then(Value::as_list);
        guesses.unwrap_or_default().iter().filter_map(Value::as_str)
    }

    fn keep_guesses(&mut self, keeps: &dyn Fn(&Self, &str) -> bool) {
        let kept: Vec<Value> = self
            .guesses()
            .filter(|guess| keeps(self, guess))
            .map(Value::from)
            .collect();
        write(
            &mut self.load,
            &["guesses".into()],
            (!kept.is_empty()).then(|| kept.into()),
        );
    }

    pub fn is_guess(&self, row: &Row) -> bool {
        row.format != Format::Calendar
            && self.get(&row.pointer).is_some()
            && self.guesses().any(|guess| is_within(&row.pointer, guess))
    }

    pub fn phrase(&self, row: &Row) -> String {
        let mut value = self.get(&row.pointer).cloned().unwrap_or_default();
        if row.format == Format::Arrivals {
            write(&mut value, &["calendar".into()], None);
        }
        let is_blank = value.is_null() || value.as_map().is_some_and(Map::is_empty);
        if is_blank {
            String::new()
        } else {
            row.format.say(&value)
        }
    }

    /// Takes what was typed, which is then no guess. Returns false if it is not understood.
    pub fn set(&mut self, row: &Row, phrase: &str) -> bool {
        let value = row
            .format
            .read(phrase)
            .filter(|_| !phrase.trim().is_empty());
        if value.is_none() && !phrase.trim().is_empty() {
            return false;
        }
        let calendar = self.get("/arrivals/calendar").cloned();
        match row.pointer.rsplit_once('/') {
            // Without these, the rest of their entry means nothing.
            Some((entry, "size" | "after" | "hours"))
                if value.is_none() && row.subject.is_some() && row.activity.is_none() =>
            {
                self.put(entry, None)
            }
            _ => self.put(&row.pointer, value),
        }
        if row.format == Format::Arrivals {
            self.spell_out("/arrivals", "constant", |entry| entry.as_map().is_none());
            self.put("/arrivals/calendar", calendar);
        }
        if row.format != Format::Calendar {
            self.keep_guesses(&|_, guess| !is_within(&row.pointer, guess));
        }
        true
    }

    pub fn data_file(&self) -> Option<&str> {
        self.get("/dataFile/path")?.as_str()
    }

    /// How many cases have their data in the load itself.
    pub fn samples(&self) -> usize {
        (self.get("/samples").and_then(Value::as_list)).map_or(0, <[_]>::len)
    }

    /// Adds office hours under a name that is free, and returns the pointer to them.
    pub fn add_calendar(&mut self) -> String {
        let taken = self.names("/calendars");
        let names = (1..).map(|number| {
            if number == 1 {
                "office".into()
            } else {
                format!("calendar{number}")
            }
        });
        let name = names
            .into_iter()
            .find(|name| !taken.contains(&name.as_str().into()))
            .unwrap_or_default();
        let pointer = format!("/calendars/{name}/hours");
        self.put(&pointer, Some(vec!["Mon-Fri 09:00-17:00".into()].into()));
        pointer
    }

    /// The variants that are worth a look, each with words for the change that it makes.
    pub fn variants(&self, program: &Program) -> Vec<(String, Value)> {
        let mut variants = Vec::new();
        if program.nodes.iter().any(|node| node.batch().is_some()) {
            let is_off = self.get("/batching") == Some(&Value::Bool(false));
            let name = if is_off {
                "Batching on"
            } else {
                "Batching off"
            };
            variants.push((
                name.into(),
                object([("name", name.into()), ("batching", is_off.into())]),
            ));
        }
        for (change, words) in [(1, "Add one to"), (-1, "Take one from")] {
            for name in self.names("/pools") {
                let size = self
                    .get(&format!("{}/size", pointer_to("/pools", &name)))
                    .and_then(Value::as_int);
                if let Some(size) = size
                    .map(|size| size.saturating_add(change))
                    .filter(|size| *size > 0)
                {
                    let title = format!("With {size} in {name}");
                    variants.push((
                        format!("{words} {name}"),
                        object([
                            ("name", title.into()),
                            ("pools", object([(&name, size.into())])),
                        ]),
                    ));
                }
            }
        }
        variants
    }
}
