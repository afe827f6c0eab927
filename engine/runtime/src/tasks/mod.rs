//! Tasks: work for people.
//!
//! ```text
//! Open ─claim─▶ Assigned ─complete─▶ Completed        A candidate may also complete an open task.
//!   ◀──release──   │ delegate ─▶ Delegated ─resolve─▶ Assigned, as it was before
//! ```

mod assignment;
mod describing;
mod editing;
mod forms;
mod queries;
mod search;
mod working;

pub(crate) use describing::{FIND_TASK, GET_TASK};
pub use editing::{AddComment, CancelTask, CreateTask, Patch, UpdateTask};
pub use forms::Field as FormField;
pub use queries::{GetTask, TaskDetails, TaskQuery};
pub use search::{AnyOf, TaskSearch};
pub use working::{
    ClaimTask, CompleteOnBehalf, CompleteTask, CompleteTasks, DelegateTask, ReleaseTask,
    ResolveTask,
};

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tabane_expr::{Text, Timestamp, Value};
pub use tabane_kernel::Involved;
use tabane_kernel::{Handle, TaskRequest};
use tabane_model::program::{NodeId, NodeKind};

use crate::batches::{Arrival, Arrived, Batch, Piece};
use crate::caller::Caller;
use crate::environment::{Notice, Subject};
use crate::error::{Error, ErrorCode, Result};
use crate::history::{Entry, TaskNote};
use crate::ids::{Id, WorkId};
use crate::instances::{Failures, Stepped};
use crate::portable::sort_by_key;
use crate::store::{Key, Stage, join_names};
use crate::transaction::Transaction;

pub const DEFAULT_PRIORITY: i64 = 50;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TaskRecord {
    pub id: WorkId,
    pub tenant: Text,
    pub name: Text,
    pub description: Option<Text>,
    pub category: Option<Text>,
    /// Only if its definition works it out.
    pub form_key: Option<Text>,
    pub piece: Piece,
    pub parent: Option<WorkId>,
    pub subtasks: Vec<WorkId>,
    /// Once it has been completed: who did it.
    pub assignee: Option<Text>,
    pub owner: Option<Text>,
    pub delegation: Option<Delegation>,
    /// While it is delegated: who gets it back.
    pub delegator: Option<Text>,
    pub candidate_users: Vec<Text>,
    pub candidate_groups: Vec<Text>,
    pub involved: Vec<Involved>,
    pub priority: i64,
    pub due: Option<Timestamp>,
    pub created_at: Timestamp,
    pub claimed_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    pub canceled: bool,
    /// Its instance is suspended.
    pub suspended: bool,
    /// An object, or null while there are none.
    pub local_variables: Value,
    /// What it was completed with.
    pub result: Value,
    pub comments: Vec<Comment>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum Delegation {
    /// It has been handed to the assignee, who must resolve it.
    Pending,
    Resolved,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum TaskState {
    /// A batch that waits for more members.
    Held,
    /// Any candidate may take it.
    Open,
    Assigned,
    /// With someone who must resolve it, which hands it back.
    Delegated,
    Completed,
    Canceled,
}

impl TaskState {
    pub fn label(self) -> &'static str {
        match self {
            Self::Held => "held",
            Self::Open => "open",
            Self::Assigned => "assigned",
            Self::Delegated => "delegated",
            Self::Completed => "completed",
            Self::Canceled => "canceled",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum TaskAction {
    Created,
    /// A batch that was held back can now be done.
    Offered,
    /// A member joined the batch.
    Joined,
    /// A member left the batch.
    Left,
    Claimed,
    Released,
    Delegated,
    Resolved,
    Updated,
    Commented,
    Completed,
    Canceled,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Comment {
    pub by: Option<Text>,
    pub at: Timestamp,
    pub text: Text,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Task {
    pub id: WorkId,
    pub tenant: Text,
    pub name: Text,
    pub description: Option<Text>,
    #[serde(skip)]
    pub category: Option<Text>,
    /// Only if its definition works it out.
    #[serde(skip)]
    pub computed_form_key: Option<Text>,
    /// A standalone task has no process, definition or activity.
    pub process: Option<Text>,
    pub definition: Option<Id>,
    pub activity: Option<Text>,
    /// A batch has none. Its members have theirs.
    pub instance: Option<Id>,
    pub business_key: Option<Text>,
    /// How many cases it serves.
    pub size: u32,
    pub batch: Option<Batch>,
    /// The task of which it is a sub-task.
    pub parent: Option<WorkId>,
    pub state: TaskState,
    pub suspended: bool,
    /// Who holds it, or who completed it.
    pub assignee: Option<Text>,
    pub owner: Option<Text>,
    pub delegation: Option<Delegation>,
    pub candidate_users: Vec<Text>,
    pub candidate_groups: Vec<Text>,
    #[serde(skip)]
    pub involved: Vec<Involved>,
    pub priority: i64,
    pub due: Option<Timestamp>,
    pub created_at: Timestamp,
    pub claimed_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
}

impl TaskRecord {
    pub fn state(&self) -> TaskState {
        match self {
            Self { canceled: true, .. } => TaskState::Canceled,
            Self {
                ended_at: Some(_), ..
            } => TaskState::Completed,
            _ if self.piece.held_until().is_some() => TaskState::Held,
            Self {
                delegation: Some(Delegation::Pending),
                ..
            } => TaskState::Delegated,
            Self {
                assignee: Some(_), ..
            } => TaskState::Assigned,
            _ => TaskState::Open,
        }
    }

    pub fn stage(&self) -> Stage {
        match self.state() {
            TaskState::Held => Stage::Resting,
            TaskState::Completed | TaskState::Canceled => Stage::Ended,
            _ => Stage::Open,
        }
    }

    fn has_candidate(&self, caller: &Caller) -> bool {
        caller.is_among(&self.candidate_users, &self.candidate_groups)
    }

    /// Whether the task is this user's to do.
    fn is_for(&self, caller: &Caller) -> bool {
        caller.is(self.assignee.as_ref())
            || (self.assignee.is_none() && self.ended_at.is_none() && self.has_candidate(caller))
    }

    fn show(&self) -> Task {
        let (place, single) = (self.piece.place.as_ref(), self.piece.single());
        Task {
            id: self.id,
            tenant: self.tenant.clone(),
            name: self.name.clone(),
            description: self.description.clone(),
            category: self.category.clone(),
            computed_form_key: self.form_key.clone(),
            process: place.map(|place| place.process.clone()),
            definition: place.map(|place| place.definition),
            activity: place.map(|place| place.activity.clone()),
            instance: single.map(|member| member.instance),
            business_key: single.and_then(|member| member.business_key.clone()),
            size: self.piece.size(),
            batch: self.piece.show_batch(),
            parent: self.parent,
            state: self.state(),
            suspended: self.suspended,
            assignee: self.assignee.clone(),
            owner: self.owner.clone(),
            delegation: self.delegation,
            candidate_users: self.candidate_users.clone(),
            candidate_groups: self.candidate_groups.clone(),
            involved: self.involved.clone(),
            priority: self.priority,
            due: self.due,
            created_at: self.created_at,
            claimed_at: self.claimed_at,
            ended_at: self.ended_at,
        }
    }
}

/// The same text for the same people, in whatever order they were named.
pub fn audience(request: &TaskRequest) -> Text {
    let lists = [
        request.assignee.as_slice(),
        request.owner.as_slice(),
        &request.candidate_users,
        &request.candidate_groups,
    ];
    let lists = lists.map(|names| {
        let mut names: Vec<&str> = names.iter().map(|name| &**name).collect();
        sort_by_key(&mut names, |&name| name);
        names.dedup();
        join_names(&names)
    });
    join_names(&lists.each_ref().map(|list| &**list))
}

pub(crate) fn default_name(activity: &tabane_model::program::Node) -> Text {
    (activity.label()).unwrap_or_else(|| activity.element_id().into())
}

impl Transaction<'_> {
    fn edit_task(&mut self, id: WorkId) -> Result<&mut TaskRecord> {
        self.edit(&Key::Task(id))
            .ok_or_else(|| Error::not_found("task", &id))
    }

    /// A task that the caller may see: their own, one that they own, or one that is offered to them.
    pub(crate) fn visible_task(&mut self, id: WorkId) -> Result<Arc<TaskRecord>> {
        let caller = self.caller;
        let is_limited = caller.limited_to()?.is_some();
        let task = self
            .get::<TaskRecord>(&Key::Task(id))
            .filter(|task| task.tenant == caller.tenant);
        match task {
            Some(task) if !is_limited => Ok(task),
            Some(task)
                if task.stage() != Stage::Resting
                    && (task.is_for(caller) || caller.is(task.owner.as_ref())) =>
            {
                Ok(task)
            }
            // A candidate who was too slow should hear why.
            Some(task) if task.stage() == Stage::Open && task.has_candidate(caller) => {
                Err(already_claimed(&task))
            }
            _ => Err(Error::not_found("task", &id)),
        }
    }

    fn open_visible_task(&mut self, id: WorkId) -> Result<Arc<TaskRecord>> {
        let task = self.visible_task(id)?;
        if task.ended_at.is_some() {
            return Err(Error::new(
                ErrorCode::NotFound,
                format!("the task {id} has already been {}", task.state().label()),
            ));
        }
        Ok(task)
    }

    /// A task that the caller may do now.
    pub(crate) fn task_to_work_on(&mut self, id: WorkId) -> Result<Arc<TaskRecord>> {
        let task = self.open_visible_task(id)?;
        if self.caller.limited_to()?.is_some() && !task.is_for(self.caller) {
            return Err(Error::forbidden(format!(
                "the task {id} is for someone else to do"
            )));
        }
        if task.suspended {
            return Err(Error::new(
                ErrorCode::Suspended,
                format!("the instance of the task {id} is suspended"),
            ));
        }
        Ok(task)
    }

    pub(crate) fn open_task(
        &mut self,
        stepped: &Stepped,
        handle: Handle,
        node: NodeId,
        mut request: TaskRequest,
    ) -> Result {
        let activity = &stepped.definition.program[node];
        let batching = if let NodeKind::Task(task) = &activity.kind {
            task.batch.as_ref().zip(request.batch_key.take())
        } else {
            None
        };
        let arrival = Arrival {
            stepped,
            handle,
            node,
            input: request.input.clone(),
            batching,
            audience: &|| audience(&request),
            key_of: Key::Task,
        };
        let priority = request.priority.unwrap_or(DEFAULT_PRIORITY);
        let arrived = self.arrive(arrival)?;
        if let NodeKind::Task(task) = &activity.kind
            && let Some(name) = task.id_variable.clone()
        {
            let (Arrived::New(id, _) | Arrived::Joined(id)) = arrived;
            let (instance, failures) = (stepped.id, stepped.failures);
            self.later(move |it| it.write_id(instance, handle, &name, id.to_string(), failures));
        }
        let (id, piece) = match arrived {
            Arrived::New(id, piece) => (id, piece),
            Arrived::Joined(id) => {
                // A batch is as urgent as its most urgent member.
                let batch = self.edit_task(id)?;
                (batch.priority, batch.due) = (
                    batch.priority.max(priority),
                    batch.due.into_iter().chain(request.due).min(),
                );
                self.announce_task_to(id, TaskAction::Joined, Some(stepped.id));
                return Ok(());
            }
        };
        let (key, is_batch) = (Key::Task(id), piece.batch.is_some());
        if stepped.repaired {
            self.record(&key);
        }
        let is_assigned = request.assignee.is_some();
        let task = TaskRecord {
            id,
            tenant: stepped.definition.tenant.clone(),
            name: request.title.unwrap_or_else(|| default_name(activity)),
            category: request.category,
            form_key: request.form_key,
            description: request.description,
            piece,
            assignee: request.assignee,
            owner: request.owner,
            candidate_users: request.candidate_users,
            candidate_groups: request.candidate_groups,
            involved: request.involved,
            priority,
            due: request.due,
            created_at: self.now,
            suspended: stepped.suspended && !is_batch,
            local_variables: request.input.filter(|_| !is_batch).unwrap_or_default(),
            ..TaskRecord::default()
        };
        self.put(key.clone(), task);
        self.announce_task(id, TaskAction::Created);
        if is_assigned {
            self.tell_of_assignment(id, stepped.failures)?;
        }
        let created = tabane_model::definition::Task::CREATED;
        if assignment::listens(&stepped.definition.program, node, created) {
            self.tell_handler(id, created, stepped.failures)?;
        }
        if is_batch {
            self.review_batch(&key)
        } else {
            Ok(())
        }
    }

    /// Records a task that nobody gets, under the element that it stands for.
    pub(crate) fn skip_task(
        &mut self,
        stepped: &Stepped,
        handle: Handle,
        node: NodeId,
        request: TaskRequest,
    ) -> Result {
        let id = stepped.work(handle);
        self.open_task(stepped, handle, node, request)?;
        if let Some(place) = &mut self.edit_task(id)?.piece.place {
            place.activity = stepped.definition.program[node].element_id().into();
        }
        self.end_task(id, TaskState::Completed, Value::Null)
    }

    /// Tells the host, and the history of every instance that the task serves.
    pub(crate) fn announce_task(&mut self, id: WorkId, action: TaskAction) {
        self.announce_task_to(id, action, None);
    }

    pub(crate) fn announce_task_to(&mut self, id: WorkId, action: TaskAction, only: Option<Id>) {
        let Some(task) = self.get::<TaskRecord>(&Key::Task(id)) else {
            return;
        };
        if let Some(place) = &task.piece.place {
            let note = || {
                Entry::Task(TaskNote {
                    task: id,
                    activity: place.activity.clone(),
                    action,
                    assignee: task.assignee.clone(),
                })
            };
            match only {
                Some(instance) => self.note(instance, note),
                None => task.piece.members.iter().for_each(|member| {
                    self.note(member.instance, note);
                    // Those who merged hear only how it came out, which spares a claim their records.
                    if action == TaskAction::Completed {
                        for merged in self.cargo_of(member).unwrap_or_default() {
                            self.note(merged, note);
                        }
                    }
                }),
            }
        }
        if self.watches(Subject::Tasks) {
            self.notices.push(Notice::Task {
                action,
                task: Box::new(task.show()),
            });
        }
    }

    /// Ends a task, and cancels the sub-tasks that are still open.
    pub(crate) fn end_task(&mut self, id: WorkId, state: TaskState, result: Value) -> Result {
        let mut subtasks = self.end_one_task(id, state, result)?;
        let unkept = if self.record(&Key::Task(id)).is_none() {
            subtasks.clone()
        } else {
            Vec::new()
        };
        while !subtasks.is_empty() {
            let level = std::mem::take(&mut subtasks);
            self.each(level, |transaction, id| {
                transaction
                    .end_one_task(id, TaskState::Canceled, Value::Null)
                    .map(|below| subtasks.extend(below))
            })?;
        }
        self.erase_tasks(unkept);
        Ok(())
    }

    /// Deletes tasks that have ended, with their sub-tasks.
    pub(crate) fn erase_tasks(&mut self, mut tasks: Vec<WorkId>) {
        while let Some(id) = tasks.pop() {
            if let Some(task) = self.remove::<TaskRecord>(&Key::Task(id)) {
                tasks.extend(&task.subtasks);
            }
        }
    }

    fn end_one_task(&mut self, id: WorkId, state: TaskState, result: Value) -> Result<Vec<WorkId>> {
        let key = Key::Task(id);
        let Some(piece) = self.piece(&key) else {
            return Ok(Vec::new());
        };
        let serves_one = piece.single().is_some_and(|member| member.weight == 1);
        let (definition, is_empty_batch) = (
            piece.place.as_ref().map(|place| place.definition),
            piece.batch.is_some() && piece.members.is_empty(),
        );
        let is_kept = definition.map_or(Ok(true), |id| {
            self.definition(id)
                .map(|definition| definition.history().keeps_tasks())
        })?;
        if serves_one && !is_kept && !self.watches(Subject::Tasks) {
            // Nobody will see how it ended.
            let task = self.remove::<TaskRecord>(&key);
            return Ok(task.map(|task| task.subtasks.clone()).unwrap_or_default());
        }
        let (now, canceled) = (self.now, state == TaskState::Canceled);
        let task = self.edit_task(id)?;
        (task.ended_at, task.canceled, task.suspended, task.result) =
            (Some(now), canceled, false, result);
        task.piece
            .batch
            .iter_mut()
            .for_each(|batch| batch.held_until = None);
        let subtasks = task.subtasks.clone();
        self.announce_task(
            id,
            if canceled {
                TaskAction::Canceled
            } else {
                TaskAction::Completed
            },
        );
        if !is_kept || is_empty_batch {
            self.remove::<TaskRecord>(&key);
        }
        Ok(subtasks)
    }

    /// Announces a change that a caller made, and shows them the task as it is now.
    fn changed_task(&mut self, id: WorkId, action: TaskAction) -> Result<Task> {
        self.announce_task(id, action);
        if !matches!(action, TaskAction::Created | TaskAction::Updated) {
            self.tell_of_assignment(id, Failures::Refuse)?;
        }
        Ok(self.edit_task(id)?.show())
    }
}

fn already_claimed(task: &TaskRecord) -> Error {
    let holder = task.assignee.as_deref().unwrap_or_default();
    Error::new(
        ErrorCode::AlreadyClaimed,
        format!("the task {} is held by {holder}", task.id),
    )
}
