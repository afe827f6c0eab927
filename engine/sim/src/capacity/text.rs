//! A report for a terminal.

use std::fmt;

use super::report::{Report, Verdict};
use super::statistics::Times;
use super::words::{amount, count, percent_with_margin, plural, short_time, with_margin};

impl Verdict {
    pub fn word(self) -> &'static str {
        match self {
            Self::Settles => "Settles",
            Self::Unclear => "At the limit",
            Self::Overloaded => "Never settles",
        }
    }
}

impl Report {
    /// The main figures, each with its name. Times that never settle say so.
    pub fn figures(&self) -> [(&'static str, String); 8] {
        let cases = &self.cases;
        let rising = self.verdict == Verdict::Overloaded;
        let time = |seconds, margin, rising| match cases.unfinished == cases.arrived {
            true => "none finish".into(),
            false if rising => short_time(seconds, None) + ", rising",
            false => short_time(seconds, margin),
        };
        [
            ("Median duration", time(cases.duration.median, None, rising)),
            ("95th percentile", time(cases.duration.p95, None, rising)),
            (
                "Mean duration",
                time(cases.duration.mean, cases.duration.margin, rising),
            ),
            (
                "Of that, waiting",
                time(cases.waiting.mean, cases.waiting.margin, rising),
            ),
            (
                "Of that, working",
                time(cases.working.mean, cases.working.margin, false),
            ),
            (
                "Missed a deadline",
                percent_with_margin(cases.late.mean, cases.late.margin),
            ),
            (
                "Open at the end",
                count(cases.open_at_end) + if rising { ", rising" } else { "" },
            ),
            ("Never finish", count(cases.unfinished as f64)),
        ]
    }

    /// What the figures rest on.
    pub fn basis(&self) -> String {
        format!(
            "{} in {}, after a warm-up of {}, with seed {}. ± is the 95% confidence interval.",
            plural(&count(self.cases.arrived as f64), "case"),
            plural(&self.replications.to_string(), "replication"),
            count(self.warm_up.into()),
            self.seed
        )
    }
}

fn mean(times: &Times) -> String {
    short_time(times.mean, times.margin)
}

/// The first column comes last, so that names in any script leave the figures in line.
fn table<const N: usize>(
    f: &mut fmt::Formatter<'_>,
    heads: [&str; N],
    rows: Vec<[String; N]>,
) -> fmt::Result {
    if rows.is_empty() {
        return Ok(());
    }
    let rows: Vec<_> = std::iter::once(heads.map(String::from))
        .chain(rows)
        .collect();
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter()
            .map(|row| row[column].chars().count())
            .max()
            .unwrap_or(0)
    });
    writeln!(f)?;
    for row in &rows {
        for (cell, width) in row.iter().zip(widths).skip(1) {
            write!(f, "{cell:>width$}  ")?;
        }
        writeln!(f, "{}", row[0])?;
    }
    Ok(())
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(name) = &self.name {
            writeln!(f, "{name}\n")?;
        }
        writeln!(f, "{}\n", self.summary)?;
        for (name, figure) in self.figures() {
            writeln!(f, "{name:<19}{figure}")?;
        }
        let pools = self.pools.iter().map(|(name, pool)| {
            let busy = percent_with_margin(pool.utilisation, pool.utilisation_margin);
            [
                name.to_string(),
                pool.size.to_string(),
                busy,
                with_margin(pool.queue.mean, pool.queue.margin),
                mean(&pool.wait),
                pool.verdict.word().into(),
            ]
        });
        table(
            f,
            ["Pool", "Size", "Busy", "Queue", "Wait", "Verdict"],
            pools.collect(),
        )?;
        let activities = self.activities.values().map(|activity| {
            let [cases, late] = [activity.count, activity.late].map(|number| count(number as f64));
            [
                activity.name.to_string(),
                cases,
                mean(&activity.wait),
                short_time(activity.wait.p95, None),
                mean(&activity.work),
                amount(activity.batch_size.mean),
                late,
            ]
        });
        table(
            f,
            [
                "Activity", "Count", "Wait", "95% wait", "Work", "Batch", "Late",
            ],
            activities.collect(),
        )?;
        let unfinished = self
            .unfinished
            .iter()
            .map(|found| [found.reason.clone(), count(found.cases as f64)]);
        table(f, ["Reason", "Never finish"], unfinished.collect())?;
        writeln!(f, "\n{}", self.basis())?;
        if !self.guesses.is_empty() {
            writeln!(f, "Guessed: {}", self.guesses.join(", "))?;
        }
        for assumption in &self.assumptions {
            writeln!(f, "Assumed: {assumption}")?;
        }
        match &self.variant {
            Some(variant) => write!(f, "\n--- Variant ---\n\n{variant}"),
            None => Ok(()),
        }
    }
}
