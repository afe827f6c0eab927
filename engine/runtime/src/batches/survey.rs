//! How much work is in progress, and whether a new case would join it.

use serde::{Deserialize, Serialize};
use tabane_expr::{Text, Value};

use crate::caller::{Caller, Role};
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::ids::WorkId;
use crate::portable::IndexMap;
use crate::store::{Collection, Field, Selection, Stage};

/// Counts the tasks and jobs of a process, for each activity. Whoever may start the process may look for
/// one key before submitting; only an operator may leave the key out.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct WorkInProgress {
    pub process: Text,
    #[serde(default)]
    pub activity: Option<Text>,
    /// Counts only the batches with this key, and the work that merged under it and has moved on since.
    #[serde(default)]
    pub key: Option<Value>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ActivityLoad {
    pub activity: Text,
    /// Tasks or jobs. A batch counts once.
    pub pieces: u64,
    /// The cases in them, merged ones included.
    pub members: u64,
    /// The oldest of its batches, up to 1,000.
    pub batches: Vec<BatchInProgress>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct BatchInProgress {
    pub id: WorkId,
    pub key: Text,
    pub size: u32,
    pub max: u32,
    /// It has been claimed.
    pub closed: bool,
    /// It is neither closed nor full.
    pub can_be_joined: bool,
}

impl Engine {
    pub async fn work_in_progress(
        &self,
        caller: &Caller,
        request: WorkInProgress,
    ) -> Result<Vec<ActivityLoad>> {
        caller.require(&[Role::Operator, Role::User])?;
        let definition = self
            .read(caller, |transaction| {
                transaction.version(&caller.tenant, &request.process, None)
            })
            .await?
            .0;
        definition.check_starter(caller)?;
        if request.key.is_none() && !caller.has(Role::Operator) {
            return Err(Error::forbidden(
                "only an operator may see the work in progress without naming a key",
            ));
        }
        let key = request.key.as_ref().map(Value::to_key);
        let mut loads: IndexMap<Text, ActivityLoad> = IndexMap::default();
        for (collection, kind) in [(Collection::Tasks, None), (Collection::Work, Some("job"))] {
            let mut selection = Selection::new(
                collection,
                &caller.tenant,
                &[Stage::Open, Stage::Resting, Stage::Failed],
            )
            .having(Field::Process, Some(&request.process))
            .having(Field::Activity, request.activity.as_ref())
            .having(Field::BatchKey, key.as_ref())
            .having(Field::Kind, kind);
            while let Some(records) = self.select_next(&mut selection).await? {
                for (piece, listing) in records
                    .iter()
                    .filter_map(|record| record.piece().zip(record.listing()))
                {
                    let (activity, size) = (&piece.place()?.activity, piece.size());
                    let empty = || ActivityLoad {
                        activity: activity.clone(),
                        pieces: 0,
                        members: 0,
                        batches: Vec::new(),
                    };
                    let load = loads.entry(activity.clone()).or_insert_with(empty);
                    (load.pieces, load.members) = (load.pieces + 1, load.members + u64::from(size));
                    if let Some(batch) = piece
                        .batch
                        .as_ref()
                        .filter(|_| load.batches.len() < crate::limits::MAX_PAGE_SIZE as usize)
                    {
                        let (max, closed) = (batch.max, batch.closed);
                        let can_be_joined = batch.is_open(size);
                        load.batches.push(BatchInProgress {
                            id: listing.id,
                            key: batch.key.clone(),
                            size,
                            max,
                            closed,
                            can_be_joined,
                        });
                    }
                }
            }
        }
        // The definition's own order first, then activities that only older versions have.
        let in_order: Vec<_> = definition
            .program
            .nodes
            .iter()
            .filter_map(|node| loads.shift_remove(&node.id))
            .collect();
        Ok(in_order.into_iter().chain(loads.into_values()).collect())
    }
}
