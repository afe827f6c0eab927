//! The open tasks of all instances, as the engine shows them to one group or user.

use std::collections::BTreeSet;
use std::sync::Arc;

use leptos::prelude::*;
use tabane_runtime::tasks::{GetTask, Task, TaskQuery};
use tabane_runtime::{Paging, Result, Text, WorkId};
use tabane_sim::scenario::Step;

use super::case::Case;
use super::session::Session;
use super::snapshot::{PAGE, Snapshot};
use super::{Run, instances, work};
use crate::document::{Kind, capitalize};
use crate::language::t;
use crate::widgets::{button, div, dynamic, element, heading, span};

const MOST_TASKS: usize = 30;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Group(Text),
    User(Text),
}

impl Role {
    /// Those who may do a task.
    fn of(task: &Task) -> Vec<Self> {
        let groups = task.candidate_groups.iter().cloned().map(Self::Group);
        let users = task.candidate_users.iter().cloned().map(Self::User);
        let offered = groups.chain(users).filter(|_| task.assignee.is_none());
        offered
            .chain(task.assignee.clone().map(Self::User))
            .collect()
    }

    fn name(&self) -> String {
        match self {
            Self::Group(group) => capitalize(group.to_string()),
            Self::User(user) => t!("User {0}", user),
        }
    }

    fn step(role: Option<Self>) -> Step {
        let mut step = Step::default();
        match role {
            Some(Self::Group(group)) => step.groups.push(group),
            Some(Self::User(user)) => step.user = Some(user),
            None => {}
        }
        step
    }
}

#[derive(Clone, Default)]
pub struct Inbox {
    /// The role's, oldest first.
    tasks: Vec<Task>,
    /// All who have something to do.
    roles: BTreeSet<Role>,
    /// The selected instance's tasks that the role may not see.
    barred: Vec<WorkId>,
}

impl Inbox {
    pub async fn read(session: &Session, role: Option<Role>, case: Option<&Case>) -> Result<Self> {
        let tasks = session.list(TaskQuery::default(), PAGE, None).await?.items;
        let roles = tasks.iter().flat_map(Role::of).collect();
        let mut inbox = Self {
            tasks,
            roles,
            barred: Vec::new(),
        };
        if let Some(caller) = Role::step(role).caller() {
            let paging = Paging {
                limit: Some(PAGE),
                ..Paging::default()
            };
            inbox.tasks = session
                .engine
                .list(&caller, TaskQuery::default(), paging)
                .await?
                .items;
            for task in case
                .iter()
                .flat_map(|case| &case.tasks)
                .map(|details| details.task.id)
            {
                let seen = session.engine.get(&caller, GetTask { task }).await;
                inbox.barred.extend(seen.is_err().then_some(task));
            }
        }
        Ok(inbox)
    }
}

impl Run {
    /// A step that names who the user is acting as.
    pub(super) fn acting(self) -> Step {
        Role::step(self.role.get_untracked())
    }

    fn act_as(self, role: Option<Role>) {
        self.role.set(role);
        self.wake();
    }
}

/// Takes the place of a task's form if the task is for someone else.
pub fn handover(run: Run, snapshot: &Snapshot, task: &Task) -> Option<AnyView> {
    let acting = run
        .role
        .get_untracked()
        .filter(|_| snapshot.inbox.barred.contains(&task.id))?;
    let next = Role::of(task).pop().filter(|next| *next != acting);
    let label = t!(
        "Act as {0}",
        next.as_ref().map_or(t!("everyone").into(), Role::name)
    );
    let content = vec![
        button("", label, move || run.act_as(next.clone())),
        span("hint", t!("Not for {0}", acting.name())),
    ];
    Some(div("buttons barred", content))
}

pub fn view(run: Run) -> AnyView {
    let draft = run.studio.draft();
    let tasks = draft.nodes().filter(|node| node.kind == Kind::Task);
    let groups = tasks
        .flat_map(|task| task.fields["candidateGroups"].as_array())
        .flatten();
    let constant = groups
        .filter_map(|group| group.as_str())
        .filter(|group| !group.contains('{'));
    let drafted: Vec<Role> = constant.map(|group| Role::Group(group.into())).collect();
    let roles = Memo::new(move |_| {
        let mut roles = run.snapshot.read().inbox.roles.clone();
        roles.extend(drafted.iter().cloned().chain(run.role.get()));
        Vec::from_iter([None].into_iter().chain(roles.into_iter().map(Some)))
    });
    let options = dynamic(move || {
        let option = |(index, role): (usize, Option<Role>)| {
            let (is_chosen, name) = (
                role == run.role.get(),
                role.as_ref().map_or(t!("Everyone").into(), Role::name),
            );
            view! { <option prop:selected=is_chosen value=index.to_string()>{name}</option> }
                .into_any()
        };
        roles
            .get()
            .into_iter()
            .enumerate()
            .map(option)
            .collect::<Vec<_>>()
            .into_any()
    });
    let choose = move |event: web_sys::Event| {
        let index: usize = event_target_value(&event).parse().unwrap_or_default();
        run.act_as(roles.get_untracked().get(index).cloned().flatten());
    };
    let select = view! { <select aria-label=t!("Acting as") title=t!("Acting as") on:change=choose>{options}</select> };
    let rows = dynamic(move || {
        let snapshot = run.snapshot.get();
        let tasks = &snapshot.inbox.tasks;
        let mut rows: Vec<_> = tasks
            .iter()
            .take(MOST_TASKS)
            .map(|task| row(run, &snapshot, task))
            .collect();
        let note = match tasks.len() {
            0 => Some(t!("Nothing to do")),
            count => (count > MOST_TASKS).then_some(t!("More are listed as these get done")),
        };
        rows.extend(note.map(|note| element("li", "hint", None, vec![span("", note.into())])));
        element("ul", "", Some(t!("Inbox").into()), rows)
    });
    let header = div(
        "header",
        vec![heading(t!("Inbox").into()), select.into_any()],
    );
    div("instances inbox", vec![header, rows])
}

fn row(run: Run, snapshot: &Snapshot, task: &Task) -> AnyView {
    let (id, instance) = (task.id, task.instance);
    let whose = match instance {
        Some(instance) if task.size <= 1 => snapshot.name(instance),
        _ => t!("Batch of {0}", task.size),
    };
    let name = match &task.activity {
        Some(activity) if *activity == task.name && run.studio.draft().find(activity).is_some() => {
            super::words::title(&run.studio.draft(), activity)
        }
        _ => task.name.to_string(),
    };
    let who = snapshot
        .now
        .map(|now| work::performers(task, now))
        .unwrap_or_default();
    let content = vec![
        span("strong", name),
        span("whose", whose),
        span("hint", who),
    ];
    let open = move || {
        run.act(None, async move |session| {
            let members = session.get(GetTask { task: id }).await?.members;
            instance
                .or(members.first().map(|member| member.instance))
                .inspect(|id| run.select(*id));
            Ok(())
        });
    };
    instances::entry("instance", false, content, Arc::new(open))
}
