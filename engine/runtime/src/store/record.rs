//! Everything that is stored. The order of variants and fields here is the stored format.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tabane_kernel::Part;

use crate::batches::{DormantRecord, OpenBatches};
use crate::credentials::{Credentials, TenantRecord};
use crate::history::HistoryRecord;
use crate::instances::{InstanceRecord, KeyClaim};
use crate::jobs::JobRecord;
use crate::messages::{Mailbox, MessageRecord, Route};
use crate::people::{GroupRecord, UserRecord};
use crate::repository::{DefinitionRecord, DeploymentRecord, Draft, ProcessRecord, Resource};
use crate::sessions::Sessions;
use crate::signals::{BroadcastRecord, SignalCount};
use crate::tasks::TaskRecord;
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
