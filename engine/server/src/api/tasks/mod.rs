//! `/runtime/tasks`. A batch is one task.

mod actions;
mod forms;
mod links;
mod search;

pub use actions::member_results;
pub use search::TaskFilter;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tabane_model::program::NodeKind;
use tabane_runtime::batches::Batch;
use tabane_runtime::compose::Then;
use tabane_runtime::store::Sort;
use tabane_runtime::tasks::{
    CancelTask, CreateTask, Delegation, GetTask, Patch, Task, TaskDetails, UpdateTask,
};
use tabane_runtime::{Id, Page, Paging, Result, Text, Timestamp, WorkId};

use super::conventions::*;

pub fn routes(routes: &mut Routes) {
    routes.searchable::<OpenFilter>("/runtime/tasks", "List open tasks");
    routes.add(
        Post,
        "/runtime/tasks",
        "Create a task that belongs to no process",
        create,
    );
    routes.add(Get, "/runtime/tasks/{id}", "Get an open task", get);
    routes.add(Put, "/runtime/tasks/{id}", "Change a task", update);
    routes.add(
        Delete,
        "/runtime/tasks/{id}",
        "Cancel a task that belongs to no process",
        delete,
    );
    routes.add(
        Get,
        "/runtime/tasks/{id}/subtasks",
        "List a task's open sub-tasks",
        subtasks,
    );
    actions::routes(routes);
    forms::routes(routes);
    links::routes(routes);
}

/// What open and historic tasks both show.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TaskSummary {
    pub id: WorkId,
    url: String,
    pub owner: Option<Text>,
    pub assignee: Option<Text>,
    pub name: Option<Text>,
    pub description: Option<Text>,
    pub category: Option<Text>,
    #[serde(serialize_with = "with_millis")]
    due_date: Option<Timestamp>,
    priority: i64,
    #[serde(serialize_with = "with_millis")]
    claim_time: Option<Timestamp>,
    pub task_definition_key: Option<Text>,
    tenant_id: Text,
    form_key: Option<Text>,
    parent_task_id: Option<WorkId>,
    pub execution_id: Option<WorkId>,
    /// A batch has none.
    pub process_instance_id: Option<Id>,
    process_instance_url: Option<String>,
    #[serde(flatten)]
    pub definition: DefinitionLink,
    variables: Vec<Variable>,
    business_key: Option<Text>,
    /// How many cases it serves.
    size: u32,
    batch: Option<Batch>,
    #[serde(flatten)]
    #[schemars(skip)]
    nulls: Nulls,
}

impl TaskSummary {
    /// `collections` are where the task and its instance are found.
    pub async fn new(call: &Call, collections: [&str; 2], task: Task) -> Result<Self> {
        let outline = match task.definition {
            Some(definition) => Some(call.outline(definition).await?),
            None => None,
        };
        let node = outline
            .as_ref()
            .zip(task.activity.as_ref())
            .and_then(|(outline, activity)| node(outline, activity));
        // The engine names a task by its id where a BPMN element has no name.
        let is_nameless = node.is_some_and(|node| {
            node.origin.is_some() && node.label().is_none() && node.id == task.name
        });
        Ok(Self {
            id: task.id,
            url: call.link(collections[0], task.id),
            owner: task.owner,
            assignee: task.assignee,
            name: (!is_nameless).then_some(task.name),
            category: task.category,
            description: task.description,
            due_date: task.due,
            priority: task.priority,
            claim_time: task.claimed_at,
            form_key: task.computed_form_key.or_else(|| {
                node.and_then(|node| {
                    if let NodeKind::Task(task) = &node.kind {
                        task.form_key.clone()
                    } else {
                        None
                    }
                })
            }),
            task_definition_key: task.activity,
            tenant_id: task.tenant,
            parent_task_id: task.parent,
            execution_id: task.instance.map(|_| task.id),
            process_instance_id: task.instance,
            process_instance_url: task.instance.map(|id| call.link(collections[1], id)),
            definition: call.definition_link(outline.as_ref()),
            variables: Vec::new(),
            business_key: task.business_key,
            size: task.size,
            batch: task.batch,
            nulls: Nulls(&[
                "scopeDefinitionId",
                "scopeId",
                "subScopeId",
                "scopeType",
                "propagatedStageInstanceId",
            ]),
        })
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct TaskResponse {
    #[serde(flatten)]
    summary: TaskSummary,
    delegation_state: Option<Delegation>,
    #[serde(serialize_with = "with_millis")]
    create_time: Timestamp,
    suspended: bool,
    parent_task_url: Option<String>,
    execution_url: Option<String>,
}

async fn show(call: &Call, task: Task) -> Result<TaskResponse> {
    Ok(TaskResponse {
        delegation_state: task.delegation,
        create_time: task.created_at,
        suspended: task.suspended,
        parent_task_url: task.parent.map(|id| call.link("runtime/tasks", id)),
        execution_url: task
            .instance
            .map(|_| call.link("runtime/executions", task.id)),
        summary: TaskSummary::new(call, ["runtime/tasks", "runtime/process-instances"], task)
            .await?,
    })
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(transparent)]
struct OpenFilter(TaskFilter);

impl Filter for OpenFilter {
    type Row = TaskResponse;

    fn can_count(&self, filters: &[String]) -> bool {
        are_among(filters, TaskFilter::STORED)
    }

    fn sorts(&self) -> Sorts<Self::Row> {
        vec![
            ("id", Order::Stored(Sort::Created)),
            ("createTime", Order::Stored(Sort::Created)),
            ("dueDate", Order::Stored(Sort::Due)),
            ("priority", Order::Stored(Sort::Priority)),
            ("name", by!(summary.name)),
            ("description", by!(summary.description)),
            ("assignee", by!(summary.assignee)),
            ("owner", by!(summary.owner)),
            ("executionId", by!(summary.execution_id)),
            ("processInstanceId", by!(summary.process_instance_id)),
            ("taskDefinitionKey", by!(summary.task_definition_key)),
            ("tenantId", Order::Stored(Sort::Created)),
        ]
    }

    async fn rows(&self, call: &Call, paging: Paging) -> Result<Page<Self::Row>> {
        refuse_if("finished", self.0.finished == Some(true))?;
        map_async(self.0.find(call, Some(false), paging).await?, |task| {
            show(call, task)
        })
        .await
    }

    async fn complete(&self, call: &Call, row: &mut Self::Row) -> Result {
        self.0.include_variables(call, &mut row.summary).await
    }
}

/// A task that has ended is found only in the history.
pub fn open(task: Result<TaskDetails>) -> Result<TaskDetails> {
    let details = task?;
    match details.task.ended_at {
        Some(_) => Err(not_found(format_args!("open task {}", details.task.id))),
        None => Ok(details),
    }
}

async fn named(call: &Call) -> Result<TaskDetails> {
    open(call.get(GetTask { task: call.id()? }).await)
}

async fn get(call: Call, (): ()) -> Result<Json<TaskResponse>> {
    show(&call, named(&call).await?.task).await.map(Json)
}

async fn subtasks(call: Call, (): ()) -> Result<Json<Vec<TaskResponse>>> {
    let open = named(&call)
        .await?
        .subtasks
        .into_iter()
        .filter(|task| task.ended_at.is_none());
    let page = map_async(rows_at_once(open, &Paging::default()), |task| {
        show(&call, task)
    })
    .await?;
    Ok(Json(page.items))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct NewTask {
    name: Text,
    description: Option<Text>,
    assignee: Option<Text>,
    /// By default the caller.
    owner: Option<Text>,
    due_date: Option<Timestamp>,
    priority: Option<i64>,
    parent_task_id: Option<AnyId>,
    tenant_id: Option<Text>,
    #[serde(default, rename = "category")]
    _category: Unused,
    #[serde(default, rename = "formKey")]
    _form_key: Unused,
    #[serde(default, rename = "delegationState")]
    _delegation_state: Unused,
}

async fn create(call: Call, Json(request): Json<NewTask>) -> Result<Created<TaskResponse>> {
    call.check_tenant(request.tenant_id.as_deref())?;
    if request.owner.is_some() && request.owner != call.caller().user {
        return Err(invalid(
            "the caller owns a new task. Change its `owner` afterwards.",
        ));
    }
    let create = CreateTask {
        name: request.name,
        description: request.description,
        assignee: request.assignee,
        due: request.due_date,
        priority: request.priority,
        parent: request.parent_task_id.map(|id| id.0),
        ..CreateTask::default()
    };
    show(&call, call.execute(create).await?).await.map(Created)
}

/// What is left out stays as it is, and null clears it.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
struct TaskChange {
    name: Option<Text>,
    #[schemars(with = "Option<Text>")]
    description: Patch<Text>,
    #[schemars(with = "Option<Text>")]
    assignee: Patch<Text>,
    #[schemars(with = "Option<Text>")]
    owner: Patch<Text>,
    #[schemars(with = "Option<Timestamp>")]
    due_date: Patch<Timestamp>,
    priority: Option<i64>,
}

async fn update(call: Call, Json(change): Json<TaskChange>) -> Result<Json<TaskResponse>> {
    let TaskChange {
        name,
        description,
        assignee,
        owner,
        due_date: due,
        priority,
    } = change;
    let update = UpdateTask {
        task: call.id()?,
        name,
        description,
        assignee,
        owner,
        due,
        priority,
        ..UpdateTask::default()
    };
    show(&call, call.execute(update).await?).await.map(Json)
}

async fn delete(call: Call, (): ()) -> Result<NoContent> {
    let task = call.id()?;
    let cancel = Then(GetTask { task }, move |current| {
        match open(current)?.task.process {
            Some(_) => Err(forbidden(
                "a task that belongs to a process cannot be deleted",
            )),
            None => Ok(CancelTask { task }),
        }
    });
    call.execute(cancel).await?;
    Ok(Empty)
}
