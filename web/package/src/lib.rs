//! The engine for JavaScript. The TypeScript in `ts/` is the only caller.
//!
//! A call names one of the [`operations!`], and its arguments and all that it leads to cross the boundary
//! once each way, on a tape. What is not specific to wasm is here for `bin/describe.rs`, from whose output
//! the TypeScript types are generated.

#[cfg(target_family = "wasm")]
mod host;
mod operations;
pub mod shapes;
