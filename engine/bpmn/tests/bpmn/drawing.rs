use std::collections::HashSet;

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
