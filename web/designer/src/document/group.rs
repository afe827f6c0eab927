//! Edits of several steps at once: wrapping them in a block, and unwrapping one.

use std::sync::Arc;

use foldhash::HashSet;
use serde_json::Value;

use super::{Document, Gap, Key, Kind, Node, Outcome, Slot, count};
use crate::language::t;

impl Document {
    /// Those of the nodes that none of the others holds, in reading order.
    pub fn topmost(&self, keys: &[Key]) -> Vec<Key> {
        if keys.len() == 1 || self.notation().is_some() {
            return keys.to_vec();
        }
        let keys = HashSet::from_iter(keys.iter().copied());
        let is_top = |key: &Key| {
            keys.contains(key)
                && !self
                    .ancestry(*key)
                    .skip(1)
                    .any(|node| keys.contains(&node.key))
        };
        self.nodes().map(|node| node.key).filter(is_top).collect()
    }

    /// Checks that the nodes are neighbours in one list.
    pub(super) fn check_run(&self, keys: &[Key]) -> Result<(), String> {
        let follows = |pair: &[Key]| {
            self.sibling(pair[0], 1)
                .is_some_and(|next| next.key == pair[1])
        };
        match keys.windows(2).all(follows) {
            true => Ok(()),
            false => Err(t!("Select steps that follow one another.").into()),
        }
    }

    pub fn can_wrap(&self, node: &Node) -> bool {
        node.kind.is_activity() && node.slot != Slot::Nodes && !self.is_lane(node)
    }

    /// Puts a run of steps into a new block. In a flow, each becomes a branch.
    pub fn wrap(&self, keys: &[Key], block: Value) -> Outcome {
        self.check_run(keys)?;
        if !keys.iter().all(|key| self.can_wrap(&self[*key])) {
            return Err(t!("Only the steps of a sequence can be wrapped.").into());
        }
        let mut block = Node::build(block, Slot::Steps, &mut self.ids(None));
        if keys.len() > 1 && self[keys[0]].slot == Slot::Branches && block.kind != Kind::Flow {
            return Err(t!("These run in parallel. Wrap their flow instead.").into());
        }
        let (key, steps) = (block.key, self.copies(keys));
        if block.kind == Kind::Flow {
            let spare = block
                .children
                .split_off(keys.len().min(block.children.len()));
            block.children = Node::moved(steps, Slot::Branches);
            block.children.extend(spare);
        } else {
            let mut lane = &mut block;
            while !lane.children.is_empty() {
                lane = Arc::make_mut(&mut lane.children[0]);
            }
            lane.children = Node::moved(steps, Slot::Steps);
        }
        let wrapped = self.replace(keys[0], keys.len(), vec![block]);
        Ok(wrapped.selecting(key).mend_references(self))
    }

    /// Adds an activity that runs at the same time as another.
    pub fn insert_beside(&self, key: Key, json: Value) -> Outcome {
        let lane = self.parent(key).filter(|parent| self.is_lane(parent));
        let branch = lane
            .filter(|lane| lane.children.len() == 1)
            .unwrap_or(&self[key]);
        if branch.slot == Slot::Branches {
            return self.insert_json(Gap::Arm(self.position(branch.key).0), json);
        }
        let mut flow = Kind::Flow.template();
        flow["branches"] = Value::Array(vec![Value::Null]);
        let wrapped = self.wrap(&[key], flow)?;
        wrapped.document.insert_json(Gap::Arm(wrapped.select), json)
    }

    pub fn can_unwrap(&self, node: &Node) -> bool {
        let holds_steps = node.kind.slots().any(|slot| !slot.is_handler());
        holds_steps && node.kind != Kind::Graph && self.can_wrap(node)
    }

    /// Puts the steps of a block in its place. Its variables go to the scope around it.
    pub fn unwrap(&self, key: Key) -> Outcome {
        let (block, title) = (&self[key], self.title(&self[key]));
        if !self.can_unwrap(block) {
            return Err(t!("{0} is no block of steps.", title));
        }
        let (mut steps, mut handlers, mut lanes) = (Vec::new(), Vec::new(), 0);
        for child in &block.children {
            let lane = match child.slot {
                slot if slot.is_handler() => {
                    handlers.push(child.clone());
                    continue;
                }
                Slot::Links => continue,
                Slot::Steps => vec![&**child],
                Slot::Body | Slot::Branches => self.lane(child),
                _ => self.lane(&child.children[0]),
            };
            lanes += usize::from(child.slot != Slot::Steps && !lane.is_empty());
            steps.extend(lane.into_iter().cloned());
        }
        match &mut steps[..] {
            [] if handlers.is_empty() => return self.delete(&[key]),
            _ if handlers.is_empty() => {}
            [only] if !only.children.iter().any(|child| child.slot.is_handler()) => {
                only.children.append(&mut handlers)
            }
            _ => {
                return Err(t!(
                    "The handlers of {0} would be lost. Move their steps out and delete them first.",
                    title
                ));
            }
        }
        let first = steps[0].key;
        if block.slot != Slot::Steps {
            steps = vec![Node::joined(steps, &mut self.ids(None))];
        }
        let (hoisted, mut side_effects) = self.hoist_declarations(block)?;
        if lanes > 1 {
            side_effects.push(t!("Its branches now run one after another.").into());
        }
        if let links @ 1.. = block.children_in(Slot::Links).count() {
            side_effects.push(t!("Removed its {0}.", count(links, t!("link"))));
        }
        let mut change = hoisted.replace(key, 1, steps).selecting(first);
        change.side_effects = side_effects;
        Ok(change.mend_references(self))
    }

    /// Declares a scope's variables and correlation sets in the scope around it too.
    fn hoist_declarations(&self, scope: &Node) -> Result<(Self, Vec<String>), String> {
        let mut around = self.ancestry(scope.key).skip(1);
        let outer = around
            .find(|node| node.kind == Kind::Scope)
            .unwrap_or(self.root());
        let (mut changed, mut side_effects) = (outer.clone(), Vec::new());
        for field in ["variables", "correlationSets"] {
            for item in scope.items(field) {
                let name = item["name"].as_str().unwrap_or_default();
                let mut holders = self.ancestry(outer.key);
                if holders.any(|node| node.items(field).iter().any(|other| other["name"] == name)) {
                    return Err(t!(
                        "There is another {0} outside it. Rename one of them first.",
                        name
                    ));
                }
                changed.push(field, item.clone());
                side_effects.push(t!("{0} now belongs to {1}.", name, self.title(outer)));
            }
        }
        Ok((
            self.update(outer.key, &mut |node| *node = changed.clone()),
            side_effects,
        ))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::tests::{errors, example, key, linked, titles};
    use super::*;

    #[test]
    fn unwrapping_undoes_wrapping() {
        let document = example();
        let run = [key(&document, "submit"), key(&document, "review")];
        for kind in [
            Kind::While,
            Kind::ForEach,
            Kind::Scope,
            Kind::Flow,
            Kind::Switch,
            Kind::Sequence,
        ] {
            let wrapped = document.wrap(&run, kind.template()).unwrap();
            assert_eq!(titles(&wrapped.document, "untilApproved").len(), 2);
            assert!(
                run.iter()
                    .all(|step| wrapped.document.is_within(*step, wrapped.select))
            );
            let unwrapped = wrapped.document.unwrap(wrapped.select).unwrap();
            assert_eq!(unwrapped.document.to_file(), document.to_file());
        }
        let apart = [run[0], key(&document, "largeClaim")];
        assert!(document.wrap(&apart, Kind::Scope.template()).is_err());
    }

    #[test]
    fn unwrapping_keeps_handlers_and_variables_and_reports_the_rest() {
        let document = linked();
        let scope = key(&document, "payment");
        let with = |name| {
            document
                .set(scope, &[("/variables", json!([{ "name": name }]))])
                .unwrap()
                .document
        };
        let unwrapped = with("fee").unwrap(scope).unwrap().document;
        assert_eq!(titles(&unwrapped, "pay"), ["Payment failed"]);
        assert_eq!(
            unwrapped.root().items("variables").last().unwrap()["name"],
            "fee"
        );
        assert!(with("amount").unwrap(scope).is_err());

        let change = document.unwrap(key(&document, "review")).unwrap();
        assert_eq!(
            change.side_effects,
            [
                "Its branches now run one after another.",
                "Removed its 1 link."
            ]
        );
        assert_eq!(errors(&change.document), [""; 0]);
    }

    #[test]
    fn a_step_beside_another_joins_its_flow_or_makes_one() {
        let document = example();
        let beside = |id| {
            document
                .insert_beside(key(&document, id), Kind::Wait.template())
                .unwrap()
                .document
        };
        assert_eq!(
            titles(&beside("checkBudget"), "review"),
            ["Check budget", "Manager approval", "Wait"]
        );
        assert_eq!(
            titles(&beside("submit"), "parallelFlow"),
            ["Submit claim", "Wait"]
        );
    }
}
