//! The state machine of one process instance.
//!
//! [`step`] takes a program, a [`State`] and one [`Input`], and runs until every branch waits or its budget
//! is spent. It is deterministic, does not recurse over the tree, and knows no clock, store or file format.
//! What should happen outside leaves as [`Effect`]s, and what happened inside as [`Event`]s.

mod activation;
mod activities;
mod arena;
mod correlation;
mod cost;
mod effect;
mod event;
mod exchanges;
mod facts;
mod faults;
mod host;
mod input;
mod isolation;
mod lifecycle;
mod links;
mod migration;
mod repair;
mod report;
mod state;
mod step;
mod timer;
mod variables;
mod view;

pub use activation::Handle;
pub use arena::{INLINE_BYTES, Page, Part, PartId};
pub use effect::{Effect, IncidentCause, Involved, Relayed, TaskRequest, Wait};
pub use event::{ActivityRecord, Event};
pub use host::{FunctionOutcome, Host};
pub use input::{Error, Input};
pub use migration::{Migration, MigrationProblem, migrate};
pub use report::{Unended, VariableName};
pub use state::{ActivityState, Fault, InstanceState, State};
pub use step::{Context, Journal, step};
pub use timer::next_due;
pub use view::{LiveActivity, ScopeVariables, View, WaitReason};

/// The most activities, snapshots and collected values that one instance holds at a time.
pub const MAX_LIVE_ACTIVITIES: u32 = 1_000_000;
/// What all the expressions of one action may cost. It cannot yield in between.
pub const MAX_ACTION_STEPS: usize = 100_000_000;
