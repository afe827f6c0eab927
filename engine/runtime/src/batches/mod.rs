//! Pieces of work. A task or a job serves one activity instance or, as a batch, many.
//!
//! The first arrival opens a batch. Later ones with an equal key join the oldest that is neither full nor
//! closed, which [`OpenBatches`] lists. Claiming closes a batch, and one completion finishes every member.

mod completion;
mod membership;
mod merged_data;
mod merging;
mod rules;
mod survey;
mod take_out;

pub(crate) use completion::Results;
pub use completion::{MemberResults, MemberView};
pub use membership::OpenBatches;
pub(crate) use membership::{Arrival, Arrived, Placement};
pub use merging::{DormantRecord, Merged};
pub use survey::{ActivityLoad, BatchInProgress, WorkInProgress};
pub use take_out::TakeOut;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tabane_expr::{Text, Timestamp, Value};
use tabane_kernel::Handle;

use crate::error::{Error, ErrorCode, Result};
use crate::ids::{Id, WorkId};
use crate::store::{Key, Record};
use crate::tasks::{TaskAction, TaskState};
use crate::transaction::Transaction;
use crate::waits::Place;

/// What a task or a job is for. A standalone task has no place and no members.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Piece {
    pub place: Option<Place>,
    pub members: Vec<Member>,
    pub batch: Option<Box<BatchState>>,
    /// The instances that have left since someone may have begun on it. Results for them are no mistake.
    pub departed: Vec<Id>,
}

/// An activity instance that waits for a piece of work.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub instance: Id,
    pub handle: Handle,
    pub business_key: Option<Text>,
    /// Without one, its data is the variables in its scope.
    pub input: Option<Value>,
    /// Itself, and the merged instances that it carries.
    pub weight: u32,
    /// The key under which its instance came to a merging activity. Its later work is found by it too.
    pub merge_key: Option<Text>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BatchState {
    pub key: Text,
    /// The name of the [`OpenBatches`] that lists it while others may join.
    pub family: Text,
    pub min: u32,
    pub max: u32,
    pub merges: bool,
    pub held_until: Option<Timestamp>,
    /// Changes whenever a member joins or leaves. It is 1 for as long as there has only been the first.
    pub revision: u32,
    pub closed: bool,
}

/// How a task or a job that is a batch stands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Batch {
    pub key: Text,
    pub max: u32,
    /// Changes whenever a member joins or leaves. Name it when you complete what you saw.
    pub revision: u32,
    /// It has been claimed, and takes no more members.
    pub closed: bool,
    /// It is held back until then, unless it reaches its least size first.
    pub held_until: Option<Timestamp>,
}

impl Member {
    pub fn id(&self) -> WorkId {
        self.instance.work(self.handle.number())
    }
}

impl Piece {
    /// How many cases it serves, merged ones included.
    pub fn size(&self) -> u32 {
        self.members.iter().map(|member| member.weight).sum()
    }

    pub fn instances(&self) -> impl Iterator<Item = Id> {
        self.members.iter().map(|member| member.instance)
    }

    pub fn held_until(&self) -> Option<Timestamp> {
        self.batch.as_ref()?.held_until
    }

    /// The one member of a piece that is no batch.
    pub(crate) fn single(&self) -> Option<&Member> {
        self.members.first().filter(|_| self.batch.is_none())
    }

    pub(crate) fn place(&self) -> Result<&Place> {
        self.place
            .as_ref()
            .ok_or_else(|| Error::state("the task belongs to no process"))
    }

    pub(crate) fn show_batch(&self) -> Option<Batch> {
        let batch = self.batch.as_ref()?;
        Some(Batch {
            key: batch.key.clone(),
            max: batch.max,
            revision: batch.revision,
            closed: batch.closed,
            held_until: batch.held_until,
        })
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.batch.as_ref().is_none_or(|batch| batch.closed)
    }

    /// Nobody approves work that they have not seen.
    pub(crate) fn check_seen(&self, revision: Option<u32>, must_be_named: bool) -> Result {
        let Some(batch) = &self.batch else {
            return Ok(());
        };
        match revision {
            Some(seen) if seen != batch.revision => Err(Error::new(
                ErrorCode::Outdated,
                format!(
                    "the batch's members have changed: it is at revision {}, and not {seen}",
                    batch.revision
                ),
            )),
            None if must_be_named && batch.revision > 1 => Err(Error::state(
                "this batch has had several members, so claim it first, or name the `revision` that you saw",
            )),
            _ => Ok(()),
        }
    }
}

impl Record {
    /// The piece of a task or job that has not ended.
    pub(crate) fn piece(&self) -> Option<&Piece> {
        match self {
            Self::Task(task) if task.ended_at.is_none() => Some(&task.piece),
            Self::Job(job) => Some(&job.piece),
            _ => None,
        }
    }
}

impl Transaction<'_> {
    pub(crate) fn piece(&mut self, key: &Key) -> Option<&Piece> {
        self.record(key)?.piece()
    }

    pub(crate) fn edit_piece(&mut self, key: &Key) -> Option<&mut Piece> {
        self.piece(key)?;
        match self.record_mut(key)? {
            Record::Task(task) => Some(&mut Arc::make_mut(task).piece),
            Record::Job(job) => Some(&mut Arc::make_mut(job).piece),
            _ => None,
        }
    }

    /// A task or a job of the caller's tenant.
    pub(crate) fn named_piece(&mut self, id: WorkId) -> Result<(Key, Piece)> {
        let tenant = &self.caller.tenant;
        let found = [Key::Task(id), Key::Job(id)].into_iter().find_map(|key| {
            let record = self.record(&key).filter(|record| {
                record
                    .listing()
                    .is_some_and(|listing| listing.tenant == tenant)
            })?;
            Some((key, record.piece()?.clone()))
        });
        found.ok_or_else(|| Error::not_found("open task or job", &id))
    }

    /// Ends a task or a job that nothing waits for any more.
    pub(crate) fn cancel_piece(&mut self, key: &Key) -> Result {
        match *key {
            Key::Task(id) => self.end_task(id, TaskState::Canceled, Value::Null),
            Key::Job(id) => self.end_job(id, true),
            _ => Ok(()),
        }
    }

    /// While a batch is open, its revision tells whoever works on it that members have left.
    fn note_departures(&mut self, key: &Key, instances: &[Id]) {
        if let Some(piece) = self.edit_piece(key).filter(|piece| piece.is_closed()) {
            piece.departed.extend(instances);
        }
    }

    /// Tells the host and the history that a piece of work has lost a member.
    fn announce_departure(&mut self, key: &Key, member: Id) {
        self.note_departures(key, &[member]);
        if let Key::Task(id) = *key {
            self.announce_task_to(id, TaskAction::Left, Some(member));
        }
    }
}
