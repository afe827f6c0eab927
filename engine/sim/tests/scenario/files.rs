use std::fs;
use std::path::{Path, PathBuf};

use tabane_sim::scenario::{Coverage, json_schema};

use super::*;

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn examples() -> Vec<(PathBuf, String)> {
    let entries = fs::read_dir(repository().join("examples/scenarios")).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    paths
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

#[test]
fn the_examples_pass_and_cover_the_expense_approval() {
    let mut covered: Option<Coverage> = None;
    for (path, text) in examples() {
        let scenario = Scenario::read(text.as_bytes()).unwrap();
        let definition = fs::read(path.with_file_name(&scenario.definitions[0])).unwrap();
        let (player, divergences) =
            play(&scenario, &[serde_json::from_slice(&definition).unwrap()]);
        assert_eq!(divergences, [], "{}", path.display());
        assert_eq!(Scenario::read(scenario.to_json().as_bytes()), Ok(scenario));
        let own = &player.coverage()[0];
        if &*own.program.id == "expense" {
            assert!(
                own.branches().percent() < 100,
                "one run cannot go both ways"
            );
            covered.get_or_insert_with(|| own.clone()).merge(own);
        }
    }
    let (activities, branches) = covered
        .map(|all| (all.activities(), all.branches()))
        .unwrap();
    assert_eq!(
        (activities.covered, activities.total),
        (11, 11),
        "{activities:?}"
    );
    assert_eq!((branches.covered, branches.total), (6, 6), "{branches:?}");
}

#[test]
fn the_schema_is_current_and_agrees_with_the_reader() {
    let (path, text) = (
        repository().join("schema/scenario.schema.json"),
        format!("{:#}\n", json_schema()),
    );
    if std::env::var_os("UPDATE").is_some() {
        fs::write(&path, &text).unwrap();
    }
    let is_current = fs::read_to_string(path).unwrap().lines().eq(text.lines());
    assert!(is_current, "run `UPDATE=1 cargo test -p tabane-sim`");

    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler
        .add_resource("urn:scenario", json_schema())
        .unwrap();
    let schema = compiler.compile("urn:scenario", &mut schemas).unwrap();
    for (_, text) in examples() {
        assert!(
            schemas
                .validate(&serde_json::from_str(&text).unwrap(), schema)
                .is_ok()
        );
        let misspelt = serde_json::from_str(&text.replace("\"expect\"", "\"expcet\"")).unwrap();
        assert!(schemas.validate(&misspelt, schema).is_err());
    }
}

#[test]
fn a_mistake_is_named_with_its_place() {
    for (step, expected) in [
        (
            r#"{ "note": "甲乙", "compelte": "a" }"#,
            "3:26: error[unknown-property]: unknown property `compelte`\n  help: Use `complete`?",
        ),
        (r#"{ "wait": "2 days" }"#, "3:20: error[wrong-type]"),
        (
            r#"{ "wait": "-P1D" }"#,
            "3:11: error[invalid-value]: time cannot go backwards\n  at /steps/1/wait",
        ),
        (
            r#"{ "complete": "a", "wait": "P1D" }"#,
            "3:28: error[no-effect]: `wait` does not go with `complete`",
        ),
        (
            r#"{ "complete": "a", "fail": "a" }"#,
            "3:28: error[no-effect]: `fail` does not go with `complete`",
        ),
        (
            r#"{ "complete": "a", "complete": "b" }"#,
            "3:32: error[duplicate-property]",
        ),
        (
            r#"{ "fail": "a" }"#,
            "3:11: error[invalid-value]: a failure needs an `error`",
        ),
        (
            r#"{ "start": "p", "data": 1 }"#,
            "3:25: error[invalid-value]: variables are given as an object",
        ),
        (
            r#"{ "data": 1 }"#,
            "3:1: error[missing-property]: a step needs something to do",
        ),
        (
            r#"{ "expect": {} }"#,
            "3:13: error[invalid-value]: this expects nothing",
        ),
        (
            r#"{ "claim": "a", "instance": 0 }"#,
            "3:29: error[wrong-type]",
        ),
        (
            r#"{ "mocks": { "a/b": { "failures": 1 } } }"#,
            "3:35: error[invalid-value]: failures need an `error`",
        ),
        (r#"{ "start": "p", }"#, "3:17: error[json-syntax]"),
    ] {
        let file = format!(
            "{{ \"definitions\": [\"p\"], \"steps\": [\n{{ \"start\": \"p\" }},\n{step}\n] }}"
        );
        let found = Scenario::read(file.as_bytes()).unwrap_err()[0].to_string();
        assert!(found.starts_with(expected), "{step}\n{found}");
    }
}

#[test]
fn a_file_is_read_however_it_was_saved() {
    let text = &examples()[0].1;
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [windows.as_bytes(), &utf16] {
        assert_eq!(Scenario::read(bytes), Scenario::read(text.as_bytes()));
    }
}
