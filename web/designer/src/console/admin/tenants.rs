//! The other tenants. Roles reach no further than their own, so nothing that a tenant holds is shown.

use leptos::prelude::*;
use serde_json::json;
use tabane_runtime::tenants::Tenant;

use super::{TENANTS, id_input, screen, typed_id};
use crate::console::account::{new_password, new_password_inputs};
use crate::console::backend::Http;
use crate::console::controls::moment;
use crate::console::list::column;
use crate::console::{Console, states};
use crate::form::Form;
use crate::language::t;
use crate::widgets::{button, nothing, prose, span};

pub fn view(console: Console) -> AnyView {
    let columns = vec![
        column(t!("Id"), "", |it: &Tenant| {
            span("strong", it.id.to_string())
        }),
        column(t!("Created"), "", |it: &Tenant| {
            moment(it.created_at, |when| when)
        }),
    ];
    let text = t!(
        "Each has its own users, processes and instances, which only its own administrators see."
    );
    let empty = move || states::empty("pool", t!("There are no other tenants"), text, nothing());
    let list = console.listed(move || console.http(Http::new("GET", "identity/tenants")));
    let add = button("plus", t!("New tenant"), move || add(console));
    let table = list.table(t!("Tenants"), columns, empty);
    screen(console, TENANTS, vec![add], vec![table])
}

fn add(console: Console) {
    let content = |form: Form| {
        let mut inputs = vec![id_input(t!("Id"))];
        inputs.extend(new_password_inputs());
        vec![
            prose(t!("The password is that of its first user, `admin`.")),
            form.inputs("inputs", inputs),
        ]
    };
    console.prompt(t!("New tenant"), t!("Create"), content, move |form| {
        let id = typed_id(form)?;
        let body = json!({ "id": id, "adminPassword": new_password(form)? });
        Some(Box::pin(async move {
            let () = console
                .http(Http::new("POST", "identity/tenants").json(body))
                .await?;
            console.tell(t!(
                "Created. Its administrator signs in as `{0}/admin`.",
                id
            ));
            Ok(())
        }))
    });
}
