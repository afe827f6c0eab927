//! The console: doing the work and running the system, on a server or on the page's own engine.
//!
//! It knows no rule: it shows what the engine answers, and hides what the user's roles would be refused.

mod account;
mod address;
mod admin;
pub mod backend;
mod controls;
mod inbox;
mod list;
mod live;
pub mod operate;
mod repository;
mod session;
mod shell;
mod states;
mod values;

use std::cell::Cell;
use std::sync::Arc;

use leptos::prelude::*;
use leptos::task::spawn_local;
use tabane_runtime::{Caller, Role};

use crate::dialog::Dialog;
use crate::form::Form;
use crate::language::t;
use crate::widgets::{add_style, button, find, focus_soon, prose};
use address::Address;
use backend::{Answer, Backend, Later, is_on_server};
use live::Live;
use session::Session;

/// An entry of the navigation, with all the addresses that start with its path.
struct Section {
    path: &'static str,
    icon: &'static str,
    title: fn() -> &'static str,
    /// Any one of these will do.
    roles: &'static [Role],
    view: fn(Console) -> AnyView,
}

/// The first that a user may see is where they start.
const SECTIONS: &[Section] = &[
    inbox::TASKS,
    inbox::START,
    inbox::SUBMITTED,
    operate::OPERATE,
    repository::DEPLOY,
    admin::ADMINISTER,
];

const STYLES: &[&str] = &[
    include_str!("../../../../www/styles/console.css"),
    include_str!("../../../../www/styles/console-content.css"),
    include_str!("../../../../www/styles/inbox.css"),
    crate::run::timeline::STYLE,
    include_str!("../../../../www/styles/operate.css"),
];

#[derive(Clone, PartialEq)]
struct Notice {
    text: String,
    /// It stays until it is dismissed.
    is_failure: bool,
}

#[derive(Clone, Copy)]
pub struct Console {
    /// It stays as it was while the designer is shown.
    address: RwSignal<Address>,
    is_shown: RwSignal<bool>,
    backend: StoredValue<Backend, LocalStorage>,
    session: Session,
    labels: StoredValue<values::KnownLabels>,
    changes: Trigger,
    minutes: Trigger,
    /// A command is under way.
    is_busy: RwSignal<bool>,
    notice: RwSignal<Option<Notice>>,
    dialog: RwSignal<Option<Dialog>>,
    /// What is made under it lasts as long as the page.
    owner: StoredValue<Owner>,
}

/// From here on the console follows the address, and shows itself whenever that is one of its own.
pub fn open() {
    thread_local! {
        static IS_OPEN: Cell<bool> = const { Cell::new(false) };
    }
    if IS_OPEN.replace(true) {
        return;
    }
    STYLES.iter().for_each(|sheet| add_style(sheet));
    crate::app::mount_view(Box::new(|| {
        let console = Console {
            address: RwSignal::default(),
            is_shown: RwSignal::default(),
            backend: StoredValue::new_local(Backend::default()),
            session: Session::default(),
            labels: StoredValue::default(),
            changes: Trigger::new(),
            minutes: Trigger::new(),
            is_busy: RwSignal::default(),
            notice: RwSignal::default(),
            dialog: RwSignal::default(),
            owner: StoredValue::new(Owner::current().unwrap_or_default()),
        };
        provide_context(console);
        shell::view(console)
    }));
}

impl Console {
    /// Screens are made anew when the user or their roles change, so this need not be tracked.
    fn caller(self) -> Caller {
        let nobody = || Caller {
            roles: Arc::default(),
            ..Caller::default()
        };
        self.session.caller.get_untracked().unwrap_or_else(nobody)
    }

    fn has_any(self, roles: &[Role]) -> bool {
        let caller = self.caller();
        roles.iter().any(|&role| caller.has(role))
    }

    /// Says for a moment what has been done.
    fn tell(self, text: impl Into<String>) {
        self.notice.set(Some(Notice {
            text: text.into(),
            is_failure: false,
        }));
    }

    /// Carries out commands, unless others are under way, and then refreshes what is shown. A failure becomes a notice.
    fn act(self, action: impl Future<Output = Answer> + 'static) {
        self.erased_act(None, Box::pin(action));
    }

    /// Like [`Self::act`], but a form shows the failure.
    fn submit(self, form: Form, action: impl Future<Output = Answer> + 'static) {
        self.erased_act(Some(form), Box::pin(action));
    }

    fn erased_act(self, form: Option<Form>, action: Later<Answer>) {
        if self.is_busy.get_untracked() {
            return;
        }
        self.is_busy.set(true);
        self.notice.set(None);
        spawn_local(async move {
            let failure = action.await.err();
            match form.filter(|form| !form.refusal.is_disposed()) {
                Some(form) => {
                    form.refusal.set(failure.as_ref().map(states::refusal));
                    failure.inspect(|_| focus_on_problem());
                }
                None if failure.is_some() => self.notice.set(failure.map(|failure| Notice {
                    text: states::explain(&failure),
                    is_failure: true,
                })),
                None => {}
            }
            self.is_busy.set(false);
            self.refresh();
        });
    }

    /// It closes when the address changes, or with [`Self::close_dialog`].
    fn open_dialog(self, title: &str, content: impl Fn() -> AnyView + Send + Sync + 'static) {
        (self.dialog).set(Some(Dialog::new(title.into(), "small", content)));
    }

    fn close_dialog(self) {
        self.dialog.set(None);
    }

    fn cancel_button(self) -> AnyView {
        button("", t!("Cancel"), move || self.close_dialog())
    }

    /// Asks before doing what cannot be undone.
    fn confirm<F: Future<Output = Answer> + 'static>(
        self,
        question: &str,
        consequence: String,
        label: &'static str,
        action: impl Fn() -> F + Send + Sync + 'static,
    ) {
        let content = move |_| vec![prose(&consequence)];
        self.prompt(question, label, content, move |_| Some(Box::pin(action())));
    }

    /// A form in a dialog, which closes once the action has succeeded. What refuses the form itself gives no action.
    fn prompt(
        self,
        title: &str,
        label: &'static str,
        content: impl Fn(Form) -> Vec<AnyView> + Send + Sync + 'static,
        action: impl Fn(Form) -> Option<Later<Answer>> + Send + Sync + 'static,
    ) {
        let action = Arc::new(action);
        self.open_dialog(title, move || {
            let (form, action) = (Form::default(), action.clone());
            let submit = move || {
                if let Some(done) = untrack(|| action(form)) {
                    self.submit(
                        form,
                        async move { done.await.map(|()| self.close_dialog()) },
                    );
                }
            };
            form.view(
                content(form),
                label,
                vec![self.cancel_button()],
                Arc::new(submit),
            )
        });
    }
}

/// On a phone, the field that was refused may be out of view.
fn focus_on_problem() {
    let scope = find(".console dialog[open]").map_or(".console", |_| ".console dialog");
    focus_soon(&[format!(
        "{scope} :is([aria-invalid=true]:not(div), [aria-invalid=true] input)"
    )]);
}
