//! What a program offers a load: its work, the pools that could do it, and the places that data can go.

use tabane_expr::{Text, Value};
use tabane_model::Program;
use tabane_model::definition::{Presence, ValueType};
use tabane_model::program::{Formula, Listener, Node, NodeId, NodeKind, Output, Trigger};

/// The activities that are done outside the instance, and take time.
pub fn work(program: &Program) -> impl Iterator<Item = (NodeId, &Node)> {
    program.iter().filter(|(_, node)| output_of(node).is_some())
}

pub fn output_of(node: &Node) -> Option<&Output> {
    match &node.kind {
        NodeKind::Task(task) => Some(&task.output),
        NodeKind::Invoke(invoke) => Some(&invoke.output),
        NodeKind::Function(function) => Some(&function.output),
        NodeKind::Call(call) => Some(&call.output),
        _ => None,
    }
}

pub fn is_task(node: &Node) -> bool {
    matches!(node.kind, NodeKind::Task(_))
}

pub fn is_job(node: &Node) -> bool {
    matches!(node.kind, NodeKind::Invoke(_) | NodeKind::Function(_))
}

/// Whether its message creates the instance.
pub fn starts(node: &Node) -> bool {
    node.as_listener().is_some_and(|listener| listener.start)
}

pub fn title(node: &Node) -> &Text {
    let name = node.name.as_ref().filter(|name| !name.trim().is_empty());
    name.unwrap_or(&node.id)
}

/// The groups, users or topic that an activity names. One that is computed for each case is `None`.
pub fn performers(node: &Node) -> Vec<Option<Text>> {
    let name = |formula: &Formula| formula.expression.constant().map(Value::to_text);
    match &node.kind {
        NodeKind::Task(task) => {
            let people = task
                .assignee
                .iter()
                .chain(&task.candidate_groups)
                .chain(&task.candidate_users);
            people.map(name).collect()
        }
        NodeKind::Invoke(invoke) => vec![name(&invoke.topic)],
        NodeKind::Function(function) => vec![Some(function.function.clone())],
        _ => Vec::new(),
    }
}

/// What waits for a message or a signal, with its name.
pub fn listeners(program: &Program) -> impl Iterator<Item = (NodeId, &Listener, &Text)> {
    program.iter().filter_map(|(id, node)| {
        let listener = node.as_listener()?;
        match &listener.trigger {
            Trigger::Message(name) | Trigger::Signal(name) => Some((id, listener, name)),
            _ => None,
        }
    })
}

pub struct Field {
    pub name: Text,
    pub label: Option<Text>,
    pub value_type: ValueType,
    pub required: bool,
    /// What stands in when it is required and the load gives nothing.
    pub stand_in: Value,
}

/// The fields that a start, a result or a message may have.
pub struct Destination {
    pub fields: Vec<Field>,
    /// It takes any other name too.
    pub is_open: bool,
    /// Its fields are the few that are asked for, and not every variable in scope.
    pub is_form: bool,
    pub noun: &'static str,
}

fn stand_in(value_type: ValueType, least: Option<f64>) -> Value {
    match value_type {
        ValueType::Boolean => true.into(),
        ValueType::Number | ValueType::Integer => {
            Value::Int(least.map_or(1, |least| least.ceil() as i64))
        }
        ValueType::Date => "2030-01-01".into(),
        ValueType::List => Vec::new().into(),
        ValueType::Object => tabane_expr::Map::default().into(),
        ValueType::String | ValueType::Any => "text".into(),
    }
}

impl Destination {
    /// The variables that a node sees, or anything if it has an `output` of its own.
    pub fn of_output(program: &Program, node: NodeId, output: &Output) -> Self {
        let is_open = !matches!(output, Output::ByName);
        let mut destination = Self {
            fields: Vec::new(),
            is_open,
            is_form: false,
            noun: "variable",
        };
        let around = std::iter::once(node)
            .chain(program.ancestors(node))
            .filter(|_| !is_open);
        for scope in around.filter_map(|outer| program[outer].as_scope()) {
            destination.is_open |= scope.open;
            destination
                .fields
                .extend(scope.variables.iter().map(|(name, variable)| {
                    let initial = variable
                        .initial
                        .as_ref()
                        .and_then(|initial| initial.expression.constant());
                    Field {
                        name: name.clone(),
                        label: variable.label.clone(),
                        value_type: variable.value_type,
                        required: false,
                        stand_in: initial
                            .cloned()
                            .unwrap_or_else(|| stand_in(variable.value_type, None)),
                    }
                }));
        }
        destination
    }

    /// A case's data is the message that starts it, or else the variables that it is started with.
    pub fn of_start(program: &Program) -> Self {
        if let Some((node, listener, _)) =
            listeners(program).find(|(_, listener, _)| listener.start)
        {
            return Self::of_output(program, node, &listener.output);
        }
        let mut destination = Self::of_output(program, NodeId::ROOT, &Output::ByName);
        let input = |name: &Text| program[NodeId::ROOT].as_scope()?.variables.get(name)?.input;
        if destination
            .fields
            .iter()
            .any(|field| input(&field.name).is_some())
        {
            (destination.is_form, destination.noun) = (true, "input");
            destination.fields.retain_mut(|field| {
                field.required = input(&field.name) == Some(Presence::Required);
                input(&field.name).is_some()
            });
        }
        destination
    }

    pub fn of_result(program: &Program, node: NodeId) -> Self {
        let form = match &program[node].kind {
            NodeKind::Task(task) if !task.form.is_empty() => &task.form,
            _ => {
                return Self::of_output(
                    program,
                    node,
                    output_of(&program[node]).unwrap_or(&Output::ByName),
                );
            }
        };
        let fields = form.iter().map(|field| Field {
            name: field.name.as_str().into(),
            label: field.label.as_deref().map(Text::from),
            value_type: field.value_type,
            required: field.required,
            stand_in: match (field.options.first(), field.value_type) {
                (Some(option), ValueType::String | ValueType::Any) => option.as_str().into(),
                _ => stand_in(field.value_type, field.min),
            },
        });
        Self {
            fields: fields.collect(),
            is_open: false,
            is_form: true,
            noun: "form field",
        }
    }

    pub fn names(&self) -> Vec<&str> {
        self.fields.iter().map(|field| &*field.name).collect()
    }

    pub fn takes(&self, name: &str, value: &Value) -> bool {
        let fits = |value_type: ValueType| value_type.conform(value.clone()).is_ok();
        !value.is_null() && self.type_of(name).is_some_and(fits)
    }

    pub fn type_of(&self, name: &str) -> Option<ValueType> {
        let field = self.fields.iter().find(|field| &*field.name == name);
        field
            .map(|field| field.value_type)
            .or(self.is_open.then_some(ValueType::Any))
    }
}
