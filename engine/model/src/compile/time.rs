//! Timers and durations.

use tabane_expr::{Cycle, EvalError, Period, Purpose, Value};

use super::{At, Compiler};
use crate::definition as d;
use crate::program::{Formula, Timer};

const DURATION: &str = "Write a duration such as `PT30M` or `P2D`.";

impl<'d> Compiler<'d> {
    pub(super) fn timer(&mut self, timer: &'d d::Timer, at: At<'d>) -> Timer {
        let problem = match (&timer.after, &timer.at, &timer.every) {
            (None, None, None) => Some("the timer has no time"),
            (Some(_), Some(_), _) => Some("the timer has both `after` and `at`"),
            _ => None,
        };
        if let Some(problem) = problem {
            self.error(at, "invalid-timer", problem)
                .suggest("Give `after` for a duration, `at` for a date, or `every` to repeat.");
        }
        if timer.zone.is_some() && timer.every.is_none() {
            let advice = "Remove it. A date takes an offset, as in `2030-01-31T09:00+09:00`.";
            self.no_effect(at.key("zone"), "without `every`", advice);
        }
        let date = "Write a date such as `2030-01-31T09:00:00Z`.";
        let cycle = "Write `PT1H`, `R3/PT10M` or a cron pattern such as `0 9 * * MON-FRI`.";
        Timer {
            after: self.checked_template(
                Purpose::Duration,
                &timer.after,
                at.key("after"),
                DURATION,
                is_duration,
            ),
            at: self.checked_template(Purpose::Date, &timer.at, at.key("at"), date, |value| {
                value.to_timestamp().map(drop)
            }),
            every: self.checked_template(
                Purpose::Duration,
                &timer.every,
                at.key("every"),
                cycle,
                |value| Ok(Cycle::parse(&value.to_text()).map(drop)?),
            ),
            zone: self.optional_name(&timer.zone, at.key("zone")),
        }
    }

    pub(super) fn due(&mut self, source: &Option<String>, at: At<'d>) -> Option<Formula> {
        let advice = "Write a duration such as `P2D`, or a date such as `2030-01-31`.";
        self.checked_template(Purpose::Template, source, at, advice, |value| {
            match value
                .to_text()
                .trim_start()
                .starts_with(|first: char| first.is_ascii_digit())
            {
                true => value.to_timestamp().map(drop),
                false => is_duration(value),
            }
        })
    }

    pub(super) fn checked_template(
        &mut self,
        purpose: Purpose,
        source: &Option<String>,
        at: At<'d>,
        advice: &str,
        check: fn(&Value) -> Result<(), EvalError>,
    ) -> Option<Formula> {
        let formula = self.formula_for(purpose, source.as_ref()?, &[], at);
        self.check_constant(&formula, at, advice, check);
        Some(formula)
    }

    /// A duration that is written out, and not negative.
    pub(super) fn period(&mut self, source: &Option<String>, at: At<'d>) -> Option<Period> {
        let message = match Period::parse(source.as_ref()?) {
            Ok(period) if period.approximate_millis() >= 0 => return Some(period),
            Ok(_) => "the duration is negative".to_owned(),
            Err(error) => error.to_string(),
        };
        self.error(at, "invalid-value", &message).suggest(DURATION);
        None
    }

    pub(super) fn millis(&mut self, source: &Option<String>, at: At<'d>) -> Option<i64> {
        let period = self.period(source, at)?;
        let before_time = source.as_ref()?.split(['T', 't']).next()?;
        if before_time.contains(['Y', 'y', 'M', 'm']) {
            self.error(at, "invalid-value", "months and years have no fixed length")
                .suggest("Write days, as in `P30D`. Minutes follow a `T`, as in `PT5M`.");
        }
        Some(period.approximate_millis())
    }
}

fn is_duration(value: &Value) -> Result<(), EvalError> {
    Ok(Period::parse(&value.to_text()).map(drop)?)
}
