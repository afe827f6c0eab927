//! Who is asking. Every command and query acts for a caller, inside that caller's tenant.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tabane_expr::Text;

use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum Role {
    /// Manages users and groups, and has every other role.
    Admin,
    /// Deploys and suspends definitions, and keeps drafts.
    Deployer,
    /// Sees and repairs all instances, tasks and jobs.
    Operator,
    /// Takes and completes jobs, and sends messages and signals.
    Worker,
    /// Starts instances, does tasks, and follows the instances that they started.
    User,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Caller {
    /// The empty text is the default tenant.
    #[serde(default)]
    pub tenant: Text,
    #[serde(default)]
    pub user: Option<Text>,
    #[serde(default)]
    pub groups: Arc<[Text]>,
    #[serde(default)]
    pub roles: Arc<[Role]>,
}

impl Caller {
    /// The application itself, which may do anything in its tenant.
    pub fn system(tenant: impl Into<Text>) -> Self {
        Self {
            tenant: tenant.into(),
            user: None,
            groups: Arc::default(),
            roles: Arc::new([Role::Admin]),
        }
    }

    /// Someone whom the application knows by other means than the engine's own users.
    pub fn user(tenant: impl Into<Text>, user: impl Into<Text>, groups: &[&str]) -> Self {
        let groups = groups.iter().copied().map(Text::from).collect();
        Self {
            tenant: tenant.into(),
            user: Some(user.into()),
            groups,
            roles: Arc::new([Role::User]),
        }
    }

    pub fn has(&self, role: Role) -> bool {
        self.roles
            .iter()
            .any(|&held| held == role || held == Role::Admin)
    }

    pub(crate) fn require(&self, roles: &[Role]) -> Result {
        if roles.iter().any(|&role| self.has(role)) {
            return Ok(());
        }
        let names: Vec<_> = roles
            .iter()
            .map(|role| format!("{role:?}").to_lowercase())
            .collect();
        Err(Error::forbidden(format!(
            "this needs the role {}",
            names.join(" or ")
        )))
    }

    /// `None` for an operator, who is not limited to their own work.
    pub(crate) fn limited_to(&self) -> Result<Option<&Text>> {
        self.require(&[Role::Operator, Role::User])?;
        if self.has(Role::Operator) {
            return Ok(None);
        }
        self.user
            .as_ref()
            .map(Some)
            .ok_or_else(|| Error::forbidden("this needs a caller who is a user"))
    }

    /// Only an operator and whoever started an instance may see it.
    pub fn sees_instance(&self, tenant: &Text, started_by: Option<&Text>) -> bool {
        *tenant == self.tenant && (self.has(Role::Operator) || self.is(started_by))
    }

    pub(crate) fn is(&self, user: Option<&Text>) -> bool {
        user.is_some() && self.user.as_ref() == user
    }

    pub(crate) fn is_among(&self, users: &[Text], groups: &[Text]) -> bool {
        users.iter().any(|user| self.is(Some(user)))
            || groups.iter().any(|group| self.groups.contains(group))
    }
}

impl Default for Caller {
    fn default() -> Self {
        Self::system("")
    }
}
