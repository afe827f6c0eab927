//! A modal window over the page.

use std::sync::Arc;

use leptos::prelude::*;

use crate::Studio;
use crate::widgets::{div, dynamic, effect, heading, icon_button, nothing};

#[derive(Clone)]
pub(crate) struct Dialog {
    title: String,
    /// The CSS class of its size.
    size: &'static str,
    content: Arc<dyn Fn() -> AnyView + Send + Sync>,
}

impl Studio {
    pub(crate) fn open_dialog(
        self,
        title: String,
        size: &'static str,
        content: impl Fn() -> AnyView + Send + Sync + 'static,
    ) {
        self.dialog.set(Some(Dialog {
            title,
            size,
            content: Arc::new(content),
        }));
    }
}

pub(crate) fn view(studio: Studio) -> AnyView {
    let element = NodeRef::<leptos::html::Dialog>::new();
    effect(
        move || match (element.get(), studio.dialog.read().is_some()) {
            (Some(element), true) => {
                element.show_modal().ok();
                studio.focus(&[".dialog .content"]);
            }
            (Some(element), false) => element.close(),
            (None, _) => {}
        },
    );
    let close = move || studio.dialog.set(None);
    let content = dynamic(move || {
        let Some(Dialog { title, content, .. }) = studio.dialog.get() else {
            return nothing();
        };
        let content = view! { <div class="content" role="group" aria-label=title.clone() tabindex="0">{untrack(|| content())}</div> };
        div(
            "box",
            vec![
                div(
                    "header",
                    vec![heading(title), icon_button("close", "Close", close)],
                ),
                content.into_any(),
            ],
        )
    });
    let read = move |part: fn(&Dialog) -> String| studio.dialog.read().as_ref().map(part);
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
