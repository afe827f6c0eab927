//! Copy, cut, paste and duplicate.

use leptos::prelude::*;
use tabane_bpmn::edit::{self, Edit};

use super::actions::{Subject, make, selected_ids, with_subject};
use super::items::Item;
use crate::Studio;
use crate::clipboard::write;
use crate::language::t;

fn text(Subject { studio, model, .. }: Subject) -> Result<String, String> {
    let diagram = studio.diagram.get_untracked();
    edit::copy(model.drawn(), diagram, &selected_ids(studio, model))
}

pub fn copy(subject: Subject, cuts: bool) {
    let Subject { studio, model, .. } = subject;
    let selected = studio.selected().into_iter();
    let (bands, others): (Vec<_>, Vec<_>) = selected
        .filter_map(|key| model.item(model.element_key(key)))
        .partition(|it| matches!(&*it.tag, "participant" | "lane"));
    let what = studio.describe(&others.iter().map(|it| it.node.key).collect::<Vec<_>>());
    let without = if bands.is_empty() {
        ""
    } else {
        t!(", without pools and lanes")
    };
    if let Err(reason) = text(subject).and_then(write) {
        return studio.tell(reason);
    }
    let ids = others.iter().map(|it| it.node.id().into()).collect();
    if !cuts {
        studio.tell(t!("Copied {0}{1}.", what, without));
    } else if make(studio, &Edit::Delete(ids), None).is_some() {
        studio.tell_with_undo(t!("Cut {0}{1}.", what, without));
    }
}

pub fn duplicate(subject: Subject) {
    match text(subject) {
        Ok(text) => paste(subject.studio, &text),
        Err(reason) => subject.studio.tell(reason),
    }
}

/// Selects what is pasted, so that it can be moved at once.
pub fn paste(studio: Studio, text: &str) {
    with_subject(studio, &|subject| {
        let (text, beside) = (text.into(), subject.id());
        make(studio, &Edit::Paste { text, beside }, None)?;
        let (model, diagram) = (studio.draft().bpmn()?, studio.diagram.get_untracked());
        let is_new = |key| subject.model.item(key).is_none();
        let is_top = |it: &&Item| {
            let figure = model.figure(diagram, it.node.key);
            is_new(it.node.key)
                && !it.parent.is_some_and(is_new)
                && figure.is_some_and(|it| it.points.is_empty())
        };
        let tops = model.items.iter().filter(is_top);
        studio.select_many(tops.map(|it| it.node.key).collect());
        Some(())
    });
}
