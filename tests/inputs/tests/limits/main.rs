//! The limits of `docs/limits.md`: input at each one is accepted, and input past it is refused by name.
//!
//! Every test runs in a process of its own, under a cap on memory and processor time. Those that are slow without
//! optimisation are ignored, and `make soak-limits` runs them.
#![cfg(target_os = "linux")]

/// Declares tests that run under the caps.
macro_rules! capped {
    ($($(#[$attribute:meta])* fn $name:ident() $body:block)*) => {$(
        #[test]
        $(#[$attribute])*
        fn $name() {
            crate::caps::run(|| $body)
        }
    )*};
}

mod caps;
mod expressions;
mod files;
mod growth;
mod instances;
mod simulation;
mod xml;

use std::fmt::Display;

use serde_json::{Value as Json, json};
use tabane_inputs::{Rig, file};
use tabane_runtime::Options;
use tabane_runtime::instances::StartInstance;

const MIB: usize = 1 << 20;

type Outcome = Result<(), String>;

fn outcome<T>(result: Result<T, impl Display>) -> Outcome {
    result.map(drop).map_err(|error| error.to_string())
}

#[track_caller]
fn refused(words: &str, outcome: Outcome) {
    let error = outcome.expect_err(words);
    assert!(error.contains(words), "{words:?} is not in: {error:.500}");
}

#[track_caller]
fn holds(limit: usize, words: &str, mut attempt: impl FnMut(usize) -> Outcome) {
    if let Err(error) = attempt(limit) {
        panic!("refused at the limit: {error:.500}");
    }
    refused(words, attempt(limit + 1));
}

fn nest(open: &str, inner: &str, close: &str, depth: usize) -> String {
    [&open.repeat(depth), inner, &close.repeat(depth)].concat()
}

fn numbered(count: usize, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect()
}

fn padded(text: &str, size: usize) -> String {
    text.to_owned() + &" ".repeat(size - text.len())
}

fn deploy(name: &str, content: impl AsRef<[u8]>) -> Outcome {
    outcome(Rig::in_memory(Options::default()).deploy(vec![file(name, content)]))
}

fn process(body: Json) -> String {
    json!({ "id": "p", "open": true, "body": body }).to_string()
}

/// An engine that has the open process `p`.
fn with(body: Json) -> Rig {
    let rig = Rig::in_memory(Options::default());
    let definition = file("p.tabane.json", process(body));
    rig.deploy(vec![definition]).unwrap();
    rig
}

fn start(rig: &Rig, variables: Json) -> tabane_runtime::Result<Json> {
    rig.run::<StartInstance>(json!({ "process": "p", "variables": variables }))
}

fn empty() -> Json {
    json!({ "id": "nothing", "kind": "empty" })
}

fn each(count: usize, is_parallel: bool, body: Json) -> Json {
    json!({ "id": "each", "kind": "forEach", "from": "1", "to": count.to_string(), "parallel": is_parallel, "body": body })
}

fn bpmn(content: &str) -> String {
    let namespace = tabane_bpmn::namespaces::MODEL;
    format!(
        "<definitions xmlns='{namespace}' targetNamespace='urn:a'><process id='p'>{content}</process></definitions>"
    )
}

fn flow(from: impl Display, to: impl Display) -> String {
    format!("<sequenceFlow id='{from}-{to}' sourceRef='{from}' targetRef='{to}'/>")
}
