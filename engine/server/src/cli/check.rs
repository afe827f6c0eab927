//! `tabane check`.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use clap::Args;
use serde_json::json;
use tabane_bpmn::{Reading, Topic};
use tabane_model::{Diagnostic, Severity};
use tabane_runtime::Text;
use tabane_runtime::limits::MAX_UPLOAD_BYTES;

use super::{Output, exit_code, plain};

#[derive(Args)]
pub struct Check {
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

/// Reads just enough of an oversized file for it to be refused.
pub fn read(path: &Path) -> anyhow::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| {
            file.take(MAX_UPLOAD_BYTES as u64 + 1)
                .read_to_end(&mut bytes)
        })
        .with_context(|| format!("cannot read {}", path.display()))?;
    Ok(bytes)
}

/// `file:line:column: error[code]: message`, as editors and CI systems read it.
pub fn locate(path: &Path, diagnostic: &Diagnostic) -> String {
    let gap = if diagnostic.position.is_some() {
        ""
    } else {
        " "
    };
    format!("{}:{gap}{diagnostic}\n", path.display())
}

/// A file of any format, as far as it could be read.
#[derive(Default)]
pub struct Loaded {
    pub content: Vec<u8>,
    /// The id of each process, and its definition in our own format.
    pub processes: Vec<(Text, Vec<u8>)>,
    diagnostics: Vec<Diagnostic>,
    topics: Vec<Topic>,
}

fn load(path: &Path) -> anyhow::Result<Loaded> {
    let content = read(path)?;
    if !tabane_bpmn::is_bpmn_name(&path.to_string_lossy()) {
        let compiled = tabane_model::load(&content);
        let processes = Vec::from_iter(compiled.program.map(|it| (it.id, content.clone())));
        return Ok(Loaded {
            content,
            processes,
            diagnostics: compiled.diagnostics,
            topics: Vec::new(),
        });
    }
    let Reading {
        translation,
        topics,
    } = tabane_bpmn::read(&content);
    let processes = translation.processes.into_iter();
    let processes = processes
        .map(|it| (it.program.id, it.source.into_bytes()))
        .collect();
    Ok(Loaded {
        content,
        processes,
        diagnostics: translation.diagnostics,
        topics,
    })
}

/// Reads a file for another command, with its diagnostics on standard error. It has at least one process.
pub fn load_valid(path: &Path) -> anyhow::Result<Loaded> {
    let loaded = load(path)?;
    for diagnostic in &loaded.diagnostics {
        eprint!("{}", locate(path, diagnostic));
    }
    anyhow::ensure!(
        !loaded.processes.is_empty(),
        "{} has errors",
        path.display()
    );
    Ok(loaded)
}

/// The definition of a file's first process, in our own format.
pub fn read_valid(path: &Path) -> anyhow::Result<Vec<u8>> {
    Ok(load_valid(path)?.processes.swap_remove(0).1)
}

fn diagnose(path: &Path) -> Loaded {
    load(path).unwrap_or_else(|error| {
        let cause = error.root_cause().to_string();
        Loaded {
            diagnostics: vec![Diagnostic::new(Severity::Error, "unreadable", cause)],
            ..Loaded::default()
        }
    })
}

/// The migration report: each topic that needs a worker, and where it is used.
fn report_topics(uses: &[(&Path, Topic)]) -> String {
    let mut by_topic: BTreeMap<&str, String> = BTreeMap::new();
    for (
        path,
        Topic {
            topic,
            stands_for,
            element,
            position,
        },
    ) in uses
    {
        let heading = || format!("  {}, for {stands_for}\n", plain(topic));
        let place = format!(
            "    {}:{}: {}\n",
            path.display(),
            position.line,
            plain(element)
        );
        *by_topic.entry(topic).or_insert_with(heading) += &place;
    }
    match by_topic.is_empty() {
        true => String::new(),
        false => [
            "Topics that need a worker:\n".to_owned(),
            by_topic.into_values().collect(),
        ]
        .concat(),
    }
}

impl Check {
    pub fn run(self, output: Output) -> ExitCode {
        let (mut text, mut files, mut errors, mut warnings) = (String::new(), Vec::new(), 0, 0);
        let mut uses = Vec::new();
        for path in &self.files {
            let Loaded {
                diagnostics,
                topics,
                ..
            } = diagnose(path);
            for diagnostic in &diagnostics {
                text += &locate(path, diagnostic);
                errors += usize::from(diagnostic.is_error());
                warnings += usize::from(!diagnostic.is_error());
            }
            files.push(json!({ "file": path.to_string_lossy(), "diagnostics": diagnostics, "topics": topics }));
            uses.extend(topics.into_iter().map(|topic| (&**path, topic)));
        }
        text += &report_topics(&uses);
        text += &format!(
            "files: {}, errors: {errors}, warnings: {warnings}",
            files.len()
        );
        output.print(
            &text,
            &json!({ "errors": errors, "warnings": warnings, "files": files }),
        );
        exit_code(errors == 0)
    }
}
