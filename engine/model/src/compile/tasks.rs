//! Tasks and their forms.

use super::{At, Compiler, Set};
use crate::definition::{self as d, FormField, ValueType};
use crate::diagnostic::Quoted;
use crate::program::{Formula, Output, Task, TaskRole};

impl<'d> Compiler<'d> {
    pub(super) fn task(&mut self, task: &'d d::Task, at: At<'d>) -> Task {
        let has_candidates = !task.candidate_users.is_empty() || !task.candidate_groups.is_empty();
        if task.assignee.is_none() && !has_candidates && !task.skipped {
            self.warn(at, "unassigned-task", "nobody is named to do the task")
                .suggest("Give an `assignee`, `candidateUsers` or `candidateGroups`.");
        }
        if task.skipped && task.batch.is_some() {
            self.error(
                at.key("batch"),
                "invalid-value",
                "a task that is skipped joins no batch",
            )
            .suggest("Remove one of the two.");
        }
        let form_names_output = task.output.is_none() && !task.form.is_empty() && !task.open_form;
        let mut names = Set::default();
        for (field, at) in at.each("form", &task.form) {
            self.check_field(field, at);
            if !names.insert(field.name.as_str()) {
                self.duplicate("duplicate-name", "field", &field.name, at.key("name"));
            } else if form_names_output {
                self.write_field(field, at);
            }
        }
        let priority = "Give a whole number. The default is 50.";
        Task {
            title: self.optional_template(&task.title, at.key("title")),
            category: self.optional_template(&task.category, at.key("category")),
            open_form: task.open_form,
            computed_form_key: (task.form_key.as_ref())
                .and_then(|key| self.computed(key, at.key("formKey"))),
            id_variable: self.id_variable(&task.id_variable, at),
            description: self.optional_template(&task.description, at.key("description")),
            assignee: self.person(&task.assignee, at.key("assignee")),
            candidate_users: self.people(&task.candidate_users, "candidateUsers", at),
            candidate_groups: self.people(&task.candidate_groups, "candidateGroups", at),
            owner: self.person(&task.owner, at.key("owner")),
            roles: at
                .each("roles", &task.roles)
                .map(|(role, at)| TaskRole {
                    role: self.name(&role.role, at.key("role")),
                    user: self.person(&role.user, at.key("user")),
                    group: self.person(&role.group, at.key("group")),
                })
                .collect(),
            skipped: task.skipped,
            priority: self.checked_template(
                tabane_expr::Purpose::Template,
                &task.priority,
                at.key("priority"),
                priority,
                |value| value.to_int().map(drop),
            ),
            due: self.due(&task.due, at.key("due")),
            form: task.form.clone(),
            form_key: self.optional_name(&task.form_key, at.key("formKey")),
            input: self.payload(&task.input, at.key("input")),
            output: match form_names_output {
                true => Output::ByName,
                false => self.output(&task.output, "result", at),
            },
            batch: self.batch(&task.batch, at.key("batch")),
        }
    }

    fn person(&mut self, source: &Option<String>, at: At<'d>) -> Option<Formula> {
        let source = source.as_ref()?;
        if self.find_variable(source).is_some() {
            let message = format!(
                "this names the user {}, and not the variable",
                Quoted(source)
            );
            self.warn(at, "likely-mistake", &message).suggest(&format!(
                "Write {} for its value.",
                Quoted(&format!("${{{source}}}"))
            ));
        }
        Some(self.name_template(source, at))
    }

    fn people(&mut self, list: &'d [String], key: &'d str, at: At<'d>) -> Vec<Formula> {
        at.each(key, list)
            .map(|(source, at)| self.name_template(source, at))
            .collect()
    }

    fn check_field(&mut self, field: &FormField, at: At<'d>) {
        use ValueType::{Any, Boolean, Date, List, Object, String};
        self.check_name(&field.name, at.key("name"));
        let has_size = !matches!(field.value_type, Boolean | Date | Object);
        let has_text = matches!(field.value_type, Any | String | List);
        for (key, is_ignored) in [
            ("options", !field.options.is_empty() && !has_text),
            ("min", field.min.is_some() && !has_size),
            ("max", field.max.is_some() && !has_size),
        ] {
            if is_ignored {
                let reason = format!("on a field of the type `{}`", field.value_type.name());
                self.no_effect(at.key(key), &reason, "Remove it, or change the type.");
            }
        }
        let (min, max) = (field.min.unwrap_or(f64::MIN), field.max.unwrap_or(f64::MAX));
        let is_ordered = min.is_finite() && max.is_finite() && min <= max;
        self.require(is_ordered, at.key("min"), "at most `max`");
    }

    /// Checks that the variable of the field's name can take its value.
    fn write_field(&mut self, field: &FormField, at: At<'d>) {
        let name = Quoted(&field.name);
        let Some(variable) = self.find_variable(&field.name) else {
            if !self.is_in_open_scope() {
                let guess = self.guess(&field.name, &mut self.variable_names());
                let message = format!("there is no variable {name} to take the field");
                self.error(at.key("name"), "unknown-variable", &message)
                    .offer(
                        guess.as_deref(),
                        "Declare it in `variables`, or give the task an `output`.",
                    );
            }
            return;
        };
        self.usage(variable).is_set = true;
        let declared = self.scope_at(variable.scope).variables[variable.slot as usize].value_type;
        match (field.value_type, declared) {
            (ValueType::Any, _) | (_, ValueType::Any) | (ValueType::Integer, ValueType::Number) => {
            }
            (given, _) if given == declared => {}
            (given, _) => {
                let (given, declared) = (given.name(), declared.name());
                let message = format!(
                    "the field has the type `{given}`, and the variable {name} has `{declared}`"
                );
                self.error(at.key("type"), "type-mismatch", &message)
                    .offer(Some(declared), "");
            }
        }
    }
}
