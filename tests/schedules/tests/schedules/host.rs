//! The surroundings of one engine, with a clock of its own.

use std::sync::Mutex;
use std::sync::atomic::{AtomicI64, Ordering};

use tabane_runtime::{Environment, Notice, Text, Timestamp, WorkId};

pub struct Host {
    pub millis: AtomicI64,
    pub seed: u64,
    pub topics: Vec<Text>,
    /// The jobs that it has been told to run.
    pub assigned: Mutex<Vec<WorkId>>,
}

impl Environment for Host {
    fn now(&self) -> Timestamp {
        Timestamp::from_millis(self.millis.load(Ordering::Relaxed))
    }

    fn random(&self) -> u64 {
        self.seed
    }

    fn topics(&self) -> &[Text] {
        &self.topics
    }

    fn notify(&self, notice: Notice) {
        let mut assigned = self.assigned.lock().unwrap();
        match notice {
            Notice::JobAssigned { assignment } => assigned.push(assignment.job.id),
            // Commands that share a commit may create a job and cancel it.
            Notice::JobWithdrawn { job } => assigned.retain(|&it| it != job),
            _ => {}
        }
    }
}
