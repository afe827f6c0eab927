//! The last value of each variable of an instance, as Flowable's history has it.

use std::collections::{BTreeMap, HashMap, HashSet};

use tabane_bpmn::HANDLER_VARIABLES;
use tabane_model::Program;
use tabane_model::program::{Assignment, Binding, Formula, NodeKind, Payload};
use tabane_runtime::history::{HistoryEntry, HistoryEvent};
use tabane_runtime::instances::{GetInstance, Instance};
use tabane_runtime::{Result, Text, Value};

use super::bpmn::{LoopVariable, PROGRESS, TOTAL, as_loop, is_translated, served_by};
use super::cancellations::Cancellations;
use super::replay;
use crate::api::conventions::*;

/// The number of the process's own scope.
pub const ROOT: u64 = 1;

/// By the number of its scope, and its name.
type Variables = BTreeMap<(u64, Text), Variable>;

pub async fn last_values(call: &Call, instance: Instance, with_locals: bool) -> Result<Variables> {
    let program = call.outline(instance.definition).await?.program;
    let mut cancellations = Cancellations::new(program.clone(), &instance);
    let mut last = LastValues::new(&program, &instance);
    if with_locals || last.is_translated {
        replay(call, instance.id, |entry| {
            cancellations.take(&entry);
            last.take(entry);
        })
        .await?;
    }
    if last.is_translated && program.history.keeps_activities() {
        last.drop_unwritten();
    }
    last.settle_counts(&cancellations);
    last.drop_withdrawn_overviews();
    if let Some(instance) = instance.parent
        && let Some(caller) = found(call.get(GetInstance { instance }).await)?
    {
        last.mark_passed_items(&call.outline(caller.definition).await?.program);
    }
    last.variables
        .retain(|(scope, _), _| with_locals || *scope == ROOT);
    Ok(last.variables)
}

struct LastValues<'a> {
    program: &'a Program,
    is_translated: bool,
    variables: Variables,
    /// The names that the model's expressions write calculated numbers to. Those are `long` in Flowable.
    calculated: HashSet<Text>,
    /// The numbers of the activities that write what they are given, and calculate nothing.
    takers: HashSet<u64>,
    /// The scope that stands for each instance of a sequential loop.
    shared_scopes: HashMap<u64, u64>,
    /// The scope of the latest run of each parallel multi-instance activity.
    latest_loops: HashMap<&'a str, u64>,
    /// The scope of the loop that each of their instances belongs to.
    loops: HashMap<u64, u64>,
    /// The process's own variables that have been written.
    written: HashSet<Text>,
}

impl<'a> LastValues<'a> {
    fn new(program: &'a Program, instance: &Instance) -> Self {
        let own = instance.variables.iter().map(|(name, value)| {
            let variable = Variable::new(name.clone(), value.clone(), Some(Scope::Global));
            ((ROOT, name.clone()), variable)
        });
        let mut calculated = HashSet::new();
        for write in assignments(program, |origin| origin != "count") {
            let expression = &write.value.expression;
            calculated.extend(expression.calculated_writes());
            calculated.extend(written_name(write).filter(|_| expression.is_calculation()));
        }
        Self {
            program,
            is_translated: is_translated(program),
            variables: own.collect(),
            calculated,
            takers: HashSet::from([ROOT]),
            shared_scopes: HashMap::new(),
            latest_loops: HashMap::new(),
            loops: HashMap::new(),
            written: HashSet::new(),
        }
    }

    fn take(&mut self, entry: HistoryEntry) {
        match entry.event {
            HistoryEvent::Activity(activity) => {
                if activity.kind != "assign" && !self.calculated.is_empty() {
                    self.takers.insert(activity.number);
                }
                if let Some(&scope) = self.latest_loops.get(served_by(&activity.activity)) {
                    self.loops.entry(activity.number).or_insert(scope);
                }
            }
            HistoryEvent::Variable {
                name,
                value,
                scope,
                scope_number,
                writer,
            } => {
                let is_long = self.calculated.contains(&name) && !self.takers.contains(&writer);
                let variable = match scope_number {
                    ROOT => {
                        self.written.insert(name.clone());
                        self.variables.get_mut(&(ROOT, name))
                    }
                    _ => self.write_local(&scope, scope_number, name, value, writer),
                };
                if let Some(variable) =
                    variable.filter(|it| it.variable_type != Some(VariableType::Json))
                {
                    variable.variable_type = VariableType::of(&variable.value);
                    if is_long && matches!(variable.value, Value::Int(_)) {
                        variable.variable_type = Some(VariableType::Long);
                    }
                }
            }
            _ => {}
        }
    }

    fn write_local(
        &mut self,
        scope: &str,
        mut number: u64,
        name: Text,
        value: Value,
        writer: u64,
    ) -> Option<&mut Variable> {
        let program = self.program;
        if self.is_translated && HANDLER_VARIABLES.contains(&&*name) {
            return None;
        }
        if *name == *TOTAL
            && let Some(each) = program.find(&format!("{}/each", served_by(scope)))
        {
            if value == Value::Int(0) {
                // A loop without instances has no counts. The total is written last.
                for name in PROGRESS {
                    self.variables.remove(&(number, name.into()));
                }
                return None;
            }
            if as_loop(&program[each]).is_some_and(|it| it.parallel) {
                self.latest_loops.insert(program[each].element_id(), number);
            }
        }
        let mut variable = Variable::new(name.clone(), value, Some(Scope::Local));
        if let Some(given) = LoopVariable::find(program, scope, &name) {
            if given.is_item {
                variable.variable_type = Some(VariableType::Json);
            }
            // An instance's first write is by the loop.
            if given.is_shared {
                self.shared_scopes.entry(number).or_insert(writer);
            }
        }
        number = self.shared_scopes.get(&number).copied().unwrap_or(number);
        self.variables.insert((number, name.clone()), variable);
        self.variables.get_mut(&(number, name))
    }

    /// A parallel loop counts neither active nor completed instances once it has been canceled, unless that
    /// was by its own boundary event or completion condition.
    fn settle_counts(&mut self, cancellations: &Cancellations) {
        let program = self.program;
        for (number, canceled) in &cancellations.canceled {
            let element = program[canceled.node].element_id();
            let reach = canceled
                .cause
                .as_ref()
                .and_then(|cause| Some(&program[cause.reach?]));
            let is_own = reach.is_some_and(|it| {
                served_by(&it.id) == element && it.origin.as_deref() != Some("instances")
            });
            let Some(&scope) = self.loops.get(number).filter(|_| !is_own) else {
                continue;
            };
            for name in PROGRESS {
                if let Some(count) = self.variables.get_mut(&(scope, name.into())) {
                    count.value = Value::Int(0);
                }
            }
        }
    }

    /// A field of the start form is declared here, but in Flowable exists only once it is given.
    fn drop_unwritten(&mut self) {
        self.variables.retain(|(scope, name), it| {
            *scope != ROOT || !it.value.is_null() || self.written.contains(name)
        });
    }

    /// Flowable deletes the overview of an aggregation that is canceled, where the engine sets it to null.
    fn drop_withdrawn_overviews(&mut self) {
        let withdrawals = assignments(self.program, |origin| origin == "withdraw");
        let names: HashSet<_> = withdrawals.filter_map(written_name).collect();
        self.variables
            .retain(|(_, name), it| !(it.value.is_null() && names.contains(name)));
    }

    /// An item of a JSON list is still JSON in the instance that a loop passes it to.
    fn mark_passed_items(&mut self, caller: &Program) {
        for name in passed_items(caller) {
            if let Some(variable) = self.variables.get_mut(&(ROOT, name.clone())) {
                variable.variable_type = Some(VariableType::Json);
            }
        }
    }
}

/// The names under which a process gives the items of its loops to those that it calls.
fn passed_items(program: &Program) -> Vec<&Text> {
    let mut names = Vec::new();
    for (id, node) in program.iter().filter(|(_, node)| node.origin.is_some()) {
        let NodeKind::Call(call) = &node.kind else {
            continue;
        };
        match &call.input {
            Some(Payload::Fields(fields)) => {
                let copies = fields
                    .iter()
                    .filter(|(_, value)| is_copy_of_item(program, value));
                names.extend(copies.map(|(name, _)| name));
            }
            // It passes all variables on.
            Some(Payload::Value(_)) => names.extend(program.ancestors(id).filter_map(|outer| {
                let each = as_loop(&program[outer])?;
                Some(
                    program[each.body]
                        .as_scope()?
                        .variables
                        .get_index(each.item? as usize)?
                        .0,
                )
            })),
            None => {}
        }
    }
    names
}

fn is_copy_of_item(program: &Program, formula: &Formula) -> bool {
    let [Binding::Declared(source)] = formula.bindings[..] else {
        return false;
    };
    let each = program[source.scope]
        .parent
        .and_then(|it| as_loop(&program[it]));
    formula.expression.is_copy() && each.is_some_and(|it| it.item == Some(source.slot))
}

/// Those of a translation, in nodes of some origins.
fn assignments(
    program: &Program,
    is_wanted: impl Fn(&str) -> bool,
) -> impl Iterator<Item = &Assignment> {
    let nodes = program
        .nodes
        .iter()
        .filter(move |it| it.origin.as_deref().is_some_and(&is_wanted));
    nodes.flat_map(|node| match &node.kind {
        NodeKind::Assign(assignments) => &assignments[..],
        _ => &[],
    })
}

/// The variable that an assignment writes as a whole.
fn written_name(write: &Assignment) -> Option<Text> {
    let place = &write.to.as_ref()?.place;
    Some(
        place
            .names()
            .first()
            .filter(|_| place.is_variable())?
            .text
            .clone(),
    )
}
