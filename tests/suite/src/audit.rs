//! What must be true of a store whenever no command is under way.

use std::collections::{BTreeSet, HashMap};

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

    async fn audit_tenant(&self) {
        let instances = list!(self, InstanceQuery { "ended": false }, { "limit": 1000 });
        let lives = join_all(instances.iter().map(|it| self.waiting(&it["id"]))).await;
        let running = std::iter::zip(&instances, &lives).map(|(instance, live)| Running {
            id: parse(instance["id"].clone()),
            weight: parse::<Vec<Id>>(instance["cargo"].clone()).len() + 1,
            suspended: instance["suspended"] == true,
            waiting: parse(json!(column(live, "id"))),
        });
        let running: Vec<Running> = running.collect();

        // Some waits are in no list.
        let keys: Vec<Key> = running
            .iter()
            .flat_map(Running::waiters)
            .map(Key::Wait)
            .collect();
        let waits = self.store.load(&keys).await.unwrap().into_iter().flatten();
        let mut records: Vec<Record> = waits.map(|stored| stored.record).collect();
        for collection in [Collection::Tasks, Collection::Work] {
            records.extend(self.select_all(collection, LIVE_STAGES).await);
        }
        audit_work(&running.iter().collect::<Vec<_>>(), &records);

        let failed = column(&list!(self, IncidentQuery {}), "instances");
        let failed: Vec<Json> = failed.into_iter().flat_map(parse::<Vec<Json>>).collect();
        for instance in &instances {
            let id = &instance["id"];
            let incidents = failed.iter().filter(|failed| *failed == id).count();
            assert_eq!(instance["incidents"], incidents, "the incidents of {id}");
        }
        like!(
            list!(self, InstanceQuery { "ended": true, "hasIncident": true }),
            []
        );
    }

    async fn audit_index(&self, bytes: &Bytes) {
        let records = self.setting.records(&*self.store).await.into_iter();
        let expected = index_keys(records.map(|(key, stored)| (key, stored.record))).await;
        assert!(
            bytes.has_index(&expected),
            "the index does not match the records"
        );
    }
}

/// The keys of the index entries that records get when they are written into an empty store.
pub async fn index_keys(records: impl IntoIterator<Item = (Key, Record)>) -> BTreeSet<Vec<u8>> {
    let put = |(key, record)| Change {
        key,
        expected: Expected::Absent,
        write: Write::Put(record),
    };
    let (bytes, changes) = (Bytes::default(), records.into_iter().map(put).collect());
    let store = KeyValueStore::open(Box::new(bytes.clone())).await.unwrap();
    store
        .commit(Commit {
            revision: 1,
            changes,
        })
        .await
        .unwrap();
    bytes.index()
}

/// An instance that has not ended.
pub struct Running {
    pub id: Id,
    /// Itself, and the merged instances that it carries.
    pub weight: usize,
    pub suspended: bool,
    /// Its activities that wait for something outside it.
    pub waiting: Vec<WorkId>,
}

impl Running {
    /// An instance itself waits for its next turn.
    fn waiters(&self) -> impl Iterator<Item = WorkId> {
        self.waiting.iter().copied().chain([self.id.into()])
    }
}

/// Activities that wait, and the live records that they wait for, match one to one, and no instance is stuck.
pub fn audit_work<'r>(running: &[&Running], records: impl IntoIterator<Item = &'r Record>) {
    let (mut waits, mut pieces) = (HashMap::new(), Vec::new());
    for record in records {
        match record {
            Record::Task(task) => pieces.push((Key::Task(task.id), &task.piece)),
            Record::Job(job) => pieces.push((Key::Job(job.id), &job.piece)),
            Record::Wait(wait) => drop(waits.insert(wait.id, &wait.kind)),
            _ => {}
        }
    }
    let weights = running.iter().map(|it| (it.id, it.weight)).collect();
    let mut served: HashMap<WorkId, &Key> = HashMap::new();
    for (key, piece) in &pieces {
        audit_piece(key, piece, &waits, &weights);
        for member in &piece.members {
            let other = served.insert(member.id(), key);
            assert_eq!(other, None, "{} is also in {key:?}", member.id());
        }
    }
    for instance in running {
        let has_turn = waits.remove(&instance.id.into()).is_some();
        let will_go_on = has_turn || instance.suspended || !instance.waiting.is_empty();
        assert!(will_go_on, "instance {} is stuck", instance.id);
        for work in &instance.waiting {
            let needs_piece = matches!(waits.remove(work), None | Some(WaitKind::Member { .. }));
            let is_served = served.remove(work).is_some();
            assert!(
                is_served == needs_piece || work.owner.is_transient(),
                "the work of {work}"
            );
        }
    }
    assert!(served.is_empty(), "no activity waits for {served:?}");
    assert!(waits.is_empty(), "no activity waits for {waits:?}");
}

fn audit_piece(
    key: &Key,
    piece: &Piece,
    waits: &HashMap<WorkId, &WaitKind>,
    weights: &HashMap<Id, usize>,
) {
    for member in &piece.members {
        let wait = piece
            .batch
            .as_ref()
            .map(|_| WaitKind::Member { batch: key.clone() });
        assert_eq!(
            waits.get(&member.id()).copied(),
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
