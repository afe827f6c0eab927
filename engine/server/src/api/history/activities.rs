//! The list of activities that have started, and of edges that were taken.

use schemars::JsonSchema;
use serde::Deserialize;
use tabane_runtime::instances::Instance;
use tabane_runtime::store::Sort;
use tabane_runtime::{Page, Paging, Result, Text};

use super::fold::Fold;
use super::rows::Row;
use super::{INSTANCES, replay, rows_of_instances};
use crate::api::conventions::*;
use crate::api::instances::InstanceFilter;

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
        let mut fold = Fold::new(&outline.program, blank);
        replay(call, instance.id, |entry| fold.take(entry)).await?;
        let mut rows = fold.finish(call).await?;
        rows.retain(|row| {
            is(&self.activity_id, &row.activity_id)
                && is(&self.activity_instance_id, &row.id)
                && is_some(&self.activity_name, &row.activity_name)
                && is(&self.activity_type.as_deref(), &row.activity_type)
                && AnyId::admits(self.execution_id, row.execution_id)
                && is_some(&self.task_assignee, &row.assignee)
                && is(&self.finished, &row.end_time.is_some())
        });
        Ok(rows)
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
