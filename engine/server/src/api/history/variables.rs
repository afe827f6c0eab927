//! The last value of each variable, and every value that it has had.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tabane_runtime::history::HistoryEvent;
use tabane_runtime::instances::Instance;
use tabane_runtime::store::Sort;
use tabane_runtime::{Id, Page, Paging, Result, Text, Timestamp, WorkId};

use super::bpmn::is_translated;
use super::last_values::{ROOT, last_values};
use super::{INSTANCES, replay, rows_of_instances};
use crate::api::conventions::*;
use crate::api::instances::InstanceFilter;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HistoricVariableResponse {
    id: String,
    process_instance_id: Id,
    process_instance_url: String,
    execution_id: WorkId,
    task_id: (),
    variable: Variable,
}

fn show(
    call: &Call,
    instance: Id,
    scope: u64,
    suffix: impl std::fmt::Display,
    variable: Variable,
) -> HistoricVariableResponse {
    let execution_id = WorkId {
        owner: instance,
        number: if scope == ROOT { 0 } else { scope },
    };
    HistoricVariableResponse {
        id: format!("{execution_id}.{suffix}"),
        process_instance_id: instance,
        process_instance_url: call.link(INSTANCES, instance),
        execution_id,
        task_id: (),
        variable,
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(rename = "HistoricVariableFilter")]
pub struct VariableFilter<const RUNNING: bool> {
    process_instance_id: Option<AnyId>,
    execution_id: Option<AnyId>,
    variable_name: Option<Text>,
    variable_name_like: Option<Text>,
    /// Leaves out the variables of inner scopes.
    exclude_local_variables: Option<bool>,
    /// Only true: the local variables of tasks are never listed.
    exclude_task_variables: Option<bool>,
}

impl<const RUNNING: bool> VariableFilter<RUNNING> {
    async fn of_instance(
        &self,
        call: &Call,
        instance: Instance,
    ) -> Result<Vec<HistoricVariableResponse>> {
        let (id, with_locals) = (instance.id, self.exclude_local_variables != Some(true));
        let program = call.outline(instance.definition).await?.program;
        // Flowable has no history of variables without that of activities.
        if !RUNNING && is_translated(&program) && !program.history.keeps_activities() {
            return Ok(Vec::new());
        }
        let mut last = last_values(call, instance, with_locals).await?;
        last.retain(|(_, name), _| {
            is(&self.variable_name, name) && like(&self.variable_name_like, Some(name))
        });
        let rows = last
            .into_iter()
            .map(|((number, name), variable)| show(call, id, number, name, variable));
        Ok(rows
            .filter(|row| AnyId::admits(self.execution_id, row.execution_id))
            .collect())
    }
}

impl<const RUNNING: bool> Filter for VariableFilter<RUNNING> {
    type Row = HistoricVariableResponse;

    fn sorts(&self) -> Sorts<Self::Row> {
        vec![
            ("variableName", by!(variable.name)),
            ("processInstanceId", Order::Stored(Sort::Created)),
        ]
    }

    async fn rows(&self, call: &Call, paging: Paging) -> Result<Page<Self::Row>> {
        refuse_if(
            "excludeTaskVariables",
            self.exclude_task_variables == Some(false),
        )?;
        let instances = InstanceFilter::of(self.process_instance_id, None).only_running(RUNNING);
        rows_of_instances(call, instances, paging, |instance| {
            self.of_instance(call, instance)
        })
        .await
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HistoricDetailResponse {
    #[serde(flatten)]
    write: HistoricVariableResponse,
    /// The activity that wrote it.
    activity_instance_id: WorkId,
    #[serde(serialize_with = "with_millis")]
    time: Timestamp,
    /// Always `variableUpdate`.
    detail_type: &'static str,
    /// Counts the writes of the variable, from 0.
    revision: u32,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct DetailFilter {
    id: Option<String>,
    process_instance_id: Option<AnyId>,
    execution_id: Option<AnyId>,
    activity_instance_id: Option<AnyId>,
    /// All details are updates of variables.
    #[serde(rename = "selectOnlyVariableUpdates")]
    _select_only_variable_updates: Option<bool>,
}

impl DetailFilter {
    async fn of_instance(&self, call: &Call, instance: Id) -> Result<Vec<HistoricDetailResponse>> {
        let (mut rows, mut writes) = (Vec::new(), HashMap::new());
        replay(call, instance, |entry| {
            let HistoryEvent::Variable {
                name,
                value,
                scope_number,
                writer,
                ..
            } = entry.event
            else {
                return;
            };
            let revision = *writes
                .entry((scope_number, name.clone()))
                .and_modify(|count| *count += 1)
                .or_insert(0);
            rows.push(HistoricDetailResponse {
                write: show(
                    call,
                    instance,
                    scope_number,
                    rows.len(),
                    Variable::new(name, value, None),
                ),
                activity_instance_id: WorkId {
                    owner: instance,
                    number: writer,
                },
                time: entry.at,
                detail_type: "variableUpdate",
                revision,
            });
        })
        .await?;
        rows.retain(|row| {
            is(&self.id, &row.write.id)
                && AnyId::admits(self.execution_id, row.write.execution_id)
                && AnyId::admits(self.activity_instance_id, row.activity_instance_id)
        });
        Ok(rows)
    }
}

impl Filter for DetailFilter {
    type Row = HistoricDetailResponse;

    fn sorts(&self) -> Sorts<Self::Row> {
        vec![
            ("processInstanceId", Order::Stored(Sort::Created)),
            ("time", by!(time)),
            ("name", by!(write.variable.name)),
            ("revision", by!(revision)),
        ]
    }

    async fn rows(&self, call: &Call, paging: Paging) -> Result<Page<Self::Row>> {
        let instances = InstanceFilter::of(self.process_instance_id, None);
        rows_of_instances(call, instances, paging, |instance| {
            self.of_instance(call, instance.id)
        })
        .await
    }
}
