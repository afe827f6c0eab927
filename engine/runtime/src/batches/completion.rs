//! What the members of a piece of work bring to it, and how one completion finishes them all.

use serde::{Deserialize, Serialize};
use tabane_expr::{Map, Text, Value};
use tabane_kernel::{Fault, Input};
use tabane_model::program::{NodeKind, Output};

use super::{Member, Piece};
use crate::error::{Error, Result};
use crate::ids::{Id, WorkId};
use crate::instances::Failures;
use crate::limits::{check_name, check_text, check_value};
use crate::portable::{HashMap, IndexMap};
use crate::transaction::Transaction;

/// Results by the id of a member, or of its instance.
pub type MemberResults = IndexMap<WorkId, Value>;

/// One of the cases that a task or a job serves.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct MemberView {
    /// Names it in `results`, and for taking it out.
    pub id: WorkId,
    pub instance: Id,
    pub business_key: Option<Text>,
    /// Its own instance has ended, and its data travels with another member.
    pub merged: bool,
    /// The activity's `input`, or else its variables.
    pub input: Value,
}

/// How a piece of work came out.
pub(crate) struct Results<'a> {
    pub shared: &'a Value,
    pub each: &'a MemberResults,
    pub fault: Option<&'a Fault>,
}

impl Results<'_> {
    pub fn check_limits(&self) -> Result {
        if let Some(fault) = self.fault {
            check_name("a fault's name", &fault.name)?;
            check_text("a fault's message", fault.message.as_deref())?;
            if !self.shared.is_null() || !self.each.is_empty() {
                return Err(Error::invalid(
                    "give either a result or a fault; a fault has `data` of its own",
                ));
            }
        }
        let mut values = self
            .each
            .values()
            .chain([self.shared])
            .chain(self.fault.map(|fault| &fault.data));
        values.try_for_each(|value| check_value("the result", value))
    }

    /// A member's own fields go over the shared ones.
    fn of(&self, member: WorkId, predecessor: Option<Id>) -> Value {
        let mut names = [member, member.owner.into()]
            .into_iter()
            .chain(predecessor.map(WorkId::from));
        match (names.find_map(|name| self.each.get(&name)), self.shared) {
            (Some(Value::Map(own)), Value::Map(shared)) => shared
                .iter()
                .chain(&**own)
                .map(|(name, value)| (name.clone(), value.clone()))
                .collect::<Map>()
                .into(),
            (own, shared) => own.unwrap_or(shared).clone(),
        }
    }
}

impl Transaction<'_> {
    pub(crate) fn input_of(&mut self, member: &Member) -> Result<Value> {
        if let Some(input) = &member.input {
            return Ok(input.clone());
        }
        let instance = self.instance(member.instance)?;
        Ok(self.variables(&instance, Some(member.handle))?.into())
    }

    pub(crate) fn cargo_of(&mut self, member: &Member) -> Result<Vec<Id>> {
        Ok(if member.weight > 1 {
            self.instance(member.instance)?.cargo.clone()
        } else {
            Vec::new()
        })
    }

    /// What each case of a piece of work brings to it.
    pub(crate) fn inputs_of(&mut self, piece: &Piece) -> Result<Vec<Value>> {
        match piece.single().filter(|member| member.weight == 1) {
            Some(member) => Ok(vec![self.input_of(member)?]),
            None => Ok(self
                .show_members(piece)?
                .into_iter()
                .map(|member| member.input)
                .collect()),
        }
    }

    /// Every case of a batch, or of a piece that carries merged ones. Any other piece lists none.
    pub(crate) fn show_members(&mut self, piece: &Piece) -> Result<Vec<MemberView>> {
        let mut views = Vec::new();
        if piece.batch.is_none() && piece.size() <= 1 {
            return Ok(views);
        }
        let place = piece.place()?;
        self.each(&piece.members, |transaction, member| {
            let (instance, business_key) = (member.instance, member.business_key.clone());
            views.push(MemberView {
                id: member.id(),
                instance,
                business_key,
                merged: false,
                input: transaction.input_of(member)?,
            });
            let cargo = transaction.cargo_of(member)?;
            transaction.each(cargo, |transaction, instance| {
                let record = transaction.instance(instance)?;
                let input = transaction.input_of_merged(&record, place)?;
                views.push(MemberView {
                    id: instance.into(),
                    instance,
                    business_key: record.business_key.clone(),
                    merged: true,
                    input,
                });
                Ok(())
            })
        })?;
        Ok(views)
    }

    /// The result of each case, in the order of [`finish_members`](Self::finish_members).
    pub(crate) fn share_out(
        &mut self,
        piece: &Piece,
        results: &Results<'_>,
    ) -> Result<Vec<(WorkId, Value)>> {
        if let Some(member) = piece.single()
            && member.weight == 1
            && results.each.is_empty()
        {
            return Ok(vec![(member.id(), results.shared.clone())]);
        }
        let mut ids = Vec::with_capacity(piece.members.len());
        self.each(&piece.members, |transaction, member| {
            ids.extend(transaction.cargo_of(member)?.into_iter().map(WorkId::from));
            ids.push(member.id());
            Ok(())
        })?;
        if results.each.is_empty() {
            return Ok(ids
                .into_iter()
                .map(|id| (id, results.shared.clone()))
                .collect());
        }
        let known: HashMap<WorkId, ()> = ids
            .iter()
            .flat_map(|&id| [(id, ()), (id.owner.into(), ())])
            .collect();
        let departed: HashMap<Id, ()> = piece.departed.iter().map(|&id| (id, ())).collect();
        let is_stranger =
            |id: &&WorkId| !known.contains_key(id) && !departed.contains_key(&id.owner);
        if let Some(stranger) = results.each.keys().find(is_stranger) {
            return Err(Error::invalid(format!(
                "there is a result for {stranger}, which is not a member"
            )));
        }
        let mut shares = Vec::with_capacity(ids.len());
        self.each(ids, |transaction, id| {
            // A member that was promoted while the work was being done is known by its earlier id.
            let predecessor = transaction.instance(id.owner)?.predecessor;
            shares.push((id, results.of(id, predecessor)));
            Ok(())
        })?;
        Ok(shares)
    }

    /// Lets every member go on. In a batch, a member whose next step fails has an incident of its own; but
    /// a caller who can be refused is refused for a result that does not fit the variables.
    pub(crate) fn finish_members(
        &mut self,
        piece: &Piece,
        results: Vec<(WorkId, Value)>,
        fault: Option<&Fault>,
        failures: Failures,
    ) -> Result {
        let Some(place) = &piece.place else {
            return Ok(());
        };
        let definition = self.definition(place.definition)?;
        let output = match &definition.program[place.node].kind {
            NodeKind::Task(task) => &task.output,
            NodeKind::Invoke(invoke) => &invoke.output,
            NodeKind::Function(function) => &function.output,
            _ => return Err(tabane_kernel::Error::Corrupt.into()),
        };
        let mut members = piece.members.iter().peekable();
        self.each(results, |transaction, (id, mut data)| {
            let Some(&Member {
                instance, handle, ..
            }) = members.next_if(|member| member.id() == id)
            else {
                return if fault.is_some() {
                    Ok(())
                } else {
                    transaction.write_to_merged(id.owner, place, output, &data, failures)
                };
            };
            if piece.batch.is_some()
                && failures == Failures::Refuse
                && matches!(output, Output::ByName)
                && let Value::Map(variables) = std::mem::take(&mut data)
            {
                let input = Input::SetVariables {
                    at: Some(handle),
                    variables: Map::clone(&variables),
                };
                transaction.advance_if_waiting(instance, input, Failures::Record)?;
            }
            let input = fault
                .cloned()
                .map_or(Input::Complete { handle, data }, |fault| Input::Fault {
                    handle,
                    fault,
                });
            match piece.batch {
                // An earlier member of the same instance may have canceled this one.
                Some(_) => transaction.advance_if_waiting(instance, input, Failures::Record),
                None => transaction.advance(instance, input, failures),
            }
        })
    }
}
