//! The user's own page: who they are, their language and theme, and their password.

use std::sync::Arc;

use leptos::prelude::*;
use serde_json::json;
use tabane_runtime::Role;

use super::Console;
use super::address::encode;
use super::backend::{Http, is_on_server};
use super::controls::{block, captioned, facts, screen, select};
use super::session::{sign_in_name, wrong_password};
use crate::bar;
use crate::form::{Control, Form, Input};
use crate::language::{self, LANGUAGES, t};
use crate::widgets::{button, div, prose, span};

pub const PATH: &str = "account";
const SHORTEST_PASSWORD: usize = 8;
pub const ROLES: [Role; 5] = [
    Role::Admin,
    Role::Deployer,
    Role::Operator,
    Role::Worker,
    Role::User,
];

pub fn role_name(role: Role) -> &'static str {
    match role {
        Role::Admin => t!("Administrator"),
        Role::Deployer => t!("Deployer"),
        Role::Operator => t!("Operator"),
        Role::Worker => t!("Worker"),
        Role::User => t!("User"),
    }
}

fn owned(options: &[(&str, &str)]) -> Vec<(String, String)> {
    (options
        .iter()
        .map(|&(value, words)| (value.into(), words.into())))
    .collect()
}

pub fn listed(names: Vec<&str>) -> AnyView {
    match names.is_empty() {
        true => span("hint", t!("None").into()),
        false => span("", names.join(", ")),
    }
}

/// The inputs of [`new_password`].
pub fn new_password_inputs() -> Vec<Input> {
    let input = |name, label| Input::text(name, label, Control::Password("new-password"));
    vec![
        input("new", t!("New password")),
        input("again", t!("New password again")),
    ]
}

/// The password that has been typed twice. Otherwise the form says what is wrong.
pub fn new_password(form: Form) -> Option<String> {
    let [new, again] = ["new", "again"].map(|it| untrack(|| form.text(it)));
    let reason = if new.chars().count() < SHORTEST_PASSWORD {
        t!(
            "The new password needs at least {0} characters.",
            SHORTEST_PASSWORD
        )
    } else if new != again {
        t!("The new passwords differ.").into()
    } else {
        return Some(new);
    };
    form.refuse(Some(&reason));
    None
}

pub fn language() -> AnyView {
    let options = owned(&[&[("", t!("The browser's language"))], &LANGUAGES[..]].concat());
    let current = language::chosen().unwrap_or_default();
    select(t!("Language"), options, current.into(), |it| {
        language::choose(&it)
    })
}

fn preferences() -> AnyView {
    let theme = select(
        t!("Theme"),
        owned(&bar::themes()),
        bar::theme().into(),
        |it| bar::set_theme(&it),
    );
    let fields = [
        captioned(t!("Language"), language()),
        captioned(t!("Theme"), theme),
    ];
    block(t!("Preferences"), vec![div("inputs", fields.into())])
}

pub fn view(console: Console) -> AnyView {
    let caller = console.caller();
    if !is_on_server() {
        let text = t!(
            "This page has no server. Its engine runs in your browser and keeps everything there, and you have every role."
        );
        let about = block(t!("In this browser"), vec![prose(text)]);
        return screen(
            t!("Account"),
            Vec::new(),
            vec![div("slim", vec![about, preferences()])],
        );
    }
    let roles = ROLES.into_iter().filter(|role| caller.roles.contains(role));
    let profile = facts(vec![
        (t!("User name").into(), span("", sign_in_name(&caller))),
        (
            t!("Groups").into(),
            listed(caller.groups.iter().map(|it| &**it).collect()),
        ),
        (t!("Roles").into(), listed(roles.map(role_name).collect())),
    ]);
    let buttons = vec![
        button("", t!("Change password"), move || {
            console.open_dialog(t!("Change password"), move || password_form(console))
        }),
        button("", t!("Sign out"), move || console.sign_out()),
    ];
    let profile = block(t!("Profile"), vec![profile, div("buttons", buttons)]);
    screen(
        t!("Account"),
        Vec::new(),
        vec![div("slim", vec![profile, preferences()])],
    )
}

fn password_form(console: Console) -> AnyView {
    let form = Form::default();
    let current = Control::Password("current-password");
    let mut inputs = vec![Input::text("current", t!("Current password"), current)];
    inputs.extend(new_password_inputs());
    let submit = move || {
        let current = untrack(|| form.text("current"));
        let Some(new) = new_password(form) else {
            return;
        };
        let caller = console.caller();
        let (name, user) = (sign_in_name(&caller), caller.user.unwrap_or_default());
        console.submit(form, async move {
            let path = format!("identity/users/{}/password", encode(&user));
            let request = Http::new("PUT", path).json(json!({ "password": new }));
            let changed = console.http(request.with_password(&name, &current)).await;
            let () =
                changed.map_err(|it| wrong_password(it, t!("The current password is wrong.")))?;
            console.close_dialog();
            console.tell(t!(
                "Your password is changed, and your other browsers are signed out."
            ));
            console.sign_in(&name, &new).await
        });
    };
    let (content, others) = (
        vec![form.inputs("inputs", inputs)],
        vec![console.cancel_button()],
    );
    form.view(content, t!("Change password"), others, Arc::new(submit))
}
