//! The HTTP API, as its clients see it.

mod bpmn;
mod bpmn_endings;
mod bpmn_rows;
mod clients;
mod events;
mod extensions;
mod flowable;
mod harness;
mod history;
mod hostile;
mod identity;
mod instances;
mod limits;
mod lists;
mod openapi;
mod repository;
mod soap;
#[path = "../support/mod.rs"]
mod support;
mod tasks;
mod workers;
