//! A comment such as `<!-- SA00023 -->` or `<!-- warning SA00043 -->` names the findings of its line. A process and
//! the files that it reads must have just those.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use tabane_bpel::syntax::Bpel;
use tabane_bpel::{Finding, Sources, Version, check};
use tabane_wsdl::Files;

fn path(relative: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

fn folder(name: &str) -> Files {
    let mut files = Files::default();
    for entry in fs::read_dir(path("tests").join(name)).unwrap() {
        let entry = entry.unwrap();
        files.insert(
            entry.file_name().to_str().unwrap(),
            fs::read(entry.path()).unwrap(),
        );
    }
    files
}

fn marked(folder: &str, file: &str) -> Vec<String> {
    let text = fs::read_to_string(path("tests").join(folder).join(file)).unwrap();
    let comments = (1..)
        .zip(text.lines())
        .filter_map(|(line, text)| Some((line, text.split_once("<!-- ")?.1.strip_suffix(" -->")?)));
    let marks = comments.flat_map(|(line, comment)| {
        let (severity, rules) = comment
            .strip_prefix("warning ")
            .map_or(("error", comment), |it| ("warning", it));
        rules
            .split(' ')
            .map(move |rule| format!("{file}:{line} {severity} {rule}"))
    });
    marks.collect()
}

fn mark(finding: &Finding) -> String {
    let severity = if finding.is_error() {
        "error"
    } else {
        "warning"
    };
    format!(
        "{}:{} {severity} {}",
        finding.place.file, finding.place.position.line, finding.rule
    )
}

#[test]
fn processes_have_the_findings_that_they_name_and_the_manual_lists() {
    let mut rules = BTreeSet::new();
    for name in ["rules", "bpel4ws"] {
        let files = folder(name);
        for process in files.paths().filter(|it| it.ends_with(".bpel")) {
            let mut expected = BTreeSet::from_iter(marked(name, process));
            let findings = match Sources::load(process, &files) {
                Err(finding) => vec![finding],
                Ok(sources) => {
                    expected.extend(
                        sources
                            .services
                            .documents
                            .keys()
                            .flat_map(|it| marked(name, it)),
                    );
                    if sources.process.text().contains("doXslTransform") {
                        let stylesheets = files.paths().filter(|it| it.ends_with(".xslt"));
                        expected.extend(stylesheets.flat_map(|it| marked(name, it)));
                    }
                    check(&sources)
                }
            };
            let unexpected = findings.iter().filter(|it| !expected.contains(&mark(it)));
            let mut wrong: Vec<_> = unexpected.map(|it| format!("unexpected {it}")).collect();
            let found = findings.iter().map(mark).collect();
            wrong.extend(
                expected
                    .difference(&found)
                    .map(|it| format!("missing {it}")),
            );
            assert!(wrong.is_empty(), "{}", wrong.join("\n"));
            rules.extend(findings.iter().map(|it| it.rule.to_owned()));
        }
    }
    let manual = fs::read_to_string(path("../../docs/bpel-rules.md")).unwrap();
    let (checked, unchecked) = manual.split_once("## Rules that are not checked").unwrap();
    for rule in (1..=95).map(|it| format!("SA{it:05}")) {
        assert_ne!(
            rules.contains(&rule),
            unchecked.contains(&format!("| {rule} |")),
            "{rule}"
        );
    }
    for rule in rules {
        assert!(checked.contains(&rule), "{rule}");
    }
}

#[test]
fn bpel4ws_becomes_version_2_on_the_same_lines() {
    let mut files = folder("bpel4ws");
    let original = files.document("loans.bpel").unwrap().text().to_owned();
    let expected = path("tests/bpel4ws/loans.expected");
    for line_end in ["\n", "\r\n"] {
        files.insert_text("loans.bpel", original.replace('\n', line_end));
        let sources = Sources::load("loans.bpel", &files).unwrap();
        assert_eq!(sources.version, Version::V1);
        let text = sources.process.text().replace('\r', "");
        if std::env::var_os("UPDATE").is_some() {
            fs::write(&expected, &text).unwrap();
        }
        assert_eq!(text, fs::read_to_string(&expected).unwrap());
        for activity in sources
            .process
            .root()
            .walk()
            .filter(|it| matches!(it.kind(), "invoke" | "reply" | "while"))
        {
            let line = original.lines().nth(activity.position().line as usize - 1);
            assert!(
                line.unwrap().contains(&format!("<{}", activity.kind())),
                "{activity:?}"
            );
        }
    }
}

#[test]
fn a_process_with_any_one_piece_missing_gets_an_answer() {
    let mut files = folder("bpel4ws");
    let document = files.document("loans.bpel").unwrap().clone();
    let elements = document.root().descendants().skip(1);
    let pieces = elements.flat_map(|it| it.attributes().map(|it| it.span).chain([it.span()]));
    let mut refused = 0;
    for piece in pieces {
        let mut text = document.text().to_owned();
        text.replace_range(piece, "");
        files.insert_text("loans.bpel", text);
        let findings = check(&Sources::load("loans.bpel", &files).unwrap());
        assert!(
            findings
                .iter()
                .all(|it| it.place.position.line as usize <= document.text().lines().count())
        );
        refused += usize::from(findings.iter().any(Finding::is_error));
    }
    assert!(refused > 100, "{refused}");
}

/// Work that grew with the square of the size would take minutes.
#[test]
fn a_large_process_is_checked_to_its_end() {
    let each = |write: fn(usize) -> String| (0..5_000).map(write).collect::<String>();
    let links = each(|it| format!("<link name='k{it}'/>"));
    let variables = each(|it| format!("<variable name='v{it}' type='xs:int'/>"));
    let steps = each(|it| {
        let (target, next) = (
            format!("<targets><target linkName='k{it}'/></targets>"),
            it + 1,
        );
        format!(
            "<wait>{target}<sources><source linkName='k{next}'/></sources><for>$v{next}</for></wait>\n"
        )
    });
    let mut files = folder("rules");
    let text = files.document("peers.bpel").unwrap().text();
    let start = &text[..text.find("<flow>").unwrap()];
    let first = "<empty><sources><source linkName='k0'/></sources></empty>";
    let flow = format!("<flow><links>{links}</links>{first}{steps}</flow>");
    files.insert_text(
        "large.bpel",
        format!(
            "{start}<scope><variables>{variables}</variables>{flow}</scope></sequence></process>"
        ),
    );
    let findings = check(&Sources::load("large.bpel", &files).unwrap());
    assert_eq!(
        findings.iter().map(|it| it.rule).collect::<Vec<_>>(),
        ["SA00065", "undeclared"]
    );
}
