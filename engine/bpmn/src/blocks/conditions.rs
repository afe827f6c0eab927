//! The guards of paths, as the conditions of blocks.

use tabane_expr::{is_identifier, quote};

use super::net::{Guard, Path, Point, Split};

pub fn group(condition: &str) -> String {
    match is_identifier(condition.trim_start_matches('!')) {
        true => condition.to_owned(),
        false => format!("({condition})"),
    }
}

pub fn not(condition: &str) -> String {
    match condition.strip_prefix('!').filter(|it| is_identifier(it)) {
        Some(name) => name.to_owned(),
        None => format!("!{}", group(condition)),
    }
}

pub fn any_of(conditions: &[String]) -> String {
    match conditions {
        [only] => only.clone(),
        _ => conditions
            .iter()
            .map(|it| group(it))
            .collect::<Vec<_>>()
            .join(" || "),
    }
}

/// A graph stops where no edge can be taken, and a switch would go on.
pub fn or_fail(condition: &str, element: &str) -> String {
    format!(
        "{} || fail({})",
        group(condition),
        quote(&format!("no condition after {element} is true"))
    )
}

impl Guard {
    pub fn condition(&self) -> String {
        match self {
            Self::When(condition) => condition.clone(),
            _ => "true".to_owned(),
        }
    }
}

/// Whether one of two conditions is true whatever the data. `a < b` and `a >= b` are both false of null.
fn are_opposite(first: &str, second: &str) -> bool {
    let is_operand = |it: &str| {
        it.trim()
            .chars()
            .all(|it| it.is_alphanumeric() || "_.'\"".contains(it))
    };
    let sides = |condition: &str, operator: &str| {
        let (left, right) = condition.split_once(operator)?;
        (is_operand(left) && is_operand(right))
            .then(|| [left, right].map(|it| it.trim().to_owned()))
    };
    [(first, second), (second, first)]
        .into_iter()
        .any(|(a, b)| {
            b == format!("!({a})")
                || (is_operand(a) && (b == format!("!{a}") || b == format!("not {a}")))
                || sides(a, "==").is_some_and(|it| Some(it) == sides(b, "!="))
        })
}

/// Gives a point the simplest split that its guards allow, with the default path last.
pub fn settle(point: &mut Point, paths: &mut [Path]) {
    point
        .outgoing
        .sort_by_key(|&path| paths[path].guard == Guard::Otherwise);
    let guards: Vec<&Guard> = point
        .outgoing
        .iter()
        .map(|&path| &paths[path].guard)
        .collect();
    let is_either_or = match guards[..] {
        [Guard::When(first), Guard::When(second)] => are_opposite(first, second),
        [Guard::When(_), Guard::Otherwise] => true,
        _ => false,
    };
    if is_either_or || guards.len() == 1 {
        point.split = Split::One;
    } else if point.split == Split::Inclusive && guards.iter().all(|&it| *it == Guard::Always) {
        point.split = Split::All;
    }
    if let (Split::One, Some(&last)) = (point.split, point.outgoing.last()) {
        paths[last].guard = match &paths[last].guard {
            Guard::When(condition) if !is_either_or => {
                Guard::When(or_fail(condition, &point.element))
            }
            _ if point.outgoing.len() == 1 => Guard::Always,
            _ => Guard::Otherwise,
        };
    }
}
