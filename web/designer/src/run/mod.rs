//! Run mode: the draft on the real engine, with the user as every person, service and clock.
//!
//! The panels hand [steps](tabane_sim::scenario::Step) to the [`driver`], which performs them in the
//! [`session`] and reads a [`snapshot`] after each. The panels show that.

mod case;
mod clock;
mod debugger;
mod driver;
mod facts;
mod form;
mod inbox;
mod instances;
mod lights;
mod mocks;
mod panel;
mod payload;
mod replay;
mod session;
mod snapshot;
mod start;
mod story;
mod timeline;
mod tour;
mod words;
mod work;

use std::sync::Arc;

use leptos::prelude::*;
use tabane_runtime::{Id, Timestamp};
use wasm_bindgen::JsValue;

use crate::widgets::{banner, button, choice, div, dynamic, icon, nothing, span};
use crate::{Mode, Panel, Studio};
use debugger::Debugger;
use driver::Driver;
use inbox::Role;
use replay::Replay;
use snapshot::Snapshot;
use start::Start;
use tour::Tour;

/// The address's fragment holds the mode and the selected instance, so each tab has its own across reloads.
const FRAGMENT: &str = "#run";

const MODE: Mode = Mode {
    name: "Run",
    editable: false,
    panels: [
        ("Instances", |_| instances::panel(expect_context())),
        ("Inspector", |_| panel::view(expect_context())),
        ("Timeline", |_| timeline::panel(expect_context())),
    ],
};

#[derive(Clone, Copy)]
pub struct Run {
    studio: Studio,
    driver: StoredValue<Driver, LocalStorage>,
    debugger: Debugger,
    /// The draft's text, which cannot change while Run is open.
    draft: StoredValue<Arc<str>>,
    /// With none, the start form is shown.
    selected: RwSignal<Option<Id>>,
    snapshot: RwSignal<Arc<Snapshot>>,
    /// Each has a number of its own, by which its form is kept.
    start: RwSignal<(u64, Arc<Start>)>,
    /// The instance that was selected before the draft was edited, and its name.
    before_edits: RwSignal<Option<(Id, String)>>,
    /// What is shown in place of the stored runs.
    replay: RwSignal<Option<Arc<Replay>>>,
    /// Whose tasks the user does. With none, everyone's.
    role: RwSignal<Option<Role>>,
    tour: RwSignal<Tour>,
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
            debugger: Debugger::restore(),
            draft: StoredValue::new(Arc::default()),
            selected: RwSignal::default(),
            snapshot: RwSignal::default(),
            start: RwSignal::default(),
            before_edits: RwSignal::default(),
            replay: RwSignal::default(),
            role: RwSignal::default(),
            tour: RwSignal::default(),
            destination: RwSignal::default(),
            trouble: RwSignal::default(),
            actions: StoredValue::default(),
            follows: StoredValue::default(),
        };
        provide_context(run);
        let fragment = window().location().hash().unwrap_or_default();
        if let Some(rest) = fragment.strip_prefix(FRAGMENT) {
            run.open();
            match rest.trim_start_matches('/').parse() {
                Ok(id) => run.select(id),
                Err(_) => run.offer_start(false),
            }
        }
        Effect::new(move || run.write_address());
        Effect::new(move || {
            studio.scenario.track();
            if let Some((name, content)) = studio.scenario.write_untracked().take() {
                leptos::task::spawn_local(async move { run.open_scenario(name, &content) });
            }
        });
        run.listen_to_keys();
        run
    }

    fn write_address(self) {
        self.studio.mode.track();
        let href = window().location().href().unwrap_or_default();
        let stored = self.selected.get().filter(|_| self.replay.read().is_none());
        let address = match (self.is_open(), stored, href.split_once(FRAGMENT)) {
            (true, Some(id), _) => format!("{FRAGMENT}/{id}"),
            (true, None, _) => FRAGMENT.into(),
            (false, _, Some((page, _))) => page.into(),
            (false, ..) => return,
        };
        let replace = |history: web_sys::History| {
            history.replace_state_with_url(&JsValue::NULL, "", Some(&address))
        };
        window().history().and_then(replace).ok();
    }

    fn is_open(self) -> bool {
        self.studio.mode.read_untracked().name == MODE.name
    }

    fn open(self) {
        if !self.is_open() {
            self.draft.set_value(self.studio.draft().to_draft().into());
            self.studio.notice.set(None);
            self.studio.mode.set(MODE);
        }
        if self.tour.get_untracked() == Tour::Offered {
            self.tour.set(Tour::Over);
        }
    }

    /// Goes back to what was left unfinished if the draft is the same, and otherwise runs the draft anew.
    fn press(self) {
        let (was_open, last_draft) = (self.is_open(), self.draft.get_value());
        self.open();
        let is_edited = last_draft != self.draft.get_value();
        let (snapshot, replay) = (self.snapshot.get_untracked(), self.replay.get_untracked());
        let draft = self.studio.draft();
        let case = snapshot.case.as_ref().filter(|_| !was_open);
        let edited = case.filter(|case| is_edited && *case.instance.process == *draft.root().id());
        match (case, replay) {
            (_, Some(replay)) if edited.is_some() && replay.is_checked() => {
                self.replay_again(replay)
            }
            (Some(case), replay)
                if !is_edited
                    && (replay.is_some() || case.is_draft && !case.instance.state.has_ended()) =>
            {
                self.select(case.instance.id)
            }
            _ if self.is_busy() => {}
            (_, replay) => {
                let earlier = edited
                    .filter(|_| replay.is_none())
                    .map(|case| case.instance.id);
                self.leave_replay();
                self.offer_start(earlier.is_none());
                self.before_edits
                    .set(earlier.map(|id| (id, snapshot.name(id))));
            }
        }
    }

    fn select(self, id: Id) {
        if self.selected.get_untracked() != Some(id) {
            self.debugger.let_go();
        }
        self.selected.set(Some(id));
        self.studio.open_panel.set(Some(Panel::Right));
        self.follows.set_value(true);
        self.wake();
    }

    fn show(self, snapshot: Snapshot) {
        let (studio, case) = (self.studio, snapshot.case.as_ref());
        let version = case.filter(|case| !case.is_draft);
        studio.show_version(version.map(|case| case.document.clone()));
        let mut overlay = case.map(|case| case.overlay.clone()).unwrap_or_default();
        overlay.breakpoints = self.debugger.marked(&studio.current());
        studio.overlay.set(Some(Arc::new(overlay)));
        let is_settled = self.destination.get_untracked().is_none() || self.debugger.is_paused();
        if is_settled
            && std::mem::take(&mut *self.follows.write_value())
            && let Some(case) = case
        {
            studio.select(
                case.past
                    .as_ref()
                    .map_or_else(|| work::next_activity(case).key, |past| past.key),
            );
            panel::keep_focus(self);
        }
        let has_vanished = case.is_none() && self.selected.get_untracked().is_some();
        self.snapshot.set(Arc::new(snapshot));
        if has_vanished {
            studio.tell("The instance is gone: runs were cleared, or its process keeps nothing of those that end.".into());
            self.offer_start(false);
        }
    }

    /// "Design", "Run" and "Capacity".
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
                    self.is_open(),
                    Arc::new(move || self.press()),
                ),
            ]
            .into_any()
        });
        div("modes", vec![modes, crate::capacity::mode_button(studio)])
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
