//! A load, estimated from the histories of real instances.

mod fit;
mod hours;
mod pieces;

use std::collections::{BTreeMap, BTreeSet};

use tabane_expr::{Map, Text, TimeZones, Timestamp, Value};
use tabane_model::Program;
use tabane_model::program::{NodeId, Trigger};
use tabane_runtime::history::{HistoryEntry, HistoryEvent, InstanceAction};

use super::load::pointer_to;
use super::sheet::{Sheet, object};
use super::survey::{self, Destination};
use crate::trace::{Act, Deed, Trace};
use hours::{Hours, Zone};
use pieces::Piece;

/// An estimate from fewer observations than this stays marked as a guess.
pub const FEWEST: usize = 10;
/// Of the data of all cases together.
const MOST_SAMPLE_BYTES: usize = 1 << 20;

/// What an estimate was made from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Basis {
    Starts,
    /// Starts within so short a time that they say little about a day.
    Burst,
    /// The times of day and the weekdays at which things happened.
    Hours,
    /// The variables that cases were started with.
    Samples,
    /// How many did the work on a usual day, of so many in all.
    People(usize),
    /// From a claim to the completion.
    Claims,
    /// From a person's last completion to the next, of a task that was waiting by then.
    Gaps,
    /// From the task's creation, so with its time in the queue.
    Elapsed,
    /// From a request to its answer.
    Answers,
    /// A line through the times and the sizes of batches.
    Sizes,
    /// The batches do not show what a member adds.
    NoSizes,
    Results,
    Attempts,
    /// The most frequent fault. So many other faults and failed attempts are left out.
    Faults(usize),
    Waits,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// Into the load.
    pub pointer: String,
    pub basis: Basis,
    /// Of the observations.
    pub count: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Measurement {
    pub sheet: Sheet,
    pub findings: Vec<Finding>,
    pub cases: usize,
    /// The first and the last start.
    pub period: Option<(Timestamp, Timestamp)>,
}

/// Each history is that of one instance, from its beginning. They should be all that started in some period.
///
/// What they do not show stays as `guessed` has it. Working hours are those of the time zone `zone`.
pub fn measure(
    program: &Program,
    histories: &[Vec<HistoryEntry>],
    guessed: Sheet,
    zone: &str,
    zones: &dyn TimeZones,
) -> Measurement {
    let zone = Zone { name: zone, zones };
    let traces = Vec::from_iter(histories.iter().map(|it| Trace::of(program, it)));
    let arrivals = histories.iter().zip(&traces);
    let mut arrivals: Vec<_> =
        (arrivals.filter_map(|(it, trace)| Some((arrival(it)?, trace)))).collect();
    arrivals.sort_by_key(|(at, _)| *at);
    let starts: Vec<Timestamp> = arrivals.iter().map(|(at, _)| *at).collect();
    let mut measurement = Measurement {
        sheet: guessed,
        findings: Vec::new(),
        cases: starts.len(),
        period: starts.first().copied().zip(starts.last().copied()),
    };
    if starts.is_empty() {
        return measurement;
    }
    let mut deeds = BTreeMap::<NodeId, Vec<&Deed>>::new();
    for deed in traces.iter().flat_map(|trace| &trace.deeds) {
        deeds.entry(deed.node).or_default().push(deed);
    }
    let pieces = pieces::of(program, histories);
    let by_people = pieces.values().flatten().filter(|it| it.by.is_some());
    let completions: Vec<Timestamp> = by_people.map(|it| it.done).collect();

    measurement.sheet.put("/calendars", None);
    measurement.add_arrivals(&starts, zone);
    measurement.add_samples(program, arrivals.iter().map(|(_, trace)| *trace));
    let hours = measurement.add_hours("people", &completions, zone);
    measurement.add_pools(program, &pieces, hours.is_some(), zone);
    for (node, _) in survey::work(program) {
        let deeds = deeds.get(&node).map_or(&[][..], Vec::as_slice);
        let pieces = pieces.get(&node).map_or(&[][..], Vec::as_slice);
        measurement.add_durations(program, node, pieces, deeds, hours.as_ref());
        measurement.add_outcomes(program, node, deeds);
    }
    measurement.add_messages(program, &deeds);
    measurement
}

/// When a case arrived. One that goes on for a merged one is no new case, and only a full history tells.
pub fn arrival(history: &[HistoryEntry]) -> Option<Timestamp> {
    let first = history.first()?;
    let is_new = matches!(&first.event, HistoryEvent::Instance(note)
        if note.action == InstanceAction::Started && note.detail.is_none());
    is_new.then_some(first.at)
}

fn span(from: Timestamp, until: Timestamp) -> f64 {
    (until.millis() - from.millis()).max(0) as f64
}

impl Measurement {
    fn find(&mut self, pointer: String, value: Option<Value>, basis: Basis, count: usize) {
        let is_guess = count < FEWEST || matches!(basis, Basis::Elapsed | Basis::Burst);
        self.sheet.estimate(&pointer, value, is_guess);
        self.findings.push(Finding {
            pointer,
            basis,
            count,
        });
    }

    fn add_hours<'z>(
        &mut self,
        name: &str,
        times: &[Timestamp],
        zone: Zone<'z>,
    ) -> Option<Hours<'z>> {
        let hours = Hours::of(times, zone)?;
        let (pointer, shifts) = (format!("/calendars/{name}"), hours.shifts());
        self.find(
            format!("{pointer}/hours"),
            Some(shifts),
            Basis::Hours,
            times.len(),
        );
        (self.sheet).put(&format!("{pointer}/zone"), Some(zone.name.into()));
        Some(hours)
    }

    fn add_arrivals(&mut self, starts: &[Timestamp], zone: Zone) {
        let hours = self.add_hours("arrivals", starts, zone);
        let gap = |pair: &[Timestamp]| match &hours {
            Some(hours) => hours.between(pair[0], pair[1]),
            None => span(pair[0], pair[1]),
        };
        let gaps: Vec<f64> = starts.windows(2).map(gap).collect();
        let day = hours.as_ref().map_or(super::DAY, Hours::working_day);
        if let Some(arrivals) = fit::arrivals(&gaps, day) {
            let is_burst = gaps.iter().sum::<f64>() < super::HOUR;
            let basis = if is_burst {
                Basis::Burst
            } else {
                Basis::Starts
            };
            self.find("/arrivals".into(), Some(arrivals), basis, starts.len());
        }
        (self.sheet).put("/arrivals/calendar", hours.map(|_| "arrivals".into()));
    }

    fn add_samples<'t>(&mut self, program: &Program, traces: impl Iterator<Item = &'t Trace>) {
        let destination = Destination::of_start(program);
        let starts = |deed: &&Deed| survey::starts(&program[deed.node]);
        let (mut samples, mut bytes) = (Vec::new(), 0);
        for trace in traces {
            let data = match trace.deeds.iter().find(starts).map(|deed| &deed.act) {
                Some(Act::Heard(message)) => message.as_map(),
                _ => Some(&trace.variables),
            };
            let mut data = data.cloned().unwrap_or_default();
            data.retain(|name, value| destination.takes(name, value));
            let data = Value::from(data);
            bytes += data.weight().unwrap_or(MOST_SAMPLE_BYTES);
            if bytes > MOST_SAMPLE_BYTES {
                break;
            }
            samples.push(data);
        }
        let fields = samples.iter().filter_map(Value::as_map);
        let names: BTreeSet<Text> = fields.flat_map(Map::keys).cloned().collect();
        for name in &names {
            self.sheet.put(&pointer_to("/data", name), None);
        }
        if !names.is_empty() {
            let count = samples.len();
            self.find(
                "/samples".into(),
                Some(samples.into()),
                Basis::Samples,
                count,
            );
        }
    }

    /// Whoever did a task counts for the first group or user that it names.
    fn add_pools(
        &mut self,
        program: &Program,
        pieces: &BTreeMap<NodeId, Vec<Piece>>,
        has_hours: bool,
        zone: Zone,
    ) {
        let mut pools = BTreeMap::<Text, Vec<(i64, &Text)>>::new();
        let mut stood_in_for = Vec::new();
        for (&node, pieces) in pieces.iter().filter(|it| survey::is_task(&program[*it.0])) {
            let mut names = survey::performers(&program[node]).into_iter().flatten();
            let done = pieces.iter();
            let done = done.filter_map(|it| Some((zone.day_of(it.done), it.by.as_ref()?)));
            if let Some(first) = names.next() {
                pools.entry(first).or_default().extend(done);
            }
            stood_in_for.extend(names);
        }
        for name in stood_in_for {
            self.sheet.put(&pointer_to("/pools", &name), None);
        }
        for (name, done) in pools.iter().filter(|(_, done)| !done.is_empty()) {
            let at_work = Vec::from_iter(BTreeSet::from_iter(done));
            let days = at_work.chunk_by(|one, next| one.0 == next.0);
            let mut daily: Vec<usize> = days.map(<[_]>::len).collect();
            daily.sort_unstable();
            let size = Value::Int(daily[daily.len() / 2] as i64);
            let everyone = BTreeSet::from_iter(done.iter().map(|(_, user)| user));
            let pool = pointer_to("/pools", name);
            self.sheet.put(&pool, None);
            let basis = Basis::People(everyone.len());
            self.find(format!("{pool}/size"), Some(size), basis, done.len());
        }
        for name in self.sheet.names("/pools") {
            let pointer = pointer_to("/pools", &name) + "/calendar";
            self.sheet.put(&pointer, has_hours.then(|| "people".into()));
        }
    }

    fn add_durations(
        &mut self,
        program: &Program,
        node: NodeId,
        pieces: &[Piece],
        deeds: &[&Deed],
        hours: Option<&Hours>,
    ) {
        let (basis, mut timed) = pieces::times(pieces, hours);
        if pieces.is_empty() && !survey::is_task(&program[node]) {
            let answered = deeds.iter().filter(|it| matches!(it.act, Act::Answered(_)));
            timed = answered.map(|it| (1.0, span(it.since, it.at))).collect();
        }
        if timed.is_empty() {
            return;
        }
        let (pointer, count) = (pointer_to("/durations", &program[node].id), timed.len());
        let line = fit::by_size(&timed);
        let times = Vec::from_iter(timed.iter().map(|(_, time)| *time));
        let (set_up, per_member) = line.unwrap_or_else(|| (Some(fit::times(&times)), Value::Null));
        self.sheet.put(&pointer, None);
        self.find(format!("{pointer}/setUp"), set_up, basis, count);
        let pointer = format!("{pointer}/perMember");
        if !per_member.is_null() {
            self.find(pointer, Some(per_member), Basis::Sizes, count);
        } else if program[node].batch().is_some() || timed.iter().any(|it| it.0 > 1.0) {
            self.find(pointer, None, Basis::NoSizes, count);
        }
    }

    fn add_fields(&mut self, pointer: &str, destination: &Destination, given: &[&Value]) {
        let mut fields = BTreeMap::<&Text, Vec<&Value>>::new();
        for (name, value) in given.iter().filter_map(|it| it.as_map()).flatten() {
            if destination.takes(name, value) {
                fields.entry(name).or_default().push(value);
            }
        }
        // A load gives a field always or never.
        fields.retain(|_, values| values.len() * 2 >= given.len());
        for (name, values) in fields {
            let (pointer, count) = (pointer_to(pointer, name), values.len());
            self.find(pointer, fit::values(values), Basis::Results, count);
        }
    }

    fn add_outcomes(&mut self, program: &Program, node: NodeId, deeds: &[&Deed]) {
        let (mut results, mut faults, mut failed) = (Vec::new(), BTreeMap::new(), 0);
        for deed in deeds {
            match &deed.act {
                Act::Answered(result) => results.push(result),
                Act::Faulted(fault) => *faults.entry(&fault.name).or_insert(0) += 1,
                Act::FailedAttempt { .. } => failed += 1,
                _ => {}
            }
        }
        let id = &program[node].id;
        let destination = Destination::of_result(program, node);
        self.add_fields(&pointer_to("/results", id), &destination, &results);

        // A load has room for one kind of failure, and a fault changes where a case goes.
        let (pointer, faulted) = (pointer_to("/failures", id), faults.values().sum::<usize>());
        let ended = results.len() + faulted;
        if let Some((name, count)) = faults.into_iter().max_by_key(|(_, count)| *count) {
            let (rate, fault) = (fit::share(count, ended), name.clone().into());
            let failure = object([("rate", rate), ("fault", fault)]);
            let basis = Basis::Faults(faulted - count + failed);
            self.find(pointer, Some(failure), basis, ended);
        } else if survey::is_job(&program[node]) && ended + failed > 0 {
            let rate = (failed > 0).then(|| fit::share(failed, ended + failed));
            self.find(pointer, rate, Basis::Attempts, ended + failed);
        }
    }

    fn add_messages(&mut self, program: &Program, deeds: &BTreeMap<NodeId, Vec<&Deed>>) {
        let mut awaited = BTreeMap::<&Text, Vec<&Deed>>::new();
        for (&node, deeds) in deeds {
            let listener = program[node].as_listener().filter(|it| !it.start);
            if let Some(Trigger::Message(name) | Trigger::Signal(name)) =
                listener.map(|it| &it.trigger)
            {
                let ended = deeds
                    .iter()
                    .filter(|it| matches!(it.act, Act::Heard(_) | Act::Unheard));
                awaited.entry(name).or_default().extend(ended);
            }
        }
        for (name, waits) in awaited.iter().filter(|(_, waits)| !waits.is_empty()) {
            let heard = waits.iter().filter_map(|deed| match &deed.act {
                Act::Heard(data) => Some((span(deed.since, deed.at), data)),
                _ => None,
            });
            let (delays, data): (Vec<f64>, Vec<&Value>) = heard.unzip();
            let pointer = pointer_to("/messages", name);
            let chance = fit::share(delays.len(), waits.len());
            if !delays.is_empty() {
                let after = Some(fit::times(&delays));
                self.find(
                    format!("{pointer}/after"),
                    after,
                    Basis::Waits,
                    delays.len(),
                );
            }
            self.find(
                format!("{pointer}/chance"),
                Some(chance),
                Basis::Waits,
                waits.len(),
            );
            // A load checks a message's data against the first activity that listens for it.
            let is_first =
                |it: &(NodeId, &_, &Text)| it.2 == *name && !survey::starts(&program[it.0]);
            if let Some((node, listener, _)) = survey::listeners(program).find(is_first) {
                let destination = Destination::of_output(program, node, &listener.output);
                self.add_fields(&format!("{pointer}/data"), &destination, &data);
            }
        }
    }
}
