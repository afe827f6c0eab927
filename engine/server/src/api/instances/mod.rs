//! `/runtime/process-instances`.

mod repair;
mod search;
mod variables;

pub use search::InstanceFilter;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tabane_runtime::compose::{All, Then};
use tabane_runtime::instances::{
    GetInstance, Instance, StartInstance, SuspendInstance, TerminateInstance, TestConditions,
};
use tabane_runtime::messages::StartByMessage;
use tabane_runtime::store::Sort;
use tabane_runtime::{ErrorCode, Id, Map, Page, Paging, Result, Text, Timestamp};

use super::conventions::*;
use super::repository::version_of;

pub fn routes(routes: &mut Routes) {
    routes.searchable::<RunningFilter>(
        "/runtime/process-instances",
        "List running process instances",
    );
    routes.add(
        Post,
        "/runtime/process-instances",
        "Start a process instance",
        start,
    );
    routes.add(
        Post,
        "/runtime/process-instances/delete",
        "Terminate several process instances, or none",
        delete_all,
    );
    routes.add(
        Get,
        "/runtime/process-instances/{id}",
        "Get a running process instance",
        get,
    );
    routes.add(
        Put,
        "/runtime/process-instances/{id}",
        "Suspend or activate a process instance",
        act,
    );
    routes.add(
        Delete,
        "/runtime/process-instances/{id}",
        "Terminate a process instance",
        delete,
    );
    routes.add(
        Post,
        "/runtime/process-instances/{id}/evaluate-conditions",
        "Test the conditions of conditional events",
        test_conditions,
    );
    repair::routes(routes);
    variables::routes(routes);
}

/// What running and historic instances both show.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InstanceSummary {
    pub id: Id,
    url: String,
    pub business_key: Option<Text>,
    #[serde(flatten)]
    pub definition: DefinitionLink,
    pub process_definition_key: Text,
    process_definition_name: Option<Text>,
    process_definition_description: Option<Text>,
    start_user_id: Option<Text>,
    #[serde(serialize_with = "with_millis")]
    start_time: Timestamp,
    super_process_instance_id: Option<Id>,
    variables: Vec<Variable>,
    tenant_id: Text,
    /// How many of its activities wait for repair.
    incidents: u32,
    #[serde(flatten)]
    #[schemars(skip)]
    nulls: Nulls,
}

impl InstanceSummary {
    pub async fn new(
        call: &Call,
        collection: &str,
        instance: Instance,
        with_variables: bool,
    ) -> Result<Self> {
        let outline = call.outline(instance.definition).await?;
        Ok(Self {
            id: instance.id,
            url: call.link(collection, instance.id),
            business_key: instance.business_key,
            definition: call.definition_link(Some(&outline)),
            process_definition_key: instance.process,
            process_definition_name: outline.program.name.clone(),
            process_definition_description: outline.program.note.clone(),
            start_user_id: instance.started_by,
            start_time: instance.started_at,
            super_process_instance_id: instance.parent,
            variables: show_variables(
                if with_variables {
                    instance.variables
                } else {
                    Map::default()
                },
                Some(Scope::Local),
            ),
            tenant_id: instance.tenant,
            incidents: instance.incidents,
            nulls: Nulls(&[
                "name",
                "businessStatus",
                "callbackId",
                "callbackType",
                "referenceId",
                "referenceType",
                "propagatedStageInstanceId",
            ]),
        })
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProcessInstanceResponse {
    #[serde(flatten)]
    summary: InstanceSummary,
    suspended: bool,
    ended: bool,
    completed: bool,
    activity_id: (),
}

pub async fn show(
    call: &Call,
    instance: Instance,
    with_variables: bool,
) -> Result<ProcessInstanceResponse> {
    let ended = instance.ended_at.is_some();
    Ok(ProcessInstanceResponse {
        suspended: instance.suspended,
        ended,
        completed: ended,
        activity_id: (),
        summary: InstanceSummary::new(call, "runtime/process-instances", instance, with_variables)
            .await?,
    })
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(transparent)]
struct RunningFilter(InstanceFilter);

impl Filter for RunningFilter {
    type Row = ProcessInstanceResponse;

    fn can_count(&self, filters: &[String]) -> bool {
        are_among(filters, InstanceFilter::STORED)
    }

    fn sorts(&self) -> Sorts<Self::Row> {
        vec![
            ("id", Order::Stored(Sort::Created)),
            ("startTime", Order::Stored(Sort::Created)),
            ("businessKey", by!(summary.business_key)),
            (
                "processDefinitionId",
                by!(summary.definition.process_definition_id),
            ),
            ("processDefinitionKey", by!(summary.process_definition_key)),
            ("tenantId", Order::Stored(Sort::Created)),
        ]
    }

    async fn rows(&self, call: &Call, paging: Paging) -> Result<Page<Self::Row>> {
        refuse_if("finished", self.0.finished == Some(true))?;
        let page = self.0.find(call, Some(false), paging).await?;
        map_async(page, |instance| {
            show(call, instance, self.0.includes_variables())
        })
        .await
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct StartRequest {
    process_definition_key: Option<Text>,
    process_definition_id: Option<AnyId>,
    message: Option<Text>,
    business_key: Option<Text>,
    #[serde(default)]
    variables: Variables,
    /// By default true.
    return_variables: Option<bool>,
    tenant_id: Option<Text>,
    #[serde(default, rename = "name")]
    _name: Unused,
    #[serde(default, rename = "transientVariables")]
    _transient_variables: Unused,
    #[serde(default, rename = "startFormVariables")]
    _start_form_variables: Unused,
    #[serde(default, rename = "outcome")]
    _outcome: Unused,
    #[serde(default, rename = "overrideDefinitionTenantId")]
    _override_definition_tenant_id: Unused,
}

async fn start(
    call: Call,
    (Params(wait), Json(request)): (Params<Wait>, Json<StartRequest>),
) -> Result<Created<ProcessInstanceResponse>> {
    call.check_tenant(request.tenant_id.as_deref())?;
    let (wait, business_key) = (wait.duration()?, request.business_key.clone());
    let variables = request.variables.read(&[Scope::Local, Scope::Global])?;
    let started = async {
        let (process, version) = match (
            &request.process_definition_key,
            request.process_definition_id,
            &request.message,
        ) {
            (Some(key), None, None) => (key.clone(), None),
            (None, Some(id), None) => version_of(&call, id).await?,
            (None, None, Some(name)) => {
                return call
                    .execute(StartByMessage {
                        name: name.clone(),
                        data: variables.into(),
                        business_key,
                    })
                    .await;
            }
            _ => {
                return Err(invalid(
                    "give exactly one of `processDefinitionKey`, `processDefinitionId` and `message`",
                ));
            }
        };
        call.execute(StartInstance {
            process,
            version,
            variables,
            business_key,
        })
        .await
    };
    let mut instance = started.await.map_err(|error| match error.code {
        ErrorCode::NotFound => invalid(&error.message),
        _ => error,
    })?;
    if instance.ended_at.is_none() && !wait.is_zero() {
        // It has started, whatever comes of looking: its definition may keep nothing once it ends.
        instance = wait_for_end(&call, instance.id, wait)
            .await
            .unwrap_or(instance);
    }
    Ok(Created(
        show(&call, instance, request.return_variables != Some(false)).await?,
    ))
}

pub async fn wait_for_end(
    call: &Call,
    instance: Id,
    wait: std::time::Duration,
) -> Result<Instance> {
    call.until(
        wait,
        || call.get(GetInstance { instance }),
        |instance| instance.ended_at.is_some(),
    )
    .await
}

/// An instance that has ended is found only in the history.
pub fn running(instance: Result<Instance>) -> Result<Instance> {
    let instance = instance?;
    match instance.ended_at {
        Some(_) => Err(not_found(format_args!("running instance {}", instance.id))),
        None => Ok(instance),
    }
}

async fn get(call: Call, (): ()) -> Result<Json<ProcessInstanceResponse>> {
    let instance = running(
        call.get(GetInstance {
            instance: call.id()?,
        })
        .await,
    )?;
    show(&call, instance, false).await.map(Json)
}

async fn test_conditions(call: Call, (): ()) -> Result<Empty<200>> {
    call.execute(TestConditions {
        instance: call.id()?,
        variables: Map::default(),
    })
    .await?;
    Ok(Empty)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct InstanceAction {
    action: Suspension,
}

async fn act(
    call: Call,
    Json(InstanceAction { action }): Json<InstanceAction>,
) -> Result<Json<ProcessInstanceResponse>> {
    let instance = call.id()?;
    let change = Then(GetInstance { instance }, move |current| {
        Ok(SuspendInstance {
            instance,
            suspended: action.from(running(current)?.suspended)?,
        })
    });
    show(&call, call.execute(change).await?, false)
        .await
        .map(Json)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Termination {
    delete_reason: Option<Text>,
}

fn terminate(instance: Id, reason: Option<Text>) -> impl tabane_runtime::Command {
    Then(GetInstance { instance }, move |current| {
        running(current).map(|_| TerminateInstance {
            instance,
            reason: reason.clone(),
        })
    })
}

async fn delete(call: Call, Params(request): Params<Termination>) -> Result<NoContent> {
    call.execute(terminate(call.id()?, request.delete_reason))
        .await?;
    Ok(Empty)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct BulkTermination {
    /// Always `delete`.
    action: String,
    instance_ids: Vec<AnyId>,
    delete_reason: Option<Text>,
}

async fn delete_all(call: Call, Json(request): Json<BulkTermination>) -> Result<NoContent> {
    refuse_if("action", request.action != "delete")?;
    check_bulk(request.instance_ids.len())?;
    let each = request
        .instance_ids
        .iter()
        .map(|id| terminate(id.id(), request.delete_reason.clone()));
    call.execute(All(each.collect())).await?;
    Ok(Empty)
}
