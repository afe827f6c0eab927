//! From a BPMN process to a definition.
//!
//! Each flow node becomes the activity of the same id. Whatever else it needs, such as a loop around it or a
//! listener before it, gets that id followed by `/` and a role, and is hidden unless it can wait.

mod activities;
mod ad_hoc;
mod beans;
mod build;
mod calls;
mod compensation;
mod containers;
mod data;
mod events;
mod expressions;
mod flows;
mod handlers;
mod http;
mod leftovers;
mod listened_task;
mod listeners;
mod loops;
mod people;
mod services;
mod starts;
mod survey;
mod triggers;

use std::collections::{HashMap, HashSet};

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use serde::Serialize;
use tabane_model::definition::{Activity, Failure, HistoryLevel, Variable};
use tabane_model::limits::MAX_BYTES;
use tabane_model::{Definition, Diagnostic, Position, Quoted, Translated};
use tabane_xml::Element;

pub(crate) use self::build::read as read_variable;
pub(crate) use self::expressions::{as_template, has_parts};
pub use self::handlers::HANDLER_VARIABLES;
pub(crate) use self::loops::{FLOWABLE_COUNTS, STANDARD_COUNTS};
use self::survey::Survey;
use self::triggers::Messages;
use crate::file::{filled, is_true};
use crate::{Bpmn, Dialect, File, Report};

type Table<K, V> = HashMap<K, V, RandomState>;
type Set<T> = HashSet<T, RandomState>;

/// Work that the engine cannot do itself, and offers to workers.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Topic {
    pub topic: String,
    /// What the file asks for, such as "a Java class".
    pub stands_for: &'static str,
    pub element: String,
    pub position: Position,
}

pub(crate) struct Translator<'a, 'r> {
    file: &'r File<'a>,
    report: &'r mut Report,
    messages: Messages<'a>,
    pub topics: Vec<Topic>,
    process: Element<'a>,
    survey: Survey<'a>,
    /// The extension attributes that have been read, by element. An extension element has the empty name.
    used: Set<(usize, &'static str)>,
    /// How often each made-up id has been given out.
    ids: Table<String, u32>,
    /// The ids of each graph's edges, by which the compiler's diagnostics find their flows.
    edges: Table<String, Vec<String>>,
    /// Jobs that work out parts of the expressions that have just been read. They must run before those.
    prelude: Vec<Activity>,
    /// The variables for those jobs' results, which the nearest container or repetition declares.
    temporaries: Vec<Variable>,
    /// How many calls of beans the expression that is being read has had, with its arguments.
    calls_in_expression: usize,
    /// Variables that are not the process's own, but that all of it sees.
    set_apart: IndexMap<String, Variable, RandomState>,
}

impl<'a, 'r> Translator<'a, 'r> {
    pub fn new(file: &'r File<'a>, report: &'r mut Report) -> Self {
        Self {
            file,
            report,
            messages: Messages::of(file),
            topics: Vec::new(),
            process: file.root,
            survey: Survey::default(),
            used: Set::default(),
            ids: Table::default(),
            edges: Table::default(),
            prelude: Vec::new(),
            temporaries: Vec::new(),
            calls_in_expression: 0,
            set_apart: IndexMap::default(),
        }
    }

    pub fn process(&mut self, process: Element<'a>) -> Option<Translated> {
        (self.process, self.survey) = (process, Survey::of(self.file, process));
        self.set_apart.clear();
        let definition = self.definition(process);
        self.report_leftovers(process);
        if self.report.has_errors() {
            return None;
        }
        let compiled = tabane_model::compile(&definition);
        for diagnostic in compiled.diagnostics {
            self.relay(diagnostic);
        }
        let (program, source) = (compiled.program?, definition.to_json());
        if source.len() > MAX_BYTES {
            let message = format!("the process comes to more than {} MiB", MAX_BYTES >> 20);
            let advice = "Move a part to a process of its own, and call that.";
            self.report.error(process, "too-large", message, advice);
        }
        Some(Translated {
            definition,
            source,
            program,
        })
    }

    fn definition(&mut self, process: Element<'a>) -> Definition {
        let mut definition = Definition::new(process.id(), Activity::default());
        definition.name = process.value("name").map(str::to_owned);
        definition.note = documentation(process).map(str::to_owned);
        definition.category = self.file.root.value("targetNamespace").map(str::to_owned);
        definition.uncaught_faults = self.uncaught_faults(process);
        definition.history = self.history_level(process);
        definition.unaddressed_messages = self.messages.exchanged_with(process);
        (definition.starter_users, definition.starter_groups) = self.starters(process);

        let content = self.container(process);
        (definition.scope, definition.handlers) = (content.scope, content.handlers);
        definition.start_events = content.start_events;
        self.add_start_form(&mut definition);
        self.add_end_listeners(&mut definition);
        definition
    }

    fn uncaught_faults(&mut self, process: Element<'a>) -> Failure {
        match self.own_setting(process, "uncaughtFaults") {
            Some("fault") => return Failure::Fault,
            None | Some("incident") => {}
            Some(_) => self.refuse(process, "this `uncaughtFaults`", "Write fault or incident."),
        }
        Failure::Incident
    }

    fn history_level(&mut self, process: Element<'a>) -> HistoryLevel {
        let level = self.extensions(process, "historyLevel").pop();
        match level.map(|level| level.text().trim()) {
            Some("none") => HistoryLevel::None,
            Some("activity") => HistoryLevel::Activities,
            Some("task") => HistoryLevel::Tasks,
            Some("instance") => HistoryLevel::Instance,
            _ => HistoryLevel::Full,
        }
    }

    /// Reports a diagnostic of the compiler at the element that it comes from.
    fn relay(&mut self, mut diagnostic: Diagnostic) {
        let edge = || {
            let position = diagnostic
                .field
                .as_ref()?
                .strip_prefix("/edges/")?
                .split('/')
                .next()?;
            self.edges
                .get(diagnostic.element.as_ref()?)?
                .get(position.parse::<usize>().ok()?)
        };
        let id = edge().or(diagnostic.element.as_ref()).map_or("", |id| id);
        // A caller may set any variable, and what serves an element is unreachable only along with it.
        let is_noise = match diagnostic.code {
            "unset-variable" => true,
            "likely-mistake" => diagnostic.message.contains("inside quotes"),
            "unreachable" => id.contains('/') && !id.ends_with("/boundary"),
            _ => false,
        };
        if is_noise && !diagnostic.is_error() {
            return;
        }
        let element = id.split('/').next().and_then(|id| self.file.find(id));
        // Advice that names properties of our own format would mislead.
        let advice = diagnostic
            .suggestion
            .take()
            .filter(|_| diagnostic.code == "invalid-value");
        (diagnostic.field, diagnostic.span, diagnostic.replacement) = (None, None, None);
        diagnostic.pointer.clear();
        let advice = advice.as_deref().unwrap_or_default();
        self.report
            .add(element.unwrap_or(self.process), diagnostic, advice);
    }

    fn is_flowable(&self) -> bool {
        self.file.dialect == Dialect::Flowable
    }

    /// An attribute such as `flowable:assignee`, which then counts as heeded.
    fn setting(&mut self, element: Element<'a>, name: &'static str) -> Option<&'a str> {
        self.used.insert((element.index(), name));
        // Flowable's schema allows this one without a prefix.
        element
            .setting(name)
            .or(element.value(name).filter(|_| name == "skipExpression"))
    }

    /// The first that is given of several spellings of a setting.
    fn any_setting(&mut self, element: Element<'a>, names: &[&'static str]) -> Option<&'a str> {
        let values = names.iter().map(|name| self.setting(element, name));
        values.fold(None, Option::or)
    }

    fn is_set(&mut self, element: Element<'a>, name: &'static str) -> bool {
        self.setting(element, name).is_some_and(is_true)
    }

    /// The extension elements of a name, which then count as heeded.
    fn extensions(&mut self, element: Element<'a>, name: &'static str) -> Vec<Element<'a>> {
        let found: Vec<_> = element.extensions(name).collect();
        self.used.extend(found.iter().map(|it| (it.index(), "")));
        found
    }

    /// A new id for something that serves an element.
    fn id_for(&mut self, element: Element<'a>, role: &str) -> String {
        self.id_after(&element_id(element), role)
    }

    fn id_after(&mut self, id: &str, role: &str) -> String {
        self.unique([id, "/", role].concat())
    }

    fn unique(&mut self, id: String) -> String {
        match self
            .ids
            .entry(id.clone())
            .and_modify(|count| *count += 1)
            .or_insert(1)
        {
            1 => id,
            count => format!("{id}{count}"),
        }
    }

    fn refuse(&mut self, at: Element<'a>, what: &str, advice: &str) {
        self.report
            .error(at, "unsupported", format!("{what} cannot run here"), advice);
    }

    fn disregard(&mut self, at: Element<'a>, what: &str, advice: &str) {
        self.report
            .warn(at, "no-effect", format!("{what} has no effect"), advice);
    }

    fn lacks(&mut self, at: Element<'a>, what: &str) {
        let message = format!("{} has no {what}", Quoted(at.qualified_name()));
        self.report.error(at, "missing-property", message, "");
    }
}

/// An element's id, or for want of one, its kind and place.
fn element_id(element: Element) -> String {
    match element.id() {
        "" => format!("{}:{}", element.name(), element.index()),
        id => id.to_owned(),
    }
}

fn documentation(element: Element<'_>) -> Option<&str> {
    filled(element.all("documentation").last()?.text())
}
