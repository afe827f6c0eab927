//! BPMN 2.0, with the extensions of Flowable, Activiti and Camunda 7.
//!
//! A file is translated into ordinary definitions. Nothing here runs anything.

mod blocks;
pub mod diagram;
pub mod edit;
mod export;
mod file;
mod layout;
mod read;
mod report;
mod search;
mod translate;
mod validate;

pub use blocks::{Unstructured, to_blocks, to_blocks_where_possible};
pub use export::{Exported, Omission, export};
pub use file::{Bpmn, Dialect, File, namespaces, parse};
pub use layout::lay_out;
pub use read::{Reading, is_bpmn_name, read, read_processes, translate};
pub use report::Report;
pub use translate::{HANDLER_VARIABLES, Topic};
pub use validate::validate;
