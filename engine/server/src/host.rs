//! An engine with its background work, for `serve` and `run`.

use std::sync::Arc;

use tabane_expr::{SystemZones, TimeZones};
use tabane_runtime::{
    Engine, Environment, Notice, Options, Store, Subject, SystemEnvironment, Text, Timestamp,
};
use tokio::sync::{broadcast, mpsc, watch};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::background::{Alarm, keep_ticking};
use crate::metrics::Metrics;
use crate::services::{self, Services};
use crate::store::Observed;

const NOTICE_BACKLOG: usize = 4_096;
const CONCURRENT_CALLS: usize = 256;

pub struct Host {
    pub engine: Engine,
    pub notices: broadcast::Sender<Arc<Notice>>,
    pub changed: watch::Sender<u64>,
    pub metrics: Arc<Metrics>,
    alarm: Alarm,
    stop: CancellationToken,
    tasks: JoinSet<()>,
}

impl Host {
    pub async fn start(
        store: Arc<dyn Store>,
        services: Services,
        url: Option<Text>,
    ) -> anyhow::Result<Self> {
        tabane_bpel::install();
        let (changed, metrics) = (watch::Sender::new(0), Arc::<Metrics>::default());
        let (notices, alarm) = (broadcast::Sender::new(NOTICE_BACKLOG), Alarm::default());
        let (jobs, assigned) = mpsc::unbounded_channel();
        let store = Observed {
            store,
            changed: changed.clone(),
            metrics: metrics.clone(),
        };
        let surroundings = Surroundings {
            notices: notices.clone(),
            alarm: alarm.clone(),
            metrics: metrics.clone(),
            topics: [services::TOPIC.into(), tabane_xmlexpr::SOAP_TOPIC.into()],
            url,
            jobs,
        };
        let options = Options {
            concurrent_jobs: CONCURRENT_CALLS,
            ..Options::default()
        };
        let engine = Engine::open(Arc::new(store), Arc::new(surroundings), options).await?;

        let (stop, mut tasks) = (CancellationToken::new(), JoinSet::new());
        tasks.spawn(keep_ticking(engine.clone(), alarm.clone(), stop.clone()));
        tasks.spawn(services::serve(
            engine.clone(),
            services,
            assigned,
            stop.clone(),
        ));
        Ok(Self {
            engine,
            notices,
            changed,
            metrics,
            alarm,
            stop,
            tasks,
        })
    }

    /// Wakes long polls and the engine whenever another server has committed something.
    pub fn follow(&mut self, mut others: watch::Receiver<u64>) {
        let (changed, alarm, stop) = (self.changed.clone(), self.alarm.clone(), self.stop.clone());
        self.tasks.spawn(async move {
            while let Some(Ok(())) = stop.run_until_cancelled(others.changed()).await {
                changed.send_modify(|count| *count += 1);
                alarm.bring_forward(Timestamp::MIN);
            }
        });
    }

    /// Hands back the calls that do not finish in time.
    pub async fn stop(self) -> anyhow::Result<()> {
        self.stop.cancel();
        self.tasks.join_all().await;
        Ok(self.engine.release_own_jobs().await?)
    }
}

struct Surroundings {
    notices: broadcast::Sender<Arc<Notice>>,
    alarm: Alarm,
    metrics: Arc<Metrics>,
    topics: [Text; 2],
    url: Option<Text>,
    jobs: mpsc::UnboundedSender<Notice>,
}

impl Environment for Surroundings {
    fn now(&self) -> Timestamp {
        SystemEnvironment.now()
    }

    fn random(&self) -> u64 {
        SystemEnvironment.random()
    }

    fn zones(&self) -> &dyn TimeZones {
        &SystemZones
    }

    fn server_url(&self) -> Option<Text> {
        self.url.clone()
    }

    fn topics(&self) -> &[Text] {
        &self.topics
    }

    fn watches(&self, subject: Subject) -> bool {
        subject != Subject::Tasks
    }

    fn notify(&self, notice: Notice) {
        self.metrics.count(&notice);
        if let Notice::Incident { incident } = &notice {
            let (tenant, process) = (&*incident.tenant, &*incident.process);
            tracing::warn!(id = %incident.id, tenant, process, activity = &*incident.activity, "incident");
        }
        // Sending fails only when nobody is listening.
        match notice {
            Notice::Due { at } => self.alarm.bring_forward(at),
            Notice::JobAssigned { .. } | Notice::JobWithdrawn { .. } => {
                drop(self.jobs.send(notice))
            }
            notice => drop(self.notices.send(Arc::new(notice))),
        }
    }
}
