//! Deleting history in bulk.

use serde::{Deserialize, Serialize};
use tabane_expr::{Text, Timestamp};

use crate::caller::{Caller, Role};
use crate::engine::Engine;
use crate::error::Result;
use crate::instances::InstanceRecord;
use crate::messages::MessageRecord;
use crate::store::{Collection, Field, Key, Record, Selection, Sort, Stage};

use crate::transaction::Transaction;

/// Deletes the instances that ended before a time, with their history and tasks, and the standalone
/// tasks and undelivered messages of that age. Running work, and data that it carries, is never touched.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Purge {
    pub ended_before: Timestamp,
    #[serde(default)]
    pub process: Option<Text>,
}

/// How much was deleted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Purged {
    pub instances: u64,
    /// Batches and standalone tasks. Other tasks go with their instance or their parent.
    pub tasks: u64,
    pub messages: u64,
}

impl Engine {
    /// Works in many small commits. If it is interrupted, run it again.
    pub async fn purge(&self, caller: &Caller, purge: Purge) -> Result<Purged> {
        caller.require(&[Role::Operator])?;
        let ended = |collection, sort| {
            let selection = Selection::new(collection, &caller.tenant, &[Stage::Ended]);
            Selection {
                sort,
                ..selection
                    .having(Field::Process, purge.process.as_ref())
                    .between(sort, None, Some(purge.ended_before))
            }
        };
        Ok(Purged {
            instances: self
                .erase_all(caller, ended(Collection::Instances, Sort::Ended))
                .await?,
            tasks: self
                .erase_all(caller, ended(Collection::Tasks, Sort::Ended))
                .await?,
            messages: self
                .erase_all(caller, ended(Collection::Messages, Sort::Created))
                .await?,
        })
    }

    pub(crate) async fn erase_all(&self, caller: &Caller, mut selection: Selection) -> Result<u64> {
        let mut count = 0;
        while let Some(records) = self.select_next(&mut selection).await? {
            count += self
                .transact(caller, move |transaction| {
                    Ok(records
                        .iter()
                        .filter(|record| transaction.erase(record))
                        .count() as u64)
                })
                .await?;
        }
        Ok(count)
    }
}

impl Transaction<'_> {
    /// Deletes a record if it is still only history, and says whether that counts.
    fn erase(&mut self, record: &Record) -> bool {
        match record {
            Record::Instance(instance) => {
                let is_past = self
                    .record(&Key::Instance(instance.id))
                    .is_some_and(Record::is_past);
                is_past.then(|| self.erase_instance(instance.id)).is_some()
            }
            Record::Task(task) => {
                let kept = task
                    .piece
                    .instances()
                    .filter(|&id| self.get::<InstanceRecord>(&Key::Instance(id)).is_some());
                let is_due = kept.count() == 0
                    && self
                        .record(&Key::Task(task.id))
                        .is_some_and(Record::is_past)
                    && task
                        .parent
                        .is_none_or(|parent| self.record(&Key::Task(parent)).is_none());
                if is_due {
                    self.erase_tasks(vec![task.id]);
                }
                is_due && task.id.number == 0 && task.parent.is_none()
            }
            Record::Message(message) => self
                .remove::<MessageRecord>(&Key::Message(message.id))
                .is_some(),
            _ => false,
        }
    }
}
