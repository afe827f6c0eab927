//! `/identity`: users, groups and memberships, to which Tabane adds roles.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tabane_runtime::compose::Then;
use tabane_runtime::credentials::SetPassword;
use tabane_runtime::people::{
    DeleteGroup, DeleteUser, GetGroup, GetUser, Group, GroupQuery, SaveUser, SetMembership, User,
    UserQuery,
};
use tabane_runtime::store::Sort;
use tabane_runtime::tasks::Patch;
use tabane_runtime::{Command, Page, Paging, Result, Role, Text};

use super::conventions::*;
use crate::error::ApiResult;

pub fn routes(routes: &mut Routes) {
    routes.list::<UserFilter>("/identity/users", "List users");
    routes.add(Post, "/identity/users", "Create a user", create_user);
    routes.add(Get, "/identity/users/{id}", "Get a user", get_user);
    routes.add(Put, "/identity/users/{id}", "Change a user", update_user);
    routes.add(Delete, "/identity/users/{id}", "Delete a user", delete_user);
    routes.list::<GroupFilter>("/identity/groups", "List groups");
    routes.add(Post, "/identity/groups", "Create a group", create_group);
    routes.add(Get, "/identity/groups/{id}", "Get a group", get_group);
    routes.add(Put, "/identity/groups/{id}", "Change a group", update_group);
    routes.add(
        Delete,
        "/identity/groups/{id}",
        "Delete a group",
        delete_group,
    );
    routes.add(
        Post,
        "/identity/groups/{id}/members",
        "Put a user in a group",
        add_member,
    );
    routes.add(
        Delete,
        "/identity/groups/{id}/members/{user}",
        "Take a user out of a group",
        remove_member,
    );
}

/// Carries out a change that counts from the next request on.
async fn change<C: Command>(call: &Call, command: C) -> Result<C::Output> {
    let output = call.execute(command).await;
    call.state().auth.forget_accounts();
    output
}

fn patched(patch: &Patch<Text>, current: Option<Text>) -> Option<Text> {
    match patch {
        Patch::Keep => current,
        Patch::Set(value) => value.clone(),
    }
}

/// The id that a request is about: the path's, or else the body's.
fn subject(call: &Call, given: Option<&Text>) -> Result<Text> {
    match (call.text("id"), given) {
        ("", None) => Err(invalid("missing field `id`")),
        ("", Some(id)) => Ok(id.clone()),
        (id, Some(other)) if *id != **other => {
            Err(invalid("`id` differs between the path and the body"))
        }
        (id, _) => Ok(id.into()),
    }
}

/// What there is to change: nothing yet for a `POST`, and something for a `PUT`.
fn existing<T>(current: Result<T>, is_new: bool, id: &str) -> Result<Option<T>> {
    match is_new {
        true => found(current)?.map_or(Ok(None), |_| Err(conflict(format!("{id} exists already")))),
        false => current.map(Some),
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct UserResponse {
    #[serde(flatten)]
    user: User,
    url: String,
    tenant_id: Text,
    display_name: (),
    picture_url: (),
}

fn show_user(call: &Call, user: User) -> UserResponse {
    UserResponse {
        url: call.link("identity/users", &user.id),
        user,
        tenant_id: call.caller().tenant.clone(),
        display_name: (),
        picture_url: (),
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct UserFilter {
    id: Option<Text>,
    first_name: Option<Text>,
    first_name_like: Option<Text>,
    last_name: Option<Text>,
    last_name_like: Option<Text>,
    email: Option<Text>,
    email_like: Option<Text>,
    member_of_group: Option<Text>,
}

impl Filter for UserFilter {
    type Row = UserResponse;

    fn sorts(&self) -> Sorts<Self::Row> {
        vec![
            ("id", by!(user.id)),
            ("firstName", by!(user.first_name)),
            ("lastName", by!(user.last_name)),
            ("email", by!(user.email)),
            ("created", Order::Stored(Sort::Created)),
        ]
    }

    async fn rows(&self, call: &Call, paging: Paging) -> Result<Page<Self::Row>> {
        let page = keep(
            call.list(
                UserQuery {
                    group: self.member_of_group.clone(),
                },
                paging,
            )
            .await?,
            |user| {
                let fields = [
                    (&self.first_name, &self.first_name_like, &user.first_name),
                    (&self.last_name, &self.last_name_like, &user.last_name),
                    (&self.email, &self.email_like, &user.email),
                ];
                is(&self.id, &user.id)
                    && fields.iter().all(|(exact, pattern, value)| {
                        is_some(exact, value) && like(pattern, value.as_deref())
                    })
            },
        );
        Ok(map(page, |user| show_user(call, user)))
    }
}

/// What is left out stays as it is, and null clears it.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
struct UserRequest {
    id: Option<Text>,
    #[schemars(with = "Option<Text>")]
    first_name: Patch<Text>,
    #[schemars(with = "Option<Text>")]
    last_name: Patch<Text>,
    #[schemars(with = "Option<Text>")]
    email: Patch<Text>,
    password: Option<String>,
    /// A new user has `user` alone by default.
    roles: Option<Vec<Role>>,
    tenant_id: Option<Text>,
}

pub fn check_user_id(id: &str) -> Result {
    if id.contains(['/', ':']) {
        return Err(invalid(
            "a user's id must not contain / or :, which signing in gives a meaning",
        ));
    }
    Ok(())
}

async fn save_user(call: &Call, mut request: UserRequest, is_new: bool) -> ApiResult<UserResponse> {
    call.check_tenant(request.tenant_id.as_deref())?;
    let (user, password) = (subject(call, request.id.as_ref())?, request.password.take());
    if is_new {
        check_user_id(&user)?;
    }
    call.require(Role::Admin)?;
    let id = user.clone();
    let save = Then(
        GetUser { user: user.clone() },
        move |current: Result<User>| {
            let (first_name, last_name, email, roles) = existing(current, is_new, &id)?
                .map(|user| {
                    (
                        user.first_name,
                        user.last_name,
                        user.email,
                        Some(user.roles),
                    )
                })
                .unwrap_or_default();
            Ok(SaveUser {
                id: id.clone(),
                first_name: patched(&request.first_name, first_name),
                last_name: patched(&request.last_name, last_name),
                email: patched(&request.email, email),
                roles: request.roles.clone().or(roles),
            })
        },
    );
    let saved = match password {
        Some(password) => {
            let hash = call.state().auth.hash_password(&password).await?;
            change(call, (save, SetPassword { user, hash })).await?.0
        }
        None => change(call, save).await?,
    };
    Ok(show_user(call, saved))
}

async fn create_user(
    call: Call,
    Json(request): Json<UserRequest>,
) -> ApiResult<Created<UserResponse>> {
    save_user(&call, request, true).await.map(Created)
}

async fn update_user(
    call: Call,
    Json(request): Json<UserRequest>,
) -> ApiResult<Json<UserResponse>> {
    save_user(&call, request, false).await.map(Json)
}

async fn get_user(call: Call, (): ()) -> Result<Json<UserResponse>> {
    Ok(Json(show_user(
        &call,
        call.get(GetUser {
            user: call.text("id").into(),
        })
        .await?,
    )))
}

async fn delete_user(call: Call, (): ()) -> Result<NoContent> {
    change(
        &call,
        DeleteUser {
            user: call.text("id").into(),
        },
    )
    .await
    .map(|()| Empty)
}

#[derive(Serialize, JsonSchema)]
struct GroupResponse {
    id: Text,
    url: String,
    name: Option<Text>,
    #[serde(rename = "type")]
    group_type: Option<Text>,
    roles: Vec<Role>,
}

fn show_group(
    call: &Call,
    Group {
        id,
        name,
        group_type,
        roles,
    }: Group,
) -> GroupResponse {
    GroupResponse {
        url: call.link("identity/groups", &id),
        id,
        name,
        group_type,
        roles,
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct GroupFilter {
    id: Option<Text>,
    name: Option<Text>,
    name_like: Option<Text>,
    #[serde(rename = "type")]
    group_type: Option<Text>,
    member: Option<Text>,
}

impl Filter for GroupFilter {
    type Row = GroupResponse;

    fn sorts(&self) -> Sorts<Self::Row> {
        vec![
            ("id", by!(id)),
            ("name", by!(name)),
            ("type", by!(group_type)),
            ("created", Order::Stored(Sort::Created)),
        ]
    }

    async fn rows(&self, call: &Call, paging: Paging) -> Result<Page<Self::Row>> {
        let joined = match self.member.clone() {
            Some(user) => Some(
                found(call.get(GetUser { user }).await)?
                    .map(|user| user.groups)
                    .unwrap_or_default(),
            ),
            None => None,
        };
        let page = keep(
            call.list(
                GroupQuery {
                    group_type: self.group_type.clone(),
                },
                paging,
            )
            .await?,
            |group| {
                is(&self.id, &group.id)
                    && is_some(&self.name, &group.name)
                    && like(&self.name_like, group.name.as_deref())
                    && joined
                        .as_ref()
                        .is_none_or(|groups| groups.contains(&group.id))
            },
        );
        Ok(map(page, |group| show_group(call, group)))
    }
}

/// What is left out stays as it is, and null clears it.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct GroupRequest {
    id: Option<Text>,
    #[schemars(with = "Option<Text>")]
    name: Patch<Text>,
    #[serde(rename = "type")]
    #[schemars(with = "Option<Text>")]
    group_type: Patch<Text>,
    /// Roles that all its members have.
    roles: Option<Vec<Role>>,
}

async fn save_group(call: &Call, request: GroupRequest, is_new: bool) -> Result<GroupResponse> {
    let id = subject(call, request.id.as_ref())?;
    let save = Then(GetGroup { group: id.clone() }, move |current| {
        let current: Group = existing(current, is_new, &id)?.unwrap_or_default();
        Ok(Group {
            id: id.clone(),
            name: patched(&request.name, current.name),
            group_type: patched(&request.group_type, current.group_type),
            roles: request.roles.clone().unwrap_or(current.roles),
        })
    });
    Ok(show_group(call, change(call, save).await?))
}

async fn create_group(
    call: Call,
    Json(request): Json<GroupRequest>,
) -> Result<Created<GroupResponse>> {
    save_group(&call, request, true).await.map(Created)
}

async fn update_group(
    call: Call,
    Json(request): Json<GroupRequest>,
) -> Result<Json<GroupResponse>> {
    save_group(&call, request, false).await.map(Json)
}

async fn get_group(call: Call, (): ()) -> Result<Json<GroupResponse>> {
    Ok(Json(show_group(
        &call,
        call.get(GetGroup {
            group: call.text("id").into(),
        })
        .await?,
    )))
}

async fn delete_group(call: Call, (): ()) -> Result<NoContent> {
    change(
        &call,
        DeleteGroup {
            group: call.text("id").into(),
        },
    )
    .await
    .map(|()| Empty)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct MembershipRequest {
    user_id: Text,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct MembershipResponse {
    user_id: Text,
    group_id: Text,
    url: String,
}

async fn set_membership(call: &Call, user: Text, member: bool) -> Result {
    let request = SetMembership {
        user: user.clone(),
        group: call.text("id").into(),
        member,
    };
    let set = Then(GetUser { user }, move |current: Result<User>| {
        match (current?.groups.contains(&request.group), member) {
            (true, true) => Err(conflict(format!(
                "{} is in the group {} already",
                request.user, request.group
            ))),
            (false, false) => Err(not_found(format_args!(
                "member {} in the group {}",
                request.user, request.group
            ))),
            _ => Ok(request.clone()),
        }
    });
    change(call, set).await.map(drop)
}

async fn add_member(
    call: Call,
    Json(MembershipRequest { user_id }): Json<MembershipRequest>,
) -> Result<Created<MembershipResponse>> {
    set_membership(&call, user_id.clone(), true).await?;
    let url = format!(
        "{}/members/{}",
        call.link("identity/groups", call.text("id")),
        escape(&user_id)
    );
    Ok(Created(MembershipResponse {
        user_id,
        group_id: call.text("id").into(),
        url,
    }))
}

async fn remove_member(call: Call, (): ()) -> Result<NoContent> {
    set_membership(&call, call.text("user").into(), false)
        .await
        .map(|()| Empty)
}
