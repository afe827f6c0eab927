//! `tabane check`.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use serde_json::json;
use tabane_bpmn::Topic;
use tabane_model::{Diagnostic, Severity, Translation};
use tabane_runtime::Text;
use tabane_runtime::repository::Resource;

use super::files::{Gathered, gather, is_definition};
use super::{Output, exit_code, plain};

#[derive(Args)]
pub struct Check {
    /// Definitions, BPMN files, BPEL processes, or folders or archives of them.
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

/// `file:line:column: error[code]: message`, as editors and CI systems read it.
pub fn locate(path: &Path, diagnostic: &Diagnostic) -> String {
    if diagnostic.file.is_some() {
        return format!("{diagnostic}\n");
    }
    let gap = if diagnostic.position.is_some() {
        ""
    } else {
        " "
    };
    format!("{}:{gap}{diagnostic}\n", path.display())
}

/// A file of any format, a folder or an archive, as far as it could be read.
#[derive(Default)]
pub struct Loaded {
    pub resources: Vec<Resource>,
    /// The id of each process, and its definition in our own format.
    pub processes: Vec<(Text, Vec<u8>)>,
    diagnostics: Vec<Diagnostic>,
    topics: Vec<(PathBuf, Topic)>,
}

fn load(path: &Path) -> anyhow::Result<Loaded> {
    let Gathered { root, resources } = gather(path)?;
    let is_alone = path.is_file() && resources.len() == 1 && root != path;
    let importable = LazyCell::new(|| tabane_formats::importable(&resources));
    let mut loaded = Loaded::default();
    let definitions = resources.iter();
    for Resource { name, content } in definitions.filter(|it| is_alone || is_definition(&it.name)) {
        let mut translation = Translation::default();
        if tabane_bpel::is_bpel_name(name) {
            translation = tabane_bpel::translate(name, &importable);
        } else if tabane_bpmn::is_bpmn_name(name) {
            let reading = tabane_bpmn::read(content);
            translation = reading.translation;
            let topics = reading.topics.into_iter();
            (loaded.topics).extend(topics.map(|it| (root.join(&**name), it)));
        } else {
            let compiled = tabane_model::load(content);
            translation.diagnostics = compiled.diagnostics;
            (loaded.processes).extend(compiled.program.map(|it| (it.id, content.to_vec())));
        }
        let processes = translation.processes.into_iter();
        (loaded.processes).extend(processes.map(|it| (it.program.id, it.source.into_bytes())));
        for mut diagnostic in translation.diagnostics {
            let file = root.join(diagnostic.file.as_deref().unwrap_or(name));
            diagnostic.file = (file != path).then(|| file.display().to_string());
            loaded.diagnostics.push(diagnostic);
        }
    }
    let is_empty = loaded.processes.is_empty() && loaded.diagnostics.is_empty();
    anyhow::ensure!(
        !is_empty,
        "it holds no definition, BPMN file or BPEL process"
    );
    loaded.resources = resources.clone();
    Ok(loaded)
}

/// Reads a file for another command, with its diagnostics on standard error. It has at least one process.
pub fn load_valid(path: &Path) -> anyhow::Result<Loaded> {
    let loaded = load(path)?;
    for diagnostic in &loaded.diagnostics {
        eprint!("{}", super::plain_lines(&locate(path, diagnostic)));
    }
    anyhow::ensure!(
        !loaded.diagnostics.iter().any(Diagnostic::is_error),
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
fn report_topics(uses: &[(PathBuf, Topic)]) -> String {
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
            let listed = Vec::from_iter(topics.iter().map(|(_, topic)| topic));
            files.push(json!({ "file": path.to_string_lossy(), "diagnostics": diagnostics, "topics": listed }));
            uses.extend(topics);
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
