//! Copy, cut and paste, through the system's clipboard.

use gloo::events::{EventListener, EventListenerOptions};
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;
use web_sys::ClipboardEvent;

use crate::Studio;
use crate::language::t;
use crate::widgets::{call, on_window};

/// Unlike `navigator.clipboard`, the copy command also works on a page that is served without TLS.
pub fn write(text: String) -> Result<(), String> {
    let options = EventListenerOptions::enable_prevent_default();
    let _listener = EventListener::new_with_options(&window(), "copy", options, move |event| {
        let data = event.unchecked_ref::<ClipboardEvent>().clipboard_data();
        data.map(|data| data.set_data("text/plain", &text));
        event.prevent_default();
    });
    let done = call(&document(), "execCommand", &["copy".into()]).filter(|done| done.is_truthy());
    done.map(drop)
        .ok_or_else(|| t!("The browser does not let this page use the clipboard.").into())
}

impl Studio {
    pub(crate) fn copy(self, cuts: bool) {
        let (document, keys) = (self.current(), self.selected());
        let what = self.describe(&keys);
        match document.copy(&keys).and_then(write) {
            Err(reason) => self.tell(reason),
            Ok(()) if cuts => _ = self.edit_and_tell(document.delete(&keys), t!("Cut {0}.", what)),
            Ok(()) if document.leaves_connections_behind(&keys) => self.tell(t!(
                "Copied {0}, without the links and edges of the block around.",
                what
            )),
            Ok(()) => self.tell(t!("Copied {0}.", what)),
        }
    }

    pub(crate) fn duplicate(self) {
        match self.current().copy(&self.selected()) {
            Ok(text) => self.paste(&text),
            Err(reason) => self.tell(reason),
        }
    }

    fn paste(self, text: &str) {
        let (document, keys) = (self.current(), self.selected());
        match document.notation() {
            Some(file) => file.paste(self, text),
            None => _ = self.edit(document.paste(document.gap_for(keys[keys.len() - 1]), text)),
        }
    }

    /// From a menu, the page has to ask for the clipboard.
    pub(crate) fn ask_to_paste(self) {
        let navigator = js_sys::Reflect::get(&window(), &"navigator".into());
        let clipboard =
            navigator.and_then(|navigator| js_sys::Reflect::get(&navigator, &"clipboard".into()));
        let asked = clipboard
            .ok()
            .and_then(|clipboard| call(&clipboard, "readText", &[]));
        leptos::task::spawn_local(async move {
            let text = JsFuture::from(js_sys::Promise::resolve(&asked.unwrap_or_default())).await;
            match text.ok().and_then(|text| text.as_string()) {
                Some(text) if self.is_editable() => self.paste(&text),
                _ => self.tell(
                    t!("The browser keeps the clipboard from this menu. Press Ctrl+V instead.")
                        .into(),
                ),
            }
        });
    }

    /// Browsers send a paste outside any text box to the body, whatever has the focus.
    pub(crate) fn listen_for_pastes(self) {
        on_window(leptos::ev::paste, move |event| {
            let data = event.unchecked_ref::<ClipboardEvent>().clipboard_data();
            if self.is_editable() && self.find(".canvas:focus-within, .tree:focus").is_some() {
                event.prevent_default();
                self.paste(
                    &data
                        .and_then(|data| data.get_data("text/plain").ok())
                        .unwrap_or_default(),
                );
            }
        });
    }
}
