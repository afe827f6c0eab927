//! The store over an ordered, atomically written backend. Indexes and query plans are written once, here;
//! [`MemoryStore`] keeps records as they are, and [`KeyValueStore`] turns them into bytes for a [`Backend`].
//! A store of another shape shares them through [`Difference`] and [`Indexed`].

mod bytes;
mod codec;
#[cfg(not(target_family = "wasm"))]
mod count;
#[cfg(not(target_family = "wasm"))]
mod feed;
mod index;
mod memory;
mod packed;
mod plan;
mod tally;

pub use bytes::{Backend, Batch, Expectation, FORMAT_VERSION, KeyValueStore};
#[cfg(not(target_family = "wasm"))]
pub use count::count;
pub use index::Difference;
pub use memory::{MemoryStore, Retention};
pub(crate) use plan::loosened;
pub use plan::{Indexed, Scan, candidates, due, select};
pub use tally::tally;
