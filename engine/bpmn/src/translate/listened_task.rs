//! What a task listener knows as `task`: how it reads the task, and how it changes one that is being created.

use tabane_expr::{quote, template_as_expression};
use tabane_model::definition::{Activity, Assignment, Kind, Task};
use tabane_xml::Element;

use super::Translator;
use super::beans::{Call, first_call, output_taking};
use super::build::{assign, bookkeeping, write};
use super::expressions::as_template;
use crate::Bpmn;

/// A list with an object for each change.
const CHANGES: &str = "$changesToTask";

/// What `task:get` gives.
const FIELDS: &str = "id name description category assignee owner priority createTime dueDate";

/// What a task has of its execution.
const SHARED: [(&str, &str); 4] = [
    ("processInstanceId", "execution.processInstanceId"),
    ("processDefinitionId", "execution.processDefinitionId"),
    ("tenantId", "execution.tenantId"),
    ("execution", "execution"),
];

const SETTERS: [(&str, &str); 11] = [
    ("task.setAssignee", "assignee"),
    ("task.setOwner", "owner"),
    ("task.setName", "name"),
    ("task.setDescription", "description"),
    ("task.setCategory", "category"),
    ("task.setPriority", "priority"),
    ("task.setDueDate", "dueDate"),
    ("task.addCandidateUser", "candidateUsers"),
    ("task.addCandidateUsers", "candidateUsers"),
    ("task.addCandidateGroup", "candidateGroups"),
    ("task.addCandidateGroups", "candidateGroups"),
];

/// Replaces `object.property` and `object.getProperty()`, but not where they are part of a longer name.
pub fn replace_property(text: &str, object: &str, property: &str, by: &str) -> String {
    let (first, rest) = property.split_at(1);
    let getter = format!("{object}.get{}{rest}()", first.to_uppercase());
    let spellings = [format!("{object}.{property}"), getter];
    let is_in_name = |it: char| it.is_alphanumeric() || it == '_';
    spellings.iter().fold(text.to_owned(), |text, spelling| {
        let mut pieces = text.split(spelling);
        let mut replaced = pieces.next().unwrap_or_default().to_owned();
        for after in pieces {
            let is_part = replaced.ends_with(|it| is_in_name(it) || ".'\"".contains(it))
                || after.starts_with(is_in_name);
            replaced.extend([if is_part { spelling } else { by }, after]);
        }
        replaced
    })
}

/// The expression of a listener, which may stand in a script.
pub fn listener_text(listener: Element<'_>) -> Option<&str> {
    let script = listener.children().find(|it| it.name() == "script");
    let language = script.and_then(|it| it.value("language").or(it.value("scriptFormat")));
    let script =
        script.filter(|_| language.is_some_and(super::expressions::is_expression_language));
    (listener.value("expression")).or(script.map(|it| it.text().trim()))
}

/// Whether a listener's expression needs a field of the stored task.
pub fn reads_task(listener: Element) -> bool {
    listener_text(listener).is_some_and(|text| {
        let mut fields = FIELDS.split(' ');
        fields.any(|field| replace_property(text, "task", field, "") != text)
    })
}

/// Whether a listener is code that is handed the whole task.
pub fn takes_task(listener: Element) -> bool {
    listener_text(listener)
        .is_none_or(|text| first_call(text).is_some_and(|call| call.arguments.contains(&"task")))
}

/// Whether a listener runs before its task exists, and so can change it.
pub fn shapes_task(listener: Element, event: &str) -> bool {
    listener.name() == "taskListener" && event == "create" && !reads_task(listener)
}

/// Has a task take the changes that its listeners have asked for.
fn apply_changes(task: &mut Task) {
    for (field, template, fallback) in [
        ("assignee", &mut task.assignee, "null"),
        ("owner", &mut task.owner, "null"),
        ("name", &mut task.title, "null"),
        ("description", &mut task.description, "null"),
        ("category", &mut task.category, "null"),
        ("priority", &mut task.priority, "50"),
        ("dueDate", &mut task.due, "null"),
    ] {
        let given = template.as_deref().map(template_as_expression);
        let given = given.and_then(Result::ok);
        *template = Some(as_template(&format!(
            "reduce({CHANGES}, {}, (value, change) -> has(change, '{field}') ? change.{field} : value)",
            given.as_deref().unwrap_or(fallback)
        )));
    }
    for (field, people) in [
        ("candidateUsers", &mut task.candidate_users),
        ("candidateGroups", &mut task.candidate_groups),
    ] {
        let added = format!("flatten(map({CHANGES}, change -> splitList(change.{field})))");
        people.push(as_template(&added));
    }
}

impl<'a> Translator<'a, '_> {
    /// Has an expression such as `task.assignee` read the task as it is stored.
    pub(super) fn with_task_read(
        &mut self,
        listener: Element<'a>,
        text: &str,
        event: &str,
    ) -> String {
        let task = self.owner_of(listener);
        let has_ended = matches!(event, "complete" | "delete");
        if has_ended && reads_task(listener) && !self.history_level(self.process).keeps_tasks() {
            let what = "reading a task that has ended, and that the history does not keep,";
            self.refuse(listener, what, "Set `historyLevel` to `task` or `audit`.");
        }
        let key = quote(task.id());
        let known = SHARED.into_iter().chain([("taskDefinitionKey", &*key)]);
        let text = known.fold(text.to_owned(), |text, (property, by)| {
            replace_property(&text, "task", property, by)
        });
        let Some(id) = self.task_id_variable(task) else {
            return text;
        };
        FIELDS.split(' ').fold(text, |text, field| {
            replace_property(&text, "task", field, &format!("task:get({id}).{field}"))
        })
    }

    /// The step for a call such as `task.setAssignee(boss)`, if this listener can make it.
    pub(super) fn task_change(&mut self, listener: Element<'a>, call: &Call) -> Option<Activity> {
        let (_, field) = SETTERS.iter().find(|(name, _)| *name == call.topic)?;
        let event = listener.value("event")?;
        let ([value], true) = (&call.arguments[..], shapes_task(listener, event)) else {
            return None;
        };
        let value = self.inner_expression(listener, &as_template(value));
        self.expect_changes();
        let change = write(CHANGES, format!("append({CHANGES}, {{{field}: {value}}})"));
        Some(self.helper(self.owner_of(listener), "change", assign(vec![change])))
    }

    /// The output of a job whose worker may change the task by giving the variable `task`.
    pub(super) fn changing_output(&mut self) -> Option<Vec<Assignment>> {
        self.expect_changes();
        output_taking("task", CHANGES, &format!("append({CHANGES}, result.task)"))
    }

    fn expects_changes(&self) -> bool {
        self.temporaries.iter().any(|it| it.name == CHANGES)
    }

    fn expect_changes(&mut self) {
        if !self.expects_changes() {
            self.temporaries.push(bookkeeping(CHANGES, "[]"));
        }
    }

    pub(super) fn with_changes(&self, mut activity: Activity) -> Activity {
        if let (Kind::Task(task), true) = (&mut activity.kind, self.expects_changes()) {
            apply_changes(task);
        }
        activity
    }
}
