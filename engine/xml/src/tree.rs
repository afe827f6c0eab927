//! The tree, and ways around it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use crate::{Error, Position, QName};

/// A parsed file.
#[derive(Clone, Debug)]
pub struct Document {
    pub(crate) text: String,
    pub(crate) lines: Lines,
    /// In the order of their start tags.
    pub(crate) nodes: Vec<Node>,
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub namespace: Arc<str>,
    pub name: StoredName,
    pub attributes: Vec<StoredAttribute>,
    pub text: String,
    pub parent: Option<usize>,
    /// One past the last node inside it.
    pub end: usize,
    pub span: Range<usize>,
    pub content: Option<Range<usize>>,
}

#[derive(Clone, Debug)]
pub(crate) struct StoredAttribute {
    pub namespace: Arc<str>,
    pub name: StoredName,
    pub value: Box<str>,
    pub value_span: Range<usize>,
}

/// Where a name is in the text. Readers ask for names all the time, so the prefix is found once.
#[derive(Clone, Copy, Debug)]
pub(crate) struct StoredName {
    start: usize,
    after_prefix: usize,
    end: usize,
}

impl StoredName {
    pub fn new(text: &str, Range { start, end }: Range<usize>) -> Self {
        let colon = text[start..end].bytes().position(|it| it == b':');
        Self {
            start,
            after_prefix: colon.map_or(start, |at| start + at + 1),
            end,
        }
    }

    fn prefix(self, text: &str) -> &str {
        text[self.start..self.after_prefix].trim_end_matches(':')
    }

    fn local(self, text: &str) -> &str {
        &text[self.after_prefix..self.end]
    }

    fn written(self, text: &str) -> &str {
        &text[self.start..self.end]
    }
}

/// Finds lines and columns, as quickly in a file of one long line as in any other.
#[derive(Clone, Debug)]
pub(crate) struct Lines {
    starts: Vec<usize>,
    characters_before_block: Vec<usize>,
}

const BLOCK_BYTES: usize = 512;

fn count_characters(utf8: &[u8]) -> usize {
    let is_continuation = |byte: u8| byte & 0xc0 == 0x80;
    utf8.iter().filter(|&&byte| !is_continuation(byte)).count()
}

impl Lines {
    pub fn of(text: &str) -> Self {
        let bytes = text.as_bytes();
        let ends = (0..bytes.len()).filter(|&at| match bytes[at] {
            b'\r' => bytes.get(at + 1) != Some(&b'\n'),
            byte => byte == b'\n',
        });
        let totals = bytes.chunks(BLOCK_BYTES).scan(0, |total, block| {
            *total += count_characters(block);
            Some(*total)
        });
        Self {
            starts: [0].into_iter().chain(ends.map(|at| at + 1)).collect(),
            characters_before_block: [0].into_iter().chain(totals).collect(),
        }
    }

    fn characters_before(&self, text: &str, offset: usize) -> usize {
        let block = offset / BLOCK_BYTES;
        self.characters_before_block[block]
            + count_characters(&text.as_bytes()[block * BLOCK_BYTES..offset])
    }

    pub fn position(&self, text: &str, offset: usize) -> Position {
        let offset = text.floor_char_boundary(offset);
        let line = self.starts.partition_point(|&start| start <= offset);
        let line_start = self.characters_before(text, self.starts[line - 1]);
        Position {
            line: line as u32,
            column: (self.characters_before(text, offset) - line_start) as u32 + 1,
        }
    }
}

impl Document {
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        Self::from_text(crate::decode::decode(bytes, None)?)
    }

    /// Parses text that has been decoded already, so its declaration's encoding does not count.
    pub fn from_text(text: String) -> Result<Self, Error> {
        crate::parse::parse(text)
    }

    /// The whole file, decoded. Spans are offsets into it.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn root(&self) -> Element<'_> {
        self.element(0)
    }

    /// The element that has this [`Element::index`].
    pub fn element(&self, index: usize) -> Element<'_> {
        Element {
            document: self,
            index,
        }
    }

    pub fn position(&self, offset: usize) -> Position {
        self.lines.position(&self.text, offset)
    }
}

#[derive(Clone, Copy)]
pub struct Element<'a> {
    document: &'a Document,
    index: usize,
}

#[derive(Clone, Debug)]
pub struct Attribute<'a> {
    /// Empty if the name has no prefix.
    pub namespace: &'a str,
    pub name: &'a str,
    pub value: &'a str,
    /// From the start of the name to the closing quote, which is included.
    pub span: Range<usize>,
    /// The value as it is written, between the quotes.
    pub value_span: Range<usize>,
}

impl Attribute<'_> {
    /// Whether it is an `xmlns` or an `xmlns:…`.
    pub fn declares_namespace(&self) -> bool {
        self.namespace == "http://www.w3.org/2000/xmlns/"
            || (self.namespace.is_empty() && self.name == "xmlns")
    }
}

impl<'a> Element<'a> {
    fn node(self) -> &'a Node {
        &self.document.nodes[self.index]
    }

    fn at(self, index: usize) -> Self {
        Self { index, ..self }
    }

    pub fn document(self) -> &'a Document {
        self.document
    }

    /// Its place among all elements, in the order of the file.
    pub fn index(self) -> usize {
        self.index
    }

    pub fn namespace(self) -> &'a str {
        &self.node().namespace
    }

    /// The name without its prefix.
    pub fn name(self) -> &'a str {
        self.node().name.local(&self.document.text)
    }

    pub fn qualified_name(self) -> &'a str {
        self.node().name.written(&self.document.text)
    }

    /// Empty if it has none.
    pub(crate) fn prefix(self) -> &'a str {
        self.node().name.prefix(&self.document.text)
    }

    pub fn qname(self) -> QName {
        QName::new(self.namespace(), self.name()).with_prefix(self.prefix())
    }

    /// The name that a value such as `tns:order` stands for here. Without a prefix it is in the default namespace.
    pub fn resolve(self, written: &str) -> Option<QName> {
        QName::resolve(written, |prefix| self.namespace_of(prefix))
    }

    /// The namespaces in scope, by prefix. That of the default namespace is empty.
    pub fn namespaces(self) -> BTreeMap<&'a str, &'a str> {
        let mut found = BTreeMap::new();
        let around = [self].into_iter().chain(self.ancestors());
        for it in around.flat_map(Self::attributes) {
            if it.declares_namespace() {
                let prefix = if it.namespace.is_empty() { "" } else { it.name };
                found.entry(prefix).or_insert(it.value);
            }
        }
        found.retain(|_, namespace| !namespace.is_empty());
        found
    }

    /// All attributes, declarations of namespaces included.
    pub fn attributes(self) -> impl Iterator<Item = Attribute<'a>> {
        self.node().attributes.iter().map(move |stored| Attribute {
            namespace: &stored.namespace,
            name: stored.name.local(&self.document.text),
            value: &stored.value,
            span: stored.name.start..stored.value_span.end + 1,
            value_span: stored.value_span.clone(),
        })
    }

    /// The value of the attribute that has this name and no prefix.
    pub fn attribute(self, name: &str) -> Option<&'a str> {
        let mut attributes = self.node().attributes.iter();
        let found = attributes.find(|it| it.name.written(&self.document.text) == name);
        found.map(|it| &*it.value)
    }

    /// The text directly inside it, without that of its children.
    pub fn text(self) -> &'a str {
        &self.node().text
    }

    pub fn parent(self) -> Option<Self> {
        self.node().parent.map(|index| self.at(index))
    }

    /// The elements around it, innermost first.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.parent(), |element| element.parent())
    }

    pub fn children(self) -> impl Iterator<Item = Self> + Clone {
        let within = move |index: usize| (index < self.node().end).then(|| self.at(index));
        std::iter::successors(within(self.index + 1), move |child| {
            within(child.node().end)
        })
    }

    /// Itself and all inside it, in the order of the file.
    pub fn descendants(self) -> impl Iterator<Item = Self> + Clone {
        (self.index..self.node().end).map(move |index| self.at(index))
    }

    /// From the `<` of its start tag to the `>` of its end tag.
    pub fn span(self) -> Range<usize> {
        self.node().span.clone()
    }

    /// What lies between its tags. An element written as `<name/>` has no such place.
    pub fn content_span(self) -> Option<Range<usize>> {
        self.node().content.clone()
    }

    pub fn position(self) -> Position {
        self.document.position(self.node().span.start)
    }

    /// The namespace that a prefix stands for here. The empty prefix is that of the default namespace.
    pub fn namespace_of(self, prefix: &str) -> Option<&'a str> {
        let wanted = if prefix.is_empty() { "xmlns" } else { prefix };
        [self]
            .into_iter()
            .chain(self.ancestors())
            .flat_map(Self::attributes)
            .find(|attribute| attribute.declares_namespace() && attribute.name == wanted)
            .map(|attribute| attribute.value)
    }
}

impl PartialEq for Element<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index && std::ptr::eq(self.document, other.document)
    }
}

impl Eq for Element<'_> {}

impl std::fmt::Debug for Element<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (name, line) = (self.qualified_name(), self.position().line);
        write!(f, "<{name}> at line {line}")
    }
}
