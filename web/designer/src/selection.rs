//! Selecting several nodes, and collapsing.

use leptos::prelude::*;
use web_sys::MouseEvent;

use crate::Studio;
use crate::document::{Key, Node};
use crate::layout::Arrangement;

impl Studio {
    /// Selects one node, and expands whatever hides it.
    pub(crate) fn select_only(self, key: Key) {
        let document = self.current();
        let holders = || document.ancestry(key).skip(1);
        if holders().any(|holder| self.collapsed.read_untracked().contains(&holder.key)) {
            self.collapsed
                .update(|collapsed| holders().for_each(|holder| _ = collapsed.remove(&holder.key)));
        }
        if !self.others.read_untracked().is_empty() {
            self.others.set(Vec::new());
        }
        self.selection.set(key);
    }

    /// What a command acts on: the selected nodes that no other holds, in reading order.
    pub(crate) fn selected(self) -> Vec<Key> {
        let mut keys = self.others.get_untracked();
        keys.push(self.selection.get_untracked());
        self.current().topmost(&keys)
    }

    /// Tracks the selection.
    pub(crate) fn is_selected(self, key: Key) -> bool {
        self.others.read().contains(&key) | (self.selection.get() == key)
    }

    /// Selects these nodes. The inspector and the arrows go on from the last, unless one is selected already.
    pub(crate) fn select_many(self, mut keys: Vec<Key>) {
        let Some(last) = keys.last().copied() else {
            return;
        };
        let first = Some(self.selection.get_untracked())
            .filter(|key| keys.contains(key))
            .unwrap_or(last);
        self.select(first);
        keys.retain(|key| *key != first);
        self.others.set(keys);
    }

    /// Adds an activity to the selection, or takes it out.
    fn toggle_selected(self, key: Key) {
        let (document, mut keys) = (self.current(), self.others.get_untracked());
        keys.push(self.selection.get_untracked());
        keys.retain(|key| document[*key].kind.is_activity());
        match keys.iter().position(|other| *other == key) {
            Some(index) => _ = keys.remove(index),
            None => {
                self.select(key);
                keys.push(key);
            }
        }
        self.select_many(keys);
    }

    pub(crate) fn click(self, key: Key, event: &MouseEvent) {
        let adds = event.shift_key() || event.ctrl_key() || event.meta_key();
        let is_activity = self
            .current()
            .get(key)
            .is_some_and(|node| node.kind.is_activity());
        if adds && is_activity && self.is_editable() {
            self.toggle_selected(key)
        } else {
            self.select(key)
        }
    }

    /// Selects the neighbour too or, on the way back, lets go of what was last selected.
    pub(crate) fn extend_selection(self, direction: isize) {
        let (document, key) = (self.current(), self.selection.get_untracked());
        let Some(next) = document.sibling(key, direction).map(|next| next.key) else {
            return;
        };
        let mut others = self.others.get_untracked();
        match others.iter().position(|other| *other == next) {
            Some(index) => _ = others.remove(index),
            None => others.push(key),
        }
        self.select(next);
        self.others.set(others);
    }

    pub(crate) fn select_all(self) {
        let document = self.current();
        let steps = document.lane(&document.root().children[0]);
        self.select_many(steps.iter().map(|step| step.key).collect());
    }

    pub(crate) fn toggle_collapsed(self, key: Key) {
        self.select(key);
        self.collapsed
            .update(|collapsed| _ = collapsed.remove(&key) || collapsed.insert(key));
    }

    pub(crate) fn collapse_all(self) {
        let document = self.current();
        let folds =
            |node: &&Node| node.kind.is_activity() && Arrangement::can_collapse(&document, node);
        if let Some(outermost) = document
            .ancestry(self.selection.get_untracked())
            .filter(folds)
            .last()
        {
            self.select(outermost.key);
        }
        self.collapsed.set(
            document
                .nodes()
                .filter(folds)
                .map(|node| node.key)
                .collect(),
        );
    }
}
