//! The filters of running and of historic instances.

use schemars::JsonSchema;
use serde::Deserialize;
use tabane_runtime::instances::{GetActivities, GetInstance, Instance, InstanceQuery};
use tabane_runtime::repository::DefinitionQuery;
use tabane_runtime::{Id, Page, Paging, Result, Text, Timestamp};

use crate::api::conventions::*;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct InstanceFilter {
    /// Also named `id`.
    #[serde(alias = "id")]
    process_instance_id: Option<AnyId>,
    process_instance_ids: Option<Names>,
    process_definition_key: Option<Text>,
    process_definition_key_like: Option<Text>,
    process_definition_key_like_ignore_case: Option<Text>,
    /// Also named `processDefinitionKeyIn`.
    #[serde(alias = "processDefinitionKeyIn")]
    process_definition_keys: Option<Names>,
    /// Also named `processDefinitionKeyNotIn`.
    #[serde(alias = "processDefinitionKeyNotIn")]
    exclude_process_definition_keys: Option<Names>,
    process_definition_name: Option<Text>,
    process_definition_name_like: Option<Text>,
    process_definition_name_like_ignore_case: Option<Text>,
    process_definition_ids: Option<Names>,
    process_definition_id: Option<AnyId>,
    process_definition_version: Option<u32>,
    deployment_id: Option<AnyId>,
    deployment_id_in: Option<Names>,
    /// Also named `processBusinessKey`.
    #[serde(alias = "processBusinessKey")]
    business_key: Option<Text>,
    /// Also named `processBusinessKeyLike`.
    #[serde(alias = "processBusinessKeyLike")]
    business_key_like: Option<Text>,
    /// Also named `processBusinessKeyLikeIgnoreCase`.
    #[serde(alias = "processBusinessKeyLikeIgnoreCase")]
    business_key_like_ignore_case: Option<Text>,
    active_activity_id: Option<Text>,
    /// Any one of them is at work.
    active_activity_ids: Option<Names>,
    started_by: Option<Text>,
    /// Who started it or completed one of its tasks.
    involved_user: Option<Text>,
    super_process_instance_id: Option<AnyId>,
    /// Finds the instance that called this one.
    sub_process_instance_id: Option<AnyId>,
    exclude_subprocesses: Option<bool>,
    suspended: Option<bool>,
    has_incident: Option<bool>,
    /// Finds the instances that merged into this one.
    carrier_id: Option<AnyId>,
    started_after: Option<Timestamp>,
    started_before: Option<Timestamp>,
    pub finished: Option<bool>,
    finished_after: Option<Timestamp>,
    finished_before: Option<Timestamp>,
    /// Whether it was terminated.
    deleted: Option<bool>,
    include_process_variables: Option<bool>,
    /// Includes only these variables.
    include_process_variables_names: Option<Names>,
    #[serde(default)]
    variables: Vec<VariableQuery>,
}

impl InstanceFilter {
    /// The filters that the store applies by itself, and so can count.
    pub const STORED: &str = "processDefinitionKey processDefinitionId businessKey processBusinessKey startedBy \
        involvedUser superProcessInstanceId suspended hasIncident carrierId startedAfter startedBefore finished \
        finishedAfter finishedBefore includeProcessVariables";

    pub fn of(instance: Option<AnyId>, definition: Option<AnyId>) -> Self {
        Self {
            process_instance_id: instance,
            process_definition_id: definition,
            ..Self::default()
        }
    }

    pub fn only_running(self, is_so: bool) -> Self {
        Self {
            finished: is_so.then_some(false),
            ..self
        }
    }

    pub fn includes_variables(&self) -> bool {
        self.include_process_variables == Some(true)
            || self.include_process_variables_names.is_some()
    }

    pub async fn find(
        &self,
        call: &Call,
        ended: Option<bool>,
        paging: Paging,
    ) -> Result<Page<Instance>> {
        let deployed = self.deployed(call).await?;
        let mut query = InstanceQuery {
            process: self.process_definition_key.clone(),
            definition: self
                .process_definition_id
                .map(AnyId::id)
                .or(match deployed.as_deref() {
                    Some([]) => Some(Id::default()),
                    Some(&[only]) => Some(only),
                    _ => None,
                }),
            ended,
            suspended: self.suspended,
            has_incident: self.has_incident,
            business_key: self.business_key.clone(),
            started_by: self.started_by.clone(),
            participant: self.involved_user.clone(),
            parent: self.super_process_instance_id.map(AnyId::id),
            carrier: self.carrier_id.map(AnyId::id),
            // Flowable's bounds on instances include both their ends.
            started_from: self.started_after,
            started_before: after(self.started_before),
            ended_from: self.finished_after,
            ended_before: after(self.finished_before),
            variables: VariableQuery::all_stored(&self.variables)?,
            ..InstanceQuery::default()
        };
        let caller = self.caller(call).await?;
        // No index has an instance's id, but the moment of its start narrows the search as well.
        if let Some(id) = self.process_instance_id.or(caller) {
            let instance = found(call.get(GetInstance { instance: id.id() }).await)?;
            let Some(start) = instance.map(|instance| instance.started_at) else {
                return Ok(rows_at_once([], &paging));
            };
            query.started_from = query.started_from.max(Some(start));
            query.started_before = query
                .started_before
                .into_iter()
                .chain(after(Some(start)))
                .min();
        }
        let ids = self.process_instance_ids.as_ref().map(Names::ids);
        let definitions = self.process_definition_ids.as_ref().map(Names::ids);
        let page = keep(call.list(query, paging).await?, |found| {
            AnyId::admits(self.process_instance_id, found.id)
                && AnyId::admits(caller, found.id)
                && ids.as_ref().is_none_or(|ids| ids.contains(&found.id))
                && definitions
                    .as_ref()
                    .is_none_or(|ids| ids.contains(&found.definition))
                && like_any_case(
                    &self.process_definition_key_like_ignore_case,
                    Some(&found.process),
                )
                && among(&self.process_definition_keys, Some(&found.process))
                && (self.exclude_process_definition_keys.is_none()
                    || !among(&self.exclude_process_definition_keys, Some(&found.process)))
                && like_any_case(
                    &self.business_key_like_ignore_case,
                    found.business_key.as_deref(),
                )
                && deployed
                    .as_ref()
                    .is_none_or(|ids| ids.contains(&found.definition))
                && like(&self.process_definition_key_like, Some(&found.process))
                && is(&self.process_definition_version, &found.version)
                && like(&self.business_key_like, found.business_key.as_deref())
                && only(self.exclude_subprocesses, found.parent.is_none())
                && is(
                    &self.deleted,
                    &(found.state == tabane_runtime::InstanceState::Terminated),
                )
                && self
                    .variables
                    .iter()
                    .all(|test| test.passes(&found.variables))
        });
        keep_async(page, |instance| self.look_closer(call, instance)).await
    }

    /// The tests that need more than the instance itself.
    async fn look_closer(&self, call: &Call, mut instance: Instance) -> Result<Option<Instance>> {
        let names = [
            &self.process_definition_name,
            &self.process_definition_name_like,
            &self.process_definition_name_like_ignore_case,
        ];
        if !call
            .definition_is_named(Some(instance.definition), names)
            .await?
        {
            return Ok(None);
        }
        if self.active_activity_id.is_some() || self.active_activity_ids.is_some() {
            let state = found(
                call.get(GetActivities {
                    instance: instance.id,
                })
                .await,
            )?;
            let live = state
                .iter()
                .flat_map(|state| &state.activities)
                .map(|live| &live.activity);
            let active: Vec<_> = live
                .filter(|activity| !activity.state.is_idle())
                .map(|activity| &activity.activity)
                .collect();
            if !active.iter().any(|id| is(&self.active_activity_id, id))
                || !active
                    .iter()
                    .any(|id| among(&self.active_activity_ids, Some(id)))
            {
                return Ok(None);
            }
        }
        if self.include_process_variables_names.is_some() {
            instance
                .variables
                .retain(|name, _| among(&self.include_process_variables_names, Some(name)));
        }
        Ok(Some(instance))
    }

    /// The instance that `subProcessInstanceId` asks for.
    async fn caller(&self, call: &Call) -> Result<Option<AnyId>> {
        let Some(called) = self.sub_process_instance_id else {
            return Ok(None);
        };
        let called = found(
            call.get(GetInstance {
                instance: called.id(),
            })
            .await,
        )?;
        Ok(Some(AnyId(
            called
                .and_then(|called| called.parent)
                .unwrap_or_default()
                .into(),
        )))
    }

    /// The definitions of the deployments that are asked for.
    async fn deployed(&self, call: &Call) -> Result<Option<Vec<Id>>> {
        let listed = self.deployment_id_in.as_ref().map(Names::ids);
        if self.deployment_id.is_none() && listed.is_none() {
            return Ok(None);
        }
        let query = DefinitionQuery {
            deployment: self.deployment_id.map(AnyId::id),
            ..DefinitionQuery::default()
        };
        let is_listed = |deployment| listed.as_ref().is_none_or(|ids| ids.contains(&deployment));
        let definitions = call
            .all(query, |definition| is_listed(definition.deployment))
            .await?;
        Ok(Some(
            definitions.iter().map(|definition| definition.id).collect(),
        ))
    }
}
