//! The load, as one table of phrases.

use std::sync::Arc;

use leptos::prelude::*;
use tabane_sim::capacity::sheet::{Format, Row, is_within};
use tabane_sim::capacity::words::capitalised;

use super::{Capacity, labels, measured};
use crate::language::{intl, t};
use crate::picker::Choice;
use crate::widgets::{
    button, div, dynamic, effect, element, focus_soon, heading, nothing, prose, reveal_soon, span,
};

/// The row beside which a problem is shown: the innermost that it is in, or else the first that is in it.
pub fn row_of<'r>(rows: &'r [Row], pointer: &str) -> Option<&'r Row> {
    let around = rows
        .iter()
        .filter(|row| is_within(pointer, &row.pointer))
        .max_by_key(|row| row.pointer.len());
    let is_entry = pointer.matches('/').count() > 1;
    around.or_else(|| {
        rows.iter()
            .find(|row| is_entry && is_within(&row.pointer, pointer))
    })
}

pub fn name_of(row: &Row) -> String {
    row.subject.as_ref().map_or_else(
        || labels::of(row).into(),
        |subject| format!("{}: {}", capitalised(subject), labels::of(row)),
    )
}

pub fn rows(capacity: Capacity) -> Vec<Row> {
    let program = capacity.program.get_value();
    program.map_or_else(Vec::new, |program| capacity.sheet.read().rows(&program))
}

fn control(
    capacity: Capacity,
    row: Arc<Row>,
    refusal: RwSignal<Option<String>>,
    complaint: Memo<Option<String>>,
) -> AnyView {
    let (label, pointer, blank, format) = (
        name_of(&row),
        row.pointer.clone(),
        labels::translated(row.blank),
        row.format,
    );
    let activity = row
        .activity
        .as_ref()
        .and_then(|id| Some(capacity.studio.current().find(id)?.key));
    let shown = row.clone();
    let phrase = Memo::new(move |_| capacity.sheet.read().phrase(&shown));
    let on_change = move |event: web_sys::Event| {
        let (typed, mut changed) = (event_target_value(&event), capacity.sheet.get_untracked());
        let is_understood = changed.set(&row, &typed);
        refusal.set((!is_understood).then(|| t!("Write {0}.", format.example())));
        if is_understood {
            capacity.edit(&|sheet| *sheet = changed.clone());
        }
    };
    if format == Format::Calendar {
        let options = untrack(|| {
            let mut names: Vec<String> = capacity
                .sheet
                .read()
                .names("/calendars")
                .iter()
                .map(|name| name.to_string())
                .collect();
            names.insert(0, String::new());
            names.extend(Some(phrase.get()).filter(|current| !names.contains(current)));
            names
        });
        let option = move |name: String| {
            let (text, value) = (
                if name.is_empty() {
                    blank.into()
                } else {
                    capitalised(&name)
                },
                name.clone(),
            );
            view! { <option value=value prop:selected=move || phrase.get() == name>{text}</option> }
                .into_any()
        };
        let options: Vec<_> = options.into_iter().map(option).collect();
        return view! { <select aria-label=label data-pointer=pointer on:change=on_change>{options}</select> }.into_any();
    }
    view! {
        <input
            aria-label=label
            data-pointer=pointer
            placeholder=blank
            spellcheck="false"
            title=t!("Such as {0}", format.example())
            aria-invalid=move || complaint.read().is_some().to_string()
            aria-description=move || complaint.get()
            prop:value=move || phrase.get()
            on:change=on_change
            on:focus=move |_| _ = activity.map(|key| capacity.studio.select(key))
        />
    }
    .into_any()
}

fn line(capacity: Capacity, rows: Memo<Vec<Row>>, row: &Row) -> AnyView {
    let (row, refusal) = (Arc::new(row.clone()), RwSignal::new(None));
    let (troubled, guessed) = (row.clone(), row.clone());
    let complaint = Memo::new(move |_| {
        let (problems, rows) = (capacity.problems.read(), rows.read());
        let own = problems
            .iter()
            .find(|problem| row_of(&rows, &problem.pointer) == Some(&troubled));
        refusal.get().or(own.map(|problem| problem.text.clone()))
    });
    let is_guess = Memo::new(move |_| capacity.sheet.read().is_guess(&guessed));
    let guess = dynamic(move || {
        if is_guess.get() {
            span("guess", t!("guess").into())
        } else {
            nothing()
        }
    });
    let trouble = dynamic(move || {
        complaint
            .get()
            .map_or_else(nothing, |text| div("refusal", vec![prose(&text)]))
    });
    let found = row.clone();
    let found = Memo::new(move |_| measured::basis(capacity, &found));
    let basis = dynamic(move || found.get().map_or_else(nothing, |it| span("basis", it)));
    let name = div("name", vec![span("", capitalised(labels::of(&row))), guess]);
    div(
        "line",
        vec![
            name,
            control(capacity, row, refusal, complaint),
            trouble,
            basis,
        ],
    )
}

/// The rows of one activity, pool, message or calendar.
fn subject(capacity: Capacity, rows: Memo<Vec<Row>>, group: &[Row]) -> AnyView {
    let studio = capacity.studio;
    let title = group[0]
        .subject
        .as_ref()
        .map(|name| element("h4", "", None, vec![span("", capitalised(name))]));
    let content: Vec<_> = title
        .into_iter()
        .chain(group.iter().map(|row| line(capacity, rows, row)))
        .collect();
    let key = group[0]
        .activity
        .as_ref()
        .and_then(|id| Some(studio.current().find(id)?.key));
    let class = move || {
        if key == Some(studio.selection.get()) {
            "subject current"
        } else {
            "subject"
        }
    };
    view! { <div class=class>{content}</div> }.into_any()
}

fn data_file(capacity: Capacity) -> AnyView {
    let source = Memo::new(move |_| {
        let sheet = capacity.sheet.read();
        match (sheet.data_file(), sheet.samples()) {
            (Some(name), _) => Some((t!("Cases from {0}", name), t!("Remove CSV"))),
            (None, 0) => None,
            (None, count) => Some((
                t!(
                    "Cases start with the data of samples: {0} in all",
                    intl::number(count)
                ),
                t!("Remove samples"),
            )),
        }
    });
    let remove = move || {
        capacity.csv.set_value(None);
        capacity.edit(&|sheet| {
            ["/dataFile", "/samples"]
                .iter()
                .for_each(|it| sheet.put(it, None))
        });
    };
    dynamic(move || {
        source.get().map_or_else(nothing, |(text, label)| {
            div("data-file", vec![span("", text), button("", label, remove)])
        })
    })
}

pub fn panel(capacity: Capacity) -> AnyView {
    if capacity.program.read_value().is_none() {
        return div(
            "load",
            vec![
                heading(t!("Load").into()),
                span(
                    "hint",
                    t!("The table appears once the draft has no errors.").into(),
                ),
            ],
        );
    }
    let rows = Memo::new(move |_| rows(capacity));
    effect(move || {
        capacity.studio.selection.track();
        reveal_soon(".load .current");
    });
    let sections = dynamic(move || {
        let section = |section: &[Row]| {
            let title = element(
                "h3",
                "",
                None,
                vec![span("", labels::translated(section[0].section).into())],
            );
            let subjects = section.chunk_by(|one, next| {
                (&one.subject, &one.activity) == (&next.subject, &next.activity)
            });
            div(
                "part",
                std::iter::once(title)
                    .chain(subjects.map(|group| subject(capacity, rows, group)))
                    .collect(),
            )
        };
        rows.get()
            .chunk_by(|one, next| one.section == next.section)
            .map(section)
            .collect::<Vec<_>>()
            .into_any()
    });
    let add_calendar = move || {
        let mut changed = capacity.sheet.get_untracked();
        let pointer = changed.add_calendar();
        capacity.edit(&|sheet| *sheet = changed.clone());
        focus_soon(&[format!("[data-pointer='{pointer}']")]);
    };
    let start_again = move || {
        let reset = move || {
            if capacity.is_on_trial.get_untracked() {
                return capacity.discard_measured();
            }
            capacity.forget_measured();
            capacity.csv.set_value(None);
            capacity.edit(&|sheet| *sheet = capacity.first_sheet());
        };
        let choices = vec![Choice::new(
            "delete",
            t!("Discard this load"),
            t!("It cannot be undone"),
            reset,
        )];
        capacity.studio.offer(t!("Start again").into(), choices);
    };
    let more = div(
        "actions",
        vec![
            button("plus", t!("Add calendar"), add_calendar),
            button("", t!("Start again"), start_again),
        ],
    );
    div(
        "load",
        vec![
            heading(t!("Load").into()),
            capacity.file_buttons(),
            measured::summary(capacity),
            data_file(capacity),
            sections,
            more,
        ],
    )
}
