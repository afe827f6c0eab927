//! The notation of shapes.

use tabane_xml::Element;

use super::geometry::{Rect, shifted};
use super::glyphs::{self, Glyph};
use super::interchange::Placed;
use super::pen::{Align, Pen};
use super::text::{width, wrap};
use super::words::{name_of, trigger_of};
use crate::{Bpmn, File};

/// The strip that holds the name of a pool or a lane.
pub const HEADER: f64 = 30.0;
pub const LABEL_WIDTH: f64 = 90.0;

pub fn draw<'a>(pen: &mut Pen, file: &File<'a>, shape: &Placed<'a>) {
    let (element, rect) = (shape.element, shape.rect);
    let name = name_of(file, element);
    match element.kind() {
        "participant" if shape.source.value("participantBandKind").is_some() => {
            let is_initiating = shape
                .source
                .value("participantBandKind")
                .is_some_and(|it| !it.contains("non_"));
            pen.rect(
                if is_initiating {
                    "body thin"
                } else {
                    "body thin shaded"
                },
                rect,
                4.0,
            );
            pen.text(name, rect, Align::Centre);
        }
        "participant" | "lane" => band(pen, file, shape, name),
        "textAnnotation" => {
            let ([x, y], [_, bottom]) = (rect.at, rect.end());
            pen.rect("area", rect, 0.0);
            pen.line(
                "body open thin",
                &[[x + 12.0, y], [x, y], [x, bottom], [x + 12.0, bottom]],
            );
            let within = Rect::new(x + 5.0, y - 4.0, rect.size[0] - 5.0, rect.size[1] + 8.0);
            pen.text(name, within, Align::Left);
        }
        "group" => {
            pen.rect("reach", rect, 10.0);
            pen.rect("body open thin group", rect, 10.0);
            match shape.label {
                Some(_) => label(pen, shape, name),
                None => pen.text(name, rect.grown(-6.0), Align::Top),
            }
        }
        kind if element.is_activity() || kind.to_ascii_lowercase().contains("choreography") => {
            activity(pen, file, shape, name)
        }
        kind => {
            match kind {
                _ if element.is_event() => event(pen, file, element, rect),
                _ if element.is_gateway() => gateway(pen, shape),
                "dataStore" | "dataStoreReference" => store(pen, rect),
                "message" => pen.glyph(glyphs::MESSAGE, rect.centre(), rect.size[0] / 18.0, false),
                "conversation" | "subConversation" | "callConversation" => {
                    conversation(pen, kind, rect)
                }
                _ => data(pen, file, element, rect),
            }
            let state = element.child("dataState").and_then(|it| it.value("name"));
            match state.filter(|state| !name.contains(&format!("[{state}]"))) {
                Some(state) => label(pen, shape, &format!("{name}\n[{state}]")),
                None => label(pen, shape, name),
            }
        }
    }
}

/// Writes a name where the diagram puts it, and says whether it has such a place.
pub fn label_at_bounds(pen: &mut Pen, placed: &Placed, name: &str) -> bool {
    let Some(bounds) = placed.label else {
        return false;
    };
    // The bounds were measured for another font, or for another name.
    let [width, height] = bounds.size.map(|it| it / pen.font_size);
    let fits = |room: &f64| wrap(name, *room).len() as f64 <= height.max(1.0);
    let room = [width + 0.1, width * 1.1 + 0.5].into_iter().find(fits);
    let room = room.map_or(bounds.size[0].max(LABEL_WIDTH), |room| room * pen.font_size);
    let is_above = !placed.is_edge() && bounds.centre()[1] < placed.rect.at[1];
    pen.label(name, room, &|size| {
        let mut rect = Rect::centred(bounds.centre(), size);
        if size[1] > bounds.size[1] || bounds.at[1] >= placed.rect.end()[1] {
            rect.at[1] = if is_above {
                bounds.end()[1] - size[1]
            } else {
                bounds.at[1]
            };
        }
        rect
    });
    true
}

fn label(pen: &mut Pen, shape: &Placed, name: &str) {
    if !label_at_bounds(pen, shape, name) {
        let (x, y) = (shape.rect.centre()[0], shape.rect.end()[1] + 5.0);
        let aside = if shape.element.kind() == "boundaryEvent" {
            0.0
        } else {
            0.5
        };
        pen.label(name, LABEL_WIDTH, &|size| Rect {
            at: [x + 5.0 - 10.0 * aside - size[0] * aside, y],
            size,
        });
    }
}

fn band<'a>(pen: &mut Pen, file: &File<'a>, shape: &Placed<'a>, name: &str) {
    let (element, rect) = (shape.element, shape.rect);
    let is_pool = element.kind() == "participant";
    let process = file.follow(element, "processRef");
    let is_closed = is_pool
        && !process.is_some_and(|it| {
            it.children()
                .any(|it| it.is_flow_node() || it.kind() == "laneSet")
        });
    let (axis, mut header) = (usize::from(!shape.is_horizontal()), rect);
    if !is_closed {
        header.size[axis] = HEADER.min(rect.size[axis]);
    }
    pen.rect(
        if is_pool {
            "body band"
        } else {
            "body open thin"
        },
        rect,
        0.0,
    );
    pen.rect(
        if is_pool && !is_closed {
            "head"
        } else {
            "area"
        },
        header,
        0.0,
    );
    let is_upright = shape.is_horizontal() != is_closed;
    pen.text(
        name,
        header,
        if is_upright {
            Align::Upright
        } else {
            Align::Centre
        },
    );
    let most = element
        .child("participantMultiplicity")
        .map(|it| it.value("maximum"));
    if most.is_some_and(|most| most != Some("1")) {
        pen.glyph(
            glyphs::PARALLEL,
            [rect.centre()[0], rect.end()[1] - 10.0],
            1.0,
            true,
        );
    }
}

fn event<'a>(pen: &mut Pen, file: &File<'a>, event: Element<'a>, rect: Rect) {
    let (centre, radius) = (rect.centre(), rect.size[0].min(rect.size[1]) / 2.0);
    let dashes = if is_interrupting(event) {
        ""
    } else {
        " dashed"
    };
    match event.kind() {
        "startEvent" => pen.circle(&format!("body{dashes}"), centre, radius),
        "endEvent" => pen.circle("body thick", centre, radius - 1.0),
        _ => {
            pen.circle(&format!("body thin{dashes}"), centre, radius);
            pen.circle(&format!("open thin{dashes}"), centre, radius * 0.83);
        }
    }
    if let Some(glyph) = event_glyph(file, event) {
        let throws = matches!(event.kind(), "endEvent" | "intermediateThrowEvent");
        pen.glyph(glyph, centre, radius / 18.0, throws);
    }
}

pub fn is_interrupting(event: Element) -> bool {
    let flag = if event.kind() == "boundaryEvent" {
        "cancelActivity"
    } else {
        "isInterrupting"
    };
    event.flag(flag) != Some(false)
}

fn event_glyph<'a>(file: &File<'a>, event: Element<'a>) -> Option<Glyph> {
    match trigger_of(file, event) {
        "multiple" if event.flag("parallelMultiple") == Some(true) => Some(glyphs::PLUS),
        "multiple" => Some(glyphs::PENTAGON),
        trigger => glyphs::trigger(trigger),
    }
}

fn gateway(pen: &mut Pen, shape: &Placed) {
    let (gateway, rect) = (shape.element, shape.rect);
    let ([left, top], centre @ [x, y], [right, bottom]) = (rect.at, rect.centre(), rect.end());
    pen.polygon("body", &[[x, top], [right, y], [x, bottom], [left, y]]);
    let scale = rect.size[0].min(rect.size[1]) / 50.0;
    match gateway.kind() {
        "exclusiveGateway" if shape.source.flag("isMarkerVisible") != Some(true) => {}
        "exclusiveGateway" => pen.glyph(glyphs::EXCLUSIVE, centre, scale, true),
        "parallelGateway" => pen.glyph(glyphs::FORK, centre, scale, true),
        "complexGateway" => pen.glyph(glyphs::COMPLEX, centre, scale, true),
        "inclusiveGateway" => pen.circle("open ring", centre, 11.5 * scale),
        _ => {
            let is_parallel = gateway.value("eventGatewayType") == Some("Parallel");
            pen.circle("open thin", centre, 14.5 * scale);
            if !is_parallel && gateway.flag("instantiate") != Some(true) {
                pen.circle("open thin", centre, 11.5 * scale);
            }
            let glyph = if is_parallel {
                glyphs::PLUS
            } else {
                glyphs::PENTAGON
            };
            pen.glyph(glyph, centre, 0.78 * scale, false);
        }
    }
}

fn activity<'a>(pen: &mut Pen, file: &File<'a>, shape: &Placed<'a>, name: &str) {
    let (activity, rect, is_expanded) = (shape.element, shape.rect, shape.is_expanded());
    let is_call = activity.kind().starts_with("call");
    let class = match () {
        () if is_call => "body thick",
        () if activity.is_event_sub_process() => "body dotted",
        () => "body",
    };
    pen.rect(
        &[class, if is_expanded { " band" } else { "" }].concat(),
        rect,
        10.0,
    );
    if activity.kind() == "transaction" {
        pen.rect("open thin", rect.grown(-3.5), 7.0);
    }
    let global = file
        .follow(activity, "calledElement")
        .filter(|it| it.kind().starts_with("global"));
    let kind = global
        .unwrap_or(activity)
        .kind()
        .trim_start_matches("global")
        .to_ascii_lowercase();
    let (corner, is_small) = (shifted(rect.at, [14.0, 13.0]), rect.size[1] < 70.0);
    let icon = glyphs::task(&kind);
    let start = activity
        .child("startEvent")
        .filter(|_| activity.is_event_sub_process() && !is_expanded);
    if let Some(start) = start {
        event(
            pen,
            file,
            start,
            Rect::centred(shifted(corner, [1.0, 2.0]), [22.0; 2]),
        );
    } else if activity.flag("instantiate") == Some(true) {
        pen.circle("open thin", corner, 10.0);
        pen.glyph(glyphs::MESSAGE, corner, 0.7, false);
    } else if let Some(icon) = icon {
        pen.glyph(
            icon,
            corner,
            if is_small { 0.8 } else { 0.9 },
            kind == "sendtask",
        );
    }

    let repeats = activity
        .child("multiInstanceLoopCharacteristics")
        .map(|it| it.flag("isSequential") == Some(true));
    let has_content =
        activity.is_sub_process() || kind == "subchoreography" || (is_call && global.is_none());
    let loop_type = activity.value("loopType").unwrap_or_default();
    let markers = [
        (
            activity.child("standardLoopCharacteristics").is_some() || loop_type == "Standard",
            glyphs::LOOP,
            1.0,
            false,
        ),
        (
            repeats == Some(false) || loop_type.ends_with("Parallel"),
            glyphs::PARALLEL,
            1.0,
            true,
        ),
        (
            repeats == Some(true) || loop_type.ends_with("Sequential"),
            glyphs::SEQUENTIAL,
            1.0,
            true,
        ),
        (
            activity.flag("isForCompensation") == Some(true),
            glyphs::REWIND,
            0.8,
            false,
        ),
        (has_content && !is_expanded, glyphs::COLLAPSED, 1.0, false),
        (
            activity.kind() == "adHocSubProcess",
            glyphs::AD_HOC,
            1.0,
            true,
        ),
    ];
    let markers: Vec<_> = markers.into_iter().filter(|it| it.0).collect();
    for (index, &(_, glyph, scale, is_solid)) in markers.iter().enumerate() {
        let x = rect.centre()[0] + (index as f64 - (markers.len() - 1) as f64 / 2.0) * 18.0;
        pen.glyph(glyph, [x, rect.end()[1] - 10.0], scale, is_solid);
    }

    if is_expanded {
        let [x, y] = shifted(rect.at, [10.0, 6.0]);
        return pen.text(
            name,
            Rect::new(x, y, rect.size[0] - 20.0, 30.0),
            Align::Corner,
        );
    }
    let lines = wrap(name, (rect.size[0] - 8.0) / pen.font_size);
    let is_wide = |line: &String| width(line) * pen.font_size > rect.size[0] - 46.0;
    let meets_icon = (icon.is_some() || start.is_some()) && lines.first().is_some_and(is_wide);
    let top = if meets_icon { 20.0 } else { 2.0 };
    let bottom = if markers.is_empty() { 2.0 } else { 17.0 };
    // A name is in the very middle if it clears the icon and the markers there.
    let is_clear =
        lines.len() as f64 * pen.font_size * 1.2 <= rect.size[1] - 2.0 * f64::max(top, bottom);
    let (top, bottom) = if is_clear { (0.0, 0.0) } else { (top, bottom) };
    let within = Rect::new(
        rect.at[0] + 4.0,
        rect.at[1] + top,
        rect.size[0] - 8.0,
        rect.size[1] - top - bottom,
    );
    pen.text(name, within, Align::Centre);
}

fn data<'a>(pen: &mut Pen, file: &File<'a>, element: Element<'a>, rect: Rect) {
    let ([left, top], [right, bottom]) = (rect.at, rect.end());
    let fold = rect.size[0].min(rect.size[1]) * 0.3;
    let [crease, edge] = [[right - fold, top], [right, top + fold]];
    pen.polygon(
        "body thin",
        &[[left, top], crease, edge, [right, bottom], [left, bottom]],
    );
    pen.line("open thin", &[crease, [crease[0], edge[1]], edge]);
    if matches!(element.kind(), "dataInput" | "dataOutput") {
        pen.glyph(
            glyphs::ARROW,
            [left + 9.0, top + 9.0],
            0.65,
            element.kind() == "dataOutput",
        );
    }
    let object = file.follow(element, "dataObjectRef").unwrap_or(element);
    if object.flag("isCollection") == Some(true) {
        pen.glyph(
            glyphs::PARALLEL,
            [rect.centre()[0], bottom - 8.0],
            0.8,
            true,
        );
    }
}

fn store(pen: &mut Pen, rect: Rect) {
    let ([left, top], [width, height]) = (rect.at, rect.size);
    let lid = height * 0.13;
    let arc = |across: f64| [width / 2.0, lid, 0.0, 0.0, 0.0, across, 0.0];
    let side = height - 2.0 * lid;
    pen.path(
        "body thin",
        &[
            ('M', &[left, top + lid]),
            ('v', &[side]),
            ('a', &arc(width)),
            ('v', &[-side]),
            ('a', &arc(-width)),
            ('z', &[]),
        ],
    );
    for ring in [1.0, 1.6, 2.2] {
        pen.path(
            "open thin",
            &[('M', &[left, top + lid * ring]), ('a', &arc(width))],
        );
    }
}

fn conversation(pen: &mut Pen, kind: &str, rect: Rect) {
    let ([left, top], [x, y], [right, bottom]) = (rect.at, rect.centre(), rect.end());
    let [near, far] = [-0.25, 0.25].map(|part| x + rect.size[0] * part);
    let class = if kind == "callConversation" {
        "body thick"
    } else {
        "body"
    };
    pen.polygon(
        class,
        &[
            [left, y],
            [near, top],
            [far, top],
            [right, y],
            [far, bottom],
            [near, bottom],
        ],
    );
    if kind == "subConversation" {
        pen.glyph(glyphs::COLLAPSED, [x, bottom - 8.0], 0.8, false);
    }
}
