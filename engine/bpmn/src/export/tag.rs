//! An XML element that is yet to be written.

use tabane_xml::escape;

#[derive(Clone, Default)]
pub struct Tag {
    pub name: &'static str,
    pub attributes: Vec<(&'static str, String)>,
    pub notes: Vec<String>,
    pub extensions: Vec<Tag>,
    pub children: Vec<Tag>,
    pub text: String,
}

impl Tag {
    pub fn new(name: &'static str) -> Self {
        Self {
            name,
            ..Self::default()
        }
    }

    pub fn holding(name: &'static str, text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ..Self::new(name)
        }
    }

    pub fn formula(name: &'static str, text: impl Into<String>) -> Self {
        Self::holding(name, text).with("xsi:type", "tFormalExpression")
    }

    pub fn get(&self, attribute: &str) -> &str {
        let found = self.attributes.iter().find(|it| it.0 == attribute);
        found.map_or("", |it| &it.1)
    }

    pub fn set(&mut self, attribute: &'static str, value: impl Into<String>) {
        match self.attributes.iter_mut().find(|it| it.0 == attribute) {
            Some(old) => old.1 = value.into(),
            None => self.attributes.push((attribute, value.into())),
        }
    }

    pub fn with(mut self, attribute: &'static str, value: impl Into<String>) -> Self {
        self.set(attribute, value);
        self
    }

    pub fn maybe(self, attribute: &'static str, value: Option<impl Into<String>>) -> Self {
        match value {
            Some(value) => self.with(attribute, value),
            None => self,
        }
    }

    pub fn flagged(self, attribute: &'static str, is_set: bool) -> Self {
        self.maybe(attribute, is_set.then_some("true"))
    }

    pub fn containing(mut self, child: Self) -> Self {
        self.children.push(child);
        self
    }

    pub fn is_activity(&self) -> bool {
        self.name.ends_with("Task") || matches!(self.name, "task" | "subProcess" | "callActivity")
    }

    pub fn write(&self, depth: usize, out: &mut String) {
        let indent = "  ".repeat(depth);
        out.extend([&indent, "<", self.name]);
        for (name, value) in &self.attributes {
            // A parser would turn these into spaces.
            let value = escape(value).replace('\n', "&#10;").replace('\t', "&#9;");
            out.extend([" ", name, "=\"", &value.replace("&apos;", "'"), "\""]);
        }
        if !self.text.is_empty() {
            let text = escape(&self.text).replace("&apos;", "'");
            return out.extend([">", &text, "</", self.name, ">\n"]);
        }
        if self.notes.is_empty() && self.extensions.is_empty() && self.children.is_empty() {
            return out.push_str("/>\n");
        }
        out.push_str(">\n");
        for note in &self.notes {
            Self::holding("documentation", note).write(depth + 1, out);
        }
        if !self.extensions.is_empty() {
            let children = self.extensions.clone();
            Self {
                children,
                ..Self::new("extensionElements")
            }
            .write(depth + 1, out);
        }
        self.children
            .iter()
            .for_each(|child| child.write(depth + 1, out));
        out.extend([&indent, "</", self.name, ">\n"]);
    }
}

/// Whether XML 1.0 has no way at all to write a character.
pub fn is_forbidden(character: char) -> bool {
    matches!(character, '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}')
}
