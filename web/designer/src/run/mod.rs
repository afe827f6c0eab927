//! Run mode: the draft on the real engine, with the user as every person, service and clock.
//!
//! The panels hand [steps](tabane_sim::scenario::Step) to the [`driver`], which performs them in the
//! [`session`] and reads a [`snapshot`] after each. The panels show that.

pub mod case;
mod clock;
mod debugger;
mod driver;
mod facts;
mod faults;
mod form;
mod inbox;
mod instances;
mod lights;
mod mocks;
mod panel;
mod payload;
mod real;
mod replay;
mod session;
mod snapshot;
mod start;
pub mod story;
pub mod timeline;
mod tour;
pub mod words;
mod work;

use std::sync::Arc;

use leptos::prelude::*;
use tabane_runtime::{Id, Timestamp};

use crate::language::t;
use crate::parts::Purpose;
use crate::widgets::{add_style, banner, button, dynamic, effect, nothing};
use crate::{Mode, Panel, Studio, embedding, modes};
use debugger::Debugger;
use driver::Driver;
use inbox::Role;
pub use real::Real;
use replay::Replay;
use snapshot::Snapshot;
use start::Start;

const MODE: Mode = Mode {
    name: modes::RUN,
    editable: false,
    panels: [
        ("Instances", |_| instances::panel(expect_context())),
        ("Inspector", |_| panel::view(expect_context())),
        ("Timeline", |_| timeline::panel(expect_context())),
    ],
    banner: |_| expect_context::<Run>().banner(),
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
    /// The instance that was last brought from the console.
    real: RwSignal<Option<Arc<Real>>>,
    shows_real: RwSignal<bool>,
    /// Whose tasks the user does. With none, everyone's.
    role: RwSignal<Option<Role>>,
    /// The instance that the tour follows.
    tour: RwSignal<Option<Id>>,
    /// The time to which the clock is moving.
    destination: RwSignal<Option<Timestamp>>,
    /// What is wrong with the storage.
    trouble: RwSignal<Option<String>>,
    /// How many actions have been asked for, and how many are done.
    actions: StoredValue<(u32, u32)>,
    /// The user has acted, so the next snapshot may bring what is next into view.
    follows: StoredValue<bool>,
}

pub fn open(studio: Studio, purpose: Purpose) {
    let run = use_context().unwrap_or_else(|| Run::new(studio));
    run.leave_real();
    match purpose {
        Purpose::Draft => run.press(),
        Purpose::Address(rest) => {
            run.open();
            match rest.trim_start_matches('/').parse() {
                Ok(id) => run.select(id),
                Err(_) => run.offer_start(false),
            }
        }
        Purpose::Tour => run.begin_tour(),
        Purpose::Replay(name, content) => run.open_scenario(name, &content),
    }
}

pub fn open_real(studio: Studio, real: Arc<Real>, moment: Option<usize>) {
    studio.wanted_mode.set_value(MODE.name);
    (use_context().unwrap_or_else(|| Run::new(studio))).open_real(real, moment);
}

impl Run {
    fn new(studio: Studio) -> Self {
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
            real: RwSignal::default(),
            shows_real: RwSignal::default(),
            role: RwSignal::default(),
            tour: RwSignal::default(),
            destination: RwSignal::default(),
            trouble: RwSignal::default(),
            actions: StoredValue::default(),
            follows: StoredValue::default(),
        };
        provide_context(run);
        add_style(include_str!("../../../../www/styles/debugging.css"));
        add_style(timeline::STYLE);
        run.driver.write_value().is_in_memory = embedding::is_embedded();
        effect(move || run.write_address());
        run.listen_to_keys();
        run
    }

    /// The address names the selected instance too.
    fn write_address(self) {
        self.studio.mode.track();
        let is_stored = self.replay.read().is_none() && !self.shows_real.get();
        let stored = self.selected.get().filter(|_| is_stored);
        let rest = stored.map(|id| format!("/{id}")).unwrap_or_default();
        modes::write_address(modes::RUN_FRAGMENT, self.is_open().then_some(rest));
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
                self.offer_start(earlier.is_none() && self.replayable_real().is_none());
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
        // An action may have ended while this snapshot was being read.
        let is_latest = !self.driver.read_value().is_stale;
        if is_settled
            && is_latest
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
            studio.tell(t!("The instance is gone: runs were cleared, or its process keeps nothing of those that end.").into());
            self.offer_start(false);
        }
    }

    fn banner(self) -> AnyView {
        dynamic(move || {
            let Some(trouble) = self.trouble.get() else {
                return nothing();
            };
            if self.driver.read_value().is_in_memory {
                return banner(
                    t!(
                        "{0} Runs are kept in this tab's memory, and a reload loses them.",
                        trouble
                    ),
                    Vec::new(),
                );
            }
            let actions = vec![
                button("", t!("Clear runs"), move || self.offer_clearing()),
                button("", t!("Go on in memory"), move || self.go_on_in_memory()),
            ];
            banner(
                t!(
                    "{0} The last step was not stored. The draft is unchanged.",
                    trouble
                ),
                actions,
            )
        })
    }
}
