//! The engine for JavaScript. The TypeScript in `ts/` is the only caller.
//!
//! A call names one of the [`operations!`], and its arguments and all that it leads to cross the boundary
//! once each way, on a tape. What is not specific to wasm is here for `bin/describe.rs`, from whose output
//! the TypeScript types are generated.

#[cfg(target_family = "wasm")]
mod host;
mod operations;
pub mod shapes;

use std::sync::OnceLock;

use tabane_runtime::Result;
use tabane_runtime::repository::{Deploy, Resource};

type ReadFiles = fn(Vec<Resource>) -> Result<Deploy>;

static READ_FILES: OnceLock<ReadFiles> = OnceLock::new();

/// Each module in `bin/` begins with this, and says how it compiles the named files of a deployment.
pub fn start(read_files: ReadFiles) {
    #[cfg(target_family = "wasm")]
    host::report_panics();
    READ_FILES.get_or_init(|| read_files);
}
