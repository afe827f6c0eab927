//! The cases. Every `pub async fn` in these modules is one.

pub mod access;
pub mod batches;
pub mod bottleneck;
pub mod cost;
pub mod fairness;
#[cfg(not(target_family = "wasm"))]
pub mod feed;
pub mod history;
pub mod instances;
pub mod jobs;
pub mod lists;
pub mod merging;
pub mod messages;
pub mod migration;
pub mod races;
pub mod random;
pub mod repository;
pub mod signals;
pub mod store;
pub mod tasks;
pub mod timers;

pub(crate) mod prelude {
    pub(crate) use futures_util::future::{LocalBoxFuture, join, join_all};
    pub(crate) use serde_json::json;
    pub(crate) use tabane_runtime::{
        ErrorCode, Options, Role, batches::*, history::*, incidents::*, instances::*, jobs::*,
        messages::*, migration::*, people::*, repository::*, signals::*, tasks::*, waits::*,
    };

    pub(crate) use crate::client::Client;
    pub(crate) use crate::notation::{Json, column, joined, parse, text};
    pub(crate) use crate::world::{Setup, World};
}
