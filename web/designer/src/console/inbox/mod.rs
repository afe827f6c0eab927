//! Doing the work: tasks, starting processes, and following what was started.

mod batch;
mod comments;
mod decision;
mod start;
mod submitted;
mod task;
mod tasks;

use tabane_model::definition::ValueType;
use tabane_runtime::tasks::FormField;
use tabane_runtime::{Role, Value};

use super::Section;
use super::values::Names;
use crate::form::{Form, Input, WHOLE};
use crate::language::t;

const PEOPLE: &[Role] = &[Role::User, Role::Operator];

pub const TASKS: Section = Section {
    path: "tasks",
    icon: "inbox",
    title: || t!("Tasks"),
    roles: PEOPLE,
    view: tasks::view,
};

pub const START: Section = Section {
    path: "start",
    icon: "plus",
    title: || t!("New request"),
    roles: PEOPLE,
    view: start::view,
};

pub const SUBMITTED: Section = Section {
    path: "submitted",
    icon: "send",
    title: || t!("Submitted"),
    roles: PEOPLE,
    view: submitted::view,
};

fn input(names: &Names, field: &FormField, value: Option<&Value>) -> Input {
    let mut input = Input::for_people(field, value);
    if field.label.is_none() {
        input.label = names.variable(&field.name);
    }
    input
}

/// Where no form says what to give.
fn free_input(form: Form) -> leptos::prelude::AnyView {
    let input = Input::new(WHOLE, t!("Variables, as JSON"), ValueType::Object);
    crate::form::fold(t!("Add data"), form.inputs("inputs", vec![input]))
}
