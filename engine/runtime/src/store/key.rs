//! The names of records.

use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};
use tabane_expr::Text;
use tabane_kernel::PartId;

use crate::ids::{Id, WorkId};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Key {
    /// The one record from which ids are taken.
    Counter,
    Instance(Id),
    Part(Id, PartId),
    /// What one commit added to an instance's history.
    History(Id, u32),
    /// What a merged instance needs to go on by itself again.
    Dormant(Id),
    Task(WorkId),
    Job(WorkId),
    Wait(WorkId),
    Message(Id),
    Broadcast(Id),
    Definition(Id),
    Deployment(Id),
    Resource(Id, u32),
    Draft(Id),
    /// A record that is found by its tenant and a name. Its absence is checked like a revision, which
    /// settles races between two commands that would both create it.
    Named(Namespace, Text, Text),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Namespace {
    Process,
    User,
    Group,
    Route,
    Mailbox,
    Correlation,
    Signal,
    OpenBatches,
    Receipt,
    Credentials,
    Tenant,
    Sessions,
}

/// One number for all that is found by ids. The engine chooses those, so nobody can make them collide.
impl Hash for Key {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let (kind, number) = match self {
            Self::Named(namespace, tenant, name) => return (namespace, tenant, name).hash(hasher),
            Self::Task(work) | Self::Job(work) | Self::Wait(work) => (1, work.number),
            Self::Part(_, PartId::Page(number)) => (2, u64::from(*number)),
            Self::Part(_, PartId::Value(number)) => (3, *number),
            Self::History(_, number) | Self::Resource(_, number) => (4, u64::from(*number)),
            _ => (0, 0),
        };
        let owner = self.owner().unwrap_or_default().0;
        hasher.write_u64(owner ^ (number << 3 | kind).rotate_left(32));
    }
}

impl Key {
    pub(crate) fn compound(namespace: Namespace, tenant: &Text, parts: &[&str]) -> Self {
        Self::Named(namespace, tenant.clone(), join_names(parts))
    }

    /// The id that the record belongs to, by which a store can be sharded.
    pub fn owner(&self) -> Option<Id> {
        match *self {
            Self::Counter | Self::Named(..) => None,
            Self::Task(work) | Self::Job(work) | Self::Wait(work) => Some(work.owner),
            Self::Instance(id)
            | Self::Part(id, _)
            | Self::History(id, _)
            | Self::Dormant(id)
            | Self::Message(id)
            | Self::Broadcast(id)
            | Self::Definition(id)
            | Self::Deployment(id)
            | Self::Resource(id, _)
            | Self::Draft(id) => Some(id),
        }
    }
}

/// A name of several parts. Each carries its length, so no text can pass for another name.
pub(crate) fn join_names(parts: &[&str]) -> Text {
    let (mut joined, mut length) = (String::new(), itoa::Buffer::new());
    for part in parts {
        joined.extend([length.format(part.len()), ":", part]);
    }
    joined.into()
}
