//! Runs whatever has been deployed for a while, doing to it what people, workers and the clock would.

use serde_json::{Value as Json, json};
use tabane_inputs::{Rig, parse};
use tabane_model::Program;
use tabane_model::program::{NodeId, Trigger};
use tabane_runtime::history::GetHistory;
use tabane_runtime::incidents::{IncidentQuery, RetryIncident, SkipActivity};
use tabane_runtime::instances::{GetActivities, InstanceQuery, StartInstance, TerminateInstance};
use tabane_runtime::jobs::{CompleteJob, JobQuery};
use tabane_runtime::messages::SendMessage;
use tabane_runtime::repository::{DefinitionQuery, GetOutline, Resource};
use tabane_runtime::signals::SendSignal;
use tabane_runtime::tasks::{CompleteTask, TaskQuery};
use tabane_runtime::{ErrorCode, Options, Result};
use tabane_xmlexpr::{Vocabulary, message_name, message_of};

use crate::runner::Case;

const FEW: u32 = 3;

pub fn options() -> Options {
    Options {
        budget: 500,
        runaway_actions: 2_000,
        ..Options::default()
    }
}

/// Returns whether the files could be deployed.
pub fn deploy_and_run(case: &mut Case, files: Vec<Resource>) -> bool {
    let rig = Rig::in_memory(options());
    let is_deployed = allowing_refusal(rig.deploy(files)).unwrap().is_some();
    if is_deployed {
        run(case, &rig, 4).unwrap();
        finish(&rig).unwrap();
    }
    is_deployed
}

/// A refusal is an answer. A failure of the store, which includes state that makes no sense, is not.
fn allowing_refusal<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if matches!(error.code, ErrorCode::Storage | ErrorCode::Damaged) => Err(error),
        outcome => Ok(outcome.ok()),
    }
}

fn inputs(case: &mut Case, program: &Program) -> Json {
    let root = program[NodeId::ROOT].as_scope().unwrap();
    let values = [
        json!(true),
        json!(2),
        json!("a"),
        json!([1, 2]),
        json!({ "id": 1 }),
    ];
    let mut given = match root.open {
        true => json!({ "a": true, "b": case.random.bool(), "x": 1, "n": 2, "items": [1, 2] }),
        false => json!({}),
    };
    for (name, variable) in &root.variables {
        let fits = |it: &&Json| variable.value_type.conform(parse((*it).clone())).is_ok();
        let fitting: Vec<_> = values.iter().filter(fits).collect();
        if let Some(value) = case
            .random
            .choice(fitting)
            .filter(|_| variable.input.is_some())
        {
            given[&**name] = value.clone();
        }
    }
    given
}

fn data_of_message(program: &Program, name: &str) -> Json {
    if let Some(vocabulary) = program.language.as_deref().and_then(Vocabulary::of) {
        for (link, port_type) in vocabulary.served() {
            let mut operations = port_type.operations.iter();
            if let Some(operation) = operations.find(|it| message_name(link, &it.name) == name) {
                let services = &vocabulary.services;
                let message = services.messages.get(&operation.input);
                let parts = message.map(|it| services.sample(it)).unwrap_or_default();
                return json!(message_of(parts, None));
            }
        }
    }
    Json::Null
}

fn stimulate(case: &mut Case, rig: &Rig, program: &Program) -> Result {
    let listeners = program.iter().filter_map(|(_, node)| node.as_listener());
    let triggers = listeners.map(|it| &it.trigger);
    let triggers = triggers.chain(program.start_events.iter().map(|it| &it.trigger));
    for trigger in triggers.take(20).filter(|_| !case.one_in(3)) {
        allowing_refusal(match trigger {
            Trigger::Message(name) => {
                let data = data_of_message(program, name);
                rig.run::<SendMessage>(json!({ "name": name, "data": data }))
            }
            Trigger::Signal(name) => rig.run::<SendSignal>(json!({ "name": name })),
            _ => continue,
        })?;
    }
    Ok(())
}

fn work(case: &mut Case, rig: &Rig) -> Result {
    let results = [
        Json::Null,
        json!({ "approved": true }),
        json!({ "amount": 5 }),
    ];
    let faults = [
        Json::Null,
        Json::Null,
        Json::Null,
        json!({ "name": "declined" }),
    ];
    for task in rig.list::<TaskQuery>(FEW)? {
        allowing_refusal(rig.run::<CompleteTask>(json!({
            "task": task["id"], "revision": task["batch"]["revision"],
            "result": case.pick(&results), "fault": case.pick(&faults),
        })))?;
    }
    for job in rig.list::<JobQuery>(FEW)? {
        for taken in allowing_refusal(rig.acquire(&job["topic"], 1))?.unwrap_or_default() {
            allowing_refusal(rig.run::<CompleteJob>(json!({
                "job": taken["job"]["id"], "worker": "w",
                "result": case.pick(&results), "fault": case.pick(&faults),
            })))?;
        }
    }
    for incident in rig.list::<IncidentQuery>(FEW)? {
        allowing_refusal(match case.one_in(2) {
            true => rig.run::<RetryIncident>(json!({ "incident": incident["id"] })),
            false => rig.run::<SkipActivity>(json!({ "activity": incident["id"] })),
        })?;
    }
    Ok(())
}

pub fn run(case: &mut Case, rig: &Rig, rounds: usize) -> Result {
    let mut programs = Vec::new();
    for found in rig.list::<DefinitionQuery>(2 * FEW)? {
        let definition = parse(found["id"].clone());
        let program = rig.get(GetOutline { definition })?.program;
        let start = json!({ "process": program.id, "variables": inputs(case, &program) });
        allowing_refusal(rig.run::<StartInstance>(start))?;
        programs.push(program);
    }
    for _ in 0..rounds {
        for program in &programs {
            stimulate(case, rig, program)?;
        }
        work(case, rig)?;
        rig.step(30)?;
    }
    Ok(())
}

pub fn finish(rig: &Rig) -> Result {
    for instance in rig.list::<InstanceQuery>(4 * FEW)? {
        let named = json!({ "instance": instance["id"] });
        allowing_refusal(rig.get(parse::<GetActivities>(named.clone())))?;
        allowing_refusal(rig.get(parse::<GetHistory>(named.clone())))?;
        allowing_refusal(rig.run::<TerminateInstance>(named))?;
    }
    Ok(())
}
