//! Rewrites a process into plain WS-BPEL 2.0 in which each element is on the line where it was written.

mod bpel4ws;
mod bpel4ws_data;
mod extensions;

use std::collections::BTreeMap;

pub use bpel4ws::from_bpel4ws;
pub use extensions::without_extension_activities;
use tabane_xml::{Element, Position, escape};

use crate::namespaces::{BPEL, BPEL4WS};

type Attributes<'a> = Vec<(&'a str, String)>;

/// Writes XML, and can skip ahead to a place in the original file.
struct Writer<'a> {
    text: String,
    place: Position,
    /// The name of each open element, and the namespaces that hold in it.
    open: Vec<(String, BTreeMap<&'a str, &'a str>)>,
}

impl<'a> Writer<'a> {
    fn new() -> Self {
        Self {
            text: String::new(),
            place: Position { line: 1, column: 1 },
            open: Vec::new(),
        }
    }

    fn raw(&mut self, text: &str) {
        let mut previous = self.text.chars().next_back();
        for character in text.chars() {
            match (previous.replace(character), character) {
                (Some('\r'), '\n') => {}
                (_, '\r' | '\n') => {
                    self.place = Position {
                        line: self.place.line + 1,
                        column: 1,
                    }
                }
                _ => self.place.column += 1,
            }
        }
        self.text += text;
    }

    /// Text that stays on its line.
    fn escaped(&mut self, text: &str) {
        self.raw(&escape(text).replace('\n', "&#10;"));
    }

    fn skip_to(&mut self, place: Position) {
        self.raw(&"\n".repeat(place.line.saturating_sub(self.place.line) as usize));
        if self.place.line == place.line {
            self.raw(&" ".repeat(place.column.saturating_sub(self.place.column) as usize));
        }
    }

    /// Opens an element with the place, the prefix and the namespaces of `like`.
    fn start(&mut self, like: Element<'a>, name: &str, attributes: &[(&str, String)]) {
        self.skip_to(like.position());
        let prefix = like
            .qualified_name()
            .strip_suffix(like.name())
            .unwrap_or_default();
        let name = format!("{prefix}{name}");
        self.raw(&format!("<{name}"));
        let namespaces = like.namespaces();
        let outer = self
            .open
            .last()
            .map(|(_, it)| it.clone())
            .unwrap_or_default();
        let undeclared =
            (outer.contains_key("") && !namespaces.contains_key("")).then_some((&"", &""));
        for (&prefix, &namespace) in namespaces
            .iter()
            .filter(|&(key, it)| outer.get(key) != Some(it))
            .chain(undeclared)
        {
            let colon = if prefix.is_empty() { "" } else { ":" };
            self.attribute(
                &format!("xmlns{colon}{prefix}"),
                if namespace == BPEL4WS {
                    BPEL
                } else {
                    namespace
                },
            );
        }
        (attributes.iter()).for_each(|(name, value)| self.attribute(name, value));
        self.raw(">");
        self.open.push((name, namespaces));
    }

    fn attribute(&mut self, name: &str, value: &str) {
        self.raw(&format!(" {name}=\""));
        self.escaped(value);
        self.raw("\"");
    }

    fn end(&mut self) {
        if let Some((name, _)) = self.open.pop() {
            self.raw(&format!("</{name}>"));
        }
    }

    fn leaf(&mut self, like: Element<'a>, name: &str, attributes: &[(&str, String)], text: &str) {
        self.start(like, name, attributes);
        self.escaped(text);
        self.end();
    }

    /// Copies all that an element holds, in the element that was just opened.
    fn content_of(&mut self, element: Element) {
        self.raw(&element.document().text()[element.content_span().unwrap_or_default()]);
    }
}

/// With their prefixes, and without the declarations of namespaces.
fn attributes_of(element: Element<'_>) -> Attributes<'_> {
    let attributes = element.attributes().filter(|it| !it.declares_namespace());
    let written = attributes.map(|it| {
        let name = element.document().text()[it.span].split('=').next();
        (name.unwrap_or_default().trim(), it.value.to_owned())
    });
    written.collect()
}
