//! Moving everything between the memory, key-value and Postgres stores.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::future::join_all;
use futures_util::{FutureExt, TryStreamExt};
use serde_json::{from_value, json};
use tabane_postgres::scratch;
use tabane_runtime::archive::{export, import};
use tabane_runtime::store::key_value::{KeyValueStore, MemoryStore};
use tabane_runtime::store::{Key, Record};
use tabane_runtime::{Caller, ErrorCode, Store};

use crate::support::*;

async fn records(store: &dyn Store) -> HashMap<Key, Record> {
    let all = store.read_all().try_concat().await.unwrap();
    all.into_iter()
        .map(|(key, stored)| (key, stored.record))
        .collect()
}

async fn archive_of(store: &dyn Store) -> Vec<u8> {
    let mut bytes = Vec::new();
    export(store, &mut bytes, &mut |_| {}).await.unwrap();
    bytes
}

/// It has several frames and several pages of records.
async fn used_store() -> Arc<MemoryStore> {
    let store = Arc::new(MemoryStore::default());
    let app = App::open(store.clone()).await.unwrap();
    app.deploy(&with_variables()).await;
    join_all((0..60).map(|_| app.start("p", variables()))).await;
    store
}

#[tokio::test]
async fn work_goes_on_after_a_move_through_every_store() {
    let (mut from, url): (Arc<dyn Store>, _) = (used_store().await, scratch::url());
    let original = records(&*from).await;
    let postgres = store(&url).await;
    let bytes = KeyValueStore::open(Box::new(tabane_suite::Bytes::default()))
        .await
        .unwrap();
    for to in [
        Arc::new(bytes) as Arc<dyn Store>,
        postgres.clone(),
        Arc::new(MemoryStore::default()),
    ] {
        let count = import(&*to, &archive_of(&*from).await[..], &mut |_| {})
            .await
            .unwrap();
        assert_eq!(count, original.len() as u64);
        assert!(records(&*to).await == original);
        from = to;
    }
    let app = App::open(postgres).await.unwrap();
    app.complete("a").await;
    app.start("p", json!({})).await;
    let tasks = "SELECT ACT_ID_, count(*) FROM ACT_RU_EXECUTION WHERE IS_ACTIVE_ AND NOT IS_SCOPE_ GROUP BY 1 ORDER BY 1";
    Reader::connect(&url)
        .await
        .expect(tasks, &["a|60", "b|1"])
        .await;
}

#[tokio::test]
async fn a_restored_store_keeps_its_job_keys_and_repeats_no_lost_one() {
    let acquire = async |app: &App| {
        let wanted = from_value(json!({ "topic": "charge", "worker": "w", "limit": 10 }));
        let jobs = app
            .engine
            .acquire_jobs(&Caller::default(), None, wanted.unwrap())
            .await;
        json!(jobs.unwrap())
    };
    let original = Arc::new(MemoryStore::default());
    let app = App::open(original.clone()).await.unwrap();
    let charge = json!([{ "id": "charge", "kind": "invoke", "topic": "charge" }]);
    app.deploy(&process("p", charge)).await;
    app.start("p", json!({})).await;
    let backup = archive_of(&*original).await;
    let restored = store(&scratch::url()).await;
    import(&*restored, &backup[..], &mut |_| {}).await.unwrap();

    let mut histories = Vec::new();
    for (store, seconds) in [(original as Arc<dyn Store>, 1), (restored, 2)] {
        let app = App::open(store).await.unwrap();
        app.wait_seconds(seconds);
        app.start("p", json!({})).await;
        histories.push(acquire(&app).await);
    }
    let is_same = |path| histories[0].pointer(path).unwrap() == histories[1].pointer(path).unwrap();
    assert!(is_same("/0/idempotencyKey") && is_same("/1/job/id"));
    assert!(!is_same("/1/idempotencyKey"));
}

#[tokio::test]
async fn a_bad_archive_leaves_the_store_empty() {
    let (good, url) = (archive_of(&*used_store().await).await, scratch::url());
    let (to, sql) = (store(&url).await, Reader::connect(&url).await);
    let changed = |position: usize| {
        let mut bytes = good.clone();
        bytes[position] ^= 2;
        bytes
    };
    for (bytes, cause) in [
        (Vec::new(), "not a Tabane archive"),
        (changed(18), "version 3.1"),
        (good[..good.len() / 2].to_vec(), "cut short"),
        (good[..good.len() - 12].to_vec(), "cut short"),
        (changed(good.len() - 100), "damaged"),
        ([&good[..], &good[..]].concat(), "after its end"),
    ] {
        let error = import(&*to, &bytes[..], &mut |_| {}).await.unwrap_err();
        assert!(error.message.contains(cause), "{error}");
        // Reading the feed merges the log into the index.
        assert_eq!(to.feed(0, 1).await.unwrap().next, 0);
        sql.expect(
            "SELECT (SELECT count(*) FROM tabane_records), (SELECT count(*) FROM tabane_entries)",
            &["0|0"],
        )
        .await;
    }
}

#[tokio::test]
async fn an_import_needs_an_unused_store_and_an_interrupted_one_can_only_be_repeated() {
    let from = used_store().await;
    let (bytes, original) = (archive_of(&*from).await, records(&*from).await);
    let refusal = import(&*from, &bytes[..], &mut |_| {}).await.unwrap_err();
    assert_eq!(refusal.code, ErrorCode::InvalidState);
    assert!(records(&*from).await == original);

    let to = Arc::new(MemoryStore::default());
    let interrupted = async { import(&*to, &bytes[..], &mut |_| panic!("the power fails")).await };
    assert!(
        std::panic::AssertUnwindSafe(interrupted)
            .catch_unwind()
            .await
            .is_err()
    );
    assert!(
        App::open(to.clone())
            .await
            .err()
            .unwrap()
            .message
            .contains("import")
    );
    assert!(export(&*to, Vec::new(), &mut |_| {}).await.is_err());
    import(&*to, &bytes[..], &mut |_| {}).await.unwrap();
    assert!(records(&*to).await == original);
}
