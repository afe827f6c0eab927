//! Faults go up to the nearest scope, termination goes down, and both end from the leaves upward.

use tabane_expr::Text;
use tabane_model::program::{NodeId, NodeKind, Scope};

use crate::activation::{Frame, Phase, Slot};
use crate::arena::List;
use crate::event::Event;
use crate::state::{ActivityState, Fault, InstanceState};
use crate::step::{Action, Outcome, Step};

impl Step<'_> {
    pub(crate) fn note_fault(&mut self, origin: Slot, fault: &Fault) -> Outcome {
        let record = self.arena.get(origin)?.record;
        let node = self.program.shown(record.node);
        self.note(Event::Fault {
            node,
            number: record.number,
            fault: Box::new(fault.clone()),
        });
        Ok(())
    }

    /// Stops `origin` in the state `ending` and everything above it as faulted, up to the nearest working
    /// scope, which gets the fault. A fault that meets something which is already stopping is dropped: the
    /// earliest one counts.
    pub(crate) fn propagate(
        &mut self,
        origin: Slot,
        mut ending: ActivityState,
        fault: Box<Fault>,
    ) -> Outcome {
        let mut slot = origin;
        while self.arena.get(slot)?.ending.is_none() {
            self.close_wait(slot)?;
            let activation = self.arena.at(slot)?;
            activation.ending = Some(ending);
            activation.stop_scope();
            let parent = activation.parent;
            self.stop_children(slot)?;
            let Some(parent) = parent else {
                self.arena.state.fault = Some(fault);
                break;
            };
            if self.exit_on(parent, &fault)? {
                break;
            }
            if self.is_working_scope(parent)? {
                return self.catch(parent, fault);
            }
            (slot, ending) = (parent, ActivityState::Faulted);
        }
        Ok(())
    }

    /// Ends the instance if a fault has reached a scope that exits on it. Returns whether it did.
    pub(crate) fn exit_on(&mut self, slot: Slot, fault: &Fault) -> Outcome<bool> {
        let scope = self.node(slot)?.as_scope();
        let exits = scope.is_some_and(|it| it.exit_on_standard_fault) && fault.can_be_fatal();
        if exits {
            let reason = format!("the standard fault {} ended it", fault.name);
            self.abort(InstanceState::Terminated, Some(reason.into()))?;
        }
        Ok(exits)
    }

    fn is_working_scope(&mut self, slot: Slot) -> Outcome<bool> {
        let scope = self.arena.get(slot)?.as_scope();
        Ok(scope.is_some_and(|scope| scope.phase.is_normal_work()))
    }

    pub(crate) fn catch(&mut self, scope: Slot, fault: Box<Fault>) -> Outcome {
        let frame = self.arena.scope_mut(scope)?;
        frame.phase = Phase::Catching;
        frame.fault = Some(fault);
        self.stop_children(scope)
    }

    /// Whether a fault at `origin` would reach a handler, or be dropped on its way.
    pub(crate) fn would_be_taken(&mut self, origin: Slot, fault: &Fault) -> Outcome<bool> {
        let mut current = Some(origin);
        while let Some(slot) = current {
            if self.arena.get(slot)?.ending.is_some() {
                return Ok(true);
            }
            if slot != origin && self.is_working_scope(slot)? {
                let scope = self.scope_of(slot)?;
                if self.handler_for(scope, fault).is_some() {
                    return Ok(true);
                }
            }
            current = self.arena.get(slot)?.parent;
        }
        Ok(self.arena.host.would_caller_take(fault))
    }

    pub(crate) fn handler_for(&self, scope: &Scope, fault: &Fault) -> Option<NodeId> {
        self.program.fault_handler(scope, &fault.name, &fault.data)
    }

    /// Stops an activation and all under it in one go, so that no input finds them half stopped. They end
    /// from the leaves upward, older ones first, and termination handlers may keep them alive for a while.
    pub(crate) fn cancel(&mut self, top: Slot) -> Outcome {
        let mut pending = Vec::new();
        let mut current = Some(top);
        while let Some(slot) = current {
            if self.mark_canceled(slot)? {
                self.schedule_next(slot, Action::Advance)?;
                pending.extend(self.arena.list(slot, List::Children)?.into_iter().rev());
            }
            current = pending.pop();
        }
        Ok(())
    }

    /// Returns whether its children have to stop too.
    fn mark_canceled(&mut self, slot: Slot) -> Outcome<bool> {
        if self.arena.get(slot)?.ending.is_some() {
            return Ok(false);
        }
        self.close_wait(slot)?;
        let is_cancelable = self.has_cancelable_fault(slot)?;
        let activation = self.arena.at(slot)?;
        activation.ending = Some(stopped_state(activation.record.state));
        if let Frame::Scope(scope) = &mut activation.frame {
            scope.phase = match scope.phase {
                _ if is_cancelable => Phase::Done,
                // Fault handling that has begun is allowed to finish.
                Phase::Catching | Phase::Handling => return Ok(false),
                Phase::Undoing if scope.fault.is_some() => return Ok(false),
                Phase::Starting => Phase::Starting,
                phase if phase.is_normal_work() => Phase::Terminating,
                _ => Phase::Done,
            };
        }
        Ok(true)
    }

    /// Whether it is a scope whose fault goes to a handler that stops with the scope.
    fn has_cancelable_fault(&mut self, slot: Slot) -> Outcome<bool> {
        let (program, activation) = (self.program, self.arena.get(slot)?);
        let fault = activation.as_scope().and_then(|frame| frame.fault.as_ref());
        let scope = program[activation.record.node].as_scope();
        let handler = (scope.zip(fault))
            .and_then(|(scope, fault)| program.fault_handler(scope, &fault.name, &fault.data));
        Ok(handler
            .is_some_and(|it| matches!(&program[it].kind, NodeKind::OnFault(on) if on.cancelable)))
    }

    /// `break`: cancels all the work in a scope, which then completes with no handler.
    pub(crate) fn break_out(&mut self, slot: Slot, scope: NodeId) -> Outcome {
        let scope = self.scope_instance(slot, scope)?;
        if self.arena.get(scope)?.ending.is_none() {
            self.arena.at(scope)?.stop_scope();
            self.stop_children(scope)?;
        }
        if self.excuse(slot)? {
            Ok(())
        } else {
            self.complete(slot)
        }
    }

    fn stop_children(&mut self, slot: Slot) -> Outcome {
        self.schedule_next(slot, Action::Advance)?;
        self.cancel_children(slot, None)
    }

    pub(crate) fn cancel_children(&mut self, parent: Slot, except: Option<Slot>) -> Outcome {
        for child in self.arena.list(parent, List::Children)? {
            if Some(child) != except {
                self.cancel(child)?;
            }
        }
        Ok(())
    }

    /// Ends everything under `top` at once, running no handlers.
    pub(crate) fn discard_children(&mut self, top: Slot) -> Outcome {
        for slot in self.arena.subtree(top)?.into_iter().skip(1).rev() {
            self.discard(slot)?;
        }
        Ok(())
    }

    /// Ends an activation that has no children, without telling its parent.
    pub(crate) fn discard(&mut self, slot: Slot) -> Outcome {
        self.close_wait(slot)?;
        let activation = self.arena.get(slot)?;
        let state = activation
            .ending
            .unwrap_or(stopped_state(activation.record.state));
        let node = activation.record.node;
        self.close_activation(slot, state)?;
        self.arena.unlink(slot, List::Children)?;
        self.retire(slot, node, ActivityState::Canceled)
    }

    /// Ends the whole instance at once.
    pub(crate) fn abort(&mut self, status: InstanceState, reason: Option<Text>) -> Outcome {
        self.arena.state.reason = reason;
        self.arena.state.fault = None;
        self.discard_children(Slot::ROOT)?;
        self.close_wait(Slot::ROOT)?;
        let completed = status == InstanceState::Completed;
        self.close_activation(
            Slot::ROOT,
            if completed {
                ActivityState::Completed
            } else {
                ActivityState::Canceled
            },
        )?;
        self.end_instance(status)
    }
}

fn stopped_state(current: ActivityState) -> ActivityState {
    if current == ActivityState::Unomission {
        ActivityState::Omitted
    } else {
        ActivityState::Canceled
    }
}
