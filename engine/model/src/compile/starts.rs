//! The timers and events that create instances, and where those begin.

use super::{At, Compiler, Role, Set};
use crate::definition::{self as d, Definition};
use crate::diagnostic::Quoted;
use crate::program::{NodeId, NodeKind, StartEvent, Trigger};

impl<'d> Compiler<'d> {
    /// Runs before any scope is open, since they see no variables.
    pub(super) fn start_events(&mut self, definition: &'d Definition) {
        let mut seen = Set::default();
        for (event, at) in At::PROCESS.each("startEvents", &definition.start_events) {
            let (kind, at) = (event.trigger.name(), at.key(event.trigger.name()));
            if let d::Trigger::Message(name) | d::Trigger::Signal(name) = &event.trigger {
                if !seen.insert((kind, name)) {
                    self.duplicate("duplicate-handler", kind, name, at);
                }
                if name.contains("${") || name.contains("#{") {
                    self.error(
                        at,
                        "invalid-start",
                        "an event that starts the process needs a fixed name",
                    )
                    .suggest("Write the name out.");
                }
            }
            let trigger = match &event.trigger {
                d::Trigger::Message(name) => Trigger::Message(self.name(name, at)),
                d::Trigger::Signal(name) => Trigger::Signal(self.name(name, at)),
                d::Trigger::Timer(timer) => Trigger::Timer(self.timer(timer, at)),
                _ => {
                    self.error(at, "invalid-start", "this event cannot start a process")
                        .suggest("Use a `message`, a `signal` or a `timer`.");
                    Trigger::Escalation(None)
                }
            };
            self.program
                .start_events
                .push(StartEvent { trigger, at: None });
        }
        for (timer, at) in At::PROCESS.each("startTimers", &definition.start_timers) {
            let trigger = Trigger::Timer(self.timer(timer, at));
            self.program
                .start_events
                .push(StartEvent { trigger, at: None });
        }
    }

    pub(super) fn resolve_starts(&mut self, definition: &'d Definition) {
        let events = At::PROCESS.each("startEvents", &definition.start_events);
        for (position, (event, at)) in events.enumerate() {
            let Some(id) = &event.at else { continue };
            let node = self.reference(id, NodeId::ROOT, at.key("at"));
            if node.is_some_and(|node| !self.can_begin_at(node)) {
                let message = format!("an instance cannot begin at {}", Quoted(id));
                self.error(at.key("at"), "invalid-start", &message).suggest(
                    "Name an activity that has only sequences, scopes and graphs around it.",
                );
            }
            self.program.start_events[position].at = node;
        }
    }

    fn can_begin_at(&self, node: NodeId) -> bool {
        use NodeKind::{Graph, Scope, Sequence};
        let mut around = self.program.ancestors(node);
        self.upwards(node)
            .all(|it| self.facts[it].role == Role::Child)
            && around.all(|it| matches!(self.program[it].kind, Sequence(_) | Scope(_) | Graph(_)))
    }

    /// The nodes of a graph at which, or inside which, an event makes an instance begin.
    pub(super) fn entries_of(&self, graph: NodeId) -> Vec<NodeId> {
        let places = self
            .program
            .start_events
            .iter()
            .filter_map(|event| event.at);
        places
            .filter_map(|place| self.program.child_towards(graph, place))
            .collect()
    }
}
