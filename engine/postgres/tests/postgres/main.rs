//! The store and its views, on a real Postgres.

mod archive;
mod bpel;
mod connections;
mod flowable;
mod hcsc;
mod store;
mod suite;
mod support;
