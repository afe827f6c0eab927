//! Users, groups and memberships. Each tenant has its own.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tabane_expr::{Text, Timestamp};

use crate::caller::{Caller, Role};
use crate::credentials::Credentials;
use crate::engine::{Command, Engine, Lookup, Query};
use crate::error::{Error, Result};
use crate::ids::Id;
use crate::limits::{check_name, check_optional_name};
use crate::sessions::Sessions;
use crate::store::{Collection, Field, Key, Namespace, Record, Selection, Stage};
use crate::transaction::Transaction;

const READERS: &[Role] = &[Role::Admin, Role::Operator];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UserRecord {
    pub serial: Id,
    pub tenant: Text,
    pub created_at: Timestamp,
    pub profile: SaveUser,
    /// Each with the group's serial, so that a group that is deleted and created again starts empty.
    pub groups: Vec<(Text, Id)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GroupRecord {
    pub serial: Id,
    pub tenant: Text,
    pub created_at: Timestamp,
    pub group: Group,
}

/// Creates a user, or replaces all of one but their memberships.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SaveUser {
    pub id: Text,
    #[serde(default)]
    pub first_name: Option<Text>,
    #[serde(default)]
    pub last_name: Option<Text>,
    #[serde(default)]
    pub email: Option<Text>,
    /// By default `user` alone. The roles of their groups are added to these.
    #[serde(default)]
    pub roles: Option<Vec<Role>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct User {
    pub id: Text,
    pub first_name: Option<Text>,
    pub last_name: Option<Text>,
    pub email: Option<Text>,
    /// Their own roles, without those of their groups.
    pub roles: Vec<Role>,
    pub groups: Vec<Text>,
}

/// As a command, creates the group or replaces all of it but its members.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Group {
    pub id: Text,
    #[serde(default)]
    pub name: Option<Text>,
    /// A label of the application's own, such as `department`.
    #[serde(default, rename = "type")]
    pub group_type: Option<Text>,
    /// Roles that all its members have.
    #[serde(default)]
    pub roles: Vec<Role>,
}

impl Transaction<'_> {
    pub(crate) fn key_of(&self, namespace: Namespace, id: &Text) -> Key {
        Key::Named(namespace, self.caller.tenant.clone(), id.clone())
    }

    pub(crate) fn user(&mut self, id: &Text) -> Result<Arc<UserRecord>> {
        self.get(&self.key_of(Namespace::User, id))
            .ok_or_else(|| Error::not_found("user", id))
    }

    fn group(&mut self, id: &Text) -> Result<Arc<GroupRecord>> {
        self.get(&self.key_of(Namespace::Group, id))
            .ok_or_else(|| Error::not_found("group", id))
    }

    fn groups_of(&mut self, user: &UserRecord) -> Vec<Arc<GroupRecord>> {
        user.groups
            .iter()
            .filter_map(|(id, serial)| self.group(id).ok().filter(|group| group.serial == *serial))
            .collect()
    }

    fn show_user(&mut self, user: &UserRecord) -> User {
        let SaveUser {
            id,
            first_name,
            last_name,
            email,
            roles,
        } = user.profile.clone();
        let groups = self
            .groups_of(user)
            .iter()
            .map(|record| record.group.id.clone())
            .collect();
        User {
            id,
            first_name,
            last_name,
            email,
            roles: roles.unwrap_or_else(|| vec![Role::User]),
            groups,
        }
    }

    pub(crate) fn caller_for(&mut self, user: &Text) -> Result<Caller> {
        let record = self.user(user)?;
        let User {
            id,
            mut roles,
            groups,
            ..
        } = self.show_user(&record);
        roles.extend(
            self.groups_of(&record)
                .iter()
                .flat_map(|record| record.group.roles.iter().copied()),
        );
        Ok(Caller {
            tenant: self.caller.tenant.clone(),
            user: Some(id),
            groups: groups.into(),
            roles: roles.into(),
        })
    }

    fn save_user(&mut self, user: UserRecord) -> User {
        let shown = self.show_user(&user);
        self.put(self.key_of(Namespace::User, &user.profile.id), user);
        shown
    }
}

impl Engine {
    /// A stored user as a caller, with their groups and roles as they are now. The host has made sure that
    /// it really is that user.
    pub async fn caller(&self, tenant: &str, user: &str) -> Result<Caller> {
        self.read(&Caller::system(tenant), |transaction| {
            transaction.caller_for(&user.into())
        })
        .await
    }
}

impl SaveUser {
    fn is_admin(&self) -> bool {
        self.roles.iter().flatten().any(|&role| role == Role::Admin)
    }
}

impl Command for SaveUser {
    type Output = User;
    const NAME: &'static str = "saveUser";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<User> {
        transaction.caller.require(&[Role::Admin])?;
        check_name("a user's id", &self.id)?;
        [&self.first_name, &self.last_name, &self.email]
            .into_iter()
            .try_for_each(|text| check_optional_name("a name or address", text.as_deref()))?;
        let (serial, created_at, groups) = match transaction.user(&self.id) {
            Ok(earlier)
                if transaction.caller.is(Some(&self.id))
                    && earlier.profile.is_admin()
                    && !self.is_admin() =>
            {
                return Err(Error::state(
                    "only another administrator can take the role admin from you",
                ));
            }
            Ok(earlier) => (earlier.serial, earlier.created_at, earlier.groups.clone()),
            Err(_) => (transaction.next_id(), transaction.now, Vec::new()),
        };
        Ok(transaction.save_user(UserRecord {
            serial,
            tenant: transaction.caller.tenant.clone(),
            created_at,
            profile: self.clone(),
            groups,
        }))
    }
}

impl Command for Group {
    type Output = Self;
    const NAME: &'static str = "saveGroup";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<Self> {
        transaction.caller.require(&[Role::Admin])?;
        check_name("a group's id", &self.id)?;
        [&self.name, &self.group_type]
            .into_iter()
            .try_for_each(|text| check_optional_name("a group's name or type", text.as_deref()))?;
        let (serial, created_at) = match transaction.group(&self.id) {
            Ok(earlier) => (earlier.serial, earlier.created_at),
            Err(_) => (transaction.next_id(), transaction.now),
        };
        let record = GroupRecord {
            serial,
            tenant: transaction.caller.tenant.clone(),
            created_at,
            group: self.clone(),
        };
        transaction.put(transaction.key_of(Namespace::Group, &self.id), record);
        Ok(self.clone())
    }
}

/// Puts a user in a group, or takes them out.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SetMembership {
    pub user: Text,
    pub group: Text,
    pub member: bool,
}

impl Command for SetMembership {
    type Output = User;
    const NAME: &'static str = "setMembership";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<User> {
        transaction.caller.require(&[Role::Admin])?;
        let (user, group) = (
            transaction.user(&self.user),
            transaction.group(&self.group)?,
        );
        let mut user = Arc::unwrap_or_clone(user?);
        user.groups.retain(|(id, _)| *id != self.group);
        user.groups
            .extend(self.member.then(|| (self.group.clone(), group.serial)));
        Ok(transaction.save_user(user))
    }
}

/// Tasks and history keep the user's id.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct DeleteUser {
    pub user: Text,
}

impl Command for DeleteUser {
    type Output = ();
    const NAME: &'static str = "deleteUser";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result {
        transaction.caller.require(&[Role::Admin])?;
        transaction.remove::<Credentials>(&transaction.key_of(Namespace::Credentials, &self.user));
        transaction.remove::<Sessions>(&transaction.key_of(Namespace::Sessions, &self.user));
        let removed =
            transaction.remove::<UserRecord>(&transaction.key_of(Namespace::User, &self.user));
        removed.ok_or_else(|| Error::not_found("user", &self.user))?;
        if transaction.caller.is(Some(&self.user)) {
            return Err(Error::state("only another administrator can delete you"));
        }
        Ok(())
    }
}

/// Ends its memberships too.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct DeleteGroup {
    pub group: Text,
}

impl Command for DeleteGroup {
    type Output = ();
    const NAME: &'static str = "deleteGroup";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result {
        transaction.caller.require(&[Role::Admin])?;
        let removed =
            transaction.remove::<GroupRecord>(&transaction.key_of(Namespace::Group, &self.group));
        removed
            .map(drop)
            .ok_or_else(|| Error::not_found("group", &self.group))
    }
}

/// Everyone may look themselves up.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct GetUser {
    pub user: Text,
}

impl Lookup for GetUser {
    type Output = User;

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<User> {
        if !transaction.caller.is(Some(&self.user)) {
            transaction.caller.require(READERS)?;
        }
        let user = transaction.user(&self.user)?;
        Ok(transaction.show_user(&user))
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct GetGroup {
    pub group: Text,
}

impl Lookup for GetGroup {
    type Output = Group;

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<Group> {
        transaction.caller.require(READERS)?;
        Ok(transaction.group(&self.group)?.group.clone())
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct UserQuery {
    pub group: Option<Text>,
}

impl Query for UserQuery {
    type Item = User;

    fn selection(&self, caller: &Caller) -> Result<Selection> {
        caller.require(READERS)?;
        Ok(
            Selection::new(Collection::Users, &caller.tenant, &[Stage::Open])
                .having(Field::Group, self.group.as_ref()),
        )
    }

    fn item(&self, transaction: &mut Transaction<'_>, record: &Record) -> Result<Option<User>> {
        let Record::User(user) = record else {
            return Ok(None);
        };
        Ok(Some(transaction.show_user(user)).filter(|user| {
            self.group
                .as_ref()
                .is_none_or(|group| user.groups.contains(group))
        }))
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct GroupQuery {
    #[serde(rename = "type")]
    pub group_type: Option<Text>,
}

impl Query for GroupQuery {
    type Item = Group;

    fn selection(&self, caller: &Caller) -> Result<Selection> {
        caller.require(READERS)?;
        Ok(Selection::new(
            Collection::Groups,
            &caller.tenant,
            &[Stage::Open],
        ))
    }

    fn item(&self, _: &mut Transaction<'_>, record: &Record) -> Result<Option<Group>> {
        let Record::Group(record) = record else {
            return Ok(None);
        };
        Ok(
            (self.group_type.is_none() || self.group_type == record.group.group_type)
                .then(|| record.group.clone()),
        )
    }
}
