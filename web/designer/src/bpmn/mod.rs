//! BPMN files in the designer.
//!
//! The draft of a BPMN file is the definition that it translates to, with the file on its root as a [`Model`]. Run and
//! Capacity therefore need to know nothing of BPMN. An element has the key of the activity that it becomes.
//!
//! The rest of the page comes here only through [`crate::parts`], and through [`Model`] as a [`Notation`].

mod actions;
mod canvas;
mod clipboard;
mod compare;
mod controls;
mod convert;
mod drag;
mod inspector;
mod items;
mod lists;
mod model;
mod palette;

pub(crate) use convert::{export, start_blank};
pub use model::{Model, open, restore};

use std::any::Any;
use std::sync::Arc;

use leptos::prelude::*;
use tabane_bpmn::File;
use tabane_model::Diagnostic;
use web_sys::KeyboardEvent;

use crate::Studio;
use crate::comparison::Comparison;
use crate::document::{Document, Key, Node, Row};
use crate::layout::Scene;
use crate::notation::{Notation, View};
use crate::parts::STORED_BPMN;
use crate::picker::Choice;
use crate::problems::Problems;
use crate::widgets::nothing;

impl Document {
    fn bpmn(&self) -> Option<Arc<Model>> {
        let file: Arc<dyn Any + Send + Sync> = self.notation()?.clone();
        file.downcast().ok()
    }
}

impl Studio {
    /// The BPMN file that is drawn, if one is. It tracks the document.
    fn bpmn(self) -> Option<Arc<Model>> {
        self.shown().bpmn()
    }
}

impl Notation for Model {
    fn name(&self) -> &str {
        &self.lineage.name
    }

    fn text(&self) -> String {
        self.xml.text().replace("\r\n", "\n").replace('\r', "\n")
    }

    fn to_bytes(&self) -> Vec<u8> {
        tabane_xml::encode(self.xml.text(), &self.lineage.original)
    }

    /// Browsers store text, so each byte of the file is one character.
    fn to_stored(&self) -> String {
        let content: String = self.to_bytes().into_iter().map(char::from).collect();
        let (name, process) = (self.name(), &self.lineage.process);
        format!("{STORED_BPMN}{name}\n{process}\n{content}")
    }

    fn companions(&self) -> &[String] {
        &self.companions
    }

    fn retyped(&self, typed: &str) -> Result<Document, Vec<Diagnostic>> {
        self.with_text(typed)
    }

    fn line_of(&self, key: Key) -> Option<usize> {
        let element = File::new(&self.xml).find(self.item(key)?.node.id())?;
        Some(element.position().line as usize - 1)
    }

    fn element(&self, key: Key) -> Option<(&Node, &'static str, &str)> {
        let item = self.item(key)?;
        Some((&item.node, item.icon, &item.type_name))
    }

    fn key(&self, id: &str) -> Option<Key> {
        self.lineage.keys.get(id).copied()
    }

    fn title(&self, node: &Node) -> Option<String> {
        let name = self.item(self.element_key(node.key))?.node.text("name");
        Some(match node.id().split_once('/') {
            Some((_, role)) => format!("{name} ({role})"),
            None => name.into(),
        })
    }

    fn rows(&self, is_collapsed: &dyn Fn(Key) -> bool, text: &str) -> Vec<Row> {
        self.outline(is_collapsed, text)
    }

    fn problems(&self, root: Key) -> Problems {
        self.findings(root)
    }

    fn scene(&self, diagram: usize) -> Scene {
        canvas::scene(self, diagram)
    }

    fn picture(&self, diagram: usize) -> String {
        let drawing = self.drawings.get(diagram).cloned();
        drawing.unwrap_or_default().to_svg()
    }

    fn view(&self, studio: Studio, view: View) -> AnyView {
        match view {
            View::Canvas(viewport) => canvas::world(studio, viewport),
            View::Inspector => inspector::form(studio),
            View::Tools => palette::tools(studio),
            View::Variables => nothing(),
        }
    }

    fn compare(&self, old: &Document) -> Option<Comparison> {
        Some(compare::versions([&*old.bpmn()?, self]))
    }

    fn paste(&self, studio: Studio, text: &str) {
        clipboard::paste(studio, text);
    }

    fn choices(&self, studio: Studio) -> Vec<Choice> {
        actions::choices(studio)
    }

    fn keys(&self) -> Vec<(&'static str, &'static str)> {
        actions::keys()
    }

    fn press(&self, studio: Studio, event: &KeyboardEvent) -> bool {
        actions::press(studio, event)
    }
}
