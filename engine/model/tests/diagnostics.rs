//! Each case in `diagnostics/` is a `## title`, a definition, a line `--`, and what loading it reports.
//! `UPDATE=1` rewrites the reports.

mod common;

use std::collections::BTreeSet;

use serde_json::Value;
use tabane_model::{Diagnostic, load};

fn case_files() -> Vec<(std::path::PathBuf, String)> {
    tabane_xmlexpr::install();
    common::files("engine/model/tests/diagnostics", ".txt")
}

fn cases(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.split("## ").skip(1).map(|case| {
        let (title, rest) = case.split_once('\n').unwrap();
        (title, rest.split("\n--").next().unwrap())
    })
}

fn show(diagnostic: &Diagnostic) -> String {
    let repair = diagnostic.replacement.iter();
    repair.fold(format!("{diagnostic}\n"), |text, repair| {
        format!("{text}  repair: {repair}\n")
    })
}

#[test]
fn reports_are_as_recorded() {
    for (path, text) in case_files() {
        let report = |(title, source): (&str, &str)| {
            let diagnostics: String = load(source.as_bytes())
                .diagnostics
                .iter()
                .map(show)
                .collect();
            format!("## {title}\n{source}\n--\n{diagnostics}")
        };
        common::assert_current(
            &path,
            &cases(&text).map(report).collect::<Vec<_>>().join("\n"),
        );
    }
}

#[test]
fn cases_titled_fine_report_nothing_and_the_others_do() {
    for (_, text) in case_files() {
        for (title, source) in cases(&text) {
            let diagnostics = load(source.as_bytes()).diagnostics;
            assert_eq!(
                diagnostics.is_empty(),
                title.starts_with("Fine:"),
                "{title}: {diagnostics:#?}"
            );
        }
    }
}

#[test]
fn pointers_lead_to_the_element_and_its_field() {
    for (_, text) in case_files() {
        for (title, source) in cases(&text) {
            let Ok(root) = serde_json::from_str::<Value>(source) else {
                continue;
            };
            for diagnostic in load(source.as_bytes()).diagnostics {
                let field = diagnostic.field.as_deref().unwrap_or("");
                let element = diagnostic.pointer.strip_suffix(field).unwrap();
                assert!(
                    root.pointer(&diagnostic.pointer).is_some(),
                    "{title}: {diagnostic}"
                );
                match &diagnostic.element {
                    Some(id) => assert_eq!(root.pointer(element).unwrap()["id"], **id, "{title}"),
                    None => assert_eq!(element, "", "{title}"),
                }
            }
        }
    }
}

#[test]
fn the_manual_lists_just_the_codes_that_occur() {
    // These need files that are not text, or too large to record.
    let mut found = BTreeSet::from(["encoding", "too-deep", "too-large", "too-many-problems"]);
    for (_, text) in case_files() {
        for (_, source) in cases(&text) {
            found.extend(common::codes(&load(source.as_bytes()).diagnostics));
        }
    }
    let table = common::MANUAL.split("| Code |").nth(1).unwrap();
    let listed: BTreeSet<_> = table
        .lines()
        .filter_map(|row| row.strip_prefix("| `")?.split('`').next())
        .collect();
    assert_eq!(listed, found);
}
