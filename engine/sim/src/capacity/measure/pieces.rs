//! The tasks and jobs that were done, and how long the work on each took.
//!
//! History says when work was offered and when it was done, and not when somebody began on it. A claim is the best
//! sign of that. Failing one, a person is taken to go from one task straight to the next that is waiting.

use std::collections::BTreeMap;

use foldhash::HashMap;
use tabane_expr::{Text, Timestamp};
use tabane_model::Program;
use tabane_model::program::NodeId;
use tabane_runtime::WorkId;
use tabane_runtime::history::{HistoryEntry, HistoryEvent, MessageFlag, TaskNote};
use tabane_runtime::tasks::TaskAction;

use super::hours::Hours;
use super::{Basis, FEWEST, span};

/// A task that was completed, or the first attempt at a job.
#[derive(Clone, Default)]
pub struct Piece {
    is_job: bool,
    /// Without this, some of its members are not among the histories.
    created: Option<Timestamp>,
    /// When it was last offered, or was joined by its last member.
    ready: Timestamp,
    claim: Option<(Timestamp, Text)>,
    /// When the same person last completed another.
    previous: Option<Timestamp>,
    pub done: Timestamp,
    /// Only a task has this.
    pub by: Option<Text>,
    size: u32,
    is_done: bool,
}

impl Piece {
    fn note_task(&mut self, entry: &HistoryEntry, note: &TaskNote) {
        match note.action {
            TaskAction::Created => {
                (self.created, self.ready) = (Some(entry.at), self.ready.max(entry.at))
            }
            TaskAction::Offered | TaskAction::Joined | TaskAction::Released => {
                self.ready = self.ready.max(entry.at)
            }
            // Being given a task by somebody else is no sign of beginning on it.
            TaskAction::Claimed if entry.by == note.assignee => {
                let claim = entry.by.clone().map(|user| (entry.at, user));
                self.claim = self.claim.take().max(claim);
            }
            TaskAction::Completed => {
                self.by = note.assignee.clone().or(entry.by.clone());
                self.size += 1;
                self.end(entry.at);
            }
            _ => {}
        }
    }

    fn note_request(&mut self, at: Timestamp) {
        // A retry after an incident asks again under the same id.
        if !self.is_done {
            self.created = Some(self.created.map_or(at, |created| created.min(at)));
            (self.is_job, self.ready, self.size) = (true, self.ready.max(at), self.size + 1);
        }
    }

    fn end(&mut self, at: Timestamp) {
        self.done = if self.is_done { self.done.min(at) } else { at };
        self.is_done = true;
    }

    /// When the work on it began, as far as that can be told.
    fn beginning(&self) -> (Basis, Timestamp) {
        let claim = (self.claim.as_ref()).filter(|(_, user)| Some(user) == self.by.as_ref());
        match (claim, self.previous) {
            _ if self.is_job => (Basis::Answers, self.ready),
            // Whoever claims several does them one after another.
            (Some(&(at, _)), previous) => (Basis::Claims, at.max(previous.unwrap_or(at))),
            (None, Some(previous)) if previous >= self.ready => (Basis::Gaps, previous),
            _ => (Basis::Elapsed, self.ready),
        }
    }
}

/// By activity, in the order in which they were done.
pub fn of(program: &Program, histories: &[Vec<HistoryEntry>]) -> BTreeMap<NodeId, Vec<Piece>> {
    // A batch is in the histories of all its members, under one id.
    let mut all = BTreeMap::<(WorkId, &Text), Piece>::new();
    let mut entries: Vec<&HistoryEntry> = histories.iter().flatten().collect();
    entries.sort_by_key(|entry| entry.at);
    for entry in entries {
        match &entry.event {
            HistoryEvent::Task(note) => {
                (all.entry((note.task, &note.activity)).or_default()).note_task(entry, note)
            }
            HistoryEvent::Job(note) => {
                (all.entry((note.job, &note.activity)).or_default()).end(entry.at)
            }
            HistoryEvent::Message(note) => {
                let piece = all.entry((note.message, &note.activity)).or_default();
                match note.flag {
                    MessageFlag::RequestSent => piece.note_request(entry.at),
                    MessageFlag::AnswerReceived => piece.end(entry.at),
                    _ => {}
                }
            }
            _ => {}
        }
    }
    let done = all.into_iter().filter(|(_, piece)| piece.is_done);
    let mut done: Vec<_> =
        (done.filter_map(|((_, id), it)| Some((program.find(id)?, it)))).collect();
    done.sort_by_key(|(_, piece)| piece.done);

    let (mut pieces, mut latest) = (BTreeMap::<_, Vec<_>>::new(), HashMap::default());
    for (node, mut piece) in done {
        piece.previous = (piece.by.clone()).and_then(|user| latest.insert(user, piece.done));
        // History does not say when a job's batch stopped being held back.
        let hold = program[node].batch().and_then(|batch| batch.hold.as_ref());
        if let Some(((least, longest), created)) = hold.zip(piece.created)
            && piece.is_job
            && piece.size < *least
        {
            piece.ready = piece.ready.max(longest.after(created).unwrap_or(created));
        }
        pieces.entry(node).or_default().push(piece);
    }
    pieces
}

/// The size and the working time of the pieces that show it best, and how they show it.
pub fn times(pieces: &[Piece], hours: Option<&Hours>) -> (Basis, Vec<(f64, f64)>) {
    let whole = || pieces.iter().filter(|piece| piece.created.is_some());
    let having = |basis| whole().filter(move |piece| piece.beginning().0 == basis);
    let [claims, gaps, elapsed] =
        [Basis::Claims, Basis::Gaps, Basis::Elapsed].map(|basis| having(basis).count());
    let basis = match () {
        () if claims + gaps + elapsed == 0 => Basis::Answers,
        () if claims >= FEWEST.min(gaps).max(1) => Basis::Claims,
        () if gaps >= FEWEST.min(elapsed).max(1) => Basis::Gaps,
        () => Basis::Elapsed,
    };
    let timed = having(basis).map(|piece| {
        let (_, begun) = piece.beginning();
        let time = match hours.filter(|_| !piece.is_job) {
            Some(hours) => hours.between(begun, piece.done),
            None => span(begun, piece.done),
        };
        (f64::from(piece.size), time)
    });
    (basis, timed.collect())
}
