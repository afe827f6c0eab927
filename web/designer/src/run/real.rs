//! An instance from the console, in the debugger. This is a copy of its history, with no way to the instance itself.

use std::sync::Arc;

use leptos::prelude::*;
use tabane_runtime::Result;
use tabane_runtime::incidents::Incident;
use tabane_runtime::instances::LiveState;
use tabane_sim::scenario::{Past, Recording, Timeline, retell};
use tabane_zones::IntlZones;

use super::case::Case;
use super::snapshot::Snapshot;
use super::{Run, debugger, facts, panel, timeline};
use crate::deployed::Deployed;
use crate::language::{intl, t};
use crate::widgets::{button, div, dynamic, heading, nothing, span};
use crate::{Mode, Panel, modes, outline};

const MODE: Mode = Mode {
    name: modes::RUN,
    editable: false,
    panels: [
        ("Outline", |studio| {
            div("outline", vec![outline::tree(studio)])
        }),
        ("Inspector", |_| view(expect_context())),
        ("Timeline", |_| timeline::panel(expect_context())),
    ],
    banner: |_| banner(expect_context()),
};

pub struct Real {
    /// What the console calls it.
    pub name: String,
    pub deployed: Deployed,
    pub past: Past,
    pub called: Vec<Past>,
    pub live: Option<LiveState>,
    pub incidents: Vec<Incident>,
    pub timeline: Timeline,
}

impl Real {
    pub(super) async fn recording(&self) -> Result<Recording> {
        retell(&self.past, &self.called, &IntlZones).await
    }
}

impl Run {
    /// The real instance, while it takes the place of the user's own runs.
    pub(super) fn shown_real(self) -> Option<Arc<Real>> {
        (self.real.get_untracked()).filter(|_| self.shows_real.get_untracked())
    }

    pub(super) fn open_real(self, real: Arc<Real>, moment: Option<usize>) {
        self.leave_replay();
        self.destination.set(None);
        self.open();
        self.selected.set(Some(real.past.instance.id));
        self.real.set(Some(real));
        self.shows_real.set(true);
        self.debugger.let_go();
        self.debugger.moment.set(moment);
        self.studio.mode.set(MODE);
        self.studio.open_panel.set(Some(Panel::Bottom));
        self.follows.set_value(true);
        self.wake();
    }

    pub(super) fn leave_real(self) {
        if self.shows_real.get_untracked() {
            self.shows_real.set(false);
            self.selected.set(None);
            self.snapshot.set(Arc::default());
            self.debugger.let_go();
            if self.is_open() {
                self.studio.mode.set(super::MODE);
            }
        }
    }

    pub(super) fn show_real(self, real: &Real) {
        self.stop_at_breakpoint(&real.timeline, false);
        let (instance, document) = (real.past.instance.clone(), real.deployed.document.clone());
        let mut case = Case::new(instance, document, real.live.clone());
        case.incidents.clone_from(&real.incidents);
        let moment = self.debugger.moment.get_untracked();
        case.add_history(&real.timeline, moment, intl::now());
        self.show(Snapshot {
            case: Some(case),
            ..Snapshot::default()
        });
    }

    /// The real instance that was last opened, if the draft is a version of its process.
    pub(super) fn replayable_real(self) -> Option<Arc<Real>> {
        (self.real.get_untracked()).filter(|real| real.deployed.is_of_draft(self.studio))
    }
}

fn banner(run: Run) -> AnyView {
    let Some(real) = run.shown_real() else {
        return nothing();
    };
    let replay = run.replayable_real().map(|real| {
        button("running", t!("Replay on the draft"), move || {
            run.replay_real(real.clone())
        })
    });
    let subject = t!(
        "A copy of {0}, on version {1}.",
        real.name,
        real.deployed.version
    );
    (real.deployed).banner(run.studio, subject, Vec::from_iter(replay))
}

fn header(run: Run, _: &Snapshot, case: &Case) -> AnyView {
    let name = run.shown_real().map(|real| real.name.clone());
    let top = vec![heading(name.unwrap_or_default()), panel::state(case)];
    let mut parts = vec![div("header", top)];
    parts.extend(panel::life(case));
    parts.push(span(
        "hint",
        t!("This is a copy. Nothing here changes the real instance.").into(),
    ));
    div("part", parts)
}

fn view(run: Run) -> AnyView {
    let parts = [header, debugger::pause, facts::waiting, facts::variables];
    let mut parts = Vec::from(parts.map(|draw| panel::part(run, draw)));
    parts.push(dynamic(move || facts::activity(run)));
    div("running", vec![div("parts", parts)])
}

/// Above the start form.
pub fn offer(run: Run) -> AnyView {
    let Some(real) = run.replayable_real() else {
        return nothing();
    };
    let (text, again) = (
        t!(
            "See where the inputs of the real instance {0} lead in the draft.",
            real.name
        ),
        real.clone(),
    );
    let buttons = vec![
        button("", t!("Replay {0}", real.name), move || {
            run.replay_real(real.clone())
        }),
        button("", t!("Show what happened"), move || {
            run.open_real(again.clone(), None)
        }),
    ];
    div("aside", vec![span("", text), div("buttons", buttons)])
}
