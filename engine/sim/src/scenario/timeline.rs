//! An instance's history as moments that can be stepped through, forwards and backwards.

use std::collections::VecDeque;
use std::sync::Arc;

use tabane_model::Program;
use tabane_runtime::history::{HistoryEntry, HistoryEvent, InstanceAction, MessageFlag};
use tabane_runtime::instances::ActivityInstance;
use tabane_runtime::tasks::TaskAction;
use tabane_runtime::{ActivityState, Text, Timestamp, Value};

use super::decisions::{Connections, Decision, decisions};
use super::picture::{Picture, has_begun, incident_of, is_handler};

/// How many moments are kept. Earlier ones are folded away.
const MOST_MOMENTS: usize = 5_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    /// The number of the variable's scope.
    pub scope: u64,
    pub name: Text,
    pub before: Value,
    pub after: Value,
}

/// One thing that happened, and the variables that changed with it.
#[derive(Clone, Debug)]
pub struct Moment {
    pub at: Timestamp,
    /// The number of its commit.
    pub commit: u32,
    /// The user whose command led to it.
    pub by: Option<Text>,
    /// The id of the activity, handler, link or edge that it is about.
    pub subject: Text,
    /// What happened, unless it is only a decision or a write.
    pub event: Option<HistoryEvent>,
    pub decision: Option<Decision>,
    pub changes: Vec<Change>,
    /// The number of the run whose writes it takes.
    writer: u64,
    /// The entries from its own to the next moment's.
    entries: Vec<HistoryEntry>,
}

impl Moment {
    /// The run that starts at this moment.
    pub fn beginning(&self) -> Option<&ActivityInstance> {
        match &self.event {
            Some(HistoryEvent::Activity(run))
                if has_begun(run) && run.state != ActivityState::Faulting =>
            {
                Some(run)
            }
            _ => None,
        }
    }
}

pub struct Timeline {
    pub program: Arc<Program>,
    connections: Connections,
    /// Before the first moment that is kept, and after the last.
    earliest: Picture,
    latest: Picture,
    moments: VecDeque<Moment>,
    dropped: usize,
}

impl Timeline {
    pub fn new(program: Arc<Program>) -> Self {
        Self {
            connections: Connections::of(&program),
            program,
            earliest: Picture::default(),
            latest: Picture::default(),
            moments: VecDeque::new(),
            dropped: 0,
        }
    }

    /// The numbers of the moments that are kept. The first of all is 0.
    pub fn span(&self) -> std::ops::Range<usize> {
        self.dropped..self.dropped + self.moments.len()
    }

    pub fn moment(&self, number: usize) -> Option<&Moment> {
        self.moments.get(number.checked_sub(self.dropped)?)
    }

    pub fn latest(&self) -> &Picture {
        &self.latest
    }

    /// Where things stood just after a moment.
    pub fn picture_at(&self, number: usize) -> Picture {
        let mut picture = self.earliest.clone();
        let moments = self
            .moments
            .iter()
            .take((number + 1).saturating_sub(self.dropped));
        for entry in moments.flat_map(|moment| &moment.entries) {
            picture.add(&self.program, entry);
        }
        picture
    }

    /// The first moment from `first` on at which one of these activities starts.
    pub fn next_beginning(&self, first: usize, activities: &[Text]) -> Option<usize> {
        (first.max(self.dropped)..self.span().end).find(|&number| {
            let run = self.moment(number).and_then(Moment::beginning);
            run.is_some_and(|run| activities.contains(&run.activity))
        })
    }

    /// Takes the next entry of the history, and gives the decisions that it reveals.
    pub fn add(&mut self, entry: HistoryEntry) -> Vec<Decision> {
        let decisions = decisions(&self.program, &self.connections, &self.latest, &entry);
        for decision in &decisions {
            let subject = decision.branch.place(&self.program).into();
            self.begin(&entry, subject, 0).decision = Some(decision.clone());
        }
        if let HistoryEvent::Variable { .. } = entry.event {
            self.add_write(&entry);
        } else if let Some(subject) = self.subject(&entry.event, &decisions) {
            let number = match &entry.event {
                HistoryEvent::Activity(run) if run.state.has_ended() => run.number,
                _ => 0,
            };
            // What an activity writes as it ends is one moment with its end.
            let wrote = |last: &Moment| last.event.is_none() && last.writer == number && number > 0;
            if !self.moments.back().is_some_and(wrote) {
                self.begin(&entry, subject, 0);
            }
            if let Some(last) = self.moments.back_mut() {
                (last.event, last.writer) = (Some(entry.event.clone()), 0);
            }
        }
        self.latest.add(&self.program, &entry);
        match self.moments.back_mut() {
            Some(last) => last.entries.push(entry),
            None => self.earliest.add(&self.program, &entry),
        }
        decisions
    }

    fn begin(&mut self, entry: &HistoryEntry, subject: Text, writer: u64) -> &mut Moment {
        if let Some(oldest) = self
            .moments
            .len()
            .checked_sub(MOST_MOMENTS)
            .and_then(|_| self.moments.pop_front())
        {
            self.dropped += 1;
            for entry in &oldest.entries {
                self.earliest.add(&self.program, entry);
            }
        }
        self.moments.push_back_mut(Moment {
            at: entry.at,
            commit: entry.commit,
            by: entry.by.clone(),
            subject,
            event: None,
            decision: None,
            changes: Vec::new(),
            writer,
            entries: Vec::new(),
        })
    }

    fn add_write(&mut self, entry: &HistoryEntry) {
        let HistoryEvent::Variable {
            name,
            value,
            scope,
            scope_number,
            writer,
        } = &entry.event
        else {
            return;
        };
        let before = self
            .latest
            .variable(*scope_number, name)
            .cloned()
            .unwrap_or_default();
        if before == *value {
            return;
        }
        let is_start = self.span() == (0..1);
        let joins_last =
            |last: &Moment| last.commit == entry.commit && (is_start || last.writer == *writer);
        if !self.moments.back().is_some_and(joins_last) {
            let run = self.latest.live.get(writer);
            let subject = run.map_or(scope, |(run, _)| &run.activity).clone();
            self.begin(entry, subject, *writer);
        }
        self.moments.back_mut().into_iter().for_each(|last| {
            last.changes.push(Change {
                scope: *scope_number,
                name: name.clone(),
                before: before.clone(),
                after: value.clone(),
            })
        });
    }

    /// What an event is about, unless other events imply it or it is mere structure.
    fn subject(&self, event: &HistoryEvent, decisions: &[Decision]) -> Option<Text> {
        let subject = match event {
            HistoryEvent::Activity(run) => self.is_news(run, decisions).then_some(&run.activity)?,
            HistoryEvent::Link { link: id, .. } | HistoryEvent::Edge { edge: id } => {
                decisions.is_empty().then_some(id)?
            }
            HistoryEvent::Correlation {
                scope, valid: true, ..
            } => scope,
            HistoryEvent::Fault { activity, .. } => activity,
            HistoryEvent::Job(note) => &note.activity,
            HistoryEvent::Task(note) => match note.action {
                TaskAction::Created | TaskAction::Completed | TaskAction::Canceled => return None,
                _ => &note.activity,
            },
            HistoryEvent::Message(note) => match note.flag {
                MessageFlag::Received => &note.activity,
                _ => return None,
            },
            HistoryEvent::Instance(note) => {
                let detail = note.detail.as_deref();
                return Some(Text::from(match note.action {
                    InstanceAction::Failed => incident_of(detail).0,
                    InstanceAction::Retried
                    | InstanceAction::Skipped
                    | InstanceAction::TakenOut => detail?,
                    _ => "#process",
                }));
            }
            _ => return None,
        };
        Some(subject.clone())
    }

    fn is_news(&self, run: &ActivityInstance, decisions: &[Decision]) -> bool {
        let is_named = || {
            self.program
                .find(&run.activity)
                .is_some_and(|node| self.program[node].name.is_some())
        };
        if run.parent == 0 || run.kind == "sequence" && !is_named() {
            return run.state == ActivityState::Faulting;
        }
        let earlier = self.latest.live.get(&run.number);
        let had_begun = earlier.is_some_and(|(earlier, _)| has_begun(earlier));
        let is_told = |decision: &Decision| *decision.branch.place(&self.program) == *run.activity;
        match run.state {
            _ if decisions.iter().any(is_told) => false,
            ActivityState::Completed => {
                !matches!(run.kind, "switch" | "gateway") && !is_handler(run)
            }
            ActivityState::Omitted => !is_handler(run),
            ActivityState::Canceled => had_begun,
            ActivityState::Faulting => true,
            _ => has_begun(run) && !had_begun,
        }
    }
}
