//! Why a condition is true or false: the parts that decided it, with their values.

use crate::evaluator::Evaluator;
use crate::operators::{Binary, Unary};
use crate::syntax::{Chain, Kind, Node};
use crate::{Expression, Timestamp, Value};

const MOST_CHARS: usize = 60;

impl Expression {
    /// Its value as a condition, and the facts that are enough to give it that value, such as
    /// `amount 1,250 > 1,000`. There is nothing if it cannot be evaluated.
    pub fn grounds(&self, inputs: &[Option<Value>], now: Timestamp) -> Option<(bool, Vec<String>)> {
        let mut witness = Witness {
            expression: self,
            evaluator: Evaluator::new(self.source(), self.names(), inputs, now),
            facts: Vec::new(),
        };
        Some((witness.test(&self.0.root)?, witness.facts))
    }
}

struct Witness<'a> {
    expression: &'a Expression,
    evaluator: Evaluator<'a>,
    facts: Vec<String>,
}

impl Witness<'_> {
    fn test(&mut self, node: &Node) -> Option<bool> {
        let (holds, fact) = match &node.kind {
            Kind::Unary(Unary::Not, operand) => return self.test(operand).map(|holds| !holds),
            Kind::Chain(chain @ (Chain::And | Chain::Or), operands) => {
                return self.find(operands, *chain == Chain::Or);
            }
            Kind::Conditional(parts) => {
                let branch = if self.test(&parts[0])? { 1 } else { 2 };
                return self.test(&parts[branch]);
            }
            Kind::Binary(operator, operands) if operator.is_comparison() => {
                self.compare(*operator, operands)?
            }
            Kind::Unary(Unary::Empty, operand) => {
                let holds = self.evaluator.evaluate(node).ok()?.as_bool()?;
                let not = if holds { "" } else { "not " };
                (holds, format!("{} is {not}empty", self.source(operand)))
            }
            _ => {
                let value = self.evaluator.evaluate(node).ok()?;
                let fact = match node.kind {
                    Kind::Literal(_) => format!("the condition is always {}", readable(&value)),
                    _ => format!("{} is {}", self.source(node), readable(&value)),
                };
                (value.to_bool().ok()?, fact)
            }
        };
        self.facts.push(fact);
        Some(holds)
    }

    /// One operand that is `decisive` is the whole reason. Without one, all of them are.
    fn find(&mut self, operands: &[Node], decisive: bool) -> Option<bool> {
        let first = self.facts.len();
        for operand in operands {
            let own = self.facts.len();
            if self.test(operand)? == decisive {
                self.facts.drain(first..own);
                return Some(decisive);
            }
        }
        Some(!decisive)
    }

    fn compare(&mut self, operator: Binary, [left, right]: &[Node; 2]) -> Option<(bool, String)> {
        let a = self.evaluator.evaluate(left).ok()?;
        let b = self.evaluator.evaluate(right).ok()?;
        let is_true = |operator: Binary| operator.apply(&a, &b).ok()?.as_bool();
        let (sign, opposite, opposite_sign) = match operator {
            Binary::Less => ("<", Binary::GreaterOrEqual, "≥"),
            Binary::LessOrEqual => ("≤", Binary::Greater, ">"),
            Binary::Greater => (">", Binary::LessOrEqual, "≤"),
            Binary::GreaterOrEqual => ("≥", Binary::Less, "<"),
            Binary::NotEqual => ("≠", Binary::Equal, "="),
            _ => ("=", Binary::NotEqual, "≠"),
        };
        let holds = is_true(operator)?;
        let sign = match holds {
            true => sign,
            false if is_true(opposite)? => opposite_sign,
            // Null is neither less nor greater than anything.
            false => "cannot be compared with",
        };
        let fact = match right.kind {
            Kind::Literal(_) if sign == "=" => format!("{} is {}", self.source(left), readable(&a)),
            _ => format!("{} {sign} {}", self.side(left, &a), self.side(right, &b)),
        };
        Some((holds, fact))
    }

    fn side(&self, node: &Node, value: &Value) -> String {
        match node.kind {
            Kind::Literal(_) => readable(value),
            Kind::Variable(_) | Kind::Member(_) | Kind::Call { .. } => {
                format!("{} {}", self.source(node), readable(value))
            }
            _ => format!("({}) {}", self.source(node), readable(value)),
        }
    }

    fn source(&self, node: &Node) -> String {
        format!(
            "{:.MOST_CHARS$}",
            &self.expression.source()[node.span.clone()]
        )
    }
}

/// JSON that is cut short, with commas between the thousands of a number.
fn readable(value: &Value) -> String {
    let mut text = value.to_string();
    if matches!(value, Value::Int(_) | Value::Float(_)) && !text.contains('e') {
        text.truncate(text.strip_suffix(".0").map_or(text.len(), str::len));
        let first = usize::from(text.starts_with('-'));
        let mut place = text.find('.').unwrap_or(text.len());
        while place > first + 3 {
            place -= 3;
            text.insert(place, ',');
        }
    }
    if let Some((end, _)) = text.char_indices().nth(MOST_CHARS) {
        text.replace_range(end.., "…");
    }
    text
}
