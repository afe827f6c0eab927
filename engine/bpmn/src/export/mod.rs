//! From a definition to a BPMN file.

mod canvas;
mod control;
mod data;
mod events;
mod expressions;
mod graphs;
mod instances;
mod parallel;
mod process;
mod scopes;
mod tag;
mod work;

use std::collections::{HashMap, HashSet};
use std::fmt;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use serde::Serialize;
use tabane_model::definition::{Activity, JoinFailure, Kind};
use tabane_model::{Definition, Quoted};
use tabane_xml::Document;

use crate::namespaces::{FLOWABLE, MODEL, TABANE};
use crate::search::{as_scope, collect_ids, contains};
use crate::{Dialect, lay_out, read};
use canvas::{Canvas, Lead};
use parallel::{LinkEnds, Linked};
use tag::{Tag, is_forbidden};

type Table<K, V> = HashMap<K, V, RandomState>;
type Set<T> = HashSet<T, RandomState>;

#[derive(Debug)]
pub struct Exported {
    pub xml: String,
    /// If there are none, the file does the same work with the same variables.
    pub omissions: Vec<Omission>,
}

/// A part of a definition that has no BPMN form.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Omission {
    /// The id of an activity, a handler, a link or the process.
    pub element: String,
    /// Its property, unless all of it is meant.
    pub property: Option<String>,
    /// What the file does instead.
    pub message: String,
}

impl fmt::Display for Omission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(property) = &self.property {
            write!(f, "`{property}` of ")?;
        }
        write!(f, "{}: {}", Quoted(&self.element), self.message)
    }
}

/// What an activity has from those around it.
#[derive(Clone, Copy, Default)]
struct Context<'d> {
    /// The nearest scope, and the nearest one whose fault or compensation handler this is in.
    scope: &'d str,
    handled: Option<&'d str>,
    /// The nearest `forEach`, and the nearest scope that has nothing but one, with the id of that.
    each: &'d str,
    around_each: (&'d str, &'d str),
    /// The fault that the nearest fault handler names.
    caught: Option<&'d str>,
    join_failure: JoinFailure,
    can_be_canceled: bool,
}

struct Exporter<'d> {
    definition: &'d Definition,
    canvas: Canvas<'d>,
    context: Context<'d>,
    /// The definition's ids, which nothing else may take.
    reserved: Set<&'d str>,
    given: Set<String>,
    counts: Table<String, u32>,
    declared: IndexMap<(&'static str, String), Tag, RandomState>,
    /// The first step, if the start events stand for it.
    opening: Option<&'d String>,
    /// The element that has the handlers of each activity.
    hosts: Table<&'d str, String>,
    /// Where each node of the process's own graph is entered.
    entries: Table<&'d str, String>,
    /// What edges leave, and for a handler, the end of its path once that is drawn.
    routed: Table<&'d str, Lead>,
    linked: Table<&'d str, Linked<'d>>,
    link_ends: Table<&'d str, LinkEnds>,
    /// Whether a compensation handler has work for a person.
    people_undo: bool,
    omissions: Vec<Omission>,
    /// What is lost unless the file is of a certain dialect.
    wishes: Vec<(Dialect, Omission)>,
}

/// Writes a valid definition as BPMN with a diagram.
pub fn export(definition: &Definition) -> Exported {
    let root = as_scope(definition);
    let mut exporter = Exporter::new(definition, &root);
    let mut process = exporter.process(&root);
    exporter.name_undone_activities(&mut process, &mut Vec::new());
    let mut xml = exporter.file(process);
    if xml.contains(is_forbidden) {
        xml = xml.replace(is_forbidden, "\u{fffd}");
        exporter.omit(
            &root.id,
            "",
            "control characters, which XML cannot hold, are replaced",
        );
    }
    // Combinations that BPMN forbids are left to the reader to find.
    for diagnostic in read(xml.as_bytes()).translation.diagnostics {
        let element = diagnostic.element.as_ref().unwrap_or(&root.id);
        exporter.omit_if(
            diagnostic.is_error(),
            element,
            "",
            &format!("the file does not run: {}", diagnostic.message),
        );
    }
    let drawn = Document::from_text(xml.clone())
        .ok()
        .as_ref()
        .and_then(lay_out);
    exporter.omissions.dedup();
    Exported {
        xml: drawn.unwrap_or(xml),
        omissions: exporter.omissions,
    }
}

fn omission(element: &str, property: &str, message: &str) -> Omission {
    Omission {
        element: element.to_owned(),
        property: (!property.is_empty()).then(|| property.to_owned()),
        message: message.to_owned(),
    }
}

impl<'d> Exporter<'d> {
    fn new(definition: &'d Definition, root: &'d Activity) -> Self {
        let mut reserved = Vec::new();
        collect_ids(root, &mut reserved);
        let is_for_people = |it: &Activity| matches!(it.kind, Kind::Task(_) | Kind::Receive(_));
        let people_undo = |it: &Activity| {
            it.handlers
                .on_compensate
                .as_ref()
                .is_some_and(|it| contains(it, &is_for_people))
        };
        Self {
            definition,
            canvas: Canvas::default(),
            context: Context {
                scope: &root.id,
                ..Context::default()
            },
            reserved: reserved.into_iter().collect(),
            given: Set::default(),
            counts: Table::default(),
            declared: IndexMap::default(),
            opening: None,
            hosts: Table::default(),
            entries: Table::default(),
            routed: Table::default(),
            linked: Table::default(),
            link_ends: Table::default(),
            people_undo: contains(root, &people_undo),
            omissions: Vec::new(),
            wishes: Vec::new(),
        }
    }

    fn omit(&mut self, element: &str, property: &str, message: &str) {
        self.omissions.push(omission(element, property, message));
    }

    fn omit_if(&mut self, is_lost: bool, element: &str, property: &str, message: &str) {
        if is_lost {
            self.omit(element, property, message);
        }
    }

    fn want(&mut self, dialect: Dialect, element: &str, property: &str, otherwise: &str) {
        self.wishes
            .push((dialect, omission(element, property, otherwise)));
    }

    /// An event can name only an activity that lies beside it, or beside a sub-process around it.
    fn name_undone_activities(&mut self, container: &mut Tag, visible: &mut Vec<String>) {
        let outer = visible.len();
        let ids = container.children.iter().map(|it| it.get("id").to_owned());
        visible.extend(ids);
        for node in &mut container.children {
            let target = node.children.first().map_or("", |it| it.get("activityRef"));
            match self.hosts.get(target).filter(|host| visible.contains(host)) {
                Some(host) => node.children[0].set("activityRef", host),
                None if !target.is_empty() => {
                    self.omit(
                        node.get("id"),
                        "target",
                        "it undoes nothing, since its target is in another sub-process",
                    );
                    node.children.clear();
                }
                None if node.name == "subProcess" => self.name_undone_activities(node, visible),
                None => {}
            }
        }
        visible.truncate(outer);
    }

    /// Where Flowable's namespace is declared decides the dialect, and the one that loses less is chosen.
    fn file(&mut self, process: Tag) -> String {
        let wishes = std::mem::take(&mut self.wishes).into_iter();
        let (standard, flowable): (Vec<_>, Vec<_>) =
            wishes.partition(|it| it.0 == Dialect::Standard);
        let is_standard = standard.len() > flowable.len();
        let lost = if is_standard { flowable } else { standard };
        self.omissions.extend(lost.into_iter().map(|it| it.1));

        let mut root = Tag::new("definitions")
            .with("xmlns", MODEL)
            .with("xmlns:xsi", "http://www.w3.org/2001/XMLSchema-instance")
            .maybe("xmlns:flowable", (!is_standard).then_some(FLOWABLE))
            .with("xmlns:tabane", TABANE)
            .with("id", self.fresh("definitions", ""))
            .with(
                "targetNamespace",
                self.definition.category.as_deref().unwrap_or(TABANE),
            );
        let parts = std::mem::take(&mut self.declared)
            .into_values()
            .chain([process]);
        root.children = parts
            .map(|it| it.maybe("xmlns:flowable", is_standard.then_some(FLOWABLE)))
            .collect();
        let mut xml = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n".to_owned();
        root.write(0, &mut xml);
        xml
    }
}
