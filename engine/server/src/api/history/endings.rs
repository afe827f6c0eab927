//! Where a BPMN instance began and ended, and why its activities were canceled, in Flowable's words.

use std::collections::HashMap;

use tabane_model::Program;
use tabane_model::program::{Node, NodeId, NodeKind};
use tabane_runtime::history::HistoryEvent;
use tabane_runtime::instances::{ActivityInstance, GetInstance, Instance};
use tabane_runtime::{ActivityState, ErrorCode, Id, InstanceState, Result, Text};

use super::bpmn::{activity_type, is_origin, lacks_id, runs_beside};
use super::replay;
use crate::api::conventions::*;

/// An element that cancels other work.
#[derive(Clone)]
pub struct Cause {
    pub element: Text,
    pub reason: Text,
    /// Everything inside this node is canceled.
    reach: NodeId,
}

impl Cause {
    fn of(program: &Program, node: &Node, state: ActivityState) -> Option<Self> {
        let element = node.element_id();
        let has_fired = match &node.kind {
            NodeKind::OnEvent(listener) => {
                listener.interrupting
                    && matches!(state, ActivityState::Executing | ActivityState::Completed)
            }
            _ => state != ActivityState::Omitted,
        };
        let (reason, reach) = match (&node.kind, node.origin.as_deref()?) {
            _ if !has_fired => return None,
            (NodeKind::Break { scope }, _) => (format!("terminate end event ({element})"), *scope),
            (NodeKind::Exit { .. }, _) => {
                (format!("terminate end event ({element})"), NodeId::ROOT)
            }
            (NodeKind::OnEvent(_) | NodeKind::OnFault(_), "boundaryEvent") => {
                (format!("boundary event ({element})"), node.parent?)
            }
            (NodeKind::OnEvent(_) | NodeKind::OnFault(_), _)
                if is_origin(program, element, "startEvent") =>
            {
                (format!("event subprocess({element})"), node.parent?)
            }
            _ => return None,
        };
        Some(Self {
            element: element.into(),
            reason: reason.into(),
            reach,
        })
    }
}

#[derive(Default)]
pub struct Endings {
    pub first: Option<Text>,
    pub last: Option<Text>,
    /// The terminate end event that ended the instance.
    termination: Option<Cause>,
    causes: HashMap<u32, Vec<Cause>>,
    /// By the activity's number: its node, and the commit.
    canceled: HashMap<u64, (NodeId, u32)>,
    /// By the same number.
    reasons: HashMap<u64, Option<Cause>>,
}

impl Endings {
    /// There are none for a process that is not BPMN, or whose history is too long to read.
    pub async fn read(call: &Call, instance: Id, definition: Id) -> Result<Option<Self>> {
        let program = call.outline(definition).await?.program;
        if program.nodes.iter().all(|node| node.origin.is_none()) {
            return Ok(None);
        }
        let mut endings = Self::default();
        let outcome = replay(call, instance, |entry| {
            if let HistoryEvent::Activity(activity) = entry.event {
                endings.take(&program, &activity, entry.commit);
            }
        });
        match outcome.await {
            Err(error) if matches!(error.code, ErrorCode::InvalidInput | ErrorCode::Forbidden) => {
                return Ok(None);
            }
            outcome => outcome?,
        }
        for (&number, (node, commit)) in &endings.canceled {
            let mut causes = endings.causes.get(commit).into_iter().flatten();
            let cause = causes.find(|cause| program.contains(cause.reach, *node));
            endings.reasons.insert(number, cause.cloned());
        }
        Ok(Some(endings))
    }

    fn take(&mut self, program: &Program, activity: &ActivityInstance, commit: u32) {
        let Some(id) = program.find(&activity.activity) else {
            return;
        };
        let node = &program[id];
        if let Some(cause) = Cause::of(program, node, activity.state) {
            if node.parent != Some(cause.reach) && program[cause.reach].origin.is_none() {
                self.termination = Some(cause.clone());
            }
            self.causes.entry(commit).or_default().push(cause);
        }
        let kind = node.origin.as_deref().and_then(activity_type);
        if kind.is_none_or(|kind| kind == "boundaryEvent") {
            return;
        }
        match activity.state {
            ActivityState::Canceled => drop(self.canceled.insert(activity.number, (id, commit))),
            ActivityState::Completed | ActivityState::Faulted => {
                let is_named = !lacks_id(node) && !runs_beside(program, id);
                self.last = is_named.then(|| node.element_id().into());
            }
            _ => {}
        }
        if activity.started_at.is_some() && self.first.is_none() {
            self.first = Some(node.element_id().into());
        }
    }

    /// What ended the instance before its time: an event of its own, or one of a caller.
    pub async fn of_instance(&self, call: &Call, instance: &Instance) -> Result<Option<Cause>> {
        if self.termination.is_some() || instance.state != InstanceState::Terminated {
            return Ok(self.termination.clone());
        }
        let mut calling = instance.parent.zip(instance.parent_activity);
        while let Some((caller, number)) = calling {
            let Some(caller) = found(call.get(GetInstance { instance: caller }).await)? else {
                break;
            };
            let endings = Self::read(call, caller.id, caller.definition).await?;
            if let Some(cause) = endings.and_then(|mut it| it.reasons.remove(&number)?) {
                return Ok(Some(cause));
            }
            calling = caller
                .parent
                .zip(caller.parent_activity)
                .filter(|_| caller.state == InstanceState::Terminated);
        }
        Ok(None)
    }

    /// Why an activity was canceled.
    pub async fn reason(
        &self,
        call: &Call,
        instance: &Instance,
        number: u64,
    ) -> Result<Option<Text>> {
        if let Some(Some(cause)) = self.reasons.get(&number) {
            return Ok(Some(cause.reason.clone()));
        }
        Ok(match self.of_instance(call, instance).await? {
            Some(cause) if instance.state == InstanceState::Terminated => Some(cause.reason),
            None if instance.state == InstanceState::Terminated => instance.reason.clone(),
            _ => {
                let program = call.outline(instance.definition).await?.program;
                let is_repeated = |&(node, _): &(NodeId, u32)| {
                    program
                        .ancestors(node)
                        .any(|outer| program[outer].origin.as_deref() == Some("instances"))
                };
                self.canceled
                    .get(&number)
                    .is_some_and(is_repeated)
                    .then(|| "MI_END".into())
            }
        })
    }
}
