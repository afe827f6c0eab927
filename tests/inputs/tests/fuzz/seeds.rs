//! The project's own examples and test files.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde_json::Value as Json;
use tabane_inputs::file;
use tabane_runtime::repository::Resource;
use walkdir::WalkDir;

use crate::bpmn_notation;

pub fn path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .join(relative)
}

pub fn text(relative: &str) -> String {
    fs::read_to_string(path(relative)).unwrap()
}

fn paths(folders: &[&str], endings: &[&str]) -> Vec<PathBuf> {
    let walks = folders.iter().map(|it| WalkDir::new(path(it)));
    let all = walks.flat_map(|walk| walk.sort_by_file_name());
    let mut found: Vec<_> = all.map(|it| it.unwrap().into_path()).collect();
    found.retain(|path| {
        endings
            .iter()
            .any(|it| path.to_str().unwrap().ends_with(it))
    });
    assert!(!found.is_empty(), "{folders:?} have no {endings:?}");
    found
}

pub fn texts(folders: &[&str], ending: &str) -> Vec<String> {
    let paths = paths(folders, &[ending]).into_iter();
    paths.map(|it| fs::read_to_string(it).unwrap()).collect()
}

/// What stands before the arrow on each line.
fn questions(texts: &[String], arrow: &str) -> Vec<String> {
    let lines = texts.iter().flat_map(|it| it.lines());
    lines
        .filter_map(|line| Some(line.split_once(arrow)?.0.trim().to_owned()))
        .collect()
}

pub static EXPRESSIONS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let mut all = texts(&["engine/expr/tests"], ".txt");
    all.push(text("docs/expressions.md"));
    questions(&all, "⇒")
});

pub static XPATHS: LazyLock<Vec<String>> =
    LazyLock::new(|| questions(&texts(&["engine/xpath/tests"], "expressions.txt"), " => "));

pub static STYLESHEETS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let cases = text("engine/xpath/tests/xpath/xslt/cases.txt");
    let whole = |case: &str| match case.split_once('\n').unwrap().1.trim() {
        whole if whole.contains("xmlns:xsl") => whole.to_owned(),
        content => format!(
            "<xsl:stylesheet version='1.0' xmlns:xsl='http://www.w3.org/1999/XSL/Transform' xmlns:p='urn:p' \
             xmlns:exsl='http://exslt.org/common'>{content}</xsl:stylesheet>"
        ),
    };
    cases.split("\n## ").skip(1).map(whole).collect()
});

pub static BPMN: LazyLock<Vec<String>> = LazyLock::new(|| {
    let mut files = texts(&["engine/bpmn/tests", "examples"], ".bpmn");
    for cases in texts(&["engine/bpmn/tests/cases"], ".case") {
        let mut lines = cases.lines();
        while let Some(head) = lines.find(|it| ["standard:", "flowable:"].contains(it)) {
            let source = lines.clone().take_while(|it| it.starts_with("  "));
            let source = source.collect::<Vec<_>>().join("\n");
            files.push(bpmn_notation::file(head == "flowable:", &source));
        }
    }
    files
});

/// Each process, and then the files that it may import.
pub static BPEL: LazyLock<Vec<Vec<Resource>>> = LazyLock::new(|| {
    let read = |path: &PathBuf| {
        let name = path.file_name().unwrap().to_str().unwrap();
        file(name, fs::read(path).unwrap())
    };
    let folders = [
        "examples",
        "engine/bpel/tests",
        "engine/server/tests",
        "engine/formats/tests",
    ];
    let with_imports = |process: &PathBuf| {
        let folder = process.parent().unwrap().to_str().unwrap();
        let beside = paths(&[folder], &[".wsdl", ".xsd", ".xslt"]);
        [process].into_iter().chain(&beside).map(read).collect()
    };
    paths(&folders, &[".bpel"])
        .iter()
        .map(with_imports)
        .collect()
});

pub static VALID_BPEL: LazyLock<Vec<Vec<Resource>>> = LazyLock::new(|| {
    let is_valid = |files: &&Vec<Resource>| tabane_formats::deploy(files.to_vec()).is_ok();
    BPEL.iter().filter(is_valid).cloned().collect()
});

/// Written ones, and what the other formats are translated to.
pub static DEFINITIONS: LazyLock<[Vec<Json>; 2]> = LazyLock::new(|| {
    let folders = ["examples", "engine/model/tests", "tests/bench/workloads"];
    let mut written = texts(&folders, ".tabane.json");
    written.retain(|it| it.len() < 20_000);
    let diagnostics = texts(&["engine/model/tests/diagnostics"], ".txt").concat();
    let cases = diagnostics.split("## ").filter_map(|case| {
        let source = case.split_once('\n')?.1;
        Some(source.split("\n--").next()?.to_owned())
    });
    let bpmn = BPMN
        .iter()
        .map(|it| tabane_bpmn::read(it.as_bytes()).translation);
    let bpel = VALID_BPEL
        .iter()
        .map(|it| tabane_bpel::translate(&it[0].name, &tabane_formats::importable(it)));
    let translated = bpmn.chain(bpel).flat_map(|it| it.processes);
    let translated = translated.map(|it| serde_json::from_slice(it.source.as_ref()).unwrap());
    let parse = |text: &String| serde_json::from_str(text).ok();
    let others = cases.filter_map(|it| parse(&it)).chain(translated);
    [written.iter().filter_map(parse).collect(), others.collect()]
});
