//! Switching between Design, Run and Capacity.

use std::sync::Arc;

use leptos::prelude::*;

use crate::language::{t, translate};
use crate::parts::{self, Purpose};
use crate::widgets::{
    Action, button, choice, div, dynamic, effect, icon, icon_button, nothing, span,
};
use crate::{Mode, Studio, embedding, files, page};

pub const RUN: &str = "Run";
pub const CAPACITY: &str = "Capacity";
/// The address's fragment holds the mode, so that each tab keeps its own across reloads.
pub const RUN_FRAGMENT: &str = "#run";
pub const CAPACITY_FRAGMENT: &str = "#capacity";

impl Studio {
    /// A part can take a while to come, and the user may have chosen another mode by then.
    pub(crate) fn open_run(self, purpose: Purpose) {
        self.wanted_mode.set_value(RUN);
        self.with_part(async move {
            parts::fetch_run().await?;
            parts::prepare_for(&self.draft()).await?;
            if self.wanted_mode.get_value() == RUN {
                parts::open_run(self, purpose).await?;
            }
            Ok(())
        });
    }

    fn open_capacity(self) {
        self.wanted_mode.set_value(CAPACITY);
        self.with_part(async move {
            parts::fetch_capacity().await?;
            parts::prepare_for(&self.draft()).await?;
            if self.wanted_mode.get_value() == CAPACITY {
                parts::open_capacity(self).await?;
            }
            Ok(())
        });
    }
}

pub fn follow_address(studio: Studio) {
    let fragment = page::fragment();
    match fragment.strip_prefix(RUN_FRAGMENT) {
        Some(rest) => studio.open_run(Purpose::Address(rest.into())),
        None if fragment == CAPACITY_FRAGMENT => studio.open_capacity(),
        None => {}
    }
}

/// Puts a mode's fragment and what follows it in the address or, given nothing, takes them out.
pub fn write_address(fragment: &str, rest: Option<String>) {
    let href = window().location().href().unwrap_or_default();
    let address = match (rest, href.split_once(fragment)) {
        _ if embedding::is_embedded() || page::is_in_console() => return,
        (Some(rest), _) => format!("{fragment}{rest}"),
        (None, Some((page, _))) => page.into(),
        (None, None) => return,
    };
    let replace = |history: web_sys::History| {
        history.replace_state_with_url(&wasm_bindgen::JsValue::NULL, "", Some(&address))
    };
    window().history().and_then(replace).ok();
}

pub fn switch(studio: Studio) -> AnyView {
    let mode = |icon_name, name: &'static str, action: Action| {
        let is_current = Memo::new(move |_| studio.mode.read().name == name);
        dynamic(move || {
            let content = vec![icon(icon_name), span("", translate(name).into())];
            choice(
                "button",
                translate(name).into(),
                is_current.get(),
                content,
                action.clone(),
            )
        })
    };
    let run = move || studio.open_run(Purpose::Draft);
    let buttons = vec![
        mode(
            "rename",
            Mode::DESIGN.name,
            Arc::new(move || studio.design()),
        ),
        mode("running", RUN, Arc::new(run)),
        mode(
            "capacity",
            CAPACITY,
            Arc::new(move || studio.open_capacity()),
        ),
    ];
    div("modes", buttons)
}

/// Over the canvas, while the draft is the example as it came and Run has not been opened.
pub fn invitation(studio: Studio) -> AnyView {
    let example = files::example();
    let (process, text) = (example.root().id().to_owned(), example.to_draft());
    let is_over = RwSignal::new(false);
    effect(move || {
        if studio.mode.read().name == RUN {
            is_over.set(true);
        }
    });
    let is_shown = Memo::new(move |_| {
        !is_over.get()
            && studio.mode.read().editable
            && studio
                .document
                .with(|draft| draft.root().id() == process && draft.to_draft() == text)
    });
    dynamic(move || {
        if !is_shown.get() {
            return nothing();
        }
        let begin = move || studio.open_run(Purpose::Tour);
        let content = vec![
            button("running", t!("Run a €1,250 claim"), begin),
            icon_button("close", t!("Not now"), move || is_over.set(true)),
        ];
        div("invitation", content)
    })
}
