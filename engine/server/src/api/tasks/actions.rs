//! Doing a task, and commenting on it.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tabane_runtime::batches::MemberResults;
use tabane_runtime::tasks::{
    AddComment, ClaimTask, Comment, CompleteOnBehalf, CompleteTask, DelegateTask, GetTask,
    ReleaseTask, ResolveTask, Task,
};
use tabane_runtime::{ErrorCode, Id, Result, Text, Timestamp, WorkId};

use crate::api::conventions::*;

pub fn routes(routes: &mut Routes) {
    routes.add(
        Post,
        "/runtime/tasks/{id}",
        "Complete, claim, unclaim, delegate or resolve a task",
        act,
    );
    routes.add(
        Get,
        "/runtime/tasks/{id}/comments",
        "List a task's comments",
        comments,
    );
    routes.add(
        Post,
        "/runtime/tasks/{id}/comments",
        "Comment on a task",
        add_comment,
    );
    routes.add(
        Get,
        "/runtime/tasks/{id}/comments/{comment}",
        "Get a comment",
        comment,
    );
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum Action {
    Complete,
    Claim,
    Unclaim,
    Delegate,
    Resolve,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct TaskActionRequest {
    action: Action,
    /// For `claim` and `delegate`. Claiming for nobody unclaims.
    assignee: Option<Text>,
    /// For `complete` and `resolve`.
    #[serde(default)]
    variables: Variables,
    /// For `complete`: the variables of single members of a batch, by the id of the member or its instance.
    results: Option<BTreeMap<String, Variables>>,
    /// For `complete` and `claim`: the revision of the batch that the caller saw.
    revision: Option<u32>,
    #[serde(default, rename = "formDefinitionId")]
    _form_definition_id: Unused,
    #[serde(default, rename = "outcome")]
    _outcome: Unused,
    #[serde(default, rename = "transientVariables")]
    _transient_variables: Unused,
}

pub fn member_results(results: Option<&BTreeMap<String, Variables>>) -> Result<MemberResults> {
    let each = results.into_iter().flatten().map(|(member, variables)| {
        let id = member.parse().map_err(|_| {
            invalid(format!(
                "there is a result for {member}, which is not a member"
            ))
        })?;
        Ok((id, variables.read(&[Scope::Global])?.into()))
    });
    each.collect()
}

async fn act(call: Call, Json(request): Json<TaskActionRequest>) -> Result<Empty<200>> {
    use Action::*;
    let (task, result) = (call.id()?, request.variables.data()?);
    let TaskActionRequest {
        action,
        assignee,
        results,
        revision,
        ..
    } = request;
    let fields: [(&str, bool, &[Action]); 4] = [
        ("assignee", assignee.is_some(), &[Claim, Delegate]),
        ("variables", !result.is_null(), &[Complete, Resolve]),
        ("results", results.is_some(), &[Complete]),
        ("revision", revision.is_some(), &[Complete, Claim]),
    ];
    if let Some((name, ..)) = fields
        .iter()
        .find(|(_, is_given, actions)| *is_given && !actions.contains(&action))
    {
        return Err(invalid(format!("this action takes no `{name}`")));
    }
    match (action, assignee) {
        (Complete, _) => {
            let results = member_results(results.as_ref())?;
            call.execute(CompleteOnBehalf(CompleteTask {
                task,
                result,
                results,
                revision,
                ..CompleteTask::default()
            }))
            .await?;
        }
        (Claim, user @ Some(_)) => drop(
            call.execute(ClaimTask {
                task,
                user,
                revision,
            })
            .await?,
        ),
        (Claim | Unclaim, _) => release(&call, task).await?,
        (Delegate, Some(to)) => drop(call.execute(DelegateTask { task, to }).await?),
        (Delegate, None) => return Err(invalid("delegating needs an `assignee`")),
        (Resolve, _) => {
            let variables = result.as_map().cloned().unwrap_or_default();
            call.execute(ResolveTask { task, variables }).await?;
        }
    }
    Ok(Empty)
}

/// Unlike the engine, Flowable lets anyone give up a task that nobody holds.
async fn release(call: &Call, task: WorkId) -> Result {
    match call.execute(ReleaseTask { task }).await {
        Err(error) if error.code == ErrorCode::InvalidState => {
            let current = super::open(call.get(GetTask { task }).await)?.task;
            current.assignee.map_or(Ok(()), |_| Err(error))
        }
        outcome => outcome.map(drop),
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct CommentResponse {
    id: String,
    author: Option<Text>,
    message: Text,
    #[serde(serialize_with = "with_millis")]
    time: Timestamp,
    task_id: WorkId,
    task_url: String,
    process_instance_id: Option<Id>,
    process_instance_url: Option<String>,
}

fn show(call: &Call, task: &Task, position: usize, comment: Comment) -> CommentResponse {
    let id = (position + 1).to_string();
    CommentResponse {
        task_url: call.link(&format!("runtime/tasks/{}/comments", task.id), &id),
        id,
        author: comment.by,
        message: comment.text,
        time: comment.at,
        task_id: task.id,
        process_instance_id: task.instance,
        process_instance_url: task
            .instance
            .map(|id| call.link("history/historic-process-instances", id)),
    }
}

/// The newest first.
async fn comments(call: Call, (): ()) -> Result<Json<Vec<CommentResponse>>> {
    let details = call.get(GetTask { task: call.id()? }).await?;
    let comments = details.comments.into_iter().enumerate().rev();
    Ok(Json(
        comments
            .map(|(position, comment)| show(&call, &details.task, position, comment))
            .collect(),
    ))
}

async fn comment(call: Call, (): ()) -> Result<Json<CommentResponse>> {
    let id = call.text("comment");
    let comment = comments(call.clone(), ())
        .await?
        .0
        .into_iter()
        .find(|comment| comment.id == id);
    comment
        .map(Json)
        .ok_or_else(|| not_found(format_args!("comment {id}")))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct NewComment {
    message: Text,
    /// A comment always shows its task's instance.
    #[serde(rename = "saveProcessInstanceId")]
    _save_process_instance_id: Option<bool>,
}

async fn add_comment(
    call: Call,
    Json(request): Json<NewComment>,
) -> Result<Created<CommentResponse>> {
    let task = call.id()?;
    let added = call
        .execute(AddComment {
            task,
            text: request.message,
        })
        .await?;
    // Comments are only ever added, so a comment's position can serve as its id.
    let details = call.get(GetTask { task }).await?;
    let position = details
        .comments
        .iter()
        .rposition(|comment| *comment == added);
    Ok(Created(show(
        &call,
        &details.task,
        position.ok_or_else(|| not_found("such comment"))?,
        added,
    )))
}
