//! A node, and the ways from it to others.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::iter::successors;

use tabane_xml::QName;

use super::{Kind, NONE, NodeId, ROOT, Slot, Tree};

#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub(super) tree: &'a Tree,
    pub(super) id: NodeId,
}

impl<'a> Node<'a> {
    pub(super) fn slot(self) -> &'a Slot {
        self.tree.slot(match self.id.declaration {
            NONE => self.id.slot,
            declaration => declaration,
        })
    }

    fn link(self, slot: u32) -> Option<Self> {
        (slot != NONE).then(|| self.tree.at(slot))
    }

    pub fn kind(self) -> Kind {
        self.slot().kind
    }

    pub fn is_element(self) -> bool {
        self.kind() == Kind::Element
    }

    /// Whether it is among the children of its parent, as attributes and namespaces are not.
    pub(crate) fn is_child(self) -> bool {
        !matches!(self.kind(), Kind::Root | Kind::Attribute | Kind::Namespace)
    }

    pub fn id(self) -> NodeId {
        self.id
    }

    pub(crate) fn index(self) -> u32 {
        self.id.slot
    }

    /// Where an element began in the text that was parsed.
    pub(crate) fn offset(self) -> usize {
        self.slot().value.start as usize
    }

    pub fn tree(self) -> &'a Tree {
        self.tree
    }

    pub fn is_in(self, tree: &Tree) -> bool {
        std::ptr::eq(self.tree, tree)
    }

    /// Grows in document order.
    pub(crate) fn place(self) -> u64 {
        u64::from(self.tree.place(self.id.slot)) << 32 | u64::from(self.id.declaration)
    }

    /// The name of an element or attribute, the target of an instruction, or the prefix of a namespace node.
    pub fn name(self) -> Option<QName> {
        let has_name = !matches!(self.kind(), Kind::Root | Kind::Text | Kind::Comment);
        has_name.then(|| QName::new(self.namespace(), self.local_name()).with_prefix(self.prefix()))
    }

    pub fn local_name(self) -> &'a str {
        self.tree.str(self.slot().name)
    }

    pub fn namespace(self) -> &'a str {
        self.tree.str(self.tree.slot(self.slot().declaration).value)
    }

    pub(crate) fn prefix(self) -> &'a str {
        self.tree.str(self.tree.slot(self.slot().declaration).name)
    }

    pub(crate) fn is_named(self, namespace: &str, local: &str) -> bool {
        self.local_name() == local && self.namespace() == namespace
    }

    /// The text of a node that cannot have children.
    pub(crate) fn value(self) -> &'a str {
        self.tree.str(self.slot().value)
    }

    pub fn string_value(self) -> String {
        self.text().0.into_owned()
    }

    /// The string value, and the number of nodes that were visited for it.
    pub(crate) fn text(self) -> (Cow<'a, str>, usize) {
        if !matches!(self.kind(), Kind::Root | Kind::Element) {
            return (self.value().into(), 1);
        }
        let (mut text, mut visited) = (Cow::Borrowed(""), 1);
        for node in self.descendants() {
            visited += 1;
            if node.kind() == Kind::Text {
                text += node.value();
            }
        }
        (text, visited)
    }

    pub fn parent(self) -> Option<Self> {
        match self.kind() {
            Kind::Root => None,
            Kind::Namespace => Some(self.tree.at(self.id.slot)),
            _ => Some(self.tree.at(self.slot().parent)),
        }
    }

    /// Itself and the nodes around it, innermost first.
    pub(crate) fn lineage(self) -> impl Iterator<Item = Self> {
        successors(Some(self), |it| it.parent())
    }

    pub(crate) fn first_child(self) -> Option<Self> {
        self.link(self.slot().first_child)
    }

    pub(super) fn last_child(self) -> Option<Self> {
        self.link(self.first_child()?.slot().previous)
    }

    pub(crate) fn first_attribute(self) -> Option<Self> {
        self.link(self.slot().first_attribute)
    }

    /// The next child or attribute of its parent.
    pub(crate) fn next(self) -> Option<Self> {
        self.link(self.slot().next)
    }

    pub(crate) fn next_sibling(self) -> Option<Self> {
        self.next().filter(|_| self.is_child())
    }

    pub(crate) fn previous_sibling(self) -> Option<Self> {
        let previous = self.link(self.slot().previous)?;
        (self.is_child() && previous.slot().next != NONE).then_some(previous)
    }

    /// The first node after it and all inside it, if that lies inside `top`.
    pub(crate) fn after(self, top: Self) -> Option<Self> {
        let mut node = self;
        while node.id != top.id {
            match node.next_sibling() {
                None => node = node.parent()?,
                next => return next,
            }
        }
        None
    }

    /// The next node in document order inside `top`, leaving out attributes and namespaces.
    pub(crate) fn forward(self, top: Self) -> Option<Self> {
        self.first_child().or_else(|| self.after(top))
    }

    /// The node before it in document order, leaving out attributes and namespaces.
    pub(crate) fn backward(self) -> Option<Self> {
        let last_inside = successors(self.previous_sibling(), |it| it.last_child()).last();
        last_inside.or_else(|| self.parent())
    }

    pub fn children(self) -> impl Iterator<Item = Self> + Clone {
        successors(self.first_child(), |it| it.next())
    }

    /// All inside it but attributes and namespaces, in document order.
    pub fn descendants(self) -> impl Iterator<Item = Self> + Clone {
        successors(self.first_child(), move |it| it.forward(self))
    }

    /// Declarations of namespaces are not among them.
    pub fn attributes(self) -> impl Iterator<Item = Self> + Clone {
        successors(self.first_attribute(), |it| it.next())
    }

    /// The value of an attribute.
    pub fn attribute(self, namespace: &str, local: &str) -> Option<&'a str> {
        let found = self.attributes().find(|it| it.is_named(namespace, local));
        found.map(Self::value)
    }

    /// The namespace that a prefix stands for here. The empty prefix is that of the default namespace.
    pub fn namespace_of(self, prefix: &str) -> Option<&'a str> {
        let element = self.lineage().find(|it| it.is_element());
        let element = element.map_or(ROOT, |it| it.id.slot);
        let (_, namespace) = self.tree.binding(self.tree.lookup(element, prefix)?);
        Some(namespace).filter(|it| !it.is_empty())
    }

    /// The namespace nodes of an element, in document order.
    pub(crate) fn namespaces(self) -> Vec<Self> {
        let (tree, slot) = (self.tree, self.id.slot);
        let mut found: Vec<Self> = Vec::new();
        for declaration in tree.chain(self.slot().scope).filter(|_| self.is_element()) {
            let id = NodeId { slot, declaration };
            let node = Self { tree, id };
            if found.iter().all(|it| it.local_name() != node.local_name()) {
                found.push(node);
            }
        }
        found.retain(|it| !it.value().is_empty());
        found.sort_by_key(|it| it.id.declaration);
        found
    }

    /// About how many steps it takes to find its namespace nodes.
    pub(crate) fn namespace_cost(self) -> usize {
        self.tree.scope_length(self.id.slot).saturating_pow(2) / 16
    }

    /// The prefixes in scope at an element, with their namespaces.
    pub(crate) fn bindings(self) -> impl Iterator<Item = (&'a str, &'a str)> + Clone {
        let nodes = self.namespaces().into_iter();
        nodes.map(|it| (it.local_name(), it.value()))
    }

    /// What an element itself declares, in the order in which it did.
    pub(super) fn own_bindings(self) -> Vec<(&'a str, &'a str)> {
        let scope = self.tree.chain(self.slot().scope);
        let own = scope.take_while(|&it| self.tree.slot(it).parent == self.id.slot);
        let mut own: Vec<_> = own.map(|it| self.tree.binding(it)).collect();
        own.reverse();
        own
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id && self.is_in(other.tree)
    }
}

impl Eq for Node<'_> {}

impl Hash for Node<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (std::ptr::from_ref(self.tree), self.id).hash(state);
    }
}

impl std::fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?}({:.200})", self.kind(), self.to_xml())
    }
}
