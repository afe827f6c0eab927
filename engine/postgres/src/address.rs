//! The primary key of a record's row.

use ring::digest::{SHA256, digest};
use tabane_kernel::PartId;
use tabane_runtime::Result;
use tabane_runtime::store::Key;

/// The numbers of the kinds are part of the stored format, and the SQL files name them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Address {
    pub owner: i64,
    pub kind: i16,
    pub number: i64,
}

const FIRST_NAMESPACE: i16 = 32;

impl Address {
    pub fn of(key: &Key) -> Result<Self> {
        let (kind, number) = match *key {
            Key::Counter => (0, 0),
            Key::Instance(_) => (1, 0),
            Key::Part(_, PartId::Page(page)) => (2, page.into()),
            Key::Part(_, PartId::Value(value)) => (3, value),
            Key::History(_, sequence) => (4, sequence.into()),
            Key::Dormant(_) => (5, 0),
            Key::Task(work) => (6, work.number),
            Key::Job(work) => (7, work.number),
            Key::Wait(work) => (8, work.number),
            Key::Message(_) => (9, 0),
            Key::Broadcast(_) => (10, 0),
            Key::Definition(_) => (11, 0),
            Key::Deployment(_) => (12, 0),
            Key::Resource(_, position) => (13, position.into()),
            Key::Draft(_) => (14, 0),
            Key::Named(namespace, ..) => {
                return Self::hashed(FIRST_NAMESPACE + namespace as i16, key);
            }
        };
        Ok(Self {
            owner: key.owner().map_or(0, |owner| owner.0.cast_signed()),
            kind,
            number: number.cast_signed(),
        })
    }

    /// A name of any length and content fits in 127 bits of its hash. The sign keeps it apart from ids.
    fn hashed(kind: i16, key: &Key) -> Result<Self> {
        let hash = digest(&SHA256, &postcard::to_allocvec(key)?);
        let (words, _) = hash.as_ref().as_chunks();
        Ok(Self {
            owner: i64::from_be_bytes(words[0]) | i64::MIN,
            kind,
            number: i64::from_be_bytes(words[1]),
        })
    }
}

/// Addresses as the three arrays that a statement takes.
#[derive(Default)]
pub(crate) struct Addresses {
    pub owners: Vec<i64>,
    pub kinds: Vec<i16>,
    pub numbers: Vec<i64>,
}

impl Addresses {
    pub fn push(&mut self, address: Address) {
        self.owners.push(address.owner);
        self.kinds.push(address.kind);
        self.numbers.push(address.number);
    }
}
