//! The rows of boundary events that Flowable keeps open while the engine has nothing listening: those of
//! errors, and those of events that have occurred for the last time without interrupting.

use std::collections::HashMap;

use tabane_model::Program;
use tabane_model::program::{Node, NodeId, NodeKind};
use tabane_runtime::instances::ActivityInstance;
use tabane_runtime::{ActivityState, Timestamp};

use super::bpmn::{host_of, is_error_boundary, loop_of};
use super::rows::Rows;

/// The rows that last as long as one run of an activity, or all its instances.
#[derive(Default)]
struct Guard {
    rows: Vec<usize>,
    /// How many runs of the activity they span just now.
    running: usize,
}

/// An activity's node, and its own number or else that of the scope in which it is repeated.
type Run = (NodeId, u64);

pub struct Boundaries<'a> {
    program: &'a Program,
    /// For each element that has boundary events: those of errors.
    errors: HashMap<&'a str, Vec<&'a Node>>,
    guards: HashMap<Run, Guard>,
    /// By element and scope.
    latest_runs: HashMap<(&'a str, u64), Run>,
    /// The number of the latest run of an event that does not interrupt, by its node and scope.
    latest_listeners: HashMap<(NodeId, u64), u64>,
}

impl<'a> Boundaries<'a> {
    pub fn new(program: &'a Program) -> Self {
        let mut errors = HashMap::<_, Vec<_>>::new();
        for node in &program.nodes {
            if let Some(host) = host_of(program, node) {
                let error = Some(node).filter(|node| is_error_boundary(node));
                errors.entry(host).or_default().extend(error);
            }
        }
        Self {
            program,
            errors,
            guards: HashMap::new(),
            latest_runs: HashMap::new(),
            latest_listeners: HashMap::new(),
        }
    }

    pub fn begin(
        &mut self,
        rows: &mut Rows,
        id: NodeId,
        activity: &ActivityInstance,
        at: Timestamp,
    ) {
        let node = &self.program[id];
        if matches!(&node.kind, NodeKind::OnEvent(it) if !it.interrupting) {
            self.latest_listeners
                .insert((id, activity.scope), activity.number);
        }
        let (element, run) = (node.element_id(), self.run(id, activity));
        let Some(errors) = self.errors.get(element) else {
            return;
        };
        self.latest_runs.insert((element, activity.scope), run);
        let guard = self.guards.entry(run).or_default();
        // The next repetition of a sequential loop begins in the commit in which the last one ended.
        let goes_on =
            (guard.rows.iter()).any(|&row| rows[row].end_time.is_none_or(|end| end == at));
        if !goes_on {
            guard.rows = errors
                .iter()
                .map(|event| rows.begin_node("boundaryEvent", event, at))
                .collect();
        }
        guard.running += 1;
        guard.rows.iter().for_each(|&row| rows[row].end(None));
    }

    pub fn end(&mut self, rows: &mut Rows, id: NodeId, activity: &ActivityInstance, at: Timestamp) {
        let node = &self.program[id];
        if let Some(guard) = self.guards.get_mut(&self.run(id, activity)) {
            guard.running = guard.running.saturating_sub(1);
            if guard.running == 0 {
                guard.rows.iter().for_each(|&row| rows[row].end(Some(at)));
            }
        } else if activity.state == ActivityState::Completed
            && self.latest_listeners.get(&(id, activity.scope)) == Some(&activity.number)
            && let Some(host) = host_of(self.program, node)
            && let Some(run) = self.latest_runs.get(&(host, activity.scope))
            && let Some(guard) = self.guards.get_mut(run)
        {
            let row = rows.begin_node("boundaryEvent", node, at);
            rows[row].end((guard.running == 0).then_some(at));
            guard.rows.push(row);
        }
    }

    fn run(&self, node: NodeId, activity: &ActivityInstance) -> Run {
        match loop_of(self.program, node) {
            Some(_) => (node, activity.scope),
            None => (node, activity.number),
        }
    }
}
