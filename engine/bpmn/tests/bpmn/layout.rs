//! What must hold of any diagram that is laid out.

use std::collections::HashMap;

use tabane_bpmn::{Bpmn, File, lay_out, parse};
use tabane_xml::Element;

use crate::notation;
use crate::random::Random;

fn laid_out(text: &str) -> Option<String> {
    lay_out(&parse(text.as_bytes()).unwrap())
}

/// Left, top, right and bottom.
type Box = [i64; 4];

fn overlap(a: Box, b: Box) -> bool {
    a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3]
}

fn holds(outer: Box, inner: Box) -> bool {
    (0..2).all(|axis| outer[axis] <= inner[axis] && inner[axis + 2] <= outer[axis + 2])
}

fn number(element: Element, name: &str) -> i64 {
    element.attribute(name).map_or(0, |it| it.parse().unwrap())
}

/// The bounds of each shape, and the points of each edge.
fn figures<'a>(root: Element<'a>) -> HashMap<&'a str, Vec<Box>> {
    let part = |it: Element| {
        let [x, y, width, height] = ["x", "y", "width", "height"].map(|name| number(it, name));
        [x, y, x + width, y + height]
    };
    let mut figures = HashMap::new();
    for figure in root
        .descendants()
        .filter(|it| matches!(it.name(), "BPMNShape" | "BPMNEdge"))
    {
        let parts = figure.children().filter(|it| it.name() != "BPMNLabel");
        let id = figure.attribute("bpmnElement").unwrap();
        assert!(
            figures.insert(id, parts.map(part).collect()).is_none(),
            "{id} is drawn twice"
        );
    }
    figures
}

pub fn assert_tidy(text: &str) {
    let document = parse(text.as_bytes()).unwrap();
    assert_eq!(lay_out(&document), None);
    let (file, figures) = (File::new(&document), figures(document.root()));
    let bounds = |it: Element| figures[it.id()][0];
    let is_shape = |it: &Element| {
        it.is_flow_node() || it.kind().ends_with("Reference") || it.kind() == "textAnnotation"
    };
    let shapes: Vec<_> = file.root.descendants().filter(is_shape).collect();
    let is_in = |inner: Element, outer: Element| inner.ancestors().any(|it| it == outer);
    for (index, &shape) in shapes.iter().enumerate() {
        for &other in &shapes[..index] {
            let is_on = |event, host| file.follow(event, "attachedToRef") == Some(host);
            let (a, b) = (bounds(other), bounds(shape));
            match is_in(shape, other) {
                true => assert!(holds(a, b), "{shape:?} sticks out\n{text}"),
                false => assert_eq!(
                    overlap(a, b),
                    is_on(shape, other) || is_on(other, shape),
                    "{shape:?} {other:?}\n{text}"
                ),
            }
        }
    }
    for lane in file.root.descendants().filter(|it| it.kind() == "lane") {
        for member in lane.all("flowNodeRef") {
            assert!(
                holds(bounds(lane), bounds(file.find(member.text()).unwrap())),
                "{member:?}\n{text}"
            );
        }
    }
    for flow in file
        .root
        .descendants()
        .filter(|it| it.attribute("sourceRef").is_some())
    {
        let ends = ["sourceRef", "targetRef"].map(|end| file.follow(flow, end).unwrap());
        let line = &figures[flow.id()];
        assert!(
            holds(bounds(ends[0]), line[0]) && holds(bounds(ends[1]), line[line.len() - 1]),
            "{flow:?}\n{text}"
        );
        for pair in line.windows(2) {
            let ([x, y, ..], [u, v, ..]) = (pair[0], pair[1]);
            assert!(x == u || y == v, "{flow:?} is askew\n{text}");
            let stretch = [x.min(u), y.min(v), x.max(u), y.max(v)];
            for &shape in shapes
                .iter()
                .filter(|&&it| !ends.iter().any(|&end| is_in(end, it)))
            {
                assert!(
                    !overlap(stretch, bounds(shape)),
                    "{flow:?} crosses {shape:?}\n{text}"
                );
            }
        }
    }
}

fn any_graph(random: &mut Random, prefix: &str, depth: usize) -> String {
    let (count, mut text, mut sources) = (2 + random.below(9), String::new(), Vec::new());
    for node in (0..count).map(|it| format!("{prefix}{it}")) {
        let kind = [
            "task",
            "task",
            "exclusiveGateway",
            "intermediateThrowEvent",
            "subProcess",
        ][random.below(5)];
        let inner = match kind == "subProcess" && depth < 2 {
            true => any_graph(random, &format!("{node}_"), depth + 1),
            false => String::new(),
        };
        text += &format!("<{kind} id='{node}' name='Do a thing'>{inner}</{kind}>\n");
        while matches!(kind, "task" | "subProcess") && random.one_in(3) {
            let id = format!("{node}b{}", sources.len());
            text += &format!("<boundaryEvent id='{id}' attachedToRef='{node}'/>\n");
            sources.push(id);
        }
        sources.push(node);
    }
    for _ in 0..random.below(2 * count) {
        let (from, to) = (&sources[random.below(sources.len())], random.below(count));
        text += &format!("<sequenceFlow sourceRef='{from}' targetRef='{prefix}{to}'/>\n");
    }
    if random.one_in(3) {
        text += &format!(
            "<textAnnotation id='{prefix}note'/><association sourceRef='{prefix}note' targetRef='{prefix}1'/>\n"
        );
    }
    if depth == 0 && random.one_in(2) {
        text += "<laneSet><lane id='upper'/><lane id='lower'><flowNodeRef>n1</flowNodeRef></lane></laneSet>";
    }
    text
}

#[test]
fn flows_of_any_graph_are_orthogonal_and_cross_no_shape() {
    for seed in 0..100 {
        let file = notation::file(false, &any_graph(&mut Random(seed), "n", 0));
        assert_tidy(&laid_out(&file).unwrap());
    }
}

#[test]
fn pools_are_joined_by_message_flows() {
    let file = notation::file(
        false,
        "~ start ask xor a end
        ~ xor b end
^ <process id='q'><task id='answer'/></process><collaboration id='c'>
^ <participant id='us' processRef='p'/><participant id='they' processRef='q'/><participant id='bank'/>
^ <messageFlow id='m' sourceRef='a' targetRef='answer'/><messageFlow id='n' sourceRef='bank' targetRef='ask'/>
^ </collaboration>",
    );
    let text = laid_out(&file).unwrap();
    assert_tidy(&text);
    assert_eq!(text.matches("<bpmndi:BPMNPlane").count(), 1);
}

#[test]
fn only_what_is_lacking_is_added() {
    let bare = notation::file(false, "~ start a b end").replace('\n', "\r\n");
    let drawn = laid_out(&bare).unwrap();
    assert!(drawn.starts_with(bare.strip_suffix("</definitions>").unwrap()));
    assert!(!drawn.replace("\r\n", "").contains('\n'));

    let more = "<boundaryEvent id='late' attachedToRef='a'/><task id='c'/>\
        <sequenceFlow id='f' sourceRef='late' targetRef='c'/><sequenceFlow id='g' sourceRef='c' targetRef='end'/></process>";
    let grown = drawn.replace("</process>", more);
    let completed = laid_out(&grown).unwrap();
    assert!(completed.starts_with(grown.split("    </bpmndi:BPMNPlane>").next().unwrap()));
    assert_tidy(&completed);
}

#[test]
fn a_long_process_needs_no_deep_stack() {
    let step = |it| {
        let next = (it + 1) % 5_000;
        format!(
            "<task id='t{it}'/><sequenceFlow id='f{it}' sourceRef='t{it}' targetRef='t{next}'/>"
        )
    };
    let ring: String = (0..5_000).map(step).collect();
    let text = laid_out(&notation::file(false, &ring)).unwrap();
    assert_eq!(text.matches("<bpmndi:BPMNEdge").count(), 5_000);
}
