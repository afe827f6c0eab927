//! Finds a way for one line between shapes that are already placed.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::geometry::{Point, Rect, corners};

const CLEARANCE: i64 = 12;
/// How far a line may stray from the box around its ends.
const DETOUR: i64 = 120;
const BEND: i64 = 60;
/// The search takes time in the square of this.
const MAX_OBSTACLES: usize = 80;
const STEPS: [Point; 4] = [(0, 1), (1, 0), (0, -1), (-1, 0)];

/// The middle of a side, and a point just off it.
fn port(rect: Rect, side: usize) -> [Point; 2] {
    let ((x, y), (dx, dy)) = (rect.centre(), STEPS[side]);
    let on = [
        (x, rect.bottom()),
        (rect.right(), y),
        (x, rect.y),
        (rect.x, y),
    ][side];
    [on, (on.0 + dx * CLEARANCE, on.1 + dy * CLEARANCE)]
}

/// An orthogonal line. An `upright` one prefers the tops and bottoms of its ends, which sequence flows leave free.
pub fn route(from: Rect, to: Rect, shapes: &[Rect], upright: bool) -> Vec<Point> {
    let area = from.union(to).grown(DETOUR);
    let blocks = |it: &Rect| it.overlaps(area) && !it.contains(from) && !it.contains(to);
    let near = shapes.iter().copied().filter(blocks).take(MAX_OBSTACLES);
    let obstacles: Vec<Rect> = near.chain([from, to]).collect();
    let found =
        (obstacles.len() < MAX_OBSTACLES + 2).then(|| search(from, to, &obstacles, upright));
    found.flatten().unwrap_or_else(|| {
        let side = if to.y > from.y { 0 } else { 2 };
        let ([start, off], [end, near]) = (port(from, side), port(to, 2 - side));
        corners([start, off, (near.0, off.1), near, end])
    })
}

/// The cheapest way along the lines that pass just outside the obstacles.
fn search(from: Rect, to: Rect, obstacles: &[Rect], upright: bool) -> Option<Vec<Point>> {
    let (mut xs, mut ys): (Vec<i64>, Vec<i64>) = [from.centre(), to.centre()].into_iter().unzip();
    for rect in obstacles.iter().map(|it| it.grown(CLEARANCE)) {
        xs.extend([rect.x, rect.right()]);
        ys.extend([rect.y, rect.bottom()]);
    }
    for lines in [&mut xs, &mut ys] {
        lines.sort_unstable();
        lines.dedup();
    }
    let width = xs.len();
    let index = |lines: &[i64], at: i64| lines.partition_point(|&line| line < at);
    let cell = |(x, y): Point| index(&ys, y) * width + index(&xs, x);
    let point = |cell: usize| (xs[cell % width], ys[cell / width]);
    // Whether the step down, and the step to the right, from each crossing meets an obstacle.
    let mut closed = vec![[false; 2]; width * ys.len()];
    for rect in obstacles.iter().map(|it| it.grown(CLEARANCE)) {
        let (left, top) = (index(&xs, rect.x), index(&ys, rect.y));
        for row in top..index(&ys, rect.bottom()) {
            for column in left..index(&xs, rect.right()) {
                closed[row * width + column][0] |= column > left;
                closed[row * width + column][1] |= row > top;
            }
        }
    }
    let toll = |side: usize| {
        if upright && side % 2 == 1 {
            4 * BEND
        } else {
            0
        }
    };
    // A state is a crossing and the direction of arrival. Four more stand for the sides of the target.
    let goal = closed.len() * 4;
    let mut before = vec![None; goal + 4];
    let start = |side| Reverse((toll(side), cell(port(from, side)[1]) * 4 + side, usize::MAX));
    let mut queue: BinaryHeap<_> = (0..4).map(start).collect();
    let exits = [0, 1, 2, 3].map(|side| cell(port(to, side)[1]));
    while let Some(Reverse((cost, state, previous))) = queue.pop() {
        if before[state].is_some() {
            continue;
        }
        before[state] = Some(previous);
        if state >= goal {
            let earlier = |&state: &usize| before[state].filter(|&it| it != usize::MAX);
            let states: Vec<usize> = std::iter::successors(Some(previous), earlier).collect();
            let first = port(from, states.last()? % 4)[0];
            let way = states.iter().rev().map(|state| point(state / 4));
            let last = port(to, state - goal)[0];
            return Some(corners([first].into_iter().chain(way).chain([last])));
        }
        let (here, heading) = (state / 4, state % 4);
        let turn = |direction: usize| if direction == heading { 0 } else { BEND };
        for side in 0..4 {
            if exits[side] == here {
                let cost = cost + toll(side) + turn((side + 2) % 4);
                queue.push(Reverse((cost, goal + side, state)));
            }
            let next = match side {
                0 => Some(here + width).filter(|&next| next < closed.len()),
                1 => Some(here + 1).filter(|next| next % width > 0),
                2 => here.checked_sub(width),
                _ => (here % width > 0).then(|| here - 1),
            };
            if let Some(next) = next.filter(|&next| !closed[next.min(here)][side % 2]) {
                let (a, b) = (point(here), point(next));
                let cost = cost + (a.0 - b.0).abs() + (a.1 - b.1).abs() + turn(side);
                queue.push(Reverse((cost, next * 4 + side, state)));
            }
        }
    }
    None
}
