//! Tabane's server and command line. It translates HTTP and arguments into the runtime's commands, and
//! holds no business rule of its own.

pub mod api;
pub mod auth;
mod background;
pub mod cli;
pub mod error;
mod host;
mod metrics;
mod routes;
mod server;
mod services;
pub mod settings;
mod shares;
mod state;
pub mod store;
pub mod tls;

pub use server::Server;
pub use state::AppState;
