//! From an instance to the states on its drawing.
//!
//! An activity shows its live run, or else its latest. Children are numbered after their parents, so a run
//! with a lower number than its container's belongs to an earlier repetition, and is not shown.

use foldhash::HashMap;
use tabane_runtime::batches::Batch;
use tabane_runtime::instances::{LiveActivity, WaitingFor};
use tabane_runtime::jobs::JobState;
use tabane_runtime::{ActivityState, Text, Timestamp};
use tabane_sim::scenario::{Picture, Stage};

use super::case::Case;
use super::words;
use crate::document::{Key, Kind, Node};
use crate::language::t;
use crate::overlay::{Overlay, Status};

/// What a node's children need to know of it.
#[derive(Clone, Copy, Default)]
struct Context {
    state: Option<ActivityState>,
    number: u64,
}

/// Fills in the case's `overlay` and `runs`. `reasons` are for activities that have none of their own.
pub fn light(case: &mut Case, picture: &Picture, reasons: &HashMap<Text, String>, now: Timestamp) {
    let document = case.document.clone();
    let mut live = HashMap::<Key, Vec<&LiveActivity>>::default();
    for run in &case.live.activities {
        if run.activity.parent == 0 || !run.activity.activity.contains('#') {
            live.entry(words::node(&document, &run.activity.activity).key)
                .or_default()
                .push(run);
        }
    }
    let (mut overlay, mut contexts) = (Overlay::default(), HashMap::<Key, Context>::default());
    let mut shown = HashMap::default();
    let has_ended = if case.past.is_some() {
        picture.has_ended
    } else {
        case.instance.state.has_ended()
    };
    let incidents: Vec<(&Text, &Text)> = match case.past {
        Some(_) => picture.incidents.iter().collect(),
        None => case
            .incidents
            .iter()
            .map(|incident| (&incident.activity, &incident.message))
            .collect(),
    };
    for node in document.nodes() {
        let parent = document.parent(node.key);
        let mut context = parent.map_or(Context::default(), |parent| contexts[&parent.key]);
        if node.kind.is_connection() {
            let value = picture
                .connections
                .get(node.id())
                .filter(|(number, _)| *number >= context.number);
            overlay
                .connections
                .extend(value.map(|(_, value)| (node.key, *value)));
            continue;
        }
        let history = match parent {
            None => picture.activities.get(&*format!("{}#process", node.id())),
            Some(_) => picture.activities.get(node.id()),
        };
        let latest = history.filter(|runs| runs.latest.number > context.number);
        let live = live.get(&node.key).map_or(&[][..], Vec::as_slice);
        let foremost = live
            .iter()
            .find(|run| is_active(run, node))
            .or(live.first());
        let run = foremost
            .map(|run| &run.activity)
            .or(latest.map(|runs| &runs.latest));
        // Cases and hidden containers pass on what they were given.
        let has_no_runs = !node.kind.has_id() || node.fields["hidden"] == true;
        context.state = match (run, context.state) {
            (Some(run), _) if has_ended && !run.state.has_ended() => Some(ActivityState::Canceled),
            (Some(run), _) => Some(run.state),
            _ if matches!(node.kind, Kind::Event | Kind::Fault) || node.slot.is_handler() => None,
            (_, skipped @ Some(ActivityState::Omitted | ActivityState::Unomission)) => skipped,

            (_, outer) if has_no_runs => outer,
            (_, Some(outer)) if !outer.has_ended() => Some(ActivityState::Unexecution),
            _ => None,
        };
        if let Some(run) = run {
            context.number = live
                .first()
                .map_or(run.number, |first| first.activity.number);
            shown.insert(node.key, run.clone());
        }
        contexts.insert(node.key, context);
        let Some(state) = context.state.filter(|_| !has_no_runs) else {
            continue;
        };
        if let Some(arm) =
            parent.filter(|parent| matches!(parent.kind, Kind::Case | Kind::Otherwise))
            && run
                .is_some_and(|run| run.started_at.is_some() && run.state != ActivityState::Omitted)
        {
            overlay.connections.insert(arm.key, true);
        }
        let active = live.iter().filter(|run| is_active(run, node)).count() as u64;
        let runs = history.map_or(0, |runs| runs.finished) + active;
        let batch = foremost
            .and_then(|_| case.batch_at(node.id()))
            .filter(|_| case.past.is_none());
        let incident = incidents
            .iter()
            .find(|(activity, _)| words::node(&document, activity).key == node.key);
        let reason = match (foremost, batch) {
            _ if incident.is_some() => incident.map(|(_, message)| message.to_string()),
            (_, Some((size, batch))) => Some(batch_in_words(size, batch)),
            _ if active > 1 => Some(t!("{0} under way", active)),
            (Some(run), _) => awaited(case, node, run, now),
            _ => None,
        };
        // A decision of an earlier repetition says nothing of this one, but a join is pending while it waits.
        let is_current = run.is_some() || node.kind == Kind::Gateway;
        let decided = reasons.get(node.id()).filter(|_| is_current).cloned();
        let fault = latest
            .and_then(|runs| runs.fault.as_ref())
            .filter(|_| matches!(state, ActivityState::Faulted | ActivityState::Faulting));
        let status = Status {
            state,
            has_incident: incident.is_some(),
            reason: reason
                .or(fault.map(|fault| t!("Fault {0}", fault)))
                .or(decided),
            count: (runs > 1 || runs > 0 && state == ActivityState::Unexecution).then_some(runs),
            fill: batch.map(|(size, batch)| (size, batch.max)),
        };
        overlay.elements.insert(node.key, status);
    }
    // A loop's count is that of its body.
    for node in document
        .nodes()
        .filter(|node| matches!(node.kind, Kind::While | Kind::ForEach))
    {
        let body = node
            .children
            .first()
            .and_then(|body| overlay.elements.get(&body.key));
        if let Some((count, status)) = body
            .and_then(|body| body.count)
            .zip(overlay.elements.get_mut(&node.key))
        {
            status.count = Some(count);
        }
    }
    (case.runs, case.overlay) = (shown, overlay);
}

/// Whether it has begun. A handler that is only listening has not.
fn is_active(run: &LiveActivity, node: &Node) -> bool {
    match run.activity.state {
        ActivityState::Awaiting => node.kind != Kind::Event,
        state => matches!(state, ActivityState::Executing | ActivityState::Faulting),
    }
}

/// Such as "Batch 2 of 5 · open".
pub fn batch_in_words(size: u32, batch: &Batch) -> String {
    let state = match batch {
        Batch { closed: true, .. } => t!("claimed"),
        Batch {
            held_until: Some(_),
            ..
        } => t!("held"),
        _ if size >= batch.max => t!("full"),
        _ => t!("open"),
    };
    t!("Batch {0} of {1} · {2}", size, batch.max, state)
}

fn awaited(case: &Case, node: &Node, run: &LiveActivity, now: Timestamp) -> Option<String> {
    Some(match run.waiting_for.as_ref()? {
        WaitingFor::Turn => return None,
        WaitingFor::Link { link } => {
            let source = words::node(&case.document, link).text("from");
            t!("Awaits {0}", words::title(&case.document, source))
        }
        WaitingFor::Lock => t!("Awaits an isolated scope").into(),
        WaitingFor::Timer { due } => t!("Fires {0}", words::relative(*due, now)),
        WaitingFor::Repair => t!("Awaits repair").into(),
        WaitingFor::Answer => {
            if let Some(details) = case.tasks.iter().find(|details| details.task.id == run.id) {
                return Some(super::work::performers(&details.task, now));
            }
            let job = case
                .jobs
                .iter()
                .map(|assignment| &assignment.job)
                .find(|job| job.id == run.id);
            let next = job.and_then(|job| match job.state {
                JobState::Retrying => Some((t!("Retries"), job.until?)),
                _ => Some((t!("The mock answers"), Stage::answer_time(job)?)),
            });
            match (next, node.kind) {
                (Some((what, at)), _) => format!("{what} {}", words::relative(at, now)),
                (_, Kind::Task) => t!("Awaits a person").into(),
                (_, Kind::Invoke | Kind::Function) => t!("Awaits an answer").into(),
                (_, Kind::Call) => t!("Awaits process {0}", node.text("process")),
                _ if !node.text("message").is_empty() => {
                    t!("Awaits message {0}", node.text("message"))
                }
                _ if !node.text("signal").is_empty() => {
                    t!("Awaits signal {0}", node.text("signal"))
                }
                _ => match node.fields["condition"]["when"].as_str() {
                    Some(condition) => t!("Awaits {0}", condition),
                    None => t!("Awaits its event").into(),
                },
            }
        }
    })
}
