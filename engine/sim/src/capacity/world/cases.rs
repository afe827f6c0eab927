//! A case from its arrival to its end, as steps of the kernel.

use std::collections::VecDeque;
use std::mem::take;

use fastrand::Rng;
use foldhash::HashMap;
use tabane_expr::{Fact, Map, TimeZones, Value};
use tabane_kernel::{
    Context, Effect, FunctionOutcome, Handle, Host, Input, InstanceState, Part, PartId, State, step,
};
use tabane_model::program::{Declared, NodeId};

use super::{CaseId, Outcome, PieceId, World};
use crate::capacity::load::problem;
use crate::capacity::tally::{Act, Happening, Obstacle, Story};

/// A case that has been answered this often, or has run this many actions without waiting, is in an endless loop.
pub const MOST_STEPS: u32 = 10_000;
const MOST_ACTIONS: u32 = 5_000_000;

#[derive(Default)]
pub struct Case {
    state: State,
    parts: HashMap<PartId, Part>,
    pub number: u32,
    seed: u64,
    random: u64,
    arrived: f64,
    /// The warm-up's cases are in none.
    pub group: Option<usize>,
    /// In the order of their numbers.
    pub waits: VecDeque<Waiting>,
    /// The merged cases that it carries.
    pub cargo: Vec<CaseId>,
    /// Where and when it merged.
    pub merged: Option<(Handle, NodeId, f64)>,
    /// The message that starts it, until a listener takes that.
    pub first_message: Option<Map>,
    /// For how long somebody has worked on it, counting up to `attended_until`.
    working: f64,
    attended_until: f64,
    pub is_late: bool,
    steps: u32,
    happenings: Vec<Happening>,
}

pub struct Waiting {
    pub handle: Handle,
    pub node: NodeId,
    pub since: f64,
    pub on: Awaited,
    /// What the message or signal that is on its way will say.
    pub message: Option<Value>,
}

#[derive(Clone, PartialEq)]
pub enum Awaited {
    /// The event with this ticket.
    Event(u64),
    Piece(PieceId),
    Nothing(Obstacle),
}

impl Case {
    fn position(&self, number: u64) -> Result<usize, usize> {
        self.waits
            .binary_search_by_key(&number, |waiting| waiting.handle.number())
    }

    pub fn waiting(&self, number: u64) -> Option<&Waiting> {
        self.waits.get(self.position(number).ok()?)
    }

    pub fn take_wait(&mut self, number: u64) -> Option<Waiting> {
        self.waits.remove(self.position(number).ok()?)
    }

    pub fn add_wait(&mut self, waiting: Waiting) {
        let (Ok(position) | Err(position)) = self.position(waiting.handle.number());
        self.waits.insert(position, waiting);
    }

    /// Itself, and the merged cases that it carries.
    pub fn weight(&self) -> u32 {
        1 + self.cargo.len() as u32
    }

    /// Draws from the case's own stream, which no other case disturbs.
    pub fn draw<T>(&mut self, draw: impl FnOnce(&mut Rng) -> T) -> T {
        let mut random = Rng::with_seed(self.random);
        let drawn = draw(&mut random);
        self.random = random.get_seed();
        drawn
    }

    /// Counts work on it from now `until` then. Work side by side counts once.
    pub fn attend(&mut self, now: f64, until: f64, effort: f64) {
        if now >= self.attended_until {
            self.working += effort;
        } else if until > self.attended_until && until.is_finite() {
            self.working += effort * (until - self.attended_until) / (until - now);
        }
        self.attended_until = self.attended_until.max(until);
    }

    pub fn note(&mut self, at: f64, node: NodeId, act: Act) {
        self.happenings.push(Happening { at, node, act });
    }
}

/// Every function is a job, so that it can take time, and cases never contend for a correlation key.
struct Surroundings<'a> {
    number: u32,
    parts: &'a mut HashMap<PartId, Part>,
    zones: &'a dyn TimeZones,
}

impl Host for Surroundings<'_> {
    fn load(&mut self, id: PartId) -> Option<Part> {
        self.parts.get(&id).cloned()
    }

    fn store(&mut self, id: PartId, part: Option<Part>) {
        match part {
            Some(part) => self.parts.insert(id, part),
            None => self.parts.remove(&id),
        };
    }

    fn is_key_taken(&mut self, _: Declared, _: &str) -> bool {
        false
    }

    fn has_function(&self, _: &str) -> bool {
        false
    }

    fn call(&mut self, name: &str, _: Value) -> FunctionOutcome {
        FunctionOutcome::Failed(format!("a simulation has no function {name}"))
    }

    fn fact(&mut self, fact: Fact, _: u64) -> Value {
        match fact {
            Fact::Instance | Fact::RootInstance | Fact::BusinessKey => {
                (self.number + 1).to_string().into()
            }
            _ => Value::Null,
        }
    }

    fn zones(&self) -> &dyn TimeZones {
        self.zones
    }
}

impl World<'_> {
    pub(super) fn start_case(&mut self) -> Outcome {
        let (id, group) = (self.cases.occupy(), self.group());
        let case = &mut self.cases[id];
        let seed = self.random.u64(..);
        case.happenings.clear();
        *case = Case {
            number: self.arrived,
            seed,
            random: seed,
            arrived: self.now,
            group,
            waits: take(&mut case.waits),
            happenings: take(&mut case.happenings),
            ..Case::default()
        };
        let mut variables = case.draw(|random| self.load.case_data(self.arrived, random));
        if self.load.starts_by_message {
            case.state.expect_first_message();
            case.first_message = Some(take(&mut variables));
        }
        self.arrived += 1;
        self.backlog.change(self.now, 1);
        self.advance(id, Input::Start { variables })
    }

    /// Gives the kernel an input, and leaves its effects in the journal.
    pub(super) fn feed(
        &mut self,
        id: CaseId,
        input: Input,
        mut budget: u32,
    ) -> Result<(), tabane_kernel::Error> {
        let now = self.timestamp();
        let case = &mut self.cases[id];
        let host = &mut Surroundings {
            number: case.number,
            parts: &mut case.parts,
            zones: self.zones,
        };
        let context = Context {
            now,
            budget: &mut budget,
            host,
            journal: &mut self.journal,
        };
        step(self.program, &mut case.state, input, context)
    }

    /// Runs a case until it waits or ends.
    pub(super) fn advance(&mut self, id: CaseId, input: Input) -> Outcome {
        let is_start = matches!(input, Input::Start { .. });
        if let Err(error) = self.feed(id, input, MOST_ACTIONS) {
            let (pointer, doing) = if is_start {
                ("/data", "start")
            } else {
                ("", "go on")
            };
            return Err(problem(
                pointer,
                "invalid-case",
                format!("a case cannot {doing}: {error}"),
                "",
            )
            .into());
        }
        let mut effects = take(&mut self.journal.effects);
        for effect in effects.drain(..) {
            match effect {
                Effect::Open { handle, node, wait } => self.open_wait(id, handle, node, wait)?,
                Effect::Close { number } => self.close_wait(id, number),
                Effect::Send { .. } | Effect::Signal { .. } => self.tally.has_sent = true,
                _ => {}
            }
        }
        self.journal.effects = effects;
        let case = &mut self.cases[id];
        case.steps += 1;
        if case.state.status().has_ended() {
            self.depart(id);
        } else if case.steps > MOST_STEPS || case.state.is_runnable() {
            let node = case
                .waits
                .back()
                .map_or(NodeId::ROOT, |waiting| waiting.node);
            self.abandon(id, node, Obstacle::Endless);
        } else {
            self.abandon_if_stuck(id);
        }
        Ok(())
    }

    pub(super) fn abandon_if_stuck(&mut self, id: CaseId) {
        let mut found = (NodeId::ROOT, &Obstacle::Silence);
        for waiting in &self.cases[id].waits {
            match &waiting.on {
                // An incident says more than a listener beside it.
                Awaited::Nothing(obstacle) if *found.1 == Obstacle::Silence => {
                    found = (waiting.node, obstacle)
                }
                Awaited::Nothing(_) => {}
                _ => return,
            }
        }
        self.abandon(id, found.0, found.1.clone());
    }

    /// Counts a case, and those that it carries, as never finishing. They stay in the backlog.
    pub(super) fn abandon(&mut self, id: CaseId, node: NodeId, obstacle: Obstacle) {
        let cargo = take(&mut self.cases[id].cargo);
        while let Some(number) = self.cases[id]
            .waits
            .back()
            .map(|waiting| waiting.handle.number())
        {
            self.close_wait(id, number);
        }
        for id in cargo.into_iter().chain([id]) {
            if let Some(group) = self.cases[id].group {
                let is_late = self.cases[id].is_late || self.load.deadline.is_some();
                self.tally
                    .late
                    .add(group, f64::from(u8::from(is_late)), 1.0);
                self.tally.count_unfinished(node, &obstacle);
            }
            self.departed += 1;
            self.cases.vacate(id);
        }
    }

    /// Merged cases are finished when their carrier is, and not before.
    fn depart(&mut self, carrier: CaseId) {
        let case = &mut self.cases[carrier];
        let (status, cargo) = (case.state.status(), take(&mut case.cargo));
        for id in std::iter::once(carrier).chain(cargo) {
            self.backlog.change(self.now, -1);
            self.departed += 1;
            self.cases.vacate(id);
            let (case, tally) = (&mut self.cases[id], &mut *self.tally);
            case.waits.clear();
            let Some(group) = case.group else { continue };
            *match status {
                InstanceState::Completed => &mut tally.completed,
                InstanceState::Faulted => &mut tally.faulted,
                _ => &mut tally.terminated,
            } += 1;
            let duration = self.now - case.arrived;
            let is_late = case.is_late
                || self
                    .load
                    .deadline
                    .is_some_and(|deadline| duration > deadline);
            tally.duration.add(group, duration);
            tally.working.add(group, case.working.min(duration), 1.0);
            tally
                .waiting
                .add(group, (duration - case.working).max(0.0), 1.0);
            tally.late.add(group, f64::from(u8::from(is_late)), 1.0);
            // A case that has been carried has no story of its own to replay.
            if case.merged.is_none() && tally.is_among_slowest(duration) {
                tally.keep_slow(Story {
                    replication: self.extent.replication + 1,
                    number: case.number - self.extent.warm_up + 1,
                    arrived: case.arrived,
                    ended: self.now,
                    duration,
                    data: self
                        .load
                        .case_data(case.number, &mut Rng::with_seed(case.seed)),
                    happenings: take(&mut case.happenings),
                });
            }
        }
    }
}
