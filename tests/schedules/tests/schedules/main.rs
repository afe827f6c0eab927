//! Deterministic simulation: several engines run random processes on a store that fails, one seeded schedule at a time.
//!
//! `SCHEDULES` is how many run, and `FIRST_SCHEDULE` the seed of the first.

mod database;
mod host;
mod invariants;
mod ledger;
mod processes;
mod requests;
mod schedule;

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use database::Flaw;
use processes::Processes;
use schedule::{Schedule, Tally};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Making up a definition takes longer than running it.
const SCHEDULES_PER_DEFINITION: u64 = 16;

/// Gives the first seed whose schedule breaks a rule.
fn play(seeds: Range<u64>, flaw: Option<Flaw>) -> Result<Tally, u64> {
    let (mut tally, mut processes) = (Tally::default(), None);
    for seed in seeds {
        if seed % SCHEDULES_PER_DEFINITION == 0 {
            processes = None;
        }
        let processes =
            processes.get_or_insert_with(|| Processes::new(seed / SCHEDULES_PER_DEFINITION));
        let run = || Schedule::new(seed, processes, flaw).run(&mut tally);
        catch_unwind(AssertUnwindSafe(run)).map_err(|_| seed)?;
    }
    Ok(tally)
}

#[test]
fn no_schedule_breaks_a_guarantee() {
    let setting = |name, usual| std::env::var(name).map_or(usual, |it| it.parse().unwrap());
    let (first, count) = (setting("FIRST_SCHEDULE", 0), setting("SCHEDULES", 320));
    let tally = play(first..first + count, None)
        .unwrap_or_else(|seed| panic!("repeat it with FIRST_SCHEDULE={seed} SCHEDULES=1"));
    println!("{count} schedules: {:#?}", tally.counts);
    if count >= 320 {
        for event in Tally::EXPECTED {
            assert!(tally.counts.contains_key(event), "there were no {event}");
        }
    }
}

/// A batch has several members of one wide instance there, and an attempt is lost between two of them.
#[test]
fn a_lost_attempt_takes_back_an_instance_with_its_pages() {
    play(72_775..72_776, None).unwrap();
}

#[test]
fn a_seed_always_plays_the_same_schedule() {
    assert_eq!(play(0..32, None).unwrap(), play(0..32, None).unwrap());
}

#[test]
fn flaws_in_the_store_are_found() {
    for flaw in Flaw::ALL {
        let seed = play(0..2_000, Some(flaw)).expect_err(&format!("{flaw:?} went unseen"));
        assert!(play(seed..seed + 1, None).is_ok());
    }
}
