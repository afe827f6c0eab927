//! Runs one simulation, and prints its report and then its CPU time in seconds.

use std::error::Error;

use cpu_time::ProcessTime;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [definition, load] = &arguments[..] else {
        return Err("usage: capacity-bench DEFINITION LOAD".into());
    };
    let start = ProcessTime::now();
    let report = tabane_capacity_bench::simulate(definition, load)?;
    println!("{report}\n{}", start.elapsed().as_secs_f64());
    Ok(())
}
