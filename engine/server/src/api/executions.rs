//! Executions and signals. An instance is its own root execution, and each activity
//! that is at work is one below it, with the id of its task, job, timer or subscription.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use futures_util::future::Either;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tabane_runtime::instances::{GetActivities, GetInstance, Instance, InstanceQuery};
use tabane_runtime::messages::DeliverEvent;
use tabane_runtime::signals::{IsHeard, SendSignal, SendTrackedSignal};
use tabane_runtime::store::Sort;
use tabane_runtime::waits::{EventKind, WaitQuery};
use tabane_runtime::{Id, Page, Paging, Result, Text, WorkId};

use super::conventions::*;
use super::instances::running;

/// The kinds that only order other activities.
const STRUCTURE: [&str; 6] = ["sequence", "flow", "switch", "while", "graph", "pick"];
const LONGEST_BROADCAST: Duration = Duration::from_secs(20);

pub fn routes(routes: &mut Routes) {
    routes.searchable::<ExecutionFilter>("/runtime/executions", "List executions");
    routes.add(
        Get,
        "/runtime/executions/{id}",
        "Get an execution",
        |call, ()| async move { named(&call).await.map(Json) },
    );
    routes.add(
        Put,
        "/runtime/executions/{id}",
        "Give a waiting execution its message or signal",
        act,
    );
    routes.add(
        Get,
        "/runtime/executions/{id}/activities",
        "List the activities at work in an execution",
        activities,
    );
    super::subscriptions::routes(routes);
    routes.add(Post, "/runtime/signals", "Broadcast a signal", signal);
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ExecutionResponse {
    id: WorkId,
    url: String,
    parent_id: Option<WorkId>,
    parent_url: Option<String>,
    process_instance_id: Id,
    process_instance_url: String,
    suspended: bool,
    activity_id: Option<Text>,
    tenant_id: Text,
    /// For the root of a called instance: the activity that called it.
    super_execution_id: Option<WorkId>,
    super_execution_url: Option<String>,
}

/// The root first, and each execution before those inside it.
async fn executions(call: &Call, instance: &Instance) -> Result<Vec<ExecutionResponse>> {
    let caller = instance
        .parent
        .zip(instance.parent_activity)
        .map(|(owner, number)| WorkId { owner, number });
    let caller_of = |parent: Option<WorkId>| caller.filter(|_| parent.is_none());
    let show = |id, parent_id: Option<WorkId>, activity_id| ExecutionResponse {
        id,
        url: call.link("runtime/executions", id),
        parent_id,
        parent_url: parent_id.map(|id| call.link("runtime/executions", id)),
        process_instance_id: instance.id,
        process_instance_url: call.link("runtime/process-instances", instance.id),
        suspended: instance.suspended,
        activity_id,
        tenant_id: instance.tenant.clone(),
        super_execution_id: caller_of(parent_id),
        super_execution_url: caller_of(parent_id).map(|id| call.link("runtime/executions", id)),
    };
    let (root, outline) = (
        WorkId::from(instance.id),
        call.outline(instance.definition).await?,
    );
    let (mut rows, mut nearest) = (vec![show(root, None, None)], HashMap::new());
    let state = found(
        call.get(GetActivities {
            instance: instance.id,
        })
        .await,
    )?;
    for live in state.into_iter().flat_map(|state| state.activities) {
        let (activity, parent) = (
            &live.activity,
            nearest.get(&live.activity.parent).copied().unwrap_or(root),
        );
        let is_idle = activity.state.is_idle();
        if activity.parent == 0 || is_idle || STRUCTURE.contains(&activity.kind) {
            nearest.insert(activity.number, parent);
        } else {
            nearest.insert(activity.number, live.id);
            rows.push(show(
                live.id,
                Some(parent),
                Some(element_id(&outline, &live.activity.activity)),
            ));
        }
    }
    Ok(rows)
}

/// The execution that the path names, and those inside it.
async fn subtree(call: &Call) -> Result<Vec<ExecutionResponse>> {
    let id: WorkId = call.id()?;
    let mut rows = executions(
        call,
        &running(call.get(GetInstance { instance: id.owner }).await)?,
    )
    .await?;
    let mut inside = HashSet::new();
    rows.retain(|row| {
        (row.id == id || row.parent_id.is_some_and(|parent| inside.contains(&parent)))
            && inside.insert(row.id)
    });
    if rows.is_empty() {
        Err(not_found(format_args!("execution {id}")))
    } else {
        Ok(rows)
    }
}

async fn named(call: &Call) -> Result<ExecutionResponse> {
    Ok(subtree(call).await?.swap_remove(0))
}

async fn activities(call: Call, (): ()) -> Result<Json<Vec<Text>>> {
    Ok(Json(
        subtree(&call)
            .await?
            .into_iter()
            .filter_map(|row| row.activity_id)
            .collect(),
    ))
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct ExecutionFilter {
    id: Option<AnyId>,
    process_instance_id: Option<AnyId>,
    process_definition_key: Option<Text>,
    process_definition_id: Option<AnyId>,
    #[serde(alias = "processBusinessKey")]
    process_instance_business_key: Option<Text>,
    activity_id: Option<Text>,
    parent_id: Option<AnyId>,
    message_event_subscription_name: Option<Text>,
    signal_event_subscription_name: Option<Text>,
}

impl ExecutionFilter {
    /// The instances to look into and, if only some of their executions are wanted, the ids of those.
    async fn sources(
        &self,
        call: &Call,
        paging: Paging,
    ) -> Result<(Page<Instance>, Option<HashSet<WorkId>>)> {
        let instance = self
            .process_instance_id
            .map(AnyId::id)
            .or(self.id.or(self.parent_id).map(|id| id.0.owner));
        let process = self.process_definition_key.clone();
        let (kind, name) = match (
            &self.message_event_subscription_name,
            &self.signal_event_subscription_name,
        ) {
            (Some(_), Some(_)) => {
                return Err(invalid(
                    "an execution waits for a message or for a signal, not for both",
                ));
            }
            (Some(name), None) => (Some(EventKind::Message), Some(name.clone())),
            (None, Some(name)) => (Some(EventKind::Signal), Some(name.clone())),
            (None, None) => (None, None),
        };
        let (mut ids, next, waiting) = match instance {
            _ if kind.is_some() => {
                let page = call
                    .list(
                        WaitQuery {
                            instance,
                            process,
                            kind,
                            name,
                            ..WaitQuery::default()
                        },
                        paging,
                    )
                    .await?;
                (
                    page.items.iter().map(|wait| wait.instance).collect(),
                    page.next,
                    Some(page.items.iter().map(|wait| wait.id).collect()),
                )
            }
            Some(instance) => (vec![instance], None, None),
            None => {
                let (definition, business_key) = (
                    self.process_definition_id.map(AnyId::id),
                    self.process_instance_business_key.clone(),
                );
                let query = InstanceQuery {
                    process,
                    definition,
                    business_key,
                    ended: Some(false),
                    ..InstanceQuery::default()
                };
                return Ok((call.list(query, paging).await?, None));
            }
        };
        let (mut seen, mut items) = (HashSet::new(), Vec::new());
        ids.retain(|&id| seen.insert(id));
        for instance in ids {
            items.extend(found(running(call.get(GetInstance { instance }).await))?);
        }
        Ok((Page { items, next }, waiting))
    }
}

impl Filter for ExecutionFilter {
    type Row = ExecutionResponse;

    fn sorts(&self) -> Sorts<Self::Row> {
        vec![
            ("processInstanceId", Order::Stored(Sort::Created)),
            ("tenantId", Order::Stored(Sort::Created)),
        ]
    }

    async fn rows(&self, call: &Call, paging: Paging) -> Result<Page<Self::Row>> {
        let (instances, waiting) = self.sources(call, paging).await?;
        let instances = keep(instances, |instance| {
            is(&self.process_definition_key, &instance.process)
                && AnyId::admits(self.process_definition_id, instance.definition)
                && is_some(&self.process_instance_business_key, &instance.business_key)
        });
        let mut items = Vec::new();
        for instance in &instances.items {
            items.extend(executions(call, instance).await?.into_iter().filter(|row| {
                AnyId::admits(self.id, row.id)
                    && waiting.as_ref().is_none_or(|ids| ids.contains(&row.id))
                    && is_some(&self.activity_id, &row.activity_id)
                    && is_some(&self.parent_id.map(|id| id.0), &row.parent_id)
            }));
        }
        Ok(Page {
            items,
            next: instances.next,
        })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(inline)]
enum Action {
    MessageEventReceived,
    SignalEventReceived,
    /// Whatever message or signal it waits for.
    #[serde(alias = "signal")]
    Trigger,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct ExecutionAction {
    action: Action,
    message_name: Option<Text>,
    signal_name: Option<Text>,
    #[serde(default)]
    variables: Variables,
    #[serde(default, rename = "transientVariables")]
    _transient_variables: Unused,
}

async fn act(
    call: Call,
    Json(request): Json<ExecutionAction>,
) -> Result<Either<Json<ExecutionResponse>, NoContent>> {
    let event = match (request.action, request.message_name, request.signal_name) {
        (Action::MessageEventReceived, Some(name), None) => Some((EventKind::Message, name)),
        (Action::SignalEventReceived, None, Some(name)) => Some((EventKind::Signal, name)),
        (Action::Trigger, None, None) => None,
        _ => {
            return Err(invalid(
                "`messageEventReceived` takes a `messageName`, `signalEventReceived` a `signalName`, and `trigger` neither",
            ));
        }
    };
    call.execute(DeliverEvent {
        subscription: call.id()?,
        event,
        data: request.variables.data()?,
    })
    .await?;
    // It has been delivered, even if the caller may not look at the instance.
    Ok(named(&call)
        .await
        .map_or(Either::Right(Empty), |execution| {
            Either::Left(Json(execution))
        }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct SignalRequest {
    signal_name: Text,
    #[serde(default)]
    variables: Variables,
    /// Answers once the signal is stored, before its listeners have heard it.
    #[serde(rename = "async")]
    is_async: Option<bool>,
    tenant_id: Option<Text>,
}

async fn signal(
    call: Call,
    Json(request): Json<SignalRequest>,
) -> Result<Either<NoContent, Empty<202>>> {
    call.check_tenant(request.tenant_id.as_deref())?;
    let send = SendSignal {
        name: request.signal_name,
        data: request.variables.data()?,
    };
    let signal = call.execute(SendTrackedSignal(send)).await?;
    let is_heard = request.is_async != Some(true)
        && call
            .until(
                LONGEST_BROADCAST,
                || call.get(IsHeard { signal }),
                |&is_heard| is_heard,
            )
            .await?;
    Ok(if is_heard {
        Either::Left(Empty)
    } else {
        Either::Right(Empty)
    })
}
