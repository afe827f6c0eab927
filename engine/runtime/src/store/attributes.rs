//! What each record can be found and sorted by, and when it is due.

use std::sync::LazyLock;

use tabane_expr::{Text, Timestamp, Value};

use super::selection::variable_atom;
use super::{Atom, Collection, Field, Position, Record, Sort, Stage};
use crate::batches::Piece;
use crate::ids::WorkId;
use crate::instances::{InstanceRecord, state_label};
use crate::jobs::JobRecord;
use crate::tasks::TaskRecord;
use crate::waits::{Place, WaitKind, WaitRecord};

/// What all records that can be listed have.
pub struct Listing<'a> {
    pub collection: Collection,
    pub tenant: &'a Text,
    pub stage: Stage,
    pub id: WorkId,
    pub created_at: Timestamp,
}

static DEFAULT_TENANT: LazyLock<Text> = LazyLock::new(Text::default);

type Found<'a> = &'a mut dyn FnMut(Atom);

fn give<T: Into<Atom>>(found: Found<'_>, values: impl IntoIterator<Item = T>) {
    values.into_iter().for_each(|value| found(value.into()));
}

impl Record {
    pub fn listing(&self) -> Option<Listing<'_>> {
        use Collection::*;
        let (collection, tenant, stage, id, created_at) = match self {
            Self::Instance(it) => (
                Instances,
                &it.tenant,
                it.stage(),
                it.id.into(),
                it.started_at,
            ),
            Self::Task(it) => (Tasks, &it.tenant, it.stage(), it.id, it.created_at),
            Self::Job(it) => (Work, &it.tenant, it.stage(), it.id, it.created_at),
            Self::Wait(it) => (Work, &it.tenant, it.stage()?, it.id, it.created_at),
            Self::Message(it) => (Messages, &it.tenant, it.stage(), it.id.into(), it.sent_at),
            Self::Definition(it) if !it.deleted => (
                Definitions,
                &it.tenant,
                Stage::Open,
                it.id.into(),
                it.deployed_at,
            ),
            Self::Deployment(it) => (
                Deployments,
                &it.tenant,
                Stage::Open,
                it.id.into(),
                it.deployed_at,
            ),
            Self::Draft(it) => (Drafts, &it.tenant, Stage::Open, it.id.into(), it.created_at),
            Self::User(it) => (
                Users,
                &it.tenant,
                Stage::Open,
                it.serial.into(),
                it.created_at,
            ),
            Self::Group(it) => (
                Groups,
                &it.tenant,
                Stage::Open,
                it.serial.into(),
                it.created_at,
            ),
            Self::Tenant(it) if !it.tenant.id.is_empty() => (
                Tenants,
                &*DEFAULT_TENANT,
                Stage::Open,
                it.serial.into(),
                it.tenant.created_at,
            ),
            _ => return None,
        };
        Some(Listing {
            collection,
            tenant,
            stage,
            id,
            created_at,
        })
    }

    pub fn sort_value(&self, sort: Sort) -> Option<i64> {
        let time = match (self, sort) {
            (_, Sort::Created) => self.listing().map(|listing| listing.created_at),
            (Self::Instance(instance), Sort::Ended) => instance.ended_at,
            (Self::Task(task), Sort::Ended) => task.ended_at,
            (Self::Task(task), Sort::Due) => task.due,
            (Self::Task(task), Sort::Priority) => return Some(task.priority),
            _ => None,
        };
        time.map(Timestamp::millis)
    }

    pub fn position(&self, sort: Sort) -> Option<Position> {
        let undated = (sort == Sort::Due && matches!(self, Self::Task(_))).then_some(i64::MAX);
        Some(Position {
            value: self.sort_value(sort).or(undated)?,
            id: self.listing()?.id,
        })
    }

    /// When the engine next has something to do about the record.
    pub fn due(&self) -> Option<Position> {
        let (due, id) = match self {
            Self::Task(task) => (task.piece.held_until()?, task.id),
            Self::Job(job) => (job.due()?, job.id),
            Self::Wait(wait) => (wait.due()?, wait.id),
            Self::Message(message) => (message.expires_at?, message.id.into()),
            Self::Broadcast(broadcast) => (broadcast.sent_at, broadcast.id.into()),
            Self::Process(process) => (process.due()?, process.serial.into()),
            Self::Receipt(receipt) => (receipt.expires_at, receipt.serial.into()),
            _ => return None,
        };
        Some(Position {
            value: due.millis(),
            id,
        })
    }

    /// Whether the record is only history, and may be purged.
    pub fn is_past(&self) -> bool {
        let is_travelling = matches!(self, Self::Instance(instance) if instance.is_travelling());
        !is_travelling
            && self
                .listing()
                .is_some_and(|listing| listing.stage == Stage::Ended)
    }

    pub fn variables(&self) -> impl Iterator<Item = (&Text, &Value)> {
        let variables = if let Self::Instance(instance) = self {
            &instance.searchable[..]
        } else {
            &[]
        };
        variables.iter().map(|(name, value)| (name, value))
    }

    /// Passes each of the record's values of a field to `found`.
    pub fn values(&self, field: Field, found: Found<'_>) {
        match (self, field) {
            (_, Field::Variable) => give(
                found,
                self.variables()
                    .filter_map(|(name, value)| variable_atom(name, value)),
            ),
            (Self::Instance(instance), _) => instance_values(instance, field, found),
            (Self::Task(task), _) => task_values(task, field, found),
            (Self::Job(job), _) => job_values(job, field, found),
            (Self::Wait(wait), _) => wait_values(wait, field, found),
            (Self::Message(message), Field::Name) => give(found, [&message.name]),
            (Self::Message(message), Field::State) => give(found, [message.state.label()]),
            (Self::Definition(definition), Field::Process) => give(found, [&definition.process]),
            (Self::Definition(definition), Field::Deployment) => {
                give(found, [definition.deployment])
            }
            (Self::Deployment(deployment), Field::Name) => give(found, &deployment.name),
            (Self::Draft(draft), Field::Name) => give(found, [&draft.name]),
            (Self::User(user), Field::Group) => {
                give(found, user.groups.iter().map(|(group, _)| group))
            }
            _ => {}
        }
    }
}

fn instance_values(instance: &InstanceRecord, field: Field, found: Found<'_>) {
    match field {
        Field::Parent => give(found, instance.parent.map(|parent| parent.instance)),
        Field::Carrier => give(found, instance.merged.as_ref().map(|merged| merged.carrier)),
        Field::BusinessKey => give(found, &instance.business_key),
        Field::Participant => give(found, &instance.participants),
        Field::Definition => give(found, [instance.definition]),
        Field::Process => give(found, [&instance.process]),
        Field::Starter => give(found, &instance.started_by),
        Field::State => give(found, [state_label(instance.state.status())]),
        Field::Trouble | Field::NoTrouble => {
            let troubles = [
                ("suspended", instance.suspended),
                ("incident", instance.incidents > 0),
            ];
            let troubles = troubles.into_iter();
            let wanted = troubles.filter(|(_, has)| *has == (field == Field::Trouble));
            give(found, wanted.map(|(label, _)| label));
        }
        _ => {}
    }
}

fn task_values(task: &TaskRecord, field: Field, found: Found<'_>) {
    // Candidates lose sight of a task while someone holds it, and once it has ended.
    let is_offered = task.assignee.is_none() && task.ended_at.is_none();
    match field {
        Field::Parent => give(found, task.parent),
        Field::Assignee => give(found, &task.assignee),
        Field::Owner => give(found, &task.owner),
        Field::CandidateUser if is_offered => give(found, &task.candidate_users),
        Field::CandidateGroup if is_offered => give(found, &task.candidate_groups),
        Field::State => give(found, [task.state().label()]),
        _ => piece_values(&task.piece, field, found),
    }
}

fn job_values(job: &JobRecord, field: Field, found: Found<'_>) {
    match field {
        Field::Topic => give(found, [&job.topic]),
        Field::Kind => give(found, ["job"]),
        Field::State => give(found, [job.shown_state().label()]),
        _ => piece_values(&job.piece, field, found),
    }
}

fn piece_values(piece: &Piece, field: Field, found: Found<'_>) {
    match field {
        Field::Instance => give(found, piece.members.iter().map(|member| member.instance)),
        Field::BusinessKey => give(
            found,
            piece.members.iter().flat_map(|member| &member.business_key),
        ),
        Field::BatchKey => {
            let own = piece.batch.as_ref().map(|batch| &batch.key);
            let carried = piece.members.iter().flat_map(|member| &member.merge_key);
            give(found, own.into_iter().chain(carried));
        }
        _ => piece
            .place
            .iter()
            .for_each(|place| place_values(place, field, found)),
    }
}

fn wait_values(wait: &WaitRecord, field: Field, found: Found<'_>) {
    match (field, &wait.kind) {
        (Field::Instance, _) => give(found, [wait.id.owner]),
        (Field::Kind, kind) => give(found, kind.listed_as().map(|kind| kind.label())),
        (
            Field::Name,
            WaitKind::Message { name, .. }
            | WaitKind::Signal { name, .. }
            | WaitKind::Change { variable: name },
        ) => give(found, [name]),
        _ => place_values(&wait.place, field, found),
    }
}

fn place_values(place: &Place, field: Field, found: Found<'_>) {
    match field {
        Field::Process => give(found, [&place.process]),
        Field::Activity => give(found, [&place.activity]),
        _ => {}
    }
}
