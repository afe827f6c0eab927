//! The places at which something can be added.

use super::{Document, Key, Kind, Node, Slot};
use crate::language::t;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Gap {
    Before(Key),
    After(Key),
    /// In an empty sequence or graph.
    Inside(Key),
    /// A new branch of a flow or pick, or a new case of a switch.
    Arm(Key),
}

impl Gap {
    pub fn key(self) -> Key {
        let (Self::Before(key) | Self::After(key) | Self::Inside(key) | Self::Arm(key)) = self;
        key
    }

    /// The gaps around `steps`, which are what `container` holds: one more than there are steps.
    pub fn around(container: Key, steps: &[&Node]) -> Vec<Gap> {
        let last = steps
            .last()
            .map_or(Self::Inside(container), |step| Self::After(step.key));
        steps
            .iter()
            .map(|step| Self::Before(step.key))
            .chain([last])
            .collect()
    }
}

impl Document {
    /// What is drawn from top to bottom for a body or a branch.
    pub fn lane<'a>(&self, body: &'a Node) -> Vec<&'a Node> {
        if self.is_lane(body) {
            body.children_in(Slot::Steps).collect()
        } else {
            vec![body]
        }
    }

    /// Every gap that takes an activity, in reading order.
    pub fn gaps(&self) -> Vec<Gap> {
        let mut gaps = Vec::new();
        self.gaps_in(self.root(), &mut gaps);
        gaps
    }

    fn gaps_in(&self, node: &Node, gaps: &mut Vec<Gap>) {
        let visit_steps = |container: Key, steps: Vec<&Node>, gaps: &mut Vec<Gap>| {
            for (index, gap) in Gap::around(container, &steps).into_iter().enumerate() {
                gaps.push(gap);
                steps.get(index).inspect(|step| self.gaps_in(step, gaps));
            }
        };
        for slot in node.kind.slots() {
            match slot {
                Slot::Steps | Slot::Nodes => {
                    visit_steps(node.key, node.children_in(slot).collect(), gaps)
                }
                Slot::Body | Slot::Branches => {
                    node.children_in(slot)
                        .for_each(|body| visit_steps(body.key, self.lane(body), gaps));
                    gaps.extend((slot == Slot::Branches).then_some(Gap::Arm(node.key)));
                }
                _ => node
                    .children_in(slot)
                    .for_each(|arm| self.gaps_in(arm, gaps)),
            }
        }
    }

    /// Where a new step goes while this node is selected: after an activity, else at the end of the body.
    pub fn gap_for(&self, key: Key) -> Gap {
        let node = &self[key];
        let body = match node.children_in(Slot::Body).next() {
            _ if self.is_lane(node) => node,
            _ if node.kind.is_activity() => return Gap::After(key),
            Some(body) => body,
            None => return self.gap_for(self.parent(key).unwrap_or(self.root()).key),
        };
        self.lane(body)
            .last()
            .map_or(Gap::Inside(body.key), |last| Gap::After(last.key))
    }

    /// Where the next step goes once this node has been added: into it if it is an empty block, else after it.
    pub fn gap_to_go_on(&self, key: Key) -> Gap {
        let mut inside = Vec::new();
        if self[key].kind.is_activity() && self.steps_within(key) == 0 {
            self.gaps_in(&self[key], &mut inside);
        }
        (inside.into_iter().find(|gap| matches!(gap, Gap::Inside(_))))
            .unwrap_or_else(|| self.gap_for(key))
    }

    pub fn is_in_graph(&self, gap: Gap) -> bool {
        let node = &self[gap.key()];
        match gap {
            Gap::Before(_) | Gap::After(_) => node.slot == Slot::Nodes,
            Gap::Inside(_) | Gap::Arm(_) => node.kind == Kind::Graph,
        }
    }

    /// Such as "before Pay claim", or "to Branch 2 of Review".
    pub fn describe_gap(&self, gap: Gap) -> String {
        let node = &self[gap.key()];
        match gap {
            Gap::Before(_) => t!("before {0}", self.title(node)),
            Gap::After(_) => t!("after {0}|place", self.title(node)),
            Gap::Arm(_) => t!("to a new branch of {0}", self.title(node)),
            Gap::Inside(_) => t!("to {0}", self.full_title(self.visible(node))),
        }
    }

    /// The node itself or, for the lane of a body, which has no place in the outline, its owner.
    pub fn visible<'a>(&'a self, node: &'a Node) -> &'a Node {
        let is_hidden = node.slot == Slot::Body && self.is_lane(node);
        self.parent(node.key).filter(|_| is_hidden).unwrap_or(node)
    }
}
