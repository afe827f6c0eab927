//! The tools beside a diagram, and the choice among a file's diagrams.

use leptos::prelude::*;
use tabane_bpmn::edit::Type;

use super::actions::{add, offer_types};
use super::items::icon_of;
use crate::Studio;
use crate::language::t;
use crate::widgets::{dynamic, icon_button, nothing};

const TOOLS: [Type; 11] = [
    Type::plain("startEvent"),
    Type::plain("userTask"),
    Type::plain("serviceTask"),
    Type::plain("exclusiveGateway"),
    Type::plain("parallelGateway"),
    Type {
        kind: "intermediateCatchEvent",
        trigger: "timer",
    },
    Type::plain("endEvent"),
    Type::plain("subProcess"),
    Type::plain("textAnnotation"),
    Type::plain("lane"),
    Type {
        kind: "boundaryEvent",
        trigger: "error",
    },
];

/// A click adds after the selection. A drag, which `Dragging` follows, adds where it ends.
fn toolbar(studio: Studio) -> AnyView {
    let tool =
        |kind: Type| icon_button(icon_of(kind), kind.title(), move || add(studio, kind, None));
    let all = icon_button("more", t!("All elements"), move || {
        offer_types(studio, |_| true)
    });
    let buttons: Vec<_> = TOOLS.into_iter().map(tool).chain([all]).collect();
    view! { <div class="tools" role="group" aria-label=t!("Palette")>{buttons}</div> }.into_any()
}

fn diagrams(studio: Studio, names: &[String]) -> AnyView {
    let option = |(index, name): (usize, &String)| {
        view! { <option value=index.to_string() prop:selected=move || studio.diagram.get() == index>{name.clone()}</option> }.into_any()
    };
    let choose = move |event| {
        _ = event_target_value(&event)
            .parse()
            .map(|index| studio.diagram.set(index))
    };
    let options: Vec<_> = names.iter().enumerate().map(option).collect();
    view! { <select class="diagrams" aria-label=t!("Diagram") on:change=choose>{options}</select> }
        .into_any()
}

pub fn tools(studio: Studio) -> AnyView {
    let shows_canvas = move || !studio.shows_source.get() || !studio.mode.read().editable;
    let has_tools = Memo::new(move |_| {
        studio.bpmn().is_some() && shows_canvas() && studio.mode.read().editable
    });
    let names = Memo::new(move |_| {
        let model = studio.bpmn().filter(|_| shows_canvas());
        model
            .iter()
            .flat_map(|it| &it.drawings)
            .map(|it| it.name.clone())
            .collect::<Vec<_>>()
    });
    vec![
        dynamic(move || {
            if names.read().len() > 1 {
                diagrams(studio, &names.read())
            } else {
                nothing()
            }
        }),
        dynamic(move || {
            if has_tools.get() {
                toolbar(studio)
            } else {
                nothing()
            }
        }),
    ]
    .into_any()
}
