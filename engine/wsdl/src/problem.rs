//! What is wrong with a file, and where.

use std::fmt;
use std::sync::Arc;

use tabane_xml::{Element, Position};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The path among the files.
    pub file: Arc<str>,
    pub position: Position,
}

impl Place {
    pub fn of(file: &Arc<str>, element: Element) -> Self {
        Self {
            file: file.clone(),
            position: element.position(),
        }
    }

    pub fn start_of(file: &str) -> Self {
        Self {
            file: file.into(),
            position: Position { line: 1, column: 1 },
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Position { line, column } = self.position;
        write!(f, "{}:{line}:{column}", self.file)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub flaw: Flaw,
    pub message: String,
    pub place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    /// A file is not among the files.
    Missing,
    /// A file is not XML that can be read.
    Unreadable,
    /// A definition lacks something, or has a value that makes no sense.
    Malformed,
    /// A name is defined twice.
    Conflict,
    /// A property has neither a type nor an element, or both.
    PropertyType,
    /// An alias is not for exactly one of a message's part, a type and an element.
    AliasTarget,
    /// A property has two aliases for one type.
    RepeatedAlias,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.place, self.message)
    }
}

impl std::error::Error for Problem {}
