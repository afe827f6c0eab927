//! Bundling. Whether a batch has room, is held back or is closed is for the runtime's [`BatchState`] to say.

use std::mem::take;

use tabane_expr::Text;
use tabane_kernel::{Effect, Input};
use tabane_model::program::{Batch, NodeId};
use tabane_runtime::batches::BatchState;

use super::cases::{Awaited, Waiting};
use super::work::{Member, Stage};
use super::{CaseId, Later, Outcome, PieceId, World};
use crate::capacity::load::problem;

/// An activity, a key and an audience. Batches never mix these.
type Family = (NodeId, Text, Text);

impl World<'_> {
    /// Adds a member to the oldest batch that takes it, if there is one.
    pub(super) fn join(&mut self, family: &Family, member: Member) -> Option<PieceId> {
        let placed = self.placement.take_if(|&mut (case, piece)| {
            case == member.case && self.pieces[piece].node() == family.0
        });
        let takes = |&id: &PieceId| {
            let piece = &self.pieces[id];
            piece
                .batch
                .as_ref()
                .is_some_and(|batch| batch.takes(piece.size, member.weight))
        };
        let id = match placed {
            Some((_, piece)) => piece,
            None => self.open_batches.get(family)?.iter().copied().find(takes)?,
        };
        let piece = &mut self.pieces[id];
        piece.members.insert(
            if placed.is_some() {
                0
            } else {
                piece.members.len()
            },
            member,
        );
        piece.size += member.weight;
        if placed.is_none() && piece.batch.as_ref().is_some_and(|batch| batch.merges) {
            self.later
                .push_back(Later::Merge(member.case, member.number));
        }
        self.review_batch(id);
        Some(id)
    }

    pub(super) fn open_batch(
        &self,
        settings: &Batch,
        (_, key, audience): Family,
        member: Member,
    ) -> Outcome<BatchState> {
        BatchState::open(settings, key, audience, member.weight, self.timestamp()).map_err(
            |error| {
                problem(
                    "",
                    "invalid-case",
                    format!("a batch cannot be opened: {error}"),
                    "",
                )
                .into()
            },
        )
    }

    /// Lists a batch exactly while it has room, and lets it out once it is large enough.
    pub(super) fn review_batch(&mut self, id: PieceId) {
        let piece = &self.pieces[id];
        let Some(batch) = &piece.batch else { return };
        let family = (piece.node(), batch.key.clone(), batch.family.clone());
        let open = self.open_batches.entry(family.clone()).or_default();
        open.retain(|&other| other != id);
        if batch.is_open(piece.size) {
            open.insert(
                open.partition_point(|&other| self.pieces[other].age < piece.age),
                id,
            );
        } else if open.is_empty() {
            self.open_batches.remove(&family);
        }
        if batch.is_ripe(piece.size) && piece.stage == Stage::Held {
            self.offer(id);
        }
    }

    pub(super) fn close_batch(&mut self, id: PieceId) {
        if let Some(batch) = &mut self.pieces[id].batch {
            batch.close();
            self.review_batch(id);
        }
    }

    /// Puts a case that has just joined aside, as cargo of the batch's first member.
    pub(super) fn merge(&mut self, joiner: CaseId, number: u64) {
        let Some(&Waiting {
            handle,
            node,
            on: Awaited::Piece(id),
            ..
        }) = self.cases[joiner].waiting(number)
        else {
            return;
        };
        let members = &mut self.pieces[id].members;
        let Some(position) = members
            .iter()
            .rposition(|member| member.case == joiner)
            .filter(|&position| position > 0)
        else {
            return;
        };
        let weight = members.remove(position).weight;
        members[0].weight += weight;
        let (carrier, case) = (members[0].case, &mut self.cases[joiner]);
        // Nothing but listeners can be going on beside an activity that merges.
        case.waits.clear();
        case.merged = Some((handle, node, self.now));
        let cargo = take(&mut case.cargo);
        for &carried in &cargo {
            self.cases[carried]
                .merged
                .iter_mut()
                .for_each(|merged| merged.2 = self.now);
        }
        self.cases[carrier]
            .cargo
            .extend(std::iter::once(joiner).chain(cargo));
    }

    /// The first of some merged cases goes on in the place of their carrier, and carries the rest.
    pub(super) fn promote(&mut self, piece: PieceId, mut cargo: Vec<CaseId>) -> Outcome {
        let (first, program, activity) = (cargo.remove(0), self.program, self.pieces[piece].node());
        self.cases[first].cargo = cargo;
        if let Some((from, merged_at, _)) = self.cases[first].merged {
            // A refusal here leaves the case where it is, and the step below tells of anything worse.
            self.feed(first, Input::Reopen, 0).ok();
            let targets = std::iter::once(activity).chain(program.ancestors(activity));
            for to in targets.take_while(|&node| !program.contains(node, merged_at)) {
                if self.feed(first, Input::Move { from, to }, 0).is_ok() {
                    // It must not queue again where it merged, only to leave at once.
                    self.journal.effects.retain(
                        |effect| !matches!(effect, Effect::Open { handle, .. } if *handle == from),
                    );
                    break;
                }
            }
        }
        self.placement = Some((first, piece));
        self.advance(first, Input::Continue)?;
        if self.placement.take().is_some() {
            self.review_after_leaving(piece);
        }
        Ok(())
    }
}
