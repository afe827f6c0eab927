//! Scenarios: what people, services and the clock do to a process, and what should come of it.
//!
//! A [`Stage`] is an engine with a virtual clock, on which [`Step`]s are performed. A [`Player`] replays a
//! [`Scenario`] on a stage of its own, and [`record`] makes a scenario of what was done on one. A
//! [`Timeline`] needs only an instance's history, and so does [`retell`], which makes a scenario too.

mod coverage;
mod decisions;
mod expect;
mod file;
mod format;
mod mocks;
mod picture;
mod player;
mod record;
mod retell;
mod stage;
mod timeline;
mod watch;
mod work;

pub use coverage::{Coverage, Tally};
pub use decisions::{Branch, Decision};
#[cfg(feature = "schema")]
pub use file::json_schema;
pub use format::{Expect, Mock, Mocks, Scenario, Step, Verb};
pub use picture::{Picture, Runs};
pub use player::{Divergence, Player};
pub use record::{Input, Recording, record};
pub use retell::{Past, retell};
pub use stage::{Performed, Stage, Zones};
pub use timeline::{Change, Moment, Timeline};
pub use work::Work;

/// How the name of a scenario's file ends.
pub const EXTENSION: &str = ".scenario.json";
