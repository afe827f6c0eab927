//! What the world did to an instance, read back from its history.
//!
//! History has the variables that a result or a message wrote, and not the data itself. That is put together again as
//! far as the activity's `output` only copies.

use std::collections::BTreeMap;

use foldhash::HashMap;
use tabane_expr::{Map, Text, Timestamp, Value, is_identifier};
use tabane_kernel::Fault;
use tabane_model::Program;
use tabane_model::program::{Assignment, Binding, Node, NodeId, NodeKind, Output, Trigger};
use tabane_runtime::ActivityState;
use tabane_runtime::history::{HistoryEntry, HistoryEvent, InstanceAction, InstanceNote};
use tabane_runtime::instances::ActivityInstance;

/// The number of the process's own scope.
const PROCESS: u64 = 1;

pub enum Act {
    /// A task, a job or a call gave this result.
    Answered(Value),
    Faulted(Fault),
    FailedAttempt {
        error: Text,
        is_last: bool,
    },
    /// A message or a signal came with this data.
    Heard(Value),
    /// It stopped listening before one came.
    Unheard,
    Retried,
    Skipped,
    Set(Map),
}

pub struct Deed {
    pub at: Timestamp,
    /// When the activity began to wait.
    pub since: Timestamp,
    pub node: NodeId,
    /// How many older runs of the activity were waiting too.
    pub older: usize,
    pub act: Act,
}

#[derive(Default)]
pub struct Trace {
    /// The variables that it was started with.
    pub variables: Map,
    pub deeds: Vec<Deed>,
    /// Since when each run waits, by its activity and its number.
    waiting: BTreeMap<(NodeId, u64), Timestamp>,
}

/// Where the data goes that an activity waits for, if it is work or listens for a message or a signal.
fn output_of(node: &Node) -> Option<&Output> {
    match (&node.kind, node.as_listener()) {
        (NodeKind::Task(task), _) if task.skipped => None,
        (_, Some(listener)) => matches!(listener.trigger, Trigger::Message(_) | Trigger::Signal(_))
            .then_some(&listener.output),
        _ => crate::capacity::survey::output_of(node),
    }
}

/// The fields that lead to what an assignment copies, such as `order`, `id` for `result.order.id`.
fn copied_path(assignment: &Assignment) -> Option<Vec<&str>> {
    let source = assignment.value.expression.source().trim();
    let path: Vec<&str> = source.split('.').collect();
    let skipped = match assignment.value.bindings[..] {
        [Binding::Given(0)] => 1,
        [Binding::Field(_)] => 0,
        _ => return None,
    };
    (path.iter().all(|name| is_identifier(name))).then(|| path[skipped..].into())
}

fn place(data: &mut Value, path: &[&str], value: Value) {
    let Some((first, rest)) = path.split_first() else {
        *data = value;
        return;
    };
    let mut fields = data.as_map().cloned().unwrap_or_default();
    place(fields.entry((*first).into()).or_default(), rest, value);
    *data = fields.into();
}

/// Data from which an output would write these variables.
fn data_behind(output: &Output, written: Map) -> Value {
    let mut data = Value::Null;
    match output {
        Output::ByName if written.is_empty() => {}
        Output::ByName => data = written.into(),
        Output::Assign(assignments) => {
            for assignment in assignments {
                let target = assignment.to.as_ref().filter(|to| to.place.is_variable());
                let value = target.and_then(|to| written.get(&to.place.names()[0].text));
                if let Some((path, value)) = copied_path(assignment).zip(value) {
                    place(&mut data, &path, value.clone());
                }
            }
        }
    }
    data
}

/// The writes to the process's own variables before anything has run, by the numbers of their writers.
fn opening_writes(commit: &[HistoryEntry]) -> impl Iterator<Item = (u64, (Text, Value))> {
    let is_opening = |entry: &&HistoryEntry| match &entry.event {
        HistoryEvent::Variable { .. } => true,
        HistoryEvent::Instance(note) => note.action == InstanceAction::Started,
        HistoryEvent::Activity(run) => run.state == ActivityState::Unexecution,
        _ => false,
    };
    let opening = commit.iter().take_while(is_opening);
    opening.filter_map(|entry| match &entry.event {
        HistoryEvent::Variable {
            name,
            value,
            scope_number: PROCESS,
            writer,
            ..
        } => Some((*writer, (name.clone(), value.clone()))),
        _ => None,
    })
}

fn notes(commit: &[HistoryEntry], action: InstanceAction) -> impl Iterator<Item = &str> {
    commit.iter().filter_map(move |entry| match &entry.event {
        HistoryEvent::Instance(note) if note.action == action => note.detail.as_deref(),
        _ => None,
    })
}

impl Trace {
    pub fn of(program: &Program, history: &[HistoryEntry]) -> Self {
        let mut trace = Self::default();
        for commit in history.chunk_by(|one, next| one.commit == next.commit) {
            trace.add(program, commit);
        }
        trace
    }

    fn add(&mut self, program: &Program, commit: &[HistoryEntry]) {
        let (at, first) = (commit[0].at, self.deeds.len());
        let mut writes = HashMap::<u64, Map>::default();
        for entry in commit {
            if let HistoryEvent::Variable {
                name,
                value,
                writer,
                ..
            } = &entry.event
            {
                (writes.entry(*writer).or_default()).insert(name.clone(), value.clone());
            }
        }
        let has_incident = notes(commit, InstanceAction::Failed).next().is_some();
        let skipped: Vec<&str> = notes(commit, InstanceAction::Skipped).collect();
        for entry in commit {
            match &entry.event {
                HistoryEvent::Activity(run) => {
                    let is_skipped = skipped.contains(&&*run.activity);
                    self.add_run(program, at, run, is_skipped, &mut writes);
                }
                HistoryEvent::Fault {
                    activity,
                    number,
                    fault,
                } => {
                    let node = program.find(activity);
                    if let Some(node) = node.filter(|&it| program[it].as_listener().is_none()) {
                        self.end_wait(at, (node, *number), Some(Act::Faulted(fault.clone())));
                    }
                }
                HistoryEvent::Job(note) => {
                    let (error, is_last) = (note.error.clone(), has_incident);
                    let act = Act::FailedAttempt { error, is_last };
                    self.note(at, program.find(&note.activity), act);
                }
                HistoryEvent::Instance(InstanceNote { action, detail }) => {
                    let node = detail.as_ref().and_then(|id| program.find(id));
                    match action {
                        InstanceAction::Retried => self.note(at, node, Act::Retried),
                        InstanceAction::Skipped => self.note(at, node, Act::Skipped),
                        _ => {}
                    }
                }
                _ => {}
            }
        }
        // What no answer accounts for was given from outside.
        let given = opening_writes(commit).filter(|(writer, _)| writes.contains_key(writer));
        let given: Map = given.map(|(_, variable)| variable).collect();
        if commit[0].commit == 0 {
            self.variables = given;
        } else if !given.is_empty() {
            self.note(at, Some(NodeId::ROOT), Act::Set(given));
            self.deeds[first..].rotate_right(1);
        }
    }

    fn add_run(
        &mut self,
        program: &Program,
        at: Timestamp,
        run: &ActivityInstance,
        is_skipped: bool,
        writes: &mut HashMap<u64, Map>,
    ) {
        let found = program.find(&run.activity);
        let Some((node, output)) = found.and_then(|it| Some((it, output_of(&program[it])?))) else {
            return;
        };
        let (key, listens) = ((node, run.number), program[node].as_listener().is_some());
        let is_waiting = self.waiting.contains_key(&key);
        let mut data = || data_behind(output, writes.remove(&run.number).unwrap_or_default());
        let act = match run.state {
            ActivityState::Awaiting | ActivityState::Executing
                if !is_waiting && (!listens || run.state == ActivityState::Awaiting) =>
            {
                self.waiting.insert(key, at);
                return;
            }
            _ if !is_waiting => return,
            ActivityState::Completed if is_skipped => None,
            // A handler begins to run when it hears, where a `receive` ends.
            ActivityState::Completed | ActivityState::Executing if listens => {
                Some(Act::Heard(data()))
            }
            ActivityState::Completed => Some(Act::Answered(data())),
            state if state.has_ended() => listens.then_some(Act::Unheard),
            _ => return,
        };
        self.end_wait(at, key, act);
    }

    fn end_wait(&mut self, at: Timestamp, key @ (node, _): (NodeId, u64), act: Option<Act>) {
        if let Some((since, act)) = self.waiting.remove(&key).zip(act) {
            let older = self.waiting.range((node, 0)..key).count();
            self.deeds.push(Deed {
                at,
                since,
                node,
                older,
                act,
            });
        }
    }

    fn note(&mut self, at: Timestamp, node: Option<NodeId>, act: Act) {
        self.deeds.extend(node.map(|node| Deed {
            at,
            since: at,
            node,
            older: 0,
            act,
        }));
    }
}
