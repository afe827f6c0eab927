//! A task's assignee, owner, candidates and other people, as Flowable's identity links.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tabane_runtime::compose::Then;
use tabane_runtime::tasks::{GetTask, Involved, Patch, Task, UpdateTask};
use tabane_runtime::{Result, Text};

use super::{named, open};
use crate::api::conventions::*;

pub fn routes(routes: &mut Routes) {
    let one = "/runtime/tasks/{id}/identitylinks/{family}/{identity}/{type}";
    routes.add(
        Get,
        "/runtime/tasks/{id}/identitylinks",
        "List a task's people",
        list,
    );
    routes.add(
        Post,
        "/runtime/tasks/{id}/identitylinks",
        "Link a user or a group to a task",
        add,
    );
    routes.add(
        Get,
        "/runtime/tasks/{id}/identitylinks/{family}",
        "List a task's users or groups",
        list,
    );
    routes.add(Get, one, "Get a link", get);
    routes.add(Delete, one, "Remove a link", remove);
    routes.add(
        Get,
        "/history/historic-task-instances/{id}/identitylinks",
        "List the people of any task",
        historic,
    );
}

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct IdentityLink {
    user: Option<Text>,
    group: Option<Text>,
    /// `assignee`, `owner`, `candidate`, or any other, which gives no rights. A group is neither of the first two.
    #[serde(rename = "type")]
    role: Text,
}

#[derive(Serialize, JsonSchema)]
struct IdentityLinkResponse {
    url: String,
    user: Option<Text>,
    group: Option<Text>,
    #[serde(rename = "type")]
    role: Text,
}

impl IdentityLink {
    fn all(task: &Task) -> impl Iterator<Item = Self> {
        let users = [
            ("assignee", task.assignee.as_slice()),
            ("owner", task.owner.as_slice()),
            ("candidate", &task.candidate_users),
        ];
        let users = users.into_iter().flat_map(|(role, users)| {
            users.iter().map(move |user| Self {
                user: Some(user.clone()),
                group: None,
                role: role.into(),
            })
        });
        let groups = task.candidate_groups.iter().map(|group| Self {
            user: None,
            group: Some(group.clone()),
            role: "candidate".into(),
        });
        let others = task.involved.iter().map(|it| Self {
            user: (!it.is_group).then(|| it.id.clone()),
            group: it.is_group.then(|| it.id.clone()),
            role: it.role.clone(),
        });
        users.chain(groups).chain(others)
    }

    fn of_path(call: &Call) -> Result<Self> {
        let (identity, role) = (Some(call.text("identity").into()), call.text("type").into());
        match call.text("family") {
            "users" => Ok(Self {
                user: identity,
                group: None,
                role,
            }),
            "groups" => Ok(Self {
                user: None,
                group: identity,
                role,
            }),
            _ => Err(invalid("the family must be `users` or `groups`")),
        }
    }

    fn check_on(&self, task: &Task) -> Result {
        Self::all(task)
            .any(|link| link == *self)
            .then_some(())
            .ok_or_else(|| not_found("such identity link"))
    }

    fn show(self, call: &Call) -> IdentityLinkResponse {
        let family = if self.user.is_some() {
            "users"
        } else {
            "groups"
        };
        let identity = self
            .user
            .as_ref()
            .or(self.group.as_ref())
            .cloned()
            .unwrap_or_default();
        let url = call.link(
            &format!("runtime/tasks/{}/identitylinks/{family}", call.text("id")),
            identity,
        );
        IdentityLinkResponse {
            url: format!("{url}/{}", self.role),
            user: self.user,
            group: self.group,
            role: self.role,
        }
    }

    /// The change that makes the link, or undoes it.
    fn change(&self, task: Task, is_linked: bool) -> Result<UpdateTask> {
        let mut update = UpdateTask {
            task: task.id,
            ..UpdateTask::default()
        };
        let set = |user: &Text| Patch::Set(is_linked.then(|| user.clone()));
        let with = |mut names: Vec<Text>, name: &Text| {
            names.retain(|other| other != name);
            names.extend(is_linked.then(|| name.clone()));
            Some(names)
        };
        match (&*self.role, &self.user, &self.group) {
            ("assignee", Some(user), None) => update.assignee = set(user),
            ("owner", Some(user), None) => update.owner = set(user),
            ("candidate", Some(user), None) => {
                update.candidate_users = with(task.candidate_users, user)
            }
            ("candidate", None, Some(group)) => {
                update.candidate_groups = with(task.candidate_groups, group)
            }
            ("assignee" | "owner", ..) | (_, None, None) | (_, Some(_), Some(_)) => {
                return Err(invalid(
                    "link either a `user`, or a `group` as other than assignee or owner",
                ));
            }
            (_, Some(id), None) | (_, None, Some(id)) => {
                let link = Involved {
                    role: self.role.clone(),
                    id: id.clone(),
                    is_group: self.group.is_some(),
                };
                let mut involved = task.involved;
                involved.retain(|other| *other != link);
                involved.extend(is_linked.then_some(link));
                update.involved = Some(involved);
            }
        }
        Ok(update)
    }

    async fn apply(self, call: &Call, is_linked: bool) -> Result {
        let change = Then(GetTask { task: call.id()? }, move |current| {
            let task = open(current)?.task;
            if !is_linked {
                self.check_on(&task)?;
            }
            self.change(task, is_linked)
        });
        call.execute(change).await.map(drop)
    }
}

async fn list(call: Call, (): ()) -> Result<Json<Vec<IdentityLinkResponse>>> {
    let of_users = if call.text("family").is_empty() {
        None
    } else {
        Some(IdentityLink::of_path(&call)?.user.is_some())
    };
    let task = named(&call).await?.task;
    Ok(Json(
        IdentityLink::all(&task)
            .filter(|link| is(&of_users, &link.user.is_some()))
            .map(|link| link.show(&call))
            .collect(),
    ))
}

async fn get(call: Call, (): ()) -> Result<Json<IdentityLinkResponse>> {
    let link = IdentityLink::of_path(&call)?;
    link.check_on(&named(&call).await?.task)?;
    Ok(Json(link.show(&call)))
}

async fn add(call: Call, Json(link): Json<IdentityLink>) -> Result<Created<IdentityLinkResponse>> {
    link.clone().apply(&call, true).await?;
    Ok(Created(link.show(&call)))
}

async fn remove(call: Call, (): ()) -> Result<NoContent> {
    IdentityLink::of_path(&call)?.apply(&call, false).await?;
    Ok(Empty)
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct HistoricIdentityLinkResponse {
    #[serde(rename = "type")]
    role: Text,
    user_id: Option<Text>,
    group_id: Option<Text>,
    task_id: tabane_runtime::WorkId,
    task_url: String,
    process_instance_id: (),
    process_instance_url: (),
}

async fn historic(call: Call, (): ()) -> Result<Json<Vec<HistoricIdentityLinkResponse>>> {
    let task = call.get(GetTask { task: call.id()? }).await?.task;
    let links = IdentityLink::all(&task).map(|link| HistoricIdentityLinkResponse {
        role: link.role,
        user_id: link.user,
        group_id: link.group,
        task_id: task.id,
        task_url: call.link("history/historic-task-instances", task.id),
        process_instance_id: (),
        process_instance_url: (),
    });
    Ok(Json(links.collect()))
}
