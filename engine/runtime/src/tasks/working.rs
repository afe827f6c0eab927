//! Claiming, handing on and completing tasks.

use serde::{Deserialize, Serialize};
use tabane_expr::{Map, Text, Value};
use tabane_kernel::Fault;
use tabane_model::program::NodeKind;

use super::forms::check_form;
use super::{Delegation, Task, TaskAction, TaskRecord, TaskState, already_claimed};
use crate::batches::{MemberResults, Results};
use crate::caller::Role;
use crate::engine::Command;
use crate::error::{Error, Result};
use crate::ids::WorkId;
use crate::instances::Failures;
use crate::limits::{check_name, check_variables};
use crate::portable::HashMap;
use crate::store::Key;
use crate::transaction::Transaction;

impl TaskRecord {
    fn check_not_delegated(&self) -> Result {
        if self.delegation == Some(Delegation::Pending) {
            return Err(Error::state(format!(
                "the task {} has been delegated, and must be resolved first",
                self.id
            )));
        }
        Ok(())
    }
}

/// Takes a task, so that nobody else does it. Claiming a batch closes it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ClaimTask {
    pub task: WorkId,
    /// By default the caller. Only an operator may name someone else.
    #[serde(default)]
    pub user: Option<Text>,
    /// Refuses a batch whose members are no longer those of this revision.
    #[serde(default)]
    pub revision: Option<u32>,
}

impl Command for ClaimTask {
    type Output = Task;
    const NAME: &'static str = "claimTask";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<Task> {
        let (caller, now) = (transaction.caller, transaction.now);
        let user = self
            .user
            .as_ref()
            .or(caller.user.as_ref())
            .ok_or_else(|| Error::invalid("say which `user` claims the task"))?;
        check_name("a user's id", user)?;
        if !caller.is(Some(user)) {
            caller.require(&[Role::Operator])?;
        }
        let task = transaction.task_to_work_on(self.task)?;
        if task
            .assignee
            .as_ref()
            .is_some_and(|assignee| assignee != user)
        {
            return Err(already_claimed(&task));
        }
        task.piece.check_seen(self.revision, false)?;
        transaction.close_batch(&Key::Task(self.task))?;
        let task = transaction.edit_task(self.task)?;
        (task.assignee, task.claimed_at) = (Some(user.clone()), task.claimed_at.or(Some(now)));
        transaction.changed_task(self.task, TaskAction::Claimed)
    }
}

/// Offers a task to its candidates again. A batch stays closed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ReleaseTask {
    pub task: WorkId,
}

impl Command for ReleaseTask {
    type Output = Task;
    const NAME: &'static str = "releaseTask";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<Task> {
        let task = transaction.task_to_work_on(self.task)?;
        task.check_not_delegated()?;
        if task.assignee.is_none() {
            return Err(Error::state(format!("nobody holds the task {}", self.task)));
        }
        if task.candidate_users.is_empty()
            && task.candidate_groups.is_empty()
            && !transaction.caller.has(Role::Operator)
        {
            return Err(Error::state(format!(
                "the task {} has no candidates, so nobody could take it. Delegate it instead.",
                self.task
            )));
        }
        transaction.close_batch(&Key::Task(self.task))?;
        let task = transaction.edit_task(self.task)?;
        (task.assignee, task.claimed_at) = (None, None);
        transaction.changed_task(self.task, TaskAction::Released)
    }
}

/// Hands a task to someone who prepares it, and then resolves it back to whoever handed it on first.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct DelegateTask {
    pub task: WorkId,
    pub to: Text,
}

impl Command for DelegateTask {
    type Output = Task;
    const NAME: &'static str = "delegateTask";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<Task> {
        check_name("a user's id", &self.to)?;
        let caller = transaction.caller;
        transaction.task_to_work_on(self.task)?;
        transaction.close_batch(&Key::Task(self.task))?;
        let task = transaction.edit_task(self.task)?;
        if task.delegation != Some(Delegation::Pending) {
            task.delegator = task.assignee.clone().or_else(|| caller.user.clone());
            task.owner = task.owner.take().or_else(|| task.delegator.clone());
        }
        (task.assignee, task.delegation) = (Some(self.to.clone()), Some(Delegation::Pending));
        transaction.changed_task(self.task, TaskAction::Delegated)
    }
}

/// Hands a delegated task back.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ResolveTask {
    pub task: WorkId,
    /// What has been prepared. It goes into the task's local variables.
    #[serde(default)]
    pub variables: Map,
}

impl Command for ResolveTask {
    type Output = Task;
    const NAME: &'static str = "resolveTask";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<Task> {
        check_variables(&self.variables)?;
        if transaction.task_to_work_on(self.task)?.delegation != Some(Delegation::Pending) {
            return Err(Error::state(format!(
                "the task {} has not been delegated",
                self.task
            )));
        }
        let task = transaction.edit_task(self.task)?;
        (task.assignee, task.delegation) = (task.delegator.take(), Some(Delegation::Resolved));
        task.set_local_variables(&self.variables)?;
        transaction.changed_task(self.task, TaskAction::Resolved)
    }
}

/// Finishes a task, and runs its instances until they wait again. A batch that has had several members
/// must have been claimed, or else `revision` must be the one that the caller saw.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct CompleteTask {
    pub task: WorkId,
    /// The form's fields, for every member.
    #[serde(default)]
    pub result: Value,
    /// For single members. Their fields go over those of `result`.
    #[serde(default)]
    pub results: MemberResults,
    /// Ends it with a business fault, in place of a result. This needs an operator.
    #[serde(default)]
    pub fault: Option<Fault>,
    #[serde(default)]
    pub revision: Option<u32>,
}

impl Command for CompleteTask {
    type Output = ();
    const NAME: &'static str = "completeTask";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result {
        self.complete(transaction, true)
    }
}

/// Completes a task, and if the caller is an operator leaves its assignee as it is. Anyone else still becomes
/// the assignee, by which they find the task afterwards.
#[derive(Clone, Debug)]
pub struct CompleteOnBehalf(pub CompleteTask);

impl Command for CompleteOnBehalf {
    type Output = ();
    const NAME: &'static str = CompleteTask::NAME;

    fn run(&self, transaction: &mut Transaction<'_>) -> Result {
        let takes_over = !transaction.caller.has(Role::Operator);
        self.0.complete(transaction, takes_over)
    }
}

impl CompleteTask {
    fn complete(&self, transaction: &mut Transaction<'_>, takes_over: bool) -> Result {
        let results = Results {
            shared: &self.result,
            each: &self.results,
            fault: self.fault.as_ref(),
        };
        results.check_limits()?;
        let task = transaction.task_to_work_on(self.task)?;
        if self.fault.is_some() {
            transaction.caller.require(&[Role::Operator])?;
            task.piece.place()?;
        }
        task.check_not_delegated()?;
        let is_claimed = task.piece.is_closed() && task.assignee.is_some();
        task.piece.check_seen(self.revision, !is_claimed)?;
        let mut shares = transaction.share_out(&task.piece, &results)?;
        if let Some(place) = task.piece.place.as_ref().filter(|_| self.fault.is_none())
            && let NodeKind::Task(activity) =
                &transaction.definition(place.definition)?.program[place.node].kind
        {
            check_form(activity, &mut shares, self.results.is_empty())?;
        }

        transaction.dissolve_batch(&Key::Task(self.task), &task.piece)?;
        if takes_over && let Some(user) = &transaction.caller.user {
            transaction.edit_task(self.task)?.assignee = Some(user.clone());
        }
        if let Some(user) = transaction.caller.user.as_ref().or(task.assignee.as_ref()) {
            transaction.each(&shares, |transaction, (member, _)| {
                let participants = &mut transaction.edit_instance(member.owner)?.participants;
                participants.extend((!participants.contains(user)).then(|| user.clone()));
                Ok(())
            })?;
        }
        transaction.end_task(self.task, TaskState::Completed, self.result.clone())?;
        transaction.finish_members(&task.piece, shares, results.fault, Failures::Refuse)
    }
}

/// Completes several tasks in one commit: all of them, or none. A task that an earlier of these completions
/// cancels is passed over.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct CompleteTasks {
    pub completions: Vec<CompleteTask>,
}

impl Command for CompleteTasks {
    type Output = ();
    const NAME: &'static str = "completeTasks";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result {
        transaction.caller.limited_to()?;
        crate::limits::check_bulk(self.completions.len())?;
        let about = |completion: &CompleteTask, error: Error| {
            error.about(format_args!("task {}", completion.task))
        };
        let mut named = HashMap::default();
        transaction.each(&self.completions, |transaction, completion| {
            if named.insert(completion.task, ()).is_some() {
                return Err(about(completion, Error::invalid("it is named twice")));
            }
            transaction
                .task_to_work_on(completion.task)
                .map(drop)
                .map_err(|error| about(completion, error))
        })?;
        transaction.each(&self.completions, |transaction, completion| {
            if transaction.piece(&Key::Task(completion.task)).is_none() {
                return Ok(());
            }
            completion
                .run(transaction)
                .and_then(|()| transaction.settle())
                .map_err(|error| about(completion, error))
        })
    }
}
