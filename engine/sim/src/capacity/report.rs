//! The result of a simulation. Times are seconds, and counts are over all replications.

use serde::{Deserialize, Serialize};
use tabane_expr::Text;
use tabane_model::Program;
use tabane_model::program::{NodeId, Trigger};

use super::load::Load;
use super::slow_case::SlowCase;
use super::statistics::{Estimate, Ratio, Times};
use super::tally::{Obstacle, PoolTally, Tally};
use super::world::{MOST_IN_PROGRESS, MOST_STEPS};
use super::{HOUR, Names, SECOND, summary, survey, words};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub name: Option<Text>,
    /// The answer, in a few sentences.
    pub summary: String,
    /// The worst of the pools' verdicts. Unless the queues settle, waits depend on the length of the run.
    pub verdict: Verdict,
    pub seed: u32,
    pub replications: u32,
    pub warm_up: u32,
    pub cases: Cases,
    pub pools: Names<Pool>,
    /// Those at which a case has waited or been worked on.
    pub activities: Names<Activity>,
    pub backlog: Vec<Point>,
    pub unfinished: Vec<Unfinished>,
    pub slowest: Vec<SlowCase>,
    /// Pointers to the values of the load that are marked as guesses.
    pub guesses: Vec<String>,
    /// What stood in for whatever the load leaves out.
    pub assumptions: Vec<String>,
    pub variant: Option<Box<Report>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Verdict {
    Settles,
    /// So near its limit that this run cannot tell.
    Unclear,
    /// More work comes than can be done, so the queue never settles.
    Overloaded,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cases {
    pub arrived: u64,
    pub completed: u64,
    pub faulted: u64,
    pub terminated: u64,
    /// These never end, and are in no duration.
    pub unfinished: u64,
    /// In progress when the arrivals stop, in the mean replication. They are then followed to their end.
    pub open_at_end: f64,
    pub duration: Times,
    /// The part of the duration in which someone works on the case, and the rest.
    pub working: Estimate,
    pub waiting: Estimate,
    /// The share that missed the load's deadline, or the due date of a task.
    pub late: Estimate,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Pool {
    pub size: u32,
    pub verdict: Verdict,
    /// The share of its working time in which it is busy.
    pub utilisation: f64,
    pub utilisation_margin: Option<f64>,
    /// The work that comes, as a share of what it can do.
    pub demand: Estimate,
    /// On a working day.
    pub pieces_daily: f64,
    pub hours_needed_daily: f64,
    pub hours_supplied_daily: f64,
    pub wait: Times,
    /// Tasks or jobs that wait for it.
    pub queue: Estimate,
    /// At the times of the backlog's points.
    pub queue_over_time: Vec<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Activity {
    pub name: Text,
    /// How often a case came to it.
    pub count: u64,
    /// Until someone begins on it, its timer or message comes, or it is canceled.
    pub wait: Times,
    /// For one task or one attempt of a job, whatever the size of its batch.
    pub work: Times,
    pub batch_size: Estimate,
    pub canceled: u64,
    pub failed: u64,
    pub late: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point {
    /// From the start of the simulation.
    pub at: f64,
    /// The mean number in progress since the point before.
    pub cases: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unfinished {
    pub activity: Option<Text>,
    pub cases: u64,
    pub reason: String,
}

/// A pool with a queue that is busy for less than this has time to spare, whatever the uncertainty.
const NEARLY_FULL: f64 = 0.95;
/// Sums of many times are not exact.
const ROUNDING: f64 = 1e-9;

fn verdict(utilisation: f64, demand: Estimate, queue: f64, wait: f64) -> Verdict {
    let margin = demand.margin.unwrap_or(f64::INFINITY);
    if wait < ROUNDING {
        Verdict::Settles
    } else if demand.mean - margin > 1.0 + ROUNDING
        || (demand.mean > 1.1 && utilisation > 0.99 && queue > 10.0)
    {
        Verdict::Overloaded
    } else if demand.mean > 1.0
        || (demand.mean + margin > 1.0 - ROUNDING && utilisation > NEARLY_FULL)
    {
        Verdict::Unclear
    } else {
        Verdict::Settles
    }
}

/// The mean of each slice that the run has reached.
fn series<'a>(slices: &'a [Ratio], tally: &'a Tally) -> impl Iterator<Item = f64> + 'a {
    let reached = slices
        .iter()
        .zip(&tally.slice_ends)
        .take_while(|(_, end)| end.weight() > 0.0);
    reached.map(|(slice, _)| slice.estimate(1.0).mean)
}

impl Pool {
    fn new(size: u32, working_day: f64, pool: &PoolTally, tally: &Tally) -> Self {
        let (busy, demand, queue) = (
            pool.busy.estimate(1.0),
            pool.demand.estimate(1.0),
            pool.queue.estimate(1.0),
        );
        let supply = f64::from(size) * working_day;
        Self {
            size,
            verdict: match pool.wait.times().mean {
                // All cases arrived outside its hours, so there is nothing to hold their work against.
                wait if wait > 0.0 && pool.demand.weight() == 0.0 => Verdict::Unclear,
                wait => verdict(busy.mean, demand, queue.mean, wait),
            },
            utilisation: busy.mean.min(1.0),
            utilisation_margin: busy.margin,
            demand,
            pieces_daily: if pool.demand.weight() > 0.0 {
                pool.pieces as f64 * supply / pool.demand.weight()
            } else {
                0.0
            },
            hours_needed_daily: demand.mean * supply / HOUR,
            hours_supplied_daily: supply / HOUR,
            wait: pool.wait.times(),
            queue,
            queue_over_time: series(&pool.queue_over_time, tally).collect(),
        }
    }
}

impl Unfinished {
    pub(super) fn new(
        program: &Program,
        (node, obstacle, cases): &(NodeId, Obstacle, u64),
    ) -> Self {
        let activity = (*node != NodeId::ROOT).then(|| &program[*node]);
        let place = activity.map_or("the process", |activity| survey::title(activity));
        let reason = match obstacle {
            Obstacle::Silence => format!("{place} waits for something that never comes"),
            Obstacle::Incident(message) => format!(
                "{place} stops as an incident: {}",
                message.trim_end_matches('.')
            ),
            Obstacle::Attempts => format!("{place} uses up its attempts, and stops as an incident"),
            Obstacle::Endless => format!(
                "{place} is still in a loop after {} steps",
                words::count(f64::from(MOST_STEPS))
            ),
            Obstacle::Horizon => format!("{place} is still waiting after 1,000 years"),
        };
        Self {
            activity: activity.map(|activity| activity.id.clone()),
            cases: *cases,
            reason,
        }
    }
}

fn assumptions(program: &Program, load: &Load, tally: &Tally) -> Vec<String> {
    let is_reached = |node: NodeId| tally.activities[node.0 as usize].wait.total.weight() > 0.0;
    let needed = load
        .assumptions
        .iter()
        .filter(|(node, _)| node.is_none_or(is_reached));
    let mut assumptions: Vec<String> = needed.map(|(_, text)| text.clone()).collect();
    for (node, activity) in program.nodes.iter().zip(&tally.activities) {
        let title = survey::title(node);
        if activity.is_unpooled && survey::is_task(node) {
            assumptions.push(format!(
                "{title} has no pool, so someone is always free for it."
            ));
        }
        if let Some(Trigger::Message(name) | Trigger::Signal(name)) =
            node.as_listener().map(|listener| &listener.trigger)
            && activity.hears_nothing
        {
            assumptions.push(format!("The {name} that {title} listens for never comes."));
        }
    }
    let idle = load
        .pools
        .keys()
        .zip(&tally.pools)
        .filter(|(_, pool)| pool.wait.total.weight() == 0.0);
    assumptions.extend(idle.map(|(name, _)| format!("No work reached the pool {name}.")));
    let is_cold =
        tally.slice_ends[0].estimate(1.0).mean < tally.duration.total.estimate(1.0).mean / 2.0;
    if is_cold {
        assumptions.push("The warm-up is much shorter than a case, so the later steps look quieter than they will be.".into());
    }
    if tally.has_sent {
        assumptions.push("Messages and signals that cases send reach no other case.".into());
    }
    if tally.was_cut_short {
        assumptions.push(format!(
            "Arrivals were stopped early, with {} cases in progress.",
            words::count(MOST_IN_PROGRESS as f64)
        ));
    }
    assumptions
}

impl Report {
    pub(super) fn new(program: &Program, load: &Load, tally: &Tally) -> Self {
        let pools: Names<Pool> = (load.pools.iter().zip(&tally.pools))
            .map(|((name, pool), observed)| {
                (
                    name.clone(),
                    Pool::new(pool.size, load.working_day(pool.calendar), observed, tally),
                )
            })
            .collect();
        let reached = program
            .nodes
            .iter()
            .zip(&tally.activities)
            .filter(|(_, activity)| activity.wait.total.weight() > 0.0);
        let activities = reached.map(|(node, activity)| {
            let shown = Activity {
                name: survey::title(node).clone(),
                count: activity.wait.total.weight() as u64,
                wait: activity.wait.times(),
                work: activity.work.times(),
                batch_size: activity.size.estimate(1.0),
                canceled: activity.canceled,
                failed: activity.failed,
                late: activity.late,
            };
            (node.id.clone(), shown)
        });
        let unfinished = tally.unfinished.iter().map(|(_, _, cases)| cases).sum();
        let points = series(&tally.slice_ends, tally).zip(series(&tally.backlog, tally));
        let least = if tally.was_cut_short {
            Verdict::Unclear
        } else {
            Verdict::Settles
        };
        let mut report = Self {
            name: load.name.clone(),
            summary: String::new(),
            verdict: pools
                .values()
                .map(|pool| pool.verdict)
                .fold(least, Verdict::max),
            seed: load.seed,
            replications: load.replications,
            warm_up: load.warm_up,
            cases: Cases {
                arrived: tally.completed + tally.faulted + tally.terminated + unfinished,
                completed: tally.completed,
                faulted: tally.faulted,
                terminated: tally.terminated,
                unfinished,
                open_at_end: tally.open_at_end as f64 / f64::from(load.replications),
                duration: tally.duration.times(),
                working: tally.working.estimate(SECOND),
                waiting: tally.waiting.estimate(SECOND),
                late: tally.late.estimate(1.0),
            },
            pools,
            activities: activities.collect(),
            backlog: points
                .map(|(at, cases)| Point {
                    at: at / SECOND,
                    cases,
                })
                .collect(),
            unfinished: tally
                .unfinished
                .iter()
                .map(|found| Unfinished::new(program, found))
                .collect(),
            slowest: tally
                .slowest
                .iter()
                .map(|story| SlowCase::new(program, load, story))
                .collect(),
            guesses: load.guesses.clone(),
            assumptions: assumptions(program, load, tally),
            variant: None,
        };
        report.summary = summary::of(program, &report);
        report
    }
}
