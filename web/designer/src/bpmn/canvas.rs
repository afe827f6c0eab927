//! A diagram on the canvas, with the marks of problems, runs and simulations.

use std::sync::Arc;

use leptos::prelude::*;
use tabane_bpmn::diagram::{self, Figure, STYLE, halfway};
use tabane_kernel::ActivityState;

use super::Model;
use super::actions::with_subject;
use super::drag::Dragging;
use crate::Studio;
use crate::canvas::Viewport;
use crate::document::Key;
use crate::language::t;
use crate::layout::{Form, Point, Rect, Scene, Shape};
use crate::notation::Notation;
use crate::overlay::Marks;
use crate::widgets::{after_render, by_id, div, dynamic, effect, effect_with, icon, nothing, span};

const MARGIN: f64 = 32.0;
/// A diagram with no more figures than this is drawn whole.
const FEW_FIGURES: usize = 300;
/// How far from its figure a label is looked for.
const LABEL_REACH: f64 = 100.0;

/// The part of a diagram's plane that the sheet covers.
pub fn sheet(model: &Model, diagram: usize) -> diagram::Rect {
    let bounds = model
        .drawings
        .get(diagram)
        .map(|it| it.bounds)
        .unwrap_or_default()
        .grown(MARGIN);
    diagram::Rect {
        at: bounds.at.map(f64::floor),
        size: bounds.size.map(f64::ceil),
    }
}

/// Where the figures are, for the viewport.
pub fn scene(model: &Model, diagram: usize) -> Scene {
    let sheet = sheet(model, diagram);
    let shape = |figure: &Figure| {
        let rect = figure.rect.moved(sheet.at.map(|it| -it));
        let ([x, y], [width, height]) =
            (rect.at.map(|it| it as i32), rect.size.map(|it| it as i32));
        Some(Shape {
            key: model.key(&figure.id)?,
            form: Form::Card,
            rect: Rect::new(x, y, width, height),
        })
    };
    let figures = model
        .drawings
        .get(diagram)
        .into_iter()
        .flat_map(|it| &it.figures);
    Scene {
        width: sheet.size[0] as i32,
        height: sheet.size[1] as i32,
        origin: Some(Point {
            x: sheet.at[0] as i32,
            y: sheet.at[1] as i32,
        }),
        axis: 0,
        shapes: figures.filter_map(shape).collect(),
        wires: Vec::new(),
        gaps: Vec::new(),
        links: Vec::new(),
    }
}

/// An element's own marks, unless something that serves it has more to say.
fn marks(studio: Studio, model: &Model, key: Key, figure: &Figure) -> Marks {
    let document = studio.shown();
    let of = |key: &Key| Some(Marks::of(studio, document.get(*key)?, !figure.is_frame));
    let urgency = |marks: &Marks| match &marks.status {
        Some(status) if status.has_incident => 4,
        Some(status) if status.state == ActivityState::Awaiting => 3,
        Some(status)
            if matches!(
                status.state,
                ActivityState::Executing | ActivityState::Faulting
            ) =>
        {
            2
        }
        Some(status) if status.state != ActivityState::Unexecution => 1,
        _ => 0,
    };
    let mut own = of(&key).unwrap_or_default();
    for helper in model.helpers.get(&key).into_iter().flatten().filter_map(of) {
        own.value = own.value.or(helper.value);
        if helper.heat.as_ref().map(|it| it.level) > own.heat.as_ref().map(|it| it.level) {
            own.heat = helper.heat.clone();
        }
        if own.status.is_none() || urgency(&helper) > urgency(&own).max(1) {
            own.status = helper.status;
        }
    }
    own
}

#[derive(Clone, Default, PartialEq)]
struct Look {
    figure: Figure,
    label: String,
    marks: Marks,
    is_passed_over: bool,
}

fn look(studio: Studio, key: Key) -> Memo<Look> {
    Memo::new(move |_| {
        let read = || {
            let (model, query) = (studio.bpmn()?, studio.query.read());
            let (figure, item) = (model.figure(studio.diagram.get(), key)?, model.item(key)?);
            let label = format!("{}: {}", item.type_name, item.node.text("name"));
            let is_found = [&label, &figure.id]
                .iter()
                .any(|it| it.to_lowercase().contains(&*query));
            Some(Look {
                marks: marks(studio, &model, key, figure),
                figure: figure.clone(),
                label,
                is_passed_over: !is_found,
            })
        };
        read().unwrap_or_default()
    })
}

fn figure(studio: Studio, key: Key, selected: Memo<Key>) -> AnyView {
    let look = look(studio, key);
    let svg = Memo::new(move |_| format!("<g aria-hidden=\"true\">{}</g>", look.read().figure.svg));
    let class = Memo::new(move |_| {
        let is_selected = studio.is_selected(key) | (selected.get() == key);
        let look = look.read();
        let flags = [
            (is_selected, "selected"),
            (look.is_passed_over, "passed-over"),
            (look.figure.is_frame, "holder"),
        ];
        let flags = flags.map(|(is_set, class)| if is_set { class } else { "" });
        format!("figure {} {}", flags.join(" "), look.marks.classes())
    });
    let description = move || look.with(|it| it.marks.description(""));
    view! {
        <g class=class id=format!("shape-{}", key.0) data-key=key.0.to_string() role="button"
            aria-label=move || look.read().label.clone() aria-description=description inner_html=svg />
    }
    .into_any()
}

/// Puts something at a point of the diagram.
fn pin(
    [x, y]: diagram::Point,
    class: String,
    title: &'static str,
    content: Vec<AnyView>,
) -> AnyView {
    let title = (!title.is_empty()).then_some(title);
    view! { <div class=format!("pin {class}") title=title style=format!("left:{x}px;top:{y}px")>{content}</div> }.into_any()
}

fn badges(studio: Studio, key: Key) -> AnyView {
    let look = look(studio, key);
    dynamic(move || {
        let Look { figure, marks, .. } = &*look.read();
        let (rect, classes) = (figure.rect, marks.classes());
        if *marks == Marks::default() {
            return nothing();
        }
        if !figure.points.is_empty() {
            let problem = Marks {
                problem: marks.problem,
                ..Marks::default()
            };
            return pin(
                halfway(&figure.points).0,
                format!("small {classes}"),
                "",
                vec![problem.badges()],
            );
        }
        let is_small = rect.size[0] < 70.0;
        let size = if is_small { "small" } else { "corner" };
        let mut pins = vec![pin(
            [rect.end()[0], rect.at[1]],
            format!("{size} {classes}"),
            "",
            vec![marks.badges()],
        )];
        let reason = marks.reason().filter(|_| !is_small && !figure.is_frame);
        pins.extend(reason.map(|reason| {
            pin(
                [rect.centre()[0], rect.at[1]],
                format!("reason {classes}"),
                "",
                vec![span("", reason)],
            )
        }));
        pins.into_any()
    })
}

/// What can be dragged or clicked on the selected element. Each has a command too.
fn grips(studio: Studio) -> AnyView {
    studio.document.track();
    studio.selection.track();
    studio.diagram.track();
    if !studio.mode.read().editable || !studio.others.read().is_empty() {
        return nothing();
    }
    let grip = |at, class: &str, title, name| {
        pin(
            at,
            format!("grip {class}"),
            title,
            Vec::from_iter((!str::is_empty(name)).then(|| icon(name))),
        )
    };
    let grips = with_subject(studio, &|subject| {
        let figure = subject.figure?;
        let (rect, mut grips) = (figure.rect, Vec::new());
        if let [first, .., last] = figure.points[..] {
            grips.extend([
                grip(first, "from", t!("Drag to another source"), ""),
                grip(last, "to", t!("Drag to another target"), ""),
            ]);
        } else if !matches!(&*subject.item.tag, "lane" | "group") {
            let (x, y) = (rect.end()[0] + 17.0, rect.centre()[1]);
            grips.extend([
                grip([x, y - 15.0], "add", t!("Add element"), "plus"),
                grip([x, y + 15.0], "connect", t!("Drag to connect"), "link"),
            ]);
        }
        grips.extend(
            subject
                .is_resizable()
                .then(|| grip(rect.end(), "resize", t!("Drag to resize"), "")),
        );
        Some(grips)
    });
    grips.flatten().unwrap_or_default().into_any()
}

/// Shows the diagram that has the selection, and fits a diagram to the window when it is turned to.
fn follow_selection(studio: Studio, viewport: Viewport, selected: Memo<Key>) {
    effect_with(move |_: Option<Option<()>>| {
        let (key, shown) = (selected.get(), studio.diagram.get_untracked());
        let model = studio.current().bpmn()?;
        let mut diagrams = [shown].into_iter().chain(0..model.drawings.len());
        let holder = diagrams.find(|index| model.figure(*index, key).is_some());
        holder
            .filter(|holder| *holder != shown)
            .map(|holder| studio.diagram.set(holder))
    });
    effect(move || {
        if studio
            .bpmn()
            .is_some_and(|model| studio.diagram.get_untracked() >= model.drawings.len().max(1))
        {
            studio.diagram.set(0);
        }
    });
    effect_with(move |earlier: Option<usize>| {
        let diagram = studio.diagram.get();
        if earlier.is_some_and(|earlier| earlier != diagram) {
            after_render(move || viewport.fit());
        }
        diagram
    });
}

/// The keys of the figures that are worth having in the page, from the back to the front.
fn in_view(studio: Studio, viewport: Viewport) -> Option<Vec<u64>> {
    let (model, diagram) = (studio.bpmn()?, studio.diagram.get());
    let figures = &model.drawings.get(diagram)?.figures;
    let window = (figures.len() > FEW_FIGURES).then(|| {
        let Rect {
            x,
            y,
            width,
            height,
        } = viewport.window.get();
        let window = diagram::Rect::new(x.into(), y.into(), width.into(), height.into());
        window.moved(sheet(&model, diagram).at).grown(LABEL_REACH)
    });
    let shown = figures
        .iter()
        .filter(|it| window.is_none_or(|window| window.overlaps(it.rect.grown(1.0))));
    Some(
        shown
            .filter_map(|it| Some(model.key(&it.id)?.0.into()))
            .collect(),
    )
}

pub fn world(studio: Studio, viewport: Viewport) -> AnyView {
    let selected = Memo::new(move |_| {
        let key = studio.selection.get();
        studio.bpmn().map_or(key, |model| model.element_key(key))
    });
    follow_selection(studio, viewport, selected);
    let keys = Memo::new(move |_| in_view(studio, viewport).unwrap_or_default());
    let style = move || {
        let [x, y] = studio
            .bpmn()
            .map(|it| sheet(&it, studio.diagram.get()).at)
            .unwrap_or_default();
        format!("--zoom:{};--x:{x}px;--y:{y}px", viewport.zoom.get())
    };
    let dragging = Dragging::start(studio, viewport);
    let figures = by_id(
        keys,
        Arc::new(move |key| figure(studio, Key(key as u32), selected)),
    );
    let pins = vec![
        by_id(keys, Arc::new(move |key| badges(studio, Key(key as u32)))),
        dynamic(move || grips(studio)),
    ];
    view! {
        <div class="world notation" data-previewing=move || dragging.has_preview() style=style on:pointerdown=move |event| dragging.press(&event)>
            <style>{STYLE}</style>
            <svg class="bpmn wires" role="none">
                <g class="figures">{figures}</g>
                <g class="outcome" aria-hidden="true" inner_html=move || dragging.picture() />
            </svg>
            {div("pins", pins)}
        </div>
    }
    .into_any()
}
