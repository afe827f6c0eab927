//! Two versions side by side, with a list of what differs.

use std::sync::Arc;

use foldhash::HashMap;
use leptos::prelude::*;

use crate::document::{Difference, Document};
use crate::language::t;
use crate::layout::{Arrangement, svg};
use crate::picker::Choice;
use crate::widgets::{after_render, div, element, find, picture, span, tile};
use crate::{Studio, embedding, files, library};

const MOST_LISTED: usize = 500;

/// Asks what to compare the draft with.
pub fn offer(studio: Studio) {
    leptos::task::spawn_local(async move {
        let as_opened = move || {
            let opened = studio.opened.get_value();
            with_draft(
                studio,
                opened.unchanged(opened.root().key).document,
                t!("As it was opened").into(),
            )
        };
        let mut choices = vec![
            Choice::new("undo", t!("The draft as it was opened"), "", as_opened),
            Choice::new("open", t!("A file…"), "", move || {
                files::choose_to_compare(studio)
            }),
        ];
        if !embedding::is_embedded() {
            choices.extend(library::versions_to_compare(studio).await);
        }
        studio.offer(t!("Compare the draft with").into(), choices);
    });
}

pub struct Comparison {
    /// The old version and the new as SVG, with what differs marked.
    pub pictures: [String; 2],
    pub differences: Vec<Difference>,
}

pub fn compare(old: &Document, new: &Document) -> Result<Comparison, String> {
    if old.notation().or(new.notation()).is_some() {
        let compared = new.notation().and_then(|file| file.compare(old));
        return compared.ok_or_else(|| t!("A BPMN file can be compared only with another.").into());
    }
    // As files have them, so that a default that is spelled out is no difference.
    let saved = |document: &Document| {
        Document::open(document.to_draft().as_bytes()).map_err(|reasons| reasons.join(" "))
    };
    let versions = [saved(old)?, saved(new)?];
    let differences = versions[1].differences_from(&versions[0]);
    let pictures = [0, 1].map(|side| {
        let verdicts = differences
            .iter()
            .filter_map(|it| Some((it.keys[side]?, it.verdict)));
        let verdicts: HashMap<_, _> = verdicts.collect();
        svg::draw(&versions[side], &Arrangement::default(), &|key| {
            verdicts.get(&key).copied()
        })
    });
    Ok(Comparison {
        pictures,
        differences,
    })
}

pub fn with_draft(studio: Studio, old: Document, name: String) {
    match compare(&old, &studio.draft()) {
        Ok(comparison) => studio.open_dialog(t!("Comparison").into(), "wide", move || {
            view(&comparison, &name)
        }),
        Err(reason) => studio.tell(reason),
    }
}

/// `name` is that of the version beside the draft.
pub fn view(comparison: &Comparison, name: &str) -> AnyView {
    let differences = &comparison.differences;
    let side = |side: usize, title: &str| {
        let drawing = comparison.pictures[side].clone();
        let pane = view! { <div class="pane" role="group" aria-label=title.to_owned() tabindex="0">{picture(drawing)}</div> };
        div(
            "side",
            vec![
                element("h3", "", None, vec![span("", title.into())]),
                pane.into_any(),
            ],
        )
    };
    let summary = match differences.len() {
        0 => t!("No differences").into(),
        1 => t!("1 difference").into(),
        length if length > MOST_LISTED => {
            t!("The first {0} of {1} differences", MOST_LISTED, length)
        }
        length => t!("{0} differences", length),
    };
    if let Some(first) = differences.first().cloned() {
        after_render(move || after_render(move || point_at(&first)));
    }
    let rows = differences.iter().take(MOST_LISTED).map(row);
    let list = div(
        "side",
        vec![
            element("h3", "", None, vec![span("", summary)]),
            div("pane differences", rows.collect()),
        ],
    );
    div(
        "comparison",
        vec![side(0, name), side(1, t!("The draft")), list],
    )
}

/// Brings a difference to the middle of each drawing that has it.
fn point_at(difference: &Difference) {
    while let Some(mark) = find(".comparison .current") {
        mark.class_list().remove_1("current").ok();
    }
    for key in difference.keys.iter().flatten() {
        let Some(mark) = find(&format!("[data-mark=\"{}\"]", key.0)) else {
            continue;
        };
        mark.class_list().add_1("current").ok();
        if let Ok(Some(pane)) = mark.closest(".pane") {
            let (mark, frame) = (
                mark.get_bounding_client_rect(),
                pane.get_bounding_client_rect(),
            );
            pane.scroll_by_with_x_and_y(
                mark.left() - frame.left() - (frame.width() - mark.width()) / 2.0,
                mark.top() - frame.top() - frame.height() / 2.0,
            );
        }
    }
}

fn row(difference: &Difference) -> AnyView {
    let (word, title) = (difference.verdict.word(), &difference.title);
    let class = difference.verdict.class();
    let pointed = difference.clone();
    let content = vec![span("verdict", word.into()), span("", title.clone())];
    let mut parts = vec![tile("go", content, Arc::new(move || point_at(&pointed)))];
    for [name, before, after] in &difference.fields {
        let values = [("del", before), ("ins", after)]
            .into_iter()
            .filter(|(_, text)| !text.is_empty());
        let values =
            values.map(|(tag, text)| element(tag, "code", None, vec![span("", text.clone())]));
        parts.push(div(
            "values",
            [span("hint", name.clone())]
                .into_iter()
                .chain(values)
                .collect(),
        ));
    }
    div(class, parts)
}
