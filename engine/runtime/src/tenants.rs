//! The tenants that have users of their own.

use serde::{Deserialize, Serialize};
use tabane_expr::{Text, Timestamp};

use crate::caller::{Caller, Role};
use crate::engine::Query;
use crate::error::{Error, Result};
use crate::ids::Id;
use crate::store::{Collection, Record, Selection, Stage};
use crate::transaction::Transaction;

/// Marks a tenant as having had its first user, so that deleting that user is final.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TenantRecord {
    pub serial: Id,
    pub tenant: Tenant,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tenant {
    pub id: Text,
    pub created_at: Timestamp,
}

impl Caller {
    /// Only the default tenant's administrators create and list the others.
    pub fn check_manages_tenants(&self) -> Result {
        if self.tenant.is_empty() && self.has(Role::Admin) {
            return Ok(());
        }
        Err(Error::forbidden(
            "this needs the role admin in the default tenant",
        ))
    }
}

/// All but the default tenant.
#[derive(Clone, Debug, Default)]
pub struct TenantQuery;

impl Query for TenantQuery {
    type Item = Tenant;

    fn selection(&self, caller: &Caller) -> Result<Selection> {
        caller.check_manages_tenants()?;
        Ok(Selection::new(
            Collection::Tenants,
            &caller.tenant,
            &[Stage::Open],
        ))
    }

    fn item(&self, _: &mut Transaction<'_>, record: &Record) -> Result<Option<Tenant>> {
        Ok(match record {
            Record::Tenant(record) => Some(record.tenant.clone()),
            _ => None,
        })
    }
}
