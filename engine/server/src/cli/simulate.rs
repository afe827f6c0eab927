//! `tabane simulate`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::Context;
use clap::Args;
use tabane_expr::SystemZones;
use tabane_sim::capacity;

use super::{Output, PROGRESS_INTERVAL, check, plain};

#[derive(Args)]
pub struct Simulate {
    /// The definition.
    model: PathBuf,

    /// What arrives, who does the work, and how long it takes.
    #[arg(long, env = "TABANE_LOAD", value_name = "FILE")]
    load: PathBuf,
}

impl Simulate {
    pub fn run(self, output: Output) -> anyhow::Result<ExitCode> {
        let compiled = tabane_model::load(&check::read_valid(&self.model)?);
        let program = compiled.program.context("the definition has errors")?;
        let beside_load = |name: &str| {
            let path = self.load.parent().unwrap_or(&self.load).join(name);
            super::files::read(&path).map_err(|error| format!("{error:#}"))
        };
        let mut last_told = Instant::now();
        let mut progress = |share: f64| {
            if last_told.elapsed() >= PROGRESS_INTERVAL {
                last_told = Instant::now();
                eprintln!("simulating: {:.0}%", share * 100.0);
            }
        };
        let load = super::files::read(&self.load)?;
        let report = capacity::simulate(&program, &load, &beside_load, &SystemZones, &mut progress)
            .map_err(|problems| {
                let located: String = problems
                    .iter()
                    .map(|problem| check::locate(&self.load, problem))
                    .collect();
                anyhow::anyhow!(
                    "{} cannot be simulated\n{}",
                    self.load.display(),
                    located.trim_end()
                )
            })?;
        let lines: Vec<String> = report.to_string().lines().map(plain).collect();
        output.print(&lines.join("\n"), &serde_json::to_value(&report)?);
        Ok(ExitCode::SUCCESS)
    }
}
