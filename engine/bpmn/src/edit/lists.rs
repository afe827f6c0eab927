//! Flowable's extension elements that come in lists, such as the fields of a form.

use tabane_xml::{Element, Markup};

use super::properties::is_owner;
use super::step::{Step, engine, model};
use super::{Input, Outcome};
use crate::Bpmn;

#[derive(Debug, PartialEq, Eq)]
pub struct List {
    /// The name of each entry's element.
    pub name: &'static str,
    pub title: &'static str,
    /// What one entry is called.
    pub noun: &'static str,
    /// The label, the attribute and the input of each.
    pub columns: &'static [Column],
    /// As for a property.
    owners: &'static str,
    /// The attribute that a new entry has, and its value. None is a new id.
    first: (&'static str, Option<&'static str>),
}

pub type Column = (&'static str, &'static str, Input);

/// What is done to a list.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Append,
    Remove(usize),
    Set {
        entry: usize,
        attribute: &'static str,
        value: String,
    },
}

use Input::{Choice, Code, Flag, Text};

const TYPES: Input = Choice(&[
    ("", "Not given"),
    ("string", "Text"),
    ("long", "Whole number"),
    ("double", "Number"),
    ("boolean", "Yes or no"),
    ("date", "Date"),
    ("enum", "One of a list"),
]);
const MAPPING: &[Column] = &[
    ("From variable", "source", Code("")),
    ("Or from expression", "sourceExpression", Code("")),
    ("To variable", "target", Code("")),
];

const fn listener(events: &'static [(&'static str, &'static str)]) -> [Column; 4] {
    [
        ("Event", "event", Choice(events)),
        ("Expression", "expression", Code("")),
        ("Or class", "class", Code("")),
        ("Or delegate expression", "delegateExpression", Code("")),
    ]
}

#[rustfmt::skip]
static LISTS: [List; 6] = [
    List { name: "formProperty", title: "Form", noun: "Form field", owners: "userTask startEvent", first: ("id", None),
        columns: &[("Variable", "id", Code("")), ("Label", "name", Text), ("Type", "type", TYPES), ("Required", "required", Flag(false))] },
    List { name: "field", title: "Fields", noun: "Field", owners: "serviceTask sendTask", first: ("name", Some("field")),
        columns: &[("Name", "name", Code("requestUrl")), ("Text", "stringValue", Text), ("Or expression", "expression", Code(""))] },
    List { name: "in", title: "Inputs", noun: "Input", owners: "callActivity", first: ("target", Some("input")), columns: MAPPING },
    List { name: "out", title: "Outputs", noun: "Output", owners: "callActivity", first: ("target", Some("output")), columns: MAPPING },
    List { name: "taskListener", title: "Task listeners", noun: "Task listener", owners: "userTask", first: ("event", Some("create")),
        columns: &listener(&[("create", "Create"), ("assignment", "Assignment"), ("complete", "Complete"), ("delete", "Delete"), ("all", "All")]) },
    List { name: "executionListener", title: "Listeners", noun: "Listener", owners: "Activity Event Gateway sequenceFlow process", first: ("event", Some("start")),
        columns: &listener(&[("start", "Start"), ("end", "End"), ("take", "Take")]) },
];

/// The lists that an element may have.
pub fn lists(element: Element) -> Vec<&'static List> {
    LISTS
        .iter()
        .filter(|list| is_owner(list.owners, element.kind()))
        .collect()
}

/// A field's value may be written as a child instead.
fn as_child<'a>(entry: Element<'a>, attribute: &str) -> Option<Element<'a>> {
    entry
        .children()
        .find(|it| it.name() == attribute.trim_end_matches("Value"))
}

impl List {
    /// The value of each column in each entry. What the file does not say is empty.
    pub fn entries(&self, element: Element) -> Vec<Vec<String>> {
        let value = |entry: Element, attribute| {
            entry
                .attribute(attribute)
                .or(as_child(entry, attribute).map(Element::text))
                .unwrap_or_default()
                .to_owned()
        };
        let entries = element.extensions(self.name);
        entries
            .map(|entry| {
                self.columns
                    .iter()
                    .map(|column| value(entry, column.1))
                    .collect()
            })
            .collect()
    }
}

impl Step<'_> {
    pub fn change_list(&mut self, id: &str, list: &List, change: &Change) -> Outcome {
        let element = self.find(id)?;
        let entry = |index| {
            element
                .extensions(list.name)
                .nth(index)
                .ok_or("The list has no such entry.")
        };
        match change {
            Change::Append => {
                let value = list
                    .first
                    .1
                    .map_or_else(|| self.new_id("field"), str::to_owned);
                let holder = element.child("extensionElements");
                let new = Markup::new(engine(holder.unwrap_or(element)), list.name)
                    .with(list.first.0, &value);
                match holder {
                    Some(holder) => self.insert(holder, &new),
                    None => self.insert(element, &model("extensionElements").holding([new])),
                }
            }
            Change::Remove(index) => {
                let entry = entry(*index)?;
                let emptied = entry.parent().filter(|it| it.children().count() == 1);
                self.splices.remove(emptied.unwrap_or(entry));
            }
            Change::Set {
                entry: index,
                attribute,
                value,
            } => {
                let entry = entry(*index)?;
                match (
                    as_child(entry, attribute),
                    Some(value.as_str()).filter(|it| !it.is_empty()),
                ) {
                    (Some(child), Some(value)) => self.splices.set_text(child, value),
                    (Some(child), None) => self.splices.remove(child),
                    (None, value) => self.splices.set(entry, attribute, value),
                }
            }
        }
        Ok(id.into())
    }
}
