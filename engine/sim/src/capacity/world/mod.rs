//! One replication: a clock that jumps from each event to the next.
//!
//! Every case is an instance of the kernel. This module plays what is around it: arrivals here, timers and
//! messages in [`waits`], people and services in [`work`], and bundling, by the runtime's rules, in [`batches`].
//! Times are milliseconds from the start.

mod batches;
mod cases;
mod queue;
mod slots;
mod waits;
mod work;

use std::collections::VecDeque;

use fastrand::Rng;
use foldhash::HashMap;
use tabane_expr::{Text, TimeZones, Timestamp};
use tabane_kernel::Journal;
use tabane_model::program::NodeId;
use tabane_model::{Diagnostic, Program};

use super::HORIZON;
use super::load::{Load, Timetable, problem};
use super::statistics::Gauge;
use super::tally::{Obstacle, Tally};
pub use cases::MOST_STEPS;
use cases::{Awaited, Case};
use queue::{Queue, Queued};
use slots::Slots;
use work::{Piece, Pool};

/// With this many cases in progress, no more arrive. Memory would give out, and the answer is plain.
pub const MOST_IN_PROGRESS: usize = 250_000;
const EVENTS_BETWEEN_REPORTS: u32 = 4096;

type CaseId = u32;
type PieceId = u32;
type Outcome<T = ()> = Result<T, Box<Diagnostic>>;

#[derive(Clone, Copy)]
enum Event {
    Arrival,
    /// The timer or the message for the activity with this number.
    Answer(CaseId, u64),
    /// A held batch, or a job that has paused, is let out.
    Release(PieceId),
    Done(PieceId),
    /// A pool's working hours begin.
    Shift(usize),
}

/// What has to wait until the effects of the current step have all been applied.
enum Later {
    Merge(CaseId, u64),
    Promote(PieceId, Vec<CaseId>),
}

/// Which cases a replication has.
#[derive(Clone, Copy)]
pub struct Extent {
    pub replication: u32,
    pub warm_up: u32,
    pub cases: u32,
}

pub struct World<'a> {
    program: &'a Program,
    load: &'a Load,
    zones: &'a dyn TimeZones,
    tally: &'a mut Tally,
    extent: Extent,
    now: f64,
    /// Draws the arrivals, and a seed for each case. A variant so meets the same cases at the same times.
    random: Rng,
    agenda: Queue<Event>,
    /// Each event and each place in a queue has a ticket. It counts while its subject still holds that.
    last_ticket: u64,
    later: VecDeque<Later>,
    journal: Journal,
    timetables: Vec<Timetable<'a>>,
    cases: Slots<Case>,
    pieces: Slots<Piece>,
    pools: Vec<Pool>,
    /// The pools that may be able to begin on something.
    stirred: Vec<usize>,
    /// Work that no pool limits, each with its ticket.
    unpooled: VecDeque<(PieceId, u64)>,
    /// The batches that have room, oldest first, by activity, key and audience.
    open_batches: HashMap<(NodeId, Text, Text), Vec<PieceId>>,
    /// The batch into which a merged case is being promoted.
    placement: Option<(CaseId, PieceId)>,
    arrived: u32,
    departed: u32,
    backlog: Gauge,
    /// The part of the measured time that it is now, and when that began.
    slice: Option<(u32, f64)>,
}

impl<'a> World<'a> {
    pub fn new(
        program: &'a Program,
        load: &'a Load,
        zones: &'a dyn TimeZones,
        tally: &'a mut Tally,
        extent: Extent,
    ) -> Self {
        let seed = u64::from(load.seed) << 32 | u64::from(extent.replication);
        Self {
            program,
            load,
            zones,
            tally,
            extent,
            now: 0.0,
            random: Rng::with_seed(seed).fork(),
            agenda: Queue::new(),
            last_ticket: 0,
            later: VecDeque::new(),
            journal: Journal::default(),
            timetables: load
                .calendars
                .iter()
                .map(|calendar| Timetable::new(calendar, zones, load.start))
                .collect(),
            cases: Slots::default(),
            pieces: Slots::default(),
            pools: load.pools.values().map(Pool::new).collect(),
            stirred: Vec::new(),
            unpooled: VecDeque::new(),
            open_batches: HashMap::default(),
            placement: None,
            arrived: 0,
            departed: 0,
            backlog: Gauge::default(),
            slice: None,
        }
    }

    /// Lets all cases arrive, and then follows each to its end. `progress` hears the share that is done.
    pub fn run(mut self, progress: &mut dyn FnMut(f64)) -> Outcome {
        self.expect_arrival()?;
        let mut until_report = EVENTS_BETWEEN_REPORTS;
        while let Some(Queued { rank, item, .. }) = self.next_event() {
            if f64::from_bits(rank) > HORIZON {
                break;
            }
            self.now = f64::from_bits(rank);
            match item {
                Event::Arrival => self.arrive()?,
                Event::Answer(case, number) => self.answer(case, number)?,
                Event::Release(piece) => self.offer(piece),
                Event::Done(piece) => self.finish(piece)?,
                Event::Shift(pool) => self.begin_shift(pool),
            }
            while let Some(later) = self.later.pop_front() {
                match later {
                    Later::Merge(case, number) => self.merge(case, number),
                    Later::Promote(piece, cargo) => self.promote(piece, cargo)?,
                }
            }
            self.hand_out_work();
            until_report -= 1;
            if until_report == 0 {
                until_report = EVENTS_BETWEEN_REPORTS;
                let total = self.extent.warm_up + self.extent.cases;
                progress(f64::from(self.arrived + self.departed) / f64::from(2 * total));
            }
        }
        for case in 0..self.cases.count() {
            if let Some(node) = self.cases[case].waits.front().map(|waiting| waiting.node) {
                self.abandon(case, node, Obstacle::Horizon);
            }
        }
        Ok(())
    }

    fn next_event(&mut self) -> Option<Queued<Event>> {
        self.agenda.pop(|event| match event.item {
            Event::Arrival | Event::Shift(_) => true,
            Event::Answer(case, number) => self.cases[case]
                .waiting(number)
                .is_some_and(|waiting| waiting.on == Awaited::Event(event.ticket)),
            Event::Release(piece) | Event::Done(piece) => self.pieces[piece].ticket == event.ticket,
        })
    }

    fn ticket(&mut self) -> u64 {
        self.last_ticket += 1;
        self.last_ticket
    }

    fn schedule(&mut self, at: f64, event: Event) -> u64 {
        let ticket = self.ticket();
        // Numbers that are not negative are in the order of their bits.
        self.agenda
            .push(at.max(self.now).abs().to_bits(), ticket, event);
        ticket
    }

    fn timestamp(&self) -> Timestamp {
        self.load.start.plus_millis(self.now as i64)
    }

    fn time_of(&self, timestamp: Timestamp) -> f64 {
        (timestamp.millis() - self.load.start.millis()) as f64
    }

    /// The working time so far, on a calendar or around the clock.
    fn worked(&mut self, calendar: Option<usize>) -> f64 {
        calendar.map_or(self.now, |calendar| {
            self.timetables[calendar].worked(self.now)
        })
    }

    fn after_working(&mut self, calendar: Option<usize>, effort: f64) -> f64 {
        calendar.map_or(self.now + effort, |calendar| {
            self.timetables[calendar].after_working(self.now, effort)
        })
    }

    /// The group of observations that it is now the time of, unless nothing is being measured.
    fn group(&self) -> Option<usize> {
        self.slice
            .map(|(slice, _)| self.tally.group(self.extent.replication, slice))
    }

    fn expect_arrival(&mut self) -> Outcome {
        let gap = self.load.arrivals.draw_time(&mut self.random);
        let at = self.after_working(self.load.arrival_calendar, gap);
        if at > HORIZON {
            let message = "the cases take more than 1,000 years to arrive".into();
            return Err(
                problem("/arrivals", "too-large", message, "Simulate fewer `cases`.").into(),
            );
        }
        self.schedule(at, Event::Arrival);
        Ok(())
    }

    fn arrive(&mut self) -> Outcome {
        let Extent { warm_up, cases, .. } = self.extent;
        let is_flooded = self.cases.occupied() >= MOST_IN_PROGRESS;
        if is_flooded && self.slice.is_none() {
            let message = format!(
                "the queues never settle: {MOST_IN_PROGRESS} cases are in progress before the warm-up is over"
            );
            return Err(problem(
                "/warmUp",
                "too-large",
                message,
                "Set `warmUp` to 0 to see where they wait.",
            )
            .into());
        }
        if is_flooded || self.arrived == warm_up + cases {
            self.tally.was_cut_short |= self.arrived < warm_up + cases;
            self.tally.open_at_end += u64::from(self.backlog.level);
            self.end_slice();
            return Ok(());
        }
        if let Some(measured) = self.arrived.checked_sub(warm_up) {
            let slice = self.tally.slice_of(measured);
            if self.slice.is_none_or(|(current, _)| current != slice) {
                self.end_slice();
                self.slice = Some((slice, self.now));
            }
        }
        self.expect_arrival()?;
        self.start_case()
    }

    /// Reads the gauges. What they show of the warm-up is thrown away.
    fn end_slice(&mut self) {
        let (group, slice) = (self.group(), self.slice.take());
        let ended = slice
            .zip(group)
            .map(|((slice, since), group)| (slice as usize, group, self.now - since));
        let backlog = self.backlog.take_area(self.now);
        if let Some((slice, _, length)) = ended {
            self.tally.backlog[slice].add(0, backlog, length);
            self.tally.slice_ends[slice].add(0, self.now, 1.0);
        }
        for index in 0..self.pools.len() {
            let worked = self.worked(self.pools[index].calendar);
            let pool = &mut self.pools[index];
            let supply = f64::from(pool.size)
                * (worked - std::mem::replace(&mut pool.worked_before_slice, worked));
            let (busy, queue) = (
                pool.busy.take_area(worked),
                pool.waiting.take_area(self.now),
            );
            if let Some((slice, group, length)) = ended {
                let tally = &mut self.tally.pools[index];
                tally.busy.add(group, busy, supply);
                tally.demand.add(group, 0.0, supply);
                tally.queue.add(group, queue, length);
                tally.queue_over_time[slice].add(0, queue, length);
            }
        }
    }
}
