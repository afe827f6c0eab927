//! Jobs, people's tasks and calls.

use tabane_expr::is_identifier;
use tabane_model::Quoted;
use tabane_model::definition::{
    Activity, Batch, Call, FormField, Function, Invoke, Payload, Retry, Task, ValueType,
};

use super::Exporter;
use super::canvas::Piece;
use super::data::{listed, mapping};
use super::expressions::{added_fields, lone_field, reads, reads_only, variable_of, with_fields};
use super::tag::Tag;
use crate::translate::{as_template, has_parts, read_variable};

/// The further fields of an input that has all variables in scope.
fn inherited(input: &Option<Payload>) -> Option<Vec<(String, String)>> {
    match input {
        Some(Payload::Value(source)) => added_fields(source),
        _ => None,
    }
}

fn batched(tag: Tag, batch: &Option<Batch>) -> Tag {
    let Some(batch) = batch else {
        return tag;
    };
    tag.with("tabane:batchKey", as_template(&batch.key))
        .with("tabane:batchMax", batch.max.to_string())
        .maybe("tabane:batchMin", batch.min.map(|it| it.to_string()))
        .maybe("tabane:batchMaxWait", batch.max_wait.as_deref())
        .flagged("tabane:batchMerge", batch.merge)
}

pub fn form_property(field: &FormField) -> Tag {
    let value_type = match field.value_type {
        _ if !field.options.is_empty() => "enum",
        ValueType::String => "string",
        ValueType::Integer => "long",
        ValueType::Number => "double",
        ValueType::Boolean => "boolean",
        ValueType::Date => "date",
        ValueType::Any | ValueType::List | ValueType::Object => "json",
    };
    let option = |it: &String| Tag::new("flowable:value").with("id", it).with("name", it);
    let property = Tag {
        children: field.options.iter().map(option).collect(),
        ..Tag::new("flowable:formProperty")
    };
    property
        .with("id", &field.name)
        .maybe("name", field.label.as_deref())
        .with("type", value_type)
        .flagged("required", field.required)
}

impl Exporter<'_> {
    pub(super) fn invoke(&mut self, activity: &Activity, invoke: &Invoke) -> Piece {
        let id = &activity.id;
        self.omit_if(
            invoke.timeout.is_some(),
            id,
            "timeout",
            "an attempt has the default time",
        );
        self.omit_correlation(id, &invoke.correlate);
        let mut task = batched(self.element("serviceTask", activity), &invoke.batch);
        task.extensions.extend(self.retry(id, &invoke.retry));
        let fields = inherited(&invoke.input);
        match fields.as_deref() {
            // Only a delegate gets fields on top of all variables.
            Some(fields @ [_, ..]) if invoke.output.is_none() && !has_parts(&invoke.topic) => {
                let field = |(name, value): &(String, String)| {
                    Tag::new("flowable:field")
                        .with("name", name)
                        .with("expression", as_template(value))
                };
                task.extensions.extend(fields.iter().map(field));
                return self.step(task.with("flowable:class", &invoke.topic));
            }
            Some([]) => {}
            _ => {
                let inputs = self.inputs(
                    "flowable:externalWorkerInParameter",
                    id,
                    "input",
                    invoke.input.as_ref(),
                );
                task = task.flagged(
                    "flowable:doNotIncludeVariables",
                    invoke.input.is_some() && inputs.is_empty(),
                );
                task.extensions.extend(inputs);
            }
        }
        let task = task
            .with("flowable:type", "external-worker")
            .with("flowable:topic", &invoke.topic);
        self.with_output(
            task,
            activity,
            "flowable:externalWorkerOutParameter",
            "result",
            &invoke.output,
        )
    }

    fn retry(&mut self, id: &str, retry: &Retry) -> Option<Tag> {
        if *retry == Retry::default() {
            return None;
        }
        let attempts = retry.attempts.unwrap_or(3);
        let grows = retry.factor != Some(1.0) && attempts > 2;
        self.omit_if(
            grows || retry.max_delay.is_some(),
            id,
            "retry",
            "every pause is as long as `delay`",
        );
        let cycle = format!("R{attempts}/{}", retry.delay.as_deref().unwrap_or("PT10S"));
        Some(Tag::holding("flowable:failedJobRetryTimeCycle", cycle))
    }

    pub(super) fn function(&mut self, activity: &Activity, function: &Function) -> Piece {
        self.omit(
            &activity.id,
            "kind",
            &format!("it is a job on the topic {}", Quoted(&function.function)),
        );
        let invoke = Invoke {
            topic: function.function.clone(),
            input: function.input.clone(),
            output: function.output.clone(),
            ..Invoke::default()
        };
        self.invoke(activity, &invoke)
    }

    pub(super) fn task(&mut self, activity: &Activity, task: &Task) -> Piece {
        let id = &activity.id;
        let mut tag = batched(self.element("userTask", activity), &task.batch);
        // The name of a user task is a template, and its documentation is its description.
        let name = tag.get("name").replace("${", "\\${").replace("#{", "\\#{");
        tag = tag.maybe(
            "name",
            task.title
                .clone()
                .or(Some(name).filter(|it| !it.is_empty())),
        );
        if let Some(description) = task
            .description
            .as_ref()
            .filter(|&it| !tag.notes.contains(it))
        {
            tag.notes.insert(0, description.clone());
        }
        self.omit_if(
            task.description.is_none() && activity.note.is_some(),
            id,
            "note",
            "it is shown as the task's description",
        );
        self.omit_if(
            task.input.is_some(),
            id,
            "input",
            "the task has no variables of its own",
        );
        self.omit_if(task.skipped, id, "skipped", "someone has to do the task");
        self.omit_if(!task.roles.is_empty(), id, "roles", "nobody has them");
        self.omit_form_rules(id, task);
        tag.extensions.extend(task.form.iter().map(form_property));
        let tag = tag
            .maybe("flowable:assignee", task.assignee.as_deref())
            .maybe(
                "flowable:candidateUsers",
                self.people(id, "candidateUsers", &task.candidate_users),
            )
            .maybe(
                "flowable:candidateGroups",
                self.people(id, "candidateGroups", &task.candidate_groups),
            )
            .maybe("flowable:owner", task.owner.as_deref())
            .maybe("flowable:priority", task.priority.as_deref())
            .maybe("flowable:dueDate", task.due.as_deref())
            .maybe("flowable:category", task.category.as_deref())
            .maybe("flowable:formKey", task.form_key.as_deref())
            .maybe("flowable:taskIdVariableName", task.id_variable.as_deref());
        self.with_task_output(tag, activity, task)
    }

    pub(super) fn people(&mut self, id: &str, property: &str, names: &[String]) -> Option<String> {
        let has_comma = names.iter().any(|it| it.contains(',') && !has_parts(it));
        self.omit_if(has_comma, id, property, "a name with a comma counts as two");
        (!names.is_empty()).then(|| names.join(","))
    }

    fn omit_form_rules(&mut self, id: &str, task: &Task) {
        let limited = task.form.iter().filter(|it| {
            it.min.or(it.max).is_some()
                || matches!(it.value_type, ValueType::List | ValueType::Object)
        });
        if let Some(names) = listed(limited.map(|it| &it.name)) {
            self.omit(
                id,
                "form",
                &format!("the limits of {names} are not checked"),
            );
        }
        let is_closed = !task.form.is_empty() && !task.open_form;
        self.omit_if(
            is_closed,
            id,
            "form",
            "a completion may leave out required fields, and give others",
        );
    }

    /// A completion writes by name, so its fields are caught in local variables of those names.
    fn with_task_output(&mut self, tag: Tag, activity: &Activity, task: &Task) -> Piece {
        let (id, Some(output)) = (&activity.id, &task.output) else {
            return self.step(tag);
        };
        let (kept, others): (Vec<_>, Vec<_>) = output.iter().cloned().partition(|it| {
            variable_of(&it.to).is_some_and(|name| lone_field(&it.value, "result") == Some(name))
        });
        let mut fields: Vec<String> = task.form.iter().map(|it| it.name.clone()).collect();
        let writes = self.over_fields(id, "result", &others, &mut |field| {
            fields.push(field.to_owned());
            if is_identifier(field) {
                field.to_owned()
            } else {
                read_variable(field)
            }
        });
        fields.sort();
        fields.dedup();
        fields.retain(|name| {
            kept.iter()
                .all(|it| variable_of(&it.to).as_ref() != Some(name))
        });
        let is_in_use = |name: &String| {
            let mut settings = tag.attributes.iter().map(|it| &it.1).chain(&tag.notes);
            settings.any(|it| has_parts(it) && it.contains(&**name))
                || others
                    .iter()
                    .any(|it| reads(&it.to, name) || reads(&it.value, name))
        };
        let (shared, local): (Vec<_>, Vec<_>) = fields.into_iter().partition(is_in_use);
        if let Some(names) = listed(shared.iter()) {
            self.omit(
                id,
                "output",
                &format!("the completion first writes {names} directly"),
            );
        }
        self.omit_if(
            task.form.is_empty(),
            id,
            "output",
            "fields that it does not read become variables",
        );
        let locals = local
            .iter()
            .map(|name| self.helper("dataObject", name, "data").with("name", name))
            .collect();
        self.with_locals(tag, activity, locals, &writes)
    }

    pub(super) fn call(&mut self, activity: &Activity, call: &Call) -> Piece {
        let (id, fields) = (&activity.id, inherited(&call.input));
        let mut tag = self
            .element("callActivity", activity)
            .with("calledElement", &call.process)
            .maybe("flowable:businessKey", call.business_key.as_deref())
            .maybe("flowable:idVariableName", call.id_variable.as_deref())
            .flagged("flowable:sameDeployment", call.same_deployment)
            .flagged("flowable:inheritVariables", fields.is_some());
        tag.extensions = match fields {
            Some(fields) => fields
                .iter()
                .map(|(name, value)| mapping("flowable:in", name, value))
                .collect(),
            None => self.inputs("flowable:in", id, "input", call.input.as_ref()),
        };
        if call.keeps_all {
            tag.extensions
                .push(Tag::new("flowable:out").with("variables", "all"));
        }
        for write in &call.output {
            // Such a mapping sees the called instance, and nothing of its caller.
            let value = match call.output_sees_called {
                true => Some(write.value.clone()),
                false => with_fields(&write.value, "result", &mut read_variable)
                    .filter(|_| reads_only(&write.value, "result")),
            };
            match variable_of(&write.to).zip(value) {
                Some((name, value)) => tag.extensions.push(mapping("flowable:out", &name, &value)),
                None => {
                    let place = Quoted(&write.to);
                    self.omit(id, "output", &format!("{place} is not written: a mapping reads fields of `result` into a whole variable"));
                }
            }
        }
        self.step(tag)
    }
}
