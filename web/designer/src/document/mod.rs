//! The draft of a process as an immutable tree, and the edits that lead from one version to the next.
//!
//! Nothing here knows of the browser. A draft may be invalid, but always has the shape of the format.

mod clipboard;
mod compare;
mod describe;
mod edit;
mod gap;
mod group;
mod history;
mod kind;
mod names;
mod node;
mod outline;
mod references;
mod sketch;
#[cfg(test)]
pub(crate) mod tests;
mod variables;

use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};
use serde::Deserialize;
use serde_json::Value;
use tabane_model::{Definition, Diagnostic};

use crate::language::t;
use crate::notation::Notation;
pub use compare::{Difference, Verdict};
pub use describe::{capitalize, count, duration_in_words};
pub use edit::{Change, Outcome, parse};
pub use gap::Gap;
pub use history::History;
pub use kind::{Kind, Slot};
pub use names::humanize;
pub use node::{Key, Node};
pub use outline::Row;
pub use sketch::Sketch;
pub use variables::{Role, Variable};

/// One version of a draft, with an index of its nodes.
pub struct Document {
    root: Arc<Node>,
    entries: HashMap<Key, Entry>,
    /// All nodes, parents before their children.
    order: Vec<Arc<Node>>,
    link_ends: HashSet<String>,
    /// How many activities the deepest one is inside, counting itself.
    pub nesting: usize,
    /// Its expressions are XPath.
    pub has_xml: bool,
    by_id: OnceLock<HashMap<String, Key>>,
}

struct Entry {
    /// The node's place in `order`.
    rank: usize,
    parent: Option<Key>,
    /// The node's place among its parent's children.
    index: usize,
}

impl Document {
    fn new(root: Arc<Node>) -> Self {
        Self::with_room(root, 0)
    }

    /// Indexes a tree of about `size` nodes.
    fn with_room(root: Arc<Node>, size: usize) -> Self {
        let (mut entries, mut order, mut link_ends) =
            (HashMap::default(), Vec::new(), HashSet::default());
        entries.reserve(size);
        let mut pending = vec![(&root, None, 0, 0)];
        let mut nesting = 0;
        while let Some((node, parent, index, depth)) = pending.pop() {
            let depth = depth + usize::from(node.kind.is_activity());
            nesting = nesting.max(depth);
            entries.insert(
                node.key,
                Entry {
                    rank: order.len(),
                    parent,
                    index,
                },
            );
            order.push(node.clone());
            if node.kind == Kind::Link {
                link_ends.extend([node.text("from").to_owned(), node.text("to").to_owned()]);
            }
            let children = node.children.iter().enumerate().rev();
            pending.extend(children.map(|(index, child)| (child, Some(node.key), index, depth)));
        }
        Self {
            has_xml: root.fields["xml"].is_object(),
            root,
            entries,
            order,
            link_ends,
            nesting,
            by_id: OnceLock::new(),
        }
    }

    fn from_json(json: Value) -> Self {
        let mut ids = names::Ids::default();
        ids.reserve_all_in(&json);
        Self::new(Arc::new(Node::build(json, Slot::Root, &mut ids)))
    }

    pub fn blank() -> Self {
        Self::from_json(Value::Null)
    }

    /// Reads a file as the engine would.
    pub fn open(bytes: &[u8]) -> Result<Self, Vec<String>> {
        let definition = tabane_model::read(bytes)
            .map_err(|problems| problems.iter().map(explain).collect::<Vec<_>>())?;
        Self::from_definition(&definition)
    }

    pub fn from_definition(definition: &Definition) -> Result<Self, Vec<String>> {
        let compact = serde_json::to_string(definition).expect("definitions are JSON");
        Self::from_draft(&compact).map_err(|problem| vec![problem])
    }

    /// Reads what [`Self::to_draft`] wrote.
    pub fn from_draft(text: &str) -> Result<Self, String> {
        let mut reader = serde_json::Deserializer::from_str(text);
        // The engine's limit on nesting applies, which is higher than serde_json's.
        reader.disable_recursion_limit();
        Value::deserialize(&mut reader)
            .map(Self::from_json)
            .map_err(|error| error.to_string())
    }

    /// The BPMN file that this is the translation of, if it is one. Edits then go to that.
    pub fn notation(&self) -> Option<&Arc<dyn Notation>> {
        self.root.notation.as_ref()
    }

    /// What is autosaved, and kept in the library.
    pub fn to_stored(&self) -> String {
        self.notation()
            .map_or_else(|| self.to_draft(), |file| file.to_stored())
    }

    /// The compact JSON that is validated and run.
    pub fn to_draft(&self) -> String {
        serde_json::to_string(&node::Written {
            node: &self.root,
            document: self,
        })
        .expect("JSON values can be written")
    }

    /// The text of a saved file, in the engine's own layout.
    pub fn to_file(&self) -> String {
        if let Some(file) = self.notation() {
            return file.text();
        }
        let draft = self.to_draft();
        tabane_model::read(draft.as_bytes()).map_or(draft, |definition| definition.to_json())
    }

    pub fn root(&self) -> &Node {
        &self.root
    }

    /// Whether the process has no steps and no handlers.
    pub fn is_blank(&self) -> bool {
        self.order.len() == 2 && self.is_lane(&self.order[1]) && self.notation().is_none()
    }

    /// Whether work on all of the process would be felt.
    pub fn is_large(&self) -> bool {
        self.order.len() > 200
    }

    /// A node and all that it holds, parents before their children.
    pub fn subtree(&self, key: Key) -> impl Iterator<Item = &Node> {
        let (mut last, start) = (&self[key], self.entries[&key].rank);
        while let Some(child) = last.children.last() {
            last = child;
        }
        self.order[start..=self.entries[&last.key].rank]
            .iter()
            .map(Arc::as_ref)
    }

    /// How many steps a node holds, at any depth.
    pub fn steps_within(&self, key: Key) -> usize {
        let is_step = |node: &&Node| node.kind.is_activity() && !self.is_lane(node);
        self.subtree(key).skip(1).filter(is_step).count()
    }

    pub fn get(&self, key: Key) -> Option<&Node> {
        let node = self.entries.get(&key).map(|entry| &*self.order[entry.rank]);
        node.or_else(|| Some(self.notation()?.element(key)?.0))
    }

    pub fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.order.iter().map(Arc::as_ref)
    }

    /// The first node inside the process that has this id.
    pub fn find(&self, id: &str) -> Option<&Node> {
        let by_id = self.by_id.get_or_init(|| {
            let inner = self.order[1..]
                .iter()
                .rev()
                .filter(|node| node.kind.has_id());
            inner.map(|node| (node.id().to_owned(), node.key)).collect()
        });
        self.get(*by_id.get(id)?)
    }

    pub fn parent(&self, key: Key) -> Option<&Node> {
        self.get(self.entries.get(&key)?.parent?)
    }

    /// The node itself, then its parent, and so on up to the process.
    pub fn ancestry(&self, key: Key) -> impl Iterator<Item = &Node> {
        std::iter::successors(self.get(key), |node| self.parent(node.key))
    }

    pub fn is_within(&self, key: Key, container: Key) -> bool {
        self.ancestry(key).any(|node| node.key == container)
    }

    pub fn comes_before(&self, first: Key, second: Key) -> bool {
        self.entries[&first].rank < self.entries[&second].rank
    }

    /// Whether the node is a sequence that is drawn as nothing but its steps.
    pub fn is_lane(&self, node: &Node) -> bool {
        node.is_bare_sequence() && !self.link_ends.contains(node.id())
    }

    /// Follows a JSON pointer into the draft as far as a node, and gives the rest of it.
    pub fn locate<'p>(&self, mut pointer: &'p str) -> (Key, &'p str) {
        fn first_step(pointer: &str) -> Option<(&str, &str)> {
            let path = pointer.strip_prefix('/')?;
            Some(path.split_at(path.find('/').unwrap_or(path.len())))
        }
        let descend = |node: &'_ Node, pointer: &'p str| -> Option<(Key, &'p str)> {
            let (field, rest) = first_step(pointer)?;
            let slot = node.kind.slots().find(|slot| slot.field() == field)?;
            let (index, rest) = if slot.is_list() {
                first_step(rest)?
            } else {
                ("0", rest)
            };
            let first = node.children.partition_point(|child| child.slot < slot);
            let child = node.children.get(first + index.parse::<usize>().ok()?)?;
            Some((
                if child.kind.is_transparent() {
                    child.children[0].key
                } else {
                    child.key
                },
                rest,
            ))
        };
        let mut key = self.root.key;
        while let Some(deeper) = descend(&self[key], pointer) {
            (key, pointer) = deeper;
        }
        (key, pointer)
    }

    /// The version in which `change` has been made to one node.
    fn update(&self, key: Key, change: &mut dyn FnMut(&mut Node)) -> Self {
        let path: Vec<usize> = self
            .ancestry(key)
            .map(|node| self.entries[&node.key].index)
            .collect();
        let mut root = self.root.clone();
        let mut node = Arc::make_mut(&mut root);
        for &index in path.iter().rev().skip(1) {
            node = Arc::make_mut(&mut node.children[index]);
        }
        change(node);
        Self::with_room(root, self.order.len())
    }

    /// The version in which each node, from the top down, is what `change` gives for it, if it gives one.
    pub(crate) fn rewrite(&self, change: &mut dyn FnMut(&Node) -> Option<Node>) -> Self {
        fn visit(node: &Arc<Node>, change: &mut dyn FnMut(&Node) -> Option<Node>) -> Arc<Node> {
            let mut node = change(node).map_or_else(|| node.clone(), Arc::new);
            for index in 0..node.children.len() {
                let child = visit(&node.children[index], change);
                if !Arc::ptr_eq(&child, &node.children[index]) {
                    Arc::make_mut(&mut node).children[index] = child;
                }
            }
            node
        }
        Self::with_room(visit(&self.root, change), self.order.len())
    }
}

/// A problem of a file, with its line and column.
pub fn explain(problem: &Diagnostic) -> String {
    let place = (problem.position).map(|at| t!("Line {0}, column {1}: ", at.line, at.column));
    let suggestion = problem.suggestion.as_deref().unwrap_or_default();
    format!(
        "{}{}. {suggestion}",
        place.unwrap_or_default(),
        problem.message
    )
}

impl std::ops::Index<Key> for Document {
    type Output = Node;

    fn index(&self, key: Key) -> &Node {
        self.get(key).expect("the key is of this document")
    }
}
