//! Users' data and the engine's ids, as people read them.

use std::sync::Arc;

use foldhash::HashMap;
use leptos::prelude::*;
use tabane_kernel::InstanceState;
use tabane_runtime::instances::Instance;
use tabane_runtime::repository::{GetLabels, Labels};
use tabane_runtime::{Id, Map, Timestamp, Value, WorkId};

use super::backend::Later;
use super::{Console, controls};
use crate::document::capitalize;
use crate::language::{intl, t};
use crate::widgets::{element, span};

/// The kinds of activity that take time, and so mean something to whoever is waiting.
pub const STEPS: [&str; 5] = ["task", "invoke", "receive", "wait", "call"];
/// Of a list or an object.
const MOST_PARTS: usize = 200;
const SUMMARY_FIELDS: usize = 3;
const SUMMARY_CHARS: usize = 60;

/// The labels of the definitions that have come up. A definition never changes.
#[derive(Default)]
pub struct KnownLabels(HashMap<Id, ArcRwSignal<Option<Arc<Labels>>>>);

/// What a definition calls things. Where it has no name, or until it has been fetched, the id is made readable.
#[derive(Clone, Default, PartialEq)]
pub struct Names(pub Arc<Labels>);

/// `withinBudget` and `within_budget` are "Within budget".
pub fn readable(id: &str) -> String {
    let (mut words, mut follows_lower) = (String::new(), false);
    let mut letters = id.chars().peekable();
    while let Some(letter) = letters.next() {
        if letter.is_uppercase() && follows_lower {
            words.push(' ');
        }
        match letter {
            '_' | '-' => words.push(' '),
            _ if follows_lower && letters.peek().is_some_and(|next| next.is_lowercase()) => {
                words.extend(letter.to_lowercase())
            }
            _ => words.push(letter),
        }
        follows_lower = letter.is_lowercase();
    }
    capitalize(words)
}

impl Names {
    pub fn process(&self, id: &str) -> String {
        (self.0.name.as_deref()).map_or_else(|| readable(id), str::to_owned)
    }

    pub fn activity(&self, id: &str) -> String {
        (self.0.activities.get(id)).map_or_else(|| readable(id), ToString::to_string)
    }

    pub fn variable(&self, name: &str) -> String {
        (self.0.variables.get(name)).map_or_else(|| readable(name), ToString::to_string)
    }

    /// Each variable that has a value, under its label.
    pub fn facts(&self, variables: &Map) -> AnyView {
        let given = variables.iter().filter(|(_, value)| !value.is_null());
        let rows = (given.take(MOST_PARTS)).map(|(name, value)| (self.variable(name), view(value)));
        let mut rows: Vec<_> = rows.collect();
        let more = variables.values().filter(|it| !it.is_null()).count() - rows.len();
        rows.extend((more > 0).then(|| (String::new(), and_more(more))));
        controls::facts(rows)
    }

    /// The first few values in one line, such as "Amount 1,250 · Taxi".
    pub fn summary(&self, variables: &Map) -> String {
        let brief = |(name, value): (&tabane_runtime::Text, &Value)| match value {
            Value::Text(given) if given.is_empty() => None,
            Value::Text(_) => Some(text(value).chars().take(SUMMARY_CHARS).collect()),
            Value::Int(_) | Value::Float(_) => {
                Some(format!("{} {}", self.variable(name), text(value)))
            }
            _ => None,
        };
        let parts: Vec<String> = variables
            .iter()
            .filter_map(brief)
            .take(SUMMARY_FIELDS)
            .collect();
        parts.join(" · ")
    }
}

impl Console {
    /// It is tracked. A user who may not start the process names one of its tasks.
    pub fn names(self, definition: Option<Id>, task: Option<WorkId>) -> Names {
        let Some(definition) = definition else {
            return Names::default();
        };
        let known = self.labels.read_value().0.get(&definition).cloned();
        let labels = known.unwrap_or_else(|| {
            let labels = ArcRwSignal::default();
            (self.labels.write_value().0).insert(definition, labels.clone());
            let own = labels.clone();
            let fetching: Later<()> = Box::pin(async move {
                match self.get(GetLabels { definition, task }).await {
                    Ok(labels) => own.set(Some(Arc::new(labels))),
                    // The next view to ask may fare better.
                    Err(_) => drop(self.labels.write_value().0.remove(&definition)),
                }
            });
            leptos::task::spawn_local(fetching);
            labels
        });
        Names(labels.get().unwrap_or_default())
    }
}

/// A value in one line. Dates have come as JSON, and so as text.
pub fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Bool(true) => t!("Yes").into(),
        Value::Bool(false) => t!("No").into(),
        Value::Int(number) => intl::number(number),
        Value::Float(number) => intl::number(number),
        Value::Text(text) => match Timestamp::parse(text) {
            Ok(at) if at.to_string() == **text => intl::time(at),
            _ => text.to_string(),
        },
        _ => value.to_text().to_string(),
    }
}

fn and_more(count: usize) -> AnyView {
    span("hint", t!("And {0} more", intl::number(count)))
}

pub fn view(value: &Value) -> AnyView {
    match value {
        Value::Map(fields) => Names::default().facts(fields),
        Value::List(items) => {
            let shown = items.iter().take(MOST_PARTS).map(view);
            let more = (items.len() > MOST_PARTS).then(|| and_more(items.len() - MOST_PARTS));
            let rows = shown
                .chain(more)
                .map(|it| element("li", "", None, vec![it]));
            element("ul", "several", None, rows.collect())
        }
        _ => span("datum", text(value)),
    }
}

pub fn reference(instance: &Instance) -> String {
    let key = instance.business_key.as_ref();
    key.map_or_else(|| format!("#{}", instance.id), ToString::to_string)
}

pub fn instance_state(instance: &Instance) -> AnyView {
    let (class, icon, word) = instance_look(instance);
    controls::badge(class, icon, word)
}

/// Its state's class, icon and word.
pub fn instance_look(instance: &Instance) -> (&'static str, &'static str, &'static str) {
    match instance.state {
        InstanceState::Completed if instance.carrier.is_some() => {
            ("state-running", "flow", t!("Bundled"))
        }
        InstanceState::Completed => ("state-completed", "tick", t!("Completed")),
        InstanceState::Faulted => ("state-faulted", "warning", t!("Faulted")),
        InstanceState::Terminated => ("state-canceled", "canceled", t!("Terminated")),
        _ if instance.incidents > 0 => ("state-faulted", "warning", t!("Incident")),
        _ if instance.suspended => ("state-waiting", "wait", t!("Suspended")),
        _ => ("state-running", "running", t!("In progress")),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn ids_become_words() {
        for (id, words) in [
            ("withinBudget", "Within budget"),
            ("order_id", "Order id"),
            ("customerURL", "Customer URL"),
            ("金額", "金額"),
        ] {
            assert_eq!(super::readable(id), words);
        }
    }
}
