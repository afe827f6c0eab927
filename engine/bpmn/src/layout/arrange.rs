//! From cells to coordinates.
//!
//! An edge leaves its source, runs along its row, and enters its target. It changes rows straight from a node where
//! the column is clear, and otherwise on a track between two columns, so it never meets a shape.

use std::collections::{BTreeMap, BTreeSet};

use super::geometry::{Point, Rect, corners};
use super::grid::{self, Edge, Grid, Node, Row};

pub const EVENT: i64 = 36;
/// From one boundary event to the next.
pub const BOUNDARY_STEP: i64 = 50;
const COLUMN_GAP: i64 = 50;
const TRACK: i64 = 14;
const PADDING: i64 = 40;

#[derive(Clone, Copy, Default)]
pub struct Shape {
    pub size: Point,
    pub boundaries: usize,
    /// Whether edges meet it at the top and the bottom by preference, as they do a gateway.
    pub branches: bool,
    /// The room that it needs beneath it, for a label.
    pub footer: i64,
    /// The room that it needs to its right, for the labels of its edges.
    pub lead: i64,
}

pub struct Arrangement {
    pub shapes: Vec<Rect>,
    pub lines: Vec<Vec<Point>>,
    pub width: i64,
    /// Where each lane ends.
    pub bottoms: Vec<i64>,
}

/// How an edge gets between one of its ends and its row.
#[derive(Clone, Copy)]
enum Leg {
    Level,
    Upright,
    Track(usize),
}

/// A node, its boundary event if any, and whether edges leave or arrive. Edges that share a port may overlap.
type Port = (usize, Option<usize>, bool);

/// The rows that a line spans, by its port and whether it runs down from there.
type Uprights = BTreeMap<(Port, bool), (Row, Row)>;

/// The centre of a boundary event, counted from the right of its host.
pub fn boundary_centre(host: Rect, index: usize) -> Point {
    let x = host.right() - 25 - BOUNDARY_STEP * index as i64;
    (x.max(host.x), host.bottom())
}

struct Legs<'a> {
    grid: &'a Grid,
    shapes: &'a [Shape],
    cells: BTreeSet<(usize, Row)>,
    /// By column, the ports that lines run straight from, and how far.
    uprights: BTreeMap<usize, Uprights>,
    /// By column and side, the ports that need a track, with its number.
    tracks: BTreeMap<(usize, bool), BTreeMap<Port, usize>>,
}

impl Legs<'_> {
    fn leg(&mut self, port: Port, run: Row, is_back: bool) -> Leg {
        let (node, boundary, leaves) = port;
        let (column, row) = (self.grid.columns[node], self.grid.rows[node]);
        if run == row && boundary.is_none() {
            return Leg::Level;
        }
        let (low, high, down) = (row.min(run), row.max(run), run > row);
        let suits = match boundary {
            Some(_) => down,
            None if down && self.shapes[node].boundaries > 0 => false,
            None => is_back || self.shapes[node].branches,
        };
        let mut passed = self.cells.range((column, low)..=(column, high));
        let uprights = self.uprights.entry(column).or_default();
        let collides = |(&(other, _), &(from, to)): (&(Port, bool), &(Row, Row))| {
            let apart = other.0 == node && (other.1 != boundary || to == low || from == high);
            other != port && !apart && from <= high && low <= to
        };
        if suits && passed.all(|cell| cell.1 == row) && !uprights.iter().any(collides) {
            let reach = uprights.entry((port, down)).or_insert((low, high));
            *reach = (reach.0.min(low), reach.1.max(high));
            return Leg::Upright;
        }
        let tracks = self.tracks.entry((column, leaves)).or_default();
        let next = tracks.len();
        Leg::Track(*tracks.entry(port).or_insert(next))
    }

    fn track_room(&self, column: usize, leaves: bool) -> i64 {
        let tracks = self.tracks.get(&(column, leaves));
        TRACK * tracks.map_or(0, BTreeMap::len) as i64
    }
}

pub fn arrange(nodes: &[Node], shapes: &[Shape], edges: &[Edge], lanes: usize) -> Arrangement {
    let grid = grid::place(nodes, edges);
    let cells = grid.columns.iter().copied().zip(grid.rows.iter().copied());
    let mut legs = Legs {
        grid: &grid,
        shapes,
        cells: cells.collect(),
        uprights: BTreeMap::new(),
        tracks: BTreeMap::new(),
    };
    let ends = |(edge, &run): (&Edge, &Row)| {
        let is_back = grid.columns[edge.to] <= grid.columns[edge.from];
        let ports = [(edge.from, edge.boundary, true), (edge.to, None, false)];
        ports.map(|port| legs.leg(port, run, is_back))
    };
    let ends: Vec<[Leg; 2]> = edges.iter().zip(&grid.runs).map(ends).collect();
    let (columns, width) = columns(&legs);
    let (levels, bottoms) = levels(&grid, shapes, lanes);

    let place = |(node, shape): (usize, &Shape)| {
        let (left, right) = columns[grid.columns[node]];
        Rect::around(((left + right) / 2, levels[&grid.rows[node]]), shape.size)
    };
    let rects: Vec<Rect> = shapes.iter().enumerate().map(place).collect();
    let leg = |(node, boundary, leaves): Port, leg: Leg, level: i64| {
        let (rect, (left, right)) = (rects[node], columns[grid.columns[node]]);
        let (x, y) = rect.centre();
        let side = (if leaves { rect.right() } else { rect.x }, y);
        let event = boundary.map(|index| boundary_centre(rect, index));
        let foot = event.map(|(x, y)| (x, y + EVENT / 2));
        match leg {
            Leg::Level => vec![side],
            Leg::Upright => {
                let end = foot.unwrap_or((x, if level > y { rect.bottom() } else { rect.y }));
                vec![end, (end.0, level)]
            }
            Leg::Track(track) => {
                let offset = COLUMN_GAP / 2 + TRACK * track as i64;
                let x = if leaves {
                    right + offset
                } else {
                    left - offset
                };
                let mut points = vec![foot.unwrap_or(side)];
                let y = points[0].1 + boundary.map_or(0, |index| 12 + 6 * index as i64);
                points.extend([(points[0].0, y), (x, y), (x, level)]);
                points
            }
        }
    };
    let line = |((edge, run), [out, back]): ((&Edge, &Row), [Leg; 2])| {
        let start = leg((edge.from, edge.boundary, true), out, levels[run]);
        let end = leg((edge.to, None, false), back, levels[run]);
        corners(start.into_iter().chain(end.into_iter().rev()))
    };
    Arrangement {
        lines: edges.iter().zip(&grid.runs).zip(ends).map(line).collect(),
        shapes: rects,
        width,
        bottoms,
    }
}

/// The left and right of each column, and the width of all.
fn columns(legs: &Legs) -> (Vec<(i64, i64)>, i64) {
    let count = legs.grid.columns.iter().max().map_or(0, |last| last + 1);
    let mut needs = vec![(0, 0); count];
    for (shape, &column) in legs.shapes.iter().zip(&legs.grid.columns) {
        let (width, lead) = needs[column];
        needs[column] = (shape.size.0.max(width), shape.lead.max(lead));
    }
    let mut x = PADDING;
    let place = |(column, (width, lead))| {
        let left = x + legs.track_room(column, false);
        x = left + width + legs.track_room(column, true) + lead + COLUMN_GAP;
        (left, left + width)
    };
    let columns = needs.into_iter().enumerate().map(place).collect();
    (columns, x - COLUMN_GAP + PADDING)
}

/// The middle of each row, and the bottom of each lane.
fn levels(grid: &Grid, shapes: &[Shape], lanes: usize) -> (BTreeMap<Row, i64>, Vec<i64>) {
    let mut needs: BTreeMap<Row, (i64, i64)> = grid.runs.iter().map(|&row| (row, (5, 0))).collect();
    for (shape, &row) in shapes.iter().zip(&grid.rows) {
        let (above, below) = needs.entry(row).or_default();
        let events = match shape.boundaries as i64 {
            0 => 0,
            count => EVENT / 2 + 6 * count,
        };
        *above = (*above).max(shape.size.1 / 2 + if shape.branches { shape.footer } else { 0 });
        *below = (*below).max(shape.size.1 / 2 + shape.footer + events);
    }
    let (mut levels, mut bottoms, mut y) = (BTreeMap::new(), Vec::new(), 0);
    for lane in 0..lanes {
        let top = y;
        y += PADDING;
        for (&row, (above, below)) in needs.range((lane, i32::MIN)..=(lane, i32::MAX)) {
            levels.insert(row, y + above);
            y += above + below + 30;
        }
        y = y.max(top + 110);
        bottoms.push(y);
    }
    (levels, bottoms)
}
