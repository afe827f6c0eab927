//! The table in `schema.txt`, which says what each element may contain.

use std::sync::LazyLock;

use tabane_xml::Element;

use super::Map;
use crate::Bpmn;

pub static SCHEMA: LazyLock<Schema> = LazyLock::new(|| Schema::read(include_str!("schema.txt")));

pub struct Schema(Map<&'static str, Type>);

#[derive(Default)]
pub struct Type {
    /// Its own name and those of its bases.
    names: Vec<&'static str>,
    pub children: Vec<Member>,
    pub attributes: Vec<Member>,
}

/// A child or an attribute.
#[derive(Clone, Copy)]
pub struct Member {
    pub name: &'static str,
    pub required: bool,
    pub repeats: bool,
    pub content: Content,
}

#[derive(Clone, Copy)]
pub enum Content {
    /// Any text for an attribute. For a child, what the entry of its own name says.
    Usual,
    Typed(&'static str),
    Reference(Need, &'static str),
}

/// How much depends on a reference.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    Essential,
    Standard,
    Slight,
}

impl Member {
    fn read(word: &'static str) -> Self {
        let bare = word.trim_end_matches(['?', '*', '+']);
        let end = bare.find([':', '=', '-', '~']).unwrap_or(bare.len());
        let (name, rest) = bare.split_at(end);
        let content = match rest.split_once('>') {
            Some(("=", kind)) => Content::Reference(Need::Essential, kind),
            Some(("-", kind)) => Content::Reference(Need::Standard, kind),
            Some((_, kind)) => Content::Reference(Need::Slight, kind),
            None => rest
                .strip_prefix(':')
                .map_or(Content::Usual, Content::Typed),
        };
        Self {
            name,
            required: !word.ends_with(['?', '*']),
            repeats: word.ends_with(['*', '+']),
            content,
        }
    }
}

impl Type {
    pub fn is(&self, name: &str) -> bool {
        self.names.contains(&name)
    }

    fn add(&mut self, name: &'static str, entries: &Map<&str, Vec<&'static str>>) {
        if self.is(name) {
            return;
        }
        self.names.push(name);
        for word in &entries[name] {
            match word.split_at(1) {
                ("<", base) => self.add(base, entries),
                ("@", attribute) => self.attributes.push(Member::read(attribute)),
                _ => self.children.push(Member::read(word)),
            }
        }
    }
}

impl Schema {
    fn read(table: &'static str) -> Self {
        let mut entries = Map::<&str, Vec<&str>>::default();
        let mut name = "";
        for line in table.lines().filter(|line| !line.starts_with('#')) {
            let mut words = line.split_whitespace();
            if !line.starts_with(' ') {
                name = words.next().unwrap_or(name);
            }
            if !name.is_empty() {
                entries.entry(name).or_default().extend(words);
            }
        }
        let types = entries.keys().map(|&name| {
            let mut entry = Type::default();
            entry.add(name, &entries);
            (name, entry)
        });
        Self(types.collect())
    }

    pub fn named(&self, name: &str) -> &Type {
        &self.0[name]
    }

    /// The entry of an element's own name.
    pub fn of(&self, element: Element) -> Option<&Type> {
        let is_element = element.kind().starts_with(char::is_lowercase);
        self.0.get(element.kind()).filter(|_| is_element)
    }

    /// Whether any element has an attribute of this name.
    pub fn knows_attribute(&self, name: &str) -> bool {
        let mut attributes = self.0.values().flat_map(|entry| &entry.attributes);
        attributes.any(|member| member.name == name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_type_that_the_table_mentions_has_an_entry() {
        for entry in SCHEMA.0.values() {
            for child in &entry.children {
                let (Content::Typed(name) | Content::Reference(_, name)) = child.content else {
                    assert!(SCHEMA.0.contains_key(child.name), "{}", child.name);
                    continue;
                };
                assert!(SCHEMA.0.contains_key(name), "{name}");
            }
            for attribute in &entry.attributes {
                match attribute.content {
                    Content::Reference(_, name) => assert!(SCHEMA.0.contains_key(name), "{name}"),
                    Content::Typed("boolean" | "integer" | "uri" | "id") | Content::Usual => {}
                    Content::Typed(choices) => assert!(choices.contains('|'), "{choices}"),
                }
            }
        }
    }
}
