//! What people have said about a task.

use std::sync::Arc;

use leptos::prelude::*;
use tabane_runtime::tasks::{AddComment, Comment, TaskDetails};

use crate::console::Console;
use crate::console::controls::{anew, block, moment};
use crate::console::list::each;
use crate::form::{Control, Form, Input};
use crate::language::t;
use crate::widgets::{div, nothing, span};

pub fn view(console: Console, details: Memo<Arc<TaskDetails>>) -> AnyView {
    let state = Memo::new(move |_| {
        let details = details.read();
        let is_open = details.task.ended_at.is_none();
        (is_open || !details.comments.is_empty()).then_some(is_open)
    });
    anew(state, move |state| {
        let Some(is_open) = *state else {
            return nothing();
        };
        let mut content = vec![each(move || details.read().comments.clone(), comment)];
        content.extend(is_open.then(|| div("secondary", vec![writing(console, details)])));
        block(t!("Comments"), content)
    })
}

fn comment(comment: &Comment) -> AnyView {
    let author = span("strong", comment.by.as_deref().unwrap_or_default().into());
    let byline = div("byline", vec![author, moment(comment.at, |when| when)]);
    div(
        "remark",
        vec![byline, span("datum", comment.text.to_string())],
    )
}

fn writing(console: Console, details: Memo<Arc<TaskDetails>>) -> AnyView {
    let (form, task) = (Form::default(), details.read_untracked().task.id);
    let submit = move || {
        if let Some(text) = untrack(|| form.field("text")).map(|text| text.to_text()) {
            console.submit(form, async move {
                console.execute(AddComment { task, text }).await?;
                form.clear("text");
                Ok(())
            });
        }
    };
    let inputs = form.inputs(
        "inputs",
        vec![Input::text("text", t!("Add a comment"), Control::Lines)],
    );
    form.view(vec![inputs], t!("Comment"), Vec::new(), Arc::new(submit))
}
