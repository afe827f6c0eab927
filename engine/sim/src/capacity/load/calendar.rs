//! Working hours, and the two ways between the time that passes and the time that is worked.

use tabane_expr::{Text, TimeZones, Timestamp};

use super::entry::Entry;
use crate::capacity::{DAY, HORIZON, MINUTE};

const DAYS: [&str; 7] = [
    "monday",
    "tuesday",
    "wednesday",
    "thursday",
    "friday",
    "saturday",
    "sunday",
];
const MINUTES_A_DAY: u32 = 24 * 60;
const DAY_MILLIS: i64 = DAY as i64;

#[derive(Clone, Debug, Default)]
pub struct Calendar {
    zone: Option<Text>,
    /// For each day from Monday, the minutes at which its shifts begin and end. A night shift ends after 24:00.
    week: [Vec<(u32, u32)>; 7],
    /// Days since 1970, in order.
    holidays: Vec<i64>,
}

fn weekday(name: &str) -> Option<usize> {
    DAYS.iter()
        .position(|day| name.len() >= 3 && day.starts_with(name))
}

fn minute(clock: &str) -> Option<u32> {
    let (hours, minutes) = clock.split_once(':').unwrap_or((clock, "0"));
    let (hours, minutes): (u8, u8) = (hours.parse().ok()?, minutes.parse().ok()?);
    let total = u32::from(hours) * 60 + u32::from(minutes);
    (minutes < 60 && total <= MINUTES_A_DAY).then_some(total)
}

impl Calendar {
    pub fn read(entry: &Entry, zones: &dyn TimeZones) -> Self {
        entry.allow(&["hours", "zone", "holidays"]);
        let mut calendar = Self::default();
        if let Some(hours) = entry.need("hours") {
            if hours.value.as_list().is_some_and(<[_]>::is_empty) {
                hours.report("invalid-value", "a calendar needs working hours".into(), "");
            }
            for shifts in hours.items() {
                let added = shifts
                    .value
                    .as_str()
                    .and_then(|text| calendar.add_shifts(text));
                added.or_else(|| shifts.mismatch("days and hours such as `Mon-Fri 09:00-17:00`"));
            }
        }
        calendar.zone = entry.get("zone").and_then(|zone| {
            let name = zone.text()?;
            match zones.offset_seconds(name, Timestamp::default()) {
                Some(_) => Some(name.clone()),
                None => zone.mismatch("a time zone such as `Europe/Berlin`"),
            }
        });
        for holiday in entry.list("holidays") {
            let date = holiday
                .value
                .as_str()
                .and_then(|text| Timestamp::parse(text).ok());
            let date = date.filter(|date| date.millis() % DAY_MILLIS == 0);
            if let Some(date) = date.or_else(|| holiday.mismatch("a date such as `2030-12-25`")) {
                let day = date.millis() / DAY_MILLIS;
                calendar
                    .holidays
                    .insert(calendar.holidays.partition_point(|&other| other < day), day);
            }
        }
        calendar
    }

    /// Reads `Mon-Fri 09:00-12:00 13:00-17:00`.
    fn add_shifts(&mut self, text: &str) -> Option<()> {
        let text = text.to_ascii_lowercase().replace('–', "-");
        let (days, shifts) = text.trim().split_once(' ')?;
        let (first, last) = days.split_once('-').unwrap_or((days, days));
        let (first, last) = (weekday(first)?, weekday(last)?);
        for shift in shifts.split_ascii_whitespace() {
            let (from, until) = shift.split_once('-')?;
            let (from, until) = (
                minute(from).filter(|&from| from < MINUTES_A_DAY)?,
                minute(until)?,
            );
            let shift = (
                from,
                if until > from {
                    until
                } else {
                    until + MINUTES_A_DAY
                },
            );
            for offset in 0..=(last + 7 - first) % 7 {
                let shifts = &mut self.week[(first + offset) % 7];
                shifts.insert(shifts.partition_point(|other| *other < shift), shift);
            }
        }
        Some(())
    }

    /// The milliseconds of an average working day.
    pub fn working_day(&self) -> f64 {
        let mut minutes = 0;
        for shifts in &self.week {
            let mut covered = 0;
            for &(from, until) in shifts {
                minutes += until.saturating_sub(from.max(covered));
                covered = covered.max(until);
            }
        }
        let days = self.week.iter().filter(|shifts| !shifts.is_empty()).count();
        f64::from(minutes) * MINUTE / days.max(1) as f64
    }
}

struct Opening {
    from: f64,
    until: f64,
    /// The working time from the start of the simulation to `until`.
    worked: f64,
}

/// A calendar laid out from the start of a simulation, as far as it has been asked about.
pub struct Timetable<'a> {
    calendar: &'a Calendar,
    zones: &'a dyn TimeZones,
    start: i64,
    next_day: i64,
    openings: Vec<Opening>,
}

impl<'a> Timetable<'a> {
    pub fn new(calendar: &'a Calendar, zones: &'a dyn TimeZones, start: Timestamp) -> Self {
        Self {
            calendar,
            zones,
            start: start.millis(),
            // A night shift in a zone behind UTC may have begun this long before.
            next_day: start.millis().div_euclid(DAY_MILLIS) - 2,
            openings: Vec::new(),
        }
    }

    /// When the calendar's clock shows a minute of a day.
    fn instant(&self, day: i64, minute: u32) -> f64 {
        let reading = day * DAY_MILLIS + i64::from(minute) * 60_000;
        let offset = |at| {
            let zone = self.calendar.zone.as_ref();
            let seconds =
                zone.and_then(|zone| self.zones.offset_seconds(zone, Timestamp::from_millis(at)));
            i64::from(seconds.unwrap_or(0)) * 1000
        };
        (reading - offset(reading - offset(reading)) - self.start) as f64
    }

    fn lay_out_a_day(&mut self) {
        let (calendar, day) = (self.calendar, self.next_day);
        self.next_day += 1;
        if calendar.holidays.binary_search(&day).is_ok() {
            return;
        }
        // 1970 began on a Thursday.
        for &(from, until) in &calendar.week[(day + 3).rem_euclid(7) as usize] {
            let (covered, worked) = self
                .openings
                .last()
                .map_or((0.0, 0.0), |last| (last.until, last.worked));
            let (from, until) = (
                self.instant(day, from).max(covered),
                self.instant(day, until),
            );
            if until > from {
                self.openings.push(Opening {
                    from,
                    until,
                    worked: worked + until - from,
                });
            }
        }
    }

    /// The first opening that is not past. There is none beyond the horizon.
    fn first_opening(&mut self, is_past: impl Fn(&Opening) -> bool) -> Option<&Opening> {
        while self.openings.last().is_none_or(&is_past) {
            if (self.next_day * DAY_MILLIS - self.start) as f64 > HORIZON + 14.0 * DAY {
                return None;
            }
            self.lay_out_a_day();
        }
        self.openings.get(self.openings.partition_point(is_past))
    }

    /// The first moment from `time` on at which people work.
    pub fn next_open(&mut self, time: f64) -> f64 {
        let opening = self.first_opening(|opening| opening.until <= time);
        opening.map_or(f64::INFINITY, |opening| opening.from.max(time))
    }

    /// The working time from the start to `time`.
    pub fn worked(&mut self, time: f64) -> f64 {
        match self.first_opening(|opening| opening.until <= time) {
            Some(opening) => opening.worked - (opening.until - opening.from.max(time)),
            None => self.openings.last().map_or(0.0, |last| last.worked),
        }
    }

    /// When work that begins at `time` is done. It rests outside the working hours.
    pub fn after_working(&mut self, time: f64, effort: f64) -> f64 {
        let worked = self.worked(time) + effort;
        let opening = self.first_opening(|opening| opening.worked < worked);
        opening.map_or(f64::INFINITY, |opening| {
            (opening.until - (opening.worked - worked)).max(time)
        })
    }
}
