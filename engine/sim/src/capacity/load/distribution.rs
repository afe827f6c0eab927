//! Times and values that vary from case to case.
//!
//! The mathematics comes from `libm`, so that a seed gives the same numbers natively and in wasm.

use std::f64::consts::TAU;

use fastrand::Rng;
use tabane_expr::{Map, Text, Value};
use tabane_model::definition::ValueType;

use super::entry::Entry;

const OF_TIMES: &[&str] = &[
    "constant",
    "exponential",
    "uniform",
    "triangular",
    "normal",
    "lognormal",
    "oneOf",
];
const OF_VALUES: &[&str] = &[
    "constant",
    "exponential",
    "uniform",
    "triangular",
    "normal",
    "lognormal",
    "oneOf",
    "chance",
    "object",
];

/// A distribution of numbers. Times are milliseconds.
#[derive(Clone, Debug)]
pub enum Numbers {
    Constant(f64),
    Exponential {
        mean: f64,
    },
    Uniform {
        min: f64,
        max: f64,
    },
    Triangular {
        min: f64,
        mode: f64,
        max: f64,
    },
    Normal {
        mean: f64,
        deviation: f64,
    },
    /// The mean and the deviation of the logarithm.
    Lognormal {
        location: f64,
        scale: f64,
    },
    OneOf(Vec<f64>, Weights),
}

/// Running totals.
#[derive(Clone, Debug)]
pub struct Weights(Vec<f64>);

#[derive(Clone, Debug)]
pub enum Values {
    Constant(Value),
    Numbers(Numbers),
    Rounded(Numbers),
    Chance(f64),
    OneOf(Vec<Value>, Weights),
    Object(Fields),
}

#[derive(Clone, Debug, Default)]
pub struct Fields(pub Vec<(Text, Values)>);

impl Weights {
    fn read(entry: &Entry, choices: &Entry, count: usize) -> Option<Self> {
        if count == 0 {
            return choices.invalid(
                "there is nothing to choose from",
                "List at least one value.",
            );
        }
        let Some(listed) = entry.get("weights") else {
            return Some(Self((1..=count).map(|total| total as f64).collect()));
        };
        let (mut totals, mut total) = (Vec::new(), 0.0);
        for weight in listed.items() {
            total += weight.number_that("a weight of 0 or more", &|weight| {
                (0.0..1e100).contains(&weight)
            })?;
            totals.push(total);
        }
        if totals.len() != count || total == 0.0 {
            return listed.invalid(&format!("expected {count} weights, not all of them 0"), "");
        }
        Some(Self(totals))
    }

    fn draw(&self, random: &mut Rng) -> usize {
        let last = self.0.len() - 1;
        let point = random.f64() * self.0[last];
        self.0.partition_point(|&total| total <= point).min(last)
    }
}

/// The name of the distribution that an object gives, and its parameters. `also` may stand beside it.
fn kind_of<'a>(
    entry: &Entry<'a>,
    kinds: &[&'static str],
    also: &[&str],
) -> Option<(&'static str, Entry<'a>)> {
    let mut found = Vec::new();
    for (name, parameters) in entry.properties() {
        let is_weights = &**name == "weights" && entry.get("oneOf").is_some();
        if !is_weights && !also.contains(&&**name) {
            let known = [kinds, also].concat();
            found.push((
                kinds[parameters.known("distribution", name, &known)?],
                parameters,
            ));
        }
    }
    match found.len() {
        1 => found.pop(),
        _ => entry.invalid(
            "expected exactly one distribution",
            "Write, say, `{\"exponential\": ...}`.",
        ),
    }
}

fn standard_normal(random: &mut Rng) -> f64 {
    (-2.0 * libm::log(1.0 - random.f64())).sqrt() * libm::cos(TAU * random.f64())
}

impl Numbers {
    pub const ZERO: Self = Self::Constant(0.0);

    pub fn read_times(entry: &Entry, also: &[&str]) -> Option<Self> {
        if !entry.is_object() {
            return entry.time().map(Self::Constant);
        }
        let (kind, parameters) = kind_of(entry, OF_TIMES, also)?;
        if kind != "oneOf" {
            return Self::read(kind, &parameters, &|entry| entry.time());
        }
        let times: Vec<f64> = parameters
            .items()
            .iter()
            .map(Entry::time)
            .collect::<Option<_>>()?;
        let weights = Weights::read(entry, &parameters, times.len())?;
        Some(Self::OneOf(times, weights))
    }

    fn read(
        kind: &str,
        parameters: &Entry,
        amount: &dyn Fn(&Entry) -> Option<f64>,
    ) -> Option<Self> {
        let names: &[&str] = match kind {
            "constant" => return amount(parameters).map(Self::Constant),
            "exponential" => {
                let mean = amount(parameters)?;
                return if mean > 0.0 {
                    Some(Self::Exponential { mean })
                } else {
                    parameters.mismatch("a mean above 0")
                };
            }
            "uniform" => &["min", "max"],
            "triangular" => &["min", "mode", "max"],
            _ => &["mean", "deviation"],
        };
        parameters.allow(names);
        let amounts = names.iter().map(|name| amount(&parameters.need(name)?));
        match (kind, &amounts.collect::<Option<Vec<_>>>()?[..]) {
            ("uniform", &[min, max]) if min <= max => Some(Self::Uniform { min, max }),
            ("triangular", &[min, mode, max]) if min <= mode && mode <= max => {
                Some(Self::Triangular { min, mode, max })
            }
            ("normal", &[mean, deviation]) if deviation >= 0.0 => {
                Some(Self::Normal { mean, deviation })
            }
            ("lognormal", &[mean, deviation]) if mean > 0.0 && deviation >= 0.0 => {
                let variance =
                    libm::log(1.0 + (deviation / mean).min(1e9) * (deviation / mean).min(1e9));
                Some(Self::Lognormal {
                    location: libm::log(mean) - variance / 2.0,
                    scale: variance.sqrt(),
                })
            }
            ("uniform" | "triangular", _) => {
                parameters.invalid(&format!("{} must be in rising order", names.join(", ")), "")
            }
            ("normal", _) => parameters.invalid("the deviation must not be negative", ""),
            _ => parameters.invalid(
                "the mean must be above 0, and the deviation must not be negative",
                "",
            ),
        }
    }

    pub fn draw(&self, random: &mut Rng) -> f64 {
        match *self {
            Self::Constant(value) => value,
            Self::Exponential { mean } => -mean * libm::log(1.0 - random.f64()),
            Self::Uniform { min, max } => min + (max - min) * random.f64(),
            Self::Triangular { min, mode, max } => {
                let (width, share) = (max - min, random.f64());
                if share * width < mode - min {
                    min + (share * width * (mode - min)).sqrt()
                } else {
                    max - ((1.0 - share) * width * (max - mode)).sqrt()
                }
            }
            Self::Normal { mean, deviation } => mean + deviation * standard_normal(random),
            Self::Lognormal { location, scale } => {
                libm::exp(location + scale * standard_normal(random))
            }
            Self::OneOf(ref values, ref weights) => values[weights.draw(random)],
        }
    }

    /// A time is never negative, so a normal distribution is drawn from again. Its mean is 0 or more.
    pub fn draw_time(&self, random: &mut Rng) -> f64 {
        loop {
            let time = self.draw(random);
            if time >= 0.0 {
                return time;
            }
        }
    }
}

impl Values {
    /// Reads the values of a variable or a field of this type.
    pub fn read(entry: &Entry, value_type: ValueType) -> Option<Self> {
        let conform = |entry: &Entry, value: Value| {
            let conformed = value_type.conform(value);
            conformed.map_or_else(|error| entry.invalid(&error.to_string(), ""), Some)
        };
        let literal = |entry: &Entry| conform(entry, entry.value.clone());
        if !entry.is_object() {
            return literal(entry).map(Self::Constant);
        }
        let (kind, parameters) = kind_of(entry, OF_VALUES, &[])?;
        let values = match kind {
            "constant" => Self::Constant(literal(&parameters)?),
            "chance" => Self::Chance(parameters.chance()?),
            "object" => Self::Object(Fields::read(&parameters, &|_, _| Some(ValueType::Any))),
            "oneOf" => {
                let values: Vec<Value> = parameters
                    .items()
                    .iter()
                    .map(literal)
                    .collect::<Option<_>>()?;
                let weights = Weights::read(entry, &parameters, values.len())?;
                Self::OneOf(values, weights)
            }
            _ => match (
                Numbers::read(kind, &parameters, &|entry| entry.number())?,
                value_type,
            ) {
                // Both ends are then as likely as the numbers between them.
                (Numbers::Uniform { min, max }, ValueType::Integer) => {
                    Self::Rounded(Numbers::Uniform {
                        min: min - 0.5,
                        max: max + 0.5,
                    })
                }
                (numbers, ValueType::Integer) => Self::Rounded(numbers),
                (numbers, _) => Self::Numbers(numbers),
            },
        };
        conform(entry, values.draw(&mut Rng::with_seed(0))).map(|_| values)
    }

    pub fn draw(&self, random: &mut Rng) -> Value {
        match self {
            Self::Constant(value) => value.clone(),
            Self::Numbers(numbers) => Value::Float(numbers.draw(random)),
            Self::Rounded(numbers) => Value::Int((numbers.draw(random) + 0.5).floor() as i64),
            Self::Chance(chance) => Value::Bool(random.f64() < *chance),
            Self::OneOf(values, weights) => values[weights.draw(random)].clone(),
            Self::Object(fields) => fields.draw(random).into(),
        }
    }
}

impl Fields {
    /// `type_of` reports a name that it does not know.
    pub fn read(entry: &Entry, type_of: &dyn Fn(&str, &Entry) -> Option<ValueType>) -> Self {
        let field = |(name, entry): (&Text, Entry)| {
            let values = Values::read(&entry, type_of(name, &entry)?);
            Some((name.clone(), values?))
        };
        Self(entry.properties().into_iter().filter_map(field).collect())
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|(known, _)| &**known == name)
    }

    pub fn draw(&self, random: &mut Rng) -> Map {
        self.0
            .iter()
            .map(|(name, values)| (name.clone(), values.draw(random)))
            .collect()
    }
}
