//! The operations that are not simply one command, lookup or query.

use std::rc::Rc;

use tabane_indexeddb::IndexedDb;
use tabane_runtime::batches::{ActivityLoad, WorkInProgress};
use tabane_runtime::instances::{GetOutcome, Instance};
use tabane_runtime::jobs::{AcquireJobs, Assignment};
use tabane_runtime::people::GetUser;
use tabane_runtime::purge::{Purge, Purged};
use tabane_runtime::repository::{DeleteDeployment, Deploy, GetResource, GetSource, Resource};
use tabane_runtime::store::key_value::{Backend, KeyValueStore, MemoryStore, Retention};
use tabane_runtime::workload::{ActivityCount, CountWork};
use tabane_runtime::{Caller, Engine, Error, ErrorCode, Options, Result, Store, Text, Timestamp};

use super::Call;
use super::level::Level;
use crate::shapes::{Bytes, DeployFiles, Deployed, File, Settings, Setup, StoreSetup};

/// Returns the name under which the host holds its jobs.
pub async fn open(call: &mut Call, setup: Setup) -> Result<Text> {
    let options = options(setup.settings)?;
    let store = open_store(call, setup.store).await?;
    let engine = Engine::open(store, call.state.surroundings.clone(), options).await?;
    Ok(call.state.engine.get_or_init(|| engine).worker())
}

fn options(settings: Settings) -> Result<Options> {
    let mut options = Options::default();
    for (period, millis) in [
        (settings.message_time_to_live, &mut options.message_millis),
        (settings.idempotency_window, &mut options.receipt_millis),
    ] {
        *millis = period.map_or(*millis, |period| period.approximate_millis());
        if *millis <= 0 {
            let message = "messageTimeToLive and idempotencyWindow must be longer than zero";
            return Err(Error::new(ErrorCode::InvalidInput, message));
        }
    }
    if let Some(concurrency) = settings.concurrency {
        options.concurrent_jobs = concurrency.get().min(i32::MAX as u32) as usize;
    }
    if let Some(actions) = settings.runaway_actions {
        options.runaway_actions = actions.get().into();
    }
    Ok(options)
}

async fn open_store(call: &Call, setup: StoreSetup) -> Result<Rc<dyn Store>> {
    if let Some(wanted) = setup.memory {
        let usual = Retention::default();
        let or = |count: Option<u32>, usual| count.map_or(usual, |count| count as usize);
        let store = MemoryStore::new(Retention {
            ended: or(wanted.ended, usual.ended),
            history_entries: or(wanted.history_entries, usual.history_entries),
        });
        return Ok(Rc::new(store.packing()));
    }
    let host = call.state.surroundings.host.clone();
    let backend: Box<dyn Backend> = match setup.indexed_db {
        Some(name) => {
            let database = IndexedDb::open(&name).await?;
            let changes = database.changes(move || host.store_changed());
            call.state.changes.set(Some(changes));
            Box::new(database)
        }
        None => Box::new(Level(host)),
    };
    Ok(Rc::new(KeyValueStore::open(backend).await?))
}

pub async fn tick(call: &mut Call, (): ()) -> Result<Option<i64>> {
    Ok(call.engine()?.tick().await?.map(Timestamp::millis))
}

pub async fn release_own_jobs(call: &mut Call, (): ()) -> Result {
    call.engine()?.release_own_jobs().await
}

pub async fn deploy(call: &mut Call, request: DeployFiles) -> Result<Deployed> {
    let resource = |file: File| Resource {
        name: file.name.unwrap_or_default(),
        content: file.content.0,
    };
    let read = crate::READ_FILES.get_or_init(|| Deploy::new);
    let mut deploy = match &request.files[..] {
        [file] if file.name.is_none() => Deploy::definition(&file.content.0),
        _ => read(request.files.into_iter().map(resource).collect()),
    }?;
    (deploy.name, deploy.category) = (request.name, request.category);
    deploy.always_new = request.always_new;
    Ok(Deployed {
        warnings: deploy.warnings().to_vec(),
        deployment: call.command(deploy).await?,
    })
}

pub async fn delete_deployment(call: &mut Call, request: DeleteDeployment) -> Result {
    call.engine()?
        .delete_deployment(call.caller(), request)
        .await
}

pub async fn get_resource(call: &mut Call, request: GetResource) -> Result<Bytes> {
    call.lookup(request).await.map(Bytes)
}

pub async fn get_source(call: &mut Call, request: GetSource) -> Result<Bytes> {
    call.lookup(request).await.map(Bytes)
}

/// An instance if it has ended, even if that was here lately and the store has not kept it.
pub async fn get_outcome(call: &mut Call, request: GetOutcome) -> Result<Option<Instance>> {
    let id = request.instance;
    match call.lookup(request).await {
        Err(error) if error.code == ErrorCode::NotFound => {
            let outcomes = call.state.surroundings.outcomes.borrow();
            outcomes.find(call.caller(), id).map(Some).ok_or(error)
        }
        found => found,
    }
}

pub async fn purge(call: &mut Call, request: Purge) -> Result<Purged> {
    let (before, process) = (request.ended_before, request.process.clone());
    let purged = call.engine()?.purge(call.caller(), request).await?;
    call.state
        .surroundings
        .outcomes
        .borrow_mut()
        .forget(&|instance| {
            instance.tenant == call.caller().tenant
                && instance.ended_at < Some(before)
                && process
                    .as_ref()
                    .is_none_or(|process| *process == instance.process)
        });
    Ok(purged)
}

pub async fn work_in_progress(
    call: &mut Call,
    request: WorkInProgress,
) -> Result<Vec<ActivityLoad>> {
    call.engine()?
        .work_in_progress(call.caller(), request)
        .await
}

pub async fn count_work(call: &mut Call, request: CountWork) -> Result<Vec<ActivityCount>> {
    call.engine()?.count_work(call.caller(), request).await
}

pub async fn acquire_jobs(call: &mut Call, request: AcquireJobs) -> Result<Vec<Assignment>> {
    let key = call.idempotency_key.as_deref();
    call.engine()?
        .acquire_jobs(call.caller(), key, request)
        .await
}

pub async fn get_caller(call: &mut Call, request: GetUser) -> Result<Caller> {
    call.engine()?
        .caller(&call.caller().tenant, &request.user)
        .await
}
