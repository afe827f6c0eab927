//! Looking at the timers that start instances, and firing one early.

use std::sync::Arc;

use tabane_expr::Timestamp;

use super::ProcessRecord;
use super::processes::process_key;
use crate::caller::Role;
use crate::engine::{Command, Lookup};
use crate::error::{Error, Result};
use crate::ids::Id;
use crate::store::Key;
use crate::transaction::Transaction;

impl Transaction<'_> {
    /// The record of the process, if this definition is its latest version.
    fn process_led_by(&mut self, definition: Id) -> Result<Option<(Key, Arc<ProcessRecord>)>> {
        self.caller.require(&[Role::Operator])?;
        let process = self.definition(definition)?.program.id.clone();
        let key = process_key(&self.caller.tenant, &process);
        let record = self.get::<ProcessRecord>(&key);
        let is_led = |record: &Arc<ProcessRecord>| {
            record
                .versions
                .last()
                .is_some_and(|latest| latest.definition == definition)
        };
        Ok(record.filter(is_led).map(|record| (key, record)))
    }
}

/// When each start timer of a definition is due, unless it is used up. Only a latest version has any.
#[derive(Clone, Copy, Debug)]
pub struct GetStartTimers {
    pub definition: Id,
}

impl Lookup for GetStartTimers {
    type Output = Vec<Option<Timestamp>>;

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<Self::Output> {
        let process = transaction.process_led_by(self.definition)?;
        let timers = process.iter().flat_map(|(_, process)| &process.timers);
        Ok(timers.map(|timer| timer.map(|(due, _)| due)).collect())
    }
}

/// Fires a start timer now, whenever it is due.
#[derive(Clone, Copy, Debug)]
pub struct FireStartTimer {
    pub definition: Id,
    /// Its place among the definition's start timers.
    pub position: usize,
}

impl Command for FireStartTimer {
    type Output = ();
    const NAME: &'static str = "fireStartTimer";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result {
        let missing = || Error::not_found("start timer of the definition", &self.definition);
        let (key, process) = transaction
            .process_led_by(self.definition)?
            .ok_or_else(missing)?;
        let mut process = Arc::unwrap_or_clone(process);
        let timer = process
            .timers
            .get_mut(self.position)
            .and_then(Option::as_mut);
        let (due, _) = timer.ok_or_else(missing)?;
        *due = transaction.now.min(*due);
        transaction.fire_start_timers(&key, &process, transaction.caller.user.as_ref())
    }
}
