//! Boundary events and event sub-processes, which become handlers.

use tabane_expr::quote;
use tabane_model::definition::{
    Activity, Escalate, EventHandler, FaultHandler, Handlers, Kind, Payload, Trigger, Variable,
};
use tabane_xml::Element;

use super::build::{assign, bookkeeping, scope, sequence, shown, switch, write};
use super::containers::{Draft, Layout};
use super::events::CANCEL;
use super::{Translator, element_id};
use crate::Bpmn;

/// In an event sub-process with several start events: the id of the one that occurred.
pub const STARTED_BY: &str = "startedByEvent";
const CAUGHT: &str = "caughtError";
/// The variables through which the translation's handlers get their events. They are not the model's own.
pub const HANDLER_VARIABLES: [&str; 2] = [STARTED_BY, CAUGHT];

/// A boundary event, with the ids of the handlers from which its tokens leave.
pub type Boundary<'a> = (Element<'a>, Vec<String>);

impl<'a> Translator<'a, '_> {
    /// An activity with its boundary events.
    pub(super) fn guarded_activity(
        &mut self,
        element: Element<'a>,
        layout: &Layout<'a>,
    ) -> (Activity, Vec<Boundary<'a>>) {
        let events = &layout.at(element).boundaries;
        let undo = events.iter().find_map(|&event| layout.at(event).undo);
        if let Some(undo) = undo.filter(|&it| !layout.at(it).boundaries.is_empty()) {
            self.refuse(
                undo,
                "a boundary event on an activity that compensates",
                "Put the activity in a sub-process, and let that compensate.",
            );
        }
        let mut activity = self.activity(element, undo);
        let (mut handlers, mut flags, mut boundaries) =
            (Handlers::default(), Vec::new(), Vec::new());
        for &event in events {
            if self
                .file
                .event_definitions(event)
                .iter()
                .any(|it| it.kind() == "compensateEventDefinition")
            {
                if !layout.at(event).outgoing.is_empty() {
                    self.refuse(
                        event,
                        "a flow from a compensation boundary event",
                        "Use an association.",
                    );
                }
                continue;
            }
            boundaries.push((
                event,
                self.boundary_handlers(event, &mut handlers, &mut flags),
            ));
        }
        // Handlers of the activity's own scope could not interrupt its other handlers, or have it terminated.
        let has_own =
            matches!(activity.kind, Kind::Scope(_)) || activity.handlers.on_terminate.is_some();
        if !handlers.is_empty()
            && (has_own || !flags.is_empty() || !activity.handlers.on_event.is_empty())
        {
            activity = self.helper(element, "boundary", Kind::Scope(scope(flags, activity)));
        }
        activity.handlers.on_fault.append(&mut handlers.on_fault);
        activity.handlers.on_event.append(&mut handlers.on_event);
        (activity, boundaries)
    }

    fn boundary_handlers(
        &mut self,
        event: Element<'a>,
        handlers: &mut Handlers,
        flags: &mut Vec<Variable>,
    ) -> Vec<String> {
        let (first_fault, is_alone) = (
            handlers.on_fault.len(),
            self.file.event_definitions(event).len() == 1,
        );
        let faults = self.fault_handlers(event, None);
        handlers.on_fault.extend(faults);
        let interrupting = event.flag("cancelActivity") != Some(false);
        let mut listening = self.event_handlers(event, interrupting, flags);
        let faults = handlers.on_fault[first_fault..]
            .iter_mut()
            .map(|it| (&mut it.id, &mut it.name, &mut it.origin));
        let main = listening
            .last_mut()
            .map(|it| (&mut it.id, &mut it.name, &mut it.origin));
        let mut sources = Vec::new();
        for (id, name, origin) in faults.chain(main) {
            if is_alone {
                let shown = shown(event, Kind::Empty);
                (*id, *name, *origin) = (shown.id, shown.name, shown.origin);
            }
            sources.push(id.clone());
        }
        handlers.on_event.append(&mut listening);
        sources
    }

    /// The one place from which a boundary event's flows leave.
    pub(super) fn boundary_source(
        &mut self,
        event: Element<'a>,
        handlers: Vec<String>,
        layout: &Layout<'a>,
        draft: &mut Draft,
    ) -> String {
        let id = element_id(event);
        if !handlers.contains(&id) {
            for handler in &handlers {
                draft.graph.edges.push(self.hidden_edge(handler, &id));
            }
            draft.graph.nodes.push(shown(event, Kind::Empty));
        }
        let mut steps = self.execution_listeners(event, &["start"]);
        steps.extend(self.data_outputs(event));
        // A handler that has no edges would let the activity's own be taken.
        if layout.at(event).outgoing.is_empty() {
            steps.push(self.helper(event, "end", Kind::Empty));
        }
        self.append(id, steps, draft)
    }

    /// One handler for each error or cancellation that an event catches. The first gets the body.
    fn fault_handlers(
        &mut self,
        event: Element<'a>,
        mut body: Option<Activity>,
    ) -> Vec<FaultHandler> {
        let mut handlers = Vec::new();
        for definition in self.file.event_definitions(event) {
            let fault = match definition.kind() {
                "errorEventDefinition" => self.code(definition, "errorRef", "errorCode"),
                "cancelEventDefinition" => Some(CANCEL),
                _ => continue,
            };
            let code = self.any_setting(definition, &["errorVariableName", "errorCodeVariable"]);
            let message = self.setting(definition, "errorMessageVariable");
            let parts = [(code, "caughtError.name"), (message, "caughtError.message")];
            let mut writes: Vec<_> = parts
                .into_iter()
                .filter_map(|(name, part)| Some(write(name?, part)))
                .collect();
            let payload = "merge({errorCode: caughtError.name, errorMessage: caughtError.message}, caughtError.data)";
            writes.extend(self.received_data(event, payload).unwrap_or_default());
            let variable = (!writes.is_empty()).then(|| CAUGHT.to_owned());
            let mut steps = Vec::from_iter(
                variable
                    .as_ref()
                    .map(|_| self.helper(event, "keepError", assign(writes))),
            );
            steps.extend(body.take());
            handlers.push(FaultHandler {
                id: self.id_for(event, "subscription"),
                name: None,
                origin: Some("subscription".to_owned()),
                fault: fault.map(str::to_owned),
                cancelable: true,
                variable,
                xml: None,
                body: (!steps.is_empty()).then(|| self.in_order(event, steps)),
            });
        }
        handlers
    }

    /// The handlers for an event's triggers. The last stands for the event, and any others tell it.
    fn event_handlers(
        &mut self,
        event: Element<'a>,
        interrupting: bool,
        flags: &mut Vec<Variable>,
    ) -> Vec<EventHandler> {
        let mut triggers = self.triggers(event);
        let mut handlers = Vec::new();
        if triggers.len() > 1 {
            let occurred = self.id_for(event, "occurred");
            let names: Vec<_> = (0..triggers.len())
                .map(|it| format!("$event{}Part{it}", event.index()))
                .collect();
            for (trigger, name) in triggers.drain(..).zip(&names) {
                let escalate = Escalate {
                    escalation: occurred.clone(),
                    data: None,
                };
                let mut body = self.helper(event, "tell", Kind::Escalate(escalate));
                if event.flag("parallelMultiple") == Some(true) {
                    flags.push(bookkeeping(name, "false"));
                    body = self.once_all_have_come(event, name, &names, body);
                }
                handlers.push(EventHandler {
                    body: Some(body),
                    ..self.subscription(event, trigger)
                });
            }
            triggers.push(Trigger::Escalation(occurred));
        }
        handlers.extend(triggers.pop().map(|it| EventHandler {
            interrupting,
            ..self.subscription(event, it)
        }));
        handlers
    }

    fn once_all_have_come(
        &mut self,
        event: Element<'a>,
        own: &str,
        flags: &[String],
        then: Activity,
    ) -> Activity {
        let note = self.helper(event, "note", assign(vec![write(own, "true")]));
        let reset = self.helper(
            event,
            "reset",
            assign(flags.iter().map(|flag| write(flag, "false")).collect()),
        );
        let complete = self.helper(event, "complete", sequence(vec![reset, then]));
        let test = self.helper(event, "test", switch(flags.join(" && "), complete, None));
        self.in_order(event, vec![note, test])
    }

    pub(super) fn event_sub_processes(
        &mut self,
        layout: &Layout<'a>,
        flags: &mut Vec<Variable>,
    ) -> Handlers {
        let (container, mut handlers) = (layout.container, Handlers::default());
        for element in container.children().filter(|it| it.is_event_sub_process()) {
            let attached = layout.at(element);
            for &stray in attached.outgoing.iter().chain(&attached.boundaries) {
                self.disregard(
                    stray,
                    "a flow or a boundary event on an event sub-process",
                    "Move it inside.",
                );
            }
            let mut steps = self.arrival(element);
            steps.push(self.activity(element, None));
            let body = self.in_order(element, steps);
            self.event_sub_process(element, body, &mut handlers, flags);
        }
        handlers
    }

    fn event_sub_process(
        &mut self,
        element: Element<'a>,
        body: Activity,
        handlers: &mut Handlers,
        flags: &mut Vec<Variable>,
    ) {
        let starts: Vec<_> = element.all("startEvent").collect();
        let definitions: Vec<_> = starts
            .iter()
            .flat_map(|&it| self.file.event_definitions(it))
            .collect();
        let has = |kind: &str| definitions.iter().any(|it| it.kind() == kind);
        let is_special = has("errorEventDefinition") || has("compensateEventDefinition");
        let interrupts = |start: &Element| start.flag("isInterrupting") != Some(false);
        let Some(&start) = starts.first() else {
            return self.lacks(element, "start event");
        };
        if (is_special && definitions.len() > 1)
            || starts.iter().any(|it| interrupts(it) != interrupts(&start))
        {
            let what = "an event sub-process whose triggers differ in whether they interrupt, or include an error or a compensation,";
            self.refuse(element, what, "Give each an event sub-process of its own.");
        } else if has("errorEventDefinition") {
            handlers
                .on_fault
                .extend(self.fault_handlers(start, Some(body)));
        } else if is_special && element.parent() == Some(self.process) {
            let advice = "Put a compensation boundary event on the activity that calls it.";
            self.disregard(element, "the compensation of a whole process", advice);
        } else if is_special {
            handlers.on_compensate = Some(body.into());
        } else {
            let mut listening = self.without_prelude(element, |this| match starts.len() {
                1 => this.event_handlers(start, interrupts(&start), flags),
                _ => this.relays(element, interrupts(&start), flags),
            });
            match listening.last_mut() {
                Some(main) => {
                    // In Flowable a cycle goes on, and so interrupts what it has started.
                    let is_cycle =
                        matches!(&main.trigger, Trigger::Timer(it) if it.every.is_some());
                    main.lasting = is_cycle && main.interrupting && self.is_flowable();
                    main.body = Some(body);
                }
                None => self.lacks(start, "event definition"),
            }
            handlers.on_event.append(&mut listening);
        }
    }

    /// Handlers for each of several start events, which tell a last one who they are.
    fn relays(
        &mut self,
        element: Element<'a>,
        interrupting: bool,
        flags: &mut Vec<Variable>,
    ) -> Vec<EventHandler> {
        let (occurred, mut handlers) = (self.id_for(element, "occurred"), Vec::new());
        for start in element.all("startEvent") {
            handlers.extend(self.event_handlers(start, false, flags));
            let tell = Escalate {
                escalation: occurred.clone(),
                data: Some(Payload::Value(quote(start.id()))),
            };
            let tell = self.helper(start, "tell", Kind::Escalate(tell));
            handlers
                .last_mut()
                .into_iter()
                .for_each(|handler| handler.body = Some(tell.clone()));
        }
        let main = self.subscription(element, Trigger::Escalation(occurred));
        handlers.push(EventHandler {
            interrupting,
            variable: Some(STARTED_BY.to_owned()),
            ..main
        });
        handlers
    }
}
