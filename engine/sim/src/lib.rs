//! Runs the engine in virtual time, the same in a page and on the command line.

pub mod capacity;
mod json;
pub mod scenario;
mod trace;
