//! Walks a syntax tree. The parser has bounded its height, and so this recursion.

use crate::budget::Budget;
use crate::library::{Call, Function};
use crate::operators::{self, Binary, Unary};
use crate::syntax::{Chain, Kind, Node};
use crate::{EvalError, Map, Name, Text, Timestamp, Value, Write};

const SHORT_NAME_BYTES: usize = 64;

pub(crate) struct Evaluator<'a> {
    source: &'a str,
    names: &'a [Name],
    inputs: &'a [Option<Value>],
    pub(crate) now: Timestamp,
    pub(crate) budget: Budget,
    /// The arguments of the lambdas being run, outermost first.
    pub(crate) locals: Vec<Value>,
    pub(crate) writes: Vec<Write>,
}

/// The value of a literal, of a variable, or of an operator on two of them that are integers.
/// Loop counters and their tests need nothing more.
#[inline(always)]
pub(crate) fn shortcut(node: &Node, inputs: &[Option<Value>]) -> Option<Value> {
    match &node.kind {
        Kind::Binary(operator, operands) => {
            let [a, b] = &**operands;
            operator.on_ints(leaf(a, inputs)?.as_int()?, leaf(b, inputs)?.as_int()?)
        }
        _ => leaf(node, inputs).cloned(),
    }
}

#[inline(always)]
fn leaf<'a>(node: &'a Node, inputs: &'a [Option<Value>]) -> Option<&'a Value> {
    match &node.kind {
        Kind::Literal(value) => Some(value),
        Kind::Variable(index) => inputs.get(*index)?.as_ref(),
        _ => None,
    }
}

impl<'a> Evaluator<'a> {
    pub(crate) fn new(
        source: &'a str,
        names: &'a [Name],
        inputs: &'a [Option<Value>],
        now: Timestamp,
    ) -> Self {
        Self {
            source,
            names,
            inputs,
            now,
            budget: Budget::new(),
            locals: Vec::new(),
            writes: Vec::new(),
        }
    }

    pub(crate) fn evaluate(&mut self, node: &Node) -> Result<Value, EvalError> {
        match self.borrow(node) {
            Some(value) => Ok(value.clone()),
            None => self.compute(node).map_err(|error| self.locate(error, node)),
        }
    }

    /// Finds a literal, a variable or a path such as `order.customer.name` where it lies, without
    /// counting references on the way. A long name is left to `compute`, which pays for hashing it.
    fn borrow<'v>(&'v self, node: &'v Node) -> Option<&'v Value> {
        match &node.kind {
            Kind::Local(index) => self.locals.get(*index),
            Kind::Member(parts) => {
                let name = leaf(&parts[1], self.inputs)?
                    .as_str()
                    .filter(|name| name.len() <= SHORT_NAME_BYTES)?;
                self.borrow(&parts[0])?.get(name)
            }
            _ => leaf(node, self.inputs),
        }
    }

    /// Evaluates what is then read in full, such as a key.
    pub(crate) fn whole(&mut self, node: &Node) -> Result<Value, EvalError> {
        let value = self.evaluate(node)?;
        self.budget.read(&value)?;
        Ok(value)
    }

    #[cold]
    fn locate(&self, error: EvalError, node: &Node) -> EvalError {
        error.within(&self.source[node.span.clone()])
    }

    fn compute(&mut self, node: &Node) -> Result<Value, EvalError> {
        match &node.kind {
            Kind::Literal(value) => Ok(value.clone()),
            Kind::Variable(index) => leaf(node, self.inputs).cloned().ok_or_else(|| {
                let name = &self.names[*index].text;
                EvalError::new(format!("there is no variable `{name}`")).located()
            }),
            Kind::Optional(index) => Ok(self.input(*index).cloned().unwrap_or_default()),
            Kind::Exists(index) => Ok(self.input(*index).is_some().into()),
            Kind::Write {
                is_local,
                variables,
            } => self.write(*is_local, variables),
            Kind::Local(index) => Ok(self.locals[*index].clone()),
            Kind::Unary(Unary::Negate, operand) => Unary::Negate.apply(&self.whole(operand)?),
            Kind::Unary(operator, operand) => operator.apply(&self.evaluate(operand)?),
            Kind::Binary(operator, operands) => self.binary(*operator, operands),
            Kind::Chain(Chain::And, operands) => {
                self.find(operands, false).map(|found| (!found).into())
            }
            Kind::Chain(Chain::Or, operands) => self.find(operands, true).map(Value::Bool),
            Kind::Chain(Chain::Concat, parts) => self.concat(parts),
            Kind::Conditional(parts) => {
                let [condition, then, otherwise] = &**parts;
                let branch = if self.condition(condition)? {
                    then
                } else {
                    otherwise
                };
                self.evaluate(branch)
            }
            Kind::Member(parts) => match self.evaluate(&parts[0])? {
                Value::Null => Ok(Value::Null),
                base => operators::member(&base, &self.whole(&parts[1])?),
            },
            Kind::List(items) => self.list(items),
            Kind::Map(entries) => self.map(entries),
            Kind::Call {
                function,
                arguments,
                is_method,
            } => self.call(function, arguments, *is_method),
            Kind::Lambda { body, steps, .. } => {
                self.budget.spend(*steps)?;
                self.evaluate(body)
            }
            Kind::Foreign(evaluate) => evaluate(self.inputs),
        }
    }

    fn input(&self, index: usize) -> Option<&Value> {
        self.inputs.get(index)?.as_ref()
    }

    fn write(&mut self, is_local: bool, variables: &Node) -> Result<Value, EvalError> {
        match self.whole(variables)? {
            Value::Map(variables) => self.writes.push(Write {
                is_local,
                variables,
            }),
            other => return Err(other.is_not("an object")),
        }
        Ok(Value::Null)
    }

    fn binary(&mut self, operator: Binary, [a, b]: &[Node; 2]) -> Result<Value, EvalError> {
        let (a, b) = (self.evaluate(a)?, self.evaluate(b)?);
        if let (Value::Int(a), Value::Int(b)) = (&a, &b)
            && let Some(result) = operator.on_ints(*a, *b)
        {
            return Ok(result);
        }
        if operator.is_comparison() {
            self.budget.read_both(&a, &b)?;
        } else {
            self.budget.read(&a)?;
            self.budget.read(&b)?;
        }
        operator.apply(&a, &b)
    }

    fn condition(&mut self, node: &Node) -> Result<bool, EvalError> {
        self.evaluate(node)?
            .to_bool()
            .map_err(|error| self.locate(error, node))
    }

    /// Whether any of the conditions is `wanted`. Those after it are not evaluated.
    fn find(&mut self, conditions: &[Node], wanted: bool) -> Result<bool, EvalError> {
        for condition in conditions {
            if self.condition(condition)? == wanted {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn concat(&mut self, parts: &[Node]) -> Result<Value, EvalError> {
        let mut text = String::new();
        for part in parts {
            let part = self.evaluate(part)?;
            self.budget.write(&mut text, &part)?;
        }
        Ok(text.into())
    }

    fn list(&mut self, nodes: &[Node]) -> Result<Value, EvalError> {
        let mut items = Vec::with_capacity(nodes.len());
        for node in nodes {
            items.push(self.evaluate(node)?);
        }
        self.budget.admit(items.into())
    }

    fn map(&mut self, entries: &[Node]) -> Result<Value, EvalError> {
        let mut map = Map::default();
        map.reserve(entries.len() / 2);
        for [key, value] in entries.as_chunks().0 {
            map.insert(property_name(&self.whole(key)?)?, self.evaluate(value)?);
        }
        self.budget.admit(map.into())
    }

    fn call(
        &mut self,
        function: &Function,
        nodes: &[Node],
        is_method: bool,
    ) -> Result<Value, EvalError> {
        let (lambda, nodes) = match nodes.split_last() {
            Some((
                last @ Node {
                    kind: Kind::Lambda { .. },
                    ..
                },
                others,
            )) => (Some(last), others),
            _ => (None, nodes),
        };
        let mut arguments = Vec::with_capacity(nodes.len());
        for node in nodes {
            let argument = self.evaluate(node)?;
            if is_method && arguments.is_empty() && argument.is_null() {
                return Ok(Value::Null);
            }
            arguments.push(argument);
        }
        (function.run)(&mut Call {
            evaluator: self,
            arguments: &arguments,
            lambda,
        })
    }
}

/// The name under which `key` is stored in an object.
pub(crate) fn property_name(key: &Value) -> Result<Text, EvalError> {
    match key {
        Value::Text(name) => Ok(name.clone()),
        Value::Null | Value::List(_) | Value::Map(_) => Err(key.is_not("a property name")),
        _ => Ok(key.to_key()),
    }
}
