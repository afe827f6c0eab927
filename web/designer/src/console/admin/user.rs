//! One user: their profile and roles, groups, password and tokens.

use std::sync::Arc;

use leptos::prelude::*;
use serde_json::json;
use tabane_runtime::Text;
use tabane_runtime::people::{
    DeleteUser, GetUser, Group, GroupQuery, SaveUser, SetMembership, User,
};

use super::{USERS, address, role_names, roles_input, text_input, ticked_roles, tokens, typed};
use crate::console::account::{new_password, new_password_inputs};
use crate::console::address::encode;
use crate::console::backend::Http;
use crate::console::controls::{self, block, select};
use crate::console::{Console, Live};
use crate::form::Form;
use crate::language::t;
use crate::widgets::{button, div, dynamic, element, icon_button, prose, span};

pub fn view(console: Console, id: Text) -> AnyView {
    let live = console.live(move || console.get(GetUser { user: id.clone() }));
    let content = live.view_once(move |user| {
        let (id, to_reset, to_delete) = (&user.id, user.id.clone(), user.id.clone());
        // Administrators change their own password under Account, and cannot delete themselves.
        let is_own = console.caller().user.as_ref() == Some(id);
        let buttons = match is_own {
            true => Vec::new(),
            false => vec![
                button("", t!("Set password"), move || {
                    set_password(console, to_reset.clone())
                }),
                button("delete", t!("Delete"), move || {
                    delete(console, to_delete.clone())
                }),
            ],
        };
        let right = vec![groups(console, id.clone(), live), tokens::view(console, id)];
        vec![
            div(
                "masthead",
                vec![controls::title(id), div("buttons", buttons)],
            ),
            div("duo", vec![profile(console, &user), div("pile", right)]),
        ]
        .into_any()
    });
    controls::subpage(t!("Users"), address(USERS), content)
}

fn profile(console: Console, user: &User) -> AnyView {
    let (form, id) = (Form::default(), user.id.clone());
    let inputs = vec![
        text_input("first", t!("First name"), user.first_name.as_ref()),
        text_input("last", t!("Last name"), user.last_name.as_ref()),
        text_input("email", t!("Email"), user.email.as_ref()),
    ];
    let submit = move || {
        let command = SaveUser {
            id: id.clone(),
            first_name: typed(form, "first"),
            last_name: typed(form, "last"),
            email: typed(form, "email"),
            roles: Some(ticked_roles(form)),
        };
        console.submit(form, async move {
            console
                .execute(command)
                .await
                .map(|_| console.tell(t!("Saved")))
        });
    };
    let content = vec![
        form.inputs("inputs", inputs),
        roles_input(form, &user.roles),
    ];
    block(
        t!("Profile"),
        vec![form.view(content, t!("Save"), Vec::new(), Arc::new(submit))],
    )
}

fn groups(console: Console, id: Text, live: Live<User>) -> AnyView {
    let all = console.once(move || console.all(GroupQuery::default()));
    let id = StoredValue::new(id);
    let set = move |group: Text, member: bool| {
        let command = SetMembership {
            user: id.get_value(),
            group,
            member,
        };
        console.act(async move { console.execute(command).await.map(drop) });
    };
    let joined = Memo::new(move |_| live.get().map(|it| it.groups.clone()).unwrap_or_default());
    let content = dynamic(move || {
        let (all, joined) = (all.get().unwrap_or_default(), joined.get());
        let row = |id: &Text| {
            let roles = all
                .iter()
                .find(|it| it.id == *id)
                .map(|it| role_names(&it.roles));
            let roles = roles.into_iter().flatten().map(|it| span("", it.into()));
            let words = div(
                "stack",
                vec![
                    span("strong", id.to_string()),
                    div("phrases", roles.collect()),
                ],
            );
            let group = id.clone();
            let leave = icon_button("close", t!("Remove from {0}", id), move || {
                set(group.clone(), false)
            });
            element("li", "", None, vec![words, leave])
        };
        let list = match joined.is_empty() {
            true => span("hint", t!("None").into()),
            false => element("ul", "roster", None, joined.iter().map(row).collect()),
        };
        let others: Vec<&Group> = all.iter().filter(|it| !joined.contains(&it.id)).collect();
        let Some(first) = others.first() else {
            return list;
        };
        let chosen = RwSignal::new(first.id.to_string());
        let options = others
            .iter()
            .map(|it| (it.id.to_string(), it.id.to_string()));
        let adding = vec![
            select(t!("Group"), options.collect(), chosen.into(), move |it| {
                chosen.set(it)
            }),
            button("plus", t!("Add to group"), move || {
                set(chosen.get_untracked().into(), true)
            }),
        ];
        vec![list, div("toolbar", adding)].into_any()
    });
    block(t!("Groups"), vec![content])
}

fn set_password(console: Console, user: Text) {
    let content = |form: Form| {
        vec![
            prose(t!("This signs the user out of every browser.")),
            form.inputs("inputs", new_password_inputs()),
        ]
    };
    console.prompt(
        t!("Set password"),
        t!("Set password"),
        content,
        move |form| {
            let path = format!("identity/users/{}/password", encode(&user));
            let request = Http::new("PUT", path).json(json!({ "password": new_password(form)? }));
            Some(Box::pin(async move {
                console
                    .http(request)
                    .await
                    .map(|()| console.tell(t!("Saved")))
            }))
        },
    );
}

fn delete(console: Console, user: Text) {
    let consequence =
        t!("Their password, tokens and sessions end at once. Tasks and history keep their name.");
    console.confirm(
        &t!("Delete the user {0}?", user),
        consequence.into(),
        t!("Delete"),
        move || {
            let command = DeleteUser { user: user.clone() };
            async move { console.execute(command).await.map(|()| address(USERS).go()) }
        },
    );
}
