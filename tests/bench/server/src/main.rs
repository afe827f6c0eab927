//! Runs one measurement, and prints its figures as a line of JSON.

mod client;
mod embedded;
mod rest;
mod scale;
mod timers;

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use futures_util::future::try_join_all;
use serde_json::{Value, json};

const CLIENTS: usize = 32;
const WORKLOADS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../workloads");

/// A workload's definition. With `-inline` after its name, its service steps are no jobs and need no checkpoint.
fn definition(workload: &str) -> Result<String> {
    let name = workload.trim_end_matches("-inline");
    let source = std::fs::read(format!("{WORKLOADS}/{name}.tabane.json"))?;
    let mut definition: Value = serde_json::from_slice(&source)?;
    definition["id"] = json!(workload);
    if name != workload {
        inline(&mut definition);
    }
    Ok(definition.to_string())
}

fn inline(part: &mut Value) {
    match part {
        step if step["kind"] == "invoke" => *step = json!({ "id": step["id"], "kind": "empty" }),
        Value::Object(fields) => fields.values_mut().for_each(inline),
        Value::Array(items) => items.iter_mut().for_each(inline),
        _ => {}
    }
}

fn variables(workload: &str, number: u64) -> Value {
    if workload.starts_with("approval") {
        let requester = format!("r{number}");
        json!({ "amount": 120, "requester": requester, "department": "sales", "purpose": "travel", "urgent": false })
    } else {
        json!({})
    }
}

/// Has each client run one instance after another, and returns how many that made. It prints a line once it is
/// warm, and another with its figures, so that whoever reads them can tell the CPU time in between. Then it
/// waits for a line of input, or for its end. `WARM_UP_SECONDS` is by default 2, and `PERIODS` makes it run and
/// report several times.
async fn load(seconds: f64, run: impl AsyncFn(usize, u64) -> Result<()>) -> Result<u64> {
    let (started, times) = (Cell::new(0), RefCell::new(Vec::new()));
    let warm_up = std::env::var("WARM_UP_SECONDS").map_or(Ok(2.0), |it| it.parse())?;
    let periods = std::env::var("PERIODS").map_or(Ok(1), |it| it.parse())?;
    let lengths = [warm_up].into_iter().chain(vec![seconds; periods]);
    for length in lengths.map(Duration::from_secs_f64) {
        let begin = Instant::now();
        let client = async |client| {
            while begin.elapsed() < length {
                let start = Instant::now();
                run(client, started.replace(started.get() + 1)).await?;
                times.borrow_mut().push(start.elapsed());
            }
            anyhow::Ok(())
        };
        try_join_all((0..CLIENTS).map(client)).await?;
        let (seconds, mut times) = (begin.elapsed().as_secs_f64(), times.take());
        times.sort_unstable();
        let p99 = times[times.len() * 99 / 100].as_secs_f64() * 1e3;
        let figures = json!({ "instances": times.len(), "seconds": seconds, "p99": p99, "stored": started.get() });
        println!("{figures}");
    }
    std::io::stdin().read_line(&mut String::new())?;
    Ok(started.get())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    match arguments[..] {
        ["embedded", workload, seconds, store] => {
            embedded::run(store, workload, seconds.parse()?).await
        }
        ["rest", workload, seconds, ref servers @ ..] => {
            rest::run(servers, workload, seconds.parse()?).await
        }
        ["timers", count, server] => timers::run(server, count.parse()?).await,
        ["scale", count, store] => scale::run(store, count.parse()?).await,
        _ => bail!(
            "usage: server-bench (embedded WORKLOAD SECONDS STORE | rest WORKLOAD SECONDS URL... | timers COUNT URL | scale COUNT STORE)"
        ),
    }
}
