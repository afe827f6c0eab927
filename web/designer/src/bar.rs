//! The bar at the top of the page.

use std::sync::Arc;

use leptos::prelude::*;

use crate::draft::Autosave;
use crate::parts::Extra;
use crate::picker::Choice;
use crate::widgets::{any_button, button, div, effect, icon, icon_button, nothing, span};
use crate::{Studio, files, library, modes, storage};

const THEME: &str = "tabane-theme";

pub fn view(studio: Studio, autosave: Option<Autosave>) -> AnyView {
    let name = Memo::new(move |_| {
        studio
            .document
            .with(|document| document.title(document.root()))
    });
    effect(move || document().set_title(&format!("{} · Tabane", name.get())));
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
        vec![travel("undo", "Undo", true), travel("redo", "Redo", false)],
    );
    let file_buttons = vec![
        button("new", "New", move || library::offer_new(studio)),
        autosave.map_or_else(nothing, |_| {
            button("library", "Library", move || {
                studio.open_extra(Extra::Library)
            })
        }),
        button("open", "Open", move || files::choose(studio)),
        button("save", "Save file", move || files::save(studio)),
        button("image", "Export SVG", move || {
            studio.open_extra(Extra::ExportSvg)
        }),
        icon_button("more", "More", move || studio.offer_general_commands()),
        files::input(studio),
    ];
    effect(move || {
        let stored = storage::local().and_then(|storage| storage.get_item(THEME).ok()?);
        _ = studio
            .root
            .get()
            .map(|root| root.set_attribute("data-theme", &stored.unwrap_or_default()));
    });
    let status = autosave.map_or_else(|| span("save-status", String::new()), Autosave::status);
    view! {
        <header class="bar">
            {autosave.map(|_| div("brand", vec![icon("tabane"), span("", "Tabane".into())]))}
            <h1 title=move || name.get()>{move || name.get()}</h1>
            {vec![status, modes::switch(studio), history, div("group files", file_buttons)]}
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
            "In use"
        } else {
            ""
        };
        Choice::new("theme", label, hint, move || {
            studio
                .root
                .get_untracked()
                .map(|root| root.set_attribute("data-theme", theme));
            storage::local().map(|storage| storage.set_item(THEME, theme));
        })
    };
    let themes = [
        ("", "As the system is set"),
        ("light", "Light"),
        ("dark", "Dark"),
    ];
    studio.offer("Theme".into(), themes.map(choice).into());
}
