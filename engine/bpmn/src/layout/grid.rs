//! Gives every node of a graph a cell, and every edge a row to run along.
//!
//! Columns are the layers of the graph without its back edges. Paths are then laid one under another, depth first,
//! which draws nested branches without a crossing.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

/// A lane, and a row within it. The first path is row 0, and loops and notes go above it.
pub type Row = (usize, i32);

#[derive(Clone, Copy, Default)]
pub struct Node {
    pub lane: usize,
    /// The node that it is a note on.
    pub above: Option<usize>,
}

#[derive(Clone, Copy)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    /// Which of the source's boundary events it leaves, counted from the right.
    pub boundary: Option<usize>,
}

pub struct Grid {
    pub columns: Vec<usize>,
    pub rows: Vec<Row>,
    /// For each edge, a row that has no node between its ends.
    pub runs: Vec<Row>,
}

struct Placer<'a> {
    nodes: &'a [Node],
    edges: &'a [Edge],
    /// Forward edges only, in the order in which they are laid.
    outgoing: Vec<Vec<usize>>,
    columns: Vec<usize>,
    rows: Vec<Option<Row>>,
    runs: Vec<Option<Row>>,
    /// By lane and column, how many rows are taken from row 0 down, and how many above it.
    below: Vec<Vec<i32>>,
    above: Vec<Vec<i32>>,
}

pub fn place(nodes: &[Node], edges: &[Edge]) -> Grid {
    let mut outgoing = vec![Vec::new(); nodes.len()];
    let mut entered = vec![false; nodes.len()];
    for (index, edge) in edges.iter().enumerate() {
        outgoing[edge.from].push(index);
        entered[edge.to] = true;
    }
    let mut roots: Vec<usize> = (0..nodes.len()).collect();
    roots.retain(|&node| nodes[node].above.is_none());
    roots.sort_by_key(|&node| (entered[node], outgoing[node].is_empty()));
    let order = break_cycles(&roots, edges, &mut outgoing);

    let (mut columns, mut remaining) = (vec![0; nodes.len()], vec![0; nodes.len()]);
    for &node in order.iter().rev() {
        for &edge in &outgoing[node] {
            let to = edges[edge].to;
            columns[to] = columns[to].max(columns[node] + 1);
        }
    }
    for &node in &order {
        let key = |edge: &Edge| (edge.boundary, Reverse(remaining[edge.to]));
        outgoing[node].sort_by_key(|&edge| key(&edges[edge]));
        let plain = outgoing[node].first().map(|&edge| edges[edge]);
        remaining[node] = plain.map_or(0, |edge| remaining[edge.to] + 1);
    }

    let lanes = nodes.iter().map(|node| node.lane + 1).max().unwrap_or(0);
    let mut placer = Placer {
        nodes,
        edges,
        outgoing,
        columns,
        rows: vec![None; nodes.len()],
        runs: vec![None; edges.len()],
        below: vec![Vec::new(); lanes],
        above: vec![Vec::new(); lanes],
    };
    roots.into_iter().for_each(|root| placer.lay_from(root));
    placer.lay_notes();
    placer.lay_back_edges();
    Grid {
        columns: placer.columns,
        rows: placer.rows.into_iter().flatten().collect(),
        runs: placer.runs.into_iter().flatten().collect(),
    }
}

/// Takes the back edges out, and returns the nodes with each after all that it leads to.
fn break_cycles(roots: &[usize], edges: &[Edge], outgoing: &mut [Vec<usize>]) -> Vec<usize> {
    let (mut seen, mut open) = (vec![false; outgoing.len()], vec![false; outgoing.len()]);
    let (mut order, mut back) = (Vec::new(), vec![false; edges.len()]);
    for &root in roots {
        let mut stack = Vec::from_iter((!seen[root]).then_some((root, 0)));
        while let Some((node, next)) = stack.pop() {
            seen[node] = true;
            open[node] = next < outgoing[node].len();
            let Some(&edge) = outgoing[node].get(next) else {
                order.push(node);
                continue;
            };
            let to = edges[edge].to;
            back[edge] = open[to];
            stack.push((node, next + 1));
            stack.extend((!seen[to]).then_some((to, 0)));
        }
    }
    for leaving in outgoing {
        leaving.retain(|&edge| !back[edge]);
    }
    order
}

/// Takes the nearest row that is free in all of some columns, and returns how many were taken before.
fn take(taken: &mut Vec<i32>, columns: RangeInclusive<usize>) -> i32 {
    taken.resize(taken.len().max(columns.end() + 1), 0);
    let count = taken[columns.clone()].iter().copied().max().unwrap_or(0);
    taken[columns].fill(count + 1);
    count
}

impl Placer<'_> {
    fn lay_from(&mut self, root: usize) {
        let mut pending = Vec::new();
        if self.rows[root].is_none() {
            self.lay_path(None, root, &mut pending);
        }
        while let Some(edge) = pending.pop() {
            let to = self.edges[edge].to;
            match (self.runs[edge], self.rows[to]) {
                (Some(_), _) => {}
                (None, None) => self.lay_path(Some(edge), to, &mut pending),
                (None, Some(row)) => self.runs[edge] = Some(self.shortcut(edge, row)),
            }
        }
    }

    /// Puts a node on one row with as many of its successors as follow in a line.
    fn lay_path(&mut self, entry: Option<usize>, first: usize, pending: &mut Vec<usize>) {
        let lane = self.nodes[first].lane;
        let (mut path, mut steps) = (vec![first], Vec::from_iter(entry));
        let mut last = first;
        while let Some(&step) = self.outgoing[last].first() {
            let Edge { to, boundary, .. } = self.edges[step];
            let is_placed = self.rows[to].is_some();
            if boundary.is_some() || (!is_placed && self.nodes[to].lane != lane) {
                break;
            }
            steps.push(step);
            last = to;
            if is_placed {
                break;
            }
            path.push(to);
        }
        let start = entry.map_or(first, |edge| self.edges[edge].from);
        let columns = self.columns[start]..=self.columns[last];
        let row = Some((lane, take(&mut self.below[lane], columns)));
        for node in path {
            self.rows[node] = row;
            pending.extend(self.outgoing[node].iter().rev());
        }
        steps.into_iter().for_each(|step| self.runs[step] = row);
    }

    /// The row for an edge between nodes that have their places.
    fn shortcut(&mut self, edge: usize, target: Row) -> Row {
        let Edge { from, to, boundary } = self.edges[edge];
        let (start, end) = (self.columns[from], self.columns[to]);
        let source = self.rows[from].unwrap_or(target);
        let is_free = |taken: &[i32]| taken.iter().all(|&count| count <= target.1);
        if is_free(&self.below[target.0][start..end]) {
            self.below[target.0][start..end].fill(target.1 + 1);
            return target;
        }
        if end == start + 1 && source != target && boundary.is_none() {
            return target;
        }
        (source.0, take(&mut self.below[source.0], start..=end))
    }

    fn lay_notes(&mut self) {
        for (note, node) in self.nodes.iter().enumerate() {
            if let Some(subject) = node.above {
                let (lane, column) = (node.lane, self.columns[subject]);
                self.columns[note] = column;
                self.rows[note] = Some((lane, -1 - take(&mut self.above[lane], column..=column)));
            }
        }
    }

    /// Short loops go first, so that longer ones pass round them.
    fn lay_back_edges(&mut self) {
        let span = |edge: usize| {
            let Edge { from, to, .. } = self.edges[edge];
            self.columns[to]..=self.columns[from]
        };
        let back = (0..self.edges.len()).filter(|&edge| self.runs[edge].is_none());
        let mut back: Vec<_> = back.map(|edge| (edge, span(edge))).collect();
        back.sort_by_key(|(_, columns)| columns.end() - columns.start());
        for (edge, columns) in back {
            let Edge { from, boundary, .. } = self.edges[edge];
            let (lane, row) = self.rows[from].unwrap_or_default();
            self.runs[edge] = Some(match row == 0 && boundary.is_none() {
                true => (lane, -1 - take(&mut self.above[lane], columns)),
                false => (lane, take(&mut self.below[lane], columns)),
            });
        }
    }
}
