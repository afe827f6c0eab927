//! What has happened, and the controls that step through it: Run's panel, and the parts that the console shares.

use std::sync::Arc;

use leptos::prelude::*;
use web_sys::HtmlElement;

use super::case::Case;
use super::story::Line;
use super::{Run, instances, words};
use crate::language::t;
use crate::widgets::{
    Action, after_render, any_button, div, dynamic, effect, element, heading, icon, nothing,
    scroll_to_show, span,
};

pub const STYLE: &str = include_str!("../../../../www/styles/timeline.css");

/// The first moment, the one that is shown, and the last.
pub type Position = (usize, usize, usize);

pub fn position(case: &Case, moment: Option<usize>) -> Option<Position> {
    let last = case.span.clone().next_back()?;
    Some((case.span.start, moment.unwrap_or(last).min(last), last))
}

/// The heading, the buttons that step, and the slider.
pub fn controls(
    position: Memo<Option<Position>>,
    is_present: Memo<bool>,
    [back, forward]: [Action; 2],
    slide: Box<dyn Fn(usize)>,
) -> Vec<AnyView> {
    let is_empty = Memo::new(move |_| position.get().is_none());
    let is_first = Memo::new(move |_| {
        position
            .get()
            .is_none_or(|(first, shown, _)| shown <= first)
    });
    let part = move |index: usize| {
        position
            .get()
            .map_or(0, |(first, shown, last)| [first, shown, last][index] + 1)
            .to_string()
    };
    let slide = move |event: web_sys::Event| {
        let step: usize = event_target_value(&event).parse().unwrap_or(1);
        slide(step.saturating_sub(1));
    };
    let slider = view! {
        <input type="range" aria-label=t!("Step") min=move || part(0) max=move || part(2) prop:value=move || part(1)
            disabled=move || is_empty.get() on:input=slide />
    };
    let counter = dynamic(move || match position.get() {
        Some((_, shown, last)) => span("hint", t!("Step {0} of {1}", shown + 1, last + 1)),
        None => span("hint", t!("Nothing yet").into()),
    });
    vec![
        heading(t!("Timeline").into()),
        any_button("back", t!("Step back").into(), false, Some(is_first), back),
        any_button(
            "forward",
            t!("Step forward").into(),
            false,
            Some(is_present),
            forward,
        ),
        slider.into_any(),
        element("output", "", Some(t!("Position").into()), vec![counter]),
    ]
}

/// Scrolls to the moment that is shown, once it has been drawn.
pub fn reveal(find: impl Fn(&str) -> Option<HtmlElement> + 'static) {
    after_render(move || {
        let [list, row] = [".timeline > ul", ".moment[aria-current]"].map(find);
        if let Some((list, row)) = list.zip(row) {
            // With the row after it, which is where a step forwards leads.
            scroll_to_show(&list, row.offset_top(), row.offset_height() + 24);
        }
    });
}

pub(super) fn panel(run: Run) -> AnyView {
    let position = Memo::new(move |_| {
        position(
            run.snapshot.read().case.as_ref()?,
            run.debugger.moment.get(),
        )
    });
    let is_present = Memo::new(move |_| run.debugger.moment.get().is_none());
    effect(move || {
        run.snapshot.track();
        run.studio.open_panel.track();
        reveal(move |it| run.studio.find(it));
    });
    let slide = move |number: usize| match position.get_untracked() {
        Some((.., last)) if number < last => run.go_to(number),
        Some((.., last)) => {
            run.go_to(last);
            run.resume();
        }
        None => {}
    };
    let steps = [-1, 1].map(|by| Arc::new(move || run.step_by(by)) as Action);
    let mut header = controls(position, is_present, steps, Box::new(slide));
    let save = move || _ = run.selected.get_untracked().map(|id| run.save_scenario(id));
    let no_instance = Memo::new(move |_| run.selected.get().is_none());
    header.push(any_button(
        "save",
        t!("Save scenario").into(),
        true,
        Some(no_instance),
        Arc::new(save),
    ));
    let rows = dynamic(move || {
        let snapshot = run.snapshot.get();
        let Some(case) = &snapshot.case else {
            return nothing();
        };
        let rows = (0..case.lines.len()).map(|index| marked_row(run, case, index));
        rows.collect::<Vec<_>>().into_any()
    });
    div(
        "timeline",
        vec![div("header", header), element("ul", "", None, vec![rows])],
    )
}

fn marked_row(run: Run, case: &Case, index: usize) -> AnyView {
    let (line, number) = (&case.lines[index], case.lines[index].number);
    let stop = (run.debugger.has_breakpoint(line.begins.as_ref()))
        .then(|| element("span", "stop", None, vec![icon("breakpoint")]));
    let has_diverged = run
        .replay
        .read()
        .as_ref()
        .is_some_and(|replay| replay.diverges_at(case.instance.id, number));
    let flag = match run.shows_real.get_untracked() {
        true => actor(case, index),
        false => has_diverged.then(|| span("flag", t!("Diverges here").into())),
    };
    row(
        case,
        index,
        [stop, flag],
        Arc::new(move || run.go_to(number)),
    )
}

/// Whose command one of the case's lines began. The rest of a commit is what the engine made of that.
pub fn actor(case: &Case, index: usize) -> Option<AnyView> {
    let (line, earlier) = (&case.lines[index], index.checked_sub(1));
    let is_first = earlier.is_none_or(|it| case.lines[it].commit != line.commit);
    let user = line.by.as_ref().filter(|_| is_first)?;
    Some(span("change actor", t!("by {0}", user)))
}

/// One of the case's lines, with what goes before and after its words.
pub fn row(
    case: &Case,
    index: usize,
    [before, after]: [Option<AnyView>; 2],
    go: Action,
) -> AnyView {
    let (line, earlier) = (&case.lines[index], index.checked_sub(1));
    let (number, time) = (line.number, words::time(line.at));
    let shown = case
        .past
        .as_ref()
        .map_or(case.span.end - 1, |past| past.number);
    let is_repeat = earlier.is_some_and(|earlier| {
        case.lines[earlier].at.millis() / 60_000 == line.at.millis() / 60_000
    });
    let mut words = Vec::from_iter(before);
    words.extend(line.is_decision.then(|| icon("case")));
    words.extend([
        span("strong", line.subject.clone()),
        span("", format!(" {} ", line.text)),
    ]);
    words.extend(
        line.changes
            .iter()
            .map(|change| span("change code", change.clone())),
    );
    words.extend(after);
    let content = vec![
        span(
            if is_repeat && number != shown {
                "time repeated"
            } else {
                "time"
            },
            time,
        ),
        element("span", "what", None, words),
        bar(case, line),
    ];
    let class = if number > shown {
        "moment later"
    } else {
        "moment"
    };
    instances::entry(class, number == shown, content, go)
}

/// The part of the instance's life that an activity took.
fn bar(case: &Case, line: &Line) -> AnyView {
    let start = case.instance.started_at.millis();
    let end = case
        .instance
        .ended_at
        .or(case.lines.last().map(|last| last.at));
    let life = end.map_or(0, |end| end.millis() - start).max(1);
    let Some(since) = line
        .since
        .filter(|since| line.at.millis() - since.millis() >= 1000)
    else {
        return nothing();
    };
    let [from, to] = [since, line.at].map(|at| (at.millis() - start) * 100 / life);
    view! { <span class="took" style=format!("--from:{from}%;--to:{to}%")></span> }.into_any()
}
