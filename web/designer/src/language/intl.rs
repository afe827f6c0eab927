//! Numbers and times as the user's locale writes them, through the browser's `Intl`.

use std::fmt::Display;

use js_sys::Intl::{DateTimeFormat, NumberFormat, RelativeTimeFormat};
use js_sys::{Array, Date, Function, JSON, JsString};
use tabane_expr::Timestamp;
use wasm_bindgen::{JsCast, JsValue};

use super::{chosen, current, is_of, preferred};

const MINUTE: f64 = 60_000.0;
const HOUR: f64 = 60.0 * MINUTE;
const DAY: f64 = 24.0 * HOUR;

/// The browser's own, unless the user has chosen a language or the format has words in it.
pub fn locales(has_words: bool) -> Array {
    let is_free = !has_words && chosen().is_none();
    let fitting = (preferred().into_iter()).filter(|locale| is_free || is_of(locale, current()));
    let locales = fitting.chain([current().into()]);
    locales.map(JsValue::from).collect()
}

fn options<T: JsCast>(json: &str) -> T {
    JSON::parse(json).unwrap_or_default().unchecked_into()
}

fn apply(format: &Function, value: &JsValue) -> String {
    let text = format.call1(&JsValue::NULL, value).ok();
    text.and_then(|text| text.as_string()).unwrap_or_default()
}

pub fn now() -> Timestamp {
    Timestamp::from_millis(Date::now() as i64)
}

/// Such as "1,250.5". It goes as text, which keeps 64-bit integers exact.
pub fn number(number: impl Display) -> String {
    thread_local! {
        static FORMAT: Function = NumberFormat::new(
            &locales(false),
            &options(r#"{"maximumFractionDigits":10,"numberingSystem":"latn"}"#),
        )
        .format();
    }
    FORMAT.with(|format| apply(format, &number.to_string().into()))
}

/// Such as "Jan 4, 2027, 9:30 AM", in the browser's zone.
pub fn time(at: Timestamp) -> String {
    thread_local! {
        static FORMAT: Function = DateTimeFormat::new(
            &locales(false),
            &options(r#"{"dateStyle":"medium","timeStyle":"short"}"#),
        )
        .format();
    }
    FORMAT.with(|format| apply(format, &(at.millis() as f64).into()))
}

/// Such as "in 2 days" or "5 minutes ago".
pub fn relative(at: Timestamp) -> String {
    thread_local! {
        static FORMAT: RelativeTimeFormat = RelativeTimeFormat::new(&locales(true), &options("{}"));
    }
    let millis = at.millis() as f64 - Date::now();
    let (length, unit) = match millis.abs() {
        span if span < MINUTE => return super::t!("just now").into(),
        span if span < HOUR => (MINUTE, "minute"),
        span if span < DAY => (HOUR, "hour"),
        span if span < 60.0 * DAY => (DAY, "day"),
        span if span < 730.0 * DAY => (30.44 * DAY, "month"),
        _ => (365.25 * DAY, "year"),
    };
    FORMAT.with(|format| format.format((millis / length).round(), unit).into())
}

/// The marks between groups of digits, and before the fraction.
fn marks() -> (char, char) {
    let sample = number(1_234_567.5);
    let marks: Vec<char> = sample.chars().filter(|it| !it.is_ascii_digit()).collect();
    match marks[..] {
        [group, .., decimal] => (group, decimal),
        _ => (',', '.'),
    }
}

/// A number as it would be typed, with every digit.
pub fn write_number(number: impl Display) -> String {
    number.to_string().replace('.', &marks().1.to_string())
}

/// The JSON for a number that has been typed in the user's locale, in full-width digits too.
pub fn read_number(typed: &str) -> Option<String> {
    let plain = String::from(JsString::from(typed.trim()).normalize("NFKC"));
    let (group, decimal) = marks();
    let group = if group.is_whitespace() { ' ' } else { group };
    to_json(&plain.replace('\u{2212}', "-"), group, decimal)
}

/// A mark where no group ends is refused, since "1,5" may have been meant as a fraction.
fn to_json(text: &str, group: char, decimal: char) -> Option<String> {
    let (sign, text) = text.strip_prefix('-').map_or(("", text), |it| ("-", it));
    let (whole, fraction) = text.split_once(decimal).unwrap_or((text, ""));
    let groups: Vec<&str> = whole.split(group).collect();
    let is_grouped_well = match &groups[..] {
        [first, between @ .., last] => {
            (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && between.iter().all(|group| (2..=3).contains(&group.len()))
                && last.len() == 3
        }
        _ => true,
    };
    let whole = groups.concat();
    let digits = [&whole, fraction].concat();
    if !is_grouped_well || digits.is_empty() || !digits.bytes().all(|it| it.is_ascii_digit()) {
        return None;
    }
    let whole = whole.trim_start_matches('0');
    let point = if fraction.is_empty() { "" } else { "." };
    Some(format!("{sign}{whole:0>1}{point}{fraction}"))
}

/// A time as the value of a `datetime-local` input.
pub fn write_local_time(at: Timestamp) -> String {
    let offset = Date::new(&(at.millis() as f64).into()).get_timezone_offset();
    let local = at.plus_millis((-offset * MINUTE) as i64).to_string();
    local.chars().take("2030-01-31T09:00".len()).collect()
}

pub fn read_local_time(text: &str) -> Option<Timestamp> {
    let millis = Date::parse(text);
    (millis.is_finite()).then(|| Timestamp::from_millis(millis as i64))
}

#[cfg(test)]
mod tests {
    use super::to_json;

    #[test]
    fn numbers_are_read_as_their_locale_writes_them_or_not_at_all() {
        let english = |text| to_json(text, ',', '.');
        for (typed, json) in [
            ("1,250.50", "1250.50"),
            ("-.5", "-0.5"),
            ("007", "7"),
            ("12,34,567", "1234567"),
        ] {
            assert_eq!(english(typed).as_deref(), Some(json));
        }
        for typed in ["1,5", "0,500", "1.250,50", "1.2.3", "-", "12 apples"] {
            assert_eq!(english(typed), None, "{typed}");
        }
        assert_eq!(to_json("1.250,5", '.', ',').as_deref(), Some("1250.5"));
        assert_eq!(to_json("1.5", '.', ','), None);
    }
}
