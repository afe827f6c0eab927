//! Gives a file the diagram that it lacks.

mod arrange;
mod complete;
mod drawing;
mod geometry;
mod grid;
mod route;
mod write;

use std::collections::BTreeSet;

use tabane_xml::{Document, Element};

use crate::{Bpmn, File};
use complete::Plane;
use write::Writer;

const DIAGRAM: &str = "http://www.omg.org/spec/BPMN/20100524/DI";

/// The file's text with a diagram for each process that has none, and with the shapes and edges that its diagrams
/// lack. It is `None` if nothing is lacking.
///
/// A diagram refers to elements by id, so an element that is drawn gets one if it has none. No other text changes.
pub fn lay_out(document: &Document) -> Option<String> {
    let mut writer = Writer::new(document);
    let is_drawn = |&it: &Element| {
        is_shape(it)
            || is_connection(it)
            || matches!(
                it.kind(),
                "process" | "collaboration" | "participant" | "lane"
            )
    };
    let drawn = document.root().descendants().filter(is_drawn);
    drawn
        .filter(|it| it.attribute("id").is_none())
        .for_each(|it| writer.give_id(it));
    match writer.finish() {
        Some(text) => add_figures(&Document::from_text(text).ok()?),
        None => add_figures(document),
    }
}

fn add_figures(document: &Document) -> Option<String> {
    let (file, mut writer) = (File::new(document), Writer::new(document));
    let is_plane = |it: &Element| it.namespace() == DIAGRAM && it.name() == "BPMNPlane";
    let planes = file
        .root
        .children()
        .flat_map(Element::children)
        .filter(is_plane);
    let shown = |figure| file.follow(figure, "bpmnElement");
    let shown_elements = planes.clone().flat_map(Element::children).filter_map(shown);
    let mut drawn: BTreeSet<usize> = shown_elements.map(Element::index).collect();

    // Each plane, with the element that it is in the file, or else what it is to show.
    let mut work = Vec::new();
    let mut bare = Vec::new();
    for element in planes {
        match shown(element).filter(|_| element.children().next().is_none()) {
            Some(subject) => bare.push((subject, Some(element))),
            None => work.push((Plane::read(&file, element), Ok(element))),
        }
    }
    let subjects = file
        .root
        .all("collaboration")
        .chain(file.root.all("process"));
    bare.extend(subjects.map(|subject| (subject, None)));
    let mut seen = BTreeSet::new();
    for (subject, element) in bare {
        let processes = subject
            .all("participant")
            .filter_map(|it| file.follow(it, "processRef"));
        let mut parts = processes.chain([subject]).flat_map(Element::descendants);
        let has_contents = match subject.kind() {
            "collaboration" => subject.child("participant").is_some(),
            "process" => subject.children().any(is_shape) || work.is_empty(),
            _ => false,
        };
        if has_contents
            && seen.insert(subject.index())
            && !parts.any(|it| drawn.contains(&it.index()))
        {
            let mut plane = Plane::new(subject);
            plane.add(drawing::draw(&file, subject), (60, 40));
            drawn.extend(plane.added.shapes.iter().map(|it| it.0.index()));
            work.push((plane, element.ok_or(subject)));
        }
    }

    let lacks = |it: &Element| is_connection(*it) && !drawn.contains(&it.index());
    let mut connections: Vec<_> = file.root.descendants().filter(lacks).collect();
    // An association may end on a flow.
    connections.sort_by_key(|it| it.kind() == "association");
    for (mut plane, place) in work {
        plane.add_shapes(&file, &mut drawn);
        plane.add_lines(&file, &mut connections);
        match place {
            Ok(element) => writer.add_to_plane(element, &plane.added),
            Err(subject) => writer.add_diagram(subject, &plane.added),
        }
    }
    writer.finish()
}

/// Whether it has a shape of its own within a process.
fn is_shape(element: Element) -> bool {
    let others = [
        "textAnnotation",
        "dataObjectReference",
        "dataStoreReference",
    ];
    element.is_flow_node() || others.contains(&element.kind())
}

fn is_connection(element: Element) -> bool {
    matches!(
        element.kind(),
        "sequenceFlow"
            | "messageFlow"
            | "association"
            | "dataInputAssociation"
            | "dataOutputAssociation"
    )
}

/// What a connection leads from and to.
fn ends<'a>(file: &File<'a>, connection: Element<'a>) -> Option<[Element<'a>; 2]> {
    let named = |child| file.find(connection.child(child)?.text());
    Some(match connection.kind() {
        "dataInputAssociation" => [named("sourceRef")?, connection.parent()?],
        "dataOutputAssociation" => [connection.parent()?, named("targetRef")?],
        _ => [
            file.follow(connection, "sourceRef")?,
            file.follow(connection, "targetRef")?,
        ],
    })
}
