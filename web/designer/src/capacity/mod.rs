//! Capacity mode: a load as a table, its simulation in a worker, and the results as charts and a heat map.
//!
//! The rest of the page comes here only through [`crate::parts`].

mod charts;
mod heat;
mod keeping;
mod labels;
mod measured;
mod results;
mod table;
mod worker;

use std::sync::Arc;

use leptos::prelude::*;
use tabane_model::Program;
use tabane_sim::capacity::Report;
use tabane_sim::capacity::sheet::Sheet;

use crate::deployed::Deployed;
use crate::language::t;
use crate::widgets::{add_style, effect};
use crate::{Mode, Panel, Studio, modes, outline};
use measured::Measured;
pub use measured::Sample;
pub use worker::answer;
use worker::{Job, News, Problem};

const MODE: Mode = Mode {
    name: modes::CAPACITY,
    editable: false,
    panels: [
        ("Outline", outline::panel),
        ("Load", |_| table::panel(expect_context())),
        ("Results", |_| results::panel(expect_context())),
    ],
    banner: |_| measured::banner(expect_context()),
};

#[derive(Clone, Copy)]
struct Capacity {
    studio: Studio,
    /// What is simulated in place of the draft.
    version: StoredValue<Option<Deployed>>,
    /// The text of that or of the draft, which cannot change while this mode is open. With errors, it has no program.
    draft: StoredValue<String>,
    program: StoredValue<Option<Arc<Program>>>,
    sheet: RwSignal<Sheet>,
    /// The text of the load's data file.
    csv: StoredValue<Option<String>>,
    /// The process whose load is only here: it is on trial, or the storage has refused it.
    unkept_for: StoredValue<Option<String>>,
    /// What the load began as, if it came from history.
    measured: RwSignal<Option<Arc<Measured>>>,
    /// The load is not to replace the one that the browser has kept.
    is_on_trial: RwSignal<bool>,
    job: StoredValue<Option<Job>, LocalStorage>,
    /// While a simulation runs.
    progress: RwSignal<Option<f64>>,
    report: RwSignal<Option<Arc<Report>>>,
    /// The load has changed since the report was made.
    is_stale: RwSignal<bool>,
    problems: RwSignal<Vec<Problem>>,
    /// Which of the two the canvas shows.
    maps_variant: RwSignal<bool>,
}

pub fn open(studio: Studio) {
    use_context().unwrap_or_else(|| prepare(studio)).open();
}

pub fn open_measured(studio: Studio, sample: &Sample) {
    (use_context().unwrap_or_else(|| prepare(studio))).open_measured(sample);
}

fn prepare(studio: Studio) -> Capacity {
    let capacity = Capacity {
        studio,
        version: StoredValue::default(),
        draft: StoredValue::default(),
        program: StoredValue::default(),
        sheet: RwSignal::default(),
        csv: StoredValue::default(),
        unkept_for: StoredValue::default(),
        measured: RwSignal::default(),
        is_on_trial: RwSignal::default(),
        job: StoredValue::new_local(None),
        progress: RwSignal::default(),
        report: RwSignal::default(),
        is_stale: RwSignal::default(),
        problems: RwSignal::default(),
        maps_variant: RwSignal::default(),
    };
    provide_context(capacity);
    add_style(include_str!("../../../../www/styles/capacity.css"));
    let is_open = Memo::new(move |_| studio.mode.read().name == MODE.name);
    effect(move || modes::write_address(modes::CAPACITY_FRAGMENT, is_open.get().then(String::new)));
    effect(move || {
        if !is_open.get() {
            capacity.cancel();
        }
        heat::show(capacity, is_open.get());
    });
    capacity
}

impl Capacity {
    fn open(self) {
        if self.studio.mode.read_untracked().name != MODE.name {
            self.studio.design();
            self.enter();
        }
    }

    /// Simulates what the canvas shows.
    fn enter(self) {
        let (studio, shown) = (self.studio, self.studio.current());
        let deployed = (self.measured.get_untracked()).map(|it| it.deployed.clone());
        (self.version).set_value(deployed.filter(|it| Arc::ptr_eq(&it.document, &shown)));
        let (draft, last_sheet) = (shown.to_draft(), self.sheet.get_untracked());
        self.program
            .set_value(tabane_model::load(draft.as_bytes()).program.map(Arc::new));
        self.restore();
        let is_same = draft == self.draft.get_value() && last_sheet == self.sheet.get_untracked();
        self.draft.set_value(draft);
        studio.notice.set(None);
        studio.mode.set(MODE);
        studio.open_panel.set(Some(Panel::Bottom));
        if !is_same || self.is_stale.get_untracked() {
            self.report.set(None);
            self.simulate();
        }
    }

    /// Changes the load, keeps it, and simulates it.
    fn edit(self, change: &dyn Fn(&mut Sheet)) {
        self.sheet.update(change);
        self.keep();
        self.simulate();
    }

    fn simulate(self) {
        self.cancel();
        self.is_stale.set(true);
        self.problems.set(Vec::new());
        if self.program.read_value().is_none() {
            return;
        }
        let hear = move |news| match news {
            News::Progress(share) => self.progress.set(Some(share)),
            News::Answer(answer) => self.take(answer),
        };
        let load = self.sheet.read_untracked().to_json();
        match Job::start(
            &self.draft.read_value(),
            &load,
            self.csv.read_value().as_deref(),
            hear,
        ) {
            Some(job) => {
                self.job.set_value(Some(job));
                self.progress.set(Some(0.0));
            }
            None => self.take(Err(vec![Problem::of_all(t!(
                "This page may not start a worker, which a simulation needs."
            ))])),
        }
    }

    fn take(self, answer: Result<Box<Report>, Vec<Problem>>) {
        self.cancel();
        match answer {
            Ok(report) => {
                if self.report.read_untracked().is_none() {
                    heat::point_at_bottleneck(self.studio, &report);
                }
                self.report.set(Some(report.into()));
                self.is_stale.set(false);
            }
            Err(problems) => self.problems.set(problems),
        }
    }

    fn cancel(self) {
        self.job.set_value(None);
        self.progress.set(None);
    }
}
