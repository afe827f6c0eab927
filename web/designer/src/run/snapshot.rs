//! Reads from the engine all that Run shows.

use leptos::prelude::*;
use tabane_runtime::instances::{Instance, InstanceQuery};
use tabane_runtime::{ErrorCode, Id, Result, Timestamp};
use tabane_sim::scenario::Mocks;

use super::Run;
use super::case::Case;
use super::inbox::Inbox;
use super::session::Session;
use crate::language::t;

/// The last two pages of instances are listed.
pub const PAGE: u32 = 250;

#[derive(Default)]
pub struct Snapshot {
    pub now: Option<Timestamp>,
    pub next_due: Option<Timestamp>,
    /// Oldest first.
    pub instances: Vec<Instance>,
    pub unlisted: usize,
    pub inbox: Inbox,
    pub mocks: Mocks,
    pub case: Option<Case>,
}

impl Snapshot {
    /// Instances are called by their place in the order of starts.
    pub fn name(&self, id: Id) -> String {
        match self.instances.iter().position(|instance| instance.id == id) {
            Some(index) => t!("Instance {0}", self.unlisted + index + 1),
            None => t!("An earlier instance").into(),
        }
    }

    pub fn relative(&self, at: Timestamp) -> String {
        super::words::relative(at, self.now.unwrap_or(at))
    }

    pub async fn read(run: Run, session: &Session, selected: Option<Id>) -> Result<Self> {
        let mut snapshot = Self {
            now: Some(session.now()),
            next_due: session.next_due().await?,
            mocks: session.mocks().await?,
            ..Self::default()
        };
        snapshot.read_instances(session).await?;
        if let Some(id) = selected {
            snapshot.case = unless_gone(Case::read(run, session, id).await)?;
        }
        snapshot.inbox =
            Inbox::read(session, run.role.get_untracked(), snapshot.case.as_ref()).await?;
        Ok(snapshot)
    }

    async fn read_instances(&mut self, session: &Session) -> Result {
        let (mut unlisted, mut start) = session.cache.borrow().unlisted.clone();
        let mut cursor = start.clone();
        let mut page_start = start.clone();
        loop {
            let page = session
                .list(InstanceQuery::default(), PAGE, cursor.clone())
                .await?;
            if self.instances.len() > PAGE as usize && !page.items.is_empty() {
                unlisted += self.instances.drain(..PAGE as usize).len();
                start = page_start;
            }
            self.instances.extend(page.items);
            page_start = std::mem::replace(&mut cursor, page.next);
            if self.instances.is_empty() && unlisted > 0 {
                // The runs have been cleared.
                (unlisted, start, cursor) = (0, None, None);
            } else if cursor.is_none() {
                break;
            }
        }
        self.unlisted = unlisted;
        session.cache.borrow_mut().unlisted = (unlisted, start);
        Ok(())
    }
}

/// Another tab may end something between two reads. It then calls for another snapshot.
pub fn unless_gone<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if error.code == ErrorCode::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}
