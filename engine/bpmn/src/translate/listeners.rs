//! Execution and task listeners, which become steps before and after what they listen to.

use tabane_expr::{Expression, quote};
use tabane_model::Definition;
use tabane_model::definition::{Activity, Assign, Delivery, Kind, SendMessage, Signal, Throw};
use tabane_xml::Element;

use super::Translator;
use super::build::{hidden, scope};
use super::expressions::{Source, is_expression_language, split_at_commas};
use crate::Bpmn;

/// Flowable's events about tasks, each with the task listener's event that it goes with.
const TASK_EVENTS: [(&str, &str); 3] = [
    ("TASK_CREATED", "create"),
    ("TASK_ASSIGNED", "assignment"),
    ("TASK_COMPLETED", "complete"),
];

impl<'a> Translator<'a, '_> {
    pub(super) fn execution_listeners(
        &mut self,
        element: Element<'a>,
        events: &[&str],
    ) -> Vec<Activity> {
        self.listeners(element, "executionListener", events)
    }

    /// A task's own listeners, and those of its process's listeners that concern every task.
    pub(super) fn task_listeners(&mut self, task: Element<'a>, events: &[&str]) -> Vec<Activity> {
        let mut steps = self.listeners(task, "taskListener", events);
        for listener in self.survey.event_listeners.clone() {
            let names = split_at_commas(listener.value("events").unwrap_or("all"));
            let known = names
                .iter()
                .map(|name| TASK_EVENTS.iter().find(|(known, _)| known == name));
            let Some(known) = known.collect::<Option<Vec<_>>>() else {
                continue;
            };
            self.used.insert((listener.index(), ""));
            for (_, event) in known
                .into_iter()
                .filter(|(_, event)| events.contains(event))
            {
                steps.extend(match listener.value("throwEvent") {
                    Some(thrown) => self.throwing_listener(task, listener, thrown),
                    None => self.listener(task, listener, "eventListener", event),
                });
            }
        }
        steps
    }

    fn throwing_listener(
        &mut self,
        task: Element<'a>,
        listener: Element<'a>,
        thrown: &str,
    ) -> Option<Activity> {
        let name = ["signalName", "messageName", "errorCode"]
            .iter()
            .find_map(|it| listener.value(it));
        let kind = match (thrown, name.map(str::to_owned)) {
            ("signal" | "globalSignal", Some(signal)) => Kind::Signal(Signal {
                signal,
                data: None,
                local: thrown == "signal",
                delivery: Delivery::Now,
            }),
            ("message", Some(message)) => Kind::Send(SendMessage {
                message,
                local: true,
                ..SendMessage::default()
            }),
            ("error", Some(fault)) => Kind::Throw(Throw {
                fault,
                ..Throw::default()
            }),
            _ => {
                self.lacks(listener, "signal, message or error to throw");
                return None;
            }
        };
        Some(self.helper(task, "eventListener", kind))
    }

    fn listeners(
        &mut self,
        element: Element<'a>,
        kind: &'static str,
        events: &[&str],
    ) -> Vec<Activity> {
        let mut steps = Vec::new();
        for &event in events {
            for listener in element.extensions(kind) {
                let listens_to = listener.value("event").unwrap_or("take");
                if listens_to == event || listens_to == "all" {
                    self.used.insert((listener.index(), ""));
                    let (prelude, step) =
                        self.with_prelude(|this| this.listener(element, listener, kind, event));
                    steps.extend(prelude.into_iter().chain(step));
                }
            }
        }
        steps
    }

    fn listener(
        &mut self,
        owner: Element<'a>,
        listener: Element<'a>,
        role: &str,
        event: &str,
    ) -> Option<Activity> {
        let script = listener.children().find(|it| it.name() == "script");
        let language = script.and_then(|it| it.value("language").or(it.value("scriptFormat")));
        let in_script = script
            .filter(|_| language.is_some_and(is_expression_language))
            .map(|it| it.text().trim());
        let (topic, stands_for) = if let Some(text) = listener.value("expression").or(in_script) {
            let text = self.with_task_read(owner, listener, with_event_name(text, event), event);
            match self.classify(listener, &text) {
                Source::Evaluable(expression) => {
                    let run = Assign {
                        set: Vec::new(),
                        run: vec![expression],
                    };
                    return Some(self.helper(owner, role, Kind::Assign(run)));
                }
                Source::Bean(method) => (method, "a bean's method"),
                Source::Refused => return None,
            }
        } else if let Some(delegate) = self.delegate(
            listener.value("class"),
            listener.value("delegateExpression"),
        ) {
            delegate
        } else if let Some(language) = language {
            (self.script_topic(listener, language), "a script")
        } else {
            self.lacks(listener, "class, expression, delegateExpression or script");
            return None;
        };
        let mut job = self.job(owner, listener, &topic, stands_for);
        let fields = listener
            .children()
            .filter(|it| it.name() == "field")
            .collect();
        let mut fields = self.fields(fields);
        fields.push(("eventName", quote(event)));
        job.input = Some(super::services::variables_with(&fields));
        Some(self.waiting_helper(owner, role, Kind::Invoke(job)))
    }

    /// Has an expression such as `task.assignee` read the task as it is stored.
    fn with_task_read(
        &mut self,
        task: Element<'a>,
        listener: Element<'a>,
        text: String,
        event: &str,
    ) -> String {
        if task.kind() != "userTask" || !reads_task(&text) {
            return text;
        }
        let Some(id) = self.task_id_variable(task).filter(|_| event != "create") else {
            let advice = "Use the variables that the task is made from.";
            self.refuse(listener, "reading the task in this listener", advice);
            return "${null}".to_owned();
        };
        TASK_FIELDS.iter().fold(text, |text, field| {
            let fetched = format!("task:get({id}).{field}");
            spellings(field)
                .iter()
                .fold(text, |text, it| text.replace(it, &fetched))
        })
    }

    /// Moves the process's work and handlers into a scope, so that its listeners run whichever of them ends it.
    pub(super) fn add_end_listeners(&mut self, definition: &mut Definition) {
        let process = self.process;
        if !self.survey.has_end_listeners {
            return;
        }
        let body = std::mem::take(&mut *definition.scope.body);
        let mut work = hidden(self.scope_id(process), Kind::Scope(scope(Vec::new(), body)));
        work.handlers = std::mem::take(&mut definition.handlers);
        let mut steps = vec![work];
        steps.extend(self.execution_listeners(process, &["end"]));
        let (body, temporaries) = (
            self.in_order(process, steps),
            std::mem::take(&mut self.temporaries),
        );
        *definition.scope.body = self.with_variables(process, temporaries, body);
    }
}

/// What `task:get` gives.
const TASK_FIELDS: [&str; 9] = [
    "id",
    "name",
    "description",
    "category",
    "assignee",
    "owner",
    "priority",
    "createTime",
    "dueDate",
];

fn spellings(field: &str) -> [String; 2] {
    let (first, rest) = field.split_at(1);
    [
        format!("task.{field}"),
        format!("task.get{}{rest}()", first.to_uppercase()),
    ]
}

/// Whether an expression that the engine can evaluate reads a field of `task`. A bean's call is a job.
pub fn reads_task(text: &str) -> bool {
    let mut fields = TASK_FIELDS.into_iter().flat_map(spellings);
    let plain = fields.clone().fold(
        with_event_name(text, "").replace("TransientVariable(", "Variable("),
        |text, it| text.replace(&it, "field"),
    );
    fields.any(|it| text.contains(&it)) && Expression::parse_template(&plain).is_ok()
}

fn with_event_name(expression: &str, event: &str) -> String {
    let spellings = [
        "execution.eventName",
        "execution.getEventName()",
        "task.eventName",
        "task.getEventName()",
    ];
    let expression = spellings.iter().fold(expression.to_owned(), |text, it| {
        text.replace(it, &quote(event))
    });
    expression
        .replace("task.execution.", "execution.")
        .replace("task.getExecution().", "execution.")
}
