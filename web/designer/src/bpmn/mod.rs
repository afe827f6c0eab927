//! BPMN files in the designer.
//!
//! The draft of a BPMN file is the definition that it translates to, with the file on its root as a [`Model`]. Run and
//! Capacity therefore need to know nothing of BPMN. An element has the key of the activity that it becomes.
//!
//! The rest of the page comes here only through what this file exports, and through the methods of [`Model`].

mod actions;
mod canvas;
mod controls;
mod convert;
mod drag;
mod inspector;
mod items;
mod lists;
mod model;
mod palette;

pub(crate) use actions::{choices, keys, press};
pub(crate) use canvas::{picture, scene, world};
pub(crate) use convert::{export, start_blank};
pub(crate) use inspector::form;
pub use model::{Model, STORED, is_bpmn_file, open, restore};
pub(crate) use palette::tools;

use std::sync::Arc;

use leptos::prelude::*;

use crate::Studio;

impl Studio {
    /// The BPMN file that is drawn, if one is. It tracks the document.
    pub(crate) fn bpmn(self) -> Option<Arc<Model>> {
        self.shown().bpmn().cloned()
    }

    /// One view for blocks and another for BPMN, each made anew only when the notation changes.
    pub(crate) fn by_notation(self, views: [Box<dyn Fn() -> AnyView + Send + Sync>; 2]) -> AnyView {
        let is_bpmn = Memo::new(move |_| self.bpmn().is_some());
        crate::widgets::dynamic(move || {
            let view = &views[usize::from(is_bpmn.get())];
            untrack(view)
        })
    }
}
