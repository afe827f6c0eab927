//! The Rust API in this process, whose host serves the topic `noop`.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use anyhow::{Result, bail, ensure};
use futures_util::future::try_join_all;
use serde_json::{from_value, json};
use tabane_postgres::PostgresStore;
use tabane_runtime::instances::{InstanceQuery, StartInstance};
use tabane_runtime::jobs::CompleteJob;
use tabane_runtime::repository::Deploy;
use tabane_runtime::store::key_value::KeyValueStore;
use tabane_runtime::tasks::{CompleteTask, TaskAction};
use tabane_runtime::{
    Caller, Engine, Environment, Id, InstanceState, Notice, Options, Store, Subject,
    SystemEnvironment, Text, Timestamp, Value, WorkId,
};

/// `store` is a database URL, or a folder for redb.
pub async fn open(store: &str, host: Arc<dyn Environment>, workloads: &[&str]) -> Result<Engine> {
    let store: Arc<dyn Store> = if store.starts_with("postgres") {
        Arc::new(PostgresStore::connect(store, "TABANE").await?)
    } else {
        let backend = tabane::store::Redb::open(store.as_ref())?;
        Arc::new(KeyValueStore::open(Box::new(backend)).await?)
    };
    let engine = Engine::open(store, host, Options::default()).await?;
    for workload in workloads {
        let deploy = Deploy::definition(crate::definition(workload)?)?;
        engine.execute(&Caller::default(), deploy).await?;
    }
    Ok(engine)
}

#[derive(Default)]
struct Work {
    jobs: Vec<WorkId>,
    tasks: Vec<WorkId>,
}

struct Host {
    topics: [Text; 1],
    work: Mutex<HashMap<Id, Work>>,
}

impl Host {
    fn work(&self) -> MutexGuard<'_, HashMap<Id, Work>> {
        self.work.lock().expect("the host never panics")
    }
}

impl Environment for Host {
    fn now(&self) -> Timestamp {
        SystemEnvironment.now()
    }

    fn random(&self) -> u64 {
        SystemEnvironment.random()
    }

    fn topics(&self) -> &[Text] {
        &self.topics
    }

    fn watches(&self, subject: Subject) -> bool {
        subject == Subject::Tasks
    }

    fn notify(&self, notice: Notice) {
        match notice {
            Notice::JobAssigned { assignment } => {
                let job = assignment.job.id;
                self.work().entry(job.owner).or_default().jobs.push(job);
            }
            Notice::Task {
                action: TaskAction::Created,
                task,
            } => {
                self.work()
                    .entry(task.id.owner)
                    .or_default()
                    .tasks
                    .push(task.id);
            }
            _ => {}
        }
    }
}

pub async fn run(store: &str, workload: &str, seconds: f64) -> Result<()> {
    let (topics, work) = (["noop".into()], Mutex::default());
    let host = Arc::new(Host { topics, work });
    let engine = open(store, host.clone(), &[workload]).await?;
    let (caller, worker) = (Caller::default(), Some(engine.worker()));
    let approved: Value = from_value(json!({ "approved": true }))?;
    let instance = async |_, number| {
        let start = StartInstance {
            process: workload.into(),
            variables: from_value(crate::variables(workload, number))?,
            ..Default::default()
        };
        let id = engine.execute(&caller, start).await?.id;
        let next = || host.work().remove(&id);
        while let Some(Work { jobs, tasks }) = next() {
            for job in jobs {
                let worker = worker.clone();
                let complete = CompleteJob {
                    job,
                    worker,
                    ..Default::default()
                };
                engine.execute(&caller, complete).await?;
            }
            let complete = |task| {
                let result = approved.clone();
                engine.execute(
                    &caller,
                    CompleteTask {
                        task,
                        result,
                        ..Default::default()
                    },
                )
            };
            try_join_all(tasks.into_iter().map(complete)).await?;
        }
        Ok(())
    };
    // A host ticks, if only to renew its leases.
    let ticking = async {
        loop {
            engine.catch_up().await?;
            tokio::time::sleep(std::time::Duration::from_secs(1)).await;
        }
    };
    let started = tokio::select! {
        started = crate::load(seconds, instance) => started?,
        Err::<(), tabane_runtime::Error>(error) = ticking => bail!(error),
    };
    let query = InstanceQuery {
        state: Some(InstanceState::Completed),
        ..Default::default()
    };
    let completed = engine.count(&caller, &query).await?;
    ensure!(
        completed == started,
        "{completed} of {started} instances completed"
    );
    Ok(())
}
