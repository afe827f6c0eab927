//! A load that has been measured from real instances, and what each of its values rests on.
//!
//! It has real cases' data in it, so it stays in the tab's memory until the user asks to keep it.

use std::sync::Arc;

use js_sys::Intl::DateTimeFormat;
use leptos::prelude::*;
use tabane_model::Program;
use tabane_runtime::history::HistoryEntry;
use tabane_sim::capacity::Report;
use tabane_sim::capacity::measure::{Basis, FEWEST, Finding, Measurement, measure};
use tabane_sim::capacity::sheet::{Row, Sheet, is_within};
use tabane_zones::IntlZones;

use super::{Capacity, keeping};
use crate::deployed::Deployed;
use crate::language::{intl, t};
use crate::picker::Choice;
use crate::widgets::{button, div, dynamic, element, nothing, span};

/// The latest instances of a version.
pub struct Sample {
    pub deployed: Deployed,
    pub program: Arc<Program>,
    pub histories: Vec<Vec<HistoryEntry>>,
    /// The load is wanted for the draft, and not for the version itself.
    pub is_for_draft: bool,
}

pub struct Measured {
    pub deployed: Deployed,
    measurement: Measurement,
}

fn own_zone() -> String {
    let options = DateTimeFormat::default().resolved_options();
    let zone = js_sys::Reflect::get(&options, &"timeZone".into()).ok();
    zone.and_then(|it| it.as_string()).unwrap_or("UTC".into())
}

impl Capacity {
    pub(super) fn open_measured(self, sample: &Sample) {
        let (studio, deployed) = (self.studio, sample.deployed.clone());
        let guessed = keeping::with_samples(Sheet::guess(&sample.program), &deployed.document);
        let (program, zone) = (&sample.program, own_zone());
        let measurement = measure(program, &sample.histories, guessed, &zone, &IntlZones);
        studio.design();
        let is_for_draft = sample.is_for_draft && deployed.is_of_draft(studio);
        if !is_for_draft && !deployed.is_draft(studio) {
            studio.show_version(Some(deployed.document.clone()));
        }
        self.sheet.set(measurement.sheet.clone());
        self.csv.set_value(None);
        self.unkept_for.set_value(Some(self.process()));
        self.is_on_trial.set(true);
        self.is_stale.set(true);
        self.measured.set(Some(Arc::new(Measured {
            deployed,
            measurement,
        })));
        self.enter();
    }

    pub(super) fn forget_measured(self) {
        self.measured.set(None);
        self.is_on_trial.set(false);
    }

    /// Goes back to the load that the browser has kept.
    pub(super) fn discard_measured(self) {
        self.unkept_for.set_value(None);
        self.restore();
        self.simulate();
    }

    fn offer_keeping(self) {
        let keep = move || {
            self.is_on_trial.set(false);
            self.keep();
        };
        let consequence =
            t!("It replaces your own load for this process, and has the data of real cases.");
        let choices = vec![Choice::new("save", t!("Keep this load"), consequence, keep)];
        self.studio
            .offer(t!("Keep in this browser").into(), choices);
    }
}

/// While a version is drawn in place of the draft.
pub fn banner(capacity: Capacity) -> AnyView {
    let (studio, version) = (capacity.studio, capacity.version.get_value());
    let Some(deployed) = version else {
        return nothing();
    };
    let own = deployed.is_of_draft(studio).then(|| {
        button("", t!("Simulate my draft"), move || {
            studio.design();
            capacity.enter();
        })
    });
    let subject = t!("Version {0}, as it is deployed.", deployed.version);
    deployed.banner(studio, subject, Vec::from_iter(own))
}

impl Measured {
    fn headline(&self) -> String {
        let (version, cases) = (self.deployed.version, intl::number(self.measurement.cases));
        t!(
            "Estimated from real cases of version {0}: {1} in all",
            version,
            cases
        )
    }
}

/// Above the results, which are no better than the load.
pub fn caution(capacity: Capacity, report: &Report) -> AnyView {
    let Some(measured) = capacity.measured.get() else {
        return nothing();
    };
    let mut parts = vec![span("", measured.headline())];
    let guesses = report.guesses.len();
    parts.extend(
        (guesses > 0).then(|| span("guessed", t!("Values that are still guesses: {0}", guesses))),
    );
    div("provenance", parts)
}

/// Above the table.
pub fn summary(capacity: Capacity) -> AnyView {
    dynamic(move || {
        let Some(measured) = capacity.measured.get() else {
            return nothing();
        };
        let period = measured.measurement.period;
        let mut parts = vec![span("strong", measured.headline())];
        parts.extend(period.map(|(first, last)| {
            let (first, last) = (intl::time(first), intl::time(last));
            span("", t!("They started from {0} to {1}.", first, last))
        }));
        let sheet = &measured.measurement.sheet;
        parts.extend(sheet.get("/calendars/people").is_none().then(|| {
            let text =
                t!("They show no working hours, so people are taken to work around the clock.");
            span("", text.into())
        }));
        parts.push(span(
            "",
            t!(
                "A value from fewer than {0} observations, or from none, is marked as a guess.",
                FEWEST
            ),
        ));
        parts.extend(capacity.is_on_trial.get().then(|| {
            let buttons = vec![
                button("", t!("Keep in this browser"), move || {
                    capacity.offer_keeping()
                }),
                button("", t!("Discard"), move || capacity.discard_measured()),
            ];
            div("actions", buttons)
        }));
        element(
            "section",
            "measured",
            Some(t!("From history").into()),
            parts,
        )
    })
}

fn explain(&Finding { basis, count, .. }: &Finding) -> String {
    let how = match basis {
        Basis::Starts => t!("From the times of the starts.").into(),
        Basis::Burst => t!("All of the starts were within an hour, which says little about a day.").into(),
        Basis::Hours => t!("When nearly all of it happened.").into(),
        Basis::People(all) => t!("Who did this work on a usual day, of {0} in all.", intl::number(all)),
        Basis::Claims => t!("From claim to completion.").into(),
        Basis::Gaps => t!("Seldom claimed, so from a person's last completion to the next. Breaks and other work count too.").into(),
        Basis::Elapsed => t!("Never claimed, so from creation to completion. Waiting counts too, and the work itself may be far shorter.").into(),
        Basis::Answers => t!("From request to answer, with any wait for a worker.").into(),
        Basis::Sizes => t!("From how much longer larger batches took.").into(),
        Basis::NoSizes => t!("The batches do not show what a member adds, so all of the time is set-up.").into(),
        Basis::Samples | Basis::Results => t!("As in the real cases.").into(),
        Basis::Attempts => t!("The share of attempts that failed.").into(),
        Basis::Faults(0) => t!("The share that ended with this fault.").into(),
        Basis::Faults(others) => t!("The share that ended with this fault. Other failures are left out: {0}.", intl::number(others)),
        Basis::Waits => t!("From the waits that have ended.").into(),
    };
    t!("{0} Observed: {1}", how, intl::number(count))
}

/// What a value was estimated from, until the user changes it.
pub fn basis(capacity: Capacity, row: &Row) -> Option<String> {
    let measured = capacity.measured.get()?;
    let Measurement {
        sheet, findings, ..
    } = &measured.measurement;
    let finding = findings
        .iter()
        .find(|it| is_within(&it.pointer, &row.pointer))?;
    (sheet.phrase(row) == capacity.sheet.read().phrase(row)).then(|| explain(finding))
}
