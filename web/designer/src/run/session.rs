//! The engine as this page hosts it: its store, its virtual clock, what has been done to it, and what has
//! been read so far.

use std::any::Any;
use std::cell::RefCell;
use std::sync::Arc;

use tabane_model::Program;
use tabane_runtime::messages::{Message, MessageState};
use tabane_runtime::repository::GetSource;
use tabane_runtime::store::key_value::{Backend, Batch, Expectation, KeyValueStore, MemoryStore};
use tabane_runtime::{
    Error, ErrorCode, Id, Page, Paging, Query, Result, Shared, Store, Timestamp, WorkId,
};
use tabane_sim::scenario::{Input, Mocks, Player, Stage, Step};
use tabane_zones::IntlZones;

use super::debugger::Followed;
use crate::document::Document;
use crate::storage;

const RUNS: &str = "tabane-runs";
/// The time, and the inputs under their numbers.
const JOURNAL: &str = "tabane-inputs";
const INPUTS_AT_ONCE: usize = 1_000;

/// What a step is done to.
#[derive(Clone, Copy)]
pub struct Aim {
    pub instance: Id,
    pub work: WorkId,
    /// The membership of its batch that the user saw.
    pub revision: Option<u32>,
}

impl Aim {
    pub fn at(instance: Id, work: WorkId) -> Self {
        Self {
            instance,
            work,
            revision: None,
        }
    }
}

#[derive(Clone)]
pub struct Version {
    id: Id,
    pub source: Arc<[u8]>,
    pub drawing: Arc<Document>,
    pub program: Arc<Program>,
}

/// What need not be read again.
#[derive(Default)]
pub struct Cache {
    pub followed: Option<Followed>,
    version: Option<Version>,
    /// How many instances come before those that are listed, and the cursor after them.
    pub unlisted: (usize, Option<String>),
    /// The engine does not keep a reply that came at once.
    pub replies: Vec<Message>,
    inputs: Vec<Input>,
    next_input: u64,
    /// What the inputs come to.
    mocks: Mocks,
}

impl Cache {
    fn add(&mut self, input: Input) {
        self.mocks.extend(input.step.mocks.clone());
        self.inputs.push(input);
    }
}

pub struct Session {
    stage: Stage,
    pub cache: RefCell<Cache>,
    /// Where tabs agree on the time and on what was done. Runs in memory have none.
    journal: Option<Box<dyn Backend>>,
    _listeners: Vec<Box<dyn Any>>,
}

impl std::ops::Deref for Session {
    type Target = Stage;

    fn deref(&self) -> &Stage {
        &self.stage
    }
}

/// These sort before the key of the time.
fn input_key(number: u64) -> Vec<u8> {
    [b"input", &number.to_be_bytes()[..]].concat()
}

impl Session {
    /// `on_change` hears of what other tabs do.
    pub async fn stored(on_change: impl Fn() + Copy + 'static) -> Result<Self> {
        let (runs, runs_listener) = storage::open(RUNS, Box::new(on_change)).await?;
        let (journal, journal_listener) = storage::open(JOURNAL, Box::new(on_change)).await?;
        let store = Shared::new(KeyValueStore::open(runs).await?);
        Self::open(store, Some(journal), vec![runs_listener, journal_listener]).await
    }

    pub async fn in_memory() -> Result<Self> {
        Self::open(Shared::new(MemoryStore::default()), None, Vec::new()).await
    }

    /// Goes on from where a replay has got to.
    pub fn after(player: Player) -> Self {
        let mut cache = Cache {
            replies: player.messages().into(),
            ..Cache::default()
        };
        player.inputs.into_iter().for_each(|input| cache.add(input));
        Self {
            stage: player.stage,
            cache: cache.into(),
            journal: None,
            _listeners: Vec::new(),
        }
    }

    async fn open(
        store: Shared<dyn Store>,
        journal: Option<Box<dyn Backend>>,
        listeners: Vec<Box<dyn Any>>,
    ) -> Result<Self> {
        let session = Self {
            stage: Stage::open(store, Timestamp::default(), &IntlZones, storage::random()).await?,
            cache: RefCell::default(),
            journal,
            _listeners: listeners,
        };
        session.move_clock(Timestamp::MIN).await?;
        if session.now().millis() == 0 {
            let minutes = (js_sys::Date::now() / 60_000.0) as i64;
            session
                .move_clock(Timestamp::from_millis(minutes * 60_000))
                .await?;
        }
        Ok(session)
    }

    /// Moves on to a time, or to the later one that another tab has reached. The time is stored first, so
    /// that nothing can happen at a time that a reload would take back.
    pub async fn move_clock(&self, time: Timestamp) -> Result {
        while let Some(database) = self.journal.as_deref() {
            let seen = storage::read(database).await?;
            if let Some(millis) = seen.as_deref().and_then(<[u8]>::first_chunk) {
                self.jump_to(Timestamp::from_millis(i64::from_be_bytes(*millis)));
            }
            if time <= self.now()
                || storage::replace(
                    database,
                    seen.as_deref(),
                    time.millis().to_be_bytes().into(),
                )
                .await?
            {
                break;
            }
        }
        self.jump_to(time);
        Ok(())
    }

    /// Gives what is about to start a millisecond of its own, which keeps instances in the order of their starts.
    pub async fn next_moment(&self) -> Result {
        self.move_clock(Timestamp::MIN).await?;
        self.move_clock(self.now().plus_millis(1)).await
    }

    /// Performs a step and notes it. Gives the instance that it started.
    pub async fn perform(&self, step: &Step, aim: Option<Aim>) -> Result<Option<Id>> {
        let mut work = None;
        if let Some(aim) = aim {
            let open = self
                .work_for(step, Some(self.origin(aim.instance).await?))
                .await?;
            let found = open.into_iter().find(|open| open.id == aim.work);
            let found = found.ok_or_else(|| Error::new(ErrorCode::NotFound, "it is done"))?;
            let found = work.insert(found);
            found.revision = aim.revision.or(found.revision);
        }
        let mut input = self.describe(step, work.as_ref()).await?;
        let performed = self.stage.perform(step, work.as_ref()).await?;
        input.note(&performed);
        let reply = performed
            .sent
            .filter(|sent| sent.state == MessageState::Answered);
        self.cache.borrow_mut().replies.extend(reply);
        let noted = self.note(input).await;
        // The engine has stored its step. A scenario that lacks it says so when it is made.
        noted.or_else(|error| step.action().map(drop).ok_or(error))?;
        Ok(performed.started)
    }

    async fn note(&self, input: Input) -> Result {
        let Some(journal) = self.journal.as_deref() else {
            self.cache.borrow_mut().add(input);
            return Ok(());
        };
        let value = serde_json::to_vec(&input).map_err(Error::storage)?;
        loop {
            self.read_inputs().await?;
            let key = input_key(self.cache.borrow().next_input);
            let batch = Batch {
                expectations: vec![Expectation {
                    key: key.clone(),
                    prefix: None,
                }],
                writes: vec![(key, Some(value.clone()))],
            };
            if journal.write(batch).await?.is_empty() {
                return Ok(());
            }
        }
    }

    async fn read_inputs(&self) -> Result {
        while let Some(journal) = self.journal.as_deref() {
            let unread = input_key(self.cache.borrow().next_input)..input_key(u64::MAX);
            let found = journal.scan(unread, false, INPUTS_AT_ONCE).await?;
            let mut cache = self.cache.borrow_mut();
            for (key, value) in &found {
                let number = key
                    .last_chunk()
                    .map_or(0, |bytes| u64::from_be_bytes(*bytes));
                // Another read may have overtaken this one.
                if number >= cache.next_input {
                    cache.next_input = number + 1;
                    let text = String::from_utf8_lossy(value);
                    cache.add(serde_json::from_str(&text).map_err(Error::storage)?);
                }
            }
            if found.len() < INPUTS_AT_ONCE {
                break;
            }
        }
        Ok(())
    }

    pub async fn inputs(&self) -> Result<Vec<Input>> {
        self.read_inputs().await?;
        Ok(self.cache.borrow().inputs.clone())
    }

    pub async fn mocks(&self) -> Result<Mocks> {
        self.read_inputs().await?;
        Ok(self.cache.borrow().mocks.clone())
    }

    /// Keeps only the mocks that they have come to.
    pub async fn forget_inputs(&self) -> Result {
        let mocks = Input::of_mocks(self.now(), self.mocks().await?);
        let count = std::mem::take(&mut self.cache.borrow_mut().inputs).len() as u64;
        let end = self.cache.borrow().next_input;
        self.note(mocks).await?;
        if let Some(journal) = self.journal.as_deref() {
            let writes = (end - count..end)
                .map(|number| (input_key(number), None))
                .collect();
            journal
                .write(Batch {
                    writes,
                    ..Batch::default()
                })
                .await?;
        }
        Ok(())
    }

    pub async fn version(&self, id: Id) -> Result<Version> {
        if let Some(known) = self
            .cache
            .borrow()
            .version
            .clone()
            .filter(|known| known.id == id)
        {
            return Ok(known);
        }
        let source = self.get(GetSource { definition: id }).await?;
        let drawing =
            Document::from_draft(&String::from_utf8_lossy(&source)).map_err(Error::storage)?;
        let program = tabane_model::load(&source).program;
        let program = program.ok_or_else(|| Error::storage("a stored definition has errors"))?;
        let version = Version {
            id,
            source,
            drawing: drawing.into(),
            program: program.into(),
        };
        Ok(self.cache.borrow_mut().version.insert(version).clone())
    }

    pub async fn list<Q: Query>(
        &self,
        query: Q,
        limit: u32,
        after: Option<String>,
    ) -> Result<Page<Q::Item>> {
        let paging = Paging {
            limit: Some(limit),
            after,
            ..Paging::default()
        };
        self.engine.list(&self.caller, query, paging).await
    }
}
