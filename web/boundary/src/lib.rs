//! What every call of the npm package passes through. It is a crate of its own so that it can be compiled
//! for speed, and the generated code of the bindings for size.
#![cfg(target_family = "wasm")]

pub mod memory;
pub mod tape;
