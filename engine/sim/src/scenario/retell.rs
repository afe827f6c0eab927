//! Makes a scenario of an instance that ran elsewhere, from its history alone.

use std::sync::Arc;

use tabane_model::Program;
use tabane_model::program::{NodeKind, Trigger};
use tabane_runtime::history::{HistoryEntry, HistoryEvent, InstanceAction};
use tabane_runtime::instances::Instance;
use tabane_runtime::{InstanceState, Map, Result, Text, Timestamp, Value};

use super::format::{Scenario, Step};
use super::record::{Recording, ordinal, wait_until};
use super::stage::Zones;
use crate::capacity::survey;
use crate::trace::{Act, Deed, Trace};

/// An instance with all that it has done, and the version that it runs.
pub struct Past {
    pub instance: Instance,
    pub history: Vec<HistoryEntry>,
    pub source: Arc<[u8]>,
    pub program: Arc<Program>,
}

fn unless_empty(variables: Map) -> Value {
    match variables.is_empty() {
        true => Value::Null,
        false => variables.into(),
    }
}

fn step_for(program: &Program, deed: Deed) -> Option<Step> {
    let (mut step, node) = (Step::default(), &program[deed.node]);
    let id = Some(node.id.clone());
    step.nth = ordinal(deed.older).filter(|_| deed.older > 0);
    match deed.act {
        // The called instance's own steps lead to these.
        Act::Answered(_) | Act::Faulted(_) if matches!(node.kind, NodeKind::Call(_)) => {
            return None;
        }
        Act::Answered(data) => (step.complete, step.data) = (id, data),
        Act::Faulted(fault) => (step.complete, step.fault) = (id, Some(fault)),
        Act::FailedAttempt { error, is_last } => {
            (step.fail, step.error, step.permanent) = (id, Some(error), is_last)
        }
        Act::Heard(data) => {
            (step.nth, step.data) = (None, data);
            match &node.as_listener()?.trigger {
                Trigger::Message(name) => step.send = Some(name.clone()),
                Trigger::Signal(name) => step.signal = Some(name.clone()),
                _ => return None,
            }
        }
        Act::Unheard => return None,
        Act::Retried => step.retry = id,
        Act::Skipped => step.skip = id,
        Act::Set(variables) => (step.set, step.data) = (Some(program.id.clone()), variables.into()),
    }
    Some(step)
}

impl Past {
    /// With their times. The first starts it.
    fn steps(&self) -> Vec<(Timestamp, Step)> {
        let (instance, program) = (&self.instance, &*self.program);
        let Trace {
            variables, deeds, ..
        } = Trace::of(program, &self.history);
        let mut start = Step {
            start: Some(program.id.clone()),
            business_key: instance.business_key.clone(),
            data: unless_empty(variables),
            ..Step::default()
        };
        let mut steps = Vec::new();
        for deed in deeds {
            let is_start = survey::starts(&program[deed.node]);
            match (deed.at, step_for(program, deed)) {
                (_, Some(step)) if is_start && start.message.is_none() => {
                    (start.message, start.data) = (step.send, step.data)
                }
                (at, step) => steps.extend(step.map(|step| (at, step))),
            }
        }
        steps.insert(0, (instance.started_at, start));
        steps
    }

    fn termination(&self) -> Option<(Timestamp, Step)> {
        let exits = |entry: &HistoryEntry| matches!(&entry.event, HistoryEvent::Activity(run) if run.kind == "exit");
        let is_by_hand =
            self.instance.state == InstanceState::Terminated && !self.history.iter().any(exits);
        let step = Step {
            terminate: Some(self.program.id.clone()),
            ..Step::default()
        };
        Some((self.instance.ended_at.filter(|_| is_by_hand)?, step))
    }

    /// What was done to it that no step can do.
    fn caveat(&self) -> Option<&'static str> {
        self.history.iter().find_map(|entry| match &entry.event {
            HistoryEvent::Instance(note) => match note.action {
                InstanceAction::Moved => Some("an operator moved it"),
                InstanceAction::Migrated => Some("it began on another version"),
                InstanceAction::Merged => Some("it merged into another instance's batch"),
                _ => None,
            },
            _ => None,
        })
    }
}

/// `called` are the instances that it called, however remotely. It is played alone, even if it shared a batch.
pub async fn retell(past: &Past, called: &[Past], zones: Zones) -> Result<Recording> {
    let mut timed = past.steps();
    timed.extend(called.iter().flat_map(|it| it.steps().into_iter().skip(1)));
    timed.extend(past.termination());
    timed.sort_by_key(|(at, _)| *at);
    let (mut clock, mut steps) = (past.instance.started_at, Vec::new());
    for (at, step) in timed {
        steps.extend(wait_until(&mut clock, at));
        steps.push(step);
    }
    let family = || std::iter::once(past).chain(called);
    let latest = family().filter_map(|it| Some(it.history.last()?.at)).max();
    steps.extend(latest.and_then(|at| wait_until(&mut clock, at)));

    let mut definitions = Vec::<(Text, Arc<[u8]>)>::new();
    for Past {
        program, source, ..
    } in family()
    {
        if definitions.iter().all(|(known, _)| *known != program.id) {
            definitions.push((program.id.clone(), source.clone()));
        }
    }
    let scenario = Scenario {
        start_time: Some(past.instance.started_at),
        steps,
        ..Scenario::default()
    };
    let mut recording =
        Recording::of(scenario, definitions, Some(0), &past.instance, zones).await?;
    let caveat = family().find_map(Past::caveat).map(String::from);
    recording.caveat = caveat.or(recording.caveat);
    Ok(recording)
}
