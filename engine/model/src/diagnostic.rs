//! Problems in a definition, each with its place.

use std::fmt;
use std::ops::Range;

use serde::Serialize;

use crate::limits::{MAX_BYTES, MAX_DIAGNOSTICS};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum Severity {
    /// The definition cannot run.
    Error,
    /// The definition runs, but probably not as it was meant to.
    Warning,
}

/// A place in a file. Both numbers start at 1, and columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Diagnostic {
    pub severity: Severity,
    /// Stable, and listed in `docs/definitions.md`.
    pub code: &'static str,
    pub message: String,
    pub suggestion: Option<String>,
    /// The id of the nearest activity or handler. The process itself has none.
    pub element: Option<String>,
    /// A JSON pointer from that element, such as `/cases/0/when`.
    pub field: Option<String>,
    /// A JSON pointer from the root.
    pub pointer: String,
    /// The bytes at fault within an expression.
    pub span: Option<Range<usize>>,
    /// The field's whole text once repaired, where there is one obvious repair.
    pub replacement: Option<String>,
    /// Which file the position is in, where a definition is made of several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    pub position: Option<Position>,
}

impl Diagnostic {
    /// A diagnostic of the definition as a whole.
    pub fn new(severity: Severity, code: &'static str, message: String) -> Self {
        Self {
            severity,
            code,
            message,
            suggestion: None,
            element: None,
            field: None,
            pointer: String::new(),
            span: None,
            replacement: None,
            file: None,
            position: None,
        }
    }

    /// Ends a list from which some were left out.
    pub fn cut_short() -> Self {
        let message = "there are more problems than are listed".to_owned();
        let mut last = Self::new(Severity::Warning, "too-many-problems", message);
        last.suggest("Correct these to see the rest.");
        last
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub(crate) fn suggest(&mut self, suggestion: &str) -> &mut Self {
        self.suggestion = Some(suggestion.to_owned());
        self
    }

    /// Offers `name` in place of the field's whole text, or else gives the advice.
    pub(crate) fn offer(&mut self, name: Option<&str>, advice: &str) -> &mut Self {
        self.replacement = name.map(str::to_owned);
        match name {
            Some(name) => self.suggest(&format!("Use {}?", Quoted(name))),
            None => self.suggest(advice),
        }
    }

    /// Sets the pointer, of which the first `element_length` bytes lead to the element.
    pub(crate) fn point(&mut self, pointer: String, element_length: usize) {
        let field = &pointer[element_length..];
        self.field = (!field.is_empty()).then(|| field.to_owned());
        self.pointer = pointer;
    }
}

/// `3:14: error[code]: message`, then the place and the suggestion on lines of their own.
impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = &self.file {
            let gap = if self.position.is_some() { "" } else { " " };
            write!(f, "{}:{gap}", file.replace(char::is_control, "\u{fffd}"))?;
        }
        if let Some(Position { line, column }) = self.position {
            write!(f, "{line}:{column}: ")?;
        }
        let severity = if self.is_error() { "error" } else { "warning" };
        write!(f, "{severity}[{}]: {}", self.code, self.message)?;
        match (&self.element, &self.field) {
            (Some(id), Some(field)) => write!(f, "\n  in {} at {}", Quoted(id), Plain(field))?,
            (Some(id), None) => write!(f, "\n  in {}", Quoted(id))?,
            (None, Some(field)) => write!(f, "\n  at {}", Plain(field))?,
            (None, None) => {}
        }
        match &self.suggestion {
            Some(suggestion) => write!(f, "\n  help: {suggestion}"),
            None => Ok(()),
        }
    }
}

/// A user's text, cut short, and without the control characters that a terminal would obey.
struct Plain<'a>(&'a str);

impl fmt::Display for Plain<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut characters = self.0.chars();
        for character in characters.by_ref().take(80) {
            let shown = if character.is_control() {
                '�'
            } else {
                character
            };
            fmt::Write::write_char(f, shown)?;
        }
        characters.next().map_or(Ok(()), |_| f.write_str("…"))
    }
}

/// A user's text as a message quotes it.
pub struct Quoted<'a>(pub &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", Plain(self.0))
    }
}

/// The names in backticks, with "or" before the last.
pub(crate) fn alternatives(names: &[&str]) -> String {
    let mut text = String::new();
    for (index, name) in names.iter().enumerate() {
        let separator = match index {
            0 => "",
            _ if index + 1 == names.len() => " or ",
            _ => ", ",
        };
        text += &format!("{separator}{}", Quoted(name));
    }
    text
}

/// The candidate that `name` is most likely a slip for. Of a huge number, only the first are tried.
pub(crate) fn likely<'a>(
    name: &str,
    candidates: &mut dyn Iterator<Item = &'a str>,
) -> Option<&'a str> {
    tabane_expr::closest(name, candidates.take(2000))
}

pub(crate) fn push_key(pointer: &mut String, key: &str) {
    pointer.push('/');
    for character in key.chars() {
        match character {
            '~' => pointer.push_str("~0"),
            '/' => pointer.push_str("~1"),
            _ => pointer.push(character),
        }
    }
}

/// Gathers diagnostics, up to their limit.
#[derive(Default)]
pub(crate) struct Report {
    diagnostics: Vec<Diagnostic>,
    counts: [usize; 2],
    /// The length of their places, in which one huge id or key could be repeated many times.
    bytes: [usize; 2],
    /// Stands in for the diagnostics past the limit.
    discarded: Option<Diagnostic>,
}

impl Report {
    pub fn has_errors(&self) -> bool {
        self.counts[Severity::Error as usize] > 0
    }

    pub fn is_full(&self, severity: Severity) -> bool {
        self.counts[severity as usize] >= MAX_DIAGNOSTICS
            || self.bytes[severity as usize] > MAX_BYTES
    }

    pub fn is_cut_short(&self) -> bool {
        self.discarded.is_some()
    }

    /// Adds a diagnostic. Working out its place takes time, so `place` runs only if it is kept.
    pub fn add(
        &mut self,
        mut diagnostic: Diagnostic,
        place: &dyn Fn(&mut Diagnostic),
    ) -> &mut Diagnostic {
        if self.is_full(diagnostic.severity) {
            return self.discarded.insert(diagnostic);
        }
        self.counts[diagnostic.severity as usize] += 1;
        place(&mut diagnostic);
        self.bytes[diagnostic.severity as usize] +=
            diagnostic.pointer.len() + diagnostic.element.as_ref().map_or(0, String::len);
        self.diagnostics.push_mut(diagnostic)
    }

    pub fn finish(mut self) -> Vec<Diagnostic> {
        if self.is_cut_short() {
            self.diagnostics.push(Diagnostic::cut_short());
        }
        self.diagnostics
    }
}
