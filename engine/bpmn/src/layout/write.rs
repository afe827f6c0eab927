//! Writes drawings as BPMN diagram interchange.

use std::collections::BTreeSet;
use std::ops::Range;

use tabane_xml::{Document, Element, escape};

use super::drawing::{Drawing, label_size};
use super::geometry::{Point, Rect};
use super::{DIAGRAM, is_shape};
use crate::Bpmn;

const PREFIXES: [(&str, &str); 3] = [
    ("bpmndi", DIAGRAM),
    ("dc", "http://www.omg.org/spec/DD/20100524/DC"),
    ("di", "http://www.omg.org/spec/DD/20100524/DI"),
];

/// Additions to the text of a file.
pub struct Writer<'a> {
    document: &'a Document,
    ids: BTreeSet<String>,
    edits: Vec<(Range<usize>, String)>,
}

impl<'a> Writer<'a> {
    pub fn new(document: &'a Document) -> Self {
        let ids = document
            .root()
            .descendants()
            .filter_map(|it| it.value("id"));
        Self {
            document,
            ids: ids.map(str::to_owned).collect(),
            edits: Vec::new(),
        }
    }

    fn fresh_id(&mut self, mut id: String) -> String {
        while !self.ids.insert(id.clone()) {
            id.push('_');
        }
        escape(id).into_owned()
    }

    pub fn give_id(&mut self, element: Element) {
        let id = self.fresh_id(format!("{}_{}", element.name(), element.index()));
        let at = element.span().start + 1 + element.qualified_name().len();
        self.edits.push((at..at, format!(" id=\"{id}\"")));
    }

    pub fn add_diagram(&mut self, subject: Element, drawing: &Drawing) {
        let root = self.document.root();
        let [diagram, plane] =
            ["diagram", "plane"].map(|it| self.fresh_id(format!("{}_{it}", subject.id())));
        let text = format!(
            "  <bpmndi:BPMNDiagram id=\"{diagram}\"{}>\n    \
             <bpmndi:BPMNPlane id=\"{plane}\" bpmnElement=\"{}\">\n{}    \
             </bpmndi:BPMNPlane>\n  </bpmndi:BPMNDiagram>\n",
            declarations(root),
            escape(subject.id()),
            self.figures(drawing, ""),
        );
        // The schema puts diagrams before relationships.
        let before = root.child("relationship").map(|it| it.span().start);
        self.insert(root, before, text);
    }

    pub fn add_to_plane(&mut self, plane: Element, drawing: &Drawing) {
        let text = self.figures(drawing, &declarations(plane));
        if !text.is_empty() {
            self.insert(plane, None, text);
        }
    }

    /// Adds whole lines to an element, at its end unless another place is given.
    fn insert(&mut self, parent: Element, before: Option<usize>, mut lines: String) {
        let text = self.document.text();
        let range = match before.or(parent.content_span().map(|it| it.end)) {
            Some(at) => {
                let start = text[..at].trim_end_matches([' ', '\t']).len();
                let at = if text[..start].ends_with('\n') {
                    start
                } else {
                    at
                };
                at..at
            }
            None => {
                lines = format!(">\n{lines}    </{}>", parent.qualified_name());
                parent.span().end - 2..parent.span().end
            }
        };
        if text
            .split_once('\n')
            .is_some_and(|(line, _)| line.ends_with('\r'))
        {
            lines = lines.replace('\n', "\r\n");
        }
        self.edits.push((range, lines));
    }

    fn figures(&mut self, drawing: &Drawing, declarations: &str) -> String {
        let mut text = String::new();
        let mut figure = |tag: &str, element: Element, flags: &str, parts: String, label| {
            let id = self.fresh_id(format!("{}_di", element.id()));
            let of = escape(element.id());
            text += &format!(
                "      <bpmndi:{tag} id=\"{id}\" bpmnElement=\"{of}\"{flags}{declarations}>\n{parts}"
            );
            if let Some(label) = label {
                let bounds = bounds(label);
                text +=
                    &format!("        <bpmndi:BPMNLabel>\n  {bounds}        </bpmndi:BPMNLabel>\n");
            }
            text += &format!("      </bpmndi:{tag}>\n");
        };
        let ends = drawing
            .lines
            .iter()
            .flat_map(|(_, line)| [line[0], line[line.len() - 1]]);
        let ends: BTreeSet<Point> = ends.collect();
        for &(element, rect) in &drawing.shapes {
            let flags = match element.kind() {
                "participant" | "lane" => " isHorizontal=\"true\"",
                "exclusiveGateway" => " isMarkerVisible=\"true\"",
                _ if element.is_sub_process() && element.children().any(is_shape) => {
                    " isExpanded=\"true\""
                }
                _ => "",
            };
            figure(
                "BPMNShape",
                element,
                flags,
                bounds(rect),
                shape_label(element, rect, &ends),
            );
        }
        for (element, line) in &drawing.lines {
            let point = |(x, y): &Point| format!("        <di:waypoint x=\"{x}\" y=\"{y}\"/>\n");
            let label = label_size(*element).map(|size| line_label(line, size));
            figure(
                "BPMNEdge",
                *element,
                "",
                line.iter().map(point).collect(),
                label,
            );
        }
        text
    }

    /// The new text, unless nothing was added.
    pub fn finish(mut self) -> Option<String> {
        self.edits.first()?;
        self.edits.sort_by_key(|edit| edit.0.start);
        let (old, mut new, mut done) = (self.document.text(), String::new(), 0);
        for (range, text) in self.edits {
            new.extend([&old[done..range.start], &text]);
            done = range.end;
        }
        Some(new + &old[done..])
    }
}

/// Declares those of the prefixes that do not already mean the right thing in an element.
fn declarations(parent: Element) -> String {
    let lacking = PREFIXES
        .iter()
        .filter(|it| parent.namespace_of(it.0) != Some(it.1));
    lacking
        .map(|(prefix, name)| format!(" xmlns:{prefix}=\"{name}\""))
        .collect()
}

fn bounds(rect: Rect) -> String {
    let (x, y, (width, height)) = (rect.x, rect.y, rect.size());
    format!("        <dc:Bounds x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\"/>\n")
}

/// Beneath the shape, unless a line ends there.
fn shape_label(element: Element, rect: Rect, ends: &BTreeSet<Point>) -> Option<Rect> {
    let size = label_size(element).filter(|_| is_shape(element) && !element.is_activity())?;
    let x = rect.centre().0;
    let [top, bottom] = [rect.y, rect.bottom()].map(|y| ends.contains(&(x, y)));
    let corner = match (bottom, top) {
        (false, _) => (x - size.0 / 2, rect.bottom() + 6),
        _ if element.kind() == "boundaryEvent" => (x + 6, rect.bottom() + 2),
        (true, false) => (x - (size.0 / 2).max(size.0 - 24), rect.y - 6 - size.1),
        (true, true) => (x - 8 - size.0, rect.y - size.1),
    };
    Some(Rect::new(corner, size))
}

/// Above the start of the first level stretch that is long enough, or else beside the start.
fn line_label(line: &[Point], (width, height): Point) -> Rect {
    let fits = |it: &&[Point]| it[0].1 == it[1].1 && (it[0].0 - it[1].0).abs() > width;
    let corner = match line.windows(2).find(fits) {
        Some(&[(from, y), (to, _)]) if from < to => (from + 6, y - height - 3),
        Some(&[(from, y), _]) => (from - 6 - width, y - height - 3),
        _ => (line[0].0 + 6, (line[0].1 + line[1].1 - height) / 2),
    };
    Rect::new(corner, (width, height))
}
