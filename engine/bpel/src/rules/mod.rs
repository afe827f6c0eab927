//! Static analysis: all that can be said against a process without running it.
//!
//! Each rule keeps quiet about what another one reports, and none relies on another having passed.

mod copies;
mod expressions;
mod handlers;
mod links;
mod messages;
mod names;
mod order;
mod structure;

use std::collections::BTreeSet;

use tabane_model::limits::MAX_DIAGNOSTICS;
use tabane_wsdl::{Place, Services};
use tabane_xml::Element;

use crate::declarations::Declarations;
use crate::syntax::Bpel;
use crate::{Finding, Sources, Version};

/// The rules that BPEL4WS 1.1 does not have, although it has what they are about.
const ONLY_IN_VERSION_2: [&str; 6] = [
    "SA00067", "SA00078", "SA00079", "SA00082", "SA00092", "SA00093",
];

/// Every finding, errors first and then in the order of the files. A process without errors is well formed, and all
/// its names resolve.
pub fn check(sources: &Sources) -> Vec<Finding> {
    let declarations = Declarations::new(sources);
    let problems = sources.services.problems.iter().cloned().map(Finding::from);
    let mut checker = Checker {
        sources,
        services: &sources.services,
        declarations: &declarations,
        elements: &sources.process.root().walk().collect::<Vec<_>>(),
        stylesheets: BTreeSet::new(),
        findings: sources.findings.iter().cloned().chain(problems).collect(),
    };
    checker.structure();
    checker.names();
    checker.handlers();
    checker.messages();
    checker.copies();
    checker.expressions();
    let links = checker.links();
    checker.order(&links);

    let mut findings = checker.findings;
    if sources.version == Version::V1 {
        findings.retain(|it| !ONLY_IN_VERSION_2.contains(&it.rule));
    }
    findings.sort_by_cached_key(|it| {
        let Place { file, position } = it.place.clone();
        let place = (file != sources.path, file, position.line, position.column);
        (!it.is_error(), place, it.rule, it.message.clone())
    });
    findings.dedup();
    if findings.len() > MAX_DIAGNOSTICS {
        let message = format!(
            "{} more problems are not listed",
            findings.len() - MAX_DIAGNOSTICS
        );
        let place = findings[MAX_DIAGNOSTICS].place.clone();
        findings.truncate(MAX_DIAGNOSTICS);
        findings.push(Finding::warning(place, "too-many-problems", message));
    }
    findings
}

struct Checker<'a> {
    sources: &'a Sources<'a>,
    services: &'a Services,
    declarations: &'a Declarations<'a>,
    /// All of the process that is BPEL, in the order of the file.
    elements: &'a [Element<'a>],
    /// The paths of those that have been checked.
    stylesheets: BTreeSet<&'a str>,
    findings: Vec<Finding>,
}

impl<'a> Checker<'a> {
    fn all(&self, kinds: &'static [&str]) -> impl Iterator<Item = Element<'a>> + use<'a> {
        (self.elements.iter().copied()).filter(|it| kinds.contains(&it.kind()))
    }

    fn error(&mut self, at: Element, rule: &'static str, message: impl Into<String>) {
        self.error_at(&self.sources.place(at), rule, message);
    }

    fn error_at(&mut self, place: &Place, rule: &'static str, message: impl Into<String>) {
        (self.findings).push(Finding::error(place.clone(), rule, message.into()));
    }

    fn warn(&mut self, at: Element, rule: &'static str, message: impl Into<String>) {
        let place = self.sources.place(at);
        (self.findings).push(Finding::warning(place, rule, message.into()));
    }
}

fn line(element: Element) -> u32 {
    element.position().line
}

fn contains(outer: Element, inner: Element) -> bool {
    outer.span().contains(&inner.span().start)
}

/// Whether it is a fault, compensation or termination handler.
pub(crate) fn is_handler(element: Element) -> bool {
    matches!(
        element.kind(),
        "catch" | "catchAll" | "compensationHandler" | "terminationHandler"
    )
}

/// The process, scope or `invoke` that a handler belongs to.
fn owner_of(handler: Element) -> Option<Element> {
    handler.ancestors().find(|it| it.kind() != "faultHandlers")
}
