//! An instance's history, folded into one row for each activity that started and each edge that was taken.

use std::collections::HashMap;
use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tabane_model::Program;
use tabane_model::definition::GatewayType;
use tabane_model::program::{Edge, Node, NodeId, NodeKind};
use tabane_runtime::history::{HistoryEntry, HistoryEvent, TaskNote};
use tabane_runtime::instances::{ActivityInstance, Instance, InstanceQuery};
use tabane_runtime::store::Sort;
use tabane_runtime::tasks::GetTask;
use tabane_runtime::{Id, Page, Paging, Result, Text, Timestamp, WorkId};

use super::{INSTANCES, bpmn, millis_between, replay, rows_of_instances};
use crate::api::conventions::*;
use crate::api::instances::InstanceFilter;

#[derive(Clone, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HistoricActivityInstanceResponse {
    id: String,
    activity_id: Text,
    activity_name: Option<Text>,
    activity_type: &'static str,
    #[serde(flatten)]
    definition: DefinitionLink,
    process_instance_id: Id,
    process_instance_url: String,
    execution_id: WorkId,
    task_id: Option<WorkId>,
    called_process_instance_id: Option<Id>,
    assignee: Option<Text>,
    #[serde(serialize_with = "with_millis")]
    start_time: Timestamp,
    #[serde(serialize_with = "with_millis")]
    end_time: Option<Timestamp>,
    duration_in_millis: Option<i64>,
    tenant_id: Text,
}

type Row = HistoricActivityInstanceResponse;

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

/// The rows of the error boundary events of one activity.
#[derive(Default)]
struct Guard {
    rows: Range<usize>,
    /// How many runs of the activity they span just now.
    running: usize,
}

struct Fold<'a> {
    program: &'a Program,
    edges: HashMap<&'a str, &'a Edge>,
    error_boundaries: HashMap<&'a str, Vec<&'a Node>>,
    /// What all the instance's rows have in common.
    blank: Row,
    rows: Vec<Row>,
    by_number: HashMap<u64, usize>,
    by_batch: HashMap<WorkId, usize>,
    /// By the activity's node, and its own number or else that of the scope in which it is repeated.
    guards: HashMap<(NodeId, u64), Guard>,
}

impl Row {
    fn end(&mut self, at: Option<Timestamp>) {
        (self.end_time, self.duration_in_millis) = (at, millis_between(Some(self.start_time), at));
    }
}

impl<'a> Fold<'a> {
    fn new(program: &'a Program, blank: Row) -> Self {
        Self {
            program,
            edges: program.edges.iter().map(|edge| (&*edge.id, edge)).collect(),
            error_boundaries: bpmn::error_boundaries(program),
            blank,
            rows: Vec::new(),
            by_number: HashMap::new(),
            by_batch: HashMap::new(),
            guards: HashMap::new(),
        }
    }

    fn take(&mut self, entry: HistoryEntry) {
        match entry.event {
            HistoryEvent::Activity(activity) => self.activity(&activity, entry.at),
            HistoryEvent::Task(note) => self.task(note),
            HistoryEvent::Edge { edge } => self.edge(&edge, entry.at),
            _ => {}
        }
    }

    fn begin(
        &mut self,
        kind: &'static str,
        id: &str,
        name: Option<Text>,
        at: Timestamp,
    ) -> &mut Row {
        let position = self.rows.len();
        self.rows.push(Row {
            id: format!("{}-row{position}", self.blank.process_instance_id),
            activity_id: id.into(),
            activity_name: name,
            activity_type: kind,
            start_time: at,
            ..self.blank.clone()
        });
        &mut self.rows[position]
    }

    fn edge(&mut self, id: &str, at: Timestamp) {
        let (program, edge) = (self.program, self.edges.get(id).copied());
        self.begin(
            "sequenceFlow",
            id,
            edge.and_then(|edge| edge.name.clone()),
            at,
        )
        .end(Some(at));
        if let Some(join) = edge
            .map(|edge| &program[edge.to])
            .filter(|node| bpmn::is_join(node))
            && let Some(kind) = join.origin.as_deref().and_then(bpmn::activity_type)
        {
            self.begin(kind, &join.id, join.name.clone(), at)
                .end(Some(at));
        }
    }

    fn activity(&mut self, activity: &ActivityInstance, at: Timestamp) {
        let (program, id) = (self.program, self.program.find(&activity.activity));
        let node = id.map(|id| &program[id]);
        let start_time = activity.started_at.filter(|_| activity.parent != 0);
        let Some((start_time, kind)) = start_time.zip(activity_type(node, activity)) else {
            return;
        };
        if node.is_some_and(|node| {
            bpmn::is_join(node) || bpmn::is_error_boundary(node) || bpmn::lacks_id(node)
        }) {
            return;
        }
        let known = self.by_number.get(&activity.number).copied();
        let position = known.unwrap_or(self.rows.len());
        if known.is_none() {
            let execution = WorkId {
                owner: self.blank.process_instance_id,
                number: activity.number,
            };
            let element = node.map_or(&*activity.activity, Node::element_id);
            let row = self.begin(
                kind,
                element,
                node.and_then(|node| node.name.clone()),
                start_time,
            );
            (row.id, row.execution_id) = (execution.to_string(), execution);
            self.by_number.insert(activity.number, position);
        }
        let row = &mut self.rows[position];
        let ends = activity.state.has_ended() && row.end_time.is_none();
        row.end(activity.state.has_ended().then_some(at));
        if let Some(id) = id {
            self.guard(id, activity, known.is_none(), ends, at);
        }
    }

    fn guard(
        &mut self,
        host: NodeId,
        activity: &ActivityInstance,
        begins: bool,
        ends: bool,
        at: Timestamp,
    ) {
        let Some(boundaries) = self
            .error_boundaries
            .get(self.program[host].element_id())
            .cloned()
        else {
            return;
        };
        let key = (
            host,
            if bpmn::is_repeated(self.program, host) {
                activity.scope
            } else {
                activity.number
            },
        );
        let mut guard = self.guards.remove(&key).unwrap_or_default();
        // The next repetition of a sequential loop begins in the commit in which the last one ended.
        let goes_on = self.rows[guard.rows.clone()]
            .iter()
            .any(|row| row.end_time.is_none_or(|end| end == at));
        if begins && !goes_on {
            let first = self.rows.len();
            for event in boundaries {
                self.begin("boundaryEvent", &event.id, event.name.clone(), at);
            }
            guard.rows = first..self.rows.len();
        }
        guard.running = (guard.running + usize::from(begins)).saturating_sub(usize::from(ends));
        if begins || ends {
            let end = (guard.running == 0).then_some(at);
            self.rows[guard.rows.clone()]
                .iter_mut()
                .for_each(|row| row.end(end));
        }
        self.guards.insert(key, guard);
    }

    /// A task whose name is worked out gives that to its row.
    async fn name_tasks(&mut self, call: &Call) {
        for row in &mut self.rows {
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
            .iter()
            .any(|row| row.activity_type == "callActivity")
        {
            return Ok(());
        }
        let query = InstanceQuery {
            parent: Some(self.blank.process_instance_id),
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
        let position = if note.task.owner == self.blank.process_instance_id {
            self.by_number.get(&note.task.number).copied()
        } else {
            // A batch's id does not tell which run of the activity joined it, but that is the latest.
            let latest = || {
                self.rows
                    .iter()
                    .rposition(|row| row.activity_id == note.activity)
            };
            let position = self.by_batch.get(&note.task).copied().or_else(latest);
            self.by_batch
                .extend(position.map(|position| (note.task, position)));
            position
        };
        if let Some(row) = position.map(|position| &mut self.rows[position]) {
            (row.task_id, row.assignee) = (Some(note.task), note.assignee);
        }
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(rename = "ActivityFilter")]
pub struct ActivityFilter<const RUNNING: bool> {
    process_instance_id: Option<AnyId>,
    process_definition_id: Option<AnyId>,
    activity_id: Option<Text>,
    activity_instance_id: Option<String>,
    activity_name: Option<Text>,
    activity_type: Option<String>,
    execution_id: Option<AnyId>,
    task_assignee: Option<Text>,
    finished: Option<bool>,
}

impl<const RUNNING: bool> ActivityFilter<RUNNING> {
    async fn of_instance(&self, call: &Call, instance: Instance) -> Result<Vec<Row>> {
        let outline = call.outline(instance.definition).await?;
        let blank = Row {
            definition: call.definition_link(Some(&outline)),
            process_instance_id: instance.id,
            process_instance_url: call.link(INSTANCES, instance.id),
            execution_id: instance.id.into(),
            tenant_id: instance.tenant,
            ..Row::default()
        };
        let mut fold = Fold::new(&outline.program, blank);
        replay(call, instance.id, |entry| fold.take(entry)).await?;
        fold.link_calls(call).await?;
        fold.name_tasks(call).await;
        fold.rows.retain(|row| {
            is(&self.activity_id, &row.activity_id)
                && is(&self.activity_instance_id, &row.id)
                && is_some(&self.activity_name, &row.activity_name)
                && is(&self.activity_type.as_deref(), &row.activity_type)
                && AnyId::admits(self.execution_id, row.execution_id)
                && is_some(&self.task_assignee, &row.assignee)
                && is(&self.finished, &row.end_time.is_some())
        });
        Ok(fold.rows)
    }
}

impl<const RUNNING: bool> Filter for ActivityFilter<RUNNING> {
    type Row = Row;

    fn sorts(&self) -> Sorts<Row> {
        // One instance's rows are in the order of their starts already, however many they are.
        let by_start = if self.process_instance_id.is_some() {
            Order::Stored(Sort::Created)
        } else {
            by!(start_time)
        };
        vec![
            ("startTime", by_start),
            ("processInstanceId", Order::Stored(Sort::Created)),
            ("endTime", by!(end_time)),
            ("duration", by!(duration_in_millis)),
            ("activityId", by!(activity_id)),
            ("activityName", by!(activity_name)),
            ("activityType", by!(activity_type)),
            ("executionId", by!(execution_id)),
            ("activityInstanceId", Order::Stored(Sort::Created)),
            ("processDefinitionId", by!(definition.process_definition_id)),
            ("tenantId", Order::Stored(Sort::Created)),
        ]
    }

    async fn rows(&self, call: &Call, paging: Paging) -> Result<Page<Row>> {
        let instances = InstanceFilter::of(self.process_instance_id, self.process_definition_id)
            .only_running(RUNNING);
        rows_of_instances(call, instances, paging, |instance| {
            self.of_instance(call, instance)
        })
        .await
    }
}
