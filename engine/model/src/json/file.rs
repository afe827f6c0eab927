//! Files that go with a definition, read as forgivingly and located as exactly as it is.

use tabane_expr::Value;

use super::Document;
use crate::diagnostic::Quoted;
use crate::{Diagnostic, Severity};

/// A JSON file of any structure, in which no property is given twice.
pub struct JsonFile<'t> {
    document: Document<'t>,
    pub value: Value,
}

impl<'t> JsonFile<'t> {
    pub fn parse(bytes: &'t [u8]) -> Result<Self, Vec<Diagnostic>> {
        let document = Document::parse(bytes)?;
        let refuse = |code, message, pointer| {
            let mut diagnostics = vec![Diagnostic {
                pointer,
                ..Diagnostic::new(Severity::Error, code, message)
            }];
            document.locate(&mut diagnostics);
            diagnostics
        };
        let value = serde_json::from_str(document.text()).map_err(|error| {
            refuse(
                "json-syntax",
                format!("invalid JSON: {error}"),
                String::new(),
            )
        })?;
        if let Some(key) = document.repeated_key() {
            let message = format!("{} is given twice", Quoted(&document.key(key)));
            return Err(refuse("duplicate-property", message, document.pointer(key)));
        }
        Ok(Self { document, value })
    }

    /// Gives each diagnostic the position that its pointer leads to, and sorts them by it.
    pub fn locate(&self, mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
        self.document.locate(&mut diagnostics);
        diagnostics
    }
}
