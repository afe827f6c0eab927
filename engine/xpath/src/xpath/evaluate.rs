//! Evaluation. Every node-set is in document order, with each node once.

use std::collections::HashSet;

use super::syntax::{Axis, Expr, Operator, Predicate, Start, Step};
use super::{Meter, Object};
use crate::{Error, Node};

/// The context node, with its place among those that are being looked at.
#[derive(Clone, Copy)]
pub(crate) struct Focus<'a> {
    pub node: Node<'a>,
    pub position: usize,
    pub size: usize,
}

impl<'a> Focus<'a> {
    pub fn on(node: Node<'a>) -> Self {
        let (position, size) = (1, 1);
        Self {
            node,
            position,
            size,
        }
    }

    pub fn needed(focus: Option<Self>) -> Result<Self, Error> {
        focus.ok_or_else(|| Error::new("there is no context node here"))
    }
}

/// Variables and calls, by their indexes in the expression.
pub(crate) trait Host<'a> {
    fn variable(&self, index: usize) -> Result<Object<'a>, Error>;

    fn call(
        &self,
        index: usize,
        arguments: Vec<Object<'a>>,
        focus: Option<Focus<'a>>,
    ) -> Result<Object<'a>, Error>;
}

pub(crate) struct Evaluator<'e, 'a> {
    pub host: &'e dyn Host<'a>,
    pub meter: &'e Meter,
}

/// Copying this many nodes takes about as long as visiting one.
const COPIES_PER_STEP: usize = 8;

impl<'a> Evaluator<'_, 'a> {
    pub fn evaluate(&self, expr: &Expr, focus: Option<Focus<'a>>) -> Result<Object<'a>, Error> {
        self.meter.spend(1)?;
        let object = match expr {
            Expr::Number(number) => return Ok(Object::Number(*number)),
            Expr::Literal(text) => Ok(Object::String(text.clone())),
            Expr::Variable(index) => self.host.variable(*index),
            Expr::Negate(inner) => self.number(inner, focus).map(|it| Object::Number(-it)),
            Expr::Operations(first, rest) => self.operations(first, rest, focus),
            Expr::Union(parts) => self.union(parts, focus).map(Object::Nodes),
            Expr::Core(function, arguments) => self.core(*function, arguments, focus),
            Expr::Call(index, arguments) => self.call(*index, arguments, focus),
            Expr::Filter(inner, predicates) => {
                self.filter(inner, predicates, focus).map(Object::Nodes)
            }
            Expr::Path(start, steps) => self.path(start, steps, focus).map(Object::Nodes),
        };
        match &object {
            Ok(Object::String(text)) => self.meter.make(text.len())?,
            Ok(Object::Nodes(nodes)) => self.meter.spend(nodes.len() / COPIES_PER_STEP)?,
            _ => {}
        }
        object
    }

    pub fn number(&self, expr: &Expr, focus: Option<Focus<'a>>) -> Result<f64, Error> {
        self.meter.number(&self.evaluate(expr, focus)?)
    }

    fn call(
        &self,
        index: usize,
        arguments: &[Expr],
        focus: Option<Focus<'a>>,
    ) -> Result<Object<'a>, Error> {
        let mut values = Vec::with_capacity(arguments.len());
        for argument in arguments {
            values.push(self.evaluate(argument, focus)?);
        }
        self.host.call(index, values, focus)
    }

    fn operations(
        &self,
        first: &Expr,
        rest: &[(Operator, Expr)],
        focus: Option<Focus<'a>>,
    ) -> Result<Object<'a>, Error> {
        let mut left = self.evaluate(first, focus)?;
        for (operator, operand) in rest {
            left = match operator {
                Operator::Or if left.to_boolean() => Object::Boolean(true),
                Operator::And if !left.to_boolean() => Object::Boolean(false),
                _ => self.apply(*operator, &left, &self.evaluate(operand, focus)?)?,
            };
        }
        Ok(left)
    }

    fn apply(
        &self,
        operator: Operator,
        left: &Object,
        right: &Object,
    ) -> Result<Object<'a>, Error> {
        if !operator.is_arithmetic() {
            return Ok(Object::Boolean(match operator {
                Operator::Or | Operator::And => right.to_boolean(),
                _ => self.meter.compare(operator, left, right)?,
            }));
        }
        let (left, right) = (self.meter.number(left)?, self.meter.number(right)?);
        Ok(Object::Number(match operator {
            Operator::Add => left + right,
            Operator::Subtract => left - right,
            Operator::Multiply => left * right,
            Operator::Divide => left / right,
            _ => left % right,
        }))
    }

    fn union(&self, parts: &[Expr], focus: Option<Focus<'a>>) -> Result<Vec<Node<'a>>, Error> {
        let mut nodes = Vec::new();
        for part in parts {
            let found = self.evaluate(part, focus)?.into_nodes("`|`")?;
            self.meter.make(size_of_val(&*found))?;
            nodes.extend(found);
        }
        self.meter.sort(&mut nodes)?;
        Ok(nodes)
    }

    fn filter(
        &self,
        inner: &Expr,
        predicates: &[Predicate],
        focus: Option<Focus<'a>>,
    ) -> Result<Vec<Node<'a>>, Error> {
        let mut nodes = self.evaluate(inner, focus)?.into_nodes("a predicate")?;
        self.retain(&mut nodes, 0, predicates)?;
        Ok(nodes)
    }

    fn path(
        &self,
        start: &Start,
        steps: &[Step],
        focus: Option<Focus<'a>>,
    ) -> Result<Vec<Node<'a>>, Error> {
        let (mut nodes, rest) = match (start, steps) {
            (Start::Nodes(inner), _) => (self.evaluate(inner, focus)?.into_nodes("`/`")?, steps),
            (Start::Context, [first, rest @ ..]) => {
                (self.step(&[Focus::needed(focus)?.node], first)?, rest)
            }
            _ => (vec![Focus::needed(focus)?.node.tree().root()], steps),
        };
        for step in rest {
            nodes = self.step(&nodes, step)?;
        }
        Ok(nodes)
    }

    pub fn step(&self, from: &[Node<'a>], step: &Step) -> Result<Vec<Node<'a>>, Error> {
        let mut found = Vec::new();
        // Where positions do not count, a walk that meets an earlier one can find nothing new.
        let may_meet = from.len() > 1 && step.axis.overlaps() && !step.is_positional();
        let mut visited = may_meet.then(HashSet::new);
        self.meter.spend(1 + from.len())?;
        for index in 0..from.len() {
            // What precedes a node precedes all later ones.
            let is_last_first = may_meet && step.axis == Axis::Preceding;
            let node = from[if is_last_first {
                from.len() - 1 - index
            } else {
                index
            }];
            let start = found.len();
            self.select(node, step, visited.as_mut(), &mut found)?;
            if step.axis.is_reverse() {
                found[start..].reverse();
            }
            if from.len() > 1 {
                self.meter.make(size_of_val(&found[start..]))?;
            }
        }
        if from.len() > 1 {
            self.meter.sort(&mut found)?;
        }
        Ok(found)
    }

    /// Adds what a step selects from one node, in the order of its axis.
    fn select(
        &self,
        from: Node<'a>,
        step: &Step,
        mut visited: Option<&mut HashSet<Node<'a>>>,
        found: &mut Vec<Node<'a>>,
    ) -> Result<(), Error> {
        // Predicates are tested on the way, up to one that counts. If that is a number, the walk ends there.
        let plain = step.predicates.iter().take_while(|it| !it.is_positional);
        let (plain, counting) = step.predicates.split_at(plain.count());
        let enough = match counting.first().map(|it| &it.expr) {
            Some(Expr::Number(position)) => *position,
            _ => f64::INFINITY,
        };
        let start = found.len();
        if step.axis == Axis::Namespace {
            self.meter.spend(from.namespace_cost())?;
        }
        for node in step.axis.walk(from) {
            self.meter.spend(1)?;
            if visited.as_mut().is_some_and(|it| !it.insert(node)) {
                break;
            }
            if step.accepts(node) && self.passes(node, plain)? {
                found.push(node);
                if (found.len() - start) as f64 >= enough {
                    break;
                }
            }
        }
        self.retain(found, start, counting)
    }

    /// Whether a node passes predicates that are not positional.
    pub fn passes(&self, node: Node<'a>, predicates: &[Predicate]) -> Result<bool, Error> {
        for predicate in predicates {
            if !self
                .evaluate(&predicate.expr, Some(Focus::on(node)))?
                .to_boolean()
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Keeps, of the nodes from `start` on, those that pass.
    fn retain(
        &self,
        nodes: &mut Vec<Node<'a>>,
        start: usize,
        predicates: &[Predicate],
    ) -> Result<(), Error> {
        for predicate in predicates {
            let (size, mut kept) = (nodes.len() - start, start);
            for position in 1..=size {
                let node = nodes[start + position - 1];
                let passes = match self.evaluate(
                    &predicate.expr,
                    Some(Focus {
                        node,
                        position,
                        size,
                    }),
                )? {
                    Object::Number(wanted) if predicate.is_same_for_all => {
                        if wanted.fract() == 0.0 && (1.0..=size as f64).contains(&wanted) {
                            nodes[start] = nodes[start + wanted as usize - 1];
                            kept += 1;
                        }
                        break;
                    }
                    Object::Number(wanted) => wanted == position as f64,
                    other => other.to_boolean(),
                };
                if passes {
                    nodes[kept] = node;
                    kept += 1;
                }
            }
            nodes.truncate(kept);
        }
        Ok(())
    }
}
