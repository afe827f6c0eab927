//! BPMN 2.0, with the extensions of Flowable, Activiti and Camunda 7.
//!
//! A file is translated into ordinary definitions. Nothing here runs anything.

mod file;
mod report;
mod validate;

pub use file::{Bpmn, Dialect, File, namespaces, parse};
pub use report::Report;
pub use validate::validate;
