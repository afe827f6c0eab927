//! The `*.tabane.json` text: reading it with every problem reported, and writing it.

mod document;
mod encoding;
mod file;
mod object;
mod reader;
mod syntax;
mod writer;

pub(crate) use document::{Document, TokenId};
pub use encoding::decode;
pub use file::JsonFile;
pub(crate) use object::{Object, Role, Take};
pub(crate) use reader::{Read, Reader};
