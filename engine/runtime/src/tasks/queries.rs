//! Inboxes, and one task in full.

use serde::{Deserialize, Serialize};
use tabane_expr::{Map, Text, Timestamp, Value};
use tabane_model::program::NodeKind;

use super::{Comment, FormField, Task, TaskRecord, TaskState};
use crate::batches::MemberView;
use crate::caller::Caller;
use crate::engine::{Lookup, Query};
use crate::error::{Error, Result};
use crate::ids::{Id, WorkId};
use crate::instances::InstanceRecord;
use crate::store::{Collection, Field, Key, Record, Selection, Sort, Stage, VariableFilter};
use crate::transaction::Transaction;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct GetTask {
    pub task: WorkId,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct TaskDetails {
    #[serde(flatten)]
    pub task: Task,
    pub form: Vec<FormField>,
    pub form_key: Option<Text>,
    /// The variables in its activity's scope, while it is open. An activity with an `input` shows none of
    /// them, only its local variables.
    pub variables: Map,
    pub local_variables: Map,
    /// The cases of an open batch, or of a task whose instance carries merged ones.
    pub members: Vec<MemberView>,
    pub comments: Vec<Comment>,
    pub subtasks: Vec<Task>,
    /// What it was completed with.
    pub result: Value,
}

impl Lookup for GetTask {
    type Output = TaskDetails;

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<TaskDetails> {
        let task = transaction.visible_task(self.task)?;
        let is_open = task.ended_at.is_none();
        let mut details = TaskDetails {
            task: task.show(),
            form: Vec::new(),
            form_key: None,
            variables: Map::default(),
            local_variables: task.local_variables.as_map().cloned().unwrap_or_default(),
            members: if is_open {
                transaction.show_members(&task.piece)?
            } else {
                Vec::new()
            },
            comments: task.comments.clone(),
            subtasks: task
                .subtasks
                .iter()
                .filter_map(|&id| Some(transaction.get::<TaskRecord>(&Key::Task(id))?.show()))
                .collect(),
            result: task.result.clone(),
        };
        if let Some(place) = &task.piece.place
            && let NodeKind::Task(activity) =
                &transaction.definition(place.definition)?.program[place.node].kind
        {
            (details.form, details.form_key) = (
                activity.form.iter().map(FormField::of).collect(),
                task.form_key.clone().or_else(|| activity.form_key.clone()),
            );
        }
        if let Some(member) = task
            .piece
            .single()
            .filter(|member| is_open && member.input.is_none())
        {
            let instance = transaction.instance(member.instance)?;
            details.variables = transaction.variables(&instance, Some(member.handle))?;
        }
        Ok(details)
    }
}

/// Tasks that can be done now, unless `state` or `ended` asks for others. A user who is no operator finds
/// only their own, those that they own, and those that are offered to them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct TaskQuery {
    pub instance: Option<Id>,
    pub process: Option<Text>,
    pub activity: Option<Text>,
    pub business_key: Option<Text>,
    pub batch_key: Option<Value>,
    pub parent: Option<WorkId>,
    pub state: Option<TaskState>,
    pub ended: Option<bool>,
    /// Who holds it, or who completed it.
    pub assignee: Option<Text>,
    pub owner: Option<Text>,
    /// Open tasks that name this user.
    pub candidate_user: Option<Text>,
    /// Open tasks that name this group.
    pub candidate_group: Option<Text>,
    pub created_from: Option<Timestamp>,
    pub created_before: Option<Timestamp>,
    pub due_from: Option<Timestamp>,
    pub due_before: Option<Timestamp>,
    pub ended_from: Option<Timestamp>,
    pub ended_before: Option<Timestamp>,
    /// Each is met by a local variable, or by what one and the same member brings to the task. An operator
    /// also searches the variables of the members' processes.
    pub variables: Vec<VariableFilter>,
    /// Limits an operator to the tasks that they would find as a user.
    pub mine: bool,
    /// Each of its words is in the task's name, description or keys, or in a value that it shows, in any
    /// letter case. Every task that meets the other conditions is read.
    pub text: Option<Text>,
}

impl Query for TaskQuery {
    type Item = Task;

    fn selection(&self, caller: &Caller) -> Result<Selection> {
        let user = match (caller.limited_to()?, &caller.user) {
            (None, None) if self.mine => {
                return Err(Error::invalid("`mine` needs a caller who is a user"));
            }
            (None, Some(user)) if self.mine => Some(user),
            (user, _) => user,
        };
        let asks_for_ended = self
            .ended
            .unwrap_or(self.ended_from.is_some() || self.ended_before.is_some());
        let stages: &[Stage] = match self.state {
            Some(TaskState::Held) if user.is_some() => {
                return Err(Error::forbidden(
                    "only an operator sees batches that are held back",
                ));
            }
            Some(TaskState::Completed | TaskState::Canceled) if self.ended != Some(false) => {
                &[Stage::Ended]
            }
            _ if asks_for_ended => &[Stage::Ended],
            Some(TaskState::Held) => &[Stage::Resting],
            _ => &[Stage::Open],
        };
        let mut selection = Selection::new(Collection::Tasks, &caller.tenant, stages);
        if let Some(user) = user {
            let as_user = [Field::Assignee, Field::Owner, Field::CandidateUser]
                .map(|field| (field, user.into()));
            let as_member = caller
                .groups
                .iter()
                .map(|group| (Field::CandidateGroup, group.into()));
            selection
                .conditions
                .push(as_user.into_iter().chain(as_member).collect());
        }
        Ok(selection
            .having(Field::Instance, self.instance)
            .having(Field::Process, self.process.as_ref())
            .having(Field::Activity, self.activity.as_ref())
            .having(Field::BusinessKey, self.business_key.as_ref())
            .having(
                Field::BatchKey,
                self.batch_key.as_ref().map(Value::to_key).as_ref(),
            )
            .having(Field::Parent, self.parent)
            .having(Field::State, self.state.map(TaskState::label))
            .having(Field::Assignee, self.assignee.as_ref())
            .having(Field::Owner, self.owner.as_ref())
            .having(Field::CandidateUser, self.candidate_user.as_ref())
            .having(Field::CandidateGroup, self.candidate_group.as_ref())
            .between(Sort::Created, self.created_from, self.created_before)
            .between(Sort::Due, self.due_from, self.due_before)
            .between(Sort::Ended, self.ended_from, self.ended_before))
    }

    fn item(&self, transaction: &mut Transaction<'_>, record: &Record) -> Result<Option<Task>> {
        let Record::Task(task) = record else {
            return Ok(None);
        };
        let matches = (self.variables.is_empty() || self.matches_variables(transaction, task)?)
            && (self.text.as_deref()).is_none_or(|text| mentions(transaction, task, text));
        Ok(matches.then(|| task.show()))
    }
}

fn gather_text(value: &Value, shown: &mut String) {
    match value {
        Value::List(items) => items.iter().for_each(|item| gather_text(item, shown)),
        Value::Map(fields) => fields.values().for_each(|field| gather_text(field, shown)),
        Value::Bool(_) => {}
        _ => shown.extend([&*value.to_text(), " "]),
    }
}

fn mentions(transaction: &mut Transaction<'_>, task: &TaskRecord, text: &str) -> bool {
    let piece = &task.piece;
    let keys = (piece.members.iter()).filter_map(|member| member.business_key.as_ref());
    let batch_key = piece.batch.as_ref().map(|batch| &batch.key);
    let names = keys.chain(batch_key).chain(&task.description);
    let mut shown: String = (names.chain([&task.name]).flat_map(|name| [&**name, " "])).collect();
    let inputs = match task.ended_at {
        None => transaction.inputs_of(piece).unwrap_or_default(),
        Some(_) => Vec::new(),
    };
    for value in inputs.iter().chain([&task.local_variables, &task.result]) {
        gather_text(value, &mut shown);
    }
    let (shown, text) = (shown.to_lowercase(), text.to_lowercase());
    text.split_whitespace().all(|word| shown.contains(word))
}

impl TaskQuery {
    fn matches_variables(
        &self,
        transaction: &mut Transaction<'_>,
        task: &TaskRecord,
    ) -> Result<bool> {
        let is_limited = transaction.caller.limited_to()?.is_some();
        let local = || task.local_variables.as_map().into_iter().flatten();
        let mut found = self.variables.iter().all(|filter| filter.matches(local()));
        if !found && task.ended_at.is_none() {
            // It may have ended since it was selected, and then has no inputs.
            for input in transaction.inputs_of(&task.piece).unwrap_or_default() {
                let brought = || input.as_map().into_iter().flatten();
                found |= self
                    .variables
                    .iter()
                    .all(|filter| filter.matches(local()) || filter.matches(brought()));
            }
        }
        // A user's search must not reveal variables that the task itself does not show.
        if found || is_limited {
            return Ok(found);
        }
        for member in &task.piece.members {
            let Some(instance) = transaction.get::<InstanceRecord>(&Key::Instance(member.instance))
            else {
                continue;
            };
            let cargo: Vec<_> = instance
                .cargo
                .iter()
                .filter_map(|&id| transaction.get::<InstanceRecord>(&Key::Instance(id)))
                .collect();
            for case in cargo.iter().chain([&instance]) {
                let in_process = |filter: &VariableFilter| {
                    filter.matches(case.searchable.iter().map(|(name, value)| (name, value)))
                };
                found |= self
                    .variables
                    .iter()
                    .all(|filter| filter.matches(local()) || in_process(filter));
            }
        }
        Ok(found)
    }
}
