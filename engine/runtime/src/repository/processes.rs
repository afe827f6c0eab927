//! The versions of one process in one tenant, and the timers that start its latest.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tabane_expr::{Text, Timestamp};
use tabane_kernel::next_due;
use tabane_model::program::NodeId;

use super::{Deployed, DeploymentRecord};
use crate::environment::{Notice, Subject};
use crate::error::{Error, ErrorCode, Result};
use crate::ids::Id;
use crate::incidents::Incident;
use crate::instances::{Failures, NewInstance};
use crate::store::{Key, Namespace};
use crate::transaction::Transaction;

const POSTPONEMENT_MILLIS: i64 = 60_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ProcessRecord {
    pub serial: Id,
    /// A deleted version keeps its number, unless its instances were purged with it.
    pub last_number: u32,
    pub versions: Vec<Version>,
    /// For each start timer of the latest version that is not used up: its due time, and how often it has fired.
    pub timers: Vec<Option<(Timestamp, u32)>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Version {
    pub number: u32,
    pub definition: Id,
    pub suspended: bool,
}

impl ProcessRecord {
    pub fn due(&self) -> Option<Timestamp> {
        self.timers.iter().flatten().map(|(due, _)| *due).min()
    }
}

pub(super) fn process_key(tenant: &Text, process: &Text) -> Key {
    Key::Named(Namespace::Process, tenant.clone(), process.clone())
}

impl Transaction<'_> {
    /// One version of a process, or else its latest.
    pub(crate) fn version(
        &mut self,
        tenant: &Text,
        process: &Text,
        number: Option<u32>,
    ) -> Result<(Arc<Deployed>, Version)> {
        let record = self.get::<ProcessRecord>(&process_key(tenant, process));
        let version = record.and_then(|record| {
            record
                .versions
                .iter()
                .rfind(|version| number.is_none_or(|number| number == version.number))
                .copied()
        });
        let version = version.ok_or_else(|| match number {
            Some(number) => Error::not_found(
                "version",
                &format_args!("{number} of the process {process}"),
            ),
            None => Error::not_found("deployed process", process),
        })?;
        Ok((self.definition(version.definition)?, version))
    }

    /// The version of a process that came in one deployment with a definition.
    pub(crate) fn version_deployed_with(
        &mut self,
        definition: Id,
        process: &Text,
    ) -> Result<Option<u32>> {
        let deployment = self.definition_record(definition)?.deployment;
        let deployment = self.get::<DeploymentRecord>(&Key::Deployment(deployment));
        let (siblings, mut version) = (deployment.iter().flat_map(|it| &it.definitions), None);
        self.each(siblings, |transaction, &id| {
            let sibling = transaction.definition_record(id)?;
            if sibling.process == *process && !sibling.deleted {
                version = Some(sibling.version);
            }
            Ok(())
        })?;
        Ok(version)
    }

    pub(crate) fn definition_to_start(
        &mut self,
        tenant: &Text,
        process: &Text,
        number: Option<u32>,
    ) -> Result<Arc<Deployed>> {
        let (definition, version) = self.version(tenant, process, number)?;
        if version.suspended {
            return Err(Error::new(
                ErrorCode::Suspended,
                format!("version {} of {process} is suspended", version.number),
            ));
        }
        Ok(definition)
    }

    /// Changes a process's versions. If another becomes the latest, its start messages and timers take over.
    pub(super) fn change_versions(
        &mut self,
        key: &Key,
        added: Option<&Arc<Deployed>>,
        change: impl FnOnce(&mut ProcessRecord),
    ) -> Result {
        let mut process: ProcessRecord =
            self.get(key).map(Arc::unwrap_or_clone).unwrap_or_default();
        let latest =
            |process: &ProcessRecord| process.versions.last().map(|version| version.definition);
        let before = latest(&process);
        change(&mut process);
        if latest(&process) != before {
            process.timers.clear();
            if let Some(before) = before {
                let before = self.definition(before)?;
                self.set_routes(&before, false);
                self.set_start_signals(&before, false);
            }
            if let Some(id) = latest(&process) {
                let definition = added.cloned().map_or_else(|| self.definition(id), Ok)?;
                self.set_routes(&definition, true);
                self.set_start_signals(&definition, true);
                for (timer, _) in definition.program.start_timers() {
                    process.timers.push(
                        next_due(timer, None, self.now, self.environment.zones())?
                            .map(|due| (due, 0)),
                    );
                }
                process.serial = id;
            }
        }
        self.put(key.clone(), process);
        Ok(())
    }

    /// Start timers that cannot fire would fail every tick. They are tried again later, and the host is
    /// told, since there is no instance that could keep an incident.
    pub(crate) fn postpone_start_timers(&mut self, key: &Key, error: &Error) -> Result {
        let later = self.now.plus_millis(POSTPONEMENT_MILLIS);
        let now = self.now;
        let Some(process) = self.edit::<ProcessRecord>(key) else {
            return Err(error.clone());
        };
        for (due, _) in process
            .timers
            .iter_mut()
            .flatten()
            .filter(|(due, _)| *due <= now)
        {
            *due = later;
        }
        let id = process.serial;
        let definition = self.definition(id)?;
        self.announce_failed_start(&definition, format!("a start timer cannot fire: {error}"));
        Ok(())
    }

    pub(crate) fn announce_failed_start(&mut self, definition: &Deployed, message: String) {
        let (id, now) = (definition.id, self.now);
        if self.watches(Subject::Incidents) {
            let place = definition.place(NodeId::ROOT);
            let incident = Box::new(Incident {
                id: id.into(),
                tenant: definition.tenant.clone(),
                instances: Vec::new(),
                process: place.process,
                definition: id,
                activity: place.activity,
                message: message.into(),
                topic: None,
                created_at: now,
            });
            self.notices.push(Notice::Incident { incident });
        }
    }

    /// A time that passes while the version is suspended starts nothing.
    pub(crate) fn fire_start_timers(
        &mut self,
        key: &Key,
        process: &ProcessRecord,
        fired_by: Option<&Text>,
    ) -> Result {
        let Some(&version) = process.versions.last() else {
            return Ok(());
        };
        let definition = self.definition(version.definition)?;
        let (mut process, now) = (process.clone(), self.now);
        for ((timer, at), schedule) in definition.program.start_timers().zip(&mut process.timers) {
            let Some((due, fired)) = schedule.filter(|(due, _)| *due <= now) else {
                continue;
            };
            let fired = fired.saturating_add(1);
            *schedule = next_due(timer, Some((due, fired)), now, self.environment.zones())?
                .map(|due| (due, fired));
            if !version.suspended {
                self.start_instance(
                    &definition,
                    NewInstance {
                        at,
                        started_by: fired_by.cloned(),
                        ..NewInstance::default()
                    },
                    Failures::Record,
                )?;
            }
        }
        self.put(key.clone(), process);
        Ok(())
    }
}
