//! One round of changes to a file, and how new elements are written.

use std::collections::HashMap;

use tabane_xml::{Document, Element, Markup, Namespace, Splices};

use super::Outcome;
use crate::diagram::geometry::tidy;
use crate::diagram::interchange::{BPMN_DI, Placed, number, parts, placed, planes};
use crate::diagram::{Point, Rect};
use crate::namespaces::{ENGINES, FLOWABLE};
use crate::{Bpmn, File, namespaces};

const fn namespace(uri: &'static str, prefix: &'static str) -> Namespace {
    Namespace {
        uri,
        prefix,
        is_local: false,
    }
}

pub const MODEL: Namespace = namespace(namespaces::MODEL, "bpmn");
pub const TABANE: Namespace = namespace(namespaces::TABANE, "tabane");
const SHAPES: Namespace = namespace(BPMN_DI, "bpmndi");
const BOUNDS: Namespace = namespace("http://www.omg.org/spec/DD/20100524/DC", "dc");
const WAYPOINTS: Namespace = namespace("http://www.omg.org/spec/DD/20100524/DI", "di");

/// The order that the schema demands of children. `*` stands for flow elements and all others.
const ORDER: [&str; 19] = [
    "documentation",
    "extensionElements extension",
    "import supportedInterfaceRef auditing monitoring categoryValueRef partitionElement",
    "incoming",
    "outgoing",
    "ioSpecification ioBinding",
    "property",
    "dataInput dataOutput",
    "dataInputAssociation",
    "dataOutputAssociation",
    "inputSet outputSet resourceRole performer humanPerformer potentialOwner",
    "standardLoopCharacteristics multiInstanceLoopCharacteristics",
    "laneSet participant flowNodeRef loopCardinality BPMNShape Bounds waypoint",
    "*",
    "association group textAnnotation",
    "completionCondition conversation subConversation callConversation conversationAssociation \
     participantAssociation messageFlowAssociation correlationKey choreographyRef conversationLink \
     correlationSubscription supports",
    "eventDefinitionRef",
    "BPMNDiagram",
    "relationship",
];

fn rank(parent: Element, name: &str) -> usize {
    let of = |name: &str| {
        ORDER
            .iter()
            .position(|names| names.split(' ').any(|it| it == name))
    };
    match of(name) {
        // A process has its resources after its artifacts.
        rank if rank == of("performer") && parent.kind() == "process" => of("supports"),
        rank => rank.or(of("*")),
    }
    .unwrap_or_default()
}

/// The child that a new one of this name has to come before.
pub fn successor<'a>(parent: Element<'a>, name: &str) -> Option<Element<'a>> {
    let own = rank(parent, name);
    let children: Vec<_> = parent.children().collect();
    let later = children
        .into_iter()
        .rev()
        .take_while(|it| rank(parent, it.name()) > own);
    later.last()
}

pub fn model(name: &str) -> Markup {
    Markup::new(MODEL, name)
}

/// An empty diagram of what has this id.
pub fn diagram_of(subject: &str) -> Markup {
    let plane = Markup::new(SHAPES, "BPMNPlane").with("bpmnElement", subject);
    Markup::new(SHAPES, "BPMNDiagram").holding([plane])
}

/// The namespace for an engine's setting: the one that the file uses, or else Flowable's. That is not declared on
/// the root, where it would change how the whole file runs.
pub fn engine(at: Element) -> Namespace {
    let around = || {
        [at].into_iter()
            .chain(at.ancestors())
            .flat_map(Element::attributes)
    };
    let known = ENGINES
        .into_iter()
        .find(|uri| around().any(|it| it.declares_namespace() && it.value == *uri));
    Namespace {
        uri: known.unwrap_or(FLOWABLE),
        prefix: "flowable",
        is_local: true,
    }
}

fn written(number: f64) -> String {
    tidy(number).to_string()
}

fn waypoint([x, y]: Point) -> Markup {
    Markup::new(WAYPOINTS, "waypoint")
        .with("x", &written(x))
        .with("y", &written(y))
}

pub struct Step<'a> {
    pub file: File<'a>,
    pub splices: Splices<'a>,
    pub plane: Option<Element<'a>>,
    /// What changes here is written when the step ends.
    pub placed: Vec<Placed<'a>>,
    /// By an element's index, the place in `placed` of its first shape or edge. A process has its pool's.
    places: HashMap<usize, usize>,
    new_ids: Vec<String>,
}

impl<'a> Step<'a> {
    pub fn new(document: &'a Document, diagram: usize) -> Self {
        let file = File::new(document);
        let plane = planes(&file).nth(diagram);
        let placed = plane.map(|plane| placed(&file, plane)).unwrap_or_default();
        let mut places = HashMap::new();
        for (place, it) in placed.iter().enumerate() {
            let process = file.follow(it.element, "processRef");
            for element in process.into_iter().chain([it.element]) {
                places.entry(element.index()).or_insert(place);
            }
        }
        Self {
            placed,
            places,
            splices: Splices::new(document),
            new_ids: Vec::new(),
            file,
            plane,
        }
    }

    pub fn find(&self, id: &str) -> Outcome<Element<'a>> {
        self.file
            .find(id)
            .ok_or_else(|| format!("Nothing has the id {id:.60}."))
    }

    pub fn shape(&self, element: Element<'a>) -> Option<&Placed<'a>> {
        let found = &self.placed[*self.places.get(&element.index())?];
        (found.element == element).then_some(found)
    }

    /// The shape of a sub-process, or the pool of a process.
    pub fn frame_of(&self, container: Element<'a>) -> Option<&Placed<'a>> {
        Some(&self.placed[*self.places.get(&container.index())?]).filter(|it| !it.is_edge())
    }

    pub fn drawn(&self, element: Element<'a>) -> Outcome<Placed<'a>> {
        let missing = || format!("{:.60} is not in this diagram.", element.id());
        self.shape(element).cloned().ok_or_else(missing)
    }

    pub fn plane(&self) -> Outcome<Element<'a>> {
        self.plane.ok_or_else(|| "The file has no diagram.".into())
    }

    /// The process, collaboration or sub-process that the diagram shows.
    pub fn subject(&self) -> Outcome<Element<'a>> {
        let subject = self.file.follow(self.plane()?, "bpmnElement");
        subject
            .or(self.file.root.child("process"))
            .ok_or_else(|| "The file has no process.".into())
    }

    /// An id that nothing has, such as `userTask2`.
    pub fn new_id(&mut self, stem: &str) -> String {
        let all = self
            .file
            .root
            .descendants()
            .map(Bpmn::id)
            .chain(self.new_ids.iter().map(String::as_str));
        let numbers = all.filter_map(|id| {
            id.strip_prefix(stem)?
                .trim_end_matches("_di")
                .parse::<u32>()
                .ok()
        });
        let id = format!("{stem}{}", u64::from(numbers.max().unwrap_or(0)) + 1);
        self.new_ids.push(id.clone());
        id
    }

    /// Adds a child where the schema wants it.
    pub fn insert(&mut self, parent: Element<'a>, markup: &Markup) {
        self.splices
            .insert(parent, successor(parent, &markup.name), markup);
    }

    pub fn add_shape(
        &mut self,
        id: &str,
        rect: Rect,
        flag: Option<(&'static str, bool)>,
    ) -> Outcome<()> {
        let mut bounds = Markup::new(BOUNDS, "Bounds");
        for (name, number) in ["x", "y", "width", "height"]
            .into_iter()
            .zip([rect.at, rect.size].as_flattened())
        {
            bounds = bounds.with(name, &written(*number));
        }
        let mut shape = Markup::new(SHAPES, "BPMNShape")
            .with("id", &format!("{id}_di"))
            .with("bpmnElement", id);
        shape
            .attributes
            .extend(flag.map(|(name, value)| (name, value.to_string())));
        self.insert(self.plane()?, &shape.holding([bounds]));
        Ok(())
    }

    pub fn add_edge(&mut self, id: &str, points: &[Point]) -> Outcome<()> {
        let edge = Markup::new(SHAPES, "BPMNEdge")
            .with("id", &format!("{id}_di"))
            .with("bpmnElement", id);
        self.insert(
            self.plane()?,
            &edge.holding(points.iter().copied().map(waypoint)),
        );
        Ok(())
    }

    fn set_numbers(&mut self, element: Element<'a>, numbers: &[f64]) {
        for (name, &new) in ["x", "y", "width", "height"].into_iter().zip(numbers) {
            if number(element, name).is_none_or(|old| (old - new).abs() > 0.006) {
                self.splices.set(element, name, Some(&written(new)));
            }
        }
    }

    fn write_place(&mut self, placed: &Placed<'a>) {
        let label = parts(placed.source, "BPMNLabel").next();
        let shape = (!placed.is_edge()).then_some((placed.source, placed.rect));
        for (owner, rect) in shape.into_iter().chain(label.zip(placed.label)) {
            if let Some(bounds) = parts(owner, "Bounds").next() {
                self.set_numbers(bounds, [rect.at, rect.size].as_flattened());
            }
        }
        let mut old = parts(placed.source, "waypoint");
        for &point in &placed.points {
            match old.next() {
                Some(old) => self.set_numbers(old, &point),
                None => self.insert(placed.source, &waypoint(point)),
            }
        }
        old.for_each(|spare| self.splices.remove(spare));
    }

    /// The next version, if anything has changed.
    pub fn finish(mut self) -> Outcome<Option<Document>> {
        let before = self
            .plane
            .map(|plane| placed(&self.file, plane))
            .unwrap_or_default();
        for (old, new) in before.iter().zip(std::mem::take(&mut self.placed)) {
            if (old.rect, &old.points, old.label) != (new.rect, &new.points, new.label) {
                self.write_place(&new);
            }
        }
        if self.splices.is_empty() {
            return Ok(None);
        }
        match self.splices.apply() {
            Ok(next) if next.text().len() > tabane_xml::MAX_BYTES => {
                Err("The file would become too large to open.".into())
            }
            Ok(next) => Ok(Some(next)),
            Err(error) => Err(format!(
                "The file could not be read after this change: {}.",
                error.message
            )),
        }
    }
}
