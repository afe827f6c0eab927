//! What Flowable has no call for. These routes take and give the engine's own shapes, as an embedded
//! engine does, with variables as plain JSON.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tabane_runtime::batches::{ActivityLoad, TakeOut, WorkInProgress};
use tabane_runtime::compose::All;
use tabane_runtime::incidents::{IncidentQuery, MoveInstance, RetryIncident, SkipActivity};
use tabane_runtime::instances::{GetActivities, Instance, SetVariables};
use tabane_runtime::jobs::{CompleteJob, GetJob};
use tabane_runtime::messages::{GetMessage, Message, MessageQuery, SendMessage};
use tabane_runtime::migration::{Migrate, MigrationReport};
use tabane_runtime::purge::{Purge, Purged};
use tabane_runtime::repository::{DeleteDraft, Draft, DraftQuery, GetDraft, SaveDraft};
use tabane_runtime::tasks::{CompleteTask, CompleteTasks, GetTask};
use tabane_runtime::{Id, Result, WorkId};

use super::conventions::*;
use super::instances::wait_for_end;

pub fn routes(routes: &mut Routes) {
    routes.add(
        Get,
        "/runtime/instances/{id}",
        "Get an instance in full, or wait for its end",
        instance,
    );
    routes.lookup::<GetActivities>(
        "/runtime/instances/{instance}/activities",
        "Get the tree of live activities",
    );
    routes.command::<SetVariables>(
        Post,
        "/runtime/instances/{instance}/variables",
        "Write variables of any scope",
    );
    routes.command::<MoveInstance>(
        Post,
        "/runtime/instances/{instance}/move",
        "Go on at another activity",
    );
    routes.action::<SkipActivity>(
        "/runtime/activities/{activity}/skip",
        "Go on as if an activity had completed",
    );
    routes.add(
        Post,
        "/runtime/migrations",
        "Migrate several instances, or none",
        migrate,
    );
    routes.add(
        Post,
        "/query/migrations",
        "Find out what a migration would do",
        preview_migration,
    );

    routes.lookup::<GetTask>(
        "/runtime/work/tasks/{task}",
        "Get a task in full, with a batch's members",
    );
    routes.action::<CompleteTask>(
        "/runtime/work/tasks/{task}/complete",
        "Complete a task or a batch",
    );
    routes.add(
        Post,
        "/runtime/work/completions",
        "Complete several tasks, or none",
        complete_all,
    );
    routes.lookup::<GetJob>(
        "/runtime/work/jobs/{job}",
        "Get a job in full, with a batch's members",
    );
    routes.action::<CompleteJob>(
        "/runtime/work/jobs/{job}/complete",
        "Complete a job or a batch",
    );
    routes.add(
        Post,
        "/runtime/work/batches/{from}/take-out",
        "Take one member out of a batch",
        take_out,
    );
    routes.add(
        Get,
        "/runtime/work/in-progress",
        "Count a process's tasks, jobs and batches",
        work_in_progress,
    );

    routes.list::<Native<MessageQuery>>("/runtime/messages", "List stored messages");
    routes.add(
        Post,
        "/runtime/messages",
        "Send a message, and wait for its reply",
        send,
    );
    routes.add(
        Get,
        "/runtime/messages/{id}",
        "Get a message, or wait for its reply",
        message,
    );

    routes.list::<Native<IncidentQuery>>("/runtime/incidents", "List incidents");
    routes.action::<RetryIncident>(
        "/runtime/incidents/{incident}/retry",
        "Run again what an incident stopped",
    );
    routes.add(
        Post,
        "/runtime/incidents/retry",
        "Retry several incidents, or none",
        retry_all,
    );

    routes.list::<Native<DraftQuery>>("/repository/drafts", "List drafts");
    routes.add(Post, "/repository/drafts", "Create a draft", create_draft);
    routes.lookup::<GetDraft>("/repository/drafts/{draft}", "Get a draft");
    routes.command::<SaveDraft>(
        Put,
        "/repository/drafts/{draft}",
        "Save over the revision that was opened",
    );
    routes.add(
        Delete,
        "/repository/drafts/{draft}",
        "Delete a draft",
        delete_draft,
    );

    routes.add(
        Post,
        "/history/purge",
        "Delete what ended before a time",
        purge,
    );
}

async fn instance(call: Call, Params(wait): Params<Wait>) -> Result<Json<Instance>> {
    wait_for_end(&call, call.id()?, wait.duration()?)
        .await
        .map(Json)
}

async fn migrate(call: Call, Json(request): Json<Migrate>) -> Result<Json<MigrationReport>> {
    call.execute(request).await.map(Json)
}

async fn preview_migration(
    call: Call,
    Json(request): Json<Migrate>,
) -> Result<Json<MigrationReport>> {
    call.get(request).await.map(Json)
}

async fn complete_all(call: Call, Json(request): Json<CompleteTasks>) -> Result<NoContent> {
    call.execute(request).await.map(|()| Empty)
}

#[derive(Serialize, JsonSchema)]
struct TakenOut {
    /// The instance that is now handled alone.
    instance: Id,
}

async fn take_out(call: Call, FromBody(request): FromBody<TakeOut>) -> Result<Json<TakenOut>> {
    call.execute(request)
        .await
        .map(|instance| Json(TakenOut { instance }))
}

async fn work_in_progress(
    call: Call,
    Params(request): Params<WorkInProgress>,
) -> Result<Json<Vec<ActivityLoad>>> {
    call.engine()
        .work_in_progress(call.caller(), request)
        .await
        .map(Json)
}

async fn send(
    call: Call,
    (Params(wait), Json(request)): (Params<Wait>, Json<SendMessage>),
) -> Result<Json<Message>> {
    let wait = wait.duration()?;
    let sent = call.execute(request).await?;
    Ok(Json(call.settled(sent, wait).await))
}

async fn message(call: Call, Params(wait): Params<Wait>) -> Result<Json<Message>> {
    let message = call.id()?;
    call.until(
        wait.duration()?,
        || call.get(GetMessage { message }),
        Message::is_settled,
    )
    .await
    .map(Json)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct BulkRetry {
    incidents: Vec<WorkId>,
}

async fn retry_all(
    call: Call,
    Json(BulkRetry { incidents }): Json<BulkRetry>,
) -> Result<NoContent> {
    check_bulk(incidents.len())?;
    call.execute(All(incidents
        .into_iter()
        .map(|incident| RetryIncident { incident })
        .collect()))
        .await?;
    Ok(Empty)
}

async fn create_draft(call: Call, Json(request): Json<SaveDraft>) -> Result<Created<Draft>> {
    refuse_if("draft", request.draft.is_some())?;
    call.execute(request).await.map(Created)
}

async fn delete_draft(call: Call, FromUrl(request): FromUrl<DeleteDraft>) -> Result<NoContent> {
    call.execute(request).await.map(|()| Empty)
}

async fn purge(call: Call, Json(request): Json<Purge>) -> Result<Json<Purged>> {
    call.detached(|call| async move { call.engine().purge(call.caller(), request).await })
        .await
        .map(Json)
}
