//! Dragging shapes, flows, grips and tools. The diagram shows what a drop would do, or why it would not.

use leptos::ev;
use leptos::prelude::*;
use tabane_bpmn::File;
use tabane_bpmn::diagram::{Drawing, Figure, Point, Rect, draw};
use tabane_bpmn::edit::{Edit, Place, Type, apply, types};
use web_sys::PointerEvent;

use super::actions::{add, make, offer_types, selected_ids, with_subject};
use super::canvas::sheet;
use crate::Studio;
use crate::canvas::{Viewport, key_at};
use crate::language::t;
use crate::widgets::closest;

/// A press becomes a drag after this many pixels.
const THRESHOLD: f64 = 5.0;
const GRID: f64 = 10.0;
/// A shape that comes this near to being in line with another is put in line.
const PULL: f64 = 8.0;
/// A diagram with more figures shows only an outline of what is dragged.
const MOST_PREVIEWED: usize = 400;

#[derive(Clone, PartialEq)]
enum Purpose {
    Move(Vec<String>),
    Resize,
    Bend(usize),
    Connect,
    Reconnect(usize),
    Add(Type),
    /// A click on the grip that adds.
    Offer,
}

#[derive(Clone)]
struct Drag {
    purpose: Purpose,
    /// What was pressed. A tool has none.
    figure: Figure,
    /// In the window.
    origin: Point,
    /// In the diagram.
    start: Point,
    has_begun: bool,
    edit: Option<Edit>,
    /// The diagram as the edit would leave it.
    preview: String,
    outline: String,
}

#[derive(Clone, Copy)]
pub struct Dragging {
    studio: Studio,
    viewport: Viewport,
    drag: RwSignal<Option<Drag>>,
}

fn pointer(event: &PointerEvent) -> Point {
    [event.client_x().into(), event.client_y().into()]
}

/// Puts a centre in line with that of another shape if one is near, and else a whole number of steps from `base`.
fn snapped(drawing: &Drawing, moving: &[String], base: Point, by: Point) -> Point {
    [0, 1].map(|axis| {
        let others = drawing
            .figures
            .iter()
            .filter(|it| it.points.is_empty() && !it.is_frame && !moving.contains(&it.id));
        let mut offsets = others.map(|it| it.rect.centre()[axis] - base[axis]);
        let in_line = offsets.find(|offset| (offset - by[axis]).abs() <= PULL);
        in_line.unwrap_or((by[axis] / GRID).round() * GRID)
    })
}

fn box_path(rect: Rect) -> String {
    let ([x, y], [width, height]) = (rect.at, rect.size);
    format!("M{x} {y}h{width}v{height}H{x}z")
}

impl Drag {
    /// What a drop at a point of the diagram would do, and the outline that follows the pointer.
    fn aim(&self, drawing: &Drawing, at: Point) -> (Option<Edit>, String) {
        let (id, rect, by) = (
            self.figure.id.clone(),
            self.figure.rect,
            [0, 1].map(|axis| at[axis] - self.start[axis]),
        );
        let stepped = by.map(|it| (it / GRID).round() * GRID);
        let under = || {
            let shapes = || {
                drawing
                    .figures
                    .iter()
                    .filter(|it| it.points.is_empty() && it.rect.grown(4.0).holds(at))
            };
            // Pools come first among the figures, and lanes take no flows.
            shapes()
                .rfind(|it| !it.is_band)
                .or(shapes().next())
                .map(|it| it.id.clone())
        };
        let line = |[x, y]: Point| format!("M{x} {y}L{} {}", at[0], at[1]);
        match &self.purpose {
            Purpose::Move(ids) => {
                let by = snapped(drawing, ids, rect.centre(), by);
                (Some(Edit::Move(ids.clone(), by)), box_path(rect.moved(by)))
            }
            Purpose::Resize => (
                Some(Edit::Resize(id, stepped)),
                box_path(Rect::around([rect.at, rect.moved(stepped).end()])),
            ),
            Purpose::Bend(segment) => (
                Some(Edit::Bend {
                    id,
                    segment: *segment,
                    by: stepped,
                }),
                String::new(),
            ),
            Purpose::Connect => (
                under()
                    .filter(|to| *to != id)
                    .map(|to| Edit::Connect(id, to)),
                line(self.start),
            ),
            Purpose::Reconnect(end) => (
                under().map(|to| Edit::Reconnect { id, end: *end, to }),
                line(self.start),
            ),
            Purpose::Add(kind) => {
                let centre = snapped(drawing, &[], [0.0; 2], at);
                (
                    Some(Edit::Add(*kind, Place::At(centre))),
                    box_path(Rect::centred(centre, kind.size())),
                )
            }
            Purpose::Offer => (None, String::new()),
        }
    }
}

impl Dragging {
    /// Follows the pointer through the whole window for as long as the current view lives.
    pub fn start(studio: Studio, viewport: Viewport) -> Self {
        let dragging = Self {
            studio,
            viewport,
            drag: RwSignal::new(None),
        };
        let cancel = move || {
            _ = dragging
                .drag
                .try_maybe_update(|drag| (drag.take().is_some(), ()))
        };
        let listeners = [
            window_event_listener(ev::pointerdown, move |event| _ = dragging.take_tool(&event)),
            window_event_listener(ev::pointermove, move |event| _ = dragging.follow(&event)),
            window_event_listener(ev::pointerup, move |_| dragging.drop()),
            window_event_listener(ev::pointercancel, move |_| cancel()),
            window_event_listener(ev::keydown, move |_| cancel()),
        ];
        on_cleanup(move || listeners.into_iter().for_each(WindowListenerHandle::remove));
        dragging
    }

    pub fn has_preview(self) -> bool {
        self.drag
            .read()
            .as_ref()
            .is_some_and(|drag| !drag.preview.is_empty())
    }

    pub fn picture(self) -> String {
        match &*self.drag.read() {
            Some(drag) => format!(
                "{}<path class=\"ghost\" d=\"{}\"/>",
                drag.preview, drag.outline
            ),
            None => String::new(),
        }
    }

    fn in_diagram(self, [x, y]: Point) -> Point {
        let origin = self
            .studio
            .current()
            .bpmn()
            .map(|it| sheet(&it, self.studio.diagram.get_untracked()).at);
        let (point, origin) = (self.viewport.to_scene((x, y)), origin.unwrap_or_default());
        [
            origin[0] + f64::from(point.x),
            origin[1] + f64::from(point.y),
        ]
    }

    fn begin(self, event: &PointerEvent, purpose: Purpose, figure: Figure) {
        let (origin, [preview, outline]) = (pointer(event), Default::default());
        let start = self.in_diagram(origin);
        self.drag.set(Some(Drag {
            purpose,
            figure,
            origin,
            start,
            has_begun: false,
            edit: None,
            preview,
            outline,
        }));
    }

    fn take_tool(self, event: &PointerEvent) -> Option<()> {
        let tool = closest(event, ".tools button").filter(|_| event.button() == 0)?;
        let is_ours = self.studio.root.get_untracked()?.contains(Some(&tool));
        let kind =
            types().find(|kind| is_ours && tool.get_attribute("title") == Some(kind.title()))?;
        self.begin(event, Purpose::Add(kind), Figure::default());
        Some(())
    }

    /// A press that starts nothing here goes on to the canvas, which pans.
    pub fn press(self, event: &PointerEvent) {
        let studio = self.studio;
        let is_on = |selector: &str| closest(event, selector).is_some();
        let key = closest(event, ".figure").and_then(key_at);
        let is_plain =
            !(event.shift_key() || event.ctrl_key() || event.meta_key()) && event.button() == 0;
        if key.is_some_and(|key| key != studio.selection.get_untracked()) {
            self.viewport.hold_still();
        }
        // A finger scrolls.
        if !studio.is_editable()
            || !is_plain
            || !is_on(".grip") && (key.is_none() || event.pointer_type() == "touch")
        {
            return;
        }
        // A field that is set when it is left has to be left before its form goes.
        studio.find(".inspector :focus").map(|field| field.blur());
        key.filter(|key| !studio.selected().contains(key))
            .inspect(|key| studio.select(*key));
        let at = self.in_diagram(pointer(event));
        let taken = with_subject(studio, &|subject| {
            let figure = key.map_or(subject.figure, |key| {
                subject.model.figure(studio.diagram.get_untracked(), key)
            })?;
            let is_hit = |pair: &[Point]| Rect::around([pair[0], pair[1]]).grown(8.0).holds(at);
            let purpose = match () {
                () if is_on(".grip.add") => Purpose::Offer,
                () if is_on(".grip.connect") => Purpose::Connect,
                () if is_on(".grip.resize") => Purpose::Resize,
                () if is_on(".grip") => Purpose::Reconnect(usize::from(is_on(".grip.to"))),
                () if !figure.points.is_empty() => {
                    Purpose::Bend(figure.points.windows(2).position(is_hit)?)
                }
                // A pool is carried by its name.
                () if figure.is_band
                    && (subject.item.tag == "lane" || !is_on(".head, .area, text")) =>
                {
                    return None;
                }
                () => Purpose::Move(selected_ids(studio, subject.model)),
            };
            Some((purpose, figure.clone()))
        });
        if let Some((purpose, figure)) = taken.flatten() {
            event.stop_propagation();
            self.begin(event, purpose, figure);
        }
    }

    fn follow(self, event: &PointerEvent) -> Option<()> {
        let (studio, mut drag, at) = (self.studio, self.drag.get_untracked()?, pointer(event));
        drag.has_begun |=
            (at[0] - drag.origin[0]).abs() + (at[1] - drag.origin[1]).abs() > THRESHOLD;
        let (document, diagram) = (studio.draft(), studio.diagram.get_untracked());
        let model = document.bpmn().filter(|_| drag.has_begun)?;
        let drawing = model.drawings.get(diagram)?;
        let frame = self
            .viewport
            .element
            .get_untracked()?
            .get_bounding_client_rect();
        let is_on_canvas =
            Rect::new(frame.left(), frame.top(), frame.width(), frame.height()).holds(at);
        let (edit, outline) = drag.aim(drawing, self.in_diagram(at));
        let edit = edit.filter(|_| is_on_canvas);
        if edit != drag.edit && drawing.figures.len() <= MOST_PREVIEWED {
            drag.preview.clear();
            match edit
                .as_ref()
                .map(|edit| apply(model.drawn(), diagram, edit))
            {
                Some(Err(reason)) => studio.tell(reason),
                Some(Ok(edited)) => {
                    let drawing = draw(&File::new(&edited.document)).into_iter().nth(diagram);
                    drag.preview.extend(
                        drawing
                            .into_iter()
                            .flat_map(|it| it.figures)
                            .map(|it| it.svg),
                    );
                    studio.notice.set(None);
                }
                None => studio.notice.set(None),
            }
        }
        self.drag.set(Some(Drag {
            edit,
            outline,
            ..drag
        }));
        Some(())
    }

    fn drop(self) {
        let (studio, Some(drag)) = (self.studio, self.drag.get_untracked()) else {
            return;
        };
        self.drag.set(None);
        match (drag.edit, drag.purpose) {
            (Some(Edit::Add(kind, place)), _) => add(studio, kind, Some(place)),
            (Some(Edit::Move(_, by) | Edit::Resize(_, by) | Edit::Bend { by, .. }), _)
                if by == [0.0; 2] => {}
            (Some(edit), _) => {
                make(studio, &edit, None);
                studio.focus_centre();
            }
            (None, _) if drag.has_begun => {}
            (None, Purpose::Offer) => offer_types(studio, |_| true),
            (None, Purpose::Connect) => {
                _ = with_subject(studio, &|it| it.offer_ends(t!("Connect to"), None))
            }
            (None, _) => {}
        }
    }
}
