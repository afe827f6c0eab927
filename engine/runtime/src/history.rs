//! What instances did, with who and when. Each commit appends one record to an instance's history.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tabane_expr::{Text, Timestamp, Value};
use tabane_kernel::{Event, Fault};
use tabane_model::Program;

use crate::engine::{Lookup, bad_cursor, page_size};
use crate::error::Result;
use crate::ids::{Id, WorkId};
use crate::instances::{ActivityInstance, InstanceRecord};
use crate::store::{Key, Record};
use crate::tasks::TaskAction;
use crate::transaction::Transaction;

/// How many records one round trip reads ahead.
const READ_AHEAD: u32 = 64;
/// The first trip reads fewer, since one record of a long loop may fill the page.
const FIRST_READ_AHEAD: u32 = 2;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HistoryRecord {
    pub at: Timestamp,
    pub by: Option<Text>,
    /// The definition that its node numbers refer to.
    pub definition: Id,
    pub entries: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Entry {
    Step(Vec<Event>),
    Instance(InstanceNote),
    Task(TaskNote),
    Job(JobNote),
    Message(MessageNote),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct InstanceNote {
    pub action: InstanceAction,
    /// A reason, an activity, a version or another instance, according to the action.
    pub detail: Option<Text>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum InstanceAction {
    Started,
    Ended,
    Suspended,
    Resumed,
    /// An incident arose.
    Failed,
    Retried,
    Skipped,
    Moved,
    Migrated,
    /// It joined a batch whose first instance carries its data on.
    Merged,
    /// It left a batch, to be handled alone.
    TakenOut,
    /// A successor goes on in its place.
    Succeeded,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct TaskNote {
    pub task: WorkId,
    pub activity: Text,
    pub action: TaskAction,
    /// Who holds the task afterwards.
    pub assignee: Option<Text>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct JobNote {
    pub job: WorkId,
    pub activity: Text,
    pub worker: Option<Text>,
    /// Why an attempt failed.
    pub error: Text,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct MessageNote {
    /// The id of the message or job. A request and its answer share it.
    pub message: WorkId,
    /// The message's name, or the job's topic.
    pub name: Text,
    pub flag: MessageFlag,
    pub activity: Text,
    pub number: u64,
}

/// Which way a message went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum MessageFlag {
    /// Sent by a `reply`.
    #[serde(rename = "S")]
    ReplySent,
    /// Taken by a `receive` or a message handler.
    #[serde(rename = "R")]
    Received,
    /// Sent by an `invoke` or a `send`.
    #[serde(rename = "O")]
    RequestSent,
    /// The answer to an `invoke`.
    #[serde(rename = "I")]
    AnswerReceived,
}

impl Entry {
    fn len(&self) -> usize {
        if let Self::Step(events) = self {
            events.len()
        } else {
            1
        }
    }
}

impl HistoryRecord {
    pub(crate) fn len(&self) -> usize {
        self.entries.iter().map(Entry::len).sum()
    }

    /// Drops all that is not about an activity with `keepHistory`.
    fn narrow(&mut self, program: &Program) {
        let is_kept = |node| program.kept_in_history.binary_search(&node).is_ok();
        self.entries.retain_mut(|entry| match entry {
            Entry::Step(events) => {
                events.retain(|event| matches!(event, Event::Activity(it) if is_kept(it.node)));
                !events.is_empty()
            }
            Entry::Task(note) => program.find(&note.activity).is_some_and(is_kept),
            _ => false,
        });
    }

    /// Its entries as callers see them, but for the first few.
    pub(crate) fn shown(
        &self,
        program: &Program,
        commit: u32,
        skipped: usize,
    ) -> impl Iterator<Item = HistoryEntry> {
        let places = self
            .entries
            .iter()
            .flat_map(|entry| (0..entry.len()).map(move |position| (entry, position)));
        places
            .skip(skipped)
            .map(move |(entry, position)| HistoryEntry {
                commit,
                at: self.at,
                by: self.by.clone(),
                event: HistoryEvent::of(program, entry, position),
            })
    }
}

impl Transaction<'_> {
    /// Adds to an instance's history, if its definition keeps one.
    pub(crate) fn note(&mut self, id: Id, entry: impl FnOnce() -> Entry) {
        if let Some(history) = self.history_of(id) {
            history.entries.push(entry());
        }
    }

    pub(crate) fn note_instance(&mut self, id: Id, action: InstanceAction, detail: Option<Text>) {
        self.note(id, || Entry::Instance(InstanceNote { action, detail }));
    }

    fn history_of(&mut self, id: Id) -> Option<&mut HistoryRecord> {
        if self.unrecorded == Some(id) {
            return None;
        }
        let definition = self.get::<InstanceRecord>(&Key::Instance(id))?.definition;
        if self
            .histories
            .get(&id)
            .is_none_or(|(_, history)| history.definition != definition)
        {
            if !self.definition(definition).ok()?.has_entries() {
                self.unrecorded = Some(id);
                return None;
            }
            let length = &mut self.edit_instance(id).ok()?.history_len;
            let sequence = std::mem::replace(length, *length + 1);
            let history = HistoryRecord {
                at: self.now,
                by: self.caller.user.clone(),
                definition,
                entries: Vec::new(),
            };
            if let Some(before_migration) = self.histories.insert(id, (sequence, history)) {
                self.write_history(id, before_migration);
            }
        }
        self.histories.get_mut(&id).map(|(_, history)| history)
    }

    fn write_history(&mut self, id: Id, (sequence, mut history): (u32, HistoryRecord)) {
        if let Ok(definition) = self.definition(history.definition)
            && !definition.history().keeps_activities()
        {
            history.narrow(&definition.program);
        }
        self.overwrite(
            Key::History(id, sequence),
            Some(Record::History(Arc::new(history))),
        );
    }

    pub(crate) fn write_histories(&mut self) {
        if self.histories.is_empty() {
            return;
        }
        for (id, history) in std::mem::take(&mut self.histories) {
            self.write_history(id, history);
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct HistoryEntry {
    /// The number of the commit, which all that happened together shares.
    pub commit: u32,
    pub at: Timestamp,
    /// The user whose command led to it.
    pub by: Option<Text>,
    #[serde(flatten)]
    pub event: HistoryEvent,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(
    tag = "type",
    rename_all = "camelCase",
    rename_all_fields = "camelCase"
)]
pub enum HistoryEvent {
    Instance(InstanceNote),
    /// An activity entered a state.
    Activity(ActivityInstance),
    Link {
        link: Text,
        repeat: u64,
        value: bool,
    },
    Edge {
        edge: Text,
    },
    Variable {
        name: Text,
        value: Value,
        scope: Text,
        scope_number: u64,
        /// The number of the activity that wrote it.
        writer: u64,
    },
    Correlation {
        set: Text,
        key: Text,
        valid: bool,
        scope: Text,
        scope_number: u64,
    },
    Fault {
        activity: Text,
        number: u64,
        fault: Fault,
    },
    Task(TaskNote),
    /// An attempt at a job failed.
    Job(JobNote),
    Message(MessageNote),
}

impl HistoryEvent {
    fn of(program: &Program, entry: &Entry, position: usize) -> Self {
        let event = match entry {
            Entry::Step(events) => events[position].clone(),
            Entry::Instance(note) => return Self::Instance(note.clone()),
            Entry::Task(note) => return Self::Task(note.clone()),
            Entry::Job(note) => return Self::Job(note.clone()),
            Entry::Message(note) => return Self::Message(note.clone()),
        };
        match event {
            Event::Activity(record) => Self::Activity(ActivityInstance::new(program, &record)),
            Event::Link {
                link,
                repeat,
                value,
            } => Self::Link {
                link: program[link].id.clone(),
                repeat,
                value,
            },
            Event::Edge(edge) => Self::Edge {
                edge: program[edge].id.clone(),
            },
            Event::Variable {
                scope,
                scope_number,
                name,
                value,
                writer,
            } => Self::Variable {
                name,
                value,
                scope: program[scope].id.clone(),
                scope_number,
                writer,
            },
            Event::Correlation {
                scope,
                scope_number,
                set,
                key,
                valid,
            } => Self::Correlation {
                set,
                key,
                valid,
                scope: program[scope].id.clone(),
                scope_number,
            },
            Event::Fault {
                node,
                number,
                fault,
            } => Self::Fault {
                activity: program[node].id.clone(),
                number,
                fault: *fault,
            },
        }
    }
}

/// An instance's history, oldest first.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct GetHistory {
    pub instance: Id,
    /// The `end` of the page before.
    #[serde(default)]
    pub after: Option<String>,
    /// By default 100, and at most 1,000.
    #[serde(default)]
    pub limit: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct History {
    pub entries: Vec<HistoryEntry>,
    /// Where this page ends. Asking again from here gives what has happened since.
    pub end: String,
    pub has_more: bool,
}

impl Lookup for GetHistory {
    type Output = History;

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<History> {
        let limit = page_size(self.limit)?;
        let parse = |cursor: &str| {
            cursor
                .split_once('_')
                .and_then(|(commit, skip)| commit.parse().ok().zip(skip.parse().ok()))
        };
        let (first, mut skip): (u32, usize) = self
            .after
            .as_deref()
            .map_or(Some((0, 0)), parse)
            .ok_or_else(bad_cursor)?;
        let length = transaction.visible_instance(self.instance)?.history_len;
        let mut entries = Vec::new();
        for commit in first..length {
            let read = commit - first;
            if transaction.is_lost() && (read == FIRST_READ_AHEAD || read % READ_AHEAD == 0) {
                break;
            }
            let skipped = std::mem::take(&mut skip);
            // A memory store drops the oldest records of a long history.
            let Some(record) =
                transaction.get::<HistoryRecord>(&Key::History(self.instance, commit))
            else {
                continue;
            };
            let program = &transaction.definition(record.definition)?.program;
            for (index, entry) in record.shown(program, commit, skipped).enumerate() {
                if entries.len() == limit {
                    return Ok(History {
                        entries,
                        end: format!("{commit}_{}", skipped + index),
                        has_more: true,
                    });
                }
                entries.push(entry);
            }
        }
        Ok(History {
            entries,
            end: format!("{}_0", length.max(first)),
            has_more: false,
        })
    }
}
