//! `/repository/deployments`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tabane_model::Diagnostic;
use tabane_runtime::repository::{
    DeleteDeployment, Deployment, DeploymentQuery, GetDeployment, GetResource,
};
use tabane_runtime::store::Sort;
use tabane_runtime::{Id, Page, Paging, Result, Role, Text, Timestamp};

use super::media_type;
use crate::api::conventions::*;
use crate::error::ApiResult;

pub fn routes(routes: &mut Routes) {
    routes.list::<DeploymentFilter>("/repository/deployments", "List deployments");
    routes.add(
        Post,
        "/repository/deployments",
        "Deploy files and archives",
        deploy,
    );
    routes.add(Get, "/repository/deployments/{id}", "Get a deployment", get);
    routes.add(
        Delete,
        "/repository/deployments/{id}",
        "Delete a deployment",
        delete,
    );
    routes.add(
        Get,
        "/repository/deployments/{id}/resources",
        "List a deployment's files",
        resources,
    );
    routes.add(
        Get,
        "/repository/deployments/{id}/resources/{*name}",
        "Describe a file",
        resource,
    );
    routes.add(
        Get,
        "/repository/deployments/{id}/resourcedata/{*name}",
        "Download a file",
        content,
    );
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct DeploymentResponse {
    id: Id,
    name: Option<Text>,
    #[serde(serialize_with = "with_millis")]
    deployment_time: Timestamp,
    category: Option<Text>,
    parent_deployment_id: Id,
    url: String,
    tenant_id: Text,
    /// Only in the answer to deploying.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Vec<serde_json::Value>")]
    warnings: Vec<Diagnostic>,
}

fn show(call: &Call, deployment: Deployment) -> DeploymentResponse {
    DeploymentResponse {
        id: deployment.id,
        name: deployment.name,
        deployment_time: deployment.deployed_at,
        category: deployment.category,
        parent_deployment_id: deployment.id,
        url: call.link("repository/deployments", deployment.id),
        tenant_id: call.caller().tenant.clone(),
        warnings: Vec::new(),
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct DeploymentFilter {
    name: Option<Text>,
    name_like: Option<Text>,
    category: Option<Text>,
    category_not_equals: Option<Text>,
    /// Each deployment is its own parent.
    parent_deployment_id: Option<AnyId>,
}

impl Filter for DeploymentFilter {
    type Row = DeploymentResponse;

    fn sorts(&self) -> Sorts<Self::Row> {
        vec![
            ("id", Order::Stored(Sort::Created)),
            ("deployTime", Order::Stored(Sort::Created)),
            ("name", by!(name)),
            ("tenantId", Order::Stored(Sort::Created)),
        ]
    }

    async fn rows(&self, call: &Call, paging: Paging) -> Result<Page<Self::Row>> {
        let page = call
            .list(
                DeploymentQuery {
                    name: self.name.clone(),
                },
                paging,
            )
            .await?;
        let page = keep(page, |found| {
            like(&self.name_like, found.name.as_deref())
                && AnyId::admits(self.parent_deployment_id, found.id)
                && is_some(&self.category, &found.category)
                && (self.category_not_equals.is_none()
                    || self.category_not_equals != found.category)
        });
        Ok(map(page, |deployment| show(call, deployment)))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct DeployRequest {
    /// By default, the first file's name up to its first dot.
    deployment_name: Option<Text>,
    category: Option<Text>,
    tenant_id: Option<Text>,
    /// If the files are exactly those of the latest versions, answers with that deployment and makes none.
    #[serde(default)]
    skip_unchanged: bool,
}

async fn deploy(
    call: Call,
    Files(request, files): Files<DeployRequest>,
) -> ApiResult<Created<DeploymentResponse>> {
    call.check_tenant(request.tenant_id.as_deref())?;
    call.require(Role::Deployer)?;
    let stem = files
        .first()
        .and_then(|file| file.name.split('.').find(|part| !part.is_empty()))
        .map(Text::from);
    let (lanes, tenant) = (&call.state().lanes, &call.caller().tenant);
    let mut deploy = lanes
        .run(tenant, || tabane_formats::deploy(files))
        .await??;
    deploy.name = request.deployment_name.or(stem);
    deploy.category = request.category;
    deploy.always_new = !request.skip_unchanged;
    let warnings = deploy.warnings().to_vec();
    Ok(Created(DeploymentResponse {
        warnings,
        ..show(&call, call.execute(deploy).await?)
    }))
}

async fn named(call: &Call) -> Result<Deployment> {
    call.get(GetDeployment {
        deployment: call.id()?,
    })
    .await
}

async fn get(call: Call, (): ()) -> Result<Json<DeploymentResponse>> {
    Ok(Json(show(&call, named(&call).await?)))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Deletion {
    /// Also terminates and purges its instances.
    #[serde(default)]
    cascade: bool,
}

async fn delete(call: Call, Params(Deletion { cascade }): Params<Deletion>) -> Result<NoContent> {
    let request = DeleteDeployment {
        deployment: call.id()?,
        cascade,
    };
    call.detached(|call| async move {
        call.engine()
            .delete_deployment(call.caller(), request)
            .await
    })
    .await?;
    Ok(Empty)
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ResourceResponse {
    id: Text,
    url: String,
    content_url: String,
    media_type: &'static str,
    #[serde(rename = "type")]
    role: &'static str,
}

fn show_resource(call: &Call, deployment: &Deployment, name: &Text) -> ResourceResponse {
    let link = |part| {
        call.link(
            &format!("repository/deployments/{}/{part}", deployment.id),
            name,
        )
    };
    let is_definition = deployment
        .definitions
        .iter()
        .any(|definition| definition.resource == *name);
    ResourceResponse {
        id: name.clone(),
        url: link("resources"),
        content_url: link("resourcedata"),
        media_type: media_type(name),
        role: if is_definition {
            "processDefinition"
        } else {
            "resource"
        },
    }
}

async fn resources(call: Call, (): ()) -> Result<Json<Vec<ResourceResponse>>> {
    let deployment = named(&call).await?;
    Ok(Json(
        deployment
            .resources
            .iter()
            .map(|name| show_resource(&call, &deployment, name))
            .collect(),
    ))
}

async fn resource(call: Call, (): ()) -> Result<Json<ResourceResponse>> {
    let (deployment, name) = (named(&call).await?, call.text("name").into());
    if !deployment.resources.contains(&name) {
        return Err(not_found(format_args!("resource {name}")));
    }
    Ok(Json(show_resource(&call, &deployment, &name)))
}

async fn content(call: Call, (): ()) -> Result<Download> {
    let name = call.text("name");
    let content = call
        .get(GetResource {
            deployment: call.id()?,
            name: name.into(),
        })
        .await?;
    Ok(Download {
        media_type: media_type(name),
        content,
    })
}
