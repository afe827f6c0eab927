//! Dragging: the background to pan, or with Shift to select, an activity to move it, and a handle to draw a link.

use std::sync::Arc;

use leptos::ev;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Element, PointerEvent};

use super::Canvas;
use crate::Studio;
use crate::document::{Document, Gap, Key, count};
use crate::language::t;
use crate::layout::Rect;
use crate::widgets::{call, closest, div, dynamic, icon, nothing, on_window, span};

/// A press becomes a drag after this many pixels.
const THRESHOLD: i32 = 5;
/// How near to a gap a drop has to be.
const REACH: i32 = 56;
/// Within this distance of its edge, a drag scrolls the canvas.
const EDGE: f64 = 32.0;

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Pan,
    Select,
    Move(Key),
    Link(Key),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Gap(Gap),
    Node(Key),
}

#[derive(Clone)]
pub struct Drag {
    purpose: Purpose,
    /// What is moved: the activity under the pointer, or the selection if it is a part of that.
    load: Arc<[Key]>,
    origin: (i32, i32),
    pointer: (i32, i32),
    has_begun: bool,
    /// Where a drop would land, if it is allowed there.
    pub target: Option<Target>,
    /// What a drop would do, or why it would not.
    hint: String,
}

impl Drag {
    /// The gap at which a drop would land, and the first of what would land there.
    pub fn opening(&self) -> Option<(Gap, Key)> {
        match self.target? {
            Target::Gap(gap) => Some((gap, self.load[0])),
            Target::Node(_) => None,
        }
    }

    pub fn carries(&self, document: &Document, key: Key) -> bool {
        self.has_begun
            && document
                .ancestry(key)
                .any(|node| self.load.contains(&node.key))
    }

    pub fn is_barred_from(&self, document: &Document, gap: Gap) -> bool {
        self.has_begun
            && self
                .load
                .iter()
                .any(|key| document.check_move(*key, gap).is_err())
    }
}

/// The node that a shape or a row of the outline stands for.
pub fn key_at(element: Element) -> Option<Key> {
    element.get_attribute("data-key")?.parse().ok().map(Key)
}

pub fn start_drag(studio: Studio, event: &PointerEvent) {
    let key = closest(event, "[data-key]")
        .and_then(key_at)
        .filter(|_| studio.is_editable() && studio.current().notation().is_none());
    let purpose = match key {
        _ if event.button() != 0 || closest(event, ".gap").is_some() => return,
        Some(key) if closest(event, ".handle").is_some() => Purpose::Link(key),
        // A finger scrolls.
        _ if event.pointer_type() == "touch" => return,
        Some(key) if studio.current()[key].kind.is_activity() => Purpose::Move(key),
        _ if closest(event, ".canvas").is_none_or(|canvas| is_on_scrollbar(&canvas, event)) => {
            return;
        }
        _ if event.shift_key() && studio.is_editable() => Purpose::Select,
        _ => Purpose::Pan,
    };
    let load = match purpose {
        Purpose::Move(key) if studio.selected().contains(&key) => studio.selected(),
        Purpose::Move(key) => vec![key],
        _ => Vec::new(),
    };
    let origin = (event.client_x(), event.client_y());
    studio.drag.set(Some(Drag {
        purpose,
        load: load.into(),
        origin,
        pointer: origin,
        has_begun: false,
        target: None,
        hint: String::new(),
    }));
}

fn is_on_scrollbar(canvas: &Element, event: &PointerEvent) -> bool {
    let frame = canvas.get_bounding_client_rect();
    event.client_x() - frame.left() as i32 >= canvas.client_width()
        || event.client_y() - frame.top() as i32 >= canvas.client_height()
}

/// What is under the pointer, and what a drop there would do.
fn aim(canvas: Canvas, drag: &Drag, event: &PointerEvent) -> Result<(Target, String), String> {
    let document = canvas.studio.current();
    let (x, y) = (f64::from(event.client_x()), f64::from(event.client_y()));
    let under = |selector: &str| {
        let tree = canvas.studio.root.get_untracked()?.get_root_node();
        let element: Element = call(&tree, "elementFromPoint", &[x.into(), y.into()])?
            .dyn_into()
            .ok()?;
        element.closest(selector).ok()?
    };
    match drag.purpose {
        Purpose::Link(from) => {
            let to = under("[data-key]")
                .and_then(key_at)
                .filter(|to| *to != from)
                .ok_or(t!("Drop on the activity that should wait"))?;
            document.check_connection(from, to)?;
            Ok((
                Target::Node(to),
                t!("Link to {0}", document.title(&document[to])),
            ))
        }
        Purpose::Move(_) => {
            let in_outline = under("[role=treeitem]").and_then(|row| {
                let frame = row.get_bounding_client_rect();
                let node = document.get(key_at(row)?)?;
                let is_before = y < frame.top() + frame.height() / 2.0
                    && node.kind.is_activity()
                    && !document.is_lane(node);
                Some(if is_before {
                    Gap::Before(node.key)
                } else {
                    document.gap_for(node.key)
                })
            });
            let on_canvas = || {
                under(".canvas")?;
                let (scene, point) = (
                    canvas.scene.get_untracked(),
                    canvas.viewport.to_scene((x, y)),
                );
                // The gap that has opened is held for as long as the pointer is near what it shows.
                let is_held = |gap: Gap| {
                    let around = scene.preview().map(|preview| preview.rect.grown(24, 40));
                    let near = scene
                        .point_of(gap)
                        .map(|at| Rect::around(&[at]).grown(REACH, 24));
                    around
                        .into_iter()
                        .chain(near)
                        .any(|area| area.contains(point))
                };
                let held = drag
                    .opening()
                    .map(|(gap, _)| gap)
                    .filter(|gap| is_held(*gap));
                held.or_else(|| scene.nearest_gap(point, REACH))
            };
            let gap = in_outline.or_else(on_canvas).ok_or(t!("Drop it on a +"))?;
            if drag.target == Some(Target::Gap(gap)) {
                return Ok((Target::Gap(gap), drag.hint.clone()));
            }
            let side_effects = document.move_to(&drag.load, gap)?.side_effects.join(" ");
            let consequences = side_effects.replace("Removed ", "This removes ");
            Ok((
                Target::Gap(gap),
                t!("Move {0}. {1}", document.describe_gap(gap), consequences),
            ))
        }
        Purpose::Pan | Purpose::Select => Err(String::new()),
    }
}

/// Selects the activities that have a shape inside the box that was drawn.
fn select_in_box(canvas: Canvas, drag: &Drag) {
    let corner = |(x, y): (i32, i32)| canvas.viewport.to_scene((x.into(), y.into()));
    let area = Rect::around(&[corner(drag.origin), corner(drag.pointer)]);
    let (scene, document) = (canvas.scene.get_untracked(), canvas.studio.current());
    let inside = scene.shapes.iter().filter(|shape| {
        shape.form.is_main() && area.overlaps(shape.rect) && document[shape.key].kind.is_activity()
    });
    canvas
        .studio
        .select_many(inside.map(|shape| shape.key).collect());
}

fn scroll(canvas: Canvas, drag: &Drag, (x, y): (i32, i32)) {
    let Some(canvas) = canvas.viewport.element.get_untracked() else {
        return;
    };
    let frame = canvas.get_bounding_client_rect();
    let push = |at: i32, low: f64, high: f64| {
        (f64::from(at) - high + EDGE).max(0.0) + (f64::from(at) - low - EDGE).min(0.0)
    };
    if drag.purpose == Purpose::Pan {
        canvas.scroll_by_with_x_and_y(f64::from(drag.pointer.0 - x), f64::from(drag.pointer.1 - y));
    } else if drag.purpose != Purpose::Select
        && (frame.top() - EDGE..).contains(&f64::from(y))
        && (frame.left()..frame.right()).contains(&f64::from(x))
    {
        canvas.scroll_by_with_x_and_y(
            push(x, frame.left(), frame.right()) / 2.0,
            push(y, frame.top(), frame.bottom()) / 2.0,
        );
    }
}

/// Follows the pointer through the whole window, and shows what a drop would do.
pub(super) fn follow(canvas: Canvas) -> AnyView {
    let studio = canvas.studio;
    on_window(ev::pointermove, move |event| {
        let Some(mut drag) = studio.drag.get_untracked() else {
            return;
        };
        let pointer = (event.client_x(), event.client_y());
        if drag.has_begun
            || (pointer.0 - drag.origin.0).abs() + (pointer.1 - drag.origin.1).abs() > THRESHOLD
        {
            scroll(canvas, &drag, pointer);
            (drag.target, drag.hint) = aim(canvas, &drag, &event).map_or_else(
                |reason| (None, reason),
                |(target, hint)| (Some(target), hint),
            );
            studio.drag.set(Some(Drag {
                pointer,
                has_begun: true,
                ..drag
            }));
        }
    });
    on_window(ev::pointerup, move |event| {
        let Some(drag) = studio.drag.get_untracked() else {
            return;
        };
        studio.drag.set(None);
        match (drag.purpose, drag.target) {
            (Purpose::Move(_), Some(Target::Gap(gap))) => studio.move_to(&drag.load, gap),
            (Purpose::Select, _) if drag.has_begun => select_in_box(canvas, &drag),
            (Purpose::Link(from), Some(Target::Node(to))) => studio.connect(from, to),
            (Purpose::Pan, _) if !drag.has_begun && closest(&event, "[data-key]").is_none() => {
                canvas.viewport.hold_still();
                studio.select(studio.current().root().key)
            }
            _ => {}
        }
    });
    // Any key ends a drag, so that no edit can take its node away.
    let cancel = move || {
        _ = studio
            .drag
            .try_maybe_update(|drag| (drag.take().is_some(), ()))
    };
    on_window(ev::pointercancel, move |_| cancel());
    on_window(ev::keydown, move |event| {
        if event.key() != "Shift" {
            cancel()
        }
    });
    dynamic(move || {
        let Some(drag) = studio
            .drag
            .get()
            .filter(|drag| drag.has_begun && drag.purpose != Purpose::Pan)
        else {
            return nothing();
        };
        let ((left, top), (x, y)) = (drag.origin, drag.pointer);
        let path = match drag.purpose {
            Purpose::Link(_) => {
                format!("M{left} {top}C{} {top} {left} {y} {x} {y}", (left + x) / 2)
            }
            Purpose::Select => format!("M{left} {top}H{x}V{y}H{left}Z"),
            _ => String::new(),
        };
        let document = studio.current();
        let load = drag
            .load
            .first()
            .and_then(|key| document.get(*key))
            .map(|node| {
                let title = match drag.load.len() {
                    1 => document.title(node),
                    steps => count(steps, t!("step")),
                };
                div("carried", vec![icon(node.icon()), span("", title)])
            });
        let verdict = span(
            if drag.target.is_some() {
                "verdict allowed"
            } else {
                "verdict"
            },
            drag.hint,
        );
        let carried: Vec<_> = load.into_iter().chain([verdict]).collect();
        view! {
            <div class="drag">
                <svg><path class=if drag.purpose == Purpose::Select { "box" } else { "link selected" } d=path /></svg>
                <div style=format!("left:{x}px;top:{y}px")>{carried}</div>
            </div>
        }
        .into_any()
    })
}
