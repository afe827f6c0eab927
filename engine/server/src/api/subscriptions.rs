//! `/runtime/event-subscriptions`: the messages, signals and variables that instances wait for, or that start them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tabane_runtime::store::Sort;
use tabane_runtime::waits::{self, EventKind, WaitQuery};
use tabane_runtime::{Id, Page, Paging, Result, Text, Timestamp, WorkId};

use super::conventions::*;
use super::starts::{Start, starts};

const NULLS: Nulls = Nulls(&["scopeId", "subScopeId", "scopeDefinitionId", "scopeType"]);

pub fn routes(routes: &mut Routes) {
    routes.list::<SubscriptionFilter>(
        "/runtime/event-subscriptions",
        "List subscriptions to messages and signals",
    );
    routes.add(
        Get,
        "/runtime/event-subscriptions/{id}",
        "Get a subscription",
        subscription,
    );
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct EventSubscriptionResponse {
    id: WorkId,
    url: String,
    event_type: EventKind,
    event_name: Option<Text>,
    activity_id: Option<Text>,
    /// One that starts instances has none.
    execution_id: Option<WorkId>,
    execution_url: Option<String>,
    process_instance_id: Option<Id>,
    process_instance_url: Option<String>,
    #[serde(flatten)]
    definition: DefinitionLink,
    #[serde(serialize_with = "with_millis")]
    created: Timestamp,
    configuration: (),
    tenant_id: Text,
    /// What a message must have to arrive here: each expression over `message`, with its value.
    correlation_keys: Vec<(Text, Text)>,
    #[serde(flatten)]
    #[schemars(skip)]
    nulls: Nulls,
}

async fn show_start(call: &Call, start: Start) -> Result<EventSubscriptionResponse> {
    Ok(EventSubscriptionResponse {
        id: start.id,
        url: call.link("runtime/event-subscriptions", start.id),
        definition: call.definition_link(Some(&call.outline(start.definition()).await?)),
        event_type: start.kind,
        event_name: start.name,
        activity_id: start.element,
        execution_id: None,
        execution_url: None,
        process_instance_id: None,
        process_instance_url: None,
        created: start.created_at,
        configuration: (),
        tenant_id: call.caller().tenant.clone(),
        correlation_keys: Vec::new(),
        nulls: NULLS,
    })
}

/// In Flowable, what waits to be triggered has no subscription, and nor has an ad-hoc sub-process.
async fn show_wait(call: &Call, wait: waits::Wait) -> Result<Option<EventSubscriptionResponse>> {
    let outline = call.outline(wait.definition).await?;
    let is_from = |origin| comes_from(&outline, &wait.activity, origin);
    if wait.kind == EventKind::Timer
        || is_from("receiveTask")
        || is_from("request")
        || is_from("trigger")
    {
        return Ok(None);
    }
    Ok(Some(EventSubscriptionResponse {
        id: wait.id,
        url: call.link("runtime/event-subscriptions", wait.id),
        definition: call.definition_link(Some(&outline)),
        event_type: wait.kind,
        event_name: wait.name,
        activity_id: Some(element_id(&outline, &wait.activity)),
        execution_id: Some(wait.id),
        execution_url: Some(call.link("runtime/executions", wait.id)),
        process_instance_id: Some(wait.instance),
        process_instance_url: Some(call.link("runtime/process-instances", wait.instance)),
        created: wait.created_at,
        configuration: (),
        tenant_id: call.caller().tenant.clone(),
        correlation_keys: wait.keys,
        nulls: NULLS,
    }))
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct SubscriptionFilter {
    id: Option<AnyId>,
    event_type: Option<EventKind>,
    event_name: Option<Text>,
    activity_id: Option<Text>,
    execution_id: Option<AnyId>,
    process_instance_id: Option<AnyId>,
    process_definition_id: Option<AnyId>,
    created_before: Option<Timestamp>,
    created_after: Option<Timestamp>,
    /// Those that start instances.
    without_process_instance_id: Option<bool>,
}

impl Filter for SubscriptionFilter {
    type Row = EventSubscriptionResponse;

    fn sorts(&self) -> Sorts<Self::Row> {
        vec![
            ("id", Order::Stored(Sort::Created)),
            ("created", Order::Stored(Sort::Created)),
            ("executionId", by!(execution_id)),
            ("processInstanceId", by!(process_instance_id)),
            ("processDefinitionId", by!(definition.process_definition_id)),
            ("tenantId", Order::Stored(Sort::Created)),
        ]
    }

    async fn rows(&self, call: &Call, paging: Paging) -> Result<Page<Self::Row>> {
        let query = WaitQuery {
            instance: self
                .process_instance_id
                .map(AnyId::id)
                .or(self.id.or(self.execution_id).map(|id| id.0.owner)),
            kind: self.event_type,
            name: self.event_name.clone(),
            ..WaitQuery::default()
        };
        let has_starts = self.process_instance_id.is_none() && paging.after.is_none();
        let waits = map_async(call.list(query, paging).await?, |wait| {
            show_wait(call, wait)
        })
        .await?;
        let mut items = Vec::new();
        if has_starts {
            for start in starts(call)
                .await?
                .into_iter()
                .filter(|start| start.kind != EventKind::Timer)
            {
                items.push(show_start(call, start).await?);
            }
        }
        items.extend(waits.items.into_iter().flatten());
        items.retain(|row| {
            let definition = row
                .definition
                .process_definition_id
                .as_deref()
                .map(AnyId::parse);
            AnyId::admits(self.id, row.id)
                && is(&self.event_type, &row.event_type)
                && is_some(&self.event_name, &row.event_name)
                && is_some(&self.activity_id, &row.activity_id)
                && is_some(&self.execution_id.map(|id| id.0), &row.execution_id)
                && is_some(&self.process_definition_id, &definition)
                && only(
                    self.without_process_instance_id,
                    row.process_instance_id.is_none(),
                )
                && within(self.created_after, self.created_before, Some(row.created))
        });
        Ok(Page {
            items,
            next: waits.next,
        })
    }
}

async fn subscription(call: Call, (): ()) -> Result<Json<EventSubscriptionResponse>> {
    let id: WorkId = call.id()?;
    let filter = SubscriptionFilter {
        id: Some(AnyId(id)),
        ..SubscriptionFilter::default()
    };
    let mut paging = Paging::default();
    loop {
        let mut page = filter.rows(&call, paging.clone()).await?;
        if let Some(row) = page.items.pop() {
            return Ok(Json(row));
        }
        paging.after = Some(
            page.next
                .ok_or_else(|| not_found(format_args!("subscription {id}")))?,
        );
    }
}
