//! The history of a whole tenant, in the order of its commits.

use std::cell::Cell;
use std::collections::BTreeMap;

use tabane_runtime::Result;
use tabane_runtime::feed::GetFeed;
use tabane_runtime::store::feed::TRIM_INTERVAL;

use super::prelude::*;

/// Follows a feed from one engine to the next, and gathers each instance's entries.
#[derive(Default)]
struct Reader {
    request: GetFeed,
    entries: BTreeMap<String, Vec<Json>>,
}

impl Reader {
    fn of(request: Json) -> Self {
        Self {
            request: parse(request),
            ..Self::default()
        }
    }

    async fn catch_up(&mut self, w: &Client) -> Result {
        loop {
            let feed = w.engine.feed(&w.caller, &self.request).await?;
            for event in &feed.events {
                let entries = self.entries.entry(event.instance.to_string()).or_default();
                entries.extend(event.entries.iter().map(|entry| json!(entry)));
            }
            self.request.after = Some(feed.end);
            if !feed.has_more {
                return Ok(());
            }
        }
    }

    /// Checks that it has read just the histories of these instances.
    async fn expect(&mut self, w: &Client, instances: &[Json]) {
        self.catch_up(w).await.unwrap();
        let mut histories = BTreeMap::<String, Vec<Json>>::new();
        for id in instances {
            let mut page = json!({ "hasMore": true });
            while page["hasMore"] == true {
                page = get!(w, GetHistory { "instance": id, "after": page["end"], "limit": 1000 });
                let entries = histories.entry(parse(id.clone())).or_default();
                entries.extend(parse::<Vec<Json>>(page["entries"].clone()));
            }
        }
        assert!(self.entries == histories, "{:?}", self.entries.keys());
    }
}

pub async fn a_reader_gets_each_entry_once_while_engines_commit_side_by_side(w: &World) {
    deploy!(w, "p", [task!("a"), task!("b")]);
    let engines = [w.another().await, w.another().await, w.another().await];
    let (mut reader, is_writing) = (Reader::default(), Cell::new(true));
    let live = async |first: usize| {
        let mut ids = Vec::new();
        for round in first..first + 8 {
            let id = start!(engines[round % 3], "p");
            for engine in [&engines[(round + 1) % 3], &engines[(round + 2) % 3]] {
                let task = &list!(engine, TaskQuery { "instance": id })[0];
                run!(engine, CompleteTask { "task": task["id"] });
            }
            ids.push(id);
        }
        ids
    };
    let write = async {
        let ids = join_all((0..6).map(live)).await.concat();
        is_writing.set(false);
        ids
    };
    let read = async {
        for engine in engines.iter().cycle().take_while(|_| is_writing.get()) {
            reader.catch_up(engine).await.unwrap();
            w.dawdle(1).await;
        }
    };
    let (ids, ()) = join(write, read).await;
    reader.expect(w, &ids).await;
}

pub async fn a_feed_has_one_tenants_history_for_its_operators(w: &World) {
    let other = w.elsewhere();
    deploy!(w, "p", [task!("t")]);
    deploy!(w, "q", []);
    deploy!(other, "p", []);
    let purged = start!(w, "q");
    let mut early = Reader::default();
    early.expect(w, &[purged]).await;
    w.sleep("PT1M");
    w.purge(json!({ "endedBefore": w.after("PT0S") }))
        .await
        .unwrap();

    let before = start!(w, "p");
    let mut late = Reader::of(json!({ "after": "now" }));
    late.expect(w, &[]).await;
    let (theirs, p, q) = (start!(other, "p"), start!(w, "p"), start!(w, "q"));
    late.expect(w, &[p.clone(), q.clone()]).await;
    Reader::of(json!({ "process": "q" }))
        .expect(w, std::slice::from_ref(&q))
        .await;
    Reader::default().expect(w, &[before, p, q]).await;
    Reader::default().expect(&other, &[theirs]).await;

    let refusal = async |client: &Client, after: &str| {
        let mut reader = Reader::of(json!({ "after": after }));
        reader.catch_up(client).await.unwrap_err().code
    };
    assert_eq!(refusal(&w.staff("kim"), "now").await, ErrorCode::Forbidden);
    assert_eq!(refusal(w, "soon").await, ErrorCode::InvalidInput);
    for of_another_store in ["1_0_0", "18446744073709551615_0_0"] {
        assert_eq!(refusal(w, of_another_store).await, ErrorCode::Outdated);
    }
}

pub async fn a_long_commit_comes_in_parts_and_each_event_is_a_place_to_go_on(w: &World) {
    let count = step!("assign", "count", { "set": [{ "to": "n", "value": "n + 1" }] });
    deploy!(
        w,
        "p",
        [step!("while", "loop", { "condition": "n < 1500", "body": count })]
    );
    let ids = [
        start!(w, "p", { "n": 1499 }),
        start!(w, "p", { "n": 0 }),
        start!(w, "p", { "n": 1499 }),
    ];
    let mut reader = Reader::default();
    let first = w.engine.feed(&w.caller, &reader.request).await.unwrap();
    assert!(first.has_more && first.events.len() == 2);
    reader.expect(w, &ids).await;
    Reader::of(json!({ "after": first.events[0].end }))
        .expect(w, &ids[1..])
        .await;
}

pub async fn a_reader_that_is_a_week_behind_is_told(w: &World) {
    deploy!(w, "p", []);
    let (mut behind, mut abreast) = (Reader::default(), Reader::default());
    let mut ids = vec![start!(w, "p")];
    behind.catch_up(w).await.unwrap();
    ids.push(start!(w, "p"));
    abreast.catch_up(w).await.unwrap();
    w.sleep("P8D");
    for _ in 0..TRIM_INTERVAL {
        ids.push(start!(w, "p"));
        abreast.catch_up(w).await.unwrap();
    }
    assert_eq!(
        behind.catch_up(w).await.unwrap_err().code,
        ErrorCode::Outdated
    );
    abreast.expect(w, &ids).await;
    Reader::default().expect(w, &ids[2..]).await;
}
