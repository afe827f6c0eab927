//! Start, intermediate and end events.

use tabane_model::definition::{
    Activity, Break, Condition, Delivery, Escalate, EventHandler, Exit, Flow, Kind, Pick, Receive,
    SendMessage, Signal, Throw, Trigger, Wait, WaitFor,
};
use tabane_xml::Element;

use super::build::{sequence, shown, switch};
use super::data::object;
use super::loops::instances_scope;
use super::{Translator, element_id};
use crate::Bpmn;

/// The fault by which a transaction is canceled.
pub const CANCEL: &str = "bpmn:cancel";

fn wait(until: WaitFor) -> Kind {
    Kind::Wait(Wait {
        until,
        output: None,
    })
}

impl<'a> Translator<'a, '_> {
    pub(super) fn event(&mut self, event: Element<'a>) -> Activity {
        let activity = match event.kind() {
            "intermediateCatchEvent" => self.catch(event),
            "startEvent" => self.start(event),
            _ => self.throw(event),
        };
        self.with_data(event, activity)
    }

    /// An instance that no other event can start waits for the condition of its start event.
    fn start(&mut self, event: Element<'a>) -> Activity {
        match &self.file.event_definitions(event)[..] {
            [only]
                if only.kind() == "conditionalEventDefinition"
                    && event.parent() == Some(self.process) =>
            {
                let when =
                    self.without_prelude(event, |this| this.formula(only.child("condition")?));
                let when = when.unwrap_or_else(|| "true".to_owned());
                shown(
                    event,
                    wait(WaitFor::Condition(Condition {
                        when,
                        on_request: false,
                    })),
                )
            }
            _ => shown(event, Kind::Empty),
        }
    }

    /// An intermediate catch event, or a receive task.
    pub(super) fn catch(&mut self, node: Element<'a>) -> Activity {
        let mut triggers = self.triggers(node);
        let kind = match triggers.len() {
            0 => Kind::Empty,
            1 => return self.wait_for(node, triggers.remove(0), shown(node, Kind::Empty)),
            _ if node.flag("parallelMultiple") == Some(true) => {
                let branches = triggers
                    .into_iter()
                    .map(|it| self.wait_for_part(node, it))
                    .collect();
                Kind::Flow(Flow {
                    branches,
                    links: Vec::new(),
                })
            }
            _ => {
                let branches = triggers
                    .into_iter()
                    .map(|it| self.subscription(node, it))
                    .collect();
                Kind::Pick(Pick {
                    branches,
                    start: false,
                })
            }
        };
        shown(node, kind)
    }

    pub(super) fn subscription(&mut self, event: Element<'a>, trigger: Trigger) -> EventHandler {
        let brings_data = matches!(
            trigger,
            Trigger::Message(_) | Trigger::Signal(_) | Trigger::Escalation(_)
        );
        EventHandler {
            origin: Some("subscription".to_owned()),
            output: brings_data
                .then(|| self.received_data(event, "message"))
                .flatten(),
            ..EventHandler::new(self.id_for(event, "subscription"), trigger)
        }
    }

    /// Waits for one of an event's several triggers.
    pub(super) fn wait_for_part(&mut self, event: Element<'a>, trigger: Trigger) -> Activity {
        let blank = self.waiting_helper(event, "subscription", Kind::Empty);
        self.wait_for(event, trigger, blank)
    }

    fn wait_for(
        &mut self,
        event: Element<'a>,
        trigger: Trigger,
        mut activity: Activity,
    ) -> Activity {
        activity.kind = match trigger {
            Trigger::Message(message) => Kind::Receive(Receive {
                message,
                output: self.received_data(event, "message"),
                ..Receive::default()
            }),
            Trigger::Signal(name) => Kind::Wait(Wait {
                until: WaitFor::Signal(name),
                output: self.received_data(event, "message"),
            }),
            Trigger::Condition(condition) => wait(WaitFor::Condition(condition)),
            Trigger::Change(change) => wait(WaitFor::Change(change)),
            Trigger::Timer(timer) if timer.every.is_none() => wait(WaitFor::Timer(timer)),
            // Only a handler takes a cycle. Its first time ends a wait that would not end by itself.
            Trigger::Timer(_) | Trigger::Escalation(_) => {
                let handler = EventHandler {
                    interrupting: true,
                    ..self.subscription(event, trigger)
                };
                activity.handlers.on_event.push(handler);
                wait(WaitFor::Condition(Condition {
                    when: "false".to_owned(),
                    on_request: true,
                }))
            }
        };
        activity
    }

    fn throw(&mut self, event: Element<'a>) -> Activity {
        let mut definitions = self.file.event_definitions(event);
        // What does not come back goes last.
        definitions.sort_by_key(|it| {
            ["error", "cancel", "terminate"]
                .iter()
                .position(|kind| it.kind().starts_with(kind))
        });
        if let [only] = definitions[..] {
            return self.thrown(event, only, shown(event, Kind::Empty));
        }
        let steps: Vec<_> = definitions
            .into_iter()
            .map(|it| self.thrown_part(event, it))
            .collect();
        shown(
            event,
            if steps.is_empty() {
                Kind::Empty
            } else {
                sequence(steps)
            },
        )
    }

    /// Throws one of several things, or what a multi-instance activity throws along the way.
    pub(super) fn thrown_part(&mut self, node: Element<'a>, definition: Element<'a>) -> Activity {
        let blank = self.waiting_helper(node, "throw", Kind::Empty);
        self.thrown(node, definition, blank)
    }

    fn thrown(
        &mut self,
        event: Element<'a>,
        definition: Element<'a>,
        mut activity: Activity,
    ) -> Activity {
        activity.kind = match definition.kind() {
            "messageEventDefinition" => return self.send(event, definition, activity),
            "signalEventDefinition" => Kind::Signal(self.signal(event, definition)),
            "errorEventDefinition" => {
                let code = self
                    .code(definition, "errorRef", "errorCode")
                    .or(definition.value("errorRef"));
                let data = Some(self.sent_fields(event))
                    .filter(|it| !it.is_empty())
                    .map(|it| object(&it));
                Kind::Throw(Throw {
                    fault: code.unwrap_or("error").to_owned(),
                    message: None,
                    data,
                })
            }
            "cancelEventDefinition" => Kind::Throw(Throw {
                fault: CANCEL.to_owned(),
                ..Throw::default()
            }),
            "escalationEventDefinition" => {
                let code = self
                    .code(definition, "escalationRef", "escalationCode")
                    .or(definition.value("escalationRef"));
                Kind::Escalate(Escalate {
                    escalation: code.unwrap_or("escalation").to_owned(),
                    data: self.sent_data(event),
                })
            }
            "compensateEventDefinition" if self.waits_for_compensation(event, definition) => {
                self.compensate(event, definition, false)
            }
            "terminateEventDefinition" => self.terminate(event, definition),
            _ => Kind::Empty,
        };
        activity
    }

    fn signal(&mut self, event: Element<'a>, definition: Element<'a>) -> Signal {
        let declared = self.file.follow(definition, "signalRef");
        let delivery = match (self.is_set(definition, "async"), self.is_flowable()) {
            (true, _) => Delivery::Later,
            (_, true) => Delivery::Now,
            _ => Delivery::Settled,
        };
        Signal {
            signal: self.signal_name(definition),
            data: self.sent_data(definition).or_else(|| self.sent_data(event)),
            local: declared.and_then(|it| it.setting("scope")) == Some("processInstance"),
            delivery,
        }
    }

    /// A message goes straight to a process of the same file. Any other needs a worker to carry it.
    pub(super) fn send(
        &mut self,
        node: Element<'a>,
        carrier: Element<'a>,
        mut activity: Activity,
    ) -> Activity {
        if self.has_implementation(carrier) {
            return self.service(node, carrier, activity);
        }
        let message = self.message_name(node, carrier);
        if !self.messages.is_caught(&message) {
            activity.kind =
                Kind::Invoke(self.job(node, carrier, &message, "a message to the outside"));
            return activity;
        }
        let send = SendMessage {
            message,
            data: self.sent_data(node),
            ..SendMessage::default()
        };
        let keyed = SendMessage {
            business_key: Some("${execution.businessKey}".to_owned()),
            ..send.clone()
        };
        let [plain, keyed] = [send, keyed].map(|it| self.helper(node, "send", Kind::Send(it)));
        activity.kind = switch("empty execution.businessKey".to_owned(), plain, Some(keyed));
        activity
    }

    /// The id of the scope that has a container's handlers.
    pub(super) fn scope_id(&self, container: Element<'a>) -> String {
        match container == self.process && self.survey.has_end_listeners {
            true => format!("{}/work", container.id()),
            false => element_id(container),
        }
    }

    fn terminate(&mut self, event: Element<'a>, definition: Element<'a>) -> Kind {
        let ends_instances = self.is_set(definition, "terminateMultiInstance");
        if self.is_set(definition, "terminateAll") {
            let reason = Some(format!("terminate end event ({})", event.id()));
            return Kind::Exit(Exit {
                reason,
                callers: true,
            });
        }
        let repeated = event
            .ancestors()
            .filter(|_| ends_instances)
            .find(|it| it.child("multiInstanceLoopCharacteristics").is_some());
        if ends_instances && repeated.is_none() {
            let advice = "It ends only its own scope, even if a multi-instance activity has called the process.";
            self.disregard(
                definition,
                "`terminateMultiInstance` outside a multi-instance activity",
                advice,
            );
        }
        let scope = match repeated {
            Some(activity) => instances_scope(activity),
            None => self.scope_id(event.parent().unwrap_or(self.process)),
        };
        Kind::Break(Break { scope: Some(scope) })
    }
}
