//! Cards, heads, chips and the "+" of each gap.

use leptos::prelude::*;

use super::drag::Target;
use crate::Studio;
use crate::document::{Gap, Kind};
use crate::language::{t, translate};
use crate::layout::{Arrangement, Caption, Form, Point, Rect, Shape};
use crate::overlay::{Marks, meter};
use crate::widgets::{aside, div, dynamic, icon, span};

pub fn position(rect: Rect) -> String {
    format!(
        "left:{}px;top:{}px;width:{}px;height:{}px",
        rect.x, rect.y, rect.width, rect.height
    )
}

#[derive(Clone, Default, PartialEq)]
struct Look {
    caption: Caption,
    marks: Marks,
    kind: &'static str,
    label: String,
    detail: String,
    has_handle: bool,
    /// Whether its content is shown, if it has any.
    is_expanded: Option<bool>,
    /// A search is under way, and has not found it.
    is_passed_over: bool,
}

pub fn shape(studio: Studio, shape: ReadSignal<Shape>) -> AnyView {
    let Shape { key, form, .. } = shape.get_untracked();
    let look = Memo::new(move |_| {
        studio.read(key, |document, node| {
            let is_expanded = (form.is_main() && Arrangement::can_collapse(document, node))
                .then(|| !studio.collapsed.read().contains(&key));
            let (caption, query) = (Caption::new(document, node, form), studio.query.read());
            Look {
                is_expanded,
                is_passed_over: !query.is_empty() && !document.matches(node, &query),
                caption: if is_expanded == Some(false) {
                    caption.collapsed(document, node)
                } else {
                    caption
                },
                marks: if form.is_main() {
                    Marks::of(studio, node, is_expanded == Some(false))
                } else {
                    Marks::default()
                },
                kind: node.kind.about().name,
                label: format!(
                    "{}: {}",
                    translate(node.kind.about().label),
                    document.title(node)
                ),
                detail: document.detail(node),
                has_handle: form.is_main()
                    && studio.mode.read().editable
                    && document.can_connect_from(node),
            }
        })
    });
    let highlight = Memo::new(move |_| match studio.drag.read().as_ref() {
        _ if form == Form::Preview => "",
        Some(drag) if drag.target == Some(Target::Node(key)) => "target",
        Some(drag) if drag.carries(&studio.current(), key) => "moving",
        _ if studio.is_selected(key) => "selected",
        _ => "",
    });
    let form_class = match form {
        Form::Card => "card",
        Form::Preview => "card preview",
        Form::Head => "head",
        Form::Diamond => "diamond",
        Form::Chip => "chip",
        Form::Label => "chip link-label",
        Form::Test => "chip test",
        Form::Frame => "frame",
        Form::End => "head end",
    };
    let content = move || {
        let Look {
            caption,
            marks,
            has_handle,
            is_expanded,
            label,
            ..
        } = look.get();
        let class = if caption.is_code {
            "title code"
        } else {
            "title"
        };
        let mut words = match label.strip_suffix(&caption.title) {
            _ if !form.is_main() => vec![aside(class, caption.title)],
            Some(kind) => vec![span("unseen", kind.into()), span(class, caption.title)],
            None => vec![span("unseen", label), aside(class, caption.title)],
        };
        words.extend(
            matches!(form, Form::Card | Form::Preview)
                .then(|| aside("detail", marks.reason().unwrap_or(caption.detail))),
        );
        let mut parts = Vec::from_iter(
            (!caption.icon.is_empty()).then(|| div("glyph", vec![icon(caption.icon)])),
        );
        parts.extend([div("words", words), marks.badges()]);
        parts.extend(
            marks
                .status
                .and_then(|status| status.fill)
                .map(|(size, most)| meter(size, most)),
        );
        parts.extend(has_handle.then(|| {
            view! { <span class="handle" aria-hidden="true" title=t!("Drag to link")></span> }
                .into_any()
        }));
        parts.extend(is_expanded.map(|is_expanded| {
            let title = if is_expanded {
                t!("Collapse")
            } else {
                t!("Expand")
            };
            view! { <span class="fold" aria-hidden="true" title=title>{icon("chevron")}</span> }
                .into_any()
        }));
        parts.into_any()
    };
    let class = move || {
        let look = look.read();
        let search = if look.is_passed_over {
            "passed-over"
        } else {
            ""
        };
        format!(
            "shape {form_class} {} {} {search}",
            highlight.get(),
            look.marks.classes()
        )
    };
    let if_main = move |text: String| form.is_main().then_some(text);
    let description = move || look.with(|look| look.marks.description(&look.detail));
    view! {
        <div
            id=if_main(format!("shape-{}", key.0))
            role=if_main("button".into())
            data-key=key.0.to_string()
            data-kind=move || look.read().kind
            class=class
            aria-expanded=move || look.read().is_expanded.map(|is_expanded| is_expanded.to_string())
            style=move || position(shape.get().rect)
            title=move || format!("{}\n{}", look.read().label, description()).trim().to_owned()
            aria-description=move || if_main(description())
        >
            {dynamic(content)}
        </div>
    }
    .into_any()
}

pub fn gap_id(gap: Gap) -> u64 {
    let side = match gap {
        Gap::Before(_) => 0,
        Gap::After(_) => 1,
        Gap::Inside(_) => 2,
        Gap::Arm(_) => 3,
    };
    u64::from(gap.key().0) << 8 | side
}

pub fn gap(studio: Studio, placed: ReadSignal<(Gap, Point)>) -> AnyView {
    let gap = placed.get_untracked().0;
    let label = Memo::new(move |_| {
        studio.read(gap.key(), |document, node| match gap {
            Gap::Arm(_) if node.kind == Kind::Switch => {
                t!("Add case to {0}", document.title(node))
            }
            Gap::Arm(_) => t!("Add branch to {0}", document.title(node)),
            _ => t!("Add step {0}", document.describe_gap(gap)),
        })
    });
    let class = move || match studio.drag.read().as_ref() {
        Some(drag) if drag.target == Some(Target::Gap(gap)) => "gap target",
        Some(drag) if drag.is_barred_from(&studio.current(), gap) => "gap barred",
        _ if matches!(gap, Gap::Inside(_)) => "gap vacant",
        _ => "gap",
    };
    view! {
        <button
            type="button"
            tabindex="-1"
            class=class
            style=move || placed.with(|(_, at)| format!("left:{}px;top:{}px", at.x, at.y))
            title=move || label.get()
            aria-label=move || label.get()
            on:click=move |_| studio.add_at(gap)
        ></button>
    }
    .into_any()
}
