//! Deleting a deployment, with or without its instances.

use serde::{Deserialize, Serialize};

use super::processes::process_key;
use super::{DefinitionRecord, DeploymentRecord};
use crate::caller::{Caller, Role};
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::ids::Id;
use crate::instances::InstanceRecord;
use crate::store::{Collection, Field, Key, Record, Selection, Stage};
use crate::transaction::Transaction;

/// Deletes a deployment, so that the version before becomes the latest again. The history of its ended
/// instances stays readable.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct DeleteDeployment {
    pub deployment: Id,
    /// Terminates its running instances, where it would otherwise be refused, and purges all its instances.
    /// This also needs an operator.
    #[serde(default)]
    pub cascade: bool,
}

impl Engine {
    /// With `cascade` it works in many commits. If it is interrupted, run it again.
    pub async fn delete_deployment(&self, caller: &Caller, request: DeleteDeployment) -> Result {
        caller.require(&[Role::Deployer])?;
        if request.cascade {
            caller.require(&[Role::Operator])?;
        }
        let deployment = self
            .read(caller, |transaction| {
                transaction.deployment(request.deployment)
            })
            .await?;
        let instances = |stages| {
            let mut selection = Selection::new(Collection::Instances, &caller.tenant, stages);
            selection.conditions.push(
                deployment
                    .definitions
                    .iter()
                    .map(|&id| (Field::Definition, id.into()))
                    .collect(),
            );
            selection
        };
        if request.cascade {
            let withdrawn = deployment.clone();
            self.transact(caller, move |transaction| {
                transaction.withdraw(&withdrawn, true)
            })
            .await?;
            // Terminating a carrier starts a successor, so the list is read from its start until it is empty.
            while let Some(running) = self.select_next(&mut instances(&[Stage::Open])).await? {
                self.transact(caller, move |transaction| {
                    transaction.each(&running, terminate_for_deletion)
                })
                .await?;
            }
            self.erase_all(caller, instances(&[Stage::Ended])).await?;
            for definition in &deployment.definitions {
                let process = self
                    .read(caller, |transaction| {
                        transaction.definition_record(*definition)
                    })
                    .await?
                    .process
                    .clone();
                self.erase_all(
                    caller,
                    Selection::new(Collection::Tasks, &caller.tenant, &[Stage::Ended])
                        .having(Field::Process, Some(&process)),
                )
                .await?;
            }
        } else if self
            .select_next(&mut instances(&[Stage::Open]))
            .await?
            .is_some()
        {
            return Err(Error::state(format!(
                "the deployment {} has running instances. Migrate them, or delete it with `cascade`.",
                deployment.id
            )));
        }
        self.transact(caller, move |transaction| {
            transaction.withdraw(&deployment, false)?;
            transaction.remove::<DeploymentRecord>(&Key::Deployment(deployment.id));
            (0..deployment.resources.len() as u32).for_each(|position| {
                transaction.overwrite(Key::Resource(deployment.id, position), None)
            });
            Ok(())
        })
        .await
    }
}

fn terminate_for_deletion(transaction: &mut Transaction<'_>, record: &Record) -> Result {
    let Record::Instance(selected) = record else {
        return Ok(());
    };
    let running = transaction
        .get::<InstanceRecord>(&Key::Instance(selected.id))
        .filter(|instance| instance.ended_at.is_none());
    running.map_or(Ok(()), |instance| {
        transaction.terminate(&instance, Some("its deployment was deleted".into()))
    })?;
    transaction.settle()
}

impl Transaction<'_> {
    /// Takes a deployment's versions out of their processes, so that nothing starts them. The number
    /// of the newest version is given out again if no history will be left that has it.
    fn withdraw(&mut self, deployment: &DeploymentRecord, is_purged: bool) -> Result {
        self.each(&deployment.definitions, |transaction, &id| {
            let key = transaction
                .definition_record(id)
                .map(|record| process_key(&record.tenant, &record.process))?;
            transaction.change_versions(&key, None, |process| {
                let newest = process.versions.last().map(|it| (it.definition, it.number));
                if is_purged && newest == Some((id, process.last_number)) {
                    process.last_number -= 1;
                }
                process.versions.retain(|version| version.definition != id)
            })?;
            transaction
                .edit::<DefinitionRecord>(&Key::Definition(id))
                .into_iter()
                .for_each(|record| record.deleted = true);
            Ok(())
        })
    }
}
