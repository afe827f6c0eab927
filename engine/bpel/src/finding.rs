//! What is wrong with a process, and where.

use std::fmt;

use tabane_model::{Diagnostic, Position, Severity};
use tabane_wsdl::{Flaw, Place, Problem};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// A process with warnings deploys, and may fault when it gets there.
    pub severity: Severity,
    /// The standard's number, such as `SA00023`, or a name from `docs/bpel-rules.md`.
    pub rule: &'static str,
    pub message: String,
    pub place: Place,
}

impl Finding {
    pub fn error(place: Place, rule: &'static str, message: String) -> Self {
        Self {
            severity: Severity::Error,
            rule,
            message,
            place,
        }
    }

    pub fn warning(place: Place, rule: &'static str, message: String) -> Self {
        let severity = Severity::Warning;
        Self {
            severity,
            ..Self::error(place, rule, message)
        }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// All but the name of the file.
    pub fn diagnostic(&self) -> Diagnostic {
        let tabane_xml::Position { line, column } = self.place.position;
        let mut diagnostic = Diagnostic::new(self.severity, self.rule, self.message.clone());
        diagnostic.position = Some(Position { line, column });
        diagnostic
    }
}

impl From<Problem> for Finding {
    fn from(problem: Problem) -> Self {
        let rule = match problem.flaw {
            Flaw::Missing => "missing-file",
            Flaw::Unreadable => "xml",
            Flaw::Malformed => "wsdl",
            Flaw::Conflict => "SA00014",
            Flaw::PropertyType => "SA00019",
            Flaw::AliasTarget => "SA00020",
            Flaw::RepeatedAlias => "SA00022",
        };
        Self::error(problem.place, rule, problem.message)
    }
}

/// `order.bpel:3:14: error[SA00023]: message`
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.place.file, self.diagnostic())
    }
}

impl std::error::Error for Finding {}
