//! The document as the rows of a tree view.

use super::{Document, Key, Node};
use crate::language::translate;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    pub key: Key,
    /// Counted from 1, as is the position among the siblings.
    pub level: usize,
    pub position: usize,
    pub siblings: usize,
    /// `None` for a row without children.
    pub expanded: Option<bool>,
}

impl Document {
    /// The children that the outline shows. The steps of a body stand directly under its owner.
    pub fn outline_children<'a>(&'a self, node: &'a Node) -> Vec<&'a Node> {
        let mut shown = Vec::new();
        for child in &node.children {
            if self.visible(child).key == child.key {
                shown.push(&**child)
            } else {
                shown.extend(self.lane(child))
            }
        }
        shown
    }

    pub fn rows(&self, is_collapsed: &dyn Fn(Key) -> bool) -> Vec<Row> {
        if let Some(file) = self.notation() {
            return file.rows(is_collapsed, "");
        }
        let mut rows = Vec::new();
        let mut pending = vec![(self.root(), 1, 1, 1)];
        while let Some((node, level, position, siblings)) = pending.pop() {
            let children = self.outline_children(node);
            let expanded = (!children.is_empty()).then(|| !is_collapsed(node.key));
            rows.push(Row {
                key: node.key,
                level,
                position,
                siblings,
                expanded,
            });
            if expanded == Some(true) {
                let numbered = children.iter().enumerate().rev();
                pending.extend(
                    numbered.map(|(index, child)| (*child, level + 1, index + 1, children.len())),
                );
            }
        }
        rows
    }

    /// Whether the node's title, kind, detail or any text among its fields holds `text`, which is in lower case.
    pub fn matches(&self, node: &Node, text: &str) -> bool {
        let holds = |words: &str| words.to_lowercase().contains(text);
        !self.is_lane(node)
            && (holds(&self.title(node))
                || holds(translate(node.kind.about().label))
                || holds(&self.detail(node))
                || node.texts().iter().any(|(_, words)| holds(words)))
    }

    /// A flat list of the nodes that match.
    pub fn search(&self, text: &str) -> Vec<Row> {
        if let Some(file) = self.notation() {
            return file.rows(&|_| false, text);
        }
        let matches = |node: &&Node| self.matches(node, text);
        let found: Vec<_> = self.nodes().filter(matches).collect();
        let row = |(index, node): (usize, &&Node)| Row {
            key: node.key,
            level: 1,
            position: index + 1,
            siblings: found.len(),
            expanded: None,
        };
        found.iter().enumerate().map(row).collect()
    }
}
