//! BPMN 2.0, with the extensions of Flowable, Activiti and Camunda 7.
//!
//! A file is translated into ordinary definitions. Nothing here runs anything.

pub mod diagram;
pub mod edit;
mod file;
mod layout;
mod read;
mod report;
mod translate;
mod validate;

pub use file::{Bpmn, Dialect, File, namespaces, parse};
pub use layout::lay_out;
pub use read::{Reading, is_bpmn_name, read, read_processes, translate};
pub use report::Report;
pub use translate::Topic;
pub use validate::validate;
