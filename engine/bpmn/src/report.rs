//! Problems, each at the element that has it.

use tabane_model::limits::MAX_DIAGNOSTICS;
use tabane_model::{Diagnostic, Position, Severity};
use tabane_xml::Element;

use crate::Bpmn;

pub(crate) fn position(place: tabane_xml::Position) -> Position {
    Position {
        line: place.line,
        column: place.column,
    }
}

#[derive(Default)]
pub struct Report {
    diagnostics: Vec<Diagnostic>,
    counts: [usize; 2],
}

impl Report {
    /// `advice` is a whole sentence, or empty.
    pub fn error(&mut self, at: Element, code: &'static str, message: String, advice: &str) {
        self.add(at, Diagnostic::new(Severity::Error, code, message), advice);
    }

    pub fn warn(&mut self, at: Element, code: &'static str, message: String, advice: &str) {
        self.add(
            at,
            Diagnostic::new(Severity::Warning, code, message),
            advice,
        );
    }

    pub(crate) fn add(&mut self, at: Element, mut diagnostic: Diagnostic, advice: &str) {
        let count = &mut self.counts[diagnostic.severity as usize];
        *count += 1;
        if *count > MAX_DIAGNOSTICS {
            return;
        }
        let mut around = [at].into_iter().chain(at.ancestors());
        let drawn = around.find(|it| it.is_flow_node() || it.kind() == "sequenceFlow");
        diagnostic.element = drawn.and_then(|it| it.value("id")).map(str::to_owned);
        diagnostic.position = Some(position(at.position()));
        diagnostic.suggestion = (!advice.is_empty()).then(|| advice.to_owned());
        self.diagnostics.push(diagnostic);
    }

    pub fn has_errors(&self) -> bool {
        self.counts[Severity::Error as usize] > 0
    }

    /// The diagnostics in the order of the file, each once.
    pub fn finish(mut self) -> Vec<Diagnostic> {
        self.diagnostics.sort_by_key(|it| it.position);
        self.diagnostics.dedup();
        if self.counts.iter().any(|&count| count > MAX_DIAGNOSTICS) {
            self.diagnostics.push(Diagnostic::cut_short());
        }
        self.diagnostics
    }
}
