//! From quick-xml's events to the tree.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesRef, BytesStart, Event};
use quick_xml::name::{NamespaceResolver, ResolveResult};
use quick_xml::{NsReader, XmlVersion};

use crate::tree::{Document, Lines, Node, StoredAttribute};
use crate::{Error, MAX_ATTRIBUTES, MAX_DEPTH, Problem};

/// What is wrong with the current piece of markup.
struct Flaw(Problem, String);

impl<T: std::fmt::Display> From<T> for Flaw {
    fn from(message: T) -> Self {
        Self(Problem::Syntax, message.to_string())
    }
}

struct Builder<'t> {
    text: &'t str,
    nodes: Vec<Node>,
    open: Vec<usize>,
    namespaces: BTreeSet<Arc<str>>,
}

pub fn parse(text: String) -> Result<Document, Error> {
    let lines = Lines::of(&text);
    match build(&text) {
        Ok(nodes) => Ok(Document { text, lines, nodes }),
        Err((offset, Flaw(problem, message))) => Err(Error {
            problem,
            message,
            position: Some(lines.position(&text, offset)),
        }),
    }
}

fn build(text: &str) -> Result<Vec<Node>, (usize, Flaw)> {
    // The reader would skip a byte order mark without counting it.
    let skipped = text.len() - text.trim_start_matches('\u{feff}').len();
    let mut reader = NsReader::from_str(&text[skipped..]);
    let mut builder = Builder {
        text,
        nodes: Vec::new(),
        open: Vec::new(),
        namespaces: BTreeSet::new(),
    };
    loop {
        let start = skipped + reader.buffer_position() as usize;
        let event = reader.read_event().map_err(|error| (start, error.into()))?;
        if event == Event::Eof {
            return builder.finish();
        }
        let span = start..skipped + reader.buffer_position() as usize;
        builder
            .take(event, span, reader.resolver())
            .map_err(|flaw| (start, flaw))?;
    }
}

impl Builder<'_> {
    fn take(
        &mut self,
        event: Event,
        span: Range<usize>,
        resolver: &NamespaceResolver,
    ) -> Result<(), Flaw> {
        match event {
            Event::Empty(tag) => self.add_element(&tag, span, resolver)?,
            Event::Start(tag) => {
                self.add_element(&tag, span, resolver)?;
                self.open.push(self.nodes.len() - 1);
            }
            Event::End(_) => {
                let (index, end) = (self.open.pop().ok_or("nothing is open")?, self.nodes.len());
                let node = &mut self.nodes[index];
                node.content = Some(node.span.end..span.start);
                (node.span.end, node.end) = (span.end, end);
                if node.text.trim().is_empty() && end > index + 1 {
                    node.text = String::new();
                }
            }
            Event::Text(text) => self.add_text(&text.xml10_content())?,
            Event::CData(text) => self.add_text(&text.xml10_content())?,
            Event::GeneralRef(reference) => self.add_reference(&reference)?,
            Event::DocType(declaration) if declaration.xml10_content().contains('[') => {
                return Err("a document type cannot declare entities or anything else here".into());
            }
            _ => {}
        }
        Ok(())
    }

    fn add_reference(&mut self, reference: &BytesRef) -> Result<(), Flaw> {
        if let Some(character) = reference.resolve_char_ref()? {
            return self.add_text(character.encode_utf8(&mut [0; 4]));
        }
        let name = reference.xml10_content();
        let unknown = || format!("the entity &{name:.40}; is unknown. Write the character itself");
        self.add_text(resolve_xml_entity(&name).ok_or_else(unknown)?)
    }

    fn add_text(&mut self, text: &str) -> Result<(), Flaw> {
        match self.open.last() {
            Some(&index) => self.nodes[index].text += text,
            None if text.trim().is_empty() => {}
            None if self.nodes.is_empty() => return Err("the file is not XML".into()),
            None => return Err("there is text after the last element".into()),
        }
        Ok(())
    }

    fn add_element(
        &mut self,
        tag: &BytesStart,
        span: Range<usize>,
        resolver: &NamespaceResolver,
    ) -> Result<(), Flaw> {
        if self.open.is_empty() && !self.nodes.is_empty() {
            return Err("a file has one outermost element, and this is a second".into());
        }
        if self.open.len() == MAX_DEPTH {
            let message = format!("elements are nested more than {MAX_DEPTH} deep");
            return Err(Flaw(Problem::TooDeep, message));
        }
        let mut attributes = Vec::new();
        for attribute in tag.attributes() {
            if attributes.len() == MAX_ATTRIBUTES {
                let message = format!("the element has more than {MAX_ATTRIBUTES} attributes");
                return Err(Flaw(Problem::TooLarge, message));
            }
            let attribute = attribute?;
            attributes.push(StoredAttribute {
                namespace: self.namespace(resolver.resolve_attribute(attribute.key).0)?,
                name: self.span_of(attribute.key.into_inner()),
                value: attribute.normalized_value(XmlVersion::Implicit1_0)?.into(),
                value_span: self.span_of(&attribute.value),
            });
        }
        let node = Node {
            namespace: self.namespace(resolver.resolve_element(tag.name()).0)?,
            name: self.span_of(tag.name().into_inner()),
            attributes,
            text: String::new(),
            parent: self.open.last().copied(),
            end: self.nodes.len() + 1,
            span,
            content: None,
        };
        self.nodes.push(node);
        Ok(())
    }

    /// Where a slice of the text lies. A reader of a string hands out nothing else.
    fn span_of(&self, part: &str) -> Range<usize> {
        let start = part.as_ptr().addr() - self.text.as_ptr().addr();
        start..start + part.len()
    }

    fn namespace(&mut self, resolved: ResolveResult) -> Result<Arc<str>, Flaw> {
        let name = match resolved {
            ResolveResult::Bound(namespace) => namespace.0,
            ResolveResult::Unbound => "",
            ResolveResult::Unknown(prefix) => {
                return Err(format!("no xmlns:{prefix:.40} declares the prefix").into());
            }
        };
        if let Some(known) = self.namespaces.get(name) {
            return Ok(known.clone());
        }
        let name = Arc::<str>::from(name);
        self.namespaces.insert(name.clone());
        Ok(name)
    }

    fn finish(self) -> Result<Vec<Node>, (usize, Flaw)> {
        match self.open.last().map(|&index| &self.nodes[index]) {
            Some(node) => {
                let name = &self.text[node.name.clone()];
                let message = format!("the file ends before <{name:.40}> is closed");
                Err((node.span.start, message.into()))
            }
            None if self.nodes.is_empty() => Err((0, "the file has no element".into())),
            None => Ok(self.nodes),
        }
    }
}
