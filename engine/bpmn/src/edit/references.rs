//! Where a file names its elements.

use std::collections::HashMap;

use tabane_xml::Element;

use super::Outcome;
use super::step::Step;
use crate::validate::schema::{Content, Member, SCHEMA};
use crate::{Bpmn, File};

/// An attribute of `holder`, or else its text, that names `target`.
#[derive(Clone, Copy)]
pub struct Reference<'a> {
    pub holder: Element<'a>,
    pub attribute: Option<&'a str>,
    pub target: Element<'a>,
}

/// Those that the schema's table does not mark as references.
const OTHERS: [&str; 8] = [
    "incoming",
    "outgoing",
    "calledElement",
    "partitionElementRef",
    "loopDataInputRef",
    "loopDataOutputRef",
    "bpmnElement",
    "evaluatesToTypeRef",
];

fn refers(members: Option<&Vec<Member>>, name: &str) -> bool {
    let mut members = members.into_iter().flatten();
    OTHERS.contains(&name)
        || members.any(|it| it.name == name && matches!(it.content, Content::Reference(..)))
}

pub fn references<'a>(file: &File<'a>) -> Vec<Reference<'a>> {
    let mut found = Vec::new();
    for holder in file.root.descendants() {
        let entry = SCHEMA.of(holder);
        for attribute in holder.attributes().filter(|it| it.namespace.is_empty()) {
            if refers(entry.map(|it| &it.attributes), attribute.name) {
                let name = Some(attribute.name);
                found.extend(file.find(attribute.value).map(|target| Reference {
                    holder,
                    attribute: name,
                    target,
                }));
            }
        }
        for holder in holder
            .children()
            .filter(|it| refers(entry.map(|it| &it.children), it.kind()))
        {
            found.extend(file.find(holder.text()).map(|target| Reference {
                holder,
                attribute: None,
                target,
            }));
        }
    }
    found
}

impl<'a> Step<'a> {
    /// Gives an element another id, here and wherever it is named.
    pub fn rename(&mut self, element: Element<'a>, id: &str) -> Outcome {
        let is_name = id.starts_with(|it: char| it.is_alphabetic() || it == '_')
            && id
                .chars()
                .all(|it| it.is_alphanumeric() || "_-.".contains(it));
        if !is_name {
            return Err(
                "An id starts with a letter, and has only letters, digits, _, - and full stops."
                    .into(),
            );
        }
        if self
            .file
            .root
            .descendants()
            .any(|it| it.id() == id && it != element)
        {
            return Err(format!("Something else has the id {id:.60}."));
        }
        self.rename_all(&HashMap::from([(element.index(), id.into())]));
        Ok(id.into())
    }

    /// Takes the new ids by the indices of their elements.
    pub fn rename_all(&mut self, ids: &HashMap<usize, String>) {
        for element in self.file.root.descendants() {
            if let Some(id) = ids.get(&element.index()) {
                self.splices.set(element, "id", Some(id));
            }
        }
        for Reference {
            holder,
            attribute,
            target,
        } in references(&self.file)
        {
            let Some(id) = ids.get(&target.index()) else {
                continue;
            };
            let old = attribute
                .and_then(|name| holder.attribute(name))
                .unwrap_or(holder.text())
                .trim();
            let new = [old.strip_suffix(target.id()).unwrap_or_default(), id].concat();
            match attribute {
                Some(name) => self.splices.set(holder, name, Some(&new)),
                None => self.splices.set_text(holder, &new),
            }
        }
    }
}
