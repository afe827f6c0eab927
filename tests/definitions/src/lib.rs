//! Definitions for tests: a short way to write them, and random ones.

mod edits;
mod generate;
pub mod notation;

pub use generate::Generator;
