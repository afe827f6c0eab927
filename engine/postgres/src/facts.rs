//! What the SQL views show of each record, as JSON beside its body. `sql/2-facts.sql` reads it.
//!
//! It follows from the one record alone. Activities that have not ended are told by the instance's state, and
//! those that have by its history, so that history holds each only once.

use std::collections::BTreeMap;
use std::io;

use serde::Serialize;
use serde_json::ser::{CharEscape, CompactFormatter, Formatter};
use serde_json::{Value as Json, json};
use tabane_kernel::{ActivityRecord, Event, Part, Unended, VariableName};
use tabane_model::program::NodeKind;
use tabane_runtime::history::{Entry, HistoryRecord, MessageFlag};
use tabane_runtime::instances::InstanceRecord;
use tabane_runtime::repository::DefinitionRecord;
use tabane_runtime::store::Record;
use tabane_runtime::tasks::TaskRecord;
use tabane_runtime::{Error, Id, InstanceState, Result, Text, Timestamp, Value, WorkId};

use crate::address::Address;

/// The number of the process's own scope.
const ROOT: u64 = 1;

const NODE: i16 = -1;
const BLOCK: i16 = -2;
const LINK: i16 = -3;

/// The instance by which the views find the record.
pub(crate) fn instance(record: &Record) -> Option<Id> {
    match record {
        Record::Instance(instance) => Some(instance.id),
        Record::Task(task) => task.piece.members.first().map(|member| member.instance),
        _ => None,
    }
}

pub(crate) fn of(record: &Record) -> Result<Option<String>> {
    match record {
        Record::Instance(instance) => text(&InstanceFacts::of(instance)),
        Record::History(history) => text(&HistoryFacts::of(history)),
        Record::Part(part) => match &**part {
            Part::Page(page) => text(&Live::of(page.unended())),
            Part::Value(value) => text(&Typed::of(value)),
        },
        Record::Task(task) => text(&task_facts(task)),
        Record::Counter(counter) => text(&json!({ "next": counter.last_id.saturating_add(1) })),
        Record::Definition(it) => text(&json!({
            "tenant": it.tenant, "process": it.process, "version": it.version, "name": it.name,
            "deployment": it.deployment, "resource": it.resource, "deleted": it.deleted,
        })),
        Record::Deployment(it) => text(&json!({
            "tenant": it.tenant, "name": it.name, "category": it.category,
            "deployed": it.deployed_at.millis(), "engine": env!("CARGO_PKG_VERSION"),
        })),
        // The content is the end of the body, and is not stored twice.
        Record::Resource(it) => text(&json!({ "name": it.name, "length": it.content.len() })),
        Record::Draft(it) => text(&json!({
            "tenant": it.tenant, "name": it.name, "content": it.content, "deployment": it.deployment,
            "created": it.created_at.millis(), "saved": it.saved_at.millis(),
        })),
        Record::User(it) => text(&json!({
            "tenant": it.tenant, "id": it.profile.id, "first": it.profile.first_name, "last": it.profile.last_name,
            "email": it.profile.email, "groups": it.groups.iter().map(|(_, serial)| serial).collect::<Vec<_>>(),
        })),
        Record::Group(it) => text(&json!({
            "tenant": it.tenant, "id": it.group.id, "serial": it.serial, "name": it.group.name, "type": it.group.group_type,
        })),
        _ => return Ok(None),
    }
    .map(Some)
}

/// The rows that give names to the node and link numbers of a definition.
pub(crate) fn outline(definition: &DefinitionRecord) -> Result<Vec<(Address, String)>> {
    let Ok(program) = definition.compile() else {
        return Ok(Vec::new());
    };
    let mut rows = Vec::new();
    let mut add = |kind, number: u32, facts: Json| {
        let owner = definition.id.0.cast_signed();
        text(&facts).map(|facts| {
            rows.push((
                Address {
                    owner,
                    kind,
                    number: number.into(),
                },
                facts,
            ))
        })
    };
    for (id, node) in program.iter() {
        let shown = &program[program.shown(id)];
        if !shown.hidden {
            let mut facts =
                json!({ "id": shown.id, "name": shown.name, "kind": shown.kind_name() });
            if let (None, Some(root)) = (node.parent, node.as_scope()) {
                facts["variables"] = json!(root.variables.keys().collect::<Vec<_>>());
                facts["hasForm"] = json!(
                    root.variables
                        .values()
                        .any(|variable| variable.input.is_some())
                );
            }
            if let NodeKind::Task(task) = &shown.kind {
                facts["formKey"] = json!(task.form_key);
            }
            add(NODE, id.0, facts)?;
        }
        if !node.block_children().is_empty() {
            add(BLOCK, id.0, json!(node.block_children()))?;
        }
    }
    for (number, link) in (0..).zip(&program.links) {
        add(LINK, number, json!({ "id": link.id }))?;
    }
    Ok(rows)
}

fn text(facts: &impl Serialize) -> Result<String> {
    let mut serializer =
        serde_json::Serializer::with_formatter(Vec::with_capacity(256), WithoutNul);
    facts.serialize(&mut serializer).map_err(Error::storage)?;
    String::from_utf8(serializer.into_inner()).map_err(Error::storage)
}

/// Postgres's text cannot hold NUL, and one of them would fail every query that came across it.
struct WithoutNul;

impl Formatter for WithoutNul {
    fn write_char_escape<W: ?Sized + io::Write>(
        &mut self,
        writer: &mut W,
        escape: CharEscape,
    ) -> io::Result<()> {
        match escape {
            CharEscape::AsciiControl(0) => writer.write_all("\u{fffd}".as_bytes()),
            other => CompactFormatter.write_char_escape(writer, other),
        }
    }
}

/// A value whose type survives in JSON. Text, booleans, whole numbers and null stand for themselves.
#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Typed<'a> {
    Date(i64),
    Double(f64),
    Json(&'a Value),
    #[serde(untagged)]
    Plain(&'a Value),
}

impl<'a> Typed<'a> {
    fn of(value: &'a Value) -> Self {
        match value {
            Value::Date(date) => Self::Date(date.millis()),
            Value::Float(number) => Self::Double(*number),
            Value::List(_) | Value::Map(_) => Self::Json(value),
            _ => Self::Plain(value),
        }
    }

    fn all(variables: impl IntoIterator<Item = (&'a Text, &'a Value)>) -> BTreeMap<&'a Text, Self> {
        variables
            .into_iter()
            .map(|(name, value)| (name, Self::of(value)))
            .collect()
    }
}

/// Number, node, parent, scope, repeat, first and last child, state, and start in milliseconds after a base.
type Activity = (u64, u32, u64, u64, u64, u64, u64, u8, Option<i64>);

fn activity(it: &ActivityRecord, base: i64) -> Activity {
    let start = it.started_at.map(|start| start.millis() - base);
    (
        it.number,
        it.node.0,
        it.parent,
        it.scope,
        it.repeat,
        it.first_child,
        it.last_child,
        it.state as u8,
        start,
    )
}

#[derive(Default, Serialize)]
struct Live {
    #[serde(rename = "a", skip_serializing_if = "Vec::is_empty")]
    activities: Vec<Activity>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    turns: Vec<(Activity, u32)>,
}

impl Live {
    fn of(unended: impl Iterator<Item = Unended>) -> Self {
        let mut live = Self::default();
        unended.for_each(|item| match item {
            Unended::Activity(record) => live.activities.push(activity(&record, 0)),
            Unended::Turns(first, position) => live.turns.push((activity(&first, 0), position)),
        });
        live
    }
}

#[derive(Serialize)]
struct InstanceFacts<'a> {
    definition: u64,
    state: InstanceState,
    started: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    ended: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    key: Option<&'a Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    by: Option<&'a Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a Text>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    suspended: bool,
    /// The calling instance and activity.
    #[serde(skip_serializing_if = "Option::is_none")]
    caller: Option<(u64, u64)>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    variables: BTreeMap<&'a Text, Typed<'a>>,
    /// The position or name of each large variable, and its part.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    large: Vec<(Json, u64)>,
    #[serde(flatten)]
    live: Live,
}

impl<'a> InstanceFacts<'a> {
    fn of(instance: &'a InstanceRecord) -> Self {
        let large = instance
            .state
            .large_variables()
            .map(|(name, part)| match name {
                VariableName::Declared(position) => (json!(position), part),
                VariableName::Undeclared(name) => (json!(name), part),
            });
        let (variables, large) = match &instance.merged {
            Some(merged) => (Typed::all(&merged.data), Vec::new()),
            None => (
                Typed::all(
                    instance
                        .searchable
                        .iter()
                        .map(|(name, value)| (name, value)),
                ),
                large.collect(),
            ),
        };
        Self {
            definition: instance.definition.0,
            state: instance.state.status(),
            started: instance.started_at.millis(),
            ended: instance.ended_at.map(Timestamp::millis),
            key: instance.business_key.as_ref(),
            by: instance.started_by.as_ref(),
            reason: instance
                .state
                .reason()
                .or(instance.state.fault().map(|fault| &fault.name)),
            suspended: instance.suspended,
            caller: instance
                .parent
                .map(|parent| (parent.instance.0, parent.handle.number())),
            variables,
            large,
            live: Live::of(instance.state.unended()),
        }
    }
}

/// These are most of the rows, so their names are short.
#[derive(Default, Serialize)]
struct HistoryFacts<'a> {
    #[serde(rename = "t")]
    time: i64,
    #[serde(rename = "d")]
    definition: u64,
    #[serde(rename = "a", skip_serializing_if = "Vec::is_empty")]
    ended_activities: Vec<Activity>,
    /// Link, repeat number and value.
    #[serde(rename = "l", skip_serializing_if = "Vec::is_empty")]
    links: Vec<(u32, u64, bool)>,
    /// Scope node, scope number, name and value. The instance has the process's own.
    #[serde(rename = "v", skip_serializing_if = "Vec::is_empty")]
    inner_variables: Vec<(u32, u64, &'a Text, Typed<'a>)>,
    /// Scope node, scope number, set, key and validity.
    #[serde(rename = "c", skip_serializing_if = "Vec::is_empty")]
    correlations: Vec<(u32, u64, &'a Text, &'a Text, bool)>,
    /// Id, activity number and flag.
    #[serde(rename = "m", skip_serializing_if = "Vec::is_empty")]
    messages: Vec<(WorkId, u64, MessageFlag)>,
}

impl<'a> HistoryFacts<'a> {
    fn of(history: &'a HistoryRecord) -> Self {
        let mut facts = Self {
            time: history.at.millis(),
            definition: history.definition.0,
            ..Self::default()
        };
        for entry in &history.entries {
            match entry {
                Entry::Step(events) => events.iter().for_each(|event| facts.add(event)),
                Entry::Message(note) => facts.messages.push((note.message, note.number, note.flag)),
                _ => {}
            }
        }
        facts
    }

    fn add(&mut self, event: &'a Event) {
        match event {
            Event::Activity(record) if record.state.has_ended() => {
                self.ended_activities.push(activity(record, self.time))
            }
            Event::Link {
                link,
                repeat,
                value,
            } => self.links.push((link.0, *repeat, *value)),
            Event::Variable {
                scope,
                scope_number,
                name,
                value,
                ..
            } if *scope_number != ROOT => {
                self.inner_variables
                    .push((scope.0, *scope_number, name, Typed::of(value)));
            }
            Event::Correlation {
                scope,
                scope_number,
                set,
                key,
                valid,
            } => {
                self.correlations
                    .push((scope.0, *scope_number, set, key, *valid));
            }
            _ => {}
        }
    }
}

fn task_facts(task: &TaskRecord) -> Json {
    let (place, members) = (task.piece.place.as_ref(), &task.piece.members);
    let variables = match &task.local_variables {
        Value::Map(variables) => Some(Typed::all(&**variables)),
        _ => None,
    };
    let millis = |time: Option<Timestamp>| time.map(Timestamp::millis);
    let mut facts = json!({
        "tenant": task.tenant, "name": task.name, "description": task.description, "parent": task.parent,
        "definition": place.map(|place| place.definition.0), "node": place.map(|place| place.node),
        "activity": place.map(|place| &place.activity), "formKey": task.form_key,
        "members": members.iter().map(|member| (member.instance.0, member.handle.number())).collect::<Vec<_>>(),
        "assignee": task.assignee, "owner": task.owner, "delegation": task.delegation,
        "users": task.candidate_users, "groups": task.candidate_groups, "priority": task.priority,
        "created": task.created_at.millis(), "claimed": millis(task.claimed_at), "due": millis(task.due),
        "ended": millis(task.ended_at), "canceled": task.canceled.then_some(true),
        "suspended": task.suspended.then_some(true), "variables": variables,
    });
    if let Json::Object(fields) = &mut facts {
        fields.retain(|_, value| !value.is_null());
    }
    facts
}
