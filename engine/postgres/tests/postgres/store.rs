//! What servers that share a database rely on.

use std::time::Duration;

use futures_util::future::join_all;
use serde_json::json;
use tabane_postgres::{PostgresStore, scratch};
use tabane_runtime::instances::KeyClaim;
use tabane_runtime::store::{
    Change, Collection, Commit, Expected, Key, Namespace, Record, Selection, Stage, Write,
};
use tabane_runtime::{ErrorCode, Store, Timestamp};
use tokio::time::timeout;

use crate::support::*;

fn key(name: impl ToString) -> Key {
    Key::Named(Namespace::Correlation, "\0".into(), name.to_string().into())
}

fn absent(key: Key, is_put: bool) -> Change {
    let write = if is_put {
        Write::Put(Record::Correlation(KeyClaim::default().into()))
    } else {
        Write::Keep
    };
    Change {
        key,
        expected: Expected::Absent,
        write,
    }
}

#[tokio::test]
async fn of_two_commits_that_each_check_what_the_other_creates_one_wins() {
    let url = scratch::url();
    let stores = [store(&url).await, store(&url).await];
    for round in 0..60 {
        let commits = [0, 1].map(|side| {
            let mut changes = vec![
                absent(key(2 * round + side), true),
                absent(key(2 * round + 1 - side), false),
            ];
            // Some commits have too many keys to lock one by one.
            let others = if round % 10 == side { 700 } else { 20 };
            changes.extend(
                (0..others).map(|other| absent(key(format!("{round} {side} {other}")), true)),
            );
            stores[side].commit(Commit {
                revision: u64::MAX,
                changes,
            })
        });
        let mut conflicts: Vec<usize> = join_all(commits)
            .await
            .into_iter()
            .map(|found| found.unwrap().len())
            .collect();
        conflicts.sort_unstable();
        assert_eq!(conflicts, [0, 1], "round {round}");
    }
}

#[tokio::test]
async fn servers_start_together_and_newer_data_is_refused() {
    let url = scratch::url();
    join_all((0..4).map(|_| store(&url))).await;
    let sql = Reader::connect(&url).await;
    for column in ["schema_version", "record_version"] {
        sql.rows(&format!("UPDATE tabane_format SET {column} = {column} + 1"))
            .await;
        let error = PostgresStore::connect(&url, "other").await.err().unwrap();
        assert_eq!(error.code, ErrorCode::NewerFormat);
        sql.expect("SELECT to_regclass('cscbp_other_process')", &["-"])
            .await;
        sql.rows(&format!("UPDATE tabane_format SET {column} = {column} - 1"))
            .await;
    }
}

#[tokio::test]
async fn another_systems_tables_are_left_alone() {
    let url = scratch::url();
    let sql = Reader::connect(&url).await;
    sql.rows("CREATE TABLE act_ru_task AS SELECT 'theirs' AS id_")
        .await;
    let error = PostgresStore::connect(&url, "TABANE").await.err().unwrap();
    assert!(error.message.contains("act_ru_task"), "{error}");
    sql.expect(
        "SELECT id_, to_regclass('tabane_records') FROM act_ru_task",
        &["theirs|-"],
    )
    .await;
}

#[tokio::test]
async fn servers_claim_different_timers() {
    let url = scratch::url();
    let (first, second) = (store(&url).await, store(&url).await);
    let app = App::open(first.clone()).await.unwrap();
    app.deploy(&process(
        "p",
        json!([{ "id": "nap", "kind": "wait", "timer": { "after": "PT1S" } }]),
    ))
    .await;
    join_all((0..6).map(|_| app.start("p", json!({})))).await;
    let due: Vec<Key> = first
        .due(9)
        .await
        .unwrap()
        .into_iter()
        .map(|(_, key)| key)
        .collect();
    let later = Timestamp::parse("2031-01-01T00:00:00Z").unwrap();

    let mine = first.claim_due(later, 4).await.unwrap();
    assert_eq!(mine.keys, due[..4]);
    let theirs = second.claim_due(later, 4).await.unwrap();
    assert_eq!(theirs.keys, due[4..]);
    theirs.release.unwrap().await;

    // The claims of a server that dies go to the others.
    drop(mine);
    let all = async {
        loop {
            let claim = second.claim_due(later, 9).await.unwrap();
            claim.release.unwrap().await;
            if claim.keys == due {
                break;
            }
        }
    };
    timeout(Duration::from_secs(30), all).await.unwrap();
}

#[tokio::test]
async fn a_commit_wakes_other_servers_also_after_a_crash_of_postgres() {
    let mut postgres = scratch::Scratch::start();
    let url = postgres.url();
    let (writer, listener) = (store(&url).await, store(&url).await);
    let put = |name| {
        writer.commit(Commit {
            revision: 1,
            changes: vec![absent(key(name), true)],
        })
    };
    for name in [1000, 2000] {
        // Heartbeats alone would take minutes to count this far.
        let (changes, mut name) = (listener.changes(), name);
        let goal = *changes.borrow() + 20;
        let heard = async {
            while *changes.borrow() < goal {
                name += 1;
                assert_eq!(put(name).await.unwrap(), []);
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
        };
        timeout(Duration::from_secs(40), heard).await.unwrap();

        postgres.crash();
        assert_eq!(put(0).await.unwrap_err().code, ErrorCode::Storage);
        postgres.resume();
        assert!(listener.load(&[key(name)]).await.unwrap()[0].is_some());
    }
}

#[tokio::test]
async fn a_commit_that_finishes_late_is_passed_over_by_no_list_and_no_feed() {
    let url = scratch::url();
    let (first, second) = (store(&url).await, store(&url).await);
    let (slow, quick) = (
        App::open(first).await.unwrap(),
        App::open(second.clone()).await.unwrap(),
    );
    quick
        .deploy(&process("p", json!([{ "id": "t", "kind": "task" }])))
        .await;
    quick.start("p", json!({})).await;
    slow.start("p", json!({})).await;
    let start = second.feed(0, 1).await.unwrap().next;

    // This holds the commit in the first lane after it has written all that it has.
    let sql = Reader::connect(&url).await;
    sql.rows(
        "CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS
             'BEGIN PERFORM pg_advisory_xact_lock(TG_RELID::bigint); RETURN NULL; END';
         CREATE TRIGGER hold AFTER INSERT ON tabane_log FOR EACH ROW WHEN (NEW.lane = 1) EXECUTE FUNCTION hold();
         SELECT pg_advisory_lock('tabane_log'::regclass::bigint)",
    )
    .await;
    let seen = async || {
        let all = Selection::new(Collection::Instances, &"".into(), &[Stage::Open]);
        let listed = second.select(&all).await.unwrap().len();
        let pages = second.feed(start, 9).await.unwrap().pages.into_iter();
        let fed: Vec<_> = pages
            .flat_map(|(_, page)| page.items)
            .map(|item| item.instance.to_string())
            .collect();
        (listed, fed)
    };
    let overtake = async {
        let waiting = "SELECT 1 FROM pg_locks WHERE NOT granted AND objid = 'tabane_log'::regclass";
        while sql.rows(waiting).await.is_empty() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        let early = quick.start("p", json!({})).await;
        assert_eq!(seen().await, (3, vec![early.clone()]));
        sql.rows("SELECT pg_advisory_unlock_all()").await;
        early
    };
    let (late, early) = tokio::join!(slow.start("p", json!({})), overtake);
    assert_eq!(seen().await, (4, vec![early, late]));
}
