//! Zooming, and keeping what is edited still. Panning is the browser's own scrolling of the canvas.

use std::sync::Arc;

use leptos::html::Div;
use leptos::prelude::*;
use web_sys::{HtmlElement, WheelEvent};

use crate::Studio;
use crate::document::{Document, Gap, Key};
use crate::language::t;
use crate::layout::{Arrangement, Point, Rect, Scene};
use crate::widgets::{after_render, div, effect, effect_with, find_in, icon_button, on_window};

const LEAST_ZOOM: f64 = 0.2;
const MOST_ZOOM: f64 = 2.0;
/// A process opens no smaller than this, so that it can be read.
const LEAST_OPENING_ZOOM: f64 = 0.75;
/// How far beyond the edges things are drawn, so that scrolling finds them ready.
const OVERSCAN: i32 = 160;

/// What is selected is brought this far inside the edges.
const MARGIN: f64 = 72.0;

#[derive(Clone, Copy)]
pub struct Viewport {
    pub zoom: RwSignal<f64>,
    /// The part of the scene that is drawn.
    pub window: RwSignal<Rect>,
    pub element: NodeRef<Div>,
    scene: Memo<Arc<Scene>>,
    /// How far the canvas was scrolled before the page changed under it.
    scrolled: StoredValue<(f64, f64)>,
    /// The next selection is not brought into view.
    holds_still: StoredValue<bool>,
}

/// What was last drawn.
struct Drawn {
    scene: Arc<Scene>,
    document: Arc<Document>,
    selection: Key,
    open_gap: Option<Gap>,
}

impl Drawn {
    /// How far what the user is working on has moved within the scene since an earlier one.
    fn travel_since(&self, earlier: &Self) -> Option<Point> {
        let (scene, before, document) = (&*self.scene, &*earlier.scene, &self.document);
        if let Some((now, then)) = scene.origin.zip(before.origin) {
            return Some(Point {
                x: then.x - now.x,
                y: then.y - now.y,
            });
        }
        if let Some(gap) = self
            .open_gap
            .or(earlier.open_gap)
            .filter(|_| Arc::ptr_eq(&self.document, &earlier.document))
        {
            return Some(Point {
                x: scene.point_of(gap)?.x - before.point_of(gap)?.x,
                y: 0,
            });
        }
        // After a deletion or an insertion, what comes before it stays still.
        let (subject, shapes) = match document.get(earlier.selection) {
            Some(_) => (self.selection, &scene.shapes),
            None => (earlier.selection, &before.shapes),
        };
        let place = shapes
            .iter()
            .position(|shape| shape.key == subject)
            .unwrap_or(0);
        let inside = document
            .get(subject)
            .into_iter()
            .flat_map(|_| document.subtree(subject))
            .map(|node| node.key);
        let preceding = shapes[..place].iter().rev().map(|shape| shape.key);
        let mut candidates = inside
            .take(8)
            .chain(preceding.take(8))
            .chain([document.root().key]);
        candidates.find_map(|key| scene.travel_of(key, before))
    }
}

impl Viewport {
    pub fn new(studio: Studio, scene: Memo<Arc<Scene>>, arrangement: Memo<Arrangement>) -> Self {
        let viewport = Self {
            zoom: RwSignal::new(1.0),
            window: RwSignal::default(),
            element: NodeRef::new(),
            scene,
            scrolled: StoredValue::default(),
            holds_still: StoredValue::default(),
        };
        effect_with(move |earlier: Option<Drawn>| {
            let drawn = Drawn {
                scene: scene.get(),
                document: studio.current(),
                selection: studio.selection.get(),
                open_gap: arrangement.read_untracked().opening.map(|(gap, _)| gap),
            };
            let is_continued = |earlier: &Drawn| {
                let (before, now) = (&earlier.document, &drawn.document);
                before.root().key == now.root().key && (before.is_blank() || !now.is_blank())
            };
            match earlier.filter(is_continued) {
                Some(earlier) => {
                    let travel = (!Arc::ptr_eq(&earlier.scene, &drawn.scene))
                        .then(|| drawn.travel_since(&earlier));
                    let reveals =
                        earlier.selection != drawn.selection && !viewport.holds_still.get_value();
                    let wanted = drawn.scene.rect_of(drawn.selection).filter(|_| reveals);
                    viewport.follow(travel.flatten().unwrap_or_default(), wanted);
                }
                None => after_render(move || viewport.show(LEAST_OPENING_ZOOM, false)),
            }
            viewport.holds_still.set_value(false);
            drawn
        });
        // Another mode's panels may leave less room.
        effect_with(move |earlier: Option<&str>| {
            let (mode, key) = (studio.mode.read().name, studio.selection.get_untracked());
            if earlier.is_some_and(|earlier| earlier != mode) && key != studio.current().root().key
            {
                viewport.follow(Point::default(), scene.read_untracked().rect_of(key));
            }
            mode
        });
        effect(move || {
            studio.open_panel.track();
            studio.mode.track();
            studio.problems.track();
            // Drawing ahead now spares the next edit from doing so.
            after_render(move || viewport.cover(OVERSCAN * 4 / 5));
        });
        on_window(leptos::ev::resize, move |_| viewport.measure());
        viewport
    }

    pub fn hold_still(self) {
        self.holds_still.set_value(true);
    }

    /// Once the scene is drawn, scrolls along with a change in it, and on as far as it takes to show a part.
    fn follow(self, travel: Point, wanted: Option<Rect>) {
        let zoom = self.zoom.get_untracked();
        self.scrolled.update_value(|(x, y)| {
            (*x, *y) = (
                *x + f64::from(travel.x) * zoom,
                *y + f64::from(travel.y) * zoom,
            )
        });
        let (mut x, mut y) = self.scrolled.get_value();
        after_render(move || {
            let Some((canvas, sheet)) = self.element.get_untracked().zip(self.sheet()) else {
                return;
            };
            if let Some(rect) = wanted {
                let showing = |scroll: f64, offset: i32, start: i32, end: i32, room: i32| {
                    let at = |point: i32| f64::from(offset) + f64::from(point) * zoom;
                    let is_in_view = at(start) >= scroll && at(end) <= scroll + f64::from(room);
                    let middle = (at(start) + at(end) - f64::from(room)) / 2.0;
                    if is_in_view {
                        scroll
                    } else if (middle - scroll).abs() > f64::from(room) {
                        middle
                    } else {
                        scroll
                            .max(at(end) + MARGIN - f64::from(room))
                            .min(at(start) - MARGIN)
                    }
                };
                x = showing(
                    x,
                    sheet.offset_left(),
                    rect.x,
                    rect.right(),
                    canvas.client_width(),
                );
                y = showing(
                    y,
                    sheet.offset_top(),
                    rect.y,
                    rect.bottom(),
                    canvas.client_height(),
                );
            }
            if wanted.is_some() || travel != Point::default() {
                canvas.scroll_to_with_x_and_y(x, y);
            }
            self.measure();
        });
    }

    fn sheet(self) -> Option<HtmlElement> {
        find_in(&*self.element.get_untracked()?, ".sheet")
    }

    /// The point of the scene that is at a point of the window.
    pub fn to_scene(self, (x, y): (f64, f64)) -> Point {
        let Some(sheet) = self.sheet().map(|sheet| sheet.get_bounding_client_rect()) else {
            return Point::default();
        };
        let zoom = self.zoom.get_untracked();
        Point {
            x: ((x - sheet.left()) / zoom) as i32,
            y: ((y - sheet.top()) / zoom) as i32,
        }
    }

    pub fn measure(self) {
        self.cover(0);
    }

    /// Sees that what is in view is drawn, and at least this far around it.
    fn cover(self, margin: i32) {
        let Some(canvas) = self.element.get_untracked() else {
            return;
        };
        let frame = canvas.get_bounding_client_rect();
        self.scrolled
            .set_value((canvas.scroll_left().into(), canvas.scroll_top().into()));
        let seen = Rect::around(&[
            self.to_scene((frame.left(), frame.top())),
            self.to_scene((frame.right(), frame.bottom())),
        ]);
        let drawn = self.window.get_untracked();
        let wanted = seen.grown(margin, margin);
        let is_covered = drawn.x <= wanted.x
            && drawn.y <= wanted.y
            && drawn.right() >= wanted.right()
            && drawn.bottom() >= wanted.bottom();
        if !is_covered || drawn.height > seen.height + 3 * OVERSCAN {
            self.window.set(seen.grown(OVERSCAN, OVERSCAN));
        }
    }

    /// Zooms, then scrolls a point of the scene to a point of the window.
    fn place(self, zoom: f64, point: Point, at: (f64, f64)) {
        let zoom = zoom.clamp(LEAST_ZOOM, MOST_ZOOM);
        self.zoom.set(zoom);
        after_render(move || {
            let now = self.to_scene(at);
            let (x, y) = (
                f64::from(point.x - now.x) * zoom,
                f64::from(point.y - now.y) * zoom,
            );
            self.element
                .get_untracked()
                .inspect(|canvas| canvas.scroll_by_with_x_and_y(x, y));
            self.measure();
        });
    }

    /// Zooms around a point of the window, by default the middle of the canvas.
    pub fn zoom_by(self, factor: f64, around: Option<(f64, f64)>) {
        let Some(frame) = self
            .element
            .get_untracked()
            .map(|canvas| canvas.get_bounding_client_rect())
        else {
            return;
        };
        let at = around.unwrap_or((
            frame.left() + frame.width() / 2.0,
            frame.top() + frame.height() / 2.0,
        ));
        self.place(self.zoom.get_untracked() * factor, self.to_scene(at), at);
    }

    /// Shows the top of the process, as wide as fits or with all of its height too.
    fn show(self, least_zoom: f64, whole: bool) {
        let Some(canvas) = self.element.get_untracked() else {
            return;
        };
        let (scene, frame) = (
            self.scene.get_untracked(),
            canvas.get_bounding_client_rect(),
        );
        let across = f64::from(canvas.client_width()) / f64::from(scene.width);
        let down = if whole {
            f64::from(canvas.client_height()) / f64::from(scene.height)
        } else {
            1.0
        };
        let zoom = (across.min(down) * 100.0).floor() / 100.0;
        self.place(
            zoom.clamp(least_zoom, 1.0),
            Point {
                x: if across >= least_zoom {
                    scene.width / 2
                } else if scene.origin.is_some() {
                    (f64::from(canvas.client_width()) / least_zoom) as i32 / 2
                } else {
                    scene.axis
                },
                y: 0,
            },
            (frame.left() + frame.width() / 2.0, frame.top()),
        );
    }

    pub fn fit(self) {
        self.show(LEAST_ZOOM, true);
    }

    /// A pinch on a trackpad arrives as the wheel with Ctrl held.
    pub fn wheel(self, event: &WheelEvent) {
        if event.ctrl_key() || event.meta_key() {
            event.prevent_default();
            let factor = 1.0 - event.delta_y().clamp(-20.0, 20.0) / 100.0;
            self.zoom_by(
                factor,
                Some((f64::from(event.client_x()), f64::from(event.client_y()))),
            );
        }
    }

    pub fn controls(self) -> AnyView {
        let percent = move || format!("{}%", (self.zoom.get() * 100.0).round() as i32);
        let reset = move |_| self.zoom_by(1.0 / self.zoom.get_untracked(), None);
        let actual_size = view! { <button type="button" class="button" title=t!("Actual size") on:click=reset>{percent}</button> };
        let buttons = vec![
            icon_button("minus", t!("Zoom out"), move || self.zoom_by(0.8, None)),
            actual_size.into_any(),
            icon_button("plus", t!("Zoom in"), move || self.zoom_by(1.25, None)),
            icon_button("fit", t!("Fit to window"), move || self.fit()),
        ];
        div("zoom", buttons)
    }
}
