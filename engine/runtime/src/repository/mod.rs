//! Definitions: deployments with their resources, the versions of each process, and drafts.

mod definitions;
mod deleting;
mod deploying;
mod deployments;
mod drafts;
mod labels;
mod outline;
mod processes;
mod start_timers;

pub use definitions::{
    Definition, DefinitionDetails, DefinitionQuery, GetDefinition, GetSource, SuspendDefinition,
};
pub use deleting::DeleteDeployment;
pub use deploying::{Deploy, Translator};
pub use deployments::{
    Deployment, DeploymentQuery, DeploymentRecord, GetDeployment, GetResource, Resource,
};
pub use drafts::{DeleteDraft, Draft, DraftQuery, GetDraft, SaveDraft};
pub use labels::{GetLabels, Labels};
pub use outline::{GetOutline, Outline};
pub use processes::{ProcessRecord, Version};
pub use start_timers::{FireStartTimer, GetStartTimers};

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tabane_expr::{Text, Timestamp};
use tabane_model::Program;
use tabane_model::definition::HistoryLevel;
use tabane_model::program::{Node, NodeId};

use crate::caller::{Caller, Role};
use crate::engine::Core;
use crate::error::{Error, Result};
use crate::ids::Id;
use crate::store::Key;
use crate::transaction::Transaction;
use crate::waits::Place;

/// How many compiled definitions an engine keeps.
const CACHED_DEFINITIONS: usize = 4_096;

/// One version of a process. It outlives its deployment, since history cannot be read without it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DefinitionRecord {
    pub id: Id,
    pub tenant: Text,
    pub process: Text,
    pub version: u32,
    pub name: Option<Text>,
    pub deployment: Id,
    pub resource: Text,
    pub deployed_at: Timestamp,
    pub source: Arc<[u8]>,
    pub deleted: bool,
}

impl DefinitionRecord {
    pub fn compile(&self) -> Result<Program> {
        let compiled = tabane_model::load(&self.source);
        compiled.program.ok_or_else(|| {
            let mut errors = compiled.diagnostics.iter().filter(|it| it.is_error());
            let cause = errors.next().map_or("", |it| &it.message);
            Error::storage(format_args!(
                "the stored definition {} cannot run: {cause}",
                self.id
            ))
        })
    }
}

/// A definition, compiled.
pub(crate) struct Deployed {
    pub id: Id,
    pub tenant: Text,
    pub version: u32,
    pub program: Arc<Program>,
}

impl Deployed {
    pub fn history(&self) -> HistoryLevel {
        if self.program.persistent {
            self.program.history
        } else {
            HistoryLevel::None
        }
    }

    /// Whether its instances have a history of what they did, even if only of some activities.
    pub fn has_entries(&self) -> bool {
        let level = self.history();
        level.keeps_activities()
            || (level != HistoryLevel::None && !self.program.kept_in_history.is_empty())
    }

    pub fn place(&self, node: NodeId) -> Place {
        Place {
            definition: self.id,
            process: self.program.id.clone(),
            node,
            activity: self.program[node].id.clone(),
        }
    }

    pub fn merging_activity(&self) -> Option<&Text> {
        merging_activity(&self.program)
    }

    pub fn check_starter(&self, caller: &Caller) -> Result {
        let (users, groups) = (&self.program.starter_users, &self.program.starter_groups);
        if caller.has(Role::Operator)
            || (users.is_empty() && groups.is_empty())
            || caller.is_among(users, groups)
        {
            return Ok(());
        }
        Err(Error::forbidden(format!(
            "you are not among those who may start {}",
            self.program.id
        )))
    }
}

fn merging_activity(program: &Program) -> Option<&Text> {
    let merges = |node: &&Node| node.batch().is_some_and(|batch| batch.merge);
    let merging = program.nodes.iter().find(merges);
    merging.map(|node| &node.id)
}

impl Core {
    pub(crate) fn remember(&mut self, definition: Arc<Deployed>) {
        if self.definitions.len() >= CACHED_DEFINITIONS {
            self.definitions.clear();
        }
        self.definitions.insert(definition.id, definition);
    }
}

impl Transaction<'_> {
    fn definition_record(&mut self, id: Id) -> Result<Arc<DefinitionRecord>> {
        self.get(&Key::Definition(id))
            .ok_or_else(|| Error::not_found("definition", &id))
    }

    /// What a definition says never changes, so a compiled one serves every later command unchecked.
    pub(crate) fn definition(&mut self, id: Id) -> Result<Arc<Deployed>> {
        if let Some(definition) = self.core.definitions.get(&id) {
            return Ok(definition.clone());
        }
        let record = self.definition_record(id)?;
        let definition = Arc::new(Deployed {
            id,
            tenant: record.tenant.clone(),
            version: record.version,
            program: Arc::new(record.compile()?),
        });
        // The id of a definition that has not been committed yet may still go to another.
        if self.is_committed(&Key::Definition(id)) {
            self.core.remember(definition.clone());
        }
        Ok(definition)
    }
}
