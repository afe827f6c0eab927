//! Holds each element against the schema: its children, attributes, id and references.

use tabane_model::Quoted;
use tabane_xml::Element;

use super::schema::{Content, Member, Need, SCHEMA, Type};
use super::{Checker, Force, Named, has_text, process_of};
use crate::file::filled;
use crate::{Bpmn, Dialect};

pub(super) const INVALID: &str = "invalid-bpmn";

impl<'a> Checker<'a, '_> {
    /// Returns the elements that stand where they may, in the order of the file.
    pub(super) fn structure(&mut self) -> Vec<Element<'a>> {
        let root = self.file.root;
        if root.attribute("targetNamespace").is_none() {
            let advice = "Add one, since other tools insist on it. Any URI will do.";
            self.problem(
                Force::Never,
                root,
                INVALID,
                "has no `targetNamespace`",
                advice,
            );
        }
        let mut elements = Vec::new();
        self.element(root, SCHEMA.named("definitions"), &mut elements);
        elements
    }

    fn element(&mut self, element: Element<'a>, entry: &Type, elements: &mut Vec<Element<'a>>) {
        self.unique_id(element);
        if entry.is("Opaque") {
            return;
        }
        elements.push(element);
        self.attributes(element, entry);
        if !entry.is("Text") && has_text(&element) {
            let says = format!("contains the text {}", Quoted(element.text().trim()));
            let advice = "Remove the text, or put it in <documentation>.";
            self.problem(Force::Always, element, INVALID, &says, advice);
        }
        let mut present = vec![false; entry.children.len()];
        for child in element.children() {
            let Some((place, child_entry)) = place_of(child, entry) else {
                self.stray(child, element);
                continue;
            };
            let member = entry.children[place];
            if std::mem::replace(&mut present[place], true) && !member.repeats {
                let says = format!("is a second {} in {}", words(member.name), Named(element));
                self.problem(Force::Always, child, INVALID, &says, "Keep only one.");
            }
            self.reference(element, member, child.text());
            self.element(child, child_entry, elements);
        }
        for (member, present) in entry.children.iter().zip(present) {
            if member.required && !present {
                let says = format!("has no <{}>", member.name);
                self.problem(Force::Always, element, INVALID, &says, "Add one.");
            }
        }
        self.choices(element, entry);
    }

    fn stray(&mut self, child: Element, parent: Element) {
        let advice = match child.kind() {
            "" if child.name() == "BPMNDiagram" && parent == self.file.root => return,
            "" => "Elements of other namespaces go in <extensionElements>.",
            _ => "Check its spelling, or move it to where BPMN allows it.",
        };
        let says = format!("is not allowed in {}", Named(parent));
        self.problem(Force::Always, child, INVALID, &says, advice);
    }

    /// The two places where the schema has children that exclude each other.
    fn choices(&mut self, element: Element, entry: &Type) {
        let has = |kind| element.child(kind).is_some();
        let times = || {
            ["timeDate", "timeDuration", "timeCycle"]
                .into_iter()
                .filter(|&it| has(it))
        };
        let (says, advice) = if entry.is("timerEventDefinition") && times().count() > 1 {
            (
                "has more than one of <timeDate>, <timeDuration> and <timeCycle>",
                "Keep only one.",
            )
        } else if !entry.is("resourceRole") {
            return;
        } else if has("resourceRef") && has("resourceAssignmentExpression") {
            (
                "has both a <resourceRef> and a <resourceAssignmentExpression>",
                "Keep only one.",
            )
        } else if has("resourceParameterBinding") && !has("resourceRef") {
            (
                "binds parameters but has no <resourceRef>",
                "Name the resource that has them.",
            )
        } else {
            return;
        };
        self.problem(Force::Always, element, INVALID, says, advice);
    }

    fn unique_id(&mut self, element: Element<'a>) {
        let first = element.value("id").and_then(|id| self.file.find(id));
        if let Some(first) = first.filter(|&first| first != element) {
            let says = format!("has the same id as {}, which comes earlier", Named(first));
            let advice = "Give each element an id of its own.";
            self.problem(Force::Always, element, "duplicate-id", &says, advice);
        }
    }

    fn attributes(&mut self, element: Element<'a>, entry: &Type) {
        let own = element.attributes();
        for attribute in own.filter(|it| it.namespace.is_empty() && !it.declares_namespace()) {
            let mut members = entry.attributes.iter();
            if let Some(&member) = members.find(|it| it.name == attribute.name) {
                self.reference(element, member, attribute.value);
                self.value(element, member, attribute.value);
                continue;
            }
            // Modelling tools leave attributes behind when they change an element's type.
            let (force, advice) = match SCHEMA.knows_attribute(attribute.name) {
                true => (Force::Never, "It has no effect here. Remove it."),
                false => (
                    Force::Always,
                    "Check its spelling, and whether it needs a prefix.",
                ),
            };
            let says = format!("cannot have the attribute {}", Quoted(attribute.name));
            self.problem(force, element, INVALID, &says, advice);
        }
        for member in entry.attributes.iter().filter(|it| it.required) {
            if element.attribute(member.name).is_none() {
                let says = format!("has no `{}`", member.name);
                self.problem(Force::Always, element, INVALID, &says, "Add the attribute.");
            }
        }
    }

    fn value(&mut self, element: Element, member: Member, value: &str) {
        let (Content::Typed(kind), Some(value)) = (member.content, filled(value)) else {
            return;
        };
        let (fits, advice) = match kind {
            "boolean" => (is_boolean(value), "true or false"),
            "integer" => (value.parse::<i64>().is_ok(), "a whole number"),
            "uri" => (is_uri(value), "a URI, with any % written as %25"),
            "id" => (
                is_id(value),
                "a letter or _, followed by letters, digits, _, - or full stops",
            ),
            _ => (kind.split('|').any(|it| it == value), kind),
        };
        if !fits {
            let says = format!("cannot have {} as its `{}`", Quoted(value), member.name);
            let advice = format!("Write {}.", advice.replace('|', " or "));
            self.problem(Force::Always, element, INVALID, &says, &advice);
        }
    }

    fn reference(&mut self, owner: Element<'a>, member: Member, value: &str) {
        let Content::Reference(need, kind) = member.content else {
            return;
        };
        let value = value.trim();
        let is_absent = value.is_empty() && !member.required && !member.repeats;
        let found = self.file.find(value);
        if is_absent || found.is_some_and(|it| is_a(it, kind)) {
            return;
        }
        let is_prefixed = value.contains(':');
        let force = match need {
            Need::Essential => Force::Always,
            // Flowable reads these as names of messages, errors or variables.
            _ if self.file.dialect == Dialect::Flowable => return,
            Need::Slight if is_prefixed => return,
            Need::Slight => Force::Never,
            _ if is_prefixed && self.has_imports && process_of(owner).is_none() => return,
            Need::Standard => Force::Standard,
        };
        let what = match found {
            Some(other) => Named(other).to_string(),
            None => "not in this file".to_owned(),
        };
        let (name, value) = (member.name, Quoted(value));
        let says = format!("has {value} as its `{name}`, which is {what}");
        let advice = match kind {
            "Base" => "Write the id of an element.".to_owned(),
            "Data" => "Write the id of a data object, property, input or output.".to_owned(),
            "FlowNode" => "Write the id of an activity, event or gateway.".to_owned(),
            "MessageEnd" => "Write the id of a participant, activity or event.".to_owned(),
            _ => format!("Write the id of the {} that is meant.", words(kind)),
        };
        self.problem(force, owner, "unknown-reference", &says, &advice);
    }
}

/// Which of its parent's members a child is, and its type there.
fn place_of(child: Element, parent: &Type) -> Option<(usize, &'static Type)> {
    let own = SCHEMA.of(child);
    let mut members = parent.children.iter().enumerate();
    members.find_map(|(place, member)| {
        let entry = match member.content {
            Content::Usual => own.filter(|it| it.is(member.name))?,
            _ if member.name != child.kind() => return None,
            Content::Typed(name) => SCHEMA.named(name),
            Content::Reference(..) => SCHEMA.named("Text"),
        };
        Some((place, entry))
    })
}

fn is_a(element: Element, kind: &str) -> bool {
    let parent = element.parent().and_then(|parent| SCHEMA.of(parent));
    let placed = || Some(place_of(element, parent?)?.1);
    let entry = SCHEMA.of(element).or_else(placed);
    entry.is_some_and(|it| it.is(kind))
}

/// `EventDefinition` as "event definition".
fn words(name: &str) -> String {
    let mut text = String::new();
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && !text.is_empty() {
            text.push(' ');
        }
        text.push(letter.to_ascii_lowercase());
    }
    text
}

fn is_boolean(text: &str) -> bool {
    let spellings = ["true", "false", "1", "0"];
    spellings.iter().any(|it| it.eq_ignore_ascii_case(text))
}

/// XML Schema escapes whatever else a URI cannot hold.
fn is_uri(text: &str) -> bool {
    text.split('%').skip(1).all(|escape| {
        let digits = escape.as_bytes().get(..2);
        digits.is_some_and(|it| it.iter().all(u8::is_ascii_hexdigit))
    })
}

fn is_id(text: &str) -> bool {
    let is_letter = |it: char| it.is_ascii_alphabetic() || it == '_' || !it.is_ascii();
    let continues = |it: char| is_letter(it) || it.is_ascii_digit() || it == '-' || it == '.';
    text.starts_with(is_letter) && text.chars().all(continues)
}
