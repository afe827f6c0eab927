//! Copying and pasting. What is copied is a BPMN file of its own, so it can be pasted into any other.

use std::collections::{HashMap, HashSet};

use tabane_xml::{Document, Element, Splices};

use super::references::{Reference, references};
use super::remove::dependant;
use super::step::{Step, diagram_of, model, successor};
use super::{Editor, Outcome};
use crate::diagram::geometry::{between, shifted};
use crate::diagram::interchange::{Placed, ends, planes};
use crate::diagram::{HEADER, Point, Rect};
use crate::{Bpmn, File, lay_out, parse};

const GAP: f64 = 30.0;

/// Whether it can stand in any process.
fn is_portable(element: Element) -> bool {
    let others = "sequenceFlow association textAnnotation group dataObject dataObjectReference dataStoreReference";
    element.is_flow_node() || others.split(' ').any(|it| it == element.kind())
}

fn is_drawing(element: Element) -> bool {
    element.name() == "BPMNDiagram"
}

/// Elements that go together.
#[derive(Default)]
struct Parcel<'a> {
    /// None holds another.
    tops: Vec<Element<'a>>,
    /// The indices of these, and of all that they hold.
    within: HashSet<usize>,
}

impl<'a> Parcel<'a> {
    fn has(&self, element: Element) -> bool {
        self.within.contains(&element.index())
    }

    fn add(&mut self, element: Element<'a>) {
        if !self.has(element) {
            self.tops.push(element);
            self.within
                .extend(element.descendants().map(Element::index));
        }
    }

    /// The chosen nodes with the events on them, the flows between them, and the data and messages that they name.
    /// Also gives what they name that has to stay behind.
    fn of(file: &File<'a>, ids: &HashSet<&str>) -> (Self, Vec<Reference<'a>>) {
        let mut parcel = Self::default();
        let portable = || file.root.descendants().filter(|it| is_portable(*it));
        for node in portable().filter(|it| it.attribute("sourceRef").is_none()) {
            let head = file.follow(node, "attachedToRef").unwrap_or(node);
            if ids.contains(head.id()) {
                parcel.add(node);
            }
        }
        // An association may lead to a flow.
        for kind in ["sequenceFlow", "association"] {
            for edge in portable().filter(|it| it.kind() == kind) {
                if (ends(file, edge).iter()).all(|end| end.is_some_and(|it| parcel.has(it))) {
                    parcel.add(edge);
                }
            }
        }
        let references = references(file);
        loop {
            let leaves = |it: &&Reference| parcel.has(it.holder) && !parcel.has(it.target);
            let loose: Vec<_> = references.iter().filter(leaves).copied().collect();
            let needed = loose.iter().filter_map(|it| {
                let mut around = [it.target].into_iter().chain(it.target.ancestors());
                let top = around.find(|it| it.parent() == Some(file.root))?;
                match top.kind() {
                    _ if it.attribute == Some("dataObjectRef") => Some(it.target),
                    "process" | "collaboration" | "choreography" => None,
                    _ => Some(top),
                }
            });
            let size = parcel.tops.len();
            needed.for_each(|it| parcel.add(it));
            if parcel.tops.len() == size {
                parcel.tops.sort_by_key(|it| it.index());
                return (parcel, loose);
            }
        }
    }
}

/// The text of a file that has these elements of a diagram. Pools and lanes are left out.
pub fn copy(document: &Document, diagram: usize, ids: &[String]) -> Outcome {
    let ids = ids.iter().map(String::as_str).collect();
    let mut editor = Editor::new(document, diagram);
    editor.step(&|step| {
        for reference in Parcel::of(&step.file, &ids).1 {
            match (dependant(&reference), reference.attribute) {
                (Some(dependant), _) => step.splices.remove(dependant),
                (None, None | Some("calledElement")) => {}
                (None, Some(name)) => step.splices.set(reference.holder, name, None),
            }
        }
        // These name other parts of the diagram, and only repeat what the model says or set a font.
        for part in step.plane()?.descendants() {
            for name in ["sourceElement", "targetElement", "labelStyle"] {
                step.splices.set(part, name, None);
            }
        }
        Ok(String::new())
    })?;
    let mut source = Step::new(editor.document(), diagram);
    let parcel = Parcel::of(&source.file, &ids).0;
    if parcel.tops.is_empty() {
        return Err("Select the steps to copy. Pools, lanes, flows and boundary events are not copied alone.".into());
    }
    let bare = bare_file(source.file.root, &source.new_id("copy"))?;
    let mut clip = Step::new(&bare, 0);
    let (process, plane) = (clip.subject()?, clip.plane()?);
    let is_of_parcel = |it: &Element| {
        let element = source.file.find(it.value("bpmnElement").unwrap_or(""));
        element.is_some_and(|it| parcel.has(it))
    };
    for &top in &parcel.tops {
        match is_portable(top) {
            true => clip.splices.copy(top, process, None),
            false => clip.splices.copy(top, clip.file.root, Some(process)),
        }
    }
    for shape in source.plane()?.children().filter(is_of_parcel) {
        clip.splices.copy(shape, plane, None);
    }
    for inner in planes(&source.file).filter(is_of_parcel) {
        let diagram = inner.parent().unwrap_or(inner);
        clip.splices.copy(diagram, clip.file.root, None);
    }
    Ok(clip.finish()?.as_ref().unwrap_or(&bare).text().into())
}

/// A file with another's namespaces, an empty process and an empty diagram.
fn bare_file(root: Element, process: &str) -> Outcome<Document> {
    let content = root.content_span().unwrap_or_default();
    let start = &root.document().text()[root.span().start..content.start];
    let text = format!("{start}\n</{}>\n", root.qualified_name());
    let empty = Document::from_text(text).map_err(|error| error.message)?;
    let mut splices = Splices::new(&empty);
    splices.insert(empty.root(), None, &model("process").with("id", process));
    splices.insert(empty.root(), None, &diagram_of(process));
    splices.apply().map_err(|error| error.message)
}

impl Editor<'_> {
    pub fn paste(&mut self, text: &str, beside: &str) -> Outcome {
        let read = parse(&tabane_xml::encode(text, &[]));
        let clip = read.map_err(|_| "The clipboard holds no BPMN.")?;
        let laid_out = lay_out(&clip).and_then(|text| Document::from_text(text).ok());
        let clip = laid_out.unwrap_or(clip);
        let known: HashSet<String> = (self.document().root().descendants())
            .map(|it| it.id().into())
            .collect();
        self.step(&|step| step.paste(&clip, beside))?;
        self.step(&|step| {
            step.list_in_lanes(&|node| !known.contains(node.id()));
            let mut ids = step.placed.iter().map(|it| it.element.id());
            Ok(ids.find(|id| !known.contains(*id)).unwrap_or("").into())
        })
    }
}

impl<'a> Step<'a> {
    fn paste(&mut self, original: &Document, beside: &str) -> Outcome {
        let mut clip = Step::new(original, 0);
        if original.root().all("process").count() > 1 || clip.placed.iter().any(Placed::is_band) {
            return Err(
                "Pools and lanes cannot be pasted. Open that file, and copy its steps.".into(),
            );
        }
        if clip.placed.is_empty() {
            return Err("The clipboard holds no steps.".into());
        }
        let area = Rect::around(clip.placed.iter().flat_map(|it| it.rect.corners()));
        let (parent, corner) = self.room_for(area, self.file.find(beside))?;
        let by = between(area.at, corner).map(f64::round);
        for it in &mut clip.placed {
            (it.rect, it.label) = (it.rect.moved(by), it.label.map(|label| label.moved(by)));
            it.points.iter_mut().for_each(|it| *it = shifted(*it, by));
        }
        let ids = self.ids_for(&clip.file);
        clip.rename_all(&ids);
        let adapted = clip.finish()?;

        let clip = File::new(adapted.as_ref().unwrap_or(original));
        let members = clip.root.all("process").flat_map(Element::children);
        let members = members.filter(|it| is_portable(*it));
        let is_missing = |it: &Element| {
            !matches!(it.kind(), "" | "process" | "collaboration" | "import")
                && !it.id().is_empty()
                && self.file.find(it.id()).is_none()
        };
        let named: Vec<_> = clip.root.children().filter(is_missing).collect();
        let inner = clip.root.children().filter(|it| is_drawing(*it)).skip(1);
        let shapes = planes(&clip).take(1).flat_map(Element::children);
        let (root, plane) = (self.file.root, self.plane()?);
        let homes = (members.map(|it| (it, parent)))
            .chain(named.into_iter().chain(inner).map(|it| (it, root)))
            .chain(shapes.map(|it| (it, plane)));
        let mut successors = HashMap::new();
        for (element, home) in homes {
            let before = successors.entry(element.name());
            let before = *before.or_insert_with(|| successor(home, element.name()));
            self.splices.copy(element, home, before);
        }
        Ok(String::new())
    }

    /// By index, the ids that elements of another file get here. A message or the like that is here already is used.
    fn ids_for(&self, clip: &File) -> HashMap<usize, String> {
        fn identity<'e>(it: Element<'e>) -> (&'e str, [Option<&'e str>; 2]) {
            let code = it.value("errorCode").or(it.value("escalationCode"));
            (it.kind(), [it.value("name").or(it.value("id")), code])
        }
        let is_shared = |it: &Element| !matches!(it.kind(), "" | "process" | "collaboration");
        let shared = self.file.root.children().filter(is_shared);
        let shared: HashMap<_, _> = shared.map(|it| (identity(it), it)).collect();
        let here: HashSet<&str> = self.file.root.descendants().map(Bpmn::id).collect();
        let all = here.iter().copied();
        let all = all.chain(clip.root.descendants().map(Bpmn::id));
        let mut taken: HashSet<String> = all.map(str::to_owned).collect();
        let (mut ids, mut numbers) = (HashMap::new(), HashMap::new());
        for top in clip.root.children() {
            if let Some(same) = shared.get(&identity(top)) {
                let pairs = top.descendants().zip(same.descendants());
                let pairs =
                    pairs.filter(|(own, other)| !other.id().is_empty() && own.id() != other.id());
                ids.extend(pairs.map(|(own, other)| (own.index(), other.id().into())));
                continue;
            }
            // A process keeps its id, since only its content is pasted and that may call it.
            let parts = top.descendants().skip(usize::from(top.kind() == "process"));
            for part in parts.filter(|it| !it.id().is_empty() && here.contains(it.id())) {
                let stem = part.id().trim_end_matches(|it: char| it.is_ascii_digit());
                let number = numbers.entry(stem).or_insert(2_u64);
                while !taken.insert(format!("{stem}{number}")) {
                    *number += 1;
                }
                ids.insert(part.index(), format!("{stem}{number}"));
            }
        }
        ids
    }

    /// Finds or makes a free place beside an element, or inside a pool or a lane. Gives what holds it, and its corner.
    fn room_for(
        &mut self,
        area: Rect,
        anchor: Option<Element<'a>>,
    ) -> Outcome<(Element<'a>, Point)> {
        let is_container = |it: &Element| it.is_sub_process() || it.kind() == "process";
        let own = anchor.and_then(|it| match it.kind() {
            "process" => Some(it),
            "participant" => self.file.follow(it, "processRef"),
            _ => it.ancestors().find(is_container),
        });
        let subject = Some(self.subject()?).filter(is_container);
        let drawn = || self.placed.iter().filter(|it| it.element.is_flow_node());
        let is_shown = |it: &Element<'a>| {
            self.frame_of(*it).is_some() || drawn().any(|node| node.element.parent() == Some(*it))
        };
        let parent = own.filter(is_shown).or(subject);
        let parent = parent.ok_or("Select the pool to paste into, or something in it.")?;
        let centre = anchor.and_then(|it| Some(self.shape(it)?.rect.centre()));
        let lane = centre.and_then(|it| self.band_at(it));
        let frame = (lane.filter(|_| parent.kind() == "process"))
            .or(self.frame_of(parent))
            .map(|it| it.rect);

        let is_held = |it: &&Placed<'a>| {
            it.element.parent() == Some(parent)
                && it.element.kind() != "group"
                && frame.is_none_or(|frame| frame.grown(-2.0).overlaps(it.rect))
        };
        let mut obstacles = Vec::new();
        for held in self.placed.iter().filter(is_held) {
            let segments = held.points.windows(2);
            obstacles.extend(segments.map(|it| Rect::around([it[0], it[1]])));
            obstacles.extend((!held.is_edge()).then_some(held.rect));
            obstacles.extend(held.label);
        }
        let content = Rect::around(obstacles.iter().flat_map(|it| it.corners()));
        let mut spot = area;
        match frame {
            Some(frame) if !frame.holds(area.at) => {
                spot.at = shifted(frame.at, [HEADER + GAP, GAP])
            }
            None if !content.grown(2.0 * GAP).overlaps(area) => spot.at = content.at,
            _ => {}
        }
        // A flow that leaves by the bottom of the frame would stretch across whatever is added there.
        let is_below = |it: &Rect| frame.is_some_and(|frame| it.end()[1] > frame.end()[1] + GAP);
        let mut leaving = obstacles.iter().filter(|it| is_below(it));
        let is_barred = leaving.any(|it| it.at[0] < spot.end()[0] && it.end()[0] > spot.at[0]);
        let axis = usize::from(!is_barred);
        obstacles.sort_by(|a, b| a.at[axis].total_cmp(&b.at[axis]));
        for obstacle in obstacles {
            if obstacle.grown(GAP / 2.0).overlaps(spot) {
                spot.at[axis] = obstacle.end()[axis] + GAP;
            }
        }
        for (axis, border) in frame.into_iter().flat_map(Rect::end).enumerate() {
            let lack = (spot.end()[axis] + GAP - border).round();
            if lack > 0.0 {
                let inside = anchor.filter(|_| parent.is_sub_process());
                self.spread(axis, border - 3.0, 1.0, lack, inside);
            }
        }
        Ok((parent, spot.at))
    }
}
