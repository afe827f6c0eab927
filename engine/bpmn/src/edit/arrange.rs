//! Moving and resizing shapes, so that flows, labels and attached events follow, and frames still hold what is theirs.

use std::collections::{HashMap, HashSet};

use tabane_xml::Element;

use super::route::{heading, simplified};
use super::step::{Step, successor};
use super::{Editor, Outcome};
use crate::Bpmn;
use crate::diagram::geometry::{between, shifted};
use crate::diagram::interchange::{Placed, ends};
use crate::diagram::{HEADER, Point, Rect, halfway};

/// The least room between a shape and the frame around it.
const PADDING: f64 = 15.0;
const LEAST_SIZE: Point = [50.0, 30.0];

/// Where a point on a shape's outline is once the shape has changed.
fn anchored(point: Point, old: Rect, new: Rect, is_band: bool) -> Point {
    [0, 1].map(|axis| {
        let (from_start, size) = (point[axis] - old.at[axis], old.size[axis]);
        match size == new.size[axis] || (is_band && from_start < size - 2.0) {
            true => new.at[axis] + from_start,
            false => new.at[axis] + from_start / size.max(1.0) * new.size[axis],
        }
    })
}

impl Editor<'_> {
    pub fn shift(&mut self, ids: &[String], by: Point) -> Outcome {
        self.step(&|step| step.shift(ids, by))?;
        self.settle(ids, false)
    }

    /// Makes the frames around some shapes hold them, and lists them in their lanes.
    pub fn settle(&mut self, ids: &[String], are_new: bool) -> Outcome {
        self.step(&|step| {
            let elements: Vec<_> = ids.iter().filter_map(|id| step.file.find(id)).collect();
            elements.iter().for_each(|&it| step.make_room(it, are_new));
            let ids_among: HashSet<_> = elements.iter().map(|it| it.id()).collect();
            step.list_in_lanes(&|node| {
                let host = node.value("attachedToRef");
                ids_among.contains(node.id()) || host.is_some_and(|it| ids_among.contains(it))
            });
            Ok(ids.first().cloned().unwrap_or_default())
        })
    }
}

/// Shapes that take others along.
struct Heads {
    /// The indices of their elements, and of the processes of pools.
    elements: HashSet<usize>,
    frames: Vec<Rect>,
}

/// The processes and sub-processes that a node can be put in.
struct Containers<'a> {
    /// The smallest comes first.
    framed: Vec<(Rect, Element<'a>)>,
    outermost: Element<'a>,
}

impl<'a> Containers<'a> {
    fn at(&self, point: Point) -> Element<'a> {
        let innermost = self.framed.iter().find(|it| it.0.holds(point));
        innermost.map_or(self.outermost, |it| it.1)
    }
}

impl<'a> Step<'a> {
    fn heads(&self, shapes: &[Placed<'a>]) -> Heads {
        let own = shapes.iter().map(|it| it.element);
        let processes = own
            .clone()
            .filter_map(|it| self.file.follow(it, "processRef"));
        let frames = shapes.iter().filter(|it| it.is_band() || it.is_expanded());
        Heads {
            elements: own.chain(processes).map(Element::index).collect(),
            frames: frames.map(|it| it.rect).collect(),
        }
    }

    /// Whether a shape goes wherever the heads go, other than by being one.
    fn is_carried(&self, shape: &Placed<'a>, heads: &Heads) -> bool {
        if matches!(
            shape.element.kind(),
            "textAnnotation" | "group" | "dataStoreReference"
        ) {
            return heads.frames.iter().any(|it| it.holds(shape.rect.centre()));
        }
        let host = self.file.follow(shape.element, "attachedToRef");
        let mut around = shape.element.ancestors().chain(host);
        around.any(|it| heads.elements.contains(&it.index()))
    }

    fn belongs_to(&self, shape: &Placed<'a>, heads: &Heads) -> bool {
        heads.elements.contains(&shape.element.index()) || self.is_carried(shape, heads)
    }

    /// Gives the shapes new places. `bend` says where the corners of flows go whose ends move differently.
    pub fn rearrange(
        &mut self,
        place: &dyn Fn(&Self, &Placed<'a>) -> Rect,
        bend: &dyn Fn(Element<'a>, Point) -> Point,
    ) {
        let rects: Vec<_> = self
            .placed
            .iter()
            .map(|it| {
                if it.is_edge() {
                    it.rect
                } else {
                    place(self, it)
                }
            })
            .collect();
        let mut changes = HashMap::new();
        for (shape, new) in self
            .placed
            .iter_mut()
            .zip(rects)
            .filter(|it| !it.0.is_edge())
        {
            changes.insert(shape.element.index(), (shape.rect, new, shape.is_band()));
            shape.label = shape
                .label
                .map(|label| label.moved(between(shape.rect.at, new.at)));
            shape.rect = new;
        }
        // Associations come last, since they may lead to flows.
        let mut edges: Vec<_> = (0..self.placed.len())
            .filter(|&index| self.placed[index].is_edge())
            .collect();
        edges.sort_by_key(|&index| self.placed[index].element.kind() == "association");
        for index in edges {
            let (edge, old) = (
                self.placed[index].element,
                self.placed[index].points.clone(),
            );
            let moves = ends(&self.file, edge).map(|end| changes.get(&end?.index()).copied());
            let last = old.len() - 1;
            let tips = [(0, moves[0]), (last, moves[1])].map(|(at, change)| {
                change.map_or(bend(edge, old[at]), |(from, to, is_band)| {
                    anchored(old[at], from, to, is_band)
                })
            });
            let by = between(old[0], tips[0]);
            let is_rigid = heading(by, between(old[last], tips[1])) == [0.0; 2]
                && heading(old[0], tips[0]) != [0.0; 2];
            let mut new: Vec<_> = old
                .iter()
                .map(|&it| {
                    if is_rigid {
                        shifted(it, by)
                    } else {
                        bend(edge, it)
                    }
                })
                .collect();
            for (tip, at, next) in [(tips[0], 0, 1), (tips[1], last, last - 1)] {
                new[at] = tip;
                for axis in
                    (0..2).filter(|&axis| last > 1 && heading(old[at], old[next])[axis] == 0.0)
                {
                    new[next][axis] = tip[axis] + old[next][axis] - old[at][axis];
                }
            }
            if old
                .iter()
                .zip(&new)
                .all(|(old, new)| between(*old, *new).iter().all(|it| it.abs() < 0.01))
            {
                continue;
            }
            let keeps_its_form =
                (0..last).all(|at| heading(old[at], old[at + 1]) == heading(new[at], new[at + 1]));
            let is_loose = last == 1 && !edge.kind().ends_with("Flow") && !is_rigid;
            if !keeps_its_form || is_loose {
                new = self
                    .way(edge.kind(), ends(&self.file, edge), Some(edge))
                    .unwrap_or(new);
            }
            let [from, to] = [&old, &new].map(|points| Rect::centred(halfway(points).0, [0.0; 2]));
            changes.insert(edge.index(), (from, to, false));
            self.lay(index, new);
        }
    }

    /// Gives an edge another way, and takes its label along.
    pub fn lay(&mut self, index: usize, points: Vec<Point>) {
        let edge = &mut self.placed[index];
        let by = between(halfway(&edge.points).0, halfway(&points).0).map(f64::round);
        edge.label = edge.label.map(|label| label.moved(by));
        (edge.rect, edge.points) = (Rect::around(points.iter().copied()), points);
    }

    /// Moves all that is beyond a line, on the side that `side` gives as 1 or -1, to make room for a `subject`.
    /// That stays, and the frames around it stretch, as do pools, lanes and groups. Other sub-processes move whole.
    pub fn spread(
        &mut self,
        axis: usize,
        line: f64,
        side: f64,
        by: f64,
        subject: Option<Element<'a>>,
    ) {
        let push = |point: Point| {
            let mut way = [0.0; 2];
            way[axis] = if (point[axis] - line) * side > 0.0 {
                by * side
            } else {
                0.0
            };
            way
        };
        let stretches = |it: Element| {
            subject.is_some_and(|subject| subject.ancestors().any(|outer| outer == it))
        };
        let blocks = self
            .placed
            .iter()
            .filter(|it| it.element.is_activity() && !stretches(it.element));
        let blocks: HashMap<_, _> = blocks
            .map(|it| (it.element.index(), push(it.rect.centre())))
            .collect();
        let with_block = |element: Element| {
            let around = [element].into_iter().chain(element.ancestors());
            around
                .filter_map(|it| blocks.get(&it.index()).copied())
                .last()
        };
        let pinned = subject
            .and_then(|it| self.shape(it))
            .filter(|it| !it.is_edge())
            .map(|it| self.heads(std::slice::from_ref(it)));
        let place = |step: &Self, shape: &Placed<'a>| {
            let host = step.file.follow(shape.element, "attachedToRef");
            match with_block(host.unwrap_or(shape.element)) {
                _ if pinned
                    .as_ref()
                    .is_some_and(|pinned| step.belongs_to(shape, pinned)) =>
                {
                    shape.rect
                }
                Some(way) => shape.rect.moved(way),
                None if shape.is_frame() => {
                    Rect::around(shape.rect.corners().map(|it| shifted(it, push(it))))
                }
                None => shape.rect.moved(push(shape.rect.centre())),
            }
        };
        let is_pinned = |edge: Element| edge.ancestors().any(|it| Some(it) == subject);
        self.rearrange(&place, &|edge, point| match with_block(edge)
            .filter(|_| edge.kind() == "sequenceFlow")
        {
            _ if is_pinned(edge) => point,
            way => shifted(point, way.unwrap_or(push(point))),
        });
    }

    /// The innermost process or sub-process at a point, other than those that `is_excluded`.
    pub fn container_at(
        &self,
        point: Point,
        is_excluded: &dyn Fn(&Placed<'a>) -> bool,
    ) -> Outcome<Element<'a>> {
        Ok(self.containers(is_excluded)?.at(point))
    }

    fn containers(&self, is_excluded: &dyn Fn(&Placed<'a>) -> bool) -> Outcome<Containers<'a>> {
        let content = |shape: &Placed<'a>| match shape.element.is_sub_process() {
            true => shape.is_expanded().then_some(shape.element),
            false => self.file.follow(shape.element, "processRef"),
        };
        let frames = self.placed.iter().filter(|it| !is_excluded(it));
        let mut framed: Vec<_> = frames
            .filter_map(|it| Some((it.rect, content(it)?)))
            .collect();
        framed.sort_by(|a, b| a.0.area().total_cmp(&b.0.area()));
        let subject = self.subject()?;
        // One process of a collaboration may be drawn without a pool.
        let mut parents = self
            .placed
            .iter()
            .filter(|it| it.element.is_flow_node())
            .filter_map(|it| it.element.parent());
        let bare = || parents.find(|&it| it.kind() == "process" && self.frame_of(it).is_none());
        let outermost = (subject.kind() == "collaboration").then(bare).flatten();
        Ok(Containers {
            framed,
            outermost: outermost.unwrap_or(subject),
        })
    }

    /// Widens the pool or sub-process around an element. For a new one, its lane widens too.
    fn make_room(&mut self, element: Element<'a>, is_new: bool) {
        let is_held = (is_new || element.is_flow_node())
            && !matches!(element.kind(), "boundaryEvent" | "group");
        let Some(shape) = self.shape(element).filter(|_| is_held).cloned() else {
            return;
        };
        for (axis, side) in [(0, 1.0), (1, 1.0), (0, -1.0), (1, -1.0)] {
            let frame = element.parent().and_then(|it| self.frame_of(it));
            let is_its_lane = |it: &&Placed| {
                let mut around = it.element.ancestors();
                element.is_flow_node() && around.any(|it| Some(it) == element.parent())
            };
            let band = is_new.then(|| self.band_at(shape.rect.centre())).flatten();
            let Some(frame) = band.filter(is_its_lane).or(frame) else {
                return;
            };
            let corner = usize::from(side > 0.0);
            let has_header =
                frame.is_band() && side < 0.0 && axis == usize::from(!frame.is_horizontal());
            let border = frame.rect.corners()[corner][axis];
            let lack = (shape.rect.corners()[corner][axis] - border) * side
                + if has_header { HEADER } else { 0.0 };
            if lack > 0.0 {
                self.spread(
                    axis,
                    border - 3.0 * side,
                    side,
                    (lack + PADDING).round(),
                    Some(element),
                );
            }
        }
    }

    fn shift(&mut self, ids: &[String], mut by: Point) -> Outcome {
        let mut heads = Vec::new();
        for id in ids {
            heads.extend(
                self.shape(self.find(id)?)
                    .filter(|it| !it.is_edge())
                    .cloned(),
            );
        }
        if heads.iter().all(|it| it.element.kind() == "lane") {
            return Err("Lanes and flows stay with what they belong to. Move that instead.".into());
        }
        heads.retain(|it| it.element.kind() != "lane");
        if let [event] = &heads[..]
            && event.element.kind() == "boundaryEvent"
        {
            let wanted = shifted(event.rect.centre(), by);
            let is_beside = |host: &&Placed| host.element.parent() == event.element.parent();
            let current = self
                .file
                .follow(event.element, "attachedToRef")
                .and_then(|it| self.shape(it));
            let host = self
                .activity_at(wanted)
                .filter(is_beside)
                .or(current)
                .cloned();
            let host = host.ok_or("A boundary event stays on the edge of an activity.")?;
            by = between(event.rect.centre(), host.rect.nearest_on_outline(wanted));
            if self.file.follow(event.element, "attachedToRef") != Some(host.element) {
                self.splices
                    .set(event.element, "attachedToRef", Some(host.element.id()));
            }
        } else {
            heads.retain(|it| it.element.kind() != "boundaryEvent");
        }
        let leaders = self.heads(&heads);
        let shapes = self.placed.iter();
        let shapes = shapes.filter(|it| !it.is_edge() && self.belongs_to(it, &leaders));
        let moved: HashSet<_> = shapes.map(|it| it.element.index()).collect();
        heads.retain(|it| !self.is_carried(it, &leaders));
        self.rehouse(&heads, &moved, by)?;
        let place = |_: &Self, shape: &Placed<'a>| {
            if moved.contains(&shape.element.index()) {
                shape.rect.moved(by)
            } else {
                shape.rect
            }
        };
        self.rearrange(&place, &|_, point| point);
        Ok(String::new())
    }

    /// The activity whose edge a boundary event at this point would be on.
    pub fn activity_at(&self, point: Point) -> Option<&Placed<'a>> {
        let is_near = |it: &&Placed| {
            it.rect.grown(20.0).holds(point)
                && !(it.is_expanded() && it.rect.grown(-20.0).holds(point))
        };
        let activities = self
            .placed
            .iter()
            .filter(|it| it.element.is_activity())
            .filter(is_near);
        activities.min_by(|a, b| a.rect.area().total_cmp(&b.rect.area()))
    }

    /// Puts nodes that move into another process or sub-process there in the file too.
    fn rehouse(&mut self, heads: &[Placed<'a>], moved: &HashSet<usize>, by: Point) -> Outcome<()> {
        let containers = self.containers(&|it| moved.contains(&it.element.index()))?;
        let mut homes = HashMap::new();
        for head in heads
            .iter()
            .filter(|it| it.element.is_flow_node() && it.element.kind() != "boundaryEvent")
        {
            let [old, new] =
                [[0.0; 2], by].map(|by| containers.at(shifted(head.rect.centre(), by)));
            if old != new && Some(new) != head.element.parent() {
                if new.kind() == "collaboration" {
                    return Err("Steps belong in a pool. Make the pool larger first.".into());
                }
                homes.insert(head.element.index(), new);
            }
        }
        let home = |node: Option<Element<'a>>| {
            let node = self.file.follow(node?, "attachedToRef").or(node)?;
            homes.get(&node.index()).copied()
        };
        let nodes = self.file.root.descendants().filter(|it| it.is_flow_node());
        let nodes: Vec<_> = nodes.filter_map(|it| Some((it, home(Some(it))?))).collect();
        let mut flows = Vec::new();
        for flow in self
            .file
            .root
            .descendants()
            .filter(|it| !homes.is_empty() && it.kind() == "sequenceFlow")
        {
            match ends(&self.file, flow).map(home) {
                [one, other] if one != other => return Err("A sequence flow cannot cross the edge of a pool or a sub-process. Delete the flows first, or move all of their steps.".into()),
                [home, _] => flows.extend(home.map(|home| (flow, home))),
            }
        }
        let mut successors = HashMap::new();
        for (element, home) in nodes.into_iter().chain(flows) {
            let before = successors.entry(home.index());
            let before = *before.or_insert_with(|| successor(home, element.name()));
            self.splices.transfer(element, home, before);
        }
        Ok(())
    }

    pub fn resize(&mut self, id: &str, by: Point) -> Outcome {
        let shape = self.drawn(self.find(id)?)?;
        let element = shape.element;
        if !(shape.is_frame() || element.is_activity() || element.kind() == "textAnnotation") {
            return Err(
                "Only activities, pools, lanes, groups and annotations can be resized.".into(),
            );
        }
        if shape.is_band() {
            return self.resize_band(&shape, by);
        }
        let inside = self
            .placed
            .iter()
            .filter(|it| it.element.parent() == Some(element) && element.is_sub_process());
        let content = Rect::around(
            inside
                .flat_map(|it| it.rect.grown(PADDING).corners())
                .chain([shape.rect.at]),
        );
        let least = between(shape.rect.at, content.end());
        let size = [0, 1].map(|axis| {
            (shape.rect.size[axis] + by[axis])
                .max(LEAST_SIZE[axis].max(least[axis]).min(shape.rect.size[axis]))
        });
        self.reshape(&shape, Rect { size, ..shape.rect });
        self.make_room(element, false);
        Ok(id.into())
    }

    /// Gives one shape a new outline. The events on it stay on it.
    pub fn reshape(&mut self, shape: &Placed<'a>, new: Rect) {
        let place = |step: &Self, other: &Placed<'a>| match step
            .file
            .follow(other.element, "attachedToRef")
        {
            _ if other.element == shape.element => new,
            Some(host) if host == shape.element => Rect::centred(
                anchored(other.rect.centre(), shape.rect, new, false).map(f64::round),
                other.rect.size,
            ),
            _ => other.rect,
        };
        self.rearrange(&place, &|_, point| point);
    }

    pub fn bend(&mut self, id: &str, segment: usize, by: Point) -> Outcome {
        let flow = self.find(id)?;
        let index = self
            .placed
            .iter()
            .position(|it| it.element == flow && segment < it.points.len().saturating_sub(1));
        let index = index.ok_or("The flow has no such segment.")?;
        let mut points = self.placed[index].points.clone();
        let (last, along) = (
            points.len() - 1,
            heading(points[segment], points[segment + 1]),
        );
        let by = [0, 1].map(|axis| {
            if along[1 - axis] == 0.0 {
                0.0
            } else {
                by[axis]
            }
        });
        let mut new = Vec::new();
        for (end, at) in [segment, segment + 1].into_iter().enumerate() {
            let shape = ends(&self.file, flow)[end]
                .and_then(|it| self.shape(it))
                .filter(|_| at == 0 || at == last);
            let mut part = vec![shifted(points[at], by)];
            // An end stays on its shape: it slides along the edge, or leaves by the side that the segment moves to.
            if let Some(shape) = shape
                && !(shape.element.is_activity() || shape.is_band())
                    | !shape.rect.grown(1.0).holds(part[0])
            {
                let port = super::route::port(shape.rect, heading([0.0; 2], by));
                part = vec![
                    port,
                    [0, 1].map(|axis| {
                        if by[axis] == 0.0 {
                            port[axis]
                        } else {
                            part[0][axis]
                        }
                    }),
                ];
            }
            if end == 1 {
                part.reverse();
            }
            new.extend(part);
        }
        points.splice(segment..segment + 2, new);
        self.lay(index, simplified(&points));
        Ok(id.into())
    }
}
