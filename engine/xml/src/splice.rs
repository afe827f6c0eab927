//! Edits that replace small parts of the text, and follow the file's prefixes, quotes, indentation and line ends.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use crate::{Attribute, Document, Element, Error};

/// A namespace, and how to declare it where it has no prefix yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Namespace {
    pub uri: &'static str,
    pub prefix: &'static str,
    /// It is declared on the element that needs it, and not on the root.
    pub is_local: bool,
}

/// An element that is yet to be written. It has text or children.
#[derive(Clone, Debug)]
pub struct Markup {
    pub namespace: Namespace,
    pub name: String,
    pub attributes: Vec<(&'static str, String)>,
    pub text: String,
    pub children: Vec<Markup>,
}

impl Markup {
    pub fn new(namespace: Namespace, name: &str) -> Self {
        Self {
            namespace,
            name: name.into(),
            attributes: Vec::new(),
            text: String::new(),
            children: Vec::new(),
        }
    }

    pub fn with(mut self, attribute: &'static str, value: &str) -> Self {
        self.attributes.push((attribute, value.into()));
        self
    }

    pub fn saying(mut self, text: &str) -> Self {
        self.text = text.into();
        self
    }

    pub fn holding(mut self, children: impl IntoIterator<Item = Self>) -> Self {
        self.children.extend(children);
        self
    }
}

/// Changes to one version of a document. Those inside an element that is removed or moved are dropped.
pub struct Splices<'a> {
    document: &'a Document,
    replacements: Vec<(Range<usize>, String)>,
    /// By index, the elements that get new last children.
    appended: BTreeMap<usize, (Element<'a>, String)>,
    removed: BTreeMap<usize, Element<'a>>,
    /// Prefixes that these changes declare, each with the index of its element.
    declared: Vec<(usize, Namespace, String)>,
    line_end: &'static str,
    /// One level of indentation.
    step: &'a str,
}

impl<'a> Splices<'a> {
    pub fn new(document: &'a Document) -> Self {
        let text = document.text();
        let line_end = match text.find(['\r', '\n']).map(|at| &text[at..]) {
            Some(rest) if rest.starts_with("\r\n") => "\r\n",
            Some(rest) if rest.starts_with('\r') => "\r",
            _ => "\n",
        };
        let step = document.root().descendants().find_map(|element| {
            let [outer, inner] = [element.parent()?, element].map(indentation);
            inner.strip_prefix(outer).filter(|step| !step.is_empty())
        });
        Self {
            document,
            replacements: Vec::new(),
            appended: BTreeMap::new(),
            removed: BTreeMap::new(),
            declared: Vec::new(),
            line_end,
            step: step.unwrap_or_default(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.replacements.is_empty() && self.appended.is_empty() && self.removed.is_empty()
    }

    fn replace(&mut self, span: Range<usize>, text: String) {
        self.replacements.push((span, text));
    }

    /// Sets the attribute of this name that has no prefix, or removes it.
    pub fn set(&mut self, element: Element<'a>, name: &str, value: Option<&str>) {
        let mut attributes = element.attributes();
        let known = attributes.find(|it| it.namespace.is_empty() && it.name == name);
        match (known, value) {
            (Some(known), _) => self.change(&known, value),
            (None, Some(value)) => self.add_attribute(element, name, value),
            (None, None) => {}
        }
    }

    /// Gives an attribute another value, or removes it.
    pub fn change(&mut self, attribute: &Attribute, value: Option<&str>) {
        let text = self.document.text();
        match value {
            Some(value) if value == attribute.value => {}
            Some(value) => {
                let quote = text[attribute.value_span.end..].chars().next();
                self.replace(attribute.value_span.clone(), self.escape(value, quote));
            }
            None => {
                let start = text[..attribute.span.start].trim_end().len();
                self.replace(start..attribute.span.end, String::new());
            }
        }
    }

    /// Adds an attribute with a prefix.
    pub fn add(&mut self, element: Element<'a>, namespace: Namespace, name: &str, value: &str) {
        let prefix = self.prefix(element, namespace, false);
        self.add_attribute(element, &[&prefix, name].concat(), value);
    }

    fn add_attribute(&mut self, element: Element<'a>, name: &str, value: &str) {
        let last = element.attributes().last().map(|it| it.span.end);
        let end = last.unwrap_or(element.span().start + 1 + element.qualified_name().len());
        self.replace(end..end, self.attribute(element, name, value));
    }

    /// An attribute in the quotes that are used around an element.
    fn attribute(&self, near: Element, name: &str, value: &str) -> String {
        let mut around = [near].into_iter().chain(near.ancestors());
        let other = around.find_map(|it| it.attributes().next());
        let quote = other.and_then(|it| self.document.text()[it.value_span.end..].chars().next());
        let quote = quote.unwrap_or('"');
        format!(" {name}={quote}{}{quote}", self.escape(value, Some(quote)))
    }

    /// Text for content, or for an attribute's value between `quote`s.
    fn escape(&self, text: &str, quote: Option<char>) -> String {
        let mut escaped = String::new();
        for character in text.chars() {
            match character {
                '&' => escaped += "&amp;",
                '<' => escaped += "&lt;",
                '>' => escaped += "&gt;",
                '"' if quote == Some('"') => escaped += "&quot;",
                '\'' if quote == Some('\'') => escaped += "&apos;",
                '\n' if quote.is_none() => escaped += self.line_end,
                '\t' if quote.is_none() => escaped.push('\t'),
                '\n' | '\r' | '\t' => escaped += &format!("&#{};", u32::from(character)),
                // XML has no way to write these.
                '\0'..' ' | '\u{fffe}' | '\u{ffff}' => escaped.push(' '),
                _ => escaped.push(character),
            }
        }
        escaped
    }

    /// The prefix for a namespace at an element, with its colon. It is declared if need be.
    fn prefix(&mut self, at: Element<'a>, namespace: Namespace, may_be_default: bool) -> String {
        let around = [at].into_iter().chain(at.ancestors());
        let prefixes = around
            .flat_map(Element::attributes)
            .filter(|it| it.declares_namespace() && it.value == namespace.uri)
            .map(|it| if it.name == "xmlns" { "" } else { it.name })
            .filter(|prefix| at.namespace_of(prefix) == Some(namespace.uri))
            .filter(|prefix| may_be_default || !prefix.is_empty());
        let is_its_own = |prefix: &&str| at.prefix() == *prefix;
        match prefixes.min_by_key(|prefix| !is_its_own(prefix)) {
            Some("") => return String::new(),
            Some(prefix) => return format!("{prefix}:"),
            None => {}
        }
        let holder = match namespace.is_local {
            true => at,
            false => self.document.root(),
        };
        let mut declared = self.declared.iter();
        if let Some((.., prefix)) = declared.find(|it| (it.0, it.1) == (holder.index(), namespace))
        {
            return format!("{prefix}:");
        }
        let mut prefix = namespace.prefix.to_owned();
        while at.namespace_of(&prefix).is_some() {
            prefix.push('2');
        }
        self.add_attribute(holder, &format!("xmlns:{prefix}"), namespace.uri);
        self.declared
            .push((holder.index(), namespace, prefix.clone()));
        prefix + ":"
    }

    /// Replaces all that an element holds with text. A CDATA section stays one.
    pub fn set_text(&mut self, element: Element<'a>, text: &str) {
        let Some(content) = element.content_span() else {
            return self.fill(element, &self.escape(text, None));
        };
        let is_section = self.document.text()[content.clone()]
            .trim_start()
            .starts_with("<![CDATA[");
        let fits = !text.contains("]]>") && !text.contains(|it| it < ' ' && it != '\n');
        let written = match is_section && fits {
            true => format!("<![CDATA[{}]]>", text.replace('\n', self.line_end)),
            false => self.escape(text, None),
        };
        if element.text() != text {
            self.replace(content, written);
        }
    }

    /// Turns `<name/>` into two tags around some content.
    fn fill(&mut self, element: Element<'a>, content: &str) {
        let end = element.span().end;
        let start = self.document.text()[..end - 2].trim_end().len();
        let name = element.qualified_name();
        self.replace(start..end, format!(">{content}</{name}>"));
    }

    /// Changes an element's name, and keeps its prefix. Its children cannot change at the same time.
    pub fn rename(&mut self, element: Element<'a>, name: &str) {
        let prefix = element.qualified_name().len() - element.name().len();
        let end_tag = element.content_span().map(|content| content.end + 2);
        for start in [element.span().start + 1].into_iter().chain(end_tag) {
            let start = start + prefix;
            self.replace(start..start + element.name().len(), name.into());
        }
    }

    /// Removes an element and the line that it had to itself.
    pub fn remove(&mut self, element: Element<'a>) {
        self.removed.insert(element.index(), element);
    }

    /// Adds a child before another one, or else after all.
    pub fn insert(&mut self, parent: Element<'a>, before: Option<Element<'a>>, markup: &Markup) {
        let text = self.write(parent, markup, &self.lead_inside(parent));
        self.put(parent, before, &text);
    }

    /// Moves an element as it is written, but for its indentation and the prefixes that it would lose.
    pub fn transfer(&mut self, it: Element<'a>, parent: Element<'a>, before: Option<Element<'a>>) {
        self.copy(it, parent, before);
        self.remove(it);
    }

    /// Writes an element again, as [`Self::transfer`] would. It may be of another document.
    pub fn copy(&mut self, it: Element, parent: Element<'a>, before: Option<Element<'a>>) {
        let (text, span) = (it.document().text(), it.span());
        let (old, new) = (lead(it), self.lead_inside(parent));
        let mut changes = Vec::new();
        for inner in it.descendants().filter(|_| !old.is_empty()) {
            let has_children = inner.children().next().is_some();
            let end_tag = inner.content_span().filter(|_| has_children);
            let tags = [
                (inner != it).then(|| inner.span().start),
                end_tag.map(|it| it.end),
            ];
            for tag in tags.into_iter().flatten() {
                let space = lead_at(text, tag);
                if space.starts_with(old) {
                    let start = tag - space.len() - span.start;
                    changes.push((start..start + old.len(), new.clone()));
                }
            }
        }
        let mut seen = BTreeSet::new();
        let around = [it].into_iter().chain(it.ancestors());
        for declared in around.flat_map(Element::attributes) {
            let prefix = if declared.name == "xmlns" {
                ""
            } else {
                declared.name
            };
            let is_inherited = declared.declares_namespace()
                && seen.insert(prefix)
                && declared.span.start < span.start;
            let is_used = || match prefix {
                "" => it.descendants().any(|it| it.name() == it.qualified_name()),
                prefix => text[span.clone()].contains(&format!("{prefix}:")),
            };
            if is_inherited && parent.namespace_of(prefix) != Some(declared.value) && is_used() {
                let at = 1 + it.qualified_name().len();
                changes.push((at..at, format!(" {}", &text[declared.span])));
            }
        }
        self.put(parent, before, &spliced(&text[span], changes));
    }

    fn put(&mut self, parent: Element<'a>, before: Option<Element<'a>>, text: &str) {
        let line = self.lead_inside(parent) + text;
        match before {
            Some(next) => {
                let at = next.span().start - lead(next).len();
                self.replace(at..at, line);
            }
            None => {
                let entry = self.appended.entry(parent.index());
                entry.or_insert((parent, String::new())).1 += &line;
            }
        }
    }

    /// The line end and indentation for a child.
    fn lead_inside(&self, parent: Element<'a>) -> String {
        match parent.children().next() {
            Some(child) => lead(child).into(),
            None if parent.parent().is_some() && lead(parent).is_empty() => String::new(),
            None => [self.line_end, indentation(parent), self.step].concat(),
        }
    }

    fn write(&mut self, parent: Element<'a>, markup: &Markup, lead: &str) -> String {
        let name = self.prefix(parent, markup.namespace, true) + &markup.name;
        let mut text = format!("<{name}");
        for (attribute, value) in &markup.attributes {
            text += &self.attribute(parent, attribute, value);
        }
        if markup.children.is_empty() && markup.text.is_empty() {
            let mut empty = parent.children().chain(self.document.root().descendants());
            let other = empty.find(|it| it.content_span().is_none());
            let is_spaced =
                other.is_some_and(|it| self.document.text()[it.span()].ends_with(" />"));
            return text + if is_spaced { " />" } else { "/>" };
        }
        text = text + ">" + &self.escape(&markup.text, None);
        let inner = [lead, if lead.is_empty() { "" } else { self.step }].concat();
        for child in &markup.children {
            text = text + &inner + &self.write(parent, child, &inner);
        }
        let last = if markup.children.is_empty() { "" } else { lead };
        format!("{text}{last}</{name}>")
    }

    /// The next version of the document.
    pub fn apply(mut self) -> Result<Document, Error> {
        let text = self.document.text();
        let mut gone: BTreeMap<usize, (Element, usize)> = BTreeMap::new();
        for element in std::mem::take(&mut self.removed).into_values() {
            let span = element.span().start - lead(element).len()..element.span().end;
            if let Some(parent) = element.parent() {
                gone.entry(parent.index()).or_insert((parent, 0)).1 += span.len();
            }
            self.replace(span, String::new());
        }
        for (parent, length) in gone.into_values() {
            let content = parent.content_span().unwrap_or_default();
            let is_added_to = |(span, new): &(Range<usize>, String)| {
                content.contains(&span.start) && !new.is_empty()
            };
            if text[content.clone()].trim_end().len() == length
                && !self.appended.contains_key(&parent.index())
                && !self.replacements.iter().any(is_added_to)
            {
                self.replace(content.start - 1..parent.span().end, "/>".into());
            }
        }
        for (parent, children) in std::mem::take(&mut self.appended).into_values() {
            let closing = match children.starts_with('<') {
                true => String::new(),
                false => [self.line_end, indentation(parent)].concat(),
            };
            match parent.content_span() {
                None => self.fill(parent, &(children + &closing)),
                Some(content) if content.is_empty() => self.replace(content, children + &closing),
                Some(content) => {
                    let at = text[..content.end].trim_end().len();
                    self.replace(at..at, children);
                }
            }
        }
        Document::from_text(spliced(text, self.replacements))
    }
}

fn spliced(text: &str, mut replacements: Vec<(Range<usize>, String)>) -> String {
    // At one place, insertions come first and keep their order, and then the widest replacement wins.
    replacements.sort_by_key(|(span, _)| (span.start, !span.is_empty(), usize::MAX - span.end));
    let (mut result, mut done) = (String::with_capacity(text.len()), 0);
    for (span, new) in replacements {
        if span.start >= done {
            result = result + &text[done..span.start] + &new;
            done = span.end;
        }
    }
    result + &text[done..]
}

/// The line end and indentation before a place, if nothing else is on its line.
fn lead_at(text: &str, at: usize) -> &str {
    let before = text[..at].trim_end_matches([' ', '\t']);
    let earlier = ["\r\n", "\n", "\r"]
        .iter()
        .find_map(|end| before.strip_suffix(end));
    earlier.map_or("", |earlier| &text[earlier.len()..at])
}

fn lead(element: Element<'_>) -> &str {
    lead_at(element.document().text(), element.span().start)
}

fn indentation(element: Element<'_>) -> &str {
    lead(element).trim_start_matches(['\r', '\n'])
}
