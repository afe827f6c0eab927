//! Finds a way for each link through the gutters between shapes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::HashMap;

use super::{Form, Point, Rect, Shape};
use crate::document::{Document, Key, Node};

/// How far a link keeps from shapes, sideways and vertically. Layout leaves at least twice this.
const CLEARANCE: (i32, i32) = (16, 8);
/// A turn is as bad as a detour of this many pixels.
const TURN_COST: i32 = 40;

pub(super) fn route_links(
    document: &Document,
    links: &[(&Node, Key, Key)],
    shapes: &[Shape],
) -> Vec<(Key, Vec<Point>)> {
    if links.is_empty() {
        return Vec::new();
    }
    let main = shapes.iter().filter(|shape| shape.form.is_main());
    let rects: HashMap<Key, Rect> = main.map(|shape| (shape.key, shape.rect)).collect();
    let solid = shapes.iter().filter(|shape| shape.form != Form::Frame);
    let obstacles: Vec<Rect> = solid
        .map(|shape| shape.rect.grown(CLEARANCE.0, CLEARANCE.1))
        .collect();
    let routes = links.iter().filter_map(|&(link, from, to)| {
        let (label, target) = (*rects.get(&link.key)?, *rects.get(&to)?);
        let start = port(label, document.comes_before(from, to), label.height / 2);
        // Above the middle, where handlers and return rails attach.
        let ends = [false, true].map(|right| port(target, right, target.height / 4));
        let near = Rect::around(&[start.1, ends[0].1, ends[1].1]);
        let way = [64, 512, 1 << 24]
            .into_iter()
            .find_map(|slack| search(&obstacles, near.grown(slack, slack), start, ends));
        Some((link.key, way?))
    });
    routes.collect()
}

/// A point on the side of a shape, and the point that is just clear of it.
type Port = (Point, Point);

fn port(rect: Rect, right: bool, down: i32) -> Port {
    let (x, outwards) = if right {
        (rect.right(), CLEARANCE.0)
    } else {
        (rect.x, -CLEARANCE.0)
    };
    (
        Point {
            x,
            y: rect.y + down,
        },
        Point {
            x: x + outwards,
            y: rect.y + down,
        },
    )
}

/// The lines along the sides of the obstacles, and which pieces of them are inside one.
struct Grid {
    xs: Vec<i32>,
    ys: Vec<i32>,
    /// Even coordinates are crossings, and odd ones the stretches between them.
    blocked: Vec<bool>,
}

impl Grid {
    fn new(obstacles: &[Rect], window: Rect, ports: [Point; 3]) -> Self {
        let obstacles: Vec<Rect> = obstacles
            .iter()
            .copied()
            .filter(|rect| rect.overlaps(window))
            .collect();
        let lines = |sides: fn(Rect) -> [i32; 2], ports: [i32; 3]| {
            let [low, high] = sides(window);
            let all = obstacles.iter().flat_map(|rect| sides(*rect)).chain(ports);
            let mut lines: Vec<i32> = all.filter(|line| (low..=high).contains(line)).collect();
            lines.sort_unstable();
            lines.dedup();
            lines
        };
        let xs = lines(|rect| [rect.x, rect.right()], ports.map(|port| port.x));
        let ys = lines(|rect| [rect.y, rect.bottom()], ports.map(|port| port.y));
        let inside = |lines: &[i32], low: i32, high: i32| {
            let first = 2 * lines.partition_point(|line| *line <= low);
            first.saturating_sub(1)..2 * lines.partition_point(|line| *line < high)
        };
        let mut blocked = vec![false; 4 * xs.len() * ys.len()];
        for rect in &obstacles {
            for row in inside(&ys, rect.y, rect.bottom()) {
                blocked[row * 2 * xs.len()..][inside(&xs, rect.x, rect.right())].fill(true);
            }
        }
        Self { xs, ys, blocked }
    }

    fn point(&self, crossing: usize) -> Point {
        Point {
            x: self.xs[crossing % self.xs.len()],
            y: self.ys[crossing / self.xs.len()],
        }
    }

    fn crossing(&self, point: Point) -> usize {
        self.ys.partition_point(|y| *y < point.y) * self.xs.len()
            + self.xs.partition_point(|x| *x < point.x)
    }

    fn neighbour(&self, crossing: usize, (right, down): (isize, isize)) -> Option<usize> {
        let (column, row) = (crossing % self.xs.len(), crossing / self.xs.len());
        let next_column = column
            .checked_add_signed(right)
            .filter(|next| *next < self.xs.len())?;
        let next_row = row
            .checked_add_signed(down)
            .filter(|next| *next < self.ys.len())?;
        let is_free = !self.blocked[(row + next_row) * 2 * self.xs.len() + column + next_column];
        is_free.then_some(next_row * self.xs.len() + next_column)
    }
}

/// A* over the crossings of the grid. A state is a crossing and whether it was reached vertically.
fn search(obstacles: &[Rect], window: Rect, start: Port, ends: [Port; 2]) -> Option<Vec<Point>> {
    let grid = Grid::new(obstacles, window, [start.1, ends[0].1, ends[1].1]);
    let distance = |a: Point, b: Point| (a.x - b.x).abs() + (a.y - b.y).abs();
    let remaining = |point: Point| distance(point, ends[0].1).min(distance(point, ends[1].1));
    let first = 2 * grid.crossing(start.1);
    let mut best = vec![(i32::MAX, first); 2 * grid.xs.len() * grid.ys.len()];
    best[first].0 = 0;
    let mut open = BinaryHeap::from([Reverse((0, first))]);
    while let Some(Reverse((_, mut state))) = open.pop() {
        let here = grid.point(state / 2);
        if let Some(end) = ends.iter().find(|end| end.1 == here) {
            let mut way = vec![end.0, here];
            while state != first {
                state = best[state].1;
                push_corner(&mut way, grid.point(state / 2));
            }
            push_corner(&mut way, start.0);
            way.reverse();
            return Some(way);
        }
        for direction in [(1, 0), (-1, 0), (0, 1), (0, -1)] {
            let Some(crossing) = grid.neighbour(state / 2, direction) else {
                continue;
            };
            let (next, there) = (
                2 * crossing + usize::from(direction.0 == 0),
                grid.point(crossing),
            );
            let cost = best[state].0
                + distance(here, there)
                + if next % 2 == state % 2 { 0 } else { TURN_COST };
            if cost < best[next].0 {
                best[next] = (cost, state);
                open.push(Reverse((cost + remaining(there), next)));
            }
        }
    }
    None
}

/// Extends a line, dropping its last point if that is no corner.
fn push_corner(way: &mut Vec<Point>, point: Point) {
    if matches!(way[..], [.., before, _] if before.x == point.x || before.y == point.y) {
        way.pop();
    }
    way.push(point);
}
