//! What the page shows: the console if its address starts with `#/`, and otherwise the designer.

use std::cell::Cell;

use gloo::events::EventListener;
use gloo::timers::future::TimeoutFuture;
use leptos::prelude::*;
use wasm_bindgen::prelude::wasm_bindgen;
use wasm_bindgen_futures::spawn_local;

use crate::draft::{self, Autosave};
use crate::language::translate;
use crate::{Studio, app, files, language, modes, parts};

pub const CONSOLE_FRAGMENT: &str = "#/";

thread_local! {
    static STUDIO: Cell<Option<Studio>> = const { Cell::new(None) };
    static IS_ASKED_FOR: Cell<bool> = const { Cell::new(false) };
}

#[wasm_bindgen]
pub async fn start() {
    language::load().await;
    EventListener::new(&window(), "hashchange", |_| spawn_local(follow_address())).forget();
    follow_address().await;
}

pub fn fragment() -> String {
    window().location().hash().unwrap_or_default()
}

pub fn is_in_console() -> bool {
    fragment().starts_with(CONSOLE_FRAGMENT)
}

/// Adds to the browser's history.
pub fn go(fragment: &str) {
    window().location().set_hash(fragment).ok();
}

async fn follow_address() {
    if !is_in_console() {
        designer().await;
    } else if parts::open_console().await.is_err() {
        window().location().replace("#").ok();
        designer().await.tell(translate(parts::UNAVAILABLE).into());
    }
}

pub fn open_designer() -> Option<Studio> {
    STUDIO.get()
}

/// The designer, which opens on the draft that the browser has kept when it is first asked for.
pub async fn designer() -> Studio {
    if !IS_ASKED_FOR.replace(true) {
        let mut restored = draft::restore().await;
        let document = restored.document.take().unwrap_or_else(files::example);
        let studio = app::mount(document, move |studio| {
            let page = app::designer(studio, Some(Autosave::start(studio, restored)));
            modes::follow_address(studio);
            page
        });
        STUDIO.set(Some(studio));
    }
    loop {
        match STUDIO.get() {
            Some(studio) => return studio,
            None => TimeoutFuture::new(10).await,
        }
    }
}
