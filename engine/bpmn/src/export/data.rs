//! Variables as data objects, writes as tasks, and the data that enters and leaves a step.

use tabane_expr::quote;
use tabane_model::Quoted;
use tabane_model::definition::{Activity, Assign, Assignment, Payload, ValueType, Variable};

use super::Exporter;
use super::canvas::{Lead, Piece};
use super::expressions::{as_whole_write, identifier, lone_field, variable_of, with_fields};
use super::tag::Tag;
use crate::translate::{as_template, read_variable};

pub fn mapping(kind: &'static str, target: &str, value: &str) -> Tag {
    Tag::new(kind)
        .with("sourceExpression", as_template(value))
        .with("target", target)
}

pub fn listed<'a>(names: impl Iterator<Item = &'a String>) -> Option<String> {
    let names: Vec<_> = names.map(|it| Quoted(it).to_string()).collect();
    (!names.is_empty()).then(|| names.join(", "))
}

impl Exporter<'_> {
    fn data_object(&mut self, name: &str) {
        if self.canvas.data.iter().all(|it| it.get("name") != name) {
            let tag = self.helper("dataObject", name, "data").with("name", name);
            self.canvas.data.push(tag);
        }
    }

    pub(super) fn declare(&mut self, id: &str, variables: &[Variable]) {
        for variable in variables {
            let tag = self.helper("dataObject", &variable.name, "data");
            self.canvas.data.push(tag.with("name", &variable.name));
        }
        let typed = variables
            .iter()
            .filter(|it| it.value_type != ValueType::Any && it.input.is_none());
        if let Some(names) = listed(typed.map(|it| &it.name)) {
            self.omit(id, "variables", &format!("no type is checked for {names}"));
        }
    }

    /// Declares a variable that the definition does not have in this scope.
    pub(super) fn declare_helper(&mut self, owner: &str, name: &str) {
        self.data_object(name);
        self.omit(
            owner,
            "",
            &format!(
                "it needs the variable {}, which shows wherever all variables do",
                Quoted(name)
            ),
        );
    }

    pub(super) fn initialise(
        &mut self,
        lead: Lead,
        owner: &str,
        variables: &[Variable],
        may_be_given: bool,
    ) -> Lead {
        let piece = self.initial_values(owner, variables, may_be_given);
        self.then(lead, piece)
    }

    /// A task that gives variables their first values. Those of a process may have been given already.
    pub(super) fn initial_values(
        &mut self,
        owner: &str,
        variables: &[Variable],
        may_be_given: bool,
    ) -> Piece {
        let write = |variable: &Variable| {
            let (name, initial) = (&variable.name, variable.initial.as_ref()?);
            let value = match may_be_given {
                true => format!("coalesce({}, {initial})", read_variable(name)),
                false => initial.clone(),
            };
            Some(Assignment {
                to: quote(name),
                value,
            })
        };
        let writes: Vec<_> = variables.iter().filter_map(write).collect();
        self.writes(owner, &writes)
    }

    pub(super) fn then_write(&mut self, lead: Lead, owner: &str, writes: &[Assignment]) -> Lead {
        let piece = self.writes(owner, writes);
        self.then(lead, piece)
    }

    pub(super) fn writes(&mut self, owner: &str, writes: &[Assignment]) -> Piece {
        let name = match writes {
            [] => return Piece::default(),
            [only] => format!("Set {}", variable_of(&only.to).unwrap_or(only.to.clone())),
            _ => "Set variables".to_owned(),
        };
        let task = self.helper("serviceTask", owner, "set").with("name", name);
        self.evaluating(task, owner, writes, &[])
    }

    pub(super) fn assign(&mut self, activity: &Activity, assign: &Assign) -> Piece {
        let task = self.element("serviceTask", activity);
        self.evaluating(task, &activity.id, &assign.set, &assign.run)
    }

    /// One task for all, so that no other branch comes between: the last is its expression, and the rest are listeners.
    fn evaluating(
        &mut self,
        mut task: Tag,
        owner: &str,
        writes: &[Assignment],
        run: &[String],
    ) -> Piece {
        let mut steps = Vec::new();
        for write in writes {
            match as_whole_write(&write.to, &write.value) {
                Some((name, value)) => steps.push((Some(name), value)),
                None => self.omit(
                    owner,
                    "set",
                    &format!(
                        "{} is not written, since it has an index",
                        Quoted(&write.to)
                    ),
                ),
            }
        }
        steps.extend(run.iter().map(|it| (None, it.clone())));
        let (result, last) = steps.pop().unwrap_or((None, "null".to_owned()));
        for (name, value) in steps {
            let effect = name.map_or(value.clone(), |name| {
                format!("execution.setVariable({}, {value})", quote(&name))
            });
            let listener = Tag::new("flowable:executionListener").with("event", "start");
            task.extensions
                .push(listener.with("expression", as_template(&effect)));
        }
        self.step(
            task.with("flowable:expression", as_template(&last))
                .maybe("flowable:resultVariableName", result),
        )
    }

    /// One mapping for each field of a payload.
    pub(super) fn inputs(
        &mut self,
        kind: &'static str,
        id: &str,
        property: &str,
        payload: Option<&Payload>,
    ) -> Vec<Tag> {
        match payload {
            Some(Payload::Fields(fields)) => fields
                .iter()
                .map(|(name, value)| mapping(kind, name, value))
                .collect(),
            Some(Payload::Value(value)) if value != "{}" => {
                self.omit(
                    id,
                    property,
                    "data has to have named fields, so it is passed as the field `value`",
                );
                vec![mapping(kind, "value", value)]
            }
            _ => Vec::new(),
        }
    }

    /// Rewrites writes over an object, so that they read its fields from elsewhere.
    pub(super) fn over_fields(
        &mut self,
        id: &str,
        object: &str,
        output: &[Assignment],
        read: &mut dyn FnMut(&str) -> String,
    ) -> Vec<Assignment> {
        let rewrite = |write: &Assignment| {
            let value = with_fields(&write.value, object, read);
            let loss = format!(
                "{} is not written, since only the fields of `{object}` can be read",
                Quoted(&write.to)
            );
            self.omit_if(value.is_none(), id, "output", &loss);
            Some(Assignment {
                to: write.to.clone(),
                value: value?,
            })
        };
        output.iter().filter_map(rewrite).collect()
    }

    /// Maps the fields that arrive to variables. Whatever is more than a copy goes through helpers, and is returned.
    pub(super) fn map_output(
        &mut self,
        tag: &mut Tag,
        kind: &'static str,
        id: &str,
        object: &str,
        output: &Option<Vec<Assignment>>,
    ) -> Vec<Assignment> {
        let Some(output) = output else {
            return Vec::new();
        };
        let copy =
            |write: &Assignment| Some((lone_field(&write.value, object)?, variable_of(&write.to)?));
        let copies: Option<Vec<_>> = output.iter().map(copy).collect();
        let (mut pairs, mut writes) = (copies.unwrap_or_default(), Vec::new());
        if pairs.is_empty() {
            writes = self.over_fields(id, object, output, &mut |field| {
                let pair = (field.to_owned(), identifier(&[id, field]));
                if !pairs.contains(&pair) {
                    pairs.push(pair.clone());
                }
                pair.1
            });
            // Without any mapping, every field would be kept.
            if pairs.is_empty() {
                pairs.push(("nothing".to_owned(), identifier(&[id, "nothing"])));
            }
            pairs
                .iter()
                .for_each(|pair| self.declare_helper(id, &pair.1));
        }
        let pair = |(source, target)| Tag::new(kind).with("source", source).with("target", target);
        tag.extensions.extend(pairs.into_iter().map(pair));
        writes
    }

    /// A step and the writes over its result, in a sub-process if they need variables of their own.
    pub(super) fn with_output(
        &mut self,
        mut tag: Tag,
        activity: &Activity,
        kind: &'static str,
        object: &str,
        output: &Option<Vec<Assignment>>,
    ) -> Piece {
        let outer = std::mem::take(&mut self.canvas.data);
        let writes = self.map_output(&mut tag, kind, &activity.id, object, output);
        let helpers = std::mem::replace(&mut self.canvas.data, outer);
        self.with_locals(tag, activity, helpers, &writes)
    }

    pub(super) fn with_locals(
        &mut self,
        tag: Tag,
        activity: &Activity,
        locals: Vec<Tag>,
        writes: &[Assignment],
    ) -> Piece {
        let is_alone = locals.is_empty();
        let mut build = |this: &mut Self| {
            this.canvas.data.extend(locals.iter().cloned());
            let (step, writes) = (this.step(tag.clone()), this.writes(&activity.id, writes));
            this.chain(step, writes)
        };
        if is_alone {
            return build(self);
        }
        let tag = self.boxed(activity, true, &mut build);
        self.step(tag)
    }
}
