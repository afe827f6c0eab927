//! Journals as text.

use tabane_expr::{Text, Value};
use tabane_kernel::{Effect, Event, Fault, Journal, Wait};
use tabane_model::Program;

/// Events and effects are kept apart, so that the text does not depend on where steps end.
#[derive(Default)]
pub struct Trace {
    events: Vec<String>,
    effects: Vec<String>,
    /// The activity of the last line of `events`, to which its further states are added.
    latest: Option<u64>,
}

impl Trace {
    pub fn take(&mut self) -> Vec<String> {
        let Self {
            mut events,
            effects,
            ..
        } = std::mem::take(self);
        events.extend(effects);
        events
    }

    pub fn add(&mut self, program: &Program, journal: &Journal) {
        for event in journal.events.iter().flatten() {
            self.add_event(program, event);
        }
        for effect in &journal.effects {
            self.effects.push(match effect {
                Effect::Open { handle, node, wait } => format!(
                    "open {}#{}: {}",
                    program[*node].id,
                    handle.number(),
                    show_wait(wait)
                ),
                Effect::Close { number } => format!("close #{number}"),
                Effect::Reply {
                    message_id,
                    name,
                    answer,
                    ..
                } => {
                    format!(
                        "reply {name} {message_id}: {}",
                        answer.as_ref().map_or_else(show_fault, Value::to_string)
                    )
                }
                Effect::Send {
                    name,
                    data,
                    business_key,
                    ..
                } => format!("send {name} {data}{}", detail("to", business_key)),
                Effect::Signal { name, data } => format!("signal {name} {data}"),
                Effect::Skip { node, .. } => format!("skip {}", program[*node].id),
                Effect::Claim { key, .. } => format!("claim {key}"),
                Effect::Release { key, .. } => format!("release {key}"),
            });
        }
    }

    fn add_event(&mut self, program: &Program, event: &Event) {
        let latest = self.latest.take();
        let line = match event {
            Event::Activity(record) => {
                self.latest = Some(record.number);
                let start = match latest == self.latest {
                    true => self.events.pop().unwrap() + ",",
                    false => format!(
                        "{}#{}",
                        program[record.node].id.trim_start_matches("p#"),
                        record.number
                    ),
                };
                format!("{start} {:?}", record.state)
            }
            Event::Link {
                link,
                repeat: 0,
                value,
            } => format!("link {} {value}", program[*link].id),
            Event::Link {
                link,
                repeat,
                value,
            } => format!("link {} {value} in #{repeat}", program[*link].id),
            Event::Edge(edge) => format!("edge {}", program[*edge].id),
            Event::Variable {
                name,
                value,
                scope_number,
                ..
            } => format!("{name}#{scope_number} = {value:.80}"),
            Event::Correlation {
                set, key, valid, ..
            } => format!(
                "set {set} {key} {}",
                if *valid { "valid" } else { "invalid" }
            ),
            Event::Fault { fault, .. } => show_fault(fault),
        };
        self.events.push(line);
    }
}

pub fn detail(label: &str, value: &Option<impl std::fmt::Display>) -> String {
    value
        .as_ref()
        .map_or(String::new(), |value| format!(" {label} {value:.200}"))
}

pub fn show_fault(fault: &Fault) -> String {
    let data = Some(&fault.data).filter(|data| !data.is_null());
    format!(
        "fault {}{}{}",
        fault.name,
        detail("saying", &fault.message),
        detail("with", &data)
    )
}

fn show_wait(wait: &Wait) -> String {
    let people = |names: &[Text]| (!names.is_empty()).then(|| names.join(", "));
    match wait {
        Wait::Timer { due } => format!("timer {due}"),
        Wait::Message { name, keys } if keys.is_empty() => format!("message {name}"),
        Wait::Message { name, keys } => format!("message {name} {keys:?}"),
        Wait::Relay { kind, name, .. } => format!("relay {kind:?} {name}"),
        Wait::Signal { name } => format!("signal {name}"),
        Wait::Change { variable } => format!("change {variable}"),
        Wait::Job {
            topic,
            input,
            batch_key,
        } => format!(
            "job {topic}{}{}",
            detail("with", input),
            detail("batch", batch_key)
        ),
        Wait::Task(task) => [
            "task".to_owned(),
            detail("saying", &task.description),
            detail("for", &task.assignee),
            detail("users", &people(&task.candidate_users)),
            detail("groups", &people(&task.candidate_groups)),
            detail("priority", &task.priority),
            detail("due", &task.due),
            detail("with", &task.input),
            detail("batch", &task.batch_key),
        ]
        .concat(),
        Wait::Call {
            process,
            business_key,
            input,
        } => format!("call {process} {input}{}", detail("as", business_key)),
        Wait::Incident { cause, message } => format!("incident {cause:?}, {message}"),
    }
}
