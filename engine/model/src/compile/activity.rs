//! The walk over the tree.
//!
//! It recurses, so each function on its way keeps a small frame: the deepest definition has to
//! compile on the stack of an unoptimised wasm build.

use tabane_expr::{Purpose, Text};

use super::variables::Implicit;
use super::{At, Compiler, Role, text};
use crate::definition::{self as d, Activity, Kind};
use crate::limits::{self, MAX_ACTIVITIES, MAX_NESTING};
use crate::program::{NodeId, NodeKind, Throw};

impl<'d> Compiler<'d> {
    pub(super) fn child(&mut self, activity: &'d Activity, at: At<'d>) -> NodeId {
        self.activity(activity, Role::Child, &[], at)
    }

    pub(super) fn children(
        &mut self,
        list: &'d [Activity],
        key: &'d str,
        at: At<'d>,
    ) -> Vec<NodeId> {
        let mut nodes = Vec::with_capacity(list.len());
        for (activity, at) in at.each(key, list) {
            nodes.push(self.child(activity, at));
        }
        nodes
    }

    /// Compiles the body of the open node, in a scope whose first variables are the `implicit` ones.
    pub(super) fn body_with(
        &mut self,
        body: &'d Activity,
        implicit: &[Implicit<'d>],
        suffix: &str,
        at: At<'d>,
    ) -> NodeId {
        let has_scope = matches!(body.kind, Kind::Scope(_)) || !body.handlers.is_empty();
        let Some(owner) = self.parent.filter(|_| !implicit.is_empty() && !has_scope) else {
            return self.activity(body, Role::Child, implicit, at.key("body"));
        };
        let id = [&self.program[owner].id, suffix].concat();
        let wrapper = self.open_wrapper(id.into(), Role::Child, implicit, at);
        self.scope_mut(wrapper).body = self.child(body, at.key("body"));
        self.close(wrapper);
        wrapper
    }

    /// Returns the node that the parent sees, which is a wrapper if the activity needs one.
    pub(super) fn activity(
        &mut self,
        activity: &'d Activity,
        role: Role,
        implicit: &[Implicit<'d>],
        at: At<'d>,
    ) -> NodeId {
        let at = self.element(&activity.id, at);
        if self.exceeds_limits(self.nesting + 1, at) {
            return NodeId::ROOT;
        }
        self.nesting += 1;
        let (outer, node) = self.open_activity(activity, role, implicit, at);
        if let Kind::Scope(scope) = &activity.kind {
            self.declare_scope(node, scope, implicit, at);
            self.scope_mut(node).body = self.child(&scope.body, at.key("body"));
        } else {
            self.node_mut(node).kind = self.kind(node, &activity.kind, at);
        }
        if outer != node {
            self.close(node);
        }
        if !activity.handlers.is_empty() {
            self.handlers(outer, &activity.handlers, at);
        }
        self.close(outer);
        self.nesting -= 1;
        outer
    }

    pub(super) fn exceeds_limits(&mut self, nesting: usize, at: At<'d>) -> bool {
        let (code, message) = match self.past_limit {
            true => return true,
            false if nesting > MAX_NESTING => ("too-deep", limits::too_deep()),
            false if self.elements.len() > MAX_ACTIVITIES => {
                ("too-large", limits::too_many_activities())
            }
            false => return false,
        };
        self.error(at, code, &message).suggest(limits::SPLIT_IT);
        self.past_limit = true;
        true
    }

    #[inline(never)]
    fn open_activity(
        &mut self,
        activity: &'d Activity,
        role: Role,
        implicit: &[Implicit<'d>],
        at: At<'d>,
    ) -> (NodeId, NodeId) {
        self.check_id(&activity.id, at);
        let is_wrapped = !activity.handlers.is_empty() && !matches!(activity.kind, Kind::Scope(_));
        let wrapper = is_wrapped.then(|| {
            let id = [&activity.id, "#handlers"].concat();
            self.open_wrapper(id.into(), role, implicit, at)
        });
        let role = if is_wrapped { Role::Child } else { role };
        let node = self.open(Text::from(&*activity.id), text(&activity.name), role, at);
        let outer = wrapper.unwrap_or(node);
        if is_wrapped {
            self.scope_mut(outer).body = node;
        }
        self.node_mut(node).hidden = activity.hidden;
        self.node_mut(node).origin = text(&activity.origin);
        if activity.keep_history {
            self.program.kept_in_history.push(node);
        }
        self.facts[node].activity = Some(activity);
        self.facts[node].outer = outer;
        if let Some(join_failure) = activity.join_failure {
            self.facts[node].join_failure = join_failure;
            self.facts[outer].join_failure = join_failure;
        }
        (outer, node)
    }

    fn kind(&mut self, node: NodeId, kind: &'d Kind, at: At<'d>) -> NodeKind {
        match kind {
            Kind::Sequence(sequence) => {
                NodeKind::Sequence(self.children(&sequence.steps, "steps", at))
            }
            Kind::Flow(flow) => self.flow(node, flow, at),
            Kind::Switch(switch) => self.switch(switch, at),
            Kind::While(repeat) => self.repeat(repeat, at),
            Kind::ForEach(for_each) => self.for_each(for_each, at),
            Kind::Pick(pick) => self.pick(pick, at),
            Kind::Graph(graph) => self.graph(graph, at),
            _ => self.leaf(kind, at),
        }
    }

    /// References to other nodes are filled in after the walk.
    #[inline(never)]
    fn leaf(&mut self, kind: &'d Kind, at: At<'d>) -> NodeKind {
        match kind {
            Kind::Gateway(gateway) => self.gateway(gateway, at),
            Kind::Receive(receive) => NodeKind::Await(self.receive(receive, at)),
            Kind::Wait(wait) => NodeKind::Await(self.wait(wait, at)),
            Kind::Reply(reply) => NodeKind::Reply(self.reply(reply, at).into()),
            Kind::Send(send) => NodeKind::Send(self.send(send, at).into()),
            Kind::Signal(signal) => NodeKind::Signal(self.signal(signal, at).into()),
            Kind::Invoke(invoke) => NodeKind::Invoke(self.invoke(invoke, at).into()),
            Kind::Function(function) => NodeKind::Function(self.function(function, at).into()),
            Kind::Task(task) => NodeKind::Task(self.task(task, at).into()),
            Kind::Call(call) => NodeKind::Call(self.call(call, at).into()),
            Kind::Assign(assign) => NodeKind::Assign(self.assign(assign, at)),
            Kind::Escalate(escalate) => NodeKind::Escalate(self.escalate(escalate, at).into()),
            Kind::Break(_) => NodeKind::Break {
                scope: NodeId::ROOT,
            },
            Kind::Throw(throw) => NodeKind::Throw(self.throw(throw, at).into()),
            Kind::Rethrow => NodeKind::Rethrow {
                scope: NodeId::ROOT,
            },
            Kind::Compensate(_) => NodeKind::Compensate {
                scope: NodeId::ROOT,
                target: None,
                parallel: false,
            },
            Kind::Exit(exit) => NodeKind::Exit {
                reason: self.optional_template(&exit.reason, at.key("reason")),
                callers: exit.callers,
            },
            Kind::Empty => NodeKind::Empty,
            Kind::Sequence(_)
            | Kind::Flow(_)
            | Kind::Switch(_)
            | Kind::While(_)
            | Kind::ForEach(_)
            | Kind::Pick(_)
            | Kind::Scope(_)
            | Kind::Graph(_) => unreachable!("containers are compiled by the callers"),
        }
    }

    fn throw(&mut self, throw: &'d d::Throw, at: At<'d>) -> Throw {
        Throw {
            fault: self.name(&throw.fault, at.key("fault")),
            message: self.optional_template(&throw.message, at.key("message")),
            data: (throw.data.as_ref())
                .map(|data| self.formula_for(Purpose::FaultData, data, &[], at.key("data"))),
        }
    }
}
