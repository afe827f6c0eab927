//! `/engine`: every operation of an embedded engine, by its name there. `tabane/client` calls these.

use std::any::Any;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tabane_model::Diagnostic;
use tabane_runtime::batches::{ActivityLoad, WorkInProgress};
use tabane_runtime::jobs::{AcquireJobs, Assignment};
use tabane_runtime::people::{DeleteGroup, DeleteUser, Group, SaveUser, SetMembership};
use tabane_runtime::purge::{Purge, Purged};
use tabane_runtime::repository::{
    DeleteDeployment, Deploy, Deployment, GetResource, GetSource, Resource,
};
use tabane_runtime::workload::{ActivityCount, CountWork};
use tabane_runtime::{Command, Lookup, Page, Paging, Query, Result, Role, Text};

use super::conventions::*;
use super::identity::check_user_id;
use crate::error::ApiResult;

macro_rules! add_plain {
    ($($kind:ident $name:ident($request:ty);)*) => {
        fn add_plain(routes: &mut Routes) {
            $(
                let (path, summary) = names(stringify!($name));
                routes.add(Post, &path, &summary, $kind::<$request>);
            )*
        }
    };
}

tabane_runtime::plain_operations!(add_plain);

macro_rules! add_handlers {
    ($routes:ident: $($name:ident),*) => {$(
        let (path, summary) = names(stringify!($name));
        $routes.add(Post, &path, &summary, $name);
    )*};
}

pub fn routes(routes: &mut Routes) {
    add_plain(routes);
    add_handlers!(routes: deploy, delete_deployment, get_resource, get_source);
    add_handlers!(routes: purge, work_in_progress, count_work, acquire_jobs);
}

/// The path and the summary of an operation that has this name in Rust.
fn names(name: &str) -> (String, String) {
    let mut words = name.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    let name = words.fold(first, |name, word| {
        name + &word[..1].to_uppercase() + &word[1..]
    });
    (format!("/engine/{name}"), format!("The engine's `{name}`"))
}

fn changes_people(command: &dyn Any) -> bool {
    command.is::<SaveUser>()
        || command.is::<DeleteUser>()
        || command.is::<Group>()
        || command.is::<DeleteGroup>()
        || command.is::<SetMembership>()
}

async fn command<C: Command>(call: Call, Json(command): Json<C>) -> Result<Json<C::Output>> {
    if let Some(user) = (&command as &dyn Any).downcast_ref::<SaveUser>() {
        check_user_id(&user.id)?;
    }
    if !changes_people(&command) {
        return call.execute(command).await.map(Json);
    }
    // A role that is taken away counts from the next request on, even if this caller hangs up.
    call.detached(|call| async move {
        let output = call.execute(command).await;
        call.state().auth.forget_accounts();
        output.map(Json)
    })
    .await
}

async fn lookup<L: Lookup + 'static>(call: Call, Json(lookup): Json<L>) -> Result<Json<L::Output>> {
    call.get(lookup).await.map(Json)
}

async fn query<Q: Query + DeserializeOwned>(
    call: Call,
    (Params(paging), Json(query)): (Params<Paging>, Json<Q>),
) -> Result<Json<Page<Q::Item>>> {
    call.list(query, paging).await.map(Json)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct DeployFiles {
    files: Vec<EncodedFile>,
    name: Option<Text>,
    category: Option<Text>,
    /// Makes new versions even of files that have not changed.
    #[serde(default)]
    always_new: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct EncodedFile {
    /// A definition that is deployed alone needs none.
    name: Option<Text>,
    /// In base64.
    content: String,
}

#[derive(Serialize, JsonSchema)]
struct Deployed {
    #[serde(flatten)]
    deployment: Deployment,
    warnings: Vec<Diagnostic>,
}

fn compile(files: Vec<EncodedFile>) -> Result<Deploy> {
    let decode = |EncodedFile { name, content }| {
        let content = BASE64_STANDARD.decode(content);
        Ok(Resource {
            name: name.unwrap_or_default(),
            content: content
                .map_err(|error| invalid(format!("a file's content is not base64: {error}")))?
                .into(),
        })
    };
    let resources: Vec<Resource> = files.into_iter().map(decode).collect::<Result<_>>()?;
    match &resources[..] {
        [only] if only.name.is_empty() => Deploy::definition(&only.content),
        _ => tabane_formats::deploy(resources),
    }
}

async fn deploy(call: Call, Json(request): Json<DeployFiles>) -> ApiResult<Json<Deployed>> {
    call.require(Role::Deployer)?;
    let (lanes, tenant) = (&call.state().lanes, &call.caller().tenant);
    let mut deploy = lanes.run(tenant, || compile(request.files)).await??;
    (deploy.name, deploy.category) = (request.name, request.category);
    deploy.always_new = request.always_new;
    Ok(Json(Deployed {
        warnings: deploy.warnings().to_vec(),
        deployment: call.execute(deploy).await?,
    }))
}

async fn delete_deployment(call: Call, Json(request): Json<DeleteDeployment>) -> Result<Json<()>> {
    call.detached(|call| async move {
        let deletion = call.engine().delete_deployment(call.caller(), request);
        deletion.await.map(Json)
    })
    .await
}

fn download(content: std::sync::Arc<[u8]>) -> Download {
    Download {
        media_type: "application/octet-stream",
        content,
    }
}

async fn get_resource(call: Call, Json(request): Json<GetResource>) -> Result<Download> {
    call.get(request).await.map(download)
}

async fn get_source(call: Call, Json(request): Json<GetSource>) -> Result<Download> {
    call.get(request).await.map(download)
}

async fn purge(call: Call, Json(request): Json<Purge>) -> Result<Json<Purged>> {
    call.detached(|call| async move { call.engine().purge(call.caller(), request).await.map(Json) })
        .await
}

async fn work_in_progress(
    call: Call,
    Json(request): Json<WorkInProgress>,
) -> Result<Json<Vec<ActivityLoad>>> {
    let survey = call.engine().work_in_progress(call.caller(), request);
    survey.await.map(Json)
}

async fn count_work(
    call: Call,
    Json(request): Json<CountWork>,
) -> Result<Json<Vec<ActivityCount>>> {
    let counts = call.engine().count_work(call.caller(), request);
    counts.await.map(Json)
}

async fn acquire_jobs(
    call: Call,
    (Params(wait), Json(request)): (Params<Wait>, Json<AcquireJobs>),
) -> Result<Json<Vec<Assignment>>> {
    call.acquire(request, wait.duration()?).await.map(Json)
}
