//! Tabane's runtime: commands, queries and access rules over a [`Store`], the same on every host.
//!
//! An [`Engine`] carries out a [`Command`] with [`execute`](Engine::execute), answers a [`Lookup`] with
//! [`get`](Engine::get) and a [`Query`] with [`list`](Engine::list), and does what is due with
//! [`tick`](Engine::tick). This crate knows no transport, no user interface and no particular database.

#[cfg(feature = "archive")]
pub mod archive;
pub mod batches;
mod caller;
mod clock;
pub mod compose;
pub mod credentials;
mod engine;
mod environment;
mod error;
#[cfg(not(target_family = "wasm"))]
pub mod feed;
pub mod history;
mod ids;
pub mod incidents;
pub mod instances;
pub mod jobs;
pub mod limits;
pub mod messages;
pub mod migration;
mod operations;
pub mod people;
mod portable;
pub mod purge;
pub mod repository;
pub mod sessions;
pub mod signals;
pub mod store;
pub mod tasks;
pub mod tenants;
mod transaction;
pub mod waits;
pub mod workload;

pub use caller::{Caller, Role};
pub use clock::VirtualClock;
pub use engine::{Command, Engine, Lookup, Options, Page, Paging, Query, erased};
#[cfg(not(target_family = "wasm"))]
pub use environment::SystemEnvironment;
pub use environment::{Environment, Notice, Subject};
pub use error::{Error, ErrorCode, ErrorDetails, FieldProblem, Result};
pub use ids::{Id, WorkId};
pub use portable::{BoxFuture, Shareable, Shared};
pub use store::Store;
pub use tabane_expr::{Map, Period, Text, Timestamp, Value};
pub use tabane_kernel::{ActivityState, Fault, FunctionOutcome, InstanceState};
