//! Listeners, messages, signals and correlation.

use tabane_expr::{Purpose, Text, quote};

use super::formula::blank;
use super::{At, Compiler, Role, Set, Table};
use crate::definition as d;
use crate::diagnostic::Quoted;
use crate::program::{
    Binding, Correlation, Declared, Escalate, Exchange, Formula, HandlerBody, Listener, NodeId,
    NodeKind, Output, Reply, Scope, SendMessage, Signal, Trigger,
};

impl<'d> Compiler<'d> {
    pub(super) fn receive(&mut self, receive: &'d d::Receive, at: At<'d>) -> Box<Listener> {
        let mut listener =
            self.named_listener(Trigger::Message, &receive.message, at.key("message"));
        listener.start = receive.start;
        listener.exchange = self.exchange(&receive.exchange, at);
        listener.correlate = self.correlations(&receive.correlate, at);
        self.check_computed_name(&listener, at.key("message"));
        listener.output = self.output(&receive.output, "message", at);
        listener
    }

    pub(super) fn wait(&mut self, wait: &'d d::Wait, at: At<'d>) -> Box<Listener> {
        match &wait.until {
            d::WaitFor::Timer(timer) => {
                self.timer_listener(timer, &wait.output, Some("in a wait"), at)
            }
            d::WaitFor::Signal(name) => {
                let mut listener = self.named_listener(Trigger::Signal, name, at.key("signal"));
                listener.output = self.output(&wait.output, "message", at);
                listener
            }
            d::WaitFor::Condition(condition) => {
                self.condition_listener(condition, &wait.output, at)
            }
            d::WaitFor::Change(change) => self.change_listener(change, &wait.output, at),
        }
    }

    fn named_listener(
        &mut self,
        trigger: fn(Text) -> Trigger,
        name: &str,
        at: At<'d>,
    ) -> Box<Listener> {
        let mut listener = listener(trigger(self.name(name, at)));
        listener.computed_name = self.computed(name, at);
        listener
    }

    /// Messages are routed by their name before any instance is known.
    fn check_computed_name(&mut self, listener: &Listener, at: At<'d>) {
        if listener.computed_name.is_some() && (listener.start || !listener.correlate.is_empty()) {
            self.error(
                at,
                "invalid-value",
                "a message that starts or correlates needs a fixed name",
            )
            .suggest("Write the name out.");
        }
    }

    fn refuse_output(&mut self, output: &Option<Vec<d::Assignment>>, at: At<'d>) {
        if output.is_some() {
            self.no_effect(at.key("output"), NO_DATA, "Remove it, or use an `assign`.");
        }
    }

    fn condition_listener(
        &mut self,
        condition: &d::Condition,
        output: &Option<Vec<d::Assignment>>,
        at: At<'d>,
    ) -> Box<Listener> {
        self.refuse_output(output, at);
        listener(Trigger::Condition {
            when: self.condition(&condition.when, &[], at.key("condition").key("when")),
            on_request: condition.on_request,
        })
    }

    fn change_listener(
        &mut self,
        change: &d::Change,
        output: &Option<Vec<d::Assignment>>,
        at: At<'d>,
    ) -> Box<Listener> {
        self.refuse_output(output, at);
        let read = match self.program.language {
            Some(_) => ["$", &change.variable].concat(),
            None => ["var:get(", &quote(&change.variable), ")"].concat(),
        };
        self.formula(&read, &[], at.key("change").key("variable"));
        listener(Trigger::Change {
            variable: change.variable.as_str().into(),
            only: change.only,
        })
    }

    /// `fires_once` says why the timer cannot repeat, if it cannot.
    fn timer_listener(
        &mut self,
        timer: &'d d::Timer,
        output: &Option<Vec<d::Assignment>>,
        fires_once: Option<&str>,
        at: At<'d>,
    ) -> Box<Listener> {
        self.refuse_output(output, at);
        if let Some(reason) = fires_once.filter(|_| timer.every.is_some()) {
            let advice = "Use `after` or `at`. To repeat, use a handler in `onEvent`.";
            self.no_effect(at.key("timer").key("every"), reason, advice);
        }
        listener(Trigger::Timer(self.timer(timer, at.key("timer"))))
    }

    pub(super) fn pick(&mut self, pick: &'d d::Pick, at: At<'d>) -> NodeKind {
        if pick.branches.is_empty() {
            self.error(at.key("branches"), "empty", "the pick has no branches")
                .suggest("Add a branch with a `message`, a `signal` or a `timer`.");
        }
        NodeKind::Pick(self.event_handlers(&pick.branches, Some(pick), at))
    }

    /// Compiles the branches of `pick`, or without one, the event handlers of a scope.
    pub(super) fn event_handlers(
        &mut self,
        handlers: &'d [d::EventHandler],
        pick: Option<&d::Pick>,
        at: At<'d>,
    ) -> Vec<NodeId> {
        let (key, role) = match pick {
            Some(_) => ("branches", Role::Child),
            None => ("onEvent", Role::OnEvent),
        };
        self.check_triggers(handlers, key, pick.is_some(), at);
        let mut nodes = Vec::new();
        for (handler, at) in at.each(key, handlers) {
            let Some(node) = self.open_handler(&handler.id, &handler.name, role, at) else {
                break;
            };
            let mut listener = self.handler_listener(node, handler, pick);
            listener.body = self.handler_body(node, &handler.body, &handler.variable, None);
            let body = listener.body.node.filter(|_| pick.is_none());
            if let Some(body) = body.filter(|&body| self.program[body].as_scope().is_some()) {
                self.scope = Some(body);
            }
            listener.exchange = self.exchange(&handler.exchange, self.facts[node].at);
            self.node_mut(node).kind = NodeKind::OnEvent(listener);
            self.node_mut(node).origin = super::text(&handler.origin);
            self.close(node);
            nodes.push(node);
        }
        nodes
    }

    /// A message goes to one listener, and a pick takes one event, so a twin would never run.
    #[inline(never)]
    fn check_triggers(
        &mut self,
        handlers: &'d [d::EventHandler],
        key: &'d str,
        in_pick: bool,
        at: At<'d>,
    ) {
        let mut seen: [Table<&str, &d::EventHandler>; 3] = Default::default();
        for (handler, at) in at.each(key, handlers) {
            let (seen, name) = match &handler.trigger {
                d::Trigger::Message(name) => (&mut seen[0], name),
                d::Trigger::Signal(name) if in_pick => (&mut seen[1], name),
                d::Trigger::Escalation(name) => (&mut seen[2], name),
                _ => continue,
            };
            let twin = seen.insert(name, handler);
            if twin.is_some_and(|twin| twin.correlate == handler.correlate) {
                let at = self.element(&handler.id, at).key(handler.trigger.name());
                self.duplicate("duplicate-handler", handler.trigger.name(), name, at);
            }
        }
    }

    #[inline(never)]
    fn handler_listener(
        &mut self,
        node: NodeId,
        handler: &'d d::EventHandler,
        pick: Option<&d::Pick>,
    ) -> Box<Listener> {
        let at = self.facts[node].at;
        let (trigger_at, in_pick) = (at.key(handler.trigger.name()), pick.map(|_| "in a pick"));
        let mut listener = match &handler.trigger {
            d::Trigger::Message(name) => self.named_listener(Trigger::Message, name, trigger_at),
            d::Trigger::Signal(name) => self.named_listener(Trigger::Signal, name, trigger_at),
            d::Trigger::Escalation(name) => {
                if let Some(reason) = in_pick {
                    self.no_effect(trigger_at, reason, "Move it to `onEvent`.");
                }
                listener(Trigger::Escalation(
                    Some(self.name(name, trigger_at)).filter(|name| &**name != "*"),
                ))
            }
            d::Trigger::Condition(condition) => {
                self.condition_listener(condition, &handler.output, at)
            }
            d::Trigger::Change(change) => self.change_listener(change, &handler.output, at),
            d::Trigger::Timer(timer) => self.timer_listener(timer, &handler.output, in_pick, at),
        };
        listener.start = pick.is_some_and(|pick| pick.start);
        (listener.interrupting, listener.lasting) = (handler.interrupting, handler.lasting);
        let is_beside = (!handler.interrupting).then_some("on a handler that does not interrupt");
        if let Some(reason) = in_pick.or(is_beside).filter(|_| handler.lasting) {
            self.no_effect(at.key("lasting"), reason, "Remove it.");
        }
        if let Some(reason) = in_pick.filter(|_| handler.interrupting) {
            let advice = "Remove it. The first event ends the wait anyway.";
            self.no_effect(at.key("interrupting"), reason, advice);
        }
        if matches!(listener.trigger, Trigger::Message(_)) {
            listener.correlate = self.correlations(&handler.correlate, at);
            self.check_computed_name(&listener, trigger_at);
        } else if listener.start {
            self.error(
                trigger_at,
                "invalid-start",
                "a pick that starts the process takes messages only",
            )
            .suggest("Remove the branch. To start by time, use `startTimers`.");
        } else if !handler.correlate.is_empty() {
            self.no_effect(at.key("correlate"), "without a `message`", "Remove it.");
        } else if handler.exchange.is_some() {
            self.no_effect(at.key("exchange"), "without a `message`", "Remove it.");
        }
        if matches!(
            listener.trigger,
            Trigger::Timer(_) | Trigger::Condition { .. } | Trigger::Change { .. }
        ) {
            if handler.variable.is_some() && handler.body.is_some() {
                self.no_effect(at.key("variable"), NO_DATA, "Remove it.");
            }
        } else if handler.output.is_some() || handler.variable.is_none() {
            listener.output = self.output(&handler.output, "message", at);
        }
        listener
    }

    pub(super) fn reply(&mut self, reply: &'d d::Reply, at: At<'d>) -> Reply {
        Reply {
            message: reply.message.as_str().into(),
            exchange: self.exchange(&reply.exchange, at),
            data: self.payload(&reply.data, at.key("data")),
            fault: self.optional_name(&reply.fault, at.key("fault")),
            correlate: self.correlations(&reply.correlate, at),
        }
    }

    pub(super) fn send(&mut self, send: &'d d::SendMessage, at: At<'d>) -> SendMessage {
        SendMessage {
            message: self.name(&send.message, at.key("message")),
            local: send.local,
            data: self.payload(&send.data, at.key("data")),
            business_key: self.optional_template(&send.business_key, at.key("businessKey")),
            correlate: self.correlations(&send.correlate, at),
        }
    }

    pub(super) fn signal(&mut self, signal: &'d d::Signal, at: At<'d>) -> Signal {
        Signal {
            signal: self.name_template(&signal.signal, at.key("signal")),
            delivery: signal.delivery,
            data: self.payload(&signal.data, at.key("data")),
            local: signal.local,
        }
    }

    pub(super) fn escalate(&mut self, escalate: &'d d::Escalate, at: At<'d>) -> Escalate {
        Escalate {
            escalation: self.name(&escalate.escalation, at.key("escalation")),
            data: self.payload(&escalate.data, at.key("data")),
        }
    }

    fn exchange(&mut self, name: &Option<String>, at: At<'d>) -> Option<Exchange> {
        let name = name.as_deref()?;
        let declares = |(_, scope): &(_, &Scope)| scope.exchanges.iter().any(|it| **it == *name);
        let Some((scope, _)) = self.scopes().find(declares) else {
            let known = self.scopes().flat_map(|(_, scope)| &scope.exchanges);
            let guess = self.guess(name, &mut known.map(|it| &**it));
            let message = format!("the exchange {} is unknown", Quoted(name));
            self.error(at.key("exchange"), "unknown-exchange", &message)
                .offer(guess.as_deref(), "Declare it in a scope's `exchanges`.");
            return None;
        };
        let name = name.into();
        Some(Exchange { scope, name })
    }

    /// The correlations of the open node.
    pub(super) fn correlations(
        &mut self,
        list: &'d [d::Correlation],
        at: At<'d>,
    ) -> Vec<Correlation> {
        let has_result = matches!(
            self.parent.and_then(|node| self.source(node)),
            Some(d::Kind::Invoke(_))
        );
        let mut correlations = Vec::new();
        for (correlation, at) in at.each("correlate", list) {
            if correlation.on_result && !has_result {
                self.no_effect(at.key("onResult"), "except on an `invoke`", "Remove it.");
            }
            let set = self.correlation_set(&correlation.set, at.key("set"));
            if let Some(set) = set {
                let first_match = self
                    .keyless_sets
                    .entry((set.scope, set.slot))
                    .or_insert(Some(at));
                if correlation.initiate != d::Initiate::No {
                    *first_match = None;
                }
            }
            let key = self.correlation_key(&correlation.key, at.key("key"));
            correlations.extend(set.map(|set| Correlation {
                set,
                key,
                initiate: correlation.initiate,
                on_result: correlation.on_result,
            }));
        }
        correlations
    }

    pub(super) fn check_keyless_sets(&mut self) {
        for ((scope, slot), first_use) in std::mem::take(&mut self.keyless_sets) {
            let set = &self.scope_at(scope).correlation_sets[slot as usize];
            if let Some(at) = first_use.filter(|_| set.key.is_none()) {
                let message = format!(
                    "nothing gives the correlation set {} its key",
                    Quoted(&set.name)
                );
                self.warn(at.key("set"), "unset-variable", &message)
                    .suggest("Give the set a `key`, or add `\"initiate\": \"yes\"` where its first message passes.");
            }
        }
    }

    pub(super) fn list_messages_of_sets(&mut self) {
        let mut uses = Vec::new();
        for (message, listener) in self.program.message_listeners() {
            let finding = listener.correlate.iter();
            let finding = finding.filter(|it| it.initiate != d::Initiate::Yes);
            uses.extend(finding.map(|it| (it.set, message.clone())));
        }
        for (set, message) in uses {
            let sets = &mut self.scope_mut(set.scope).correlation_sets;
            let messages = &mut sets[set.slot as usize].messages;
            if !messages.contains(&message) {
                messages.push(message);
            }
        }
    }

    fn correlation_set(&mut self, name: &'d str, at: At<'d>) -> Option<Declared> {
        let found = self.scopes().find_map(|(scope, _)| {
            let slot = *self.correlation_sets.get(&(scope, name))?;
            Some(Declared { scope, slot })
        });
        if found.is_none() {
            let sets = self.scopes().flat_map(|(_, scope)| &scope.correlation_sets);
            let guess = self.guess(name, &mut sets.map(|set| &*set.name));
            let message = format!("the correlation set {} is unknown", Quoted(name));
            self.error(at, "unknown-correlation-set", &message)
                .offer(guess.as_deref(), "Declare it in `correlationSets`.");
        }
        found
    }

    fn correlation_key(&mut self, source: &str, at: At<'d>) -> Formula {
        let Some(expression) = self.parsed(self.parse(source, Purpose::Key, &["message"]), at)
        else {
            return blank();
        };
        for name in expression
            .names()
            .iter()
            .filter(|name| &*name.text != "message")
        {
            let guess = self.guess(&name.text, &mut ["message"].into_iter());
            let problem = ("unknown-variable", "is unknown in a correlation key");
            let advice = "A key sees `message` alone, as in `message.orderId`.";
            self.bad_name(name, source, problem, guess, advice, at);
        }
        let bindings = vec![Binding::Given(0); expression.names().len()];
        Formula {
            expression,
            bindings,
        }
    }

    /// Tells listeners whether they get a reply, and lists those that events inside the instance must find.
    pub(super) fn pair_events(&mut self) {
        let [mut received, mut replied]: [Set<Text>; 2] = Default::default();
        let mut heard = std::mem::take(&mut self.program.signal_listeners);
        let (mut watchers, mut has_computed_signals) = (Vec::new(), false);
        for (id, node) in self.program.iter() {
            let is_computed = node
                .as_listener()
                .is_some_and(|it| it.computed_name.is_some());
            match (
                &node.kind,
                node.as_listener().map(|listener| &listener.trigger),
            ) {
                (_, Some(Trigger::Message(name))) => drop(received.insert(name.clone())),
                (_, Some(Trigger::Signal(_))) if is_computed => has_computed_signals = true,
                (_, Some(Trigger::Condition { .. } | Trigger::Change { .. })) => watchers.push(id),
                (_, Some(Trigger::Signal(name))) => heard.entry(name.clone()).or_default().push(id),
                (NodeKind::Reply(reply), _) => drop(replied.insert(reply.message.clone())),
                _ => {}
            }
        }
        for node in self.nodes() {
            match &mut self.node_mut(node).kind {
                NodeKind::Await(listener) | NodeKind::OnEvent(listener) => {
                    listener.expects_reply = listener.exchange.is_some()
                        || matches!(&listener.trigger, Trigger::Message(name) if replied.contains(name));
                }
                NodeKind::Reply(reply) if !received.contains(&reply.message) => {
                    let name = reply.message.clone();
                    self.unmatched_reply(node, &name);
                }
                _ => {}
            }
        }
        self.program.signal_listeners = heard;
        self.program.has_computed_signals = has_computed_signals;
        self.program.watchers = watchers;
    }

    fn unmatched_reply(&mut self, node: NodeId, name: &str) {
        let mut received =
            self.program
                .nodes
                .iter()
                .filter_map(|node| match &node.as_listener()?.trigger {
                    Trigger::Message(name) => Some(&**name),
                    _ => None,
                });
        let guess = self.guess(name, &mut received);
        let message = format!("nothing receives the message {}", Quoted(name));
        self.error(
            self.facts[node].at.key("message"),
            "unmatched-reply",
            &message,
        )
        .offer(
            guess.as_deref(),
            "Name the message that is answered, or use `send`.",
        );
    }
}

const NO_DATA: &str = "on an event that brings no data";

fn listener(trigger: Trigger) -> Box<Listener> {
    Box::new(Listener {
        trigger,
        computed_name: None,
        start: false,
        lasting: false,
        expects_reply: false,
        exchange: None,
        interrupting: false,
        correlate: Vec::new(),
        output: Output::Assign(Vec::new()),
        body: HandlerBody::default(),
    })
}
