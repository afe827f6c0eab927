//! Letting a task's own handler hear that its assignee has changed.

use tabane_expr::Value;
use tabane_kernel::{Input, Relayed};
use tabane_model::definition::Task;
use tabane_model::program::Trigger;

use super::TaskRecord;
use crate::error::Result;
use crate::ids::WorkId;
use crate::instances::Failures;
use crate::store::Key;
use crate::transaction::Transaction;

impl Transaction<'_> {
    pub(super) fn tell_of_assignment(&mut self, id: WorkId, failures: Failures) -> Result {
        let Some(task) = self.get::<TaskRecord>(&Key::Task(id)) else {
            return Ok(());
        };
        let piece = &task.piece;
        let Some(place) = &piece.place else {
            return Ok(());
        };
        let program = &self.definition(place.definition)?.program;
        let own = program
            .working_scopes(place.node)
            .next()
            .filter(|scope| scope.body == place.node);
        let handler = own.and_then(|scope| program.escalation_handler(scope, Task::ASSIGNED));
        let trigger = handler
            .and_then(|it| program[it].as_listener())
            .map(|it| &it.trigger);
        if matches!(trigger, Some(Trigger::Escalation(Some(_)))) {
            for member in &piece.members {
                let (instance, handle) = (member.instance, member.handle);
                let input = Input::Hear {
                    handle,
                    kind: Relayed::Escalation,
                    name: Task::ASSIGNED.into(),
                    data: Value::Null,
                };
                self.later(move |it| it.advance_if_waiting(instance, input, failures));
            }
        }
        Ok(())
    }
}
