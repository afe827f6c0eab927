//! Users, groups, their roles and tokens, and tenants. Only a server has these.

mod groups;
mod tenants;
mod tokens;
mod user;
mod users;

use leptos::prelude::*;
use serde::de::IgnoredAny;
use tabane_model::definition::ValueType;
use tabane_runtime::{Error, ErrorCode, Role, Text};

use super::account::{ROLES, listed, role_name};
use super::backend::{Answer, Failure, Http};
use super::controls::{self, facts};
use super::{Address, Console, Section, states};
use crate::form::{Control, Form, Input, fold};
use crate::language::t;
use crate::widgets::{div, span};

pub const ADMINISTER: Section = Section {
    path: "admin",
    icon: "people",
    title: || t!("Admin"),
    roles: &[Role::Admin],
    view,
};

const USERS: &str = "users";
const GROUPS: &str = "groups";
const TENANTS: &str = "tenants";

fn view(console: Console) -> AnyView {
    console.routes(move |path| match *path {
        [] | [USERS] => users::view(console),
        [USERS, id] => user::view(console, id.into()),
        [GROUPS] => groups::view(console),
        [TENANTS] if has_tenants(console) => tenants::view(console),
        _ => states::not_found(),
    })
}

fn has_tenants(console: Console) -> bool {
    console.caller().tenant.is_empty()
}

fn address(screen: &str) -> Address {
    Address::new(ADMINISTER.path).join(screen)
}

/// One of the section's screens, below the links to the others.
fn screen(console: Console, path: &str, actions: Vec<AnyView>, content: Vec<AnyView>) -> AnyView {
    let mut all = vec![
        (t!("Users"), address(USERS)),
        (t!("Groups"), address(GROUPS)),
    ];
    all.extend(has_tenants(console).then(|| (t!("Tenants"), address(TENANTS))));
    controls::among(t!("Admin"), all, &address(path), "column", actions, content)
}

/// Unlike the engine's own commands, these routes never replace a user or a group.
async fn create(console: Console, route: &str, body: serde_json::Value) -> Answer {
    match console.http(Http::new("POST", route).json(body)).await {
        Err(failure) if failure.code() == Some(ErrorCode::Outdated) => {
            let message = t!("That exists already.");
            Err(Failure::Refused(Error::new(
                ErrorCode::InvalidForm,
                message,
            )))
        }
        answer => answer.map(|IgnoredAny| ()),
    }
}

fn text_input(name: &str, label: &str, value: Option<&Text>) -> Input {
    Input {
        text: value.map(Text::to_string).unwrap_or_default(),
        ..Input::text(name, label, Control::Plain)
    }
}

fn id_input(label: &str) -> Input {
    Input {
        required: true,
        ..text_input("id", label, None)
    }
}

/// Without the spaces around it. A blank input has none.
fn typed(form: Form, name: &str) -> Option<Text> {
    let text = untrack(|| form.text(name));
    Some(text.trim())
        .filter(|it| !it.is_empty())
        .map(Text::from)
}

/// What [`id_input`] has. Otherwise the form says that it is required.
fn typed_id(form: Form) -> Option<Text> {
    let id = typed(form, "id");
    (form.refusal).set(states::required(
        id.is_none().then(|| "id".into()).into_iter(),
    ));
    id
}

fn role_names(roles: &[Role]) -> Vec<&'static str> {
    let held = ROLES.into_iter().filter(|role| roles.contains(role));
    held.map(role_name).collect()
}

fn roles_view(roles: &[Role]) -> AnyView {
    listed(role_names(roles))
}

fn purpose(role: Role) -> &'static str {
    match role {
        Role::Admin => t!("Manages users and groups, and has every other role"),
        Role::Deployer => t!("Deploys processes and keeps drafts"),
        Role::Operator => t!("Sees and repairs all instances, tasks and jobs"),
        Role::Worker => t!("Does jobs, and sends messages and signals"),
        Role::User => t!("Starts requests and does tasks"),
    }
}

/// A checkbox for each role, which [`ticked_roles`] reads.
fn roles_input(form: Form, held: &[Role]) -> AnyView {
    let input = Input {
        control: Control::Several,
        options: ROLES.map(|role| role_name(role).into()).into(),
        text: serde_json::to_string(&role_names(held)).unwrap_or_default(),
        ..Input::new("roles", t!("Roles"), ValueType::List)
    };
    let purposes = ROLES.map(|role| (role_name(role).into(), span("", purpose(role).into())));
    let legend = fold(t!("What each role allows"), facts(purposes.into()));
    div("stack", vec![form.inputs("inputs", vec![input]), legend])
}

fn ticked_roles(form: Form) -> Vec<Role> {
    let names: Vec<String> =
        serde_json::from_str(&untrack(|| form.text("roles"))).unwrap_or_default();
    let is_ticked = |role: &Role| names.iter().any(|name| name == role_name(*role));
    ROLES.into_iter().filter(is_ticked).collect()
}
