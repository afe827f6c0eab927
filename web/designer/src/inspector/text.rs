//! From typed text to values, and back.

use serde_json::Value;

use super::fields::Format;
use crate::language::t;

/// The value of what was typed. Null stands for an empty field.
pub fn to_value(format: Format, text: &str, required: bool) -> Result<Value, String> {
    let number = text.trim();
    Ok(match format {
        _ if number.is_empty() && !required => Value::Null,
        Format::Whole => number
            .parse::<u32>()
            .map_err(|_| t!("Enter a whole number, such as 5."))?
            .into(),
        Format::Number => number
            .parse()
            .ok()
            .filter(|number: &f64| number.is_finite())
            .ok_or(t!("Enter a number, such as 2.5."))?
            .into(),
        Format::Lines => text
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .collect(),
        Format::Duration => iso_duration(text).unwrap_or_else(|| text.into()).into(),
        Format::Text | Format::Paragraph | Format::Code => text.into(),
    })
}

pub fn to_text(format: Format, value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(iso) if format == Format::Duration => tabane_expr::Period::parse(iso)
            .ok()
            .map(|it| it.describe())
            .filter(|words| iso_duration(words).as_ref() == Some(iso))
            .unwrap_or_else(|| iso.clone()),
        Value::String(text) => text.clone(),
        Value::Array(lines) => lines
            .iter()
            .filter_map(Value::as_str)
            .collect::<Vec<_>>()
            .join("\n"),
        number => number.to_string().trim_end_matches(".0").into(),
    }
}

/// Turns "1 day 12 hours" into `P1DT12H`.
pub fn iso_duration(words: &str) -> Option<String> {
    const UNITS: [(&str, &str); 7] = [
        ("year", "Y"),
        ("month", "M"),
        ("week", "W"),
        ("day", "D"),
        ("hour", "H"),
        ("minute", "M"),
        ("second", "S"),
    ];
    const FIRST_OF_TIME: usize = 4;
    let words = words.to_ascii_lowercase();
    let mut words = words
        .split([' ', ','])
        .filter(|word| !word.is_empty() && *word != "and");
    let (mut iso, mut next_unit) = (String::from("P"), 0);
    while let Some(amount) = words.next() {
        let amount: u32 = amount.parse().ok()?;
        let name = words.next()?.trim_end_matches('s');
        let unit = UNITS
            .iter()
            .position(|(unit, _)| *unit == name)
            .filter(|unit| *unit >= next_unit)?;
        let separator = if unit >= FIRST_OF_TIME && next_unit <= FIRST_OF_TIME {
            "T"
        } else {
            ""
        };
        iso += &format!("{separator}{amount}{}", UNITS[unit].1);
        next_unit = unit + 1;
    }
    (next_unit > 0).then_some(iso)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_typed_and_shown_in_words() {
        for (typed, iso) in [
            ("2 days", "P2D"),
            ("1 Day, 12 hours", "P1DT12H"),
            ("1 hour and 30 minutes", "PT1H30M"),
            ("3 months", "P3M"),
        ] {
            assert_eq!(to_value(Format::Duration, typed, false).unwrap(), iso);
        }
        assert_eq!(to_text(Format::Duration, &"P2D".into()), "2 days");
    }

    #[test]
    fn other_spellings_of_a_time_are_kept_as_they_are() {
        for text in [
            "${deadline}",
            "0 9 * * 1",
            "PT0.5S",
            "2 minutes 1 hour",
            "2",
        ] {
            let value = to_value(Format::Duration, text, false).unwrap();
            assert_eq!(value, text);
            assert_eq!(to_text(Format::Duration, &value), text);
        }
    }

    #[test]
    fn only_numbers_reach_a_field_that_holds_a_number() {
        for text in ["", "-1", "1.5", "many"] {
            assert!(to_value(Format::Whole, text, true).is_err(), "{text}");
        }
        assert!(to_value(Format::Number, "inf", false).is_err());
        assert_eq!(to_value(Format::Number, " ", false).unwrap(), Value::Null);
    }
}
