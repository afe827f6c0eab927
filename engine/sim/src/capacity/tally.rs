//! What the replications of a simulation have observed. Times are milliseconds.

use tabane_expr::{Map, Text, Value};
use tabane_model::program::NodeId;

use super::load::Load;
use super::statistics::{Ratio, Sample};

/// The measured cases of a replication are cut into this many slices, one for each point of a chart.
const SLICES: u32 = 100;
const LEAST_GROUPS: u32 = 10;
const SLOW_CASES: usize = 5;

/// Why a case will never finish.
#[derive(Clone, Debug, PartialEq)]
pub enum Obstacle {
    /// The message or signal that it waits for does not come.
    Silence,
    Incident(Text),
    Attempts,
    Endless,
    Horizon,
}

/// What the world did to a case, apart from letting time pass.
pub enum Act {
    Result(Value),
    Fault(Text),
    FailedAttempt,
    Message(Value),
}

pub struct Happening {
    pub at: f64,
    pub node: NodeId,
    pub act: Act,
}

pub struct Story {
    pub replication: u32,
    pub number: u32,
    pub arrived: f64,
    pub ended: f64,
    pub duration: f64,
    pub data: Map,
    pub happenings: Vec<Happening>,
}

#[derive(Clone, Default)]
pub struct ActivityTally {
    pub wait: Sample,
    pub work: Sample,
    pub size: Ratio,
    pub canceled: u64,
    pub failed: u64,
    pub late: u64,
    pub is_unpooled: bool,
    /// It listened for something that the load does not mention.
    pub hears_nothing: bool,
}

#[derive(Clone, Default)]
pub struct PoolTally {
    /// Both of these are over the working time of all its people.
    pub busy: Ratio,
    /// The work that the measured cases brought, whenever it was done. So neither a long timer nor another
    /// pool's queue hides it.
    pub demand: Ratio,
    pub pieces: u64,
    pub wait: Sample,
    pub queue: Ratio,
    pub queue_over_time: Vec<Ratio>,
}

#[derive(Default)]
pub struct Tally {
    cases: u32,
    slices: u32,
    groups_in_replication: u32,
    pub completed: u64,
    pub faulted: u64,
    pub terminated: u64,
    pub unfinished: Vec<(NodeId, Obstacle, u64)>,
    pub open_at_end: u64,
    pub was_cut_short: bool,
    pub has_sent: bool,
    pub duration: Sample,
    pub working: Ratio,
    pub waiting: Ratio,
    pub late: Ratio,
    /// By slice.
    pub backlog: Vec<Ratio>,
    pub slice_ends: Vec<Ratio>,
    /// By node.
    pub activities: Vec<ActivityTally>,
    pub pools: Vec<PoolTally>,
    /// The slowest first.
    pub slowest: Vec<Story>,
}

impl Tally {
    pub fn new(load: &Load) -> Self {
        let slices = SLICES.min(load.cases);
        let series = vec![Ratio::default(); slices as usize];
        let pool = PoolTally {
            queue_over_time: series.clone(),
            ..PoolTally::default()
        };
        Self {
            cases: load.cases,
            slices,
            groups_in_replication: LEAST_GROUPS.div_ceil(load.replications),
            backlog: series.clone(),
            slice_ends: series,
            activities: vec![ActivityTally::default(); load.work.len()],
            pools: vec![pool; load.pools.len()],
            ..Self::default()
        }
    }

    /// The slice of the measured case at this position.
    pub fn slice_of(&self, position: u32) -> u32 {
        (u64::from(position) * u64::from(self.slices) / u64::from(self.cases)) as u32
    }

    pub fn group(&self, replication: u32, slice: u32) -> usize {
        (replication * self.groups_in_replication
            + slice * self.groups_in_replication / self.slices) as usize
    }

    /// Incidents at one activity count together, under the message of the first.
    pub fn count_unfinished(&mut self, node: NodeId, obstacle: &Obstacle) {
        let kind = std::mem::discriminant(obstacle);
        match self
            .unfinished
            .iter_mut()
            .find(|known| known.0 == node && std::mem::discriminant(&known.1) == kind)
        {
            Some(known) => known.2 += 1,
            None => self.unfinished.push((node, obstacle.clone(), 1)),
        }
    }

    pub fn is_among_slowest(&self, duration: f64) -> bool {
        self.slowest
            .get(SLOW_CASES - 1)
            .is_none_or(|last| duration > last.duration)
    }

    pub fn keep_slow(&mut self, story: Story) {
        self.slowest.insert(
            self.slowest
                .partition_point(|other| other.duration >= story.duration),
            story,
        );
        self.slowest.truncate(SLOW_CASES);
    }
}
