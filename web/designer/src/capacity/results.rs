//! The results: a report, or two side by side, under the progress of the next.

use std::sync::Arc;

use leptos::prelude::*;
use tabane_expr::Value;
use tabane_sim::capacity::sheet::Row;
use tabane_sim::capacity::words::{count, percent, short_time};
use tabane_sim::capacity::{Report, SlowCase};

use super::charts::{self, Scales, text};
use super::worker::Problem;
use super::{Capacity, measured, table};
use crate::Panel;
use crate::language::t;
use crate::parts::Purpose;
use crate::picker::Choice;
use crate::widgets::{button, choice, div, dynamic, element, heading, icon, nothing, prose, span};

fn offer_variants(capacity: Capacity) {
    let (Some(program), sheet) = (capacity.program.get_value(), capacity.sheet.get_untracked())
    else {
        return;
    };
    let compare = move |variant: Option<Value>| {
        move || {
            capacity.maps_variant.set(false);
            capacity.edit(&|sheet| sheet.put("/variant", variant.clone()));
        }
    };
    let variants = sheet.variants(&program).into_iter();
    let mut choices: Vec<_> = variants
        .map(|(change, variant)| Choice::new("capacity", &change, "", compare(Some(variant))))
        .collect();
    choices.extend(
        sheet
            .get("/variant")
            .map(|_| Choice::new("close", t!("Stop comparing"), "", compare(None))),
    );
    if choices.is_empty() {
        return capacity
            .studio
            .tell(t!("Say how many people a group has first.").into());
    }
    capacity.studio.offer(t!("Compare with").into(), choices);
}

fn header(capacity: Capacity) -> AnyView {
    let is_running = Memo::new(move |_| capacity.progress.read().is_some());
    let status = move || match (is_running.get(), capacity.is_stale.get()) {
        (true, _) => t!("Simulating"),
        (_, false) => t!("Up to date"),
        _ if capacity.report.read().is_some() => t!("Out of date"),
        _ => t!("Not simulated"),
    };
    let progress = dynamic(move || {
        match is_running.get() {
        true => view! { <progress aria-label=t!("Progress") value=move || capacity.progress.get().unwrap_or_default().to_string()></progress> }.into_any(),
        false => nothing(),
    }
    });
    // One button, so that it keeps the focus.
    let toggle = view! {
        <button type="button" class="button" on:click=move |_| if is_running.get_untracked() { capacity.cancel() } else { capacity.simulate() }>
            {move || if is_running.get() { t!("Cancel") } else { t!("Simulate") }}
        </button>
    };
    let status =
        view! { <span class="hint" role="status" aria-label=t!("Simulation")>{status}</span> };
    let compare = button("", t!("Compare with"), move || offer_variants(capacity));
    div(
        "header",
        vec![
            heading(t!("Results").into()),
            status.into_any(),
            progress,
            div("actions", vec![compare, toggle.into_any()]),
        ],
    )
}

fn problem(capacity: Capacity, rows: &[Row], problem: &Problem) -> AnyView {
    let pointer = problem.pointer.clone();
    let (place, action) = match table::row_of(rows, &pointer) {
        Some(row) => (
            table::name_of(row),
            button("", t!("Show the load"), move || {
                capacity.studio.open_panel.set(Some(Panel::Right))
            }),
        ),
        None if capacity.sheet.read_untracked().get(&pointer).is_none()
            || pointer == "/dataFile" =>
        {
            (String::new(), nothing())
        }
        None => (
            pointer.clone(),
            button("", t!("Remove it"), move || {
                capacity.edit(&|sheet| sheet.put(&pointer, None))
            }),
        ),
    };
    div(
        "problem error",
        vec![
            icon("error"),
            span("strong", place),
            prose(&problem.text),
            action,
        ],
    )
}

fn name_of(report: &Report, is_variant: bool) -> String {
    report
        .name
        .as_deref()
        .unwrap_or(if is_variant {
            t!("Variant")
        } else {
            t!("As in the table")
        })
        .into()
}

fn lead(capacity: Capacity, report: &Report, side: Option<bool>) -> AnyView {
    let mut parts = Vec::new();
    if let Some(is_variant) = side {
        let name = name_of(report, is_variant);
        let label = t!("On the canvas: {0}", name);
        let mapped = dynamic(move || {
            let is_shown = capacity.maps_variant.get() == is_variant;
            choice(
                "button",
                label.clone(),
                is_shown,
                vec![span("", t!("On the canvas").into())],
                Arc::new(move || capacity.maps_variant.set(is_variant)),
            )
        });
        parts.push(div(
            "title",
            vec![
                text("h3", "", name),
                charts::verdict(report.verdict),
                mapped,
            ],
        ));
    }
    parts.extend([
        text("p", "sentence", report.summary.clone()),
        charts::figures(report),
    ]);
    div(
        ["lead", "lead strained", "lead overloaded"][report.verdict as usize],
        parts,
    )
}

fn slowest(capacity: Capacity, report: &Report, label: String) -> AnyView {
    let row = |case: &SlowCase| {
        let name = case.scenario.name.clone().unwrap_or_default();
        let (file, scenario) = (name.clone(), case.scenario.clone());
        let open = move || {
            if capacity.version.read_value().is_some() {
                let advice =
                    t!("Run replays a case on the draft. Choose “Edit this version” first.");
                return capacity.studio.tell(advice.into());
            }
            let mut scenario = scenario.clone();
            scenario.definitions = vec![format!(
                "{}.tabane.json",
                capacity.studio.draft().root().id()
            )];
            let content = scenario.to_json().into_bytes();
            (capacity.studio).open_run(Purpose::Replay(file.clone(), content));
        };
        let open = choice(
            "button",
            t!("Open in Run: {0}", name),
            false,
            vec![span("", t!("Open in Run").into())],
            Arc::new(open),
        );
        (name, vec![span("", short_time(case.duration, None)), open])
    };
    match report.slowest.is_empty() {
        true => span("hint", t!("No case finishes.").into()),
        false => charts::table(
            label,
            &[t!("Case"), t!("Took"), t!("Replay")],
            report.slowest.iter().map(row).collect(),
        ),
    }
}

fn basis(report: &Report) -> AnyView {
    let mut notes = vec![report.basis()];
    let guesses = report.guesses.len();
    notes.extend((guesses > 0).then(|| {
        t!(
            "The load has {0}.",
            crate::document::count(guesses, t!("guessed value"))
        )
    }));
    notes.extend(report.unfinished.iter().map(|found| {
        let share = percent(found.cases as f64 / report.cases.arrived as f64);
        t!(
            "{0} ({1}) never finish: {2}.",
            count(found.cases as f64),
            share,
            found.reason
        )
    }));
    notes.extend(report.assumptions.iter().cloned());
    element(
        "ul",
        "notes",
        None,
        notes.into_iter().map(|note| text("li", "", note)).collect(),
    )
}

/// Each card comes once for each report, so that like stands beside like.
fn cards(capacity: Capacity, report: &Report) -> AnyView {
    let reports: Vec<&Report> = std::iter::once(report)
        .chain(report.variant.as_deref())
        .collect();
    let (scales, is_pair) = (Scales::of(&reports), reports.len() > 1);
    let sides = || reports.iter().copied().zip([false, true]);
    let mut cards: Vec<_> = sides()
        .map(|(report, is_variant)| lead(capacity, report, is_pair.then_some(is_variant)))
        .collect();
    let mut add = |title: &str, class, content: &dyn Fn(&Report, String) -> AnyView| {
        cards.extend(sides().map(|(report, is_variant)| {
            let title = if is_pair {
                format!("{title} · {}", name_of(report, is_variant))
            } else {
                title.into()
            };
            div(
                class,
                vec![text("h3", "", title.clone()), content(report, title)],
            )
        }));
    };
    add(t!("Utilisation"), "tile", &charts::pools);
    add(t!("Cases in progress"), "tile", &|report, _| {
        charts::backlog(report, scales)
    });
    add(t!("Waiting and working"), "tile wide", &|report, label| {
        charts::activities(report, label, scales)
    });
    add(t!("Slowest cases"), "tile", &|report, label| {
        slowest(capacity, report, label)
    });
    add(t!("What this rests on"), "tile", &|report, _| basis(report));
    let class = move || {
        format!(
            "tiles {} {}",
            if is_pair { "pair" } else { "single" },
            if capacity.is_stale.get() { "stale" } else { "" }
        )
    };
    view! { <div class=class>{cards}</div> }.into_any()
}

pub fn panel(capacity: Capacity) -> AnyView {
    if capacity.program.read_value().is_none() {
        let advice = span(
            "",
            t!("The draft has errors, so it cannot be simulated.").into(),
        );
        let back = button("", t!("Show them in Design"), move || {
            capacity.studio.design()
        });
        return div(
            "results",
            vec![
                div("header", vec![heading(t!("Results").into())]),
                div("problem error", vec![icon("error"), advice, back]),
            ],
        );
    }
    let problems = dynamic(move || {
        let problems = capacity.problems.get();
        if problems.is_empty() {
            return nothing();
        }
        let rows = untrack(|| table::rows(capacity));
        let lines: Vec<_> = problems
            .iter()
            .map(|found| problem(capacity, &rows, found))
            .collect();
        view! { <div class="mistakes" role="alert">{lines}</div> }.into_any()
    });
    let report = dynamic(move || {
        capacity.report.get().map_or_else(nothing, |report| {
            vec![
                measured::caution(capacity, &report),
                cards(capacity, &report),
            ]
            .into_any()
        })
    });
    div("results", vec![header(capacity), problems, report])
}
