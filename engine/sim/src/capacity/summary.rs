//! The sentences that a report leads with.

use tabane_model::Program;

use super::report::{Pool, Report, Verdict};
use super::survey;
use super::words::{amount, capitalised, count, percent, plural, time};

/// "Managers are", "Finance is".
fn subject(name: &str) -> String {
    format!(
        "{} {}",
        capitalised(name),
        if name.ends_with('s') { "are" } else { "is" }
    )
}

fn arithmetic(program: &Program, name: &str, pool: &Pool) -> String {
    let serves_jobs = program
        .nodes
        .iter()
        .any(|node| survey::is_job(node) && survey::performers(node).contains(&Some(name.into())));
    let (piece, one, several) = if serves_jobs {
        ("job", "worker supplies", "workers supply")
    } else {
        ("task", "person supplies", "people supply")
    };
    format!(
        "{} × {} need {} a day, and {} {} {}",
        plural(&amount(pool.pieces_daily), piece),
        time(pool.hours_needed_daily * 3600.0 / pool.pieces_daily),
        plural(&amount(pool.hours_needed_daily), "hour"),
        count(pool.size.into()),
        if pool.size == 1 { one } else { several },
        amount(pool.hours_supplied_daily),
    )
}

pub fn of(program: &Program, report: &Report) -> String {
    let (cases, mut sentences) = (&report.cases, Vec::new());
    let rank = |pool: &Pool| (pool.verdict, pool.demand.mean.to_bits());
    let working = report
        .pools
        .iter()
        .filter(|(_, pool)| pool.pieces_daily > 0.0);
    let busiest = working.max_by_key(|(_, pool)| rank(pool));
    match busiest {
        Some((name, pool)) if pool.verdict == Verdict::Overloaded => {
            sentences.push(format!(
                "{} overloaded: {}.",
                subject(name),
                arithmetic(program, name, pool)
            ));
            let needed = (pool.demand.mean * f64::from(pool.size) - 1e-6).ceil();
            sentences.push(format!(
                "The queue never settles, and it would take {} to keep up.",
                count(needed)
            ));
            let others = report
                .pools
                .iter()
                .filter(|(other, pool)| *other != name && pool.verdict == Verdict::Overloaded);
            sentences
                .extend(others.map(|(other, _)| format!("{} overloaded too.", subject(other))));
        }
        Some((name, pool)) if pool.verdict == Verdict::Unclear => {
            sentences.push(format!(
                "{} at the limit: {}.",
                subject(name),
                arithmetic(program, name, pool)
            ));
            sentences.push("The queue may never settle, and this run is too short to tell.".into());
        }
        _ if report.verdict != Verdict::Settles => {
            sentences.push("The backlog had not settled when the run was stopped.".into())
        }
        _ => {
            if let Some((name, pool)) = busiest {
                let busy = format!(
                    "{} busy {} of the time",
                    subject(name),
                    percent(pool.utilisation)
                );
                sentences.push(match report.pools.len() {
                    1 => format!("{busy}, and the queue settles."),
                    _ => format!("Every queue settles. {busy}, the most of any pool."),
                });
            }
            if cases.unfinished < cases.arrived {
                let (median, p95) = (time(cases.duration.median), time(cases.duration.p95));
                let which = if cases.unfinished == 0 {
                    "the cases"
                } else {
                    "the cases that finish"
                };
                sentences.push(format!(
                    "Half of {which} take at most {median}, and 95% at most {p95}."
                ));
            }
        }
    }
    if let Some(most) = report
        .unfinished
        .iter()
        .max_by_key(|unfinished| unfinished.cases)
    {
        let mostly = if report.unfinished.len() > 1 {
            "mostly "
        } else {
            ""
        };
        let (unfinished, arrived) = (
            count(cases.unfinished as f64),
            plural(&count(cases.arrived as f64), "case"),
        );
        let verb = if cases.unfinished == 1 {
            "finishes"
        } else {
            "finish"
        };
        let sentence = format!(
            "{unfinished} of {arrived} never {verb}, {mostly}because {}.",
            most.reason
        );
        // Pools have an easy time of cases that never reach them.
        sentences.insert(
            if cases.unfinished * 10 > cases.arrived {
                0
            } else {
                sentences.len()
            },
            sentence,
        );
    }
    sentences.join(" ")
}
