//! A store full of running work, in which one value has been damaged.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use fastrand::Rng;
use tabane_inputs::{Rig, file, wait};
use tabane_runtime::store::key_value::{Backend, Batch};
use tabane_runtime::store::{Key, Record};
use tabane_runtime::{ErrorCode, Result};
use tabane_suite::{Bytes, Database};

use crate::runner::Case;
use crate::{exercise, mutate, seeds};

type Contents = BTreeMap<Vec<u8>, Vec<u8>>;

/// The first byte of a record's key.
const RECORD: u8 = 1;
const REVISION_BYTES: usize = 8;
const CHECKSUM_BYTES: usize = 4;

fn open(bytes: &Bytes) -> Result<Rig> {
    Rig::open(wait(bytes.open())?, exercise::options())
}

fn in_the_middle_of_things(case: &mut Case) -> Contents {
    let random = std::mem::replace(&mut case.random, Rng::with_seed(1));
    let bytes = Bytes::default();
    let rig = open(&bytes).unwrap();
    for definition in seeds::texts(&["examples"], ".tabane.json").iter().take(3) {
        rig.deploy(vec![file("p.tabane.json", definition)]).unwrap();
    }
    rig.deploy(seeds::VALID_BPEL[0].clone()).unwrap();
    for rounds in [2, 1, 0] {
        exercise::run(case, &rig, rounds).unwrap();
    }
    case.random = random;
    bytes.contents()
}

pub fn records(case: &mut Case) -> bool {
    static WHOLE: OnceLock<Contents> = OnceLock::new();
    let mut contents = WHOLE.get_or_init(|| in_the_middle_of_things(case)).clone();
    // By its first byte, or the few counters would be lost among the index entries.
    let kind = *case.pick(&[0, RECORD, RECORD, RECORD, 2, 3, 4]);
    let keys = contents.keys().filter(|it| it[0] == kind);
    let key = case.random.choice(Vec::from_iter(keys)).unwrap().clone();
    let damaged = mutate::bytes(case, &contents[&key]);
    let whole = contents.insert(key.clone(), case.input(damaged.clone()));
    let bytes = Bytes::default();
    let writes = contents.into_iter().map(|(key, it)| (key, Some(it)));
    let batch = Batch {
        writes: writes.collect(),
        ..Batch::default()
    };
    wait(bytes.write(batch)).unwrap();

    if kind == RECORD && damaged.get(REVISION_BYTES..) != whole.unwrap().get(REVISION_BYTES..) {
        let key: Key = postcard::from_bytes(&key[1..]).unwrap();
        let error = wait(wait(bytes.open()).unwrap().load(&[key])).unwrap_err();
        assert_eq!(error.code, ErrorCode::Damaged);
        // The decoder is sound without its checksum, too.
        let content = damaged.get(REVISION_BYTES + CHECKSUM_BYTES..);
        let _ = postcard::from_bytes::<Record>(content.unwrap_or_default());
    }
    let go_on = |rig: Rig| exercise::run(case, &rig, 1).and(exercise::finish(&rig));
    open(&bytes).and_then(go_on).is_ok()
}
