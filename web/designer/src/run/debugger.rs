//! Breakpoints, and stepping through the selected instance's timeline.
//!
//! The engine runs a command until every branch waits. A breakpoint stops the page at its moment in the
//! history of that command, and holds back the clock and the mocks until the user goes on.

use std::sync::Arc;

use leptos::prelude::*;
use tabane_runtime::history::GetHistory;
use tabane_runtime::{Id, Result, Text};
use tabane_sim::scenario::Timeline;

use super::Run;
use super::case::Case;
use super::session::Session;
use super::snapshot::{Snapshot, unless_gone};
use crate::document::{Document, Key, Kind, Node};
use crate::language::t;
use crate::widgets::{any_button, button, closest, div, element, icon, nothing, on_window, span};

const HISTORY_PAGE: u32 = 1_000;
const BREAKPOINTS: &str = "tabane-breakpoints";

/// The history of the selected instance, as far as it has been read.
pub struct Followed {
    pub instance: Id,
    pub timeline: Timeline,
    cursor: Option<String>,
}

#[derive(Clone, Copy)]
pub struct Debugger {
    /// The moment that is shown, unless it is the present.
    pub moment: RwSignal<Option<usize>>,
    /// The ids of activities.
    breakpoints: RwSignal<Vec<Text>>,
    /// The first moment at which a breakpoint may stop. With none, the whole past is let be.
    unchecked: StoredValue<Option<usize>>,
}

impl Debugger {
    pub fn restore() -> Self {
        let stored =
            crate::storage::session().and_then(|storage| storage.get_item(BREAKPOINTS).ok()?);
        Self {
            moment: RwSignal::default(),
            breakpoints: RwSignal::new(
                stored.unwrap_or_default().lines().map(Text::from).collect(),
            ),
            unchecked: StoredValue::default(),
        }
    }

    pub fn is_paused(self) -> bool {
        self.moment.read_untracked().is_some()
    }

    /// Another instance is about to be shown.
    pub fn let_go(self) {
        self.moment.set(None);
        self.unchecked.set_value(None);
    }

    pub fn marked(self, document: &Document) -> Vec<Key> {
        let ids = self.breakpoints.get_untracked();
        ids.iter()
            .filter_map(|id| Some(document.find(id)?.key))
            .collect()
    }

    pub fn has_breakpoint(self, id: Option<&Text>) -> bool {
        id.is_some_and(|id| self.breakpoints.read().contains(id))
    }
}

/// Whether its start is a moment of the timeline.
fn can_break(node: &Node) -> bool {
    let is_structure = node.kind == Kind::Sequence && node.text("name").is_empty();
    let runs = node.kind.is_activity() || matches!(node.kind, Kind::Event | Kind::Fault);
    runs && !is_structure && node.fields["hidden"] != true
}

impl Run {
    /// Selects a new instance, whose first moments have yet to pass the breakpoints.
    pub(super) fn watch_from_start(self, id: Id) {
        self.debugger.let_go();
        self.select(id);
        self.debugger.unchecked.set_value(Some(0));
    }

    /// Reads some more of the selected instance's history, and stops at a breakpoint in it. Says whether
    /// there is more.
    pub(super) async fn follow(self, session: &Session) -> Result<bool> {
        let Some(instance) = self.selected.get_untracked() else {
            return Ok(false);
        };
        let is_known = |followed: &Followed| followed.instance == instance;
        if !session
            .cache
            .borrow()
            .followed
            .as_ref()
            .is_some_and(is_known)
        {
            let Some(found) = unless_gone(session.instance(instance).await)? else {
                return Ok(false);
            };
            let timeline = Timeline::new(session.version(found.definition).await?.program);
            session.cache.borrow_mut().followed = Some(Followed {
                instance,
                timeline,
                cursor: None,
            });
        }
        let page = GetHistory {
            instance,
            after: session
                .cache
                .borrow()
                .followed
                .as_ref()
                .and_then(|it| it.cursor.clone()),
            limit: Some(HISTORY_PAGE),
        };
        let history = unless_gone(session.get(page).await)?;
        let mut cache = session.cache.borrow_mut();
        let Some((
            history,
            Followed {
                timeline, cursor, ..
            },
        )) = history.zip(cache.followed.as_mut())
        else {
            return Ok(false);
        };
        *cursor = Some(history.end);
        history
            .entries
            .into_iter()
            .for_each(|entry| drop(timeline.add(entry)));

        if self.selected.get_untracked() == Some(instance) && !self.shows_real.get_untracked() {
            self.stop_at_breakpoint(timeline, history.has_more);
        }
        // What follows a breakpoint could push its moment out of the timeline.
        Ok(history.has_more && !self.debugger.is_paused())
    }

    pub(super) fn stop_at_breakpoint(self, timeline: &Timeline, has_more: bool) {
        let Debugger {
            moment,
            breakpoints,
            unchecked,
        } = self.debugger;
        if !self.debugger.is_paused() {
            let first = unchecked.get_value();
            if let Some(hit) = first
                .and_then(|first| timeline.next_beginning(first, &breakpoints.read_untracked()))
            {
                moment.set(Some(hit));
                self.follows.set_value(true);
            }
            unchecked.set_value((first.is_some() || !has_more).then_some(timeline.span().end));
        }
    }

    pub(super) fn go_to(self, moment: usize) {
        self.debugger.moment.set(Some(moment));
        self.follows.set_value(true);
        self.wake();
    }

    /// A step forwards from the last moment leads to the present.
    pub(super) fn step_by(self, distance: isize) {
        let Some(span) = self
            .snapshot
            .read_untracked()
            .case
            .as_ref()
            .map(|case| case.span.clone())
        else {
            return;
        };
        let shown = self.debugger.moment.get_untracked();
        let wanted = shown
            .unwrap_or(span.end.saturating_sub(1))
            .saturating_add_signed(distance);
        if wanted < span.end {
            self.go_to(wanted.max(span.start));
        } else {
            self.resume();
        }
    }

    /// Goes on to the next breakpoint, or else to the present.
    pub(super) fn resume(self) {
        if let Some(moment) = self.debugger.moment.get_untracked() {
            self.debugger.moment.set(None);
            self.debugger.unchecked.set_value(Some(moment + 1));
            self.follows.set_value(true);
            self.wake();
        }
    }

    fn toggle_breakpoint(self, id: &str) {
        self.debugger.breakpoints.update(|ids| {
            match ids.iter().position(|other| **other == *id) {
                Some(index) => drop(ids.remove(index)),
                None => ids.push(id.into()),
            }
            crate::storage::session().map(|storage| storage.set_item(BREAKPOINTS, &ids.join("\n")));
        });
        self.wake();
    }

    pub(super) fn listen_to_keys(self) {
        on_window(leptos::ev::keydown, move |event| {
            let is_modified = event.ctrl_key() || event.meta_key() || event.alt_key();
            if !self.is_open() || is_modified || closest(&event, "dialog").is_some() {
                return;
            }
            let is_stepping = closest(&event, ".canvas, .timeline").is_some();
            let document = self.studio.current();
            let selected = document.get(self.studio.selection.get_untracked());
            match (
                event.key().as_str(),
                selected.filter(|node| can_break(node)),
            ) {
                (",", _) if is_stepping => self.step_by(-1),
                (".", _) if is_stepping => self.step_by(1),
                ("F8", _) => self.resume(),
                ("F9", Some(node)) => self.toggle_breakpoint(node.id()),
                _ => return,
            }
            event.prevent_default();
        });
    }
}

/// The button that sets or removes a node's breakpoint, if it can have one.
pub fn toggle(run: Run, node: &Node) -> Option<AnyView> {
    let id = can_break(node).then(|| Text::from(node.id()))?;
    let label = if run.debugger.has_breakpoint(Some(&id)) {
        t!("Remove breakpoint")
    } else {
        t!("Add breakpoint")
    };
    let action = move || {
        run.toggle_breakpoint(&id);
        run.studio.focus(&[".facts .button"]);
    };
    Some(any_button(
        "breakpoint",
        label.into(),
        true,
        None,
        Arc::new(action),
    ))
}

/// Takes the place of the cards while the past is shown.
pub fn pause(run: Run, _: &Snapshot, case: &Case) -> AnyView {
    let Some(past) = &case.past else {
        return nothing();
    };
    let (glyph, title) = match run.debugger.has_breakpoint(past.begins.as_ref()) {
        true => ("breakpoint", t!("At a breakpoint").into()),
        false => (
            "back",
            t!("Back at step {0} of {1}", past.number + 1, case.span.end),
        ),
    };
    let mut buttons = vec![button("running", t!("Continue"), move || run.resume())];
    let (id, commit, at) = (case.instance.id, past.commit, past.at);
    let has_later = case.lines.last().is_some_and(|last| last.commit > commit);
    let is_origin = case.instance.parent.or(case.instance.predecessor).is_none();
    if has_later && is_origin && !run.shows_real.get_untracked() {
        buttons.push(button("switch", t!("Try another way"), move || {
            run.branch_off(id, commit, at)
        }));
    }
    let content = vec![
        div(
            "header",
            vec![icon(glyph), element("h3", "", None, vec![span("", title)])],
        ),
        div(
            "description",
            vec![
                span("strong", past.subject.clone()),
                span("", format!(" {}", past.text)),
            ],
        ),
        div("buttons", buttons),
    ];
    element("section", "work past", Some(t!("Paused").into()), content)
}
