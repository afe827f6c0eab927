//! From observations to the distributions of a load, with no more digits than they can vouch for.

use tabane_expr::{Period, Value};

use super::FEWEST;
use crate::capacity::sheet::object;
use crate::capacity::{HOUR, MINUTE, SECOND};

/// More values than this are stood for by so many, evenly spaced among them.
const MOST_CHOICES: usize = 20;
const MOST_VALUE_BYTES: usize = 16_000;

fn mean(numbers: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = numbers.len();
    numbers.sum::<f64>() / count.max(1) as f64
}

fn mean_and_deviation(numbers: &[f64]) -> (f64, f64) {
    let middle = mean(numbers.iter().copied());
    let squares: f64 = numbers.iter().map(|it| (it - middle) * (it - middle)).sum();
    (middle, (squares / (numbers.len().max(2) - 1) as f64).sqrt())
}

/// To three significant digits.
fn rounded(number: f64) -> Value {
    let number: f64 = format!("{number:.2e}").parse().unwrap_or(number);
    match number.fract() == 0.0 {
        true => Value::Int(number as i64),
        false => number.into(),
    }
}

fn time(millis: f64) -> Value {
    let units = [HOUR, MINUTE, 10.0 * SECOND, SECOND, 100.0, 10.0];
    let unit = units.into_iter().find(|unit| millis >= 30.0 * unit);
    let unit = unit.unwrap_or(1.0);
    let period = Period::from_millis(((millis / unit).round() * unit) as i64);
    period.to_string().into()
}

fn spread(mean: f64, deviation: f64) -> Value {
    if mean < 1.0 || deviation < mean / 50.0 {
        return time(mean);
    }
    let parameters = object([("mean", time(mean)), ("deviation", time(deviation))]);
    object([("lognormal", parameters)])
}

pub fn times(millis: &[f64]) -> Value {
    let (mean, deviation) = mean_and_deviation(millis);
    spread(mean, deviation)
}

pub fn share(part: usize, whole: usize) -> Value {
    rounded(part as f64 / whole as f64)
}

/// Cases come at random, unless the gaps between them are far more even than that.
pub fn arrivals(gaps: &[f64], working_day: f64) -> Option<Value> {
    let (mean, deviation) = mean_and_deviation(gaps);
    let is_even = gaps.len() >= FEWEST && deviation < mean / 2.0;
    (mean >= 1.0).then(|| match spread(mean, deviation) {
        _ if !is_even => object([("perDay", rounded(working_day / mean))]),
        constant @ Value::Text(_) => object([("constant", constant)]),
        varying => varying,
    })
}

/// The set-up and the time for each member, by least squares, if larger batches clearly took longer.
pub fn by_size(timed: &[(f64, f64)]) -> Option<(Option<Value>, Value)> {
    let size = mean(timed.iter().map(|it| it.0));
    let whole = mean(timed.iter().map(|it| it.1));
    let sum = |term: &dyn Fn(f64, f64) -> f64| -> f64 {
        timed.iter().map(|it| term(it.0 - size, it.1 - whole)).sum()
    };
    let variety = sum(&|size, _| size * size);
    if timed.len() < FEWEST || variety == 0.0 {
        return None;
    }
    let slope = sum(&|size, time| size * time) / variety;
    let rest = sum(&|size, time| (time - slope * size) * (time - slope * size));
    let deviation = (rest / (timed.len() - 2) as f64).sqrt();
    let is_clear = slope > 2.0 * deviation / variety.sqrt();
    is_clear.then(|| match whole - slope * size {
        set_up if set_up >= 1.0 => (Some(spread(set_up, deviation)), time(slope)),
        _ => (None, spread(whole / size, deviation / size.sqrt())),
    })
}

/// Only values that were seen, about as often as they were.
pub fn values(mut seen: Vec<&Value>) -> Option<Value> {
    seen.retain(|value| !value.weighs_more_than(MOST_VALUE_BYTES));
    if !seen.is_empty() && seen.iter().all(|value| value.as_bool().is_some()) {
        let yes = seen.iter().filter(|it| it.as_bool() == Some(true)).count();
        if (1..seen.len()).contains(&yes) {
            return Some(object([("chance", share(yes, seen.len()))]));
        }
    }
    let key = |value: &Value| match *value {
        Value::Int(number) => (number as f64, String::new()),
        Value::Float(number) => (number, String::new()),
        _ => (0.0, value.to_string()),
    };
    let mut seen: Vec<_> = seen.into_iter().map(|it| (key(it), it)).collect();
    seen.sort_by(|(one, _), (other, _)| one.0.total_cmp(&other.0).then(one.1.cmp(&other.1)));
    let mut seen: Vec<&Value> = seen.into_iter().map(|(_, value)| value).collect();
    if seen.chunk_by(|one, next| one == next).count() > MOST_CHOICES {
        let middle = |part| seen[(2 * part + 1) * seen.len() / (2 * MOST_CHOICES)];
        seen = (0..MOST_CHOICES).map(middle).collect();
    }
    let alike = seen.chunk_by(|one, next| one == next);
    let (choices, weights): (Vec<_>, Vec<_>) =
        (alike.map(|it| (it[0].clone(), Value::Int(it.len() as i64)))).unzip();
    Some(match &choices[..] {
        [] => return None,
        [only @ Value::Map(_)] => object([("constant", only.clone())]),
        [only] => only.clone(),
        _ if choices.len() == seen.len() => object([("oneOf", choices.into())]),
        _ => object([("oneOf", choices.into()), ("weights", weights.into())]),
    })
}
