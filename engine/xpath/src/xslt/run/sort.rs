//! The nodes that a loop visits, in their order.

use std::cmp::Ordering;

use super::scope::Scope;
use crate::xpath::{Focus, parse_number};
use crate::xslt::program::{SORT_OPTIONS, Selection, Sort, choice};
use crate::{Error, Node};

#[derive(PartialEq, PartialOrd)]
enum Key {
    /// NaN is none, which comes first.
    Number(Option<f64>),
    Text(String),
    /// The text in lower case, and which of its characters have the case that comes second.
    Caseless(String, Vec<bool>),
}

impl<'a> Scope<'_, 'a> {
    pub fn select(&self, selection: &Selection) -> Result<Vec<Node<'a>>, Error> {
        let nodes = match &selection.select {
            Some(select) => self.evaluate(select)?.into_nodes("select")?,
            None => self.focus.node.children().collect(),
        };
        if selection.sorts.is_empty() {
            return Ok(nodes);
        }
        let columns = selection.sorts.iter().map(|it| self.keys(it, &nodes));
        let columns = columns.collect::<Result<Vec<_>, _>>()?;
        let mut order: Vec<usize> = (0..nodes.len()).collect();
        order.sort_by(|&a, &b| {
            let compare = |(keys, is_descending): &(Vec<Key>, bool)| {
                let (a, b) = if *is_descending { (b, a) } else { (a, b) };
                keys[a].partial_cmp(&keys[b]).filter(|it| it.is_ne())
            };
            columns.iter().find_map(compare).unwrap_or(Ordering::Equal)
        });
        Ok(order.into_iter().map(|it| nodes[it]).collect())
    }

    /// The key of each node, and whether they descend.
    fn keys(&self, sort: &Sort, nodes: &[Node<'a>]) -> Result<(Vec<Key>, bool), Error> {
        let mut options = [None; 3];
        for (index, (attribute, values)) in SORT_OPTIONS.into_iter().enumerate() {
            if let Some(text) = &sort.options[index] {
                options[index] =
                    Some(choice(attribute, values, &self.text(text)?).map_err(Error::new)?);
            }
        }
        let ([is_number, is_descending, is_lower_first], meter, size) =
            (options, self.run.meter, nodes.len());
        meter.make(size * size_of::<Key>())?;
        meter.spend(size * (size + 1).ilog2() as usize / 2)?;
        let mut keys = Vec::with_capacity(size);
        for (&node, position) in nodes.iter().zip(1..) {
            let scope = Scope {
                focus: Focus {
                    node,
                    position,
                    size,
                },
                ..*self
            };
            let text = meter.string(scope.evaluate(&sort.select)?)?;
            keys.push(match (is_number, is_lower_first) {
                (Some(true), _) => Key::Number(Some(parse_number(&text)).filter(|it| !it.is_nan())),
                (_, None) => Key::Text(text),
                (_, Some(is_lower_first)) => {
                    let cases = text.chars().map(|it| it.is_uppercase() == is_lower_first);
                    Key::Caseless(text.to_lowercase(), cases.collect())
                }
            });
        }
        Ok((keys, is_descending == Some(true)))
    }
}
