//! Joining, leaving, closing and holding back a batch.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tabane_expr::{Text, Value};
use tabane_kernel::Handle;
use tabane_model::program::{self, NodeId};

use super::{BatchState, Member, Piece};
use crate::error::Result;
use crate::ids::{Id, WorkId};
use crate::instances::Stepped;
use crate::jobs::{JobRecord, JobStatus};
use crate::store::{Key, Namespace, join_names};
use crate::tasks::TaskAction;
use crate::transaction::Transaction;
use crate::waits::{WaitKind, WaitRecord};

/// The batches that an arrival with one key, at one activity, for the same people, may join. Oldest first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct OpenBatches(pub Vec<Key>);

pub(crate) struct Placement {
    pub instance: Id,
    /// Without one, it is handled alone.
    pub batch: Option<Key>,
}

/// An activity instance that needs a task or a job.
pub(crate) struct Arrival<'a> {
    pub stepped: &'a Stepped,
    pub handle: Handle,
    pub node: NodeId,
    pub input: Option<Value>,
    pub batching: Option<(&'a program::Batch, Text)>,
    /// Who may do the work. Batches never mix these.
    pub audience: &'a dyn Fn() -> Text,
    pub key_of: fn(WorkId) -> Key,
}

pub(crate) enum Arrived {
    /// The caller must store a task or job with this id, and then call [`Transaction::review_batch`].
    New(WorkId, Piece),
    /// The caller must announce it.
    Joined(WorkId),
}

impl Transaction<'_> {
    pub(crate) fn arrive(&mut self, arrival: Arrival<'_>) -> Result<Arrived> {
        let Arrival {
            stepped,
            handle,
            node,
            input,
            batching,
            audience,
            key_of,
        } = arrival;
        let mut merge_key = stepped.merge_key.clone();
        if let Some((_, key)) = batching.as_ref().filter(|(settings, _)| settings.merge) {
            merge_key = Some(key.clone());
            self.edit_instance(stepped.id)?.merge_key = merge_key.clone();
        }
        // An earlier effect of the same step may have handed its cargo over.
        let weight = if stepped.weight > 1 {
            self.instance(stepped.id)?.weight()
        } else {
            1
        };
        let member = Member {
            instance: stepped.id,
            handle,
            business_key: stepped.business_key.clone(),
            input,
            weight,
            merge_key,
        };
        let (member_id, place) = (member.id(), Some(stepped.place(node)));
        let placement = self
            .placement
            .take_if(|placement| batching.is_some() && placement.instance == stepped.id);
        let placed = placement.map(|placement| placement.batch);
        let Some((settings, key)) = batching.filter(|_| placed != Some(None)) else {
            return Ok(Arrived::New(
                member_id,
                Piece {
                    place,
                    members: vec![member],
                    ..Piece::default()
                },
            ));
        };

        let definition = &stepped.definition;
        let family = join_names(&[
            &definition.id.to_string(),
            &definition.program[node].id,
            &key,
            &audience(),
        ]);
        let placed = placed
            .flatten()
            .filter(|batch| self.piece(batch).is_some_and(|piece| piece.place == place));
        let joined = placed.clone().or_else(|| {
            let open = self.get::<OpenBatches>(&Key::Named(
                Namespace::OpenBatches,
                definition.tenant.clone(),
                family.clone(),
            ))?;
            open.0
                .iter()
                .find(|batch| {
                    self.piece(batch).is_some_and(|piece| {
                        (piece.batch.as_ref())
                            .is_some_and(|batch| batch.takes(piece.size(), member.weight))
                    })
                })
                .cloned()
        });
        let id = joined
            .as_ref()
            .and_then(Key::owner)
            .unwrap_or_else(|| self.next_id())
            .into();
        self.open_wait(
            definition,
            member_id,
            node,
            Some(handle),
            WaitKind::Member { batch: key_of(id) },
        );

        let Some(batch) = joined else {
            let state = BatchState::open(settings, key, family, member.weight, self.now)?;
            return Ok(Arrived::New(
                id,
                Piece {
                    place,
                    members: vec![member],
                    batch: Some(Box::new(state)),
                    departed: Vec::new(),
                },
            ));
        };
        // A promoted member takes the place of its carrier, at the front.
        self.change_members(&batch, |members| {
            members.insert(if placed.is_some() { 0 } else { members.len() }, member)
        })?;
        if self.has_failed(&batch) {
            self.count_incident(stepped.id, 1)?;
        }

        if settings.merge && placed.is_none() {
            self.later(move |transaction| transaction.merge(&batch, member_id));
        }
        Ok(Arrived::Joined(id))
    }

    fn has_failed(&mut self, batch: &Key) -> bool {
        self.get::<JobRecord>(batch)
            .is_some_and(|job| job.status == JobStatus::Failed)
    }

    pub(super) fn change_members(
        &mut self,
        key: &Key,
        change: impl FnOnce(&mut Vec<Member>),
    ) -> Result {
        let Some(piece) = self.edit_piece(key) else {
            return Ok(());
        };
        change(&mut piece.members);
        if let Some(batch) = &mut piece.batch {
            batch.revision += 1;
        }
        self.review_batch(key)
    }

    /// Lists a batch as open exactly while it has room, and lets it out once it is large enough.
    pub(crate) fn review_batch(&mut self, key: &Key) -> Result {
        let Some(record) = self.record(key).cloned() else {
            return Ok(());
        };
        let (Some(piece), Some(listing)) = (record.piece(), record.listing()) else {
            return Ok(());
        };
        let Some(batch) = &piece.batch else {
            return Ok(());
        };
        let size = piece.size();
        let (is_open, is_ripe) = (batch.is_open(size), batch.is_ripe(size));
        let family = Key::Named(
            Namespace::OpenBatches,
            listing.tenant.clone(),
            batch.family.clone(),
        );
        drop(record);

        let mut open: OpenBatches = self
            .get(&family)
            .map(Arc::unwrap_or_clone)
            .unwrap_or_default();
        if open.0.contains(key) != is_open {
            open.0.retain(|other| other != key);
            if is_open {
                open.0.insert(
                    open.0.partition_point(|other| other.owner() < key.owner()),
                    key.clone(),
                );
            }
            self.remove::<OpenBatches>(&family);
            if !open.0.is_empty() {
                self.put(family, open);
            }
        }
        if is_ripe {
            self.stop_holding(key)
        } else {
            Ok(())
        }
    }

    pub(crate) fn stop_holding(&mut self, key: &Key) -> Result {
        if let Some(batch) = self.edit_piece(key).and_then(|piece| piece.batch.as_mut()) {
            batch.held_until = None;
        }
        match *key {
            Key::Task(id) => self.announce_task(id, TaskAction::Offered),
            Key::Job(id) => self.offer_job(id)?,
            _ => {}
        }
        Ok(())
    }

    /// Lets no more members join, for good.
    pub(crate) fn close_batch(&mut self, key: &Key) -> Result {
        if self.piece(key).is_none_or(Piece::is_closed) {
            return Ok(());
        }
        if let Some(batch) = self.edit_piece(key).and_then(|piece| piece.batch.as_mut()) {
            batch.close();
        }
        self.review_batch(key)
    }

    /// Frees the members of a batch that is about to end.
    pub(crate) fn dissolve_batch(&mut self, key: &Key, piece: &Piece) -> Result {
        if piece.batch.is_some() {
            for member in &piece.members {
                self.remove::<WaitRecord>(&Key::Wait(member.id()));
            }
        }
        self.close_batch(key)
    }

    /// A member's activity no longer waits. If it carries the others of a merged batch, the next takes over.
    pub(crate) fn leave_batch(&mut self, key: &Key, member: WorkId) -> Result {
        if self.has_failed(key) {
            self.count_incident(member.owner, -1)?;
        }
        self.announce_departure(key, member.owner);
        let Some(piece) = self.piece(key) else {
            return Ok(());
        };
        let merges_at = piece
            .place
            .clone()
            .filter(|_| piece.batch.as_ref().is_some_and(|batch| batch.merges));
        let Some(place) = merges_at else {
            return self.drop_member(key, member);
        };
        let cargo = std::mem::take(&mut self.edit_instance(member.owner)?.cargo);
        // The batch must not vanish before its next member has been promoted into it.
        self.change_members(key, |members| {
            members
                .iter_mut()
                .filter(|other| other.id() == member)
                .for_each(|other| other.weight = 0)
        })?;
        let key = key.clone();
        self.later(move |transaction| {
            transaction.promote(cargo, &place.activity, Some(key.clone()))?;
            transaction.drop_member(&key, member)
        });
        Ok(())
    }

    pub(super) fn drop_member(&mut self, key: &Key, member: WorkId) -> Result {
        self.change_members(key, |members| {
            drop(
                members
                    .iter()
                    .position(|other| other.id() == member)
                    .map(|position| members.remove(position)),
            )
        })?;
        if self
            .piece(key)
            .is_some_and(|piece| piece.members.is_empty())
        {
            self.cancel_piece(key)
        } else {
            Ok(())
        }
    }
}
