//! The drawing of the process. Only what is in view, or nearly, is in the page.

mod drag;
mod shapes;
mod viewport;

use std::sync::Arc;

use leptos::prelude::*;
use web_sys::{KeyboardEvent, MouseEvent};

pub use drag::{Drag, key_at, start_drag};

use crate::Studio;
use crate::language::t;
use crate::layout::{Arrangement, Rect, Scene, Stroke, rounded_path};
use crate::notation::View;
use crate::widgets::{closest, dynamic, keyed};
pub use viewport::Viewport;

/// A scene with no more shapes than this is drawn whole.
const FEW_SHAPES: usize = 100;

#[derive(Clone, Copy)]
struct Canvas {
    studio: Studio,
    scene: Memo<Arc<Scene>>,
    viewport: Viewport,
}

impl Canvas {
    /// The scene, and a test of whether a part of it is worth drawing.
    fn in_view(self) -> (Arc<Scene>, impl Fn(Rect) -> bool) {
        let scene = self.scene.get();
        let window = (scene.shapes.len() > FEW_SHAPES).then(|| self.viewport.window.get());
        (scene, move |rect: Rect| {
            window.is_none_or(|window| window.overlaps(rect))
        })
    }

    fn wires(self, class: &'static str, strokes: &'static [Stroke]) -> AnyView {
        let path = move || {
            let (scene, is_in_view) = self.in_view();
            let mut path = String::new();
            for wire in scene.wires.iter().filter(|wire| {
                strokes.contains(&wire.stroke) && is_in_view(Rect::around(&wire.points))
            }) {
                wire.stroke.trace(&mut path, &wire.points);
            }
            path
        };
        view! { <path class=class d=path /> }.into_any()
    }

    fn links(self) -> AnyView {
        let (scene, is_in_view) = self.in_view();
        let overlay = self.studio.overlay.get().unwrap_or_default();
        let shown = scene
            .links
            .iter()
            .filter(|(_, way)| is_in_view(Rect::around(way)));
        let paths = shown.map(|(key, way)| {
            let mut path = String::new();
            rounded_path(&mut path, way, 24, true);
            let class = match overlay.connections.get(key) {
                _ if self.studio.selection.get() == *key => "link selected",
                Some(true) => "link is-true",
                Some(false) => "link is-false",
                None => "link",
            };
            view! { <path class=class d=path /> }.into_any()
        });
        paths.collect::<Vec<_>>().into_any()
    }

    fn world(self) -> AnyView {
        let studio = self.studio;
        let shapes = move || {
            let (scene, is_in_view) = self.in_view();
            let shown = scene.shapes.iter().filter(|shape| is_in_view(shape.rect));
            shown
                .map(|shape| (u64::from(shape.key.0) << 8 | shape.form as u64, *shape))
                .collect()
        };
        let gaps = move || {
            let (scene, is_in_view) = self.in_view();
            let is_editable = studio.mode.read().editable;
            let shown = scene
                .gaps
                .iter()
                .filter(|(_, at)| is_editable && is_in_view(Rect::around(&[*at])));
            shown
                .map(|(gap, at)| (shapes::gap_id(*gap), (*gap, *at)))
                .collect()
        };
        let parts = vec![
            self.wires("wire", &[Stroke::Line, Stroke::Arrow]),
            self.wires("wire dashed", &[Stroke::Dashed]),
            self.wires("wire bar", &[Stroke::Bar]),
            self.wires("wire stop", &[Stroke::Stop]),
            self.wires("link", &[Stroke::Link]),
            dynamic(move || self.links()),
        ];
        view! {
            <div class="world" style=move || format!("--zoom:{}", self.viewport.zoom.get())>
                <svg class="wires" aria-hidden="true">{parts}</svg>
                {keyed(shapes, move |shape| shapes::shape(studio, shape))}
                {keyed(gaps, move |gap| shapes::gap(studio, gap))}
            </div>
        }
        .into_any()
    }
}

pub fn view(studio: Studio) -> AnyView {
    let arrangement = Memo::new(move |_| Arrangement {
        collapsed: studio.collapsed.get(),
        opening: studio.drag.read().as_ref().and_then(Drag::opening),
    });
    let arrange = move |_: Option<&_>| {
        Arc::new(match studio.notation() {
            Some(file) => file.scene(studio.diagram.get()),
            None => Scene::arranged(&studio.shown(), &arrangement.read()),
        })
    };
    let scene = Memo::new_with_compare(arrange, |_, _| true);
    let viewport = Viewport::new(studio, scene, arrangement);
    let canvas = Canvas {
        studio,
        scene,
        viewport,
    };
    let on_key = move |event: KeyboardEvent| match event.key().as_str() {
        "+" | "=" | "-" | "0" if event.ctrl_key() || event.meta_key() => {}
        "+" | "=" => viewport.zoom_by(1.25, None),
        "-" => viewport.zoom_by(0.8, None),
        "0" => viewport.fit(),
        _ => studio.press(&event, &|| {
            let (document, collapsed) = (studio.current(), studio.collapsed.read_untracked());
            let is_collapsed = |key| {
                collapsed.contains(&key) && Arrangement::can_collapse(&document, &document[key])
            };
            document
                .rows(&is_collapsed)
                .iter()
                .map(|row| row.key)
                .collect()
        }),
    };
    let key_of = |event: &MouseEvent| closest(event, "[data-key]").and_then(key_at);
    let on_click = move |event: MouseEvent| {
        let Some(key) = key_of(&event) else { return };
        studio.click(key, &event);
        if closest(&event, ".handle").is_some() {
            studio.choose_link_target(key);
        } else if closest(&event, ".fold").is_some() {
            studio.toggle_collapsed(key);
        }
    };
    let on_double_click = move |event: MouseEvent| {
        if let Some(key) = key_of(&event).filter(|_| closest(&event, ".fold").is_none()) {
            studio.inspect(key, "");
        }
    };
    let active_shape = move || {
        let (key, (scene, is_in_view)) = (studio.selection.get(), canvas.in_view());
        scene
            .rect_of(key)
            .is_some_and(is_in_view)
            .then(|| format!("shape-{}", key.0))
    };
    let world = studio.by_notation(View::Canvas(viewport), Box::new(move || canvas.world()));
    let extent = move || {
        let (scene, zoom) = (scene.read(), viewport.zoom.get());
        format!(
            "width:{}px;height:{}px",
            (f64::from(scene.width) * zoom) as i32,
            (f64::from(scene.height) * zoom) as i32
        )
    };
    view! {
        <div
            class="canvas"
            node_ref=viewport.element
            role="application"
            aria-label=t!("Canvas")
            tabindex="0"
            aria-activedescendant=active_shape
            on:keydown=on_key
            on:click=on_click
            on:dblclick=on_double_click
            on:pointerdown=move |event| start_drag(studio, &event)
            on:scroll=move |_| viewport.measure()
            on:wheel=move |event| viewport.wheel(&event)
        >
            <div class="desk"><div class="sheet" style=extent>{world}</div></div>
        </div>
        {viewport.controls()}
        {drag::follow(canvas)}
    }
    .into_any()
}
