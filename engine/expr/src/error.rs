//! What can go wrong in reading and evaluating.

use std::error::Error;
use std::fmt;
use std::ops::Range;

/// A source that is not a valid expression. Its author has to correct it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub message: String,
    /// Byte offsets into the source.
    pub span: Range<usize>,
    /// Advice to show beside the message, such as "did you mean `upper`?".
    pub suggestion: Option<String>,
    /// If no function has this name and takes these arguments: where its name stands, with what it is called on.
    pub unknown_callee: Option<Range<usize>>,
}

impl SyntaxError {
    pub fn new(message: impl Into<String>, span: Range<usize>) -> Self {
        Self {
            message: message.into(),
            span,
            suggestion: None,
            unknown_callee: None,
        }
    }

    pub fn suggest(mut self, suggestion: impl Into<String>) -> Self {
        self.suggestion = Some(suggestion.into());
        self
    }
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        match &self.suggestion {
            Some(suggestion) => write!(f, "; {suggestion}"),
            None => Ok(()),
        }
    }
}

impl Error for SyntaxError {}

/// An expression or a conversion that failed on the values it was given.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EvalError(Box<Failure>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Failure {
    message: String,
    located: bool,
    fault: Option<&'static str>,
}

impl EvalError {
    #[cold]
    pub fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Failure {
            message: message.into(),
            located: false,
            fault: None,
        }))
    }

    /// An error that, where a process takes errors as faults, is the fault of this name.
    #[cold]
    pub fn named(fault: &'static str, message: impl Into<String>) -> Self {
        let mut error = Self::new(message);
        error.0.fault = Some(fault);
        error
    }

    pub fn fault(&self) -> Option<&'static str> {
        self.0.fault
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Names the part of the source that failed. The innermost part wins.
    #[cold]
    pub(crate) fn within(mut self, part: &str) -> Self {
        if !std::mem::replace(&mut self.0.located, true) {
            self.0.message = format!("{} in `{}`", self.0.message, excerpt(part));
        }
        self
    }

    /// Marks a message that already names its place.
    pub(crate) fn located(mut self) -> Self {
        self.0.located = true;
        self
    }
}

impl fmt::Display for EvalError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl Error for EvalError {}

impl From<TimeError> for EvalError {
    fn from(error: TimeError) -> Self {
        Self::new(error.0)
    }
}

/// A malformed date, duration or cycle, an unknown time zone, or a date out of range.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TimeError(pub(crate) String);

impl fmt::Display for TimeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Error for TimeError {}

/// The start of a user's text, short enough to quote in a message.
pub(crate) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
