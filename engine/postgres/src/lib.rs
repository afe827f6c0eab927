//! Tabane's store on Postgres 15 and later, which any number of servers can share.
//!
//! It keeps the runtime's records and index entries in two tables, and knows no business rule. `docs/sql.md`
//! describes its settings and the views for reporting.

mod address;
mod changes;
mod commit;
mod connection;
mod due;
mod error;
mod facts;
mod index;
mod migrations;
#[cfg(feature = "scratch")]
pub mod scratch;
mod store;
mod tls;

pub use store::PostgresStore;
