//! Compiled jobs, functions, tasks and calls.

use tabane_expr::{Period, Text};

use super::{Correlation, Formula, Output, Payload};
use crate::definition::FormField;

#[derive(Debug)]
pub struct Invoke {
    pub topic: Formula,
    pub input: Option<Payload>,
    pub output: Output,
    pub policy: JobPolicy,
    pub batch: Option<Batch>,
    pub correlate: Vec<Correlation>,
}

/// How long an attempt may take, and how a job that fails is tried again.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct JobPolicy {
    pub attempts: u32,
    pub delay_millis: i64,
    pub factor: f64,
    pub max_delay_millis: i64,
    pub timeout_millis: i64,
    /// The definition sets the timeout, so that no lease may be longer.
    pub has_timeout: bool,
}

impl Default for JobPolicy {
    fn default() -> Self {
        Self {
            attempts: 3,
            delay_millis: 10_000,
            factor: 2.0,
            max_delay_millis: 3_600_000,
            timeout_millis: 300_000,
            has_timeout: false,
        }
    }
}

#[derive(Debug)]
pub struct Function {
    pub function: Text,
    pub input: Option<Payload>,
    pub output: Output,
}

#[derive(Debug)]
pub struct Task {
    pub title: Option<Formula>,
    pub category: Option<Formula>,
    pub description: Option<Formula>,
    pub assignee: Option<Formula>,
    pub candidate_users: Vec<Formula>,
    pub candidate_groups: Vec<Formula>,
    pub owner: Option<Formula>,
    pub roles: Vec<TaskRole>,
    pub skipped: bool,
    pub priority: Option<Formula>,
    pub due: Option<Formula>,
    pub form: Vec<FormField>,
    pub open_form: bool,
    /// As it is written.
    pub form_key: Option<Text>,
    pub computed_form_key: Option<Formula>,
    pub id_variable: Option<Text>,
    pub input: Option<Payload>,
    pub output: Output,
    pub batch: Option<Batch>,
}

#[derive(Debug)]
pub struct TaskRole {
    pub role: Text,
    pub user: Option<Formula>,
    pub group: Option<Formula>,
}

#[derive(Debug)]
pub struct Batch {
    pub key: Formula,
    pub max: u32,
    /// The least number of members, and how long a batch is held back for them.
    pub hold: Option<(u32, Period)>,
    pub merge: bool,
}

#[derive(Debug)]
pub struct Call {
    pub process: Formula,
    pub business_key: Option<Formula>,
    pub id_variable: Option<Text>,
    pub same_deployment: bool,
    pub input: Option<Payload>,
    pub output: Output,
}
