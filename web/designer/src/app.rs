//! The frame of the page: the bar, the canvas, and the panels of the current mode.

use gloo::timers::callback::Timeout;
use leptos::ev;
use leptos::prelude::*;

use crate::canvas::key_at;
use crate::draft::{self, Autosave, Restored};
use crate::run::Run;
use crate::studio::Notice;
use crate::widgets::{button, closest, div, dynamic, icon_button, nothing, prose, span};
use crate::{Panel, Studio, bar, canvas, dialog, files, library, picker, problems, source};

const NOTICE_MILLISECONDS: u32 = 8000;

pub fn start() {
    std::panic::set_hook(Box::new(|panic| {
        web_sys::console::error_1(&panic.to_string().into())
    }));
    // The worker of a simulation loads this module too.
    if web_sys::window().is_none() {
        return;
    }
    wasm_bindgen_futures::spawn_local(async {
        let restored = draft::restore().await;
        leptos::mount::mount_to_body(move || page(restored));
    });
}

fn page(mut restored: Restored) -> AnyView {
    let studio = Studio::new(restored.document.take().unwrap_or_else(files::example));
    let autosave = Autosave::start(studio, restored);
    problems::keep_validating(studio);
    let run = Run::new(studio);
    listen(studio);
    let panels = [
        (Panel::Left, "left"),
        (Panel::Right, "right"),
        (Panel::Bottom, "bottom"),
    ];
    let [left, right, bottom] = panels.map(|(place, class)| panel(studio, place, class));
    library::keep_what_is_replaced(studio);
    let [switch, source] = source::views(studio);
    let centre = div(
        "centre",
        vec![
            div(
                "strip",
                vec![switch, crate::bpmn::tools(studio), run.invitation()],
            ),
            source,
            canvas::view(studio),
            library::blank_state(studio),
            notice(studio),
        ],
    );
    let tabs = div(
        "tabs",
        panels
            .into_iter()
            .map(|(place, _)| tab(studio, place))
            .collect(),
    );
    let workspace = view! { <main>{vec![left, centre, right, bottom, tabs]}</main> }.into_any();
    let parts = vec![
        bar::view(studio, autosave, run),
        autosave.banner(),
        run.banner(),
        workspace,
        picker::dialog(studio),
        dialog::view(studio),
    ];
    view! { <div class="app" node_ref=studio.root>{parts}</div> }.into_any()
}

fn panel(studio: Studio, place: Panel, class: &'static str) -> AnyView {
    let content = move || studio.mode.read().panels[place as usize];
    let class = move || {
        format!(
            "panel {class} {}",
            if studio.open_panel.get() == Some(place) {
                "open"
            } else {
                ""
            }
        )
    };
    let view = dynamic(move || {
        let (_, view) = content();
        untrack(|| view(studio))
    });
    view! { <section class=class aria-label=move || content().0>{view}</section> }.into_any()
}

/// Opens or closes a panel in a narrow window.
fn tab(studio: Studio, place: Panel) -> AnyView {
    let is_open = move || studio.open_panel.get() == Some(place);
    view! {
        <button type="button" class="button" aria-pressed=move || is_open().to_string()
            on:click=move |_| studio.open_panel.update(|open| *open = (*open != Some(place)).then_some(place))>
            {move || studio.mode.read().panels[place as usize].0}
        </button>
    }
    .into_any()
}

fn notice(studio: Studio) -> AnyView {
    Effect::new(move |_: Option<Option<Timeout>>| {
        let fades = studio
            .notice
            .read()
            .as_ref()
            .is_some_and(|notice| notice.details.is_empty());
        fades.then(|| Timeout::new(NOTICE_MILLISECONDS, move || studio.notice.set(None)))
    });
    let content = dynamic(move || {
        let Some(Notice {
            text,
            details,
            offers_undo,
        }) = studio.notice.get()
        else {
            return nothing();
        };
        let mut headline = vec![span("text", text)];
        headline.extend(offers_undo.then(|| button("", "Undo this", move || studio.travel(true))));
        headline.push(icon_button("close", "Dismiss", move || {
            studio.notice.set(None)
        }));
        let class = if details.is_empty() {
            "notice"
        } else {
            "notice failed"
        };
        div(
            class,
            [div("headline", headline)]
                .into_iter()
                .chain(details.iter().map(|detail| prose(detail)))
                .collect(),
        )
    });
    view! { <div class="notices" role="status" aria-label="Notices">{content}</div> }.into_any()
}

/// The shortcuts and the context menu that work everywhere.
fn listen(studio: Studio) {
    window_event_listener(ev::keydown, move |event| studio.press_anywhere(&event));
    studio.listen_for_pastes();
    window_event_listener(ev::contextmenu, move |event| {
        if studio.is_editable() && closest(&event, ".canvas, .tree").is_some() {
            event.prevent_default();
            closest(&event, "[data-key]")
                .and_then(key_at)
                .filter(|key| !untrack(|| studio.is_selected(*key)))
                .inspect(|key| studio.select(*key));
            studio.offer_commands();
        }
    });
}
