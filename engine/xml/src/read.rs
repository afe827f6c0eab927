//! From quick-xml's events to the pieces of one document, within the limits. Trees are built from these.

use std::borrow::Cow;
use std::ops::Range;

use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::attributes::AttrError;
use quick_xml::events::{BytesStart, Event};
use quick_xml::name::{NamespaceError, NamespaceResolver, ResolveResult};
use quick_xml::{NsReader, XmlVersion};

use crate::{Error, MAX_ATTRIBUTES, MAX_DEPTH, Position, Problem};

pub enum Piece<'p> {
    Start(Name<'p>, &'p [TagAttribute<'p>]),
    /// After `<name/>`, its span is empty.
    End,
    /// Text inside an element. One run of it may come in several pieces.
    Text(&'p str),
    Comment(&'p str),
    Instruction {
        target: &'p str,
        data: &'p str,
    },
}

#[derive(Clone, Copy)]
pub struct Name<'p> {
    /// With its prefix.
    pub written: &'p str,
    pub(crate) namespace: &'p str,
}

pub struct TagAttribute<'p> {
    pub name: Name<'p>,
    pub value: Cow<'p, str>,
    pub(crate) value_span: Range<usize>,
}

/// What is wrong with the current piece of markup.
struct Flaw(Problem, String);

impl From<String> for Flaw {
    fn from(message: String) -> Self {
        Self(Problem::Syntax, message)
    }
}

impl From<&str> for Flaw {
    fn from(message: &str) -> Self {
        message.to_owned().into()
    }
}

impl From<AttrError> for Flaw {
    fn from(error: AttrError) -> Self {
        error.to_string().into()
    }
}

impl From<quick_xml::Error> for Flaw {
    /// The error itself says only that the XML is ill-formed. Its source says why.
    fn from(error: quick_xml::Error) -> Self {
        match (&error, std::error::Error::source(&error)) {
            (quick_xml::Error::Namespace(NamespaceError::TooManyBindings(most)), _) => {
                format!("more than {most} namespace declarations are in scope").into()
            }
            (_, cause) => format!("{:.200}", cause.unwrap_or(&error).to_string()).into(),
        }
    }
}

struct Reading<'t, F> {
    text: &'t str,
    take: F,
    /// The span of the current event.
    span: Range<usize>,
    /// The names of the open elements.
    open: Vec<Range<usize>>,
    has_element: bool,
}

/// Hands each piece and its span to `take`, which may refuse it with a message.
pub fn read(
    text: &str,
    take: impl FnMut(Piece, Range<usize>) -> Result<(), String>,
) -> Result<(), Error> {
    let mut reading = Reading {
        text,
        take,
        span: 0..0,
        open: Vec::new(),
        has_element: false,
    };
    reading.all().map_err(|Flaw(problem, message)| Error {
        problem,
        message,
        position: Some(Position::of(text, reading.span.start)),
    })
}

/// Where a slice of the text lies. A reader of a string hands out nothing else.
pub(crate) fn span_of(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

fn name<'p>(written: &'p str, resolved: ResolveResult<'p>) -> Result<Name<'p>, Flaw> {
    let namespace = match resolved {
        ResolveResult::Bound(namespace) => namespace.0,
        ResolveResult::Unbound => "",
        ResolveResult::Unknown(prefix) => {
            return Err(format!("no xmlns:{prefix:.40} declares the prefix").into());
        }
    };
    Ok(Name { written, namespace })
}

impl<F: FnMut(Piece, Range<usize>) -> Result<(), String>> Reading<'_, F> {
    fn all(&mut self) -> Result<(), Flaw> {
        // The reader would skip a byte order mark without counting it.
        let skipped = self.text.len() - self.text.trim_start_matches('\u{feff}').len();
        let mut reader = NsReader::from_str(&self.text[skipped..]);
        loop {
            self.span.start = skipped + reader.buffer_position() as usize;
            let event = reader.read_event()?;
            self.span.end = skipped + reader.buffer_position() as usize;
            match event {
                Event::Eof => return self.finish(),
                event => self.event(event, reader.resolver())?,
            }
        }
    }

    fn give(&mut self, piece: Piece) -> Result<(), Flaw> {
        Ok((self.take)(piece, self.span.clone())?)
    }

    fn event(&mut self, event: Event, resolver: &NamespaceResolver) -> Result<(), Flaw> {
        match event {
            Event::Empty(tag) => {
                self.start(&tag, resolver)?;
                self.span.start = self.span.end;
                self.end()
            }
            Event::Start(tag) => self.start(&tag, resolver),
            Event::End(_) => self.end(),
            Event::Text(text) => self.text(&text.xml10_content()),
            Event::CData(text) => self.text(&text.xml10_content()),
            Event::GeneralRef(reference) => {
                if let Some(character) = reference.resolve_char_ref()? {
                    return self.text(character.encode_utf8(&mut [0; 4]));
                }
                let name = reference.xml10_content();
                let unknown =
                    || format!("the entity &{name:.40}; is unknown. Write the character itself");
                self.text(resolve_xml_entity(&name).ok_or_else(unknown)?)
            }
            Event::Comment(text) => self.give(Piece::Comment(&text.xml10_content())),
            Event::PI(instruction) => self.give(Piece::Instruction {
                target: instruction.target(),
                data: instruction.content().trim_ascii_start(),
            }),
            Event::DocType(declaration) if declaration.xml10_content().contains('[') => {
                Err("a document type cannot declare entities or anything else here".into())
            }
            _ => Ok(()),
        }
    }

    fn text(&mut self, text: &str) -> Result<(), Flaw> {
        match self.open.last() {
            Some(_) => self.give(Piece::Text(text)),
            None if text.trim().is_empty() => Ok(()),
            None if self.has_element => Err("there is text after the last element".into()),
            None => Err("the file is not XML".into()),
        }
    }

    fn start(&mut self, tag: &BytesStart, resolver: &NamespaceResolver) -> Result<(), Flaw> {
        if self.open.is_empty() && self.has_element {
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
            let key = attribute.key;
            attributes.push(TagAttribute {
                name: name(key.into_inner(), resolver.resolve_attribute(key).0)?,
                value: attribute.normalized_value(XmlVersion::Implicit1_0)?,
                value_span: span_of(self.text, &attribute.value),
            });
        }
        let key = tag.name();
        let name = name(key.into_inner(), resolver.resolve_element(key).0)?;
        self.has_element = true;
        self.open.push(span_of(self.text, name.written));
        self.give(Piece::Start(name, &attributes))
    }

    fn end(&mut self) -> Result<(), Flaw> {
        self.open.pop().ok_or("nothing is open")?;
        self.give(Piece::End)
    }

    fn finish(&mut self) -> Result<(), Flaw> {
        if let Some(name) = self.open.pop() {
            self.span.start = name.start - 1;
            let name = &self.text[name];
            return Err(format!("the file ends before <{name:.40}> is closed").into());
        }
        self.span.start = 0;
        match self.has_element {
            true => Ok(()),
            false => Err("the file has no element".into()),
        }
    }
}
