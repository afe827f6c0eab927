//! What must be true of a store whenever no command is under way.

use std::collections::HashMap;

use tabane_runtime::batches::Piece;
use tabane_runtime::store::key_value::KeyValueStore;
use tabane_runtime::store::{
    Change, Collection, Commit, Expected, Key, Record, Selection, Stage, Write,
};
use tabane_runtime::waits::WaitKind;
use tabane_runtime::{Id, Store, WorkId};

use crate::bytes::Bytes;
use crate::cases::prelude::*;

pub(crate) const ALL_STAGES: &[Stage] = &[Stage::Open, Stage::Resting, Stage::Failed, Stage::Ended];
const LIVE_STAGES: &[Stage] = ALL_STAGES.split_at(3).0;

impl Client {
    pub async fn audit(&self) {
        for client in [self, &self.elsewhere()] {
            client.audit_tenant().await;
        }
        if let Some(bytes) = self.setting.database.bytes() {
            self.audit_index(bytes).await;
        }
    }

    pub(crate) async fn select_all(
        &self,
        collection: Collection,
        stages: &'static [Stage],
    ) -> Vec<Record> {
        let selection = Selection::new(collection, &self.caller.tenant, stages);
        self.store
            .select(&Selection {
                limit: 100_000,
                ..selection
            })
            .await
            .unwrap()
    }

    /// Activities that wait, and the records that they wait for, match one to one.
    async fn audit_tenant(&self) {
        let instances = list!(self, InstanceQuery { "ended": false }, { "limit": 1000 });
        let lives = join_all(instances.iter().map(|it| self.waiting(&it["id"]))).await;
        let waiting: Vec<WorkId> = lives
            .iter()
            .flatten()
            .map(|it| parse(it["id"].clone()))
            .collect();
        let weights: HashMap<Id, usize> = instances
            .iter()
            .map(|it| {
                (
                    parse(it["id"].clone()),
                    parse::<Vec<Id>>(it["cargo"].clone()).len() + 1,
                )
            })
            .collect();

        let keys = waiting
            .iter()
            .copied()
            .chain(weights.keys().map(|&id| id.into()));
        let keys: Vec<Key> = keys.map(Key::Wait).collect();
        let mut waits: HashMap<WorkId, WaitKind> = HashMap::new();
        for stored in self.store.load(&keys).await.unwrap().into_iter().flatten() {
            if let Record::Wait(wait) = stored.record {
                waits.insert(wait.id, wait.kind.clone());
            }
        }
        let mut served: HashMap<WorkId, Key> = HashMap::new();
        for collection in [Collection::Tasks, Collection::Work] {
            for record in self.select_all(collection, LIVE_STAGES).await {
                let (key, piece) = match &record {
                    Record::Task(task) => (Key::Task(task.id), &task.piece),
                    Record::Job(job) => (Key::Job(job.id), &job.piece),
                    Record::Wait(wait) if waits.contains_key(&wait.id) => continue,
                    _ => panic!("no activity waits for {record:?}"),
                };
                audit_piece(&key, piece, &waits, &weights);
                for member in &piece.members {
                    let other = served.insert(member.id(), key.clone());
                    assert_eq!(other, None, "{} is also in {key:?}", member.id());
                }
            }
        }
        for work in waiting.iter().filter(|work| !work.owner.is_transient()) {
            let needs_piece = matches!(waits.get(work), None | Some(WaitKind::Member { .. }));
            assert_eq!(
                served.remove(work).is_some(),
                needs_piece,
                "the work of {work}"
            );
        }
        assert!(served.is_empty(), "no activity waits for {served:?}");

        let failed = column(&list!(self, IncidentQuery {}), "instances");
        let failed: Vec<Json> = failed.into_iter().flat_map(parse::<Vec<Json>>).collect();
        for (instance, live) in std::iter::zip(&instances, &lives) {
            let id = &instance["id"];
            let incidents = failed.iter().filter(|failed| *failed == id).count();
            assert_eq!(instance["incidents"], incidents, "the incidents of {id}");
            let will_go_on =
                waits.contains_key(&parse(id.clone())) || instance["suspended"] == true;
            assert!(will_go_on || !live.is_empty(), "instance {id} is stuck");
        }
        like!(
            list!(self, InstanceQuery { "ended": true, "hasIncident": true }),
            []
        );
    }

    /// Writing the same records into an empty backend gives the same keys.
    async fn audit_index(&self, bytes: &Bytes) {
        let put = |(key, stored): (Key, tabane_runtime::store::Stored)| Change {
            key,
            expected: Expected::Absent,
            write: Write::Put(stored.record),
        };
        let changes = self
            .setting
            .records(&*self.store)
            .await
            .into_iter()
            .map(put)
            .collect();
        let copy = Bytes::default();
        let store = KeyValueStore::open(Box::new(copy.clone())).await.unwrap();
        store
            .commit(Commit {
                revision: 1,
                changes,
            })
            .await
            .unwrap();
        let (mut found, expected) = (bytes.contents(), copy.contents());
        // The feed, which follows from no record, comes after the index.
        found.retain(|key, _| key[0] <= 2);
        assert!(
            found.keys().eq(expected.keys()),
            "the index does not match the records: there are {} keys, and should be {}",
            found.len(),
            expected.len()
        );
    }
}

fn audit_piece(
    key: &Key,
    piece: &Piece,
    waits: &HashMap<WorkId, WaitKind>,
    weights: &HashMap<Id, usize>,
) {
    for member in &piece.members {
        let wait = piece
            .batch
            .as_ref()
            .map(|_| WaitKind::Member { batch: key.clone() });
        assert_eq!(
            waits.get(&member.id()),
            wait.as_ref(),
            "the wait of {}",
            member.id()
        );
        assert_eq!(
            weights.get(&member.instance),
            Some(&(member.weight as usize)),
            "the weight of {} in {key:?}",
            member.id()
        );
    }
    if let Some(batch) = &piece.batch {
        // A carrier cannot be split, so it may be alone in a later batch that is too small for it.
        let fits = (1..=batch.max).contains(&piece.size()) || piece.members.len() == 1;
        assert!(fits, "{key:?} has {} members", piece.size());
    }
}
