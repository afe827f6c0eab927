//! Can the team cope? A discrete-event simulation of many cases, each of which runs on the kernel.
//!
//! `docs/capacity.md` describes the load file and the report.

mod load;
pub mod measure;
mod report;
pub mod sheet;
mod slow_case;
mod statistics;
mod summary;
pub(crate) mod survey;
mod tally;
mod text;
pub mod words;
mod world;

use indexmap::IndexMap;
use tabane_expr::{Text, TimeZones, Value};
use tabane_model::{Diagnostic, JsonFile, Program};

use load::{Load, problem};
pub use report::{Activity, Cases, Point, Pool, Report, Unfinished, Verdict};
pub use slow_case::SlowCase;
pub use statistics::{Estimate, Times};
use tally::{Obstacle, Tally};
use world::{Extent, World};

const SECOND: f64 = 1000.0;
const MINUTE: f64 = 60.0 * SECOND;
const HOUR: f64 = 60.0 * MINUTE;
const DAY: f64 = 24.0 * HOUR;
/// No simulation runs for longer, in virtual time.
const HORIZON: f64 = 365_250.0 * DAY;
/// How many cases are tried alone, to find a load under which none can end before thousands try.
const PILOTS: u32 = 5;

/// Things by name, in the order of their file.
pub type Names<T> = IndexMap<Text, T, foldhash::fast::RandomState>;

/// Gives the content of a file that a load names, or says why it cannot.
pub type Files<'a> = &'a dyn Fn(&str) -> Result<Vec<u8>, String>;

/// Simulates a program under a load file, and under its variant if it has one. `progress` hears the share that
/// is done. Every diagnostic has its place in the load file.
pub fn simulate(
    program: &Program,
    load_file: &[u8],
    files: Files,
    zones: &dyn TimeZones,
    progress: &mut dyn FnMut(f64),
) -> Result<Report, Vec<Diagnostic>> {
    let file = read_json(load_file)?;
    let in_variant = |mut problems: Vec<Diagnostic>| {
        for problem in &mut problems {
            problem.pointer.insert_str(0, "/variant");
            problem.field = Some(problem.pointer.clone());
        }
        problems
    };
    let mut both = || {
        let load = Load::read(program, &file.value, files, zones)?;
        let variant = load::variant_of(&file.value).map(|variant| match variant.get("variant") {
            Some(_) => Err(vec![problem(
                "/variant",
                "invalid-value",
                "a variant cannot have a variant".into(),
                "",
            )]),
            None => Load::read(program, &variant, files, zones),
        });
        let variant = variant.transpose().map_err(in_variant)?;
        let parts = if variant.is_some() { 2.0 } else { 1.0 };
        let mut report = run(program, &load, zones, &mut |share| progress(share / parts))?;
        if let Some(variant) = variant {
            let other = run(program, &variant, zones, &mut |share| {
                progress((1.0 + share) / parts)
            });
            report.variant = Some(other.map_err(in_variant)?.into());
        }
        Ok(report)
    };
    both().map_err(|problems| file.locate(problems))
}

fn read_json(load_file: &[u8]) -> Result<JsonFile<'_>, Vec<Diagnostic>> {
    let file = crate::json::parse(load_file)?;
    if file.value.as_map().is_none() || file.value.get("body").is_some() {
        let problem = problem(
            "",
            "invalid-value",
            "this is no load file".into(),
            "A load is an object with `arrivals`.",
        );
        return Err(file.locate(vec![problem]));
    }
    Ok(file)
}

fn run(
    program: &Program,
    load: &Load,
    zones: &dyn TimeZones,
    progress: &mut dyn FnMut(f64),
) -> Result<Report, Vec<Diagnostic>> {
    let replicate = |tally: &mut Tally, extent, progress: &mut dyn FnMut(f64)| {
        World::new(program, load, zones, tally, extent)
            .run(progress)
            .map_err(|problem| vec![*problem])
    };
    let mut pilots = Tally::new(load);
    for replication in 0..PILOTS {
        replicate(
            &mut pilots,
            Extent {
                replication,
                warm_up: 0,
                cases: 1,
            },
            &mut |_| (),
        )?;
    }
    let endless = || {
        pilots
            .unfinished
            .iter()
            .filter(|(_, obstacle, _)| *obstacle == Obstacle::Endless)
    };
    if let Some(found) = endless()
        .next()
        .filter(|_| endless().map(|found| found.2).sum::<u64>() == u64::from(PILOTS))
    {
        let message = format!("no case ends: {}", Unfinished::new(program, found).reason);
        return Err(vec![problem(
            "",
            "endless-case",
            message,
            "Give `results` or `messages` that let a case leave the loop.",
        )]);
    }

    let (mut tally, replications) = (Tally::new(load), f64::from(load.replications));
    for replication in 0..load.replications {
        let extent = Extent {
            replication,
            warm_up: load.warm_up,
            cases: load.cases,
        };
        replicate(&mut tally, extent, &mut |share| {
            progress((f64::from(replication) + share) / replications)
        })?;
    }
    Ok(Report::new(program, load, &tally))
}

/// The keys that a JSON pointer is made of.
fn keys_of(pointer: &str) -> impl Iterator<Item = String> {
    pointer
        .split('/')
        .skip(1)
        .map(|key| key.replace("~1", "/").replace("~0", "~"))
}

fn value_at<'v>(root: &'v Value, pointer: &str) -> Option<&'v Value> {
    keys_of(pointer)
        .try_fold(root, |value, key| value.get(&key))
        .filter(|_| pointer.starts_with('/'))
}
