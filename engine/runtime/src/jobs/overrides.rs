//! What a worker may decide in place of the definition.

use tabane_kernel::Input;
use tabane_model::program::{NodeId, NodeKind, Output};

use super::{CompleteJob, FailJob, Job, JobStatus};
use crate::engine::Command;
use crate::error::Result;
use crate::ids::WorkId;
use crate::instances::Failures;
use crate::limits::check_variables;
use crate::store::Key;
use crate::transaction::Transaction;

/// Reports a technical failure, and says how many attempts are to follow it at most.
#[derive(Clone, Debug)]
pub struct FailJobWithRetries {
    pub failure: FailJob,
    pub retries: u32,
}

impl Command for FailJobWithRetries {
    type Output = Job;
    const NAME: &'static str = FailJob::NAME;

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<Job> {
        transaction.job_under_way(self.failure.job, self.failure.worker.as_ref())?;
        let job = transaction.edit_job(self.failure.job)?;
        job.attempts = (job.failures + 1).saturating_add(self.retries);
        self.failure.run(transaction)
    }
}

/// Ends a job with a fault whose data is also written to variables, field by field. That happens only where a
/// result could have written them all: in an open process, by an activity that has no `output` and no batch.
#[derive(Clone, Debug)]
pub struct FaultJobWithVariables(pub CompleteJob);

impl Command for FaultJobWithVariables {
    type Output = ();
    const NAME: &'static str = CompleteJob::NAME;

    fn run(&self, transaction: &mut Transaction<'_>) -> Result {
        let Self(completion) = self;
        let job = transaction.job_to_answer(completion.job, completion.worker.as_ref())?;
        let place = job.piece.place()?;
        let program = &transaction.definition(place.definition)?.program;
        if let Some(variables) = completion
            .fault
            .as_ref()
            .and_then(|fault| fault.data.as_map())
            && let Some(member) = job.piece.single()
            && let NodeKind::Invoke(invoke) = &program[place.node].kind
            && matches!(invoke.output, Output::ByName)
            && program[NodeId::ROOT]
                .as_scope()
                .is_some_and(|process| process.open)
        {
            check_variables(variables)?;
            let write = Input::SetVariables {
                at: Some(member.handle),
                variables: variables.clone(),
            };
            transaction.advance(member.instance, write, Failures::Refuse)?;
            transaction.settle()?;
            // A handler that watches the variables may have canceled the job.
            if transaction.piece(&Key::Job(job.id)).is_none() {
                return Ok(());
            }
        }
        completion.run(transaction)
    }
}

impl Transaction<'_> {
    /// Gives a worker the lease that it asked for. Only a `timeout` in the definition cuts it short.
    pub(super) fn grant_lease(&mut self, id: WorkId, millis: i64) -> Result {
        let wanted = self.now.plus_millis(millis);
        if !self.policy(id)?.has_timeout
            && let JobStatus::Leased { deadline, .. } = &mut self.edit_job(id)?.status
        {
            // A lease that ends before the deadline lapses, which costs the job no attempt.
            *deadline = wanted.plus_millis(1).max(*deadline);
        }
        self.extend_lease(id, millis)
    }
}
