//! Random processes in which each result leaves a mark in the variable `log`.

use serde_json::{Value, json};
use tabane_definitions::Generator;
use tabane_model::Definition;
use tabane_runtime::repository::Deploy;

pub const PROCESS: &str = "p";
/// The engines' hosts serve the first, and workers the second.
pub const TOPICS: [&str; 2] = ["own", "remote"];

pub struct Processes {
    /// The process that is called, and two versions of the one that is started.
    pub deploys: [Deploy; 3],
    /// The ids of the handlers that listen for nothing until their correlation set has a key.
    pub keyed_handlers: Vec<String>,
}

impl Processes {
    pub fn new(seed: u64) -> Self {
        let mut random = Generator::new(seed);
        let depth = random.rng.u32(1..3);
        let first = random.definition_of(depth);
        let mut second = first.clone();
        random.edit(&mut second);
        let called =
            json!({ "id": "other", "variables": [], "body": { "id": "inner", "kind": "task" } });
        let called = serde_json::from_value(called).unwrap();
        let mut keyed_handlers = Vec::new();
        let deploys = [called, first, second].map(|it| deployable(&it, seed, &mut keyed_handlers));
        Self {
            deploys,
            keyed_handlers,
        }
    }
}

fn deployable(definition: &Definition, seed: u64, keyed_handlers: &mut Vec<String>) -> Deploy {
    let mut marked = json!(definition);
    if !seed.is_multiple_of(3) && definition.id == PROCESS {
        marked["correlationSets"][0]["shared"] = json!(true);
    }
    mark(&mut marked, seed, keyed_handlers);
    let mut variables = marked["variables"].as_array().cloned().unwrap_or_default();
    variables.extend([
        json!({ "name": "log", "initial": "''" }),
        json!({ "name": "lot" }),
    ]);
    marked["variables"] = json!(variables);

    // Where a merge would leave something else going on, the process has none.
    let mut merging = marked.clone();
    let batch = json!({ "key": "lot", "max": 3, "merge": true });
    let gather =
        json!({ "id": "gather", "kind": "task", "batch": batch, "output": logging("result") });
    if let Some(steps) = merging["body"]["steps"]
        .as_array_mut()
        .filter(|_| seed % 4 == 1)
    {
        steps.insert(0, gather);
    }
    let deploy = Deploy::definition(merging.to_string());
    deploy
        .or_else(|_| Deploy::definition(marked.to_string()))
        .unwrap()
}

fn logging(data: &str) -> Value {
    json!([{ "to": "log", "value": format!("log += execution.id += '=' += {data}.token += ' '") }])
}

fn mark(value: &mut Value, seed: u64, keyed_handlers: &mut Vec<String>) {
    match value {
        Value::Array(items) => items
            .iter_mut()
            .for_each(|it| mark(it, seed, keyed_handlers)),
        Value::Object(fields) => fields
            .values_mut()
            .for_each(|it| mark(it, seed, keyed_handlers)),
        _ => return,
    }
    if value["message"].is_string() && value["correlate"].is_array() && value["kind"].is_null() {
        keyed_handlers.extend(value["id"].as_str().map(str::to_owned));
    }
    let (Some(kind), Some(id)) = (value["kind"].as_str(), value["id"].as_str()) else {
        return;
    };
    // An activity is marked alike in both versions.
    let own_seed = id
        .bytes()
        .fold(seed, |sum, it| sum.wrapping_mul(257) ^ u64::from(it));
    let (kind, mut random) = (kind.to_owned(), fastrand::Rng::with_seed(own_seed));
    match &*kind {
        "task" | "invoke" | "function" => value["output"] = logging("result"),
        "receive" => value["output"] = logging("message"),
        "call" => (value["input"], value["output"]) = (json!({ "lot": "lot" }), json!([])),
        _ => {}
    }
    if kind == "invoke" {
        value["topic"] = json!(random.choice(TOPICS));
    }
    if matches!(&*kind, "task" | "invoke") && random.bool() {
        value["batch"] = match random.u8(..3) {
            0 => json!({ "key": "lot", "max": 4, "min": 2, "maxWait": "PT10M" }),
            _ => json!({ "key": "lot", "max": random.u8(2..4) }),
        };
    }
}
