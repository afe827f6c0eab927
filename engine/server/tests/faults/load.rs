//! Clients that take instances from start to end, and repeat each command until they have its answer.
//!
//! Every task and job is completed twice at once, and a message comes before its receiver. Each result leaves its
//! token in the instance's `log`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use base64::prelude::*;
use futures_util::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};
use tokio::task::JoinHandle;

use crate::support::{Client, PASSWORD, eventually};

pub type Addresses = Arc<Mutex<Vec<String>>>;

const CLIENTS: usize = 8;
const PATIENCE: Duration = Duration::from_secs(120);
const MARKS: [&str; 5] = ["bundled", "job", "member", "member", "paid"];

fn definition() -> Value {
    let marked = |id: &str, kind: &str, mut activity: Value| {
        let data = if kind == "receive" {
            "message"
        } else {
            "result"
        };
        (activity["id"], activity["kind"]) = (json!(id), json!(kind));
        activity["output"] =
            json!([{ "to": "log", "value": format!("log += '{id}=' += {data}.token += ' '") }]);
        activity
    };
    json!({
        "id": "order",
        "variables": [{ "name": "log", "initial": "''" }, { "name": "padding" }],
        "body": { "id": "main", "kind": "sequence", "steps": [
            { "id": "all", "kind": "flow", "branches": [
                marked("job", "invoke", json!({ "topic": "charge" })),
                { "id": "each", "kind": "forEach", "from": "1", "to": "2", "parallel": true, "body": marked("member", "task", json!({})) },
            ] },
            { "id": "pause", "kind": "wait", "timer": { "after": "PT0.02S" } },
            marked("paid", "receive", json!({ "message": "paid" })),
            marked("bundled", "task", json!({ "batch": { "key": "1", "max": 3 } })),
        ] },
    })
}

pub struct Callers {
    addresses: Addresses,
    client: Client,
    is_ending: AtomicBool,
    tokens: AtomicUsize,
    attempts: AtomicUsize,
    /// Attempts that got no answer, or were told to try again.
    unanswered: AtomicUsize,
    full_disks: AtomicUsize,
    started: Mutex<BTreeSet<String>>,
    /// The token of each acknowledged result or message, and how many activities it was for.
    acknowledged: Mutex<BTreeMap<usize, usize>>,
}

impl Callers {
    async fn attempt(&self, path: &str, key: Option<usize>, body: &Value) -> Option<(u16, Value)> {
        let mut client = self.client.clone();
        client.url = {
            let addresses = self.addresses.lock().unwrap();
            let turn = self
                .attempts
                .fetch_add(1, Relaxed)
                .checked_rem(addresses.len())?;
            addresses[turn].clone()
        };
        let mut request = client.request(Method::POST, &format!("/process-api/engine/{path}"));
        if let Some(key) = key {
            request = request.header("idempotency-key", key);
        }
        let response = request.json(body).timeout(PATIENCE).send().await.ok()?;
        Some((response.status().as_u16(), response.json().await.ok()?))
    }

    /// Nothing, if another caller has come first.
    async fn call(&self, path: &str, key: Option<usize>, body: Value) -> Option<Value> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let answer = self.attempt(path, key, &body).await;
            match answer {
                Some((200, output)) => return Some(output),
                Some((404 | 409, _)) if path.starts_with("complete") => return None,
                Some((507, _)) => drop(self.full_disks.fetch_add(1, Relaxed)),
                Some((429 | 503, _)) | None => drop(self.unanswered.fetch_add(1, Relaxed)),
                Some(other) => panic!("{path} was answered {other:?}"),
            }
            assert!(
                Instant::now() < deadline,
                "{path} is still answered {answer:?}"
            );
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }

    async fn get(&self, path: &str, body: Value) -> Value {
        self.call(path, None, body).await.unwrap()
    }

    async fn complete(&self, (path, field): (&str, &str), work: &Value) {
        let token = self.tokens.fetch_add(1, Relaxed);
        let body = json!({ field: work["id"], "revision": work["batch"]["revision"], "result": { "token": token } });
        if self.call(path, Some(token), body).await.is_some() {
            let members = work["size"].as_u64().unwrap() as usize;
            self.acknowledged.lock().unwrap().insert(token, members);
        }
    }

    async fn run_one(&self) {
        let token = self.tokens.fetch_add(1, Relaxed);
        let start =
            json!({ "process": "order", "variables": { "padding": "x".repeat(token % 5_000) } });
        let id = self.call("start", Some(token), start).await.unwrap()["id"].take();
        let is_new = self
            .started
            .lock()
            .unwrap()
            .insert(id.as_str().unwrap().into());
        assert!(is_new, "two instances have the id {id}");
        let message = json!({ "name": "paid", "instance": id, "data": { "token": token } });
        self.call("send", Some(token), message).await;
        self.acknowledged.lock().unwrap().insert(token, 1);

        let (deadline, own) = (Instant::now() + PATIENCE, json!({ "instance": id }));
        while self.get("getInstance", own.clone()).await["state"] != "Completed" {
            assert!(
                Instant::now() < deadline,
                "{id} is stuck at {}",
                self.get("getActivities", own).await
            );
            let (tasks, jobs) = tokio::join!(
                self.get("tasks", own.clone()),
                self.get("jobs", own.clone())
            );
            let lists = [
                (("completeTask", "task"), &tasks),
                (("completeJob", "job"), &jobs),
            ];
            let work = lists.iter().flat_map(|(how, list)| {
                list["items"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|it| (*how, it))
            });
            let rivals: Vec<_> = work
                .flat_map(|it| [it, it])
                .map(|(how, it)| self.complete(how, it))
                .collect();
            join_all(rivals).await;
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }

    /// The store has just the instances and the results that were acknowledged, each once.
    pub async fn audit(&self) {
        let (mut instances, mut results) = (BTreeSet::new(), BTreeMap::new());
        let mut path = "instances?limit=1000".to_owned();
        loop {
            let page = self.get(&path, json!({})).await;
            for instance in page["items"].as_array().unwrap() {
                assert_eq!(instance["state"], "Completed", "{instance}");
                instances.insert(instance["id"].as_str().unwrap().to_owned());
                let log = instance["variables"]["log"].as_str().unwrap();
                let mut marks: Vec<_> = log
                    .split_whitespace()
                    .map(|it| it.split_once('=').unwrap())
                    .collect();
                marks.sort_unstable();
                assert!(marks.iter().map(|it| it.0).eq(MARKS), "{instance}");
                for (_, token) in marks {
                    *results.entry(token.parse().unwrap()).or_insert(0) += 1;
                }
            }
            let Some(next) = page["next"].as_str() else {
                break;
            };
            path = format!("instances?limit=1000&after={next}");
        }
        assert_eq!(instances, *self.started.lock().unwrap());
        assert_eq!(results, *self.acknowledged.lock().unwrap());
        let unanswered = self.unanswered.load(Relaxed) + self.full_disks.load(Relaxed);
        assert!(unanswered > 0, "no fault met a request");
        println!(
            "{} instances and {} results are right, after {unanswered} attempts that failed",
            instances.len(),
            results.len()
        );
    }
}

pub struct Load {
    callers: Arc<Callers>,
    clients: Vec<JoinHandle<()>>,
}

impl Load {
    pub async fn start(addresses: Addresses) -> Self {
        let callers = Arc::new(Callers {
            addresses,
            client: Client::new("").basic("admin", PASSWORD),
            is_ending: false.into(),
            tokens: 0.into(),
            attempts: 0.into(),
            unanswered: 0.into(),
            full_disks: 0.into(),
            started: Mutex::default(),
            acknowledged: Mutex::default(),
        });
        let content = BASE64_STANDARD.encode(definition().to_string());
        callers
            .get("deploy", json!({ "files": [{ "content": content }] }))
            .await;
        let client = |callers: Arc<Callers>| async move {
            while !callers.is_ending.load(Relaxed) {
                callers.run_one().await;
            }
        };
        let clients = (0..CLIENTS)
            .map(|_| tokio::spawn(client(callers.clone())))
            .collect();
        Self { callers, clients }
    }

    async fn until_more(&self, what: &str, more: usize, count: impl Fn() -> usize) {
        let wanted = count() + more;
        eventually(what, async || {
            assert!(
                !self.clients.iter().any(JoinHandle::is_finished),
                "a client has failed"
            );
            (count() >= wanted).then_some(())
        })
        .await;
    }

    /// Returns once work is getting done.
    pub async fn go_on(&self) {
        let acknowledged = || self.callers.acknowledged.lock().unwrap().len();
        self.until_more("results are acknowledged again", 30, acknowledged)
            .await;
    }

    pub async fn meet_full_disk(&self) {
        let refusals = || self.callers.full_disks.load(Relaxed);
        self.until_more("a command is refused for lack of room", 1, refusals)
            .await;
    }

    pub async fn finish(self) -> Arc<Callers> {
        self.go_on().await;
        self.callers.is_ending.store(true, Relaxed);
        for client in self.clients {
            client.await.unwrap();
        }
        self.callers
    }
}
