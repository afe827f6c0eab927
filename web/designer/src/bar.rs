//! The bar at the top of the page.

use std::sync::Arc;

use leptos::prelude::*;

use crate::draft::Autosave;
use crate::language::t;
use crate::parts::Extra;
use crate::picker::Choice;
use crate::widgets::{
    any_button, button, div, effect, find, icon, icon_button, nothing, on_window, span,
};
use crate::{Studio, files, library, modes, page, storage};

const THEME: &str = "tabane-theme";

pub fn view(studio: Studio, autosave: Option<Autosave>) -> AnyView {
    let name = Memo::new(move |_| {
        let document = studio.shown();
        document.title(document.root())
    });
    let entitle = move || {
        let title = format!("{} · Tabane", name.get());
        if !page::is_in_console() {
            document().set_title(&title);
        }
    };
    effect(entitle);
    on_window(leptos::ev::hashchange, move |_| untrack(entitle));
    let travel = move |icon, label: &str, backwards| {
        let disabled = Memo::new(move |_| {
            !studio.history.read().can_travel(backwards) || !studio.mode.read().editable
        });
        any_button(
            icon,
            label.into(),
            false,
            Some(disabled),
            Arc::new(move || studio.travel(backwards)),
        )
    };
    let history = div(
        "group",
        vec![
            travel("undo", t!("Undo"), true),
            travel("redo", t!("Redo"), false),
        ],
    );
    let file_buttons = vec![
        button("new", t!("New"), move || library::offer_new(studio)),
        autosave.map_or_else(nothing, |_| {
            button("library", t!("Library"), move || {
                studio.open_extra(Extra::Library)
            })
        }),
        button("open", t!("Open"), move || files::choose(studio)),
        button("save", t!("Save file"), move || files::save(studio)),
        button("image", t!("Export SVG"), move || {
            studio.open_extra(Extra::ExportSvg)
        }),
        icon_button("more", t!("More"), move || studio.offer_general_commands()),
        files::input(studio),
    ];
    effect(move || _ = (studio.root.get()).map(|root| root.set_attribute("data-theme", &theme())));
    let ways_out = autosave.map(|_| {
        let buttons = vec![
            button("deploy", t!("Deploy"), || page::go("#/deploy")),
            button("inbox", t!("Console"), || page::go(page::CONSOLE_FRAGMENT)),
        ];
        div("group exits", buttons)
    });
    let status = autosave.map_or_else(|| span("save-status", String::new()), Autosave::status);
    view! {
        <header class="bar">
            {autosave.map(|_| div("brand", vec![icon("tabane"), span("", "Tabane".into())]))}
            <h1 title=move || name.get()>{move || name.get()}</h1>
            {vec![status, modes::switch(studio), history, div("group files", file_buttons)]}
            {ways_out}
        </header>
    }
    .into_any()
}

pub fn offer_themes(studio: Studio) {
    let current = studio
        .root
        .get_untracked()
        .and_then(|root| root.get_attribute("data-theme"));
    let choice = |(theme, label): (&'static str, &str)| {
        let hint = if current.as_deref() == Some(theme) {
            t!("In use")
        } else {
            ""
        };
        Choice::new("theme", label, hint, move || set_theme(theme))
    };
    studio.offer(t!("Theme").into(), themes().map(choice).into());
}

pub fn themes() -> [(&'static str, &'static str); 3] {
    [
        ("", t!("As the system is set")),
        ("light", t!("Light")),
        ("dark", t!("Dark")),
    ]
}

pub fn theme() -> String {
    let stored = storage::local().and_then(|storage| storage.get_item(THEME).ok()?);
    stored.unwrap_or_default()
}

pub fn set_theme(theme: &str) {
    for root in [".app.console", ".app:not(.console)"] {
        find(root).map(|root| root.set_attribute("data-theme", theme));
    }
    storage::local().map(|storage| storage.set_item(THEME, theme));
}
