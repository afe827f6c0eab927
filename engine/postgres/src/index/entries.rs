//! Index entries as bytes: in the chunks that hold them, and in the log of changes to them.

use serde::{Deserialize, Serialize};
use tabane_runtime::store::key_value::Difference;
use tabane_runtime::store::{Change, Key, Position, Write};
use tabane_runtime::{Id, Result, WorkId};

/// The fence of a term's last chunk, which is past every position.
pub(super) const OPEN_END: &[u8] = &[1];

/// The record that an entry leads to. Most keys follow from the entry's id.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Target {
    Instance,
    Task,
    Job,
    Wait,
    Other(Box<[u8]>),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Entry {
    pub position: Position,
    pub target: Target,
}

impl Target {
    fn of(key: &Key) -> Result<Self> {
        Ok(match key {
            Key::Instance(_) => Self::Instance,
            Key::Task(_) => Self::Task,
            Key::Job(_) => Self::Job,
            Key::Wait(_) => Self::Wait,
            key => Self::Other(postcard::to_allocvec(key)?.into()),
        })
    }
}

impl Entry {
    pub fn keyed(self) -> Result<(Position, Key)> {
        let id = self.position.id;
        let key = match self.target {
            Target::Instance => Key::Instance(id.owner),
            Target::Task => Key::Task(id),
            Target::Job => Key::Job(id),
            Target::Wait => Key::Wait(id),
            Target::Other(key) => postcard::from_bytes(&key)?,
        };
        Ok((self.position, key))
    }
}

/// Bytes that sort as positions do.
pub(super) fn fence(position: Position) -> Vec<u8> {
    let value = position.value.cast_unsigned() ^ (1 << 63);
    let numbers = [value, position.id.owner.0, position.id.number];
    [&[0], numbers.map(u64::to_be_bytes).as_flattened()].concat()
}

/// The position of a fence, unless it is the open end.
pub(super) fn position(fence: &[u8]) -> Option<Position> {
    let numbers: [[u8; 8]; 3] = fence.get(1..)?.as_chunks().0.try_into().ok()?;
    let [value, owner, number] = numbers.map(u64::from_be_bytes);
    let (value, owner) = ((value ^ (1 << 63)).cast_signed(), Id(owner));
    let id = WorkId { owner, number };
    Some(Position { value, id })
}

/// Each value and owner is kept as its distance from the one before, so most entries take four or five bytes.
pub(super) fn pack(entries: &[Entry]) -> Result<Vec<u8>> {
    let (mut bytes, mut value, mut owner) = (Vec::new(), 0_i64, 0_u64);
    for Entry { position, target } in entries {
        let steps = (
            position.value.wrapping_sub(value),
            position.id.owner.0.wrapping_sub(owner).cast_signed(),
        );
        bytes = postcard::to_extend(&(steps, position.id.number, target), bytes)?;
        (value, owner) = (position.value, position.id.owner.0);
    }
    Ok(bytes)
}

pub(super) fn unpack(mut bytes: &[u8], entries: &mut Vec<Entry>) -> Result {
    let (mut value, mut owner) = (0_i64, Id(0));
    while !bytes.is_empty() {
        let (steps, number, target): ((i64, i64), _, _);
        ((steps, number, target), bytes) = postcard::take_from_bytes(bytes)?;
        value = value.wrapping_add(steps.0);
        owner.0 = owner.0.wrapping_add_signed(steps.1);
        let id = WorkId { owner, number };
        let position = Position { value, id };
        entries.push(Entry { position, target });
    }
    Ok(())
}

/// A term, a position's value, and whether the entry is added.
type Edit = ([u8; 8], i64, bool);

/// What a commit's writes do to the index.
pub(crate) fn encode_changes(changes: &[Change]) -> Result<Vec<u8>> {
    let (mut bytes, mut difference, mut edits) = (Vec::new(), Difference::default(), Vec::new());
    for change in changes {
        if matches!(change.write, Write::Keep) {
            continue;
        }
        difference.of_write(change, |(term, position), is_added| {
            edits.push((position.id, (term.to_le_bytes(), position.value, is_added)));
        });
        // A record can have one value twice, as a batch does whose members share a business key.
        edits.dedup();
        for edits in edits.chunk_by(|a, b| a.0 == b.0) {
            let of_id: Vec<Edit> = edits.iter().map(|(_, edit)| *edit).collect();
            let record = (Target::of(&change.key)?, edits[0].0, of_id);
            bytes = postcard::to_extend(&record, bytes)?;
        }
        edits.clear();
    }
    Ok(bytes)
}

/// Calls `found` with each term and entry, and whether it is added.
pub(super) fn decode_changes(mut bytes: &[u8], mut found: impl FnMut(i64, Entry, bool)) -> Result {
    while !bytes.is_empty() {
        let (target, id, edits): (Target, _, Vec<Edit>);
        ((target, id, edits), bytes) = postcard::take_from_bytes(bytes)?;
        for (term, value, is_added) in edits {
            let (position, target) = (Position { value, id }, target.clone());
            found(
                i64::from_le_bytes(term),
                Entry { position, target },
                is_added,
            );
        }
    }
    Ok(())
}
