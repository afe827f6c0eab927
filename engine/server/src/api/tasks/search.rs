//! The filters of open and of historic tasks. Flowable has two names for most of them.

use schemars::JsonSchema;
use serde::Deserialize;
use tabane_runtime::instances::GetInstance;
use tabane_runtime::people::GetUser;
use tabane_runtime::tasks::{AnyOf, Delegation, GetTask, Task, TaskQuery, TaskSearch, TaskState};
use tabane_runtime::{ErrorCode, Id, Page, Paging, Result, Text, Timestamp, Value};

use super::TaskSummary;
use crate::api::conventions::*;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct TaskFilter {
    task_id: Option<AnyId>,
    execution_id: Option<AnyId>,
    /// A batch matches by any of its members.
    process_instance_id: Option<AnyId>,
    #[serde(alias = "processBusinessKey")]
    process_instance_business_key: Option<Text>,
    #[serde(alias = "processBusinessKeyLike")]
    process_instance_business_key_like: Option<Text>,
    /// The tasks of this instance and of all that it has called, directly or not.
    process_instance_id_with_children: Option<AnyId>,
    /// The tasks that belong to no process.
    without_process_instance_id: Option<bool>,
    /// Whether its instance has ended.
    process_finished: Option<bool>,
    process_definition_name: Option<Text>,
    process_definition_name_like: Option<Text>,
    process_definition_id: Option<AnyId>,
    process_definition_key: Option<Text>,
    process_definition_key_like: Option<Text>,
    task_definition_key: Option<Text>,
    task_definition_key_like: Option<Text>,
    task_definition_keys: Option<Names>,
    batch_key: Option<Value>,
    parent_task_id: Option<AnyId>,
    exclude_sub_tasks: Option<bool>,
    #[serde(alias = "taskName")]
    name: Option<Text>,
    #[serde(alias = "taskNameLike")]
    name_like: Option<Text>,
    #[serde(alias = "taskNameLikeIgnoreCase")]
    name_like_ignore_case: Option<Text>,
    #[serde(alias = "taskDescription")]
    description: Option<Text>,
    #[serde(alias = "taskDescriptionLike")]
    description_like: Option<Text>,
    #[serde(alias = "taskCategory")]
    category: Option<Text>,
    #[serde(alias = "taskCategoryIn")]
    category_in: Option<Names>,
    #[serde(alias = "taskCategoryNotIn")]
    category_not_in: Option<Names>,
    #[serde(alias = "taskWithoutCategory")]
    without_category: Option<bool>,
    #[serde(alias = "taskPriority")]
    priority: Option<i64>,
    #[serde(alias = "taskMinPriority")]
    minimum_priority: Option<i64>,
    #[serde(alias = "taskMaxPriority")]
    maximum_priority: Option<i64>,
    #[serde(alias = "taskAssignee")]
    assignee: Option<Text>,
    #[serde(alias = "taskAssigneeLike")]
    assignee_like: Option<Text>,
    #[serde(alias = "taskOwner")]
    owner: Option<Text>,
    #[serde(alias = "taskOwnerLike")]
    owner_like: Option<Text>,
    unassigned: Option<bool>,
    delegation_state: Option<Delegation>,
    /// Offered to this user, or to one of their groups.
    candidate_user: Option<Text>,
    candidate_or_assigned: Option<Text>,
    #[serde(alias = "taskCandidateGroup")]
    candidate_group: Option<Text>,
    #[serde(alias = "candidateGroupIn")]
    candidate_groups: Option<Names>,
    /// Lets the candidate filters also find tasks that someone holds, or that have ended.
    #[serde(alias = "ignoreTaskAssignee")]
    ignore_assignee: Option<bool>,
    /// Its assignee, its owner or one of its candidate users.
    #[serde(alias = "taskInvolvedUser")]
    involved_user: Option<Text>,
    /// No task belongs to a case.
    #[serde(rename = "withoutScopeId")]
    _without_scope_id: Option<bool>,
    /// False finds the tasks of suspended instances.
    active: Option<bool>,
    #[serde(alias = "taskCreatedOn")]
    created_on: Option<Timestamp>,
    #[serde(alias = "taskCreatedBefore")]
    created_before: Option<Timestamp>,
    #[serde(alias = "taskCreatedAfter")]
    created_after: Option<Timestamp>,
    due_date: Option<Timestamp>,
    #[serde(alias = "dueDateBefore")]
    due_before: Option<Timestamp>,
    #[serde(alias = "dueDateAfter")]
    due_after: Option<Timestamp>,
    without_due_date: Option<bool>,
    pub finished: Option<bool>,
    without_delete_reason: Option<bool>,
    task_completed_on: Option<Timestamp>,
    task_completed_before: Option<Timestamp>,
    task_completed_after: Option<Timestamp>,
    include_task_local_variables: Option<bool>,
    include_process_variables: Option<bool>,
    /// Each is met by a local variable or by one of the process.
    #[serde(default)]
    task_variables: Vec<VariableQuery>,
    /// The same as `taskVariables`.
    #[serde(default, alias = "processVariables")]
    process_instance_variables: Vec<VariableQuery>,
}

/// The user, with the groups that they are in.
async fn offered_to(call: &Call, user: &Text) -> Result<AnyOf> {
    let groups = if call.caller().user.as_ref() == Some(user) {
        call.caller().groups.to_vec()
    } else {
        found(call.get(GetUser { user: user.clone() }).await)?
            .map(|user| user.groups)
            .unwrap_or_default()
    };
    Ok(AnyOf {
        assignees: Vec::new(),
        users: vec![user.clone()],
        groups,
    })
}

fn is_linked(task: &Task, any: &AnyOf) -> bool {
    let overlap = |own: &[Text], wanted: &[Text]| own.iter().any(|name| wanted.contains(name));
    overlap(task.assignee.as_slice(), &any.assignees)
        || overlap(&task.candidate_users, &any.users)
        || overlap(&task.candidate_groups, &any.groups)
}

impl TaskFilter {
    /// The filters that the store applies by itself, and so can count.
    pub const STORED: &str = "processInstanceId processInstanceBusinessKey processBusinessKey processDefinitionKey \
        taskDefinitionKey batchKey parentTaskId assignee taskAssignee owner taskOwner candidateUser \
        candidateOrAssigned candidateGroup taskCandidateGroup candidateGroups candidateGroupIn createdBefore \
        createdAfter taskCreatedBefore taskCreatedAfter dueBefore dueAfter dueDateBefore dueDateAfter finished \
        taskCompletedBefore taskCompletedAfter includeTaskLocalVariables includeProcessVariables";

    pub async fn find(
        &self,
        call: &Call,
        ended: Option<bool>,
        paging: Paging,
    ) -> Result<Page<Task>> {
        let mut search = TaskSearch {
            query: self.query(ended)?,
            open_and_ended: ended.is_none(),
            people: Vec::new(),
        };
        if let Some(user) = &self.candidate_user {
            search.people.push(offered_to(call, user).await?);
        }
        if let Some(user) = &self.candidate_or_assigned {
            search.people.push(AnyOf {
                assignees: vec![user.clone()],
                ..offered_to(call, user).await?
            });
        }
        if let Some(groups) = self.candidate_groups.as_ref().map(Names::to_vec) {
            refuse_if("candidateGroups", groups.is_empty())?;
            search.people.push(AnyOf {
                groups,
                ..AnyOf::default()
            });
        }
        if let Some(group) = &self.candidate_group {
            search.people.push(AnyOf {
                groups: vec![group.clone()],
                ..AnyOf::default()
            });
        }
        // Only the tasks that are on offer are indexed by their candidates.
        let people = if self.ignore_assignee == Some(true) {
            std::mem::take(&mut search.people)
        } else {
            Vec::new()
        };
        // No index has a task's id, but the moment of its creation narrows the search as well.
        if let Some(id) = self.task_id.or(self.execution_id) {
            let Some(details) = found(call.get(GetTask { task: id.0 }).await)? else {
                return Ok(rows_at_once([], &paging));
            };
            let created = Some(details.task.created_at);
            (search.query.created_from, search.query.created_before) = (created, after(created));
        }
        let page = keep(call.list(search, paging).await?, |task| {
            self.admits(task) && people.iter().all(|any| is_linked(task, any))
        });
        keep_async(page, |task| self.look_closer(call, task)).await
    }

    /// The tests that need more than the task itself.
    async fn look_closer(&self, call: &Call, task: Task) -> Result<Option<Task>> {
        let names = [
            &self.process_definition_name,
            &self.process_definition_name_like,
            &None,
        ];
        let instance = |id: Option<Id>| async move {
            found(
                call.get(GetInstance {
                    instance: id.unwrap_or_default(),
                })
                .await,
            )
        };
        let mut is_wanted = call.definition_is_named(task.definition, names).await?;
        if let Some(finished) = self.process_finished {
            is_wanted &= instance(task.instance)
                .await?
                .is_some_and(|own| own.ended_at.is_some() == finished);
        }
        if let Some(ancestor) = self.process_instance_id_with_children {
            let mut next = task.instance;
            while next.is_some_and(|id| id != ancestor.id()) {
                next = instance(next).await?.and_then(|called| called.parent);
            }
            is_wanted &= next.is_some();
        }
        Ok(is_wanted.then_some(task))
    }

    fn query(&self, ended: Option<bool>) -> Result<TaskQuery> {
        let tests = || {
            self.task_variables
                .iter()
                .chain(&self.process_instance_variables)
        };
        let variables = VariableQuery::all_stored(tests())?;
        if variables.len() < tests().count() {
            return Err(invalid(
                "tasks can be searched only by a variable being equal, unequal, less or greater",
            ));
        }
        Ok(TaskQuery {
            instance: self.process_instance_id.map(AnyId::id),
            process: self.process_definition_key.clone(),
            activity: self.task_definition_key.clone(),
            business_key: self.process_instance_business_key.clone(),
            batch_key: self.batch_key.clone(),
            parent: self.parent_task_id.map(|id| id.0),
            ended,
            assignee: self.assignee.clone(),
            owner: self.owner.clone(),
            created_from: after(self.created_after),
            created_before: self.created_before,
            due_from: after(self.due_after),
            due_before: self.due_before,
            ended_from: after(self.task_completed_after),
            ended_before: self.task_completed_before,
            variables,
            ..TaskQuery::default()
        })
    }

    fn admits(&self, task: &Task) -> bool {
        AnyId::admits(self.task_id, task.id)
            && AnyId::admits(self.execution_id, task.id)
            && self
                .process_definition_id
                .is_none_or(|id| Some(id.id()) == task.definition)
            && like(&self.process_definition_key_like, task.process.as_deref())
            && like(&self.task_definition_key_like, task.activity.as_deref())
            && among(&self.task_definition_keys, task.activity.as_deref())
            && like(
                &self.process_instance_business_key_like,
                task.business_key.as_deref(),
            )
            && only(self.without_process_instance_id, task.process.is_none())
            && only(
                self.without_delete_reason,
                task.state != TaskState::Canceled,
            )
            && is_some(&self.task_completed_on, &task.ended_at)
            && self.involved_user.as_ref().is_none_or(|user| {
                task.candidate_users
                    .iter()
                    .chain(&task.assignee)
                    .chain(&task.owner)
                    .chain(
                        task.involved
                            .iter()
                            .filter(|it| !it.is_group)
                            .map(|it| &it.id),
                    )
                    .any(|linked| linked == user)
            })
            && is(&self.name, &task.name)
            && is_some(&self.category, &task.category)
            && among(&self.category_in, task.category.as_deref())
            && (self.category_not_in.is_none()
                || (task.category.is_some()
                    && !among(&self.category_not_in, task.category.as_deref())))
            && only(self.without_category, task.category.is_none())
            && like(&self.name_like, Some(&task.name))
            && like_any_case(&self.name_like_ignore_case, Some(&task.name))
            && is_some(&self.description, &task.description)
            && like(&self.description_like, task.description.as_deref())
            && is(&self.priority, &task.priority)
            && self
                .minimum_priority
                .is_none_or(|least| task.priority >= least)
            && self
                .maximum_priority
                .is_none_or(|most| task.priority <= most)
            && like(&self.assignee_like, task.assignee.as_deref())
            && like(&self.owner_like, task.owner.as_deref())
            && is_some(&self.delegation_state, &task.delegation)
            && is(&self.active, &!task.suspended)
            && is(&self.created_on, &task.created_at)
            && within(
                self.created_after,
                self.created_before,
                Some(task.created_at),
            )
            && is_some(&self.due_date, &task.due)
            && only(self.unassigned, task.assignee.is_none())
            && only(self.exclude_sub_tasks, task.parent.is_none())
            && only(self.without_due_date, task.due.is_none())
    }

    pub async fn include_variables(&self, call: &Call, task: &mut TaskSummary) -> Result {
        let (global, local) = (
            self.include_process_variables == Some(true),
            self.include_task_local_variables == Some(true),
        );
        if !global && !local {
            return Ok(());
        }
        // Someone else may have taken it since it was listed.
        let mut details = match call.get(GetTask { task: task.id }).await {
            Err(error) if matches!(error.code, ErrorCode::NotFound | ErrorCode::AlreadyClaimed) => {
                return Ok(());
            }
            details => details?,
        };
        if global {
            if let Some(instance) = details.task.ended_at.and(details.task.instance) {
                let instance = found(call.get(GetInstance { instance }).await)?;
                details.variables = instance
                    .map(|instance| instance.variables)
                    .unwrap_or_default();
            }
            task.variables = show_variables(details.variables, Some(Scope::Global));
        }
        if local {
            task.variables
                .extend(show_variables(details.local_variables, Some(Scope::Local)));
        }
        Ok(())
    }
}
