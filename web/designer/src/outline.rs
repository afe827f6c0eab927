//! The process as an ARIA tree, with a search box and the process's variables.

use std::sync::Arc;

use leptos::html::{Div, Input};
use leptos::prelude::*;
use web_sys::{KeyboardEvent, MouseEvent};

use crate::canvas::{Drag, key_at, start_drag};
use crate::commands::shortcut;
use crate::document::{Gap, Key, Row, capitalize, count};
use crate::language::t;
use crate::notation::View;
use crate::overlay::Marks;
use crate::picker::Choice;
use crate::widgets::{
    after_render, closest, div, dynamic, effect, icon, icon_button, keyed, scroll_to_show, span,
    tile,
};
use crate::{Studio, inspector};

const ROW_HEIGHT: usize = 28;
/// How many rows beyond each edge of the panel are in the page.
const OVERSCAN: usize = 8;

pub fn panel(studio: Studio) -> AnyView {
    let variables = studio.by_notation(View::Variables, Box::new(move || variables(studio)));
    div("outline", vec![tree(studio), variables])
}

/// The search box and the tree.
pub fn tree(studio: Studio) -> AnyView {
    let (query, collapsed) = (studio.query, studio.collapsed);
    let (search, list) = (NodeRef::<Input>::new(), NodeRef::<Div>::new());
    on_cleanup(move || _ = query.try_set(String::new()));
    let scrolled = RwSignal::new(0_usize);
    let rows_on_screen = || {
        window()
            .inner_height()
            .ok()
            .and_then(|height| height.as_f64())
            .unwrap_or_default() as usize
            / ROW_HEIGHT
    };
    let capacity = RwSignal::new(rows_on_screen() + 2 * OVERSCAN);
    let resizing = window_event_listener(leptos::ev::resize, move |_| {
        capacity.set(rows_on_screen() + 2 * OVERSCAN)
    });
    on_cleanup(move || resizing.remove());
    let rows = Memo::new(move |_| {
        let (document, collapsed) = (studio.shown(), collapsed.read());
        match query.read().as_str() {
            "" => document.rows(&|key| collapsed.contains(&key)),
            text => document.search(text),
        }
    });
    let selected = Memo::new(move |_| {
        rows.read()
            .iter()
            .position(|row| row.key == studio.selection.get())
    });
    effect(move || {
        if let Some(index) = selected.get() {
            let (top, height) = ((index * ROW_HEIGHT) as i32, ROW_HEIGHT as i32);
            after_render(move || {
                _ = list
                    .try_get_untracked()
                    .flatten()
                    .map(|list| scroll_to_show(&list, top, height))
            });
        }
    });
    let on_search_key = move |event: KeyboardEvent| {
        let (here, length) = (selected.get_untracked(), rows.read_untracked().len());
        let index = match shortcut(&event).as_str() {
            "Escape" => {
                search
                    .get_untracked()
                    .inspect(|search| search.set_value(""));
                query.set(String::new());
                return studio.focus_centre();
            }
            _ if length == 0 || event.is_composing() => return,
            "Enter" | "Down" => here.map_or(0, |here| here + 1),
            "Shift+Enter" | "Up" => here.unwrap_or(0) + length - 1,
            _ => return,
        };
        event.prevent_default();
        let key = rows.read_untracked()[index % length].key;
        studio.select(key);
    };
    let found = move || match query.read().is_empty() {
        true => String::new(),
        false => t!("{0} found", rows.read().len()),
    };
    let on_key = move |event: KeyboardEvent| {
        let row = selected
            .get_untracked()
            .map(|index| rows.read_untracked()[index]);
        match (shortcut(&event).as_str(), row) {
            (
                "Left",
                Some(Row {
                    key,
                    expanded: Some(true),
                    ..
                }),
            )
            | (
                "Right",
                Some(Row {
                    key,
                    expanded: Some(false),
                    ..
                }),
            ) => studio.toggle_collapsed(key),
            _ => studio.press(&event, &|| {
                rows.read_untracked().iter().map(|row| row.key).collect()
            }),
        }
    };
    let on_click = move |event: MouseEvent| {
        let Some(key) = closest(&event, "[data-key]").and_then(key_at) else {
            return;
        };
        studio.click(key, &event);
        if closest(&event, ".twisty").is_some() {
            studio.toggle_collapsed(key);
        }
    };
    let first = Memo::new(move |_| {
        scrolled
            .get()
            .saturating_sub(OVERSCAN)
            .min(rows.read().len().saturating_sub(capacity.get()))
    });
    let in_view = move || {
        let rows = rows.read();
        rows.iter()
            .skip(first.get())
            .take(capacity.get())
            .map(|row| (u64::from(row.key.0), *row))
            .collect()
    };
    let extent = move || {
        format!(
            "height:{}px;padding-top:{}px",
            rows.read().len() * ROW_HEIGHT,
            first.get() * ROW_HEIGHT
        )
    };
    let on_scroll = move |event: web_sys::Event| {
        scrolled.set(event_target::<web_sys::Element>(&event).scroll_top() as usize / ROW_HEIGHT)
    };
    view! {
        <input
            type="search"
            aria-label=t!("Search the outline")
            placeholder=t!("Search")
            on:input=move |event| query.set(event_target_value(&event).trim().to_lowercase())
            on:keydown=on_search_key
            node_ref=search
        />
        <div
            class="tree"
            node_ref=list
            aria-multiselectable="true"
            role="tree"
            aria-label=t!("Outline")
            tabindex="0"
            aria-activedescendant=move || selected.get().map(|_| format!("row-{}", studio.selection.get().0))
            on:keydown=on_key
            on:click=on_click
            on:pointerdown=move |event| start_drag(studio, &event)
            on:scroll=on_scroll
        >
            <div class="rows" role="none" style=extent>
                {keyed(in_view, move |row| item(studio, row))}
            </div>
        </div>
        <p class="found hint" role="status">{found}</p>
    }
    .into_any()
}

fn item(studio: Studio, placed: ReadSignal<Row>) -> AnyView {
    let row = move || placed.get();
    let key = placed.get_untracked().key;
    let level = Memo::new(move |_| row().level);
    let expanded = Memo::new(move |_| row().expanded);
    let look = Memo::new(move |_| {
        studio.read(key, |document, node| {
            let marks = Marks::of(studio, node, expanded.get() == Some(false));
            let (icon, kind) = document.kind_of(node);
            (
                icon,
                document.title(node),
                format!("{kind}: "),
                document.detail(node),
                marks,
            )
        })
    });
    let drop_mark = Memo::new(
        move |_| match studio.drag.read().as_ref().and_then(Drag::opening) {
            Some((Gap::Before(other), _)) if other == key => "drop-before",
            Some((Gap::After(other), _)) if other == key => "drop-after",
            _ => "",
        },
    );
    let content = move || {
        let (icon_name, title, kind, _, marks) = look.get();
        vec![
            div(
                "twisty",
                Vec::from_iter(expanded.get().map(|_| icon("chevron"))),
            ),
            icon(icon_name),
            span("unseen", kind),
            span("title", title),
            marks.badges(),
        ]
        .into_any()
    };
    view! {
        <div
            role="treeitem"
            id=format!("row-{}", key.0)
            data-key=key.0.to_string()
            class=move || format!("{} {}", look.read().4.classes(), drop_mark.get())
            style=move || format!("--level:{}", level.get())
            title=move || look.read().1.clone()
            aria-description=move || look.with(|(.., detail, marks)| marks.description(detail))
            aria-posinset=move || row().position.to_string()
            aria-setsize=move || row().siblings.to_string()
            aria-expanded=move || expanded.get().map(|expanded| expanded.to_string())
            aria-selected=move || studio.is_selected(key).to_string()
        >
            {dynamic(content)}
        </div>
    }
    .attr("aria-level", move || level.get().to_string())
    .into_any()
}

fn variables(studio: Studio) -> AnyView {
    let list = Memo::new(move |_| studio.document.read().root().items("variables").to_vec());
    let process = move || studio.current().root().key;
    let entry = move |(index, variable): (usize, &serde_json::Value)| {
        let name = variable["name"].as_str().unwrap_or_default();
        let kind = match variable["xml"].as_str() {
            Some(simple) if simple.starts_with("type ") => simple.rsplit([' ', ':', '}']).next(),
            xml => xml.and_then(|xml| xml.split(' ').next()),
        };
        let kind = kind.map_or_else(
            || inspector::type_in_words(variable).to_lowercase(),
            Into::into,
        );
        let pointer = move || format!("/variables/{index}/name");
        let content = vec![span("code", name.into()), span("hint", kind)];
        let edit = Arc::new(move || studio.inspect(process(), &pointer()));
        let uses = icon_button("search", t!("Uses of {0}", name), move || {
            offer_uses(studio, process(), &pointer())
        });
        let entry = div("variable", vec![tile("", content, edit), uses]);
        name.to_lowercase()
            .contains(&*studio.query.read())
            .then_some(entry)
    };
    let add = icon_button("plus", t!("New process variable"), move || {
        inspector::add_variable(studio, process())
    });
    let entries = dynamic(move || {
        div(
            "entries",
            list.read().iter().enumerate().filter_map(entry).collect(),
        )
    });
    view! { <div class="variables"><header><h2>{t!("Variables")}</h2>{add}</header>{entries}</div> }
        .into_any()
}

fn offer_uses(studio: Studio, owner: Key, declaration: &str) {
    let document = studio.current();
    let name = document.name_at(owner, declaration);
    let uses = document.uses(owner, declaration);
    let title = capitalize(t!("{0} of {1}", count(uses.len(), t!("use")), name));
    let mut choices = Vec::new();
    for (node, pointer, text) in uses {
        let (key, hint) = (
            node.key,
            if pointer.starts_with("/form") {
                t!("on its form")
            } else {
                text
            },
        );
        choices.push(Choice::new(
            node.icon(),
            document.full_title(node),
            hint,
            move || studio.inspect(key, &pointer),
        ));
    }
    let declaration = declaration.to_owned();
    let rename = move || studio.inspect(owner, &declaration);
    choices.push(Choice::new(
        "rename",
        t!("Rename {0}", name),
        t!("Its uses follow"),
        rename,
    ));
    studio.offer(title, choices);
}
