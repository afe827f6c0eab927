//! The jobs that an engine's own host serves. Their leases are short and renewed, so that after a crash
//! another engine, or the same one restarted, takes them over within seconds.

use tabane_expr::{Text, Timestamp};

use super::leasing::Leasing;
use super::{JobRecord, JobStatus};
use crate::caller::Caller;
use crate::engine::Engine;
use crate::environment::Notice;
use crate::error::Result;
use crate::ids::WorkId;
use crate::portable::HashMap;
use crate::store::{Collection, Field, Key, Selection, Stage};
use crate::transaction::Transaction;

const LEASE_MILLIS: i64 = 10_000;
const RENEWAL_MILLIS: i64 = 3_000;
/// A tenant may have this fraction of the host's capacity beyond it, while other tenants fill it.
const RESERVE_FRACTION: usize = 16;

pub(crate) struct OwnJobs {
    pub worker: Text,
    /// Each with its tenant.
    running: HashMap<WorkId, Text>,
    /// Assigned by commands that have not been committed yet.
    pub promised: Vec<WorkId>,
    /// Jobs for the host may be waiting in the store.
    pub has_backlog: bool,
    renewal: Option<Timestamp>,
    /// The jobs that this engine is handing to outside workers.
    pub leasing: Leasing,
}

impl OwnJobs {
    pub fn new(worker: Text) -> Self {
        Self {
            worker,
            running: HashMap::default(),
            promised: Vec::new(),
            has_backlog: false,
            renewal: None,
            leasing: Leasing::default(),
        }
    }

    fn room(&self, capacity: usize) -> usize {
        capacity.saturating_sub(self.running.len() + self.promised.len())
    }

    fn backlog_due(&self, capacity: usize) -> Option<Timestamp> {
        (self.has_backlog && self.room(capacity) > 0).then_some(Timestamp::MIN)
    }

    pub fn next_due(&self, capacity: usize) -> Option<Timestamp> {
        self.backlog_due(capacity)
            .or(self.renewal.filter(|_| !self.running.is_empty()))
    }

    /// Takes in what a committed command did, and asks for a tick if there is cause.
    pub fn update(&mut self, notices: &mut Vec<Notice>, unassigned: &[WorkId], capacity: usize) {
        for id in unassigned {
            self.running.remove(id);
        }
        let mut renewal = None;
        for notice in notices.iter() {
            if let Notice::JobAssigned { assignment } = notice {
                if self.running.is_empty() {
                    renewal = assignment
                        .job
                        .until
                        .map(|until| until.plus_millis(RENEWAL_MILLIS - LEASE_MILLIS));
                    self.renewal = renewal;
                }
                self.running
                    .insert(assignment.job.id, assignment.job.tenant.clone());
            }
        }
        notices.extend(
            self.backlog_due(capacity)
                .or(renewal)
                .map(|at| Notice::Due { at }),
        );
    }
}

impl Transaction<'_> {
    /// Jobs that have been waiting go first, but one tenant's slow service must not hold up the others' calls.
    pub(super) fn has_room_for_own_job(&self, tenant: &Text) -> bool {
        let (own, capacity) = (&self.core.own_jobs, self.options.concurrent_jobs);
        if !own.has_backlog && own.room(capacity + self.unassigned.len()) > self.assigned.len() {
            return true;
        }
        let reserve = capacity / RESERVE_FRACTION;
        let of_tenant = own.running.values().filter(|it| *it == tenant);
        let held = of_tenant.take(reserve).count();
        held < own.running.len() && held + own.promised.len() + self.assigned.len() < reserve
    }

    pub(super) fn assign_own_job(&mut self, id: WorkId) -> Result {
        self.assigned.push(id);
        self.lease_job(id, self.core.own_jobs.worker.clone(), Some(LEASE_MILLIS))
    }

    pub(super) fn unassign_own_job(&mut self, id: WorkId, is_withdrawn: bool) {
        self.assigned.retain(|&assigned| assigned != id);
        let own = &self.core.own_jobs;
        if (own.running.contains_key(&id) || own.promised.contains(&id))
            && !self.unassigned.contains(&id)
        {
            self.unassigned.push(id);
            self.notices
                .extend(is_withdrawn.then_some(Notice::JobWithdrawn { job: id }));
        }
    }

    /// Their inputs are read last, when the command has made all its changes.
    pub(crate) fn hand_out_assignments(&mut self) -> Result {
        let assigned = std::mem::take(&mut self.assigned);
        self.each(&assigned, |transaction, &id| {
            let job = transaction.job(id)?;
            let assignment = Box::new(transaction.show_assignment(&job)?);
            transaction.notices.push(Notice::JobAssigned { assignment });
            Ok(())
        })?;
        self.assigned = assigned;
        Ok(())
    }

    /// Renews or gives up the host's jobs. It stops those that another engine has ended or taken over.
    fn keep_own_jobs(&mut self, keeps: bool) -> Result {
        let running: Vec<WorkId> = self.core.own_jobs.running.keys().copied().collect();
        self.each(running, |transaction, id| {
            let job = transaction.get::<JobRecord>(&Key::Job(id));
            let is_held =
                job.is_some_and(|job| job.is_leased_by(&transaction.core.own_jobs.worker));
            if is_held && keeps {
                return transaction.extend_lease(id, LEASE_MILLIS);
            }
            transaction.unassign_own_job(id, true);
            if is_held {
                let job = transaction.edit_job(id)?;
                job.status = JobStatus::Ready;
                let (tenant, topic) = (job.tenant.clone(), job.topic.clone());
                transaction.notices.push(Notice::JobReady { tenant, topic });
            }
            Ok(())
        })
    }
}

impl Engine {
    pub(crate) async fn renew_own_jobs(&self) -> Result {
        let is_due = self.own_jobs(|own, now, _| {
            let is_due =
                !own.running.is_empty() && own.renewal.is_some_and(|renewal| renewal <= now);
            if is_due {
                own.renewal = Some(now.plus_millis(RENEWAL_MILLIS));
            }
            is_due
        });
        if is_due {
            self.transact(&Caller::default(), |transaction| {
                transaction.keep_own_jobs(true)
            })
            .await
        } else {
            Ok(())
        }
    }

    /// Hands the jobs that the host is running back, for whichever engine comes next. Call it before closing.
    pub async fn release_own_jobs(&self) -> Result {
        self.transact(&Caller::default(), |transaction| {
            transaction.keep_own_jobs(false)
        })
        .await
    }

    /// Assigns waiting jobs to the host, as many as it has room for.
    pub(crate) async fn take_own_jobs(&self, topics: &[Text]) -> Result {
        let room = self.own_jobs(|own, _, capacity| {
            own.has_backlog = own.room(capacity) == 0 && !topics.is_empty();
            own.room(capacity)
        });
        if room == 0 || topics.is_empty() {
            return Ok(());
        }
        let mut selection = Selection {
            tenant: None,
            limit: room + 1,
            ..Selection::new(Collection::Work, &Text::default(), &[Stage::Open])
        };
        selection.conditions.push(
            topics
                .iter()
                .map(|topic| (Field::Topic, topic.into()))
                .collect(),
        );
        let ready = self.store().select(&selection).await?;
        let ready: Vec<WorkId> = ready
            .iter()
            .filter_map(|record| Some(record.listing()?.id))
            .collect();
        if ready.is_empty() {
            return Ok(());
        }
        self.transact(&Caller::default(), move |transaction| {
            let room_now = transaction
                .core
                .own_jobs
                .room(transaction.options.concurrent_jobs)
                .min(room);
            transaction.leaves_backlog = ready.len() > room_now;
            transaction.each(ready.iter().take(room_now), |transaction, &id| {
                let is_ready = transaction
                    .get::<JobRecord>(&Key::Job(id))
                    .is_some_and(|job| job.stage() == Stage::Open);
                if is_ready {
                    transaction.assign_own_job(id)
                } else {
                    Ok(())
                }
            })
        })
        .await
    }
}
