//! The right panel, with the clock and the selected instance.

use std::sync::Arc;

use leptos::prelude::*;
use tabane_runtime::ActivityState;
use tabane_sim::scenario::Step;

use super::case::Case;
use super::session::Aim;
use super::snapshot::Snapshot;
use super::{Run, clock, debugger, facts, instances, mocks, replay, start, tour, words, work};
use crate::language::t;
use crate::overlay::labelled_badge;
use crate::widgets::{after_render, button, by_id, div, dynamic, element, heading, nothing, span};

pub fn view(run: Run) -> AnyView {
    // Each start form is made anew, and is then left alone.
    let forms = Memo::new(move |_| {
        Vec::from_iter(run.selected.read().is_none().then(|| run.start.read().0))
    });
    let part = move |draw| part(run, draw);
    let body = vec![
        replay::report(run),
        by_id(
            forms,
            Arc::new(move |_| start::view(run, &run.start.get_untracked().1)),
        ),
        part(header),
        part(tour::tip),
        part(debugger::pause),
        work::cards(run),
        part(facts::waiting),
        part(facts::variables),
        facts::change(run),
        dynamic(move || facts::activity(run)),
        mocks::view(run),
    ];
    div("running", vec![clock::view(run), div("parts", body)])
}

/// When the card that had the focus is done, goes back to the top of the panel.
pub fn keep_focus(run: Run) {
    after_render(move || {
        let is_lost = document()
            .active_element()
            .is_some_and(|active| active.tag_name() == "BODY");
        if let Some((panel, parts)) = run
            .studio
            .find(".right")
            .zip(run.studio.find(".parts"))
            .filter(|_| is_lost)
        {
            parts.set_tab_index(-1);
            parts.focus().ok();
            panel.set_scroll_top(0);
        }
    });
}

/// What is drawn from the selected instance, if there is one.
pub fn part(run: Run, draw: fn(Run, &Snapshot, &Case) -> AnyView) -> AnyView {
    dynamic(move || {
        let snapshot = run.snapshot.get();
        (snapshot.case.as_ref()).map_or_else(nothing, |case| draw(run, &snapshot, case))
    })
}

pub fn state(case: &Case) -> AnyView {
    element(
        "output",
        "",
        Some(t!("Instance state").into()),
        vec![match &case.past {
            Some(past) if past.number + 1 < case.span.end => {
                labelled_badge(ActivityState::Executing, t!("Running"), None)
            }
            _ => instances::badge(&case.instance),
        }],
    )
}

/// When it ran, why it ended if that was not as planned, and whether its steps are known.
pub fn life(case: &Case) -> Vec<AnyView> {
    let instance = &case.instance;
    let life = match instance
        .ended_at
        .map(|end| words::duration(end.millis() - instance.started_at.millis()))
    {
        Some(Some(took)) if case.past.is_none() => t!("Took {0}", took),
        _ => t!("Started {0}", words::time(instance.started_at)),
    };
    let mut parts = vec![span("hint", life)];
    parts.extend(instance.fault.as_ref().map(|fault| {
        span(
            "refusal",
            t!("No handler took the fault {0}.", words::fault(fault)),
        )
    }));
    parts.extend(
        instance
            .reason
            .as_ref()
            .map(|reason| span("description", t!("Reason: {0}", reason))),
    );
    if !matches!(case.document.root().text("history"), "" | "full") {
        parts.push(span(
            "aside",
            t!("This process keeps no history of its steps, so only those under way are shown.")
                .into(),
        ));
    }
    parts
}

fn header(run: Run, snapshot: &Snapshot, case: &Case) -> AnyView {
    let (instance, id) = (&case.instance, case.instance.id);
    let mut top = vec![heading(snapshot.name(id)), state(case)];
    let step = Step {
        terminate: Some(instance.process.clone()),
        ..Step::default()
    };
    let terminate = move || run.perform(None, step.clone(), Some(Aim::at(id, id.into())));
    let is_running = !instance.state.has_ended() && case.past.is_none();
    top.extend(is_running.then(|| button("", t!("Terminate"), terminate)));
    let mut parts = vec![div("header", top)];
    parts.extend(life(case));
    let root = case.document.root();
    if !case.is_draft {
        let is_earlier = root.id() == run.studio.draft().root().id();
        let text = if is_earlier {
            t!(
                "It runs version {0}, and is drawn as that was. The draft has changed since.",
                instance.version
            )
        } else {
            t!(
                "It runs {0}, which is drawn here in place of the draft.",
                case.document.title(root)
            )
        };
        let mut note = vec![span("", text)];
        note.extend(is_earlier.then(|| {
            button("", t!("Replay on the draft"), move || {
                run.replay_instance(id)
            })
        }));
        parts.push(div("aside", note));
    }
    let called = snapshot
        .instances
        .iter()
        .filter(|other| other.parent == Some(id) && !other.state.has_ended());
    let related = [
        (t!("Called by"), instance.parent),
        (t!("Travels with"), instance.carrier),
        (t!("Goes on as"), instance.successor),
    ];
    for (relation, other) in related.into_iter().chain(
        called
            .take(5)
            .map(|child| (t!("Waits for"), Some(child.id))),
    ) {
        parts.extend(other.map(|other| {
            div(
                "buttons",
                vec![button(
                    "link",
                    format!("{relation} {}", snapshot.name(other)),
                    move || run.select(other),
                )],
            )
        }));
    }
    div("part", parts)
}
