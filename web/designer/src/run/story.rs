//! The moments of a timeline in sentences.

use tabane_runtime::history::{HistoryEvent, InstanceAction, InstanceNote};
use tabane_runtime::instances::ActivityInstance;
use tabane_runtime::tasks::TaskAction;
use tabane_runtime::{ActivityState, Text, Timestamp};
use tabane_sim::scenario::{Change, Moment, Timeline};

use super::words;
use crate::document::{Document, Key};
use crate::language::t;

const MOST_CHANGES: usize = 12;

#[derive(Clone)]
pub struct Line {
    pub number: usize,
    pub at: Timestamp,
    pub commit: u32,
    /// The user whose command led to it.
    pub by: Option<Text>,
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
        changes.extend((more > 0).then(|| t!("{0} more", more)));
        Some(Self {
            number,
            at: moment.at,
            commit: moment.commit,
            by: moment.by.clone(),
            since,
            begins: moment.beginning().map(|run| run.activity.clone()),
            key: document.visible(words::node(document, &moment.subject)).key,
            subject: match words::title(document, &moment.subject) {
                title if moment.decision.is_some() && !title.ends_with(['?', '？']) => title + ":",
                title => title,
            },
            text: match &moment.decision {
                Some(decision) => words::titled(document, &decision.explain(&timeline.program)),
                None => happening(document, moment),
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

fn happening(document: &Document, moment: &Moment) -> String {
    let Some(event) = &moment.event else {
        return t!("set variables").into();
    };
    match event {
        HistoryEvent::Instance(note) => about_instance(document, note),
        HistoryEvent::Activity(run) => about_activity(run, moment.at),
        HistoryEvent::Link { value, .. } => t!("is {0}", value),
        HistoryEvent::Edge { .. } => t!("was taken").into(),
        HistoryEvent::Correlation { set, key, .. } => t!("holds the key {0} of {1}", key, set),
        HistoryEvent::Fault { fault, .. } => t!("raised the fault {0}", words::fault(fault)),
        HistoryEvent::Task(note) => match note.action {
            TaskAction::Offered => t!("is no longer held back"),
            TaskAction::Joined => t!("has one more in its batch"),
            TaskAction::Left => t!("has one fewer in its batch"),
            TaskAction::Claimed => t!("was claimed"),
            TaskAction::Released => t!("was released"),
            TaskAction::Delegated => t!("was delegated"),
            TaskAction::Resolved => t!("was handed back"),
            TaskAction::Commented => t!("got a comment"),
            _ => t!("was changed"),
        }
        .into(),
        HistoryEvent::Job(note) => t!("failed an attempt: {0}", note.error),
        HistoryEvent::Message(note) => t!("received {0}", note.name),
        _ => t!("was changed").into(),
    }
}

fn about_activity(run: &ActivityInstance, at: Timestamp) -> String {
    let took = run
        .started_at
        .and_then(|start| words::duration(at.millis() - start.millis()));
    let took = took.map(|took| t!(" after {0}", took)).unwrap_or_default();
    match (run.state, run.kind) {
        (ActivityState::Omitted, _) => t!("was skipped").into(),
        (ActivityState::Faulting, _) => t!("is handling the fault").into(),
        (ActivityState::Canceled, _) => t!("was canceled{0}", took),
        (ActivityState::Completed, _) => t!("completed{0}", took),
        (_, "task") => t!("waits for a person").into(),
        (_, "invoke") => t!("called its service").into(),
        (_, "receive" | "wait" | "pick") => t!("began to wait").into(),
        (_, "onTimer") => t!("fired").into(),
        _ => t!("started").into(),
    }
}

fn about_instance(document: &Document, note: &InstanceNote) -> String {
    let detail = note.detail.as_deref().unwrap_or_default();
    match note.action {
        InstanceAction::Failed => {
            let cause = detail.split_once(": ").map_or(detail, |(_, cause)| cause);
            return t!("stopped with an incident: {0}", cause);
        }
        InstanceAction::Ended if !detail.is_empty() => return t!("ended: {0}", detail),
        InstanceAction::Started => t!("started"),
        InstanceAction::Ended => t!("ended"),
        InstanceAction::Retried => t!("was retried"),
        InstanceAction::Skipped => t!("was skipped by hand"),
        InstanceAction::TakenOut => t!("was taken out of its batch"),
        InstanceAction::Merged => t!("merged into a batch"),
        InstanceAction::Succeeded => t!("goes on as another instance"),
        InstanceAction::Suspended => t!("was suspended"),
        InstanceAction::Resumed => t!("was resumed"),
        InstanceAction::Moved => return t!("was moved to {0}", words::title(document, detail)),
        InstanceAction::Migrated => t!("was migrated"),
    }
    .into()
}
