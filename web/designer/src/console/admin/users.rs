//! The tenant's users.

use leptos::prelude::*;
use serde_json::json;
use tabane_runtime::people::{GetUser, GroupQuery, User, UserQuery};
use tabane_runtime::{Paging, Role, Text};

use super::{
    USERS, address, create, id_input, roles_input, roles_view, screen, ticked_roles, typed_id,
};
use crate::console::account::{listed, new_password, new_password_inputs};
use crate::console::backend::unless_gone;
use crate::console::controls::{anew, link};
use crate::console::list::{List, column};
use crate::console::{Console, states};
use crate::form::Form;
use crate::language::t;
use crate::widgets::{button, div, dynamic, nothing, span};

pub const GROUP: &str = "group";

pub fn view(console: Console) -> AnyView {
    let [group, name] = [GROUP, "q"].map(|it| console.parameter(it));
    let groups = console.once(move || console.all(GroupQuery::default()));
    let filter = dynamic(move || {
        let mut options = vec![(String::new(), t!("All groups").into())];
        let groups = groups.get().unwrap_or_default();
        options.extend(
            groups
                .iter()
                .map(|it| (it.id.to_string(), it.id.to_string())),
        );
        console.filter(t!("Group"), GROUP, options)
    });
    let in_group = move || {
        Some(group.get())
            .filter(|it| !it.is_empty())
            .map(Text::from)
    };
    let list = anew(Memo::new(move |_| name.read().is_empty()), move |&is_all| {
        table(match is_all {
            true => console.paged(move || (UserQuery { group: in_group() }, Paging::default())),
            false => console.listed(move || {
                let (user, group) = (name.get().into(), in_group());
                async move {
                    let found = unless_gone(console.get(GetUser { user }).await)?;
                    Ok(Vec::from_iter(found.filter(|it| {
                        group.is_none_or(|group| it.groups.contains(&group))
                    })))
                }
            }),
        })
    });
    let tools = vec![filter, console.search(t!("Find by exact user name"), "q")];
    let add = button("plus", t!("New user"), move || add(console));
    screen(console, USERS, vec![add], vec![div("toolbar", tools), list])
}

fn table(list: List<User>) -> AnyView {
    let columns = vec![
        column(t!("User name"), "", |it: &User| {
            link(
                "whole strong",
                address(USERS).join(&it.id),
                vec![span("", it.id.to_string())],
            )
        }),
        column(t!("Name"), "", |it: &User| {
            let parts = [&it.first_name, &it.last_name].map(|it| it.as_deref().unwrap_or_default());
            span("", parts.join(" ").trim().into())
        }),
        column(t!("Email"), "minor", |it: &User| {
            span("", it.email.as_deref().unwrap_or_default().into())
        }),
        column(t!("Roles"), "", |it: &User| roles_view(&it.roles)),
        column(t!("Groups"), "", |it: &User| {
            listed(it.groups.iter().map(|it| &**it).collect())
        }),
    ];
    list.table(t!("Users"), columns, || {
        states::empty("search", t!("No user matches"), "", nothing())
    })
}

fn add(console: Console) {
    let content = |form: Form| {
        let mut inputs = vec![id_input(t!("User name"))];
        inputs.extend(new_password_inputs());
        let hint = t!("Leave the password empty for a service that only uses tokens.");
        vec![
            form.inputs("inputs", inputs),
            span("hint", hint.into()),
            roles_input(form, &[Role::User]),
        ]
    };
    console.prompt(t!("New user"), t!("Create"), content, move |form| {
        let id = typed_id(form)?;
        let password = match ["new", "again"].iter().all(|it| form.text(it).is_empty()) {
            true => None,
            false => Some(new_password(form)?),
        };
        let body = json!({ "id": id, "password": password, "roles": ticked_roles(form) });
        Some(Box::pin(async move {
            create(console, "identity/users", body).await?;
            address(USERS).join(id).go();
            Ok(())
        }))
    });
}
