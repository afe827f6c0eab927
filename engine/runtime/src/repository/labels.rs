//! The names in a definition, for people who work with it and may not read it.

use serde::{Deserialize, Serialize};
use tabane_expr::Text;
use tabane_model::program::NodeId;

use crate::caller::Role;
use crate::engine::Lookup;
use crate::error::{Error, Result};
use crate::ids::{Id, WorkId};
use crate::portable::IndexMap;
use crate::transaction::Transaction;

/// For those who may start or read a definition, or who see one of its tasks.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct GetLabels {
    pub definition: Id,
    /// A task of the definition that the caller sees.
    #[serde(default)]
    pub task: Option<WorkId>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Labels {
    pub name: Option<Text>,
    /// By id, those that have a name.
    pub activities: IndexMap<Text, Text>,
    /// By name, those of the process that have a label.
    pub variables: IndexMap<Text, Text>,
    /// For each activity that batches: the variable that is its key, unless the key is calculated.
    pub batch_keys: IndexMap<Text, Option<Text>>,
}

impl Lookup for GetLabels {
    type Output = Labels;

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<Labels> {
        let caller = transaction.caller;
        caller.require(&[Role::Deployer, Role::Operator, Role::User])?;
        let definition = transaction.definition(self.definition)?;
        let is_visible = definition.tenant == caller.tenant
            && match self.task {
                _ if transaction.sees_definition(self.definition)? => true,
                Some(task) => (transaction.visible_task(task)?.piece.place.as_ref())
                    .is_some_and(|place| place.definition == self.definition),
                None => false,
            };
        if !is_visible {
            return Err(Error::not_found("definition", &self.definition));
        }

        let program = &definition.program;
        let process = program[NodeId::ROOT].as_scope();
        let variables = || process.iter().flat_map(|scope| &scope.variables);
        let mut labels = Labels {
            name: program.name.clone(),
            variables: variables()
                .filter_map(|(name, variable)| Some((name.clone(), variable.label.clone()?)))
                .collect(),
            ..Labels::default()
        };
        for node in program.nodes.iter().filter(|node| !node.hidden) {
            (labels.activities).extend(node.label().map(|label| (node.id.clone(), label)));
            if let Some(key) = node
                .batch()
                .map(|batch| batch.key.expression.source().trim())
            {
                let variable = variables().find(|(name, _)| ***name == *key);
                (labels.batch_keys).insert(node.id.clone(), variable.map(|(name, _)| name.clone()));
            }
        }
        Ok(labels)
    }
}
