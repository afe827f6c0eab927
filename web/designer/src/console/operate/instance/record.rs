//! What an instance has done, read from its history. Each question asks only for what has happened since the last.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};

use tabane_model::Program;
use tabane_runtime::history::{GetHistory, HistoryEvent, MessageNote};
use tabane_runtime::incidents::{Incident, IncidentQuery};
use tabane_runtime::instances::{
    GetActivities, GetInstance, Instance, InstanceQuery, LiveActivity, LiveState,
};
use tabane_runtime::limits::MAX_PAGE_SIZE;
use tabane_runtime::waits::{EventKind, Wait, WaitQuery};
use tabane_runtime::{Id, Page, Paging, Timestamp};
use tabane_sim::scenario::Timeline;

use crate::console::Console;
use crate::console::backend::{Answer, unless_gone};

/// A long history is shown before all of it has been read.
const PAGES_AT_ONCE: usize = 10;
/// Of each of an instance's lists.
pub const MOST_LISTED: usize = 50;

pub struct Record {
    pub timeline: Timeline,
    /// The latest.
    pub messages: VecDeque<(Timestamp, MessageNote)>,
    pub has_earlier_messages: bool,
    end: Option<String>,
}

#[derive(Clone)]
pub struct Reader(Arc<Mutex<Record>>);

#[derive(PartialEq)]
pub struct Present {
    pub instance: Instance,
    pub live: Option<LiveState>,
    pub incidents: Page<Incident>,
    pub awaited_messages: Vec<Wait>,
    pub children: Page<Instance>,
    /// Where the history that has been read ends.
    end: Option<String>,
    pub has_unread_history: bool,
}

impl Present {
    pub fn activities(&self) -> &[LiveActivity] {
        self.live.as_ref().map_or(&[], |live| &live.activities)
    }
}

impl Reader {
    pub fn new(program: Arc<Program>) -> Self {
        Self(Arc::new(Mutex::new(Record {
            timeline: Timeline::new(program),
            messages: VecDeque::new(),
            has_earlier_messages: false,
            end: None,
        })))
    }

    pub fn record(&self) -> MutexGuard<'_, Record> {
        self.0.lock().expect("a panic ends the page")
    }

    /// Says whether there is more.
    async fn catch_up(&self, console: Console, instance: Id) -> Answer<bool> {
        for _ in 0..PAGES_AT_ONCE {
            let after = self.record().end.clone();
            let page = GetHistory {
                instance,
                after: after.clone(),
                limit: Some(MAX_PAGE_SIZE),
            };
            let page = console.get(page).await?;
            let mut record = self.record();
            // Another question may have overtaken this one.
            if record.end != after {
                continue;
            }
            record.end = Some(page.end);
            for entry in page.entries {
                if let HistoryEvent::Message(note) = &entry.event {
                    record.messages.push_back((entry.at, note.clone()));
                }
                if record.messages.len() > MOST_LISTED {
                    record.messages.pop_front();
                    record.has_earlier_messages = true;
                }
                record.timeline.add(entry);
            }
            if !page.has_more {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub async fn read(self, console: Console, id: Id) -> Answer<Present> {
        let few = || Paging {
            limit: Some(MOST_LISTED as u32),
            ..Paging::default()
        };
        let instance = console.get(GetInstance { instance: id }).await?;
        let has_unread_history = self.catch_up(console, id).await?;
        let (mut live, mut awaited_messages) = (None, Vec::new());
        if instance.ended_at.is_none() {
            live = unless_gone(console.get(GetActivities { instance: id }).await)?;
            let query = WaitQuery {
                instance: Some(id),
                kind: Some(EventKind::Message),
                ..WaitQuery::default()
            };
            awaited_messages = console.list(&query, few()).await?.items;
        }
        let incidents = IncidentQuery {
            instance: Some(id),
            ..IncidentQuery::default()
        };
        let children = InstanceQuery {
            parent: Some(id),
            ..InstanceQuery::default()
        };
        let (incidents, children) = (
            console.list(&incidents, few()).await?,
            console.list(&children, few()).await?,
        );
        Ok(Present {
            instance,
            live,
            incidents,
            awaited_messages,
            children,
            end: self.record().end.clone(),
            has_unread_history,
        })
    }
}
