//! `tabane test`.

mod junit;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use anyhow::Context;
use clap::Args;
use serde::Serialize;
use serde_json::json;
use tabane_expr::{SystemZones, Text};
use tabane_sim::scenario::{Coverage, Divergence, EXTENSION, Player, Scenario, Tally};
use walkdir::{DirEntry, WalkDir};

use super::{Output, PROGRESS_INTERVAL, check, exit_code, plain};

const MOST_MISSED: usize = 20;

#[derive(Args)]
pub struct Test {
    /// Scenario files, or folders to search for *.scenario.json.
    #[arg(required = true, value_name = "FILE-OR-FOLDER")]
    paths: Vec<PathBuf>,

    /// Also write the results to this file, as JUnit XML.
    #[arg(long, env = "TABANE_JUNIT", value_name = "FILE")]
    junit: Option<PathBuf>,

    /// Fail if less than this share of a process's activities or branches is reached.
    #[arg(long, env = "TABANE_MIN_COVERAGE", default_value_t = 0, value_name = "PERCENT", value_parser = clap::value_parser!(u8).range(..=100))]
    min_coverage: u8,
}

#[derive(Default, Serialize)]
struct Outcome {
    file: String,
    name: String,
    passed: bool,
    seconds: f64,
    /// Why it could not be run.
    error: Option<String>,
    divergences: Vec<Located>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct Located {
    line: u32,
    column: u32,
    #[serde(flatten)]
    divergence: Divergence,
}

#[derive(Serialize)]
struct Reached {
    process: String,
    activities: Tally,
    branches: Tally,
}

/// Each definition is read once, under the path that it really has.
#[derive(Default)]
struct Definitions {
    contents: BTreeMap<PathBuf, Result<Vec<Vec<u8>>, String>>,
    coverage: BTreeMap<(PathBuf, Text), Coverage>,
}

impl Test {
    pub async fn run(self, output: Output) -> anyhow::Result<ExitCode> {
        let mut files = Vec::new();
        for path in &self.paths {
            files.extend(find(path)?);
        }
        let (mut definitions, mut outcomes, mut reported) =
            (Definitions::default(), Vec::new(), Instant::now());
        for file in &files {
            outcomes.push(Outcome::of(file, &mut definitions).await);
            if reported.elapsed() > PROGRESS_INTERVAL {
                eprintln!("Testing: {} of {} scenarios", outcomes.len(), files.len());
                reported = Instant::now();
            }
        }
        let coverage: Vec<_> = definitions.coverage.values().map(Reached::of).collect();
        let shortfalls: Vec<_> = coverage
            .iter()
            .filter_map(|it| it.shortfall(self.min_coverage))
            .collect();
        let failed = outcomes.iter().filter(|outcome| !outcome.passed).count();
        let passed = outcomes.len() - failed;

        let mut lines: Vec<String> = outcomes.iter().flat_map(Outcome::lines).collect();
        lines.extend(coverage.iter().flat_map(Reached::lines));
        lines.push(String::new());
        lines.extend(shortfalls.iter().cloned());
        lines.push(format!(
            "scenarios: {}, passed: {passed}, failed: {failed}",
            outcomes.len()
        ));
        if let Some(path) = &self.junit {
            let xml = junit::report(&outcomes, &shortfalls)?;
            std::fs::write(path, xml)
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        output.print(
            &lines.iter().map(|line| plain(line)).collect::<Vec<_>>().join("\n"),
            &json!({ "passed": passed, "failed": failed, "scenarios": outcomes, "coverage": coverage, "shortfalls": shortfalls }),
        );
        Ok(exit_code(failed == 0 && shortfalls.is_empty()))
    }
}

/// The path itself, or the scenarios in a folder in order. Hidden folders and links to folders are passed over.
fn find(path: &Path) -> anyhow::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let name = |entry: &DirEntry| entry.file_name().to_string_lossy().to_ascii_lowercase();
    let is_passed_over = |entry: &DirEntry| {
        entry.file_type().is_dir()
            && (name(entry).starts_with('.') || name(entry) == "node_modules")
    };
    let mut files = Vec::new();
    let entries = WalkDir::new(path).min_depth(1).into_iter();
    for entry in entries.filter_entry(|entry| !is_passed_over(entry)) {
        let entry = entry?;
        if !entry.file_type().is_dir() && name(&entry).ends_with(EXTENSION) {
            files.push(entry.into_path());
        }
    }
    anyhow::ensure!(
        !files.is_empty(),
        "{} has no *{EXTENSION} file",
        path.display()
    );
    files.sort();
    Ok(files)
}

impl Outcome {
    async fn of(file: &Path, definitions: &mut Definitions) -> Self {
        let (start, shown) = (Instant::now(), file.display().to_string());
        let mut outcome = Self {
            name: file.file_name().map_or(shown.clone(), |name| {
                name.to_string_lossy().replace(EXTENSION, "")
            }),
            file: shown,
            ..Self::default()
        };
        outcome.error = outcome
            .play(file, definitions)
            .await
            .err()
            .map(|error| format!("{error:#}"));
        outcome.passed = outcome.error.is_none() && outcome.divergences.is_empty();
        outcome.seconds = start.elapsed().as_secs_f64();
        outcome
    }

    async fn play(&mut self, file: &Path, definitions: &mut Definitions) -> anyhow::Result<()> {
        let bytes = super::files::read(file)?;
        let scenario = Scenario::read(&bytes).map_err(|problems| {
            anyhow::Error::msg(
                problems
                    .iter()
                    .map(|problem| check::locate(file, problem))
                    .collect::<String>(),
            )
        })?;
        if let Some(name) = &scenario.name {
            self.name.clone_from(name);
        }
        let (mut paths, mut contents) = (Vec::new(), Vec::new());
        for name in &scenario.definitions {
            let path = file.with_file_name(name);
            let real = path
                .canonicalize()
                .with_context(|| format!("cannot read {}", path.display()))?;
            let read = || match check::load_valid(&path) {
                Ok(loaded) => Ok(loaded
                    .processes
                    .into_iter()
                    .map(|(_, source)| source)
                    .collect()),
                Err(error) => Err(format!("{error:#}")),
            };
            let content = definitions
                .contents
                .entry(real.clone())
                .or_insert_with(read);
            contents.extend(content.clone().map_err(anyhow::Error::msg)?);
            paths.resize(contents.len(), real);
        }
        let contents: Vec<&[u8]> = contents.iter().map(Vec::as_slice).collect();
        let mut player = Player::new(&scenario, &contents, &SystemZones).await?;
        for divergence in player.play(&scenario.steps).await? {
            let at = Scenario::position_of_step(&bytes, divergence.step - 1)
                .context("a step has no place")?;
            self.divergences.push(Located {
                line: at.line,
                column: at.column,
                divergence,
            });
        }
        let idle = player.idle_mocks().into_iter();
        self.warnings
            .extend(idle.map(|topic| format!("nothing calls the topic {topic}, which has a mock")));
        for (path, coverage) in paths.into_iter().zip(player.coverage()) {
            let key = (path, coverage.program.id.clone());
            definitions
                .coverage
                .entry(key)
                .or_insert_with(|| coverage.clone())
                .merge(coverage);
        }
        Ok(())
    }

    /// Why it failed.
    fn details(&self) -> Vec<String> {
        let mut lines: Vec<String> = self
            .error
            .iter()
            .flat_map(|error| error.lines())
            .map(str::to_owned)
            .collect();
        for Located {
            line,
            column,
            divergence,
        } in &self.divergences
        {
            let Divergence {
                step,
                action,
                differences,
                reasons,
                ..
            } = divergence;
            lines.push(format!(
                "{}:{line}:{column}: step {step}, {action}",
                self.file
            ));
            lines.extend(
                differences
                    .iter()
                    .map(|difference| format!("  {difference}")),
            );
            lines.extend(
                reasons
                    .iter()
                    .map(|reason| format!("  decided at {reason}")),
            );
        }
        lines
    }

    fn lines(&self) -> Vec<String> {
        let mut lines = vec![format!(
            "{} {}",
            if self.passed { "ok  " } else { "FAIL" },
            self.name
        )];
        lines.extend(
            self.warnings
                .iter()
                .map(|warning| format!("{}: warning: {warning}", self.file)),
        );
        lines.extend(self.details());
        lines
    }
}

impl Reached {
    fn of(coverage: &Coverage) -> Self {
        Self {
            process: coverage.program.id.to_string(),
            activities: coverage.activities(),
            branches: coverage.branches(),
        }
    }

    fn lines(&self) -> Vec<String> {
        let share = |tally: &Tally, noun| {
            format!(
                "{} of {} {noun} ({}%)",
                tally.covered,
                tally.total,
                tally.percent()
            )
        };
        let (activities, branches) = (
            share(&self.activities, "activities"),
            share(&self.branches, "branches"),
        );
        let mut lines = vec![
            String::new(),
            format!("{}: {activities}, {branches}", self.process),
        ];
        for (verb, missed) in [
            ("started", &self.activities.missed),
            ("taken", &self.branches.missed),
        ] {
            lines.extend(
                missed
                    .iter()
                    .take(MOST_MISSED)
                    .map(|one| format!("  never {verb}: {one}")),
            );
            let more = missed.len().saturating_sub(MOST_MISSED);
            lines.extend((more > 0).then(|| format!("  and {more} more, which --json lists")));
        }
        lines
    }

    fn shortfall(&self, least: u8) -> Option<String> {
        let percent = self.activities.percent().min(self.branches.percent());
        (percent < least.into()).then(|| {
            format!(
                "the coverage of {} is {percent}%, below {least}%",
                self.process
            )
        })
    }
}
