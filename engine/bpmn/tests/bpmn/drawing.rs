use std::collections::HashSet;

use tabane_bpmn::File;
use tabane_bpmn::diagram::draw;
use tabane_bpmn::edit::{Edit, Place, Type, apply, types};
use tabane_xml::Document;

use crate::editing::{ORDERS, drawing, edited, open, set};

/// The lines of text of a figure, as a reader of the SVG finds them.
fn lines(document: &Document, id: &str) -> Vec<String> {
    let svg = Document::from_text(drawing(document).to_svg()).unwrap();
    let figure = svg
        .root()
        .children()
        .find(|it| it.attribute("data-element") == Some(id));
    let spans = figure
        .unwrap()
        .descendants()
        .filter(|it| it.name() == "tspan");
    spans.map(|it| it.text().trim().to_owned()).collect()
}

#[test]
fn no_two_types_look_alike() {
    let mut seen = HashSet::new();
    for kind in types() {
        let added = apply(
            &open(ORDERS),
            0,
            &Edit::Add(kind, Place::At([500.0, 290.0])),
        )
        .unwrap();
        let svg = drawing(&added.document)
            .figure(&added.subject)
            .unwrap()
            .svg
            .clone();
        // A boundary event is a catch event on an activity.
        assert!(seen.insert((kind.kind == "boundaryEvent", svg)), "{kind:?}");
    }
}

#[test]
fn markers_show_the_properties_behind_them() {
    let look = |edits: &[Edit], id| {
        drawing(&edited(ORDERS, edits))
            .figure(id)
            .unwrap()
            .svg
            .clone()
    };
    let repeats = ["", "loop", "parallel", "sequential"]
        .map(|how| look(&[set("ship", "#repeats", how)], "ship"));
    assert_eq!(HashSet::from(repeats).len(), 4);
    for (id, path, value) in [
        ("late", "@cancelActivity", "false"),
        ("yes", "#default", "false"),
        ("toDone", "conditionExpression", "${x}"),
        ("ship", "@isForCompensation", "true"),
    ] {
        assert_ne!(look(&[set(id, path, value)], id), look(&[], id), "{path}");
    }
    // A gateway's flows are conditional without a mark.
    assert_eq!(
        look(&[set("no", "conditionExpression", "")], "no"),
        look(&[], "no")
    );
}

#[test]
fn names_wrap_and_stay_text() {
    let named = |name| lines(&edited(ORDERS, &[set("ship", "@name", name)]), "ship");
    assert_eq!(
        named("Pack and ship the ordered goods"),
        ["Pack and ship", "the ordered", "goods"]
    );
    assert_eq!(
        named("注文した商品を、倉庫から出荷する"),
        ["注文した商品", "を、倉庫から出", "荷する"]
    );
    assert_eq!(named("<b>&amp;\n\"two\""), ["<b>&amp;", "\"two\""]);
    assert!(named(&"long ".repeat(200)).last().unwrap().ends_with('…'));
}

#[test]
fn frames_lie_behind_what_they_hold() {
    let group = Edit::Add(Type::plain("group"), Place::At([300.0, 100.0]));
    let figures = drawing(&edited(ORDERS, &[group])).figures;
    let places = ["seller", "sales", "group1", "toCheck", "check", "late"]
        .map(|id| figures.iter().position(|it| it.id == id).unwrap());
    assert!(places.is_sorted(), "{places:?}");
}

#[test]
fn a_damaged_shape_leaves_the_rest_drawn() {
    let damaged = ORDERS
        .replace("x=\"92.0\"", "x=\"NaN\"")
        .replace("bpmnElement=\"ship\"", "bpmnElement=\"gone\"");
    let drawing = drawing(&open(&damaged));
    assert_eq!(
        (drawing.figures.len(), drawing.bounds.size),
        (17, [760.0, 420.0])
    );
}

#[test]
fn a_collapsed_sub_process_has_its_content_in_a_diagram_of_its_own() {
    let inner = r#"<d:BPMNDiagram><d:BPMNPlane bpmnElement="ship"><d:BPMNShape bpmnElement="go"><c:Bounds x="0" y="0" width="36" height="36"/></d:BPMNShape></d:BPMNPlane></d:BPMNDiagram></b:definitions>"#;
    let sub_process =
        r#"<b:subProcess id="ship" name="Shipping"><b:startEvent id="go"/></b:subProcess>"#;
    let text = ORDERS
        .replace(r#"<b:userTask id="ship" name="Ship goods"/>"#, sub_process)
        .replace("</b:definitions>", inner);
    let added = apply(
        &open(&text),
        1,
        &Edit::Add(Type::plain("task"), Place::After("go".into())),
    )
    .unwrap();
    // What was written on one line stays on one.
    assert!(added.document.text().contains(r#"<b:task id="task1"/><b:sequenceFlow id="flow1" sourceRef="go" targetRef="task1"/></b:subProcess>"#));
    let drawings = draw(&File::new(&added.document));
    assert_eq!(
        (
            drawings[0].figures.len(),
            &*drawings[1].name,
            drawings[1].figures.len()
        ),
        (19, "Shipping", 3)
    );
    assert!(!drawings[0].figure("ship").unwrap().is_frame);
    let without = edited(&text, &[Edit::Delete(vec!["ship".into()])]);
    assert_eq!(draw(&File::new(&without)).len(), 1);
}

#[test]
fn in_an_upright_pool_names_are_level_and_steps_go_down() {
    let swap = |text: String, [one, other]: [&str; 2]| {
        text.replace(one, "\0")
            .replace(other, one)
            .replace('\0', other)
    };
    let turned = [[" x=", " y="], [" width=", " height="]]
        .into_iter()
        .fold(ORDERS.to_owned(), swap);
    let upright = turned.replace("isHorizontal=\"true\"", "isHorizontal=\"false\"");
    let is_turned = |text: &str| {
        drawing(&open(text))
            .figure("sales")
            .unwrap()
            .svg
            .contains("rotate")
    };
    assert!(is_turned(ORDERS) && !is_turned(&upright));
    let edits = [
        Edit::Delete(vec!["done".into()]),
        Edit::Add(Type::plain("task"), Place::After("ship".into())),
    ];
    assert_eq!(
        drawing(&edited(&upright, &edits))
            .figure("task1")
            .unwrap()
            .rect
            .centre(),
        [250.0, 660.0]
    );
}
