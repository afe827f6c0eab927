//! An instance's history, folded into one row for each activity that started and each edge that was taken.

use std::collections::HashMap;

use tabane_model::Program;
use tabane_model::definition::GatewayType;
use tabane_model::program::{Edge, Node, NodeId, NodeKind};
use tabane_runtime::history::{HistoryEntry, HistoryEvent, TaskNote};
use tabane_runtime::instances::{ActivityInstance, InstanceQuery};
use tabane_runtime::tasks::GetTask;
use tabane_runtime::{ActivityState, Result, Timestamp, Value, WorkId};

use super::boundaries::Boundaries;
use super::bpmn;
use super::names::Names;
use super::race::Race;
use super::rows::{Row, Rows};
use crate::api::conventions::*;

/// BPMN's name for a kind of activity, where it has one.
fn activity_type(node: Option<&Node>, activity: &ActivityInstance) -> Option<&'static str> {
    if let Some(origin) = node.and_then(|node| node.origin.as_deref()) {
        return bpmn::activity_type(origin);
    }
    Some(match activity.kind {
        "task" => "userTask",
        "invoke" | "function" => "serviceTask",
        "call" => "callActivity",
        "receive" => "receiveTask",
        "send" => "sendTask",
        "wait" => "intermediateCatchEvent",
        "scope" => "subProcess",
        "gateway" => match node.map(|node| &node.kind) {
            Some(NodeKind::Gateway { gateway_type, .. }) => match gateway_type {
                GatewayType::Exclusive => "exclusiveGateway",
                GatewayType::Parallel => "parallelGateway",
                GatewayType::Inclusive => "inclusiveGateway",
                GatewayType::Complex => "complexGateway",
                GatewayType::Event => "eventGateway",
            },
            _ => "exclusiveGateway",
        },
        other => other,
    })
}

pub struct Fold<'a> {
    program: &'a Program,
    edges: HashMap<&'a str, &'a Edge>,
    boundaries: Boundaries<'a>,
    race: Race<'a>,
    names: Names,
    rows: Rows,
    by_number: HashMap<u64, usize>,
    by_batch: HashMap<WorkId, usize>,
}

impl<'a> Fold<'a> {
    pub fn new(program: &'a Program, blank: Row) -> Self {
        Self {
            program,
            edges: program.edges.iter().map(|edge| (&*edge.id, edge)).collect(),
            boundaries: Boundaries::new(program),
            race: Race::default(),
            names: Names::new(program),
            rows: Rows::new(blank),
            by_number: HashMap::new(),
            by_batch: HashMap::new(),
        }
    }

    pub fn take(&mut self, entry: HistoryEntry) {
        self.race.enter(entry.commit);
        self.names.take(&entry.event);
        match entry.event {
            HistoryEvent::Activity(activity) => self.activity(&activity, entry.at),
            HistoryEvent::Task(note) => self.task(note),
            HistoryEvent::Edge { edge } => self.edge(&edge, entry.at),
            HistoryEvent::Variable {
                name,
                value: Value::Int(0),
                scope,
                ..
            } if *name == *bpmn::TOTAL => {
                self.drop_boundaries(bpmn::served_by(&scope));
            }
            _ => {}
        }
    }

    pub async fn finish(mut self, call: &Call) -> Result<Vec<Row>> {
        self.link_calls(call).await?;
        self.name_tasks(call).await;
        Ok(self.rows.into_kept())
    }

    fn edge(&mut self, id: &str, at: Timestamp) {
        let (program, edge) = (self.program, self.edges.get(id).copied());
        let of_bpmn =
            edge.filter(|edge| program[edge.to].origin.is_some() || program[edge.to].hidden);
        let flow = of_bpmn.map_or(id, |_| bpmn::served_by(id));
        let row = self.rows.begin(
            "sequenceFlow",
            flow,
            edge.and_then(|edge| edge.name.clone()),
            at,
        );
        self.rows[row].end(Some(at));
        let Some(edge) = of_bpmn else { return };

        let target = &program[bpmn::target(program, edge)];
        if bpmn::is_join(target)
            && let Some(kind) = target.origin.as_deref().and_then(bpmn::activity_type)
        {
            let row = self.rows.begin_node(kind, target, at);
            self.rows[row].end(Some(at));
        }
        self.race.move_token(
            bpmn::served_by(&program[edge.from].id),
            bpmn::served_by(&target.id),
            row,
        );
    }

    /// A multi-instance activity with no instances has no boundary events, which have just begun to listen.
    fn drop_boundaries(&mut self, element: &str) {
        let program = self.program;
        let host = |row: &Row| bpmn::host_of(program, &program[program.find(&row.activity_id)?]);
        let rows = self.rows.all.iter().enumerate().rev();
        let own = rows.take_while(|(_, row)| row.end_time.is_none() && host(row) == Some(element));
        self.rows.dropped.extend(own.map(|(position, _)| position));
    }

    /// A service task that is `triggerable` lasts until its trigger.
    fn await_trigger(&mut self, trigger: &Node, activity: &ActivityInstance, at: Timestamp) {
        let latest = || {
            self.rows
                .all
                .iter()
                .rposition(|row| *row.activity_id == *trigger.element_id())
        };
        if let Some(row) = self
            .by_number
            .get(&activity.number)
            .copied()
            .or_else(latest)
        {
            self.by_number.insert(activity.number, row);
            self.rows[row].end(activity.state.has_ended().then_some(at));
        }
    }

    fn activity(&mut self, activity: &ActivityInstance, at: Timestamp) {
        let (program, id) = (self.program, self.program.find(&activity.activity));
        let node = id.map(|id| &program[id]);
        if let Some(node) = node {
            let is_new = !self.by_number.contains_key(&activity.number);
            match (activity.state, activity.started_at) {
                (ActivityState::Canceled, None) => self
                    .rows
                    .dropped
                    .extend(self.race.cancel(node.element_id())),
                (_, Some(_)) if is_new => self.race.begin(node.element_id(), bpmn::is_join(node)),
                _ => {}
            }
            if node.origin.as_deref() == Some("trigger") {
                return self.await_trigger(node, activity, at);
            }
        }
        let start_time = activity.started_at.filter(|_| activity.parent != 0);
        let Some((start_time, kind)) = start_time.zip(activity_type(node, activity)) else {
            return;
        };
        if node.is_some_and(|node| {
            bpmn::is_join(node) || bpmn::is_error_boundary(node) || bpmn::lacks_id(node)
        }) {
            return;
        }
        let position = match self.by_number.get(&activity.number) {
            Some(&position) => position,
            None => self.begin(kind, id, activity, start_time),
        };
        if activity.state.has_ended() && self.rows[position].end_time.is_none() {
            self.rows[position].end(Some(at));
            if let Some(id) = id {
                self.boundaries.end(&mut self.rows, id, activity, at);
            }
        }
    }

    fn begin(
        &mut self,
        kind: &'static str,
        id: Option<NodeId>,
        activity: &ActivityInstance,
        at: Timestamp,
    ) -> usize {
        let position = match id {
            Some(id) => self.rows.begin_node(kind, &self.program[id], at),
            None => self.rows.begin(kind, &activity.activity, None, at),
        };
        let execution = WorkId {
            owner: self.rows.blank.process_instance_id,
            number: activity.number,
        };
        let row = &mut self.rows[position];
        (row.id, row.execution_id) = (execution.to_string(), execution);
        if let Some(name) = id.and_then(|id| self.names.evaluate(id, at)) {
            row.activity_name = Some(name);
        }
        self.by_number.insert(activity.number, position);
        if let Some(id) = id.filter(|_| self.program.history.keeps_activities()) {
            self.boundaries.begin(&mut self.rows, id, activity, at);
        }
        position
    }

    /// A task whose name is worked out gives that to its row.
    async fn name_tasks(&mut self, call: &Call) {
        for row in &mut self.rows.all {
            let node = self
                .program
                .find(&row.activity_id)
                .map(|node| &self.program[node].kind);
            if let Some(task) = row.task_id
                && matches!(node, Some(NodeKind::Task(task)) if task.title.is_some())
                && let Ok(details) = call.get(GetTask { task }).await
            {
                row.activity_name = Some(details.task.name);
            }
        }
    }

    async fn link_calls(&mut self, call: &Call) -> Result {
        if !self
            .rows
            .all
            .iter()
            .any(|row| row.activity_type == "callActivity")
        {
            return Ok(());
        }
        let query = InstanceQuery {
            parent: Some(self.rows.blank.process_instance_id),
            ..InstanceQuery::default()
        };
        for called in call.all(query, |_| true).await? {
            if let Some(&position) = called
                .parent_activity
                .and_then(|number| self.by_number.get(&number))
            {
                self.rows[position].called_process_instance_id = Some(called.id);
            }
        }
        Ok(())
    }

    fn task(&mut self, note: TaskNote) {
        let position = if note.task.owner == self.rows.blank.process_instance_id {
            self.by_number.get(&note.task.number).copied()
        } else {
            // A batch's id does not tell which run of the activity joined it, but that is the latest.
            let latest = || {
                self.rows
                    .all
                    .iter()
                    .rposition(|row| row.activity_id == note.activity)
            };
            let position = self.by_batch.get(&note.task).copied().or_else(latest);
            self.by_batch
                .extend(position.map(|position| (note.task, position)));
            position
        };
        if let Some(row) = position.map(|position| &mut self.rows[position]) {
            row.task_id = Some(note.task);
            row.assignee = note.assignee;
        }
    }
}
