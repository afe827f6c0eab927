//! One task: what it is about, who has it, and handing it on.

use std::sync::Arc;

use leptos::prelude::*;
use tabane_runtime::tasks::{
    ClaimTask, DelegateTask, Delegation, GetTask, Patch, ReleaseTask, Task, TaskDetails, TaskState,
    UpdateTask,
};
use tabane_runtime::{Map, Role, WorkId};

use super::{comments, decision, tasks};
use crate::console::controls::{self, anew, block, live_link};
use crate::console::values::{self, Names};
use crate::console::{Console, Live};
use crate::form::{Control, Form, Input};
use crate::language::t;
use crate::widgets::{button, div, dynamic, icon, nothing, prose, span};

/// What the user can do about a task.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Complete,
    /// It has been delegated to them.
    Prepare,
    Watch,
}

fn part(console: Console, task: &Task) -> Part {
    let is_theirs = task.assignee == console.caller().user;
    let is_operator = console.has_any(&[Role::Operator]);
    match task.state {
        _ if task.suspended => Part::Watch,
        TaskState::Delegated if is_theirs => Part::Prepare,
        TaskState::Open => Part::Complete,
        TaskState::Assigned if is_theirs || is_operator => Part::Complete,
        _ => Part::Watch,
    }
}

/// Goes back to the list, once the task is no longer the user's.
pub fn leave(console: Console, task: WorkId, news: String) {
    let address = console.address.get_untracked();
    if address.path.get(1) == Some(&task.to_string()) {
        address.section().replace();
    }
    console.tell(news);
}

pub fn view(console: Console, id: WorkId) -> AnyView {
    let live = console.live(move || console.get(GetTask { task: id }));
    let list = Signal::derive(move || console.address.get().section());
    let back = vec![icon("chevron"), span("", t!("Tasks").into())];
    let content = vec![
        live_link("up narrow-only", list, false.into(), back),
        live.view_once(move |first| loaded(console, live, first)),
    ];
    div("column", content)
}

fn loaded(console: Console, live: Live<TaskDetails>, first: Arc<TaskDetails>) -> AnyView {
    let (id, definition) = (first.task.id, first.task.definition);
    let details = Memo::new(move |last: Option<&Arc<TaskDetails>>| {
        (live.get().or(last.cloned())).unwrap_or_else(|| first.clone())
    });
    let task = Memo::new(move |_| details.read().task.clone());
    let name = Memo::new(move |_| task.read().name.clone());
    let names = Memo::new(move |_| console.names(definition, Some(id)));
    let part = Memo::new(move |_| part(console, &task.read()));
    let about = vec![
        anew(name, |name| controls::title(name)),
        dynamic(move || summary(console, &task.read(), &names.read())),
    ];
    let header = vec![
        div("stack", about),
        dynamic(move || div("buttons", actions(console, &task.read(), part.get()))),
    ];
    let parts = vec![
        div("masthead", header),
        dynamic(move || data(&details.read(), &names.read(), part.get())),
        anew(part, move |&part| {
            decision::view(console, details, names, part)
        }),
        comments::view(console, details),
    ];
    parts.into_any()
}

fn summary(console: Console, task: &Task, names: &Names) -> AnyView {
    let process = task.process.as_ref().map(|id| names.process(id));
    let key = task.business_key.as_ref().map(ToString::to_string);
    let words = [process, key, Some(tasks::holder(console, task))];
    let mut parts: Vec<_> = words.into_iter().flatten().map(|it| span("", it)).collect();
    parts.push(tasks::time(task));
    let description = task.description.as_ref();
    let lines = vec![
        div(
            "byline",
            vec![
                div("phrases", parts),
                tasks::badges(console, task).into_any(),
            ],
        ),
        description.map_or_else(nothing, |text| span("description", text.to_string())),
    ];
    lines.into_any()
}

fn data(details: &TaskDetails, names: &Names, part: Part) -> AnyView {
    // The form shows its own fields, unless a delegate has prepared them.
    let is_on_form =
        |name: &str| part != Part::Watch && details.form.iter().any(|it| *it.name == *name);
    let is_prepared = details.task.delegation == Some(Delegation::Resolved);
    let shared = (details.variables.iter()).filter(|_| details.members.is_empty());
    let shared = shared.filter(|(name, _)| !is_on_form(name));
    let local =
        (details.local_variables.iter()).filter(|(name, _)| is_prepared || !is_on_form(name));
    let given = shared.chain(local).filter(|(_, value)| !value.is_null());
    let shown: Map = given
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect();
    let mut parts = Vec::new();
    if !shown.is_empty() {
        parts.push(block(t!("Details"), vec![names.facts(&shown)]));
    }
    if !details.result.is_null() {
        let result = details.result.as_map().map(|result| names.facts(result));
        let result = result.unwrap_or_else(|| values::view(&details.result));
        parts.push(block(t!("Outcome"), vec![result]));
    }
    parts.into_any()
}

fn actions(console: Console, task: &Task, part: Part) -> Vec<AnyView> {
    let (id, revision) = (task.id, task.batch.as_ref().map(|batch| batch.revision));
    let has_candidates = !(task.candidate_users.is_empty() && task.candidate_groups.is_empty());
    let claim = move || {
        let command = ClaimTask {
            task: id,
            user: None,
            revision,
        };
        console.act(async move { console.execute(command).await.map(drop) })
    };
    let release = move || {
        console.act(async move { console.execute(ReleaseTask { task: id }).await.map(drop) })
    };
    let delegate = move || console.open_dialog(t!("Delegate"), move || delegation(console, id));
    let mut buttons = Vec::new();
    match (part, task.state) {
        (Part::Complete, TaskState::Open) => buttons.push(button("task", t!("Claim"), claim)),
        (Part::Complete, _) if has_candidates => {
            buttons.push(button("undo", t!("Release"), release))
        }
        (Part::Watch, TaskState::Delegated) if task.owner == console.caller().user => {
            buttons.push(button("undo", t!("Take back"), move || {
                take_back(console, id)
            }))
        }
        _ => {}
    }
    buttons.extend((part != Part::Watch).then(|| button("redo", t!("Delegate"), delegate)));
    buttons
}

fn take_back(console: Console, task: WorkId) {
    let update = UpdateTask {
        task,
        assignee: Patch::Set(console.caller().user),
        ..UpdateTask::default()
    };
    console.act(async move { console.execute(update).await.map(drop) });
}

fn delegation(console: Console, task: WorkId) -> AnyView {
    let form = Form::default();
    let submit = move || {
        let Some(to) = untrack(|| form.field("to")).map(|to| to.to_text()) else {
            return form.refuse(Some(t!("Say who is to get it.")));
        };
        // Colleagues are of the same tenant, however they sign in.
        let tenant = format!("{}/", console.caller().tenant);
        let to = to.trim().trim_start_matches(&tenant).to_owned();
        console.submit(form, async move {
            let command = DelegateTask {
                task,
                to: to.as_str().into(),
            };
            console.execute(command).await?;
            console.close_dialog();
            console.tell(t!("Delegated to {0}", to));
            Ok(())
        });
    };
    let content = vec![
        prose(t!(
            "They prepare the task and hand it back for you to complete. The task's owner can take it back."
        )),
        form.inputs(
            "inputs",
            vec![Input::text("to", t!("User name"), Control::Plain)],
        ),
    ];
    form.view(
        content,
        t!("Delegate"),
        vec![console.cancel_button()],
        Arc::new(submit),
    )
}
