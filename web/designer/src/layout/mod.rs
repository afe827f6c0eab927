//! Works out where everything goes on the canvas, from the structure of the document alone.
//!
//! Each activity is drawn around a vertical axis, entered at the top and left at the bottom.

mod blocks;
mod caption;
mod drawing;
mod route;
pub mod svg;
#[cfg(test)]
mod tests;

pub use caption::Caption;
pub use drawing::{Form, Point, Rect, Shape, Stroke, Wire, rounded_path};

use foldhash::HashSet;

use crate::document::{Document, Gap, Key, Kind, Node};

const MARGIN: i32 = 48;

/// What is drawn otherwise than the document has it.
#[derive(Clone, Default, PartialEq)]
pub struct Arrangement {
    pub collapsed: HashSet<Key>,
    /// A gap that makes room for a node.
    pub opening: Option<(Gap, Key)>,
}

impl Arrangement {
    /// Whether the canvas has something of the node to fold away.
    pub fn can_collapse(document: &Document, node: &Node) -> bool {
        !node.children.is_empty() && node.kind != Kind::Process && !document.is_lane(node)
    }

    pub fn hides_content(&self, document: &Document, node: &Node) -> bool {
        self.collapsed.contains(&node.key) && Self::can_collapse(document, node)
    }

    /// The node that stands for another: the outermost collapsed one around it, or itself.
    fn stand_in(&self, document: &Document, key: Key) -> Key {
        let collapsed = document
            .ancestry(key)
            .filter(|node| self.hides_content(document, node));
        collapsed.last().map_or(key, |node| node.key)
    }

    /// The links between nodes that are drawn apart, each with those two nodes.
    fn links<'a>(&self, document: &'a Document) -> Vec<(&'a Node, Key, Key)> {
        let links = document.nodes().filter(|node| node.kind == Kind::Link);
        let drawn = links.filter_map(|link| {
            let (from, to) = document.ends(link)?;
            let [start, end] = [from, to].map(|end| self.stand_in(document, end.key));
            (start != end || from.key == to.key).then_some((link, start, end))
        });
        drawn.collect()
    }
}

/// A whole process, in pixels from its top left corner.
pub struct Scene {
    pub width: i32,
    pub height: i32,
    /// The x of the line from start to end.
    pub axis: i32,
    /// Where the corner is in a diagram that has coordinates of its own.
    pub origin: Option<Point>,
    pub shapes: Vec<Shape>,
    pub wires: Vec<Wire>,
    pub gaps: Vec<(Gap, Point)>,
    /// The way of each link, from its label to its target.
    pub links: Vec<(Key, Vec<Point>)>,
}

impl Scene {
    pub fn new(document: &Document) -> Self {
        Self::arranged(document, &Arrangement::default())
    }

    pub fn arranged(document: &Document, arrangement: &Arrangement) -> Self {
        let links = arrangement.links(document);
        let process = blocks::draw_process(document, arrangement, &links);
        let (width, height) = (
            process.left + process.right + 2 * MARGIN,
            process.height + 2 * MARGIN,
        );
        let axis = process.left + MARGIN;
        let mut page = drawing::Drawing::default();
        page.put(process, axis, MARGIN);
        let links = route::route_links(document, &links, &page.shapes);
        Self {
            width,
            height,
            origin: None,
            axis,
            shapes: page.shapes,
            wires: page.wires,
            gaps: page.gaps,
            links,
        }
    }

    /// The card, head or chip that stands for a node.
    pub fn rect_of(&self, key: Key) -> Option<Rect> {
        self.shapes
            .iter()
            .find(|shape| shape.key == key && shape.form.is_main())
            .map(|shape| shape.rect)
    }

    pub fn preview(&self) -> Option<Shape> {
        self.shapes
            .iter()
            .find(|shape| shape.form == Form::Preview)
            .copied()
    }

    /// How far a node has come from where an earlier scene had it, or had its preview.
    pub fn travel_of(&self, key: Key, earlier: &Self) -> Option<Point> {
        let entry = |scene: &Self| {
            let shape = scene
                .preview()
                .filter(|preview| preview.key == key)
                .or_else(|| {
                    scene
                        .shapes
                        .iter()
                        .find(|shape| shape.key == key && shape.form.is_main())
                        .copied()
                })?;
            let Rect {
                x,
                y,
                width,
                height,
            } = shape.rect;
            // A diamond is on the axis, and its name beside it.
            Some((
                x + if shape.form == Form::Diamond {
                    height
                } else {
                    width
                } / 2,
                y,
            ))
        };
        let (now, before) = (entry(self)?, entry(earlier)?);
        Some(Point {
            x: now.0 - before.0,
            y: now.1 - before.1,
        })
    }

    pub fn point_of(&self, gap: Gap) -> Option<Point> {
        self.gaps
            .iter()
            .find(|(other, _)| *other == gap)
            .map(|(_, at)| *at)
    }

    pub fn nearest_gap(&self, to: Point, within: i32) -> Option<Gap> {
        // Cards are wider than high, so a drop may be further off sideways.
        let distance = |at: Point| (at.x - to.x).abs() / 3 + (at.y - to.y).abs();
        self.gaps
            .iter()
            .filter(|(_, at)| distance(*at) <= within)
            .min_by_key(|(_, at)| distance(*at))
            .map(|(gap, _)| *gap)
    }
}
