//! Figures as people read them, with no more digits than a simulation can vouch for.

/// The units of time, each with its length in seconds and its short name.
pub(super) const UNITS: [(&str, f64, &str); 4] = [
    ("day", 86_400.0, "d"),
    ("hour", 3600.0, "h"),
    ("minute", 60.0, "min"),
    ("second", 1.0, "s"),
];

/// `12,500`.
pub fn count(number: f64) -> String {
    let mut text = (number.round() as u64).to_string();
    for position in (1..text.len().saturating_sub(2)).rev().step_by(3) {
        text.insert(position, ',');
    }
    text
}

/// `0.04`, `7.5`, `21.8`, `218`.
pub fn amount(number: f64) -> String {
    if number >= 99.95 {
        return count(number);
    }
    let scale = if number < 0.995 { 100.0 } else { 10.0 };
    ((number * scale).round() / scale).to_string()
}

/// A share that is neither nothing nor all is never shown as either.
pub fn percent(share: f64) -> String {
    match share * 100.0 {
        percent if percent > 0.0 && percent < 0.05 => "<0.1%".into(),
        percent if (99.95..99.999).contains(&percent) => ">99.9%".into(),
        percent if percent < 10.0 || (99.0..100.0).contains(&percent) => {
            format!("{}%", (percent * 10.0).round() / 10.0)
        }
        percent => format!("{}%", count(percent)),
    }
}

pub fn plural(amount: &str, noun: &str) -> String {
    format!("{amount} {noun}{}", if amount == "1" { "" } else { "s" })
}

/// The longest unit of which a time has at least one and a half.
pub fn unit_of(seconds: f64) -> (&'static str, f64, &'static str) {
    UNITS
        .into_iter()
        .find(|unit| seconds >= 1.5 * unit.1)
        .unwrap_or(UNITS[3])
}

/// `6 minutes`.
pub fn time(seconds: f64) -> String {
    let (name, length, _) = unit_of(seconds);
    plural(&amount(seconds / length), name)
}

/// `7 min`, or with a margin `7 ± 0.4 min`.
pub fn short_time(seconds: f64, margin: Option<f64>) -> String {
    let (_, length, unit) = unit_of(seconds);
    format!(
        "{} {unit}",
        with_margin(seconds / length, margin.map(|margin| margin / length))
    )
}

pub fn with_margin(number: f64, margin: Option<f64>) -> String {
    match margin.filter(|margin| *margin >= 0.005) {
        Some(margin) => format!("{} ± {}", amount(number), amount(margin)),
        None => amount(number),
    }
}

/// `83 ± 0.6%`.
pub fn percent_with_margin(share: f64, margin: Option<f64>) -> String {
    match margin.filter(|margin| *margin >= 0.0005) {
        Some(margin) => format!(
            "{} ± {}",
            percent(share).trim_end_matches('%'),
            percent(margin)
        ),
        None => percent(share),
    }
}

pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(letters)
        .collect()
}
