//! What reaches the instances that called one: its signals, its escalations and its faults.

use std::sync::Arc;

use tabane_expr::{Text, Value};
use tabane_kernel::{Fault, Handle, Input, Relayed};

use super::{Failures, InstanceRecord, Parent, Stepped};
use crate::error::Result;
use crate::ids::Id;
use crate::repository::Deployed;
use crate::store::Key;
use crate::transaction::Transaction;
use crate::waits::WaitRecord;

/// A `call` that is waiting.
struct Caller {
    definition: Arc<Deployed>,
    wait: Arc<WaitRecord>,
}

impl Transaction<'_> {
    /// The calls above an instance, innermost first.
    fn callers(&mut self, mut parent: Option<Parent>) -> Vec<Caller> {
        let mut callers = Vec::new();
        while let Some(Parent {
            instance, handle, ..
        }) = parent
            && let Some(wait) = self.get::<WaitRecord>(&Key::Wait(instance.work(handle.number())))
            && let Ok(definition) = self.definition(wait.place.definition)
        {
            callers.push(Caller { definition, wait });
            let instance = self.get::<InstanceRecord>(&Key::Instance(instance));
            parent = instance.and_then(|instance| instance.parent);
        }
        callers
    }

    pub(super) fn outermost_caller(&mut self, parent: Option<Parent>) -> Option<Id> {
        self.callers(parent)
            .last()
            .map(|caller| caller.wait.id.owner)
    }

    pub(super) fn would_caller_take(&mut self, parent: Option<Parent>, fault: &Fault) -> bool {
        self.callers(parent)
            .iter()
            .any(|Caller { definition, wait }| {
                let program = &definition.program;
                let mut scopes = program.working_scopes(wait.place.node);
                scopes.any(|scope| {
                    program
                        .fault_handler(scope, &fault.name, &fault.data)
                        .is_some()
                })
            })
    }

    /// Lets the callers hear an event before its sender goes on, since they may cancel it.
    pub(super) fn relay(
        &mut self,
        stepped: &Stepped,
        sender: Handle,
        kind: Relayed,
        name: Text,
        data: Value,
    ) {
        let (id, failures) = (stepped.id, stepped.failures);
        self.later(move |transaction| {
            let parent = transaction.instance(id)?.parent;
            for caller in transaction.callers(parent) {
                if transaction.tell(&caller, kind, &name, &data, failures)?
                    && kind == Relayed::Escalation
                {
                    break;
                }
            }
            let done = Input::Complete {
                handle: sender,
                data: Value::Null,
            };
            // A cancellation comes down by one call in each round of follow-ups.
            transaction.at_last(move |it| it.advance_if_waiting(id, done, failures));
            Ok(())
        });
    }

    /// Returns whether the caller has a handler for the event.
    fn tell(
        &mut self,
        caller: &Caller,
        kind: Relayed,
        name: &Text,
        data: &Value,
        failures: Failures,
    ) -> Result<bool> {
        let program = &caller.definition.program;
        let listens = match kind {
            Relayed::Signal => {
                program.has_computed_signals || program.signal_listeners.contains_key(name)
            }
            Relayed::Escalation => program
                .working_scopes(caller.wait.place.node)
                .any(|scope| program.escalation_handler(scope, name).is_some()),
        };
        if listens {
            let (handle, name, data) = (caller.wait.handle()?, name.clone(), data.clone());
            let input = Input::Hear {
                handle,
                kind,
                name,
                data,
            };
            self.advance_if_waiting(caller.wait.id.owner, input, failures)?;
        }
        Ok(listens)
    }
}
