//! Everything that is stored. The order of variants and fields here is the stored format.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use siphasher::sip::SipHasher13;
use tabane_kernel::Part;

use crate::batches::{DormantRecord, OpenBatches};
use crate::credentials::Credentials;
use crate::error::{Error, Result};
use crate::history::HistoryRecord;
use crate::instances::{InstanceRecord, KeyClaim};
use crate::jobs::JobRecord;
use crate::messages::{Mailbox, MessageRecord, Route};
use crate::people::{GroupRecord, UserRecord};
use crate::repository::{DefinitionRecord, DeploymentRecord, Draft, ProcessRecord, Resource};
use crate::sessions::Sessions;
use crate::signals::{BroadcastRecord, SignalCount};
use crate::store::Key;
use crate::tasks::TaskRecord;
use crate::tenants::TenantRecord;
use crate::transaction::{Counter, Receipt};
use crate::waits::WaitRecord;

/// One of the types that a [`Record`] holds.
pub(crate) trait Kind: Clone {
    fn wrap(this: Arc<Self>) -> Record;
    fn inside(record: &Record) -> Option<&Arc<Self>>;
    fn inside_mut(record: &mut Record) -> Option<&mut Arc<Self>>;
}

macro_rules! records {
    ($($variant:ident($type:ty),)*) => {
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        pub enum Record {
            $($variant(Arc<$type>),)*
        }

        $(impl Kind for $type {
            fn wrap(this: Arc<Self>) -> Record {
                Record::$variant(this)
            }

            fn inside(record: &Record) -> Option<&Arc<Self>> {
                if let Record::$variant(this) = record { Some(this) } else { None }
            }

            fn inside_mut(record: &mut Record) -> Option<&mut Arc<Self>> {
                if let Record::$variant(this) = record { Some(this) } else { None }
            }
        })*
    };
}

records! {
    Counter(Counter),
    Instance(InstanceRecord),
    Part(Part),
    History(HistoryRecord),
    Dormant(DormantRecord),
    Task(TaskRecord),
    Job(JobRecord),
    Wait(WaitRecord),
    Message(MessageRecord),
    Broadcast(BroadcastRecord),
    Definition(DefinitionRecord),
    Deployment(DeploymentRecord),
    Resource(Resource),
    Draft(Draft),
    Process(ProcessRecord),
    User(UserRecord),
    Group(GroupRecord),
    Route(Route),
    Mailbox(Mailbox),
    Correlation(KeyClaim),
    Signal(SignalCount),
    OpenBatches(OpenBatches),
    Receipt(Receipt),
    Credentials(Credentials),
    Tenant(TenantRecord),
    Sessions(Sessions),
}

fn checksum(content: &[u8]) -> [u8; 4] {
    (SipHasher13::new().hash(content) as u32).to_be_bytes()
}

// These are inlined so that their code is generated only in the crates that store bytes.
impl Record {
    /// Adds a checksum, and then the record in the postcard format. Most damage leaves postcard readable, and
    /// would change an amount or point at an activity that does not exist.
    #[inline]
    pub fn append_to(&self, mut bytes: Vec<u8>) -> Result<Vec<u8>> {
        let start = bytes.len();
        bytes.extend([0; 4]);
        let mut bytes = postcard::to_extend(self, bytes)?;
        let (sum, content) = bytes[start..].split_at_mut(4);
        sum.copy_from_slice(&checksum(content));
        Ok(bytes)
    }

    #[inline]
    pub fn from_bytes(key: &Key, bytes: &[u8]) -> Result<Self> {
        match bytes.split_first_chunk() {
            Some((sum, content)) if *sum == checksum(content) => Ok(postcard::from_bytes(content)?),
            _ => Err(Error::damaged(key)),
        }
    }
}
