//! Drafts: definitions that are being worked on, valid or not.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tabane_expr::{Text, Timestamp};

use crate::caller::{Caller, Role};
use crate::engine::{Command, Lookup, Query};
use crate::error::{Error, ErrorCode, Result};
use crate::ids::Id;
use crate::limits::{check_name, check_upload};
use crate::store::{Collection, Field, Key, Record, Selection, Stage};
use crate::transaction::Transaction;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Draft {
    pub id: Id,
    pub tenant: Text,
    pub name: Text,
    pub content: Text,
    /// Counts its saves, from 1.
    pub revision: u32,
    /// The deployment that was last made from it.
    pub deployment: Option<Id>,
    pub created_at: Timestamp,
    pub saved_at: Timestamp,
    pub saved_by: Option<Text>,
}

impl Transaction<'_> {
    /// A draft, if it is at the revision that the caller saw.
    fn draft(&mut self, id: Id, seen: Option<u32>) -> Result<Arc<Draft>> {
        let caller = self.caller;
        caller.require(&[Role::Deployer])?;
        let draft = self
            .get::<Draft>(&Key::Draft(id))
            .filter(|draft| draft.tenant == caller.tenant)
            .ok_or_else(|| Error::not_found("draft", &id))?;
        if seen.is_some_and(|seen| seen != draft.revision) {
            let by = draft.saved_by.as_deref().unwrap_or("someone else");
            return Err(Error::new(
                ErrorCode::Outdated,
                format!(
                    "{by} has saved revision {} of the draft since you opened it",
                    draft.revision
                ),
            ));
        }
        Ok(draft)
    }
}

/// Creates a draft, or replaces the revision of one that the caller saw.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SaveDraft {
    #[serde(default)]
    pub draft: Option<Id>,
    /// Needed with `draft`, so that two people cannot overwrite each other unnoticed.
    #[serde(default)]
    pub revision: Option<u32>,
    pub name: Text,
    pub content: Text,
    /// By default it stays as it was.
    #[serde(default)]
    pub deployment: Option<Id>,
}

impl Command for SaveDraft {
    type Output = Draft;
    const NAME: &'static str = "saveDraft";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<Draft> {
        let (caller, now) = (transaction.caller, transaction.now);
        caller.require(&[Role::Deployer])?;
        check_name("a draft's name", &self.name)?;
        check_upload(self.content.len())?;
        if self.draft.is_some() != self.revision.is_some() {
            return Err(Error::invalid(
                "to save over a draft, give both `draft` and the `revision` that you opened",
            ));
        }
        let earlier = self
            .draft
            .map(|id| transaction.draft(id, self.revision))
            .transpose()?;
        let draft = Draft {
            id: self.draft.unwrap_or_else(|| transaction.next_id()),
            tenant: caller.tenant.clone(),
            name: self.name.clone(),
            content: self.content.clone(),
            revision: self.revision.unwrap_or(0) + 1,
            deployment: self
                .deployment
                .or(earlier.as_ref().and_then(|earlier| earlier.deployment)),
            created_at: earlier.map_or(now, |earlier| earlier.created_at),
            saved_at: now,
            saved_by: caller.user.clone(),
        };
        transaction.put(Key::Draft(draft.id), draft.clone());
        Ok(draft)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct DeleteDraft {
    pub draft: Id,
    /// Refuses if it has been saved since this revision.
    #[serde(default)]
    pub revision: Option<u32>,
}

impl Command for DeleteDraft {
    type Output = ();
    const NAME: &'static str = "deleteDraft";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result {
        transaction.draft(self.draft, self.revision)?;
        transaction.remove::<Draft>(&Key::Draft(self.draft));
        Ok(())
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct GetDraft {
    pub draft: Id,
}

impl Lookup for GetDraft {
    type Output = Draft;

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<Draft> {
        transaction
            .draft(self.draft, None)
            .map(Arc::unwrap_or_clone)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct DraftQuery {
    pub name: Option<Text>,
}

impl Query for DraftQuery {
    type Item = Draft;

    fn selection(&self, caller: &Caller) -> Result<Selection> {
        caller.require(&[Role::Deployer])?;
        Ok(
            Selection::new(Collection::Drafts, &caller.tenant, &[Stage::Open])
                .having(Field::Name, self.name.as_ref()),
        )
    }

    fn item(&self, _: &mut Transaction<'_>, record: &Record) -> Result<Option<Draft>> {
        Ok(if let Record::Draft(draft) = record {
            Some(Draft::clone(draft))
        } else {
            None
        })
    }
}
