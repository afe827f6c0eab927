//! Seeded property tests. A failure names its input.

use std::panic::catch_unwind;

use fastrand::Rng;
use tabane_expr::{Cycle, Expression, Map, Period, Place, Timestamp, Value, functions};

use crate::language::{FUNCTIONS, OPERATORS};
use crate::time::{Berlin, CYCLES, DATES, PERIODS};
use crate::{inputs, json, now};

/// Variants of the inputs in the tables, each with a few characters removed, added or borrowed.
fn mutations(tables: &[&str], count: usize) -> Vec<String> {
    let lines = tables.iter().flat_map(|table| table.lines());
    let seeds: Vec<Vec<char>> = lines
        .filter_map(|line| Some(line.split_once('⇒')?.0.trim().chars().collect()))
        .collect();
    let mut rng = Rng::with_seed(1);
    let mut mutate = |_| {
        let mut text = rng.choice(&seeds).unwrap().clone();
        for _ in 0..rng.usize(1..3) {
            let donor = rng.choice(&seeds).unwrap();
            let mut added: Vec<char> = donor
                .iter()
                .skip(rng.usize(..=donor.len()))
                .take(rng.usize(..4))
                .copied()
                .collect();
            added.extend("é😀\\9".chars().nth(rng.usize(..20)));
            let start = rng.usize(..=text.len());
            text.splice(start..text.len().min(start + rng.usize(..3)), added);
        }
        text.into_iter().collect()
    };
    (0..count).map(&mut mutate).collect()
}

fn holds_for(sources: Vec<String>, property: fn(&str)) {
    for source in sources {
        assert!(
            catch_unwind(|| property(&source)).is_ok(),
            "failed on: {source}"
        );
    }
}

fn ends_in_a_valid_value_or_an_error(source: &str) {
    for parsed in [
        Expression::parse(source),
        Expression::parse_template(source),
    ] {
        match parsed {
            Err(error) => assert!(source.get(error.span).is_some()),
            Ok(expression) => {
                for name in expression.names() {
                    // A name between quotation marks may be written with escapes.
                    let spells_it =
                        |written: &str| written == &*name.text || written.contains('\\');
                    assert!(
                        name.spans
                            .iter()
                            .all(|span| spells_it(&source[span.clone()]))
                    );
                }
                let result = expression.evaluate(&inputs(expression.names()), now());
                assert_eq!(result.unwrap_or_default().check_limits(), Ok(()));
            }
        }
    }
    if let Ok(place) = Place::parse(source) {
        let result = place.assign(&inputs(place.names()), Value::Null, now());
        assert_eq!(result.unwrap_or_default().check_limits(), Ok(()));
    }
}

#[test]
fn mutated_expressions() {
    holds_for(
        mutations(&[OPERATORS, FUNCTIONS], 20_000),
        ends_in_a_valid_value_or_an_error,
    );
}

#[test]
fn every_function_on_awkward_arguments() {
    const ARGUMENTS: &str = "null;yes;0;-1;2;big;(-big - 1);0.5;1e308;5e-324;'';'é😀';'P9999Y';\
        now();date('0000-01-01');[];numbers;[1, name, null, [2]];order;x -> x;x -> [x];(a, b) -> b";
    let arguments: Vec<_> = ARGUMENTS.split(';').collect();
    let mut rng = Rng::with_seed(2);
    let mut sources = Vec::new();
    for function in functions() {
        let most =
            function.signature.split(", ").count() + usize::from(function.signature.contains('…'));
        for _ in 0..200 {
            let chosen: Vec<_> = (0..rng.usize(1..=most))
                .map(|_| *rng.choice(&arguments).unwrap())
                .collect();
            sources.push(format!("{}({})", function.name, chosen.join(", ")));
        }
    }
    holds_for(sources, ends_in_a_valid_value_or_an_error);
}

#[test]
fn mutated_times_round_trip_and_move_forward() {
    holds_for(mutations(&[DATES, PERIODS, CYCLES], 20_000), |text| {
        if let Ok(date) = Timestamp::parse(text) {
            assert_eq!(Timestamp::parse(&date.to_string()), Ok(date));
        }
        if let Ok(period) = Period::parse(text) {
            assert_eq!(Period::parse(&period.to_string()), Ok(period));
        }
        if let Ok(cycle) = Cycle::parse(text) {
            assert!(!cycle.describe().is_empty());
            for previous in [now(), crate::at("2030-10-27T01:15Z"), Timestamp::MAX] {
                let due = cycle
                    .next(1, previous, Some("Europe/Berlin"), &Berlin)
                    .unwrap();
                assert!(due.is_none_or(|due| previous < due && due <= Timestamp::MAX));
            }
        }
    });
}

fn random_value(rng: &mut Rng, depth: u32, with_dates: bool) -> Value {
    let text = |rng: &mut Rng| {
        (0..rng.usize(..4))
            .map(|_| rng.char(..'\u{100}'))
            .collect::<String>()
    };
    let length = rng.usize(..4);
    match rng.u32(..if depth == 0 { 6 } else { 10 }) {
        0 => Value::Null,
        1 => rng.bool().into(),
        2 => (rng.i64(..) >> rng.u32(..64)).into(),
        3 => ((rng.f64() - 0.5) * 10_f64.powi(rng.i32(-300..18))).into(),
        4 if with_dates => Timestamp::from_millis(rng.i64(..)).into(),
        4 | 5 => text(rng).into(),
        6 | 7 => {
            Vec::from_iter((0..length).map(|_| random_value(rng, depth - 1, with_dates))).into()
        }
        _ => Map::from_iter(
            (0..length).map(|_| (text(rng).into(), random_value(rng, depth - 1, with_dates))),
        )
        .into(),
    }
}

#[test]
fn values_round_trip() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..3000 {
        let value = random_value(&mut rng, 3, true);
        let loaded: Value = postcard::from_bytes(&postcard::to_allocvec(&value).unwrap()).unwrap();
        assert_eq!((loaded.to_string(), &loaded), (value.to_string(), &value));

        let value = random_value(&mut rng, 3, false);
        assert_eq!(json(&value.to_string()), value);
        let other = random_value(&mut rng, 1, true);
        assert_eq!(
            value.compare(&other),
            other.compare(&value).map(std::cmp::Ordering::reverse)
        );
    }
}
