//! Runs one simulation, and prints its report and then its CPU time in seconds.

use std::error::Error;

use cpu_time::ProcessTime;
use tabane_expr::UtcOnly;
use tabane_sim::capacity;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [definition, load] = &arguments[..] else {
        return Err("usage: capacity-bench DEFINITION LOAD".into());
    };
    let start = ProcessTime::now();
    let compiled = tabane_model::load(definition.as_bytes());
    let files = |_: &str| Err("a workload has no files".into());
    let report = (compiled.program.ok_or(compiled.diagnostics))
        .and_then(|program| {
            capacity::simulate(&program, load.as_bytes(), &files, &UtcOnly, &mut |_| ())
        })
        .map_err(|problems| format!("{problems:?}"))?;
    let report = serde_json::to_string(&report)?;
    println!("{report}\n{}", start.elapsed().as_secs_f64());
    Ok(())
}
