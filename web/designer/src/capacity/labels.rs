//! The labels of a load and of a report, which the simulation gives in English.

use tabane_sim::capacity::sheet::{Format, Row};

use crate::language::t;

pub fn translated(english: &str) -> &str {
    macro_rules! known {
        ($(t!($text:literal)),*) => { match english { "Cases" => t!("Cases|of a load"), $($text => t!($text),)* other => other } };
    }
    known![
        t!("People"),
        t!("Work"),
        t!("Messages"),
        t!("Calendars"),
        t!("Simulation"),
        t!("Arrivals"),
        t!("Arrival hours"),
        t!("Deadline"),
        t!("Data"),
        t!("Ignored columns"),
        t!("Decimal mark"),
        t!("How many"),
        t!("Hours"),
        t!("Set-up"),
        t!("Per member"),
        t!("Takes"),
        t!("Result"),
        t!("Fails"),
        t!("Comes after"),
        t!("Chance"),
        t!("Working hours"),
        t!("Time zone"),
        t!("Holidays"),
        t!("Warm-up cases"),
        t!("Replications"),
        t!("Seed"),
        t!("Starts on"),
        t!("Always"),
        t!("none"),
        t!("not given"),
        t!("as in the file"),
        t!("no limit"),
        t!("no time"),
        t!("never"),
        t!("one for each row"),
        t!("a tenth more"),
        t!("Settles"),
        t!("At the limit"),
        t!("Never settles"),
        t!("Median duration"),
        t!("95th percentile"),
        t!("Mean duration"),
        t!("Of that, waiting"),
        t!("Of that, working"),
        t!("Missed a deadline"),
        t!("Open at the end"),
        t!("Never finish")
    ]
}

/// A field's label is the user's own.
pub fn of(row: &Row) -> &str {
    match row.format {
        Format::Values(_) => &row.label,
        _ => translated(&row.label),
    }
}
