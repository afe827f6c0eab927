//! Batches that merge: an instance that joins ends at once, and its data travels on with the batch's
//! first instance, its carrier. Its state is put aside, so that a successor can go on from there.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tabane_expr::Map;
use tabane_kernel::{Handle, Input, Part, PartId, State};
use tabane_model::program::NodeId;

use super::Placement;
use crate::error::{Error, ErrorCode, Result};
use crate::history::InstanceAction;
use crate::ids::{Id, WorkId};
use crate::instances::{Failures, InstanceRecord};
use crate::store::Key;
use crate::transaction::Transaction;
use crate::waits::{WaitKind, WaitRecord};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Merged {
    pub carrier: Id,
    /// The variables that it saw when it merged, with the results of the work that it has been part of since.
    pub data: Map,
    /// Its carrier is still running.
    pub travelling: bool,
    pub successor: Option<Id>,
}

/// A merged instance as it was just before it ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DormantRecord {
    pub state: State,
    pub parts: Vec<(PartId, Part)>,
    /// The activity at which it merged.
    pub handle: Handle,
    pub node: NodeId,
    /// How many of its data's names were variables there. Later results may add others.
    pub variables: usize,
}

impl InstanceRecord {
    pub(super) fn edit_merged(&mut self, change: impl FnOnce(&mut Merged)) {
        if let Some(merged) = &mut self.merged {
            change(merged);
            let small = merged
                .data
                .iter()
                .filter(|(_, value)| !value.weighs_more_than(tabane_kernel::INLINE_BYTES));
            self.searchable = small
                .map(|(name, value)| (name.clone(), value.clone()))
                .collect();
        }
    }
}

impl Transaction<'_> {
    /// Ends a member that has just joined, and hands its data to the batch's first member.
    pub(super) fn merge(&mut self, batch: &Key, joiner: WorkId) -> Result {
        let Some(piece) = self.piece(batch) else {
            return Ok(());
        };
        let mut members = piece.members.iter().filter(|member| member.weight > 0);
        let (Some(carrier), Some(member)) = (
            members.next().cloned(),
            members.find(|member| member.id() == joiner).cloned(),
        ) else {
            return Ok(());
        };
        let (id, node) = (member.instance, piece.place()?.node);
        let instance = self.instance(id)?;
        let data = self.variables(&instance, Some(member.handle))?;
        let parts = self.look_into(&instance, |view| view.parts())?;
        let parts = parts
            .into_iter()
            .filter_map(|part| Some((part, self.load_part(id, part)?)))
            .collect();
        let dormant = DormantRecord {
            state: instance.state.clone(),
            parts,
            handle: member.handle,
            node,
            variables: data.len(),
        };
        self.put(Key::Dormant(id), dormant);
        drop(instance);

        self.remove::<WaitRecord>(&Key::Wait(joiner));
        if let Some(piece) = self.edit_piece(batch) {
            piece.members.retain(|other| other.id() != joiner);
            piece
                .members
                .iter_mut()
                .filter(|other| other.id() == carrier.id())
                .for_each(|carrier| carrier.weight += member.weight);
        }
        let instance = self.edit_instance(id)?;
        instance.merged = Some(Box::new(Merged {
            carrier: carrier.instance,
            data,
            travelling: true,
            successor: None,
        }));
        let cargo: Vec<Id> = [id]
            .into_iter()
            .chain(std::mem::take(&mut instance.cargo))
            .collect();
        self.load_cargo(carrier.instance, cargo)?;
        self.note_instance(
            id,
            InstanceAction::Merged,
            Some(carrier.instance.to_string().into()),
        );
        self.advance(id, Input::HandOver, Failures::Record)
    }

    fn load_cargo(&mut self, carrier: Id, cargo: Vec<Id>) -> Result {
        self.each(&cargo, |transaction, &id| {
            transaction
                .edit_instance(id)
                .map(|merged| merged.edit_merged(|merged| merged.carrier = carrier))
        })?;
        self.edit_instance(carrier)?.cargo.extend(cargo);
        Ok(())
    }

    /// The carrier has ended, and so has the journey of what it carried.
    pub(crate) fn unload_cargo(&mut self, cargo: &[Id]) -> Result {
        self.each(cargo, |transaction, &id| {
            transaction.overwrite(Key::Dormant(id), None);
            transaction
                .edit_instance(id)
                .map(|merged| merged.edit_merged(|merged| merged.travelling = false))
        })
    }

    /// Before an operator terminates a carrier at a later step, the next member takes over at that step.
    /// At the merging activity itself that happens when the carrier leaves the batch.
    pub(crate) fn promote_cargo_of_terminated(&mut self, carrier: &InstanceRecord) -> Result {
        let Some(focus) = (if carrier.cargo.is_empty() {
            None
        } else {
            self.focus(carrier)?
        }) else {
            return Ok(());
        };
        let batch = self.batch_of(carrier.id.work(focus.record.number));
        if batch
            .as_ref()
            .and_then(|batch| self.piece(batch)?.batch.as_ref().map(|batch| batch.merges))
            == Some(true)
        {
            return Ok(());
        }
        let activity = self.definition(carrier.definition)?.program[focus.record.node]
            .id
            .clone();
        let cargo = std::mem::take(&mut self.edit_instance(carrier.id)?.cargo);
        self.reweigh(carrier.id)?;
        self.promote(cargo, &activity, batch).map(drop)
    }

    /// Brings every piece of work of a carrier up to date with what it carries.
    pub(super) fn reweigh(&mut self, carrier: Id) -> Result {
        let instance = self.instance(carrier)?;
        let (weight, activities) = (
            instance.weight(),
            self.look_into(&instance, |view| view.activities())?,
        );
        let waiting = activities.iter().filter(|live| live.waits_for.is_some());
        self.each(waiting, |transaction, live| {
            let id = carrier.work(live.record.number);
            let keys = match transaction.batch_of(id) {
                Some(batch) => vec![batch],
                None => vec![Key::Task(id), Key::Job(id)],
            };
            transaction.each(&keys, |transaction, key| {
                transaction.change_members(key, |members| {
                    let own = members.iter_mut().filter(|member| member.id() == id);
                    own.for_each(|member| member.weight = weight);
                })
            })
        })
    }

    fn batch_of(&mut self, member: WorkId) -> Option<Key> {
        match &self.get::<WaitRecord>(&Key::Wait(member))?.kind {
            WaitKind::Member { batch } => Some(batch.clone()),
            _ => None,
        }
    }

    /// Starts a successor of the first of some merged instances, at an activity. It carries the rest.
    pub(super) fn promote(
        &mut self,
        cargo: Vec<Id>,
        activity: &str,
        batch: Option<Key>,
    ) -> Result<Option<Id>> {
        let Some((&first, rest)) = cargo.split_first() else {
            return Ok(None);
        };
        let (dormant, merged) = (
            self.remove::<DormantRecord>(&Key::Dormant(first)),
            self.instance(first)?,
        );
        let dormant = Arc::unwrap_or_clone(dormant.ok_or_else(|| {
            Error::storage(format_args!("the state of instance {first} is gone"))
        })?);
        let definition = self.definition(merged.definition)?;
        let successor = self.new_instance(
            &definition,
            merged.business_key.clone(),
            merged.started_by.clone(),
            None,
        );
        let id = successor.id;
        self.put(
            Key::Instance(id),
            InstanceRecord {
                state: dormant.state,
                predecessor: Some(first),
                merge_key: merged.merge_key.clone(),
                repaired: true,
                ..successor
            },
        );
        for (part, content) in dormant.parts {
            self.store_part(id, part, Some(content));
        }
        self.note_instance(id, InstanceAction::Started, Some(first.to_string().into()));
        self.note_instance(
            first,
            InstanceAction::Succeeded,
            Some(id.to_string().into()),
        );
        self.edit_instance(first)?
            .edit_merged(|merged| (merged.travelling, merged.successor) = (false, Some(id)));
        self.load_cargo(id, rest.to_vec())?;

        if let Some(batch) = &batch {
            self.note_departures(batch, &[first]);
        }

        let mut variables = self.variables(&merged, None)?;
        let added = variables.split_off(dormant.variables.min(variables.len()));
        let (program, from) = (&definition.program, dormant.handle);
        // If it cannot start at the activity itself, it starts at the innermost one around it that it can.
        let targets = program
            .find(activity)
            .into_iter()
            .flat_map(|node| [node].into_iter().chain(program.ancestors(node)));
        self.without_running(|transaction| -> Result {
            transaction.advance(id, Input::Reopen, Failures::Record)?;
            transaction.advance(
                id,
                Input::SetVariables {
                    at: Some(from),
                    variables,
                },
                Failures::Record,
            )?;
            // Results have added these. An open scope keeps them; those of other scopes have no place here.
            for variable in added {
                let input = Input::SetVariables {
                    at: Some(from),
                    variables: Map::from_iter([variable]),
                };
                transaction.advance_if_it_fits(id, input)?;
            }
            for to in targets.take_while(|&node| !program.contains(node, dormant.node)) {
                if transaction.advance_if_it_fits(id, Input::Move { from, to })? {
                    break;
                }
            }
            Ok(())
        })?;
        self.announce_start(id)?;
        self.placed(
            Placement {
                instance: id,
                batch,
            },
            |transaction| transaction.advance(id, Input::Continue, Failures::Record),
        )?;
        Ok(Some(id))
    }

    /// Returns false if the kernel refuses the input.
    fn advance_if_it_fits(&mut self, id: Id, input: Input) -> Result<bool> {
        match self.advance(id, input, Failures::Record) {
            Err(error) if error.code == ErrorCode::InvalidInput => Ok(false),
            outcome => outcome.map(|()| true),
        }
    }

    /// Runs a step in which an instance arrives at an activity, with budget enough to get there.
    pub(super) fn placed(
        &mut self,
        placement: Placement,
        step: impl FnOnce(&mut Self) -> Result,
    ) -> Result {
        self.placement = Some(placement);
        let outcome = self.with_budget_to_arrive(step);
        self.placement = None;
        outcome
    }
}
