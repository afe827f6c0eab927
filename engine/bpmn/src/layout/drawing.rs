//! Draws processes and collaborations from nothing.

use std::collections::BTreeMap;

use tabane_xml::Element;

use super::arrange::{BOUNDARY_STEP, EVENT, Shape, arrange, boundary_centre};
use super::geometry::{Point, Rect};
use super::grid::{Edge, Node};
use super::{ends, is_connection, is_shape};
use crate::{Bpmn, File};

/// The band that holds the name of a pool or a lane.
const HEADER: i64 = 30;
const GAP: i64 = 40;

#[derive(Default)]
pub struct Drawing<'a> {
    /// What lies beneath comes first.
    pub shapes: Vec<(Element<'a>, Rect)>,
    pub lines: Vec<(Element<'a>, Vec<Point>)>,
    pub size: Point,
}

impl<'a> Drawing<'a> {
    pub fn include(&mut self, other: Self, (x, y): Point) {
        let shapes = other.shapes.into_iter();
        self.shapes
            .extend(shapes.map(|(it, rect)| (it, rect.moved((x, y)))));
        for (element, mut line) in other.lines {
            line.iter_mut().for_each(|it| *it = (it.0 + x, it.1 + y));
            self.lines.push((element, line));
        }
        self.size = (
            self.size.0.max(x + other.size.0),
            self.size.1.max(y + other.size.1),
        );
    }

    /// Adds things in rows beneath all that is there.
    fn shelve(&mut self, things: impl IntoIterator<Item = Self>) {
        let (limit, mut x, mut y) = (self.size.0.max(900), GAP, self.size.1);
        for mut thing in things {
            if x > GAP && x + thing.size.0 > limit {
                (x, y) = (GAP, self.size.1);
            }
            thing.size = (thing.size.0 + GAP, thing.size.1 + GAP);
            let width = thing.size.0;
            self.include(thing, (x, y));
            x += width;
        }
    }
}

fn name_length(element: Element) -> i64 {
    element
        .value("name")
        .map_or(0, |it| it.chars().count().min(200)) as i64
}

/// The room for a name that stands outside its shape.
pub fn label_size(element: Element) -> Option<Point> {
    let length = name_length(element);
    (length > 0).then(|| ((length * 7 + 10).min(90), 14 * ((length + 13) / 14)))
}

/// An element with all that is inside it, wide enough for its boundary events.
pub fn draw_shape<'a>(file: &File<'a>, element: Element<'a>, boundaries: usize) -> Drawing<'a> {
    let mut drawing = Drawing::default();
    let (width, height) = match element.kind() {
        _ if element.is_sub_process() && element.children().any(is_shape) => {
            drawing = draw_contents(file, element, 0);
            (drawing.size.0, drawing.size.1 + 10)
        }
        _ if element.is_event() => (EVENT, EVENT),
        _ if element.is_gateway() => (50, 50),
        "dataObjectReference" | "dataInput" | "dataOutput" => (36, 50),
        "dataStoreReference" => (50, 50),
        "textAnnotation" => {
            let text = element.child("text").map_or("", Element::text);
            let rows = text
                .lines()
                .map(|line| line.chars().count() as i64 / 20 + 1);
            (140, 16 + 14 * rows.sum::<i64>().max(1))
        }
        _ if name_length(element) > 45 => (140, 80.max(name_length(element) / 18 * 14 + 30)),
        _ => (100, 80),
    };
    drawing.size = (width.max(BOUNDARY_STEP * boundaries as i64), height);
    drawing
        .shapes
        .insert(0, (element, Rect::new((0, 0), drawing.size)));
    drawing
}

/// A lane, how deep it is nested, and the range of innermost lanes that it covers.
type Lane<'a> = (Element<'a>, i64, std::ops::Range<usize>);

fn collect_lanes<'a>(set: Element<'a>, depth: i64, count: &mut usize, lanes: &mut Vec<Lane<'a>>) {
    for lane in set.all("lane") {
        let (index, first) = (lanes.len(), *count);
        lanes.push((lane, depth, first..first));
        if let Some(inner) = lane.child("childLaneSet") {
            collect_lanes(inner, depth + 1, count, lanes);
        }
        *count = (*count).max(first + 1);
        lanes[index].2.end = *count;
    }
}

/// The children of a process or a sub-process, as a graph.
#[derive(Default)]
struct Contents<'a> {
    elements: Vec<Element<'a>>,
    boundaries: Vec<Vec<Element<'a>>>,
    /// The node that an element is, or is a boundary event of.
    ports: BTreeMap<usize, (usize, Option<usize>)>,
    nodes: Vec<Node>,
    edges: Vec<Edge>,
    flows: Vec<Element<'a>>,
    /// What no line ties to the rest.
    loose: Vec<Element<'a>>,
}

impl<'a> Contents<'a> {
    fn of(file: &File<'a>, container: Element<'a>, has_lanes: bool) -> Self {
        let mut contents = Self::default();
        let host = |event| file.follow(event, "attachedToRef");
        let is_attached = |&event: &Element<'a>| {
            host(event).is_some_and(|host| {
                host.parent() == Some(container)
                    && host.is_activity()
                    && !host.is_event_sub_process()
            })
        };
        let shapes = container.children().filter(|&it| is_shape(it));
        let (attached, free): (Vec<_>, Vec<_>) = shapes.partition(is_attached);
        for element in free {
            match element.is_flow_node() && (has_lanes || !element.is_event_sub_process()) {
                true => contents.add(element, Node::default()),
                false => contents.loose.push(element),
            }
        }
        for event in attached {
            if let Some((node, _)) = host(event).and_then(|host| contents.port(host)) {
                let index = contents.boundaries[node].len();
                contents.ports.insert(event.index(), (node, Some(index)));
                contents.boundaries[node].push(event);
            }
        }
        for flow in container.children().filter(|&it| is_connection(it)) {
            let ports = ends(file, flow).map(|ends| ends.map(|end| contents.port(end)));
            if let Some([Some((from, boundary)), Some((to, None))]) = ports
                && (flow.kind() == "sequenceFlow" || boundary.is_some())
            {
                contents.edges.push(Edge { from, to, boundary });
                contents.flows.push(flow);
            }
        }
        contents
    }

    fn add(&mut self, element: Element<'a>, node: Node) {
        self.ports.insert(element.index(), (self.nodes.len(), None));
        self.elements.push(element);
        self.boundaries.push(Vec::new());
        self.nodes.push(node);
    }

    fn port(&self, element: Element<'a>) -> Option<(usize, Option<usize>)> {
        self.ports.get(&element.index()).copied()
    }

    fn assign_lanes(&mut self, file: &File<'a>, lanes: &[Lane<'a>]) {
        for (lane, _, range) in lanes {
            for member in lane
                .all("flowNodeRef")
                .filter_map(|it| file.find(it.text()))
            {
                if let Some((node, None)) = self.port(member) {
                    self.nodes[node].lane = range.start;
                }
            }
        }
    }

    /// Puts annotations and data above the first node that each is tied to.
    fn attach_notes(&mut self, file: &File<'a>, container: Element<'a>) {
        let near = container
            .children()
            .flat_map(|it| it.children().chain([it]));
        for [a, b] in near.filter_map(|it| ends(file, it)) {
            for (note, subject) in [(a, b), (b, a)] {
                let is_note = is_shape(note) && !note.is_flow_node();
                if let (None, Some((node, _))) = (self.port(note), self.port(subject))
                    && is_note
                    && note.parent() == Some(container)
                {
                    let Node { lane, above } = self.nodes[node];
                    let above = above.or(Some(node));
                    self.add(note, Node { lane, above });
                }
            }
        }
        self.loose
            .retain(|it| !self.ports.contains_key(&it.index()));
    }
}

/// What is in a process or a sub-process. Its lanes are at least `width` wide.
fn draw_contents<'a>(file: &File<'a>, container: Element<'a>, width: i64) -> Drawing<'a> {
    let (mut lanes, mut count) = (Vec::new(), 0);
    if let Some(set) = container
        .child("laneSet")
        .filter(|_| container.kind() == "process")
    {
        collect_lanes(set, 0, &mut count, &mut lanes);
    }
    let mut contents = Contents::of(file, container, count > 0);
    contents.assign_lanes(file, &lanes);
    contents.attach_notes(file, container);

    let (mut parts, mut shapes) = (Vec::new(), Vec::new());
    for (&element, events) in contents.elements.iter().zip(&contents.boundaries) {
        let part = draw_shape(file, element, events.len());
        let labelled = events
            .iter()
            .chain((!element.is_activity()).then_some(&element));
        let footer = labelled.filter_map(|&it| Some(label_size(it)?.1)).max();
        shapes.push(Shape {
            size: part.size,
            boundaries: events.len(),
            branches: element.is_gateway(),
            footer: footer.unwrap_or(0),
            lead: 0,
        });
        parts.push(part);
    }
    for (edge, &flow) in contents.edges.iter().zip(&contents.flows) {
        let lead = &mut shapes[edge.from].lead;
        *lead = label_size(flow).map_or(0, |size| size.0 - 30).max(*lead);
    }
    let arranged = arrange(&contents.nodes, &shapes, &contents.edges, count.max(1));

    let mut inner = Drawing {
        size: (arranged.width, arranged.bottoms[count.max(1) - 1]),
        lines: contents.flows.into_iter().zip(arranged.lines).collect(),
        shapes: Vec::new(),
    };
    for ((part, rect), events) in parts
        .into_iter()
        .zip(arranged.shapes)
        .zip(contents.boundaries)
    {
        inner.include(part, (rect.x, rect.y));
        for (index, event) in events.into_iter().enumerate() {
            let bounds = Rect::around(boundary_centre(rect, index), (EVENT, EVENT));
            inner.shapes.push((event, bounds));
        }
    }
    inner.shelve(contents.loose.into_iter().map(|it| draw_shape(file, it, 0)));

    let indent = lanes
        .iter()
        .map(|lane| HEADER * (lane.1 + 1))
        .max()
        .unwrap_or(0);
    let width = width.max(indent + inner.size.0);
    let border = |lane: usize| match lane {
        0 => 0,
        _ if lane == count => inner.size.1,
        _ => arranged.bottoms[lane - 1],
    };
    let mut drawing = Drawing::default();
    for (lane, depth, range) in lanes {
        let (x, y) = (HEADER * depth, border(range.start));
        let bounds = Rect::new((x, y), (width - x, border(range.end) - y));
        drawing.shapes.push((lane, bounds));
    }
    drawing.include(inner, (indent, 0));
    drawing
}

/// A process or a collaboration.
pub fn draw<'a>(file: &File<'a>, subject: Element<'a>) -> Drawing<'a> {
    if subject.kind() == "process" {
        return draw_contents(file, subject, 0);
    }
    // A process is drawn once, however many pools name it.
    let mut owners = BTreeMap::new();
    let mut contents = |pool: Element<'a>, width| {
        let process = file
            .follow(pool, "processRef")
            .filter(|it| it.kind() == "process")?;
        let owner = *owners.entry(process.index()).or_insert(pool);
        (owner == pool).then(|| draw_contents(file, process, width))
    };
    let widths = subject
        .all("participant")
        .filter_map(|it| Some(contents(it, 0)?.size.0));
    let width = widths.fold(500, i64::max);
    let mut drawing = Drawing::default();
    for pool in subject.all("participant") {
        let (y, inner) = (drawing.size.1, contents(pool, width).unwrap_or_default());
        let bounds = Rect::new((0, y), (HEADER + width, inner.size.1.max(70)));
        drawing.shapes.push((pool, bounds));
        drawing.include(inner, (HEADER, y));
        drawing.size = (bounds.width, bounds.bottom() + 60);
    }
    let notes = subject.all("textAnnotation");
    drawing.shelve(notes.map(|it| draw_shape(file, it, 0)));
    drawing
}
