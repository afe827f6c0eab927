//! User tasks, their forms, and who may do them.

use tabane_model::Quoted;
use tabane_model::definition::{
    Activity, Assign, Batch, EventHandler, FormField, Kind, Task, TaskRole, Trigger, ValueType,
};
use tabane_xml::Element;

use super::build::temporary;
use super::expressions::{as_template, has_parts, lenient_template, split_at_commas};
use super::listened_task::{reads_task, takes_task};
use super::{Translator, documentation};
use crate::Bpmn;
use crate::file::{filled, is_true, namespaces};

const TASK_ID: &str = "$idOfTask";

fn assignment(role: Element<'_>) -> Option<&str> {
    let expression = role
        .descendants()
        .find(|it| matches!(it.name(), "formalExpression" | "expression"));
    filled(expression?.text())
}

impl<'a> Translator<'a, '_> {
    /// `source` is the task itself, or the global task that a call activity names.
    pub(super) fn user_task(
        &mut self,
        element: Element<'a>,
        source: Element<'a>,
        mut activity: Activity,
    ) -> Activity {
        let performer = source.all("humanPerformer").find_map(assignment);
        let assignee = self
            .setting(source, "assignee")
            .or(performer)
            .map(|it| self.template(source, it));
        let owner = self
            .setting(source, "owner")
            .map(|it| self.template(source, it));
        let roles = source.all("potentialOwner").collect();
        let people = self.people(source, ["candidateUsers", "candidateGroups"], roles);
        let [candidate_users, candidate_groups] =
            people.map(|names| self.candidates(source, names));
        let form = self.form(source);
        activity.kind = Kind::Task(Box::new(Task {
            assignee,
            candidate_users,
            candidate_groups,
            owner,
            roles: self.custom_roles(source),
            open_form: !form.is_empty(),
            form,
            id_variable: self.task_id_variable(source),
            batch: self.batch(element),
            ..self.described_task(element, source)
        }));
        self.with_task_listeners(element, activity)
    }

    /// A task with all that describes it, and no people.
    fn described_task(&mut self, element: Element<'a>, source: Element<'a>) -> Task {
        // As in Flowable, a priority that turns out to be null is the usual one.
        let priority = self
            .setting(source, "priority")
            .map(|it| match has_parts(it) {
                true => as_template(&format!("coalesce({}, 50)", self.expression(source, it))),
                false => it.to_owned(),
            });
        let due = self.setting(source, "dueDate");
        let due = due.map(|it| self.template(source, it));
        let [category, form_key] = ["category", "formKey"].map(|name| {
            self.setting(source, name)
                .map(|it| self.describing_template(source, it))
        });
        Task {
            title: element
                .value("name")
                .filter(|name| has_parts(name))
                .map(|it| self.describing_template(element, it)),
            description: documentation(element).map(lenient_template),
            category,
            priority,
            due,
            form_key,
            ..Task::default()
        }
    }

    /// The variable that takes a task's id: the file's own, or one for listeners that read the task.
    pub(super) fn task_id_variable(&mut self, task: Element<'a>) -> Option<String> {
        if let Some(name) = self.setting(task, "taskIdVariableName") {
            return Some(name.to_owned());
        }
        let mut listeners = task.extensions("taskListener");
        let is_given_task = |it: Element| it.value("event") != Some("create") && takes_task(it);
        if !listeners.any(|it| reads_task(it) || is_given_task(it)) {
            return None;
        }
        if self.temporaries.iter().all(|it| it.name != TASK_ID) {
            self.temporaries.push(temporary(TASK_ID));
        }
        Some(TASK_ID.to_owned())
    }

    pub(super) fn skipped_task(&mut self, element: Element<'a>) -> Kind {
        Kind::Task(Box::new(Task {
            skipped: true,
            ..self.described_task(element, element)
        }))
    }

    fn custom_roles(&mut self, task: Element<'a>) -> Vec<TaskRole> {
        let mut roles = Vec::new();
        for resource in self.extensions(task, "customResource") {
            let Some(role) = resource.setting("name").or(resource.value("name")) else {
                self.lacks(resource, "name");
                continue;
            };
            let people = self.with_roles(Default::default(), vec![resource]);
            let [users, groups] = people.map(|names| self.candidates(task, names));
            let blank = || TaskRole {
                role: role.to_owned(),
                ..TaskRole::default()
            };
            roles.extend(users.into_iter().map(|it| TaskRole {
                user: Some(it),
                ..blank()
            }));
            roles.extend(groups.into_iter().map(|it| TaskRole {
                group: Some(it),
                ..blank()
            }));
        }
        roles
    }

    fn with_task_listeners(&mut self, element: Element<'a>, mut task: Activity) -> Activity {
        let created = self.listeners_of_new_task(element);
        if !created.is_empty() && self.own_setting(element, "batchKey").is_some() {
            let advice = "Use the variables that the task is made from.";
            self.refuse(element, "reading a batch in a `create` listener", advice);
        }
        let assigned = self.task_listeners(element, &["assignment"]);
        for (event, steps) in [(Task::CREATED, created), (Task::ASSIGNED, assigned)] {
            if !steps.is_empty() {
                let handler = self.subscription(element, Trigger::Escalation(event.to_owned()));
                task.handlers.on_event.push(EventHandler {
                    body: Some(self.in_order(element, steps)),
                    ..handler
                });
            }
        }
        let deleted = self.task_listeners(element, &["delete"]);
        task.handlers.on_terminate =
            (!deleted.is_empty()).then(|| self.in_order(element, deleted).into());
        let mut steps = self.task_listeners(element, &["create"]);
        steps.push(self.with_changes(task));
        if let Some(name) = self.setting(element, "taskCompleterVariableName") {
            let name = self.without_prelude(element, |this| this.expression(element, name));
            let keep = Assign {
                set: Vec::new(),
                run: vec![format!(
                    "execution.setVariable({name}, authenticatedUserId)"
                )],
            };
            steps.push(self.helper(element, "completer", Kind::Assign(keep)));
        }
        steps.extend(self.task_listeners(element, &["complete", "delete"]));
        self.in_order(element, steps)
    }

    /// The users and the groups that two settings and some roles name.
    fn people(
        &mut self,
        element: Element<'a>,
        settings: [&'static str; 2],
        roles: Vec<Element<'a>>,
    ) -> [Vec<&'a str>; 2] {
        let named = settings.map(|name| {
            self.setting(element, name)
                .map(split_at_commas)
                .unwrap_or_default()
        });
        self.with_roles(named, roles)
    }

    /// Adds the people of roles that read like `user(kim), group(sales), marketing`.
    fn with_roles(
        &self,
        [mut users, mut groups]: [Vec<&'a str>; 2],
        roles: Vec<Element<'a>>,
    ) -> [Vec<&'a str>; 2] {
        for role in roles {
            let resource = role
                .child("resourceRef")
                .and_then(|it| self.file.find(it.text())?.value("name"));
            for name in assignment(role)
                .map(split_at_commas)
                .unwrap_or_default()
                .into_iter()
                .chain(resource)
            {
                let inside = |start| name.strip_prefix(start)?.strip_suffix(')');
                match inside("user(") {
                    Some(user) => users.push(user.trim()),
                    None => groups.push(inside("group(").unwrap_or(name).trim()),
                }
            }
        }
        [users, groups]
    }

    fn candidates(&mut self, task: Element<'a>, names: Vec<&str>) -> Vec<String> {
        let template = |name: &str| match has_parts(name) {
            true => as_template(&format!("splitList({})", self.expression(task, name))),
            false => name.to_owned(),
        };
        names.into_iter().map(template).collect()
    }

    /// The users and the groups who may start a process.
    pub(super) fn starters(&mut self, process: Element<'a>) -> (Vec<String>, Vec<String>) {
        let roles = self.extensions(process, "potentialStarter");
        let settings = ["candidateStarterUsers", "candidateStarterGroups"];
        let [users, groups] = self.people(process, settings, roles).map(|names| {
            let texts: Vec<_> = names
                .into_iter()
                .map(|name| self.constant(process, name))
                .collect();
            texts
                .iter()
                .flat_map(|text| split_at_commas(text))
                .map(str::to_owned)
                .collect()
        });
        (users, groups)
    }

    pub(super) fn form(&mut self, element: Element<'a>) -> Vec<FormField> {
        let mut properties = self.extensions(element, "formProperty");
        properties.extend(
            self.extensions(element, "formData")
                .into_iter()
                .flat_map(Element::children),
        );
        properties.retain(|it| it.flag("writable") != Some(false));
        properties
            .into_iter()
            .filter_map(|it| self.form_field(it))
            .collect()
    }

    fn form_field(&mut self, property: Element<'a>) -> Option<FormField> {
        for attribute in ["expression", "default", "defaultValue"]
            .into_iter()
            .filter(|it| property.value(it).is_some())
        {
            self.disregard(
                property,
                &format!("`{attribute}` on a form's field"),
                "Set the variable before the task instead.",
            );
        }
        if property.value("datePattern").is_some() {
            self.disregard(property, "`datePattern`", "Dates are given in ISO 8601.");
        }
        let rules = property
            .descendants()
            .filter(|it| it.name() == "constraint");
        for rule in rules.filter(|it| it.value("name") != Some("required")) {
            let what = format!(
                "the constraint {}",
                Quoted(rule.value("name").unwrap_or_default())
            );
            self.disregard(rule, &what, "Test the value in a gateway.");
        }
        let value_type = match property.value("type").unwrap_or("string") {
            "string" | "enum" => ValueType::String,
            "long" => ValueType::Integer,
            "double" => ValueType::Number,
            "boolean" => ValueType::Boolean,
            "date" => ValueType::Date,
            _ => ValueType::Any,
        };
        let choices = property
            .children()
            .filter(|it| it.name() == "value" && property.value("type") == Some("enum"));
        Some(FormField {
            name: property
                .value("variable")
                .or(property.value("id"))?
                .to_owned(),
            value_type,
            label: property
                .value("name")
                .or(property.value("label"))
                .map(str::to_owned),
            required: property.flag("required") == Some(true)
                || property
                    .descendants()
                    .skip(1)
                    .any(|it| it.value("name") == Some("required")),
            options: choices
                .filter_map(|it| it.value("id"))
                .map(str::to_owned)
                .collect(),
            ..FormField::default()
        })
    }

    /// An attribute in our own namespace.
    pub(super) fn own_setting(
        &mut self,
        element: Element<'a>,
        name: &'static str,
    ) -> Option<&'a str> {
        self.used.insert((element.index(), name));
        let mut attributes = element.attributes();
        filled(
            attributes
                .find(|it| it.namespace == namespaces::TABANE && it.name == name)?
                .value,
        )
    }

    fn batch_count(&mut self, element: Element<'a>, name: &'static str) -> Option<u32> {
        let count = self.own_setting(element, name)?.parse().ok();
        if count.is_none() {
            self.report.error(
                element,
                "invalid-value",
                format!("`{name}` is not a whole number"),
                "",
            );
        }
        Some(count.unwrap_or(1))
    }

    pub(super) fn batch(&mut self, element: Element<'a>) -> Option<Batch> {
        let key = self.own_setting(element, "batchKey")?;
        let max = self.batch_count(element, "batchMax");
        if max.is_none() {
            self.lacks(element, "batchMax to go with its batchKey");
        }
        Some(Batch {
            key: self.bare_expression(element, key),
            max: max?,
            min: self.batch_count(element, "batchMin"),
            max_wait: self.own_setting(element, "batchMaxWait").map(str::to_owned),
            merge: self.own_setting(element, "batchMerge").is_some_and(is_true),
        })
    }
}
