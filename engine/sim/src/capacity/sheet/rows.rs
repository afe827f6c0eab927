//! Which values a load can give a program, in the order of the table.

use tabane_expr::{Text, Value};
use tabane_model::Program;

use super::{Format, Sheet};
use crate::capacity::load::pointer_to;
use crate::capacity::survey::{self, Destination};
use crate::capacity::{Names, value_at};

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub section: &'static str,
    /// The activity, pool, message or calendar that it is about.
    pub subject: Option<Text>,
    pub label: Text,
    pub pointer: String,
    pub format: Format,
    /// What it means to leave it empty.
    pub blank: &'static str,
    /// The id of its activity.
    pub activity: Option<Text>,
}

#[derive(Default)]
struct Table {
    rows: Vec<Row>,
    section: &'static str,
    subject: Option<Text>,
    activity: Option<Text>,
}

impl Table {
    fn begin(&mut self, section: &'static str, subject: Option<&Text>) {
        (self.section, self.subject, self.activity) = (section, subject.cloned(), None);
    }

    fn add(&mut self, label: &str, keys: &[&str], format: Format, blank: &'static str) {
        self.rows.push(Row {
            section: self.section,
            subject: self.subject.clone(),
            label: label.into(),
            pointer: keys
                .iter()
                .fold(String::new(), |parent, key| pointer_to(&parent, key)),
            format,
            blank,
            activity: self.activity.clone(),
        });
    }

    /// A row for each field of a form. Where any variable could be given, they share one.
    fn add_fields(&mut self, label: &str, keys: &[&str], destination: &Destination) {
        if !destination.is_form {
            return self.add(label, keys, Format::Fields, "none");
        }
        for field in &destination.fields {
            let label = field.label.as_ref().unwrap_or(&field.name);
            self.add(
                label,
                &[keys, &[&field.name]].concat(),
                Format::Values(field.value_type),
                "not given",
            );
        }
    }
}

impl Sheet {
    pub fn rows(&self, program: &Program) -> Vec<Row> {
        let has =
            |section, name: &str| self.load.get(section).and_then(|entries| entries.get(name));
        let calendars = self.names("/calendars");
        let mut table = Table::default();
        table.begin("Cases", None);
        table.add("Arrivals", &["arrivals"], Format::Arrivals, "");
        if !calendars.is_empty() {
            table.add(
                "Arrival hours",
                &["arrivals", "calendar"],
                Format::Calendar,
                "Always",
            );
        }
        table.add("Deadline", &["deadline"], Format::Time, "none");
        let mut start = Destination::of_start(program);
        // Samples go over `data`, so a field that they all have needs no row.
        let samples = self.get("/samples").and_then(Value::as_list);
        let is_sampled =
            |name: &str| samples.is_some_and(|all| all.iter().all(|it| it.get(name).is_some()));
        start.fields.retain(|field| !is_sampled(&field.name));
        table.add_fields("Data", &["data"], &start);
        if self.data_file().is_some() {
            table.add(
                "Ignored columns",
                &["dataFile", "ignore"],
                Format::List,
                "none",
            );
            table.add(
                "Decimal mark",
                &["dataFile", "decimal"],
                Format::Text,
                "as in the file",
            );
        }

        let named = program
            .nodes
            .iter()
            .filter(|node| survey::is_task(node))
            .flat_map(survey::performers)
            .flatten();
        let pools: Names<()> = named
            .chain(self.names("/pools"))
            .map(|name| (name, ()))
            .collect();
        for name in pools.keys() {
            table.begin("People", Some(name));
            table.add(
                "How many",
                &["pools", name, "size"],
                Format::Whole,
                "no limit",
            );
            if !calendars.is_empty() {
                table.add(
                    "Hours",
                    &["pools", name, "calendar"],
                    Format::Calendar,
                    "Always",
                );
            }
        }

        let merges = program
            .nodes
            .iter()
            .filter_map(|node| node.batch())
            .any(|batch| batch.merge);
        for (id, node) in survey::work(program) {
            table.begin("Work", Some(survey::title(node)));
            table.activity = Some(node.id.clone());
            let has_members =
                has("durations", &node.id).is_some_and(|times| times.get("perMember").is_some());
            if merges || has_members || node.batch().is_some() {
                table.add(
                    "Set-up",
                    &["durations", &node.id, "setUp"],
                    Format::Times,
                    "no time",
                );
                table.add(
                    "Per member",
                    &["durations", &node.id, "perMember"],
                    Format::Times,
                    "no time",
                );
            } else {
                table.add(
                    "Takes",
                    &["durations", &node.id, "setUp"],
                    Format::Times,
                    "no time",
                );
            }
            table.add_fields(
                "Result",
                &["results", &node.id],
                &Destination::of_result(program, id),
            );
            if !survey::is_task(node) || has("failures", &node.id).is_some() {
                table.add("Fails", &["failures", &node.id], Format::Failure, "never");
            }
        }

        let awaited = survey::listeners(program).filter(|(_, listener, _)| !listener.start);
        for name in awaited
            .map(|(_, _, name)| (name.clone(), ()))
            .collect::<Names<()>>()
            .keys()
        {
            table.begin("Messages", Some(name));
            table.add(
                "Comes after",
                &["messages", name, "after"],
                Format::Times,
                "never",
            );
            table.add(
                "Chance",
                &["messages", name, "chance"],
                Format::Chance,
                "100%",
            );
            table.add("Data", &["messages", name, "data"], Format::Fields, "none");
        }

        for name in &calendars {
            table.begin("Calendars", Some(name));
            table.add(
                "Working hours",
                &["calendars", name, "hours"],
                Format::List,
                "Mon-Fri 09:00-17:00",
            );
            table.add(
                "Time zone",
                &["calendars", name, "zone"],
                Format::Text,
                "UTC",
            );
            table.add(
                "Holidays",
                &["calendars", name, "holidays"],
                Format::List,
                "none",
            );
        }

        table.begin("Simulation", None);
        table.add(
            "Cases",
            &["cases"],
            Format::Whole,
            if self.data_file().is_some() || self.samples() > 0 {
                "one for each row"
            } else {
                "10,000"
            },
        );
        table.add("Warm-up cases", &["warmUp"], Format::Whole, "a tenth more");
        table.add("Replications", &["replications"], Format::Whole, "1");
        table.add("Seed", &["seed"], Format::Whole, "1");
        table.add("Starts on", &["start"], Format::Text, "2024-01-01");
        table.rows
    }

    /// The names of the properties of an object.
    pub fn names(&self, pointer: &str) -> Vec<Text> {
        let properties = value_at(&self.load, pointer).and_then(Value::as_map);
        properties.map_or_else(Vec::new, |properties| properties.keys().cloned().collect())
    }
}
