//! The state that all parts of the page share.

use std::sync::Arc;

use foldhash::HashSet;
use leptos::html::Div;
use leptos::prelude::*;
use tabane_model::Diagnostic;
use tabane_model::limits::MAX_NESTING;
use web_sys::HtmlElement;

use crate::canvas::Drag;
use crate::dialog::Dialog;
use crate::document::{Change, Document, History, Key, Node, Outcome};
use crate::language::t;
use crate::overlay::Overlay;
use crate::picker::Picker;
use crate::problems::Problems;
use crate::widgets::{after_render, find_in, focus, nothing};
use crate::{inspector, outline, problems};

/// What surrounds the canvas. Modes share the document, the selection and the viewport.
#[derive(Clone, Copy)]
pub struct Mode {
    pub name: &'static str,
    /// The canvas and the outline offer edits.
    pub editable: bool,
    /// The title and content of each [`Panel`], in its order.
    pub panels: [(&'static str, PanelView); 3],
    /// Across the page, below the bar.
    pub banner: PanelView,
}

pub type PanelView = fn(Studio) -> AnyView;

impl Mode {
    pub const DESIGN: Self = Self {
        name: "Design",
        editable: true,
        panels: [
            ("Outline", outline::panel),
            ("Inspector", inspector::panel),
            ("Problems", problems::panel),
        ],
        banner: |_| nothing(),
    };

    /// For a canvas that stands alone.
    pub(crate) const VIEW: Self = Self {
        name: "View",
        editable: false,
        panels: [("", |_| nothing()); 3],
        banner: |_| nothing(),
    };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Panel {
    Left,
    Right,
    Bottom,
}

/// A message about what has just happened.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Notice {
    pub text: String,
    /// With details, it is an error that stays until it is dismissed.
    pub details: Vec<String>,
    pub offers_undo: bool,
}

impl Notice {
    pub fn failure(text: String, details: Vec<String>) -> Self {
        Self {
            text,
            details,
            offers_undo: false,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Studio {
    /// The draft.
    pub document: RwSignal<Arc<Document>>,
    /// Another version, which is drawn in place of the draft in a mode that offers no edits.
    version: RwSignal<Option<Arc<Document>>>,
    pub selection: RwSignal<Key>,
    /// What else is selected.
    pub(crate) others: RwSignal<Vec<Key>>,
    /// The nodes whose content the canvas and the outline fold away.
    pub(crate) collapsed: RwSignal<HashSet<Key>>,
    /// What is searched for, in lower case.
    pub(crate) query: RwSignal<String>,
    /// These follow the document after a short delay.
    pub problems: RwSignal<Arc<Problems>>,
    /// States to show on the canvas and in the outline.
    pub overlay: RwSignal<Option<Arc<Overlay>>>,
    pub mode: RwSignal<Mode>,
    /// The one panel that a narrow window has room for.
    pub open_panel: RwSignal<Option<Panel>>,
    pub picker: RwSignal<Option<Picker>>,
    /// The name of the mode that was last asked for, which may still be downloading.
    pub(crate) wanted_mode: StoredValue<&'static str>,
    /// How many parts of the designer are on their way.
    pub(crate) downloads: RwSignal<u32>,
    owner: StoredValue<Owner>,
    pub(crate) history: RwSignal<History>,
    pub(crate) notice: RwSignal<Option<Notice>>,
    pub(crate) drag: RwSignal<Option<Drag>>,
    pub(crate) dialog: RwSignal<Option<Dialog>>,
    /// The source takes the place of the canvas while the draft is edited.
    pub(crate) shows_source: RwSignal<bool>,
    /// It is there once it has been downloaded.
    pub(crate) source_editor: RwSignal<Option<PanelView>>,
    /// Why the text in it cannot be read.
    pub(crate) source_errors: RwSignal<Vec<Diagnostic>>,
    /// Which of a BPMN file's diagrams is shown.
    pub(crate) diagram: RwSignal<usize>,
    /// The draft as it was when it was opened.
    pub(crate) opened: StoredValue<Arc<Document>>,
    /// A node that has just been added, and whose name is about to be typed.
    pub(crate) naming: StoredValue<Option<Key>>,
    /// The element around all of the designer.
    pub(crate) root: NodeRef<Div>,
}

impl Studio {
    pub(crate) fn new(document: Document) -> Self {
        let document = Arc::new(document);
        Self {
            selection: RwSignal::new(document.root().key),
            opened: StoredValue::new(document.clone()),
            document: RwSignal::new(document),
            others: RwSignal::default(),
            collapsed: RwSignal::default(),
            query: RwSignal::default(),
            dialog: RwSignal::default(),
            shows_source: RwSignal::default(),
            source_editor: RwSignal::default(),
            source_errors: RwSignal::default(),
            diagram: RwSignal::default(),
            naming: StoredValue::default(),
            root: NodeRef::new(),
            version: RwSignal::default(),
            problems: RwSignal::default(),
            overlay: RwSignal::default(),
            mode: RwSignal::new(Mode::DESIGN),
            open_panel: RwSignal::new(Some(Panel::Right)),
            picker: RwSignal::default(),
            wanted_mode: StoredValue::default(),
            downloads: RwSignal::default(),
            owner: StoredValue::new(Owner::current().unwrap_or_default()),
            history: RwSignal::default(),
            notice: RwSignal::default(),
            drag: RwSignal::default(),
        }
    }

    /// Makes signals, effects and contexts that last as long as the page.
    pub(crate) fn for_good<T>(self, make: impl FnOnce() -> T) -> T {
        self.owner.get_value().with(make)
    }

    /// The document that is drawn.
    pub fn shown(self) -> Arc<Document> {
        self.version.get().unwrap_or_else(|| self.document.get())
    }

    /// The document that is drawn, without tracking it.
    pub fn current(self) -> Arc<Document> {
        self.version.get_untracked().unwrap_or_else(|| self.draft())
    }

    /// The draft, without tracking it.
    pub fn draft(self) -> Arc<Document> {
        self.document.get_untracked()
    }

    /// Draws another version, or else the draft. The selection stays on its id.
    pub fn show_version(self, version: Option<Arc<Document>>) {
        let (before, after) = (
            self.current(),
            version.clone().unwrap_or_else(|| self.draft()),
        );
        if !Arc::ptr_eq(&before, &after) {
            let selected = before
                .get(self.selection.get_untracked())
                .and_then(|node| after.find(node.id()));
            self.version.set(version);
            self.select_only(selected.unwrap_or(after.root()).key);
        }
    }

    /// Goes back to editing the draft.
    pub fn design(self) {
        self.wanted_mode.set_value(Mode::DESIGN.name);
        if !self.is_editable() {
            self.show_version(None);
            self.overlay.set(None);
            self.mode.set(Mode::DESIGN);
        }
    }

    /// Reads a node and tracks the document. A view can outlive its node by a moment.
    pub fn read<T: Default>(self, key: Key, read: impl FnOnce(&Document, &Node) -> T) -> T {
        let document = self.shown();
        document
            .get(key)
            .map(|node| read(&document, node))
            .unwrap_or_default()
    }

    pub fn is_editable(self) -> bool {
        self.mode.read_untracked().editable
    }

    pub fn select(self, key: Key) {
        let is_alone = self.others.read_untracked().is_empty();
        if self.current().get(key).is_some() && (self.selection.get_untracked() != key || !is_alone)
        {
            self.history.write().end_typing();
            self.select_only(key);
        }
    }

    /// The first element of this designer that matches a selector.
    pub fn find(self, selector: &str) -> Option<HtmlElement> {
        find_in(&*self.root.get_untracked()?, selector)
    }

    /// Focuses the first of these selectors that matches, once it has been drawn.
    pub fn focus(self, selectors: &[&str]) {
        let selectors: Vec<String> = selectors
            .iter()
            .map(|selector| (*selector).into())
            .collect();
        after_render(move || {
            _ = selectors
                .iter()
                .find_map(|selector| self.find(selector))
                .map(focus)
        });
    }

    pub(crate) fn focus_centre(self) {
        self.focus(&[".source textarea", ".canvas"]);
    }

    /// Selects a node, and puts the caret in the field at a JSON pointer, or else in the first field.
    pub fn inspect(self, key: Key, pointer: &str) {
        self.select(key);
        self.open_panel.set(Some(Panel::Right));
        let first = ".inspector .field :is(input, textarea, select)";
        self.focus(&[&inspector::selector(key, pointer), first]);
    }

    pub fn tell(self, text: String) {
        self.notice.set(Some(Notice {
            text,
            ..Notice::default()
        }));
    }

    /// Makes an edit, and gives what it selected, or else tells the user why it was refused.
    pub fn edit(self, outcome: Outcome) -> Option<Key> {
        self.edit_and_tell(outcome, String::new())
    }

    /// Like [`Self::edit`], with a sentence that says what was done.
    pub fn edit_and_tell(self, outcome: Outcome, done: String) -> Option<Key> {
        let too_deep = t!(
            "Activities nest at most {0} deep. Move some into a process of their own.",
            MAX_NESTING
        );
        let checked = outcome.and_then(|change| {
            if change.document.nesting > MAX_NESTING {
                Err(too_deep)
            } else {
                Ok(change)
            }
        });
        let Change {
            document,
            select,
            side_effects,
        } = checked.map_err(|reason| self.tell(reason)).ok()?;
        self.replace(document, None);
        self.select_only(select);
        let text = format!("{done} {}", side_effects.join(" "))
            .trim()
            .to_owned();
        self.tell_with_undo(text);
        Some(select)
    }

    pub(crate) fn tell_with_undo(self, text: String) {
        self.notice.set((!text.is_empty()).then(|| Notice {
            text,
            offers_undo: true,
            ..Notice::default()
        }));
    }

    /// Moves on to a new version, as one step of the history or as more of the typing in a field.
    pub(crate) fn replace(self, document: Document, typing: Option<(Key, String)>) {
        self.history
            .write()
            .record(&self.current(), self.selection.get_untracked(), typing);
        self.document.set(Arc::new(document));
        if self.notice.read_untracked().is_some() {
            self.notice.set(None);
        }
    }

    /// Replaces the draft with another process. It can be undone.
    pub fn load(self, document: Document, done: String) {
        let root = document.root().key;
        self.design();
        self.put_away();
        self.edit_and_tell(Ok(document.selecting(root)), done);
    }

    /// Closes whatever is about the draft, which another is about to replace.
    pub(crate) fn put_away(self) {
        self.close_popups();
        self.diagram.set(0);
        self.drag.set(None);
    }

    pub(crate) fn close_popups(self) {
        self.picker.set(None);
        self.dialog.set(None);
    }

    /// Undoes or redoes one step.
    pub fn travel(self, backwards: bool) {
        let version =
            self.history
                .write()
                .travel(backwards, &self.current(), self.selection.get_untracked());
        if let Some((document, selection)) = version {
            self.document.set(Arc::new(document));
            self.select_only(selection);
            self.notice.set(None);
        }
    }
}
