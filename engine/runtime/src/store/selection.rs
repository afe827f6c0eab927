//! Queries in the one form that every store answers.

use std::cmp::Ordering;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use tabane_expr::{Text, Timestamp, Value};

use super::Record;
use crate::ids::{Id, WorkId};
use crate::portable::sort_by_key;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Collection {
    Instances,
    Tasks,
    /// Jobs, timers, subscriptions and incidents.
    Work,
    Messages,
    Definitions,
    Deployments,
    Drafts,
    Users,
    Groups,
    /// The default tenant has these.
    Tenants,
}

/// The broad state of a record. Indexes keep the stages apart, so that ended work never slows an inbox.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Open,
    /// Not to be taken now: a batch that is held back, or a job that is leased or waits for its retry.
    Resting,
    /// An incident.
    Failed,
    Ended,
}

/// What records are found by. Fields that tend to match few records come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Field {
    Instance,
    Parent,
    Carrier,
    BusinessKey,
    BatchKey,
    Variable,
    /// That an instance is suspended, or has an incident.
    Trouble,
    Assignee,
    Owner,
    CandidateUser,
    Participant,
    CandidateGroup,
    Group,
    Topic,
    Name,
    Deployment,
    Definition,
    Process,
    Kind,
    // The rest are not worth an index.
    Starter,
    Activity,
    State,
    NoTrouble,
}

/// A value of a [`Field`].
#[derive(Clone, Debug, PartialEq)]
pub enum Atom {
    Text(Text),
    Label(&'static str),
    Id(WorkId),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum Sort {
    #[default]
    Created,
    /// For instances and tasks. It leaves out those that have not ended.
    Ended,
    /// For tasks. Those without a date come last.
    Due,
    /// For tasks.
    Priority,
}

/// A record's place in one order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub value: i64,
    pub id: WorkId,
}

impl Position {
    pub(crate) fn first(value: i64) -> Self {
        Self {
            value,
            id: WorkId::default(),
        }
    }

    pub(crate) fn last(value: i64) -> Self {
        Self {
            value,
            id: Id(u64::MAX).work(u64::MAX),
        }
    }
}

/// A test of one of a process's own variables. Values above 2 kB are not searched.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct VariableFilter {
    /// A variable, or a path into one such as `order.customer`.
    pub name: Text,
    #[serde(default)]
    pub is: Comparison,
    pub value: Value,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum Comparison {
    #[default]
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
    /// Text that contains the value, in any letter case.
    Containing,
}

impl VariableFilter {
    pub fn matches<'a>(&self, mut variables: impl Iterator<Item = (&'a Text, &'a Value)>) -> bool {
        let found = variables.find_map(|(name, value)| match self.name.strip_prefix(&**name)? {
            "" => Some(value),
            path => path
                .strip_prefix('.')?
                .split('.')
                .try_fold(value, |value, field| value.get(field)),
        });
        let Some(found) = found else { return false };
        // A search never takes the text "7" for the number 7, though JSON can give a date only as text.
        let is_alike = found.type_name() == self.value.type_name()
            || matches!((found, &self.value), (Value::Date(_), Value::Text(_)));
        let order = found.compare(&self.value).filter(|_| is_alike);
        match self.is {
            Comparison::Equal => order == Some(Ordering::Equal),
            Comparison::NotEqual => order != Some(Ordering::Equal),
            Comparison::Less => order.is_some_and(Ordering::is_lt),
            Comparison::AtMost => order.is_some_and(Ordering::is_le),
            Comparison::Greater => order.is_some_and(Ordering::is_gt),
            Comparison::AtLeast => order.is_some_and(Ordering::is_ge),
            Comparison::Containing => found.as_str().is_some_and(|text| {
                text.to_lowercase()
                    .contains(&self.value.to_text().to_lowercase())
            }),
        }
    }

    /// Values of [`Field::Variable`], one of which every matching record has.
    pub fn atoms(&self) -> Option<Vec<Atom>> {
        if self.is != Comparison::Equal || self.name.contains('.') {
            return None;
        }
        let as_date = self
            .value
            .as_str()
            .and_then(|text| Timestamp::parse(text).ok())
            .map(Value::Date);
        [&self.value]
            .into_iter()
            .chain(&as_date)
            .map(|value| variable_atom(&self.name, value))
            .collect()
    }
}

pub(super) fn variable_atom(name: &str, value: &Value) -> Option<Atom> {
    let is_plain = !matches!(value, Value::Null | Value::List(_) | Value::Map(_));
    is_plain.then(|| Atom::Text([name, "=", &value.to_key()].concat().into()))
}

#[derive(Clone, Debug)]
pub struct Selection {
    pub collection: Collection,
    /// Only open jobs, by their topic, can be selected across tenants.
    pub tenant: Option<Text>,
    pub stages: &'static [Stage],
    /// A record must meet one alternative of each condition.
    pub conditions: Vec<Vec<(Field, Atom)>>,
    pub variables: Vec<VariableFilter>,
    /// A record that has no value in one of these orders does not match.
    pub ranges: Vec<(Sort, RangeInclusive<i64>)>,
    pub sort: Sort,
    pub descending: bool,
    /// Where the page before ended.
    pub after: Option<Position>,
    pub limit: usize,
}

impl Selection {
    pub fn new(collection: Collection, tenant: &Text, stages: &'static [Stage]) -> Self {
        Self {
            collection,
            tenant: Some(tenant.clone()),
            stages,
            conditions: Vec::new(),
            variables: Vec::new(),
            ranges: Vec::new(),
            sort: Sort::Created,
            descending: false,
            after: None,
            limit: 256,
        }
    }

    /// Adds a condition, if there is a value.
    pub fn having(mut self, field: Field, value: Option<impl Into<Atom>>) -> Self {
        self.conditions
            .extend(value.map(|value| vec![(field, value.into())]));
        self
    }

    /// Adds a span of time, which includes its start and not its end.
    pub fn between(
        mut self,
        sort: Sort,
        from: Option<Timestamp>,
        before: Option<Timestamp>,
    ) -> Self {
        if from.is_some() || before.is_some() {
            let last = before.map_or(i64::MAX, |before| before.millis() - 1);
            self.ranges
                .push((sort, from.map_or(i64::MIN, Timestamp::millis)..=last));
        }
        self
    }

    /// The record's place among the results, if it is one of them.
    pub fn position_of(&self, record: &Record) -> Option<Position> {
        let listing = record.listing()?;
        let position = record.position(self.sort)?;
        let has = |(field, wanted): &(Field, Atom)| {
            let mut found = false;
            record.values(*field, &mut |atom| found |= atom == *wanted);
            found
        };
        let matches = listing.collection == self.collection
            && self
                .tenant
                .as_ref()
                .is_none_or(|tenant| tenant == listing.tenant)
            && self.stages.contains(&listing.stage)
            && self.after.is_none_or(|after| {
                if self.descending {
                    position < after
                } else {
                    position > after
                }
            })
            && self.ranges.iter().all(|(sort, range)| {
                record
                    .sort_value(*sort)
                    .is_some_and(|value| range.contains(&value))
            })
            && self
                .conditions
                .iter()
                .all(|alternatives| alternatives.iter().any(has))
            && self
                .variables
                .iter()
                .all(|filter| filter.matches(record.variables()));
        matches.then_some(position)
    }

    /// The first page of some records, for a store that has found them in no particular order.
    pub fn arrange(&self, records: impl IntoIterator<Item = Record>) -> Vec<Record> {
        let mut found: Vec<_> = records
            .into_iter()
            .filter_map(|record| Some((self.position_of(&record)?, record)))
            .collect();
        sort_by_key(&mut found, |(position, _)| *position);
        if self.descending {
            found.reverse();
        }
        found
            .into_iter()
            .take(self.limit)
            .map(|(_, record)| record)
            .collect()
    }
}

impl From<&Text> for Atom {
    fn from(text: &Text) -> Self {
        Self::Text(text.clone())
    }
}

impl From<&'static str> for Atom {
    fn from(label: &'static str) -> Self {
        Self::Label(label)
    }
}

impl From<Id> for Atom {
    fn from(id: Id) -> Self {
        Self::Id(id.into())
    }
}

impl From<WorkId> for Atom {
    fn from(id: WorkId) -> Self {
        Self::Id(id)
    }
}
