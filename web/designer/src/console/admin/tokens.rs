//! A user's API tokens. A secret is shown once, and kept nowhere in the page.

use std::sync::Arc;

use leptos::prelude::*;
use serde::Deserialize;
use serde_json::json;
use tabane_model::definition::ValueType;
use tabane_runtime::{Text, Timestamp};

use super::{id_input, typed_id};
use crate::console::Console;
use crate::console::address::encode;
use crate::console::backend::Http;
use crate::console::controls::{block, captioned, moment};
use crate::form::{Control, Form, Input};
use crate::language::{intl, t};
use crate::widgets::{button, div, element, prose, span};

#[derive(Clone, Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
struct Token {
    id: String,
    name: String,
    created_at: Timestamp,
    expires_at: Option<Timestamp>,
    token: Option<String>,
}

pub fn view(console: Console, user: &Text) -> AnyView {
    let path = StoredValue::new(format!("identity/users/{}/tokens", encode(user)));
    let tokens =
        console.live(move || console.http::<Vec<Token>>(Http::new("GET", path.get_value())));
    let list = tokens.view(move |tokens| match tokens.is_empty() {
        true => span("hint", t!("None").into()),
        false => {
            let rows = tokens.iter().map(|it| row(console, &path.read_value(), it));
            element("ul", "roster", None, rows.collect())
        }
    });
    let add = button("plus", t!("New token"), move || {
        add(console, path.get_value())
    });
    block(t!("API tokens"), vec![list, div("buttons", vec![add])])
}

fn row(console: Console, path: &str, token: &Token) -> AnyView {
    let end = match token.expires_at {
        Some(at) if at <= intl::now() => moment(at, |when| t!("Expired {0}", when)),
        Some(at) => moment(at, |when| t!("Expires {0}", when)),
        None => span("", t!("Never expires").into()),
    };
    let about = vec![
        moment(token.created_at, |when| t!("Created {0}", when)),
        end,
    ];
    let words = div(
        "stack",
        vec![span("strong", token.name.clone()), div("phrases", about)],
    );
    let (question, path) = (
        t!("Revoke the token {0}?", token.name),
        format!("{path}/{}", token.id),
    );
    let revoke = move || {
        let (consequence, path) = (
            t!("Whatever uses it is refused from then on."),
            path.clone(),
        );
        let action = move || console.http(Http::new("DELETE", path.clone()));
        console.confirm(&question, consequence.into(), t!("Revoke"), action)
    };
    element(
        "li",
        "",
        None,
        vec![words, button("", t!("Revoke"), revoke)],
    )
}

fn add(console: Console, path: String) {
    console.open_dialog(t!("New token"), move || {
        let (form, path) = (Form::default(), path.clone());
        let end = Input {
            control: Control::Time,
            ..Input::new("end", t!("Expires, if ever"), ValueType::Date)
        };
        let submit = move || {
            let Some((name, typed)) = typed_id(form).zip(form.value()) else {
                return;
            };
            let body =
                json!({ "name": name, "expiresAt": typed.get("end").map(|it| it.to_text()) });
            let request = Http::new("POST", path.clone()).json(body);
            console.submit(form, async move {
                let made: Token = console.http(request).await?;
                reveal(console, made.token.unwrap_or_default());
                Ok(())
            });
        };
        let content = vec![
            prose(t!("A token acts as this user, with all their roles.")),
            form.inputs("inputs", vec![id_input(t!("Name")), end]),
        ];
        form.view(
            content,
            t!("Create"),
            vec![console.cancel_button()],
            Arc::new(submit),
        )
    });
}

fn reveal(console: Console, secret: String) {
    console.open_dialog(t!("Your new token"), move || {
        let field = view! { <input class="code" readonly value=secret.clone() /> };
        let content = vec![
            prose(t!("Copy it now. It cannot be shown again.")),
            captioned(t!("Token"), field.into_any()),
        ];
        Form::default().view(
            content,
            t!("I have copied it"),
            Vec::new(),
            Arc::new(move || console.close_dialog()),
        )
    });
}
