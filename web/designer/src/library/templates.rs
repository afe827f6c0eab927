//! The ways to begin: blank, from a template, or from a file.

use std::sync::Arc;

use leptos::prelude::*;

use crate::document::Document;
use crate::language::{t, translate};
use crate::layout::{Arrangement, svg};
use crate::parts::{self, Extra};
use crate::picker::Choice;
use crate::studio::PanelView;
use crate::widgets::{button, div, dynamic, element, nothing, picture, span, tile};
use crate::{Studio, files};

struct Template {
    id: &'static str,
    name: &'static str,
    shows: &'static str,
    file: &'static [u8],
}

static TEMPLATES: [Template; 3] = [
    Template {
        id: "expense",
        name: "Expense approval",
        shows: "People, a deadline and rework",
        file: files::EXAMPLE,
    },
    Template {
        id: "order",
        name: "Order fulfilment",
        shows: "Services and compensation",
        file: include_bytes!("../../../../examples/order.tabane.json"),
    },
    Template {
        id: "bottleneck",
        name: "Bundling at a bottleneck",
        shows: "Like work done in batches",
        file: include_bytes!("../../../../examples/bottleneck.tabane.json"),
    },
];

impl Template {
    fn document(&self) -> Document {
        Document::open(self.file).expect("templates are well formed")
    }

    fn open(&self, studio: Studio) {
        studio.load(self.document(), t!("Opened {0}.", translate(self.name)));
        studio.focus_centre();
    }
}

/// Whether nothing would be lost with this draft.
pub fn is_untouched(document: &Document) -> bool {
    let template = TEMPLATES
        .iter()
        .find(|template| template.id == document.root().id());
    match template {
        Some(template) => template.document().to_draft() == document.to_stored(),
        None => {
            document.is_blank()
                && document
                    .root()
                    .fields
                    .as_object()
                    .is_some_and(|fields| fields.len() == 1)
        }
    }
}

pub fn start_blank(studio: Studio) {
    studio.load(Document::blank(), String::new());
    studio.inspect(studio.current().root().key, "/name");
}

pub fn offer_new(studio: Studio) {
    let blank = Choice::new(
        "new",
        t!("Blank process"),
        t!("Start from nothing"),
        move || start_blank(studio),
    );
    let diagram = Choice::new(
        "gateway",
        t!("BPMN diagram"),
        t!("Draw it freely"),
        move || studio.with_part(parts::start_bpmn(studio)),
    );
    let templates = TEMPLATES.iter().map(|template| {
        Choice::new(
            "flow",
            translate(template.name),
            translate(template.shows),
            move || template.open(studio),
        )
    });
    studio.offer(
        t!("New process").into(),
        [blank, diagram].into_iter().chain(templates).collect(),
    );
}

pub fn gallery(studio: Studio) -> AnyView {
    let card = |template: &'static Template| {
        let drawing = picture(svg::draw(
            &template.document(),
            &Arrangement::default(),
            &|_| None,
        ));
        let content = vec![
            view! { <div aria-hidden="true">{drawing}</div> }.into_any(),
            span("title", translate(template.name).into()),
            span("hint", translate(template.shows).into()),
        ];
        tile("template", content, Arc::new(move || template.open(studio)))
    };
    div("templates", TEMPLATES.iter().map(card).collect())
}

/// What a process without steps shows below its one "+".
pub fn blank_state(studio: Studio) -> AnyView {
    let is_shown = Memo::new(move |_| {
        studio.document.read().is_blank()
            && studio.mode.read().editable
            && !studio.shows_source.get()
    });
    let templates = RwSignal::<PanelView>::new(|_| nothing());
    dynamic(move || {
        if !is_shown.get() {
            return nothing();
        }
        studio.open_extra(Extra::Gallery(templates));
        let choose = button("open", t!("Choose a file"), move || files::choose(studio));
        let parts = vec![
            span(
                "hint",
                t!("Add a first step with the + above, or start from a template.").into(),
            ),
            dynamic(move || templates.get()(studio)),
            div(
                "drop-area",
                vec![
                    span(
                        "",
                        t!("Drop a definition, a BPMN file, or a BPEL process with its files here")
                            .into(),
                    ),
                    choose,
                ],
            ),
        ];
        element("section", "blank", Some(t!("Ways to begin").into()), parts)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::problems::Problems;

    #[test]
    fn templates_are_what_they_are_listed_as_and_have_no_problems() {
        for template in &TEMPLATES {
            let document = template.document();
            assert_eq!(
                (document.root().id(), document.root().text("name")),
                (template.id, translate(template.name))
            );
            assert_eq!(Problems::of(&document).list, []);
        }
    }
}
