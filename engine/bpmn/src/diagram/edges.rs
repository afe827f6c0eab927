//! The notation of flows and associations.

use super::geometry::{Point, Rect, between, distance, halfway, shifted};
use super::glyphs;
use super::interchange::Placed;
use super::pen::Pen;
use super::shapes::{LABEL_WIDTH, label_at_bounds};
use crate::{Bpmn, File};

/// Places points by their distance along a line from one of its ends, and to its side.
fn at_end<const N: usize>(
    mut points: impl Iterator<Item = Point>,
    offsets: [Point; N],
) -> [Point; N] {
    let end = points.next().unwrap_or_default();
    let next = points
        .find(|it| distance(end, *it) > 0.5)
        .unwrap_or(shifted(end, [1.0, 0.0]));
    let [x, y] = between(end, next).map(|it| it / distance(end, next));
    offsets.map(|[along, aside]| shifted(end, [x * along - y * aside, y * along + x * aside]))
}

pub fn draw<'a>(pen: &mut Pen, file: &File<'a>, edge: &Placed<'a>) {
    const HEAD: [Point; 3] = [[10.0, -4.0], [1.0, 0.0], [10.0, 4.0]];
    let (element, points) = (edge.element, &edge.points);
    let (forwards, backwards) = (|| points.iter().copied(), || points.iter().copied().rev());
    let source = file.follow(element, "sourceRef");
    pen.line("reach", points);
    match element.kind() {
        "sequenceFlow" => {
            pen.line("wire", points);
            pen.polygon("tip solid", &at_end(backwards(), HEAD));
            if source.is_some_and(|it| file.follow(it, "default") == Some(element)) {
                pen.line("wire", &at_end(forwards(), [[7.0, 5.0], [14.0, -5.0]]));
            } else if element.child("conditionExpression").is_some()
                && source.is_some_and(Bpmn::is_activity)
            {
                pen.polygon(
                    "tip",
                    &at_end(
                        forwards(),
                        [[0.5, 0.0], [8.0, 4.5], [15.5, 0.0], [8.0, -4.5]],
                    ),
                );
            }
        }
        "messageFlow" => {
            pen.line("wire dashed", points);
            pen.polygon("tip", &at_end(backwards(), HEAD));
            pen.circle("tip", at_end(forwards(), [[3.5, 0.0]])[0], 3.5);
            if let Some(kind) = edge.source.value("messageVisibleKind") {
                pen.glyph(
                    glyphs::MESSAGE,
                    halfway(points).0,
                    1.1,
                    kind == "non_initiating",
                );
            }
        }
        "conversationLink" => {
            pen.line("wire double", points);
            pen.line("gap", points);
        }
        kind => {
            let direction = element.value("associationDirection");
            pen.line("wire dotted", points);
            if kind != "association" || matches!(direction, Some("One" | "Both")) {
                pen.line("wire", &at_end(backwards(), HEAD));
            }
            if direction == Some("Both") {
                pen.line("wire", &at_end(forwards(), HEAD));
            }
        }
    }
    let name = element.value("name").unwrap_or_default();
    if !label_at_bounds(pen, edge, name) {
        let ([x, y], is_upright) = halfway(points);
        pen.label(
            name,
            LABEL_WIDTH,
            &|size @ [width, height]| match is_upright {
                true => Rect {
                    at: [x + 6.0, y - height / 2.0],
                    size,
                },
                false => Rect {
                    at: [x - width / 2.0, y - height - 3.0],
                    size,
                },
            },
        );
    }
}
