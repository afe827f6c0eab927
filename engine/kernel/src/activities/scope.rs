//! `scope`, and the handlers that run beside or instead of its body.
//!
//! ```text
//! Starting ─▶ Running ─body ends─▶ Draining ─▶ Done ─▶ kept as a snapshot ─revived─▶ Compensating
//!             │ interrupting event ─▶ Interrupted ─▶ Done
//!             │ fault ─▶ Catching ─▶ Handling ─▶ Done,   or with no handler, Undoing ─▶ the fault goes up
//!             │ canceled ─▶ Terminating ─▶ its handler, or Undoing ─▶ Done
//! Compensating ─▶ its handler, or Undoing ─▶ Done
//! ```
//!
//! A scope leaves a phase only when it has no children left.

use tabane_expr::{Text, Value};
use tabane_model::definition::Failure;
use tabane_model::program::{Declared, HandlerBody, NodeId, OnFault, Scope};

use crate::activation::{Cell, Frame, Phase, Slot};
use crate::arena::List;
use crate::correlation::Initiation;
use crate::state::{ActivityState, Fault};
use crate::step::{Action, Halt, Outcome, Step};
use crate::variables::Location;

impl Step<'_> {
    pub(crate) fn begin_scope(&mut self, slot: Slot, scope: &Scope) -> Outcome {
        if scope.isolated && !self.acquire_lock(slot)? {
            return Ok(());
        }
        if self.arena.scope(slot)?.phase == Phase::Compensating {
            return self.run_handler_or_undo(slot, scope.on_compensate);
        }
        let initiations = self.stage_initial_values(slot, scope, |_| true)?;

        self.start_body(slot, scope)?;
        self.write_staged(slot)?;
        self.initiate(initiations)
    }

    /// Evaluates the keys that the scope lacks, and the initial values of the `wanted` variables that are null.
    pub(crate) fn stage_initial_values(
        &mut self,
        slot: Slot,
        scope: &Scope,
        wanted: impl Fn(&Text) -> bool,
    ) -> Outcome<Vec<Initiation>> {
        for (index, (name, variable)) in (0..).zip(&scope.variables) {
            if let Some(initial) = &variable.initial
                && matches!(
                    self.arena.scope(slot)?.declared.get(index as usize),
                    Some(Cell::Inline(Value::Null))
                )
                && wanted(name)
            {
                let value = self.evaluate(slot, initial, &[])?;
                self.stage(Location::Declared(slot, index), value)?;
            }
        }
        let mut initiations = Vec::new();
        for (index, set) in (0..).zip(&scope.correlation_sets) {
            if let Some(formula) = &set.key
                && self.arena.scope(slot)?.keys.get(index as usize) == Some(&None)
            {
                let key = self.evaluate_key(slot, formula, &[])?;
                let set = Declared {
                    scope: self.arena.get(slot)?.record.node,
                    slot: index,
                };
                initiations.push(self.plan_initiation(slot, set, key)?);
            }
        }
        Ok(initiations)
    }

    /// Starts the body, behind the event handlers so that they listen from its first moment.
    pub(crate) fn start_body(&mut self, slot: Slot, scope: &Scope) -> Outcome {
        self.spawn(slot, scope.body)?;
        let now = self.arena.state.snapshots;
        let frame = self.arena.scope_mut(slot)?;
        (frame.phase, frame.times.started) = (Phase::Running, now);
        self.set_state(slot, ActivityState::Executing)?;
        self.spawn_all(slot, &scope.on_event)
    }

    pub(crate) fn body_ended(&mut self, slot: Slot, scope: &Scope) -> Outcome {
        let frame = self.arena.scope_mut(slot)?;
        if frame.phase != Phase::Running {
            return Ok(());
        }
        frame.phase = Phase::Draining;
        if !scope.on_event.is_empty() {
            for handler in self.arena.list(slot, List::Children)? {
                if self.arena.get(handler)?.record.state != ActivityState::Executing {
                    self.cancel(handler)?;
                }
            }
        }
        Ok(())
    }

    /// The child of an interrupted scope that is at work, if only one is. A lasting handler's next
    /// listener does not count, and comes first.
    fn sole_interrupter(&mut self, scope: Slot) -> Outcome<Option<Slot>> {
        let mut child = self.arena.get(scope)?.children;
        if let Some(first) = child
            && self.stands_by(first)?
        {
            child = self.arena.get(first)?.next;
        }
        let Some(child) = child else { return Ok(None) };
        Ok(self.arena.get(child)?.next.is_none().then_some(child))
    }

    fn stands_by(&mut self, slot: Slot) -> Outcome<bool> {
        let is_lasting = self.node(slot)?.as_listener().is_some_and(|it| it.lasting);
        let activation = self.arena.get(slot)?;
        Ok(is_lasting
            && activation.ending.is_none()
            && activation.record.state != ActivityState::Executing)
    }

    pub(crate) fn advance_scope(&mut self, slot: Slot, scope: &Scope) -> Outcome {
        let activation = self.arena.get(slot)?;
        let (children, ending) = (activation.children, activation.ending);
        let frame = self.arena.scope(slot)?;
        let (phase, is_revived) = (frame.phase, frame.revival.is_some());
        if let Some(child) = children {
            if phase != Phase::Interrupted {
                return Ok(());
            }
            // An interrupting handler waits until the other work has stopped.
            return match self.sole_interrupter(slot)? {
                Some(handler) => self.schedule_next(handler, Action::Advance),
                None if self.arena.get(child)?.next.is_none() => self.cancel(child),
                None => Ok(()),
            };
        }
        match (phase, ending) {
            (Phase::Starting | Phase::Done, Some(ending)) => self.end(slot, ending),
            (Phase::Starting | Phase::Running | Phase::Compensating, _) => Ok(()),
            (Phase::Done, None) if is_revived => self.end(slot, ActivityState::Completed),
            (Phase::Done, None) => self.complete(slot),
            (Phase::Draining | Phase::Interrupted | Phase::Handling, _) => {
                self.conclude(slot, phase)
            }
            (Phase::Catching, _) => self.handle_fault(slot, scope),
            (Phase::Terminating, _) => self.run_handler_or_undo(slot, scope.on_terminate),
            (Phase::Undoing, _) => self.undo(slot, scope),
        }
    }

    fn conclude(&mut self, slot: Slot, phase: Phase) -> Outcome {
        if !self.arena.state.requests.is_empty()
            && let Some(fault) = self.missing_reply(slot)?
        {
            return self.fault_at_end(slot, phase == Phase::Handling, Box::new(fault));
        }
        self.arena.scope_mut(slot)?.succeeded = phase == Phase::Draining;
        self.enter_phase(slot, Phase::Done)
    }

    /// The fault goes to the scope's own handlers, unless it is one of those that has just ended.
    fn fault_at_end(&mut self, slot: Slot, is_handling: bool, fault: Box<Fault>) -> Outcome {
        let scope = self.scope_of(slot)?;
        let is_taken = !is_handling && self.handler_for(scope, &fault).is_some();
        if self.program.uncaught_faults == Failure::Incident
            && !is_taken
            && (slot == Slot::ROOT || !self.would_be_taken(slot, &fault)?)
        {
            return Err(Halt::Fault(fault));
        }
        self.report_requests(slot)?;
        self.note_fault(slot, &fault)?;
        if self.exit_on(slot, &fault)? {
            Ok(())
        } else if !is_handling {
            self.catch(slot, fault)
        } else if self.arena.get(slot)?.ending.is_some() {
            self.enter_phase(slot, Phase::Done)
        } else {
            self.propagate(slot, ActivityState::Faulted, fault)
        }
    }

    fn enter_phase(&mut self, slot: Slot, phase: Phase) -> Outcome {
        self.arena.scope_mut(slot)?.phase = phase;
        self.schedule_next(slot, Action::Advance)
    }

    fn handle_fault(&mut self, slot: Slot, scope: &Scope) -> Outcome {
        let fault = self.arena.scope(slot)?.fault.clone().ok_or(Halt::Corrupt)?;
        let Some(handler) = self.handler_for(scope, &fault) else {
            if scope.default_compensation && self.arena.get(slot)?.kept.is_some() {
                self.set_state(slot, ActivityState::Faulting)?;
            }
            return self.begin_undoing(slot, None);
        };
        self.set_state(slot, ActivityState::Faulting)?;
        self.arena.scope_mut(slot)?.phase = Phase::Handling;
        self.spawn(slot, handler).map(drop)
    }

    fn run_handler_or_undo(&mut self, slot: Slot, handler: Option<NodeId>) -> Outcome {
        let revival = self.arena.scope(slot)?.revival;
        match (handler, revival.and_then(|revival| revival.target)) {
            (Some(handler), None) => {
                self.arena.scope_mut(slot)?.phase = Phase::Done;
                self.spawn(slot, handler).map(drop)
            }
            (_, target) => self.begin_undoing(slot, target),
        }
    }

    fn begin_undoing(&mut self, slot: Slot, target: Option<NodeId>) -> Outcome {
        self.put_in_order(slot, target)?;
        self.enter_phase(slot, Phase::Undoing)
    }

    /// What a scope does for want of a handler: it compensates its inner scopes, and passes its fault on.
    fn undo(&mut self, slot: Slot, scope: &Scope) -> Outcome {
        let revival = self.arena.scope(slot)?.revival;
        let compensates = scope.default_compensation || revival.is_some();
        if compensates && self.revive_next(slot, revival.and_then(|revival| revival.target))? {
            return Ok(());
        }
        self.enter_phase(slot, Phase::Done)?;
        match self.arena.scope(slot)?.fault.clone() {
            Some(fault) => self.propagate(slot, ActivityState::Faulted, fault),
            None => Ok(()),
        }
    }

    pub(crate) fn begin_fault_handler(&mut self, slot: Slot, handler: &OnFault) -> Outcome {
        let scope = self.arena.parent(slot)?;
        let fault = self.arena.scope(scope)?.fault.as_ref();
        let fault = fault.ok_or(Halt::Corrupt)?;
        let argument = (handler.taken(&fault.data)).unwrap_or_else(|| fault.to_value());
        self.start_handler(slot, argument)
    }

    pub(crate) fn start_handler(&mut self, slot: Slot, argument: Value) -> Outcome {
        self.arena.at(slot)?.frame = Frame::Triggered(argument);
        self.schedule_next(slot, Action::Advance)
    }

    /// Runs when the handler has no children: before its body, and after it.
    pub(crate) fn advance_handler(
        &mut self,
        slot: Slot,
        body: HandlerBody,
        runs_alone: bool,
    ) -> Outcome {
        let parent = self.arena.parent(slot)?;
        let may_begin = !runs_alone || self.sole_interrupter(parent)? == Some(slot);
        let activation = self.arena.at(slot)?;
        let argument = match &mut activation.frame {
            Frame::Plain => return self.complete(slot),
            Frame::Triggered(argument) if may_begin => std::mem::take(argument),
            _ => return Ok(()),
        };
        activation.frame = Frame::Plain;
        let Some(node) = body.node else {
            return self.complete(slot);
        };
        let child = self.spawn(slot, node)?;
        body.variable.map_or(Ok(()), |variable| {
            self.write(Location::Declared(child, variable), argument, slot)
        })
    }
}
