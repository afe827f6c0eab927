//! Adds to a plane what it lacks, and moves nothing that it has.

use std::collections::{BTreeMap, BTreeSet};

use tabane_xml::Element;

use super::arrange::{EVENT, boundary_centre};
use super::drawing::{Drawing, draw_shape};
use super::geometry::{Point, Rect};
use super::route::route;
use super::{ends, is_shape};
use crate::{Bpmn, File};

/// A plane as it is, and what is being added to it.
#[derive(Default)]
pub struct Plane<'a> {
    /// A line counts as the point in its middle, for an association may lead there.
    bounds: BTreeMap<usize, Rect>,
    /// The shapes that are not mere backgrounds.
    obstacles: Vec<Rect>,
    /// The processes, collaborations and sub-processes whose children it shows.
    open: Vec<Element<'a>>,
    pub added: Drawing<'a>,
}

fn number(element: Element, name: &str) -> Option<i64> {
    let value: f64 = element.value(name)?.parse().ok()?;
    Some(value.clamp(-1e9, 1e9).round() as i64)
}

fn point(element: Element) -> Option<Point> {
    Some((number(element, "x")?, number(element, "y")?))
}

fn middle(line: &[Point]) -> Option<Rect> {
    let (a, b) = (
        line.get((line.len() / 2).checked_sub(1)?)?,
        line[line.len() / 2],
    );
    Some(Rect::new(((a.0 + b.0) / 2, (a.1 + b.1) / 2), (0, 0)))
}

impl<'a> Plane<'a> {
    pub fn new(subject: Element<'a>) -> Self {
        Self {
            open: vec![subject],
            ..Self::default()
        }
    }

    pub fn read(file: &File<'a>, plane: Element<'a>) -> Self {
        let mut read = file
            .follow(plane, "bpmnElement")
            .map(Self::new)
            .unwrap_or_default();
        for figure in plane.children() {
            let Some(element) = file.follow(figure, "bpmnElement") else {
                continue;
            };
            let parts = |name| figure.children().filter(move |it| it.name() == name);
            let rect = |it| {
                Some(Rect::new(
                    point(it)?,
                    (number(it, "width")?, number(it, "height")?),
                ))
            };
            if let Some(bounds) = parts("Bounds").find_map(rect) {
                let (width, height) = bounds.size();
                read.note(
                    element,
                    Rect::new((bounds.x, bounds.y), (width.max(0), height.max(0))),
                );
                // An open sub-process is known by its children, since many tools do not mark it.
                read.open
                    .extend(element.parent().filter(|_| is_shape(element)));
                read.open
                    .extend((figure.flag("isExpanded") == Some(true)).then_some(element));
            }
            let line: Vec<Point> = parts("waypoint").filter_map(point).collect();
            read.bounds
                .extend(middle(&line).map(|it| (element.index(), it)));
        }
        read
    }

    fn note(&mut self, element: Element<'a>, bounds: Rect) {
        self.bounds.insert(element.index(), bounds);
        self.obstacles.extend(is_shape(element).then_some(bounds));
    }

    pub fn add(&mut self, drawing: Drawing<'a>, at: Point) {
        let (shapes, lines) = (self.added.shapes.len(), self.added.lines.len());
        self.added.include(drawing, at);
        for index in shapes..self.added.shapes.len() {
            let (element, bounds) = self.added.shapes[index];
            self.note(element, bounds);
        }
        for (element, line) in &self.added.lines[lines..] {
            self.bounds
                .extend(middle(line).map(|it| (element.index(), it)));
        }
    }

    fn bounds(&self, element: Element) -> Option<Rect> {
        self.bounds.get(&element.index()).copied()
    }

    /// Puts each shape that no plane has to the right of what leads to it, or as near beneath that as there is room.
    pub fn add_shapes(&mut self, file: &File<'a>, drawn: &mut BTreeSet<usize>) {
        self.open.sort_by_key(|it| it.index());
        self.open.dedup();
        for container in std::mem::take(&mut self.open) {
            let lacks = |it: &Element| is_shape(*it) && drawn.insert(it.index());
            let mut missing: Vec<_> = container.children().filter(lacks).collect();
            missing.sort_by_key(|it| it.kind() == "boundaryEvent");
            let links = container.children().filter_map(|it| ends(file, it));
            let earlier: BTreeMap<_, _> = links.map(|[from, to]| (to.index(), from)).collect();
            let around = self.bounds(container);
            let siblings = container.children().filter_map(|it| self.bounds(it));
            let mut last = siblings.max_by_key(|it| it.right());
            for element in missing {
                let drawing = draw_shape(file, element, 0);
                let host = file
                    .follow(element, "attachedToRef")
                    .and_then(|it| self.bounds(it));
                let before = earlier
                    .get(&element.index())
                    .and_then(|&it| self.bounds(it));
                let spot = match (host, before.or(last)) {
                    (Some(host), _) => self.spot_on(host),
                    (None, Some(before)) => {
                        let y = before.centre().1 - drawing.size.1 / 2;
                        self.spot_near(Rect::new((before.right() + 50, y), drawing.size), around)
                    }
                    (None, None) => {
                        let corner = around.unwrap_or_default().moved((40, 40));
                        self.spot_near(Rect::new((corner.x, corner.y), drawing.size), around)
                    }
                };
                drawn.extend(drawing.shapes.iter().map(|it| it.0.index()));
                self.add(drawing, (spot.x, spot.y));
                last = Some(spot);
            }
        }
    }

    fn spot_on(&self, host: Rect) -> Rect {
        let spot = |index| Rect::around(boundary_centre(host, index), (EVENT, EVENT));
        let is_free = |spot: &Rect| {
            let mut others = self.obstacles.iter().filter(|it| !it.contains(host));
            !others.any(|it| it.overlaps(*spot))
        };
        (0..8).map(spot).find(is_free).unwrap_or(spot(0))
    }

    fn spot_near(&self, mut spot: Rect, around: Option<Rect>) -> Rect {
        let is_background = |it: &&Rect| around.is_some_and(|around| it.contains(around));
        let is_in_line = |it: &&Rect| it.x < spot.right() + 20 && spot.x < it.right() + 20;
        let in_line = self.obstacles.iter().filter(is_in_line);
        let mut in_line: Vec<&Rect> = in_line.filter(|it| !is_background(it)).collect();
        in_line.sort_by_key(|it| it.y);
        for other in in_line {
            if other.grown(20).overlaps(spot) {
                spot.y = other.bottom() + 40;
            }
        }
        spot
    }

    /// Draws the connections that no plane has, if both their ends are in this one.
    pub fn add_lines(&mut self, file: &File<'a>, missing: &mut Vec<Element<'a>>) {
        missing.retain(|&connection| {
            if self.bounds(connection).is_some() {
                return false;
            }
            let Some([source, target]) = ends(file, connection) else {
                return false;
            };
            let (Some(from), Some(to)) = (self.bounds(source), self.bounds(target)) else {
                return true;
            };
            // A pool is met straight above or below the other end.
            let facing = |element: Element, own: Rect, other: Rect| match element.kind() {
                "participant" => {
                    let x = other.centre().0.clamp(own.x, own.right());
                    let y = if other.y > own.y { own.bottom() } else { own.y };
                    Rect::new((x, y), (0, 0))
                }
                _ => own,
            };
            let (from, to) = (facing(source, from, to), facing(target, to, from));
            let upright = connection.kind() != "sequenceFlow";
            let mut line = route(from, to, &self.obstacles, upright);
            line.resize(line.len().max(2), to.centre());
            self.bounds
                .extend(middle(&line).map(|it| (connection.index(), it)));
            self.added.lines.push((connection, line));
            false
        });
    }
}
