//! What can go wrong.

use std::fmt;
use std::ops::Range;

/// Why a document could not be read, or an evaluation failed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub message: String,
    code: Option<&'static str>,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            code: None,
        }
    }

    /// An error of the host's own, which comes out of the evaluation unchanged.
    pub fn raised(code: &'static str, message: impl Into<String>) -> Self {
        Self {
            code: Some(code),
            ..Self::new(message)
        }
    }

    /// The code that the host raised it with.
    pub fn code(&self) -> Option<&'static str> {
        self.code
    }
}

impl From<tabane_xml::Error> for Error {
    fn from(error: tabane_xml::Error) -> Self {
        Self::new(match error.position {
            Some(at) => format!("line {}, column {}: {}", at.line, at.column, error.message),
            None => error.message,
        })
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Why a text is not an XPath expression.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub message: String,
    /// In bytes of the source.
    pub span: Range<usize>,
}

impl SyntaxError {
    pub(crate) fn new(message: impl Into<String>, span: Range<usize>) -> Self {
        let message = message.into();
        Self { message, span }
    }
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for SyntaxError {}
