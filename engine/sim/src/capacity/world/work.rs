//! Tasks and jobs, and the pools that do them: the most urgent first, and then in the order of their coming.
//!
//! ```text
//! Held ─full enough, or its time is up─▶ Offered ─someone is free─▶ InHand ─done─▶ Ending
//!   ▲─────────────────────an attempt failed, and the job pauses───────┘
//! ```

use std::mem::take;

use tabane_expr::{Text, Timestamp, Value};
use tabane_kernel::{Fault, Input, Wait};
use tabane_model::program::NodeId;
use tabane_runtime::batches::BatchState;
use tabane_runtime::jobs::{policy_of, retry_pause};
use tabane_runtime::tasks::{DEFAULT_PRIORITY, audience};

use super::cases::{Awaited, Waiting};
use super::queue::Queue;
use super::{CaseId, Event, Later, Outcome, PieceId, World};
use crate::capacity::load;
use crate::capacity::statistics::Gauge;
use crate::capacity::tally::{Act, Obstacle};

pub struct Pool {
    pub size: u32,
    pub calendar: Option<usize>,
    queue: Queue<PieceId>,
    /// Over working time.
    pub busy: Gauge,
    pub waiting: Gauge,
    pub worked_before_slice: f64,
    is_off: bool,
}

impl Pool {
    pub fn new(pool: &load::Pool) -> Self {
        Self {
            size: pool.size,
            calendar: pool.calendar,
            queue: Queue::new(),
            busy: Gauge::default(),
            waiting: Gauge::default(),
            worked_before_slice: 0.0,
            is_off: false,
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Stage {
    Held,
    Offered,
    InHand {
        pool: Option<usize>,
        /// The working time at which it was begun.
        begun: f64,
        times_out: bool,
    },
    #[default]
    Ending,
}

#[derive(Clone, Copy)]
pub struct Member {
    pub case: CaseId,
    pub number: u64,
    pub weight: u32,
}

/// A task or a job.
#[derive(Default)]
pub struct Piece {
    node: u32,
    pub members: Vec<Member>,
    /// The sum of its members' weights.
    pub size: u32,
    pub batch: Option<BatchState>,
    pub stage: Stage,
    pub ticket: u64,
    /// The ticket that it was created with.
    pub age: u64,
    /// Any of these may do it.
    pools: Vec<usize>,
    priority: i64,
    due: Option<Timestamp>,
    failures: u32,
    /// That of the case that opened it.
    group: Option<usize>,
}

impl Piece {
    pub fn node(&self) -> NodeId {
        NodeId(self.node)
    }
}

impl World<'_> {
    pub(super) fn open_work(
        &mut self,
        case: CaseId,
        number: u64,
        node: NodeId,
        wait: Wait,
    ) -> Outcome<PieceId> {
        let settings = self.program[node].batch().filter(|_| self.load.batching);
        let (batching, priority, due) = match &wait {
            Wait::Task(task) => (
                settings
                    .zip(task.batch_key.clone())
                    .map(|batch| (batch, audience(task))),
                task.priority,
                task.due,
            ),
            Wait::Job {
                topic, batch_key, ..
            } => (
                settings
                    .zip(batch_key.clone())
                    .map(|batch| (batch, topic.clone())),
                None,
                None,
            ),
            _ => (None, None, None),
        };
        let priority = priority.unwrap_or(DEFAULT_PRIORITY);
        let member = Member {
            case,
            number,
            weight: self.cases[case].weight(),
        };
        let mut batch = None;
        if let Some(((settings, key), audience)) = batching {
            let family = (node, key, audience);
            if let Some(id) = self.join(&family, member) {
                self.raise_urgency(id, priority, due);
                return Ok(id);
            }
            batch = Some(self.open_batch(settings, family, member)?);
        }

        let (id, group, age) = (self.pieces.occupy(), self.cases[case].group, self.ticket());
        let piece = &mut self.pieces[id];
        let (mut members, mut pools) = (take(&mut piece.members), take(&mut piece.pools));
        members.push(member);
        pools.clear();
        let pool = |name: &Text| self.load.pools.get_index_of(name);
        match &wait {
            Wait::Task(task) => match task.assignee.as_ref().and_then(pool) {
                Some(own) => pools.push(own),
                None => pools.extend(
                    task.candidate_groups
                        .iter()
                        .chain(&task.candidate_users)
                        .filter_map(pool),
                ),
            },
            Wait::Job { topic, .. } => pools.extend(pool(topic)),
            _ => {}
        }
        pools.dedup();
        let held_until = batch.as_ref().and_then(|batch| batch.held_until);
        *piece = Piece {
            node: node.0,
            members,
            size: member.weight,
            batch,
            stage: Stage::Held,
            ticket: 0,
            age,
            pools,
            priority,
            due,
            failures: 0,
            group,
        };
        self.review_batch(id);
        match held_until {
            Some(until) => {
                self.pieces[id].ticket = self.schedule(self.time_of(until), Event::Release(id))
            }
            None => self.offer(id),
        }
        Ok(id)
    }

    /// A batch is as urgent as its most urgent member.
    fn raise_urgency(&mut self, id: PieceId, priority: i64, due: Option<Timestamp>) {
        let piece = &mut self.pieces[id];
        piece.due = piece.due.into_iter().chain(due).min();
        if priority > piece.priority {
            piece.priority = priority;
            if piece.stage == Stage::Offered {
                self.enqueue(id, 0);
            }
        }
    }

    pub(super) fn offer(&mut self, id: PieceId) {
        let ticket = self.ticket();
        let piece = &mut self.pieces[id];
        (piece.stage, piece.ticket) = (Stage::Offered, ticket);
        if let Some(batch) = &mut piece.batch {
            batch.held_until = None;
        }
        if piece.pools.is_empty() {
            self.unpooled.push_back((id, ticket));
        }
        self.enqueue(id, 1);
    }

    fn enqueue(&mut self, id: PieceId, newcomers: i32) {
        let piece = &self.pieces[id];
        for &index in &piece.pools {
            let pool = &mut self.pools[index];
            pool.queue
                .push(i64::MAX.abs_diff(piece.priority), piece.age, id);
            pool.waiting.change(self.now, newcomers);
            self.stirred.push(index);
        }
    }

    /// Takes a piece out of the queues, or out of the hands, that it is in. Returns the work that went into it.
    fn withdraw(&mut self, id: PieceId) -> f64 {
        let piece = &mut self.pieces[id];
        piece.ticket = 0;
        match take(&mut piece.stage) {
            Stage::Offered => {
                piece
                    .pools
                    .iter()
                    .for_each(|&pool| self.pools[pool].waiting.change(self.now, -1));
                0.0
            }
            Stage::InHand {
                pool: Some(index),
                begun,
                ..
            } => {
                let worked = self.worked(self.pools[index].calendar);
                self.pools[index].busy.change(worked, -1);
                self.stirred.push(index);
                if let Some(group) = self.pieces[id].group {
                    self.tally.pools[index]
                        .demand
                        .add(group, worked - begun, 0.0);
                    self.tally.pools[index].pieces += 1;
                }
                worked - begun
            }
            Stage::InHand { begun, .. } => self.now - begun,
            Stage::Held | Stage::Ending => 0.0,
        }
    }

    pub(super) fn begin_shift(&mut self, pool: usize) {
        self.pools[pool].is_off = false;
        self.stirred.push(pool);
    }

    pub(super) fn hand_out_work(&mut self) {
        while let Some((id, ticket)) = self.unpooled.pop_front() {
            if self.pieces[id].ticket == ticket {
                self.begin(id, None);
            }
        }
        // Beginning on something stirs no pool.
        for position in 0..self.stirred.len() {
            let index = self.stirred[position];
            while let Some(id) = self.next_for(index) {
                self.begin(id, Some(index));
            }
        }
        self.stirred.clear();
    }

    fn next_for(&mut self, index: usize) -> Option<PieceId> {
        let pool = &mut self.pools[index];
        if pool.waiting.level == 0 {
            // All that is left has been canceled, or taken by other pools.
            pool.queue.clear();
            return None;
        }
        if pool.is_off || pool.busy.level >= pool.size {
            return None;
        }
        let opens = pool.calendar.map_or(self.now, |calendar| {
            self.timetables[calendar].next_open(self.now)
        });
        if opens > self.now {
            pool.is_off = true;
            self.schedule(opens, Event::Shift(index));
            return None;
        }
        let next = pool.queue.pop(|queued| {
            let piece = &self.pieces[queued.item];
            piece.age == queued.ticket && piece.stage == Stage::Offered
        });
        next.map(|queued| queued.item)
    }

    /// Someone claims a piece, which closes its batch.
    fn begin(&mut self, id: PieceId, pool: Option<usize>) {
        self.withdraw(id);
        self.close_batch(id);
        let piece = &self.pieces[id];
        let (node, size) = (piece.node(), piece.size);
        let work = &self.load.work[node.0 as usize];
        let mut effort = self.cases[piece.members[0].case].draw(|random| {
            let set_up = work
                .set_up
                .as_ref()
                .map_or(0.0, |times| times.draw_time(random));
            set_up
                + work.per_member.as_ref().map_or(0.0, |times| {
                    (0..size).map(|_| times.draw_time(random)).sum()
                })
        });
        let policy = policy_of(&self.program[node].kind);
        let times_out = policy.has_timeout && effort > policy.timeout_millis as f64;
        if times_out {
            effort = policy.timeout_millis as f64;
        }
        let calendar = pool.and_then(|pool| self.pools[pool].calendar);
        let (begun, until) = (self.worked(calendar), self.after_working(calendar, effort));
        if let Some(pool) = pool {
            self.pools[pool].busy.change(begun, 1);
        }
        self.pieces[id].stage = Stage::InHand {
            pool,
            begun,
            times_out,
        };
        self.pieces[id].ticket = self.schedule(until, Event::Done(id));

        let piece = &self.pieces[id];
        let tally = &mut self.tally.activities[node.0 as usize];
        tally.is_unpooled |= pool.is_none();
        for member in &piece.members {
            let since = self.cases[member.case]
                .waiting(member.number)
                .map_or(self.now, |waiting| waiting.since);
            for position in 0..=self.cases[member.case].cargo.len() {
                let id = self.cases[member.case]
                    .cargo
                    .get(position)
                    .copied()
                    .unwrap_or(member.case);
                let case = &mut self.cases[id];
                case.attend(self.now, until, effort);
                if let Some(group) = case.group.filter(|_| piece.failures == 0) {
                    let wait = self.now
                        - case
                            .merged
                            .map_or(since, |(_, _, merged)| since.max(merged));
                    tally.wait.add(group, wait);
                    pool.inspect(|&pool| self.tally.pools[pool].wait.add(group, wait));
                }
            }
        }
    }

    /// Counts the cases of a member whose task was past its due date.
    fn check_due(&mut self, id: PieceId, case: CaseId, is_late: impl Fn(f64) -> bool) {
        let piece = &self.pieces[id];
        if piece.due.is_some_and(|due| is_late(self.time_of(due))) {
            for id in self.cases[case].cargo.clone().into_iter().chain([case]) {
                self.cases[id].is_late = true;
                self.tally.activities[piece.node as usize].late +=
                    u64::from(self.cases[id].group.is_some());
            }
        }
    }

    pub(super) fn finish(&mut self, id: PieceId) -> Outcome {
        let times_out = matches!(
            self.pieces[id].stage,
            Stage::InHand {
                times_out: true,
                ..
            }
        );
        let (effort, now) = (self.withdraw(id), self.now);
        let piece = &self.pieces[id];
        let (node, first) = (piece.node(), &mut self.cases[piece.members[0].case]);
        let work = &self.load.work[node.0 as usize];
        let fails = times_out
            || (work.failure_rate > 0.0 && first.draw(|random| random.f64() < work.failure_rate));
        if let Some(group) = first.group {
            let tally = &mut self.tally.activities[node.0 as usize];
            tally.work.add(group, effort);
            tally.size.add(group, f64::from(piece.size), 1.0);
            tally.failed += u64::from(fails);
        }
        let fault = work.fault.as_ref().filter(|_| fails && !times_out);
        if fails && fault.is_none() {
            self.fail_attempt(id);
            return Ok(());
        }
        let members = take(&mut self.pieces[id].members);
        for member in &members {
            // An earlier member of the same case may have canceled this one.
            let Some(Waiting { handle, .. }) = self.cases[member.case].take_wait(member.number)
            else {
                continue;
            };
            self.check_due(id, member.case, |due| now > due);
            let case = &mut self.cases[member.case];
            let input = if let Some(name) = fault {
                case.note(now, node, Act::Fault(name.clone()));
                Input::Fault {
                    handle,
                    fault: Fault {
                        name: name.clone(),
                        message: None,
                        data: Value::Null,
                    },
                }
            } else {
                let data = if work.results.0.is_empty() {
                    Value::Null
                } else {
                    case.draw(|random| work.results.draw(random)).into()
                };
                case.note(now, node, Act::Result(data.clone()));
                Input::Complete { handle, data }
            };
            self.advance(member.case, input)?;
        }
        self.pieces[id].members = members;
        self.discard(id);
        Ok(())
    }

    fn fail_attempt(&mut self, id: PieceId) {
        let piece = &mut self.pieces[id];
        piece.failures += 1;
        let (node, failures) = (piece.node(), piece.failures);
        let policy = policy_of(&self.program[node].kind);
        for member in &piece.members {
            self.cases[member.case].note(self.now, node, Act::FailedAttempt);
        }
        if failures < policy.attempts {
            piece.stage = Stage::Held;
            self.pieces[id].ticket = self.schedule(
                self.now + retry_pause(&policy, failures) as f64,
                Event::Release(id),
            );
            return;
        }
        for Member { case, number, .. } in take(&mut piece.members) {
            if let Some(waiting) = self.cases[case].take_wait(number) {
                self.cases[case].add_wait(Waiting {
                    on: Awaited::Nothing(Obstacle::Attempts),
                    ..waiting
                });
                self.abandon_if_stuck(case);
            }
        }
        self.discard(id);
    }

    /// A member's activity is canceled. If it carries the others of a batch that merges, the next takes over.
    pub(super) fn leave(&mut self, id: PieceId, case: CaseId, waiting: &Waiting) {
        let (now, number) = (self.now, waiting.handle.number());
        let piece = &mut self.pieces[id];
        let Some(position) = piece
            .members
            .iter()
            .position(|member| (member.case, member.number) == (case, number))
        else {
            return;
        };
        piece.size -= piece.members.remove(position).weight;
        if let Some(group) = self.cases[case].group {
            let tally = &mut self.tally.activities[waiting.node.0 as usize];
            tally.canceled += 1;
            if piece.failures == 0 && !matches!(piece.stage, Stage::InHand { .. }) {
                tally.wait.add(group, now - waiting.since);
            }
        }
        let merges = piece.batch.as_ref().is_some_and(|batch| batch.merges);
        let cargo = if merges {
            take(&mut self.cases[case].cargo)
        } else {
            Vec::new()
        };
        // An escalation at the very due date is a missed deadline too.
        self.check_due(id, case, |due| now >= due);
        if cargo.is_empty() {
            self.review_after_leaving(id);
        } else {
            self.later.push_back(Later::Promote(id, cargo));
        }
    }

    pub(super) fn review_after_leaving(&mut self, id: PieceId) {
        self.review_batch(id);
        if self.pieces[id].members.is_empty() {
            self.withdraw(id);
            self.discard(id);
        }
    }

    fn discard(&mut self, id: PieceId) {
        self.pieces[id].members.clear();
        self.pieces.vacate(id);
    }
}
