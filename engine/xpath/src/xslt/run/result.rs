//! A result tree that is being built.

use tabane_xml::MAX_ATTRIBUTES;

use crate::tree::{Name, ROOT};
use crate::xpath::Meter;
use crate::{Error, Kind, Node, Tree};

pub struct Builder<'a> {
    pub tree: Tree,
    open: u32,
    meter: &'a Meter,
}

impl<'a> Builder<'a> {
    pub fn new(meter: &'a Meter) -> Self {
        Self {
            tree: Tree::empty(),
            open: ROOT,
            meter,
        }
    }

    /// Pays for what it adds, and for the prefixes that it had to pass.
    fn add<T>(&mut self, change: impl FnOnce(&mut Tree, u32) -> T) -> Result<T, Error> {
        let before = self.tree.bytes();
        let outcome = change(&mut self.tree, self.open);
        self.meter.make(self.tree.bytes() - before)?;
        self.meter.spend(self.tree.scope_length(self.open) / 4)?;
        Ok(outcome)
    }

    pub fn open<'b>(
        &mut self,
        name: Name,
        bindings: impl Iterator<Item = (&'b str, &'b str)> + Clone,
    ) -> Result<(), Error> {
        self.meter
            .spend(bindings.clone().count() * self.tree.scope_length(self.open) / 8)?;
        self.open = self.add(|tree, open| tree.add_element(open, name, bindings))?;
        Ok(())
    }

    pub fn close(&mut self) {
        self.open = self.tree.at(self.open).parent().map_or(ROOT, Node::index);
    }

    pub fn text(&mut self, text: &str) -> Result<(), Error> {
        self.add(|tree, open| tree.add_text(open, text))
    }

    /// A comment or a processing instruction.
    pub fn leaf(&mut self, kind: Kind, name: &str, value: &str) -> Result<(), Error> {
        self.add(|tree, open| _ = tree.add(open, kind, name, value))
    }

    pub fn attribute(&mut self, name: Name, value: &str) -> Result<(), Error> {
        self.check_start_tag(name.local)?;
        self.add(|tree, open| tree.put_attribute(open, name, value))
    }

    pub fn copy(&mut self, node: Node) -> Result<(), Error> {
        if matches!(node.kind(), Kind::Attribute | Kind::Namespace) {
            self.check_start_tag(node.local_name())?;
        }
        self.meter.spend(node.namespace_cost())?;
        self.add(|tree, open| tree.add_copy(open, node))
    }

    fn check_start_tag(&self, name: &str) -> Result<(), Error> {
        let element = self.tree.at(self.open);
        let attributes = element.attributes().count();
        let why = if !element.is_element() {
            "there is no element for it".into()
        } else if element.first_child().is_some() {
            "the element has children already".into()
        } else if attributes >= MAX_ATTRIBUTES {
            format!("the element has {MAX_ATTRIBUTES} already")
        } else {
            return self.meter.spend(attributes);
        };
        Err(Error::new(format!(
            "the attribute `{name:.40}` cannot be added: {why}"
        )))
    }
}
