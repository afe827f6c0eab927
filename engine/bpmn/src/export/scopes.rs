//! Scopes and handlers.
//!
//! A handler is a boundary event where that means the same. It is an event sub-process if it needs its scope:
//! to see its variables, to undo its work, to keep it from completing, or to have its faults taken.

use tabane_model::definition::{
    Activity, EventHandler, FaultHandler, Handlers, Kind, Scope, Trigger, Variable,
};

use super::Exporter;
use super::canvas::{Lead, Piece};
use super::graphs::own_start;
use super::instances::has_usual_counters;
use super::tag::Tag;
use crate::Dialect;
use crate::search::{can_be_undone, contains, undoes};
use crate::translate::has_parts;

#[derive(Clone, Copy)]
pub enum Handler<'d> {
    Fault(&'d FaultHandler),
    Event(&'d EventHandler),
}

impl<'d> Handler<'d> {
    pub fn all(handlers: &'d Handlers) -> impl Iterator<Item = Self> {
        let faults = handlers.on_fault.iter().map(Self::Fault);
        faults.chain(handlers.on_event.iter().map(Self::Event))
    }

    fn id(self) -> &'d str {
        match self {
            Self::Fault(handler) => &handler.id,
            Self::Event(handler) => &handler.id,
        }
    }

    fn body(self) -> Option<&'d Activity> {
        match self {
            Self::Fault(handler) => handler.body.as_ref(),
            Self::Event(handler) => handler.body.as_ref(),
        }
    }

    pub fn interrupts(self) -> bool {
        !matches!(self, Self::Event(handler) if !handler.interrupting)
    }
}

fn has_compensation(activity: &Activity) -> bool {
    contains(activity, &|it| can_be_undone(it) || undoes(it))
}

/// Whether a scope makes a difference other than by its handlers.
fn is_needed(activity: &Activity, scope: &Scope) -> bool {
    let only_counts = matches!(&scope.body.kind, Kind::ForEach(each) if has_usual_counters(each) && scope.variables.len() == 3);
    let is_left = |it: &Activity| matches!(&it.kind, Kind::Break(it) if it.scope.as_ref() == Some(&activity.id));
    !activity.hidden
        || (!scope.variables.is_empty() && !only_counts)
        || has_compensation(activity)
        || contains(activity, &is_left)
}

impl<'d> Exporter<'d> {
    /// An activity with its handlers.
    pub(super) fn guarded(&mut self, activity: &'d Activity) -> Piece {
        let (id, handlers) = (&*activity.id, &activity.handlers);
        let scope = match &activity.kind {
            Kind::Scope(scope) => Some(scope),
            _ => None,
        };
        if let Some(scope) = scope {
            self.omit_scope_settings(id, scope);
        }
        let scope = scope.filter(|scope| is_needed(activity, scope));
        if handlers.is_empty() && scope.is_none() {
            return self.bare(activity);
        }
        self.omit_defaults(activity, scope);

        let (mut outside, mut inside): (Vec<_>, Vec<_>) =
            Handler::all(handlers).partition(|it| self.routed.contains_key(it.id()));
        let has_data = scope.is_some_and(|it| !it.variables.is_empty());
        let needs_scope = |handler: &Handler| {
            let may_fault = matches!(handler, Handler::Event(_)) && !handlers.on_fault.is_empty();
            !handler.interrupts()
                || handler
                    .body()
                    .is_some_and(|body| has_data || may_fault || has_compensation(body))
        };
        for handler in outside
            .iter()
            .filter(|it| it.body().is_some() && needs_scope(it))
        {
            self.omit(
                handler.id(),
                "body",
                "it runs outside its activity, as the flows from a boundary event do",
            );
        }
        if !inside.iter().any(needs_scope) {
            outside.append(&mut inside);
        }
        let undo = handlers.on_compensate.as_deref();
        let undo_inside = undo.filter(|it| contains(it, &undoes));

        let outer = self.context;
        self.context.can_be_canceled |= !handlers.on_event.is_empty();
        let host = match scope.is_some() || !inside.is_empty() || undo_inside.is_some() {
            true => self.sub_process(activity, scope, &inside, undo_inside),
            false => self.boxed(activity, undo.is_none(), &mut |this| match &activity.kind {
                Kind::Receive(receive) => this.receive_as("receiveTask", activity, receive),
                _ => this.bare(activity),
            }),
        };
        self.context = outer;
        let piece = self.step(host);
        let host = piece.entry.clone().unwrap_or_default();
        self.hosts.insert(id, host.clone());

        let mut ends = vec![piece.exit];
        for handler in outside {
            let end = self.handler(handler, activity, Some(&host));
            match self.routed.get_mut(handler.id()) {
                Some(lead) => *lead = end,
                None => ends.push(end),
            }
        }
        if let Some(undo) = undo.filter(|_| undo_inside.is_none()) {
            self.compensation(&host, undo);
        }
        Piece {
            exit: self.merge(id, ends),
            ..piece
        }
    }

    fn sub_process(
        &mut self,
        activity: &'d Activity,
        scope: Option<&'d Scope>,
        handlers: &[Handler<'d>],
        undo: Option<&'d Activity>,
    ) -> Tag {
        // What is inside may be the element that has the activity's id.
        let mut tag = match activity.kind {
            Kind::Scope(_) | Kind::Sequence(_) => self.element("subProcess", activity),
            _ => self
                .helper("subProcess", &activity.id, "scope")
                .maybe("name", activity.name.as_deref()),
        };
        let canvas = self.on_new_canvas([Some(&activity.id), None], &mut |this| {
            match scope {
                Some(scope) => {
                    this.context.scope = &activity.id;
                    if matches!(scope.body.kind, Kind::ForEach(_))
                        && scope.body.handlers.is_empty()
                        && handlers.is_empty()
                    {
                        this.context.around_each = (&activity.id, &scope.body.id);
                    }
                    let start = this.start_for(&activity.id, &scope.body);
                    let start = this.step(start).exit;
                    this.contents(activity, scope, handlers, start);
                }
                None => {
                    let (start, piece) = (this.begin(&activity.id), this.bare(activity));
                    let end = this.then(start, piece);
                    this.finish(end, &activity.id);
                    this.event_sub_processes(activity, handlers);
                }
            }
            if let Some(undo) = undo {
                this.undoing_sub_process(activity, undo);
            }
        });
        tag.children = canvas.into_children();
        tag
    }

    pub(super) fn start_for(&mut self, owner: &str, body: &Activity) -> Tag {
        match own_start(body) {
            Some(start) => self.element("startEvent", start),
            None => self.helper("startEvent", owner, "start"),
        }
    }

    /// Fills the canvas from its start event on.
    fn contents(
        &mut self,
        owner: &'d Activity,
        scope: &'d Scope,
        handlers: &[Handler<'d>],
        start: Lead,
    ) {
        self.declare(&owner.id, &scope.variables);
        let lead = self.initialise(start, &owner.id, &scope.variables, false);
        self.work(owner, scope, handlers, lead);
    }

    /// A scope's body and its handlers, once its variables have their values.
    pub(super) fn work(
        &mut self,
        owner: &'d Activity,
        scope: &'d Scope,
        handlers: &[Handler<'d>],
        lead: Lead,
    ) {
        let fill = |this: &mut Self, lead| {
            this.body(&owner.id, &scope.body, lead);
            this.event_sub_processes(owner, handlers);
        };
        if !listens_too_early(handlers, &scope.variables) {
            return fill(self, lead);
        }
        let canvas = self.on_new_canvas([Some(&owner.id), None], &mut |this| {
            let start = this.begin(&owner.id);
            fill(this, start);
        });
        let inner = Tag {
            children: canvas.into_children(),
            ..self.helper("subProcess", &owner.id, "work")
        };
        let inner = self.step(inner);
        let end = self.then(lead, inner);
        self.finish(end, &owner.id);
    }

    fn body(&mut self, owner: &str, body: &'d Activity, lead: Lead) {
        match &body.kind {
            Kind::Graph(graph) if body.handlers.is_empty() => {
                self.graph(&body.id, graph, lead, own_start(body).map(|it| &*it.id));
            }
            _ => {
                let end = self.after(lead, Some(body));
                self.finish(end, owner);
            }
        }
    }

    fn event_sub_processes(&mut self, owner: &'d Activity, handlers: &[Handler<'d>]) {
        for &handler in handlers {
            if let Handler::Event(event) = handler
                && event.interrupting
            {
                let otherwise = "whether it listens while it runs is the other way round";
                if matches!(&event.trigger, Trigger::Timer(timer) if timer.every.is_some()) {
                    let dialect = match event.lasting {
                        true => Dialect::Flowable,
                        false => Dialect::Standard,
                    };
                    self.want(dialect, &event.id, "lasting", otherwise);
                } else {
                    self.omit_if(event.lasting, &event.id, "lasting", otherwise);
                }
            }
            self.handler(handler, owner, None);
        }
    }

    /// A boundary event on `host` and the path from it, or else an event sub-process.
    fn handler(&mut self, handler: Handler<'d>, owner: &'d Activity, host: Option<&str>) -> Lead {
        let kind = if host.is_some() {
            "boundaryEvent"
        } else {
            "startEvent"
        };
        let outer = self.context;
        let (event, writes, variable) = match handler {
            Handler::Fault(fault) => {
                self.context.caught = fault.fault.as_deref();
                self.context.handled = Some(&owner.id);
                let (event, writes) = self.catcher(kind, fault);
                (event, writes, &fault.variable)
            }
            Handler::Event(listener) => {
                let (event, writes) = self.listener(kind, listener);
                (event, writes, &listener.variable)
            }
        };
        let (id, beside) = (handler.id(), (!handler.interrupts()).then_some("false"));
        let mut open = |this: &mut Self, event: Tag| {
            variable
                .iter()
                .for_each(|name| this.declare_helper(id, name));
            let lead = this.step(event).exit;
            this.then_write(lead, id, &writes)
        };
        let end = match host {
            Some(host) => {
                let lead = open(
                    self,
                    event
                        .with("attachedToRef", host)
                        .maybe("cancelActivity", beside),
                );
                self.after(lead, handler.body())
            }
            None => {
                self.event_sub_process(
                    owner,
                    id,
                    event.maybe("isInterrupting", beside),
                    handler.body(),
                    &mut open,
                );
                None
            }
        };
        self.context = outer;
        end
    }

    fn event_sub_process(
        &mut self,
        owner: &'d Activity,
        id: &str,
        start: Tag,
        body: Option<&'d Activity>,
        open: &mut dyn FnMut(&mut Self, Tag) -> Lead,
    ) {
        // Compensation in an event sub-process undoes both its own work and that of the scope around it.
        let is_bpmn = body.is_some_and(|it| it.origin.is_some());
        let undoes_owner = is_bpmn
            || (self.context.handled == Some(&owner.id)
                && !body.is_some_and(|it| contains(it, &can_be_undone)));
        // A body that is a scope becomes the event sub-process itself.
        let own = body
            .filter(|it| it.handlers.is_empty() && (undoes_owner || !has_compensation(it)))
            .and_then(|body| match &body.kind {
                Kind::Scope(scope) => Some((body, scope)),
                _ => None,
            });
        let tag = match own {
            Some((body, _)) => self.element("subProcess", body),
            None => self.helper("subProcess", id, "handler"),
        };
        let canvas = self.on_new_canvas(
            [own.map(|it| &*it.0.id), undoes_owner.then_some(&owner.id)],
            &mut |this| {
                let lead = open(this, start.clone());
                match (own, body) {
                    (Some((body, scope)), _) => {
                        this.omit_scope_settings(&body.id, scope);
                        this.contents(body, scope, &[], lead);
                    }
                    (None, Some(body)) => this.body(id, body, lead),
                    (None, None) => this.finish(lead, id),
                }
            },
        );
        self.add(Tag {
            children: canvas.into_children(),
            ..tag.with("triggeredByEvent", "true")
        });
    }

    fn undoing_sub_process(&mut self, owner: &'d Activity, undo: &'d Activity) {
        self.context.handled = Some(&owner.id);
        let start = self
            .helper("startEvent", &undo.id, "start")
            .containing(Tag::new("compensateEventDefinition"));
        self.event_sub_process(owner, &undo.id, start, Some(undo), &mut |this, start| {
            this.step(start).exit
        });
    }

    fn compensation(&mut self, host: &str, undo: &'d Activity) {
        let tag = self.boxed(undo, true, &mut |this| this.activity(undo));
        let event = self
            .helper("boundaryEvent", host, "undo")
            .with("attachedToRef", host);
        let event = self.add(event.containing(Tag::new("compensateEventDefinition")));
        let handler = self.add(tag.with("isForCompensation", "true"));
        let association = self
            .helper("association", &event, "association")
            .with("associationDirection", "One");
        self.canvas.associations.push(
            association
                .with("sourceRef", event)
                .with("targetRef", handler),
        );
    }

    pub(super) fn omit_scope_settings(&mut self, id: &str, scope: &Scope) {
        if scope.isolated {
            self.omit(
                id,
                "isolated",
                "other isolated scopes can run at the same time",
            );
        }
        if !scope.correlation_sets.is_empty() {
            self.omit(
                id,
                "correlationSets",
                "messages have to name the instance or its business key",
            );
        }
    }

    /// Names what a scope does unasked, and a sub-process does not.
    pub(super) fn omit_defaults(&mut self, activity: &Activity, scope: Option<&Scope>) {
        let (id, handlers) = (&activity.id, &activity.handlers);
        if handlers.on_terminate.is_some() {
            self.omit(id, "onTerminate", "nothing runs when it is canceled");
        }
        let takes_any = handlers.on_fault.iter().any(|it| it.fault.is_none());
        let is_own_undo = |it: &Activity| {
            handlers
                .on_compensate
                .as_ref()
                .is_some_and(|undo| undo.id == it.id)
        };
        if scope.is_none_or(|it| it.default_compensation)
            && (!takes_any || self.context.can_be_canceled)
            && activity
                .children()
                .any(|it| !is_own_undo(it) && contains(it, &can_be_undone))
        {
            self.omit(
                id,
                "defaultCompensation",
                "work inside it is undone only by a `compensate`",
            );
        }
    }
}

/// Event sub-processes start to listen before any task has given variables their first values.
fn listens_too_early(handlers: &[Handler], variables: &[Variable]) -> bool {
    let reads_data = |handler: &Handler| match handler {
        Handler::Fault(_) => false,
        Handler::Event(event) => match &event.trigger {
            Trigger::Condition(_) | Trigger::Change(_) => true,
            Trigger::Timer(timer) => [&timer.after, &timer.at, &timer.every]
                .into_iter()
                .flatten()
                .any(|it| has_parts(it)),
            Trigger::Message(name) | Trigger::Signal(name) | Trigger::Escalation(name) => {
                has_parts(name)
            }
        },
    };
    variables.iter().any(|it| it.initial.is_some()) && handlers.iter().any(reads_data)
}
