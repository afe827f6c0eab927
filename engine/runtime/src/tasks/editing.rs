//! Creating tasks by hand, and changing or commenting on any task.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use tabane_expr::{Map, Text, Timestamp, Value};

use super::{Comment, DEFAULT_PRIORITY, Task, TaskAction, TaskRecord, TaskState};
use crate::engine::Command;
use crate::error::{Error, Result};
use crate::ids::WorkId;
use crate::instances::Failures;
use crate::limits::{
    MAX_COMMENTS, MAX_TASK_LINKS, check_name, check_text, check_value, check_variables,
};
use crate::store::Key;
use crate::transaction::Transaction;

/// A change to something optional. In JSON, leaving it out keeps it and null clears it.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Patch<T> {
    #[default]
    Keep,
    Set(Option<T>),
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Patch<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Option::deserialize(deserializer).map(Self::Set)
    }
}

impl<T: Serialize> Serialize for Patch<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Keep => serializer.serialize_none(),
            Self::Set(value) => value.serialize(serializer),
        }
    }
}

impl<T: Clone> Patch<T> {
    fn keeps(&self) -> bool {
        matches!(self, Self::Keep)
    }

    fn apply(&self, field: &mut Option<T>) {
        if let Self::Set(value) = self {
            field.clone_from(value);
        }
    }
}

impl TaskRecord {
    pub(super) fn set_local_variables(&mut self, variables: &Map) -> Result {
        if !variables.is_empty() {
            let mut local = self.local_variables.as_map().cloned().unwrap_or_default();
            local.extend(variables.clone());
            self.local_variables = local.into();
        }
        check_value("the task's variables", &self.local_variables)
    }

    fn check_limits(&self) -> Result {
        check_name("a task's name", &self.name)?;
        check_text("a description", self.description.as_deref())?;
        if self.candidate_users.len() + self.candidate_groups.len() + self.involved.len()
            > MAX_TASK_LINKS
            || self.subtasks.len() > MAX_TASK_LINKS
        {
            return Err(Error::invalid(format!(
                "a task may have at most {MAX_TASK_LINKS} candidates, and as many sub-tasks"
            )));
        }
        let mut people = self
            .assignee
            .iter()
            .chain(&self.owner)
            .chain(&self.candidate_users)
            .chain(&self.candidate_groups)
            .chain(self.involved.iter().flat_map(|it| [&it.id, &it.role]));
        people.try_for_each(|id| check_name("the id of a user or group", id))
    }
}

impl Transaction<'_> {
    /// Whether the caller answers for a task, and so may say who does it.
    fn manages(&self, task: &TaskRecord) -> Result<bool> {
        Ok(self.caller.limited_to()?.is_none() || self.caller.is(task.owner.as_ref()))
    }
}

/// Creates a task that belongs to no process. The caller owns it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct CreateTask {
    pub name: Text,
    #[serde(default)]
    pub description: Option<Text>,
    /// Makes it a sub-task, which is canceled if it is still open when that task ends.
    #[serde(default)]
    pub parent: Option<WorkId>,
    #[serde(default)]
    pub assignee: Option<Text>,
    #[serde(default)]
    pub candidate_users: Vec<Text>,
    #[serde(default)]
    pub candidate_groups: Vec<Text>,
    /// By default 50.
    #[serde(default)]
    pub priority: Option<i64>,
    #[serde(default)]
    pub due: Option<Timestamp>,
    #[serde(default)]
    pub variables: Map,
}

impl Command for CreateTask {
    type Output = Task;
    const NAME: &'static str = "createTask";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<Task> {
        let caller = transaction.caller;
        caller.limited_to()?;
        check_variables(&self.variables)?;
        let mut task = TaskRecord {
            id: transaction.next_id().into(),
            tenant: caller.tenant.clone(),
            name: self.name.clone(),
            description: self.description.clone(),
            parent: self.parent,
            assignee: self.assignee.clone(),
            owner: caller.user.clone(),
            candidate_users: self.candidate_users.clone(),
            candidate_groups: self.candidate_groups.clone(),
            priority: self.priority.unwrap_or(DEFAULT_PRIORITY),
            due: self.due,
            created_at: transaction.now,
            ..TaskRecord::default()
        };
        task.set_local_variables(&self.variables)?;
        task.check_limits()?;
        let id = task.id;
        if let Some(parent) = self.parent {
            transaction.open_visible_task(parent)?;
            let parent = transaction.edit_task(parent)?;
            parent.subtasks.push(id);
            parent.check_limits()?;
        }
        transaction.put(Key::Task(id), task);
        transaction.changed_task(id, TaskAction::Created)
    }
}

/// Changes what is given and keeps the rest. Its assignee may change its details and local variables; who
/// does it is for its owner or an operator to change, and changing that closes a batch.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct UpdateTask {
    pub task: WorkId,
    #[serde(default)]
    pub name: Option<Text>,
    #[cfg_attr(feature = "schema", schemars(with = "Option<Text>"))]
    #[serde(default, skip_serializing_if = "Patch::keeps")]
    pub description: Patch<Text>,
    #[serde(default)]
    pub priority: Option<i64>,
    #[cfg_attr(feature = "schema", schemars(with = "Option<Timestamp>"))]
    #[serde(default, skip_serializing_if = "Patch::keeps")]
    pub due: Patch<Timestamp>,
    /// Local variables to write.
    #[serde(default)]
    pub variables: Map,
    #[cfg_attr(feature = "schema", schemars(with = "Option<Text>"))]
    #[serde(default, skip_serializing_if = "Patch::keeps")]
    pub assignee: Patch<Text>,
    #[cfg_attr(feature = "schema", schemars(with = "Option<Text>"))]
    #[serde(default, skip_serializing_if = "Patch::keeps")]
    pub owner: Patch<Text>,
    #[serde(default)]
    pub candidate_users: Option<Vec<Text>>,
    #[serde(default)]
    pub candidate_groups: Option<Vec<Text>>,
    #[serde(skip)]
    pub involved: Option<Vec<super::Involved>>,
}

impl Command for UpdateTask {
    type Output = Task;
    const NAME: &'static str = "updateTask";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<Task> {
        check_variables(&self.variables)?;
        let task = transaction.open_visible_task(self.task)?;
        let changes_people = self.assignee != Patch::Keep
            || self.owner != Patch::Keep
            || self.candidate_users.is_some()
            || self.candidate_groups.is_some()
            || self.involved.is_some();
        if !transaction.manages(&task)?
            && (changes_people || !transaction.caller.is(task.assignee.as_ref()))
        {
            let who = if changes_people {
                "its owner"
            } else {
                "its assignee, its owner"
            };
            return Err(Error::forbidden(format!(
                "only {who} or an operator may change this of the task {}",
                self.task
            )));
        }
        if changes_people {
            transaction.close_batch(&Key::Task(self.task))?;
        }
        let task = transaction.edit_task(self.task)?;
        let former_assignee = task.assignee.clone();
        self.description.apply(&mut task.description);
        self.due.apply(&mut task.due);
        self.owner.apply(&mut task.owner);
        if let Patch::Set(assignee) = &self.assignee {
            (
                task.assignee,
                task.claimed_at,
                task.delegation,
                task.delegator,
            ) = (assignee.clone(), None, None, None);
        }
        task.name = self.name.clone().unwrap_or_else(|| task.name.clone());
        task.priority = self.priority.unwrap_or(task.priority);
        for (given, candidates) in [
            (&self.candidate_users, &mut task.candidate_users),
            (&self.candidate_groups, &mut task.candidate_groups),
        ] {
            given.iter().for_each(|given| candidates.clone_from(given));
        }
        if let Some(involved) = &self.involved {
            task.involved.clone_from(involved);
        }
        task.set_local_variables(&self.variables)?;
        task.check_limits()?;
        if task.assignee != former_assignee {
            transaction.tell_of_assignment(self.task, Failures::Refuse)?;
        }
        transaction.changed_task(self.task, TaskAction::Updated)
    }
}

/// Cancels a task that belongs to no process. Its owner or an operator may.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct CancelTask {
    pub task: WorkId,
}

impl Command for CancelTask {
    type Output = ();
    const NAME: &'static str = "cancelTask";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result {
        let task = transaction.open_visible_task(self.task)?;
        if !transaction.manages(&task)? {
            return Err(Error::forbidden(format!(
                "only its owner or an operator may cancel the task {}",
                self.task
            )));
        }
        if task.piece.place.is_some() {
            return Err(Error::state(format!(
                "the task {} belongs to a process. Skip its activity, or terminate its instance.",
                self.task
            )));
        }
        transaction.end_task(self.task, TaskState::Canceled, Value::Null)
    }
}

/// Whoever sees an open task may comment on it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct AddComment {
    pub task: WorkId,
    pub text: Text,
}

impl Command for AddComment {
    type Output = Comment;
    const NAME: &'static str = "addComment";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<Comment> {
        check_text("a comment", Some(&self.text))?;
        if self.text.trim().is_empty() {
            return Err(Error::invalid("a comment must not be empty"));
        }
        if transaction.open_visible_task(self.task)?.comments.len() >= MAX_COMMENTS {
            return Err(Error::state(format!(
                "a task may have at most {MAX_COMMENTS} comments"
            )));
        }
        let comment = Comment {
            by: transaction.caller.user.clone(),
            at: transaction.now,
            text: self.text.clone(),
        };
        transaction
            .edit_task(self.task)?
            .comments
            .push(comment.clone());
        transaction.announce_task(self.task, TaskAction::Commented);
        Ok(comment)
    }
}
