//! The one function that the engine itself gives processes: what has become of a task.

use tabane_expr::{Map, Text, Value};
use tabane_kernel::FunctionOutcome;

use super::TaskRecord;
use crate::store::Key;
use crate::transaction::Transaction;

pub(crate) const GET_TASK: &str = "task:get";
/// The same, but a task that is no longer kept is null.
pub(crate) const FIND_TASK: &str = "task:find";

impl Transaction<'_> {
    pub(crate) fn describe_task(&mut self, tenant: &Text, id: &Value) -> FunctionOutcome {
        let task = id
            .to_text()
            .parse()
            .ok()
            .and_then(|id| self.get::<TaskRecord>(&Key::Task(id)));
        let Some(task) = task.filter(|task| task.tenant == *tenant) else {
            return FunctionOutcome::Failed(format!("there is no task {id}"));
        };
        let text = |text: &Option<Text>| text.clone().map_or(Value::Null, Value::Text);
        let fields = [
            ("id", task.id.to_string().into()),
            ("name", task.name.clone().into()),
            ("description", text(&task.description)),
            ("category", text(&task.category)),
            ("assignee", text(&task.assignee)),
            ("owner", text(&task.owner)),
            ("priority", task.priority.into()),
            ("createTime", task.created_at.into()),
            ("dueDate", task.due.map_or(Value::Null, Value::Date)),
        ];
        FunctionOutcome::Returned(
            Map::from_iter(fields.map(|(name, value)| (name.into(), value))).into(),
        )
    }
}
