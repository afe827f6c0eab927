//! Adding an element: where it goes, and what it is connected to.

use std::cell::RefCell;

use tabane_xml::Element;

use super::route::{heading, port};
use super::step::{Step, model};
use super::{Editor, Outcome, Place, Type};
use crate::Bpmn;
use crate::diagram::geometry::{distance, shifted};
use crate::diagram::interchange::Placed;
use crate::diagram::{Point, Rect};

const GAP: f64 = 50.0;

/// What is left to do once the new element is in the file.
#[derive(Default)]
enum Joint {
    #[default]
    None,
    /// Connect it from this.
    From(String),
    /// Lead this flow through it, which lies on the segment of this number.
    Within(String, usize),
}

struct Spot<'a> {
    parent: Element<'a>,
    centre: Point,
    host: Option<Element<'a>>,
    joint: Joint,
}

impl Type {
    fn is_artifact(self) -> bool {
        matches!(self.kind, "textAnnotation" | "group")
    }

    fn is_entered(self) -> bool {
        !matches!(self.family(), "Others" | "Boundary events")
            && !matches!(self.kind, "startEvent" | "eventSubProcess")
    }

    /// Whether it can be put in the middle of a flow.
    fn is_passed(self) -> bool {
        self.is_entered() && self.kind != "endEvent" && self.trigger != "link"
    }
}

impl Editor<'_> {
    pub fn add(&mut self, kind: Type, place: &Place) -> Outcome {
        match kind.kind {
            "participant" => return self.add_pool(),
            "lane" => {
                let band = self.step(&|step| step.band_for(place))?;
                let band = if band.is_empty() {
                    self.add_pool()?
                } else {
                    band
                };
                return self.add_lane(&band);
            }
            _ => {}
        }
        let joint = RefCell::default();
        let id = self.step(&|step| {
            let spot = step.spot(kind, place)?;
            let id = step.create(kind, &spot)?;
            joint.replace(spot.joint);
            Ok(id)
        })?;
        self.settle(std::slice::from_ref(&id), true)?;
        match joint.into_inner() {
            Joint::None => {}
            Joint::From(source) => _ = self.connect(&source, &id)?,
            Joint::Within(flow, segment) => {
                _ = self
                    .step(&|step| step.lead_through(step.find(&flow)?, segment, step.find(&id)?))?
            }
        }
        Ok(id)
    }
}

impl<'a> Step<'a> {
    /// The id of the pool or lane at a place. It is empty if the diagram has none.
    fn band_for(&self, place: &Place) -> Outcome {
        let band = match place {
            Place::At(point) => self.band_at(*point),
            Place::After(id) | Place::Inside(id) => {
                let shape = self.shape(self.find(id)?);
                shape
                    .filter(|it| it.is_band())
                    .or(shape.and_then(|it| self.band_at(it.rect.centre())))
            }
        };
        match band {
            None if self.subject()?.kind() == "collaboration" => {
                Err("Choose the pool that the lane is for.".into())
            }
            band => Ok(band.map_or("", |it| it.element.id()).into()),
        }
    }

    fn spot(&mut self, kind: Type, place: &Place) -> Outcome<Spot<'a>> {
        if kind.kind == "boundaryEvent" {
            return self.on_boundary(place);
        }
        let (parent, centre, joint) = match place {
            Place::At(point) => {
                let mut flows = self
                    .placed
                    .iter()
                    .filter(|it| kind.is_passed() && it.element.kind() == "sequenceFlow");
                let is_hit =
                    |pair: &[Point]| Rect::around([pair[0], pair[1]]).grown(10.0).holds(*point);
                if let Some((flow, segment)) =
                    flows.find_map(|it| Some((it.element, it.points.windows(2).position(is_hit)?)))
                {
                    return self.within(kind, flow, segment, Some(*point));
                }
                (self.container_at(*point, &|_| false)?, *point, Joint::None)
            }
            Place::After(id) => return self.after(kind, self.drawn(self.find(id)?)?),
            Place::Inside(id) => {
                let element = self.find(id)?;
                let frame = self
                    .frame_of(element)
                    .filter(|it| it.is_frame())
                    .map(|it| it.rect);
                let corner = frame
                    .unwrap_or(
                        Rect::around(self.placed.iter().map(|it| it.rect.at)).moved([-90.0, -25.0]),
                    )
                    .at;
                let centre = shifted(
                    shifted(corner, [90.0, 25.0]),
                    kind.size().map(|it| it / 2.0),
                );
                let parent = match frame {
                    Some(frame) if !element.is_sub_process() => {
                        self.container_at(frame.centre(), &|it| it.element.is_sub_process())?
                    }
                    Some(_) => element,
                    None => self.container_at(centre, &|it| it.element.is_sub_process())?,
                };
                (
                    parent,
                    self.free_spot(kind, parent, centre, self.direction_at(centre)),
                    Joint::None,
                )
            }
        };
        if parent.kind() == "collaboration" && !kind.is_artifact() {
            return Err("Steps and data belong in a pool that has a process.".into());
        }
        Ok(Spot {
            parent,
            centre,
            host: None,
            joint,
        })
    }

    /// The first place from `centre` on, along an axis, where nothing is.
    fn free_spot(&self, kind: Type, parent: Element<'a>, mut centre: Point, axis: usize) -> Point {
        let is_in_the_way = |it: &&Placed<'a>| {
            it.element.parent() == Some(parent) && !it.is_edge() && it.element.kind() != "group"
        };
        let others: Vec<_> = self
            .placed
            .iter()
            .filter(is_in_the_way)
            .map(|it| it.rect.grown(20.0))
            .collect();
        while let Some(other) = others
            .iter()
            .find(|it| it.overlaps(Rect::centred(centre, kind.size())))
        {
            centre[axis] = (other.end()[axis] + 10.0 + kind.size()[axis] / 2.0).ceil();
        }
        centre
    }

    fn after(&mut self, kind: Type, anchor: Placed<'a>) -> Outcome<Spot<'a>> {
        let (element, along) = (anchor.element, self.direction_at(anchor.rect.centre()));
        let flow = match self.flows(element, 0)[..] {
            [only] if !element.is_gateway() => Some(only),
            _ => (element.kind() == "sequenceFlow").then_some(element),
        };
        if let Some(flow) = flow
            .and_then(|it| self.shape(it))
            .filter(|it| kind.is_passed() && it.is_edge())
        {
            let length = |at: &usize| distance(flow.points[*at], flow.points[at + 1]) as i64;
            let is_lengthwise =
                |at: &usize| heading(flow.points[*at], flow.points[at + 1])[along] != 0.0;
            let segment =
                (0..flow.points.len() - 1).max_by_key(|at| (is_lengthwise(at), length(at)));
            return self.within(kind, flow.element, segment.unwrap_or(0), None);
        }
        let (mut centre, size) = (anchor.rect.centre(), kind.size());
        centre[along] = anchor.rect.end()[along] + GAP + size[along] / 2.0;
        if !kind.is_entered() || element.kind() == "boundaryEvent" {
            centre[1 - along] = anchor.rect.end()[1 - along] + 30.0 + size[1 - along] / 2.0;
        }
        let parent = element.ancestors().find(|it| {
            it.is_sub_process()
                || it.kind() == "process"
                || kind.is_artifact() && it.kind() == "collaboration"
        });
        let parent = parent.ok_or("Steps and data belong in a pool that has a process.")?;
        let is_joined = kind.is_entered()
            || kind.kind == "textAnnotation"
            || (kind.kind.starts_with("data") && element.is_activity());
        Ok(Spot {
            parent,
            centre: self.free_spot(kind, parent, centre, 1 - along),
            host: None,
            joint: if is_joined {
                Joint::From(element.id().into())
            } else {
                Joint::None
            },
        })
    }

    /// A spot on a segment of a flow, which is made long enough.
    fn within(
        &mut self,
        kind: Type,
        flow: Element<'a>,
        segment: usize,
        near: Option<Point>,
    ) -> Outcome<Spot<'a>> {
        let points = self.drawn(flow)?.points;
        let mut span = Rect::around([points[segment], points[segment + 1]]);
        let axis = usize::from(span.size[1] > span.size[0]);
        let reach = kind.size()[axis] / 2.0 + 40.0;
        let lack = (2.0 * reach - span.size[axis]).round();
        if lack > 0.0 {
            self.spread(axis, span.centre()[axis], 1.0, lack, Some(flow));
            span.size[axis] += lack;
        }
        let mut centre = span.centre();
        centre[axis] = near.unwrap_or(centre)[axis]
            .max(span.at[axis] + reach)
            .min(span.end()[axis] - reach)
            .round();
        let parent = flow.parent().unwrap_or(flow);
        Ok(Spot {
            parent,
            centre,
            host: None,
            joint: Joint::Within(flow.id().into(), segment),
        })
    }

    fn on_boundary(&self, place: &Place) -> Outcome<Spot<'a>> {
        let host = match place {
            Place::At(point) => self.activity_at(*point),
            Place::After(id) | Place::Inside(id) => self.shape(self.find(id)?),
        };
        let host = host.filter(|it| it.element.is_activity() && !it.element.is_event_sub_process());
        let host = host.ok_or("A boundary event goes on the edge of a task or a sub-process.")?;
        let ([left, top], [right, bottom]) = (host.rect.at, host.rect.end());
        let along = |y| {
            (0..((right - left) / 40.0).min(50.0) as i32 + 1)
                .map(move |index| [right - 15.0 - 40.0 * f64::from(index), y])
        };
        let is_free = |point: &Point| {
            !self
                .placed
                .iter()
                .any(|it| it.element.kind() == "boundaryEvent" && it.rect.grown(15.0).holds(*point))
        };
        let wanted = match place {
            Place::At(point) => *point,
            _ => along(bottom)
                .chain(along(top))
                .find(is_free)
                .unwrap_or([right, bottom]),
        };
        Ok(Spot {
            parent: host.element.parent().unwrap_or(host.element),
            centre: host.rect.nearest_on_outline(wanted),
            host: Some(host.element),
            joint: Joint::None,
        })
    }

    fn create(&mut self, kind: Type, spot: &Spot<'a>) -> Outcome {
        let id = self.new_id(kind.kind.trim_end_matches("Reference"));
        let rect = Rect::centred(spot.centre, kind.size());
        let mut markup = model(kind.element_name())
            .with("id", &id)
            .holding(kind.definition());
        markup
            .attributes
            .extend(spot.host.map(|host| ("attachedToRef", host.id().into())));
        let is_sub_process = kind.family() == "Sub-processes";
        let flag = if is_sub_process {
            Some("isExpanded")
        } else {
            (kind.kind == "exclusiveGateway").then_some("isMarkerVisible")
        };
        self.add_shape(&id, rect, flag.map(|flag| (flag, true)))?;
        if kind.kind == "dataObjectReference" {
            let object = self.new_id("data");
            self.insert(spot.parent, &model("dataObject").with("id", &object));
            markup = markup.with("dataObjectRef", &object);
        } else if is_sub_process && kind.kind != "adHocSubProcess" {
            let (start, is_triggered) = (self.new_id("startEvent"), kind.kind == "eventSubProcess");
            let first = Type {
                kind: "startEvent",
                trigger: if is_triggered { "error" } else { "" },
            };
            markup
                .attributes
                .extend(is_triggered.then(|| ("triggeredByEvent", "true".into())));
            markup = markup.holding([model(first.kind)
                .with("id", &start)
                .holding(first.definition())]);
            self.add_shape(
                &start,
                Rect::centred([rect.at[0] + 45.0, spot.centre[1]], first.size()),
                None,
            )?;
        }
        self.insert(spot.parent, &markup);
        Ok(id)
    }

    /// Ends a flow at a node that lies on it, and carries on from there with a new one.
    fn lead_through(&mut self, flow: Element<'a>, segment: usize, node: Element<'a>) -> Outcome {
        let target = self
            .file
            .follow(flow, "targetRef")
            .ok_or("The flow leads nowhere.")?;
        let (rect, points) = (self.drawn(node)?.rect, self.drawn(flow)?.points);
        self.repoint(flow, 1, node);
        let forwards = points
            .get(segment + 1)
            .map(|&next| heading(points[segment], next));
        let lies_on_it =
            |way: &Point| way.contains(&0.0) && heading(points[segment], rect.centre()) == *way;
        let Some(forwards) = forwards.filter(lies_on_it) else {
            self.lay_anew(flow, [self.file.follow(flow, "sourceRef"), Some(node)])?;
            return self.connect(node, target, None);
        };
        let first = [&points[..=segment], &[port(rect, forwards.map(|it| -it))]].concat();
        if let Some(index) = self.placed.iter().position(|it| it.element == flow) {
            match self.placed[index]
                .label
                .is_some_and(|label| label.overlaps(rect))
            {
                true => self.lay(index, first),
                false => self.placed[index].points = first,
            }
        }
        self.connect(
            node,
            target,
            Some([&[port(rect, forwards)], &points[segment + 1..]].concat()),
        )
    }
}
