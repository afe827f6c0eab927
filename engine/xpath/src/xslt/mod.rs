//! XSLT 1.0, as stylesheets that map one message to another use it.

mod compile;
mod decimal;
mod program;
mod run;
mod space;

use std::fmt;

use tabane_xml::Position;

use crate::{Error, Node, Object, QName, Tree};
use program::{File, Program};

const XSLT: &str = "http://www.w3.org/1999/XSL/Transform";

/// A compiled stylesheet, with all that it includes and imports.
pub struct Stylesheet(Program);

/// Why a stylesheet is refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub message: String,
    /// The file, as it was asked for. It is empty for the stylesheet itself.
    pub href: String,
    pub line: u32,
    pub column: u32,
    /// Whether another processor might run it, so that it is not simply wrong.
    pub is_unsupported: bool,
}

#[derive(Clone, Debug)]
pub enum Output {
    Xml(Tree),
    /// The result of the method `text`, or one that has no element.
    Text(String),
}

impl Stylesheet {
    /// `read` gives the text of a file that is included, imported or named in `document()`. The address that it is
    /// asked for is relative to this stylesheet, whichever file names it.
    pub fn parse(text: &str, read: &dyn Fn(&str) -> Option<String>) -> Result<Self, Vec<Problem>> {
        compile::compile(text, read).map(Self)
    }

    /// The source is a document, or an element, which is taken as a document of its own. As XSLT has it, a parameter
    /// that the stylesheet does not declare has no effect.
    pub fn transform(&self, source: Node, parameters: &[(QName, Object)]) -> Result<Output, Error> {
        run::transform(&self.0, source, parameters)
    }
}

impl fmt::Debug for Stylesheet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stylesheet").finish_non_exhaustive()
    }
}

impl Problem {
    fn at(file: &File, offset: usize, message: String) -> Self {
        let Position { line, column } = Position::of(&file.text, offset);
        Self {
            message,
            href: file.href.clone(),
            line,
            column,
            is_unsupported: false,
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.href.is_empty() {
            write!(f, "{}, ", self.href)?;
        }
        write!(
            f,
            "line {}, column {}: {}",
            self.line, self.column, self.message
        )
    }
}
