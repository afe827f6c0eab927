use serde_json::json;
use tabane_model::definition::ValueType;
use tabane_sim::capacity::sheet::{Format, Sheet};

use crate::behaviour::order;
use crate::{BOTTLENECK, BOTTLENECK_LOAD, EXPENSE, EXPENSE_LOAD, attempt, compile, parse};

#[test]
fn phrases_and_values_go_both_ways() {
    let (number, text) = (
        Format::Values(ValueType::Number),
        Format::Values(ValueType::String),
    );
    let phrases = [
        (Format::Times, "1 h 30 min", json!("PT1H30M")),
        (
            Format::Times,
            "0.5 s on average",
            json!({ "exponential": "PT0.5S" }),
        ),
        (
            Format::Times,
            "6 min ± 2 min",
            json!({ "lognormal": { "mean": "PT6M", "deviation": "PT2M" } }),
        ),
        (
            Format::Times,
            "1 min to 2 d, mostly 1 h",
            json!({ "triangular": { "min": "PT1M", "mode": "PT1H", "max": "P2D" } }),
        ),
        (Format::Arrivals, "200 a day", json!({ "perDay": 200 })),
        (
            number,
            "5 ± 1.5, normal",
            json!({ "normal": { "mean": 5, "deviation": 1.5 } }),
        ),
        (
            number,
            "-1 to 9",
            json!({ "uniform": { "min": -1, "max": 9 } }),
        ),
        (
            text,
            "甲 (2) or 乙 (5)",
            json!({ "oneOf": ["甲", "乙"], "weights": [2, 5] }),
        ),
        (text, "42", json!("42")),
        (text, "\"this or that\"", json!("this or that")),
        (
            Format::Fields,
            "ok: 7%; kind: a or b",
            json!({ "ok": { "chance": 0.07 }, "kind": { "oneOf": ["a", "b"] } }),
        ),
        (
            Format::Failure,
            "2% as declined",
            json!({ "rate": 0.02, "fault": "declined" }),
        ),
    ];
    for (format, phrase, json) in phrases {
        let value = format.read(phrase).unwrap();
        assert_eq!(
            (parse(&value.to_string()), &*format.say(&value)),
            (json, phrase)
        );
    }
    for typed in ["90 Minutes", "1.5h", "1 hour 30 mins"] {
        assert_eq!(Format::Time.read(typed), Some("PT1H30M".into()));
    }
    for typed in ["6", "5 ms", "3 months", "-1 h", "1,5 h", "soon"] {
        assert_eq!(Format::Times.read(typed), None, "{typed}");
    }
    assert_eq!(
        (Format::Whole.read("10,000"), Format::Whole.read("1,5")),
        (Some(10_000.into()), None)
    );
}

#[test]
fn retyping_every_row_changes_nothing_but_the_guesses() {
    for (definition, load) in [(EXPENSE, EXPENSE_LOAD), (BOTTLENECK, BOTTLENECK_LOAD)] {
        let mut sheet = Sheet::open(load.as_bytes()).unwrap();
        let mut expected = parse(load);
        assert_eq!(parse(&sheet.to_file()), expected);
        for row in sheet.rows(&compile(&parse(definition))) {
            let phrase = sheet.phrase(&row);
            assert!(
                !phrase.contains('{') && sheet.set(&row, &phrase),
                "{phrase}"
            );
        }
        expected.as_object_mut().unwrap().remove("guesses");
        assert_eq!(parse(&sheet.to_file()), expected);
    }
}

#[test]
fn a_guessed_load_runs_and_says_that_it_is_guessed() {
    for definition in [parse(EXPENSE), parse(BOTTLENECK), order()] {
        let program = compile(&definition);
        let mut sheet = Sheet::guess(&program);
        sheet.put("/cases", Some(50.into()));
        let report = attempt(&definition, &sheet.to_file(), b"").unwrap();
        assert!(report.cases.completed == 50 && report.guesses.contains(&"/arrivals".into()));
        let arrivals = &sheet.rows(&program)[0];
        assert!(
            sheet.is_guess(arrivals) && sheet.set(arrivals, "5 min") && !sheet.is_guess(arrivals)
        );
        assert_eq!(
            parse(&sheet.to_file())["arrivals"],
            json!({ "constant": "PT5M", "calendar": "office" })
        );
    }
}
