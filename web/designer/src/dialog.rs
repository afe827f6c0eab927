//! A modal window over the page.

use std::sync::Arc;

use leptos::prelude::*;

use crate::Studio;
use crate::language::t;
use crate::widgets::{
    after_render, div, dynamic, effect, find_in, focus, heading, icon_button, nothing,
};

#[derive(Clone)]
pub(crate) struct Dialog {
    title: String,
    /// The CSS class of its size.
    size: &'static str,
    content: Arc<dyn Fn() -> AnyView + Send + Sync>,
}

impl Dialog {
    pub(crate) fn new(
        title: String,
        size: &'static str,
        content: impl Fn() -> AnyView + Send + Sync + 'static,
    ) -> Self {
        Self {
            title,
            size,
            content: Arc::new(content),
        }
    }
}

impl Studio {
    pub(crate) fn open_dialog(
        self,
        title: String,
        size: &'static str,
        content: impl Fn() -> AnyView + Send + Sync + 'static,
    ) {
        self.dialog.set(Some(Dialog::new(title, size, content)));
    }
}

pub(crate) fn view(dialog: RwSignal<Option<Dialog>>) -> AnyView {
    let element = NodeRef::<leptos::html::Dialog>::new();
    effect(move || match (element.get(), dialog.read().is_some()) {
        (Some(element), true) => {
            element.show_modal().ok();
            after_render(move || {
                let first = find_in(&element, ".small form :is(input, select, textarea)");
                _ = first.or_else(|| find_in(&element, ".content")).map(focus);
            });
        }
        (Some(element), false) => element.close(),
        (None, _) => {}
    });
    let close = move || dialog.set(None);
    let content = dynamic(move || {
        let Some(Dialog { title, content, .. }) = dialog.get() else {
            return nothing();
        };
        let content = view! { <div class="content" role="group" aria-label=title.clone() tabindex="0">{untrack(|| content())}</div> };
        div(
            "box",
            vec![
                div(
                    "header",
                    vec![heading(title), icon_button("close", t!("Close"), close)],
                ),
                content.into_any(),
            ],
        )
    });
    let read = move |part: fn(&Dialog) -> String| dialog.read().as_ref().map(part);
    view! {
        <dialog
            node_ref=element
            class=move || read(|dialog| format!("dialog {}", dialog.size))
            aria-label=move || read(|dialog| dialog.title.clone())
            on:cancel=move |_: web_sys::Event| close()
            on:keydown=|event| event.stop_propagation()
            on:click=move |event| {
                if event.target() == event.current_target() {
                    close()
                }
            }
        >
            {content}
        </dialog>
    }
    .into_any()
}
