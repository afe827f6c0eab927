//! Who the user is, whether the server can be reached, and signing in and out.

use std::sync::Arc;

use leptos::prelude::*;
use tabane_runtime::{Caller, Error, ErrorCode};

use super::backend::{Answer, Failure, Http};
use super::{Address, Console, account, controls};
use crate::form::{Control, Form, Input};
use crate::language::t;
use crate::widgets::{div, effect, focus_soon, icon, nothing, span};

#[derive(Clone, Copy, Default)]
pub struct Session {
    /// They stay when their session ends by itself, and so does what they have typed.
    pub caller: RwSignal<Option<Caller>>,
    /// Why the last question about them had no answer.
    pub trouble: RwSignal<Option<Failure>>,
    doubts: Trigger,
    is_checking: StoredValue<bool>,
}

/// The name that a user signs in with.
pub fn sign_in_name(caller: &Caller) -> String {
    let user = caller.user.as_deref().unwrap_or_default();
    match &*caller.tenant {
        "" => user.into(),
        tenant => format!("{tenant}/{user}"),
    }
}

/// For a request that went with a password.
pub fn wrong_password(failure: Failure, words: &str) -> Failure {
    match failure {
        Failure::SignedOut => Failure::Refused(Error::new(ErrorCode::InvalidForm, words)),
        other => other,
    }
}

impl Console {
    /// Keeps asking who the user is, which also notices new roles, another tab's sign-in and a lost connection.
    pub(super) fn watch_session(self) {
        let session = self.session;
        let latest = self.live(move || {
            session.doubts.track();
            async move {
                session.is_checking.set_value(true);
                let answer = self.who_is_calling().await;
                session.is_checking.set_value(false);
                Ok(answer)
            }
        });
        effect(move || {
            let Some(answer) = latest.get() else { return };
            let was_in_trouble = session.trouble.read_untracked().is_some();
            session.trouble.set(answer.as_ref().clone().err());
            if let Ok(caller) = &*answer {
                session.caller.set(Some(caller.clone()));
                if was_in_trouble {
                    self.refresh();
                }
            }
        });
    }

    pub(super) fn doubt_session(self) {
        let session = self.session;
        if !session.is_checking.get_value() && session.trouble.read_untracked().is_none() {
            session.doubts.notify();
        }
    }

    pub(super) fn is_signed_out(self) -> bool {
        *self.session.trouble.read() == Some(Failure::SignedOut)
    }

    /// Whether anyone is looking at what would be asked for.
    pub(super) fn is_watched(self) -> bool {
        untrack(|| self.is_shown.get() && !self.is_signed_out()) && !document().hidden()
    }

    pub(super) async fn sign_in(self, name: &str, password: &str) -> Answer {
        let request = Http::new("POST", "identity/session").with_password(name, password);
        self.http::<Caller>(request).await.map(drop)
    }

    pub(super) fn sign_out(self) {
        self.act(async move {
            match self.http(Http::new("DELETE", "identity/session")).await {
                Ok(()) | Err(Failure::SignedOut) => {}
                Err(failure) => return Err(failure),
            }
            // Nothing of this user stays in the page.
            Address::default().replace();
            window().location().reload().ok();
            Ok(())
        });
    }
}

pub fn sign_in_view(console: Console) -> AnyView {
    let (form, earlier) = (Form::default(), console.session.caller.get_untracked());
    let mut name = Input::text("name", t!("User name"), Control::UserName);
    name.text = earlier.as_ref().map(sign_in_name).unwrap_or_default();
    let control = Control::Password("current-password");
    let inputs = vec![name, Input::text("password", t!("Password"), control)];
    let submit = move || {
        let (name, password) = untrack(|| (form.text("name"), form.text("password")));
        console.submit(form, async move {
            let answer = console.sign_in(name.trim(), &password).await;
            answer.map_err(|it| wrong_password(it, t!("The user name or the password is wrong.")))
        });
    };
    let reason = match earlier {
        Some(_) => span("hint", t!("Your session has ended. Sign in again.").into()),
        None => nothing(),
    };
    focus_soon(&[
        ".entrance input:placeholder-shown".into(),
        ".entrance input".into(),
    ]);
    let content = vec![
        div("brand", vec![icon("tabane"), span("", "Tabane".into())]),
        controls::title(t!("Sign in")),
        reason,
        form.view(
            vec![form.inputs("inputs", inputs)],
            t!("Sign in"),
            Vec::new(),
            Arc::new(submit),
        ),
        span(
            "hint",
            t!("If you belong to a tenant, write it first: acme/ann").into(),
        ),
    ];
    let parts = vec![div("block", content), account::language()];
    view! { <main class="entrance">{parts}</main> }.into_any()
}
