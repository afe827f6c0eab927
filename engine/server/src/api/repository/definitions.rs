//! `/repository/process-definitions`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tabane_runtime::compose::Then;
use tabane_runtime::repository::{
    Definition, DefinitionDetails, DefinitionQuery, GetDefinition, GetResource, GetSource,
    SuspendDefinition,
};
use tabane_runtime::store::Sort;
use tabane_runtime::{Id, Page, Paging, Result, Text};

use super::media_type;
use crate::api::conventions::*;

pub fn routes(routes: &mut Routes) {
    routes.list::<DefinitionFilter>(
        "/repository/process-definitions",
        "List process definitions",
    );
    routes.add(
        Get,
        "/repository/process-definitions/{id}",
        "Get a process definition",
        get,
    );
    routes.add(
        Put,
        "/repository/process-definitions/{id}",
        "Suspend or activate a process definition",
        act,
    );
    routes.add(
        Get,
        "/repository/process-definitions/{id}/resourcedata",
        "Download a definition's file",
        content,
    );
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ProcessDefinitionResponse {
    id: String,
    url: String,
    key: Text,
    version: u32,
    name: Option<Text>,
    tenant_id: Text,
    deployment_id: Id,
    deployment_url: String,
    resource: String,
    graphical_notation_defined: bool,
    suspended: bool,
    start_form_defined: bool,
    description: Option<Text>,
    category: Option<Text>,
    #[serde(flatten)]
    #[schemars(skip)]
    nulls: Nulls,
}

async fn show(call: &Call, definition: Definition) -> Result<ProcessDefinitionResponse> {
    let program = call.outline(definition.id).await?.program;
    let id = join_definition_id(&definition.process, definition.version, definition.id);
    let deployment = definition.deployment;
    Ok(ProcessDefinitionResponse {
        url: call.link("repository/process-definitions", &id),
        id,
        key: definition.process,
        version: definition.version,
        name: definition.name,
        tenant_id: call.caller().tenant.clone(),
        deployment_id: deployment,
        deployment_url: call.link("repository/deployments", deployment),
        resource: call.link(
            &format!("repository/deployments/{deployment}/resources"),
            definition.resource,
        ),
        graphical_notation_defined: false,
        suspended: definition.suspended,
        start_form_defined: program.form_key.is_some(),
        description: program.note.clone(),
        category: program.category.clone(),
        nulls: Nulls(&["diagramResource"]),
    })
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct DefinitionFilter {
    key: Option<Text>,
    key_like: Option<Text>,
    name: Option<Text>,
    name_like: Option<Text>,
    name_like_ignore_case: Option<Text>,
    category: Option<Text>,
    category_like: Option<Text>,
    category_not_equals: Option<Text>,
    resource_name: Option<Text>,
    resource_name_like: Option<Text>,
    version: Option<u32>,
    /// Also named `parentDeploymentId`.
    #[serde(alias = "parentDeploymentId")]
    deployment_id: Option<AnyId>,
    /// False lists all versions.
    latest: Option<bool>,
    suspended: Option<bool>,
}

impl Filter for DefinitionFilter {
    type Row = ProcessDefinitionResponse;

    fn sorts(&self) -> Sorts<Self::Row> {
        vec![
            ("name", by!(name)),
            ("id", Order::Stored(Sort::Created)),
            ("key", by!(key)),
            ("category", by!(category)),
            ("version", by!(version)),
            ("deploymentId", by!(deployment_id)),
            ("tenantId", Order::Stored(Sort::Created)),
        ]
    }

    async fn rows(&self, call: &Call, paging: Paging) -> Result<Page<Self::Row>> {
        let query = DefinitionQuery {
            process: self.key.clone(),
            deployment: self.deployment_id.map(AnyId::id),
            latest: self.latest.filter(|&latest| latest),
            suspended: self.suspended,
        };
        let page = keep(call.list(query, paging).await?, |found| {
            like(&self.key_like, Some(&found.process))
                && is_some(&self.name, &found.name)
                && like(&self.name_like, found.name.as_deref())
                && like_any_case(&self.name_like_ignore_case, found.name.as_deref())
                && is(&self.resource_name, &found.resource)
                && like(&self.resource_name_like, Some(&found.resource))
                && is(&self.version, &found.version)
        });
        let page = map_async(page, |definition| show(call, definition)).await?;
        Ok(keep(page, |found| {
            is_some(&self.category, &found.category)
                && like(&self.category_like, found.category.as_deref())
                && (self.category_not_equals.is_none()
                    || self.category_not_equals != found.category)
        }))
    }
}

/// The definition with an id, if it is deployed and the caller may see it.
pub async fn visible_definition(call: &Call, id: AnyId) -> Result<DefinitionDetails> {
    let (_, details) = look_up(call, id).await?;
    details
}

/// The process and the version that an id stands for.
pub async fn version_of(call: &Call, id: AnyId) -> Result<(Text, Option<u32>)> {
    let (GetDefinition { process, version }, _) = look_up(call, id).await?;
    Ok((process, version))
}

/// Deleting a deployment frees its version's number, so the number may by now be another definition's.
async fn look_up(call: &Call, id: AnyId) -> Result<(GetDefinition, Result<DefinitionDetails>)> {
    let outline = call.outline(id.id()).await?;
    let request = GetDefinition {
        process: outline.program.id.clone(),
        version: Some(outline.version),
    };
    match call.get(request.clone()).await {
        Ok(other) if other.definition.id != outline.id => {
            Err(not_found(format_args!("definition {}", outline.id)))
        }
        details => Ok((request, details)),
    }
}

async fn named(call: &Call) -> Result<Definition> {
    Ok(visible_definition(call, AnyId::parse(call.text("id")))
        .await?
        .definition)
}

async fn get(call: Call, (): ()) -> Result<Json<ProcessDefinitionResponse>> {
    show(&call, named(&call).await?).await.map(Json)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct DefinitionAction {
    action: Suspension,
    /// Only false is supported.
    include_process_instances: Option<bool>,
    #[serde(default, rename = "date")]
    _date: Unused,
    #[serde(default, rename = "category")]
    _category: Unused,
}

async fn act(
    call: Call,
    Json(request): Json<DefinitionAction>,
) -> Result<Json<ProcessDefinitionResponse>> {
    refuse_if(
        "includeProcessInstances",
        request.include_process_instances == Some(true),
    )?;
    let definition = named(&call).await?;
    let (process, version) = (definition.process, Some(definition.version));
    let current = GetDefinition {
        process: process.clone(),
        version,
    };
    let change = Then(current, move |current: Result<DefinitionDetails>| {
        let suspended = request.action.from(current?.definition.suspended)?;
        Ok(SuspendDefinition {
            process: process.clone(),
            version,
            suspended,
        })
    });
    show(&call, call.execute(change).await?).await.map(Json)
}

/// The file as it was deployed. Once its deployment is deleted, only the definition that runs is left.
async fn content(call: Call, (): ()) -> Result<Download> {
    let Some(definition) = found(named(&call).await)? else {
        let definition = AnyId::parse(call.text("id")).id();
        return Ok(Download {
            media_type: "application/json",
            content: call.get(GetSource { definition }).await?,
        });
    };
    let (deployment, name) = (definition.deployment, definition.resource);
    Ok(Download {
        media_type: media_type(&name),
        content: call.get(GetResource { deployment, name }).await?,
    })
}
