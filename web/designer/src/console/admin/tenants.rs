//! Creating a tenant. Roles reach no further than their own, so nothing of another tenant is shown.

use leptos::prelude::*;
use serde_json::json;

use super::{TENANTS, id_input, screen, typed_id};
use crate::console::account::{new_password, new_password_inputs};
use crate::console::backend::Http;
use crate::console::{Console, states};
use crate::form::Form;
use crate::language::t;
use crate::widgets::{button, prose};

pub fn view(console: Console) -> AnyView {
    let text = t!(
        "Each has its own users, processes and instances, which only its own administrators see. So tenants are not listed here."
    );
    let add = button("plus", t!("New tenant"), move || add(console));
    let about = states::empty("pool", t!("Tenants are kept apart"), text, add);
    screen(console, TENANTS, Vec::new(), vec![about])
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
