//! Ids. People and JSON see them as text, and should treat them as opaque.

use std::fmt::{self, Display};
use std::marker::PhantomData;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::error::{Error, ErrorCode};

/// Names an instance, a definition, a deployment, a draft or a message.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(
    feature = "schema",
    derive(schemars::JsonSchema),
    schemars(with = "String")
)]
pub struct Id(pub u64);

/// Names a task, a job, a timer, a subscription, an incident or a member of a batch.
///
/// What an activity waits for is named by its instance and its number. Anything else has an id of its
/// own and the number 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(
    feature = "schema",
    derive(schemars::JsonSchema),
    schemars(with = "String")
)]
pub struct WorkId {
    pub owner: Id,
    pub number: u64,
}

impl Id {
    pub(crate) const FIRST_TRANSIENT: u64 = 1 << 62;

    /// Whether it belongs to a definition that is not persistent.
    pub fn is_transient(self) -> bool {
        self.0 >= Self::FIRST_TRANSIENT
    }

    pub(crate) fn work(self, number: u64) -> WorkId {
        WorkId {
            owner: self,
            number,
        }
    }
}

impl From<Id> for WorkId {
    fn from(id: Id) -> Self {
        id.work(0)
    }
}

impl WorkId {
    /// Lends its text. This is on the path of every job, and several times quicker than `format!`.
    fn with_text<T>(self, take: impl FnOnce(&str) -> T) -> T {
        take(self.spell(None, &mut [0; LONGEST_TEXT]))
    }

    fn spell(self, prefix: Option<u64>, buffer: &mut [u8; LONGEST_TEXT]) -> &str {
        let mut start = LONGEST_TEXT;
        if self.number != 0 {
            start = spell_before(start, self.number, buffer) - 1;
            buffer[start] = b'-';
        }
        start = spell_before(start, self.owner.0, buffer);
        if let Some(prefix) = prefix {
            buffer[start - 1] = b'-';
            start = spell_before(start - 1, prefix, buffer);
        }
        str::from_utf8(&buffer[start..]).unwrap_or_default()
    }

    pub(crate) fn with_prefix(self, prefix: u64) -> String {
        self.spell(Some(prefix), &mut [0; LONGEST_TEXT]).to_owned()
    }
}

/// Three numbers of 64 bits, and hyphens between them.
const LONGEST_TEXT: usize = 62;

/// Returns where the digits start.
fn spell_before(mut end: usize, mut number: u64, buffer: &mut [u8]) -> usize {
    loop {
        end -= 1;
        buffer[end] = b'0' + (number % 10) as u8;
        number /= 10;
        if number == 0 {
            return end;
        }
    }
}

impl Display for Id {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        WorkId::from(*self).fmt(formatter)
    }
}

impl Display for WorkId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.with_text(|text| formatter.write_str(text))
    }
}

fn malformed(text: &str) -> Error {
    Error::new(
        ErrorCode::NotFound,
        format!("nothing has the id {text:.80}"),
    )
}

impl FromStr for Id {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        text.parse().map(Self).map_err(|_| malformed(text))
    }
}

impl FromStr for WorkId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (owner, number) = text.split_once('-').unwrap_or((text, "0"));
        owner
            .parse()
            .ok()
            .zip(number.parse().ok())
            .map(|(owner, number)| Id(owner).work(number))
            .ok_or_else(|| malformed(text))
    }
}

struct FromText<T>(PhantomData<T>);

impl<T: FromStr<Err = Error>> de::Visitor<'_> for FromText<T> {
    type Value = T;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        text.parse().map_err(E::custom)
    }
}

/// Text where people read it, and numbers where it is stored.
macro_rules! serde_as_text_or {
    ($type:ty, $numbers:ty, |$id:ident| $split:expr, |$parts:pat_param| $join:expr) => {
        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let $id = self;
                if serializer.is_human_readable() {
                    WorkId::from(*self).with_text(|text| serializer.serialize_str(text))
                } else {
                    $split.serialize(serializer)
                }
            }
        }

        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                if deserializer.is_human_readable() {
                    deserializer.deserialize_str(FromText(PhantomData))
                } else {
                    <$numbers>::deserialize(deserializer).map(|$parts| $join)
                }
            }
        }
    };
}

serde_as_text_or!(Id, u64, |id| id.0, |number| Id(number));
serde_as_text_or!(WorkId, (Id, u64), |id| (id.owner, id.number), |(
    owner,
    number,
)| WorkId {
    owner,
    number
});
