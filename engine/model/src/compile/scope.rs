//! Scopes and their handlers.

use tabane_expr::Text;

use super::variables::Implicit;
use super::{At, Compiler, Role, Set, text};
use crate::definition::{self as d, Activity, Definition};
use crate::diagnostic::Quoted;
use crate::program::{CorrelationSet, HandlerBody, NodeId, NodeKind, OnFault, Scope};

impl<'d> Compiler<'d> {
    pub(super) fn process(&mut self, definition: &'d Definition) {
        let at = At::PROCESS;
        self.check_id(&definition.id, at);
        self.start_events(definition);
        let id = [&definition.id, "#process"].concat();
        let root = self.open(id.into(), text(&definition.name), Role::Child, at);
        self.declare_scope(root, &definition.scope, &[], at);
        self.scope_mut(root).body = self.child(&definition.scope.body, at.key("body"));
        let handlers = &definition.handlers;
        for (handler, key) in [
            (&handlers.on_compensate, "onCompensate"),
            (&handlers.on_terminate, "onTerminate"),
        ] {
            if handler.is_some() {
                let advice = "Remove it, or move it to an activity inside the process.";
                self.no_effect(at.key(key), "on the process itself", advice);
            }
        }
        self.handlers(root, handlers, at);
        self.close(root);
    }

    pub(super) fn scope_at(&self, node: NodeId) -> &Scope {
        self.program[node]
            .as_scope()
            .expect("the node was made a scope")
    }

    pub(super) fn scope_mut(&mut self, node: NodeId) -> &mut Scope {
        match &mut self.node_mut(node).kind {
            NodeKind::Scope(scope) => scope,
            _ => unreachable!("the node was made a scope"),
        }
    }

    /// The scope in which names are being resolved, and those around it.
    pub(super) fn scopes(&self) -> impl Iterator<Item = (NodeId, &Scope)> {
        std::iter::successors(self.scope, |&scope| self.facts[scope].scope)
            .map(|scope| (scope, self.scope_at(scope)))
    }

    #[inline(never)]
    pub(super) fn open_wrapper(
        &mut self,
        id: Text,
        role: Role,
        implicit: &[Implicit<'d>],
        at: At<'d>,
    ) -> NodeId {
        let around = self.scopes().next().map(|(_, around)| around);
        let inherited = around.map_or((true, false), |around| {
            (around.default_compensation, around.exit_on_standard_fault)
        });
        let node = self.open(id, None, role, at);
        self.node_mut(node).hidden = true;
        let scope = self.enter_scope(node, implicit);
        (scope.default_compensation, scope.exit_on_standard_fault) = inherited;
        node
    }

    fn enter_scope(&mut self, node: NodeId, implicit: &[Implicit<'d>]) -> &mut Scope {
        self.node_mut(node).kind = NodeKind::Scope(Box::new(Scope {
            variables: Default::default(),
            open: false,
            captures: false,
            correlation_sets: Vec::new(),
            exchanges: Vec::new(),
            exit_on_standard_fault: false,
            isolated: false,
            default_compensation: true,
            body: node,
            on_fault: Vec::new(),
            on_event: Vec::new(),
            on_compensate: None,
            on_terminate: None,
            can_be_compensated: false,
            dependents: Vec::new(),
        }));
        self.scope = Some(node);
        self.facts[node].first_usage = self.usages.len();
        for variable in implicit {
            self.declare_implicit(node, variable);
        }
        self.scope_mut(node)
    }

    /// Makes the open node a scope, as yet without its body and handlers.
    #[inline(never)]
    pub(super) fn declare_scope(
        &mut self,
        node: NodeId,
        source: &'d d::Scope,
        implicit: &[Implicit<'d>],
        at: At<'d>,
    ) {
        let scope = self.enter_scope(node, implicit);
        (scope.open, scope.captures) = (source.open, source.captures);
        scope.isolated = source.isolated;
        scope.default_compensation = source.default_compensation;
        scope.exit_on_standard_fault = source.exit_on_standard_fault;
        for (name, at) in at.each("exchanges", &source.exchanges) {
            let name = self.name(name, at);
            if self.scope_at(node).exchanges.contains(&name) {
                self.duplicate("duplicate-name", "exchange", &name, at);
            }
            self.scope_mut(node).exchanges.push(name);
        }
        if source.captures && !source.open {
            self.no_effect(
                at.key("captures"),
                "unless the scope is `open`",
                "Remove it, or add `open`.",
            );
        }
        self.declare_variables(node, &source.variables, at);
        for (set, at) in at.each("correlationSets", &source.correlation_sets) {
            let compiled = CorrelationSet {
                name: self.name(&set.name, at.key("name")),
                key: self.optional_formula(&set.key, at.key("key")),
                shared: set.shared,
                messages: Vec::new(),
            };
            let sets = &mut self.scope_mut(node).correlation_sets;
            let slot = sets.len() as u32;
            sets.push(compiled);
            if self
                .correlation_sets
                .insert((node, &set.name), slot)
                .is_some()
            {
                self.duplicate(
                    "duplicate-name",
                    "correlation set",
                    &set.name,
                    at.key("name"),
                );
            }
        }
    }

    pub(super) fn handlers(&mut self, scope: NodeId, handlers: &'d d::Handlers, at: At<'d>) {
        self.check_faults(&handlers.on_fault, at);
        for (handler, at) in at.each("onFault", &handlers.on_fault) {
            let node = self.fault_handler(handler, at);
            self.scope_mut(scope).on_fault.push(node);
        }
        self.scope_mut(scope).on_event = self.event_handlers(&handlers.on_event, None, at);
        if let Some(body) = &handlers.on_compensate {
            let node = self.activity(body, Role::OnCompensate, &[], at.key("onCompensate"));
            self.scope_mut(scope).on_compensate = Some(node);
        }
        if let Some(body) = &handlers.on_terminate {
            let node = self.activity(body, Role::OnTerminate, &[], at.key("onTerminate"));
            self.scope_mut(scope).on_terminate = Some(node);
        }
    }

    #[inline(never)]
    fn check_faults(&mut self, handlers: &'d [d::FaultHandler], at: At<'d>) {
        let mut taken = Set::default();
        for (handler, at) in at.each("onFault", handlers) {
            if !taken.insert((handler.fault.as_deref().unwrap_or_default(), &handler.xml)) {
                let message = match &handler.fault {
                    Some(fault) => {
                        format!("the fault {} has a handler here already", Quoted(fault))
                    }
                    None => "an earlier handler takes any fault already".to_owned(),
                };
                let at = self.element(&handler.id, at);
                self.error(at, "duplicate-handler", &message)
                    .suggest("Join the two handlers, or name another fault.");
            }
        }
    }

    fn fault_handler(&mut self, handler: &'d d::FaultHandler, at: At<'d>) -> NodeId {
        let Some(node) = self.open_handler(&handler.id, &handler.name, Role::OnFault, at) else {
            return NodeId::ROOT;
        };
        let fault = self.optional_name(&handler.fault, self.facts[node].at.key("fault"));
        let xml = self.check_xml_type(&handler.xml, self.facts[node].at.key("xml"));
        let takes = (xml.zip(self.program.language.as_ref()))
            .and_then(|(xml, language)| language.take_fault_data(xml).ok());
        let body = self.handler_body(node, &handler.body, &handler.variable, xml);
        self.node_mut(node).kind = NodeKind::OnFault(OnFault {
            fault,
            takes,
            cancelable: handler.cancelable,
            body,
        });
        self.node_mut(node).origin = text(&handler.origin);
        self.close(node);
        node
    }

    /// Opens the node of a fault or event handler, unless the definition is past a limit.
    pub(super) fn open_handler(
        &mut self,
        id: &'d str,
        name: &Option<String>,
        role: Role,
        at: At<'d>,
    ) -> Option<NodeId> {
        let at = self.element(id, at);
        self.check_id(id, at);
        (!self.exceeds_limits(self.nesting, at)).then(|| self.open(id.into(), text(name), role, at))
    }

    pub(super) fn handler_body(
        &mut self,
        handler: NodeId,
        body: &'d Option<Activity>,
        variable: &'d Option<String>,
        xml: Option<&'d str>,
    ) -> HandlerBody {
        let at = self.facts[handler].at;
        let mut implicit = Implicit::of(variable, "variable", at);
        implicit.iter_mut().for_each(|it| it.xml = xml);
        let Some(body) = body else {
            if variable.is_some() {
                self.no_effect(
                    at.key("variable"),
                    "without a `body`",
                    "Add a body, or remove this.",
                );
            }
            return HandlerBody::default();
        };
        HandlerBody {
            node: Some(self.body_with(body, implicit.as_slice(), "#variable", at)),
            variable: variable.as_ref().map(|_| 0),
        }
    }
}
