//! What is seen of an instance after a step, and how that differs from what was expected.

use foldhash::HashSet;
use tabane_runtime::instances::Instance;
use tabane_runtime::{InstanceState, Map, Text, Value};

use super::format::Expect;

/// A longer path is not recorded, and a longer list is cut short in a message.
const MOST_LISTED: usize = 30;
const MOST_CHARS: usize = 200;

/// An instance, with those that it has called.
pub(super) struct Observation {
    pub instance: Instance,
    pub path: Vec<Text>,
    pub waiting: Vec<Text>,
    /// Activities and messages.
    pub incidents: Vec<(Text, Text)>,
    pub visited: HashSet<Text>,
    pub replies: Map,
    /// The decisions of the step, in words.
    pub reasons: Vec<String>,
    pub moment: Option<usize>,
}

impl Observation {
    fn stopped(&self) -> Vec<Text> {
        self.incidents
            .iter()
            .map(|(activity, _)| activity.clone())
            .collect()
    }

    /// An expectation that holds now, with only the variables and replies that are new since `earlier`.
    pub fn to_expect(&self, earlier: Option<&Self>) -> Expect {
        let news = |now: &Map, before: Option<&Map>| -> Map {
            let was = |name| {
                before
                    .and_then(|before| before.get(name))
                    .unwrap_or(&Value::Null)
            };
            let changed = now.iter().filter(|(name, value)| was(*name) != *value);
            changed
                .map(|(name, value)| (name.clone(), value.clone()))
                .collect()
        };
        let has_ended = self.instance.state.has_ended();
        let mut waiting = self.waiting.clone();
        let is_short = self.path.len() <= MOST_LISTED;
        waiting.sort_unstable();
        // A path that is just what waits now would only repeat that.
        let is_telling = !self.path.iter().all(|id| waiting.binary_search(id).is_ok());
        Expect {
            path: (is_short && is_telling).then(|| self.path.clone()),
            waiting: (!has_ended).then_some(waiting),
            incidents: (!self.incidents.is_empty()).then(|| self.stopped()),
            variables: news(
                &self.instance.variables,
                earlier.map(|earlier| &earlier.instance.variables),
            ),
            replies: news(&self.replies, earlier.map(|earlier| &earlier.replies)),
            state: has_ended.then_some(self.instance.state),
            fault: self.instance.fault.as_ref().map(|fault| fault.name.clone()),
            ..Expect::default()
        }
    }

    pub fn differences(&self, expect: &Expect) -> Vec<String> {
        let mut found = Vec::new();
        let mut differ = |subject: &str, expected: String, actual: String| {
            found.push(format!("{subject}: expected {expected}, found {actual}"));
        };
        if let Some(path) = expect.path.as_ref().filter(|path| **path != self.path) {
            differ("path", list(path), list(&self.path));
        }
        for (subject, expected, actual) in [
            ("waiting", &expect.waiting, &self.waiting),
            ("incidents", &expect.incidents, &self.stopped()),
        ] {
            if let Some(expected) = expected.as_ref().filter(|it| sorted(it) != sorted(actual)) {
                differ(subject, list(expected), list(actual));
            }
        }
        for (kind, expected, actual) in [
            ("variable", &expect.variables, &self.instance.variables),
            ("reply to", &expect.replies, &self.replies),
        ] {
            for (name, value) in expected {
                let actual = actual.get(name);
                if !actual.is_some_and(|actual| is_same(value, actual)) {
                    differ(
                        &format!("{kind} {name}"),
                        shown(value),
                        actual.map_or("none".into(), shown),
                    );
                }
            }
        }
        let state = self.instance.state;
        if let Some(expected) = expect.state.filter(|expected| *expected != state) {
            differ("state", format!("{expected:?}"), format!("{state:?}"));
        }
        let fault = self.instance.fault.as_ref().map(|fault| &fault.name);
        if let Some(expected) = expect
            .fault
            .as_ref()
            .filter(|expected| Some(*expected) != fault)
        {
            differ(
                "fault",
                expected.to_string(),
                fault.map_or("none", |name| name).into(),
            );
        }
        let missed = expect
            .visited
            .iter()
            .filter(|id| !self.visited.contains(*id));
        found.extend(missed.map(|id| format!("`{id}` should have started, and has not")));
        let reached = expect
            .not_visited
            .iter()
            .filter(|id| self.visited.contains(*id));
        found.extend(reached.map(|id| format!("`{id}` has started, and should not have")));
        found
    }

    /// What has gone wrong without having been expected.
    pub fn troubles(&self, expect: Option<&Expect>) -> Vec<String> {
        let mut found = Vec::new();
        if expect.is_none_or(|expect| expect.incidents.is_none()) {
            let incidents = self.incidents.iter().take(MOST_LISTED);
            found.extend(
                incidents.map(|(id, message)| format!("`{id}` has an incident: {message}")),
            );
        }
        let is_foreseen = expect.is_some_and(|expect| {
            expect.fault.is_some() || expect.state == Some(InstanceState::Faulted)
        });
        if let Some(fault) = self.instance.fault.as_ref().filter(|_| !is_foreseen) {
            found.push(format!("no handler took the fault {}", fault.name));
        }
        found
    }
}

fn sorted(ids: &[Text]) -> Vec<Text> {
    let mut ids = ids.to_vec();
    ids.sort_unstable();
    ids
}

pub(super) fn list(ids: &[Text]) -> String {
    let mut names: Vec<_> = ids
        .iter()
        .take(MOST_LISTED)
        .map(|id| format!("`{id}`"))
        .collect();
    match ids.len().saturating_sub(MOST_LISTED) {
        0 if ids.is_empty() => names.push("nothing".into()),
        0 => {}
        more => names.push(format!("{more} more")),
    }
    names.join(", ")
}

fn shown(value: &Value) -> String {
    format!("{value:.MOST_CHARS$}")
}

/// Equality as JSON has it: a date is its text, 1 is 1.0, and an object's order does not count.
fn is_same(expected: &Value, actual: &Value) -> bool {
    match (expected, actual) {
        (Value::List(a), Value::List(b)) => {
            a.len() == b.len() && a.iter().zip(&**b).all(|(a, b)| is_same(a, b))
        }
        (Value::Map(a), Value::Map(b)) => {
            a.len() == b.len()
                && a.iter()
                    .all(|(name, a)| b.get(name).is_some_and(|b| is_same(a, b)))
        }
        (Value::Text(_), Value::Date(date)) => expected.to_timestamp().is_ok_and(|at| at == *date),
        (Value::Int(_) | Value::Float(_), Value::Int(_) | Value::Float(_)) => {
            expected.compare(actual).is_some_and(|order| order.is_eq())
        }
        _ => expected == actual,
    }
}
