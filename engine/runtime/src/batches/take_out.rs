//! Taking one case out of a batch.

use serde::{Deserialize, Serialize};
use tabane_expr::Text;
use tabane_kernel::Input;

use super::Placement;
use crate::caller::Role;
use crate::engine::Command;
use crate::error::{Error, Result};
use crate::history::InstanceAction;
use crate::ids::{Id, WorkId};
use crate::instances::Failures;
use crate::store::Key;
use crate::transaction::Transaction;

/// Gives a member a task or job of its own, which nothing joins. A merged member goes on as a successor
/// instance. The output is the instance that is handled alone.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct TakeOut {
    /// The task or job.
    pub from: WorkId,
    /// The id of the member, or of its instance.
    pub member: WorkId,
}

impl Command for TakeOut {
    type Output = Id;
    const NAME: &'static str = "takeOut";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<Id> {
        if !transaction.caller.has(Role::Operator) {
            transaction.task_to_work_on(self.from)?;
        }
        let (key, piece) = transaction.named_piece(self.from)?;
        let activity = &piece.place()?.activity;
        let id = self.member.owner;
        let not_a_member =
            || Error::not_found("member", &format_args!("{} in {}", self.member, self.from));
        if piece.batch.is_none() && piece.size() <= 1 {
            return Err(Error::state(format!("{} is not a batch", self.from)));
        }
        let waiting = piece.members.iter().find(|member| {
            member.instance == id && (self.member.number == 0 || member.id() == self.member)
        });
        let Some(member) = waiting else {
            let merged = transaction
                .instance(id)
                .ok()
                .filter(|instance| instance.is_travelling())
                .and_then(|instance| instance.merged.clone());
            let carrier = merged
                .map(|merged| merged.carrier)
                .filter(|&carrier| piece.instances().any(|member| member == carrier));
            return take_out_merged(
                transaction,
                &key,
                carrier.ok_or_else(not_a_member)?,
                id,
                activity,
            );
        };

        transaction.instance(id)?.check_not_suspended()?;
        let cargo = std::mem::take(&mut transaction.edit_instance(id)?.cargo);
        if !cargo.is_empty() {
            transaction.reweigh(id)?;
        }
        if piece.batch.is_none() {
            transaction.note_departures(&key, &cargo);
        }
        transaction.promote(cargo, activity, piece.batch.as_ref().map(|_| key))?;
        if piece.batch.is_some() {
            let input = Input::Retry {
                handle: member.handle,
            };
            transaction.repair_alone(id, InstanceAction::TakenOut, activity.clone(), input)?;
        }
        Ok(id)
    }
}

impl Transaction<'_> {
    /// Makes an activity ask for its work again, which then joins no batch.
    pub(crate) fn repair_alone(
        &mut self,
        instance: Id,
        action: InstanceAction,
        activity: Text,
        input: Input,
    ) -> Result {
        self.placed(
            Placement {
                instance,
                batch: None,
            },
            |transaction| transaction.repair(instance, action, activity, input, Failures::Refuse),
        )
    }
}

fn take_out_merged(
    transaction: &mut Transaction<'_>,
    key: &Key,
    carrier: Id,
    merged: Id,
    activity: &Text,
) -> Result<Id> {
    transaction
        .edit_instance(carrier)?
        .cargo
        .retain(|&other| other != merged);
    transaction.reweigh(carrier)?;
    transaction.note_instance(merged, InstanceAction::TakenOut, Some(activity.clone()));
    transaction.announce_departure(key, merged);
    Ok(transaction
        .promote(vec![merged], activity, None)?
        .unwrap_or(merged))
}
