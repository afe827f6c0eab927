//! The tenant's groups, and the roles that their members have through them.

use leptos::prelude::*;
use serde_json::json;
use tabane_runtime::Paging;
use tabane_runtime::people::{DeleteGroup, Group, GroupQuery};

use super::users::GROUP;
use super::{
    GROUPS, USERS, address, create, id_input, roles_input, roles_view, screen, text_input,
    ticked_roles, typed, typed_id,
};
use crate::console::controls::link_button;
use crate::console::list::column;
use crate::console::{Console, states};
use crate::form::Form;
use crate::language::t;
use crate::widgets::{button, div, icon_button, nothing, span};

pub fn view(console: Console) -> AnyView {
    let columns = vec![
        column(t!("Id"), "", |it: &Group| span("strong", it.id.to_string())),
        column(t!("Name"), "", |it: &Group| {
            span("", it.name.as_deref().unwrap_or_default().into())
        }),
        column(t!("Roles"), "", |it: &Group| roles_view(&it.roles)),
        column(t!("Actions"), "controls", move |it: &Group| {
            let (to_edit, to_delete) = (it.clone(), it.clone());
            let buttons = vec![
                link_button("", t!("Members"), address(USERS).with(GROUP, &it.id)),
                icon_button("rename", t!("Edit {0}", it.id), move || {
                    edit(console, to_edit.clone())
                }),
                icon_button("delete", t!("Delete the group {0}", it.id), move || {
                    delete(console, &to_delete)
                }),
            ];
            div("buttons", buttons)
        }),
    ];
    let text = t!("A process offers its tasks to groups, by their ids.");
    let empty = move || states::empty("task", t!("There are no groups yet"), text, nothing());
    let list = console.paged(|| (GroupQuery::default(), Paging::default()));
    let add = button("plus", t!("New group"), move || add(console));
    screen(
        console,
        GROUPS,
        vec![add],
        vec![list.table(t!("Groups"), columns, empty)],
    )
}

fn add(console: Console) {
    let content = |form: Form| {
        let inputs = vec![id_input(t!("Id")), text_input("name", t!("Name"), None)];
        vec![form.inputs("inputs", inputs), roles_input(form, &[])]
    };
    console.prompt(t!("New group"), t!("Create"), content, move |form| {
        let body = json!({ "id": typed_id(form)?, "name": typed(form, "name"), "roles": ticked_roles(form) });
        Some(Box::pin(create(console, "identity/groups", body)))
    });
}

fn edit(console: Console, group: Group) {
    let (name, roles) = (group.name.clone(), group.roles.clone());
    let content = move |form: Form| {
        let inputs = vec![text_input("name", t!("Name"), name.as_ref())];
        vec![form.inputs("inputs", inputs), roles_input(form, &roles)]
    };
    console.prompt(
        &t!("Edit {0}", group.id),
        t!("Save"),
        content,
        move |form| {
            let command = Group {
                name: typed(form, "name"),
                roles: ticked_roles(form),
                ..group.clone()
            };
            Some(Box::pin(
                async move { console.execute(command).await.map(drop) },
            ))
        },
    );
}

fn delete(console: Console, group: &Group) {
    let consequence =
        t!("Its members lose its roles, and no longer see the tasks that are offered to it.");
    let (question, group) = (t!("Delete the group {0}", group.id), group.id.clone());
    let action = move || {
        console.execute(DeleteGroup {
            group: group.clone(),
        })
    };
    console.confirm(&question, consequence.into(), t!("Delete"), action);
}
