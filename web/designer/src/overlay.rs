//! What a run or a simulation shows on top of the definition.

use foldhash::HashMap;
use leptos::prelude::*;
use tabane_kernel::ActivityState;
use tabane_sim::capacity::words::percent;

use crate::Studio;
use crate::document::{Key, Kind, Node};
use crate::language::t;
use crate::widgets::{element, icon, span};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Overlay {
    /// Of activities and handlers.
    pub elements: HashMap<Key, Status>,
    /// The values of links, and the edges and cases that were taken.
    pub connections: HashMap<Key, bool>,
    pub breakpoints: Vec<Key>,
    pub heat: HashMap<Key, Heat>,
}

/// How much of all waiting is at an activity.
#[derive(Clone, Debug, PartialEq)]
pub struct Heat {
    /// From 0 to 4.
    pub level: usize,
    pub share: String,
    /// These take the place of a card's detail.
    pub words: String,
}

impl Heat {
    pub fn new(part: f64, all: f64, words: String) -> Self {
        /// The shares from which an activity is one shade warmer.
        const SHADES: [f64; 4] = [0.01, 0.1, 0.3, 0.6];
        let share = if all > 0.0 { part / all } else { 0.0 };
        Self {
            level: SHADES.iter().filter(|&&least| share >= least).count(),
            share: percent(share),
            words,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Status {
    pub state: ActivityState,
    /// What is awaited, or the name of the fault. It takes the place of a card's detail.
    pub reason: Option<String>,
    /// It has stopped, and waits for repair.
    pub has_incident: bool,
    /// How often it has run.
    pub count: Option<u64>,
    /// How many members its batch has, and how many it takes.
    pub fill: Option<(u32, u32)>,
}

/// The plain word for a state, its glyph and its CSS class.
fn look(state: ActivityState) -> (&'static str, &'static str, &'static str) {
    match state {
        ActivityState::Unexecution => (t!("Pending"), "pending", "state-pending"),
        ActivityState::Unomission => (t!("To be skipped"), "skipping", "state-skipping"),
        ActivityState::Executing => (t!("Running"), "running", "state-running"),
        ActivityState::Awaiting => (t!("Waiting"), "wait", "state-waiting"),
        ActivityState::Faulting => (t!("Handling fault"), "onFault", "state-handling"),
        ActivityState::Completed => (t!("Completed"), "tick", "state-completed"),
        ActivityState::Canceled => (t!("Canceled"), "canceled", "state-canceled"),
        ActivityState::Faulted => (t!("Faulted"), "warning", "state-faulted"),
        ActivityState::Omitted => (t!("Skipped"), "skipped", "state-skipped"),
    }
}

impl Status {
    /// The state whose look it takes, and its word.
    fn shown(&self) -> (ActivityState, &'static str) {
        if self.has_incident {
            (ActivityState::Faulted, t!("Incident"))
        } else {
            (self.state, look(self.state).0)
        }
    }

    /// The glyph and the word, in the state's colour.
    pub fn badge(&self) -> AnyView {
        let (state, word) = self.shown();
        labelled_badge(state, word, self.count)
    }
}

pub fn labelled_badge(state: ActivityState, word: &'static str, count: Option<u64>) -> AnyView {
    let (_, glyph, class) = look(state);
    let count = count.map(|count| view! { <b class="count">{count.to_string()}</b> });
    view! { <span class=format!("state {class}")>{icon(glyph)}<span>{word}</span>{count}</span> }
        .into_any()
}

/// A bar for how full something is. The words are beside it.
pub fn meter(size: u32, most: u32) -> AnyView {
    let share = u64::from(size) * 100 / u64::from(most.max(1));
    view! { <span class="fill" style=format!("--share:{share}%")></span> }.into_any()
}

/// All that the canvas and the outline add to a node: its state, and its problems.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Marks {
    pub status: Option<Status>,
    /// "true" or "false" for a link, and "taken" for an edge or a case.
    pub value: Option<&'static str>,
    pub has_breakpoint: bool,
    pub heat: Option<Heat>,
    /// "error" or "warning".
    pub problem: Option<&'static str>,
}

impl Marks {
    /// `with_hidden` also counts the problems of what the node holds.
    pub fn of(studio: Studio, node: &Node, with_hidden: bool) -> Self {
        let overlay = studio.overlay.get().unwrap_or_default();
        Self {
            status: overlay.elements.get(&node.key).cloned(),
            value: overlay.connections.get(&node.key).map(|value| match value {
                false => "false",
                true if node.kind == Kind::Link => "true",
                true => "taken",
            }),
            has_breakpoint: overlay.breakpoints.contains(&node.key),
            heat: overlay.heat.get(&node.key).cloned(),
            problem: studio.problems.read().mark(node.key, with_hidden),
        }
    }

    pub fn reason(&self) -> Option<String> {
        let heat = self.heat.as_ref().map(|heat| heat.words.clone());
        heat.or_else(|| self.status.as_ref()?.reason.clone())
    }

    pub fn classes(&self) -> String {
        let state = self
            .status
            .as_ref()
            .map_or("", |status| look(status.shown().0).2);
        let value = self.value.map_or("", |value| {
            if value != "false" {
                "is-true"
            } else {
                "is-false"
            }
        });
        let heat = self.heat.as_ref().map_or(0, |heat| heat.level);
        format!(
            "{state} {value} heat-{heat} {}",
            self.problem.unwrap_or_default()
        )
    }

    /// The marks in words, for those who cannot see them.
    pub fn description(&self, detail: &str) -> String {
        let parts = [
            self.status.as_ref().map(|status| status.shown().1.into()),
            self.reason(),
            self.status
                .as_ref()
                .and_then(|status| status.count)
                .map(|count| t!("count {0}", count)),
            self.heat
                .as_ref()
                .map(|heat| t!("{0} of all waiting", heat.share)),
            self.value.map(str::to_owned),
            self.has_breakpoint.then(|| "breakpoint".into()),
            self.problem.map(|severity| match severity {
                "error" => t!("has errors").to_owned(),
                _ => t!("has warnings").to_owned(),
            }),
            Some(detail.to_owned()).filter(|detail| !detail.is_empty()),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }

    pub fn badges(&self) -> AnyView {
        if *self == Self::default() {
            return ().into_any();
        }
        let heat = self
            .heat
            .as_ref()
            .filter(|heat| heat.level > 0)
            .map(|heat| {
                element(
                    "span",
                    "state state-waiting",
                    None,
                    vec![icon("wait"), span("", heat.share.clone())],
                )
            });
        let state = self.status.as_ref().map(Status::badge).or(heat);
        let value = self
            .value
            .map(|value| view! { <span class="state">{value.to_string()}</span> });
        let problem = self
            .has_breakpoint
            .then_some("breakpoint")
            .or(self.problem)
            .map(icon);
        view! { <span class="marks" aria-hidden="true">{state}{value}{problem}</span> }.into_any()
    }
}
