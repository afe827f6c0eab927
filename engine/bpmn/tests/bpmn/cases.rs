//! Runs the files in `tests/cases` on the real engine. `UPDATE=1` rewrites what is expected, which must then be read.
//!
//! `standard:` or `flowable:` begins a BPMN file (see `notation`), whose lines are indented. `>` is a command,
//! and `|` lines are what follows: diagnostics, what ended, and what is waiting. `#` starts a comment.

use std::fmt::Write;
use std::fs;

use futures_executor::block_on;

use crate::driver::Driver;
use crate::notation;

#[test]
fn runs_are_as_expected() {
    let mut differing = Vec::new();
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases")).unwrap() {
        let path = entry.unwrap().path();
        let expected = fs::read_to_string(&path).unwrap();
        let actual = block_on(run_file(&expected));
        if std::env::var_os("UPDATE").is_some() {
            fs::write(&path, &actual).unwrap();
        } else if actual != expected {
            let same = actual
                .lines()
                .zip(expected.lines())
                .take_while(|(a, b)| a == b)
                .count();
            differing.push(format!(
                "{}:{}: {:?}",
                path.display(),
                same + 1,
                actual.lines().nth(same)
            ));
        }
    }
    assert!(differing.is_empty(), "{differing:#?}");
}

async fn run_file(text: &str) -> String {
    let (mut output, mut source, mut is_flowable, mut driver) =
        (String::new(), String::new(), false, None);
    for line in text.lines().filter(|line| !line.starts_with('|')) {
        writeln!(output, "{line}").unwrap();
        if let Some(dialect @ ("standard" | "flowable")) = line.strip_suffix(':') {
            (source, is_flowable, driver) = (String::new(), dialect == "flowable", None);
        } else if line.starts_with("  ") {
            writeln!(source, "{}", line.trim()).unwrap();
        } else if let Some(command) = line.strip_prefix("> ") {
            let file = notation::file(is_flowable, &source);
            if command.starts_with("start") || driver.is_none() {
                driver = Some(Driver::open().await);
            }
            for line in driver.as_mut().unwrap().perform(&file, command).await {
                writeln!(output, "| {line}").unwrap();
            }
        }
    }
    output
}
