//! Whether a file is valid BPMN: first what its XML Schema says, then the rules that the standard states in prose.
//!
//! Engines run many files that bend the standard, so each rule has a [`Force`].

mod activities;
mod collaborations;
mod data;
mod events;
mod flows;
mod graph;
mod links;
pub(crate) mod schema;
mod structure;

use std::collections::{HashMap, HashSet};
use std::fmt;

use foldhash::fast::RandomState;
use tabane_model::Quoted;
use tabane_xml::Element;

use crate::namespaces::ENGINES;
use crate::{Bpmn, File, Report};
use graph::Graph;

type Map<K, V> = HashMap<K, V, RandomState>;

/// Reports every problem of a file, in time that is linear in its size.
pub fn validate(file: &File, report: &mut Report) {
    let mut declared = file.root.attributes().filter(|it| it.declares_namespace());
    let mut checker = Checker {
        file,
        report,
        for_an_engine: declared.any(|it| ENGINES.contains(&it.value)),
        has_imports: file.root.child("import").is_some(),
        checked_definitions: HashSet::default(),
        signatures: Map::default(),
    };
    let elements = checker.structure();
    let graph = Graph::new(file, &elements);
    for element in elements {
        checker.collaboration_element(element, &graph);
        checker.data(element);
        if element.kind() == "process" {
            checker.container(element, &graph);
        }
    }
}

/// When breaking a rule is an error.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Force {
    Always,
    /// In an executable process. A mere drawing may be incomplete, so there nothing is said.
    ToRun,
    /// Unless the process is not executable, or the file was written for an engine that would take it.
    /// Then it is a warning.
    Standard,
    /// It is always a warning.
    Never,
}

struct Checker<'a, 'c> {
    file: &'c File<'a>,
    report: &'c mut Report,
    /// The root element declares the namespace of Flowable, Activiti or Camunda.
    for_an_engine: bool,
    has_imports: bool,
    /// Events may share a definition, whose content is checked once.
    checked_definitions: HashSet<usize, RandomState>,
    signatures: Map<usize, std::rc::Rc<data::Signature<'a>>>,
}

impl<'a> Checker<'a, '_> {
    /// Reports a problem as a sentence whose subject is the element.
    fn problem(&mut self, force: Force, at: Element, code: &'static str, says: &str, advice: &str) {
        let process = process_of(at);
        let is_drawing = process.is_some_and(|it| !is_executable(it));
        let is_error = match force {
            Force::ToRun if is_drawing => return,
            Force::Always | Force::ToRun => true,
            Force::Standard => !is_drawing && !self.for_an_engine,
            Force::Never => false,
        };
        let message = format!("{} {says}", Named(at));
        let may_be_drawing = process.is_some_and(|it| it.value("isExecutable").is_none());
        let advice =
            &match is_error && force != Force::Always && may_be_drawing && !self.for_an_engine {
                true => format!(
                    "{advice} If the process is only a drawing, set `isExecutable` to false."
                ),
                false => advice.to_owned(),
            };
        match is_error {
            true => self.report.error(at, code, message, advice),
            false => self.report.warn(at, code, message, advice),
        }
    }

    /// Checks a process or a sub-process, and all inside it.
    fn container(&mut self, container: Element<'a>, graph: &Graph<'a>) {
        self.contents(container);
        self.links(container, graph);
        for child in container.children() {
            if child.kind() == "sequenceFlow" {
                self.sequence_flow(child, graph);
            } else if child.is_flow_node() {
                self.flows_of(child, graph);
            }
            if child.is_event() {
                self.event(child, graph);
            } else if child.is_activity() {
                self.activity(child, graph);
            }
            if child.is_sub_process() {
                self.container(child, graph);
            }
        }
    }
}

fn process_of(element: Element) -> Option<Element> {
    let mut around = [element].into_iter().chain(element.ancestors());
    around.find(|it| it.kind() == "process")
}

fn is_executable(process: Element) -> bool {
    process.flag("isExecutable") != Some(false)
}

fn is_set(element: Element, flag: &str) -> bool {
    element.flag(flag) == Some(true)
}

fn integer(element: Element, attribute: &str) -> Option<i64> {
    element.value(attribute)?.parse().ok()
}

fn has_text(element: &Element) -> bool {
    !element.text().trim().is_empty()
}

/// An element as messages name it.
struct Named<'a>(Element<'a>);

impl fmt::Display for Named<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // No name that BPMN knows is longer.
        match (self.0.kind(), self.0.id()) {
            (kind, _) if !(1..=40).contains(&kind.len()) => {
                write!(f, "the element {}", Quoted(self.0.qualified_name()))
            }
            (kind, "") => write!(f, "<{kind}>"),
            (kind, id) => write!(f, "<{kind}> {}", Quoted(id)),
        }
    }
}
