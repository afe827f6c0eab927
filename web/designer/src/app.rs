//! The frame of the page: the bar, the canvas, and the panels of the current mode.

use std::cell::Cell;
use std::rc::Rc;

use gloo::timers::callback::Timeout;
use leptos::ev;
use leptos::prelude::*;

use crate::canvas::key_at;
use crate::document::Document;
use crate::draft::Autosave;
use crate::language::{t, translate};
use crate::notation::View;
use crate::studio::Notice;
use crate::widgets::{
    button, closest, div, dynamic, effect_with, icon_button, nothing, on_window, prose, span,
};
use crate::{Panel, Studio, bar, canvas, dialog, library, modes, picker, problems, source};

const NOTICE_MILLISECONDS: u32 = 8000;

pub fn log_panics() {
    std::panic::set_hook(Box::new(|panic| {
        web_sys::console::error_1(&panic.to_string().into())
    }));
}

pub fn mount(document: Document, content: impl FnOnce(Studio) -> AnyView + 'static) -> Studio {
    let made = Rc::new(Cell::new(None));
    let (content, to_make): (Box<dyn FnOnce(Studio) -> AnyView>, _) =
        (Box::new(content), made.clone());
    let app: Box<dyn FnOnce() -> AnyView> = Box::new(move || {
        let studio = Studio::new(document);
        to_make.set(Some(studio));
        let is_busy = move || (studio.downloads.get() > 0).to_string();
        view! { <div class="app" aria-busy=is_busy node_ref=studio.root>{content(studio)}</div> }
            .into_any()
    });
    mount_view(app);
    made.get().expect("mounting has drawn the page")
}

pub fn mount_view(view: Box<dyn FnOnce() -> AnyView>) {
    leptos::mount::mount_to_body(view);
}

/// Without `autosave`, the draft is another application's, and nothing is kept in the browser.
pub fn designer(studio: Studio, autosave: Option<Autosave>) -> AnyView {
    problems::keep_validating(studio);
    listen(studio);
    let panels = [
        (Panel::Left, "left"),
        (Panel::Right, "right"),
        (Panel::Bottom, "bottom"),
    ];
    let [left, right, bottom] = panels.map(|(place, class)| panel(studio, place, class));
    library::keep_what_is_replaced(studio);
    let [switch, source] = source::views(studio);
    let mut strip = vec![switch, tools(studio)];
    strip.extend(autosave.map(|_| modes::invitation(studio)));
    let centre = div(
        "centre",
        vec![
            div("strip", strip),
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
    let banner = dynamic(move || {
        let banner = studio.mode.read().banner;
        untrack(|| banner(studio))
    });
    vec![
        bar::view(studio, autosave),
        autosave.map_or_else(nothing, Autosave::banner),
        banner,
        workspace,
        picker::dialog(studio),
        dialog::view(studio.dialog),
    ]
    .into_any()
}

/// The canvas alone.
pub fn viewer(studio: Studio) -> AnyView {
    let parts = vec![
        div("strip", vec![tools(studio)]),
        canvas::view(studio),
        notice(studio),
    ];
    div("centre alone", parts)
}

fn tools(studio: Studio) -> AnyView {
    studio.by_notation(View::Tools, Box::new(nothing))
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
    view! { <section class=class aria-label=move || translate(content().0)>{view}</section> }
        .into_any()
}

/// Opens or closes a panel in a narrow window.
fn tab(studio: Studio, place: Panel) -> AnyView {
    let is_open = move || studio.open_panel.get() == Some(place);
    view! {
        <button type="button" class="button" aria-pressed=move || is_open().to_string()
            on:click=move |_| studio.open_panel.update(|open| *open = (*open != Some(place)).then_some(place))>
            {move || translate(studio.mode.read().panels[place as usize].0)}
        </button>
    }
    .into_any()
}

fn notice(studio: Studio) -> AnyView {
    effect_with(move |_: Option<Option<Timeout>>| {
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
        headline
            .extend(offers_undo.then(|| button("", t!("Undo this"), move || studio.travel(true))));
        headline.push(icon_button("close", t!("Dismiss"), move || {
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
    view! { <div class="notices" role="status" aria-label=t!("Notices")>{content}</div> }.into_any()
}

/// The shortcuts and the context menu that work everywhere.
fn listen(studio: Studio) {
    on_window(ev::keydown, move |event| studio.press_anywhere(&event));
    studio.listen_for_pastes();
    on_window(ev::contextmenu, move |event| {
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
