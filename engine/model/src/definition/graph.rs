//! Control flow by tokens that move over edges.

use serde::{Deserialize, Serialize};
use tabane_model_derive::Read;

use super::{Activity, Expression, is_default};

/// Runs a node whenever a token reaches it, and completes when no token is left.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Graph {
    pub nodes: Vec<Activity>,
    pub edges: Vec<Edge>,
    /// The ids of the nodes that get the first tokens. By default, all nodes that no edge leads to.
    #[serde(default, skip_serializing_if = "is_default")]
    pub start: Vec<String>,
}

/// A way for tokens from one node to another.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Edge {
    /// Unique in the definition.
    pub id: String,
    /// The name that people see.
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: Option<String>,
    /// The id of a node, or of one of a node's fault or event handlers.
    pub from: String,
    /// The id of a node.
    pub to: String,
    /// The edge is taken only if this is true.
    #[serde(default, skip_serializing_if = "is_default")]
    pub when: Option<Expression>,
    /// The edge is taken only if no other edge from the same place is.
    #[serde(default, skip_serializing_if = "is_default")]
    pub default: bool,
    /// Leaves it out of history.
    #[serde(default, skip_serializing_if = "is_default")]
    pub hidden: bool,
}

/// A node of a graph that splits and joins tokens.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Gateway {
    #[serde(rename = "type")]
    pub gateway_type: GatewayType,
    /// A parallel gateway waits for this many tokens, by whichever edges they come.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tokens: Option<u32>,
    /// An inclusive gateway waits for every token that can still come, and takes them all at once.
    #[serde(default, skip_serializing_if = "is_default")]
    pub drain: bool,
    /// When a complex gateway fires, with `activationCount` tokens waiting. By default, at the first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub when: Option<Expression>,
}

/// How a gateway splits and joins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum GatewayType {
    /// Passes each token on, along the first edge whose condition is true.
    #[default]
    Exclusive,
    /// Waits for a token on every incoming edge, then sends one along every outgoing edge.
    Parallel,
    /// Waits for a token on every incoming edge that can still bring one, then takes each true edge.
    Inclusive,
    /// Takes each true edge once its `when` holds, and then absorbs one token of each remaining incoming edge.
    Complex,
    /// Sends a token along every edge. The first of them whose event comes cancels the others.
    Event,
}
