//! `/history`: instances and tasks, running or ended, and what each instance did.

mod activities;
mod boundaries;
mod bpmn;
mod cancellations;
mod endings;
mod feed;
mod fold;
mod last_values;
mod names;
mod race;
mod rows;
mod variables;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tabane_runtime::history::{GetHistory, HistoryEntry};
use tabane_runtime::instances::{GetInstance, Instance};
use tabane_runtime::limits::MAX_PAGE_SIZE;
use tabane_runtime::store::Sort;
use tabane_runtime::tasks::{GetTask, Task, TaskState};
use tabane_runtime::{Id, InstanceState, Page, Paging, Result, Text, Timestamp};

use super::conventions::*;
use super::instances::{InstanceFilter, InstanceSummary, wait_for_end};
use super::tasks::{TaskFilter, TaskSummary};

const INSTANCES: &str = "history/historic-process-instances";
/// How much of one instance's history is turned into Flowable's rows.
const MAX_ENTRIES: usize = 500_000;

pub fn routes(routes: &mut Routes) {
    routes.searchable::<HistoricInstanceFilter>(
        "/history/historic-process-instances",
        "List running and ended instances",
    );
    routes.add(
        Get,
        "/history/historic-process-instances/{id}",
        "Get an instance, or wait for its end",
        instance,
    );
    routes.searchable::<HistoricTaskFilter>(
        "/history/historic-task-instances",
        "List open and ended tasks",
    );
    routes.add(
        Get,
        "/history/historic-task-instances/{id}",
        "Get an open or ended task",
        task,
    );
    routes.searchable::<activities::ActivityFilter<false>>(
        "/history/historic-activity-instances",
        "List the activities that have started",
    );
    routes.searchable::<variables::VariableFilter<false>>(
        "/history/historic-variable-instances",
        "List variables with their last values",
    );
    routes.searchable::<variables::DetailFilter>(
        "/history/historic-detail",
        "List every write of a variable",
    );
    routes.searchable::<activities::ActivityFilter<true>>(
        "/runtime/activity-instances",
        "List the activities that have started in running instances",
    );
    routes.searchable::<variables::VariableFilter<true>>(
        "/runtime/variable-instances",
        "List the variables of running instances",
    );
    feed::routes(routes);
}

fn millis_between(start: Option<Timestamp>, end: Option<Timestamp>) -> Option<i64> {
    Some(end?.millis() - start?.millis())
}

/// The store's order of ends leaves out what has not ended, so it serves only lists that do too.
fn end_order<Row>(finished: Option<bool>, otherwise: Order<Row>) -> Order<Row> {
    if finished == Some(true) {
        Order::Stored(Sort::Ended)
    } else {
        otherwise
    }
}

/// Passes an instance's whole history to `take`, oldest first.
async fn replay(call: &Call, instance: Id, mut take: impl FnMut(HistoryEntry)) -> Result {
    let mut request = GetHistory {
        instance,
        after: None,
        limit: Some(MAX_PAGE_SIZE),
    };
    for _ in 0..MAX_ENTRIES / MAX_PAGE_SIZE as usize {
        let Some(history) = found(call.get(request.clone()).await)? else {
            return Ok(());
        };
        history.entries.into_iter().for_each(&mut take);
        if !history.has_more {
            return Ok(());
        }
        request.after = Some(history.end);
    }
    Err(invalid(format!(
        "instance {instance} has more than {MAX_ENTRIES} history entries. Read them from /history/instances/{instance}."
    )))
}

/// The rows of a few instances. Each may have many, so they are taken a few at a time.
async fn rows_of_instances<Row, F: Future<Output = Result<Vec<Row>>>>(
    call: &Call,
    filter: InstanceFilter,
    mut paging: Paging,
    rows: impl Fn(Instance) -> F,
) -> Result<Page<Row>> {
    paging.limit = paging.limit.min(Some(16));
    let descending = paging.descending;
    let instances = filter.find(call, filter.finished, paging).await?;
    let mut items = Vec::new();
    for mut own in futures_util::future::try_join_all(instances.items.into_iter().map(rows)).await?
    {
        if descending {
            own.reverse();
        }
        items.append(&mut own);
    }
    Ok(Page {
        items,
        next: instances.next,
    })
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct HistoricProcessInstanceResponse {
    #[serde(flatten)]
    summary: InstanceSummary,
    #[serde(serialize_with = "with_millis")]
    end_time: Option<Timestamp>,
    duration_in_millis: Option<i64>,
    /// Why it was terminated, or the fault that ended it.
    delete_reason: Option<Text>,
    /// `running`, `completed`, `cancelled` or `faulted`.
    state: &'static str,
    /// This and `endActivityId` are given only for BPMN.
    start_activity_id: Option<Text>,
    end_activity_id: Option<Text>,
    #[serde(skip)]
    source: Instance,
}

impl HistoricProcessInstanceResponse {
    async fn add_endings(&mut self, call: &Call) -> Result {
        let instance = &self.source;
        let program = call.outline(instance.definition).await?.program;
        if !bpmn::is_translated(&program) {
            return Ok(());
        }
        self.start_activity_id = instance
            .first_and_last
            .as_ref()
            .map(|[first, _]| first.clone());
        let ending = endings::ending(call, instance).await?;
        (self.end_activity_id, self.delete_reason) = (ending.element, ending.reason);
        Ok(())
    }
}

async fn show_instance(
    call: &Call,
    instance: Instance,
    with_variables: bool,
) -> Result<HistoricProcessInstanceResponse> {
    Ok(HistoricProcessInstanceResponse {
        end_time: instance.ended_at,
        duration_in_millis: millis_between(Some(instance.started_at), instance.ended_at),
        delete_reason: instance
            .reason
            .clone()
            .or_else(|| Some(format!("fault {}", instance.fault.as_ref()?.name).into())),
        state: match instance.state {
            InstanceState::Unexecution | InstanceState::Executing => "running",
            InstanceState::Completed => "completed",
            InstanceState::Terminated => "cancelled",
            InstanceState::Faulted => "faulted",
        },
        start_activity_id: None,
        end_activity_id: None,
        source: instance.clone(),
        summary: InstanceSummary::new(call, INSTANCES, instance, with_variables).await?,
    })
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(transparent)]
struct HistoricInstanceFilter(InstanceFilter);

impl Filter for HistoricInstanceFilter {
    type Row = HistoricProcessInstanceResponse;

    fn can_count(&self, filters: &[String]) -> bool {
        are_among(filters, InstanceFilter::STORED)
    }

    fn sorts(&self) -> Sorts<Self::Row> {
        vec![
            ("processInstanceId", Order::Stored(Sort::Created)),
            ("startTime", Order::Stored(Sort::Created)),
            ("endTime", end_order(self.0.finished, by!(end_time))),
            ("duration", by!(duration_in_millis)),
            ("businessKey", by!(summary.business_key)),
            ("tenantId", Order::Stored(Sort::Created)),
            (
                "processDefinitionId",
                by!(summary.definition.process_definition_id),
            ),
        ]
    }

    async fn rows(&self, call: &Call, paging: Paging) -> Result<Page<Self::Row>> {
        let page = self.0.find(call, self.0.finished, paging).await?;
        map_async(page, |instance| {
            show_instance(call, instance, self.0.includes_variables())
        })
        .await
    }

    async fn complete(&self, call: &Call, row: &mut Self::Row) -> Result {
        row.add_endings(call).await
    }
}

async fn instance(
    call: Call,
    Params(wait): Params<Wait>,
) -> Result<Json<HistoricProcessInstanceResponse>> {
    let instance = wait_for_end(&call, call.id()?, wait.duration()?).await?;
    let mut shown = show_instance(&call, instance, false).await?;
    shown.add_endings(&call).await?;
    Ok(Json(shown))
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct HistoricTaskInstanceResponse {
    #[serde(flatten)]
    summary: TaskSummary,
    #[serde(serialize_with = "with_millis")]
    start_time: Timestamp,
    #[serde(serialize_with = "with_millis")]
    end_time: Option<Timestamp>,
    duration_in_millis: Option<i64>,
    work_time_in_millis: Option<i64>,
    delete_reason: Option<Text>,
}

impl HistoricTaskInstanceResponse {
    /// Says what canceled a task of a BPMN process.
    async fn explain(&mut self, call: &Call) -> Result {
        if let Some(instance) = self
            .summary
            .process_instance_id
            .filter(|_| self.delete_reason.is_some())
            && let Ok(instance) = call.get(GetInstance { instance }).await
            && let Some(cause) =
                endings::cancellation(call, &instance, self.summary.id.number).await?
        {
            self.delete_reason = cause.reason;
        }
        Ok(())
    }
}

async fn show_task(call: &Call, task: Task) -> Result<HistoricTaskInstanceResponse> {
    Ok(HistoricTaskInstanceResponse {
        start_time: task.created_at,
        end_time: task.ended_at,
        duration_in_millis: millis_between(Some(task.created_at), task.ended_at),
        work_time_in_millis: millis_between(task.claimed_at, task.ended_at),
        delete_reason: (task.state == TaskState::Canceled).then(|| "canceled".into()),
        summary: TaskSummary::new(call, ["history/historic-task-instances", INSTANCES], task)
            .await?,
    })
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(transparent)]
struct HistoricTaskFilter(TaskFilter);

impl Filter for HistoricTaskFilter {
    type Row = HistoricTaskInstanceResponse;

    fn can_count(&self, filters: &[String]) -> bool {
        are_among(filters, TaskFilter::STORED)
    }

    fn sorts(&self) -> Sorts<Self::Row> {
        vec![
            ("taskInstanceId", Order::Stored(Sort::Created)),
            ("startTime", Order::Stored(Sort::Created)),
            ("start", Order::Stored(Sort::Created)),
            ("endTime", end_order(self.0.finished, by!(end_time))),
            ("dueDate", Order::Stored(Sort::Due)),
            ("priority", Order::Stored(Sort::Priority)),
            ("duration", by!(duration_in_millis)),
            ("name", by!(summary.name)),
            ("assignee", by!(summary.assignee)),
            ("owner", by!(summary.owner)),
            ("processInstanceId", by!(summary.process_instance_id)),
            ("taskDefinitionKey", by!(summary.task_definition_key)),
            ("description", by!(summary.description)),
            ("executionId", by!(summary.execution_id)),
            (
                "processDefinitionId",
                by!(summary.definition.process_definition_id),
            ),
            ("tenantId", Order::Stored(Sort::Created)),
        ]
    }

    async fn rows(&self, call: &Call, paging: Paging) -> Result<Page<Self::Row>> {
        map_async(self.0.find(call, self.0.finished, paging).await?, |task| {
            show_task(call, task)
        })
        .await
    }

    async fn complete(&self, call: &Call, row: &mut Self::Row) -> Result {
        row.explain(call).await?;
        self.0.include_variables(call, &mut row.summary).await
    }
}

async fn task(call: Call, (): ()) -> Result<Json<HistoricTaskInstanceResponse>> {
    let mut shown = show_task(&call, call.get(GetTask { task: call.id()? }).await?.task).await?;
    shown.explain(&call).await?;
    Ok(Json(shown))
}
