//! An instance's history, folded into one row for each activity that started and each edge that was taken.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tabane_model::definition::GatewayType;
use tabane_model::program::NodeKind;
use tabane_runtime::history::{HistoryEntry, HistoryEvent, TaskNote};
use tabane_runtime::instances::{ActivityInstance, Instance, InstanceQuery};
use tabane_runtime::repository::Outline;
use tabane_runtime::store::Sort;
use tabane_runtime::{Id, Page, Paging, Result, Text, Timestamp, WorkId};

use super::{INSTANCES, millis_between, replay, rows_of_instances};
use crate::api::conventions::*;
use crate::api::instances::InstanceFilter;

#[derive(Clone, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HistoricActivityInstanceResponse {
    id: String,
    activity_id: Text,
    activity_name: Option<Text>,
    activity_type: &'static str,
    #[serde(flatten)]
    definition: DefinitionLink,
    process_instance_id: Id,
    process_instance_url: String,
    execution_id: WorkId,
    task_id: Option<WorkId>,
    called_process_instance_id: Option<Id>,
    assignee: Option<Text>,
    #[serde(serialize_with = "with_millis")]
    start_time: Timestamp,
    #[serde(serialize_with = "with_millis")]
    end_time: Option<Timestamp>,
    duration_in_millis: Option<i64>,
    tenant_id: Text,
}

type Row = HistoricActivityInstanceResponse;

/// BPMN's name for a kind of activity, where it has one.
fn activity_type(outline: &Outline, activity: &ActivityInstance) -> &'static str {
    let kind = || Some(&outline.program[outline.program.find(&activity.activity)?].kind);
    match activity.kind {
        "task" => "userTask",
        "invoke" | "function" => "serviceTask",
        "call" => "callActivity",
        "receive" => "receiveTask",
        "send" => "sendTask",
        "wait" => "intermediateCatchEvent",
        "scope" => "subProcess",
        "gateway" => match kind() {
            Some(NodeKind::Gateway {
                gateway_type: GatewayType::Parallel,
                ..
            }) => "parallelGateway",
            _ => "exclusiveGateway",
        },
        other => other,
    }
}

struct Fold {
    outline: Outline,
    /// What all the instance's rows have in common.
    blank: Row,
    rows: Vec<Row>,
    by_number: HashMap<u64, usize>,
    by_batch: HashMap<WorkId, usize>,
}

impl Fold {
    fn take(&mut self, entry: HistoryEntry) {
        match entry.event {
            HistoryEvent::Activity(activity) => self.activity(&activity, entry.at),
            HistoryEvent::Task(note) => self.task(note),
            HistoryEvent::Edge { edge } => self.rows.push(Row {
                id: format!("{}-edge{}", self.blank.process_instance_id, self.rows.len()),
                activity_id: edge,
                activity_type: "sequenceFlow",
                start_time: entry.at,
                end_time: Some(entry.at),
                duration_in_millis: Some(0),
                ..self.blank.clone()
            }),
            _ => {}
        }
    }

    fn activity(&mut self, activity: &ActivityInstance, at: Timestamp) {
        let Some(start_time) = activity.started_at.filter(|_| activity.parent != 0) else {
            return;
        };
        let position = *self.by_number.entry(activity.number).or_insert_with(|| {
            let id = WorkId {
                owner: self.blank.process_instance_id,
                number: activity.number,
            };
            self.rows.push(Row {
                id: id.to_string(),
                activity_id: activity.activity.clone(),
                activity_name: activity_name(&self.outline, &activity.activity),
                activity_type: activity_type(&self.outline, activity),
                execution_id: id,
                start_time,
                ..self.blank.clone()
            });
            self.rows.len() - 1
        });
        let row = &mut self.rows[position];
        row.end_time = activity.state.has_ended().then_some(at);
        row.duration_in_millis = millis_between(Some(start_time), row.end_time);
    }

    async fn link_calls(&mut self, call: &Call) -> Result {
        if !self
            .rows
            .iter()
            .any(|row| row.activity_type == "callActivity")
        {
            return Ok(());
        }
        let query = InstanceQuery {
            parent: Some(self.blank.process_instance_id),
            ..InstanceQuery::default()
        };
        for called in call.all(query, |_| true).await? {
            if let Some(&position) = called
                .parent_activity
                .and_then(|number| self.by_number.get(&number))
            {
                self.rows[position].called_process_instance_id = Some(called.id);
            }
        }
        Ok(())
    }

    fn task(&mut self, note: TaskNote) {
        let position = if note.task.owner == self.blank.process_instance_id {
            self.by_number.get(&note.task.number).copied()
        } else {
            // A batch's id does not tell which run of the activity joined it, but that is the latest.
            let latest = || {
                self.rows
                    .iter()
                    .rposition(|row| row.activity_id == note.activity)
            };
            let position = self.by_batch.get(&note.task).copied().or_else(latest);
            self.by_batch
                .extend(position.map(|position| (note.task, position)));
            position
        };
        if let Some(row) = position.map(|position| &mut self.rows[position]) {
            (row.task_id, row.assignee) = (Some(note.task), note.assignee);
        }
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(rename = "ActivityFilter")]
pub struct ActivityFilter<const RUNNING: bool> {
    process_instance_id: Option<AnyId>,
    process_definition_id: Option<AnyId>,
    activity_id: Option<Text>,
    activity_instance_id: Option<String>,
    activity_name: Option<Text>,
    activity_type: Option<String>,
    execution_id: Option<AnyId>,
    task_assignee: Option<Text>,
    finished: Option<bool>,
}

impl<const RUNNING: bool> ActivityFilter<RUNNING> {
    async fn of_instance(&self, call: &Call, instance: Instance) -> Result<Vec<Row>> {
        let outline = call.outline(instance.definition).await?;
        let blank = Row {
            definition: call.definition_link(Some(&outline)),
            process_instance_id: instance.id,
            process_instance_url: call.link(INSTANCES, instance.id),
            execution_id: instance.id.into(),
            tenant_id: instance.tenant,
            ..Row::default()
        };
        let mut fold = Fold {
            outline,
            blank,
            rows: Vec::new(),
            by_number: HashMap::new(),
            by_batch: HashMap::new(),
        };
        replay(call, instance.id, |entry| fold.take(entry)).await?;
        fold.link_calls(call).await?;
        fold.rows.retain(|row| {
            is(&self.activity_id, &row.activity_id)
                && is(&self.activity_instance_id, &row.id)
                && is_some(&self.activity_name, &row.activity_name)
                && is(&self.activity_type.as_deref(), &row.activity_type)
                && AnyId::admits(self.execution_id, row.execution_id)
                && is_some(&self.task_assignee, &row.assignee)
                && is(&self.finished, &row.end_time.is_some())
        });
        Ok(fold.rows)
    }
}

impl<const RUNNING: bool> Filter for ActivityFilter<RUNNING> {
    type Row = Row;

    fn sorts(&self) -> Sorts<Row> {
        // One instance's rows are in the order of their starts already, however many they are.
        let by_start = if self.process_instance_id.is_some() {
            Order::Stored(Sort::Created)
        } else {
            by!(start_time)
        };
        vec![
            ("startTime", by_start),
            ("processInstanceId", Order::Stored(Sort::Created)),
            ("endTime", by!(end_time)),
            ("duration", by!(duration_in_millis)),
            ("activityId", by!(activity_id)),
            ("activityName", by!(activity_name)),
            ("activityType", by!(activity_type)),
            ("executionId", by!(execution_id)),
            ("activityInstanceId", Order::Stored(Sort::Created)),
            ("processDefinitionId", by!(definition.process_definition_id)),
            ("tenantId", Order::Stored(Sort::Created)),
        ]
    }

    async fn rows(&self, call: &Call, paging: Paging) -> Result<Page<Row>> {
        let instances = InstanceFilter::of(self.process_instance_id, self.process_definition_id)
            .only_running(RUNNING);
        rows_of_instances(call, instances, paging, |instance| {
            self.of_instance(call, instance)
        })
        .await
    }
}
