//! A read-only XML tree that keeps its source text, so that problems have a place and edits can leave
//! everything else as it was.
//!
//! It never loads anything: a document type may name a DTD, which is not read, and cannot declare entities.

mod decode;
mod encode;
mod name;
mod parse;
mod read;
mod splice;
mod tree;

pub use decode::decode;
pub use encode::encode;
pub use name::{QName, XML_NAMESPACE, continues_name, is_name, split_name, starts_name};
pub use quick_xml::escape::escape;
pub use read::{Name, Piece, TagAttribute, read};
pub use splice::{Markup, Namespace, Splices};
pub use tree::{Attribute, Document, Element};

/// The size of a file.
pub const MAX_BYTES: usize = 16 << 20;
/// Elements inside one another.
pub const MAX_DEPTH: usize = 256;
/// The attributes of one element.
pub const MAX_ATTRIBUTES: usize = 1_000;

/// A place in a file. Both numbers start at 1, and columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

impl Position {
    /// The place of a byte offset. It reads the whole text, so ask a [`Document`] for many places.
    pub fn of(text: &str, offset: usize) -> Self {
        tree::Lines::of(text).position(text, offset)
    }
}

/// Why a file is not XML that can be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub problem: Problem,
    pub message: String,
    pub position: Option<Position>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    Encoding,
    Syntax,
    TooLarge,
    TooDeep,
}
