//! Finding, reading and suspending definitions.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tabane_expr::{Text, Timestamp};
use tabane_model::program::NodeId;

use super::processes::process_key;
use super::{DefinitionRecord, ProcessRecord};
use crate::caller::{Caller, Role};
use crate::engine::{Command, Lookup, Query};
use crate::error::{Error, Result};
use crate::ids::Id;
use crate::store::{Collection, Field, Record, Selection, Stage};
use crate::tasks::FormField;
use crate::transaction::Transaction;

pub(super) const READERS: &[Role] = &[Role::Deployer, Role::Operator];
const STARTERS_AND_READERS: &[Role] = &[Role::Deployer, Role::Operator, Role::User];

/// One version of a process.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Definition {
    pub id: Id,
    /// The `id` in its file.
    pub process: Text,
    pub version: u32,
    pub name: Option<Text>,
    pub latest: bool,
    pub suspended: bool,
    pub deployment: Id,
    pub resource: Text,
    pub deployed_at: Timestamp,
}

impl Transaction<'_> {
    pub(super) fn show_definition(&mut self, record: &DefinitionRecord) -> Definition {
        let process = self
            .get::<ProcessRecord>(&process_key(&record.tenant, &record.process))
            .unwrap_or_default();
        Definition {
            id: record.id,
            process: record.process.clone(),
            version: record.version,
            name: record.name.clone(),
            latest: process
                .versions
                .last()
                .is_some_and(|version| version.definition == record.id),
            suspended: process
                .versions
                .iter()
                .any(|version| version.definition == record.id && version.suspended),
            deployment: record.deployment,
            resource: record.resource.clone(),
            deployed_at: record.deployed_at,
        }
    }

    /// Users see the definitions that they may start.
    pub(super) fn sees_definition(&mut self, id: Id) -> Result<bool> {
        Ok(self.caller.require(READERS).is_ok()
            || self.definition(id)?.check_starter(self.caller).is_ok())
    }

    fn named_definition(
        &mut self,
        process: &Text,
        version: Option<u32>,
    ) -> Result<Arc<DefinitionRecord>> {
        let id = self.version(&self.caller.tenant, process, version)?.0.id;
        if self.sees_definition(id)? {
            self.definition_record(id)
        } else {
            Err(Error::not_found("deployed process", process))
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct GetDefinition {
    pub process: Text,
    /// By default, the latest.
    #[serde(default)]
    pub version: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct DefinitionDetails {
    #[serde(flatten)]
    pub definition: Definition,
    /// The variables that are marked as inputs.
    pub start_form: Vec<FormField>,
}

impl Lookup for GetDefinition {
    type Output = DefinitionDetails;

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<DefinitionDetails> {
        transaction.caller.require(STARTERS_AND_READERS)?;
        let record = transaction.named_definition(&self.process, self.version)?;
        let start_form = transaction.definition(record.id)?.program[NodeId::ROOT]
            .as_scope()
            .map(FormField::start_form)
            .unwrap_or_default();
        Ok(DefinitionDetails {
            definition: transaction.show_definition(&record),
            start_form,
        })
    }
}

/// The file of the definition that an instance names, even if its deployment has been deleted.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct GetSource {
    pub definition: Id,
}

impl Lookup for GetSource {
    type Output = Arc<[u8]>;

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<Arc<[u8]>> {
        let caller = transaction.caller;
        caller.require(READERS)?;
        let record = transaction
            .definition_record(self.definition)
            .ok()
            .filter(|record| record.tenant == caller.tenant);
        record
            .map(|record| record.source.clone())
            .ok_or_else(|| Error::not_found("definition", &self.definition))
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct DefinitionQuery {
    pub process: Option<Text>,
    pub deployment: Option<Id>,
    pub latest: Option<bool>,
    pub suspended: Option<bool>,
}

impl Query for DefinitionQuery {
    type Item = Definition;

    fn selection(&self, caller: &Caller) -> Result<Selection> {
        caller.require(STARTERS_AND_READERS)?;
        let selection = Selection::new(Collection::Definitions, &caller.tenant, &[Stage::Open]);
        Ok(selection
            .having(Field::Process, self.process.as_ref())
            .having(Field::Deployment, self.deployment))
    }

    fn item(
        &self,
        transaction: &mut Transaction<'_>,
        record: &Record,
    ) -> Result<Option<Definition>> {
        let Record::Definition(record) = record else {
            return Ok(None);
        };
        let definition = transaction.show_definition(record);
        let matches = self.latest.is_none_or(|latest| latest == definition.latest)
            && self.suspended.is_none_or(|is| is == definition.suspended);
        Ok((matches && transaction.sees_definition(record.id)?).then_some(definition))
    }
}

/// A suspended version starts no instance, by any means. Those that are running go on.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SuspendDefinition {
    pub process: Text,
    /// By default, every version there is now.
    #[serde(default)]
    pub version: Option<u32>,
    /// False lets it start again.
    pub suspended: bool,
}

impl Command for SuspendDefinition {
    type Output = Definition;
    const NAME: &'static str = "suspendDefinition";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<Definition> {
        transaction.caller.require(READERS)?;
        let record = transaction.named_definition(&self.process, self.version)?;
        transaction.change_versions(
            &process_key(&record.tenant, &record.process),
            None,
            |process| {
                let versions = process
                    .versions
                    .iter_mut()
                    .filter(|version| self.version.is_none_or(|number| number == version.number));
                versions.for_each(|version| version.suspended = self.suspended);
            },
        )?;
        Ok(transaction.show_definition(&record))
    }
}
