//! Links and joins, by the rules of WS-BPEL 2.0, section 11.6. Cycles are found in `order`.

use tabane_expr::{Purpose, is_identifier};

use super::{At, Compiler, Role, Set, Table};
use crate::definition as d;
use crate::diagnostic::Quoted;
use crate::program::{Binding, Formula, Link, LinkId, Linkage, NodeId, NodeKind};

impl<'d> Compiler<'d> {
    /// Leaves in `self.links` only those that made it into the program.
    pub(super) fn resolve_links(&mut self) {
        let has_rivals = self
            .nodes()
            .filter(|&node| self.is_isolated(node))
            .nth(1)
            .is_some();
        let mut pairs = Set::default();
        let mut numbers = Table::default();
        for (flow, source, at) in std::mem::take(&mut self.links) {
            let mut link = self.link(flow, source, at);
            if link
                .as_ref()
                .is_some_and(|link| !pairs.insert((link.from, link.to)))
            {
                let message = format!(
                    "{} and {} are linked already",
                    Quoted(&source.from),
                    Quoted(&source.to)
                );
                self.error(at, "duplicate-link", &message)
                    .suggest("Keep one link, and combine the conditions.");
                link = None;
            }
            let number = link.map(|link| self.attach(link, has_rivals));
            self.links.extend(number.map(|_| (flow, source, at)));
            numbers.insert(source.id.as_str(), number);
        }
        for node in self.nodes() {
            let facts = &self.facts[node];
            if let Some(join) = facts.activity.and_then(|activity| activity.join.as_ref()) {
                self.join(facts.outer, join, &numbers, facts.at.key("join"));
            }
        }
    }

    fn link(&mut self, flow: NodeId, link: &'d d::Link, at: At<'d>) -> Option<Link> {
        let from = self.endpoint(&link.from, flow, at.key("from"));
        let to = self.endpoint(&link.to, flow, at.key("to"));
        let from = from?;
        self.scope = self.facts[from].scope;
        let when = link
            .when
            .as_ref()
            .map(|when| self.condition(when, &[], at.key("when")));
        let to = to?;
        if self.program.contains(from, to) || self.program.contains(to, from) {
            let message = match from == to {
                true => format!("{} is linked to itself", self.label(from)),
                false => format!(
                    "{} lies inside {}",
                    self.label(from.max(to)),
                    self.label(from.min(to))
                ),
            };
            self.error(at, "link-cycle", &message)
                .suggest("Link two activities of which neither holds the other.");
            return None;
        }
        if let Some((message, advice)) = self.crossing(flow, from, to) {
            self.error(at, "link-crosses-boundary", &message)
                .suggest(advice);
            return None;
        }
        Some(Link {
            id: link.id.as_str().into(),
            flow,
            from,
            to,
            when,
            leaves_isolated: self.isolated_around(from, to),
        })
    }

    fn endpoint(&mut self, id: &str, flow: NodeId, at: At<'d>) -> Option<NodeId> {
        let node = self.reference(id, flow, at)?;
        let (problem, advice) = match self.program[node].kind {
            NodeKind::OnFault(_) | NodeKind::OnEvent(_) => (
                "is a handler, not an activity",
                "Link the activity that is its `body`.",
            ),
            _ if node == flow || !self.program.contains(flow, node) => (
                "is not inside the flow that declares the link",
                "Declare the link on a flow that holds both activities.",
            ),
            _ => return Some(node),
        };
        self.error(at, "invalid-link", &format!("{} {problem}", Quoted(id)))
            .suggest(advice);
        None
    }

    /// The first border between the flow and an end of its link that the link may not cross.
    fn crossing(&self, flow: NodeId, from: NodeId, to: NodeId) -> Option<(String, &'static str)> {
        const OUTWARDS: &str =
            "A link may only leave such a handler, for an activity outside its scope.";
        const EITHER: &str =
            "Link what lies around that border, or declare the link on a flow inside it.";
        for end in [from, to] {
            for node in self.upwards(end).take_while(|&node| node != flow) {
                let parent = self.program[node].parent?;
                let is_outbound = end == from && !self.program.contains(parent, to);
                let (border, advice) = match (self.facts[node].role, &self.program[parent].kind) {
                    (_, NodeKind::While(_) | NodeKind::ForEach(_)) => ("the loop", EITHER),
                    (_, NodeKind::Graph(_)) => ("the graph", EITHER),
                    (Role::OnEvent, _) => ("an event handler of", EITHER),
                    (Role::OnCompensate, _) => ("the compensation handler of", EITHER),
                    (Role::OnFault, _) if !is_outbound => ("a fault handler of", OUTWARDS),
                    (Role::OnTerminate, _) if !is_outbound => {
                        ("the termination handler of", OUTWARDS)
                    }
                    _ => continue,
                };
                return Some((
                    format!(
                        "the link crosses the border of {border} {}",
                        self.label(parent)
                    ),
                    advice,
                ));
            }
        }
        None
    }

    /// The isolated scope that holds `inside` but not `outside`.
    pub(super) fn isolated_around(&self, inside: NodeId, outside: NodeId) -> Option<NodeId> {
        (self.program.ancestors(inside))
            .take_while(|&node| !self.program.contains(node, outside))
            .find(|&node| self.is_isolated(node))
    }

    /// Adds the link to the program, and tells the nodes that it touches.
    fn attach(&mut self, link: Link, has_rivals: bool) -> LinkId {
        let number = LinkId(self.program.links.len() as u32);
        self.linkage(link.from).outgoing.push(number);
        self.linkage(link.to).incoming.push(number);
        for end in [link.from, link.to] {
            let mut node = end;
            while let Some(parent) = self.program[node]
                .parent
                .filter(|&parent| parent != link.flow)
            {
                let linkage = self.linkage(parent);
                if end == link.from {
                    linkage.leaving.push(number);
                }
                node = parent;
            }
        }
        if let Some(scope) = self
            .isolated_around(link.to, link.from)
            .filter(|_| has_rivals)
        {
            self.linkage(scope).before_lock.push(number);
        }
        self.program.links.push(link);
        number
    }

    fn linkage(&mut self, node: NodeId) -> &mut Linkage {
        let join_failure = self.facts[node].join_failure;
        let linkage = self.node_mut(node).links.get_or_insert_default();
        linkage.join_failure = join_failure;
        linkage
    }

    /// `numbers` has every link's id, and the number of each one that was not refused.
    fn join(
        &mut self,
        node: NodeId,
        source: &str,
        numbers: &Table<&str, Option<LinkId>>,
        at: At<'d>,
    ) {
        // It sees links, and no variable.
        self.scope = None;
        let Some(expression) = self.parsed(self.parse(source, Purpose::Condition, &[]), at) else {
            return;
        };
        if expression
            .names()
            .iter()
            .any(|name| numbers.get(&*name.text) == Some(&None))
        {
            return;
        }
        let incoming = self.linkage(node).incoming.clone();
        if incoming.is_empty() {
            return self.no_effect(
                at,
                "where no link ends",
                "Remove it, or add a link to this activity.",
            );
        }
        let mut bindings = Vec::new();
        for name in expression.names() {
            let number = numbers.get(&*name.text).copied().flatten();
            match number.and_then(|number| incoming.binary_search(&number).ok()) {
                Some(position) => bindings.push(Binding::Given(position as u32)),
                None => {
                    let mut ids = incoming.iter().map(|&link| &*self.program[link].id);
                    let guess = self.guess(&name.text, &mut ids);
                    let problem = ("unknown-link", "is not a link that ends here");
                    let advice = if incoming
                        .iter()
                        .all(|&link| is_identifier(&self.program[link].id))
                    {
                        "A join sees only the ids of incoming links. Test variables in a link's `when`."
                    } else {
                        "To be used in a join, a link needs an id that could name a variable."
                    };
                    self.bad_name(name, source, problem, guess, advice, at);
                }
            }
        }
        self.linkage(node).join = Some(Formula {
            expression,
            bindings,
        });
    }
}
