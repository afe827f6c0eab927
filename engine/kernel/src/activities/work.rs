//! Work that is done outside the instance: `invoke`, `function`, `task` and `call`.

use tabane_expr::{Text, Value};
use tabane_model::program::{Batch, Call, Correlation, Formula, Function, Invoke, Output, Task};

use crate::activation::{Frame, Slot};
use crate::effect::{Effect, Involved, TaskRequest, Wait};
use crate::host::FunctionOutcome;
use crate::state::ActivityState;
use crate::step::{Action, Halt, Outcome, Step};

/// What a call to the host costs, in actions.
const FUNCTION_COST: u32 = 20;

impl Step<'_> {
    pub(crate) fn begin_invoke(&mut self, slot: Slot, invoke: &Invoke) -> Outcome {
        let topic = self.evaluate_name(slot, &invoke.topic)?;
        let mut input = self.evaluate_payload(slot, invoke.input.as_ref())?;
        let batch_key = self.batch_key(slot, invoke.batch.as_ref())?;
        if invoke
            .correlate
            .iter()
            .any(|correlation| !correlation.on_result)
        {
            let message = self.input_or_variables(slot, input)?;
            let initiations = self.correlate(slot, &invoke.correlate, false, &message)?;
            self.initiate(initiations)?;
            input = Some(message);
        }
        self.open_wait(
            slot,
            ActivityState::Executing,
            Frame::Waiting,
            Wait::Job {
                topic,
                input,
                batch_key,
            },
        )
    }

    fn input_or_variables(&mut self, slot: Slot, input: Option<Value>) -> Outcome<Value> {
        input.map_or_else(|| self.variables_in_scope(slot).map(Value::from), Ok)
    }

    fn batch_key(&mut self, slot: Slot, batch: Option<&Batch>) -> Outcome<Option<Text>> {
        batch
            .map(|batch| self.evaluate_key(slot, &batch.key, &[]))
            .transpose()
    }

    pub(crate) fn begin_function(&mut self, slot: Slot, function: &Function) -> Outcome {
        let input = self.evaluate_payload(slot, function.input.as_ref())?;
        if !self.arena.host.has_function(&function.function) {
            let wait = Wait::Job {
                topic: function.function.clone(),
                input,
                batch_key: None,
            };
            return self.open_wait(slot, ActivityState::Executing, Frame::Waiting, wait);
        }
        let input = self.input_or_variables(slot, input)?;
        self.spend(FUNCTION_COST);
        let outcome = match self.arena.host.call(&function.function, input) {
            FunctionOutcome::Returned(Value::Null) if matches!(function.output, Output::ByName) => {
                return self.complete(slot);
            }
            FunctionOutcome::Returned(result) => Ok(result),
            FunctionOutcome::Faulted(fault) => Err(fault),
            FunctionOutcome::Failed(message) => {
                return Err(Halt::failure(format!(
                    "the function {} failed: {message}",
                    function.function
                )));
            }
            FunctionOutcome::NotYet => return Err(Halt::Missing),
        };
        self.arena.at(slot)?.frame = Frame::Answered(Box::new(outcome));
        self.schedule_next(slot, Action::Finish)
    }

    pub(crate) fn begin_task(&mut self, slot: Slot, task: &Task) -> Outcome {
        let request = TaskRequest {
            title: self.evaluate_text(slot, task.title.as_ref())?,
            category: self.evaluate_text(slot, task.category.as_ref())?,
            form_key: self.evaluate_text(slot, task.computed_form_key.as_ref())?,
            description: self.evaluate_text(slot, task.description.as_ref())?,
            assignee: self.evaluate_text(slot, task.assignee.as_ref())?,
            candidate_users: self.evaluate_people(slot, &task.candidate_users)?,
            candidate_groups: self.evaluate_people(slot, &task.candidate_groups)?,
            owner: self.evaluate_text(slot, task.owner.as_ref())?,
            involved: self.evaluate_roles(slot, task)?,
            priority: task
                .priority
                .as_ref()
                .map(|priority| self.evaluate_integer(slot, priority))
                .transpose()?,
            due: self.deadline(slot, task.due.as_ref())?,
            input: self.evaluate_payload(slot, task.input.as_ref())?,
            batch_key: self.batch_key(slot, task.batch.as_ref())?,
        };
        if let Some(input) = request
            .input
            .as_ref()
            .filter(|input| input.as_map().is_none())
        {
            return Err(Halt::failure(format!(
                "a task's input must be an object, and this is a {}",
                input.type_name()
            )));
        }
        if task.skipped {
            let (handle, node) = (self.arena.handle(slot)?, self.arena.get(slot)?.record.node);
            let task = Box::new(request);
            self.emit(Effect::Skip { handle, node, task });
            self.set_state(slot, ActivityState::Executing)?;
            return self.complete(slot);
        }
        self.open_wait(
            slot,
            ActivityState::Awaiting,
            Frame::Waiting,
            Wait::Task(Box::new(request)),
        )
    }

    fn evaluate_roles(&mut self, slot: Slot, task: &Task) -> Outcome<Vec<Involved>> {
        let mut involved = Vec::new();
        for role in &task.roles {
            for (people, is_group) in [(&role.user, false), (&role.group, true)] {
                for id in self.evaluate_people(slot, people.as_slice())? {
                    let role = role.role.clone();
                    involved.push(Involved { role, id, is_group });
                }
            }
        }
        Ok(involved)
    }

    /// The names that templates give, where each gives one name or a list of them.
    fn evaluate_people(&mut self, slot: Slot, templates: &[Formula]) -> Outcome<Vec<Text>> {
        let mut names = Vec::new();
        for template in templates {
            let value = self.evaluate(slot, template, &[])?;
            let values = value.as_list().unwrap_or(std::slice::from_ref(&value));
            names.extend(
                values
                    .iter()
                    .filter(|value| !value.is_null())
                    .map(Value::to_text)
                    .filter(|name| !name.is_empty()),
            );
        }
        Ok(names)
    }

    pub(crate) fn begin_call(&mut self, slot: Slot, call: &Call) -> Outcome {
        let wait = Wait::Call {
            process: self.evaluate_name(slot, &call.process)?,
            business_key: self.evaluate_text(slot, call.business_key.as_ref())?,
            input: self
                .evaluate_payload(slot, call.input.as_ref())?
                .unwrap_or_default(),
        };
        self.open_wait(slot, ActivityState::Executing, Frame::Waiting, wait)
    }

    pub(crate) fn take_result(
        &mut self,
        slot: Slot,
        output: &Output,
        correlate: &[Correlation],
        result: &Value,
    ) -> Outcome {
        if !(result.is_null() && correlate.is_empty() && matches!(output, Output::ByName)) {
            let initiations = self.correlate(slot, correlate, true, result)?;
            self.stage_output(slot, output, result)?;

            self.write_staged(slot)?;
            self.initiate(initiations)?;
        }
        self.arena.at(slot)?.frame = Frame::Plain;
        self.complete(slot)
    }
}
