//! Run mode: the draft on the real engine, with the user as every person, service and clock.
//!
//! [`driver`] sends commands to the [`session`] and reads a [`snapshot`] after each. The panels show that.

mod batch;
mod driver;
mod form;
mod instances;
mod lights;
mod panel;
mod payload;
mod progress;
mod session;
mod snapshot;
mod start;
mod story;
mod words;
mod work;

use std::sync::Arc;

use leptos::prelude::*;
use tabane_runtime::{Id, Timestamp};
use wasm_bindgen::JsValue;

use crate::widgets::{banner, button, choice, div, dynamic, icon, nothing, span};
use crate::{Mode, Panel, Studio};
use driver::Driver;
use snapshot::Snapshot;
use start::Start;

/// The address's fragment holds the mode and the selected instance, so each tab has its own across reloads.
const FRAGMENT: &str = "#run";

const MODE: Mode = Mode {
    editable: false,
    panels: [
        ("Instances", |_| instances::panel(expect_context())),
        ("Inspector", |_| panel::view(expect_context())),
        ("History", |_| panel::history(expect_context())),
    ],
};

#[derive(Clone, Copy)]
pub struct Run {
    studio: Studio,
    driver: StoredValue<Driver, LocalStorage>,
    /// The draft's text, which cannot change while Run is open.
    draft: StoredValue<Arc<str>>,
    /// With none, the start form is shown.
    selected: RwSignal<Option<Id>>,
    snapshot: RwSignal<Arc<Snapshot>>,
    /// Each has a number of its own, by which its form is kept.
    start: RwSignal<(u64, Arc<Start>)>,
    /// The time to which the clock is moving.
    destination: RwSignal<Option<Timestamp>>,
    /// What is wrong with the storage.
    trouble: RwSignal<Option<String>>,
    /// How many actions have been asked for, and how many are done.
    actions: StoredValue<(u32, u32)>,
    /// The user has acted, so the next snapshot may bring what is next into view.
    follows: StoredValue<bool>,
}

impl Run {
    pub fn new(studio: Studio) -> Self {
        let run = Self {
            studio,
            driver: StoredValue::new_local(Driver::default()),
            draft: StoredValue::new(Arc::default()),
            selected: RwSignal::default(),
            snapshot: RwSignal::default(),
            start: RwSignal::default(),
            destination: RwSignal::default(),
            trouble: RwSignal::default(),
            actions: StoredValue::default(),
            follows: StoredValue::default(),
        };
        provide_context(run);
        if let Some(rest) = window()
            .location()
            .hash()
            .unwrap_or_default()
            .strip_prefix(FRAGMENT)
        {
            run.open();
            match rest.trim_start_matches('/').parse() {
                Ok(id) => run.select(id),
                Err(_) => run.offer_start(false),
            }
        }
        Effect::new(move || {
            let address = match (studio.mode.read().editable, run.selected.get()) {
                (true, _) => window()
                    .location()
                    .href()
                    .unwrap_or_default()
                    .split('#')
                    .take(1)
                    .collect(),
                (false, None) => FRAGMENT.into(),
                (false, Some(id)) => format!("{FRAGMENT}/{id}"),
            };
            window()
                .history()
                .and_then(|history| {
                    history.replace_state_with_url(&JsValue::NULL, "", Some(&address))
                })
                .ok();
        });
        run
    }

    fn is_open(self) -> bool {
        !self.studio.is_editable()
    }

    fn open(self) {
        self.draft.set_value(self.studio.draft().to_draft().into());
        self.studio.notice.set(None);
        self.studio.mode.set(MODE);
    }

    /// Goes back to an instance of this draft that was left unfinished, or else starts one.
    fn press(self) {
        let (was_open, last_draft) = (self.is_open(), self.draft.get_value());
        if !was_open {
            self.open();
        }
        let snapshot = self.snapshot.get_untracked();
        let case = snapshot
            .case
            .as_ref()
            .filter(|case| case.is_draft && !case.instance.state.has_ended());
        match case.filter(|_| !was_open && last_draft == self.draft.get_value()) {
            Some(case) => self.select(case.instance.id),
            None if self.is_busy() => {}
            None => self.offer_start(true),
        }
    }

    fn select(self, id: Id) {
        self.selected.set(Some(id));
        self.studio.open_panel.set(Some(Panel::Right));
        self.follows.set_value(true);
        self.wake();
    }

    fn show(self, snapshot: Snapshot) {
        let (studio, case) = (self.studio, snapshot.case.as_ref());
        studio.show_version(
            case.filter(|case| !case.is_draft)
                .map(|case| case.document.clone()),
        );
        studio.overlay.set(snapshot.overlay.clone());
        let is_settled = self.destination.get_untracked().is_none();
        if is_settled
            && std::mem::take(&mut *self.follows.write_value())
            && let Some(case) = case
        {
            studio.select(work::next_activity(case).key);
            panel::keep_focus();
        }
        let has_vanished = case.is_none() && self.selected.get_untracked().is_some();
        self.snapshot.set(Arc::new(snapshot));
        if has_vanished {
            studio.tell("The instance is gone: runs were cleared, or its process keeps nothing of those that end.".into());
            self.offer_start(false);
        }
    }

    /// "Design" and "Run".
    pub fn switch(self) -> AnyView {
        let studio = self.studio;
        let modes = dynamic(move || {
            let is_designing = studio.mode.read().editable;
            let mode = |icon_name, label: &str, is_current, action| {
                choice(
                    "button",
                    label.into(),
                    is_current,
                    vec![icon(icon_name), span("", label.into())],
                    action,
                )
            };
            vec![
                mode(
                    "rename",
                    "Design",
                    is_designing,
                    Arc::new(move || studio.design()),
                ),
                mode(
                    "running",
                    "Run",
                    !is_designing,
                    Arc::new(move || self.press()),
                ),
            ]
            .into_any()
        });
        div("modes", vec![modes])
    }

    pub fn invitation(self) -> AnyView {
        nothing()
    }

    pub fn banner(self) -> AnyView {
        dynamic(move || {
            let Some(trouble) = self
                .trouble
                .get()
                .filter(|_| !self.studio.mode.read().editable)
            else {
                return nothing();
            };
            if self.driver.read_value().is_in_memory {
                return banner(
                    format!(
                        "{trouble} Runs are kept in this tab's memory, and a reload loses them."
                    ),
                    Vec::new(),
                );
            }
            let actions = vec![
                button("", "Clear runs", move || self.offer_clearing()),
                button("", "Go on in memory", move || self.go_on_in_memory()),
            ];
            banner(
                format!("{trouble} The last step was not stored. The draft is unchanged."),
                actions,
            )
        })
    }
}
