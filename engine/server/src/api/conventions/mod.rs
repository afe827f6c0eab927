//! What all resources share: reading requests, paging, variables, and describing it all in OpenAPI.

mod call;
mod elements;
mod filters;
mod lists;
mod native;
mod routes;
mod variables;
mod wire;

pub use call::{Call, DefinitionLink, Wait, escape, join_definition_id};
pub use elements::{activity_name, comes_from, element_id, node};
pub use filters::{AnyId, Names, after, among, is, is_some, like, like_any_case, only, within};
pub(super) use lists::by;
pub use lists::{Filter, Order, Sorts, are_among, keep, keep_async, map, map_async, rows_at_once};
pub use native::{FromBody, FromUrl, Native};
pub use routes::Verb::{Delete, Get, Post, Put};
pub use routes::{Description, Routes, Verb};
pub use variables::{Scope, Variable, VariableQuery, VariableType, Variables, show_variables};
pub use wire::{
    ANY_MEDIA_TYPE, Created, Download, Empty, Files, Input, Json, NoContent, Nulls, Params, Reply,
    Unused, query_pairs, with_millis,
};

use tabane_runtime::{Error, ErrorCode};

pub fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::InvalidInput, message)
}

pub fn not_found(what: impl std::fmt::Display) -> Error {
    Error::new(ErrorCode::NotFound, format!("there is no {what}"))
}

/// Things are not as the caller thought.
pub fn conflict(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::Outdated, message)
}

pub fn forbidden(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::Forbidden, message)
}

/// Turns "not found" into `None`.
pub fn found<T>(outcome: Result<T, Error>) -> Result<Option<T>, Error> {
    match outcome {
        Err(error) if error.code == ErrorCode::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// Refuses a field whose value asks for something that Tabane does not do.
pub fn refuse_if(field: &str, is_asked: bool) -> Result<(), Error> {
    if is_asked {
        Err(invalid(format!("this value of `{field}` is not supported")))
    } else {
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Suspension {
    Suspend,
    Activate,
}

impl Suspension {
    /// Whether it is suspended afterwards. Asking for what is so already is a conflict.
    pub fn from(self, is_suspended: bool) -> Result<bool, Error> {
        match (self, is_suspended) {
            (Self::Suspend, true) => Err(conflict("it is already suspended")),
            (Self::Activate, false) => Err(conflict("it is already active")),
            _ => Ok(!is_suspended),
        }
    }
}

/// Flowable refuses an empty list too.
pub fn check_bulk(count: usize) -> Result<(), Error> {
    match count {
        0 => Err(invalid("a request must name at least one thing")),
        _ => tabane_runtime::limits::check_bulk(count),
    }
}
