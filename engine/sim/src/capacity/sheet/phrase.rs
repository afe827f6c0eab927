//! The values of a load as people say them: `6 min ± 2 min`, `90%`, `200 a day`. JSON says all else.

use tabane_expr::{Map, Period, Text, Value};
use tabane_model::definition::ValueType;

use crate::capacity::words::UNITS;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Whole,
    Text,
    /// Texts with commas between them.
    List,
    /// The name of one of the load's calendars.
    Calendar,
    Time,
    Times,
    Arrivals,
    Values(ValueType),
    /// `name: values; name: values`.
    Fields,
    Chance,
    Failure,
}

pub fn object<const N: usize>(properties: [(&str, Value); N]) -> Value {
    Map::from_iter(properties.map(|(name, value)| (Text::from(name), value))).into()
}

fn number(text: &str) -> Option<Value> {
    serde_json::from_str(text)
        .ok()
        .filter(|value| matches!(value, Value::Int(_) | Value::Float(_)))
}

fn chance(text: &str) -> Option<Value> {
    let percent: f64 = text.trim().strip_suffix('%')?.trim().parse().ok()?;
    number(&((percent * 1e8).round() / 1e10).to_string())
}

fn say_chance(chance: &Value) -> Option<String> {
    Some(format!(
        "{}%",
        (chance.to_float().ok()? * 1e10).round() / 1e8
    ))
}

/// `1.5 hours`, `1 h 30 min` or `PT90M`.
fn time(text: &str) -> Option<Value> {
    if Period::parse(text).is_ok() {
        return Some(text.trim().into());
    }
    let (text, mut seconds) = (text.to_ascii_lowercase(), None);
    let mut rest = text.trim();
    while !rest.is_empty() {
        let (amount, tail) = rest.split_at(rest.find(|next: char| next.is_alphabetic())?);
        let (name, tail) = tail.split_at(
            tail.find(|next: char| !next.is_alphabetic())
                .unwrap_or(tail.len()),
        );
        let singular = name
            .strip_suffix('s')
            .filter(|singular| singular.len() > 1)
            .unwrap_or(name);
        let unit = UNITS.iter().find(|unit| unit.0.starts_with(singular))?;
        *seconds.get_or_insert(0.0) += amount
            .trim()
            .parse()
            .ok()
            .filter(|amount: &f64| (0.0..1e9).contains(amount))?
            * unit.1;
        rest = tail.trim_start();
    }
    Some(
        Period::from_millis((seconds? * 1000.0_f64).round() as i64)
            .to_string()
            .into(),
    )
}

fn say_time(iso: &Value) -> Option<String> {
    let mut millis = u64::try_from(Period::parse(iso.as_str()?).ok()?.approximate_millis()).ok()?;
    let mut parts = Vec::new();
    for (_, seconds, unit) in &UNITS[..3] {
        let length = *seconds as u64 * 1000;
        parts.extend((millis >= length).then(|| format!("{} {unit}", millis / length)));
        millis %= length;
    }
    parts.extend((millis > 0 || parts.is_empty()).then(|| format!("{} s", millis as f64 / 1000.0)));
    Some(parts.join(" "))
}

type Read<'a> = &'a dyn Fn(&str) -> Option<Value>;
type Say<'a> = &'a dyn Fn(&Value) -> Option<String>;

fn spread(text: &str, amount: Read) -> Option<Value> {
    let text = text.replace("+/-", "±").replace("+-", "±");
    let (kind, parameters) = if let Some(mean) = text.strip_suffix("on average") {
        ("exponential", amount(mean)?)
    } else if let Some((mean, rest)) = text.split_once('±') {
        let (kind, deviation) = rest
            .strip_suffix(", normal")
            .map_or(("lognormal", rest), |deviation| ("normal", deviation));
        (
            kind,
            object([("mean", amount(mean)?), ("deviation", amount(deviation)?)]),
        )
    } else {
        let (min, rest) = text.split_once(" to ")?;
        match rest.split_once(", mostly ") {
            Some((max, mode)) => (
                "triangular",
                object([
                    ("min", amount(min)?),
                    ("mode", amount(mode)?),
                    ("max", amount(max)?),
                ]),
            ),
            None => (
                "uniform",
                object([("min", amount(min)?), ("max", amount(rest)?)]),
            ),
        }
    };
    Some(object([(kind, parameters)]))
}

/// `red or green`, `red (2) or green (5)`, or just `red`.
fn choice(text: &str, item: Read) -> Option<Value> {
    if !text.contains(" or ") {
        return item(text);
    }
    let (mut items, mut weights) = (Vec::new(), Vec::new());
    for option in text.split(" or ") {
        let parts = option
            .trim()
            .strip_suffix(')')
            .and_then(|option| option.rsplit_once('('));
        let weighted = parts.and_then(|(value, weight)| Some((value, number(weight)?)));
        let (value, weight) = weighted.unwrap_or((option, Value::Int(1)));
        items.push(item(value.trim())?);
        weights.push(weight);
    }
    Some(
        match weights.iter().all(|weight| *weight == Value::Int(1)) {
            true => object([("oneOf", items.into())]),
            false => object([("oneOf", items.into()), ("weights", weights.into())]),
        },
    )
}

fn say_distribution(value: &Value, say: Say) -> Option<String> {
    let Some(properties) = value.as_map() else {
        return say(value);
    };
    if let Some(items) = value.get("oneOf") {
        let option = |(position, item)| match value.get("weights") {
            Some(weights) => Some(format!(
                "{} ({})",
                say(item)?,
                weights.as_list()?.get(position)?
            )),
            None => say(item),
        };
        let options: Option<Vec<String>> =
            items.as_list()?.iter().enumerate().map(option).collect();
        return Some(options?.join(" or "));
    }
    let (kind, parameters) = properties.first().filter(|_| properties.len() == 1)?;
    let part = |name| say(parameters.get(name)?);
    Some(match &**kind {
        "constant" => say(parameters)?,
        "chance" => say_chance(parameters)?,
        "perDay" => format!("{parameters} a day"),
        "exponential" => format!("{} on average", say(parameters)?),
        "lognormal" => format!("{} ± {}", part("mean")?, part("deviation")?),
        "normal" => format!("{} ± {}, normal", part("mean")?, part("deviation")?),
        "uniform" => format!("{} to {}", part("min")?, part("max")?),
        "triangular" => format!(
            "{} to {}, mostly {}",
            part("min")?,
            part("max")?,
            part("mode")?
        ),
        _ => return None,
    })
}

impl Format {
    /// What to type, for an empty field and after a phrase that is not understood.
    pub fn example(self) -> &'static str {
        match self {
            Self::Whole => "a whole number",
            Self::Text | Self::List | Self::Calendar => "text",
            Self::Time => "3 days",
            Self::Times => "6 min, 6 min ± 2 min, 2 min to 10 min, or 6 min on average",
            Self::Arrivals => "200 a day, or the time between two: 2 min on average",
            Self::Values(ValueType::Boolean) => "true, false, or how often it is true: 90%",
            Self::Values(ValueType::Number | ValueType::Integer) => "500, 500 ± 200, or 100 to 900",
            Self::Values(_) => "a value, or several with weights: red (2) or green (5)",
            Self::Fields => "inStock: 90%; price: 10 to 50",
            Self::Chance => "95%",
            Self::Failure => "2% for attempts that fail, or 2% as declined for a fault",
        }
    }

    pub fn read(self, text: &str) -> Option<Value> {
        let text = text.trim();
        if text.starts_with(['{', '[', '"']) {
            return serde_json::from_str(text).ok();
        }
        match self {
            Self::Whole => number(&text.replace([',', ' '], "")).filter(|number| {
                number.as_int().is_some()
                    && text
                        .rsplit_once(',')
                        .is_none_or(|(_, last)| last.len() == 3)
            }),
            Self::Text | Self::Calendar => Some(text.into()),
            Self::List => Some(
                text.split(',')
                    .map(|item| item.trim().into())
                    .collect::<Vec<Value>>()
                    .into(),
            ),
            Self::Time => time(text),
            Self::Times => spread(text, &time).or_else(|| choice(text, &time)),
            Self::Arrivals => match text.strip_suffix("a day").or(text.strip_suffix("per day")) {
                Some(count) => Some(object([(
                    "perDay",
                    number(count).or_else(|| Self::Whole.read(count))?,
                )])),
                None => Self::Times.read(text),
            },
            Self::Values(ValueType::String | ValueType::Date) => {
                choice(text, &|item| Some(item.into()))
            }
            Self::Values(value_type) => {
                let is_untyped = value_type == ValueType::Any;
                let literal = |item: &str| {
                    serde_json::from_str(item)
                        .ok()
                        .or_else(|| is_untyped.then(|| item.into()))
                };
                let by_chance = chance(text).map(|chance| object([("chance", chance)]));
                by_chance
                    .or_else(|| spread(text, &number))
                    .or_else(|| choice(text, &literal))
            }
            Self::Fields => {
                let field = |field: &str| {
                    let (name, values) = field.split_once(':')?;
                    Some((
                        Text::from(name.trim()),
                        Self::Values(ValueType::Any).read(values)?,
                    ))
                };
                text.split(';')
                    .map(field)
                    .collect::<Option<Map>>()
                    .map(Value::from)
            }
            Self::Chance => chance(text),
            Self::Failure => match text.split_once(" as ") {
                Some((rate, fault)) => Some(object([
                    ("rate", chance(rate)?),
                    ("fault", fault.trim().into()),
                ])),
                None => chance(text),
            },
        }
    }

    /// A phrase that reads as this value, or else its JSON.
    pub fn say(self, value: &Value) -> String {
        let plain = |value: &Value| {
            Some(
                value
                    .as_str()
                    .map_or_else(|| value.to_string(), String::from),
            )
        };
        let phrase = || match self {
            Self::Time | Self::Times | Self::Arrivals => say_distribution(value, &say_time),
            Self::List => Some(
                value
                    .as_list()?
                    .iter()
                    .filter_map(plain)
                    .collect::<Vec<_>>()
                    .join(", "),
            ),
            Self::Fields => {
                let fields = value.as_map()?.iter().map(|(name, values)| {
                    format!("{name}: {}", Self::Values(ValueType::Any).say(values))
                });
                Some(fields.collect::<Vec<_>>().join("; "))
            }
            Self::Failure if value.as_map().is_some() => Some(format!(
                "{} as {}",
                say_chance(value.get("rate")?)?,
                value.get("fault")?.as_str()?
            )),
            Self::Chance | Self::Failure => say_chance(value),
            _ => say_distribution(value, &plain),
        };
        // A time may come back in other units, which is no loss.
        let is_time = matches!(self, Self::Time | Self::Times | Self::Arrivals);
        let is_faithful = |phrase: &String| is_time || self.read(phrase).as_ref() == Some(value);
        phrase()
            .filter(is_faithful)
            .unwrap_or_else(|| value.to_string())
    }
}
