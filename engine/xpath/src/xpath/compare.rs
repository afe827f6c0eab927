//! Comparisons. Those of node-sets take time in proportion to their sizes, and not to their product.

use std::collections::BTreeSet;

use super::object::parse_number;
use super::syntax::Operator;
use super::{Meter, Object};
use crate::{Error, Node};

fn holds(operator: Operator, left: f64, right: f64) -> bool {
    match operator {
        Operator::Equal => left == right,
        Operator::NotEqual => left != right,
        Operator::Less => left < right,
        Operator::LessOrEqual => left <= right,
        Operator::Greater => left > right,
        _ => left >= right,
    }
}

impl Meter {
    pub(super) fn compare(
        &self,
        operator: Operator,
        left: &Object,
        right: &Object,
    ) -> Result<bool, Error> {
        use Object::{Boolean, Nodes, Number, String};
        let wants_equal = operator == Operator::Equal;
        let is_equality = wants_equal || operator == Operator::NotEqual;
        let truth = |object: &Object| f64::from(object.to_boolean());
        match (left, right) {
            (Boolean(_), Nodes(_)) | (Nodes(_), Boolean(_)) => {
                Ok(holds(operator, truth(left), truth(right)))
            }
            _ if !is_equality => {
                // Some pair is in order if the most favourable one is.
                let (low, high) = (f64::min, f64::max);
                let is_less = matches!(operator, Operator::Less | Operator::LessOrEqual);
                let left = self.extreme(left, if is_less { low } else { high })?;
                let right = self.extreme(right, if is_less { high } else { low })?;
                Ok(holds(operator, left, right))
            }
            (Boolean(_), _) | (_, Boolean(_)) => Ok(holds(operator, truth(left), truth(right))),
            (Nodes(left), Nodes(right)) => {
                let (few, many) = if left.len() < right.len() {
                    (left, right)
                } else {
                    (right, left)
                };
                let mut texts = BTreeSet::new();
                for &node in few {
                    let text = self.text(node)?;
                    if let std::borrow::Cow::Owned(text) = &text {
                        self.make(text.len())?;
                    }
                    texts.insert(text);
                }
                self.any(many, &|text| match wants_equal {
                    true => texts.contains(text),
                    false => texts.len() > usize::from(texts.contains(text)),
                })
            }
            (Nodes(nodes), Number(number)) | (Number(number), Nodes(nodes)) => {
                self.any(nodes, &|text| holds(operator, parse_number(text), *number))
            }
            (Nodes(nodes), String(wanted)) | (String(wanted), Nodes(nodes)) => {
                self.any(nodes, &|text| (text == wanted) == wants_equal)
            }
            (String(left), String(right)) => Ok((left == right) == wants_equal),
            _ => Ok(holds(operator, left.to_number(), right.to_number())),
        }
    }

    fn any(&self, nodes: &[Node], test: &dyn Fn(&str) -> bool) -> Result<bool, Error> {
        for &node in nodes {
            if test(&self.text(node)?) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn extreme(&self, object: &Object, choose: fn(f64, f64) -> f64) -> Result<f64, Error> {
        match object {
            Object::Nodes(nodes) => nodes.iter().try_fold(f64::NAN, |best, &node| {
                Ok(choose(best, parse_number(&self.text(node)?)))
            }),
            other => Ok(other.to_number()),
        }
    }
}
