//! Ways for flows: at right angles, with few bends, and around what is in between.

use crate::diagram::geometry::{between, distance, shifted};
use crate::diagram::{Point, Rect};

const SIDES: [Point; 4] = [[1.0, 0.0], [0.0, 1.0], [0.0, -1.0], [-1.0, 0.0]];
/// How far a flow runs straight from a shape before it may turn.
const STUB: f64 = 15.0;
const DETOUR: f64 = 30.0;

/// What each flaw of a way costs, as a length.
const BEND: f64 = 45.0;
const SHARED_PORT: f64 = 250.0;
const COLLISION: f64 = 2000.0;

#[derive(Clone, Copy)]
pub struct End {
    pub rect: Rect,
    /// A flow may use any side of it as well as another.
    pub is_round: bool,
}

#[derive(Default)]
pub struct Surroundings {
    pub obstacles: Vec<Rect>,
    /// Where other flows meet the two shapes.
    pub taken: Vec<Point>,
    /// The axis along which the process runs.
    pub axis: usize,
}

/// Which way a segment goes along each axis: -1, 0 or 1.
pub fn heading(from: Point, to: Point) -> Point {
    between(from, to).map(|it| if it.abs() < 1.5 { 0.0 } else { it.signum() })
}

pub fn port(rect: Rect, side: Point) -> Point {
    shifted(
        rect.centre(),
        [0, 1].map(|axis| side[axis] * rect.size[axis] / 2.0),
    )
}

/// The same line without the points at which it does not turn.
pub fn simplified(points: &[Point]) -> Vec<Point> {
    let mut kept: Vec<Point> = Vec::new();
    for &point in points {
        match kept[..] {
            [.., last] if heading(last, point) == [0.0; 2] => continue,
            [.., earlier, last]
                if heading(earlier, last) == heading(last, point)
                    && heading(last, point).contains(&0.0) =>
            {
                _ = kept.pop()
            }
            _ => {}
        }
        kept.push(point);
    }
    if kept.len() < 2 {
        points.to_vec()
    } else {
        kept
    }
}

pub fn orthogonal(from: End, to: End, around: &Surroundings) -> Vec<Point> {
    let span = Rect::around([from.rect, to.rect].into_iter().flat_map(Rect::corners));
    let near = around
        .obstacles
        .iter()
        .filter(|it| it.overlaps(span.grown(150.0)));
    let obstacles: Vec<Rect> = near
        .map(|it| it.grown(4.0))
        .chain([from.rect, to.rect].map(|it| it.grown(-2.0)))
        .collect();
    let between_them = obstacles.iter().filter(|it| it.overlaps(span));
    let outline = Rect::around(between_them.flat_map(|it| it.corners())).grown(DETOUR);
    let mut best = (f64::INFINITY, Vec::new());
    for (leaving, entering) in SIDES
        .into_iter()
        .flat_map(|one| SIDES.map(|other| (one, other)))
    {
        let (start, end) = (port(from.rect, leaving), port(to.rect, entering));
        let (first, last) = (
            shifted(start, leaving.map(|it| it * STUB)),
            shifted(end, entering.map(|it| it * STUB)),
        );
        let aside = |end: End, side: Point| {
            (1.0 - side[around.axis]) * if end.is_round { 5.0 } else { 40.0 }
        };
        let shared = around
            .taken
            .iter()
            .filter(|it| distance(**it, start).min(distance(**it, end)) < 6.0);
        let base = aside(from, leaving)
            + aside(to, entering.map(|it| -it))
            + SHARED_PORT * shared.count() as f64;
        let middle = [0, 1].map(|axis| ((first[axis] + last[axis]) / 2.0).round());
        for via in [middle, first, last, outline.at, outline.end()] {
            for turns in [
                [[via[0], first[1]], [via[0], last[1]]],
                [[first[0], via[1]], [last[0], via[1]]],
            ] {
                let way = simplified(&[start, first, turns[0], turns[1], last, end]);
                let cost = base + cost(&way, &obstacles);
                if cost < best.0 {
                    best = (cost, way);
                }
            }
        }
    }
    best.1
}

fn cost(way: &[Point], obstacles: &[Rect]) -> f64 {
    let turns_back = |it: &&[Point]| heading(it[0], it[1]) == heading(it[2], it[1]);
    let of_segment = |pair: &[Point]| {
        let covered = Rect::around([pair[0], pair[1]]);
        let collisions = obstacles.iter().filter(|it| it.overlaps(covered)).count();
        distance(pair[0], pair[1]) + BEND + COLLISION * collisions as f64
    };
    way.windows(2).map(of_segment).sum::<f64>()
        + COLLISION * way.windows(3).filter(turns_back).count() as f64
}

/// A straight line between the outlines of two shapes, towards their centres.
pub fn straight(from: Rect, to: Rect) -> Vec<Point> {
    let leave = |rect: Rect, other: Rect| {
        let way = between(rect.centre(), other.centre());
        let [across, down] = [0, 1].map(|axis| rect.size[axis] / 2.0 / way[axis].abs().max(1e-6));
        shifted(rect.centre(), way.map(|it| it * across.min(down))).map(f64::round)
    };
    vec![leave(from, to), leave(to, from)]
}

/// A straight line between a pool and what lies beside it, if there is one.
pub fn facing(from: Rect, to: Rect) -> Option<Vec<Point>> {
    let smaller = if from.area() < to.area() { from } else { to };
    let at = smaller.centre();
    let is_level = |axis: &usize| {
        [from, to]
            .iter()
            .all(|it| (it.at[*axis]..it.end()[*axis]).contains(&at[*axis]))
    };
    let across = 1 - (0..2).find(is_level)?;
    let is_forwards = from.centre()[across] < to.centre()[across];
    let mut way = vec![at, at];
    way[0][across] = from.corners()[usize::from(is_forwards)][across];
    way[1][across] = to.corners()[usize::from(!is_forwards)][across];
    Some(way)
}
