//! A load file, checked against a program: what arrives, who does the work and how long it takes.

mod calendar;
mod cells;
mod data_file;
mod dates;
mod distribution;
mod entry;
mod variant;

use fastrand::Rng;
use tabane_expr::{Map, Text, TimeZones, Timestamp, Value};
use tabane_model::definition::ValueType;
use tabane_model::program::NodeId;
use tabane_model::{Diagnostic, Program, Quoted};

pub use calendar::{Calendar, Timetable};
use data_file::DataFile;
use distribution::Values;
pub use distribution::{Fields, Numbers};
use entry::{Entry, Problems};
pub use entry::{pointer_to, problem};
pub use variant::variant_of;

use super::survey::{self, Destination};
use super::{DAY, Files, Names};

const PROPERTIES: &[&str] = &[
    "$schema",
    "name",
    "note",
    "seed",
    "cases",
    "replications",
    "warmUp",
    "start",
    "arrivals",
    "deadline",
    "data",
    "dataFile",
    "samples",
    "calendars",
    "pools",
    "durations",
    "results",
    "failures",
    "messages",
    "batching",
    "guesses",
    "variant",
];
const USUAL_CASES: u32 = 10_000;
const MOST_CASES: u32 = 100_000_000;
const MOST_REPLICATIONS: u32 = 100;
const MOST_PEOPLE: u32 = 1_000_000;
/// 1 January 2024, which was a Monday.
const USUAL_START: Timestamp = Timestamp::from_millis(1_704_067_200_000);

pub struct Load {
    pub name: Option<Text>,
    pub seed: u32,
    /// In each replication, after the warm-up.
    pub cases: u32,
    pub warm_up: u32,
    pub replications: u32,
    pub start: Timestamp,
    /// The time between arrivals, which passes only in the hours of their calendar.
    pub arrivals: Numbers,
    pub arrival_calendar: Option<usize>,
    pub deadline: Option<f64>,
    /// A case's data is then that of its first message.
    pub starts_by_message: bool,
    data: Fields,
    data_file: Option<DataFile>,
    pub calendars: Vec<Calendar>,
    pub pools: Names<Pool>,
    /// By node.
    pub work: Vec<Work>,
    pub messages: Names<Message>,
    pub batching: bool,
    /// Pointers to the values that nobody has measured.
    pub guesses: Vec<String>,
    /// What stands in for values that the load does not give, with the activity that needs them.
    pub assumptions: Vec<(Option<NodeId>, String)>,
}

pub struct Pool {
    pub size: u32,
    pub calendar: Option<usize>,
}

#[derive(Default)]
pub struct Work {
    pub set_up: Option<Numbers>,
    pub per_member: Option<Numbers>,
    pub results: Fields,
    pub failure_rate: f64,
    /// Without one, a failure is that of an attempt.
    pub fault: Option<Text>,
}

pub struct Message {
    pub after: Numbers,
    pub chance: f64,
    pub data: Fields,
}

fn read_fields(entry: &Entry, destination: &Destination) -> Fields {
    Fields::read(entry, &|name, field| {
        let refuse = || field.known(destination.noun, name, &destination.names());
        destination
            .type_of(name)
            .or_else(|| refuse().map(|_| ValueType::Any))
    })
}

/// Gives the required fields that are left out their stand-ins, and says so.
fn complete(fields: &mut Fields, destination: &Destination, given: &[Text]) -> Option<String> {
    let mut assumed = Vec::new();
    for field in &destination.fields {
        if field.required && !fields.has(&field.name) && !given.contains(&field.name) {
            assumed.push(format!("{} = {}", field.name, field.stand_in));
            fields
                .0
                .push((field.name.clone(), Values::Constant(field.stand_in.clone())));
        }
    }
    (!assumed.is_empty()).then(|| assumed.join(", "))
}

impl Load {
    pub fn read(
        program: &Program,
        value: &Value,
        files: Files,
        zones: &dyn TimeZones,
    ) -> Result<Self, Vec<Diagnostic>> {
        let problems = Problems::default();
        let root = Entry::root(value, &problems);
        root.allow(PROPERTIES);
        let whole = |key, least, most| root.get(key)?.whole(least, most);
        let calendars = root.section("calendars");
        let calendar_names: Vec<&str> = calendars.iter().map(|(name, _)| &***name).collect();
        let calendar_of = |entry: &Entry| {
            let name = entry.get("calendar")?;
            name.known("calendar", name.text()?, &calendar_names)
        };
        let start = Destination::of_start(program);
        let data_file = root
            .get("dataFile")
            .and_then(|file| DataFile::read(&file, &start, files));
        let samples = root.get("samples");
        if let Some(samples) = samples.as_ref().filter(|_| root.get("dataFile").is_some()) {
            let message = "a load has either `samples` or a `dataFile`".into();
            samples.report("invalid-value", message, "Remove one.");
        }
        let data_file = data_file.or_else(|| DataFile::of_samples(&samples?, &start));
        let usual_cases = data_file
            .as_ref()
            .map_or(USUAL_CASES, |file| file.cases() as u32);
        let cases = whole("cases", 1, MOST_CASES).unwrap_or(usual_cases);
        let mut load = Self {
            name: root.get("name").and_then(|name| name.text().cloned()),
            seed: whole("seed", 0, u32::MAX).unwrap_or(1),
            cases,
            warm_up: whole("warmUp", 0, MOST_CASES).unwrap_or(cases / 10),
            replications: whole("replications", 1, MOST_REPLICATIONS).unwrap_or(1),
            start: root
                .get("start")
                .and_then(|start| read_start(&start))
                .unwrap_or(USUAL_START),
            arrivals: Numbers::ZERO,
            arrival_calendar: None,
            deadline: root.get("deadline").and_then(|deadline| deadline.time()),
            starts_by_message: survey::listeners(program).any(|(_, listener, _)| listener.start),
            data: root
                .get("data")
                .map(|data| read_fields(&data, &start))
                .unwrap_or_default(),
            data_file,
            calendars: calendars
                .iter()
                .map(|(_, entry)| Calendar::read(entry, zones))
                .collect(),
            pools: read_pools(program, &root, &calendar_of),
            work: program.nodes.iter().map(|_| Work::default()).collect(),
            messages: read_messages(program, &root),
            batching: root
                .get("batching")
                .and_then(|batching| batching.boolean())
                .unwrap_or(true),
            guesses: root
                .list("guesses")
                .iter()
                .filter_map(|guess| read_guess(&root, guess))
                .collect(),
            assumptions: Vec::new(),
        };
        if let Some(arrivals) = root.need("arrivals") {
            load.arrival_calendar = calendar_of(&arrivals);
            load.arrivals = load.read_arrivals(&arrivals).unwrap_or(Numbers::ZERO);
        }
        load.read_work(program, &root);
        load.assume(program, &start);
        match problems.take() {
            problems if problems.is_empty() => Ok(load),
            problems => Err(problems),
        }
    }

    fn read_arrivals(&self, entry: &Entry) -> Option<Numbers> {
        if let Some(count) = entry.get("perDay") {
            entry.allow(&["perDay", "calendar"]);
            let count = count.number_that("a number of cases above 0", &|count| {
                (1e-6..1e12).contains(&count)
            })?;
            let mean = self.working_day(self.arrival_calendar) / count;
            return Some(Numbers::Exponential { mean });
        }
        let gaps = Numbers::read_times(entry, &["calendar", "perDay"])?;
        let mut random = Rng::with_seed(0);
        if (0..10_000).all(|_| gaps.draw_time(&mut random) == 0.0) {
            return entry.invalid("no time passes between arrivals", "Give a time above 0.");
        }
        Some(gaps)
    }

    fn read_work(&mut self, program: &Program, root: &Entry) {
        let (nodes, ids): (Vec<_>, Vec<_>) = survey::work(program)
            .map(|(id, node)| (id, &*node.id))
            .unzip();
        let activities = |section| {
            root.section(section).into_iter().filter_map(|(id, entry)| {
                Some((
                    nodes[entry.known("task, service call, function or call", id, &ids)?],
                    entry,
                ))
            })
        };
        for (node, entry) in activities("durations") {
            let work = &mut self.work[node.0 as usize];
            let times = |key| Numbers::read_times(&entry.get(key)?, &[]);
            if entry
                .value
                .get("setUp")
                .or(entry.value.get("perMember"))
                .is_some()
            {
                entry.allow(&["setUp", "perMember"]);
                (work.set_up, work.per_member) = (times("setUp"), times("perMember"));
            } else {
                work.set_up = Numbers::read_times(&entry, &[]);
            }
        }
        for (node, entry) in activities("results") {
            self.work[node.0 as usize].results =
                read_fields(&entry, &Destination::of_result(program, node));
        }
        for (node, entry) in activities("failures") {
            let work = &mut self.work[node.0 as usize];
            let rate = if entry.is_object() {
                entry.allow(&["rate", "fault"]);
                entry.need("rate")
            } else {
                Some(entry.clone())
            };
            work.failure_rate = rate.and_then(|rate| rate.chance()).unwrap_or(0.0);
            work.fault = entry.get("fault").and_then(|fault| fault.text().cloned());
            if work.fault.is_none() && !survey::is_job(&program[node]) {
                let message = "only a service call or a function has attempts that fail".into();
                entry.report(
                    "invalid-value",
                    message,
                    "Name the `fault` that it ends with.",
                );
            }
        }
    }

    fn assume(&mut self, program: &Program, start: &Destination) {
        let columns = self.data_file.as_ref().map_or(&[][..], |file| &file.names);
        if let Some(values) = complete(&mut self.data, start, columns) {
            self.assumptions
                .push((None, format!("Cases start with {values}.")));
        }
        for (id, node) in survey::work(program) {
            let (work, title) = (&mut self.work[id.0 as usize], survey::title(node));
            if survey::is_task(node)
                && let Some(values) =
                    complete(&mut work.results, &Destination::of_result(program, id), &[])
            {
                self.assumptions
                    .push((Some(id), format!("{title} always ends with {values}.")));
            }
            if work.set_up.is_none() && work.per_member.is_none() {
                self.assumptions
                    .push((Some(id), format!("{title} takes no time.")));
            }
        }
    }

    pub fn working_day(&self, calendar: Option<usize>) -> f64 {
        calendar.map_or(DAY, |calendar| self.calendars[calendar].working_day())
    }

    /// The data of the case with this number. The first case after the warm-up has the file's first row.
    pub fn case_data(&self, number: u32, random: &mut Rng) -> Map {
        let mut data = self.data.draw(random);
        if let Some(file) = &self.data_file {
            file.fill(i64::from(number) - i64::from(self.warm_up), &mut data);
        }
        data
    }
}

fn read_start(entry: &Entry) -> Option<Timestamp> {
    let years = Timestamp::from_millis(0)..Timestamp::from_millis(32_503_680_000_000);
    let start = entry
        .value
        .as_str()
        .and_then(|text| Timestamp::parse(text).ok());
    start
        .filter(|start| years.contains(start))
        .or_else(|| entry.mismatch("a date from 1970 to 2999, such as `2030-01-07`"))
}

fn read_guess(root: &Entry, entry: &Entry) -> Option<String> {
    let pointer = entry.text()?;
    match super::value_at(root.value, pointer) {
        Some(_) => Some(pointer.to_string()),
        None => entry.invalid(
            &format!("the load has no value at {}", Quoted(pointer)),
            "Point to one, as in `/durations/review`.",
        ),
    }
}

fn read_pools(
    program: &Program,
    root: &Entry,
    calendar_of: &dyn Fn(&Entry) -> Option<usize>,
) -> Names<Pool> {
    let performers: Names<()> = program
        .nodes
        .iter()
        .flat_map(survey::performers)
        .map(|name| (name.unwrap_or_default(), ()))
        .collect();
    let names: Vec<&str> = performers
        .keys()
        .map(|name| &**name)
        .filter(|name| !name.is_empty())
        .collect();
    // A name that is computed could be any. The report then tells of a pool that got no work.
    let takes_any = names.len() < performers.len();
    let pool = |(name, entry): (&Text, Entry)| {
        if !takes_any {
            entry.known("group, user or topic", name, &names)?;
        }
        let size = if entry.is_object() {
            entry.allow(&["size", "calendar"]);
            entry.need("size")?.whole(1, MOST_PEOPLE)
        } else {
            entry.whole(1, MOST_PEOPLE)
        };
        let calendar = calendar_of(&entry);
        Some((
            name.clone(),
            Pool {
                size: size?,
                calendar,
            },
        ))
    };
    root.section("pools").into_iter().filter_map(pool).collect()
}

fn read_messages(program: &Program, root: &Entry) -> Names<Message> {
    let listeners: Vec<_> = survey::listeners(program)
        .filter(|(_, listener, _)| !listener.start)
        .collect();
    let names: Vec<&str> = listeners.iter().map(|(_, _, name)| &***name).collect();
    let message = |(name, entry): (&Text, Entry)| {
        let (node, listener, _) =
            listeners[entry.known("awaited message or signal", name, &names)?];
        entry.allow(&["after", "chance", "data"]);
        let destination = Destination::of_output(program, node, &listener.output);
        let message = Message {
            chance: entry
                .get("chance")
                .and_then(|chance| chance.chance())
                .unwrap_or(1.0),
            data: entry
                .get("data")
                .map(|data| read_fields(&data, &destination))
                .unwrap_or_default(),
            after: Numbers::read_times(&entry.need("after")?, &[])?,
        };
        Some((name.clone(), message))
    };
    root.section("messages")
        .into_iter()
        .filter_map(message)
        .collect()
}
