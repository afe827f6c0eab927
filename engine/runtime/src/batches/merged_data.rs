//! The data of a merged instance. It has no running state, so inputs and outputs are evaluated over a map.

use tabane_expr::{EvalError, Fact, Map, Name, Text, Timestamp, Value};
use tabane_kernel::Event;
use tabane_model::Program;
use tabane_model::program::{
    Assignment, Binding, Formula, NodeId, NodeKind, Output, Payload, Target,
};

use crate::error::Result;
use crate::history::{Entry, InstanceAction};
use crate::ids::Id;
use crate::instances::{Failures, InstanceRecord};
use crate::transaction::Transaction;
use crate::waits::Place;

/// The values of an expression's names, taken from a merged instance's data.
fn inputs(names: &[Name], bindings: &[Binding], data: &Map, result: &Value) -> Vec<Option<Value>> {
    let value = |(name, binding): (&Name, &Binding)| match binding {
        Binding::Given(_) => Some(result.clone()),
        Binding::Fact(fact) => (*fact == Fact::Variables).then(|| data.clone().into()),
        _ => Some(data.get(&name.text).cloned().unwrap_or_default()),
    };
    names.iter().zip(bindings).map(value).collect()
}

fn evaluate(
    formula: &Formula,
    data: &Map,
    result: &Value,
    now: Timestamp,
) -> Result<Value, EvalError> {
    formula.expression.evaluate(
        &inputs(formula.expression.names(), &formula.bindings, data, result),
        now,
    )
}

/// The variables that an activity's output writes into a merged instance's data.
fn written(output: &Output, data: &Map, result: &Value, now: Timestamp) -> Result<Map, EvalError> {
    let Output::Assign(assignments) = output else {
        return Ok(result.as_map().cloned().unwrap_or_default());
    };
    let (mut data, mut written) = (data.clone(), Map::default());
    for Assignment { to, value, .. } in assignments {
        let values = inputs(value.expression.names(), &value.bindings, &data, result);
        let (value, writes) = value.expression.run(&values, now)?;
        let mut new: Map = writes
            .into_iter()
            .flat_map(|it| Map::clone(&it.variables))
            .collect();
        if let Some(Target { place, bindings }) = to {
            let values = inputs(place.names(), bindings, &data, result);
            new.insert(
                place.names()[0].text.clone(),
                place.assign(&values, value, now)?,
            );
        }
        data.extend(new.clone());
        written.extend(new);
    }
    Ok(written)
}

/// Brings values to the types of the variables that an activity sees, as a running instance would.
fn conform(program: &Program, node: NodeId, mut values: Map) -> Result<Map, String> {
    let scopes = || {
        program
            .ancestors(node)
            .filter_map(|outer| program[outer].as_scope())
    };
    for (name, value) in &mut values {
        if let Some(variable) = scopes().find_map(|scope| scope.variables.get(name)) {
            *value = variable
                .value_type
                .conform(std::mem::take(value))
                .map_err(|error| format!("{name}: {error}"))?;
        }
    }
    Ok(values)
}

impl Transaction<'_> {
    /// What a merged instance brings to the work of an activity.
    pub(super) fn input_of_merged(
        &mut self,
        instance: &InstanceRecord,
        place: &Place,
    ) -> Result<Value> {
        let (data, now) = (self.variables(instance, None)?, self.now);
        let definition = self.definition(place.definition)?;
        let payload = match &definition.program[place.node].kind {
            NodeKind::Task(task) => &task.input,
            NodeKind::Invoke(invoke) => &invoke.input,
            NodeKind::Function(function) => &function.input,
            _ => &None,
        };
        // What only the carrier has computed is not in this data, so such a field is null for it.
        let value = |formula| evaluate(formula, &data, &Value::Null, now).unwrap_or_default();
        Ok(match payload {
            None => data.into(),
            Some(Payload::Value(formula)) => value(formula),
            Some(Payload::Fields(fields)) => fields
                .iter()
                .map(|(name, formula)| (name.clone(), value(formula)))
                .collect::<Map>()
                .into(),
        })
    }

    pub(super) fn write_to_merged(
        &mut self,
        id: Id,
        place: &Place,
        output: &Output,
        result: &Value,
        failures: Failures,
    ) -> Result {
        let instance = self.instance(id)?;
        let program = &self.definition(place.definition)?.program;
        let written = written(output, &self.variables(&instance, None)?, result, self.now)
            .map_err(|error| error.to_string())
            .and_then(|written| conform(program, place.node, written));
        let written = match (written, failures) {
            (Ok(written), _) => written,
            (Err(error), Failures::Refuse) => {
                return Err(place.step_failed(&format!("for the merged instance {id}: {error}")));
            }
            // An ended instance cannot have an incident, so its result is kept as it came.
            (Err(error), Failures::Record) => {
                self.note_instance(
                    id,
                    InstanceAction::Failed,
                    Some(format!("{}: {error}", place.activity).into()),
                );
                [(place.activity.clone(), result.clone())]
                    .into_iter()
                    .collect()
            }
        };
        drop(instance);
        let event = |(name, value): (&Text, &Value)| Event::Variable {
            scope: NodeId::ROOT,
            scope_number: 1,
            name: name.clone(),
            value: value.clone(),
            writer: 0,
        };
        self.note(id, || Entry::Step(written.iter().map(event).collect()));
        self.edit_instance(id)?
            .edit_merged(|merged| merged.data.extend(written));
        Ok(())
    }
}
