//! Adding nodes, each with the declarations that its name needs.

use tabane_xml::{QName, XML_NAMESPACE, is_name};

use super::{Kind, NONE, Node, Slot, Span, Tree};

#[derive(Clone, Copy)]
pub(crate) struct Name<'n> {
    pub namespace: &'n str,
    pub local: &'n str,
    /// The prefix that it should have, where one is preferred.
    pub prefix: Option<&'n str>,
}

impl<'n> From<&'n QName> for Name<'n> {
    fn from(name: &'n QName) -> Self {
        Self {
            namespace: &name.namespace,
            local: &name.local,
            prefix: name.prefix.as_deref(),
        }
    }
}

impl<'n> From<Node<'n>> for Name<'n> {
    fn from(node: Node<'n>) -> Self {
        Self {
            namespace: node.namespace(),
            local: node.local_name(),
            prefix: Some(node.prefix()),
        }
    }
}

impl Tree {
    pub(super) fn store(&mut self, text: &str) -> Span {
        let start = self.text.len() as u32;
        self.text.push_str(text);
        let end = self.text.len() as u32;
        Span { start, end }
    }

    fn add_slot(&mut self, parent: u32, kind: Kind, name: &str, value: &str) -> u32 {
        let slot = Slot {
            kind,
            name: self.store(name),
            value: self.store(value),
            parent,
            scope: self.slot(parent).scope,
            ..Slot::default()
        };
        self.slots.push(slot);
        self.slots.len() as u32 - 1
    }

    /// Adds a last child or attribute, in no namespace.
    pub(crate) fn add(&mut self, parent: u32, kind: Kind, name: &str, value: &str) -> u32 {
        let new = self.add_slot(parent, kind, name, value);
        let first = match kind {
            Kind::Attribute => &mut self.slot_mut(parent).first_attribute,
            _ => &mut self.slot_mut(parent).first_child,
        };
        if *first == NONE {
            *first = new;
            self.slot_mut(new).previous = new;
        } else {
            let first = *first;
            let last = std::mem::replace(&mut self.slot_mut(first).previous, new);
            self.slot_mut(last).next = new;
            self.slot_mut(new).previous = last;
        }
        new
    }

    /// Adds text, which joins any text before it.
    pub(crate) fn add_text(&mut self, parent: u32, text: &str) {
        match self.at(parent).last_child() {
            _ if text.is_empty() => {}
            Some(last) if last.kind() == Kind::Text => {
                let (index, Span { mut start, end }) = (last.id.slot, last.slot().value);
                if end as usize != self.text.len() {
                    let earlier = last.value().to_owned();
                    start = self.store(&earlier).start;
                }
                let end = self.store(text).end;
                self.slot_mut(index).value = Span { start, end };
            }
            _ => _ = self.add(parent, Kind::Text, "", text),
        }
    }

    pub(super) fn declare(&mut self, element: u32, prefix: &str, namespace: &str) -> u32 {
        let new = self.add_slot(element, Kind::Namespace, prefix, namespace);
        let outer = std::mem::replace(&mut self.slot_mut(element).scope, new);
        self.slot_mut(new).next = outer;
        let inside = self.at(element).descendants().filter(|it| it.is_element());
        for inner in inside.map(|it| it.id.slot).collect::<Vec<_>>() {
            let own = self
                .scope(inner)
                .take_while(|&it| self.slot(it).parent == inner);
            let link = match own.last() {
                Some(declaration) => &mut self.slot_mut(declaration).next,
                None => &mut self.slot_mut(inner).scope,
            };
            if *link == outer {
                *link = new;
            }
        }
        new
    }

    /// Makes a prefix stand for a namespace at an element that has no children yet.
    pub(crate) fn bind(&mut self, element: u32, prefix: &str, namespace: &str) -> u32 {
        let found = self.lookup(element, prefix).unwrap_or(NONE);
        if self.binding(found).1 == namespace {
            found
        } else if found != NONE && self.slot(found).parent == element {
            self.slot_mut(found).value = self.store(namespace);
            found
        } else {
            self.declare(element, prefix, namespace)
        }
    }

    /// A declaration for a name at an element. It is made if need be, with a prefix that `is_free`.
    fn declaration_for(
        &mut self,
        element: u32,
        name: Name,
        may_be_default: bool,
        is_free: &dyn Fn(&Self, &str) -> bool,
    ) -> u32 {
        let is_allowed = |prefix: &str| match prefix {
            "" => may_be_default,
            _ => is_name(prefix) && !matches!(prefix, "xml" | "xmlns"),
        };
        let preferred = name.prefix.and_then(|it| self.lookup(element, it));
        let fits = |&declaration: &u32| {
            let (prefix, namespace) = self.binding(declaration);
            namespace == name.namespace
                && (may_be_default || !prefix.is_empty())
                && self.lookup(element, prefix) == Some(declaration)
        };
        if let Some(declaration) = preferred.filter(fits) {
            return declaration;
        }
        let is_usable = |prefix: &&str| {
            is_allowed(prefix) && is_free(self, prefix) && name.namespace != XML_NAMESPACE
        };
        let prefix = match name.prefix.filter(is_usable) {
            Some(prefix) => prefix.into(),
            None => match self.scope(element).find(fits) {
                Some(declaration) => return declaration,
                None if is_usable(&"") => String::new(),
                None => {
                    let mut numbered = (1u32..).map(|number| format!("ns{number}"));
                    let unused = numbered.find(|it| self.lookup(element, it).is_none());
                    unused.unwrap_or_default()
                }
            },
        };
        self.declare(element, &prefix, name.namespace)
    }

    /// Gives an element without content these prefixes, and a name that disturbs none of them if it can.
    pub(super) fn set_name<'b>(
        &mut self,
        element: u32,
        name: Name,
        bindings: impl IntoIterator<Item = (&'b str, &'b str), IntoIter: Clone>,
    ) {
        let bindings = bindings.into_iter();
        for (prefix, namespace) in bindings.clone() {
            if !(prefix.is_empty() && name.namespace.is_empty()) {
                self.bind(element, prefix, namespace);
            }
        }
        let is_free = |_: &Self, prefix: &str| bindings.clone().all(|it| it.0 != prefix);
        self.slot_mut(element).declaration = match name.namespace {
            "" => self.bind(element, "", ""),
            _ => self.declaration_for(element, name, true, &is_free),
        };
        self.slot_mut(element).name = self.store(name.local);
    }

    pub(crate) fn add_element<'b>(
        &mut self,
        parent: u32,
        name: Name,
        bindings: impl IntoIterator<Item = (&'b str, &'b str), IntoIter: Clone>,
    ) -> u32 {
        let element = self.add(parent, Kind::Element, "", "");
        self.set_name(element, name, bindings);
        element
    }

    /// A declaration with a prefix, which changes the meaning of no other.
    pub(super) fn prefixed(&mut self, element: u32, name: Name) -> u32 {
        let is_free = |tree: &Self, prefix: &str| tree.lookup(element, prefix).is_none();
        match name.namespace {
            "" => NONE,
            _ => self.declaration_for(element, name, false, &is_free),
        }
    }

    fn add_attribute(&mut self, element: u32, name: Name, value: &str) {
        let declaration = self.prefixed(element, name);
        let attribute = self.add(element, Kind::Attribute, name.local, value);
        self.slot_mut(attribute).declaration = declaration;
    }

    /// Adds an attribute, or changes the one of that name.
    pub(crate) fn put_attribute(&mut self, element: u32, name: Name, value: &str) {
        let is_it = |it: &Node| it.is_named(name.namespace, name.local);
        let found = self.at(element).attributes().find(is_it);
        match found.map(|it| it.id.slot) {
            Some(attribute) => self.slot_mut(attribute).value = self.store(value),
            None => self.add_attribute(element, name, value),
        }
    }

    /// Adds a copy of a node and all inside it. That of a document is its children.
    pub(crate) fn add_copy(&mut self, parent: u32, source: Node) {
        match source.kind() {
            Kind::Root => source.children().for_each(|it| self.add_copy(parent, it)),
            Kind::Element => {
                let element = self.add_element(parent, source.into(), source.all_bindings());
                self.copy_content(element, source);
            }
            Kind::Attribute => self.put_attribute(parent, source.into(), source.value()),
            Kind::Text => self.add_text(parent, source.value()),
            Kind::Namespace => {
                let prefix = source.local_name();
                if !prefix.is_empty() && self.lookup(parent, prefix).is_none() {
                    self.declare(parent, prefix, source.value());
                }
            }
            kind => _ = self.add(parent, kind, source.local_name(), source.value()),
        }
    }

    /// Copies attributes and children to an empty element that has the prefixes of the source.
    pub(super) fn copy_content(&mut self, element: u32, source: Node) {
        let copy_attributes = |tree: &mut Self, to: u32, from: Node| {
            for attribute in from.attributes() {
                tree.add_attribute(to, attribute.into(), attribute.value());
            }
        };
        copy_attributes(self, element, source);
        let (mut from, mut to) = (source.id.slot, element);
        for node in source.descendants() {
            while from != node.slot().parent {
                (from, to) = (source.tree.slot(from).parent, self.slot(to).parent);
            }
            if node.is_element() {
                // An element in no namespace has had to give up the source's default.
                let default = (to == element).then(|| node.default_binding());
                let own = node.own_bindings();
                to = self.add_element(to, node.into(), own.iter().copied().chain(default));
                from = node.id.slot;
                copy_attributes(self, to, node);
            } else {
                self.add_copy(to, node);
            }
        }
    }
}

impl<'a> Node<'a> {
    fn default_binding(self) -> (&'a str, &'a str) {
        ("", self.namespace_of("").unwrap_or_default())
    }

    /// What a name in its content may rely on, which includes there being no default namespace.
    pub(super) fn all_bindings(self) -> Vec<(&'a str, &'a str)> {
        self.bindings().chain([self.default_binding()]).collect()
    }
}
