//! From a process that has passed its checks to a definition whose expressions are XPath.

mod activities;
mod copies;
mod expressions;
mod keys;
mod messaging;
mod names;
mod scopes;

use std::collections::BTreeSet;

use indexmap::IndexMap;
use tabane_model::definition::{Activity, Failure, Xml};
use tabane_model::limits::MAX_BYTES;
use tabane_model::{Definition, Diagnostic, Translated, Translation};
use tabane_wsdl::Files;
use tabane_xml::Element;

use crate::declarations::Declarations;
use crate::syntax::Bpel;
use crate::{Finding, Sources, check};
use activities::Links;
use expressions::namespaces_at;
use names::Names;

/// Whether a file's name is that of a BPEL process.
pub fn is_bpel_name(name: &str) -> bool {
    name.to_ascii_lowercase().ends_with(".bpel")
}

/// Checks and translates the process at a path among some files.
pub fn translate(path: &str, files: &Files) -> Translation {
    crate::install();
    let (findings, process) = match Sources::load(path, files) {
        Ok(sources) => {
            let mut findings = check(&sources);
            let is_sound = !findings.iter().any(Finding::is_error);
            let process = is_sound.then(|| Translator::new(&sources, &mut findings).process());
            (findings, process.flatten())
        }
        Err(finding) => (vec![finding], None),
    };
    let is_sound = !findings.iter().any(Finding::is_error);
    let located = findings.iter().map(|finding| Diagnostic {
        file: Some(finding.place.file.to_string()),
        ..finding.diagnostic()
    });
    Translation {
        processes: Vec::from_iter(process.filter(|_| is_sound)),
        diagnostics: located.collect(),
    }
}

struct Translator<'a, 'f> {
    sources: &'a Sources<'a>,
    declarations: Declarations<'a>,
    findings: &'f mut Vec<Finding>,
    names: Names<'a>,
    links: Links<'a>,
    unique_sets: BTreeSet<usize>,
    xml: Xml,
    /// Those that the process element declares. The definition gets the ones that it uses.
    prefixes: Vec<(String, String)>,
    /// Messages that some activity takes with no key to find it by.
    unaddressed: Vec<String>,
}

impl<'a, 'f> Translator<'a, 'f> {
    fn new(sources: &'a Sources<'a>, findings: &'f mut Vec<Finding>) -> Self {
        let declarations = Declarations::new(sources);
        let process = sources.process.root();
        let documents = sources.services.documents.iter();
        Self {
            sources,
            names: Names::new(process, &declarations),
            links: Links::new(process, &declarations),
            unique_sets: keys::unique_sets(process, &declarations),
            declarations,
            findings,
            xml: Xml {
                namespaces: IndexMap::new(),
                serves: IndexMap::new(),
                imports: sources.imports.iter().map(|&it| it.to_owned()).collect(),
                base: String::new(),
                files: (documents.map(|(path, it)| (path.to_string(), it.text().into()))).collect(),
            },
            prefixes: (namespaces_at(process)
                .into_iter()
                .filter(|(it, _)| !it.is_empty()))
            .collect(),
            unaddressed: Vec::new(),
        }
    }

    fn process(mut self) -> Option<Translated> {
        let process = self.sources.process.root();
        let mut definition = Definition::new(process.value("name")?, Activity::default());
        definition.note = note(process);
        definition.category = process.value("targetNamespace").map(str::to_owned);
        definition.expression_errors = Failure::Fault;
        definition.exclusive_receives = true;
        (definition.scope, definition.handlers) = (self.scope(process), self.handlers(process));
        definition.unaddressed_messages = std::mem::take(&mut self.unaddressed);
        definition.xml = Some(std::mem::take(&mut self.xml));

        let compiled = tabane_model::compile(&definition);
        for diagnostic in compiled.diagnostics {
            self.relay(diagnostic);
        }
        let source = definition.to_json();
        if source.len() > MAX_BYTES {
            let message = format!(
                "with its files it comes to more than {} MiB",
                MAX_BYTES >> 20
            );
            self.refuse(process, "too-large", message);
        }
        Some(Translated {
            program: compiled.program?,
            definition,
            source,
        })
    }

    /// The checks of a process have said in its own terms whatever the compiler would warn of.
    fn relay(&mut self, diagnostic: Diagnostic) {
        if diagnostic.is_error() {
            let element = diagnostic.element.and_then(|id| self.names.element(&id));
            let element = element.unwrap_or(self.sources.process.root());
            self.refuse(element, diagnostic.code, diagnostic.message);
        }
    }

    fn refuse(&mut self, element: Element, rule: &'static str, message: String) {
        let place = self.sources.place(element);
        self.findings.push(Finding::error(place, rule, message));
    }
}

fn note(element: Element) -> Option<String> {
    let notes = element.children().filter(|it| it.kind() == "documentation");
    let notes: Vec<_> = notes.map(|it| it.text().trim()).collect();
    Some(notes.join("\n\n")).filter(|it| !it.is_empty())
}

/// Whether the nearest element that has the attribute, this one included, says yes.
fn inherits(element: Element, attribute: &str) -> bool {
    let mut around = std::iter::once(element).chain(element.ancestors());
    around.find_map(|it| it.value(attribute)) == Some("yes")
}
