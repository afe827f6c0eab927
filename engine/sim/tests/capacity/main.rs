//! Capacity simulation: against queueing theory, against the runtime, and on the files that people give it.

mod behaviour;
mod files;
mod measuring;
mod runtime;
mod sheet;
mod theory;

use serde_json::{Value as Json, json};
use tabane_expr::{SystemZones, Value};
use tabane_model::{Diagnostic, Program};
use tabane_sim::capacity::{Report, simulate};

const EXPENSE: &str = include_str!("../../../../examples/expense.tabane.json");
const EXPENSE_LOAD: &str = include_str!("../../../../examples/expense.load.json");
const BOTTLENECK: &str = include_str!("../../../../examples/bottleneck.tabane.json");
const BOTTLENECK_LOAD: &str = include_str!("../../../../examples/bottleneck.load.json");

const ORDER: &str = include_str!("../../../../examples/order.tabane.json");
const ORDER_LOAD: &str = include_str!("../../../../examples/order.load.json");

fn parse(text: &str) -> Json {
    serde_json::from_str(text).unwrap()
}

/// The first object, with the properties of the second.
fn with(mut base: Json, more: Json) -> Json {
    base.as_object_mut()
        .unwrap()
        .extend(more.as_object().unwrap().clone());
    base
}

/// A process that does these in order, and takes any variable.
fn process(steps: Json) -> Json {
    json!({ "id": "p", "open": true, "body": { "id": "main", "kind": "sequence", "steps": steps } })
}

fn review(more: Json) -> Json {
    with(
        json!({ "id": "review", "kind": "task", "candidateGroups": ["clerks"] }),
        more,
    )
}

fn desk() -> Json {
    process(json!([review(json!({}))]))
}

fn compile(definition: &Json) -> Program {
    let compiled = tabane_model::load(definition.to_string().as_bytes());
    compiled
        .program
        .unwrap_or_else(|| panic!("{:#?}", compiled.diagnostics))
}

fn attempt(definition: &Json, load: &str, csv: &[u8]) -> Result<Report, Vec<Diagnostic>> {
    let files = |name: &str| {
        if name == "cases.csv" {
            Ok(csv.to_vec())
        } else {
            Err("it is not there".into())
        }
    };
    simulate(
        &compile(definition),
        load.as_bytes(),
        &files,
        &SystemZones,
        &mut |_| (),
    )
}

#[track_caller]
fn run(definition: &Json, load: Json) -> Report {
    attempt(definition, &load.to_string(), b"").unwrap()
}

/// What the slowest cases started with, in the order of their arrival.
fn data_of(report: &Report) -> Vec<Value> {
    let mut cases = Vec::from_iter(&report.slowest);
    cases.sort_by_key(|case| case.number);
    cases
        .iter()
        .map(|case| case.scenario.steps[0].data.clone())
        .collect()
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance * expected.abs(),
        "found {found}, expected {expected}"
    );
}
