//! What the fuzzer and the tests of limits share: an engine in virtual time that speaks JSON.

use std::io::{Cursor, Write};

use futures_executor::block_on;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};
use tabane_runtime::repository::{Deployment, Resource};
use tabane_runtime::store::key_value::MemoryStore;
use tabane_runtime::{
    Caller, Command, Engine, Environment, Lookup, Options, Paging, Query, Result, Shared, Store,
    Timestamp, VirtualClock,
};

/// 1 January 2030.
pub const START: Timestamp = Timestamp::from_millis(1_893_456_000_000);

struct Clock(VirtualClock);

impl Environment for Clock {
    fn now(&self) -> Timestamp {
        self.0.now()
    }

    fn random(&self) -> u64 {
        1
    }
}

pub struct Rig {
    pub engine: Engine,
    pub caller: Caller,
    clock: Shared<Clock>,
}

pub fn parse<T: DeserializeOwned>(fields: Json) -> T {
    serde_json::from_value(fields).unwrap()
}

pub fn file(name: &str, content: impl AsRef<[u8]>) -> Resource {
    Resource {
        name: name.into(),
        content: content.as_ref().into(),
    }
}

pub fn zip(files: &[Resource]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for Resource { name, content } in files {
        let options = zip::write::SimpleFileOptions::default();
        archive.start_file(&**name, options).unwrap();
        archive.write_all(content).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

impl Rig {
    pub fn open(store: Shared<dyn Store>, options: Options) -> Result<Self> {
        let clock = Shared::new(Clock(VirtualClock::new(START)));
        let engine = block_on(Engine::open(store, clock.clone(), options))?;
        let caller = Caller {
            user: Some("ann".into()),
            ..Caller::default()
        };
        Ok(Self {
            engine,
            caller,
            clock,
        })
    }

    pub fn in_memory(options: Options) -> Self {
        Self::open(Shared::new(MemoryStore::default()), options).unwrap()
    }

    pub fn deploy(&self, files: Vec<Resource>) -> Result<Deployment> {
        let deploy = tabane_formats::deploy(files)?;
        block_on(self.engine.execute(&self.caller, deploy))
    }

    pub fn run<C: Command + DeserializeOwned>(&self, fields: Json) -> Result<Json> {
        block_on(self.engine.execute(&self.caller, parse::<C>(fields))).map(|it| json!(it))
    }

    pub fn get<L: Lookup>(&self, lookup: L) -> Result<L::Output> {
        block_on(self.engine.get(&self.caller, lookup))
    }

    pub fn list<Q: Query + Default>(&self, limit: u32) -> Result<Vec<Json>> {
        let paging = Paging {
            limit: Some(limit),
            ..Paging::default()
        };
        let page = block_on(self.engine.list(&self.caller, Q::default(), paging))?;
        Ok(parse(json!(page.items)))
    }

    pub fn acquire(&self, topic: &Json, limit: usize) -> Result<Vec<Json>> {
        let request = parse(json!({ "topic": topic, "worker": "w", "limit": limit }));
        let jobs = block_on(self.engine.acquire_jobs(&self.caller, None, request))?;
        Ok(parse(json!(jobs)))
    }

    /// Ticks, and moves on to whatever is due next. Returns false if nothing is, within so many days.
    pub fn step(&self, days: i64) -> Result<bool> {
        let until = self.clock.now().plus_millis(days * 86_400_000);
        block_on(self.clock.0.step_towards(&self.engine, until))
    }
}

pub use futures_executor::block_on as wait;
