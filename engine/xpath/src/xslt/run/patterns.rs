//! Whether a node matches a pattern, which is read from its end.

use super::scope::{Scope, Within};
use crate::xpath::Focus;
use crate::xpath::syntax::{Axis, Expr, Start, Step};
use crate::xslt::program::Expression;
use crate::{Error, Kind, Node};

fn may_select(step: &Step, node: Node) -> bool {
    step.accepts(node)
        && match step.axis {
            Axis::Attribute => node.kind() == Kind::Attribute,
            Axis::DescendantOrSelf => true,
            _ => node.is_child(),
        }
}

impl<'a> Scope<'_, 'a> {
    pub fn matches(&self, pattern: &Expression, node: Node<'a>) -> Result<bool, Error> {
        for alternative in 0..pattern.alternatives().len() {
            self.run.meter.spend(1)?;
            if self.matches_alternative(pattern, alternative, node)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn matches_alternative(
        &self,
        pattern: &Expression,
        index: usize,
        node: Node<'a>,
    ) -> Result<bool, Error> {
        let expr = &pattern.alternatives()[index];
        let steps = match expr {
            Expr::Path(_, steps) => &steps[..],
            _ => &[],
        };
        if steps.last().is_some_and(|it| !may_select(it, node)) {
            return Ok(false);
        }
        let within = Within(*self, pattern);
        // The nodes from which the later steps lead to the node. They are its ancestors, innermost first.
        let mut origins = vec![node];
        for step in steps.iter().rev() {
            let mut earlier = Vec::new();
            self.run.meter.spend(1 + origins.len())?;
            for origin in origins {
                if !may_select(step, origin) || !within.passes(step, origin)? {
                    continue;
                }
                if let Axis::Child | Axis::Attribute = step.axis {
                    earlier.extend(origin.parent());
                } else {
                    earlier.extend(
                        origin
                            .lineage()
                            .skip(usize::from(step.axis == Axis::Descendant)),
                    );
                    break;
                }
            }
            origins = earlier;
        }
        let anchor = match expr {
            Expr::Path(Start::Context, _) => return Ok(!origins.is_empty()),
            Expr::Path(Start::Root, _) => return Ok(origins.last() == Some(&node.tree().root())),
            Expr::Path(Start::Nodes(anchor), _) => anchor,
            anchor => anchor,
        };
        let found = within.evaluator().evaluate(anchor, Some(Focus::on(node)))?;
        let found = found.into_nodes("a pattern")?;
        Ok(origins.iter().any(|&it| holds(&found, it)))
    }
}

/// Whether a node is in a node-set of its tree.
fn holds(nodes: &[Node], node: Node) -> bool {
    nodes
        .binary_search_by_key(&node.place(), |it| it.place())
        .is_ok()
}

impl<'a> Within<'_, 'a> {
    fn passes(&self, step: &Step, node: Node<'a>) -> Result<bool, Error> {
        let Some(parent) = node.parent().filter(|_| step.is_positional()) else {
            return self.evaluator().passes(node, &step.predicates);
        };
        let (run, which) = (self.0.run, (std::ptr::from_ref(step).addr(), parent));
        if let Some(selected) = run.selected.borrow().get(&which) {
            return Ok(holds(selected, node));
        }
        let selected = self.evaluator().step(&[parent], step)?;
        let passes = holds(&selected, node);
        if self.1.has_no_locals() {
            run.meter
                .make(size_of_val(&which) + size_of_val(&selected) + size_of_val(&*selected))?;
            run.selected.borrow_mut().insert(which, selected);
        }
        Ok(passes)
    }
}
