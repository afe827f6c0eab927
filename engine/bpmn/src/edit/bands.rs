//! Pools and lanes.

use std::collections::HashMap;

use tabane_xml::Element;

use super::step::{Step, model, successor};
use super::{Editor, Outcome};
use crate::Bpmn;
use crate::diagram::interchange::Placed;
use crate::diagram::{HEADER, Point, Rect};

const BREADTH: f64 = 150.0;
const LEAST_BREADTH: f64 = 50.0;
const GAP: f64 = 40.0;

/// The axis along which lanes are stacked.
fn across(band: &Placed) -> usize {
    usize::from(band.is_horizontal())
}

fn process_of(element: Element) -> Option<Element> {
    element
        .ancestors()
        .find(|it| it.kind() == "process" || it.is_sub_process())
}

impl Editor<'_> {
    /// The first pool goes around the process that is there. Others go below.
    pub fn add_pool(&mut self) -> Outcome {
        self.step(&|step| {
            let (subject, id) = (step.subject()?, step.new_id("pool"));
            let all = Rect::around(step.placed.iter().flat_map(|it| it.rect.corners()));
            let pool = model("participant").with("id", &id);
            let band = step.placed.iter().find(|it| it.is_band()).cloned();
            let is_horizontal = band.as_ref().is_none_or(Placed::is_horizontal);
            let (along, across) = (usize::from(!is_horizontal), usize::from(is_horizontal));
            let mut rect = all;
            match subject.kind() {
                "process" => {
                    if band.is_none() {
                        rect = all.grown(GAP);
                        rect.size = [rect.size[0].max(500.0), rect.size[1].max(BREADTH)];
                    }
                    rect.at[along] -= HEADER;
                    rect.size[along] += HEADER;
                    let collaboration = step.new_id("collaboration");
                    let pool = pool
                        .with("name", subject.value("name").unwrap_or(subject.id()))
                        .with("processRef", subject.id());
                    let markup = model("collaboration")
                        .with("id", &collaboration)
                        .holding([pool]);
                    step.splices.insert(step.file.root, Some(subject), &markup);
                    step.splices
                        .set(step.plane()?, "bpmnElement", Some(&collaboration));
                }
                "collaboration" => {
                    rect.at[across] = all.end()[across] + GAP;
                    (rect.size[along], rect.size[across]) = (all.size[along].max(500.0), BREADTH);
                    let process = step.new_id("process");
                    step.insert(subject, &pool.with("processRef", &process));
                    step.insert(
                        step.file.root,
                        &model("process")
                            .with("id", &process)
                            .with("isExecutable", "false"),
                    );
                }
                _ => return Err("A pool cannot be inside a sub-process.".into()),
            }
            step.add_shape(&id, rect, Some(("isHorizontal", is_horizontal)))?;
            Ok(id)
        })
    }

    /// Adds a lane after another, or to a pool. A pool's first lane covers all of it.
    pub fn add_lane(&mut self, band: &str) -> Outcome {
        let id = self.step(&|step| {
            let (band, id) = (step.drawn(step.find(band)?)?, step.new_id("lane"));
            let lane = model("lane").with("id", &id);
            let process = step.file.follow(band.element, "processRef");
            let lanes = process
                .into_iter()
                .flat_map(|it| it.all("laneSet"))
                .flat_map(|it| it.all("lane"));
            let axis = across(&band);
            let last = lanes
                .filter_map(|it| step.shape(it))
                .max_by(|a, b| a.rect.at[axis].total_cmp(&b.rect.at[axis]));
            let earlier = last
                .cloned()
                .or((band.element.kind() == "lane").then(|| band.clone()));
            let mut rect = earlier.as_ref().unwrap_or(&band).rect;
            match (
                earlier
                    .as_ref()
                    .and_then(|it| Some((it, it.element.parent()?))),
                process,
            ) {
                (Some((earlier, set)), _) => {
                    let next = set
                        .children()
                        .find(|it| it.index() > earlier.element.index());
                    step.splices.insert(set, next, &lane);
                    step.spread(axis, rect.end()[axis] - 3.0, 1.0, BREADTH, None);
                    // The lanes around the earlier one have stretched, but it and those inside it keep their size.
                    let is_inner = |it: Element| {
                        it == earlier.element || it.ancestors().any(|it| it == earlier.element)
                    };
                    for inner in step.placed.iter_mut().filter(|it| is_inner(it.element)) {
                        inner.rect.size[axis] =
                            inner.rect.size[axis].min(rect.end()[axis] - inner.rect.at[axis]);
                    }
                    (rect.at[axis], rect.size[axis]) = (rect.end()[axis], BREADTH);
                }
                (None, Some(process)) => {
                    match process.child("laneSet") {
                        Some(set) => step.insert(set, &lane),
                        None => {
                            let set = model("laneSet").with("id", &step.new_id("lanes"));
                            step.insert(process, &set.holding([lane]));
                        }
                    }
                    rect.at[1 - axis] += HEADER;
                    rect.size[1 - axis] -= HEADER;
                }
                (None, None) => return Err("Lanes go in a pool that has a process.".into()),
            }
            step.add_shape(&id, rect, Some(("isHorizontal", band.is_horizontal())))?;
            Ok(id)
        })?;
        self.step(&|step| {
            let rect = step.drawn(step.find(&id)?)?.rect;
            let inside: Vec<_> = step
                .placed
                .iter()
                .filter(|it| rect.holds(it.rect.centre()))
                .map(|it| it.element)
                .collect();
            step.list_in_lanes(&|node| inside.contains(&node));
            Ok(id.clone())
        })
    }
}

impl<'a> Step<'a> {
    /// The innermost pool or lane at a point.
    pub fn band_at(&self, point: Point) -> Option<&Placed<'a>> {
        let bands = self
            .placed
            .iter()
            .filter(|it| it.is_band() && it.rect.holds(point));
        bands.min_by(|a, b| a.rect.area().total_cmp(&b.rect.area()))
    }

    /// The axis along which the process runs at a point.
    pub fn direction_at(&self, point: Point) -> usize {
        self.band_at(point).map_or(0, |band| 1 - across(band))
    }

    /// Makes the lanes list those of some nodes that are drawn in them, and no others.
    pub fn list_in_lanes(&mut self, is_affected: &dyn Fn(Element<'a>) -> bool) {
        let lanes: Vec<_> = self
            .placed
            .iter()
            .filter(|it| it.element.kind() == "lane")
            .cloned()
            .collect();
        let nodes: Vec<_> = self
            .placed
            .iter()
            .filter(|it| it.element.is_flow_node() && is_affected(it.element))
            .cloned()
            .collect();
        for lane in &lanes {
            let (owner, before) = (
                process_of(lane.element),
                successor(lane.element, "flowNodeRef"),
            );
            let entries = lane.element.all("flowNodeRef");
            let listed: HashMap<_, _> = entries
                .filter_map(|it| Some((self.file.find(it.text())?.index(), it)))
                .collect();
            for node in &nodes {
                let host = self.file.follow(node.element, "attachedToRef");
                let centre = host
                    .and_then(|it| self.shape(it))
                    .unwrap_or(node)
                    .rect
                    .centre();
                let is_inside =
                    lane.rect.holds(centre) && node.element.ancestors().any(|it| Some(it) == owner);
                match listed.get(&node.element.index()) {
                    Some(&entry) if !is_inside => self.splices.remove(entry),
                    None if is_inside && node.element.parent() == owner => {
                        let entry = model("flowNodeRef").saying(node.element.id());
                        self.splices.insert(lane.element, before, &entry);
                    }
                    _ => {}
                }
            }
        }
    }

    /// All of a pool's lanes get longer together. Growing broader pushes on whatever comes next.
    pub fn resize_band(&mut self, band: &Placed<'a>, by: Point) -> Outcome {
        let process = self
            .file
            .follow(band.element, "processRef")
            .or(process_of(band.element));
        let is_kin = |step: &Self, it: &Placed<'a>| {
            let own = step
                .file
                .follow(it.element, "processRef")
                .or(process_of(it.element));
            it.element == band.element || (own.is_some() && own == process)
        };
        for axis in (0..2).filter(|&axis| by[axis] != 0.0) {
            let (border, is_across) = (band.rect.end()[axis], axis == across(band));
            let is_cut = |it: &&Placed<'a>| {
                (is_across || is_kin(self, it)) && it.rect.at[axis] < border - 3.0 && !it.is_edge()
            };
            let limits = self.placed.iter().filter(is_cut).map(|it| {
                match it.is_band() || it.element.kind() == "group" {
                    true => it.rect.at[axis] + LEAST_BREADTH,
                    false => it.rect.end()[axis] + 10.0,
                }
            });
            let by = by[axis].max((limits.fold(f64::MIN, f64::max) - border).min(0.0));
            if is_across {
                self.spread(axis, border - 3.0, 1.0, by, None);
                continue;
            }
            let place = |step: &Self, it: &Placed<'a>| {
                let mut rect = it.rect;
                rect.size[axis] += if it.is_band() && is_kin(step, it) {
                    by
                } else {
                    0.0
                };
                rect
            };
            self.rearrange(&place, &|_, point| point);
        }
        Ok(band.element.id().into())
    }

    /// Gives the room of a lane that is about to go to its neighbour.
    pub fn vacate(&mut self, lane: Element<'a>) {
        let Some(shape) = self.shape(lane).cloned() else {
            return;
        };
        let (axis, set) = (across(&shape), lane.parent());
        let touches = |rect: Rect, side: usize| {
            (rect.corners()[1 - side][axis] - shape.rect.corners()[side][axis]).abs() < 3.0
        };
        let is_within = |it: &Placed<'a>| {
            it.element.kind() == "lane" && it.element.ancestors().any(|it| Some(it) == set)
        };
        let side = usize::from(
            !self
                .placed
                .iter()
                .any(|it| is_within(it) && touches(it.rect, 0)),
        );
        for heir in self
            .placed
            .iter_mut()
            .filter(|it| is_within(it) && touches(it.rect, side))
        {
            heir.rect.size[axis] += shape.rect.size[axis];
            heir.rect.at[axis] = heir.rect.at[axis].min(shape.rect.at[axis]);
        }
        let inside: Vec<_> = self
            .placed
            .iter()
            .filter(|it| shape.rect.holds(it.rect.centre()))
            .map(|it| it.element)
            .collect();
        self.list_in_lanes(&|node| inside.contains(&node));
    }
}
