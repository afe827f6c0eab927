//! From text to a tree.

use tabane_xml::{MAX_BYTES, Piece, Problem, TagAttribute, is_name, read, split_name};

use super::{Kind, NONE, ROOT, Span, Tree};
use crate::Error;

/// A guess that spares most documents a second allocation.
const BYTES_PER_NODE: usize = 16;

pub(super) fn is_forbidden(character: char) -> bool {
    matches!(character, '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}')
}

fn checked(text: &str) -> Result<&str, String> {
    // This test, without branches, is quick and clears nearly all text.
    let may_be_forbidden = |byte: u8| (byte < b' ') & (byte != b'\n') | (byte == 0xef);
    if text
        .bytes()
        .fold(false, |any, it| any | may_be_forbidden(it))
        && let Some(character) = text.chars().find(|&it| is_forbidden(it))
    {
        let code = u32::from(character);
        return Err(format!("XML does not allow the character U+{code:04X}"));
    }
    Ok(text)
}

fn split(written: &str) -> Result<(&str, &str), String> {
    split_name(written).ok_or_else(|| format!("`{written:.40}` is not a name"))
}

fn declared_prefix(name: &str) -> Option<&str> {
    match name.strip_prefix("xmlns")? {
        "" => Some(""),
        rest => rest.strip_prefix(':'),
    }
}

impl Tree {
    /// Parses text that has been decoded already, so its declaration's encoding does not count.
    pub fn parse(text: &str) -> Result<Self, Error> {
        Ok(Self::read(text)?)
    }

    pub(crate) fn read(text: &str) -> Result<Self, tabane_xml::Error> {
        if text.len() > MAX_BYTES {
            return Err(tabane_xml::Error {
                problem: Problem::TooLarge,
                message: format!("the document is larger than {} MiB", MAX_BYTES >> 20),
                position: None,
            });
        }
        let mut tree = Self::empty();
        tree.text.reserve(text.len());
        tree.slots.reserve(text.len() / BYTES_PER_NODE);
        let mut open = ROOT;
        read(text, |piece, span| {
            match piece {
                Piece::Start(name, attributes) => {
                    open = tree.start(open, name.written, attributes)?;
                    let (start, end) = (span.start as u32, span.start as u32);
                    tree.slot_mut(open).value = Span { start, end };
                }
                Piece::End => open = tree.slot(open).parent,
                Piece::Text(text) => tree.add_text(open, checked(text)?),
                Piece::Comment(text) => _ = tree.add(open, Kind::Comment, "", checked(text)?),
                Piece::Instruction { target, data } => {
                    split(target)?;
                    let data = checked(data)?.replace("\r\n", "\n").replace('\r', "\n");
                    tree.add(open, Kind::ProcessingInstruction, target, &data);
                }
            }
            Ok(())
        })?;
        Ok(tree)
    }

    fn start(
        &mut self,
        parent: u32,
        name: &str,
        attributes: &[TagAttribute],
    ) -> Result<u32, String> {
        let (prefix, local) = split(name)?;
        let element = self.add(parent, Kind::Element, local, "");
        for TagAttribute { name, value, .. } in attributes {
            match declared_prefix(name.written) {
                Some(prefix) if prefix.is_empty() || is_name(prefix) && !value.is_empty() => {
                    self.bind(element, prefix, checked(value)?);
                }
                Some(_) => return Err(format!("`{:.40}` declares no prefix", name.written)),
                None => {}
            }
        }
        self.slot_mut(element).declaration = self.declared(element, prefix)?;
        let mut prefixed = 0;
        for TagAttribute { name, value, .. } in attributes {
            if declared_prefix(name.written).is_none() {
                let (prefix, local) = split(name.written)?;
                let attribute = self.add(element, Kind::Attribute, local, checked(value)?);
                if !prefix.is_empty() {
                    self.slot_mut(attribute).declaration = self.declared(element, prefix)?;
                    prefixed += 1;
                }
            }
        }
        if prefixed > 1 {
            let attributes = self.at(element).attributes();
            let mut names = std::collections::BTreeSet::new();
            for it in attributes {
                if !names.insert((it.local_name(), it.namespace())) {
                    return Err(format!(
                        "two attributes are named `{:.40}`",
                        it.local_name()
                    ));
                }
            }
        }
        Ok(element)
    }

    fn declared(&self, element: u32, prefix: &str) -> Result<u32, String> {
        let none = prefix.is_empty().then_some(NONE);
        let found = self.lookup(element, prefix).or(none);
        found.ok_or_else(|| format!("`{prefix:.40}` cannot be a prefix"))
    }
}
