//! What each kind of activity does when it begins, advances and finishes.

mod blocks;
mod compensation;
mod for_each;
mod graph;
mod joins;
mod listeners;
mod messages;
mod scope;
mod signals;
mod watchers;
mod work;

pub(crate) use joins::joined_edges;

use tabane_model::program::NodeKind;

use crate::activation::{Frame, Slot};
use crate::lifecycle::has_more_to_settle;
use crate::state::{ActivityState, Fault, InstanceState};
use crate::step::{Action, Halt, Outcome, Step};

impl Step<'_> {
    pub(crate) fn begin(&mut self, slot: Slot) -> Outcome {
        self.arena.check_room()?;
        let kind = &self.node(slot)?.kind;
        // These choose their own first state.
        if !matches!(
            kind,
            NodeKind::Scope(_) | NodeKind::Await(_) | NodeKind::OnEvent(_) | NodeKind::Task(_)
        ) {
            self.set_state(slot, ActivityState::Executing)?;
        }
        match kind {
            NodeKind::Sequence(steps) => self.begin_block(slot, steps, 0),
            NodeKind::Flow(flow) => self.begin_block(slot, &flow.branches, flow.links.len()),
            NodeKind::Switch(cases) => self.begin_switch(slot, cases),
            NodeKind::While(repeat) => self.begin_while(slot, repeat),
            NodeKind::ForEach(for_each) => self.begin_for_each(slot, for_each),
            NodeKind::Pick(branches) => self.spawn_all(slot, branches),
            NodeKind::Scope(scope) => self.begin_scope(slot, scope),
            NodeKind::OnFault(handler) => self.begin_fault_handler(slot, handler),
            NodeKind::Await(listener) | NodeKind::OnEvent(listener) => self.listen(slot, listener),
            NodeKind::Graph(graph) => self.begin_graph(slot, graph),
            NodeKind::Gateway { .. } | NodeKind::Empty => self.complete(slot),
            NodeKind::Reply(reply) => self.reply(slot, reply),
            NodeKind::Send(send) => self.send(slot, send),
            NodeKind::Signal(signal) => self.signal(slot, signal),
            NodeKind::Invoke(invoke) => self.begin_invoke(slot, invoke),
            NodeKind::Function(function) => self.begin_function(slot, function),
            NodeKind::Task(task) => self.begin_task(slot, task),
            NodeKind::Call(call) => self.begin_call(slot, call),
            NodeKind::Assign(assignments) => {
                self.stage_assignments(slot, assignments, &[])?;
                self.write_staged(slot)?;
                self.complete(slot)
            }
            NodeKind::Throw(throw) => Err(Halt::Fault(Box::new(Fault {
                name: throw.fault.clone(),
                message: self.evaluate_text(slot, throw.message.as_ref())?,
                data: self.evaluate_optional(slot, throw.data.as_ref())?,
            }))),
            NodeKind::Rethrow { scope } => {
                let scope = self.scope_instance(slot, *scope)?;
                Err(self
                    .arena
                    .scope(scope)?
                    .fault
                    .clone()
                    .map_or(Halt::Corrupt, Halt::Fault))
            }
            NodeKind::Compensate { scope, target, .. } => {
                self.begin_compensate(slot, *scope, *target)
            }
            NodeKind::Escalate(escalate) => self.escalate(slot, escalate),
            NodeKind::Break { scope } => self.break_out(slot, *scope),
            NodeKind::Exit { reason, callers } => {
                let reason = self.evaluate_text(slot, reason.as_ref())?;
                self.arena.state.ends_callers = *callers;
                let node = self.arena.get(slot)?.record.node;
                self.note_completed(node);
                self.arena.at(slot)?.ending = Some(ActivityState::Completed);
                self.abort(InstanceState::Terminated, reason)
            }
        }
    }

    pub(crate) fn advance(&mut self, slot: Slot) -> Outcome {
        let kind = &self.node(slot)?.kind;
        let activation = self.arena.get(slot)?;
        let is_idle = activation.children.is_none();
        match (kind, activation.ending) {
            (NodeKind::Scope(scope), _) => self.advance_scope(slot, scope),
            (_, Some(ending)) if is_idle => self.end(slot, ending),
            (_, Some(_)) => Ok(()),
            _ if activation.skipped => Ok(()),
            (NodeKind::Flow(flow), _) => self.advance_flow(slot, &flow.branches, is_idle),
            (NodeKind::ForEach(for_each), _) => self.advance_for_each(slot, for_each, is_idle),
            (NodeKind::Graph(_), _) => self.advance_graph(slot, is_idle),
            (
                NodeKind::Compensate {
                    target,
                    parallel: true,
                    ..
                },
                _,
            ) if activation.kept.is_some() => {
                if self.revive_next(slot, *target)? {
                    self.schedule_last(slot, Action::Advance)
                } else if is_idle {
                    self.complete(slot)
                } else {
                    Ok(())
                }
            }
            _ if !is_idle => Ok(()),
            (NodeKind::Sequence(steps), _) => self.advance_sequence(slot, steps),
            (NodeKind::While(repeat), _) => self.advance_while(slot, repeat),
            (NodeKind::OnFault(handler), _) => self.advance_handler(slot, handler.body, false),
            (NodeKind::OnEvent(listener), _) => {
                self.advance_handler(slot, listener.body, listener.interrupting)
            }
            (NodeKind::Compensate { target, .. }, _) => {
                if self.revive_next(slot, *target)? {
                    Ok(())
                } else {
                    self.complete(slot)
                }
            }
            _ => self.complete(slot),
        }
    }

    pub(crate) fn finish(&mut self, slot: Slot) -> Outcome {
        let Frame::Answered(answer) = &self.arena.get(slot)?.frame else {
            return Ok(());
        };
        let data = Result::clone(answer).map_err(|fault| Halt::Fault(Box::new(fault)))?;
        match &self.node(slot)?.kind {
            NodeKind::Await(listener) | NodeKind::OnEvent(listener) => {
                self.hear(slot, listener, data)
            }
            NodeKind::Invoke(invoke) => {
                self.take_result(slot, &invoke.output, &invoke.correlate, &data)
            }
            NodeKind::Function(function) => self.take_result(slot, &function.output, &[], &data),
            NodeKind::Task(task) => self.take_result(slot, &task.output, &[], &data),
            NodeKind::Call(call) => self.take_result(slot, &call.output, &[], &data),
            NodeKind::Signal(_) | NodeKind::Escalate(_) => {
                self.arena.at(slot)?.frame = Frame::Plain;
                self.complete(slot)
            }
            _ => Err(Halt::Corrupt),
        }
    }

    /// The activity's own work is done. Where leaving can fail it is an action of its own, so that an
    /// incident there does not repeat the work.
    #[inline]
    pub(crate) fn complete(&mut self, slot: Slot) -> Outcome {
        let activation = self.arena.get(slot)?;
        let node = &self.program[activation.record.node];
        if activation.ending.is_none()
            && !activation.is_dead_path()
            && !has_more_to_settle(self.program, node)
        {
            let state = activation.outcome();
            return self.end(slot, state);
        }
        self.schedule_next(slot, Action::Leave)
    }
}
