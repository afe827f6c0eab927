//! Switching between the canvas and the source. The editor is downloaded when it is first asked for.

mod editor;
mod highlight;

use leptos::prelude::*;

pub use editor::view as editor;

use crate::Studio;
use crate::language::t;
use crate::parts::Extra;
use crate::widgets::{div, dynamic, icon, nothing, span};

impl Studio {
    pub(crate) fn show_source(self, shows: bool) {
        if shows && self.source_editor.read_untracked().is_none() {
            return self.open_extra(Extra::Source);
        }
        self.shows_source.set(shows);
        self.focus_centre();
    }
}

fn is_shown(studio: Studio) -> Memo<bool> {
    Memo::new(move |_| studio.shows_source.get() && studio.mode.read().editable)
}

/// The buttons "Canvas" and "Source", and the editor.
pub fn views(studio: Studio) -> [AnyView; 2] {
    let is_shown = is_shown(studio);
    let tab = move |label: &'static str, shows: bool| {
        let mark = move || {
            if shows && !studio.source_errors.read().is_empty() {
                div("marks error", vec![icon("error")])
            } else {
                nothing()
            }
        };
        view! {
            <button type="button" class="button" aria-pressed=move || (is_shown.get() == shows).to_string() on:click=move |_| studio.show_source(shows)>
                {vec![icon(if shows { "source" } else { "sequence" }), span("", label.into()), dynamic(mark)]}
            </button>
        }
        .into_any()
    };
    let switch = dynamic(move || match studio.mode.read().editable {
        true => div(
            "views",
            vec![tab(t!("Canvas"), false), tab(t!("Source"), true)],
        ),
        false => nothing(),
    });
    let editor = dynamic(move || {
        let editor = studio.source_editor.get();
        editor.map_or_else(nothing, |editor| untrack(|| editor(studio)))
    });
    [switch, editor]
}
