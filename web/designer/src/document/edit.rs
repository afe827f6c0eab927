//! Edits. Each gives a new version of the document, or says why it cannot be made.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashSet;
use serde_json::Value;

use super::names::{Ids, camel_case};
use super::{Document, Gap, Key, Kind, Node, Slot};
use crate::language::t;

/// The fields that start as the id in a new node.
const FOLLOW_THE_ID: [&str; 6] = ["topic", "function", "message", "signal", "process", "fault"];

pub struct Change {
    pub document: Document,
    /// What to select afterwards.
    pub select: Key,
    /// What else had to change, in sentences.
    pub side_effects: Vec<String>,
}

/// A change, or the reason for refusing it.
pub type Outcome = Result<Change, String>;

impl Document {
    pub fn selecting(self, select: Key) -> Change {
        Change {
            document: self,
            select,
            side_effects: Vec::new(),
        }
    }

    pub fn unchanged(&self, select: Key) -> Change {
        Self::new(self.root.clone()).selecting(select)
    }

    pub(super) fn ids(&self, except: Option<Key>) -> Ids<'_> {
        Ids::avoiding(&[self], except)
    }

    pub fn insert(&self, gap: Gap, kind: Kind) -> Outcome {
        self.insert_json(gap, kind.template())
    }

    pub fn insert_json(&self, gap: Gap, json: Value) -> Outcome {
        let mut ids = self.ids(None);
        let node = Node::build(json, Slot::Steps, &mut ids);
        let key = node.key;
        Ok(self.place(vec![node], gap, &mut ids).selecting(key))
    }

    /// Adds a branch, case, handler or connection after the others of its slot.
    pub fn append(&self, parent: Key, slot: Slot, json: Value) -> Outcome {
        if !slot.is_list() && self[parent].children_in(slot).next().is_some() {
            return Err(t!(
                "{0} has such a handler already.",
                self.title(&self[parent])
            ));
        }
        let node = Node::build(json, slot, &mut self.ids(None));
        let key = node.key;
        Ok(self.adopt(parent, node, slot).selecting(key))
    }

    /// Adds a branch to a flow or pick, or a case to a switch.
    pub fn add_arm(&self, parent: Key) -> Outcome {
        let slot = self[parent].kind.slots().next().unwrap_or(Slot::Branches);
        let template = match slot.kind() {
            Some(Kind::Case) if self.has_xml => r#"{"when":"true()"}"#,
            kind => kind.map_or("null", |kind| kind.about().template),
        };
        self.append(parent, slot, parse(template))
    }

    pub(super) fn adopt(&self, parent: Key, node: Node, slot: Slot) -> Self {
        let node = Arc::new(Node { slot, ..node });
        self.update(parent, &mut |parent| {
            let index = parent.children.partition_point(|child| child.slot <= slot);
            parent.children.insert(index, node.clone());
        })
    }

    /// Puts activities at a gap, one after another.
    pub(super) fn place(&self, mut nodes: Vec<Node>, gap: Gap, ids: &mut Ids) -> Self {
        let anchor = &self[gap.key()];
        let offset = usize::from(matches!(gap, Gap::After(_)));
        match gap {
            Gap::Arm(key) => self.adopt(key, Node::joined(nodes, ids), Slot::Branches),
            Gap::Inside(key) => {
                let slot = anchor.kind.slots().next().unwrap_or(Slot::Steps);
                self.splice(key, 0..0, nodes, slot)
            }
            _ if matches!(anchor.slot, Slot::Steps | Slot::Nodes) => {
                let (parent, index) = self.position(anchor.key);
                self.splice(parent, index + offset..index + offset, nodes, anchor.slot)
            }
            // A lone activity becomes a sequence.
            _ => {
                nodes.insert(nodes.len() * (1 - offset), anchor.clone());
                self.replace(anchor.key, 1, vec![Node::joined(nodes, ids)])
            }
        }
    }

    /// A node's parent, and its place among the parent's children.
    pub(super) fn position(&self, key: Key) -> (Key, usize) {
        let entry = &self.entries[&key];
        (
            entry.parent.expect("the process has no siblings"),
            entry.index,
        )
    }

    fn splice(&self, parent: Key, range: Range<usize>, nodes: Vec<Node>, slot: Slot) -> Self {
        let nodes = Node::moved(nodes, slot);
        self.update(parent, &mut |parent| {
            let after = parent.children.split_off(range.end);
            parent.children.truncate(range.start);
            parent.children.extend_from_slice(&nodes);
            parent.children.extend_from_slice(&after);
        })
    }

    /// Puts other nodes in the place of `count` siblings.
    pub(super) fn replace(&self, first: Key, count: usize, nodes: Vec<Node>) -> Self {
        let (parent, index) = self.position(first);
        self.splice(parent, index..index + count, nodes, self[first].slot)
    }

    pub(super) fn detach(&self, keys: &[Key]) -> Self {
        let (keys, mut ids) = (HashSet::from_iter(keys.iter().copied()), self.ids(None));
        self.rewrite(&mut |node| {
            let goes = |child: &Node| keys.contains(&child.key);
            let remains = |child: &Arc<Node>| match goes(child) {
                false => Some(child.clone()),
                true => (child.slot.is_always_filled())
                    .then(|| Arc::new(Node::build(Value::Null, child.slot, &mut ids))),
            };
            node.children.iter().any(|child| goes(child)).then(|| Node {
                children: node.children.iter().filter_map(remains).collect(),
                ..node.clone()
            })
        })
    }

    /// Deletes nodes, which are in reading order and hold none of the others.
    pub fn delete(&self, keys: &[Key]) -> Outcome {
        let (first, last) = (keys[0], keys[keys.len() - 1]);
        let parent = self
            .parent(first)
            .ok_or(t!("The process itself cannot be deleted."))?;
        let neighbour = self
            .sibling(last, 1)
            .or(self.sibling(first, -1))
            .unwrap_or(self.visible(parent));
        Ok(self
            .detach(keys)
            .selecting(neighbour.key)
            .mend_references(self))
    }

    /// Says why the node cannot go to the gap, if it cannot.
    pub fn check_move(&self, key: Key, gap: Gap) -> Result<(), String> {
        let node = &self[key];
        if !node.kind.is_activity() {
            Err(t!("Only activities can move to another place.").into())
        } else if self.is_within(gap.key(), key) {
            let is_beside = gap == Gap::Before(key) || gap == Gap::After(key);
            Err(format!(
                "{} {}.",
                self.title(node),
                if is_beside {
                    t!("is there already")
                } else {
                    t!("cannot move into itself")
                }
            ))
        } else if matches!(gap, Gap::Arm(parent) if self[parent].kind != Kind::Flow) {
            Err(t!("Add the branch first, then move the activity into it.").into())
        } else if node.kind == Kind::Gateway && !self.is_in_graph(gap) {
            Err(t!("A gateway only works as a node of a graph.").into())
        } else {
            Ok(())
        }
    }

    pub fn move_to(&self, keys: &[Key], gap: Gap) -> Outcome {
        for key in keys {
            self.check_move(*key, gap)?;
        }
        let moved = self.detach(keys);
        let mut ids = Ids::avoiding(&[self, &moved], None);
        Ok(moved
            .place(self.copies(keys), gap, &mut ids)
            .selecting(keys[0])
            .mend_references(self))
    }

    pub(super) fn copies(&self, keys: &[Key]) -> Vec<Node> {
        keys.iter().map(|key| self[*key].clone()).collect()
    }

    /// The neighbour in the same list: the next for 1, the previous for -1.
    pub fn sibling(&self, key: Key, direction: isize) -> Option<&Node> {
        let index = self.entries[&key].index.checked_add_signed(direction)?;
        self.parent(key)?
            .children
            .get(index)
            .map(Arc::as_ref)
            .filter(|other| other.slot == self[key].slot)
    }

    /// Swaps a run of nodes with its neighbour. At the end of its list, a lone step moves on to the next gap.
    pub fn shift(&self, keys: &[Key], direction: isize) -> Outcome {
        self.check_run(keys)?;
        let front = keys[if direction < 0 { 0 } else { keys.len() - 1 }];
        let Some(neighbour) = self.sibling(front, direction) else {
            return match keys {
                [key] => self.step(*key, direction),
                _ => Err(t!("They cannot move further that way.").into()),
            };
        };
        let mut order = keys.to_vec();
        order.insert(if direction < 0 { keys.len() } else { 0 }, neighbour.key);
        let first = if direction < 0 {
            neighbour.key
        } else {
            keys[0]
        };
        Ok(self
            .replace(first, order.len(), self.copies(&order))
            .selecting(front))
    }

    /// Moves the node to the next or previous gap in reading order, into and out of containers.
    pub fn step(&self, key: Key, direction: isize) -> Outcome {
        let gaps = self.gaps();
        let here = gaps.iter().position(|gap| *gap == Gap::Before(key));
        let just_after = self
            .sibling(key, 1)
            .filter(|next| next.slot != Slot::Branches)
            .map(|next| Gap::Before(next.key));
        let is_elsewhere = |gap: &&Gap| {
            Some(**gap) != just_after
                && !matches!(gap, Gap::Arm(_))
                && self.check_move(key, **gap).is_ok()
        };
        let target = here.and_then(|here| match direction {
            1 => gaps[here..].iter().find(is_elsewhere),
            _ => gaps[..here].iter().rfind(is_elsewhere),
        });
        self.move_to(
            &[key],
            *target
                .ok_or_else(|| t!("{0} cannot move further that way.", self.title(&self[key])))?,
        )
    }

    /// Sets the fields at these JSON pointers. Null removes a field.
    pub fn set(&self, key: Key, fields: &[(&str, Value)]) -> Outcome {
        let node = &self[key];
        let with_fields = || {
            self.update(key, &mut |node| {
                fields
                    .iter()
                    .for_each(|(pointer, value)| node.set(pointer, value.clone()))
            })
        };
        let document = match fields {
            [("/id", id)] => {
                let id = id
                    .as_str()
                    .filter(|id| !id.is_empty())
                    .ok_or(t!("An id is needed."))?;
                if let Some(other) = self
                    .find(id)
                    .filter(|other| other.key != key && node.kind != Kind::Process)
                {
                    return Err(t!("{0} has this id already.", self.title(other)));
                }
                self.rename(key, id, false)
            }
            [("/name", Value::String(name))]
                if node.automatic_id && !camel_case(name).is_empty() =>
            {
                with_fields().rename(key, &self.ids(Some(key)).take(name), true)
            }
            _ => with_fields(),
        };
        Ok(document.selecting(key))
    }

    fn rename(&self, key: Key, id: &str, automatic: bool) -> Self {
        let old = self[key].id();
        let renamed = self.update(key, &mut |node| {
            for field in FOLLOW_THE_ID {
                if automatic && node.text(field) == old {
                    node.fields[field] = id.into();
                }
            }
            node.fields["id"] = id.into();
            node.automatic_id = automatic;
        });
        // Where an id was repeated, references stay with the node that keeps it.
        if self[key].kind == Kind::Process || renamed.find(old).is_some() {
            renamed
        } else {
            renamed.retarget(&|target| (target == old).then_some(id))
        }
    }
}

/// Reads one of the designer's own templates.
pub fn parse(template: &str) -> Value {
    serde_json::from_str(template).expect("templates are JSON")
}
