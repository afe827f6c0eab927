//! The moments of a timeline in sentences.

use tabane_runtime::history::{HistoryEvent, InstanceAction, InstanceNote};
use tabane_runtime::instances::ActivityInstance;
use tabane_runtime::tasks::TaskAction;
use tabane_runtime::{ActivityState, Text, Timestamp};
use tabane_sim::scenario::{Change, Moment, Timeline};

use super::words;
use crate::document::{Document, Key};

const MOST_CHANGES: usize = 12;

#[derive(Clone)]
pub struct Line {
    pub number: usize,
    pub at: Timestamp,
    pub commit: u32,
    /// When the activity that ends here had started.
    pub since: Option<Timestamp>,
    /// The id of the activity that starts here.
    pub begins: Option<Text>,
    /// What it is about.
    pub key: Key,
    pub subject: String,
    pub text: String,
    pub is_decision: bool,
    pub changes: Vec<String>,
}

impl Line {
    pub fn of(document: &Document, timeline: &Timeline, number: usize) -> Option<Self> {
        let moment = timeline.moment(number)?;
        let since = match &moment.event {
            Some(HistoryEvent::Activity(run)) if run.state.has_ended() => run.started_at,
            _ => None,
        };
        let mut changes: Vec<_> = moment
            .changes
            .iter()
            .take(MOST_CHANGES)
            .map(|it| change(document, it))
            .collect();
        let more = moment.changes.len() - changes.len();
        changes.extend((more > 0).then(|| format!("{more} more")));
        Some(Self {
            number,
            at: moment.at,
            commit: moment.commit,
            since,
            begins: moment.beginning().map(|run| run.activity.clone()),
            key: document.visible(words::node(document, &moment.subject)).key,
            subject: match words::title(document, &moment.subject) {
                title if moment.decision.is_some() && !title.ends_with(['?', '？']) => title + ":",
                title => title,
            },
            text: match &moment.decision {
                Some(decision) => words::titled(document, &decision.explain(&timeline.program)),
                None => happening(moment),
            },
            is_decision: moment.decision.is_some(),
            changes,
        })
    }
}

fn change(
    document: &Document,
    Change {
        name,
        before,
        after,
        ..
    }: &Change,
) -> String {
    let value = |it| words::value(document, it);
    if before.is_null() {
        format!("{name} = {}", value(after))
    } else {
        format!("{name}: {} → {}", value(before), value(after))
    }
}

fn happening(moment: &Moment) -> String {
    let Some(event) = &moment.event else {
        return "set variables".into();
    };
    match event {
        HistoryEvent::Instance(note) => about_instance(note),
        HistoryEvent::Activity(run) => about_activity(run, moment.at),
        HistoryEvent::Link { value, .. } => format!("is {value}"),
        HistoryEvent::Edge { .. } => "was taken".into(),
        HistoryEvent::Correlation { set, key, .. } => format!("holds the key {key} of {set}"),
        HistoryEvent::Fault { fault, .. } => format!("raised the fault {}", words::fault(fault)),
        HistoryEvent::Task(note) => match note.action {
            TaskAction::Offered => "is no longer held back",
            TaskAction::Joined => "has one more in its batch",
            TaskAction::Left => "has one fewer in its batch",
            TaskAction::Claimed => "was claimed",
            _ => "was changed",
        }
        .into(),
        HistoryEvent::Job(note) => format!("failed an attempt: {}", note.error),
        HistoryEvent::Message(note) => format!("received {}", note.name),
        _ => "was changed".into(),
    }
}

fn about_activity(run: &ActivityInstance, at: Timestamp) -> String {
    let took = run
        .started_at
        .and_then(|start| words::duration(at.millis() - start.millis()));
    let took = took
        .map(|took| format!(" after {took}"))
        .unwrap_or_default();
    match (run.state, run.kind) {
        (ActivityState::Omitted, _) => "was skipped".into(),
        (ActivityState::Faulting, _) => "is handling the fault".into(),
        (ActivityState::Canceled, _) => format!("was canceled{took}"),
        (ActivityState::Completed, _) => format!("completed{took}"),
        (_, "task") => "waits for a person".into(),
        (_, "invoke") => "called its service".into(),
        (_, "receive" | "wait" | "pick") => "began to wait".into(),
        (_, "onTimer") => "fired".into(),
        _ => "started".into(),
    }
}

fn about_instance(note: &InstanceNote) -> String {
    let detail = note.detail.as_deref().unwrap_or_default();
    match note.action {
        InstanceAction::Failed => {
            let cause = detail.split_once(": ").map_or(detail, |(_, cause)| cause);
            return format!("stopped with an incident: {cause}");
        }
        InstanceAction::Ended if !detail.is_empty() => return format!("ended: {detail}"),
        InstanceAction::Started => "started",
        InstanceAction::Ended => "ended",
        InstanceAction::Retried => "was retried",
        InstanceAction::Skipped => "was skipped by hand",
        InstanceAction::TakenOut => "was taken out of its batch",
        InstanceAction::Merged => "merged into a batch",
        InstanceAction::Succeeded => "goes on as another instance",
        _ => "was changed by an operator",
    }
    .into()
}
