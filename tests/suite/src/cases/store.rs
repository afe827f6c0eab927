//! The contract of `Store` itself.

use std::collections::BTreeMap;
use std::sync::Arc;

use fastrand::Rng;
use tabane_runtime::store::{
    Change, Collection, Commit, Expected, Field, Key, Namespace, Record, Selection, Sort, Stage,
    Stored, Write,
};
use tabane_runtime::{Id, Store, Text, Timestamp, WorkId};

use super::prelude::*;
use crate::audit::ALL_STAGES;

fn change(key: &Key, expected: Expected, write: Write) -> Change {
    Change {
        key: key.clone(),
        expected,
        write,
    }
}

async fn commit(store: &dyn Store, revision: u64, changes: Vec<Change>) -> Vec<Key> {
    store.commit(Commit { revision, changes }).await.unwrap()
}

fn counter(sent: u64) -> Record {
    Record::Signal(Arc::new(SignalCount {
        sent,
        ..SignalCount::default()
    }))
}

fn named(tenant: &str, name: &str) -> Key {
    Key::Named(Namespace::Signal, tenant.into(), name.into())
}

pub async fn a_commit_is_checked_and_written_whole(w: &World) {
    let (store, other) = (&*w.store, w.setting.store().await);
    let keys = [named("", "a"), named("t", "a"), named("", "甲' \"")];
    let [a, b, c] = &keys;
    let stored = |revision, sent| Stored {
        revision,
        record: counter(sent),
    };
    let (put, seen) = (
        |sent| Write::Put(counter(sent)),
        |revision, sent| Expected::Unchanged(stored(revision, sent)),
    );
    let first = vec![
        change(a, Expected::Absent, put(1)),
        change(b, Expected::Absent, put(2)),
    ];
    assert_eq!(commit(store, u64::MAX, first).await, []);
    let written = [Some(stored(u64::MAX, 1)), Some(stored(u64::MAX, 2)), None];

    for wrong in [
        change(b, Expected::Absent, put(9)),
        change(b, Expected::Absent, Write::Keep),
        change(b, seen(7, 2), put(9)),
        change(b, seen(7, 2), Write::Keep),
        change(b, seen(7, 2), Write::Delete),
        change(c, seen(u64::MAX, 2), put(9)),
    ] {
        let key = wrong.key.clone();
        assert_eq!(
            commit(
                &*other,
                8,
                vec![change(a, seen(u64::MAX, 1), put(9)), wrong]
            )
            .await,
            [key]
        );
        assert_eq!(store.load(&keys).await.unwrap(), written);
    }

    let last = vec![
        change(a, seen(u64::MAX, 1), Write::Keep),
        change(b, Expected::Anything, Write::Delete),
        change(c, Expected::Absent, put(3)),
    ];
    assert_eq!(commit(&*other, 0, last).await, []);
    assert_eq!(
        store.load(&keys).await.unwrap(),
        [Some(stored(u64::MAX, 1)), None, Some(stored(0, 3))]
    );
    assert_eq!(store.load(&[]).await.unwrap(), []);
    w.setting.note_keys(keys.to_vec());
}

/// Each writes what the other only checks, so both must not get through.
pub async fn of_two_commits_that_check_each_other_one_fails(w: &World) {
    let other = w.setting.store().await;
    for round in 0..10 {
        let [a, b] = ["a", "b"].map(|name| named("", &format!("{name}{round}")));
        let changes = |written, checked| {
            vec![
                change(written, Expected::Absent, Write::Put(counter(1))),
                change(checked, Expected::Absent, Write::Keep),
            ]
        };
        let (first, second) = join(
            commit(&*w.store, 1, changes(&a, &b)),
            commit(&*other, 2, changes(&b, &a)),
        )
        .await;
        assert!(!first.is_empty() || !second.is_empty());
        w.setting.note_keys(vec![a, b]);
    }
}

fn random_task(random: &mut Rng, id: u64) -> Record {
    let mut name = |names: &[&str]| {
        random
            .choice(names)
            .map(|&it| Text::from(it))
            .filter(|it| !it.is_empty())
    };
    let (tenant, assignee, owner) = (
        name(&["", "", "other"]),
        name(&["", "kim", "lee"]),
        name(&["", "kim"]),
    );
    let candidate_groups = [name(&["", "a", "b"]), name(&["", "c"])]
        .into_iter()
        .flatten()
        .collect();
    let mut time = || Timestamp::from_millis(random.i64(-5..15));
    let (created_at, due, ended_at) = (time(), time(), time());
    Record::Task(Arc::new(TaskRecord {
        id: WorkId::from(Id(id)),
        tenant: tenant.unwrap_or_default(),
        assignee,
        owner,
        candidate_groups,
        created_at,
        due: random.bool().then_some(due),
        ended_at: random.bool().then_some(ended_at),
        priority: random.i64(-2..3),
        ..TaskRecord::default()
    }))
}

fn random_selection(random: &mut Rng, sort: Sort, descending: bool) -> Selection {
    let stages = random
        .choice([ALL_STAGES, &[Stage::Open], &[Stage::Ended]])
        .unwrap();
    let mut selection = Selection::new(Collection::Tasks, &Text::default(), stages);
    let is = |field, name: &str| (field, (&Text::from(name)).into());
    let conditions = [
        vec![is(Field::Assignee, "kim")],
        vec![
            is(Field::Owner, "kim"),
            is(Field::Assignee, "kim"),
            is(Field::CandidateGroup, "a"),
            is(Field::CandidateGroup, "c"),
        ],
        vec![
            (Field::State, "completed".into()),
            (Field::State, "open".into()),
        ],
    ];
    selection
        .conditions
        .extend(conditions.into_iter().filter(|_| random.u8(..3) == 0));
    for range in [Sort::Created, Sort::Ended, Sort::Due] {
        if random.u8(..4) == 0 {
            selection
                .ranges
                .push((range, random.i64(-6..5)..=random.i64(0..16)));
        }
    }
    Selection {
        sort,
        descending,
        limit: random.usize(3..40),
        ..selection
    }
}

pub async fn selections_agree_with_a_filter_over_all_records(w: &World) {
    let (store, mut random) = (&*w.store, Rng::with_seed(7));
    let key = |id: u64| Key::Task(Id(id).into());
    let ids = 1_000..1_200;
    let first: Vec<Record> = ids.clone().map(|id| random_task(&mut random, id)).collect();
    let puts = ids
        .clone()
        .zip(&first)
        .map(|(id, it)| change(&key(id), Expected::Absent, Write::Put(it.clone())));
    commit(store, 1, puts.collect()).await;
    // Old index entries must go when a record changes.
    let (mut records, mut changes) = (Vec::new(), Vec::new());
    for (id, record) in ids.zip(first) {
        let write = if id % 5 == 0 {
            Write::Delete
        } else {
            Write::Put(random_task(&mut random, id))
        };
        records.extend(write.record().cloned());
        changes.push(change(
            &key(id),
            Expected::Unchanged(Stored {
                revision: 1,
                record,
            }),
            write,
        ));
    }
    assert_eq!(commit(store, 2, changes).await, []);

    let mut compared = 0;
    for sort in [Sort::Created, Sort::Ended, Sort::Due, Sort::Priority] {
        for round in 0..24 {
            let mut selection = random_selection(&mut random, sort, round % 2 == 1);
            #[cfg(not(target_family = "wasm"))]
            {
                let matching = records.iter().filter_map(|it| {
                    Selection {
                        sort: Sort::Created,
                        ..selection.clone()
                    }
                    .position_of(it)
                });
                assert_eq!(
                    store.count(&selection).await.unwrap(),
                    matching.count() as u64,
                    "{selection:?}"
                );
            }
            loop {
                let page = store.select(&selection).await.unwrap();
                assert!(page == selection.arrange(records.clone()), "{selection:?}");
                compared += page.len();
                let Some(last) = page.last() else { break };
                selection.after = last.position(sort);
            }
        }
    }
    assert!(compared > 1_000, "{compared}");
}

/// A store may keep its index in parts, and take in changes some time after their commit.
pub async fn a_long_index_stays_right_through_changes_by_two_stores(w: &World) {
    let (stores, mut random) = (
        [w.setting.store().await, w.setting.store().await],
        Rng::with_seed(11),
    );
    let mut records = BTreeMap::<u64, Stored>::new();
    for revision in 0..12 {
        // Some rounds empty most of the index, so that scans must look far.
        let (touched, kept) = [(90, 100), (10, 50), (40, 80), (97, 2)][revision as usize % 4];
        let mut changes = Vec::new();
        for id in (1_000..2_200)
            .filter(|_| random.u8(..100) < touched)
            .collect::<Vec<u64>>()
        {
            let expected = Expected::from(records.remove(&id));
            let record = (random.u8(..100) < kept).then(|| random_task(&mut random, id));
            records.extend(
                record
                    .clone()
                    .map(|record| (id, Stored { revision, record })),
            );
            changes.push(change(
                &Key::Task(Id(id).into()),
                expected,
                record.map_or(Write::Delete, Write::Put),
            ));
        }
        assert_eq!(
            commit(&*stores[random.usize(..2)], revision, changes).await,
            []
        );
        #[cfg(not(target_family = "wasm"))]
        if revision % 4 != 3 && random.bool() || revision % 4 == 2 {
            stores[0].feed(0, 1).await.unwrap();
        }
        for round in 0..8 {
            let sort = [Sort::Created, Sort::Priority][round / 4];
            let mut selection = random_selection(&mut random, sort, round % 2 == 1);
            for store in &stores {
                let page = store.select(&selection).await.unwrap();
                let all = records.values().map(|stored| stored.record.clone());
                assert!(page == selection.arrange(all), "{revision}: {selection:?}");
                selection.after = page.last().and_then(|last| last.position(sort));
            }
        }
        #[cfg(not(target_family = "wasm"))]
        {
            let all = Selection::new(Collection::Tasks, &Text::default(), ALL_STAGES);
            let matching = records
                .values()
                .filter_map(|it| all.position_of(&it.record));
            assert_eq!(
                stores[1].count(&all).await.unwrap(),
                matching.count() as u64
            );
        }
    }
    let keys = records.keys().map(|&id| Key::Task(Id(id).into()));
    w.setting.note_keys(keys.collect());
}

pub async fn what_is_due_comes_earliest_first(w: &World) {
    deploy!(
        w,
        "p",
        [step!("wait", "w", { "timer": { "after": "PT${minutes}M" } })]
    );
    deploy!(w.elsewhere(), "q", [], { "startTimers": [{ "after": "PT4M" }] });
    let mut ids = Vec::new();
    for minutes in [5, 1, 3, 2] {
        ids.push(start!(w, "p", { "minutes": minutes }));
    }
    run!(w, TerminateInstance { "instance": ids[2] });
    let due = w.setting.store().await.due(3).await.unwrap();
    let found: Vec<Json> = due
        .iter()
        .map(|(time, key)| json!([time, key.owner()]))
        .collect();
    like!(
        found,
        [
            [w.after("PT1M"), ids[1]],
            [w.after("PT2M"), ids[3]],
            [w.after("PT4M"), null]
        ]
    );
}
