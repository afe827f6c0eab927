//! Tokens that wait at the gateways of a graph.
//!
//! A parallel gateway decides as each token arrives. Inclusive and complex ones depend on where the other
//! tokens are, so they are looked at whenever the graph advances.

use std::collections::HashSet;

use foldhash::fast::RandomState;
use tabane_expr::Value;
use tabane_model::Program;
use tabane_model::program::{EdgeId, JoinRule, NodeId, NodeKind};

use crate::activation::{Join, Slot};
use crate::step::{Action, Halt, Outcome, Step};

type Nodes = HashSet<NodeId, RandomState>;

impl Step<'_> {
    /// Whether a token goes straight on. If not, it waits.
    pub(super) fn passes_join(&mut self, graph: Slot, edge: EdgeId) -> Outcome<bool> {
        let gateway = self.program[edge].to;
        let (incoming, rule) = rule_of(self.program, gateway);
        if matches!(rule, JoinRule::Nothing) {
            return Ok(true);
        }
        let joins = self.arena.joins(graph)?;
        let position = joins
            .iter()
            .position(|join| join.gateway == gateway)
            .unwrap_or_else(|| {
                joins.push(Join::new(gateway, incoming.len()));
                joins.len() - 1
            });
        let join = &mut joins[position];
        join.add(incoming.binary_search(&edge).map_err(|_| Halt::Corrupt)?)?;
        match rule {
            JoinRule::EveryEdge if join.edges_with_tokens as usize == incoming.len() => {
                join.take(|_| 1)
            }
            JoinRule::Count(count) if join.total >= *count => join.take(|_| u32::MAX),
            JoinRule::EveryEdge | JoinRule::Count(_) => return Ok(false),
            _ => return self.schedule_last(graph, Action::Advance).map(|()| false),
        }
        if join.total == 0 {
            joins.swap_remove(position);
        }
        Ok(true)
    }

    /// Lets one inclusive or complex gateway move, if any can.
    pub(super) fn advance_joins(&mut self, graph: Slot) -> Outcome<bool> {
        for position in 0..self.arena.joins(graph)?.len() {
            let gateway = self.arena.joins(graph)?[position].gateway;
            let rule = rule_of(self.program, gateway).1;
            if !matches!(rule, JoinRule::Inclusive { .. } | JoinRule::Complex(_)) {
                continue;
            }
            let mut join = self.arena.joins(graph)?[position].clone();
            let Some(fires) = self.move_join(graph, &mut join, rule)? else {
                continue;
            };
            let joins = self.arena.joins(graph)?;
            if join.total == 0 && join.fired_by.is_empty() {
                joins.remove(position);
            } else {
                joins[position] = join;
            }
            if fires {
                self.start_token(graph, gateway, 0)?;
            }
            self.schedule_last(graph, Action::Advance)?;
            return Ok(true);
        }
        Ok(false)
    }

    /// If the join takes tokens now, returns whether the gateway fires.
    fn move_join(
        &mut self,
        graph: Slot,
        join: &mut Join,
        rule: &JoinRule,
    ) -> Outcome<Option<bool>> {
        if let JoinRule::Complex(condition) = rule
            && join.fired_by.is_empty()
        {
            let count = [Value::Int(join.total.into())];
            if !condition
                .as_ref()
                .map_or(Ok(true), |it| self.test(graph, it, &count))?
            {
                return Ok(None);
            }
            join.fired_by = join.tokens.iter().map(|&count| count > 0).collect();
            join.take(|_| 1);
            return Ok(Some(true));
        }
        let drains = matches!(rule, JoinRule::Inclusive { drains: true });
        if self.expects_token(graph, join, drains)? {
            return Ok(None);
        }
        let fired_by = std::mem::take(&mut join.fired_by);
        join.take(|edge| match fired_by.get(edge) {
            Some(true) => 0,
            _ if drains => u32::MAX,
            _ => 1,
        });
        Ok(Some(fired_by.is_empty()))
    }

    /// Whether some token can reach an edge that has brought none, and none that has. A join that drains
    /// waits for a token on any edge.
    fn expects_token(&mut self, graph: Slot, join: &Join, drains: bool) -> Outcome<bool> {
        let has_brought = |edge: usize| {
            !drains && (join.tokens[edge] > 0 || join.fired_by.get(edge) == Some(&true))
        };
        if (0..join.tokens.len()).all(has_brought) {
            return Ok(false);
        }
        let others = self.arena.joins(graph)?.iter();
        let others = others.filter(|other| other.total > 0 && other.gateway != join.gateway);
        let mut at_joins: Vec<NodeId> = others.map(|other| other.gateway).collect();
        let mut child = self.arena.get(graph)?.children;
        let (mut tried, mut seen) = (Nodes::default(), Nodes::default());
        loop {
            let place = match child {
                Some(slot) => {
                    let activation = self.arena.get(slot)?;
                    child = activation.next;
                    activation.record.node
                }
                None => match at_joins.pop() {
                    Some(gateway) => gateway,
                    None => return Ok(false),
                },
            };
            if tried.insert(place) {
                seen.clear();
                let reached = edges_reached(self.program, place, join.gateway, &mut seen);
                self.spend(seen.len() as u32 / 4);
                if !reached.is_empty() && !reached.into_iter().any(has_brought) {
                    return Ok(true);
                }
            }
        }
    }
}

/// The positions of the gateway's incoming edges that a token can reach without passing the gateway.
fn edges_reached(program: &Program, from: NodeId, gateway: NodeId, seen: &mut Nodes) -> Vec<usize> {
    let incoming = rule_of(program, gateway).0;
    let (mut reached, mut pending) = (Vec::new(), vec![from]);
    while let Some(node) = pending.pop() {
        for edge in program.exits(node) {
            match incoming.binary_search(&edge) {
                Ok(position) => reached.push(position),
                Err(_) => pending.extend(Some(program[edge].to).filter(|&next| seen.insert(next))),
            }
        }
    }
    reached
}

fn rule_of(program: &Program, node: NodeId) -> (&[EdgeId], &JoinRule) {
    match &program[node].kind {
        NodeKind::Gateway { incoming, join, .. } => (incoming, join),
        _ => (&[], &JoinRule::Nothing),
    }
}

/// The edges of which a node needs a token each.
pub(crate) fn joined_edges(kind: &NodeKind) -> &[EdgeId] {
    match kind {
        NodeKind::Gateway {
            incoming,
            join: JoinRule::EveryEdge,
            ..
        } => incoming,
        _ => &[],
    }
}

impl Join {
    fn new(gateway: NodeId, edges: usize) -> Self {
        Self {
            gateway,
            tokens: vec![0; edges],
            edges_with_tokens: 0,
            total: 0,
            fired_by: Vec::new(),
        }
    }

    fn add(&mut self, edge: usize) -> Outcome {
        let count = self.tokens.get_mut(edge).ok_or(Halt::Corrupt)?;
        self.edges_with_tokens += u32::from(*count == 0);
        *count = count.saturating_add(1);
        self.total = self.total.saturating_add(1);
        Ok(())
    }

    /// Takes from each edge as many tokens as it has, up to a limit.
    fn take(&mut self, limit: impl Fn(usize) -> u32) {
        (self.edges_with_tokens, self.total) = (0, 0);
        for (edge, count) in self.tokens.iter_mut().enumerate() {
            *count = count.saturating_sub(limit(edge));
            self.edges_with_tokens += u32::from(*count > 0);
            self.total = self.total.saturating_add(*count);
        }
    }
}
