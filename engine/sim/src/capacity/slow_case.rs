//! One of the slowest cases, as a scenario that replays it alone.

use serde::{Deserialize, Serialize};
use tabane_expr::{Period, Value};
use tabane_kernel::Fault;
use tabane_model::Program;
use tabane_model::program::Trigger;

use super::SECOND;
use super::load::Load;
use super::tally::{Act, Happening, Story};
use crate::scenario::{Scenario, Step};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SlowCase {
    /// Both count from 1, and the cases after the warm-up.
    pub replication: u32,
    pub number: u32,
    pub duration: f64,
    /// What happened to it, and when. Its `definitions` are left to fill in.
    pub scenario: Scenario,
}

fn step_for(program: &Program, Happening { node, act, .. }: &Happening) -> Step {
    let (mut step, node) = (Step::default(), &program[*node]);
    match act {
        Act::Result(data) => (step.complete, step.data) = (Some(node.id.clone()), data.clone()),
        Act::Fault(name) => {
            step.complete = Some(node.id.clone());
            step.fault = Some(Fault {
                name: name.clone(),
                message: None,
                data: Value::Null,
            });
        }
        Act::FailedAttempt => {
            (step.fail, step.error) = (Some(node.id.clone()), Some("a simulated failure".into()))
        }
        Act::Message(data) => {
            step.data = data.clone();
            match node
                .as_listener()
                .map(|listener| (&listener.trigger, listener.start))
            {
                Some((Trigger::Message(name), true)) => {
                    (step.start, step.message) = (Some(program.id.clone()), Some(name.clone()))
                }
                Some((Trigger::Message(name), false)) => step.send = Some(name.clone()),
                Some((Trigger::Signal(name), _)) => step.signal = Some(name.clone()),
                _ => {}
            }
        }
    }
    step
}

impl SlowCase {
    pub(super) fn new(program: &Program, load: &Load, story: &Story) -> Self {
        let mut steps = Vec::new();
        if !load.starts_by_message {
            steps.push(Step {
                start: Some(program.id.clone()),
                data: story.data.clone().into(),
                ..Step::default()
            });
        }
        let mut clock = story.arrived as i64;
        let mut wait_until = |time: f64| {
            let pause = time as i64 - std::mem::replace(&mut clock, time as i64);
            (pause > 0).then(|| Step {
                wait: Some(Period::from_millis(pause)),
                ..Step::default()
            })
        };
        for happening in &story.happenings {
            steps.extend(wait_until(happening.at));
            steps.push(step_for(program, happening));
        }
        steps.extend(wait_until(story.ended));
        Self {
            replication: story.replication,
            number: story.number,
            duration: story.duration / SECOND,
            scenario: Scenario {
                name: Some(format!(
                    "Case {} of replication {}",
                    story.number, story.replication
                )),
                start_time: Some(load.start.plus_millis(story.arrived as i64)),
                steps,
                ..Scenario::default()
            },
        }
    }
}
