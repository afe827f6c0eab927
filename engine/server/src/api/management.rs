//! `/management`: jobs, timers and incidents, all in the shape of Flowable's jobs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tabane_model::program::NodeKind;
use tabane_runtime::batches::Batch;
use tabane_runtime::incidents::{Incident, IncidentQuery, RetryIncident};
use tabane_runtime::jobs::{GetJob, Job, JobQuery, JobState, ReleaseJob};
use tabane_runtime::repository::{FireStartTimer, Outline};
use tabane_runtime::store::Sort;
use tabane_runtime::waits::{EventKind, FireTimer, RescheduleTimer, WaitQuery};
use tabane_runtime::{
    Environment, Id, Page, Paging, Result, SystemEnvironment, Text, Timestamp, WorkId,
};

use super::conventions::*;
use super::starts::starts;

pub fn routes(routes: &mut Routes) {
    routes.list::<JobFilter<{ Shelf::Jobs as u8 }>>("/management/jobs", "List jobs");
    routes.add(Get, "/management/jobs/{id}", "Get a job", |call, ()| {
        Shelf::Jobs.get(call)
    });
    routes.add(
        Post,
        "/management/jobs/{id}",
        "Offer a job to workers now",
        |call, Json(action)| Shelf::Jobs.act(call, action),
    );
    routes.add(
        Get,
        "/management/jobs/{id}/exception-stacktrace",
        "Get a job's last failure",
        |call, ()| Shelf::Jobs.failure(call),
    );
    routes.list::<JobFilter<{ Shelf::Timers as u8 }>>("/management/timer-jobs", "List timers");
    routes.add(
        Get,
        "/management/timer-jobs/{id}",
        "Get a timer",
        |call, ()| Shelf::Timers.get(call),
    );
    routes.add(
        Post,
        "/management/timer-jobs/{id}",
        "Fire a timer now, or give it another time",
        |call, Json(action)| Shelf::Timers.act(call, action),
    );
    routes.list::<JobFilter<{ Shelf::DeadLetters as u8 }>>(
        "/management/deadletter-jobs",
        "List incidents",
    );
    routes.add(
        Get,
        "/management/deadletter-jobs/{id}",
        "Get an incident",
        |call, ()| Shelf::DeadLetters.get(call),
    );
    routes.add(
        Post,
        "/management/deadletter-jobs/{id}",
        "Retry an incident",
        |call, Json(action)| Shelf::DeadLetters.act(call, action),
    );
    routes.add(
        Get,
        "/management/deadletter-jobs/{id}/exception-stacktrace",
        "Get an incident's failure",
        |call, ()| Shelf::DeadLetters.failure(call),
    );
    routes.add(
        Get,
        "/management/engine",
        "Name the engine and its version",
        engine,
    );
}

/// One of the collections in which Flowable keeps jobs.
#[derive(Clone, Copy, PartialEq)]
pub enum Shelf {
    External,
    Jobs,
    Timers,
    DeadLetters,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct JobResponse {
    id: WorkId,
    url: String,
    correlation_id: WorkId,
    /// A batch has none.
    process_instance_id: Option<Id>,
    process_instance_url: Option<String>,
    #[serde(flatten)]
    definition: DefinitionLink,
    execution_id: Option<WorkId>,
    execution_url: Option<String>,
    /// A timer that starts instances has none.
    element_id: Option<Text>,
    element_name: Option<Text>,
    /// `trigger-timer` for a timer, `external-worker-complete` for a worker's job, and null for any other incident.
    handler_type: Option<&'static str>,
    /// How many attempts it has left, with the current one.
    retries: u32,
    /// The first line of its last failure.
    exception_message: Option<String>,
    #[serde(serialize_with = "with_millis")]
    due_date: Option<Timestamp>,
    #[serde(serialize_with = "with_millis")]
    create_time: Timestamp,
    tenant_id: Text,
    lock_owner: Option<Text>,
    #[serde(serialize_with = "with_millis")]
    lock_expiration_time: Option<Timestamp>,
    topic: Option<Text>,
    batch: Option<Batch>,
    #[serde(flatten)]
    #[schemars(skip)]
    nulls: Nulls,
    #[serde(skip)]
    failure: Option<Text>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase", tag = "action", deny_unknown_fields)]
enum JobAction {
    Execute {},
    Move {},
    /// Only for timers.
    Reschedule {
        #[serde(rename = "dueDate")]
        due_date: Timestamp,
    },
}

/// In Flowable, a join that can never go on is no failed job. It is still among `/runtime/incidents`.
fn is_stuck_join(outline: &Outline, incident: &Incident) -> bool {
    let program = &outline.program;
    let graph = program.find(&incident.activity);
    let graph = graph.filter(|&it| matches!(program[it].kind, NodeKind::Graph(_)));
    let mut origins = graph
        .into_iter()
        .flat_map(|it| program.children(it))
        .filter_map(|it| program[it].origin.as_deref())
        .peekable();
    // A complex gateway's condition is all else that can fail in a graph itself.
    origins.peek().is_some() && origins.all(|origin| origin != "complexGateway")
}

impl Shelf {
    /// Fills in what follows from a job's ids.
    async fn show(self, call: &Call, definition: Id, job: JobResponse) -> Result<JobResponse> {
        let (outline, id) = (call.outline(definition).await?, job.id);
        let execution_id = job
            .process_instance_id
            .filter(|&instance| instance == id.owner)
            .map(|_| id);
        Ok(JobResponse {
            url: match self {
                Self::External => call.external_job_link(id),
                Self::Jobs => call.link("management/jobs", id),
                Self::Timers => call.link("management/timer-jobs", id),
                Self::DeadLetters => call.link("management/deadletter-jobs", id),
            },
            correlation_id: id,
            handler_type: match self {
                Self::Timers => Some("trigger-timer"),
                _ => job.topic.as_ref().map(|_| "external-worker-complete"),
            },
            process_instance_url: job
                .process_instance_id
                .map(|id| call.link("runtime/process-instances", id)),
            definition: call.definition_link(Some(&outline)),
            execution_id,
            execution_url: execution_id.map(|id| call.link("runtime/executions", id)),
            element_name: job
                .element_id
                .as_ref()
                .and_then(|id| activity_name(&outline, id)),
            element_id: job.element_id.as_ref().map(|id| element_id(&outline, id)),
            exception_message: job
                .failure
                .as_ref()
                .map(|failure| failure.lines().next().unwrap_or_default().to_owned()),
            tenant_id: call.caller().tenant.clone(),
            nulls: Nulls(&["scopeId", "subScopeId", "scopeDefinitionId", "scopeType"]),
            ..job
        })
    }

    pub async fn show_job(self, call: &Call, job: Job) -> Result<JobResponse> {
        let is_leased = job.state == JobState::Leased;
        let own = JobResponse {
            id: job.id,
            process_instance_id: job.instance,
            element_id: Some(job.activity),
            retries: (job.attempts.saturating_sub(job.attempt)).saturating_add(1),
            failure: job.last_error,
            due_date: job.until.filter(|_| !is_leased),
            create_time: job.created_at,
            lock_owner: job.worker.filter(|_| is_leased),
            lock_expiration_time: job.until.filter(|_| is_leased),
            topic: Some(job.topic),
            batch: job.batch,
            ..JobResponse::default()
        };
        self.show(call, job.definition, own).await
    }

    async fn show_incident(self, call: &Call, incident: Incident) -> Result<JobResponse> {
        let own = JobResponse {
            id: incident.id,
            process_instance_id: incident
                .instances
                .first()
                .copied()
                .filter(|_| incident.instances.len() == 1),
            element_id: Some(incident.activity),
            failure: Some(incident.message),
            create_time: incident.created_at,
            topic: incident.topic,
            ..JobResponse::default()
        };
        self.show(call, incident.definition, own).await
    }

    async fn start_timers(call: &Call) -> Result<Vec<JobResponse>> {
        let mut timers = Vec::new();
        for start in starts(call)
            .await?
            .into_iter()
            .filter(|start| start.kind == EventKind::Timer)
        {
            let own = JobResponse {
                id: start.id,
                retries: 1,
                due_date: start.due,
                create_time: start.created_at,
                ..JobResponse::default()
            };
            timers.push(Self::Timers.show(call, start.definition(), own).await?);
        }
        Ok(timers)
    }

    async fn page(
        self,
        call: &Call,
        instance: Option<Id>,
        topic: Option<Text>,
        paging: Paging,
    ) -> Result<Page<JobResponse>> {
        match self {
            Self::External | Self::Jobs => {
                let page = call
                    .list(
                        JobQuery {
                            instance,
                            topic,
                            ..JobQuery::default()
                        },
                        paging,
                    )
                    .await?;
                map_async(keep(page, |job| job.state != JobState::Failed), |job| {
                    self.show_job(call, job)
                })
                .await
            }
            Self::DeadLetters => {
                let page = call
                    .list(
                        IncidentQuery {
                            instance,
                            topic,
                            ..IncidentQuery::default()
                        },
                        paging,
                    )
                    .await?;
                let failures = keep_async(page, |incident| async move {
                    let outline = call.outline(incident.definition).await?;
                    Ok((!is_stuck_join(&outline, &incident)).then_some(incident))
                });
                map_async(failures.await?, |incident| {
                    self.show_incident(call, incident)
                })
                .await
            }
            Self::Timers => {
                refuse_if("topic", topic.is_some())?;
                let query = WaitQuery {
                    instance,
                    kind: Some(EventKind::Timer),
                    ..WaitQuery::default()
                };
                let has_starts = instance.is_none() && paging.after.is_none();
                // The pause that stands for BPMN's `async` is no timer of the model's.
                let timers = keep_async(call.list(query, paging).await?, |timer| async move {
                    let outline = call.outline(timer.definition).await?;
                    Ok((!comes_from(&outline, &timer.activity, "async")).then_some(timer))
                });
                let mut page = map_async(timers.await?, |timer| {
                    let own = JobResponse {
                        id: timer.id,
                        process_instance_id: Some(timer.instance),
                        element_id: Some(timer.activity),
                        retries: 1,
                        due_date: timer.due,
                        create_time: timer.created_at,
                        ..JobResponse::default()
                    };
                    self.show(call, timer.definition, own)
                })
                .await?;
                if has_starts {
                    page.items.splice(..0, Self::start_timers(call).await?);
                }
                Ok(page)
            }
        }
    }

    pub async fn get(self, call: Call) -> Result<Json<JobResponse>> {
        let id: WorkId = call.id()?;
        let missing = || not_found(format_args!("job {id} here"));
        let mut instance = Some(id.owner);
        if self == Self::Timers && found(call.outline(id.owner).await)?.is_some() {
            let timers = Self::start_timers(&call).await?;
            return timers
                .into_iter()
                .find(|timer| timer.id == id)
                .map(Json)
                .ok_or_else(missing);
        }
        if self != Self::Timers {
            match (
                self,
                found(call.get(GetJob { job: id }).await)?.map(|assignment| assignment.job),
            ) {
                (Self::DeadLetters, None) => {}
                // A batch's id is not that of any of its instances.
                (Self::DeadLetters, Some(job)) => instance = job.instance,
                (_, Some(job)) if job.state != JobState::Failed => {
                    return self.show_job(&call, job).await.map(Json);
                }
                _ => return Err(missing()),
            }
        }
        let mut paging = Paging::default();
        loop {
            let page = self.page(&call, instance, None, paging.clone()).await?;
            if let Some(job) = page.items.into_iter().find(|job| job.id == id) {
                return Ok(Json(job));
            }
            paging.after = Some(page.next.ok_or_else(missing)?);
        }
    }

    async fn failure(self, call: Call) -> Result<Download> {
        let failure = self
            .get(call)
            .await?
            .0
            .failure
            .ok_or_else(|| not_found("failure of this job"))?;
        Ok(Download {
            media_type: "text/plain; charset=utf-8",
            content: failure.as_bytes().into(),
        })
    }

    async fn act(self, call: Call, action: JobAction) -> Result<NoContent> {
        let id: WorkId = call.id()?;
        match (self, action) {
            (Self::Timers, JobAction::Reschedule { due_date: due }) => {
                call.execute(RescheduleTimer { timer: id, due }).await?
            }
            (Self::Timers, _) if found(call.outline(id.owner).await)?.is_some() => {
                let position = (id.number as usize).wrapping_sub(1);
                call.execute(FireStartTimer {
                    definition: id.owner,
                    position,
                })
                .await?
            }
            (Self::Timers, _) => call.execute(FireTimer { timer: id }).await?,
            (Self::DeadLetters, JobAction::Move {}) => {
                call.execute(RetryIncident { incident: id }).await?
            }
            (Self::Jobs, JobAction::Execute {}) => {
                call.execute(ReleaseJob {
                    job: id,
                    worker: None,
                })
                .await?
            }
            _ => refuse_if("action", true)?,
        }
        Ok(Empty)
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(rename = "JobFilter")]
pub struct JobFilter<const SHELF: u8> {
    id: Option<AnyId>,
    process_instance_id: Option<AnyId>,
    execution_id: Option<AnyId>,
    process_definition_id: Option<AnyId>,
    element_id: Option<Text>,
    element_name: Option<Text>,
    topic: Option<Text>,
    locked: Option<bool>,
    unlocked: Option<bool>,
    with_exception: Option<bool>,
    exception_message: Option<String>,
    due_before: Option<Timestamp>,
    due_after: Option<Timestamp>,
    handler_type: Option<Text>,
    handler_types: Option<Names>,
    timers_only: Option<bool>,
    /// Leaves out timers.
    messages_only: Option<bool>,
    /// Those that are due.
    executable: Option<bool>,
    /// Those of batches.
    without_process_instance_id: Option<bool>,
    /// No job belongs to a case.
    #[serde(rename = "withoutScopeId")]
    _without_scope_id: Option<bool>,
    #[serde(rename = "withoutScopeType")]
    _without_scope_type: Option<bool>,
}

impl<const SHELF: u8> Filter for JobFilter<SHELF> {
    type Row = JobResponse;

    fn can_count(&self, filters: &[String]) -> bool {
        SHELF == Shelf::DeadLetters as u8 && are_among(filters, "processInstanceId topic")
    }

    fn sorts(&self) -> Sorts<Self::Row> {
        vec![
            ("id", Order::Stored(Sort::Created)),
            ("createTime", Order::Stored(Sort::Created)),
            ("dueDate", by!(due_date)),
            ("executionId", by!(execution_id)),
            ("processInstanceId", by!(process_instance_id)),
            ("retries", by!(retries)),
            ("tenantId", Order::Stored(Sort::Created)),
        ]
    }

    async fn rows(&self, call: &Call, paging: Paging) -> Result<Page<Self::Row>> {
        let shelf = [
            Shelf::External,
            Shelf::Jobs,
            Shelf::Timers,
            Shelf::DeadLetters,
        ][usize::from(SHELF)];
        let (instance, now) = (
            self.process_instance_id.map(AnyId::id),
            SystemEnvironment.now(),
        );
        let page = shelf
            .page(call, instance, self.topic.clone(), paging)
            .await?;
        Ok(keep(page, |job| {
            AnyId::admits(self.id, job.id)
                && is_some(&self.execution_id.map(|id| id.0), &job.execution_id)
                && is_some(
                    &self.process_definition_id,
                    &job.definition
                        .process_definition_id
                        .as_deref()
                        .map(AnyId::parse),
                )
                && is_some(&self.element_name, &job.element_name)
                && is_some(&self.element_id, &job.element_id)
                && is_some(&self.handler_type.as_deref(), &job.handler_type)
                && among(&self.handler_types, job.handler_type)
                && only(self.timers_only, shelf == Shelf::Timers)
                && only(self.messages_only, shelf != Shelf::Timers)
                && only(self.executable, job.due_date.is_none_or(|due| due <= now))
                && only(
                    self.without_process_instance_id,
                    job.process_instance_id.is_none(),
                )
                && only(self.locked, job.lock_owner.is_some())
                && only(self.unlocked, job.lock_owner.is_none())
                && only(self.with_exception, job.failure.is_some())
                && is_some(&self.exception_message, &job.exception_message)
                && within(self.due_after, self.due_before, job.due_date)
        }))
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct EngineResponse {
    name: &'static str,
    version: &'static str,
    resource_url: (),
    exception: (),
}

async fn engine(_: Call, (): ()) -> Result<Json<EngineResponse>> {
    Ok(Json(EngineResponse {
        name: "Tabane",
        version: env!("CARGO_PKG_VERSION"),
        resource_url: (),
        exception: (),
    }))
}
