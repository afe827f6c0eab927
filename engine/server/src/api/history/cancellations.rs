//! Why the activities of a BPMN instance were canceled, in Flowable's words.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use tabane_model::Program;
use tabane_model::program::{Node, NodeId, NodeKind, Trigger};
use tabane_runtime::history::{HistoryEntry, HistoryEvent};
use tabane_runtime::instances::{ActivityInstance, Instance};
use tabane_runtime::{ActivityState, ErrorCode, Result, Text};

use super::bpmn::{as_loop, loop_of, origin_of};
use super::replay;
use crate::api::conventions::*;

pub const TERMINATED: &str = "terminate end event";

/// What cancels work.
#[derive(Clone, Default)]
pub struct Cause {
    /// The `endActivityId` of a called instance that goes with the work.
    pub element: Option<Text>,
    /// Flowable gives none for some causes.
    pub reason: Option<Text>,
    /// Everything inside this node is canceled.
    pub reach: Option<NodeId>,
}

impl Cause {
    pub fn new(element: Option<&str>, reason: impl Into<Text>) -> Self {
        Self {
            element: element.map(Text::from),
            reason: Some(reason.into()),
            reach: None,
        }
    }

    /// That of a terminate end event, or of none if the node is something else.
    pub fn of_termination(program: &Program, node: &Node, is_called: bool) -> Option<Self> {
        let event = node.element_id();
        let (reach, is_named) = match node.kind {
            NodeKind::Break { scope } => (scope, !is_called || program[scope].origin.is_some()),
            NodeKind::Exit { .. } => (NodeId::ROOT, true),
            _ => return None,
        };
        let by = |id: &str| format!("{TERMINATED} ({id})");
        let cause = match program[reach].origin.as_deref() {
            Some("instances") => Self::new(Some(event), by(program[reach].element_id())),
            Some(_) => Self::new(None, by(event)),
            None if is_named => Self::new(Some(event), by(event)),
            None => Self::new(Some(event), TERMINATED),
        };
        Some(cause.within(reach))
    }

    /// That of a multi-instance activity that needs no more instances. `run` is the node that is stopped.
    pub fn of_loop(program: &Program, each: NodeId, run: NodeId) -> Self {
        let element = program[each].element_id();
        let is_parallel = as_loop(&program[each]).is_some_and(|it| it.parallel);
        let is_own_call =
            matches!(program[run].kind, NodeKind::Call(_)) && *program[run].id == *element;
        let reason = match is_parallel && is_own_call {
            true => "call activity completion condition met",
            false => "MI_END",
        };
        Self::new(Some(element), reason).within(each)
    }

    fn within(self, reach: NodeId) -> Self {
        Self {
            reach: Some(reach),
            ..self
        }
    }

    fn reaches(&self, program: &Program, node: NodeId) -> bool {
        self.reach
            .is_some_and(|reach| program.contains(reach, node))
    }
}

pub struct Canceled {
    pub node: NodeId,
    /// There is none for what went with the whole instance.
    pub cause: Option<Cause>,
}

/// Follows a history. Activities are known by their numbers.
pub struct Cancellations {
    program: Arc<Program>,
    is_called: bool,
    pub canceled: HashMap<u64, Canceled>,
    /// The calls that were the last instance that their multi-instance activity waited for.
    pub last_calls: HashMap<u64, Cause>,
    commit: Commit,
}

/// What has happened in one commit so far.
#[derive(Default)]
struct Commit {
    number: u32,
    causes: Vec<Cause>,
    /// What has been canceled since a fault. Its handler starts only afterwards.
    since_fault: Option<HashSet<u64>>,
    /// The start event that was triggered last.
    start_event: Option<NodeId>,
    /// A call that has completed, with nothing begun since.
    returned: Option<(u64, NodeId)>,
}

impl Cancellations {
    pub fn new(program: Arc<Program>, instance: &Instance) -> Self {
        Self {
            program,
            is_called: instance.parent.is_some(),
            canceled: HashMap::new(),
            last_calls: HashMap::new(),
            commit: Commit::default(),
        }
    }

    /// None are known if the history is too long to read, or the caller may not.
    pub async fn read(call: &Call, instance: &Instance) -> Result<Self> {
        let mut this = Self::new(call.outline(instance.definition).await?.program, instance);
        match replay(call, instance.id, |entry| this.take(&entry)).await {
            Err(error) if !matches!(error.code, ErrorCode::InvalidInput | ErrorCode::Forbidden) => {
                Err(error)
            }
            _ => Ok(this),
        }
    }

    pub fn take(&mut self, entry: &HistoryEntry) {
        if entry.commit != self.commit.number {
            self.commit = Commit {
                number: entry.commit,
                ..Commit::default()
            };
        }
        match &entry.event {
            HistoryEvent::Activity(activity) => self.activity(activity),
            HistoryEvent::Fault { .. } => drop(self.commit.since_fault.get_or_insert_default()),
            HistoryEvent::Edge { .. } => {
                if let Some((number, node)) = self.commit.returned.take()
                    && let Some(each) = loop_of(&self.program, node)
                {
                    self.last_calls
                        .insert(number, Cause::of_loop(&self.program, each, node));
                }
            }
            _ => {}
        }
    }

    fn activity(&mut self, activity: &ActivityInstance) {
        let program = &*self.program.clone();
        let Some(id) = program
            .find(&activity.activity)
            .filter(|&id| program[id].origin.is_some())
        else {
            return;
        };
        match activity.state {
            ActivityState::Canceled => self.note_canceled(id, activity.number),
            ActivityState::Completed if matches!(program[id].kind, NodeKind::Call(_)) => {
                self.commit.returned = Some((activity.number, id));
            }
            ActivityState::Executing => {
                self.commit.returned = None;
                match (self.cause(program, id), &program[id].kind) {
                    (Some(cause), NodeKind::OnFault(_)) => self.blame_fault(&cause),
                    (cause, _) => self.commit.causes.extend(cause),
                }
            }
            _ => {}
        }
    }

    fn note_canceled(&mut self, node: NodeId, number: u64) {
        let program = &*self.program;
        let known = self
            .commit
            .causes
            .iter()
            .rfind(|it| it.reaches(program, node));
        let mut cause = known.cloned();
        if cause.is_none() {
            match &mut self.commit.since_fault {
                Some(since_fault) => drop(since_fault.insert(number)),
                None => {
                    let can_stop = |&it: &NodeId| {
                        as_loop(&program[it]).is_some_and(|it| it.complete_when.is_some())
                    };
                    let each = program.ancestors(node).find(can_stop);
                    cause = each.map(|each| Cause::of_loop(program, each, node));
                }
            }
        }
        self.canceled.insert(number, Canceled { node, cause });
    }

    fn blame_fault(&mut self, cause: &Cause) {
        for number in self.commit.since_fault.take().unwrap_or_default() {
            let canceled = self.canceled.get_mut(&number);
            if let Some(canceled) = canceled.filter(|it| cause.reaches(&self.program, it.node)) {
                canceled.cause = Some(cause.clone());
            }
        }
    }

    /// What a node that has just begun to run cancels.
    fn cause(&mut self, program: &Program, id: NodeId) -> Option<Cause> {
        let node = &program[id];
        let (event, origin) = (node.element_id(), origin_of(program, node.element_id()));
        let is_silent = match &node.kind {
            NodeKind::OnFault(_) => true,
            NodeKind::OnEvent(listener) => {
                if origin == Some("startEvent") {
                    self.commit.start_event = program.find(event);
                }
                if !listener.interrupting {
                    return None;
                }
                matches!(listener.trigger, Trigger::Condition { .. })
            }
            _ => return Cause::of_termination(program, node, self.is_called),
        };
        let cause = match origin {
            Some("boundaryEvent") => Cause::new(Some(event), format!("boundary event ({event})")),
            Some("transaction") => Cause::new(None, "transaction canceled"),
            Some("startEvent") if is_silent => Cause::default(),
            Some("startEvent" | "eventSubProcess") => {
                let start = &*program[self.commit.start_event?].id;
                Cause::new(Some(start), format!("event subprocess({start})"))
            }
            _ => return None,
        };
        Some(cause.within(node.parent?))
    }
}
