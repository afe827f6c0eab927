//! The history of all of a tenant's instances, in the order in which it was committed.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};
use tabane_expr::Text;

use crate::caller::{Caller, Role};
use crate::engine::{Engine, bad_cursor};
use crate::error::{Error, ErrorCode, Result};
use crate::history::{HistoryEntry, HistoryRecord};
use crate::ids::Id;
use crate::store::Key;
use crate::store::feed::{FeedItem, FeedPages};
use crate::transaction::Transaction;

const PAGES_AT_ONCE: usize = 128;
const RECORDS_AT_ONCE: usize = 128;
const ENTRIES_AT_ONCE: usize = 2_000;

/// What has happened in the caller's tenant. The feed reaches back seven days, and leaves out what is purged.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct GetFeed {
    /// An earlier `end`, or `now`. By default, the feed starts as far back as it reaches.
    pub after: Option<String>,
    /// Only the instances of this process.
    pub process: Option<Text>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Feed {
    pub events: Vec<FeedEvent>,
    /// Asking again from here gives what has been committed since.
    pub end: String,
    /// There may be more even if there are no events here.
    pub has_more: bool,
}

/// What one commit added to one instance's history, or a part of it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FeedEvent {
    pub instance: Id,
    pub process: Text,
    pub definition: Id,
    pub entries: Vec<HistoryEntry>,
    pub end: String,
}

/// The place of the next entry to read.
#[derive(Clone, Copy, Default)]
struct Cursor {
    page: u64,
    item: usize,
    entry: usize,
}

impl Cursor {
    fn at(page: u64) -> Self {
        Self {
            page,
            ..Self::default()
        }
    }

    fn parse(text: &str) -> Option<Self> {
        let (page, rest) = text.split_once('_')?;
        let (item, entry) = rest.split_once('_')?;
        Some(Self {
            page: page.parse().ok()?,
            item: item.parse().ok()?,
            entry: entry.parse().ok()?,
        })
    }
}

impl Display for Cursor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}_{}_{}", self.page, self.item, self.entry)
    }
}

impl Engine {
    /// Each entry comes once, and those of an instance in their order, whichever engine is asked.
    pub async fn feed(&self, caller: &Caller, request: &GetFeed) -> Result<Feed> {
        caller.require(&[Role::Operator])?;
        let from = match request.after.as_deref() {
            None => Cursor::default(),
            Some("now") => Cursor::at(self.store().feed(u64::MAX, 1).await?.next),
            Some(cursor) => Cursor::parse(cursor).ok_or_else(bad_cursor)?,
        };
        let found = self.store().feed(from.page, PAGES_AT_ONCE).await?;
        let is_lost = match found.pages.first() {
            Some((first, _)) => *first > from.page && from.page > 0,
            None => from.page > found.next,
        };
        if is_lost {
            return Err(Error::new(
                ErrorCode::Outdated,
                "the feed does not reach that place: it is too old, or of another store",
            ));
        }
        self.read(caller, |transaction| {
            transaction.read_feed(request, &found, from)
        })
        .await
    }
}

impl Transaction<'_> {
    fn read_feed(&mut self, request: &GetFeed, found: &FeedPages, from: Cursor) -> Result<Feed> {
        let (mut events, mut records, mut room) = (Vec::new(), 0, ENTRIES_AT_ONCE);
        // A record that did not fit last time may be large, and is read alone.
        let most_records = if from.entry > 0 { 1 } else { RECORDS_AT_ONCE };
        let mut end = from;
        'pages: for (number, page) in &found.pages {
            if end.page != *number {
                end = Cursor::at(*number);
            }
            while let Some(item) = page.items.get(end.item) {
                if records == most_records || room == 0 {
                    break 'pages;
                }
                let event = self.feed_event(request, item, &mut end, room, &mut records)?;
                room -= event.as_ref().map_or(0, |event| event.entries.len());
                events.extend(event);
            }
            end = Cursor::at(number + 1);
        }
        Ok(Feed {
            events,
            end: end.to_string(),
            has_more: end.page < found.next,
        })
    }

    /// Moves the cursor past the item, or past as much of it as there is room for.
    fn feed_event(
        &mut self,
        request: &GetFeed,
        item: &FeedItem,
        cursor: &mut Cursor,
        room: usize,
        records: &mut usize,
    ) -> Result<Option<FeedEvent>> {
        let start = *cursor;
        (cursor.item, cursor.entry) = (start.item + 1, 0);
        let definition = match self.definition(item.definition) {
            Err(_) if self.is_lost() => return Ok(None),
            definition => definition?,
        };
        let process = &definition.program.id;
        if definition.tenant != self.caller.tenant
            || request.process.as_ref().is_some_and(|it| it != process)
        {
            return Ok(None);
        }
        *records += 1;
        let key = Key::History(item.instance, item.commit);
        let Some(record) = self.get::<HistoryRecord>(&key) else {
            return Ok(None);
        };
        let entries = record.shown(&definition.program, item.commit, start.entry);
        let entries: Vec<HistoryEntry> = entries.take(room).collect();
        let entry = start.entry.saturating_add(entries.len());
        if entry < record.len() {
            *cursor = Cursor { entry, ..start };
        }
        Ok((!entries.is_empty()).then(|| FeedEvent {
            instance: item.instance,
            process: process.clone(),
            definition: definition.id,
            entries,
            end: cursor.to_string(),
        }))
    }
}
