//! Process definitions: the tree that people edit, and the flat [`Program`] that the kernel runs.
//!
//! This crate knows nothing of instances, storage or time.

mod compile;
pub mod definition;
mod diagnostic;
mod faults;
mod json;
pub mod limits;
pub mod program;
#[cfg(feature = "schema")]
mod schema;

pub use compile::digraph::Digraph;
pub use compile::{Compiled, XmlSupport, compile, parse_key};
pub use definition::Definition;
pub use diagnostic::{Diagnostic, Position, Quoted, Severity};
pub use faults::{STANDARD_FAULTS, is_standard_fault};
pub use json::{JsonFile, decode};
pub use program::Program;
#[cfg(feature = "schema")]
pub use schema::json_schema;

/// What a file of another format, such as BPMN, comes to.
#[derive(Debug, Default)]
pub struct Translation {
    /// Empty if one of the diagnostics is an error.
    pub processes: Vec<Translated>,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Debug)]
pub struct Translated {
    pub definition: Definition,
    /// The definition as a `*.tabane.json` file.
    pub source: String,
    pub program: Program,
}

/// Reads a `*.tabane.json` file. Only its structure is checked, so a draft with other errors still opens.
pub fn read(bytes: &[u8]) -> Result<Definition, Vec<Diagnostic>> {
    json::Document::parse(bytes)?.definition()
}

/// Reads and compiles a file. Every diagnostic has a position.
pub fn load(bytes: &[u8]) -> Compiled {
    let compiled = json::Document::parse(bytes).and_then(|document| {
        let mut compiled = compile(&document.definition()?);
        document.locate(&mut compiled.diagnostics);
        Ok(compiled)
    });
    compiled.unwrap_or_else(|diagnostics| Compiled {
        program: None,
        diagnostics,
    })
}
