//! How each kind of activity is drawn.

use foldhash::HashMap;

use super::drawing::Drawing;
use super::{Arrangement, Caption, Form, Rect, Stroke};
use crate::document::{Document, Gap, Key, Kind, Node, Slot};

const CARD_WIDTH: i32 = 208;
const CARD_HEIGHT: i32 = 56;
/// Between steps, and between columns.
const GAP: i32 = 32;
const PADDING: i32 = 16;
/// From the centre of a diamond to each corner.
const DIAMOND: i32 = 20;

pub(super) fn draw_process(
    document: &Document,
    arrangement: &Arrangement,
    links: &[(&Node, Key, Key)],
) -> Drawing {
    let mut outgoing: HashMap<Key, Vec<(&Node, bool)>> = HashMap::default();
    for &(link, from, to) in links {
        let leads_right = document.comes_before(from, to);
        outgoing.entry(from).or_default().push((link, leads_right));
    }
    let artist = Artist {
        document,
        arrangement,
        outgoing,
    };
    let process = document.root();
    let mut drawing = artist.centred(process, Form::Head);
    drawing.append(artist.body(process, Stroke::Arrow));
    drawing.append(artist.centred(process, Form::End));
    artist.handlers(process, &mut drawing);
    drawing
}

struct Artist<'a> {
    document: &'a Document,
    arrangement: &'a Arrangement,
    /// The links that leave each activity, and whether each leads to the right.
    outgoing: HashMap<Key, Vec<(&'a Node, bool)>>,
}

impl Artist<'_> {
    fn size(&self, node: &Node, form: Form) -> (i32, i32) {
        match form {
            Form::Card | Form::Preview => (CARD_WIDTH, CARD_HEIGHT),
            _ => Caption::new(self.document, node, form).size(form),
        }
    }

    fn centred(&self, node: &Node, form: Form) -> Drawing {
        let (width, height) = self.size(node, form);
        let mut drawing = Drawing::default();
        drawing.shape(node.key, form, Rect::new(-width / 2, 0, width, height));
        drawing
    }

    fn activity(&self, node: &Node) -> Drawing {
        let is_collapsed = self.arrangement.hides_content(self.document, node);
        let mut drawing = match node.kind {
            _ if is_collapsed => self.centred(node, Form::Card),
            Kind::Sequence => self.sequence(node),
            Kind::Flow => self.flow(node),
            Kind::Switch | Kind::Pick => self.choice(node),
            Kind::While | Kind::ForEach => self.repetition(node),
            Kind::Scope => self.framed(node, self.body(node, Stroke::Line)),
            Kind::Graph => self.framed(node, self.graph(node)),
            _ => self.centred(node, Form::Card),
        };
        self.link_labels(node, &mut drawing);
        if !is_collapsed && !matches!(node.kind, Kind::Scope | Kind::Graph) {
            self.handlers_beside_axis(node, &mut drawing);
        }
        drawing
    }

    /// Steps from top to bottom, with a gap before, between and after them.
    fn steps(&self, container: Key, steps: &[&Node], last: Stroke) -> Drawing {
        let mut drawing = Drawing::default();
        let length = if steps.is_empty() { 2 * GAP } else { GAP };
        for (index, gap) in Gap::around(container, steps).into_iter().enumerate() {
            drawing.gap(gap, 0, drawing.height + length / 2);
            if let Some(preview) = self.preview(gap) {
                let middle = drawing.height;
                drawing.wire(
                    Stroke::Arrow,
                    &[(0, middle - length / 2), (0, middle + length / 2)],
                );
                drawing.append(preview);
                drawing.height += length / 2;
            }
            drawing.wire(
                if index < steps.len() {
                    Stroke::Arrow
                } else {
                    last
                },
                &[
                    (0, drawing.height - length / 2),
                    (0, drawing.height + length / 2),
                ],
            );
            if let Some(step) = steps.get(index) {
                drawing.append(self.activity(step));
            }
        }
        drawing
    }

    fn preview(&self, gap: Gap) -> Option<Drawing> {
        let (_, key) = self.arrangement.opening.filter(|(open, _)| *open == gap)?;
        Some(self.centred(self.document.get(key)?, Form::Preview))
    }

    fn lane(&self, body: &Node, last: Stroke) -> Drawing {
        self.steps(body.key, &self.document.lane(body), last)
    }

    fn body(&self, owner: &Node, last: Stroke) -> Drawing {
        self.lane(&owner.children[0], last)
    }

    /// A case or a handler: its chip, then its steps.
    fn arm(&self, arm: &Node) -> Drawing {
        let mut drawing = self.centred(arm, Form::Chip);
        if self.arrangement.hides_content(self.document, arm) {
            drawing.extend(Stroke::Line, PADDING);
            drawing.append(self.centred(arm, Form::Test));
            self.link_labels(arm, &mut drawing);
            drawing.extend(Stroke::Line, PADDING);
        } else {
            drawing.append(self.body(arm, Stroke::Line));
        }
        drawing
    }

    fn sequence(&self, node: &Node) -> Drawing {
        let mut drawing = self.centred(node, Form::Head);
        let steps: Vec<_> = node.children_in(Slot::Steps).collect();
        drawing.append(self.steps(node.key, &steps, Stroke::Line));
        drawing.append(self.centred(node, Form::Test));
        drawing
    }

    /// Puts columns side by side under the axis, and gives the x and the bottom of each.
    fn columns(drawing: &mut Drawing, columns: Vec<Drawing>) -> Vec<(i32, i32)> {
        let top = drawing.height;
        let distances = columns
            .windows(2)
            .map(|pair| pair[0].right + GAP + pair[1].left);
        let mut x = -distances.clone().sum::<i32>() / 2;
        let distances: Vec<i32> = distances.chain([0]).collect();
        let mut exits = Vec::new();
        for (column, distance) in columns.into_iter().zip(distances) {
            exits.push((x, top + column.height));
            drawing.put(column, x, top);
            x += distance;
        }
        exits
    }

    fn flow(&self, node: &Node) -> Drawing {
        let mut drawing = self.centred(node, Form::Head);
        drawing.extend(Stroke::Line, PADDING);
        let fork = drawing.height;
        let branches = node.children_in(Slot::Branches).map(|branch| {
            let mut column = self.lane(branch, Stroke::Line);
            column.right = column.right.max(GAP);
            column.left = column.left.max(GAP);
            column
        });
        let added = self.preview(Gap::Arm(node.key)).map(|preview| {
            let mut column = Drawing::default();
            column.extend(Stroke::Arrow, GAP);
            column.append(preview);
            column.extend(Stroke::Line, GAP);
            column
        });
        let exits = Self::columns(&mut drawing, branches.chain(added).collect());
        let join = drawing.height.max(fork + GAP);
        let reach = exits.last().map_or(0, |(x, _)| *x) + 24;
        exits
            .iter()
            .for_each(|&(x, y)| drawing.wire(Stroke::Line, &[(x, y), (x, join)]));
        for y in [fork, join] {
            drawing.wire(Stroke::Bar, &[(-reach, y), (reach, y)]);
        }
        drawing.gap(Gap::Arm(node.key), reach + 20, fork);
        drawing
    }

    fn choice(&self, node: &Node) -> Drawing {
        let mut drawing = Drawing::default();
        let (width, _) = self.size(node, Form::Diamond);
        drawing.shape(
            node.key,
            Form::Diamond,
            Rect::new(-DIAMOND, 0, width + 8, 2 * DIAMOND),
        );
        let (corner, split) = (drawing.height, drawing.height + PADDING);
        drawing.height = split + PADDING;
        let arms = node
            .children
            .iter()
            .filter(|child| !child.slot.is_handler());
        let exits = Self::columns(&mut drawing, arms.map(|arm| self.arm(arm)).collect());
        let merge = drawing.height + 8;
        for &(x, y) in &exits {
            drawing.wire(
                Stroke::Line,
                &[(0, corner), (0, split), (x, split), (x, split + PADDING)],
            );
            drawing.wire(
                Stroke::Line,
                &[(x, y), (x, merge), (0, merge), (0, merge + PADDING)],
            );
        }
        drawing.gap(
            Gap::Arm(node.key),
            exits.last().map_or(0, |(x, _)| *x) + 24,
            split,
        );
        drawing
    }

    fn repetition(&self, node: &Node) -> Drawing {
        let mut drawing = self.centred(node, Form::Head);
        let (head_edge, head_middle) = (-drawing.left, drawing.height / 2);
        let test = self.centred(node, Form::Test);
        let rail_start = if node.text("test") == "after" {
            drawing.append(self.body(node, Stroke::Arrow));
            let start = (-test.left, drawing.height + test.height / 2);
            drawing.append(test);
            start
        } else {
            drawing.extend(Stroke::Line, PADDING);
            drawing.append(test);
            drawing.append(self.body(node, Stroke::Line));
            (0, drawing.height)
        };
        let rail = -drawing.left - 24;
        drawing.wire(
            Stroke::Arrow,
            &[
                rail_start,
                (rail, rail_start.1),
                (rail, head_middle),
                (head_edge, head_middle),
            ],
        );
        drawing
    }

    /// A list of the nodes, then of the edges.
    fn graph(&self, node: &Node) -> Drawing {
        let nodes: Vec<_> = node.children_in(Slot::Nodes).collect();
        let mut drawing = Drawing::default();
        for (index, gap) in Gap::around(node.key, &nodes).into_iter().enumerate() {
            drawing.gap(gap, 0, drawing.height + GAP / 2);
            drawing.height += GAP / 2;
            if let Some(preview) = self.preview(gap) {
                drawing.append(preview);
                drawing.height += GAP;
            }
            if let Some(node) = nodes.get(index) {
                drawing.append(self.activity(node));
            }
        }
        for edge in node.children_in(Slot::Edges) {
            drawing.append(self.centred(edge, Form::Label));
            drawing.height += PADDING;
        }
        drawing
    }

    fn framed(&self, node: &Node, content: Drawing) -> Drawing {
        let mut inner = self.centred(node, Form::Head);
        inner.append(content);
        if node.kind == Kind::Scope {
            self.handlers_beside_axis(node, &mut inner);
            inner.extend(Stroke::Line, PADDING);
        } else {
            self.handlers(node, &mut inner);
            inner.height += PADDING;
        }
        let mut drawing = Drawing::default();
        drawing.extend(Stroke::Line, PADDING);
        let (left, right) = (inner.left + PADDING, inner.right + PADDING);
        drawing.shape(
            node.key,
            Form::Frame,
            Rect::new(-left, 0, left + right, inner.height + PADDING),
        );
        drawing.put(inner, 0, PADDING);
        drawing
    }

    /// Labels have room of their own under the activity that their links leave, so nothing can cover them.
    fn link_labels(&self, node: &Node, drawing: &mut Drawing) {
        for &(link, leads_right) in self.outgoing.get(&node.key).into_iter().flatten() {
            let (width, height) = self.size(link, Form::Label);
            let (top, side) = (drawing.height, if leads_right { 24 } else { -24 });
            let middle = top + PADDING + height / 2;
            drawing.extend(Stroke::Line, PADDING + height);
            drawing.wire(Stroke::Link, &[(0, top), (0, middle), (side, middle)]);
            let x = if leads_right { side } else { side - width };
            drawing.shape(
                link.key,
                Form::Label,
                Rect::new(x, top + PADDING, width, height),
            );
        }
    }

    fn handlers_beside_axis(&self, node: &Node, drawing: &mut Drawing) {
        let exit = drawing.height;
        self.handlers(node, drawing);
        if drawing.height > exit {
            drawing.wire(Stroke::Line, &[(0, exit), (0, drawing.height)]);
        }
    }

    /// A chip on the side of a card, and the handler's steps below it. Gives where the chip ends.
    fn deadline(&self, handler: &Node, drawing: &mut Drawing, card: Rect) -> i32 {
        let (width, height) = self.size(handler, Form::Chip);
        let mut column = self.body(handler, Stroke::Line);
        column.wire(Stroke::Stop, &[(0, column.height), (0, column.height)]);
        column.height += 8;
        let x = drawing.right + GAP + column.left;
        // The chip reaches to above the steps, so that they hang from it.
        let width = width
            .max(x + PADDING - card.right())
            .min(width.max(CARD_WIDTH));
        let chip = Rect::new(
            card.right(),
            card.y + (card.height - height) / 2,
            width,
            height,
        );
        drawing.shape(handler.key, Form::Chip, chip);
        if x > chip.right() - PADDING {
            let (x, middle) = (x.max(chip.right() + PADDING), chip.y + height / 2);
            drawing.wire(
                Stroke::Line,
                &[(chip.right(), middle), (x, middle), (x, chip.bottom())],
            );
            drawing.put(column, x, chip.bottom());
        } else {
            drawing.put(column, x, chip.bottom());
        }
        chip.right()
    }

    /// Handlers stand to the right, with their chips level with the activity's first shape.
    fn handlers(&self, node: &Node, drawing: &mut Drawing) {
        let (anchor, is_on_card) = (drawing.shapes[0].rect, drawing.shapes[0].form == Form::Card);
        let (mut from, middle) = (anchor.right(), anchor.y + anchor.height / 2);
        for handler in node.children.iter().filter(|child| child.slot.is_handler()) {
            if is_on_card
                && from == anchor.right()
                && handler.fields["timer"].is_object()
                && !self.arrangement.hides_content(self.document, handler)
            {
                from = self.deadline(handler, drawing, anchor);
                continue;
            }
            let mut column = self.arm(handler);
            column.wire(Stroke::Stop, &[(0, column.height), (0, column.height)]);
            column.height += 8;
            let (chip, x) = (column.shapes[0].rect, drawing.right + GAP + column.left);
            drawing.wire(Stroke::Dashed, &[(from, middle), (x + chip.x, middle)]);
            from = x + chip.right();
            drawing.put(column, x, middle - chip.height / 2);
        }
    }
}
