//! Letting a task's own handler hear that it exists, or that its assignee has changed.

use tabane_expr::Value;
use tabane_kernel::{Input, Relayed};
use tabane_model::definition::Task;
use tabane_model::program::{NodeId, Program, Trigger};

use super::TaskRecord;
use crate::error::Result;
use crate::ids::WorkId;
use crate::instances::Failures;
use crate::store::Key;
use crate::transaction::Transaction;

/// Whether the task at a node has a handler that names this escalation.
pub(super) fn listens(program: &Program, node: NodeId, escalation: &str) -> bool {
    let own = program.working_scopes(node).next();
    let own = own.filter(|scope| scope.body == node);
    let handler = own.and_then(|scope| program.escalation_handler(scope, escalation));
    let listener = handler.and_then(|it| program[it].as_listener());
    listener.is_some_and(|it| matches!(it.trigger, Trigger::Escalation(Some(_))))
}

impl Transaction<'_> {
    pub(super) fn tell_of_assignment(&mut self, id: WorkId, failures: Failures) -> Result {
        self.tell_handler(id, Task::ASSIGNED, failures)
    }

    pub(super) fn tell_handler(&mut self, id: WorkId, event: &str, failures: Failures) -> Result {
        let Some(task) = self.get::<TaskRecord>(&Key::Task(id)) else {
            return Ok(());
        };
        let piece = &task.piece;
        let Some(place) = &piece.place else {
            return Ok(());
        };
        let program = &self.definition(place.definition)?.program;
        if listens(program, place.node, event) {
            for member in &piece.members {
                let (instance, handle) = (member.instance, member.handle);
                let input = Input::Hear {
                    handle,
                    kind: Relayed::Escalation,
                    name: event.into(),
                    data: Value::Null,
                };
                self.later(move |it| it.advance_if_waiting(instance, input, failures));
            }
        }
        Ok(())
    }
}
