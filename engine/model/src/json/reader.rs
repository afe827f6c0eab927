//! From JSON values to Rust values. Reading never stops: a bad value is reported, and a blank one stands in.

use indexmap::IndexMap;

use super::{Document, TokenId};
use crate::definition::Payload;
use crate::diagnostic::{Quoted, Report, alternatives, likely};
use crate::{Diagnostic, Severity};

pub trait Read {
    /// Without a token, which is so where a problem has been reported already, the result is blank.
    fn read(reader: &mut Reader, token: Option<TokenId>) -> Self;
}

pub struct Reader<'d> {
    pub(super) document: &'d Document<'d>,
    pub(super) report: Report,
    /// The token of each diagnostic.
    places: Vec<TokenId>,
    /// The id of the nearest activity or handler.
    pub(super) element: Option<TokenId>,
    pub(super) nesting: usize,
    pub(super) activities: usize,
    /// The properties that were asked for, of all the objects that are being read.
    pub(super) asked: Vec<super::object::Asked>,
}

impl<'d> Reader<'d> {
    pub(super) fn new(document: &'d Document<'d>) -> Self {
        Self {
            document,
            report: Report::default(),
            places: Vec::new(),
            element: None,
            nesting: 0,
            activities: 0,
            asked: Vec::new(),
        }
    }

    pub(super) fn finish(self) -> (Vec<Diagnostic>, Vec<TokenId>) {
        (self.report.finish(), self.places)
    }

    pub(super) fn error(
        &mut self,
        token: TokenId,
        code: &'static str,
        message: String,
    ) -> &mut Diagnostic {
        if !self.report.is_full(Severity::Error) {
            self.places.push(token);
        }
        let (document, element) = (self.document, self.element);
        let place = |diagnostic: &mut Diagnostic| {
            let base = element.map_or(0, |id| document.pointer(id).len() - "/id".len());
            diagnostic.element = element.map(|id| document.key(id).into());
            diagnostic.point(document.pointer(token), base);
        };
        self.report
            .add(Diagnostic::new(Severity::Error, code, message), &place)
    }

    pub(super) fn mismatch(&mut self, token: TokenId, expected: &str) {
        let raw = self.document.raw(token);
        let found = match raw {
            "{" => "an object".to_owned(),
            "[" => "a list".to_owned(),
            _ => Quoted(raw).to_string(),
        };
        let is_literal = !raw.starts_with(['{', '[', '"', 'n']);
        let advice = match expected {
            STRING if is_literal => format!("Put it in quotes: \"{raw}\"."),
            LIST if raw != "null" => "Put it in square brackets.".to_owned(),
            _ => format!("Write {expected} here."),
        };
        self.error(
            token,
            "wrong-type",
            format!("expected {expected}, found {found}"),
        )
        .suggest(&advice);
    }

    /// The token, if it opens with `bracket`.
    pub(super) fn container(&mut self, token: Option<TokenId>, bracket: &str) -> Option<TokenId> {
        let token = token?;
        if self.document.raw(token) != bracket {
            self.mismatch(token, if bracket == "[" { LIST } else { "an object" });
            return None;
        }
        Some(token)
    }

    fn items(&mut self, token: Option<TokenId>) -> Vec<TokenId> {
        let list = self.container(token, "[");
        list.map_or_else(Vec::new, |list| self.document.members(list).collect())
    }

    fn string(&mut self, token: Option<TokenId>) -> Option<String> {
        let token = token?;
        let text = self.document.string(token);
        match text {
            None if self.document.raw(token).starts_with('"') => {
                let message = "invalid JSON: a `\\u` escape is half of a surrogate pair";
                self.error(token, "json-syntax", message.to_owned())
                    .suggest("Write the character itself.");
            }
            None => self.mismatch(token, STRING),
            Some(_) => {}
        }
        text.map(Into::into)
    }

    fn number(&mut self, token: Option<TokenId>, expected: &str, fits: fn(f64) -> bool) -> f64 {
        let Some(token) = token else { return 0.0 };
        let number = serde_json::from_str(self.document.raw(token)).ok();
        number.filter(|&number| fits(number)).unwrap_or_else(|| {
            self.mismatch(token, expected);
            0.0
        })
    }

    /// Which of `names` the token is, or was most likely meant to be. `noun` says what they name.
    pub fn word(&mut self, token: Option<TokenId>, noun: &str, names: &[&str]) -> Option<usize> {
        if let Some(token) = token.filter(|&token| !self.document.raw(token).starts_with('"')) {
            self.mismatch(token, &alternatives(names));
            return None;
        }
        let word = self.string(token)?;
        let mut meant = word.as_str();
        if !names.contains(&meant) {
            let guess = synonym(&word)
                .filter(|name| names.contains(name))
                .or_else(|| likely(&word, &mut names.iter().copied()));
            let code = if noun == "kind" {
                "unknown-kind"
            } else {
                "unknown-value"
            };
            self.error(
                token?,
                code,
                format!("the {noun} {} is unknown", Quoted(&word)),
            )
            .offer(guess, &format!("Use {}.", alternatives(names)));
            meant = guess?;
        }
        names.iter().position(|name| *name == meant)
    }

    pub(super) fn duplicate(&mut self, key: TokenId) {
        let message = format!("{} is given twice", Quoted(&self.document.key(key)));
        self.error(key, "duplicate-property", message)
            .suggest("Remove one of them.");
    }
}

/// Our word for a kind or a type that other tools name differently.
fn synonym(word: &str) -> Option<&'static str> {
    Some(match word {
        "parallel" => "flow",
        "if" | "choice" => "switch",
        "loop" => "while",
        "userTask" => "task",
        "serviceTask" | "service" | "job" => "invoke",
        "timer" | "sleep" | "delay" => "wait",
        "int" | "long" => "integer",
        "float" | "double" | "decimal" => "number",
        "bool" => "boolean",
        "text" => "string",
        "array" => "list",
        "map" | "json" => "object",
        _ => return None,
    })
}

const STRING: &str = "a string";
const LIST: &str = "a list";

impl Read for String {
    fn read(reader: &mut Reader, token: Option<TokenId>) -> Self {
        reader.string(token).unwrap_or_default()
    }
}

impl Read for bool {
    fn read(reader: &mut Reader, token: Option<TokenId>) -> Self {
        let Some(token) = token else { return false };
        let raw = reader.document.raw(token);
        if !matches!(raw, "true" | "false") {
            reader.mismatch(token, "`true` or `false`");
        }
        raw == "true"
    }
}

impl Read for f64 {
    fn read(reader: &mut Reader, token: Option<TokenId>) -> Self {
        reader.number(token, "a number", f64::is_finite)
    }
}

impl Read for u32 {
    fn read(reader: &mut Reader, token: Option<TokenId>) -> Self {
        let is_whole = |number| f64::from(number as u32) == number;
        reader.number(token, "a whole number from 0 to 4294967295", is_whole) as u32
    }
}

impl<T: Read> Read for Option<T> {
    fn read(reader: &mut Reader, token: Option<TokenId>) -> Self {
        let token = token.filter(|&token| reader.document.raw(token) != "null")?;
        Some(T::read(reader, Some(token)))
    }
}

impl<T: Read> Read for Vec<T> {
    fn read(reader: &mut Reader, token: Option<TokenId>) -> Self {
        let mut list = Vec::new();
        for item in reader.items(token) {
            let value = T::read(reader, Some(item));
            // After an error the tree is thrown away, so millions of blanks need not pile up in it.
            if !reader.report.has_errors() {
                list.push(value);
            } else if reader.report.is_cut_short() {
                break;
            }
        }
        list
    }
}

impl Read for Payload {
    fn read(reader: &mut Reader, token: Option<TokenId>) -> Self {
        match token.is_some_and(|token| reader.document.raw(token) == "{") {
            true => Self::Fields(IndexMap::read(reader, token)),
            false => Self::Value(String::read(reader, token)),
        }
    }
}

impl Read for IndexMap<String, String> {
    fn read(reader: &mut Reader, token: Option<TokenId>) -> Self {
        let document = reader.document;
        let mut fields = IndexMap::new();
        let Some(object) = reader.container(token, "{") else {
            return fields;
        };
        for key in document.members(object) {
            let name = String::read(reader, Some(key));
            if fields
                .insert(name, String::read(reader, Some(key + 1)))
                .is_some()
            {
                reader.duplicate(key);
            }
        }
        fields
    }
}
