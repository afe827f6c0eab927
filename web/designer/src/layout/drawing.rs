//! Geometry, and the pieces that a scene is made of.

use std::fmt::Write;

use crate::document::{Gap, Key};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Point {
    pub x: i32,
    pub y: i32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rect {
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
}

impl Rect {
    pub fn new(x: i32, y: i32, width: i32, height: i32) -> Self {
        Self {
            x,
            y,
            width,
            height,
        }
    }

    /// The smallest rectangle around some points.
    pub fn around(points: &[Point]) -> Self {
        let (mut low, mut high) = (points[0], points[0]);
        for point in points {
            low = Point {
                x: low.x.min(point.x),
                y: low.y.min(point.y),
            };
            high = Point {
                x: high.x.max(point.x),
                y: high.y.max(point.y),
            };
        }
        Self::new(low.x, low.y, high.x - low.x, high.y - low.y)
    }

    pub fn right(self) -> i32 {
        self.x + self.width
    }

    pub fn bottom(self) -> i32 {
        self.y + self.height
    }

    pub fn grown(self, x: i32, y: i32) -> Self {
        Self::new(
            self.x - x,
            self.y - y,
            self.width + 2 * x,
            self.height + 2 * y,
        )
    }

    pub fn contains(self, point: Point) -> bool {
        self.overlaps(Self::new(point.x, point.y, 1, 1))
    }

    /// Touching is not overlapping.
    pub fn overlaps(self, other: Self) -> bool {
        self.x < other.right()
            && other.x < self.right()
            && self.y < other.bottom()
            && other.y < self.bottom()
    }
}

/// How a node is shown. One node may have several shapes, of different forms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    Card,
    /// The pill at the top of a container.
    Head,
    /// The diamond of a switch or pick, with the name beside it.
    Diamond,
    /// What leads into a case or a handler.
    Chip,
    /// The label of a link or an edge.
    Label,
    /// The condition of a loop, or the foot of a named sequence.
    Test,
    Frame,
    End,
    /// Where the node would be if it were dropped now.
    Preview,
}

impl Form {
    pub fn is_main(self) -> bool {
        !matches!(self, Self::Test | Self::Frame | Self::End | Self::Preview)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub key: Key,
    pub form: Form,
    pub rect: Rect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stroke {
    Line,
    Arrow,
    /// From an activity to its handlers.
    Dashed,
    /// The fork or the join of a flow.
    Bar,
    /// Where a handler ends.
    Stop,
    /// From the axis to the label of a link.
    Link,
}

impl Stroke {
    /// Writes the path data of a wire.
    pub fn trace(self, path: &mut String, points: &[Point]) {
        let radius = if self == Self::Link { 16 } else { 8 };
        rounded_path(path, points, radius, self == Self::Arrow);
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wire {
    pub stroke: Stroke,
    pub points: Vec<Point>,
}

/// Part of a scene, with its entry at the origin and its exit `height` below.
#[derive(Default)]
pub(super) struct Drawing {
    /// How far it reaches to the left of its axis.
    pub left: i32,
    pub right: i32,
    pub height: i32,
    pub shapes: Vec<Shape>,
    pub wires: Vec<Wire>,
    pub gaps: Vec<(Gap, Point)>,
}

impl Drawing {
    fn cover(&mut self, left: i32, right: i32, bottom: i32) {
        self.left = self.left.max(-left);
        self.right = self.right.max(right);
        self.height = self.height.max(bottom);
    }

    pub fn shape(&mut self, key: Key, form: Form, rect: Rect) {
        self.cover(rect.x, rect.right(), rect.bottom());
        self.shapes.push(Shape { key, form, rect });
    }

    pub fn wire(&mut self, stroke: Stroke, points: &[(i32, i32)]) {
        points.iter().for_each(|&(x, y)| self.cover(x, x, y));
        self.wires.push(Wire {
            stroke,
            points: points.iter().map(|&(x, y)| Point { x, y }).collect(),
        });
    }

    /// Continues the axis downwards.
    pub fn extend(&mut self, stroke: Stroke, length: i32) {
        self.wire(stroke, &[(0, self.height), (0, self.height + length)]);
    }

    pub fn gap(&mut self, gap: Gap, x: i32, y: i32) {
        self.cover(x - 16, x + 16, y);
        self.gaps.push((gap, Point { x, y }));
    }

    /// Adds another drawing, with its entry at `x` and `y`.
    pub fn put(&mut self, mut other: Drawing, x: i32, y: i32) {
        self.cover(x - other.left, x + other.right, y + other.height);
        for Shape { rect, .. } in &mut other.shapes {
            (rect.x, rect.y) = (rect.x + x, rect.y + y);
        }
        let on_wires = other.wires.iter_mut().flat_map(|wire| &mut wire.points);
        for point in on_wires.chain(other.gaps.iter_mut().map(|(_, point)| point)) {
            (point.x, point.y) = (point.x + x, point.y + y);
        }
        self.shapes.append(&mut other.shapes);
        self.wires.append(&mut other.wires);
        self.gaps.append(&mut other.gaps);
    }

    /// Adds another drawing at the exit.
    pub fn append(&mut self, other: Drawing) {
        self.put(other, 0, self.height);
    }
}

/// Writes SVG path data for a line of right angles, with round corners and perhaps an arrowhead.
pub fn rounded_path(path: &mut String, points: &[Point], radius: i32, arrow: bool) {
    let towards = |from: Point, to: Point, length: i32| Point {
        x: from.x + (to.x - from.x).signum() * length,
        y: from.y + (to.y - from.y).signum() * length,
    };
    let distance = |a: Point, b: Point| (a.x - b.x).abs() + (a.y - b.y).abs();
    let mut write = |command: char, point: Point| {
        write!(path, "{command}{} {}", point.x, point.y).unwrap_or_default()
    };
    let [.., before_last, last] = *points else {
        return;
    };
    write('M', points[0]);
    for corner in points.windows(3) {
        let (previous, corner, next) = (corner[0], corner[1], corner[2]);
        let radius = radius
            .min(distance(previous, corner) / 2)
            .min(distance(corner, next) / 2);
        write('L', towards(corner, previous, radius));
        write('Q', corner);
        write(' ', towards(corner, next, radius));
    }
    write('L', last);
    if arrow {
        let (tip, base) = (towards(last, before_last, 1), towards(last, before_last, 5));
        let (x, y) = (base.y - tip.y, base.x - tip.x);
        write(
            'M',
            Point {
                x: base.x + x,
                y: base.y + y,
            },
        );
        write('L', tip);
        write(
            'L',
            Point {
                x: base.x - x,
                y: base.y - y,
            },
        );
    }
}
