//! The engine: it runs commands and queries against a store.

mod attempt;
mod background;
pub mod erased;
mod paging;
mod rounds;

pub use paging::{Page, Paging, Query};
pub(crate) use paging::{bad_cursor, page_size};

use std::sync::{Arc, Mutex};

use serde::Serialize;
use serde::de::DeserializeOwned;
use tabane_expr::{Text, Timestamp};
use tabane_kernel::{Event, Journal};

use crate::caller::Caller;
use crate::environment::Environment;
use crate::error::Result;
use crate::ids::Id;
use crate::jobs::OwnJobs;
use crate::limits::check_name;
use crate::portable::{HashMap, Shared, lock};
use crate::repository::Deployed;
use crate::store::{Key, Layered, Namespace, Revision, Store};
use crate::transaction::{Entries, IdBlock, Transaction};
use erased::{Chore, Output, downcast, lost};
use rounds::Queue;

/// A request that changes something. It is carried out whole or not at all.
pub trait Command: Send + Sync + 'static {
    type Output: Serialize + DeserializeOwned + Send + 'static;

    /// Keeps the idempotency keys of different commands apart.
    const NAME: &'static str;

    #[doc(hidden)]
    fn run(&self, transaction: &mut Transaction<'_>) -> Result<Self::Output>;
}

/// A request for one thing.
pub trait Lookup: Send + Sync {
    type Output: Serialize + Send;

    #[doc(hidden)]
    fn run(&self, transaction: &mut Transaction<'_>) -> Result<Self::Output>;
}

#[derive(Clone, Debug)]
pub struct Options {
    /// How many kernel actions a command, or the background work of one tick, runs before it yields.
    /// An activity takes two or three.
    pub budget: u32,
    /// An instance that runs this many actions without waiting for anything stops as an incident.
    pub runaway_actions: u64,
    /// How many jobs the host is given at a time.
    pub concurrent_jobs: usize,
    /// How long a message waits for its receiver unless it says otherwise, and a reply for its sender.
    pub message_millis: i64,
    /// How long idempotency keys and message ids are remembered.
    pub receipt_millis: i64,
}

impl Default for Options {
    fn default() -> Self {
        const HOUR: i64 = 3_600_000;
        Self {
            budget: 200_000,
            runaway_actions: 50_000_000,
            concurrent_jobs: 1_000,
            message_millis: HOUR,
            receipt_millis: 7 * 24 * HOUR,
        }
    }
}

/// A handle to an engine. Clones share it. It starts no thread or task: its futures do the work, and its
/// host calls [`tick`](Self::tick) when something is due.
#[derive(Clone)]
pub struct Engine(Shared<Inner>);

struct Inner {
    store: Shared<dyn Store>,
    environment: Shared<dyn Environment>,
    options: Options,
    core: Mutex<Core>,
    queue: Mutex<Queue>,
}

/// What an engine remembers from one command to the next.
pub(crate) struct Core {
    pub ids: IdBlock,
    pub last_transient_id: u64,
    last_revision: Revision,
    /// The revision of the latest commit that commands have shared, while they are being prepared.
    pub pending_revision: Option<Revision>,
    /// Names the store in the idempotency keys of its jobs.
    pub origin: u64,
    pub definitions: HashMap<Id, Arc<Deployed>>,
    pub own_jobs: OwnJobs,
    /// Due work that has met a damaged record, and when to try it again.
    set_aside: HashMap<Key, Timestamp>,
    pub tick_budget: u32,
    /// How much of it one instance that has run out of budget gets, so that many of them pass quickly.
    pub turn_budget: u32,
    /// The actions that the latest attempt ran, whether it was lost or not.
    spent: u32,
    pub spare_entries: Entries,
    pub spare_journal: Journal,
    pub spare_events: Vec<Event>,
}

type Body = Box<dyn erased::Body>;

impl Engine {
    pub async fn open(
        store: Shared<dyn Store>,
        environment: Shared<dyn Environment>,
        options: Options,
    ) -> Result<Self> {
        let seed = environment.random();
        let core = Core {
            ids: IdBlock::default(),
            last_transient_id: Id::FIRST_TRANSIENT + (seed >> 4),
            last_revision: seed,
            pending_revision: None,
            origin: 0,
            definitions: HashMap::default(),
            own_jobs: OwnJobs::new(format!("engine-{seed:x}").into()),
            set_aside: HashMap::default(),
            tick_budget: 0,
            turn_budget: 0,
            spent: 0,
            spare_entries: Entries::default(),
            spare_journal: Journal::default(),
            spare_events: Vec::new(),
        };
        let store = match store.in_memory() {
            Some(_) => store,
            None => Shared::new(Layered::new(store)),
        };
        let engine = Self(Shared::new(Inner {
            store,
            environment,
            options,
            core: Mutex::new(core),
            queue: Mutex::default(),
        }));
        let origin = engine
            .transact(&Caller::default(), move |transaction| {
                transaction.origin(seed)
            })
            .await?;
        lock(&engine.0.core).origin = origin;
        Ok(engine)
    }

    /// Carries out a command, and returns once it is durable. Conflicts with other commands are retried.
    pub async fn execute<C: Command>(&self, caller: &Caller, command: C) -> Result<C::Output> {
        Ok(*downcast(self.submit(caller, Box::new(command)).await?)?)
    }

    /// Like [`execute`](Self::execute), but if this caller has carried out this kind of command with this
    /// key before, it only returns the same output again.
    pub async fn execute_once<C: Command>(
        &self,
        caller: &Caller,
        idempotency_key: Option<&str>,
        command: C,
    ) -> Result<C::Output> {
        let output = self.execute_any(caller, idempotency_key, Box::new(command));
        Ok(*downcast(output.await?)?)
    }

    pub async fn get<L: Lookup>(&self, caller: &Caller, lookup: L) -> Result<L::Output> {
        self.read(caller, |transaction| lookup.run(transaction))
            .await
    }

    /// How many records a query looks at. That is the length of its list, unless it has conditions that
    /// need other records: the variables of tasks, or the state of definitions.
    #[cfg(not(target_family = "wasm"))]
    pub async fn count(&self, caller: &Caller, query: &impl Query) -> Result<u64> {
        self.store().count(&query.selection(caller)?).await
    }

    /// The name under which this engine's host holds the jobs that it is assigned.
    pub fn worker(&self) -> Text {
        lock(&self.0.core).own_jobs.worker.clone()
    }

    pub(crate) fn store(&self) -> &dyn Store {
        &*self.0.store
    }

    pub(crate) async fn transact<T: Send + 'static>(
        &self,
        caller: &Caller,
        command: impl Fn(&mut Transaction<'_>) -> Result<T> + Send + Sync + 'static,
    ) -> Result<T> {
        let output: Output = self.submit(caller, Box::new(Chore(command))).await?;
        Ok(*downcast(output)?)
    }

    pub(crate) async fn read<T: Send>(
        &self,
        caller: &Caller,
        lookup: impl Fn(&mut Transaction<'_>) -> Result<T> + Send + Sync,
    ) -> Result<T> {
        let mut output = None;
        self.inspect(caller, &mut |transaction| {
            output = Some(lookup(transaction))
        })
        .await?;
        output.unwrap_or_else(|| Err(lost()))
    }
}

fn receipt_key(caller: &Caller, command: &str, key: &str) -> Result<Key> {
    check_name("an idempotency key", key)?;
    let user = caller.user.as_deref().unwrap_or_default();
    let parts = [command, user, key];
    Ok(Key::compound(Namespace::Receipt, &caller.tenant, &parts))
}
