//! What the page asks of a file that is not drawn as blocks.
//!
//! The page knows such a file through this trait alone, so the code behind it is no part of the first download.

use std::any::Any;
use std::fmt::Debug;
use std::sync::Arc;

use leptos::prelude::*;
use tabane_model::Diagnostic;
use web_sys::KeyboardEvent;

use crate::Studio;
use crate::canvas::Viewport;
use crate::comparison::Comparison;
use crate::document::{Document, Key, Node, Row};
use crate::layout::Scene;
use crate::picker::Choice;
use crate::problems::Problems;
use crate::widgets::dynamic;

/// The parts of the page that a notation draws itself.
#[derive(Clone, Copy)]
pub enum View {
    Canvas(Viewport),
    Inspector,
    /// In the strip above the canvas.
    Tools,
    /// Below the outline.
    Variables,
}

/// One version of a file. It sits on the root of the definition that it translates to.
pub trait Notation: Any + Debug + Send + Sync {
    fn name(&self) -> &str;
    /// The text as a text area has it, with line feeds alone.
    fn text(&self) -> String;
    fn to_bytes(&self) -> Vec<u8>;
    fn to_stored(&self) -> String;
    /// The definitions of the file's other processes, which this one may call.
    fn companions(&self) -> &[String];
    /// The version that has been typed in the source view.
    fn retyped(&self, typed: &str) -> Result<Document, Vec<Diagnostic>>;
    /// The line on which an element starts, counted from 0.
    fn line_of(&self, key: Key) -> Option<usize>;

    /// An element as a node, with its icon and its type in words.
    fn element(&self, key: Key) -> Option<(&Node, &'static str, &str)>;
    /// The key of the element that has an id.
    fn key(&self, id: &str) -> Option<Key>;
    /// The name of the element that a node stands for or serves, such as "Pay" or "Pay (async)".
    fn title(&self, node: &Node) -> Option<String>;
    /// The rows of the outline or, given a text in lower case, a flat list of those that have it.
    fn rows(&self, is_collapsed: &dyn Fn(Key) -> bool, text: &str) -> Vec<Row>;
    fn problems(&self, root: Key) -> Problems;

    /// Where the figures of a diagram are, for the viewport.
    fn scene(&self, diagram: usize) -> Scene;
    /// A diagram as an SVG file.
    fn picture(&self, diagram: usize) -> String;
    /// It follows the studio's later versions of the file too.
    fn view(&self, studio: Studio, view: View) -> AnyView;

    /// How another version differs from this one, if it is of the same notation.
    fn compare(&self, old: &Document) -> Option<Comparison>;
    /// Adds what the clipboard holds, beside the selection.
    fn paste(&self, studio: Studio, text: &str);
    /// The actions for the selection, for the list of commands.
    fn choices(&self, studio: Studio) -> Vec<Choice>;
    /// What each key does.
    fn keys(&self) -> Vec<(&'static str, &'static str)>;
    /// Handles a key on the canvas or in the outline, and says whether it did.
    fn press(&self, studio: Studio, event: &KeyboardEvent) -> bool;
}

impl Studio {
    /// The file that is drawn, unless blocks are. It tracks the document.
    pub(crate) fn notation(self) -> Option<Arc<dyn Notation>> {
        self.shown().notation().cloned()
    }

    /// A notation's own view, or else the one for blocks. It is made anew only when the notation changes.
    pub(crate) fn by_notation(
        self,
        view: View,
        for_blocks: Box<dyn Fn() -> AnyView + Send + Sync>,
    ) -> AnyView {
        let has_notation = Memo::new(move |_| self.notation().is_some());
        dynamic(move || {
            let has_notation = has_notation.get();
            untrack(|| match self.notation().filter(|_| has_notation) {
                Some(file) => file.view(self, view),
                None => for_blocks(),
            })
        })
    }
}
