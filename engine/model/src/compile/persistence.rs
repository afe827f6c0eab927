//! A definition that is not persistent may hold nothing that has to be found in the store.

use super::{At, Compiler, Set};
use crate::program::{NodeKind, Trigger};

impl Compiler<'_> {
    pub(super) fn check_persistence(&mut self) {
        if self.program.persistent {
            return;
        }
        let mut local_signals = Set::default();
        for node in &self.program.nodes {
            if let NodeKind::Signal(signal) = &node.kind
                && signal.local
            {
                local_signals.extend(
                    signal
                        .signal
                        .expression
                        .constant()
                        .map(|name| name.to_text()),
                );
            }
        }
        for node in self.nodes() {
            let at = self.facts[node].at;
            let (what, at): (&str, At) = match &self.program[node].kind {
                NodeKind::Task(_) => ("a task", at),
                NodeKind::Call(_) => ("a call", at),
                NodeKind::Send(_) => ("sending a message", at),
                NodeKind::Signal(signal) if !signal.local => ("a signal that is not `local`", at),
                NodeKind::Invoke(invoke) if invoke.batch.is_some() => ("a batch", at.key("batch")),
                NodeKind::Scope(scope) if !scope.correlation_sets.is_empty() => {
                    ("a correlation set", at.key("correlationSets"))
                }
                NodeKind::Await(listener) | NodeKind::OnEvent(listener) => {
                    match &listener.trigger {
                        Trigger::Message(_) if !listener.start => ("waiting for a message", at),
                        Trigger::Signal(name) if !local_signals.contains(name) => {
                            ("waiting for a signal from outside", at)
                        }
                        _ => continue,
                    }
                }
                _ => continue,
            };
            self.error(
                at,
                "needs-store",
                &format!("{what} needs the store, and `persistent` is false"),
            )
            .suggest("Remove this, or make the process persistent.");
        }
    }
}
