//! Changes to a tree. In all of them a document node stands for its element, and a [`NodeId`] must be of this tree.

use std::sync::OnceLock;

use tabane_xml::{QName, is_name};

use super::{Kind, NONE, Name, Node, NodeId, Tree};

const SCHEMA_INSTANCE: &str = "http://www.w3.org/2001/XMLSchema-instance";

impl Node<'_> {
    fn or_its_element(self) -> Self {
        match self.kind() {
            Kind::Root => self.tree.element(),
            _ => self,
        }
    }
}

impl Tree {
    /// Begins a change.
    fn target(&mut self, id: NodeId) -> Option<Node<'_>> {
        self.order = Some(OnceLock::new());
        self.node(id).map(Node::or_its_element)
    }

    /// The element that a node is, or else belongs to.
    fn container(&mut self, id: NodeId) -> u32 {
        let around = self.target(id).into_iter().flat_map(Node::lineage);
        let element = around.filter(|it| it.is_element()).map(Node::id).next();
        element.unwrap_or_else(|| self.element().id).slot
    }

    /// Replaces the children of an element, or the value of another node. A text node that is given no text is
    /// removed. A namespace node cannot be changed.
    pub fn set_text(&mut self, id: NodeId, text: &str) {
        let Some(node) = self.target(id) else { return };
        let slot = node.id.slot;
        match node.kind() {
            Kind::Root | Kind::Namespace => {}
            Kind::Element => {
                self.slot_mut(slot).first_child = NONE;
                self.add_text(slot, text);
            }
            Kind::Text if text.is_empty() => self.unlink(slot),
            _ => self.slot_mut(slot).value = self.store(text),
        }
    }

    /// Gives an element the attributes and children of another, and keeps its name. Unless both are elements, it
    /// sets the text to the source's string value.
    pub fn replace_properties(&mut self, id: NodeId, source: Node) {
        if let Some(target) = self.target(id) {
            let (namespace, local) = (target.namespace(), target.local_name());
            let mut name = QName::new(namespace, local);
            name.prefix = Some(target.prefix().into());
            self.replace(id, (&name).into(), source.or_its_element());
        }
    }

    /// Like [`Self::replace_properties`], but the element takes the source's name too.
    pub fn replace_element(&mut self, id: NodeId, source: Node) {
        let source = source.or_its_element();
        self.replace(id, source.into(), source);
    }

    fn replace(&mut self, id: NodeId, name: Name, source: Node) {
        let both = |target: &Node| target.is_element() && source.is_element();
        let Some(element) = self.target(id).filter(both).map(|it| it.id.slot) else {
            return self.set_text(id, &source.string_value());
        };
        let outer = self.slot(self.slot(element).parent).scope;
        let slot = self.slot_mut(element);
        (slot.first_child, slot.first_attribute, slot.scope) = (NONE, NONE, outer);
        self.set_name(element, name, source.all_bindings());
        // An element in no namespace cannot have a default one, so a type that relied on that needs a prefix.
        let own_type = source.attribute(SCHEMA_INSTANCE, "type").map(str::trim);
        let own_type = own_type.filter(|it| name.namespace.is_empty() && is_name(it));
        let prefixed = own_type
            .zip(source.namespace_of(""))
            .map(|(local, namespace)| {
                let declaration = self.prefixed(element, (&QName::new(namespace, local)).into());
                format!("{}:{local}", self.binding(declaration).0)
            });
        self.copy_content(element, source);
        if let Some(value) = prefixed {
            self.put_attribute(
                element,
                (&QName::new(SCHEMA_INSTANCE, "type")).into(),
                &value,
            );
        }
    }

    /// Adds an empty element as the last child.
    pub fn append_element(&mut self, parent: NodeId, name: &QName) -> NodeId {
        let parent = self.container(parent);
        NodeId::of(self.add_element(parent, name.into(), []))
    }

    /// Adds a copy as the last child, or as an attribute if it is one.
    pub fn append_copy(&mut self, parent: NodeId, source: Node) {
        let parent = self.container(parent);
        self.add_copy(parent, source.or_its_element());
    }

    /// Adds or changes an attribute.
    pub fn set_attribute(&mut self, element: NodeId, name: &QName, value: &str) {
        let element = self.container(element);
        self.put_attribute(element, name.into(), value);
    }

    /// Takes a child away from its parent.
    pub(crate) fn unlink(&mut self, child: u32) {
        let slot = *self.slot(child);
        let first = self.slot(slot.parent).first_child;
        if first == child {
            self.slot_mut(slot.parent).first_child = slot.next;
        } else if first != NONE && self.slot(slot.previous).next == child {
            self.slot_mut(slot.previous).next = slot.next;
        } else {
            return;
        }
        let after = if slot.next == NONE { first } else { slot.next };
        self.slot_mut(after).previous = slot.previous;
        let slot = self.slot_mut(child);
        (slot.previous, slot.next) = (child, NONE);
    }
}
