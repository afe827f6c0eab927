//! Flows and associations: which kind may join two elements, and keeping their ends right.

use tabane_xml::Element;

use super::route::{End, Surroundings, facing, orthogonal, straight};
use super::step::{Step, model};
use super::{Editor, Outcome};
use crate::Bpmn;
use crate::diagram::interchange::{Placed, ends};
use crate::diagram::{Point, Rect, halfway, trigger_of};

const ENDS: [(&str, &str); 2] = [("sourceRef", "outgoing"), ("targetRef", "incoming")];

pub fn is_data(element: Element) -> bool {
    matches!(
        element.kind(),
        "dataObjectReference" | "dataStoreReference" | "dataObject" | "dataInput" | "dataOutput"
    )
}

impl Editor<'_> {
    pub fn connect(&mut self, from: &str, to: &str) -> Outcome {
        self.step(&|step| step.connect(step.find(from)?, step.find(to)?, None))
    }
}

impl<'a> Step<'a> {
    /// The sequence flows that leave a node (0) or enter it (1).
    pub fn flows(&self, node: Element<'a>, end: usize) -> Vec<Element<'a>> {
        let flows = node
            .parent()
            .into_iter()
            .flat_map(|it| it.all("sequenceFlow"));
        flows
            .filter(|&it| self.file.follow(it, ENDS[end].0) == Some(node))
            .collect()
    }

    fn process_around(&self, element: Element<'a>) -> Option<Element<'a>> {
        let own = self.file.follow(element, "processRef");
        own.or(element.ancestors().find(|it| it.kind() == "process"))
    }

    /// The name of the element that would join two others.
    fn connection(&self, from: Element<'a>, to: Element<'a>) -> Outcome<&'static str> {
        let trigger = |event| trigger_of(&self.file, event);
        let throws = |it: Element| matches!(it.kind(), "endEvent" | "intermediateThrowEvent");
        let talks = |it: Element<'a>, sends: bool| {
            it.is_activity()
                || it.kind() == "participant"
                || (it.is_event()
                    && throws(it) == sends
                    && matches!(trigger(it), "message" | "multiple" | ""))
        };
        let refusal = match (from.kind(), to.kind()) {
            _ if from == to && !from.is_activity() => "Choose another element to connect it to.",
            ("textAnnotation", _) | (_, "textAnnotation") => return Ok("association"),
            _ if is_data(from) && (to.is_activity() || throws(to)) => {
                return Ok("dataInputAssociation");
            }
            _ if is_data(to) && (from.is_activity() || from.is_event() && !throws(from)) => {
                return Ok("dataOutputAssociation");
            }
            _ if is_data(from) || is_data(to) => {
                "Data is read by activities and throw events, and written by activities and catch events."
            }
            _ if self.process_around(from) != self.process_around(to)
                || [from, to].iter().all(|it| it.kind() == "participant") =>
            {
                match talks(from, true)
                    && talks(to, false)
                    && self.subject()?.kind() == "collaboration"
                {
                    true => return Ok("messageFlow"),
                    false => {
                        "Between pools there are only messages, which join activities, message events and pools."
                    }
                }
            }
            _ if !from.is_flow_node() || !to.is_flow_node() => {
                "Flows join events, activities and gateways."
            }
            _ if from.parent() != to.parent() => {
                "A sequence flow cannot cross the edge of a sub-process."
            }
            ("boundaryEvent", _) if trigger(from) == "compensate" => {
                match to.is_activity() && self.flows(to, 0).len() + self.flows(to, 1).len() == 0 {
                    true => return Ok("association"),
                    false => "A compensation event leads to an activity that has no flows.",
                }
            }
            ("endEvent", _) => "Nothing follows an end event.",
            (_, "startEvent") => "Nothing leads to a start event.",
            (_, "boundaryEvent") => "Nothing leads to a boundary event.",
            _ if from.is_event_sub_process() || to.is_event_sub_process() => {
                "An event sub-process has no flows. Its start event starts it."
            }
            _ if [from, to]
                .iter()
                .any(|it| it.flag("isForCompensation") == Some(true)) =>
            {
                "A compensation activity has no flows."
            }
            _ => return Ok("sequenceFlow"),
        };
        Err(refusal.into())
    }

    /// A way for an edge of some kind, which may take the place of an `old` one.
    pub fn way(
        &self,
        kind: &str,
        joined: [Option<Element<'a>>; 2],
        old: Option<Element<'a>>,
    ) -> Option<Vec<Point>> {
        let (from, to) = (self.shape(joined[0]?)?, self.shape(joined[1]?)?);
        if !kind.ends_with("Flow") {
            let outline = |it: &Placed| {
                if it.is_edge() {
                    Rect::centred(halfway(&it.points).0, [0.0; 2])
                } else {
                    it.rect
                }
            };
            return Some(straight(outline(from), outline(to)));
        }
        if let Some(way) = facing(from.rect, to.rect).filter(|_| from.is_band() || to.is_band()) {
            return Some(way);
        }
        let mut around = Surroundings {
            axis: self.direction_at(from.rect.centre()) ^ usize::from(kind == "messageFlow"),
            ..Surroundings::default()
        };
        for other in self
            .placed
            .iter()
            .filter(|it| Some(it.element) != old && !joined.contains(&Some(it.element)))
        {
            let holds_an_end = [from, to]
                .iter()
                .any(|end| end.element.ancestors().any(|it| it == other.element));
            if other.element.kind().ends_with("Flow") && other.is_edge() {
                // Flows may share a place where they enter a node, or leave a gateway.
                let theirs = ends(&self.file, other.element);
                let may_share = |end: usize| {
                    other.element.kind() == kind
                        && theirs[end] == joined[end]
                        && (end == 1 || from.element.is_gateway())
                };
                let tips = [other.points.first(), other.points.last()];
                around.taken.extend(
                    (0..2)
                        .filter(|&end| !may_share(end))
                        .filter_map(|end| tips[end]),
                );
            } else if !other.is_edge()
                && !other.is_band()
                && other.element.kind() != "group"
                && !holds_an_end
            {
                around.obstacles.push(other.rect);
            }
        }
        let [from, to] = [from, to].map(|it| End {
            rect: it.rect,
            is_round: it.element.is_gateway() || it.element.kind() == "boundaryEvent",
        });
        Some(orthogonal(from, to, &around))
    }

    /// Adds a flow to the `incoming` or `outgoing` of a node, in a file that has those.
    fn list(&mut self, node: Element<'a>, end: usize, flow: &str) {
        if self
            .file
            .root
            .descendants()
            .any(|it| matches!(it.kind(), "incoming" | "outgoing"))
        {
            self.insert(node, &model(ENDS[end].1).saying(flow));
        }
    }

    pub fn connect(
        &mut self,
        from: Element<'a>,
        to: Element<'a>,
        way: Option<Vec<Point>>,
    ) -> Outcome {
        let kind = self.connection(from, to)?;
        let joined = [Some(from), Some(to)];
        if self
            .file
            .root
            .descendants()
            .any(|it| it.kind() == kind && ends(&self.file, it) == joined)
        {
            return Err("These are connected already.".into());
        }
        let id = self.new_id(if kind == "sequenceFlow" { "flow" } else { kind });
        let bare = model(kind).with("id", &id);
        let mut markup = bare
            .clone()
            .with("sourceRef", from.id())
            .with("targetRef", to.id());
        let mut parent = from.parent().unwrap_or(from);
        match kind {
            "sequenceFlow" => {
                self.list(to, 1, &id);
                self.list(from, 0, &id);
            }
            "messageFlow" => parent = self.subject()?,
            "association" if from.kind() == "boundaryEvent" && to.is_activity() => {
                markup = markup.with("associationDirection", "One");
                self.splices.set(to, "isForCompensation", Some("true"));
            }
            "association" if to.kind() == "textAnnotation" => {
                parent = to.parent().unwrap_or(parent)
            }
            "association" => {}
            "dataOutputAssociation" => {
                (parent, markup) = (from, bare.holding([model("targetRef").saying(to.id())]))
            }
            _ => {
                // The schema demands a target, and a property of the node is the least that can be one.
                let input = self.new_id("input");
                self.insert(to, &model("property").with("id", &input));
                (parent, markup) = (
                    to,
                    bare.holding([
                        model("sourceRef").saying(from.id()),
                        model("targetRef").saying(&input),
                    ]),
                );
            }
        }
        self.insert(parent, &markup);
        let way = way.or_else(|| self.way(kind, joined, None));
        self.add_edge(&id, &way.ok_or("Both ends have to be in this diagram.")?)?;
        Ok(id)
    }

    /// Moves one end of a flow in the file, but not in the diagram.
    pub fn repoint(&mut self, flow: Element<'a>, end: usize, to: Element<'a>) {
        let (attribute, list) = ENDS[end];
        if let Some(old) = self.file.follow(flow, attribute) {
            let entries = old
                .all(list)
                .filter(|it| self.file.find(it.text()) == Some(flow));
            entries.for_each(|entry| self.splices.remove(entry));
            if end == 0 && self.file.follow(old, "default") == Some(flow) {
                self.splices.set(old, "default", None);
            }
        }
        self.splices.set(flow, attribute, Some(to.id()));
        if flow.kind() == "sequenceFlow" {
            self.list(to, end, flow.id());
        }
        if let Some(edge) = self.shape(flow).map(|it| it.source) {
            self.splices
                .set(edge, ["sourceElement", "targetElement"][end], None);
        }
    }

    pub fn reconnect(&mut self, id: &str, end: usize, to: &str) -> Outcome {
        let (flow, to) = (self.find(id)?, self.find(to)?);
        let mut joined = ends(&self.file, flow);
        if joined[end].replace(to) == Some(to) {
            return Ok(id.into());
        }
        let [Some(source), Some(target)] = joined else {
            return Err("Its other end is missing. Delete it, and connect anew.".into());
        };
        if self.connection(source, target)? != flow.kind() || flow.attribute("sourceRef").is_none()
        {
            return Err("That takes another connection. Delete this one, and connect anew.".into());
        }
        self.repoint(flow, end, to);
        self.lay_anew(flow, joined)
    }

    pub fn reroute(&mut self, flow: Element<'a>) -> Outcome {
        self.lay_anew(flow, ends(&self.file, flow))
    }

    pub fn lay_anew(&mut self, flow: Element<'a>, joined: [Option<Element<'a>>; 2]) -> Outcome {
        let index = self
            .placed
            .iter()
            .position(|it| it.element == flow && it.is_edge());
        let found = index.zip(self.way(flow.kind(), joined, Some(flow)));
        let (index, way) = found.ok_or("The flow and both its ends have to be in this diagram.")?;
        self.lay(index, way);
        Ok(flow.id().into())
    }
}
