//! Execution and task listeners, which become steps before and after what they listen to.

use tabane_expr::quote;
use tabane_model::Definition;
use tabane_model::definition::{Activity, Assign, Delivery, Kind, SendMessage, Signal, Throw};
use tabane_xml::Element;

use super::Translator;
use super::beans::BEAN;
use super::build::{hidden, scope};
use super::expressions::{Source, split_at_commas};
use super::listened_task::{listener_text, reads_task, replace_property, shapes_task, takes_task};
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
        self.listeners(element, "executionListener", events, |_| true)
    }

    /// A task's own listeners, and those of its process's listeners that concern every task.
    pub(super) fn task_listeners(&mut self, task: Element<'a>, events: &[&str]) -> Vec<Activity> {
        let is_in_line = |it| events != ["create"] || !reads_task(it);
        let mut steps = self.listeners(task, "taskListener", events, is_in_line);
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
                let (prelude, step) =
                    self.with_prelude(|this| match listener.value("throwEvent") {
                        Some(thrown) => this.throwing_listener(task, listener, thrown),
                        None => this.listener(task, listener, "eventListener", event),
                    });
                steps.extend(prelude.into_iter().chain(step));
            }
        }
        steps
    }

    /// The `create` listeners that have to wait until their task exists.
    pub(super) fn listeners_of_new_task(&mut self, task: Element<'a>) -> Vec<Activity> {
        self.listeners(task, "taskListener", &["create"], reads_task)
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
        is_wanted: impl Fn(Element<'a>) -> bool,
    ) -> Vec<Activity> {
        let mut steps = Vec::new();
        for &event in events {
            for listener in element.extensions(kind).filter(|&it| is_wanted(it)) {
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
        let (is_of_task, mut call) = (role == "taskListener", None);
        let (topic, stands_for) = if let Some(text) = listener_text(listener) {
            let mut text = replace_property(text, "execution", "eventName", &quote(event));
            if is_of_task {
                text = replace_property(&text, "task", "eventName", &quote(event));
                text = self.with_task_read(listener, &text, event);
            }
            match self.classify(listener, &text) {
                Source::Evaluable(expression) => {
                    let run = Assign {
                        set: Vec::new(),
                        run: vec![expression],
                    };
                    return Some(self.helper(owner, role, Kind::Assign(run)));
                }
                Source::Bean(bean) => (call.insert(bean).topic.clone(), BEAN),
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
        fields.extend(call.map(|call| self.arguments(listener, &call)));
        fields.push(("eventName", quote(event)));
        if is_of_task && takes_task(listener) {
            if shapes_task(listener, event) {
                job.output = self.changing_output();
            } else if let Some(id) = self.task_id_variable(owner) {
                fields.push(("task", self.fetched_task(listener, "task:find", &id)));
            }
        }
        job.input = Some(super::services::variables_with(&fields));
        Some(self.waiting_helper(owner, role, Kind::Invoke(job)))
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
