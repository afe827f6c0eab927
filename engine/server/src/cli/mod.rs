//! The `tabane` command. Results go to standard output; progress, logs and errors to standard error.

mod archive;
mod check;
mod convert;
mod deploy;
mod files;
mod maintenance;
mod run;
mod serve;
mod simulate;
mod test;

use std::io::Write;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::{Parser, Subcommand};
use serde_json::json;

use crate::settings::Settings;

const PROGRESS_INTERVAL: Duration = Duration::from_secs(2);

/// A durable workflow engine.
#[derive(Parser)]
#[command(name = "tabane", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,

    /// Write results and logs as JSON.
    #[arg(long, global = true, env = "TABANE_JSON", value_parser = clap::builder::BoolishValueParser::new())]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Run the server.
    Serve(Box<Settings>),
    /// Report the errors and warnings in definitions.
    Check(check::Check),
    /// Write a definition as BPMN, or a BPMN or BPEL process as blocks.
    Convert(convert::Convert),
    /// Run one instance of a definition in memory.
    Run(run::Run),
    /// Replay scenarios, and report their coverage.
    Test(test::Test),
    /// Simulate a definition under load, to see whether the team can cope.
    Simulate(simulate::Simulate),
    /// Send a definition to a server.
    Deploy(deploy::Deploy),
    /// Delete old history from a store.
    Purge(maintenance::Purge),
    /// Write all that a store holds to a file.
    Export(archive::Archive),
    /// Fill an empty store from such a file.
    Import(archive::Archive),
    /// Give a user a new, random password.
    ResetPassword(maintenance::ResetPassword),
}

#[derive(Clone, Copy)]
struct Output {
    json: bool,
}

impl Output {
    fn print(self, text: &str, json: &serde_json::Value) {
        let line = if self.json {
            json.to_string()
        } else {
            plain_lines(text)
        };
        // A reader that has gone away, as `head` does, is no failure.
        let _ = writeln!(std::io::stdout(), "{line}");
    }
}

/// Others' text, without the control characters that a terminal would obey.
fn plain(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// The same for text that has been put together from several lines, with names of files in them.
fn plain_lines(text: &str) -> String {
    text.replace(|it: char| it.is_control() && it != '\n', " ")
}

async fn with_progress<T>(doing: &str, work: impl Future<Output = T>) -> T {
    let (start, mut work) = (Instant::now(), std::pin::pin!(work));
    loop {
        match tokio::time::timeout(PROGRESS_INTERVAL, &mut work).await {
            Ok(output) => return output,
            Err(_) => eprintln!("{doing}: {} s so far", start.elapsed().as_secs()),
        }
    }
}

fn exit_code(is_success: bool) -> ExitCode {
    ExitCode::from(u8::from(!is_success))
}

#[tokio::main]
pub async fn main() -> ExitCode {
    let Arguments { command, json } = Arguments::parse();
    let output = Output { json };
    crate::tls::install_provider();
    tabane_bpel::install();
    let outcome = match command {
        Command::Serve(settings) => serve::serve(*settings, output).await,
        Command::Check(check) => Ok(check.run(output)),
        Command::Convert(convert) => convert.run(output),
        Command::Run(run) => run.run(output).await,
        Command::Test(test) => test.run(output).await,
        Command::Simulate(simulate) => simulate.run(output),
        Command::Deploy(deploy) => deploy.run(output).await,
        Command::Purge(purge) => purge.run(output).await,
        Command::Export(archive) => archive.export(output).await,
        Command::Import(archive) => archive.import(output).await,
        Command::ResetPassword(reset) => reset.run(output).await,
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {}", plain_lines(&format!("{error:#}")));
        if json {
            output.print("", &json!({ "error": format!("{error:#}") }));
        }
        ExitCode::FAILURE
    })
}
