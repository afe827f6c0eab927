//! From a tree to text.

use super::parse::is_forbidden;
use super::{Kind, Node};

impl Node<'_> {
    /// A document or an element as a document of its own, without an XML declaration. Of the prefixes that are
    /// declared around an element it keeps those that occur in it, be that in a name, a value or text.
    pub fn to_xml(self) -> String {
        let mut xml = String::new();
        match self.kind() {
            Kind::Root => self.children().for_each(|it| it.write(&mut xml)),
            Kind::Attribute | Kind::Namespace => escape(&mut xml, self.value(), false),
            _ => self.write(&mut xml),
        }
        if self.is_element() && self.parent().is_some_and(Node::is_element) {
            let (own, mut inherited) = (self.own_bindings(), String::new());
            for binding @ (prefix, _) in self.bindings().filter(|it| !own.contains(it)) {
                if prefix.is_empty() || prefix != "xml" && xml.contains(&format!("{prefix}:")) {
                    declare(&mut inherited, binding);
                }
            }
            let after_name = xml.find([' ', '/', '>']).unwrap_or_default();
            xml.insert_str(after_name, &inherited);
        }
        xml
    }

    pub(crate) fn write_name(self, xml: &mut String) {
        let prefix = self.prefix();
        if !prefix.is_empty() {
            xml.push_str(prefix);
            xml.push(':');
        }
        xml.push_str(self.local_name());
    }

    fn write(self, xml: &mut String) {
        let mut node = self;
        loop {
            node.write_start(xml);
            if let Some(child) = node.first_child() {
                node = child;
                continue;
            }
            node = loop {
                match (node.next(), node.parent()) {
                    (Some(next), _) if node != self => break next,
                    (_, Some(parent)) if node != self => node = parent,
                    _ => return,
                }
                xml.push_str("</");
                node.write_name(xml);
                xml.push('>');
            };
        }
    }

    fn write_start(self, xml: &mut String) {
        match self.kind() {
            Kind::Element => {
                xml.push('<');
                self.write_name(xml);
                for binding in self.own_bindings() {
                    declare(xml, binding);
                }
                for attribute in self.attributes() {
                    xml.push(' ');
                    attribute.write_name(xml);
                    write_value(xml, attribute.value());
                }
                let is_empty = self.first_child().is_none();
                xml.push_str(if is_empty { "/>" } else { ">" });
            }
            Kind::Comment => {
                xml.push_str("<!--");
                write_apart(xml, self.value(), '-', '-');
                xml.push_str(if self.value().ends_with('-') {
                    " -->"
                } else {
                    "-->"
                });
            }
            Kind::ProcessingInstruction => {
                let space = if self.value().is_empty() { "" } else { " " };
                xml.extend(["<?", self.local_name(), space]);
                write_apart(xml, self.value(), '?', '>');
                xml.push_str("?>");
            }
            _ => escape(xml, self.value(), false),
        }
    }
}

fn declare(xml: &mut String, (prefix, namespace): (&str, &str)) {
    xml.extend([
        if prefix.is_empty() {
            " xmlns"
        } else {
            " xmlns:"
        },
        prefix,
    ]);
    write_value(xml, namespace);
}

fn write_value(xml: &mut String, value: &str) {
    xml.push_str("=\"");
    escape(xml, value, true);
    xml.push('"');
}

/// XML has no way to write some characters.
fn writable(character: char) -> char {
    match is_forbidden(character) {
        true => char::REPLACEMENT_CHARACTER,
        false => character,
    }
}

/// Comments and instructions have no escapes, so a space parts the two characters that would end them.
fn write_apart(xml: &mut String, text: &str, first: char, second: char) {
    let mut previous = ' ';
    for character in text.chars() {
        if (previous, character) == (first, second) {
            xml.push(' ');
        }
        xml.push(writable(character));
        previous = character;
    }
}

fn escape(xml: &mut String, text: &str, is_value: bool) {
    let mut rest = text;
    let may_need_it = |byte: u8| matches!(byte, ..b' ' | b'&' | b'<' | b'>' | b'"' | 0xef);
    while let Some(at) = rest.bytes().position(may_need_it) {
        xml.push_str(&rest[..at]);
        let mut characters = rest[at..].chars();
        match characters.next().unwrap_or_default() {
            '&' => xml.push_str("&amp;"),
            '<' => xml.push_str("&lt;"),
            '>' => xml.push_str("&gt;"),
            '\r' => xml.push_str("&#13;"),
            '"' if is_value => xml.push_str("&quot;"),
            '\n' if is_value => xml.push_str("&#10;"),
            '\t' if is_value => xml.push_str("&#9;"),
            other => xml.push(writable(other)),
        }
        rest = characters.as_str();
    }
    xml.push_str(rest);
}
