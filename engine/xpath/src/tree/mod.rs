//! XPath's data model. Nodes are linked slots in one array, and all their text is in one string.
//!
//! A name gets its prefix and namespace from a declaration in its scope, so a tree can always be written as it is.

mod build;
mod change;
mod node;
mod parse;
mod write;

use std::sync::OnceLock;

pub(crate) use build::Name;
pub use node::Node;
use tabane_xml::{QName, XML_NAMESPACE};

/// An XML document.
#[derive(Clone)]
pub struct Tree {
    slots: Vec<Slot>,
    text: String,
    /// Each slot's place in document order, once a change has made that differ from its index.
    order: Option<OnceLock<Vec<u32>>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Root,
    Element,
    Attribute,
    Text,
    Comment,
    ProcessingInstruction,
    Namespace,
}

/// A node of one tree, or of a clone of it. It stays the same node through changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeId {
    slot: u32,
    /// A namespace node is an element with one of the declarations in its scope.
    declaration: u32,
}

impl NodeId {
    fn of(slot: u32) -> Self {
        let declaration = NONE;
        Self { slot, declaration }
    }
}

pub(crate) const ROOT: u32 = 0;
/// The root is nobody's child or sibling. As a declaration, it binds no prefix to no namespace.
const NONE: u32 = ROOT;

#[derive(Clone, Copy, Default)]
struct Slot {
    kind: Kind,
    /// A local name, an instruction's target or a declaration's prefix.
    name: Span,
    /// An element has none, and keeps here where it began in the parsed text.
    value: Span,
    declaration: u32,
    parent: u32,
    /// The next sibling, or the next declaration outwards.
    next: u32,
    /// For the first sibling, the last.
    previous: u32,
    first_child: u32,
    first_attribute: u32,
    /// The innermost declaration in scope.
    scope: u32,
}

#[derive(Clone, Copy, Default)]
struct Span {
    start: u32,
    end: u32,
}

impl Tree {
    pub(crate) fn empty() -> Self {
        let mut tree = Self {
            slots: vec![Slot::default()],
            text: String::new(),
            order: None,
        };
        tree.declare(ROOT, "xml", XML_NAMESPACE);
        tree
    }

    /// A document of one empty element.
    pub fn with_element(name: &QName) -> Self {
        let mut tree = Self::empty();
        tree.add_element(ROOT, name.into(), []);
        tree
    }

    /// The document node.
    pub fn root(&self) -> Node<'_> {
        self.at(ROOT)
    }

    /// The document element.
    pub fn element(&self) -> Node<'_> {
        let root = self.root();
        root.children().find(|it| it.is_element()).unwrap_or(root)
    }

    pub fn node(&self, id: NodeId) -> Option<Node<'_>> {
        let exists = (id.slot.max(id.declaration) as usize) < self.slots.len();
        exists.then_some(Node { tree: self, id })
    }

    pub fn to_xml(&self) -> String {
        self.root().to_xml()
    }

    pub(crate) fn at(&self, slot: u32) -> Node<'_> {
        let id = NodeId::of(slot);
        Node { tree: self, id }
    }

    /// The memory that it takes.
    pub(crate) fn bytes(&self) -> usize {
        size_of::<Self>() + size_of_val(&*self.slots) + self.text.len()
    }

    /// The declarations that the search for a prefix may pass at an element.
    pub(crate) fn scope_length(&self, element: u32) -> usize {
        self.scope(element).count()
    }

    fn slot(&self, index: u32) -> &Slot {
        &self.slots[index as usize]
    }

    fn slot_mut(&mut self, index: u32) -> &mut Slot {
        &mut self.slots[index as usize]
    }

    fn str(&self, span: Span) -> &str {
        let range = span.start as usize..span.end as usize;
        self.text.get(range).unwrap_or_default()
    }

    /// The prefix and the namespace of a declaration.
    fn binding(&self, declaration: u32) -> (&str, &str) {
        let slot = self.slot(declaration);
        (self.str(slot.name), self.str(slot.value))
    }

    fn chain(&self, first: u32) -> impl Iterator<Item = u32> + Clone {
        let some = |index: u32| (index != NONE).then_some(index);
        std::iter::successors(some(first), move |&index| some(self.slot(index).next))
    }

    /// The declarations around an element, innermost first, with those that are hidden.
    fn scope(&self, element: u32) -> impl Iterator<Item = u32> + Clone {
        self.chain(self.slot(element).scope)
    }

    fn lookup(&self, element: u32, prefix: &str) -> Option<u32> {
        let mut scope = self.scope(element);
        scope.find(|&it| self.str(self.slot(it).name) == prefix)
    }

    fn place(&self, slot: u32) -> u32 {
        let Some(order) = &self.order else {
            return slot;
        };
        let places = order.get_or_init(|| {
            let mut places = vec![0; self.slots.len()];
            let nodes = self.root().descendants();
            let all = nodes.flat_map(|it| [it].into_iter().chain(it.attributes()));
            for (node, place) in all.zip(1..) {
                places[node.id.slot as usize] = place;
            }
            places
        });
        places[slot as usize]
    }
}

impl std::fmt::Debug for Tree {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.root().fmt(f)
    }
}
