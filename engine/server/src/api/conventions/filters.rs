//! The kinds of filter. Each test passes when its filter has not been given.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
use tabane_runtime::{Id, Text, Timestamp, WorkId};

/// An id in a filter. One that nothing could have matches nothing, as an unknown one does.
#[derive(Clone, Copy, Debug, PartialEq, JsonSchema)]
#[schemars(with = "String", inline)]
pub struct AnyId(pub WorkId);

impl AnyId {
    /// A definition's id may have its key and version in front.
    pub fn parse(text: &str) -> Self {
        Self(
            text.rsplit(':')
                .next()
                .unwrap_or_default()
                .parse()
                .unwrap_or_default(),
        )
    }

    pub fn id(self) -> Id {
        if self.0.number == 0 {
            self.0.owner
        } else {
            Id::default()
        }
    }

    pub fn admits(filter: Option<Self>, id: impl Into<WorkId>) -> bool {
        filter.is_none_or(|wanted| wanted.0 == id.into())
    }
}

impl<'de> Deserialize<'de> for AnyId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|text| Self::parse(&text))
    }
}

/// A list in a body, or names between commas.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Names {
    Joined(String),
    Listed(Vec<Text>),
}

impl Names {
    pub fn ids(&self) -> HashSet<Id> {
        self.to_vec()
            .iter()
            .map(|id| AnyId::parse(id).id())
            .collect()
    }

    pub fn to_vec(&self) -> Vec<Text> {
        match self {
            Self::Joined(names) => names.split(',').map(|name| name.trim().into()).collect(),
            Self::Listed(names) => names.clone(),
        }
    }
}

/// Whether a name is one of those listed.
pub fn among(filter: &Option<Names>, name: Option<&str>) -> bool {
    match filter {
        None => true,
        Some(Names::Joined(names)) => names.split(',').any(|each| Some(each.trim()) == name),
        Some(Names::Listed(names)) => names.iter().any(|each| Some(&**each) == name),
    }
}

pub fn is<T: PartialEq>(filter: &Option<T>, value: &T) -> bool {
    filter.as_ref().is_none_or(|wanted| wanted == value)
}

pub fn is_some<T: PartialEq>(filter: &Option<T>, value: &Option<T>) -> bool {
    filter.is_none() || filter == value
}

/// The first instant that is later than a time.
pub fn after(time: Option<Timestamp>) -> Option<Timestamp> {
    time.map(|time| time.plus_millis(1))
}

pub fn within(
    after: Option<Timestamp>,
    before: Option<Timestamp>,
    time: Option<Timestamp>,
) -> bool {
    after.is_none_or(|after| time.is_some_and(|time| time > after))
        && before.is_none_or(|before| time.is_some_and(|time| time < before))
}

/// As in SQL, `%` stands for any text and `_` for any character.
pub fn like(pattern: &Option<Text>, text: Option<&str>) -> bool {
    pattern
        .as_ref()
        .is_none_or(|pattern| text.is_some_and(|text| matches_pattern(pattern, text)))
}

pub fn like_any_case(pattern: &Option<Text>, text: Option<&str>) -> bool {
    pattern.as_ref().is_none_or(|pattern| {
        text.is_some_and(|text| matches_pattern(&pattern.to_lowercase(), &text.to_lowercase()))
    })
}

fn matches_pattern(pattern: &str, text: &str) -> bool {
    wildmatch::WildMatchPattern::<'%', '_'>::new(pattern).matches(text)
}

/// A switch such as `unassigned`, which asks for nothing when it is false.
pub fn only(switch: Option<bool>, holds: bool) -> bool {
    switch != Some(true) || holds
}
