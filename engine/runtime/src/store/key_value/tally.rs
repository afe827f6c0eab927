//! Adds up what waits at each activity of a process, from the index and one record for each activity.
//!
//! The value of an entry's position is a hash of the activity's id, followed by the number of cases.

use siphasher::sip::SipHasher13;
use tabane_expr::Text;

use super::index::{Entry, Family};
use super::plan::{Indexed, Sweep};
use crate::error::Result;
use crate::store::{Key, Listing, Position, Record, Stage};
use crate::waits::Place;
use crate::workload::Workload;

const SIZE_BITS: u32 = 20;
const LARGEST_SIZE: u32 = (1 << SIZE_BITS) - 1;
const NAMES_AT_ONCE: usize = 4;

fn place(record: &Record) -> Option<&Place> {
    match record {
        Record::Wait(wait) => Some(&wait.place),
        _ => record.piece()?.place.as_ref(),
    }
}

fn hash(activity: &str) -> i64 {
    SipHasher13::new().hash(activity.as_bytes()).cast_signed() >> SIZE_BITS
}

fn term(tenant: &str, process: &Text, stage: Stage) -> u64 {
    Family::Loads.term(tenant, stage, Some(&process.into()))
}

pub(super) fn entry(record: &Record, listing: &Listing<'_>) -> Option<Entry> {
    let (stage, size) = match listing.stage {
        Stage::Ended => return None,
        Stage::Failed => (Stage::Failed, 1),
        Stage::Open | Stage::Resting => (Stage::Open, record.piece().map_or(1, |it| it.size())),
    };
    let place = place(record)?;
    let position = Position {
        value: hash(&place.activity) << SIZE_BITS | i64::from(size.min(LARGEST_SIZE)),
        id: listing.id,
    };
    Some((term(listing.tenant, &place.process, stage), position))
}

/// The id that has a hash, unless all these records have moved on since the scan.
async fn name(store: &dyn Indexed, entries: &[(Position, Key)], of: i64) -> Result<Option<Text>> {
    for entries in entries.chunks(NAMES_AT_ONCE) {
        let keys: Vec<Key> = entries.iter().map(|(_, key)| key.clone()).collect();
        let records = store.load(&keys).await?;
        let mut places = records.iter().flatten().filter_map(|it| place(&it.record));
        if let Some(place) = places.find(|place| hash(&place.activity) == of) {
            return Ok(Some(place.activity.clone()));
        }
    }
    Ok(None)
}

/// Answers [`Store::tally`](crate::Store::tally).
pub async fn tally(store: &dyn Indexed, tenant: &Text, process: &Text) -> Result<Workload> {
    let mut workload = Workload::default();
    let activity_of = |(position, _): &(Position, Key)| position.value >> SIZE_BITS;
    for stage in [Stage::Open, Stage::Failed] {
        let terms = [(Family::Loads, term(tenant, process, stage))];
        let (mut sweep, mut last) = (Sweep::new(&terms, i64::MIN, i64::MAX), None);
        while let Some(entries) = sweep.next(store).await? {
            for run in entries.chunk_by(|a, b| activity_of(a) == activity_of(b)) {
                let of = activity_of(&run[0]);
                if last.as_ref().is_none_or(|(known, _)| *known != of) {
                    last = name(store, run, of).await?.map(|name| (of, name));
                }
                let Some((_, activity)) = &last else { continue };
                let sizes = run.iter().map(|(at, _)| at.value as u32 & LARGEST_SIZE);
                let count = workload.entry(activity.clone()).or_default();
                *match stage {
                    Stage::Failed => &mut count.incidents,
                    _ => &mut count.waiting,
                } += sizes.map(u64::from).sum::<u64>();
            }
        }
    }
    Ok(workload)
}
