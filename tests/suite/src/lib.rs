//! The behaviour that the runtime must show on every store.
//!
//! Implement [`Database`] for a store, and call [`suite!`] in a test file:
//!
//! ```ignore
//! tabane_suite::suite!(#[tokio::test], Scratch::create().await);
//! ```
//!
//! The cases use no thread, timer or system clock, so they run under any executor and in a browser. After
//! each one, the store is checked for consistency.

#[macro_use]
mod notation;

pub mod audit;
mod bytes;
pub mod cases;
mod client;
mod host;
mod spy;
mod world;

pub use bytes::{Bytes, pause};
pub use futures_util::future::LocalBoxFuture;
pub use world::{Database, World};

include!(concat!(env!("OUT_DIR"), "/cases.rs"));

/// Declares every case as an `async fn` with the given attribute. The expression is evaluated in each of
/// them, may await, and gives an empty [`Database`]. The items of the calling module are in scope.
#[macro_export]
macro_rules! suite {
    (#[$attribute:meta], $database:expr $(,)?) => {
        $crate::with_cases! { #[$attribute], $database; }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! instantiate {
    (#[$attribute:meta], $database:expr; $($module:ident [$($case:ident)*])*) => {$(
        mod $module {
            use super::*;
            $(
                #[$attribute]
                async fn $case() {
                    let world = $crate::World::new(Box::new($database)).await;
                    Box::pin($crate::cases::$module::$case(&world)).await;
                    Box::pin(world.audit()).await;
                }
            )*
        }
    )*};
}
