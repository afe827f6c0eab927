//! Process instances.

mod advance;
mod callers;
mod calls;
mod commands;
mod keys;
mod queries;
mod step_host;

pub(crate) use advance::{Failures, Stepped};
pub(crate) use commands::{NewInstance, first_variables};
pub use commands::{
    SetVariables, StartInstance, SuspendInstance, TerminateInstance, TestConditions,
};
pub use keys::KeyClaim;
pub(crate) use keys::{claim_name, is_shared, set_name};
pub use queries::{
    ActivityInstance, GetActivities, GetInstance, GetOutcome, InstanceQuery, LiveActivity,
    LiveScope, LiveState, WaitingFor,
};

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tabane_expr::{Map, Text, Timestamp, Value};
use tabane_kernel::{Fault, Handle, InstanceState, Part, PartId, State, View};

use crate::batches::Merged;
use crate::error::{Error, ErrorCode, Result};
use crate::ids::Id;
use crate::store::{Key, Stage};
use crate::transaction::Transaction;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct InstanceRecord {
    pub id: Id,
    pub tenant: Text,
    pub definition: Id,
    pub process: Text,
    pub business_key: Option<Text>,
    pub started_by: Option<Text>,
    /// The starter, and everyone who has completed one of its tasks.
    pub participants: Vec<Text>,
    pub started_at: Timestamp,
    pub ended_at: Option<Timestamp>,
    pub state: State,
    pub suspended: bool,
    pub incidents: u32,
    /// A copy of the process's own small variables, in a form that a store can search.
    pub searchable: Arc<[(Text, Value)]>,
    /// How many history records it has had.
    pub history_len: u32,
    pub parent: Option<Parent>,
    /// While it has work left over from a step: the actions that it has run since it last rested.
    pub restless: Option<u64>,
    /// An operator has made an activity ask for its work again, so a task's id may have been used before.
    pub repaired: bool,
    /// The merged instances whose data travels with this one.
    pub cargo: Vec<Id>,
    pub merged: Option<Box<Merged>>,
    /// The key under which it last came to a merging activity.
    pub merge_key: Option<Text>,
    /// The merged instance in whose place this one goes on.
    pub predecessor: Option<Id>,
    /// Once it has ended: the parts that hold its large variables.
    pub last_parts: Vec<PartId>,
}

/// The `call` that started an instance.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parent {
    pub instance: Id,
    pub handle: Handle,
    pub depth: u32,
}

/// One run of a process.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Instance {
    pub id: Id,
    pub tenant: Text,
    /// The `id` in its definition's file.
    pub process: Text,
    pub definition: Id,
    pub version: u32,
    pub business_key: Option<Text>,
    pub state: InstanceState,
    pub suspended: bool,
    /// How many of its activities wait for repair.
    pub incidents: u32,
    pub started_by: Option<Text>,
    pub started_at: Timestamp,
    pub ended_at: Option<Timestamp>,
    /// The fault that no handler took.
    pub fault: Option<Fault>,
    /// Why it was terminated.
    pub reason: Option<Text>,
    /// The instance that called it.
    pub parent: Option<Id>,
    /// The number of the activity that called it, in that instance.
    #[serde(skip)]
    pub parent_activity: Option<u64>,
    /// The first and the latest element to complete, if its definition came from another notation.
    #[serde(skip)]
    pub first_and_last: Option<[Text; 2]>,
    /// If it merged into a batch: the instance with which its data travels on.
    pub carrier: Option<Id>,
    /// The merged instances whose data travels with it.
    pub cargo: Vec<Id>,
    /// If it merged and was taken out or promoted: the instance that goes on in its place.
    pub successor: Option<Id>,
    pub predecessor: Option<Id>,
    /// The process's own variables.
    pub variables: Map,
}

pub(crate) fn state_label(state: InstanceState) -> &'static str {
    match state {
        InstanceState::Unexecution => "Unexecution",
        InstanceState::Executing => "Executing",
        InstanceState::Completed => "Completed",
        InstanceState::Faulted => "Faulted",
        InstanceState::Terminated => "Terminated",
    }
}

impl InstanceRecord {
    pub fn stage(&self) -> Stage {
        if self.ended_at.is_some() {
            Stage::Ended
        } else {
            Stage::Open
        }
    }

    /// Itself, and the merged instances that it carries.
    pub(crate) fn weight(&self) -> u32 {
        self.cargo.len() as u32 + 1
    }

    /// Whether it has merged, and its data is still on its way with a carrier.
    pub fn is_travelling(&self) -> bool {
        self.merged.as_ref().is_some_and(|merged| merged.travelling)
    }

    /// The records that go when an ended instance is purged. No index lists them.
    pub fn remains(&self) -> impl Iterator<Item = Key> {
        let parts = self.last_parts.iter().map(|&part| Key::Part(self.id, part));
        parts.chain((0..self.history_len).map(|sequence| Key::History(self.id, sequence)))
    }

    pub(crate) fn check_not_suspended(&self) -> Result {
        if self.suspended {
            return Err(Error::new(
                ErrorCode::Suspended,
                format!("instance {} is suspended", self.id),
            ));
        }
        Ok(())
    }
}

impl Transaction<'_> {
    /// An instance of any tenant, for following a reference from another record.
    pub(crate) fn instance(&mut self, id: Id) -> Result<Arc<InstanceRecord>> {
        self.get(&Key::Instance(id))
            .ok_or_else(|| Error::not_found("instance", &id))
    }

    pub(crate) fn edit_instance(&mut self, id: Id) -> Result<&mut InstanceRecord> {
        self.edit(&Key::Instance(id))
            .ok_or_else(|| Error::not_found("instance", &id))
    }

    /// An instance that the caller named, and may see.
    pub(crate) fn visible_instance(&mut self, id: Id) -> Result<Arc<InstanceRecord>> {
        let caller = self.caller;
        caller.limited_to()?;
        self.get::<InstanceRecord>(&Key::Instance(id))
            .filter(|it| caller.sees_instance(&it.tenant, it.started_by.as_ref()))
            .ok_or_else(|| Error::not_found("instance", &id))
    }

    /// A running instance that an operator named.
    pub(crate) fn instance_to_operate(&mut self, id: Id) -> Result<Arc<InstanceRecord>> {
        self.caller.require(&[crate::Role::Operator])?;
        let instance = self.visible_instance(id)?;
        if instance.ended_at.is_some() {
            return Err(Error::state(format!("instance {id} has ended")));
        }
        Ok(instance)
    }

    pub(crate) fn load_part(&mut self, instance: Id, part: PartId) -> Option<Part> {
        self.get::<Part>(&Key::Part(instance, part))
            .map(Arc::unwrap_or_clone)
    }

    /// Looks into an instance's state.
    pub(crate) fn look_into<T>(
        &mut self,
        instance: &InstanceRecord,
        look: impl FnOnce(&mut View<'_>) -> Result<T, tabane_kernel::Error>,
    ) -> Result<T> {
        let definition = self.definition(instance.definition)?;
        let mut load = |part| self.load_part(instance.id, part);
        Ok(look(&mut View::new(
            &definition.program,
            &instance.state,
            &mut load,
        ))?)
    }

    /// The variables that an activity sees, or else the process's own.
    pub(crate) fn variables(
        &mut self,
        instance: &InstanceRecord,
        at: Option<Handle>,
    ) -> Result<Map> {
        match &instance.merged {
            Some(merged) => Ok(merged.data.clone()),
            None => self.look_into(instance, |view| view.variables(at)),
        }
    }

    pub(crate) fn show_instance(&mut self, instance: &InstanceRecord) -> Result<Instance> {
        Ok(Instance {
            id: instance.id,
            tenant: instance.tenant.clone(),
            process: instance.process.clone(),
            definition: instance.definition,
            version: self.definition(instance.definition)?.version,
            business_key: instance.business_key.clone(),
            state: instance.state.status(),
            suspended: instance.suspended,
            incidents: instance.incidents,
            started_by: instance.started_by.clone(),
            started_at: instance.started_at,
            ended_at: instance.ended_at,
            fault: instance.state.fault().cloned(),
            reason: instance.state.reason().cloned(),
            parent: instance.parent.map(|parent| parent.instance),
            parent_activity: instance.parent.map(|parent| parent.handle.number()),
            first_and_last: instance.state.first_and_last().cloned(),
            carrier: instance.merged.as_ref().map(|merged| merged.carrier),
            cargo: instance.cargo.clone(),
            successor: instance.merged.as_ref().and_then(|merged| merged.successor),
            predecessor: instance.predecessor,
            variables: self.variables(instance, None)?,
        })
    }

    /// Deletes an ended instance with its history.
    pub(crate) fn erase_instance(&mut self, id: Id) {
        if let Some(instance) = self.remove::<InstanceRecord>(&Key::Instance(id)) {
            instance.remains().for_each(|key| self.overwrite(key, None));
        }
    }
}
