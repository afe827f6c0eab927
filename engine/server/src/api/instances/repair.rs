//! Moving an instance to another activity, or to another version.

use schemars::JsonSchema;
use serde::Deserialize;
use tabane_runtime::compose::Then;
use tabane_runtime::incidents::MoveInstance;
use tabane_runtime::instances::{GetActivities, GetInstance, LiveState};
use tabane_runtime::migration::Migrate;
use tabane_runtime::{Result, Text};

use super::running;
use crate::api::conventions::*;
use crate::api::repository::version_of;

pub fn routes(routes: &mut Routes) {
    routes.add(
        Post,
        "/runtime/process-instances/{id}/change-state",
        "Leave one activity for another",
        change_state,
    );
    routes.add(
        Post,
        "/runtime/process-instances/{id}/migrate",
        "Move an instance to another version",
        migrate,
    );
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct StateChange {
    /// Exactly one.
    cancel_activity_ids: Vec<Text>,
    /// Exactly one.
    start_activity_ids: Vec<Text>,
}

async fn change_state(call: Call, Json(request): Json<StateChange>) -> Result<Empty<200>> {
    let instance = call.id()?;
    let (Ok([from]), Ok([to])) = (
        <[Text; 1]>::try_from(request.cancel_activity_ids),
        <[Text; 1]>::try_from(request.start_activity_ids),
    ) else {
        return Err(invalid(
            "`cancelActivityIds` and `startActivityIds` must each name exactly one activity",
        ));
    };
    let change = Then(
        GetActivities { instance },
        move |state: Result<LiveState>| {
            let mut active = state?.activities;
            active.retain(|live| live.activity.activity == from && !live.activity.state.is_idle());
            match active.as_slice() {
                [live] => Ok(MoveInstance {
                    instance,
                    to: to.clone(),
                    from: Some(live.id),
                }),
                _ => Err(invalid(format!(
                    "the activity {from} must be active once, and is active {} times",
                    active.len()
                ))),
            }
        },
    );
    call.execute(change).await?;
    Ok(Empty)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct MigrationDocument {
    to_process_definition_id: Option<AnyId>,
    to_process_definition_key: Option<Text>,
    to_process_definition_version: Option<u32>,
    to_process_definition_tenant_id: Option<Text>,
    activity_mappings: Option<Vec<ActivityMapping>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct ActivityMapping {
    from_activity_id: Text,
    to_activity_id: Text,
}

async fn migrate(call: Call, Json(document): Json<MigrationDocument>) -> Result<Empty<200>> {
    call.check_tenant(document.to_process_definition_tenant_id.as_deref())?;
    let (process, version) = match (
        document.to_process_definition_id,
        document.to_process_definition_key,
        document.to_process_definition_version,
    ) {
        (None, Some(key), version) => (key, version),
        (Some(id), None, None) => version_of(&call, id).await?,
        _ => {
            return Err(invalid(
                "give either `toProcessDefinitionId`, or `toProcessDefinitionKey` and a version",
            ));
        }
    };
    let instance = call.id()?;
    let mappings = document.activity_mappings.into_iter().flatten();
    let renames = mappings
        .map(|mapping| (mapping.from_activity_id, mapping.to_activity_id))
        .collect();
    let migration = Migrate {
        instances: vec![instance],
        version,
        renames,
    };
    let change = Then(GetInstance { instance }, move |current| {
        if running(current)?.process != process {
            return Err(invalid(
                "an instance can move only to another version of its own process",
            ));
        }
        Ok(migration.clone())
    });
    call.execute(change).await?;
    Ok(Empty)
}
