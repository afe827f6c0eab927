//! What a file's diagram interchange says: where each element is.

use std::collections::HashSet;

use tabane_xml::Element;

use super::geometry::{Point, Rect};
use crate::{Bpmn, File};

pub const BPMN_DI: &str = "http://www.omg.org/spec/BPMN/20100524/DI";

/// A coordinate beyond this is taken for damage.
const FARTHEST: f64 = 1e7;

/// A shape or an edge.
#[derive(Clone, Debug)]
pub struct Placed<'a> {
    /// What it stands for.
    pub element: Element<'a>,
    /// The `BPMNShape` or `BPMNEdge`.
    pub source: Element<'a>,
    pub rect: Rect,
    /// Empty for a shape.
    pub points: Vec<Point>,
    pub label: Option<Rect>,
}

/// The children of a name. Tools differ in the namespaces of the parts of shapes.
pub fn parts<'a>(parent: Element<'a>, name: &'static str) -> impl Iterator<Item = Element<'a>> {
    parent.children().filter(move |it| it.name() == name)
}

pub fn planes<'a>(file: &File<'a>) -> impl Iterator<Item = Element<'a>> + use<'a> {
    let diagrams = parts(file.root, "BPMNDiagram").filter(|it| it.namespace() == BPMN_DI);
    diagrams.flat_map(|diagram| parts(diagram, "BPMNPlane"))
}

pub fn number(element: Element, attribute: &str) -> Option<f64> {
    let number: f64 = element.value(attribute)?.parse().ok()?;
    (number.abs() < FARTHEST).then_some(number)
}

fn point(element: Element) -> Option<Point> {
    Some([number(element, "x")?, number(element, "y")?])
}

fn bounds(owner: Element) -> Option<Rect> {
    let bounds = parts(owner, "Bounds").next()?;
    let size = [number(bounds, "width")?, number(bounds, "height")?];
    Some(Rect {
        at: point(bounds)?,
        size: size.map(|it| it.max(0.0)),
    })
}

/// The shapes and edges of a plane that stand for something and have a place.
pub fn placed<'a>(file: &File<'a>, plane: Element<'a>) -> Vec<Placed<'a>> {
    let read = |source: Element<'a>| {
        let points: Vec<Point> = parts(source, "waypoint").filter_map(point).collect();
        let rect = match source.name() {
            "BPMNShape" if points.is_empty() => bounds(source)?,
            "BPMNEdge" if points.len() > 1 => Rect::around(points.iter().copied()),
            _ => return None,
        };
        let label = parts(source, "BPMNLabel").next().and_then(bounds);
        Some(Placed {
            element: file.follow(source, "bpmnElement")?,
            source,
            rect,
            points,
            label: label.filter(|label| *label != Rect::default()),
        })
    };
    let mut placed: Vec<_> = plane.children().filter_map(read).collect();
    // Tools leave `isExpanded` out, or keep the shapes inside a sub-process that they have collapsed.
    let collapsed: HashSet<_> = placed
        .iter()
        .filter(|it| it.element.is_sub_process() && !it.is_expanded())
        .map(|it| it.element.index())
        .collect();
    placed.retain(|it| {
        !it.element
            .ancestors()
            .any(|outer| outer.is_sub_process() && collapsed.contains(&outer.index()))
    });
    placed
}

impl Placed<'_> {
    pub fn is_edge(&self) -> bool {
        !self.points.is_empty()
    }

    /// Whether it is a pool or a lane.
    pub fn is_band(&self) -> bool {
        matches!(self.element.kind(), "participant" | "lane")
    }

    /// Whether a pool or a lane runs from left to right.
    pub fn is_horizontal(&self) -> bool {
        self.source
            .flag("isHorizontal")
            .unwrap_or(self.rect.size[0] >= self.rect.size[1])
    }

    /// Whether it is an activity that shows what is inside it.
    pub fn is_expanded(&self) -> bool {
        let shows_content = || {
            let first = self.element.children().find(|it| it.is_flow_node());
            let mut others = self.source.parent().into_iter().flat_map(Element::children);
            first.is_some_and(|first| {
                others.any(|it| {
                    it.value("bpmnElement") == Some(first.id())
                        && bounds(it).is_some_and(|it| self.rect.holds(it.centre()))
                })
            })
        };
        let may_expand = self.element.is_sub_process()
            || matches!(self.element.kind(), "callActivity" | "subChoreography");
        may_expand && self.source.flag("isExpanded").unwrap_or_else(shows_content)
    }

    /// Whether other shapes lie inside it.
    pub fn is_frame(&self) -> bool {
        self.is_band() || self.is_expanded() || self.element.kind() == "group"
    }
}

/// What a flow or an association leads from, and to.
pub fn ends<'a>(file: &File<'a>, edge: Element<'a>) -> [Option<Element<'a>>; 2] {
    let named = |child| file.find(edge.child(child)?.text());
    match edge.kind() {
        "dataInputAssociation" => [named("sourceRef"), edge.parent()],
        "dataOutputAssociation" => [edge.parent(), named("targetRef")],
        _ => ["sourceRef", "targetRef"].map(|end| file.follow(edge, end)),
    }
}
