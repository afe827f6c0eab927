//! Deployments and their files.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tabane_expr::{Text, Timestamp};

use super::Definition;
use super::definitions::READERS;
use crate::caller::Caller;
use crate::engine::{Lookup, Query};
use crate::error::{Error, Result};
use crate::ids::Id;
use crate::store::{Collection, Field, Key, Record, Selection, Stage};
use crate::transaction::Transaction;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeploymentRecord {
    pub id: Id,
    pub tenant: Text,
    pub name: Option<Text>,
    pub category: Option<Text>,
    pub deployed_at: Timestamp,
    pub deployed_by: Option<Text>,
    pub resources: Vec<Text>,
    pub definitions: Vec<Id>,
}

/// A file of a deployment. One whose name ends in `.tabane.json` is a definition; the others are only kept.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Resource {
    pub name: Text,
    pub content: Arc<[u8]>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Deployment {
    pub id: Id,
    pub name: Option<Text>,
    pub category: Option<Text>,
    pub deployed_at: Timestamp,
    pub deployed_by: Option<Text>,
    pub resources: Vec<Text>,
    pub definitions: Vec<Definition>,
}

impl Transaction<'_> {
    pub(super) fn deployment(&mut self, id: Id) -> Result<Arc<DeploymentRecord>> {
        let caller = self.caller;
        caller.require(READERS)?;
        let deployment = self
            .get::<DeploymentRecord>(&Key::Deployment(id))
            .filter(|deployment| deployment.tenant == caller.tenant);
        deployment.ok_or_else(|| Error::not_found("deployment", &id))
    }

    pub(super) fn show_deployment(&mut self, id: Id) -> Result<Deployment> {
        let DeploymentRecord {
            name,
            category,
            deployed_at,
            deployed_by,
            resources,
            definitions: ids,
            ..
        } = Arc::unwrap_or_clone(self.deployment(id)?);
        let mut definitions = Vec::new();
        self.each(ids, |transaction, id| {
            transaction
                .definition_record(id)
                .map(|record| definitions.push(transaction.show_definition(&record)))
        })?;
        Ok(Deployment {
            id,
            name,
            category,
            deployed_at,
            deployed_by,
            resources,
            definitions,
        })
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct GetDeployment {
    pub deployment: Id,
}

impl Lookup for GetDeployment {
    type Output = Deployment;

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<Deployment> {
        transaction.show_deployment(self.deployment)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct GetResource {
    pub deployment: Id,
    pub name: Text,
}

impl Lookup for GetResource {
    type Output = Arc<[u8]>;

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<Arc<[u8]>> {
        let position = transaction
            .deployment(self.deployment)?
            .resources
            .iter()
            .position(|name| *name == self.name);
        let resource = position.and_then(|position| {
            transaction.get::<Resource>(&Key::Resource(self.deployment, position as u32))
        });
        resource
            .map(|resource| resource.content.clone())
            .ok_or_else(|| Error::not_found("resource", &self.name))
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct DeploymentQuery {
    pub name: Option<Text>,
}

impl Query for DeploymentQuery {
    type Item = Deployment;

    fn selection(&self, caller: &Caller) -> Result<Selection> {
        caller.require(READERS)?;
        Ok(
            Selection::new(Collection::Deployments, &caller.tenant, &[Stage::Open])
                .having(Field::Name, self.name.as_ref()),
        )
    }

    fn item(
        &self,
        transaction: &mut Transaction<'_>,
        record: &Record,
    ) -> Result<Option<Deployment>> {
        Ok(if let Record::Deployment(deployment) = record {
            transaction.show_deployment(deployment.id).ok()
        } else {
            None
        })
    }
}
