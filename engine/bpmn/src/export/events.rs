//! What waits for an event, and what throws one.

use tabane_expr::quote;
use tabane_model::Quoted;
use tabane_model::definition::{
    Activity, Assignment, Compensate, Correlation, Delivery, EventHandler, FaultHandler, Kind,
    Receive, Signal, Task, Timer, Trigger, Wait, WaitFor, WriteKind,
};

use super::Exporter;
use super::canvas::Piece;
use super::expressions::identifier;
use super::tag::Tag;
use crate::Dialect;
use crate::search::contains;
use crate::translate::as_template;

impl<'d> Exporter<'d> {
    /// The element beside the process that declares a message, a signal, an error or an escalation.
    fn declaration(&mut self, kind: &'static str, name: &str) -> &mut Tag {
        let key = (kind, name.to_owned());
        if !self.declared.contains_key(&key) {
            let code = match kind {
                "error" => "errorCode",
                "escalation" => "escalationCode",
                _ => "name",
            };
            let tag = self
                .helper(kind, kind, name)
                .with("name", name)
                .with(code, name);
            self.declared.insert(key.clone(), tag);
        }
        &mut self.declared[&key]
    }

    fn reference(&mut self, kind: &'static str, name: &str) -> String {
        self.declaration(kind, name).get("id").to_owned()
    }

    pub(super) fn error(&mut self, fault: Option<&str>) -> Tag {
        Tag::new("errorEventDefinition")
            .maybe("errorRef", fault.map(|it| self.reference("error", it)))
    }

    fn escalation(&mut self, name: &str) -> Tag {
        let reference = (name != "*").then(|| self.reference("escalation", name));
        Tag::new("escalationEventDefinition").maybe("escalationRef", reference)
    }

    fn timer(&mut self, id: &str, timer: &Timer) -> Tag {
        if timer.zone.is_some() {
            self.omit(id, "timer.zone", "the cycle is in UTC");
        }
        let time = match (&timer.every, timer.after.as_ref().or(timer.at.as_ref())) {
            (Some(every), first) => {
                if first.is_some() {
                    self.omit(id, "timer", "a cycle has no first time of its own");
                }
                Tag::formula(
                    "timeCycle",
                    [if every.starts_with('P') { "R/" } else { "" }, every].concat(),
                )
            }
            (None, time) => {
                let kind = if timer.after.is_some() {
                    "timeDuration"
                } else {
                    "timeDate"
                };
                Tag::formula(kind, time.cloned().unwrap_or_default())
            }
        };
        Tag::new("timerEventDefinition").containing(time)
    }

    pub(super) fn triggered(&mut self, mut event: Tag, id: &str, trigger: &Trigger) -> Tag {
        let definition = match trigger {
            Trigger::Message(name) => Tag::new("messageEventDefinition")
                .with("messageRef", self.reference("message", name)),
            Trigger::Signal(name) => {
                Tag::new("signalEventDefinition").with("signalRef", self.reference("signal", name))
            }
            Trigger::Timer(timer) => self.timer(id, timer),
            Trigger::Escalation(name) => {
                if name == Task::ASSIGNED {
                    self.omit(id, "escalation", "a change of assignee is no event in BPMN");
                }
                self.escalation(name)
            }
            Trigger::Condition(condition) => {
                let dialect = if condition.on_request {
                    Dialect::Flowable
                } else {
                    Dialect::Standard
                };
                self.want(
                    dialect,
                    id,
                    "condition.onRequest",
                    "whether it is tested unasked is the other way round",
                );
                Tag::new("conditionalEventDefinition")
                    .containing(Tag::formula("condition", as_template(&condition.when)))
            }
            Trigger::Change(change) => {
                let only = change.only.map(|it| {
                    if it == WriteKind::Created {
                        "create"
                    } else {
                        "update"
                    }
                });
                let listener = Tag::new("flowable:variableListenerEventDefinition")
                    .with("variableName", &change.variable);
                event
                    .extensions
                    .push(listener.maybe("variableChangeType", only));
                return event;
            }
        };
        event.containing(definition)
    }

    pub(super) fn omit_correlation(&mut self, id: &str, correlate: &[Correlation]) {
        if !correlate.is_empty() {
            self.omit(id, "correlate", "no key is taken from the data, or checked");
        }
    }

    pub(super) fn omit_late_start(&mut self, activity: &Activity, starts: bool) {
        if starts {
            self.omit(
                &activity.id,
                "start",
                "the message creates no instance, since this is not the first step",
            );
        }
    }

    /// The event for a handler or a pick's branch, and the writes that have to follow it.
    pub(super) fn listener(
        &mut self,
        kind: &'static str,
        handler: &EventHandler,
    ) -> (Tag, Vec<Assignment>) {
        let id = &handler.id;
        let event = self.named(kind, id, &handler.name, handler.origin.is_none());
        let mut event = self.triggered(event, id, &handler.trigger);
        self.omit_correlation(id, &handler.correlate);
        if let Some(name) = &handler.variable {
            self.omit(
                id,
                "variable",
                &format!(
                    "{} stays null, and each field goes to the variable of its name",
                    Quoted(name)
                ),
            );
        }
        let writes = self.map_output(&mut event, "flowable:in", id, "message", &handler.output);
        (event, writes)
    }

    pub(super) fn catcher(
        &mut self,
        kind: &'static str,
        handler: &FaultHandler,
    ) -> (Tag, Vec<Assignment>) {
        let (id, mut writes) = (&handler.id, Vec::new());
        let mut definition = self.error(handler.fault.as_deref());
        if let Some(variable) = &handler.variable {
            let [name, message] = ["name", "message"].map(|part| identifier(&[id, part]));
            [&name, &message]
                .into_iter()
                .for_each(|it| self.declare_helper(id, it));
            let value = format!("{{name: {name}, message: {message}, data: null}}");
            writes.push(Assignment {
                to: quote(variable),
                value,
            });
            definition = definition
                .with("flowable:errorVariableName", name)
                .with("flowable:errorMessageVariable", message);
            self.omit(
                id,
                "variable",
                "it gets the fault's name and message, but not its data",
            );
        }
        let waits = |it: &Activity| {
            !matches!(
                it.kind,
                Kind::Sequence(_) | Kind::Assign(_) | Kind::Empty | Kind::Throw(_) | Kind::Rethrow
            )
        };
        if !handler.cancelable
            && self.context.can_be_canceled
            && handler.body.as_ref().is_some_and(|it| contains(it, &waits))
        {
            self.omit(
                id,
                "cancelable",
                "it does not get to finish if the work around it is canceled",
            );
        }
        let event = self.named(kind, id, &handler.name, handler.origin.is_none());
        (event.containing(definition), writes)
    }

    pub(super) fn receive(&mut self, activity: &Activity, receive: &Receive) -> Piece {
        let is_task = activity.origin.as_deref() == Some("receiveTask");
        self.receive_as(
            if is_task {
                "receiveTask"
            } else {
                "intermediateCatchEvent"
            },
            activity,
            receive,
        )
    }

    pub(super) fn receive_as(
        &mut self,
        kind: &'static str,
        activity: &Activity,
        receive: &Receive,
    ) -> Piece {
        self.omit_late_start(activity, receive.start);
        self.omit_correlation(&activity.id, &receive.correlate);
        let tag = self.element(kind, activity);
        let tag = match kind {
            "receiveTask" => tag.with("messageRef", self.reference("message", &receive.message)),
            _ => self.triggered(
                tag,
                &activity.id,
                &Trigger::Message(receive.message.clone()),
            ),
        };
        self.with_output(tag, activity, "flowable:in", "message", &receive.output)
    }

    pub(super) fn wait(&mut self, activity: &Activity, wait: &Wait) -> Piece {
        let trigger = match wait.until.clone() {
            WaitFor::Timer(timer) => Trigger::Timer(timer),
            WaitFor::Signal(name) => Trigger::Signal(name),
            WaitFor::Condition(condition) => Trigger::Condition(condition),
            WaitFor::Change(change) => Trigger::Change(change),
        };
        let event = self.element("intermediateCatchEvent", activity);
        let event = self.triggered(event, &activity.id, &trigger);
        self.with_output(event, activity, "flowable:in", "message", &wait.output)
    }

    /// The element for a step that has no result, and does not wait.
    pub(super) fn throwing(&mut self, activity: &'d Activity) -> Tag {
        let id = &activity.id;
        let (kind, definition) = match &activity.kind {
            Kind::Signal(signal) => ("intermediateThrowEvent", self.signal(id, signal)),
            Kind::Compensate(compensate) => {
                ("intermediateThrowEvent", self.compensate(id, compensate))
            }
            Kind::Escalate(escalate) => {
                let mut event = self.element("intermediateThrowEvent", activity);
                event.extensions = self.inputs("flowable:in", id, "data", escalate.data.as_ref());
                return event.containing(self.escalation(&escalate.escalation));
            }
            Kind::Send(send) => {
                self.omit(
                    id,
                    "kind",
                    &format!(
                        "a worker has to carry the message, on the topic {}",
                        Quoted(&send.message)
                    ),
                );
                self.omit_if(
                    send.business_key.is_some(),
                    id,
                    "businessKey",
                    "the worker is not told it",
                );
                self.omit_if(
                    send.data.is_some(),
                    id,
                    "data",
                    "the worker gets all variables instead",
                );
                self.omit_correlation(id, &send.correlate);
                return self
                    .element("sendTask", activity)
                    .with("messageRef", self.reference("message", &send.message));
            }
            Kind::Throw(throw) => {
                self.omit_if(
                    throw.message.is_some(),
                    id,
                    "message",
                    "an error end event has only a code",
                );
                self.omit_if(
                    throw.data.is_some(),
                    id,
                    "data",
                    "an error end event has only a code",
                );
                ("endEvent", self.error(Some(&throw.fault)))
            }
            Kind::Rethrow => {
                let caught = self.context.caught;
                let loss = match caught {
                    Some(_) => "the fault is thrown anew, without its message and data",
                    None => "it throws the fault `error`, whatever was taken",
                };
                self.omit(id, "kind", loss);
                ("endEvent", self.error(caught.or(Some("error"))))
            }
            Kind::Break(leave) => {
                let scope = leave.scope.as_ref().unwrap_or(&self.definition.id);
                let ends_all = self.context.around_each == (&**scope, self.context.each);
                self.omit_if(
                    self.canvas.scopes[0] != Some(scope) && !ends_all,
                    id,
                    "scope",
                    "it ends only the sub-process that it is in",
                );
                (
                    "endEvent",
                    Tag::new("terminateEventDefinition")
                        .flagged("flowable:terminateMultiInstance", ends_all),
                )
            }
            Kind::Exit(exit) => {
                let is_own_reason = exit.reason.is_some() && activity.origin.is_none();
                self.omit_if(
                    is_own_reason,
                    id,
                    "reason",
                    "the reason names the end event instead",
                );
                self.omit_if(
                    !exit.callers,
                    id,
                    "callers",
                    "it also ends any instance that called this one",
                );
                (
                    "endEvent",
                    Tag::new("terminateEventDefinition").with("flowable:terminateAll", "true"),
                )
            }
            other => {
                self.omit_if(
                    matches!(other, Kind::Reply(_)),
                    id,
                    "kind",
                    "a message has no answer, so this task does nothing",
                );
                return self.element("task", activity);
            }
        };
        self.element(kind, activity).containing(definition)
    }

    fn signal(&mut self, id: &str, signal: &Signal) -> Tag {
        let loss = "the instance hears it at a slightly different moment";
        match signal.delivery {
            Delivery::Later => {}
            Delivery::Settled => self.want(Dialect::Standard, id, "delivery", loss),
            Delivery::Now => self.want(Dialect::Flowable, id, "delivery", loss),
        }
        let reach = if signal.local {
            "processInstance"
        } else {
            "global"
        };
        let declared = self.declaration("signal", &signal.signal);
        match declared.get("flowable:scope") {
            "" => declared.set("flowable:scope", reach),
            other if other == reach => {}
            _ => self.omit(
                id,
                "local",
                "a signal has one reach, which is that of its first sender",
            ),
        }
        let mut definition = Tag::new("signalEventDefinition")
            .with("signalRef", self.reference("signal", &signal.signal));
        definition.extensions = self.inputs("flowable:in", id, "data", signal.data.as_ref());
        definition.flagged("flowable:async", signal.delivery == Delivery::Later)
    }

    /// The target is named by its id in the definition until all elements have theirs.
    fn compensate(&mut self, id: &str, compensate: &'d Compensate) -> Tag {
        let scope = compensate
            .scope
            .as_deref()
            .or(self.context.handled)
            .unwrap_or(self.context.scope);
        let reaches = compensate.target.is_some() || self.canvas.scopes.contains(&Some(scope));
        self.omit_if(
            !reaches,
            id,
            "scope",
            "it undoes only the work of the sub-process that it is in",
        );
        // Flowable undoes all at once exactly where people have a part in it.
        let loss = "whether work is undone one after another is the other way round";
        match (self.people_undo, compensate.parallel) {
            (true, true) => self.want(Dialect::Flowable, id, "parallel", loss),
            (true, false) => self.want(Dialect::Standard, id, "parallel", loss),
            (false, parallel) => self.omit_if(parallel, id, "parallel", loss),
        }
        Tag::new("compensateEventDefinition").maybe("activityRef", compensate.target.as_deref())
    }
}
