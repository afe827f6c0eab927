//! A task's form, and what is done with it.

use std::sync::Arc;

use leptos::prelude::*;
use tabane_runtime::tasks::{CompleteTask, ResolveTask, TaskDetails};
use tabane_runtime::{Error, ErrorCode, Text};

use super::batch::Members;
use super::task::{Part, leave};
use super::{free_input, input};
use crate::console::Console;
use crate::console::controls::block;
use crate::console::values::Names;
use crate::form::Form;
use crate::language::{intl, t};
use crate::widgets::{dynamic, nothing, span};

pub fn view(
    console: Console,
    details: Memo<Arc<TaskDetails>>,
    names: Memo<Names>,
    part: Part,
) -> AnyView {
    let first = details.get_untracked();
    let members = (!first.members.is_empty()).then(|| Members::new(console, details, names, part));
    let table = members.map_or_else(nothing, Members::view);
    if part == Part::Watch {
        return table;
    }
    let form = Form::default();
    // One member's values would become everyone's.
    let known = |name: &Text| {
        let shared = first.variables.get(name).filter(|_| members.is_none());
        first.local_variables.get(name).or(shared)
    };
    let inputs = (first.form.iter()).map(|it| input(&names.read_untracked(), it, known(&it.name)));
    let mut content = vec![match first.form.is_empty() {
        true => free_input(form),
        false => form.inputs("inputs", inputs.collect()),
    }];
    if let Some(members) = members {
        content.insert(
            0,
            dynamic(
                move || match (members.is_row_by_row(), details.read().members.len()) {
                    (true, _) => span(
                        "hint",
                        t!("This counts for whatever a row leaves blank.").into(),
                    ),
                    (false, 1) => nothing(),
                    (false, count) => span(
                        "hint",
                        t!("This counts for all {0} cases.", intl::number(count)),
                    ),
                },
            ),
        );
    }
    let (title, label) = match part {
        Part::Prepare => (t!("Your preparation"), t!("Hand back")),
        _ => (t!("Your decision"), t!("Complete")),
    };
    let submit = move || match part {
        Part::Prepare => hand_back(console, form, &details.get_untracked()),
        _ => complete(console, form, &details.get_untracked(), members),
    };
    let form = form.view(content, label, Vec::new(), Arc::new(submit));
    vec![table, block(title, vec![form])].into_any()
}

fn hand_back(console: Console, form: Form, details: &TaskDetails) {
    let Some(prepared) = form.value() else { return };
    let (task, name) = (details.task.id, details.task.name.clone());
    let variables = match prepared.as_map() {
        None if !prepared.is_null() => {
            return form.refuse(Some(t!("The data must be a JSON object.")));
        }
        fields => fields.cloned().unwrap_or_default(),
    };
    console.submit(form, async move {
        console.execute(ResolveTask { task, variables }).await?;
        leave(console, task, t!("Handed back: {0}", name));
        Ok(())
    });
}

fn complete(console: Console, form: Form, details: &TaskDetails, members: Option<Members>) {
    if members.is_some_and(Members::notice_newcomers) {
        return form.refusal.set(Some(Error::new(ErrorCode::Outdated, "")));
    }
    let results = members.map_or(Some(Default::default()), Members::results);
    let (Some(result), Some(results)) = (form.value(), results) else {
        return crate::console::focus_on_problem();
    };
    let (task, name) = (details.task.id, details.task.name.clone());
    let command = CompleteTask {
        task,
        result,
        results,
        fault: None,
        revision: details.task.batch.as_ref().map(|batch| batch.revision),
    };
    console.submit(form, async move {
        let answer = console.execute(command).await;
        members.inspect(|members| members.show_problems(answer.as_ref().err()));
        answer.map(|()| leave(console, task, t!("Completed: {0}", name)))
    });
}
