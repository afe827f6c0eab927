//! Calls of Java methods in expressions. Each becomes a job that runs beforehand, and the engine works out
//! the rest of the expression from its result.

use tabane_expr::{Expression, ForeignCall, is_identifier};
use tabane_model::Quoted;
use tabane_model::definition::{Activity, Assignment, Kind};
use tabane_xml::Element;

use super::Translator;
use super::build::{switch, temporary, write};
use super::expressions::as_template;
use super::services::variables_with;

pub const BEAN: &str = "a bean's method";
const RESULT: &str = "$resultOfCall";
/// What Flowable gives an expression, and cannot be sent anywhere.
const CONTEXTS: [&str; 3] = ["execution", "task", "variableContainer"];
/// Each call is found by reading the expression again, so this bounds the time.
const MAX_CALLS: usize = 64;

/// A call that has been cut out of its expression.
pub struct Call {
    pub topic: String,
    pub arguments: Vec<String>,
    /// It is a method of one of the [`CONTEXTS`].
    is_on_context: bool,
}

impl From<&ForeignCall<'_>> for Call {
    fn from(call: &ForeignCall) -> Self {
        let (receiver, methods) = (call.receiver, call.methods.join("."));
        let is_on_context = CONTEXTS.contains(&receiver);
        let is_named = receiver.split('.').all(is_identifier) && !receiver.starts_with(RESULT);
        let arguments = call.arguments.iter().copied();
        let arguments = (!is_named).then_some(receiver).into_iter().chain(arguments);
        Self {
            topic: match is_named {
                true => format!("{receiver}.{methods}"),
                false => methods,
            },
            arguments: arguments.map(str::to_owned).collect(),
            is_on_context,
        }
    }
}

/// The first call in a template that the language cannot make.
pub fn first_call(text: &str) -> Option<ForeignCall<'_>> {
    let template = match Expression::parse_template(text) {
        Ok(template) => template,
        Err(error) => return ForeignCall::read(text, error.unknown_callee?),
    };
    // Whatever its name, a method that takes the execution itself is a bean's.
    let mut names = template.names().iter();
    let given = &names.find(|it| &*it.text == "execution")?.spans[0];
    let end = text[..given.start].rfind('(')?;
    let start = text[..end].trim_end_matches(|it: char| it.is_alphanumeric() || "_.".contains(it));
    let call = ForeignCall::read(text, start.len()..end)?;
    (call.arguments.contains(&"execution") && !CONTEXTS.contains(&call.receiver)).then_some(call)
}

/// The call that a template consists of, if it is a bean's.
pub fn lone_call(text: &str) -> Option<Call> {
    let call = first_call(text)?;
    let (before, after) = (text[..call.span.start].trim(), text[call.span.end..].trim());
    let is_alone = matches!(before, "${" | "#{") && after == "}";
    Some(Call::from(&call)).filter(|call| is_alone && !call.is_on_context)
}

/// Writes `value` to `target`, and each of a worker's variables but `taken` to its own name.
pub fn output_taking(taken: &str, target: &str, value: &str) -> Option<Vec<Assignment>> {
    let others = format!("execution.setVariables(without(result, '{taken}'))");
    Some(vec![write(target, format!("coalesce({others}, {value})"))])
}

impl<'a> Translator<'a, '_> {
    /// The template with a variable in the place of each call, which the prelude fills.
    pub(super) fn with_calls_made(&mut self, at: Element<'a>, written: &str) -> Option<String> {
        let mut text = written.to_owned();
        let mut calls: Vec<(usize, String, Call)> = Vec::new();
        while let Some(call) = first_call(&text) {
            self.calls_in_expression += 1;
            if self.calls_in_expression > MAX_CALLS {
                let what = format!("an expression with more than {MAX_CALLS} calls of beans");
                self.refuse(at, &what, "Split it among several tasks.");
                return None;
            }
            let (span, call) = (call.span.clone(), Call::from(&call));
            let name = self.temporary_for_result();
            // A call that is a part of this one is needed when this one is.
            for (position, ..) in calls.iter_mut().filter(|it| it.0 >= span.start) {
                *position = match *position < span.end {
                    true => span.start,
                    false => *position + name.len() - span.len(),
                };
            }
            text.replace_range(span.clone(), &name);
            calls.push((span.start, name, call));
        }
        let Ok(template) = Expression::parse_template(&text) else {
            return Some(text);
        };
        for (position, name, call) in calls {
            let Some(conditions) = template.conditions_at(position) else {
                let what = format!("{} inside a lambda", Quoted(&call.topic));
                self.refuse(at, &what, "Call a bean with the whole list.");
                return None;
            };
            let (mut steps, step) = self.with_prelude(|this| this.make_call(at, &name, &call));
            steps.push(step?);
            let owner = self.owner_of(at);
            let mut step = self.in_order(owner, steps);
            if !conditions.is_empty() {
                let test = switch(conditions.join(" && "), step, None);
                step = self.helper(owner, "needed", test);
            }
            self.prelude.push(step);
        }
        Some(text)
    }

    fn make_call(&mut self, at: Element<'a>, name: &str, call: &Call) -> Option<Activity> {
        if !call.is_on_context {
            let arguments = self.arguments(at, call);
            return Some(self.job_for_value(at, &call.topic, BEAN, name, &[arguments]));
        }
        let change = self.task_change(at, call);
        if change.is_none() {
            self.refuse_context(at, &call.topic);
        }
        change
    }

    /// The field of a job that has the values of a call's arguments.
    pub(super) fn arguments(&mut self, at: Element<'a>, call: &Call) -> (&'static str, String) {
        let values = call
            .arguments
            .iter()
            .map(|it| match CONTEXTS.contains(&&**it) {
                true => "null".to_owned(),
                false => self.inner_expression(at, &as_template(it)),
            });
        let values: Vec<_> = values.collect();
        ("arguments", format!("[{}]", values.join(", ")))
    }

    pub(super) fn temporary_for_result(&mut self) -> String {
        let name = self.unique(RESULT.to_owned());
        self.temporaries.push(temporary(&name));
        name
    }

    /// A job whose worker's variable `result` goes to the variable `name`.
    pub(super) fn job_for_value(
        &mut self,
        at: Element<'a>,
        topic: &str,
        stands_for: &'static str,
        name: &str,
        fields: &[(&str, String)],
    ) -> Activity {
        let owner = self.owner_of(at);
        let mut job = self.job(owner, at, topic, stands_for);
        job.input = (!fields.is_empty()).then(|| variables_with(fields));
        job.output = output_taking("result", name, "result.result");
        self.waiting_helper(owner, "call", Kind::Invoke(job))
    }
}
