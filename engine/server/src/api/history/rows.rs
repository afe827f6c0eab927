//! Flowable's rows for activities and sequence flows.

use std::collections::HashSet;
use std::ops::{Index, IndexMut};

use schemars::JsonSchema;
use serde::Serialize;
use tabane_model::program::Node;
use tabane_runtime::{Id, Text, Timestamp, WorkId};

use super::millis_between;
use crate::api::conventions::*;

#[derive(Clone, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HistoricActivityInstanceResponse {
    pub id: String,
    pub activity_id: Text,
    pub activity_name: Option<Text>,
    pub activity_type: &'static str,
    #[serde(flatten)]
    pub definition: DefinitionLink,
    pub process_instance_id: Id,
    pub process_instance_url: String,
    pub execution_id: WorkId,
    pub task_id: Option<WorkId>,
    pub called_process_instance_id: Option<Id>,
    pub assignee: Option<Text>,
    #[serde(serialize_with = "with_millis")]
    pub start_time: Timestamp,
    #[serde(serialize_with = "with_millis")]
    pub end_time: Option<Timestamp>,
    pub duration_in_millis: Option<i64>,
    pub tenant_id: Text,
}

pub type Row = HistoricActivityInstanceResponse;

impl Row {
    pub fn end(&mut self, at: Option<Timestamp>) {
        (self.end_time, self.duration_in_millis) = (at, millis_between(Some(self.start_time), at));
    }
}

/// The rows of one instance while they are being gathered. Each keeps its position.
pub struct Rows {
    /// What they all have in common.
    pub blank: Row,
    pub all: Vec<Row>,
    /// Those that turned out to have no counterpart in Flowable.
    pub dropped: HashSet<usize>,
}

impl Rows {
    pub fn new(blank: Row) -> Self {
        Self {
            blank,
            all: Vec::new(),
            dropped: HashSet::new(),
        }
    }

    pub fn begin(
        &mut self,
        kind: &'static str,
        id: &str,
        name: Option<Text>,
        at: Timestamp,
    ) -> usize {
        let position = self.all.len();
        self.all.push(Row {
            id: format!("{}-row{position}", self.blank.process_instance_id),
            activity_id: id.into(),
            activity_name: name,
            activity_type: kind,
            start_time: at,
            ..self.blank.clone()
        });
        position
    }

    pub fn begin_node(&mut self, kind: &'static str, node: &Node, at: Timestamp) -> usize {
        self.begin(kind, node.element_id(), node.name.clone(), at)
    }

    pub fn into_kept(self) -> Vec<Row> {
        let rows = self.all.into_iter().enumerate();
        rows.filter_map(|(position, row)| (!self.dropped.contains(&position)).then_some(row))
            .collect()
    }
}

impl Index<usize> for Rows {
    type Output = Row;

    fn index(&self, position: usize) -> &Row {
        &self.all[position]
    }
}

impl IndexMut<usize> for Rows {
    fn index_mut(&mut self, position: usize) -> &mut Row {
        &mut self.all[position]
    }
}
