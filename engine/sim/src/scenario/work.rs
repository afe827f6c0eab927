//! Finding what a step is about. Steps name activities and never ids, so that they outlive a run.

use tabane_runtime::batches::MemberView;
use tabane_runtime::incidents::IncidentQuery;
use tabane_runtime::instances::{Instance, InstanceQuery};
use tabane_runtime::jobs::{GetJob, JobQuery, JobState};
use tabane_runtime::tasks::{GetTask, TaskQuery, TaskState};
use tabane_runtime::waits::{EventKind, WaitQuery};
use tabane_runtime::{Id, Result, Text, WorkId};

use super::format::{Step, Verb};
use super::stage::Stage;

/// A task, a job, a member of a batch, a listener, an incident or an instance that a step can be done to.
#[derive(Clone, Debug, Default)]
pub struct Work {
    pub id: WorkId,
    pub instance: Id,
    /// The membership of its batch.
    pub revision: Option<u32>,
    pub(super) is_task: bool,
    pub(super) assignee: Option<Text>,
    /// The task or job that it is, or is a member of.
    pub(super) piece: WorkId,
    /// A listener takes only messages with its correlation keys.
    pub(super) has_keys: bool,
}

impl Stage {
    /// The instance that this one was called by or goes on for, however remotely, or else itself.
    pub async fn origin(&self, mut id: Id) -> Result<Id> {
        loop {
            let instance = self.instance(id).await?;
            match instance.parent.or(instance.predecessor) {
                Some(earlier) => id = earlier,
                None => return Ok(id),
            }
        }
    }

    /// An instance, and all whose origin it is.
    pub async fn family(&self, origin: Id) -> Result<Vec<Instance>> {
        let (mut family, mut next) = (vec![self.instance(origin).await?], 0);
        while let Some(&Instance { id, successor, .. }) = family.get(next) {
            if let Some(successor) = successor {
                family.push(self.instance(successor).await?);
            }
            let called = InstanceQuery {
                parent: Some(id),
                ..InstanceQuery::default()
            };
            family.extend(self.all(called).await?);
            next += 1;
        }
        Ok(family)
    }

    /// What a step could be done to, oldest first: in one instance's family, or anywhere.
    pub async fn work_for(&self, step: &Step, origin: Option<Id>) -> Result<Vec<Work>> {
        let action = step.action();
        let Some((verb, name)) =
            action.filter(|(verb, _)| !matches!(verb, Verb::Start | Verb::Signal))
        else {
            return Ok(Vec::new());
        };
        let family = match origin {
            Some(origin) => self.family(origin).await?,
            None => self.all(InstanceQuery::default()).await?,
        };
        let mut found = Vec::new();
        for instance in &family {
            // The work of a merged instance is its carrier's.
            let holder = instance.carrier.filter(|_| instance.successor.is_none());
            if holder.is_none() && instance.state.has_ended() {
                continue;
            }
            let known = found.len();
            for work in self
                .work_at(verb, name, holder.unwrap_or(instance.id), instance)
                .await?
            {
                if found[..known]
                    .iter()
                    .all(|other: &Work| other.id != work.id)
                {
                    found.push(work);
                }
            }
        }
        Ok(found)
    }

    async fn work_at(
        &self,
        verb: Verb,
        name: &Text,
        holder: Id,
        of: &Instance,
    ) -> Result<Vec<Work>> {
        let (instance, name) = (Some(holder), Some(name.clone()));
        let work = |id| Work {
            id,
            instance: holder,
            ..Work::default()
        };
        Ok(match verb {
            Verb::Set | Verb::Terminate
                if holder == of.id && name.as_ref() == Some(&of.process) =>
            {
                vec![work(holder.into())]
            }
            Verb::Start | Verb::Signal | Verb::Set | Verb::Terminate => Vec::new(),
            Verb::Send => {
                let query = WaitQuery {
                    instance,
                    name,
                    kind: Some(EventKind::Message),
                    ..WaitQuery::default()
                };
                let listeners = self.all(query).await?.into_iter();
                listeners
                    .map(|wait| Work {
                        has_keys: !wait.keys.is_empty(),
                        ..work(wait.id)
                    })
                    .collect()
            }
            Verb::Retry | Verb::Skip => {
                let query = IncidentQuery {
                    instance,
                    activity: name,
                    ..IncidentQuery::default()
                };
                self.all(query)
                    .await?
                    .iter()
                    .map(|incident| work(incident.id))
                    .collect()
            }
            Verb::Complete | Verb::Claim | Verb::Fail => {
                let mut pieces = self.pieces(holder, name).await?;
                pieces.retain(|piece| {
                    verb == Verb::Complete || piece.is_task == (verb == Verb::Claim)
                });
                pieces
            }
            Verb::TakeOut => {
                let mut members = Vec::new();
                for piece in self.pieces(holder, name).await? {
                    let all = self.members(&piece).await?.into_iter();
                    members.extend(all.filter(|member| member.instance == of.id).map(|member| {
                        Work {
                            id: member.id,
                            ..piece.clone()
                        }
                    }));
                }
                members
            }
        })
    }

    /// An instance's tasks and jobs, at one activity or at all.
    pub(super) async fn pieces(&self, instance: Id, activity: Option<Text>) -> Result<Vec<Work>> {
        let mut pieces = Vec::new();
        for state in [None, Some(TaskState::Held)] {
            let query = TaskQuery {
                instance: Some(instance),
                activity: activity.clone(),
                state,
                ..TaskQuery::default()
            };
            pieces.extend(self.all(query).await?.into_iter().map(|task| Work {
                id: task.id,
                piece: task.id,
                instance,
                revision: task.batch.map(|batch| batch.revision),
                is_task: true,
                assignee: task.assignee,
                ..Work::default()
            }));
        }
        let query = JobQuery {
            instance: Some(instance),
            activity,
            ..JobQuery::default()
        };
        let jobs = self.all(query).await?.into_iter();
        pieces.extend(
            jobs.filter(|job| job.state != JobState::Failed)
                .map(|job| Work {
                    id: job.id,
                    piece: job.id,
                    instance,
                    revision: job.batch.map(|batch| batch.revision),
                    ..Work::default()
                }),
        );
        Ok(pieces)
    }

    pub(super) async fn members(&self, work: &Work) -> Result<Vec<MemberView>> {
        Ok(if work.is_task {
            self.get(GetTask { task: work.piece }).await?.members
        } else {
            self.get(GetJob { job: work.piece }).await?.members
        })
    }
}
