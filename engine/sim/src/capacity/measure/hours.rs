//! Working hours, as the times of what was done show them.

use tabane_expr::{TimeZones, Timestamp, Value};

use super::span;
use crate::capacity::{DAY, HOUR};

const DAYS: [&str; 7] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
const WORKDAYS: usize = 5;
/// Fewer times than this leave long gaps by chance.
const FEWEST: usize = 30;
/// The hours of a day in which next to nothing must happen, for it to have a night.
const NIGHT: usize = 8;
/// One in so many times may be outside the hours.
const STRAYS: usize = 50;
const HOUR_MILLIS: i64 = HOUR as i64;

#[derive(Clone, Copy)]
pub struct Zone<'z> {
    pub name: &'z str,
    pub zones: &'z dyn TimeZones,
}

impl Zone<'_> {
    /// What its clocks show, in milliseconds since 1970.
    fn reading(self, at: Timestamp) -> i64 {
        at.millis() + i64::from(self.zones.offset_seconds(self.name, at).unwrap_or(0)) * 1000
    }

    pub fn day_of(self, at: Timestamp) -> i64 {
        self.reading(at).div_euclid(24 * HOUR_MILLIS)
    }
}

/// One shift, the same on each of its days.
pub struct Hours<'z> {
    zone: Zone<'z>,
    opens: i64,
    length: i64,
    /// From Monday.
    days: [bool; 7],
}

/// Counts from Monday. 1970 began on a Thursday.
fn weekday(day: i64) -> usize {
    (day + 3).rem_euclid(7) as usize
}

/// The first hour and the length of the shortest stretch of a day that has nearly all of these hours.
fn shift(hours: &[i64]) -> (i64, i64) {
    let mut counts = [0; 24];
    (hours.iter()).for_each(|hour| counts[hour.rem_euclid(24) as usize] += 1);
    let within = |first: usize, length| (first..first + length).map(|it| counts[it % 24]).sum();
    let fullest = |length| {
        let (count, first): (usize, _) = (0..24).map(|it| (within(it, length), it)).max()?;
        (count >= hours.len() - hours.len() / STRAYS).then_some((first as i64, length as i64))
    };
    (1..=24 - NIGHT).find_map(fullest).unwrap_or((0, 24))
}

impl<'z> Hours<'z> {
    /// Nothing if the times are at all hours, or too few or too close together to tell.
    pub fn of(times: &[Timestamp], zone: Zone<'z>) -> Option<Self> {
        let (first, last) = (*times.iter().min()?, *times.iter().max()?);
        if times.len() < FEWEST || span(first, last) < DAY {
            return None;
        }
        let hour_of = |&at: &Timestamp| zone.reading(at).div_euclid(HOUR_MILLIS);
        let hours: Vec<i64> = times.iter().map(hour_of).collect();
        let (opens, length) = shift(&hours);
        let mut counts = [0; 7];
        (hours.iter()).for_each(|hour| counts[weekday((hour - opens).div_euclid(24))] += 1);
        // Less than a week does not show which days are off.
        let is_assumed = |day| day < WORKDAYS && span(first, last) < 7.0 * DAY;
        let days = std::array::from_fn(|day| is_assumed(day) || counts[day] > times.len() / STRAYS);
        (length < 24 || days.contains(&false)).then_some(Self {
            zone,
            opens,
            length,
            days,
        })
    }

    /// As a calendar has them.
    pub fn shifts(&self) -> Value {
        let closes = (self.opens + self.length - 1) % 24 + 1;
        let open: Vec<usize> = (0..7).filter(|&day| self.days[day]).collect();
        let shift = |days: &[usize]| {
            let days = match days {
                [first, .., last] => format!("{}-{}", DAYS[*first], DAYS[*last]),
                _ => DAYS[days[0]].into(),
            };
            format!("{days} {:02}:00-{closes:02}:00", self.opens).into()
        };
        Vec::from_iter(open.chunk_by(|one, next| one + 1 == *next).map(shift)).into()
    }

    pub fn working_day(&self) -> f64 {
        self.length as f64 * HOUR
    }

    /// The working time since a Monday long ago.
    fn worked(&self, at: Timestamp) -> i64 {
        let (reading, day_millis) = (self.zone.reading(at), 24 * HOUR_MILLIS);
        let since = reading - self.opens * HOUR_MILLIS;
        let (day, today) = (since.div_euclid(day_millis), since.rem_euclid(day_millis));
        let open = |days: usize| self.days[..days].iter().filter(|it| **it).count() as i64;
        let shifts = (day + 3).div_euclid(7) * open(7) + open(weekday(day));
        let length = self.length * HOUR_MILLIS;
        shifts * length + today.min(length) * i64::from(self.days[weekday(day)])
    }

    /// The time between two moments, without nights and days off.
    pub fn between(&self, from: Timestamp, until: Timestamp) -> f64 {
        match span(from, until) {
            // What is done in overtime takes time too.
            passed if passed < NIGHT as f64 * HOUR => passed,
            _ => (self.worked(until) - self.worked(from)).max(0) as f64,
        }
    }
}
