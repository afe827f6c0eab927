//! Data objects, data associations and mappings. Data is held in variables of the same names.

use indexmap::IndexMap;
use tabane_expr::quote;
use tabane_model::definition::{Activity, Assignment, Payload, Variable};
use tabane_xml::Element;

use super::build::{assign, read, temporary, variable, write};
use super::{Set, Translator};
use crate::Bpmn;
use crate::file::filled;

/// What modelling tools give an association that has to end somewhere.
const PLACEHOLDER: &str = "__targetRef_placeholder";

impl<'a> Translator<'a, '_> {
    /// The variables that a process or a sub-process declares.
    pub(super) fn data_objects(&mut self, container: Element<'a>) -> Vec<Variable> {
        let (mut variables, mut names) = (Vec::new(), Set::default());
        for element in container
            .children()
            .filter(|it| matches!(it.kind(), "dataObject" | "property"))
        {
            let name = element
                .value("name")
                .or(element.value("id").filter(|_| element.kind() == "property"));
            // In Flowable a data object exists, and so has a history, before anything is written to it.
            let is_written = self.is_flowable();
            let initial = self
                .initial_value(element)
                .or(is_written.then(|| "null".to_owned()));
            if let Some(name) = name.filter(|&name| name != PLACEHOLDER && names.insert(name)) {
                variables.push(variable(name, initial));
            }
        }
        variables
    }

    fn initial_value(&mut self, object: Element<'a>) -> Option<String> {
        let text = quote(filled(self.extensions(object, "value").pop()?.text())?);
        let declared = self
            .file
            .follow(object, "itemSubjectRef")
            .and_then(|it| it.value("structureRef"));
        let type_name = declared
            .or(object.value("itemSubjectRef"))
            .unwrap_or_default();
        let conversion = match type_name
            .rsplit(':')
            .next()
            .unwrap_or_default()
            .to_ascii_lowercase()
            .as_str()
        {
            "int" | "integer" | "long" => "int",
            "double" | "float" | "decimal" => "1.0 * number",
            "boolean" => "boolean",
            "date" | "datetime" => "date",
            "json" => "parseJson",
            _ => return Some(text),
        };
        Some(format!("{conversion}({text})"))
    }

    /// The variable that a reference to a data object, a property, an input or an output stands for.
    pub(super) fn variable_name(&self, reference: &'a str) -> &'a str {
        let element = self.file.find(reference);
        let object = element.and_then(|it| self.file.follow(it, "dataObjectRef"));
        let name = object
            .and_then(|it| it.value("name"))
            .or_else(|| element?.value("name"));
        name.unwrap_or(reference.trim())
    }

    pub(super) fn make_transient(&mut self, name: &str) {
        self.set_apart
            .entry(name.to_owned())
            .or_insert_with(|| temporary(name));
    }

    pub(super) fn make_local(&mut self, name: &str) {
        self.set_apart
            .entry(name.to_owned())
            .or_insert_with(|| variable(name, None));
    }

    /// The name of an input or an output. One without a name only documents, since nothing can refer to it.
    fn named_end(&self, association: Element<'a>, end: &'static str) -> Option<&'a str> {
        let reference = association.child(end)?.text();
        let name = self
            .file
            .find(reference)
            .map_or(filled(reference), |it| it.value("name"));
        name.filter(|&name| name != PLACEHOLDER)
    }

    fn is_stored(&self, association: Element<'a>, end: &'static str) -> bool {
        let found = association
            .child(end)
            .and_then(|it| self.file.find(it.text()));
        found.is_some_and(|it| it.kind() == "dataStoreReference")
    }

    /// What an association carries, if it says more than its source.
    fn transformation(&mut self, association: Element<'a>) -> Option<String> {
        let from = association
            .child("assignment")
            .and_then(|it| it.child("from"));
        self.without_prelude(association, |this| {
            this.formula(association.child("transformation").or(from)?)
        })
    }

    /// The named inputs of a flow node, each with its expression.
    pub(super) fn data_inputs(&mut self, node: Element<'a>) -> Vec<(&'a str, String)> {
        let mut inputs = Vec::new();
        for association in node.all("dataInputAssociation") {
            let Some(name) = self.named_end(association, "targetRef") else {
                continue;
            };
            if self.is_stored(association, "sourceRef") {
                self.disregard(
                    association,
                    "an association with a data store",
                    "Have a worker read the store.",
                );
                continue;
            }
            let source = association
                .child("sourceRef")
                .map(|it| read(self.variable_name(it.text())));
            inputs.extend(
                self.transformation(association)
                    .or(source)
                    .map(|value| (name, value)),
            );
        }
        inputs
    }

    /// The named outputs of a flow node, each with the write that carries it to a variable.
    pub(super) fn data_output_writes(&mut self, node: Element<'a>) -> Vec<(&'a str, Assignment)> {
        let mut outputs = Vec::new();
        for association in node.all("dataOutputAssociation") {
            let (name, target) = (
                self.named_end(association, "sourceRef"),
                association.child("targetRef"),
            );
            let Some((name, target)) = name.zip(target) else {
                continue;
            };
            if self.is_stored(association, "targetRef") {
                self.disregard(
                    association,
                    "an association with a data store",
                    "Have a worker write the store.",
                );
                continue;
            }
            let (target, transformed) = (
                self.variable_name(target.text()),
                self.transformation(association),
            );
            let value = transformed.unwrap_or_else(|| {
                match node.kind() == "callActivity" || name == target {
                    true => read(name),
                    // An output that was not given is not carried over.
                    false => format!("coalesce({}, {})", read(name), read(target)),
                }
            });
            outputs.push((name, write(target, value)));
        }
        outputs
    }

    pub(super) fn data_outputs(&mut self, node: Element<'a>) -> Vec<Activity> {
        let writes: Vec<_> = self
            .data_output_writes(node)
            .into_iter()
            .map(|(_, write)| write)
            .collect();
        Vec::from_iter((!writes.is_empty()).then(|| self.helper(node, "output", assign(writes))))
    }

    /// Gives a flow node its inputs and outputs as local variables.
    pub(super) fn with_data(&mut self, node: Element<'a>, activity: Activity) -> Activity {
        if matches!(
            node.kind(),
            "callActivity" | "sendTask" | "intermediateThrowEvent" | "endEvent"
        ) {
            return activity;
        }
        let mut outputs = self.data_output_writes(node);
        outputs.retain(|(name, it)| *it != write(name, read(name)));
        let mut locals = IndexMap::<_, _, foldhash::fast::RandomState>::default();
        // The data of a start event is in the process's variables already.
        if node.kind() != "startEvent" {
            locals.extend(outputs.iter().map(|(name, _)| (*name, None)));
        }
        let inputs = self
            .data_inputs(node)
            .into_iter()
            .filter(|(name, value)| *value != read(name));
        locals.extend(inputs.map(|(name, value)| (name, Some(value))));
        let mut steps = vec![activity];
        if !outputs.is_empty() {
            steps.push(self.helper(
                node,
                "output",
                assign(outputs.into_iter().map(|(_, write)| write).collect()),
            ));
        }
        let body = self.in_order(node, steps);
        self.with_variables(
            node,
            locals
                .into_iter()
                .map(|(name, value)| variable(name, value))
                .collect(),
            body,
        )
    }

    /// The target and the value of a `flowable:in` or its like.
    pub(super) fn mapping(&mut self, element: Element<'a>) -> Option<(&'a str, String)> {
        let source = element.value("source");
        let value = match (element.value("sourceExpression"), source) {
            (Some(text), _) => self.expression(element, text),
            (_, Some(text)) if super::expressions::has_parts(text) => {
                self.expression(element, text)
            }
            (_, Some(name)) => read(name),
            _ => {
                self.lacks(element, "source or sourceExpression");
                return None;
            }
        };
        let target = element.value("target").or(source);
        if target.is_none_or(super::expressions::has_parts)
            || element.value("targetExpression").is_some()
        {
            self.lacks(element, "fixed name as its target");
        }
        Some((target?, value))
    }

    /// What a catch event keeps of the `data` that it gets, if it does not keep all.
    pub(super) fn received_data(
        &mut self,
        event: Element<'a>,
        data: &str,
    ) -> Option<Vec<Assignment>> {
        let mut fields = Vec::new();
        for mapping in self.extensions(event, "in") {
            match (mapping.value("source"), mapping.value("target")) {
                (Some(source), Some(target)) => {
                    fields.push((target, format!("{data}[{}]", quote(source))))
                }
                _ => self.lacks(mapping, "source and target"),
            }
        }
        if fields.is_empty() {
            return None;
        }
        // The handlers of a container lie outside its temporaries.
        if event.kind() == "startEvent" {
            return Some(
                fields
                    .into_iter()
                    .map(|(name, value)| write(name, value))
                    .collect(),
            );
        }
        // An event that brings no data leaves the variables as they are.
        let unused = self.unique("$eventMapped".to_owned());
        self.temporaries.push(temporary(&unused));
        let writes = format!(
            "empty {data} ? null : execution.setVariables({})",
            object(&fields)
        );
        Some(vec![write(&unused, writes)])
    }

    /// What a throw event or a send task sends along.
    pub(super) fn sent_data(&mut self, element: Element<'a>) -> Option<Payload> {
        payload(self.sent_fields(element))
    }

    pub(super) fn sent_fields(&mut self, element: Element<'a>) -> Vec<(&'a str, String)> {
        let mut fields = self.data_inputs(element);
        for mapping in ["in", "out"]
            .map(|name| self.extensions(element, name))
            .concat()
        {
            fields.extend(self.mapping(mapping));
        }
        fields
    }
}

/// The expression for an object.
pub fn object(fields: &[(&str, String)]) -> String {
    let fields: Vec<_> = fields
        .iter()
        .map(|(name, value)| format!("{}: {value}", quote(name)))
        .collect();
    format!("{{{}}}", fields.join(", "))
}

pub fn payload(fields: Vec<(&str, String)>) -> Option<Payload> {
    let named = fields
        .into_iter()
        .map(|(name, value)| (name.to_owned(), value));
    let named: IndexMap<_, _> = named.collect();
    (!named.is_empty()).then_some(Payload::Fields(named))
}
