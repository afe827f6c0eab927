use serde_json::json;
use tabane_runtime::repository::Resource;

use super::bundle::Bundle;
use super::services::Services;
use super::{captions, operations, values};
use crate::document::tests::{errors, key};
use crate::document::{Document, Gap, Kind, Sketch};
use crate::inspector::completion::complete;
use crate::problems::Problems;
use crate::xml::Part;

const PROCESS: &str = include_str!("../../../../tests/browser/orders/orders.bpel");
const WSDL: &str = include_str!("../../../../tests/browser/orders/orders.wsdl");
const SCHEMA: &str = include_str!("../../../../tests/browser/orders/orders.xsd");

fn bundle(files: &[(&str, &str)]) -> Bundle {
    super::install();
    let resource = |&(name, text): &(&str, &str)| Resource {
        name: name.into(),
        content: text.as_bytes().into(),
    };
    Bundle::new(files.iter().map(resource).collect()).unwrap()
}

fn orders() -> Document {
    let files = [
        ("a/orders.bpel", PROCESS),
        ("a/orders.wsdl", WSDL),
        ("a/orders.xsd", SCHEMA),
    ];
    bundle(&files).translate("orders.bpel").document.unwrap()
}

#[test]
fn missing_files_are_named_until_all_have_been_added() {
    let mut files = bundle(&[("orders.bpel", PROCESS)]);
    for (name, text) in [("orders.wsdl", WSDL), ("orders.xsd", SCHEMA)] {
        assert_eq!(
            files.translate("orders.bpel").missing(),
            [format!("\"{name}\"")]
        );
        files = files.with(bundle(&[(name, text)]));
    }
    assert_eq!(
        files.translate("orders.bpel").document.unwrap().to_file(),
        orders().to_file()
    );
}

#[test]
fn a_file_replaces_its_namesake_in_the_draft_and_a_new_one_is_imported() {
    let more = r#"<schema xmlns="http://www.w3.org/2001/XMLSchema" targetNamespace="urn:more"/>"#;
    let changed = SCHEMA.replace("shelf", "aisle");
    let files = bundle(&[("orders.xsd", &changed), ("more.xsd", more)]);
    let draft = files.attach_to(&orders()).unwrap().document;
    let xml = &draft.root().fields["xml"];
    assert_eq!(xml["imports"], json!(["orders.wsdl", "more.xsd"]));
    assert_eq!(xml["files"]["orders.xsd"], changed);
    assert_eq!(errors(&draft), [""; 0]);
}

#[test]
fn renaming_every_variable_leaves_no_use_behind() {
    let mut document = orders();
    let process = document.root().key;
    let handler = key(&document, "catch");
    let pointers = (0..5).map(|index| (process, format!("/variables/{index}/name")));
    for (number, (owner, pointer)) in pointers.chain([(handler, "/variable".into())]).enumerate() {
        let renamed = document.rename_variable(owner, &pointer, &format!("v-{number}"));
        document = renamed.unwrap().document;
    }
    assert_eq!(Problems::of(&document).list, []);
    let confirm = &document.find("confirm").unwrap().fields;
    assert_eq!(
        confirm["set"][0]["value"],
        "concat('Order ', bpel:getVariableProperty('v-1', 'o:id'), ' costs ', $v-2.body/o:price)"
    );
    assert_eq!(confirm["run"], json!(["tabane:validate('v-3')"]));
    for name in ["a.b", "v-2", "1st", ""] {
        assert!(
            document
                .rename_variable(process, "/variables/1/name", name)
                .is_err(),
            "{name}"
        );
    }
}

#[test]
fn messages_follow_the_name_of_their_role() {
    let renamed = operations::with_role_renamed(orders(), "customer", "buyer");
    let messages =
        ["takeOrder", "decline", "takePayment"].map(|id| renamed.find(id).unwrap().text("message"));
    assert_eq!(messages, ["buyer.place", "buyer.place", "buyer.pay"]);
}

#[test]
fn a_join_condition_follows_the_id_of_its_link() {
    super::install();
    let draft = r#"{"id":"p","xml":{},"body":{"id":"f","kind":"flow","links":[{"id":"a-b","from":"a","to":"b"}],
        "branches":[{"id":"a","kind":"empty"},{"id":"b","kind":"empty","join":"not($a-b)"}]}}"#;
    let document = Document::from_draft(draft).unwrap();
    let renamed = document.set(key(&document, "a-b"), &[("/id", "done".into())]);
    assert_eq!(
        renamed.unwrap().document.find("b").unwrap().text("join"),
        "not($done)"
    );
}

#[test]
fn completion_knows_parts_paths_functions_and_faults() {
    let document = orders();
    let offered = |id, pointer, text: &str| {
        let found = complete(
            &document,
            key(&document, id),
            pointer,
            text,
            text.len(),
            false,
        );
        Vec::from_iter(found.suggestions.into_iter().map(|it| it.text))
    };
    let value = |text| offered("confirm", "/set/0/value", text);
    assert_eq!(value("1 + $res"), ["$reservation", "$reservation.body"]);
    assert_eq!(
        value("st"),
        [
            "$status",
            "$status.status",
            "starts-with(",
            "string(",
            "string-length("
        ]
    );
    assert_eq!(value("getV"), ["bpel:getVariableProperty("]);
    assert_eq!(value("sum($order.body/"), ["o:id", "o:line", "@region"]);
    assert_eq!(value("$order.body/o:line[1]/co"), ["o:count"]);
    for text in ["'$res", "$status", "$a or", "1 + "] {
        assert_eq!(value(text), [""; 0], "{text}");
    }
    assert_eq!(
        offered("confirm", "/set/0/to", "st"),
        ["$status", "$status.status"]
    );
    assert_eq!(
        offered("takePayment", "/correlate/0/key", "$message.body/"),
        ["o:order", "o:amount"]
    );
    assert_eq!(
        offered("shipOrder", "/output/0/value", "$result."),
        ["$result.status"]
    );
    assert_eq!(
        offered("explain", "/set/0/value", "$soldOut."),
        ["$soldOut.until"]
    );
    assert_eq!(offered("catch", "/xml", "restock"), ["element o:restocked"]);
    assert_eq!(
        offered("catch", "/fault", "so"),
        ["{urn:example:orders}soldOut"]
    );
}

#[test]
fn new_steps_arrive_complete() {
    let mut document = orders();
    let services = Services::of(&document).unwrap();
    let mut last = key(&document, "takePayment");
    let mut add = |document: &Document, sketch: Sketch| {
        let change =
            (sketch.for_use_in(document)).add(&|json| document.insert_json(Gap::After(last), json));
        last = change.as_ref().unwrap().select;
        (change.unwrap().document, last)
    };
    let served = (services.served_operations())
        .find(|(_, it)| it.name == "track")
        .unwrap();
    let warehouse = services.partner("partner o:Warehouse").unwrap();
    for kind in [Kind::Receive, Kind::Invoke, Kind::Reply] {
        let (added, new) = add(&document, Sketch::of(kind));
        let at = (&added, &services, new);
        let change = match kind {
            Kind::Receive => operations::take(at, served.0, served.1),
            Kind::Invoke => {
                operations::call(at, ("warehouse", warehouse), &warehouse.operations[1])
            }
            _ => operations::answer(at, served, None),
        };
        document = change.unwrap().document;
    }
    let kinds = [Kind::Switch, Kind::While, Kind::ForEach].map(Sketch::of);
    let typed = ["until $payment.body/o:amount > 1", "approval Check @staff"];
    for sketch in kinds
        .into_iter()
        .chain(typed.map(|line| Sketch::read(line).remove(0)))
    {
        document = add(&document, sketch).0;
    }
    document = document.add_arm(key(&document, "switch")).unwrap().document;
    assert_eq!(errors(&document), [""; 0]);
    let details =
        ["receive", "serviceCall", "reply"].map(|id| document.detail(document.find(id).unwrap()));
    assert_eq!(
        details,
        [
            "track · from customer",
            "ship · at warehouse",
            "track · to customer"
        ]
    );
    assert_eq!(
        document.root().fields["unaddressedMessages"],
        json!(["customer.track"])
    );
}

#[test]
fn a_sample_has_the_keys_that_are_waited_for() {
    let document = orders();
    let source = "xpath: declare namespace p = \"urn:example:orders\"; \
        tabane:key('number', $message.body/p:id, 'text', tabane:query($message.body, \"p:line[not(contains(., ','))]/p:item\"))";
    let keys = [(source.into(), r#"["7","it's <tea>"]"#.into())];
    let xml = document.xml_tools().unwrap();
    let parts = xml
        .arriving(&document, document.find("takeOrder").unwrap(), &keys)
        .unwrap();
    assert_eq!(
        values::in_brief(&parts[0].sample.as_str().into()),
        "{@region: text, id: 7, line: {item: it's <tea>, count: 1}}"
    );
}

#[test]
fn a_part_comes_back_from_its_input_as_it_went_in() {
    let (name, sample) = ("p".into(), r#"<a xmlns="urn:x">text</a>"#.into());
    let part = Part { name, sample };
    for (xml, typed) in [
        (r#"<a xmlns="urn:x">1 &amp; 2 </a>"#, Some("1 & 2 ")),
        (r#"<a xmlns="urn:x"/>"#, Some("")),
        (r#"<a xmlns="urn:x">&lt;b</a>"#, None),
        (r#"<other>1</other>"#, None),
        (r#"<a>mixed <b/> content</a>"#, None),
    ] {
        assert_eq!(values::to_typed(&part, xml), typed.unwrap_or(xml));
        assert_eq!(values::to_xml(&part, typed.unwrap_or(xml)).unwrap(), xml);
    }
    assert!(values::to_xml(&part, "<a>").is_err());
}

#[test]
fn captions_leave_out_namespaces_and_nothing_else() {
    for (text, tidy) in [
        (
            "while declare namespace p = \"urn:p\"; $a/p:b\n  > 1",
            "while $a/p:b > 1",
        ),
        ("On {http://a.test/b}late", "On late"),
        (
            "After ${$days}later, '{ a }b'",
            "After ${$days}later, '{ a }b'",
        ),
    ] {
        assert_eq!(captions::tidy(text), tidy);
    }
}
