//! Activities that decide which of their children run, and when.

use serde::{Deserialize, Serialize};
use tabane_model_derive::Read;

use super::{Activity, EventHandler, Expression, Place, is_default};

/// Runs its steps in order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Sequence {
    pub steps: Vec<Activity>,
}

/// Runs its branches in parallel, and completes when all of them have ended.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Flow {
    pub branches: Vec<Activity>,
    /// Orderings between activities anywhere inside the branches.
    #[serde(default, skip_serializing_if = "is_default")]
    pub links: Vec<Link>,
}

/// Holds one activity back until another has ended.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Link {
    /// Unique in the definition. Join conditions name the link by it.
    pub id: String,
    /// The name that people see.
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: Option<String>,
    /// The id of the activity that goes first.
    pub from: String,
    /// The id of the activity that waits.
    pub to: String,
    /// The link's value once `from` has completed, over the variables around `from`. By default it is true.
    #[serde(default, skip_serializing_if = "is_default")]
    pub when: Option<Expression>,
}

/// What a false join condition leads to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum JoinFailure {
    /// The activity is omitted, and the links that leave it become false.
    #[default]
    Skip,
    /// The fault `joinFailure` is thrown.
    Fault,
}

/// Runs the first case whose condition is true.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Switch {
    pub cases: Vec<Case>,
    /// Runs if no condition is true.
    #[serde(default, skip_serializing_if = "is_default")]
    pub otherwise: Option<Box<Activity>>,
}

/// One way through a switch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Case {
    pub when: Expression,
    pub body: Activity,
}

/// Repeats its body for as long as a condition is true.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct While {
    pub condition: Expression,
    #[serde(default, skip_serializing_if = "is_default")]
    pub test: LoopTest,
    pub body: Box<Activity>,
}

/// When a loop tests its condition.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum LoopTest {
    #[default]
    Before,
    /// The body runs at least once.
    After,
}

/// Runs its body once for each item of a list, or each number of a range.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ForEach {
    /// The list. Give either this, or `from` and `to`.
    #[serde(rename = "in", default, skip_serializing_if = "is_default")]
    pub list: Option<Expression>,
    /// The first number of the range.
    #[serde(default, skip_serializing_if = "is_default")]
    pub from: Option<Expression>,
    /// The last number of the range, which is included.
    #[serde(default, skip_serializing_if = "is_default")]
    pub to: Option<Expression>,
    /// The variable that holds the item or number inside the body.
    #[serde(default, skip_serializing_if = "is_default")]
    pub item: Option<String>,
    /// The variable that holds the position, from 0, inside the body.
    #[serde(default, skip_serializing_if = "is_default")]
    pub index: Option<String>,
    /// Starts all repetitions at once.
    #[serde(default, skip_serializing_if = "is_default")]
    pub parallel: bool,
    /// Tested after each repetition, with its variables and `completed`, `active` and `total`.
    /// Once it is true, the other repetitions are canceled.
    #[serde(default, skip_serializing_if = "is_default")]
    pub complete_when: Option<Expression>,
    /// How many repetitions are enough, evaluated once at the start.
    #[serde(default, skip_serializing_if = "is_default")]
    pub complete_after: Option<Expression>,
    /// Counts towards `completeAfter` only repetitions whose body handled no fault.
    #[serde(default, skip_serializing_if = "is_default")]
    pub successful_only: bool,
    /// Gathers one value from each repetition into a list.
    #[serde(default, skip_serializing_if = "is_default")]
    pub collect: Option<Collect>,
    /// Keeps the counts of repetitions in variables. `completeWhen` then reads those, and is given none.
    #[serde(default, skip_serializing_if = "is_default")]
    pub counters: Option<Counters>,
    pub body: Activity,
}

/// Where a `forEach` writes how many repetitions it has, at its start and as each one ends.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Counters {
    pub completed: Place,
    pub active: Place,
    pub total: Place,
}

/// The list that a `forEach` builds, in the order of its items.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Collect {
    /// Evaluated as each repetition ends, with its variables.
    pub value: Expression,
    /// Where the list is written at the end.
    pub to: Place,
}

/// Waits for the first of several messages, signals or timers, and runs that branch alone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Pick {
    pub branches: Vec<EventHandler>,
    /// A message for one of the branches creates the instance.
    #[serde(default, skip_serializing_if = "is_default")]
    pub start: bool,
}
